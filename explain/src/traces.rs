//! The compiled traces, and the bytecode instruction that each piece of their machine code stands for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, Range};

use minipy_tier2::ir::{Op, Trace};
use minipy_tier2::observer::Compilation;
use minipy_tier2::{ExitLink, MachineCode};

use crate::places::{Place, Places};

pub type TraceId = usize;

/// Where in the program some part of a trace is.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Whereabouts {
    /// `None` in code that has no source.
    pub place: Option<Place>,
    /// The user's own code that the trace passed last: `place` itself, or else its caller.
    pub own: Option<Place>,
}

/// Machine code that stands for one bytecode instruction. It ends where the next piece starts.
pub struct Piece {
    pub start: usize,
    pub whereabouts: Whereabouts,
}

pub struct CompiledTrace {
    pub parent: Option<TraceId>,
    /// One for each `At` of the recording.
    path: Vec<Whereabouts>,
    pub addresses: Range<usize>,
    /// By rising address.
    pub pieces: Vec<Piece>,
    pub listings: Option<Listings>,
}

pub struct Listings {
    pub recorded: Trace,
    pub residual: Trace,
    pub code: MachineCode,
}

#[derive(Default)]
pub struct Traces {
    all: Vec<CompiledTrace>,
    by_address: BTreeMap<usize, TraceId>,
    by_exit: HashMap<*const ExitLink, TraceId>,
    /// The instructions that are in some trace.
    pub covered: HashSet<Place>,
    /// Those that a trace hands to tier 1.
    pub stepped: HashSet<Place>,
}

impl Index<TraceId> for Traces {
    type Output = CompiledTrace;

    fn index(&self, id: TraceId) -> &CompiledTrace {
        &self.all[id]
    }
}

impl Traces {
    pub fn add(&mut self, compilation: &Compilation, places: &Places) -> &mut CompiledTrace {
        let code = &compilation.code;
        let parent = compilation.parent.and_then(|exit| self.by_exit.get(&exit));
        let mut trace = CompiledTrace {
            parent: parent.copied(),
            path: self.follow(&compilation.recorded, places),
            addresses: code.address..code.address + code.bytes.len(),
            pieces: Vec::new(),
            listings: None,
        };
        trace.find_pieces(compilation.lowered, code);

        let id = self.all.len();
        for &exit in compilation.exits {
            self.by_exit.insert(exit, id);
        }
        // Whatever is at a higher address is from before the back end started afresh.
        self.by_address.split_off(&code.address);
        self.by_address.insert(code.address, id);
        self.all.push(trace);
        &mut self.all[id]
    }

    /// Gives the recording's path, and notes the instructions on it.
    fn follow(&mut self, recorded: &Trace, places: &Places) -> Vec<Whereabouts> {
        let mut path = Vec::new();
        let mut here = Whereabouts::default();
        for ins in &recorded.code {
            // A side trace starts inside its inlined frames, whose calls only `PushFrame` tells of.
            if (ins.op == Op::At || ins.op.pushes_frame()) && ins.imm != 0 {
                here.place = places.at(ins.imm as usize);
                if here.place.is_some_and(|place| places.is_own(place)) {
                    here.own = here.place;
                }
                self.covered.extend(here.place);
            }
            match ins.op {
                Op::At => path.push(here),
                Op::Step => self.stepped.extend(here.place),
                _ => {}
            }
        }
        path
    }

    /// The trace whose machine code has this address.
    pub fn at(&self, address: usize) -> Option<TraceId> {
        let (_, &id) = self.by_address.range(..=address).next_back()?;
        self.all[id].addresses.contains(&address).then_some(id)
    }

    /// The instructions at which the trace and its ancestors branched off from their parents.
    pub fn forks(&self, id: TraceId) -> HashSet<Place> {
        let lineage = std::iter::successors(Some(&self[id]), |trace| Some(&self[trace.parent?]));
        lineage.filter_map(CompiledTrace::fork).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &CompiledTrace> {
        self.all.iter()
    }
}

impl CompiledTrace {
    fn find_pieces(&mut self, lowered: &Trace, code: &MachineCode) {
        // What receives a side trace's inputs comes before the code of its first instruction.
        let prologue = (code.address, 0);
        for (start, index) in std::iter::once(prologue).chain(code.starts.iter().copied()) {
            let whereabouts = self.of_instruction(lowered, index);
            if self
                .pieces
                .last()
                .is_none_or(|last| last.whereabouts != whereabouts)
            {
                self.pieces.push(Piece { start, whereabouts });
            }
        }
    }

    pub fn start(&self) -> Option<Place> {
        self.along_path(0).place
    }

    /// Where it branches off from its parent, if it is a side trace.
    pub fn fork(&self) -> Option<Place> {
        self.parent.and(self.start())
    }

    /// For the recording's `At` of this number. A peeled loop passes each twice.
    pub fn along_path(&self, at: usize) -> Whereabouts {
        if self.path.is_empty() {
            return Whereabouts::default();
        }
        self.path[at % self.path.len()]
    }

    /// For an instruction of an optimized form of this trace.
    pub fn of_instruction(&self, form: &Trace, index: usize) -> Whereabouts {
        let begun = form
            .origins
            .partition_point(|origin| origin.start as usize <= index);
        let at = form.origins[..begun].last().map_or(0, |origin| origin.at);
        self.along_path(at as usize)
    }

    pub fn of_address(&self, address: usize) -> Whereabouts {
        let begun = self.pieces.partition_point(|piece| piece.start <= address);
        self.pieces[begun - 1].whereabouts
    }
}
