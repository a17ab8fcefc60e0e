//! Running under a tracer, a profiler or a `sys.monitoring` tool.
//!
//! No fast path and no trace knows of these. A thread that has one runs in the loop here, which
//! looks at each instruction before [`step`] does. Such a thread also keeps the poll word set, which
//! is what brings a faster loop further up its stack here.

mod events;
mod hooks;

use std::cell::Cell;

use events::{Event, emit};
pub(crate) use hooks::refresh;
pub use hooks::{Hook, Hooks, call_traced, hook, set_hook, set_hook_everywhere, set_monitor};
use minipy_compiler::bytecode::Instr;

use crate::interp::{Flow, Frame, Return, step, unwind};
use crate::prelude::*;
use crate::runtime::shapes;

/// How far the hooks have followed one frame.
#[derive(Default)]
pub(crate) struct Progress {
    /// They saw it start or resume in this spell of tracing, and have not seen it yield since.
    spell: Cell<u64>,
    /// The instruction that ran last, unless an exception came between.
    last: Cell<Option<usize>>,
    line: Cell<i64>,
    due: Cell<Option<Due>>,
    /// A hook is being told of it, so `f_lineno` is `line`.
    is_shown: Cell<bool>,
    /// What the last instruction called, if that is not a Python function, and its first argument.
    native: Cell<Option<[Value; 2]>>,
    pub hides_lines: Cell<bool>,
    pub shows_opcodes: Cell<bool>,
}

/// Why the next line is news even if it is the same one.
#[derive(Clone, Copy)]
enum Due {
    First,
    Again,
}

impl Progress {
    pub fn shown_line(&self) -> Option<i64> {
        self.is_shown.get().then(|| self.line.get())
    }

    fn begin(&self, thread: &Thread, frame: Frame) {
        self.spell.set(thread.hooks.spell);
        if !self.is_shown.get() {
            let is_new_module = frame.index() == 0 && &*frame.unit().code.name == "<module>";
            self.line.set(if is_new_module {
                0
            } else {
                frame.unit().line(frame.index())
            });
            self.due.set((frame.index() == 0).then_some(Due::First));
            self.last.set(Some(frame.index()));
            self.native.take();
        }
    }
}

/// Runs instructions until the frame that native code entered is left, or tracing stops.
#[cold]
pub(crate) fn run(thread: &mut Thread) -> PyResult<Flow> {
    while thread.is_traced {
        let frame = thread.frame.expect("a frame is running");
        let flow = match announce(thread, frame) {
            Ok(None) => step(thread)?,
            Ok(Some(result)) => finish_delegate(thread, result)?,
            Err(error) => unwind(thread, error, true).map(|()| Flow::Continue)?,
        };
        if let Flow::Exit(_) = flow {
            return Ok(flow);
        }
    }
    Ok(Flow::Continue)
}

/// Tells of all that comes before the frame's next instruction. Gives the result, if that is the
/// return of a generator that another is delegating to.
fn announce(thread: &mut Thread, frame: Frame) -> PyResult<Option<Value>> {
    if frame.unit().is_hidden {
        return Ok(None);
    }
    enter(thread, frame, None)?;
    let (object, index) = (FrameObject::of(frame), frame.index());
    let (progress, lines) = (object.progress(), frame.unit().code.body().lines.get());
    match progress.last.replace(Some(index)) {
        // A call that has folded a generator is made a second time.
        Some(last) if last == index && matches!(frame.instr(), Instr::Call { .. }) => {
            return Ok(None);
        }
        Some(last) if last != index || matches!(frame.instr(), Instr::Loop { .. }) => {
            follow_edge(thread, frame, last)?
        }
        _ => {}
    }
    if !lines.is_silent(index) && frame.instr() != Instr::Resume {
        reach_line(thread, frame, frame.unit().line(index))?;
    }
    if frame.instr() != Instr::Resume {
        emit(thread, frame, Event::Instruction, &[])?;
    }
    match frame.instr() {
        Instr::Call {
            base, argc, method, ..
        } => {
            let mut window = (base..=base + argc + u16::from(method))
                .filter_map(|reg| frame.register(reg).get().filled());
            start_call(
                thread,
                frame,
                [(); 2].map(|()| window.next().unwrap_or(Value::EMPTY)),
            )?;
        }
        Instr::CallStar { base, .. } => {
            let first = frame
                .register(base + 1)
                .get()
                .exact::<Tuple>()
                .and_then(|args| args.first().cloned());
            start_call(
                thread,
                frame,
                [frame.register(base).get(), first.unwrap_or(Value::EMPTY)],
            )?;
        }
        Instr::Yield { src, .. } => yielding(thread, frame, &frame.read(src))?,
        Instr::Return { src } => {
            emit(thread, frame, Event::Return, &[frame.read(src)])?;
            return Ok((frame.returns.get() == Return::Delegate).then(|| frame.read(src)));
        }
        _ => {}
    }
    Ok(None)
}

