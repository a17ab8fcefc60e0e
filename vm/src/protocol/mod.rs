//! The one full definition of each of Python's operations, which every tier calls.

mod attribute;
mod call;
mod compare;
mod hash;
mod instance;
mod item;
mod iterate;
pub mod number;
mod operator;
mod text;

pub use attribute::*;
pub use call::*;
pub use compare::*;
pub use hash::*;
pub use instance::*;
pub use item::*;
pub use iterate::*;
pub use minipy_compiler::bytecode::{BinaryOp, CompareOp, UnaryOp};
pub use number::{clamped_index, has_index, index, inline_arithmetic, inline_floats, real};
pub use operator::*;
pub use text::*;
