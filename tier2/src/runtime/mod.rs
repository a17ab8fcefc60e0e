//! The trace cache: what has been compiled, when to compile more, and the way in and out.

mod compiled;
mod exits;
mod notes;
mod publishing;
mod thrift;
mod tripwires;
mod versions;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use compiled::{Compiled, Start};
use exits::{Budget, ExitKind, ExitState};
use hashbrown::HashMap;
use minipy_vm::Global;
use minipy_vm::heap::stress::Stress;
use minipy_vm::interp::{Flow, Tier2};
use minipy_vm::prelude::*;
use minipy_vm::runtime::assumption::{Change, Dependent, Grain, relying};
use minipy_vm::runtime::poll;
use minipy_vm::runtime::profiling::Chore;
use notes::Notes;
use thrift::Thrift;
use versions::Versions;

use crate::backend::{Backend, Entry, MAX_EXIT_VALUES, Stop, TRANSFER};
use crate::helpers::{self, STEP_OUTCOME, running_frame};
use crate::ir::{Op, Trace, names};
use crate::observer::{Compilation, OBSERVER};
use crate::params::{Effort, MIN_SHARED_LENGTH, Params, Passes, Stages};
use crate::record::{Extent, Recorder, Recording};
use crate::{optimize, pending};

struct Runtime {
    backend: Box<dyn Backend>,
    params: Params,
    thrift: Thrift,
    /// The traces that are linked, by their ids.
    linked: RefCell<HashMap<usize, Rc<Compiled>>>,
    /// Those that have been revoked, and are yet to be freed.
    retired: RefCell<Vec<Rc<Compiled>>>,
    /// Those that are compiled, and are yet to be published.
    waiting_roots: RefCell<Vec<Weak<Compiled>>>,
    versions: RefCell<Versions>,
    runs: Cell<usize>,
}

static RUNTIME: Global<OnceCell<Runtime>> = Global::new(OnceCell::new());

fn runtime() -> &'static Runtime {
    RUNTIME.get().expect("a trace exists")
}

pub fn install(thread: &mut Thread, backend: Box<dyn Backend>, params: Params) {
    if !params.dump.is_empty() || OBSERVER.get().is_some() {
        names::keep_from_now_on();
    }
    let runtime = RUNTIME.get_or_init(|| Runtime {
        backend,
        params,
        thrift: Thrift::default(),
        linked: RefCell::default(),
        retired: RefCell::default(),
        waiting_roots: RefCell::default(),
        versions: RefCell::default(),
        runs: Cell::new(0),
    });
    thread.tier2 = Some(runtime);
}

/// Takes one from a count, and tells whether it had already run out.
fn has_become_hot(heat: &Cell<u16>) -> bool {
    let before = heat.get();
    heat.set(before.saturating_sub(1));
    before == 0
}

fn passes_too_much(lowered: &Trace) -> bool {
    lowered.code.iter().any(|ins| {
        let most = match ins.op {
            Op::Call => pending::MAX_RECORD_WORDS - 1,
            _ => MAX_EXIT_VALUES,
        };
        let passed = lowered.exit_of(ins).map_or(0, |exit| exit.values.len());
        passed.max(ins.args.len()) > most
    })
}

impl Tier2 for Runtime {
    fn threshold(&self) -> u16 {
        self.params.threshold
    }

    fn enter(&self, thread: &mut Thread) -> PyResult<Flow> {
        let frame = running_frame(thread);
        let Some(entry) = Entry::new(frame.quick().entry.get()) else {
            return self.grow_root_trace(thread);
        };
        self.runs.set(self.runs.get() + 1);
        helpers::begin_run();
        // SAFETY: the entry is that of the next instruction, and revoking a trace clears its entry.
        let stop = unsafe { self.backend.run(entry, std::ptr::from_mut(thread) as usize) };
        let flow = match stop {
            Stop::STEP => STEP_OUTCOME.take().expect("the step left it"),
            Stop::NO_TRACE => self.after_jump(thread),
            // SAFETY: any other stop is the link at the start of an `ExitState`, and nothing has been
            // compiled or freed since its trace ran.
            Stop(link) => self.take_exit(thread, unsafe { &*(link as *const ExitState) }),
        };
        if let Ok(Flow::Continue) = flow {
            poll::catch_up(thread);
        }
        flow
    }

    fn runs(&self) -> usize {
        self.runs.get()
    }

    #[cold]
    fn forget(&self) {
        let traces: Vec<_> = self.linked.borrow().values().cloned().collect();
        for trace in traces {
            trace.revoke(Change::Growth);
        }
        self.free_retired();
    }
}

impl Runtime {
    fn retire(&self, trace: &Compiled) {
        let linked = self.linked.borrow_mut().remove(&trace.id());
        self.retired.borrow_mut().extend(linked);
        self.versions.borrow_mut().remove(trace);
    }

