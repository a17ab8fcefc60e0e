//! The trace cache: what has been compiled, when to compile more, and the way in and out.

mod exits;
mod tripwires;

use std::cell::{Cell, OnceCell, RefCell};

use exits::{Budget, ExitState};
use hashbrown::HashSet;
use minipy_vm::Global;
use minipy_vm::heap::stress::Stress;
use minipy_vm::interp::{Flow, Tier2};
use minipy_vm::prelude::*;
use minipy_vm::runtime::profiling::{self, Chore};
use minipy_vm::runtime::watch;

use crate::backend::{Backend, Entry, MAX_EXIT_VALUES, Stop};
use crate::helpers::STEP_OUTCOME;
use crate::helpers::running_frame;
use crate::ir::{Trace, names};
use crate::observer::{Compilation, OBSERVER};
use crate::optimize;
use crate::params::{MIN_SHARED_LENGTH, Params, Passes, Stages};
use crate::record::{Extent, Recorder, Recording};

struct Runtime {
    backend: Box<dyn Backend>,
    params: Params,
    cache: RefCell<Cache>,
    /// The epoch that the entries in the bytecode are valid in.
    epoch: Cell<u64>,
    /// How many runs and recordings are on the native stack. Code is freed only when none is.
    activations: Cell<u32>,
    runs: Cell<usize>,
}

#[derive(Default)]
struct Cache {
    /// The instructions that have entries.
    anchors: Vec<Anchor>,
    #[expect(clippy::vec_box, reason = "code holds their addresses")]
    exits: Vec<Box<ExitState>>,
    /// The objects whose addresses are in code.
    kept: Vec<Value>,
    /// The instructions where traces were cut short. Those that start there have no budget of their own.
    joins: HashSet<usize>,
}

/// The bytecode instruction at which a root trace starts.
struct Anchor {
    unit: Ref<Unit>,
    index: usize,
}

/// Where a trace is entered from.
#[derive(Clone, Copy)]
enum Start<'a> {
    Root(&'a Anchor),
    Side(&'a ExitState),
}

impl<'a> Start<'a> {
    fn parent(self) -> Option<&'a ExitState> {
        match self {
            Self::Root(_) => None,
            Self::Side(exit) => Some(exit),
        }
    }

    fn title(self) -> String {
        match self {
            Self::Root(Anchor { unit, index }) => {
                let line = unit.code.body().position(*index).line;
                format!("{} line {line}", unit.code.qualname)
            }
            Self::Side(_) => "a side exit".into(),
        }
    }
}

static RUNTIME: Global<OnceCell<Runtime>> = Global::new(OnceCell::new());

