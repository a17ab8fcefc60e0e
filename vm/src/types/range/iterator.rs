//! Iterating over a range of machine integers.

use std::cell::Cell;

use super::long::LongRange;
use crate::prelude::*;

#[repr(C)]
pub struct RangeIterator {
    pub next: Cell<i64>,
    pub remaining: Cell<usize>,
    pub step: i64,
}

iterator!(RangeIterator = RANGE_ITERATOR, "range_iterator", [], natives: &[RangeIterator::NATIVES]);

impl RangeIterator {
    pub fn over(range: &Range) -> Ref<Self> {
        Ref::new(Self {
            next: Cell::new(range.start),
            remaining: Cell::new(range.length()),
            step: range.step,
        })
    }

    pub(super) fn backward_over(range: &Range) -> Ref<Self> {
        Ref::new(Self {
            next: Cell::new(range.at(range.length().wrapping_sub(1))),
            remaining: Cell::new(range.length()),
            step: range.step.wrapping_neg(),
        })
    }

    #[inline(always)]
    pub fn step(&self, _thread: &Thread) -> PyResult<Option<Value>> {
        let Some(remaining) = self.remaining.get().checked_sub(1) else {
            return Ok(None);
        };
        self.remaining.set(remaining);
        let item = self.next.get();
        self.next.set(item.wrapping_add(self.step));
        Ok(Some(item.into()))
    }
}

#[natives]
impl RangeIterator {
    fn __length_hint__(&self) -> u64 {
        self.remaining.get() as u64
    }

    fn __reduce__(&self, thread: &Thread) -> Value {
        let start = IBig::from(self.next.get());
        let step = IBig::from(self.step);
        let mut stop = &start + &step * self.remaining.get();
        // Only the last item need fit a word, and then a range that ends just past it serves.
        if self.remaining.get() > 0 && i64::try_from(&stop).is_err() {
            stop += step.signum() - &step;
        }
        LongRange { start, stop, step }.into_reduction(thread)
    }

    fn __setstate__(&self, skipped: i64) {
        let skipped = self.remaining.get().min(skipped.max(0) as usize);
        self.remaining.update(|remaining| remaining - skipped);
        let distance = self.step.wrapping_mul(skipped as i64);
        self.next.update(|next| next.wrapping_add(distance));
    }
}
