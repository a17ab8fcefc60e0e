//! The bytecode format: what the compiler promises and every tier relies on.

mod code;
mod disassemble;
mod instr;
mod intrinsic;
mod lines;
mod liveness;
mod operands;
mod operator;
mod stored;

pub use code::{Body, Code, CodeFlags, Constant, Handler, Local, Position};
pub use disassemble::disassemble;
pub use instr::{CellRef, Conversion, FunctionParts, Instr, Operand, Reg, Special, Src};
pub use intrinsic::Intrinsic;
pub use lines::{Lines, Passed};
pub use liveness::{Liveness, RegSet, verify};
pub use operands::Access;
pub use operator::{BinaryOp, CompareOp, UnaryOp};
pub(crate) use stored::encode;
pub use stored::{FORMAT_VERSION, Lazy, load, store};
