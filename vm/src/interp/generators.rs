//! The instructions that pass control to a generator, and back.

use minipy_compiler::bytecode::{CodeFlags, Reg};

use super::calls::{CallSite, call_inline};
use super::{Flow, Frame, Return, fold, tracing};
use crate::prelude::*;
use crate::runtime::shapes;

/// Suspends the running frame, and every frame that is delegating to it.
pub(super) fn suspend(thread: &mut Thread, frame: Frame, item: Value) -> PyResult<Flow> {
    let frame = frame.suspend_chain(thread);
    match (frame.returns.get(), thread.frame) {
        (Return::Iterate, Some(caller)) => caller.deliver(item),
        (Return::Send, Some(caller)) => CallSite::of(caller).finish(item),
        (Return::Fold, Some(caller)) => fold::yielded(thread, caller, frame, &item),
        _ => Ok(Flow::Exit(item)),
    }
}

pub(super) fn for_iter(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    iter: Reg,
    target: u32,
) -> PyResult<Flow> {
    let iterator = frame.register(iter).get();
    if let Some(generator) = iterator.exact::<Generator>()
        && !generator.is_finished()
    {
        generator.activate(thread, Value::NONE, Return::Iterate)?;
        return Ok(Flow::Continue);
    }
    if let Some(method) = protocol::python_method(thread, &iterator, intern!("__next__")) {
        return call_inline(thread, &method, &[iterator], Return::Store);
    }
    if let Some(item) = protocol::next(thread, &iterator)? {
        return frame.finish(dst, item);
    }
    frame.end_loop(iter, target);
    Ok(Flow::Continue)
}

/// The iterator behind `yield from value`.
pub(super) fn delegate_for(thread: &mut Thread, unit: &Unit, value: Value) -> PyResult {
    if value.shape_id() != shapes::COROUTINE {
        return protocol::iter(thread, &value);
    }
    if !unit.code.flags.contains(CodeFlags::ITERABLE_COROUTINE) {
        raise!(
            TypeError,
            "cannot 'yield from' a coroutine object in a non-coroutine generator"
        );
    }
    Ok(value)
}

pub(super) fn yield_from(thread: &mut Thread, frame: Frame, dst: Reg, iter: Reg) -> PyResult<Flow> {
    let iterator = frame.register(iter).get();
    let sent = thread.sent.replace(Value::NONE);
    if let Some(generator) = iterator.downcast::<Generator>()
        && !generator.is_finished()
        && iterator.shape_id() != shapes::ASYNC_GENERATOR
    {
        generator.activate(thread, sent, Return::Delegate)?;
        return Ok(Flow::Continue);
    }
    match send_to(thread, &iterator, sent)? {
        Resumed::Yielded(item) => {
            if thread.is_traced {
                tracing::yielding(thread, frame, &item)?;
            }
            suspend(thread, frame, item)
        }
        Resumed::Returned(result) => {
            frame.register(iter).clear();
            frame.finish(dst, result)
        }
    }
}
