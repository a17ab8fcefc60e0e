//! The allocator of object cells.
//!
//! A slab holds cells of one size, and free cells are chained per size, so that machine code can
//! allocate with two loads and a store. A free cell has shape 0, which lets the collector find
//! every object by walking the slabs.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

use hashbrown::HashSet;

use super::stress::Stress;
use super::{Global, Header, Late};

pub const MAX_SLAB_CELL: usize = 256;
pub(super) const SLAB_BYTES: usize = 16 << 10;

#[repr(C)]
pub struct FreeCell {
    header: Header,
    next: *mut FreeCell,
}

static FREE_LISTS: Global<[Cell<*mut FreeCell>; MAX_SLAB_CELL / 8 + 1]> =
    Global::new([const { Cell::new(null_mut()) }; MAX_SLAB_CELL / 8 + 1]);
/// Each slab's start and cell size.
static SLABS: Late<Vec<(NonNull<u8>, usize)>> = Late::new();
/// The cells that are in no slab.
static SEPARATE: Late<HashSet<NonNull<Header>>> = Late::new();
/// Under these, the free lists stay empty, so that every allocation comes to `refill`.
const WITHOUT_SLABS: Stress = Stress::MALLOC
    .union(Stress::COLLECT)
    .union(Stress::COLLECT_OFTEN);

#[inline(always)]
pub const fn cell_size(bytes: usize) -> usize {
    if bytes < size_of::<FreeCell>() {
        size_of::<FreeCell>()
    } else {
        bytes.next_multiple_of(8)
    }
}

#[inline(always)]
fn free_list(size: usize) -> &'static Cell<*mut FreeCell> {
    &FREE_LISTS[size / 8]
}

/// Where machine code finds the first free cell of this size.
pub fn free_list_address(size: usize) -> usize {
    free_list(size).as_ptr() as usize
}

/// An uninitialized cell. `size` is from [`cell_size`].
#[inline(always)]
pub fn allocate(size: usize) -> NonNull<Header> {
    if size > MAX_SLAB_CELL {
        return allocate_separate(size);
    }
    let cell = match NonNull::new(free_list(size).get()) {
        Some(cell) => cell,
        // SAFETY: the callers have the size from `cell_size`, and a large one has left above.
        None => unsafe { refill(size) },
    };
    // SAFETY: a free list holds only free cells, which `refill` or `free` initialized.
    free_list(size).set(unsafe { cell.as_ref().next });
    cell.cast()
}

/// Chains a new slab's cells into the free list of this size, which is empty, and gives its head.
///
/// # Safety
/// `size` is from [`cell_size`], and is at most [`MAX_SLAB_CELL`].
#[cold]
pub unsafe extern "C" fn refill(size: usize) -> NonNull<FreeCell> {
    if WITHOUT_SLABS.is_on() {
        super::collector::hasten(SEPARATE.borrow().len());
        let cell = allocate_separate(size).cast();
        // SAFETY: the cell is new, and no smaller than a free one.
        unsafe {
            cell.write(FreeCell {
                header: Header::free(),
                next: null_mut(),
            })
        };
        return cell;
    }
    let slab = raw_allocate(SLAB_BYTES);
    SLABS.borrow_mut().push((slab, size));
    for index in (0..SLAB_BYTES / size).rev() {
        // SAFETY: the cell lies within the new slab, and nothing else refers to it.
        unsafe { free(slab.add(index * size).cast(), size) };
    }
    slab.cast()
}

#[cold]
fn allocate_separate(size: usize) -> NonNull<Header> {
    let cell = raw_allocate(size).cast();
    SEPARATE.borrow_mut().insert(cell);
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
pub(super) unsafe fn free(cell: NonNull<Header>, size: usize) {
    // SAFETY: by the caller's promise, the cell is ours and has this size.
    unsafe {
        if size > MAX_SLAB_CELL || WITHOUT_SLABS.is_on() {
            return free_separate(cell, size);
        }
        let next = free_list(size).replace(cell.as_ptr().cast());
        cell.cast().write(FreeCell {
            header: Header::free(),
            next,
        });
    }
}

/// # Safety
/// As for [`free`].
#[cold]
unsafe fn free_separate(cell: NonNull<Header>, size: usize) {
    SEPARATE.borrow_mut().remove(&cell);
    // SAFETY: `allocate_separate` made it with this layout.
    unsafe { dealloc(cell.as_ptr().cast(), layout(size)) };
}

/// How many cells there are, free or not.
pub(super) fn count() -> usize {
    let slabs = SLABS.borrow();
    let in_slabs: usize = slabs.iter().map(|&(_, size)| SLAB_BYTES / size).sum();
    in_slabs + SEPARATE.borrow().len()
}

/// Visits every object. `visit` must not allocate or free any.
pub(super) fn for_each_object(mut visit: impl FnMut(NonNull<Header>)) {
    for &(slab, size) in SLABS.borrow().iter() {
        for index in 0..SLAB_BYTES / size {
            // SAFETY: the cell lies within the slab, and starts with a header whether free or not.
            let header = unsafe { slab.add(index * size).cast::<Header>().as_ref() };
            if !header.is_free() {
                visit(header.into());
            }
        }
    }
    for &cell in SEPARATE.borrow().iter() {
        visit(cell);
    }
}