pub fn install(thread: &mut Thread, backend: Box<dyn Backend>, params: Params) {
    if !params.dump.is_empty() || OBSERVER.get().is_some() {
        names::keep_from_now_on();
    }
    let runtime = RUNTIME.get_or_init(|| Runtime {
        backend,
        params,
        cache: RefCell::default(),
        epoch: Cell::new(0),
        activations: Cell::new(0),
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

impl Tier2 for Runtime {
    fn threshold(&self) -> u16 {
        self.params.threshold
    }

    fn enter(&self, thread: &mut Thread) -> PyResult<Flow> {
        if self.epoch.get() != watch::epoch() {
            self.epoch.set(watch::epoch());
            self.forget();
        }
        self.activations.set(self.activations.get() + 1);
        let outcome = self.run_or_record(thread);
        self.activations.set(self.activations.get() - 1);
        outcome
    }

    fn runs(&self) -> usize {
        self.runs.get()
    }

    /// Unlinks every trace, and frees them unless one may be on the stack.
    #[cold]
    fn forget(&self) {
        let anchors = std::mem::take(&mut self.cache.borrow_mut().anchors);
        for Anchor { unit, index } in &anchors {
            unit.instructions()[*index].entry.set(0);
        }
        if self.activations.get() == 0 {
            self.cache.take();
            // SAFETY: no trace is running, and no entry is left.
            unsafe { self.backend.clear() };
        }
    }
}

impl Runtime {
    fn run_or_record(&self, thread: &mut Thread) -> PyResult<Flow> {
        let frame = running_frame(thread);
        let Some(entry) = Entry::new(frame.quick().entry.get()) else {
            return self.grow_root_trace(thread);
        };

        self.runs.set(self.runs.get() + 1);
        // SAFETY: the entry is that of the next instruction, and was set in this epoch.
        let stop = unsafe { self.backend.run(entry, std::ptr::from_mut(thread) as usize) };
        match stop {
            Stop::STEP => STEP_OUTCOME.take().expect("the step left it"),
            Stop::NO_TRACE => self.after_jump(thread),
            // SAFETY: any other stop is the link at the start of an `ExitState`, which the cache keeps.
            Stop(link) => self.take_exit(thread, unsafe { &*(link as *const ExitState) }),
        }
    }

    /// A trace has jumped to an instruction without one, or has handed a value back to native code.
    #[inline(always)]
    fn after_jump(&self, thread: &mut Thread) -> PyResult<Flow> {
        if let Some(result) = thread.returned.take().filled() {
            return Ok(Flow::Exit(result));
        }
        let frame = running_frame(thread);
        if has_become_hot(&frame.quick().heat) {
            self.grow_root_trace(thread)
        } else {
            Ok(Flow::Continue)
        }
    }

    #[inline(never)]
    fn take_exit(&self, thread: &mut Thread, exit: &ExitState) -> PyResult<Flow> {
        exit.restore(thread);
        // A profiler's own interruptions must not make an exit hot.
        if profiling::is_sample_waiting() || !has_become_hot(&exit.heat) {
            return Ok(Flow::Continue);
        }
        self.grow_side_trace(thread, exit)
    }

    #[inline(never)]
    fn grow_root_trace(&self, thread: &mut Thread) -> PyResult<Flow> {
        let frame = running_frame(thread);
        let anchor = Anchor {
            unit: frame.unit().to_ref(),
            index: frame.index(),
        };
        let quick = &anchor.unit.instructions()[anchor.index];
        // If nothing comes of this try, the next is far off.
        quick.heat.set(u16::MAX);

        let position = std::ptr::from_ref(quick).addr();
        let (budget, extent) = if self.cache.borrow().joins.contains(&position) {
            (Budget::empty(), Extent::ToJoinAfter(MIN_SHARED_LENGTH))
        } else {
            (Budget::full(), Extent::Whole)
        };
        let (recording, outcome) = Recorder::new(thread, Trace::default()).record(0, extent);
        let Some(recording) = recording else {
            // An assumption broke, which soon stops happening.
            quick.heat.set(self.params.threshold);
            return outcome;
        };

        if recording.is_worth_entering()
            && let Some(entry) = self.compile(recording, &budget, Start::Root(&anchor))
        {
            quick.entry.set(entry.get());
            quick.heat.set(self.params.second_threshold());
            self.cache.borrow_mut().anchors.push(anchor);
        }
        outcome
    }

    fn grow_side_trace(&self, thread: &mut Thread, exit: &ExitState) -> PyResult<Flow> {
        exit.heat.set(u16::MAX);
        exit.budget.spend();
        let extent = if exit.budget.is_overdrawn() {
            Extent::ToJoinAfter(0)
        } else {
            Extent::Whole
        };

        let prefix = exit.prefix();
        let (recording, outcome) = if exit.position == 0 {
            (Some(Recording::dispatching(prefix)), Ok(Flow::Continue))
        } else {
            Recorder::new(thread, prefix).record(exit.version, extent)
        };
        let entry = match recording {
            Some(recording) => self.compile(recording, &exit.budget, Start::Side(exit)),
            None => None,
        };
        exit.link.set(entry.map_or(0, Entry::get));
        outcome
    }

    fn compile(&self, recording: Recording, budget: &Budget, start: Start) -> Option<Entry> {
        Chore::Compiling.doing(|| {
            let residual = self.optimize(&recording.trace, start);
            let lowered = optimize::insert_counts(&residual);
            self.dump(Stages::LOWERED, "lowered", start, || lowered.to_string());

            let mut exits = lowered.exits.iter();
            let passes_too_much = exits.any(|exit| exit.values.len() > MAX_EXIT_VALUES);
            if passes_too_much || self.epoch.get() != watch::epoch() {
                return None;
            }
            self.assemble(recording, residual, lowered, budget, start)
        })
    }

    fn optimize(&self, recorded: &Trace, start: Start) -> Trace {
        self.dump(Stages::RECORDED, "recorded", start, || recorded.to_string());
        let skip = match start {
            Start::Root(_) => self.params.skip,
            Start::Side(_) => self.params.skip | Passes::PEEL,
        };
        let residual = optimize::optimize(recorded, skip);
        self.dump(Stages::OPTIMIZED, "optimized", start, || {
            residual.to_string()
        });
        residual
    }

    /// Hands a trace to the back end, and keeps what its code refers to.
    fn assemble(
        &self,
        recording: Recording,
        residual: Trace,
        mut lowered: Trace,
        budget: &Budget,
        start: Start,
    ) -> Option<Entry> {
        let parent = start.parent();
        let heat = self.params.exit_threshold();
        let exits: Vec<_> = lowered
            .exits
            .iter()
            .map(|exit| Box::new(ExitState::new(exit, heat, budget, parent)))
            .collect();
        // Each wire grows a side trace, so those past the budget get none.
        if Stress::GUARDS.is_on() && (parent.is_none() || !budget.is_overdrawn()) {
            lowered = tripwires::lay(&lowered, |exit| &exits[exit].countdown);
        }

        let links: Vec<_> = exits.iter().map(|exit| &raw const exit.link).collect();
        let parent_link = parent.map(|parent| &parent.link);
        let entry = self.backend.compile(&lowered, &links, parent_link);
        self.dump(Stages::ASM, "machine code", start, || {
            self.backend.disassemble_last()
        });
        if entry.is_some()
            && let Some(observer) = OBSERVER.get()
        {
            observer.compiled(Compilation {
                recorded: recording.trace,
                residual,
                lowered: &lowered,
                code: self.backend.last_code(),
                exits: &links,
                parent: parent_link.map(std::ptr::from_ref),
            });
        }

        let mut cache = self.cache.borrow_mut();
        cache.exits.extend(exits);
        cache.kept.extend(recording.kept);
        cache.joins.extend(recording.join);
        if entry.is_none() {
            // The back end is full, and starts afresh.
            watch::invalidate();
        }
        entry
    }

    fn dump(&self, stage: Stages, name: &str, start: Start, text: impl FnOnce() -> String) {
        if self.params.dump.contains(stage) {
            eprintln!("-- {name}: {}\n{}", start.title(), text());
        }
    }
}
