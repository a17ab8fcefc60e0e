//! Running under a tracer, a profiler, a `sys.monitoring` tool or `tracemalloc`.
//!
//! No fast path and no trace knows of these. A thread that has one runs in the loop here, which
//! looks at each instruction before [`step`] does. Such a thread also keeps the poll word set, which
//! is what brings a faster loop further up its stack here.

mod allocations;
mod events;
mod hooks;
mod jump;
mod late_reads;
mod monitor;

use std::cell::{Cell, RefCell};

pub use allocations::{origins, start_tracing_allocations, stop_tracing_allocations};
use events::{Event, emit, is_heard};
pub(crate) use hooks::refresh;
pub use hooks::{Hook, Hooks, call_traced, hook, set_hook, set_hook_everywhere};
pub(crate) use jump::jump_to_line;
pub(crate) use late_reads::keep_operands;
use minipy_compiler::bytecode::{Instr, Place, Row};
pub use monitor::{set_local_events, set_monitor};

use crate::heap::ledger;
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
    /// Where it last was that has a line.
    place: Cell<Option<Place>>,
    due: Cell<Option<Due>>,
    /// What a hook is being told of it. Meanwhile `f_lineno` is `line`.
    shown: Cell<Option<Event>>,
    /// A hook has moved it to another line, so the rest of the old one's events are void.
    has_jumped: Cell<bool>,
    /// What the last instruction called, if that is not a Python function, and its first argument.
    native: RefCell<Option<Box<[Value]>>>,
    pub hides_lines: Cell<bool>,
    pub shows_opcodes: Cell<bool>,
}

traverse!(Progress, [native]);

/// Why the next line is news even if it is the same one.
#[derive(Clone, Copy)]
enum Due {
    First,
    Again,
}

impl Progress {
    pub fn shown_line(&self) -> Option<i64> {
        self.shown.get().map(|_| self.line.get())
    }

    /// The `f_lasti` of a frame at this instruction. A hook is given one that is on the line that it is shown.
    pub fn offset(&self, unit: &Unit, index: usize) -> usize {
        let offset = unit.offset_of(index);
        let row = unit.outline().at_offset(offset as i64);
        let is_on_line = row.and_then(Row::line).map(i64::from) == Some(self.line.get());
        match (self.shown.get(), self.place.get()) {
            (Some(event), Some(place)) if !is_on_line && event != Event::Instruction => {
                unit.outline().offset_of(place)
            }
            _ => offset,
        }
    }

    fn begin(&self, thread: &Thread, frame: Frame) {
        self.spell.set(thread.hooks.spell);
        if self.shown.get().is_none() {
            let is_new_module = frame.index() == 0 && &*frame.unit().code.name == "<module>";
            self.line.set(if is_new_module {
                0
            } else {
                frame.unit().line(frame.index())
            });
            self.due.set((frame.index() == 0).then_some(Due::First));
            self.last.set(Some(frame.index()));
            self.place.set(None);
            self.native.take();
        }
    }
}

