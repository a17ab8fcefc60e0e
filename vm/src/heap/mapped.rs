//! Data in the executable that is mostly read once, but counts as memory for as long as it stays mapped.

use std::cell::Cell;

use super::Global;

const PAGE: usize = 4 << 10;
/// What is still in use gets mapped again, so the heap must grow by this much between two tries.
const GROWTH: usize = 1 << 20;

static DATA: Global<Cell<&[u8]>> = Global::new(Cell::new(&[]));
static NEXT_TRY: Global<Cell<usize>> = Global::new(Cell::new(0));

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
