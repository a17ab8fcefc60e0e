//! Values, objects, built-in types and the tier-1 interpreter. Of tier 2 it knows only [`eval::Tier2`].

extern crate self as minipy_vm;

pub mod builtins;
pub mod codec;
mod crash;
mod error;
pub mod eval;
mod global;
pub mod import;
pub mod memory;
mod native;
pub mod object;
pub mod ops;
pub mod poll;
pub mod profiling;
pub mod report;
pub mod signals;
pub mod stream;
pub mod stress;
mod suggestion;
mod thread;
pub mod threads;
pub mod tracing;
pub mod types;
pub mod watch;
pub mod word;

pub use error::{Exc, PyErr, PyResult};
pub use global::{Global, Guarded, Late};
pub use minipy_macros::natives;
pub use native::{
    Args, FromArg, IntoResult, Keywords, Maybe, NativeDef, Role, Signature, Subclass,
};
pub use object::{Class, Obj, Payload, Ref, Slot, Value};
pub use thread::{Thread, run};

/// What nearly every file of natives needs.
pub mod prelude {
    pub use crate::ops::{BinaryOp, CompareOp};
    pub use crate::types::*;
    pub use crate::{
        Args, Class, Exc, Guarded, Keywords, Maybe, Obj, Payload, PyErr, PyResult, Ref, Slot,
        Subclass, Thread, Value,
    };
    pub use crate::{class, derived_class, in_python, intern, iterator, natives, ops, raise};
}
