//! Telling the system which pages to map: those that the heap is about to use, and not reserved stacks,
//! or the parts of the executable that were needed only for a while.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use rustix::process::{Resource, getrlimit};

use super::Global;

const PAGE: usize = 4 << 10;
/// What is still in use gets mapped again, so between two tries the heap must grow by this much, and by
/// one part in so many.
const LEAST_GROWTH: usize = 1 << 20;
const PARTS_PER_GROWTH: usize = 8;

static NEXT_TRY: Global<Cell<usize>> = Global::new(Cell::new(0));

/// How much to reserve for one of the few regions that would like `wanted` bytes. It is less under a
/// `ulimit`, which counts what is only reserved.
pub fn share_of_address_space(wanted: usize) -> usize {
    const SHARES: u64 = 16;
    const LEAST: usize = 4 << 20;

    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    let limit = limits.into_iter().flatten().min().unwrap_or(u64::MAX);
    let share = (limit / SHARES) as usize / PAGE * PAGE;
    wanted.min(share.max(LEAST))
}

/// Asks for the pages of a block together, which takes a third less time than a fault for each.
pub(super) fn map_ahead(block: NonNull<u8>, size: usize) {
    // SAFETY: it changes no byte. Where it fails, the pages come by faults after all.
    unsafe { libc::madvise(block.as_ptr().cast(), size, libc::MADV_POPULATE_WRITE) };
}

/// # Safety
/// These are whole pages of the caller's, whose contents it does not need.
pub(super) unsafe fn discard(start: NonNull<u8>, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(start.as_ptr().cast(), size, libc::MADV_DONTNEED) };
}

/// Unmaps the executable's code and constants now and then. Importing touches much of both just once.
pub(super) fn make_way_for(heap: usize) {
    if heap > NEXT_TRY.get() {
        NEXT_TRY.set(heap + LEAST_GROWTH.max(heap / PARTS_PER_GROWTH));
        // SAFETY: the callback has the signature that this asks for, and ignores the last argument.
        unsafe { libc::dl_iterate_phdr(Some(unmap_executable), std::ptr::null_mut()) };
    }
}

/// The first object that the loader lists is the executable, and a result other than zero ends the list.
unsafe extern "C" fn unmap_executable(
    object: *mut libc::dl_phdr_info,
    _size: usize,
    _data: *mut c_void,
) -> c_int {
    // SAFETY: the loader passes a description of an object, with that many segments.
    let (base, segments) = unsafe {
        let object = &*object;
        let segments = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
        (object.dlpi_addr, segments)
    };
    for segment in segments {
        let address = (base + segment.p_vaddr) as usize;
        let start = address.next_multiple_of(PAGE);
        let end = (address + segment.p_filesz as usize) / PAGE * PAGE;
        if segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0 && start < end {
            // SAFETY: these pages were never written, so the next use gets the same bytes from the file.
            unsafe { libc::madvise(start as *mut c_void, end - start, libc::MADV_DONTNEED) };
        }
    }
    1
}
