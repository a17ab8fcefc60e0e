//! The inline caches: fitting an instruction to the objects that it has seen.

use minipy_compiler::bytecode::Instr;

use super::Quick;
use super::access::{Access, Way};
use crate::interp::Frame;
use crate::interp::eval_frame::Op;
use crate::interp::plan;
use crate::prelude::*;
use crate::runtime::Shape;
use crate::runtime::assumption::{Grain, relying};

/// An attribute instruction that has had this many other shapes stops keeping one.
const MAX_SHAPE_CHANGES: u8 = 3;

/// An instruction tries to find its global's address on its second run, and on a few more.
const MAX_GLOBAL_TRIES: u8 = 8;

/// What an instruction has before it caches a tag. No shape has it.
pub(super) const UNFILLED: u64 = u64::MAX;

/// Attributes.
impl Quick {
    /// For `LoadAttr` and `LoadMethod`: about how many shapes have come, up to 64.
    pub fn shapes_seen(&self) -> u32 {
        match self.op.get() {
            Op::LoadAny | Op::LoadAnyOfKept | Op::LoadAnyMethodOfKept => {
                self.tag.get().count_ones()
            }
            _ => 1,
        }
    }

    /// For an instruction that asks the shared cache.
    #[inline(always)]
    pub(in crate::interp) fn note_shape(&self, object: &Value) {
        let bit = 1 << (object.shape_id() % u64::BITS);
        self.tag.update(|seen| seen | bit);
    }

    /// Takes `op`, with this entry as its cache, unless it has changed too often for that to pay.
    fn keep(&self, op: Op, access: Access, unit: &Unit) -> Option<()> {
        let old = self.tag.replace(access.tag);
        if old != UNFILLED && !Shape::are_tags_alike(old, access.tag) {
            self.flags.update(|changes| changes + 1);
        }
        if self.flags.get() >= MAX_SHAPE_CHANGES {
            return None;
        }
        self.words[0].set(access.word);
        self.become_variant(op, unit);
        Some(())
    }

    /// Has it ask the shared cache from now on.
    fn generalize(&self, op: Op, name: Name, unit: &Unit) {
        self.words[0].set(name.address() as u64);
        self.tag.set(0);
        self.become_variant(op, unit);
    }

    pub(in crate::interp) fn adapt_load(&self, access: Access, name: Name, unit: &Unit) {
        let is_for_call = matches!(self.instr(), Instr::LoadMethod { .. });
        let op = match access.way {
            _ if access.is_behind_dict => None,
            Way::Field => Some(Op::LoadField),
            Way::Overflow => Some(Op::LoadOverflow),
            Way::Shared => Some(Op::LoadShared),
            Way::Property => Some(Op::LoadProperty),
            Way::Method if is_for_call => Some(Op::LoadMethod),
            _ => None,
        };
        let access = access.with_word(access.word | u64::from(access.overflow) << u32::BITS);
        if op.and_then(|op| self.keep(op, access, unit)).is_none() {
            self.generalize(Op::LoadAny, name, unit);
        }
    }

    /// For a module that has the name at this position of its dict.
    pub(in crate::interp) fn adapt_to_module(
        &self,
        access: Access,
        position: usize,
        name: Name,
        unit: &Unit,
    ) {
        if self.tag.get() == access.tag {
            // It is another module, then.
            self.flags.update(|changes| changes + 1);
        }
        let access = access.with_word(position as u64);
        match self.keep(Op::LoadFromModule, access, unit) {
            Some(()) => self.words[1].set(name.address() as u64),
            None => self.generalize(Op::LoadAny, name, unit),
        }
    }

    pub(in crate::interp) fn adapt_store(&self, access: Access, name: Name, unit: &Unit) {
        if access.way != Way::Field || self.keep(Op::StoreField, access, unit).is_none() {
            self.generalize(Op::StoreAny, name, unit);
        }
    }
}

/// Globals.
impl Quick {
    /// Counts a run that has looked its name up. Code that runs once caches nothing.
    #[inline(always)]
    pub(in crate::interp) fn adapt_global(&self, thread: &Thread, frame: Frame, name: Name) {
        let tries = self.flags.get();
        if tries < MAX_GLOBAL_TRIES {
            self.flags.set(tries + 1);
            if tries > 0 {
                self.cache_global(thread, frame, name);
            }
        }
    }

    #[cold]
    fn cache_global(&self, thread: &Thread, frame: Frame, name: Name) -> Option<()> {
        let function = &frame.function;
        let is_store = self.op.get() == Op::SetGlobal;
        let address = relying(Unit::link(frame.unit()), Grain::Coarse, || {
            if is_store {
                plan::global_variable(thread, function, name)
            } else {
                Some(plan::global(thread, function, name).slot()?.address())
            }
        })?;
        self.words[0].set(address as u64);
        let op = if is_store {
            Op::StoreGlobal
        } else {
            Op::LoadGlobal
        };
        self.become_variant(op, frame.unit());
        Some(())
    }

    pub(in crate::interp) fn forget_global(&self) {
        let op = match self.instr() {
            Instr::LoadGlobal { .. } | Instr::LoadName { .. } => Op::FindGlobal,
            Instr::StoreGlobal { .. } | Instr::StoreName { .. } => Op::SetGlobal,
            _ => return,
        };
        self.op.set(op);
        self.flags.set(0);
    }
}
