//! Ending a trace without writing its state out.
//!
//! The trace of an instruction expects all frames and objects in memory. A *version* is another trace
//! of that instruction, which starts in a [`Context`]: it is passed unboxed numbers, and the parts of
//! virtual frames and objects. So those last from one trace to the next, as around an inner loop or
//! through the side traces of an unpredictable branch.
//!
//! A version costs a compilation. So a trace that would want a new one writes its state out as usual,
//! but counts down first, and the exit at the end of that count asks for it.

use std::rc::Rc;

use super::Evaluator;
use super::calls::ResultRegister;
use super::conform::Plan;
use super::context::{Context, Sightings};
use super::generalize::Purpose;
use crate::ir::{Ins, Op, Trace};
use crate::params::{MAX_CONTEXTS, MAX_CONTEXTS_PER_CALLER, Passes};

/// A context that is worth this much counts down the least.
const FULL_WORTH: usize = 16;

#[derive(Clone)]
pub struct Version {
    /// That of its trace, or zero if that is the one being compiled.
    pub entry: usize,
    pub context: Rc<Context>,
}

/// What a new version would gain.
#[derive(Clone, Copy)]
pub enum Prospect {
    /// Little, since the code around it has not proved hot.
    Slight,
    /// What its context keeps virtual.
    Context,
    /// That, and the full effort for the body of a loop.
    Loop,
    /// It would be a peeled loop.
    Peeling,
}

impl Prospect {
    pub(super) fn worth(self, context: &Context) -> usize {
        match self {
            Self::Slight => context.worth().min(1),
            Self::Context => context.worth(),
            Self::Loop => context.worth().max(FULL_WORTH / 4),
            Self::Peeling => FULL_WORTH,
        }
    }
}

/// The instruction that a trace ends at.
pub struct Destination {
    pub position: usize,
    /// Oldest first.
    pub versions: Vec<Version>,
    pub sightings: Sightings,
    /// The least that the trace counts down for a new version. `None` if it is not to ask for one.
    pub countdown: Option<usize>,
    pub prospect: Prospect,
    /// The instruction is the first of a frame that is not to be inlined, and whose result goes here.
    pub result: Option<ResultRegister>,
}

pub(super) struct Options<'a> {
    /// The one that the state fits with the least loss.
    pub best: Option<(&'a Version, Plan)>,
    /// The context of a new one, if that would do better.
    pub wanted: Option<Context>,
}

impl Evaluator<'_> {
    pub(super) fn options<'d>(
        &self,
        destination: &'d Destination,
        sightings: &Sightings,
    ) -> Options<'d> {
        let mut kin: Vec<_> = destination.versions.iter().collect();
        kin.retain(|version| self.has_frames_of(&version.context));
        let purpose = Purpose::Version {
            earlier: kin.last().map(|version| &*version.context),
            sightings,
        };

        let fitting = kin.iter().rev().filter_map(|&version| {
            let plan = self.plan(&version.context, purpose)?;
            plan.is_consistent().then_some((version, plan))
        });
        let best = fitting.min_by_key(|(_, plan)| plan.loss);
        let least_loss = best.as_ref().map_or(usize::MAX, |(_, plan)| plan.loss);

        let has_room =
            kin.len() < MAX_CONTEXTS_PER_CALLER && destination.versions.len() < MAX_CONTEXTS;
        let ideal = (has_room && least_loss > 0).then(|| self.generalize(purpose));
        let wanted = ideal.flatten().filter(|(_, plan)| plan.loss < least_loss);
        Options {
            best,
            wanted: wanted.map(|(context, _)| context),
        }
    }

    /// Tells whether it has ended the trace, by going to a version.
    pub(super) fn try_version(&mut self, destination: &Destination) -> bool {
        self.move_to(destination.position);
        match destination.result {
            Some(result) => self.try_to_call(destination, result),
            None => self.try_to_enter(destination),
        }
    }

    fn try_to_enter(&mut self, destination: &Destination) -> bool {
        let Options { best, wanted } = self.options(destination, &destination.sightings);
        if let Some(context) = wanted {
            self.count_down(destination, destination.prospect.worth(&context));
        }
        let Some((version, plan)) = best else {
            return false;
        };

        let arguments = self.conform(&plan);
        for &reg in version.context.registers.keys() {
            self.empty_register(reg);
            self.registers.remove(&reg);
        }
        self.write_registers_out();
        self.emit(Ins::with(Op::Enter, &arguments, version.entry));
        true
    }

    pub(super) fn count_down(&mut self, destination: &Destination, worth: usize) {
        if let Some(least) = destination.countdown
            && let Some(count) = (least * FULL_WORTH).checked_div(worth.min(FULL_WORTH))
        {
            // What was called cannot write its state out meanwhile.
            let count = if self.is_called() { 0 } else { count };
            self.emit(Ins::with(Op::Countdown, &[], count));
            // The guards that follow must not ask for a version.
            self.exit = None;
        }
    }
}

/// The context of a new version for the state that `prefix` re-creates, and the start of its trace.
/// `None` if there are enough.
pub fn wanted_version(
    prefix: &Trace,
    skip: Passes,
    destination: &Destination,
) -> Option<(Context, Trace)> {
    let mut evaluator = Evaluator::new(prefix, skip);
    for (val, ins) in prefix.instructions() {
        evaluator.evaluate(val, ins);
    }
    let options = match destination.result {
        Some(_) => evaluator.options_for_call(destination).0,
        None => evaluator.options(destination, &destination.sightings),
    };
    let context = options.wanted?;

    let mut start = Evaluator::new(prefix, skip);
    let mut inputs = 0usize..;
    start.adopt(&context, |this, of| {
        let number = inputs.next().expect("it has no end");
        this.emit(Ins::with(Op::input_of(of), &[], number))
    });
    let exit = start.take_snapshot();
    debug_assert!(exit.values.is_sorted(), "inputs are in a snapshot's order");
    Some((context, exit.snapshot.code(|_| true)))
}
