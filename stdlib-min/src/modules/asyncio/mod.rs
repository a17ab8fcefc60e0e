//! `_asyncio`: futures, tasks, and which of them is running. Event loops are the library's.

mod awaiting;
mod future;
mod running;
mod step;
mod task;

use minipy_vm::prelude::*;

use crate::support::library::{self, Kept};
use future::Future;

pub fn module() -> Namespace {
    Namespace::new("_asyncio")
        .functions(running::Running::NATIVES)
        .functions(awaiting::Awaiters::NATIVES)
        .classes([Future::class(), task::class()])
}

/// `receiver.method(*arguments, context=context)`, where the context is the last of the values.
fn call_in_context(
    thread: &mut Thread,
    receiver: &Value,
    method: Name,
    values: &[Value],
) -> PyResult {
    static NAMES: Kept = Kept::new();
    let names = NAMES.get_or_init(|| Tuple::new([intern!("context").into()]).into());
    let args = Args {
        values,
        names: names.downcast(),
    };

    let (callee, receiver) = protocol::get_method(thread, receiver.clone(), method)?;
    match receiver.filled() {
        Some(receiver) => {
            args.with_first(&receiver, |args| protocol::call_with(thread, &callee, args))
        }
        None => protocol::call_with(thread, &callee, args),
    }
}

/// Calls a method without arguments for a yes or a no.
fn ask(thread: &mut Thread, receiver: &Value, method: Name) -> PyResult<bool> {
    let answer = protocol::call_method(thread, receiver, method, &[])?;
    protocol::truth(thread, &answer)
}

/// One of the classes of `asyncio.exceptions`.
fn error_class(thread: &mut Thread, name: &'static str) -> PyResult<Ref<Class>> {
    let class = library::attribute(thread, "asyncio.exceptions", name)?;
    match class.to_ref() {
        Some(found) if Exception::is_class(&class) => Ok(found),
        _ => raise!(TypeError, "asyncio.{name} is not an exception class"),
    }
}

fn invalid_state<T>(thread: &mut Thread, message: impl Into<Value>) -> PyResult<T> {
    let class = error_class(thread, "InvalidStateError")?;
    Err(PyErr::of(&class, message))
}

fn is_cancellation(thread: &mut Thread, error: &PyErr) -> PyResult<bool> {
    let class = error_class(thread, "CancelledError")?;
    Ok(error.0.as_value().is_instance(&class))
}

/// The value that a setter is given.
fn assigned(value: Option<&Value>) -> PyResult<&Value> {
    value.ok_or_else(|| Exc::AttributeError.error("cannot delete attribute"))
}
