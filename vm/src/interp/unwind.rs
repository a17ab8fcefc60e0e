//! Raising exceptions, and finding their handlers.

use std::cell::Cell;

use minipy_compiler::bytecode::{CodeFlags, Instr};

use super::{Frame, Return, plan, returns, tracing};
use crate::Global;
use crate::prelude::*;

/// How many `except` blocks are in progress, in any frame of any thread.
pub static HANDLERS: Global<Cell<usize>> = Global::new(Cell::new(0));

/// The exception of the innermost `except` block in progress, in any frame.
pub fn handled_exception(thread: &Thread) -> Option<Ref<Exception>> {
    if HANDLERS.get() == 0 {
        return None;
    }
    let mut frames = thread.frame?.and_callers();
    frames.find_map(Frame::handled_exception)
}

impl Frame {
    /// The exception of its innermost `except` block in progress.
    pub(crate) fn handled_exception(self) -> Option<Ref<Exception>> {
        let exception = self.handled.to_ref::<Exception>()?;
        exception.complete_traceback(Some(self));
        Some(exception)
    }
}

/// Makes the exception that is being handled the context of this one.
pub(super) fn chain_context(thread: &Thread, error: &PyErr) {
    if let Some(handled) = handled_exception(thread) {
        error.chain_to(handled);
    }
}

/// Raises an error that the running frame's instruction has met. See [`propagate`].
#[cold]
pub(crate) fn raise(thread: &mut Thread, error: PyErr) -> PyResult<()> {
    // One that comes out of another frame, or from a `raise` statement, already has its context.
    if error.0.traceback.is_none() && error.0.context.is_none() {
        chain_context(thread, &error);
    }
    propagate(thread, error)
}

/// Continues at the nearest handler, or fails once it has ended a frame that native code entered.
pub(crate) fn propagate(thread: &mut Thread, error: PyErr) -> PyResult<()> {
    search(thread, error, true)
}

/// As [`propagate`], for an exception whose traceback is not to show the running frame again.
pub(super) fn raise_again(thread: &mut Thread, error: PyErr) -> PyResult<()> {
    error.0.complete_traceback(thread.frame);
    search(thread, error, false)
}

#[cold]
fn search(thread: &mut Thread, mut error: PyErr, mut is_arriving: bool) -> PyResult<()> {
    thread.raises += 1;
    loop {
        let frame = thread.frame.expect("an entry frame stops the search");
        if is_arriving && !frame.unit().is_hidden {
            Traceback::add_to(&error.0, FrameObject::of(frame), frame.index());
        }
        if thread.is_traced {
            error = tracing::raising(thread, frame, error, is_arriving);
        }
        let is_after_clean_up = !is_arriving
            && matches!(
                frame.instr(),
                Instr::Reraise {
                    is_clean_up: true,
                    ..
                }
            );
        let object = frame.object.to_ref::<FrameObject>();
        if let Some(object) = object.as_ref().filter(|_| !is_after_clean_up) {
            object.index.set(frame.index());
        }

        if let Some(handler) = frame.handler() {
            frame.clear_from(handler.exception);
            frame.register(handler.exception).set(error.0.into());
            frame.jump(handler.target);
            return Ok(());
        }

        // A frame ends at the line that raised, and not at the end of its `finally` block.
        if let Some(object) = object {
            frame.jump(object.index.get() as u32);
        }
        error = without_end_signal(frame.unit(), error);
        if error.is(Exc::AttributeError) {
            error = leaving_getter(thread, frame, error);
        }
        let returns = returns::end_frame(thread, frame);
        if returns.is_native() {
            return Err(error);
        }
        if returns == Return::Store && ends_loop(thread.running_frame(), &error) {
            return Ok(());
        }
        is_arriving = true;
    }
}

/// A `StopIteration` must not escape from a generator, where it would look like the end.
fn without_end_signal(unit: &Unit, error: PyErr) -> PyErr {
    let is_async_generator = unit.flags().contains(CodeFlags::ASYNC_GENERATOR);
    let signal = if unit.suspends() && error.is(Exc::StopIteration) {
        Exc::StopIteration
    } else if is_async_generator && error.is(Exc::StopAsyncIteration) {
        Exc::StopAsyncIteration
    } else {
        return error;
    };
    let message = format!("{} raised {signal:?}", unit.kind());
    Exc::RuntimeError.error(message).caused_by(error)
}

/// Says what was looked for, if the frame is a property's getter or a `__get__` that was entered
/// in place of [`protocol::get_attr`].
fn leaving_getter(thread: &Thread, frame: Frame, error: PyErr) -> PyErr {
    let Some(caller) = frame
        .caller()
        .filter(|_| frame.returns.get() == Return::Store)
    else {
        return error;
    };
    let Instr::LoadAttr { name, .. } = caller.instr() else {
        return error;
    };
    let name = caller.unit().name(name);
    let is_owner = |object: &Value| {
        let getter = protocol::property_getter(thread, object, name)
            .or_else(|| Some(plan::descriptor(thread, object, name)?.1));
        getter.is_some_and(|getter| getter.is(&frame.function))
    };
    // A getter is given the object first, and a `__get__` second.
    let parameters = 0..frame.unit().code.arg_count.min(2);
    let mut arguments = parameters.filter_map(|index| frame.parameter(index));
    match arguments.find(is_owner) {
        Some(object) => protocol::describe_unless_described(error, &object, name),
        None => error,
    }
}

/// Leaves the caller's loop, if this came from the `__next__` of its iterator and is the end.
fn ends_loop(caller: Frame, error: &PyErr) -> bool {
    if let Instr::ForIter { iter, target, .. } = *caller.instr_in_place()
        && error.is(Exc::StopIteration)
    {
        caller.end_loop(iter, target);
        return true;
    }
    false
}
