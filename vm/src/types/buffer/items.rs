//! Moving items of one, two, four or eight bytes about.

#![forbid(unsafe_code)]

use std::ops::Range as Span;

use crate::heap::ensure_room;
use crate::prelude::*;

/// The bytes of the items in a range whose step is one.
pub(super) fn span_of(range: &Range, size: usize) -> Span<usize> {
    let start = range.start as usize * size;
    start..start + range.length() * size
}

/// Calls a function with the size of an item as its constant, so that moving one is an instruction.
macro_rules! by_item_size {
    ($size:expr, $function:ident $arguments:tt) => {
        match $size {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            4 => $function::<4> $arguments,
            _ => $function::<8> $arguments,
        }
    };
}

pub(super) fn scatter(bytes: &mut [u8], range: Range, size: usize, new: &[u8]) {
    fn sized<const SIZE: usize>(bytes: &mut [u8], range: Range, new: &[u8]) {
        let (items, _) = bytes.as_chunks_mut::<SIZE>();
        for (index, &item) in range.indices().zip(new.as_chunks().0) {
            items[index] = item;
        }
    }
    by_item_size!(size, sized(bytes, range, new));
}

/// The items that `bounds` selects, each `size` bytes long.
#[inline]
pub(crate) fn select_items(bytes: &[u8], bounds: Bounds, size: usize) -> PyResult<Vec<u8>> {
    fn gather<const SIZE: usize>(bytes: &[u8], range: Range) -> Vec<u8> {
        let (items, _) = bytes.as_chunks::<SIZE>();
        let picked: Vec<_> = range.indices().map(|index| items[index]).collect();
        picked.into_flattened()
    }

    let range = bounds.within(bytes.len() >> size.ilog2());
    if range.step == 1 {
        return copy_bytes(&bytes[span_of(&range, size)]);
    }
    if range.step == -1 && range.length() > 0 {
        let span = (range.stop + 1) as usize * size..(range.start + 1) as usize * size;
        let mut items = copy_bytes(&bytes[span])?;
        reverse_items(&mut items, size);
        return Ok(items);
    }
    ensure_room(range.length() * size)?;
    Ok(by_item_size!(size, gather(bytes, range)))
}

pub(crate) fn reverse_items(bytes: &mut [u8], size: usize) {
    fn sized<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.reverse();
    }
    if size == 1 {
        return reverse_bytes(bytes);
    }
    by_item_size!(size, sized(bytes));
}

/// Words are swapped, since the processors that this is built for cannot shuffle a vector of bytes.
fn reverse_bytes(bytes: &mut [u8]) {
    const WORD: usize = size_of::<u64>();
    let reversed = |word: [u8; WORD]| u64::from_le_bytes(word).to_be_bytes();

    let outer = bytes.len() / (2 * WORD) * WORD;
    let (front, rest) = bytes.split_at_mut(outer);
    let (middle, back) = rest.split_at_mut(rest.len() - outer);
    let backward = back.as_chunks_mut().0.iter_mut().rev();
    for (early, late) in front.as_chunks_mut().0.iter_mut().zip(backward) {
        (*early, *late) = (reversed(*late), reversed(*early));
    }
    middle.reverse();
}

/// Reverses the bytes of each item.
pub(crate) fn swap_bytes(bytes: &mut [u8], size: usize) {
    fn sized<const SIZE: usize>(bytes: &mut [u8]) {
        for item in bytes.as_chunks_mut::<SIZE>().0 {
            item.reverse();
        }
    }
    by_item_size!(size, sized(bytes));
}
