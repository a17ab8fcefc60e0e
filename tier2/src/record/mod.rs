//! The trace recorder. It looks at each instruction's operands, writes down what the instruction
//! does with such operands, and then has tier 1 run it. It leaves all cleverness to the passes.
//!
//! An instruction is recorded inline if there is a rule for its operands, else as a leaf call of
//! its full definition, and if that turns out to run Python code or to raise, as a tier-1 step.
//!
//! [`instructions`] leads to the rule for each instruction. Every rule keeps to these terms:
//! - All its guards come before its first effect, since a failed guard starts the instruction again.
//! - It relies on nothing about a value that it has not guarded, or that `plan` does not watch.
//! - It gives `None` if it does not apply. What it has emitted by then is harmless, or is taken back.

mod arguments;
mod arithmetic;
mod attribute_dicts;
mod attributes;
mod buffers;
mod building;
mod calls;
mod classes;
mod comparisons;
mod doubles;
mod ending;
mod folds;
mod frames;
mod generators;
mod handlers;
mod helper;
mod instructions;
mod items;
mod iteration;
mod iterators;
mod math;
mod membership;
mod natives;
mod numbers;
mod polymorphism;
mod powers;
mod raising;
mod sequences;
mod slices;
mod strings;
mod tables;
mod values;
mod variables;
mod wide;

pub(crate) use ending::End;
use minipy_compiler::bytecode::Instr;
use minipy_vm::heap::WeakRef;
use minipy_vm::interp::{Flow, Frame, Quick};
use minipy_vm::prelude::*;
use minipy_vm::runtime::profiling::Chore;
use minipy_vm::runtime::{assumption, poll};

use crate::helpers::running_frame;
use crate::ir::{Call, Field, Op, Trace, Val};
use crate::observer::OBSERVER;
use crate::optimize::Prospect;
use crate::params::{Effort, MAX_GENERAL_VERSIONS, MAX_TRACE_LENGTH, MIN_LENGTH_TO_NATIVE};

pub(crate) struct Recording {
    pub trace: Trace,
    /// The objects whose addresses are in the trace.
    pub kept: Vec<Value>,
    /// The instruction that it was cut short at, for being a join: its code and its index.
    pub join: Option<(Ref<Unit>, usize)>,
    /// `None` unless it may go on with a version.
    pub end: Option<End>,
    /// In bytecode instructions.
    pub length: usize,
    ends_in_native: bool,
}

impl Recording {
    /// Goes on with the trace of whichever instruction is next.
    pub fn dispatching(mut trace: Trace) -> Self {
        let frame = trace.real_frame();
        let next = trace.load(Op::LoadInt, frame, Field::FRAME_IP);
        trace.emit(Op::Jump, &[next]);
        Self {
            trace,
            kept: Vec::new(),
            join: None,
            end: None,
            length: 0,
            ends_in_native: false,
        }
    }

    pub fn is_worth_entering(&self) -> bool {
        !self.ends_in_native || self.length >= MIN_LENGTH_TO_NATIVE
    }
}

/// How far to record.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// To a back edge, or to the end of the frame.
    Whole,
    /// To the first jump that is taken after this many instructions, at most.
    ToJoinAfter(usize),
}

/// What is left to record once tier 1 has run the instruction.
#[derive(Clone, Copy)]
enum Then {
    /// Nothing, as long as the same frame is still running.
    Continue,
    /// Nothing; the instruction enters or leaves a frame.
    Switch,
    /// As `Switch`, for a rule that has taken back the instruction before, and so cannot become a step.
    Merged,
    /// Nothing, as long as the exception that it raises brings this frame to the instruction with this index.
    Caught { catcher: Frame, target: usize },
    /// The way that it went. It jumps if the truth of the word `condition` is `jumps_if`.
    Branch { condition: Val, jumps_if: bool },
    /// Whether this, which a leaf call got from an iterator, is an item or the empty value.
    Iterate(Val),
    /// Nothing; the trace is complete.
    End,
    /// Nothing; the trace is complete, and hands a value back to native code.
    Leave,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Open,
    Complete,
    /// The recording is of no use.
    Lost,
}

/// A generator that this trace has resumed, and that has not yielded since.
struct Resumption {
    has_looped: bool,
}

pub(crate) struct Recorder<'t> {
    thread: &'t mut Thread,
    frame: Frame,
    trace: Trace,
    kept: Vec<Value>,
    /// How many of the innermost frames are virtual.
    inlined: usize,
    /// Compiled code has called the outermost of those, and nothing is known of the real frame.
    is_called: bool,
    resumptions: Vec<Resumption>,
    fresh_generator: Option<folds::FreshGenerator>,
    fresh_exception: Option<raising::FreshException>,
    /// The current instruction has been specialized too often, and is to guard on nothing.
    is_general: bool,
    /// The current instruction is one at which another trace's guard has failed.
    is_retrying: bool,
    /// Even its general form keeps failing there.
    must_step: bool,
    /// The addresses of the objects that such instructions were given. Their shapes would vary again.
    unpredictable: Vec<u64>,
    /// The classes and the code that come here keep dying, and are not to be guarded on.
    is_cautious: bool,
}

