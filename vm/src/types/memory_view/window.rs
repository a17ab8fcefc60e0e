//! Where a view's items are in its source's bytes.

#![forbid(unsafe_code)]

use std::ops::Range;

use smallvec::SmallVec;

use crate::types::{Bounds, Packed};

/// The length of each dimension.
pub(crate) type Shape = SmallVec<[usize; 1]>;

/// Only the first dimension can have gaps.
pub(crate) struct Window {
    pub start: usize,
    pub stride: isize,
    pub shape: Shape,
    pub format: Packed,
    pub is_read_only: bool,
}

impl Clone for Window {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            shape: Shape::from_slice(&self.shape),
            ..*self
        }
    }
}

impl Window {
    /// Where an item of a view of one dimension starts, if the index is in range.
    #[inline(always)]
    pub fn flat_offset(&self, index: i64) -> Option<usize> {
        let [length] = self.shape[..] else {
            return None;
        };
        let position = crate::protocol::position(index, length)?;
        Some(
            self.start
                .wrapping_add_signed(self.stride * position as isize),
        )
    }

    /// The bytes that it shows, in order, from all of its source's.
    pub fn gather(&self, bytes: &[u8]) -> Vec<u8> {
        if self.row_size() == 1 {
            return self.rows().map(|row| bytes[row.start]).collect();
        }
        let mut gathered = Vec::with_capacity(self.rows().len() * self.row_size());
        for row in self.rows() {
            gathered.extend_from_slice(&bytes[row]);
        }
        gathered
    }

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
    #[inline]
    pub fn span(&self) -> Option<Range<usize>> {
        if let [count] = self.shape[..]
            && count > 0
            && self.stride == self.format.size as isize
        {
            return Some(self.start..self.start + count * self.format.size);
        }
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
