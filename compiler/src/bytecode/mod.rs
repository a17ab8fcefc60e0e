//! The bytecode format: what the compiler promises and every tier relies on.

mod code;
mod disassemble;
mod encoding;
mod fields;
mod instr;
mod intrinsic;
mod jump;
mod lines;
mod liveness;
mod opcodes;
mod operands;
mod operator;
mod outline;
mod parts;
mod repr;
mod stored;
mod verify;

pub use code::{Body, Code, CodeFlags, Constant, Handler, LateRead, Local, Position};
pub use disassemble::{disassemble, list_code, show_operands};
pub use encoding::Lazy;
pub(crate) use encoding::encode;
pub use fields::Fields;
pub use instr::Instr;
pub use intrinsic::Intrinsic;
pub use jump::{Jump, plan_jump};
pub use lines::{Lines, Passed};
pub use liveness::{Liveness, RegSet};
pub use opcodes::{Subject, subject};
pub use operands::{CellRef, Conversion, FunctionParts, Operand, Reg, Special, Src};
pub use operator::{BinaryOp, CompareOp, UnaryOp};
pub use outline::{Outline, Place, Row};
pub use parts::{Access, Edge};
pub(crate) use repr::is_printable;
pub use stored::{FINGERPRINT, load, store};
pub use verify::{Fault, verify};