/// The address of the instruction that a frame is at.
fn position_of(frame: Frame) -> usize {
    std::ptr::from_ref(frame.quick()).addr()
}

fn position_after(position: usize) -> usize {
    position + size_of::<Quick>()
}

impl<'t> Recorder<'t> {
    /// `prefix` is empty, or is the continuation of the exit that has just been taken.
    pub fn new(thread: &'t mut Thread, prefix: Trace, is_cautious: bool) -> Self {
        let pushes = prefix.code.iter().filter(|ins| ins.op.pushes_frame());
        Self {
            frame: running_frame(thread),
            thread,
            is_called: pushes
                .clone()
                .any(|push| Call::of(&prefix, push).is_native()),
            inlined: pushes.count(),
            trace: prefix,
            kept: Vec::new(),
            resumptions: Vec::new(),
            fresh_generator: None,
            fresh_exception: None,
            is_general: false,
            is_retrying: false,
            must_step: false,
            unpredictable: Vec::new(),
            is_cautious,
        }
    }

    /// Runs and records instructions. There is no recording if an assumption broke meanwhile.
    /// `version` counts the traces that have been tried for the first instruction.
    pub fn record(
        mut self,
        version: u32,
        extent: Extent,
        effort: Effort,
        is_revoked: impl Fn() -> bool,
    ) -> (Option<Recording>, PyResult<Flow>) {
        // A guard has failed on the way to a call, which is then to be made in the plain way.
        if self.is_deep_in_recursion() {
            return (Some(self.stay(None)), Ok(Flow::Continue));
        }
        self.is_general = version >= self.max_versions();
        self.is_retrying = version > 0;
        self.must_step = version >= self.max_versions() + MAX_GENERAL_VERSIONS;

        let mut length = 0;
        let mut join = None;
        let mut end = None;
        let outcome = loop {
            let instr = self.frame.instr();
            let position = self.position();
            let (outcome, progress) = self.run_and_record(instr, position);
            length += 1;
            if progress == Progress::Lost {
                return (None, outcome);
            }
            if progress == Progress::Complete || is_revoked() || self.thread.is_traced {
                break outcome;
            }
            self.is_general = false;
            self.is_retrying = false;
            self.must_step = false;

            let is_loop = matches!(instr, Instr::Loop { .. });
            let has_jumped =
                instr.target().is_some() && self.position() != position_after(position);
            let wants_join = matches!(extent, Extent::ToJoinAfter(least) if length >= least);
            if wants_join && has_jumped && !is_loop {
                join = Some((self.frame.unit().to_ref(), self.frame.index()));
            }
            let is_back_edge = is_loop && self.take_back_edge() == Progress::Complete;
            if is_back_edge
                || (self.frame.index() == 0 && self.inlined > effort.inlined_frames())
                || join.is_some()
                || length == MAX_TRACE_LENGTH
                || self.is_deep_in_recursion()
            {
                end = self.end(match effort {
                    _ if is_back_edge => Prospect::Loop,
                    Effort::Light => Prospect::Slight,
                    Effort::Full => Prospect::Context,
                });
                self.jump_to_own_trace();
                break outcome;
            }
        };

        let recording = Recording {
            trace: self.trace,
            kept: self.kept,
            join,
            end,
            length,
            ends_in_native: !matches!(outcome, Ok(Flow::Continue)),
        };
        let is_whole = !is_revoked() && !self.thread.is_traced;
        (is_whole.then_some(recording), outcome)
    }

    fn position(&self) -> usize {
        position_of(self.frame)
    }

    /// A back edge ends the trace. But a generator usually goes round its loop once on the way to its
    /// next `yield`, so that much is followed.
    fn take_back_edge(&mut self) -> Progress {
        match self.resumptions.last_mut() {
            Some(resumption) if !resumption.has_looped => {
                resumption.has_looped = true;
                Progress::Open
            }
            _ => Progress::Complete,
        }
    }

    fn rely_on_code(&self) {
        self.frame.unit().unchanged.rely();
    }

