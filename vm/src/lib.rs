//! Values, objects, built-in types and the tier-1 interpreter. Of tier 2 it knows only [`interp::Tier2`].

extern crate self as minipy_vm;

pub mod builtins;
pub mod heap;
pub mod import;
pub mod interp;
mod native;
pub mod protocol;
pub mod runtime;
pub mod types;

pub use heap::{Global, Guarded, Late, Obj, Payload, Ref, Slot, Value};
pub use minipy_macros::natives;
pub use native::{
    Args, Effects, FromArg, IntoResult, Keywords, Maybe, NativeDef, NativeId, Role, Signature,
    Subclass,
};
pub use runtime::{Class, Exc, PyErr, PyResult, Thread, run};
pub use types::string::{codec, format, unicode};

/// What nearly every file of natives needs.
pub mod prelude {
    pub use crate::protocol::{BinaryOp, CompareOp};
    pub use crate::types::*;
    pub use crate::{
        Args, Class, Effects, Exc, Guarded, Keywords, Maybe, Obj, Payload, PyErr, PyResult, Ref,
        Slot, Subclass, Thread, Value,
    };
    pub use crate::{
        class, derived_class, in_python, intern, iterator, natives, protocol, raise, text,
    };
}
