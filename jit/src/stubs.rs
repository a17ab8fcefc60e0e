//! How an exit stops a run, until a side trace is attached to it.

use std::cell::Cell;

use minipy_tier2::TRANSFER;
use smallvec::SmallVec;

use crate::machine::{Location, save_offset, spill_offset};

/// The jumps to one exit that have its values in the same places.
pub struct Stub {
    /// The address of the exit's link.
    pub link: usize,
    pub locations: Box<[Location]>,
    /// The address just past each jump.
    pub jump_ends: SmallVec<[usize; 2]>,
    /// How many more times a `Countdown` passes it by.
    pub countdown: Cell<i64>,
}

/// Those of one exit. They are boxed because code holds their addresses.
pub type Stubs = SmallVec<[Box<Stub>; 1]>;

/// Gathers the exit's values, and gives the link to stop with.
///
/// # Safety
/// `frame` is the native frame, in which every register has just been saved.
pub unsafe extern "C" fn gather(stub: &Stub, frame: *const u64) -> usize {
    // SAFETY: the caller's promise; the frame has a word for each register and for each slot.
    let read = |offset: i32| unsafe { frame.byte_offset(offset as isize).read() };
    for (cell, &location) in TRANSFER.iter().zip(&stub.locations) {
        cell.set(match location {
            Location::Register(register) => read(save_offset(register)),
            Location::Spilled(slot) => read(spill_offset(slot)),
            Location::Constant(bits) => bits.cast_unsigned(),
        });
    }
    stub.link
}
