//! Raising exceptions, and finding their handlers.

use minipy_compiler::bytecode::CodeFlags;

use super::calls;
use crate::prelude::*;

/// The exception of the innermost `except` block in progress, in any frame.
pub fn handled_exception(thread: &Thread) -> Option<Ref<Exception>> {
    let frames = std::iter::successors(thread.frame.filter(|_| thread.handlers > 0), |frame| frame.caller());
    frames.into_iter().find_map(|frame| frame.handled.get().to_ref())
}

/// The exception that `raise value` means.
pub(crate) fn instantiate(thread: &mut Thread, value: &Value, role: &str) -> PyResult<Ref<Exception>> {
    let is_class = value.downcast::<Class>().is_some_and(|class| class.is_subclass(Exception::class()));
    let instance = if is_class { ops::call(thread, value, &[])? } else { value.clone() };
    instance.to_ref().ok_or_else(|| Exc::TypeError.error(format!("{role} must derive from BaseException")))
}

pub(super) fn chain_context(thread: &Thread, raised: &Obj<Exception>) {
    let Some(handled) = handled_exception(thread).filter(|handled| !handled.is(raised)) else { return };
    // Cut the link that would make a cycle. The bound stops at cycles that the program has made.
    for link in std::iter::successors(Some(handled.clone()), |link| link.context.get().to_ref()).take(1000) {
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
        if std::mem::replace(&mut is_new, true) {
            error
                .0
                .traceback
                .set(Ref::new(Traceback { unit: unit.clone(), index, next: error.0.traceback.get() }).into());
        }
        if let Some(handler) = unit.code.body().handler(index as u32) {
            frame.clear_from(handler.exception);
            frame.register(handler.exception).set(error.0.into());
            frame.jump(handler.target);
            return Ok(());
        }
        if unit.code.flags.intersects(Unit::SUSPENDS) && error.is(Exc::StopIteration) {
            let kind = if unit.code.flags.contains(CodeFlags::COROUTINE) { "coroutine" } else { "generator" };
            let cause = std::mem::replace(&mut error, Exc::RuntimeError.error(format!("{kind} raised StopIteration")));
            error.0.context.set(cause.0.clone().into());
            error.0.set___cause__(cause.0.as_value())?;
        }
        if calls::end_frame(thread, frame).is_native() {
            return Err(error);
        }
    }
}
