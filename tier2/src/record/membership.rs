//! `in`, where it needs no call. Each rule gives 1 or 0.

use minipy_vm::prelude::*;

use super::Recorder;
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val};

/// An integer is compared with this many items of a tuple, one by one.
const MAX_OPTIONS: usize = 8;

impl Recorder<'_> {
    pub(super) fn membership(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        let rules = [
            Self::character_in,
            Self::string_in,
            Self::integer_in_range,
            Self::integer_in_tuple,
            Self::key_in_table,
        ];
        rules
            .into_iter()
            .find_map(|rule| self.attempt(|this| rule(this, item, container)))
    }

    fn integer_in_range(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        let step_now = self.guard_exact::<Range>(container)?.step;
        if step_now <= 0 {
            return None;
        }
        let int = self.integer(item)?.val;
        let [start, stop, step] = [Field::RANGE_START, Field::RANGE_STOP, Field::RANGE_STEP]
            .map(|field| self.trace.load(Op::LoadFixedInt, container.val, field));
        let one = self.trace.int(1);
        self.guard(if step_now == 1 { Cond::Eq } else { Cond::Lt }, one, step);

        // An offset that is negative is, without its sign, beyond any span.
        let offset = self.trace.emit(Op::IntSub, &[int, start]);
        let span = self.distance(start, stop);
        let is_within = self
            .trace
            .emit_with(Op::Compare, &[offset, span], Cond::Below);
        if step_now == 1 {
            return Some(is_within);
        }
        let remainder = self.trace.emit(Op::FloorMod, &[offset, step]);
        let is_on_step = self.is_zero(remainder);
        Some(self.trace.emit(Op::And, &[is_within, is_on_step]))
    }

    fn integer_in_tuple(&mut self, item: &Traced, container: &Traced) -> Option<Val> {
        if container.now.exact::<Tuple>()?.len() > MAX_OPTIONS {
            return None;
        }
        let int = self.integer(item)?.val;
        let mut is_found = self.trace.int(0);
        for option in self.tuple_items(container)? {
            let option = self.integer(&option)?.val;
            let is_equal = self.trace.emit_with(Op::Compare, &[int, option], Cond::Eq);
            is_found = self.trace.emit(Op::Or, &[is_equal, is_found]);
        }
        Some(is_found)
    }

    fn key_in_table(&mut self, key: &Traced, table: &Traced) -> Option<Val> {
        let entry = match table.now.plain_set() {
            Some(_) => self.find_in_set(table, key)?,
            None => self.find_in_dict(table, intern!("__contains__"), key)?,
        };
        Some(self.trace.int(entry.address().is_some().into()))
    }
}
