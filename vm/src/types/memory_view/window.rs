//! Where a view's items are in its source's bytes.

#![forbid(unsafe_code)]

use std::ops::Range;

use crate::types::{Bounds, Packed};

/// Only the first dimension can have gaps.
#[derive(Clone)]
pub(crate) struct Window {
    pub start: usize,
    pub stride: isize,
    pub shape: Vec<usize>,
    pub format: Packed,
    pub is_read_only: bool,
}

impl Window {
    /// The bytes of one step along this dimension, if it has no gaps.
    fn step_size(&self, axis: usize) -> usize {
        self.shape.iter().skip(axis + 1).product::<usize>() * self.format.size
    }

    pub fn row_size(&self) -> usize {
        self.step_size(0)
    }

    pub fn stride_of(&self, axis: usize) -> isize {
        if axis == 0 {
            self.stride
        } else {
            self.step_size(axis) as isize
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let count = self.shape.first().copied().unwrap_or(1);
        let size = self.row_size();
        (0..count).map(move |row| {
            let start = self.start.wrapping_add_signed(self.stride * row as isize);
            start..start + size
        })
    }

    /// All of its bytes, if they are together and in order.
    pub fn span(&self) -> Option<Range<usize>> {
        let count = self.rows().len();
        if count == 0 {
            return Some(0..0);
        }
        let has_no_gaps = count == 1 || self.stride == self.row_size() as isize;
        has_no_gaps.then(|| self.start..self.start + count * self.row_size())
    }

    /// The rows that the bounds select. It has at least one dimension.
    pub fn sliced(&self, bounds: Bounds) -> Self {
        let rows = bounds.within(self.shape[0]);
        let mut window = self.clone();
        window.start = self
            .start
            .wrapping_add_signed(self.stride.wrapping_mul(rows.start as isize));
        window.stride = self.stride.wrapping_mul(rows.step as isize);
        window.shape[0] = rows.length();
        window
    }
}
