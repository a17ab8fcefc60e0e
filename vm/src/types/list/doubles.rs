//! When a list holds raw doubles.
//!
//! Only compiled code gains by that, so only tier 2 asks for it, of a long list of floats that a hot loop
//! indexes. Indexing, storing a float, iterating, summing and slicing leave it so, and anything else turns
//! it back. If the process spends too much on turning lists back, it gives the whole thing up.

use std::cell::Cell;

use super::List;
use crate::Global;
use crate::prelude::*;
use crate::runtime::assumption::{Change, Latch};

/// A shorter list is seldom read often enough to repay the change.
const LEAST_LENGTH: usize = 32;

/// How many more items may be converted in vain.
static ALLOWANCE: Global<Cell<usize>> = Global::new(Cell::new(1 << 16));
/// One more is allowed for so many that are converted.
const ITEMS_PER_WASTE: usize = 8;

static HAS_BEGUN: Global<Latch> = Global::new(Latch::new());
static IS_GIVEN_UP: Global<Latch> = Global::new(Latch::new());

pub(super) fn note_waste(items: usize) {
    match ALLOWANCE.get().checked_sub(items) {
        Some(left) => ALLOWANCE.set(left),
        None => IS_GIVEN_UP.set(Change::ListStorage),
    }
}

impl List {
    /// Whether any list may hold raw doubles.
    pub fn any_may_be_raw() -> bool {
        HAS_BEGUN.is_set()
    }

    /// Whether it holds raw doubles, and is to go on doing so.
    #[inline(always)]
    pub fn is_raw(&self) -> bool {
        self.0.are_raw() && self.stays_raw()
    }

    #[inline(never)]
    fn stays_raw(&self) -> bool {
        if IS_GIVEN_UP.is_set() {
            self.0.ensure_values();
        }
        self.0.are_raw()
    }

    /// Says that code which is compiled for raw doubles has met a list that cannot hold them.
    pub fn note_misfit() {
        note_waste(1);
    }

    /// Turns it back, if it holds raw doubles.
    pub fn ensure_values(&self) {
        self.0.ensure_values();
    }

    /// Has it hold raw doubles if that promises well, and tells whether it does.
    pub fn try_making_raw(&self, thread: &mut Thread) -> bool {
        if self.is_raw() {
            return true;
        }
        let is_float = |item: &Value| item.exact_float().is_some();
        let looks_right = match self.items(thread) {
            [first, .., last] => self.length() >= LEAST_LENGTH && is_float(first) && is_float(last),
            _ => false,
        };
        if !looks_right || IS_GIVEN_UP.is_set() {
            return false;
        }
        if !self.0.make_raw(thread) {
            note_waste(self.length());
            return false;
        }
        HAS_BEGUN.set(Change::ListStorage);
        ALLOWANCE.update(|items| items + self.length() / ITEMS_PER_WASTE);
        true
    }

    /// The doubles at these positions, if it holds them raw.
    #[inline(always)]
    pub(crate) fn doubles_at<'a, P: ExactSizeIterator<Item = usize>>(
        &'a self,
        thread: &'a Thread,
        positions: P,
    ) -> Option<impl ExactSizeIterator<Item = f64> + use<'a, P>> {
        let doubles = self.0.doubles(thread)?;
        Some(positions.map(move |position| doubles.get(position).expect("the list is as it was")))
    }
}