/// Runs instructions until the frame that native code entered is left, or tracing stops.
#[cold]
pub(crate) fn run(thread: &mut Thread) -> PyResult<Flow> {
    while thread.is_traced {
        let frame = thread.running_frame();
        if ledger::is_open() {
            allocations::note_position(thread, frame);
        }
        let flow = match announce(thread, frame) {
            Ok(None) if late_reads::are_pending() => late_reads::step_with_kept(thread, frame)?,
            Ok(None) => step(thread)?,
            Ok(Some(result)) => finish_delegate(thread, result)?,
            Err(error) => unwind::raise(thread, error).map(|()| Flow::Continue)?,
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
    let is_turning = matches!(
        frame.instr(),
        Instr::Resume | Instr::Yield { .. } | Instr::YieldFrom { .. }
    );
    let is_plain = !is_turning && frame.returns.get() != Return::Delegate;
    if frame.unit().is_hidden || is_plain && !hooks::follow_inside(thread, frame.unit()) {
        return Ok(None);
    }
    let object = FrameObject::of(frame);
    let progress = object.progress();
    if progress.spell.get() != thread.hooks.spell {
        enter(thread, frame, None)?;
    }
    let index = frame.index();
    let lines = frame.unit().code.body().lines.get();
    progress.has_jumped.set(false);
    // What is not followed leaves no trail.
    let trail = hooks::follow_inside(thread, frame.unit()).then_some(index);
    match progress.last.replace(trail) {
        // A call that has folded a generator is made a second time.
        Some(last) if last == index && matches!(frame.instr(), Instr::Call { .. }) => {
            return Ok(None);
        }
        Some(last) if last != index || matches!(frame.instr(), Instr::Loop { .. }) => {
            follow_edge(thread, frame, progress, last)?
        }
        _ => {}
    }
    // After a jump to a line without instructions, the frame is on the next one, which is news.
    while !lines.is_silent(frame.index()) && frame.instr() != Instr::Resume {
        progress.has_jumped.set(false);
        let line = frame.unit().line(frame.index());
        reach_line(
            thread,
            frame,
            progress,
            line,
            Place::Instruction(frame.index()),
        )?;
        if !progress.has_jumped.get() {
            break;
        }
    }
    if frame.instr() == Instr::Resume {
        progress.place.set(Some(Place::Instruction(index)));
    } else {
        emit(thread, frame, Event::Instruction, &[])?;
    }
    match frame.instr() {
        Instr::Call {
            base, argc, method, ..
        } => {
            let temporaries = base..=base + argc + u16::from(method);
            let mut given = temporaries.filter_map(|reg| frame.register(reg).filled());
            let call = [given.next(), given.next()].map(|part| part.unwrap_or(Value::EMPTY));
            start_call(thread, frame, call)?;
        }
        Instr::CallStar { base, .. } => {
            let args = frame.register(base + 1).to_ref::<Tuple>();
            let first = args.and_then(|args| args.first().cloned());
            let call = [frame.register(base).get(), first.unwrap_or(Value::EMPTY)];
            start_call(thread, frame, call)?;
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
    for frame in entered.into_iter().rev() {
        FrameObject::of(frame).progress().begin(thread, frame);
        match thrown {
            Some(error) => emit(thread, frame, Event::Throw, std::slice::from_ref(error))?,
            None if frame.index() == 0 => emit(thread, frame, Event::Start, &[])?,
            None => emit(thread, frame, Event::Resume, &[])?,
        }
    }
    Ok(())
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
fn follow_edge(
    thread: &mut Thread,
    frame: Frame,
    progress: &Progress,
    last: usize,
) -> PyResult<()> {
    let body = frame.unit().code.body();
    let instr = body.instrs[last];
    let has_jumped = frame.index() != last + 1 || !instr.falls_through();
    if let Some(call) = progress.native.take() {
        emit(thread, frame, Event::NativeReturn, &call)?;
    }
    if instr.target().is_some() {
        let event = match (instr.falls_through(), has_jumped) {
            (false, _) => Event::Jump,
            (true, false) => Event::BranchLeft,
            (true, true) => Event::BranchRight,
        };
        if is_heard(thread, frame, event) {
            let outcome = frame.unit().outline().outcome(last, has_jumped);
            let offsets = [frame.unit().offset_of(last), outcome];
            emit(thread, frame, event, &offsets.map(Value::from))?;
        }
    }
    if let Instr::Loop { .. } = instr {
        progress.due.set(Some(Due::Again));
    }
    for (number, passed) in body.lines.get().passed_after(last) {
        if passed.is_jumping == has_jumped && !progress.has_jumped.get() {
            reach_line(
                thread,
                frame,
                progress,
                passed.line.into(),
                Place::Passed(number),
            )?;
        }
    }
    Ok(())
}

fn reach_line(
    thread: &mut Thread,
    frame: Frame,
    progress: &Progress,
    line: i64,
    place: Place,
) -> PyResult<()> {
    progress.place.set(Some(place));
    let is_another = progress.line.replace(line) != line;
    match progress.due.take() {
        None if !is_another => Ok(()),
        Some(Due::Again) if !is_another => emit(thread, frame, Event::SameLine, &[]),
        _ => emit(thread, frame, Event::Line, &[line.into()]),
    }
}

fn start_call(thread: &mut Thread, frame: Frame, call: [Value; 2]) -> PyResult<()> {
    emit(thread, frame, Event::Call, &call)?;
    if call[0].downcast::<Function>().is_none() && call[0].shape_id() != shapes::METHOD {
        FrameObject::of(frame)
            .progress()
            .native
            .replace(Some(call.into()));
    }
    Ok(())
}

/// Runs a return, of which the frame that was delegating hears as a `StopIteration`.
fn finish_delegate(thread: &mut Thread, result: Value) -> PyResult<Flow> {
    let raises = thread.raises;
    let flow = step(thread)?;
    if let Some(caller) = thread.frame.filter(|_| thread.raises == raises) {
        let stop = PyErr::end_of_generator(result);
        emit(thread, caller, Event::StopIteration, &[stop.0.into()])
            .or_else(|error| unwind::raise(thread, error))?;
    }
    Ok(flow)
}

/// Call before the frame is suspended.
pub(crate) fn yielding(thread: &mut Thread, frame: Frame, item: &Value) -> PyResult<()> {
    for frame in delegators(frame) {
        emit(thread, frame, Event::Yield, std::slice::from_ref(item))?;
    }
    for frame in delegators(frame) {
        FrameObject::of(frame).progress().spell.set(0);
    }
    Ok(())
}

/// Call as an exception reaches the frame. Gives the one to go on with, which a hook may have raised.
#[cold]
pub(crate) fn raising(thread: &mut Thread, frame: Frame, error: PyErr, is_new: bool) -> PyErr {
    let error = match announce_raise(thread, frame, &error, is_new) {
        Ok(()) => error,
        Err(from_hook) => from_hook,
    };
    let fate = if frame.handler().is_some() {
        Event::Handled
    } else {
        Event::Unwind
    };
    match emit(thread, frame, fate, &[error.0.to_value()]) {
        Ok(()) => error,
        Err(from_hook) => from_hook,
    }
}

fn announce_raise(thread: &mut Thread, frame: Frame, error: &PyErr, is_new: bool) -> PyResult<()> {
    enter(thread, frame, Some(error.0.as_value()))?;
    let object = FrameObject::of(frame);
    object.progress().last.set(None);
    if let Some(call) = object.progress().native.take() {
        emit(thread, frame, Event::NativeRaise, &call)?;
    }
    let event = if is_new { Event::Raise } else { Event::Reraise };
    emit(thread, frame, event, &[error.0.to_value()])
}
