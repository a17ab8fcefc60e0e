//! Coroutines, and what can be awaited.

use minipy_compiler::bytecode::{CodeFlags, Special};

use crate::prelude::*;
use crate::runtime::shapes;

pub(super) struct Coroutine;

/// A coroutine as an iterator.
struct Wrapper(Ref<Generator>);

class!(Wrapper, "coroutine_wrapper", [0], natives: &[Wrapper::NATIVES]);

#[natives]
impl Coroutine {
    fn __await__(this: &Obj<Generator>) -> Ref<Wrapper> {
        Ref::new(Wrapper(this.to_ref()))
    }

    /// Where a coroutine was made is not tracked.
    #[getter]
    fn cr_origin(_this: &Generator) {}
}

#[natives]
impl Wrapper {
    fn __iter__(this: &Value) -> Value {
        this.clone()
    }

    fn __next__(&self, thread: &mut Thread) -> PyResult {
        self.0.send(thread, &Value::NONE)
    }

    fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.0.send(thread, value)
    }

    fn throw(
        &self,
        thread: &mut Thread,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        self.0.throw(thread, exception, value, traceback)
    }

    fn close(&self, thread: &mut Thread) -> PyResult {
        self.0.close(thread)
    }
}

fn is_coroutine(value: &Value) -> bool {
    let is_marked = |generator: &Obj<Generator>| {
        generator
            .0
            .unit()
            .code
            .flags
            .contains(CodeFlags::ITERABLE_COROUTINE)
    };
    value.shape_id() == shapes::COROUTINE || value.exact().is_some_and(is_marked)
}

/// The iterator behind `await value`.
pub(crate) fn awaitable(thread: &mut Thread, value: Value, origin: Option<Special>) -> PyResult {
    if value.shape_id() == shapes::COROUTINE
        && value
            .downcast::<Generator>()
            .is_some_and(|own| own.delegate().is_some())
    {
        raise!(RuntimeError, "coroutine is being awaited already");
    } else if is_coroutine(&value) {
        return Ok(value);
    }
    match (
        protocol::call_special(thread, &value, intern!("__await__"), &[])?,
        origin,
    ) {
        (Some(iterator), _) if is_coroutine(&iterator) => {
            raise!(TypeError, "__await__() returned a coroutine")
        }
        (Some(iterator), _)
            if iterator
                .class()
                .lookup(thread, intern!("__next__"))
                .is_some() =>
        {
            Ok(iterator)
        }
        (Some(other), _) => raise!(
            TypeError,
            "__await__() returned non-iterator of type '{}'",
            other.type_name()
        ),
        (None, None) => raise!(TypeError, "'{}' object can't be awaited", value.type_name()),
        (None, Some(origin)) => {
            let method = if origin == Special::AsyncEnter {
                "__aenter__"
            } else {
                "__aexit__"
            };
            raise!(
                TypeError,
                "'async with' received an object from {method} that does not implement __await__: {}",
                value.type_name()
            )
        }
    }
}
