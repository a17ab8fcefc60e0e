//! Coroutines, and what can be awaited.

use std::cell::Cell;

use minipy_compiler::bytecode::{CodeFlags, Special};

use crate::Global;
use crate::prelude::*;
use crate::runtime::shapes;
use crate::seams::interpreter::Frame;
use crate::seams::library::Embedded;

/// `sys.get_coroutine_origin_tracking_depth()`.
pub static ORIGIN_DEPTH: Global<Cell<usize>> = Global::new(Cell::new(0));

/// Notes where the innermost callers are, for `cr_origin`.
#[cold]
pub(super) fn record_origin(thread: &Thread, frame: Frame) {
    let callers = thread.visible_frames().take(ORIGIN_DEPTH.get());
    let places = callers.map(|caller| {
        let unit = caller.unit();
        Value::from((
            unit.filename.clone(),
            unit.line(caller.index()),
            &*unit.code.name,
        ))
    });
    let origin = Tuple::new(places.collect::<Vec<_>>());
    FrameObject::of(frame).origin.set(origin.into());
}

pub(super) fn warn_never_awaited(thread: &mut Thread, coroutine: &Obj<Generator>) -> PyResult {
    Embedded::WarnNeverAwaited.call(thread, &[coroutine.into()])
}

pub(super) struct Coroutine;

#[natives]
impl Coroutine {
    fn __await__(this: &Obj<Generator>) -> Ref<Wrapper> {
        Ref::new(Wrapper(this.to_ref()))
    }

    /// Send a value into coroutine, and return what it awaits next or raise StopIteration.
    fn send(thread: &mut Thread, this: &Generator, value: &Value) -> PyResult {
        this.send(thread, value)
    }

    /// Raise an exception in coroutine, and return what it awaits next or raise StopIteration.
    fn throw(
        thread: &mut Thread,
        this: &Generator,
        exception: &Value,
        value: Option<&Value>,
        traceback: Maybe<&Value>,
    ) -> PyResult {
        this.throw(thread, exception, value, traceback)
    }

    /// Raise GeneratorExit inside coroutine.
    fn close(thread: &mut Thread, this: &Generator) -> PyResult {
        this.close(thread)
    }

    #[getter]
    fn cr_origin(this: &Generator) -> Option<Value> {
        let object = this.0.object.to_ref::<FrameObject>()?;
        object.origin.filled()
    }
}

/// A coroutine as an iterator.
struct Wrapper(Ref<Generator>);

class!(Wrapper, "coroutine_wrapper", [0], natives: &[Wrapper::NATIVES]);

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

/// A coroutine, or a generator that `types.coroutine` has marked as one.
fn is_coroutine(value: &Value) -> bool {
    match value.exact::<Generator>() {
        Some(generator) => generator
            .0
            .unit()
            .code
            .flags
            .contains(CodeFlags::ITERABLE_COROUTINE),
        None => value.shape_id() == shapes::COROUTINE,
    }
}

/// The iterator behind `await value`. `origin` is the method of an `async with` that gave the value.
pub(crate) fn awaitable(thread: &mut Thread, value: Value, origin: Option<Special>) -> PyResult {
    if value.shape_id() == shapes::COROUTINE
        && let Some(coroutine) = value.downcast::<Generator>()
        && coroutine.delegate().is_some()
    {
        raise!(RuntimeError, "coroutine is being awaited already");
    }
    if is_coroutine(&value) {
        return Ok(value);
    }
    let Some(iterator) = protocol::call_special(thread, &value, intern!("__await__"), &[])? else {
        return Err(not_awaitable(&value, origin));
    };
    if is_coroutine(&iterator) {
        raise!(TypeError, "__await__() returned a coroutine");
    }
    if !protocol::is_iterator(thread, &iterator) {
        let class = iterator.type_name();
        raise!(
            TypeError,
            "__await__() returned non-iterator of type '{class}'"
        );
    }
    Ok(iterator)
}

fn not_awaitable(value: &Value, origin: Option<Special>) -> PyErr {
    let class = value.type_name();
    let method = match origin {
        None => return Exc::TypeError.error(format!("'{class}' object can't be awaited")),
        Some(Special::AsyncEnter) => "__aenter__",
        Some(_) => "__aexit__",
    };
    Exc::TypeError.error(format!(
        "'async with' received an object from {method} that does not implement __await__: {class}"
    ))
}
