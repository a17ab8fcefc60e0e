//! The Rust types that a native's parameters and result may have.
//!
//! Those whose conversion can run Python code are in `protocol::arguments`.

use std::marker::PhantomData;

use crate::heap::{Obj, Payload, Ref, Value};
use crate::raise;
use crate::runtime::{Class, Exc, PyErr, PyResult, Thread};
use crate::seams::representations::{Str, Text};

/// An optional argument for which `None` means the same as leaving it out.
pub type Maybe<T> = Option<T>;

pub trait FromArg<'a>: Sized {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self>;

    /// What it is when the argument is left out, if it may be.
    fn absent() -> Option<Self> {
        None
    }
}

impl<'a, T: FromArg<'a>> FromArg<'a> for Option<T> {
    #[inline(always)]
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        T::from_arg(thread, value, function).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<'a> FromArg<'a> for &'a Value {
    #[inline(always)]
    fn from_arg(_: &mut Thread, value: &'a Value, _: &str) -> PyResult<Self> {
        Ok(value)
    }
}

impl<'a> FromArg<'a> for &'a str {
    #[inline(always)]
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        expect::<Str>(value, function)?.utf8()
    }
}

impl<'a> FromArg<'a> for &'a Text {
    #[inline(always)]
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        Ok(expect::<Str>(value, function)?.as_text())
    }
}

impl<'a, T: Payload> FromArg<'a> for &'a Obj<T> {
    #[inline(always)]
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        expect(value, function)
    }
}

impl<'a, T: Payload> FromArg<'a> for &'a T {
    #[inline(always)]
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        Ok(expect::<T>(value, function)?)
    }
}

impl<'a, T: Payload> FromArg<'a> for Subclass<'a, T> {
    #[inline(always)]
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        Self::check(expect(value, function)?)
    }
}

#[inline(always)]
fn expect<'a, T: Payload>(value: &'a Value, function: &str) -> PyResult<&'a Obj<T>> {
    let object = value.downcast();
    object.ok_or_else(|| wrong_type(function, T::native().name, value))
}

#[cold]
fn wrong_type(function: &str, expected: &str, value: &Value) -> PyErr {
    let found = value.type_name();
    Exc::TypeError.error(format!(
        "{function}() argument must be {expected}, not {found}"
    ))
}

/// The first argument of `__new__`: a class whose instances have payload `T`.
pub struct Subclass<'a, T>(pub &'a Obj<Class>, PhantomData<T>);

impl<'a, T: Payload> Subclass<'a, T> {
    fn check(class: &'a Obj<Class>) -> PyResult<Self> {
        if class.has_payload::<T>() {
            return Ok(Self(class, PhantomData));
        }
        let base = T::native().name;
        let name = class.name();
        if !class.is_subclass(T::class()) {
            raise!(
                TypeError,
                "{base}.__new__({name}): {name} is not a subtype of {base}"
            );
        }
        let owner = class.layout.name;
        raise!(
            TypeError,
            "{base}.__new__({name}) is not safe, use {owner}.__new__()"
        )
    }

    pub fn is_exact(&self) -> bool {
        self.0.is(T::class())
    }

    pub fn make(&self, payload: T) -> Ref<T> {
        Ref::of_class(self.0, payload)
    }
}

pub trait IntoResult {
    fn into_result(self) -> PyResult;
}

impl<T: Into<Value>> IntoResult for T {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        Ok(self.into())
    }
}

impl<T: Into<Value>> IntoResult for PyResult<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        self.map(Into::into)
    }
}