    /// A run that is on some native stack now is in a step, and will not come back from that to its trace.
    fn free_retired(&self) {
        for trace in self.retired.take() {
            if let Some(entry) = trace.entry.take() {
                let links: Vec<_> = trace
                    .exits()
                    .iter()
                    .map(|exit| &raw const exit.link)
                    .collect();
                // SAFETY: it is unlinked, and does not run again.
                unsafe { self.backend.free(entry, &links) };
            }
            if let Some(unit) = trace.unit.get() {
                Notes::of(&unit).release(trace.id());
            }
            if OBSERVER.get().is_some() {
                // A profiler names an exit by its address.
                std::mem::forget(trace);
            }
        }
    }

    /// A trace has jumped to an instruction without one, or has handed a value back to native code.
    #[inline(always)]
    fn after_jump(&self, thread: &mut Thread) -> PyResult<Flow> {
        if let Some(result) = thread.returned.take().filled() {
            return Ok(Flow::Exit(result));
        }
        let frame = running_frame(thread);
        // Tier 1 counts the runs of a function's start itself.
        let is_counted = frame.index() == 0;
        if !is_counted && has_become_hot(&frame.quick().heat) {
            self.grow_root_trace(thread)
        } else {
            Ok(Flow::Continue)
        }
    }

    #[inline(never)]
    fn take_exit(&self, thread: &mut Thread, exit: &ExitState) -> PyResult<Flow> {
        // Being interrupted must not make an exit hot.
        let is_interrupted = poll::is_pending();
        let address = std::ptr::from_mut(thread) as usize;
        for (link, values) in pending::drain() {
            // SAFETY: that is the exit of a call in this run, and nothing has been freed since.
            unsafe {
                (*(link as *const ExitState))
                    .continuation
                    .restore(address, values)
            };
            if exit.kind.get() == ExitKind::GiveUp {
                exit.heat.update(|heat| heat.saturating_sub(1));
            }
        }
        // SAFETY: the exit has just been taken.
        unsafe { exit.continuation.restore(address, &*TRANSFER) };
        if is_interrupted || !has_become_hot(&exit.heat) {
            return Ok(Flow::Continue);
        }
        exit.heat.set(u16::MAX);
        if exit.link.get() != 0 {
            self.publish();
            return Ok(Flow::Continue);
        }
        let Some(parent) = exit.owner.upgrade().filter(|parent| !parent.is_revoked()) else {
            return Ok(Flow::Continue);
        };
        match exit.kind.get() {
            ExitKind::Guard => self.grow_side_trace(thread, &parent, exit),
            ExitKind::Countdown => self.grow_bridge(thread, &parent, exit),
            ExitKind::GiveUp => {
                self.stop_calling(thread, exit);
                Ok(Flow::Continue)
            }
        }
    }

    /// How much may be compiled from the instruction with this index.
    fn allowance(notes: &Notes, index: usize, effort: Effort) -> (Budget, Extent) {
        if notes.is_join(index) {
            (
                Budget::empty(effort),
                Extent::ToJoinAfter(MIN_SHARED_LENGTH),
            )
        } else {
            (Budget::full(effort), Extent::Whole)
        }
    }

    #[inline(never)]
    fn grow_root_trace(&self, thread: &mut Thread) -> PyResult<Flow> {
        let frame = running_frame(thread);
        let unit = frame.unit().to_ref();
        let index = frame.index();
        let quick = &unit.instructions()[index];
        // If nothing comes of this try, the next is far off.
        quick.heat.set(u16::MAX);
        if self.is_waiting(quick) {
            self.publish();
            return Ok(Flow::Continue);
        }

        let notes = Notes::of(&unit);
        let surcharge = self.thrift.surcharge(&self.params, self.params.threshold);
        if let wait @ 1.. = notes.serve(index, surcharge) {
            quick.heat.set(wait);
            return Ok(Flow::Continue);
        }
        let (budget, extent) = Self::allowance(&notes, index, Effort::Light);
        let setbacks = notes.setbacks(index);
        let recorder = Recorder::new(thread, Trace::default(), setbacks.get().calls_for_caution());
        let trace = Compiled::new(Unit::link(&unit).clone(), Start::Root(index, setbacks));
        let (recording, outcome) = relying(&trace, Grain::Fine, || {
            recorder.record(0, extent, Effort::Light, || trace.is_revoked())
        });
        if let Some(recording) = recording.filter(Recording::is_worth_entering)
            && quick.entry.get() == 0
            && !self.is_waiting(quick)
            && self.compile(&trace, recording, &budget, None).is_some()
        {
            self.publish_root_soon(&trace, quick);
        }
        outcome
    }

