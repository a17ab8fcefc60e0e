//! The one full definition of each of Python's operations, which every tier calls.
//!
//! Native code recurses only by way of these, so each that can nest checks the stack.

mod arguments;
mod attribute;
mod audit;
mod call;
mod compare;
mod hash;
mod instance;
mod item;
mod iterate;
pub mod number;
mod operator;
mod path;
mod text;

pub use attribute::*;
pub use audit::{add_audit_hook, is_audited, tell_audit_hooks};
pub use call::*;
pub use compare::*;
pub use hash::*;
pub use instance::*;
pub use item::*;
pub use iterate::*;
pub use minipy_compiler::bytecode::{BinaryOp, CompareOp, UnaryOp};
pub use number::{clamped_index, has_index, index, inline_arithmetic, inline_floats, real};
pub use operator::*;
pub use path::*;
pub use text::*;

/// What every file of this layer needs from those below it, and through the seams.
mod prelude {
    pub(super) use minipy_compiler::bytecode::{BinaryOp, CompareOp};

    pub(super) use crate::heap::{Obj, Payload, Ref, Value};
    pub(super) use crate::runtime::{
        Catch, Class, ClassRef, Exc, PyErr, PyResult, Thread, Traits, shapes,
    };
    pub(super) use crate::seams::representations::*;
    pub(super) use crate::{intern, protocol, raise, text};
}
