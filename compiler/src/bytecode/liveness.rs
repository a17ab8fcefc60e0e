//! Which registers surely hold a value before each instruction.
//!
//! For a temporary that is exactly its liveness, because all paths agree. For a local it says that
//! no check for `UnboundLocalError` is needed.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::{Access, Body, Code, Edge, Instr, Reg};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegSet(SmallVec<[u64; 2]>);

impl RegSet {
    pub(super) fn none(body: &Body) -> Self {
        let words = usize::from(body.register_count).div_ceil(64);
        Self(SmallVec::from_elem(0, words))
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.0
            .get(usize::from(reg / 64))
            .is_some_and(|word| word >> (reg % 64) & 1 != 0)
    }

    pub(super) fn set(&mut self, reg: Reg, present: bool) {
        let word = &mut self.0[usize::from(reg / 64)];
        *word = *word & !(1 << (reg % 64)) | u64::from(present) << (reg % 64);
    }

    fn remove_from(&mut self, first: Reg) {
        let word = usize::from(first / 64);
        self.0[word] &= !(u64::MAX << (first % 64));
        self.0[word + 1..].fill(0);
    }

    /// Whether both have the same registers from `first` up.
    pub(super) fn agrees_from(&self, first: Reg, other: &Self) -> bool {
        let pairs = self.0.iter().zip(&other.0).skip(usize::from(first / 64));
        let mut differences = pairs.map(|(word, other)| word ^ other);
        let lowest = differences.next().unwrap_or(0);
        lowest >> (first % 64) == 0 && differences.all(|word| word == 0)
    }

    /// Returns whether anything was removed.
    fn intersect(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (word, other) in self.0.iter_mut().zip(&other.0) {
            changed |= *word & !other != 0;
            *word &= other;
        }
        changed
    }
}

/// For each instruction, the filled registers, or `None` if it cannot be reached.
pub struct Liveness(Vec<Option<RegSet>>);

impl Liveness {
    pub fn of(code: &Code) -> Self {
        Self::compute(code.body(), code.parameter_count())
    }

    pub(crate) fn compute(body: &Body, parameter_count: u16) -> Self {
        let mut entry = RegSet::none(body);
        for reg in 0..parameter_count {
            entry.set(reg, true);
        }
        let mut states = vec![None; body.instrs.len()];
        states[0] = Some(entry);
        // Taking the lowest index first visits a join after all the paths that lead forward to it.
        let mut pending = BTreeSet::from([0]);
        while let Some(index) = pending.pop_first() {
            let before = states[index as usize]
                .clone()
                .expect("only reached instructions are queued");
            for (next, after) in successors(body, index, &before) {
                let changed = match &mut states[next as usize] {
                    Some(state) => state.intersect(&after),
                    unreached => unreached.replace(after).is_none(),
                };
                if changed {
                    pending.insert(next);
                }
            }
        }
        Self(states)
    }

    pub fn before(&self, index: usize) -> Option<&RegSet> {
        self.0[index].as_ref()
    }
}

/// The instructions that may run next, each with the registers that are then filled.
pub(super) fn successors(body: &Body, index: u32, before: &RegSet) -> SmallVec<[(u32, RegSet); 3]> {
    let instr = body.instrs[index as usize];
    let after = |edge| {
        let mut state = before.clone();
        body.accesses(instr, edge, |access| match access {
            Access::Read(_) => {}
            Access::Write(reg) => state.set(reg, true),
            Access::Take(reg) | Access::Clear(reg) => state.set(reg, false),
        });
        if let Instr::CheckBound { reg } = instr {
            state.set(reg, true);
        }
        state
    };
    let mut found = SmallVec::new();
    if instr.falls_through() {
        found.push((index + 1, after(Edge::Next)));
    }
    if let Some(target) = instr.target() {
        found.push((target, after(Edge::Jump)));
    }
    if let Some(handler) = body.handler(index) {
        let mut state = before.clone();
        state.remove_from(handler.exception);
        state.set(handler.exception, true);
        found.push((handler.target, state));
    }
    found
}
