//! The trace cache: what has been compiled, when to compile more, and the way in and out.

mod exits;
mod tripwires;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use exits::ExitState;
use minipy_vm::Global;
use minipy_vm::heap::stress::Stress;
use minipy_vm::interp::{self, Flow, Tier2};
use minipy_vm::prelude::*;
use minipy_vm::runtime::profiling::{self, Chore};
use minipy_vm::runtime::watch::{self, EPOCH};

use crate::backend::MAX_EXIT_VALUES;
use crate::ir::Trace;
use crate::observer::{Compilation, OBSERVER};
use crate::record::{Recorder, Recording};
use crate::{Backend, Entry, Params, Passes, Stages, Stop, optimize, params};

struct Runtime {
    backend: Box<dyn Backend>,
    params: Params,
    cache: RefCell<Cache>,
    /// The epoch that the entries in the bytecode are valid in.
    epoch: Cell<u64>,
    /// How many runs and recordings are on the native stack. Code is freed only when none is.
    activations: Cell<u32>,
    runs: Cell<usize>,
    /// What the step that stopped a run came to.
    outcome: Cell<Option<PyResult<Flow>>>,
}

#[derive(Default)]
struct Cache {
    /// The instructions that have entries.
    anchors: Vec<(Ref<Unit>, usize)>,
    #[expect(clippy::vec_box, reason = "code holds their addresses")]
    exits: Vec<Box<ExitState>>,
    /// The objects whose addresses are in code.
    kept: Vec<Value>,
    /// The instructions where traces were cut short. Those that start there have no budget of their own.
    joins: hashbrown::HashSet<usize>,
}

static RUNTIME: Global<OnceCell<Runtime>> = Global::new(OnceCell::new());

pub fn install(thread: &mut Thread, backend: Box<dyn Backend>, params: Params) {
    let (cache, epoch, activations, runs, outcome) = Default::default();
    thread.tier2 = Some(RUNTIME.get_or_init(|| Runtime {
        backend,
        params,
        cache,
        epoch,
        activations,
        runs,
        outcome,
    }));
}

/// Runs one instruction for a trace. Gives the address of the next, or zero if the trace must stop.
///
/// # Safety
/// `thread` is the running one, and its frames are written out.
pub unsafe extern "C" fn step(thread: *mut Thread) -> usize {
    // SAFETY: the caller's promise.
    let (thread, epoch) = (unsafe { &mut *thread }, EPOCH.get());
    match (interp::step_quickly(thread), thread.frame()) {
        (Ok(Flow::Continue), Some(frame)) if EPOCH.get() == epoch => {
            std::ptr::from_ref(frame.quick()) as usize
        }
        (outcome, _) => RUNTIME.get().map_or(0, |runtime| {
            runtime.outcome.set(Some(outcome));
            0
        }),
    }
}

impl Tier2 for Runtime {
    fn threshold(&self) -> u16 {
        self.params.threshold
    }

    fn enter(&self, thread: &mut Thread) -> PyResult<Flow> {
        if self.epoch.replace(EPOCH.get()) != EPOCH.get() {
            self.forget();
        }
        self.activations.set(self.activations.get() + 1);
        let outcome = self.dispatch(thread);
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
        anchors
            .iter()
            .for_each(|(unit, index)| unit.instructions()[*index].entry.set(0));
        if self.activations.get() == 0 {
            self.cache.take();
            // SAFETY: no trace is running, and no entry is left.
            unsafe { self.backend.clear() };
        }
    }
}

impl Runtime {
    fn dispatch(&self, thread: &mut Thread) -> PyResult<Flow> {
        let frame = thread.frame().expect("a frame is running");
        let Some(entry) = Entry::new(frame.quick().entry.get()) else {
            return self.trace_root(thread);
        };
        self.runs.update(|runs| runs + 1);
        // SAFETY: the entry is that of the next instruction, and was set in this epoch.
        match unsafe { self.backend.run(entry, std::ptr::from_mut(thread) as usize) } {
            Stop::STEP => self.outcome.take().expect("`step` left it"),
            Stop::NO_TRACE if let Some(result) = thread.returned.take().filled() => {
                Ok(Flow::Exit(result))
            }
            Stop::NO_TRACE => {
                let frame = thread.frame().expect("a frame is running");
                let heat = &frame.quick().heat;
                if heat.replace(heat.get().saturating_sub(1)) == 0 {
                    self.trace_root(thread)
                } else {
                    Ok(Flow::Continue)
                }
            }
            // SAFETY: any other stop is the link at the start of an `ExitState`, which the cache keeps.
            Stop(link) => self.take_exit(thread, unsafe { &*(link as *const ExitState) }),
        }
    }

