//! What can happen in a frame, and what each kind of hook is told of it.

use super::hooks::{self, Hook};
use super::monitor;
use crate::interp::Frame;
use crate::prelude::*;
use crate::runtime::shapes;

/// In the order of the bits of `sys.monitoring.events`, and with the arguments of its callbacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Start,
    Resume,
    Return,
    Yield,
    Call,
    Line,
    Instruction,
    Jump,
    BranchLeft,
    BranchRight,
    StopIteration,
    Raise,
    Handled,
    Unwind,
    Throw,
    Reraise,
    NativeReturn,
    NativeRaise,
    /// A loop on one line has come round. Only a tracer is told.
    SameLine = 31,
}

impl Event {
    /// Whether it is told between two instructions, and nothing of the next has been looked at.
    pub fn allows_jump(self) -> bool {
        matches!(self, Self::Line | Self::SameLine)
    }
}

/// Whether any hook may want to be told of this.
#[inline(always)]
pub(super) fn is_heard(thread: &Thread, frame: Frame, event: Event) -> bool {
    let has = |hook| thread.hooks.has(hook);
    let by_hook = match event {
        Event::Jump | Event::BranchLeft | Event::BranchRight | Event::Handled | Event::Reraise => {
            false
        }
        Event::Line | Event::SameLine | Event::Raise | Event::StopIteration => has(Hook::Tracer),
        Event::Instruction => {
            has(Hook::Tracer) && FrameObject::of(frame).progress().shows_opcodes.get()
        }
        Event::Call | Event::NativeReturn | Event::NativeRaise => has(Hook::Profiler),
        _ => thread.hooks.are_set(),
    };
    by_hook || monitor::wants(frame.unit(), event)
}

/// Calls the hooks, with `frame` as their caller.
#[inline(always)]
pub(super) fn emit(
    thread: &mut Thread,
    frame: Frame,
    event: Event,
    args: &[Value],
) -> PyResult<()> {
    if thread.is_traced && is_heard(thread, frame, event) && !frame.unit().is_hidden {
        return tell_all(thread, frame, event, args);
    }
    Ok(())
}

fn tell_all(thread: &mut Thread, frame: Frame, event: Event, args: &[Value]) -> PyResult<()> {
    let object = FrameObject::of(frame);
    let running = thread.frame.replace(frame);
    let outer = object.progress().shown.replace(Some(event));
    let outcome = hooks::untraced(thread, |thread| {
        tell_tracer(thread, &object, event, args)?;
        tell_profiler(thread, &object, event, args)?;
        monitor::tell(thread, &object, event, args)
    });
    object.progress().shown.set(outer);
    thread.frame = running;
    outcome
}

/// The events that tracers and profilers share.
fn call_or_return(event: Event, args: &[Value]) -> Option<(Name<'static>, Value)> {
    match event {
        Event::Start | Event::Resume | Event::Throw => Some((intern!("call"), Value::NONE)),
        Event::Return | Event::Yield => Some((intern!("return"), args[0].clone())),
        Event::Unwind => Some((intern!("return"), Value::NONE)),
        _ => None,
    }
}

fn tell_tracer(
    thread: &mut Thread,
    frame: &Obj<FrameObject>,
    event: Event,
    args: &[Value],
) -> PyResult<()> {
    let Some(global) = hooks::hook(thread, Hook::Tracer) else {
        return Ok(());
    };
    let news = match event {
        Event::Line | Event::SameLine if !frame.progress().hides_lines.get() => {
            Some((intern!("line"), Value::NONE))
        }
        Event::Instruction if frame.progress().shows_opcodes.get() => {
            Some((intern!("opcode"), Value::NONE))
        }
        Event::Raise | Event::StopIteration => args[0].downcast::<Exception>().map(|error| {
            let parts = [
                args[0].class().into(),
                args[0].clone(),
                error.__traceback__(),
            ];
            (intern!("exception"), Tuple::new(parts).into())
        }),
        _ => call_or_return(event, args),
    };
    let Some((name, arg)) = news else {
        return Ok(());
    };
    let tracer = if name.is(intern!("call")) {
        global
    } else {
        frame.tracer.get()
    };
    if tracer.is_none() {
        return Ok(());
    }
    match protocol::call(thread, &tracer, &[frame.into(), name.into(), arg]) {
        Ok(next) if next.is_none() => {}
        Ok(next) => frame.tracer.set(next),
        Err(error) => {
            hooks::set_hook(thread, Hook::Tracer, None);
            frame.tracer.set(Value::NONE);
            return Err(error);
        }
    }
    Ok(())
}

fn tell_profiler(
    thread: &mut Thread,
    frame: &Obj<FrameObject>,
    event: Event,
    args: &[Value],
) -> PyResult<()> {
    let Some(profiler) = hooks::hook(thread, Hook::Profiler) else {
        return Ok(());
    };
    let news = match event {
        Event::Call => built_in_function(args).map(|callee| (intern!("c_call"), callee)),
        Event::NativeReturn => built_in_function(args).map(|callee| (intern!("c_return"), callee)),
        Event::NativeRaise => {
            built_in_function(args).map(|callee| (intern!("c_exception"), callee))
        }
        _ => call_or_return(event, args),
    };
    let Some((name, arg)) = news else {
        return Ok(());
    };
    let outcome = protocol::call(thread, &profiler, &[frame.into(), name.into(), arg]);
    if outcome.is_err() {
        hooks::set_hook(thread, Hook::Profiler, None);
    }
    outcome.map(drop)
}

/// The callee of a call, bound to its first argument if it is a method.
fn built_in_function(call: &[Value]) -> Option<Value> {
    let [callee, first] = call else { return None };
    match callee.exact::<Native>() {
        Some(native) if native.owner.is_some() && !first.is_empty() => {
            Some(Method::bind(callee.clone(), first.clone()))
        }
        Some(_) => Some(callee.clone()),
        None => shapes::is_bound_native(callee.shape_id()).then(|| callee.clone()),
    }
}
