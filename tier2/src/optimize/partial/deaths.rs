//! Letting objects die at the same instruction as in tier 1, where a finalizer could tell.
//!
//! What the trace holds itself is released after its last use, and so is never late. But the memory of
//! a register keeps its old value until the frame is written out, unless a `Settle` empties it.

use smallvec::SmallVec;

use super::Evaluator;
use crate::ir::{Ins, Op, Type, Val};

impl Evaluator<'_> {
    /// A register, or a field of something virtual, no longer holds this.
    pub(super) fn let_go(&mut self, old: Option<Val>) {
        if !self.has_let_go {
            self.has_let_go = old.is_some_and(|old| self.may_die(old));
        }
    }

    fn may_die(&self, val: Val) -> bool {
        self.type_of(val) == Type::Obj && self.known(val).is_none() && self.boxing_of(val).is_none()
    }

    pub(super) fn settle(&mut self) {
        let outdated: SmallVec<[_; 4]> = self
            .stale_registers()
            .filter(|stale| stale.needs_release)
            .map(|stale| stale.reg)
            .collect();
        for reg in outdated {
            // What has only moved to another register lives on anyway.
            let loaded = self.registers[&reg].loaded;
            if !loaded.is_some_and(|loaded| self.is_in_register(loaded)) {
                self.empty_register(reg);
                let register = self.registers.entry(reg).or_default();
                register.loaded = None;
                register.may_hold_pointer = false;
            }
        }
        if std::mem::take(&mut self.has_let_go) {
            self.emit(Ins::new(Op::Settle, &[]));
        }
    }

    fn is_in_register(&self, val: Val) -> bool {
        let mut real = self.registers.values();
        let mut inlined = self.frames.iter().flat_map(|it| it.registers.values());
        real.any(|register| register.value == Some(val)) || inlined.any(|held| held.value == val)
    }
}
