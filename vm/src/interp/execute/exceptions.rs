//! `raise` and `except`.

use minipy_compiler::bytecode::Reg;

use crate::interp::unwind::{HANDLERS, chain_context};
use crate::interp::{Flow, Frame};
use crate::prelude::*;

/// What a `raise` statement with these temporaries raises.
pub(super) fn raised(
    thread: &mut Thread,
    frame: Frame,
    base: Reg,
    has_cause: bool,
) -> PyResult<PyErr> {
    let exception = Exception::instantiate(thread, &frame.register(base).take(), "exceptions")?;
    if has_cause {
        let mut cause = frame.register(base + 1).take();
        if !cause.is_none() {
            cause = Exception::instantiate(thread, &cause, "exception causes")?.into();
        }
        exception.set___cause__(&cause)?;
    }
    let error = PyErr(exception);
    chain_context(thread, &error);
    Ok(error)
}

pub(super) fn enter_except(frame: Frame, saved: Reg, exception: Reg) -> PyResult<Flow> {
    HANDLERS.update(|count| count + 1);
    let outer = frame.handled.replace(frame.register(exception).get());
    frame.finish(saved, outer)
}

pub(super) fn leave_except(frame: Frame, saved: Reg) -> PyResult<Flow> {
    HANDLERS.update(|count| count - 1);
    frame.handled.set(frame.register(saved).take());
    frame.proceed()
}

/// Whether `except expected` catches the exception.
pub fn exception_matches(exception: &Value, expected: &Value) -> PyResult<bool> {
    let classes = match expected.downcast::<Tuple>() {
        Some(classes) => classes.items(),
        None => std::slice::from_ref(expected),
    };
    if !classes.iter().all(Exception::is_class) {
        raise!(
            TypeError,
            "catching classes that do not inherit from BaseException is not allowed"
        );
    }
    let mut classes = classes.iter().filter_map(Value::downcast);
    Ok(classes.any(|class| exception.is_instance(class)))
}
