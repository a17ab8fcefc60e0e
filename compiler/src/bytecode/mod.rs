//! The bytecode format: what the compiler promises and every tier relies on.

mod code;
mod instr;
mod intrinsic;
mod operator;

pub use code::{Body, Code, CodeFlags, Constant, Handler, Local, Position};
pub use instr::{CellRef, Conversion, FunctionParts, Instr, Operand, Reg, Special, Src};
pub use intrinsic::Intrinsic;
pub use operator::{BinaryOp, CompareOp, UnaryOp};
