//! The compiled traces, and the bytecode instruction that each piece of their machine code stands for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, Range};

use minipy_tier2::ir::{Op, Trace};
use minipy_tier2::observer::Compilation;
use minipy_tier2::{ExitLink, MachineCode};

use crate::places::{Place, Places};

pub type TraceId = usize;

/// One instruction of a recording.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub place: Option<Place>,
    /// The same if that is the user's code, and otherwise the user's that the trace passed last: its caller.
    pub own: Option<Place>,
}

pub struct Compiled {
    pub parent: Option<TraceId>,
    /// One for each `At` of the recording.
    steps: Vec<Step>,
    pub addresses: Range<usize>,
    /// The rising addresses at which the code passes to another step.
    pub pieces: Vec<(usize, Step)>,
    pub listings: Option<Listings>,
}

pub struct Listings {
    pub recorded: Trace,
    pub residual: Trace,
    pub code: MachineCode,
}

#[derive(Default)]
pub struct Traces {
    all: Vec<Compiled>,
    by_address: BTreeMap<usize, TraceId>,
    by_exit: HashMap<*const ExitLink, TraceId>,
    /// The instructions that are in some trace.
    pub covered: HashSet<Place>,
    /// Those that a trace hands to tier 1.
    pub stepped: HashSet<Place>,
}

impl Index<TraceId> for Traces {
    type Output = Compiled;

    fn index(&self, id: TraceId) -> &Compiled {
        &self.all[id]
    }
}

impl Traces {
    pub fn add(
        &mut self,
        compilation: Compilation,
        places: &Places,
        keeps_listings: bool,
    ) -> &Compiled {
        let Compilation {
            recorded,
            residual,
            lowered,
            code,
            exits,
            parent,
        } = compilation;
        let (id, parent) = (
            self.all.len(),
            parent.and_then(|exit| self.by_exit.get(&exit).copied()),
        );
        let (steps, addresses) = (
            self.follow(&recorded, places),
            code.address..code.address + code.bytes.len(),
        );
        let mut trace = Compiled {
            parent,
            steps,
            addresses,
            pieces: Vec::new(),
            listings: None,
        };
        let starts = std::iter::once((code.address, 0)).chain(code.starts.iter().copied());
        trace.pieces = starts
            .map(|(address, index)| (address, trace.step_of(lowered, index)))
            .collect();
        trace
            .pieces
            .dedup_by_key(|(_, step)| (step.place, step.own));
        self.by_exit.extend(exits.iter().map(|&exit| (exit, id)));
        // Whatever is at a higher address is from before the back end started afresh.
        self.by_address.split_off(&code.address);
        self.by_address.insert(code.address, id);
        trace.listings = keeps_listings.then_some(Listings {
            recorded,
            residual,
            code,
        });
        self.all.push(trace);
        &self.all[id]
    }

    fn follow(&mut self, recorded: &Trace, places: &Places) -> Vec<Step> {
        let (mut steps, mut step) = (Vec::new(), Step::default());
        for ins in &recorded.code {
            if ins.op == Op::Step {
                self.stepped.extend(step.place);
            } else if matches!(ins.op, Op::At | Op::PushFrame) && ins.imm != 0 {
                let place = places.at(ins.imm as usize);
                step = Step {
                    place,
                    own: place.filter(|&place| places.is_own(place)).or(step.own),
                };
                self.covered.extend(place);
            }
            steps.extend((ins.op == Op::At).then_some(step));
        }
        steps
    }

    pub fn at(&self, address: usize) -> Option<TraceId> {
        let (_, &id) = self.by_address.range(..=address).next_back()?;
        self.all[id].addresses.contains(&address).then_some(id)
    }

    /// The instructions at which the trace and its ancestors branched off from their parents.
    pub fn forks(&self, id: TraceId) -> HashSet<Place> {
        let lineage =
            std::iter::successors(Some(&self.all[id]), |trace| Some(&self.all[trace.parent?]));
        lineage
            .filter(|trace| trace.parent.is_some())
            .filter_map(|trace| trace.step(0).place)
            .collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Compiled> {
        self.all.iter()
    }
}

impl Compiled {
    /// A peeled loop passes its steps twice.
    pub fn step(&self, at: usize) -> Step {
        at.checked_rem(self.steps.len())
            .map(|at| self.steps[at])
            .unwrap_or_default()
    }

    /// For an instruction of an optimized form of this trace.
    pub fn step_of(&self, form: &Trace, index: usize) -> Step {
        let begun = &form.origins[..form
            .origins
            .partition_point(|origin| origin.start as usize <= index)];
        self.step(begun.last().map_or(0, |origin| origin.at as usize))
    }

    pub fn step_at(&self, address: usize) -> Step {
        self.pieces[self.pieces.partition_point(|piece| piece.0 <= address) - 1].1
    }
}
