//! How an exit stops a run, until a side trace is attached to it.

use minipy_tier2::TRANSFER;
use smallvec::SmallVec;

use crate::emit::{SAVED, SPILLED};
use crate::registers::Location;

/// The jumps to one exit that have its values in the same places.
pub(crate) struct Stub {
    /// The address of the exit's link.
    pub link: usize,
    pub locations: Box<[Location]>,
    /// The address just past each jump.
    pub jumps: SmallVec<[usize; 2]>,
}

/// Those of one exit. They are boxed because code holds their addresses.
pub(crate) type Stubs = SmallVec<[Box<Stub>; 1]>;

/// Gathers the exit's values, and gives the link to stop with.
///
/// # Safety
/// `frame` is the native frame, in which every register has just been saved.
pub(crate) unsafe extern "C" fn gather(stub: &Stub, frame: *const u64) -> usize {
    // SAFETY: the caller's promise; the frame has a word for each register and for each slot.
    let read =
        |area: i32, index: usize| unsafe { frame.byte_offset(area as isize).add(index).read() };
    for (cell, &location) in TRANSFER.iter().zip(&stub.locations) {
        cell.set(match location {
            Location::Register(register) => read(SAVED, register.into()),
            Location::Spilled(slot) => read(SPILLED, slot),
            Location::Constant(bits) => bits as u64,
        });
    }
    stub.link
}
