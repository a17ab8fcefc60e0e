//! The samples, added up. Each is charged to the innermost code that is the user's own.

use std::collections::BTreeMap;

use crate::places::{FunctionId, Place, Places};
use crate::sampler::{Activity, Sample};
use crate::traces::{Step, TraceId, Traces};

/// In periods of the timer.
pub type Time = u32;

#[derive(Clone, Copy, Default)]
pub struct Split([Time; 5]);

impl Split {
    pub fn of(self, activity: Activity) -> Time {
        self.0[activity as usize]
    }

    pub fn total(self) -> Time {
        self.0.iter().sum()
    }
}

#[derive(Default)]
pub struct Tally {
    /// In the instruction itself.
    pub direct: Split,
    /// In the library's Python code that it called, by that code's first instruction.
    pub in_library: BTreeMap<Place, Time>,
}

impl Tally {
    pub fn total(&self) -> Time {
        self.direct.total() + self.in_library.values().sum::<Time>()
    }
}

#[derive(Default)]
pub struct Profile {
    pub samples: u32,
    pub split: Split,
    pub by_place: BTreeMap<Place, Tally>,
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
        self.split.0[sample.activity as usize] += time;
        let trace = sample
            .in_trace
            .and_then(|address| Some((traces.at(address)?, address)));
        let step = match trace {
            Some((id, address)) => {
                *self.by_trace.entry(id).or_default() += time;
                traces[id].step_at(address)
            }
            None => Step {
                place: interpreted(sample, places),
                own: None,
            },
        };
        let depth = stack.iter().position(|&place| places.is_own(place));
        self.callers.extend(depth.iter().flat_map(|&depth| {
            stack[..depth]
                .iter()
                .map(move |it| (it.function, stack[depth]))
        }));
        // A function of the library may have returned before the poll.
        let is_current =
            |caller: &Place| depth.is_some_and(|depth| stack[depth].function == caller.function);
        let caller = step.own.or_else(|| {
            self.callers
                .get(&step.place?.function)
                .copied()
                .filter(is_current)
        });
        let chain = || {
            step.place
                .into_iter()
                .chain(caller)
                .chain(stack.iter().copied())
        };
        let own = || chain().filter(|&place| places.is_own(place));
        let Some((innermost, charged)) = chain()
            .next()
            .map(|first| (first, own().next().unwrap_or(first)))
        else {
            return;
        };
        let tally = self.by_place.entry(charged).or_default();
        if innermost == charged {
            tally.direct.0[sample.activity as usize] += time;
        } else {
            *tally
                .in_library
                .entry(Place {
                    index: 0,
                    ..innermost
                })
                .or_default() += time;
        }
        if let Some(head) = own()
            .chain([charged])
            .find_map(|place| places.loop_of(place))
        {
            *self.by_loop.entry(head).or_default() += time;
            trace
                .inspect(|&(id, _)| *self.by_loop_and_trace.entry((head, id)).or_default() += time);
        }
    }

    pub fn share(&self, time: Time) -> f64 {
        f64::from(time) / f64::from(self.split.total().max(1))
    }
}

/// A register that points at an instruction of the running function is newer than the frame's own note.
fn interpreted(sample: &Sample, places: &Places) -> Option<Place> {
    let noted = places.at(sample.last_instruction)?;
    let mut held = sample
        .registers
        .iter()
        .filter_map(|&register| places.at(register));
    held.find(|place| place.function == noted.function)
        .or(Some(noted))
}
