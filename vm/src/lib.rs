//! Values, objects, built-in types and the tier-1 interpreter. Of tier 2 it knows only [`interp::Tier2`].
//!
//! The modules are layers. Each uses only those before it here, and [`seams`].

#![deny(unsafe_code)]

extern crate self as minipy_vm;

pub mod heap;

pub mod runtime;

mod native;

pub mod protocol;

pub mod types;

pub mod interp;

pub mod import;

pub mod builtins;

pub mod process;

mod seams;

pub use heap::{Global, Guarded, Late, Obj, Payload, Ref, Slot, Value};
pub use minipy_macros::natives;
#[doc(hidden)]
pub use minipy_macros::{implement_payload, implement_traverse};
pub use native::{
    Args, Effects, FromArg, IntoResult, Keywords, MatchesAs, Maybe, NativeClass, NativeDef,
    NativeId, Role, Signature, Subclass, drain,
};
pub use process::run;
pub use runtime::{Catch, Class, Exc, PyErr, PyResult, Thread};
pub use types::string::{codec, format, unicode};

/// What nearly every file of natives needs: the names of the layers up to [`types`].
pub mod prelude {
    pub use crate::audit;
    pub use crate::protocol::{BinaryOp, CompareOp};
    pub use crate::types::*;
    pub use crate::{
        Args, Catch, Class, Effects, Exc, Guarded, Keywords, MatchesAs, Maybe, Obj, Payload, PyErr,
        PyResult, Ref, Slot, Subclass, Thread, Value,
    };
    pub use crate::{
        class, derived_class, in_python, intern, iterator, natives, protocol, raise, text, traverse,
    };
}