    fn run_and_record(&mut self, instr: Instr, position: usize) -> (PyResult<Flow>, Progress) {
        self.trace.emit_with(Op::At, &[], position);
        if poll::are_deaths_watched() {
            self.trace.emit(Op::Settle, &[]);
        }
        self.rely_on_code();
        let frame = self.frame;
        let index = frame.index();
        if let Some(observer) = OBSERVER.get() {
            observer.recording(frame, self.is_general);
        }

        let start = self.trace.code.len();
        let inlined = self.inlined;
        let was_called = self.is_called;
        let planned = Chore::Compiling.doing(|| self.translate(instr));
        let run = self.run_in_tier1(frame, position);
        self.frame = run.running.unwrap_or(frame);
        let is_same_frame = run.running == Some(frame);

        let progress = match planned {
            Some(Then::Leave) if matches!(run.outcome, Ok(Flow::Exit(_))) => Progress::Complete,
            Some(Then::End) if run.is_quiet => Progress::Complete,
            Some(Then::Switch | Then::Merged) if run.is_quiet => Progress::Open,
            Some(Then::Merged) => Progress::Lost,
            Some(Then::Caught { catcher, target })
                if run.is_plain && run.running == Some(catcher) && catcher.index() == target =>
            {
                Progress::Open
            }
            Some(then @ (Then::Continue | Then::Branch { .. } | Then::Iterate(_)))
                if run.is_quiet && is_same_frame =>
            {
                self.record_way_taken(then, instr, index, position);
                Progress::Open
            }
            // There was no rule, or the instruction did more than its rule says.
            _ => {
                self.trace.code.truncate(start);
                self.inlined = inlined;
                self.record_step(position, is_same_frame)
            }
        };
        // A called trace goes no further than where it would write its frames out.
        if was_called && !self.is_called && progress == Progress::Open {
            let unreached = self.trace.int(0);
            self.trace.emit(Op::Jump, &[unreached]);
            return (run.outcome, Progress::Complete);
        }
        (run.outcome, progress)
    }

    /// `frame` is the running one. Translating a call has already moved `self.frame` on to the callee.
    fn run_in_tier1(&mut self, frame: Frame, position: usize) -> Run {
        let reentries = self.thread.reentries;
        let raises = self.thread.raises;
        let clearings = WeakRef::clearings();
        let outcome = assumption::apart(|| frame.step(self.thread));

        let running = match outcome {
            Ok(Flow::Continue) => Some(running_frame(self.thread)),
            _ => None,
        };
        let has_raised = self.thread.raises != raises;
        if has_raised
            && let Some(observer) = OBSERVER.get()
            && let Some(catcher) = running
        {
            observer.raised(position, catcher);
        }
        let is_plain = self.thread.reentries == reentries && WeakRef::clearings() == clearings;
        Run {
            outcome,
            running,
            is_plain,
            is_quiet: is_plain && running.is_some() && !has_raised,
        }
    }

    /// `instr`, which has just run, is at this index and this position.
    fn record_way_taken(&mut self, then: Then, instr: Instr, index: usize, position: usize) {
        let has_jumped = self.frame.index() != index + 1;
        match then {
            Then::Branch {
                condition,
                jumps_if,
            } => {
                let both_ways_meet = instr.target() == Some(index as u32 + 1);
                if !both_ways_meet {
                    self.guard_truth(condition, has_jumped == jumps_if);
                }
                self.consume(instr);
            }
            Then::Iterate(item) if has_jumped => self.finish_exhausted(instr, item, position),
            Then::Iterate(item) => {
                self.guard_filled(item);
                self.deliver(instr, item);
            }
            _ => {}
        }
    }

    /// A trace follows a step only within the same frame.
    fn record_step(&mut self, position: usize, is_same_frame: bool) -> Progress {
        self.sync(position);
        let next = self.trace.emit(Op::Step, &[]);
        if !is_same_frame {
            self.trace.emit(Op::Jump, &[next]);
            return Progress::Complete;
        }
        // With no position, the guard exits to wherever the step has left the frame.
        self.trace.emit(Op::At, &[]);
        self.expect_int(next, self.position() as i64);
        Progress::Open
    }

    /// Writes every frame out, with the innermost at this position.
    fn sync(&mut self, position: usize) {
        self.trace.emit_with(Op::Sync, &[], position);
        self.fresh_generator = None;
        self.fresh_exception = None;
        self.is_called = false;
        self.inlined = 0;
    }

    /// Takes back what a rule has emitted, if it turns out not to apply.
    fn attempt<R>(&mut self, rule: impl FnOnce(&mut Self) -> Option<R>) -> Option<R> {
        let start = self.trace.code.len();
        let result = rule(self);
        if result.is_none() {
            self.trace.code.truncate(start);
        }
        result
    }
}

/// What came of having tier 1 run an instruction.
struct Run {
    outcome: PyResult<Flow>,
    /// The frame that runs next, unless native code is to go on.
    running: Option<Frame>,
    /// No weak reference died, and no native code ran Python code or looked at frames.
    is_plain: bool,
    /// It was plain, and nothing was raised.
    is_quiet: bool,
}
