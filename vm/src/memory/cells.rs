//! The allocator of object cells.
//!
//! A slab holds cells of one size, and free cells are chained per size, so that machine code can
//! allocate with two loads and a store. A free cell has shape 0, which lets the collector find
//! every object by walking the slabs.

use std::alloc::{GlobalAlloc, Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::HashSet;
use mimalloc::MiMalloc;

use crate::object::Header;
use crate::poll::{self, Request};
use crate::{Global, Late};

pub const MAX_SLAB_CELL: usize = 256;
const SLAB_BYTES: usize = 16 << 10;

#[repr(C)]
pub struct FreeCell {
    header: Header,
    next: *mut FreeCell,
}

static FREE_LISTS: Global<[Cell<*mut FreeCell>; MAX_SLAB_CELL / 8 + 1]> =
    Global::new([const { Cell::new(null_mut()) }; MAX_SLAB_CELL / 8 + 1]);
/// Each slab's start and cell size.
static SLABS: Late<Vec<(NonNull<u8>, usize)>> = Late::new();
static OVERSIZED: Late<HashSet<NonNull<Header>>> = Late::new();

#[inline(always)]
pub const fn cell_size(bytes: usize) -> usize {
    if bytes < size_of::<FreeCell>() { size_of::<FreeCell>() } else { bytes.next_multiple_of(8) }
}

#[inline(always)]
pub fn free_list(size: usize) -> &'static Cell<*mut FreeCell> {
    &FREE_LISTS[size / 8]
}

/// An uninitialized cell. `size` is from [`cell_size`].
#[inline(always)]
pub fn allocate(size: usize) -> NonNull<Header> {
    if size > MAX_SLAB_CELL {
        return allocate_oversized(size);
    }
    let cell = NonNull::new(free_list(size).get()).unwrap_or_else(|| refill(size));
    // SAFETY: a free list holds only free cells, which `refill` or `free` initialized.
    free_list(size).set(unsafe { cell.as_ref().next });
    cell.cast()
}

/// Chains a new slab's cells into the free list of this size, which is empty, and gives its head.
#[cold]
pub extern "C" fn refill(size: usize) -> NonNull<FreeCell> {
    let slab = raw_allocate(SLAB_BYTES);
    SLABS.borrow_mut().push((slab, size));
    for index in (0..SLAB_BYTES / size).rev() {
        // SAFETY: the cell lies within the new slab, and nothing else refers to it.
        unsafe { free(slab.add(index * size).cast(), size) };
    }
    slab.cast()
}

#[cold]
fn allocate_oversized(size: usize) -> NonNull<Header> {
    let cell = raw_allocate(size).cast();
    OVERSIZED.borrow_mut().insert(cell);
    cell
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, 8).expect("callers bound the size")
}

fn raw_allocate(size: usize) -> NonNull<u8> {
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc(layout(size)) }).unwrap_or_else(|| handle_alloc_error(layout(size)))
}

/// # Safety
/// The cell came from [`allocate`] with this size, and nothing will use it again.
#[inline(always)]
pub(crate) unsafe fn free(cell: NonNull<Header>, size: usize) {
    // SAFETY: by the caller's promise, the cell is ours and has this size.
    unsafe {
        if size > MAX_SLAB_CELL {
            return free_oversized(cell, size);
        }
        let next = free_list(size).replace(cell.as_ptr().cast());
        cell.cast().write(FreeCell { header: Header::FREE, next });
    }
}

/// # Safety
/// As for [`free`].
#[cold]
unsafe fn free_oversized(cell: NonNull<Header>, size: usize) {
    OVERSIZED.borrow_mut().remove(&cell);
    // SAFETY: `allocate_oversized` made it with this layout.
    unsafe { dealloc(cell.as_ptr().cast(), layout(size)) };
}

/// Visits every object. `visit` must not allocate or free any.
pub(super) fn for_each_object(mut visit: impl FnMut(NonNull<Header>)) {
    for &(slab, size) in SLABS.borrow().iter() {
        for index in 0..SLAB_BYTES / size {
            // SAFETY: the cell lies within the slab, and starts with a header whether free or not.
            let (cell, is_free) = unsafe {
                let cell = slab.add(index * size).cast::<Header>();
                (cell, cell.as_ref().is_free())
            };
            if !is_free {
                visit(cell);
            }
        }
    }
    OVERSIZED.borrow().iter().copied().for_each(visit);
}

/// mimalloc, counting large blocks (slabs among them) so that growth can ask for a collection.
pub struct Allocator;

const COUNTED_BLOCK: usize = 1 << 10;
const FIRST_COLLECTION: usize = 4 << 20;
static COUNTED_BYTES: AtomicUsize = AtomicUsize::new(0);
static NEXT_COLLECTION: AtomicUsize = AtomicUsize::new(FIRST_COLLECTION);

/// Waiting for the heap to grow by a factor keeps the total cost of collecting linear.
/// The factor is smaller while that is cheap, and while collections find garbage.
pub(super) fn schedule_collection(freed: usize, kept: usize) {
    const SMALL_HEAP: usize = 16 << 20;
    let bytes = COUNTED_BYTES.load(Relaxed);
    let next = match freed {
        _ if freed > kept / 2 => bytes + SLAB_BYTES,
        _ if freed > kept / 8 => bytes + bytes / 4,
        _ => bytes * if bytes < SMALL_HEAP { 2 } else { 3 },
    };
    NEXT_COLLECTION.store(next.max(FIRST_COLLECTION), Relaxed);
}

#[inline(always)]
fn count(freed: usize, allocated: usize) {
    if freed >= COUNTED_BLOCK {
        COUNTED_BYTES.fetch_sub(freed, Relaxed);
    }
    if allocated >= COUNTED_BLOCK && COUNTED_BYTES.fetch_add(allocated, Relaxed) > NEXT_COLLECTION.load(Relaxed) {
        poll::request(Request::COLLECT);
    }
}

// SAFETY: every call goes to mimalloc unchanged.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps `GlobalAlloc`'s contract.
        let block = unsafe { MiMalloc.alloc(layout) };
        count(0, if block.is_null() { 0 } else { layout.size() });
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        let moved = unsafe { MiMalloc.realloc(block, layout, size) };
        if !moved.is_null() {
            count(layout.size(), size);
        }
        moved
    }
}
