//! `range`.

mod iterator;
mod long;
mod methods;

pub use iterator::RangeIterator;

use crate::prelude::*;
use crate::seams::library::embedded;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Range {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}

class!(Range = RANGE, "range", [], natives: &[Range::NATIVES, embedded::RANGE], matches_as: MatchesAs::Sequence);

impl Range {
    #[inline]
    pub fn length(&self) -> usize {
        if self.start == self.stop || (self.start < self.stop) != (self.step > 0) {
            return 0;
        }
        let distance = self.stop.abs_diff(self.start);
        match self.step {
            1 | -1 => distance as usize,
            step => distance.div_ceil(step.unsigned_abs()) as usize,
        }
    }

    #[inline]
    pub fn at(&self, index: usize) -> i64 {
        self.start
            .wrapping_add(self.step.wrapping_mul(index as i64))
    }

    /// The items of a range of positions.
    #[inline(always)]
    pub fn indices(self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        (0..self.length()).map(move |index| self.at(index) as usize)
    }

    /// A range of positions as Rust has them, if its step is one.
    #[inline(always)]
    pub fn span(self) -> Option<std::ops::Range<usize>> {
        (self.step == 1).then(|| self.start as usize..self.stop.max(self.start) as usize)
    }
}
