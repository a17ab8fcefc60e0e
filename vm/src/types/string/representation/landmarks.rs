//! Finding a character by its index in long text that is not ASCII.
//!
//! A string that is indexed once or twice is just counted through, many bytes at a time. One that is
//! indexed more gets a table, which reaches only as far as it has been asked about. Appending leaves
//! the table as it is.

#![forbid(unsafe_code)]

use std::cell::{Cell, OnceCell, RefCell};

use crate::prelude::*;

/// The table has the offset of every character whose index is a multiple of this.
const STRIDE: usize = 16;
/// The table is made once counting has gone through the text this many times.
const FREE_PASSES: usize = 2;

#[derive(Default)]
pub(super) struct Landmarks {
    /// Boxed, to keep the string's cell small.
    offsets: OnceCell<Box<RefCell<Vec<usize>>>>,
    /// How many bytes have been counted through without it.
    counted: Cell<usize>,
}

/// The offset of the character that is a few after the one at `offset`.
#[inline]
pub(super) fn step_forward(bytes: &[u8], mut offset: usize, mut steps: usize) -> usize {
    const WORD: usize = size_of::<u64>();
    const ONES: u64 = u64::MAX / 0xFF;

    while let Some(&word) = bytes[offset..].first_chunk::<WORD>() {
        let word = u64::from_le_bytes(word);
        let starts = (!word >> 7 | word >> 6) & ONES;
        // Each byte of this says how many characters start in the word, up to and at that byte.
        let totals = starts.wrapping_mul(ONES);
        let total = (totals >> 56) as usize;
        if total > steps {
            let is_past = (totals + ONES * (0x7F - steps as u64)) & ONES << 7;
            return offset + is_past.trailing_zeros() as usize / 8;
        }
        steps -= total;
        offset += WORD;
    }
    let mut starts = (offset..bytes.len()).filter(|&at| CodePoint::starts_at(bytes[at]));
    starts.nth(steps).unwrap_or(bytes.len())
}

/// The offset of a character, by counting from the start.
fn count_forward(bytes: &[u8], mut steps: usize) -> usize {
    const FEW: usize = 128;

    // So many characters take at least as many bytes, so this never goes too far.
    let mut offset = 0;
    while steps > FEW {
        let stretch = &bytes[offset..offset + steps];
        offset += steps;
        steps -= bytecount::num_chars(stretch);
    }
    step_forward(bytes, offset, steps)
}

impl Landmarks {
    /// The table, unless it is not yet worth making. Then counting `cost` bytes is put on the account.
    #[inline]
    fn table(&self, text: &Text, cost: usize) -> Option<&RefCell<Vec<usize>>> {
        if self.counted.get() < FREE_PASSES * text.len() && self.offsets.get().is_none() {
            self.counted.update(|counted| counted + cost);
            return None;
        }
        Some(self.offsets.get_or_init(|| Box::new(vec![0].into())))
    }

    /// The offset of a character of text that has `length` of them.
    #[inline]
    pub fn offset(&self, text: &Text, length: usize, index: usize) -> usize {
        let bytes = text.as_bytes();
        if index < STRIDE {
            return step_forward(bytes, 0, index);
        }
        if length - index <= STRIDE / 2 {
            let mut starts = (0..bytes.len()).filter(|&at| CodePoint::starts_at(bytes[at]));
            return starts.nth_back(length - index - 1).unwrap_or(0);
        }
        let Some(offsets) = self.table(text, index) else {
            return count_forward(bytes, index);
        };
        let mut offsets = offsets.borrow_mut();
        while offsets.len() <= index / STRIDE {
            extend(&mut offsets, bytes);
        }
        step_forward(bytes, offsets[index / STRIDE], index % STRIDE)
    }

    /// The index of the character at an offset.
    pub fn index(&self, text: &Text, length: usize, offset: usize) -> usize {
        const NEAR: usize = 4 * STRIDE;

        if text.len() - offset <= NEAR {
            return length - text[offset..].count_characters();
        }
        let table = (offset > NEAR).then(|| self.table(text, offset)).flatten();
        let Some(offsets) = table else {
            return text[..offset].count_characters();
        };
        let mut offsets = offsets.borrow_mut();
        // The offset is far enough from the end for a whole stride to follow it.
        while offsets[offsets.len() - 1] <= offset {
            extend(&mut offsets, text.as_bytes());
        }
        let stride = offsets.partition_point(|&start| start <= offset) - 1;
        stride * STRIDE + text[offsets[stride]..offset].count_characters()
    }
}

#[inline]
fn extend(offsets: &mut Vec<usize>, bytes: &[u8]) {
    let last = offsets[offsets.len() - 1];
    offsets.push(step_forward(bytes, last, STRIDE));
}
