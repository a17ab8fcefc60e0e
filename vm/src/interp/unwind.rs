//! Raising exceptions, and finding their handlers.

use minipy_compiler::bytecode::{CodeFlags, Instr};

use super::{Return, calls};
use crate::prelude::*;

/// How many `except` blocks are in progress, in any frame of any thread.
pub static HANDLERS: crate::Global<std::cell::Cell<usize>> =
    crate::Global::new(std::cell::Cell::new(0));

/// The exception of the innermost `except` block in progress, in any frame.
pub fn handled_exception(thread: &Thread) -> Option<Ref<Exception>> {
    let frames = std::iter::successors(thread.frame.filter(|_| HANDLERS.get() > 0), |frame| {
        frame.caller()
    });
    frames
        .into_iter()
        .find_map(|frame| frame.handled.get().to_ref())
}

/// The exception that `raise value` means.
pub(crate) fn instantiate(
    thread: &mut Thread,
    value: &Value,
    role: &str,
) -> PyResult<Ref<Exception>> {
    let is_class = value
        .downcast::<Class>()
        .is_some_and(|class| class.is_subclass(Exception::class()));
    let instance = if is_class {
        protocol::call(thread, value, &[])?
    } else {
        value.clone()
    };
    if is_class && instance.downcast::<Exception>().is_none() {
        let (class, made) = (
            protocol::repr(thread, value)?,
            protocol::repr(thread, &instance.class().view())?,
        );
        raise!(
            TypeError,
            "calling {class} should have returned an instance of BaseException, not {made}"
        );
    }
    instance
        .to_ref()
        .ok_or_else(|| Exc::TypeError.error(format!("{role} must derive from BaseException")))
}

pub(super) fn chain_context(thread: &Thread, raised: &Obj<Exception>) {
    let Some(handled) = handled_exception(thread).filter(|handled| !handled.is(raised)) else {
        return;
    };
    // Cut the link that would make a cycle. The bound stops at cycles that the program has made.
    for link in
        std::iter::successors(Some(handled.clone()), |link| link.context.get().to_ref()).take(1000)
    {
        if link.context.bits() == raised.address() as u64 {
            link.context.set(Value::NONE);
        }
    }
    raised.context.set(handled.into());
}

/// Continues at the nearest handler, or fails once it has ended a frame that native code entered.
/// `is_new` is false for an exception that has already been through the running frame.
#[cold]
pub(crate) fn unwind(thread: &mut Thread, mut error: PyErr, mut is_new: bool) -> PyResult<()> {
    thread.raises += 1;
    if is_new && error.0.traceback.peek().is_none() && error.0.context.peek().is_none() {
        chain_context(thread, &error.0);
    }
    loop {
        let frame = thread.frame.expect("an entry frame stops the search");
        let (unit, index) = (frame.unit().to_ref(), frame.index());
        let has_arrived = std::mem::replace(&mut is_new, true);
        if has_arrived && !unit.is_hidden {
            let next = Slot::new(error.0.traceback.get());
            error.0.traceback.set(
                Ref::new(Traceback {
                    frame: FrameObject::of(frame),
                    index,
                    line: None,
                    next,
                })
                .into(),
            );
        }
        if thread.is_traced {
            error = crate::interp::tracing::raising(thread, frame, error, has_arrived);
        }
        if let Some(handler) = unit.code.body().handler(index as u32) {
            frame.clear_from(handler.exception);
            frame.register(handler.exception).set(error.0.into());
            frame.jump(handler.target);
            return Ok(());
        }
        let is_async = unit.code.flags.contains(CodeFlags::ASYNC_GENERATOR);
        let signals = [
            (
                Exc::StopIteration,
                unit.code.flags.intersects(Unit::SUSPENDS),
            ),
            (Exc::StopAsyncIteration, is_async),
        ];
        if let Some((signal, _)) = signals
            .into_iter()
            .find(|&(signal, applies)| applies && error.is(signal))
        {
            error = Exc::RuntimeError
                .error(format!("{} raised {signal:?}", unit.kind()))
                .caused_by(error);
        }
        match (calls::end_frame(thread, frame), thread.frame) {
            (returns, _) if returns.is_native() => return Err(error),
            // The frame was the `__next__` of a loop's iterator.
            (Return::Store, Some(caller))
                if let Instr::ForIter { iter, target, .. } = *caller.instr_in_place()
                    && error.is(Exc::StopIteration) =>
            {
                calls::end_loop(caller, iter, target);
                return Ok(());
            }
            _ => {}
        }
    }
}
