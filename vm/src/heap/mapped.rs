//! Mappings that count as memory without holding anything: reserved stacks, and data that has been read.

use std::cell::Cell;

use rustix::process::{Resource, getrlimit};

use super::Global;

const PAGE: usize = 4 << 10;
/// What is still in use gets mapped again, so the heap must grow by this much between two tries.
const GROWTH: usize = 1 << 20;

static DATA: Global<Cell<&[u8]>> = Global::new(Cell::new(&[]));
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

/// Has data that is mostly read once unmapped now and then.
///
/// # Safety
/// The data is in a read-only part of the executable.
pub unsafe fn unmap_as_heap_grows(data: &'static [u8]) {
    DATA.set(data);
}

pub(super) fn make_way_for(heap: usize) {
    let data = DATA.get().as_ptr_range();
    let start = data.start.addr().next_multiple_of(PAGE);
    let end = data.end.addr() / PAGE * PAGE;
    if start < end && heap > NEXT_TRY.get() {
        NEXT_TRY.set(heap + GROWTH);
        // SAFETY: these pages were never written, so the next read gets the same bytes from the file.
        unsafe { libc::madvise(start as *mut libc::c_void, end - start, libc::MADV_DONTNEED) };
    }
}
