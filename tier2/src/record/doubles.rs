//! Lists of raw doubles, whose items need no tags and no counts.

use minipy_vm::prelude::*;

use super::Recorder;
use super::helper::{decline, helper, instance_of};
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val, Width};

impl Recorder<'_> {
    /// Has a list that is about to be indexed hold raw doubles, if it can. Its shape is known.
    pub(super) fn prefer_doubles(&mut self, list: Val, now: &List) {
        let was_raw = now.is_raw();
        if !now.try_making_raw(self.thread) || was_raw {
            return;
        }
        // The trace before has met a list that was not raw yet, and so there are more to come.
        if self.is_retrying {
            self.mutate(helper!(make_raw), &[list]);
        }
    }

    /// Guards that the list holds values, and gives their address.
    pub(super) fn values_of(&mut self, list: Val) -> Val {
        if List::any_may_be_raw() {
            let capacity = self.trace.load(Op::LoadInt, list, Field::LIST_OF_VALUES);
            let zero = self.trace.int(0);
            self.guard(Cond::Le, zero, capacity);
        }
        self.trace.load(Op::LoadInt, list, Field::LIST_ITEMS)
    }

    /// Guards that the list holds raw doubles, and gives their address.
    fn doubles_of(&mut self, list: Val) -> Val {
        let capacity = self.trace.load(Op::LoadInt, list, Field::LIST_OF_DOUBLES);
        let zero = self.trace.int(0);
        self.guard(Cond::Lt, capacity, zero);
        self.trace.load(Op::LoadInt, list, Field::LIST_ITEMS)
    }

    /// The index is known to be within the length.
    pub(super) fn load_double(&mut self, list: Val, index: Val) -> Val {
        let args = [self.doubles_of(list), index, list];
        let double = self.trace.emit_with(Op::LoadDouble, &args, Width::DOUBLE);
        self.box_number(double)
    }

    /// The index is known to be within the length. `None` unless the item is a float other than NaN.
    pub(super) fn store_double(&mut self, list: Val, index: Val, item: &Traced) -> Option<()> {
        let double = self.ordered_float(item)?;
        let args = [self.doubles_of(list), index, list, double];
        self.trace.emit_with(Op::StorePacked, &args, Width::DOUBLE);
        Some(())
    }
}

fn make_raw(thread: &mut Thread, [list]: &[Value; 1]) -> PyResult {
    if instance_of::<List>(list).try_making_raw(thread) {
        return Ok(Value::NONE);
    }
    List::note_misfit();
    decline(thread)
}
