//! The samples, added up. Each is charged to the innermost code that is the user's own.

use std::collections::BTreeMap;

use crate::places::{FunctionId, Place, Places};
use crate::sampler::{Activity, Sample, Workers};
use crate::traces::{TraceId, Traces, Whereabouts};

/// In periods of the timer.
pub type Time = u32;

#[derive(Clone, Copy, Default)]
pub struct ByActivity([Time; Activity::COUNT]);

impl ByActivity {
    fn add(&mut self, sample: &Sample) {
        self.0[sample.activity as usize] += sample.periods;
    }

    pub fn of(self, activity: Activity) -> Time {
        self.0[activity as usize]
    }

    pub fn total(self) -> Time {
        self.0.iter().sum()
    }
}

/// The time of one instruction.
#[derive(Default)]
pub struct Tally {
    /// In the instruction itself, and in collecting and compiling under it.
    pub direct: ByActivity,
    /// In the library's Python code that it called, by that code's first instruction.
    pub in_library: BTreeMap<Place, Time>,
}

impl Tally {
    pub fn library_total(&self) -> Time {
        self.in_library.values().sum()
    }

    pub fn total(&self) -> Time {
        self.direct.total() + self.library_total()
    }
}

/// What a sample interrupted, whoever is charged with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// `None` before the program starts, and in code that has no source.
    pub place: Option<Place>,
    pub activity: Activity,
    pub workers: Workers,
}

#[derive(Default)]
pub struct Profile {
    pub samples: u32,
    pub whole: ByActivity,
    pub by_place: BTreeMap<Place, Tally>,
    pub by_moment: BTreeMap<Moment, Time>,
    /// By the first instruction of the innermost module that was being imported.
    pub by_import: BTreeMap<Place, Time>,
    /// By its head. A loop has the time of what it calls, but not that of other loops.
    pub by_loop: BTreeMap<Place, Time>,
    pub by_trace: BTreeMap<TraceId, Time>,
    pub by_loop_and_trace: BTreeMap<(Place, TraceId), Time>,
    /// For each function of the library, the user's call that it was last seen under.
    callers: BTreeMap<FunctionId, Place>,
}

impl Profile {
    /// `stack` is from the poll that followed, so its innermost frame has moved on a little.
    pub fn add(&mut self, sample: &Sample, stack: &[Place], places: &Places, traces: &Traces) {
        let time = sample.periods;
        self.samples += 1;
        self.whole.add(sample);

        let (trace, whereabouts) = locate(sample, places, traces);
        if let Some(id) = trace {
            *self.by_trace.entry(id).or_default() += time;
        }
        let chain = self.call_chain(whereabouts, stack, places);
        let moment = Moment {
            place: chain.first().copied(),
            activity: sample.activity,
            workers: sample.workers,
        };
        *self.by_moment.entry(moment).or_default() += time;
        let Some(innermost) = moment.place else {
            return;
        };
        if let Some(module) = chain.iter().find(|&&place| places.is_being_imported(place)) {
            *self.by_import.entry(module.function_start()).or_default() += time;
        }
        let own = || chain.iter().copied().filter(|&place| places.is_own(place));
        let charged = own().next().unwrap_or(innermost);

        let tally = self.by_place.entry(charged).or_default();
        let is_chore = matches!(sample.activity, Activity::Collector | Activity::Compiler);
        if charged == innermost || is_chore {
            tally.direct.add(sample);
        } else {
            *tally
                .in_library
                .entry(innermost.function_start())
                .or_default() += time;
        }
        if let Some(head) = own()
            .chain([charged])
            .find_map(|place| places.loop_of(place))
        {
            *self.by_loop.entry(head).or_default() += time;
            if let Some(id) = trace {
                *self.by_loop_and_trace.entry((head, id)).or_default() += time;
            }
        }
    }

    /// The instruction that was running, and those that were waiting for it, from the innermost outward.
    fn call_chain(
        &mut self,
        whereabouts: Whereabouts,
        stack: &[Place],
        places: &Places,
    ) -> Vec<Place> {
        let own_depth = stack.iter().position(|&place| places.is_own(place));
        let mut caller = whereabouts.own;
        if let Some(depth) = own_depth {
            let own = stack[depth];
            for in_library in &stack[..depth] {
                self.callers.insert(in_library.function, own);
            }
            // A function of the library may have returned before the poll.
            if caller.is_none()
                && let Some(running) = whereabouts.place
                && let Some(&last_caller) = self.callers.get(&running.function)
                && last_caller.function == own.function
            {
                caller = Some(last_caller);
            }
        }

        let mut chain = Vec::from_iter(whereabouts.place);
        chain.extend(caller);
        chain.extend(stack);
        chain
    }

    pub fn share(&self, time: Time) -> f64 {
        f64::from(time) / f64::from(self.whole.total().max(1))
    }
}

fn locate(sample: &Sample, places: &Places, traces: &Traces) -> (Option<TraceId>, Whereabouts) {
    if let Some(address) = sample.in_trace
        && let Some(id) = traces.at(address)
    {
        return (Some(id), traces[id].of_address(address));
    }
    let whereabouts = Whereabouts {
        place: interpreted_place(sample, places),
        own: None,
    };
    (None, whereabouts)
}

/// A register that points at an instruction of the running function is newer than the frame's own note.
fn interpreted_place(sample: &Sample, places: &Places) -> Option<Place> {
    let noted = places.at(sample.last_instruction)?;
    let held = sample
        .registers
        .iter()
        .filter_map(|&register| places.at(register))
        .find(|place| place.function == noted.function);
    Some(held.unwrap_or(noted))
}