    fn grow_side_trace(
        &self,
        thread: &mut Thread,
        parent: &Rc<Compiled>,
        exit: &ExitState,
    ) -> PyResult<Flow> {
        exit.budget.spend();
        let extent = if exit.budget.is_overdrawn() {
            Extent::ToJoinAfter(0)
        } else {
            Extent::Whole
        };
        let trace = parent.side_trace(exit);
        let prefix = exit.continuation.prefix();
        let (recording, outcome) = if exit.continuation.position() == 0 {
            (Some(Recording::dispatching(prefix)), Ok(Flow::Continue))
        } else {
            let recorder = Recorder::new(thread, prefix, exit.setbacks.get().calls_for_caution());
            relying(&trace, Grain::Fine, || {
                recorder.record(exit.version, extent, exit.budget.effort(), || {
                    trace.is_revoked()
                })
            })
        };
        if let Some(recording) = recording
            && exit.link.get() == 0
            && let Some(entry) = self.compile(&trace, recording, &exit.budget, Some(exit))
        {
            exit.link.set(entry.get());
            self.publish_side_trace_soon(exit);
        }
        outcome
    }

    fn compile(
        &self,
        trace: &Rc<Compiled>,
        recording: Recording,
        budget: &Budget,
        parent: Option<&ExitState>,
    ) -> Option<Entry> {
        Chore::Compiling.doing(|| {
            self.free_retired();
            let residual = self.optimize(trace, &recording);
            let lowered = optimize::insert_counts(&residual);
            self.dump(Stages::LOWERED, "lowered", trace, || lowered.to_string());

            if passes_too_much(&lowered) || trace.is_revoked() {
                return None;
            }
            self.assemble(trace, recording, residual, lowered, budget, parent)
        })
    }

    fn optimize(&self, trace: &Compiled, recording: &Recording) -> Trace {
        let recorded = &recording.trace;
        self.dump(Stages::RECORDED, "recorded", trace, || recorded.to_string());
        // Only a loop that has stayed hot for long enough to get a version is worth compiling twice.
        let skip = match trace.start {
            Start::Version { .. } => self.params.skip,
            Start::Root(..) | Start::Side(..) => self.params.skip | Passes::PEEL,
        };
        let destination = self.destination(trace, recording);
        let residual = optimize::optimize(recorded, skip, destination.as_ref());
        self.dump(Stages::OPTIMIZED, "optimized", trace, || {
            residual.to_string()
        });
        residual
    }

    /// Hands a trace to the back end, and keeps what its code refers to.
    fn assemble(
        &self,
        trace: &Rc<Compiled>,
        recording: Recording,
        residual: Trace,
        mut lowered: Trace,
        budget: &Budget,
        parent: Option<&ExitState>,
    ) -> Option<Entry> {
        let unit = trace.unit.get()?;
        self.thrift.spend(recording.length);
        let threshold = self.params.exit_threshold();
        let heat = threshold + self.thrift.surcharge(&self.params, threshold);
        let exits = trace.exits.get_or_init(|| {
            let exits = lowered.exits.iter();
            exits
                .map(|exit| ExitState::new(trace, exit, heat, budget, parent))
                .collect()
        });
        for ins in &lowered.code {
            let (kind, heat) = match ins.op {
                Op::Countdown => (ExitKind::Countdown, 0),
                Op::GiveUp => (ExitKind::GiveUp, self.params.patience_with_calls()),
                _ => continue,
            };
            let exit = &exits[ins.exit.expect("the trace is well formed") as usize];
            exit.kind.set(kind);
            exit.heat.set(heat);
        }
        // Each wire grows a side trace, so those past the budget get none.
        if Stress::GUARDS.is_on() && (parent.is_none() || !budget.is_overdrawn()) {
            lowered = tripwires::lay(&lowered, |exit| &exits[exit].countdown);
        }

        let links: Vec<_> = exits.iter().map(|exit| &raw const exit.link).collect();
        let parent_link = parent.map(|parent| &parent.link);
        let Some(entry) = self.backend.compile(&lowered, &links, parent_link) else {
            if self.backend.is_full() {
                self.forget();
            }
            return None;
        };
        self.dump(Stages::ASM, "machine code", trace, || {
            self.backend.disassemble_last()
        });
        if let Some(observer) = OBSERVER.get() {
            observer.compiled(Compilation {
                recorded: recording.trace,
                residual,
                lowered: &lowered,
                code: self.backend.last_code(),
                exits: &links,
                parent: parent_link.map(std::ptr::from_ref),
            });
        }

        if let Some(end) = &recording.end {
            self.note_entrance(trace, &lowered, end.position);
        }
        trace.entry.set(Some(entry));
        self.linked.borrow_mut().insert(trace.id(), trace.clone());
        Notes::of(&unit).keep(trace.id(), recording.kept);
        if let Some((unit, index)) = recording.join {
            Notes::of(&unit).note_join(index);
        }
        Some(entry)
    }

    fn dump(&self, stage: Stages, name: &str, trace: &Compiled, text: impl FnOnce() -> String) {
        if self.params.dump.contains(stage) {
            eprintln!("-- {name}: {}\n{}", trace.title(), text());
        }
    }
}
