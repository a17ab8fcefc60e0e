//! The callers that are waiting for compiled code to return, and whose frames have not been written out.
//!
//! Each `Call` pushes a record, and pops it when the callee returns:
//!
//! ```text
//! [the exit's link | the record's words] [the exit's values…] [whatever the back end needs…]
//! ```
//!
//! A run that stops leaves its records here. It cannot stop in a step meanwhile, nor let another
//! thread run, so one stack serves all.

use std::cell::Cell;

use minipy_vm::Global;

use crate::backend::ExitLink;

pub(crate) const MAX_PENDING_CALLS: usize = 1024;
pub const MAX_RECORD_WORDS: usize = 128;
/// Where in its first word a record has its size. No address has bits so high.
const SIZE_SHIFT: u32 = 56;

static WORDS: Global<[Cell<u64>; MAX_PENDING_CALLS * MAX_RECORD_WORDS]> =
    Global::new([const { Cell::new(0) }; _]);
/// How many bytes are in use.
static HEIGHT: Global<Cell<usize>> = Global::new(Cell::new(0));

pub fn bottom_address() -> usize {
    WORDS.as_ptr().addr()
}

pub fn height_address() -> usize {
    HEIGHT.as_ptr().addr()
}

/// The first word of a record.
pub fn header(link: *const ExitLink, words: usize) -> u64 {
    link.addr() as u64 | (words as u64) << SIZE_SHIFT
}

/// Gives what pops the record.
pub(crate) fn push(link: *const ExitLink, values: &[i64]) -> impl FnOnce() + use<> {
    let height = HEIGHT.get();
    let record = &WORDS[height / size_of::<u64>()..][..1 + values.len()];
    record[0].set(header(link, record.len()));
    for (word, value) in record[1..].iter().zip(values) {
        word.set(value.cast_unsigned());
    }
    HEIGHT.set(height + size_of_val(record));
    move || HEIGHT.set(height)
}

/// Empties the stack. Gives the address of each record's link, and its values, from the outermost.
pub(crate) fn drain() -> impl Iterator<Item = (usize, &'static [Cell<u64>])> {
    let mut rest = &WORDS[..HEIGHT.take() / size_of::<u64>()];
    std::iter::from_fn(move || {
        let header = rest.first()?.get();
        let record = rest.split_off(..(header >> SIZE_SHIFT) as usize)?;
        Some((header as usize & ((1 << SIZE_SHIFT) - 1), &record[1..]))
    })
}