    #[inline(never)]
    fn trace_root(&self, thread: &mut Thread) -> PyResult<Flow> {
        let frame = thread.frame().expect("a frame is running");
        let (unit, index) = (frame.unit().to_ref(), frame.index());
        let quick = &unit.instructions()[index];
        // Unless an assumption broke, which soon stops happening, a failure puts the next try far off.
        quick.heat.set(u16::MAX);
        let is_shared = self
            .cache
            .borrow()
            .joins
            .contains(&std::ptr::from_ref(quick).addr());
        let side_traces = Rc::new(Cell::new(if is_shared {
            params::SIDE_TRACE_BUDGET
        } else {
            0
        }));
        let (recording, outcome) = Recorder::new(thread, Trace::default(), 0)
            .record(0, is_shared.then_some(params::MIN_SHARED_LENGTH));
        if recording.is_none() {
            quick.heat.set(self.params.threshold);
        }
        let is_worthwhile = |recording: &Recording| {
            !recording.ends_in_native || recording.length >= params::MIN_LENGTH_TO_NATIVE
        };
        if let Some(recording) = recording.filter(is_worthwhile) {
            let title = || {
                format!(
                    "{} line {}",
                    unit.code.qualname,
                    unit.code.body().position(index).line
                )
            };
            if let Some(entry) =
                Chore::Compiling.doing(|| self.compile(recording, &side_traces, None, title))
            {
                quick.entry.set(entry.get());
                quick.heat.set(self.params.threshold.saturating_mul(4));
                self.cache.borrow_mut().anchors.push((unit.clone(), index));
            }
        }
        outcome
    }

    #[inline(never)]
    fn take_exit(&self, thread: &mut Thread, exit: &ExitState) -> PyResult<Flow> {
        exit.restore(thread);
        // A profiler's own interruptions must not make an exit hot.
        if profiling::is_sample_waiting()
            || exit.heat.replace(exit.heat.get().saturating_sub(1)) != 0
        {
            return Ok(Flow::Continue);
        }
        exit.heat.set(u16::MAX);
        let (prefix, inlined) = exit.side_trace_prefix();
        exit.side_traces.set(exit.side_traces.get() + 1);
        let (recording, outcome) = match exit.position {
            0 => (Some(Recording::dispatching(prefix)), Ok(Flow::Continue)),
            _ => Recorder::new(thread, prefix, inlined).record(
                exit.version,
                (exit.side_traces.get() > params::SIDE_TRACE_BUDGET).then_some(0),
            ),
        };
        let entry = recording.and_then(|recording| {
            Chore::Compiling.doing(|| {
                self.compile(recording, &exit.side_traces, Some(exit), || {
                    "a side exit".into()
                })
            })
        });
        exit.link.set(entry.map_or(0, Entry::get));
        outcome
    }

    fn compile(
        &self,
        recording: Recording,
        side_traces: &Rc<Cell<u32>>,
        parent: Option<&ExitState>,
        title: impl Fn() -> String,
    ) -> Option<Entry> {
        let dump = |stage, name: &str, text: &dyn Fn() -> String| {
            self.params
                .dump
                .contains(stage)
                .then(|| eprintln!("-- {name}: {}\n{}", title(), text()))
        };
        dump(Stages::RECORDED, "recorded", &|| {
            recording.trace.to_string()
        });
        let skip = if parent.is_some() {
            self.params.skip | Passes::PEEL
        } else {
            self.params.skip
        };
        let optimized = optimize::optimize(&recording.trace, skip);
        dump(Stages::OPTIMIZED, "optimized", &|| optimized.to_string());
        let mut lowered = optimize::insert_counts(&optimized);
        dump(Stages::LOWERED, "lowered", &|| lowered.to_string());
        if self.epoch.get() != EPOCH.get()
            || lowered
                .exits
                .iter()
                .any(|exit| exit.values.len() > MAX_EXIT_VALUES)
        {
            return None;
        }
        let exits: Vec<_> = lowered
            .exits
            .iter()
            .map(|exit| {
                Box::new(ExitState::new(
                    exit,
                    self.params.threshold / 3,
                    side_traces,
                    parent,
                ))
            })
            .collect();
        // Each wire grows a side trace, so those past the budget get none.
        if Stress::GUARDS.is_on()
            && (parent.is_none() || side_traces.get() <= params::SIDE_TRACE_BUDGET)
        {
            lowered = tripwires::lay(&lowered, |exit| &exits[exit].countdown);
        }
        let links: Vec<_> = exits.iter().map(|exit| &raw const exit.link).collect();
        let entry = self
            .backend
            .compile(&lowered, &links, parent.map(|parent| &parent.link));
        dump(Stages::ASM, "machine code", &|| {
            self.backend.disassemble_last()
        });
        if let Some(observer) = OBSERVER.get().filter(|_| entry.is_some()) {
            let (code, parent) = (
                self.backend.last_code(),
                parent.map(|parent| &raw const parent.link),
            );
            observer.compiled(Compilation {
                recorded: recording.trace,
                residual: optimized,
                lowered: &lowered,
                code,
                exits: &links,
                parent,
            });
        }
        let mut cache = self.cache.borrow_mut();
        cache.exits.extend(exits);
        cache.kept.extend(recording.kept);
        cache.joins.extend(recording.join);
        // A full cache starts afresh.
        entry.or_else(|| {
            watch::invalidate();
            None
        })
    }
}