/// Tells that the frame has started or resumed, after those that delegate to it, unless that is known.
fn enter(thread: &mut Thread, frame: Frame, thrown: Option<&Value>) -> PyResult<()> {
    let is_news =
        |frame: &Frame| FrameObject::of(*frame).progress().spell.get() != thread.hooks.spell;
    let entered: Vec<_> = delegators(frame).take_while(is_news).collect();
    entered.into_iter().rev().try_for_each(|frame| {
        FrameObject::of(frame).progress().begin(thread, frame);
        match thrown {
            Some(error) => emit(thread, frame, Event::Throw, std::slice::from_ref(error)),
            None => emit(
                thread,
                frame,
                if frame.index() == 0 {
                    Event::Start
                } else {
                    Event::Resume
                },
                &[],
            ),
        }
    })
}

/// The frame, and those that a `yield` in it suspends too.
fn delegators(frame: Frame) -> impl Iterator<Item = Frame> {
    std::iter::successors(Some(frame), |frame| {
        frame
            .caller()
            .filter(|_| frame.returns.get() == Return::Delegate)
    })
}

/// Tells of what lies between instruction `last` and the frame's present one.
fn follow_edge(thread: &mut Thread, frame: Frame, last: usize) -> PyResult<()> {
    let (object, body) = (FrameObject::of(frame), frame.unit().code.body());
    let (instr, has_jumped) = (body.instrs[last], frame.index() != last + 1);
    if let Some(call) = object.progress().native.take() {
        emit(thread, frame, Event::NativeReturn, &call)?;
    }
    if instr.target().is_some() {
        let event = match (instr.falls_through(), has_jumped) {
            (false, _) => Event::Jump,
            (true, false) => Event::BranchLeft,
            (true, true) => Event::BranchRight,
        };
        emit(
            thread,
            frame,
            event,
            &[(2 * last).into(), (2 * frame.index()).into()],
        )?;
    }
    if let Instr::Loop { .. } = instr {
        object.progress().due.set(Some(Due::Again));
    }
    let mut passed = body
        .lines
        .get()
        .passed_after(last)
        .filter(|passed| passed.is_jumping == has_jumped);
    passed.try_for_each(|passed| reach_line(thread, frame, passed.line.into()))
}

fn reach_line(thread: &mut Thread, frame: Frame, line: i64) -> PyResult<()> {
    let object = FrameObject::of(frame);
    match (
        object.progress().line.replace(line) != line,
        object.progress().due.take(),
    ) {
        (false, None) => Ok(()),
        (false, Some(Due::Again)) => emit(thread, frame, Event::SameLine, &[]),
        _ => emit(thread, frame, Event::Line, &[line.into()]),
    }
}

fn start_call(thread: &mut Thread, frame: Frame, call: [Value; 2]) -> PyResult<()> {
    emit(thread, frame, Event::Call, &call)?;
    if call[0].downcast::<Function>().is_none() && call[0].shape_id() != shapes::METHOD {
        FrameObject::of(frame).progress().native.set(Some(call));
    }
    Ok(())
}

/// Runs a return, of which the frame that was delegating hears as a `StopIteration`.
fn finish_delegate(thread: &mut Thread, result: Value) -> PyResult<Flow> {
    let (raises, flow) = (thread.raises, step(thread)?);
    if let Some(caller) = thread.frame.filter(|_| thread.raises == raises) {
        let stop = if result.is_none() {
            Exc::StopIteration.with_args([])
        } else {
            Exc::StopIteration.error(result)
        };
        emit(thread, caller, Event::StopIteration, &[stop.0.into()])
            .or_else(|error| unwind(thread, error, true))?;
    }
    Ok(flow)
}

/// Call before the frame is suspended.
pub(crate) fn yielding(thread: &mut Thread, frame: Frame, item: &Value) -> PyResult<()> {
    delegators(frame)
        .try_for_each(|frame| emit(thread, frame, Event::Yield, std::slice::from_ref(item)))?;
    delegators(frame).for_each(|frame| FrameObject::of(frame).progress().spell.set(0));
    Ok(())
}

/// Call as an exception reaches the frame. Gives the one to go on with, which a hook may have raised.
#[cold]
pub(crate) fn raising(thread: &mut Thread, frame: Frame, error: PyErr, is_new: bool) -> PyErr {
    let (object, exception) = (FrameObject::of(frame), [error.0.to_value()]);
    let told = enter(thread, frame, Some(&exception[0])).and_then(|()| {
        object.progress().last.set(None);
        object.progress().native.take().map_or(Ok(()), |call| {
            emit(thread, frame, Event::NativeRaise, &call)
        })?;
        emit(
            thread,
            frame,
            if is_new { Event::Raise } else { Event::Reraise },
            &exception,
        )
    });
    let error = told.err().unwrap_or(error);
    let is_handled = frame
        .unit()
        .code
        .body()
        .handler(frame.index() as u32)
        .is_some();
    let fate = if is_handled {
        Event::Handled
    } else {
        Event::Unwind
    };
    emit(thread, frame, fate, &[error.0.to_value()])
        .err()
        .unwrap_or(error)
}
