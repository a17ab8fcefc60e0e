//! Functions and classes written in Rust: how they are declared, and how arguments reach them.
//! See [`natives`](crate::natives) and [`class!`](crate::class).

mod arguments;
mod class;
mod convert;
mod description;
mod effects;
mod id;
mod signature;

pub use arguments::{Args, Keywords};
pub use class::{MatchesAs, NativeClass, Next, Shortcut, drain};
pub use convert::{FromArg, IntoResult, Maybe, Subclass};
pub use effects::Effects;
pub use id::NativeId;
pub use signature::Signature;

use crate::runtime::{PyResult, Thread};
use crate::seams::representations::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Static,
    ClassMethod,
    Getter,
    Setter,
}

pub struct NativeDef {
    pub name: &'static str,
    pub id: Option<NativeId>,
    pub role: Role,
    pub effects: Effects,
    /// As Python would write them.
    pub parameters: &'static str,
    /// Empty if it has none.
    pub doc: &'static str,
    pub call: fn(&mut Thread, Args) -> PyResult,
}

impl NativeDef {
    pub fn is_named(&self, name: Name) -> bool {
        name.as_text() == self.name
    }

    #[inline(always)]
    pub fn invoke(&self, thread: &mut Thread, args: Args) -> PyResult {
        if !self.effects.is_leaf() {
            thread.leave_leaf()?;
        }
        thread.check_stack()?;
        (self.call)(thread, args)
    }
}

/// Natives whose bodies are the like-named functions of a class in the package `_minipy`,
/// which is loaded on the first call. This is for what is long to say in Rust and never hot.
#[macro_export]
macro_rules! in_python {
    ($module:literal, $class:literal $(, $role:ident: $($name:ident)+)+) => {
        &[$($($crate::NativeDef {
            name: stringify!($name),
            id: None,
            role: $crate::Role::$role,
            effects: $crate::Effects::Anything,
            parameters: "*args, **kwargs",
            doc: "",
            call: |thread, args| $crate::import::call_internal(thread, $module, &[$class, stringify!($name)], args),
        },)+)+]
    };
}
