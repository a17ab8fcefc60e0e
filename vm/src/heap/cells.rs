//! The allocator of object cells.
//!
//! Free cells are chained per size, so that machine code can allocate with two loads and a store.
//! Freeing is as quick, since it does not look at the cell's slab. Now and then the free lists are
//! *settled*: each cell goes back to its slab, and an empty slab goes back to the quarry, where it
//! serves any size.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

use hashbrown::HashSet;

pub use super::slab::FreeCell;
use super::slab::{Role, Slab, SlabList};
use super::stress::Stress;
use super::{Generation, Global, Header, Late, ledger, pacing};

pub const MAX_SLAB_CELL: usize = 256;
const SIZES: usize = MAX_SLAB_CELL / 8 + 1;

/// The heap grows by this many slabs before it looks for empty ones.
const GROWTH_BETWEEN_SETTLINGS: usize = 16;

/// A slab is handed out once this part of it is free. Collecting a fuller one would cost too much
/// for each new object.
const LEAST_ROOM: usize = 8;

static FREE_LISTS: Global<[Cell<*mut FreeCell>; SIZES]> =
    Global::new([const { Cell::new(null_mut()) }; SIZES]);

struct Stock {
    slabs: SlabList,
    young_slabs: SlabList,
    roomy_slabs: [SlabList; SIZES],
    grown_since_settling: usize,
    /// The cells that are in no slab.
    separate: HashSet<NonNull<Header>>,
    young_separate: HashSet<NonNull<Header>>,
}

impl Default for Stock {
    fn default() -> Self {
        Self {
            slabs: SlabList::new(Role::Existing),
            young_slabs: SlabList::new(Role::Young),
            roomy_slabs: [const { SlabList::new(Role::Roomy) }; _],
            grown_since_settling: 0,
            separate: HashSet::new(),
            young_separate: HashSet::new(),
        }
    }
}

static STOCK: Late<Stock> = Late::new();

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
    // SAFETY: a free list holds only free cells.
    free_list(size).set(unsafe { cell.as_ref().next });
    cell.cast()
}

/// Fills the free list of this size, which is empty, and gives its head.
///
/// # Safety
/// `size` is from [`cell_size`], and is at most [`MAX_SLAB_CELL`].
#[cold]
pub unsafe extern "C" fn refill(size: usize) -> NonNull<FreeCell> {
    if WITHOUT_SLABS.is_on() {
        pacing::hasten(STOCK.borrow().separate.len());
        let cell = allocate_separate(size).cast();
        // SAFETY: the cell is new, and no smaller than a free one.
        unsafe { cell.write(FreeCell::before(null_mut())) };
        return cell;
    }
    let mut stock = STOCK.borrow_mut();
    if ledger::is_open() {
        let cell = ledger::off_the_record(|| stock.take_one(size));
        ledger::note_allocation(cell.addr().get(), size);
        return cell;
    }
    let slab = stock.hand_out(size);
    pacing::note_cells(slab.stored());
    free_list(size).set(slab.take_store());
    NonNull::new(free_list(size).get()).expect("the slab had room")
}

impl Stock {
    fn grow(&mut self, size: usize) -> Slab {
        self.grown_since_settling += 1;
        if self.grown_since_settling == GROWTH_BETWEEN_SETTLINGS {
            self.settle();
        }
        let slab = Slab::new(size);
        self.slabs.insert(slab);
        slab
    }

    /// It walks only the cells that were freed or handed out since it last did.
    fn settle(&mut self) {
        self.grown_since_settling = 0;
        let mut returned = 0;
        for (list, size) in FREE_LISTS.iter().zip((0..).step_by(8)) {
            let mut next = list.replace(null_mut());
            while let Some(cell) = NonNull::new(next) {
                returned += 1;
                // SAFETY: a free list holds only free cells of slabs, of its own size.
                unsafe {
                    next = cell.as_ref().next;
                    self.take_back(cell, size);
                }
            }
        }
        pacing::note_cells_returned(returned);
    }

    /// # Safety
    /// The cell is a slab's, has this size, is free, and is in no free list.
    #[inline(always)]
    unsafe fn take_back(&mut self, cell: NonNull<FreeCell>, size: usize) {
        // SAFETY: the caller's promise.
        let slab = unsafe {
            let slab = Slab::of(cell);
            slab.store(cell);
            slab
        };
        let roomy_slabs = &mut self.roomy_slabs[size / 8];
        if slab.stored() == slab.capacity() {
            roomy_slabs.remove(slab);
            self.young_slabs.remove(slab);
            self.slabs.remove(slab);
            // SAFETY: all of its cells are in its store, and it has left every list.
            unsafe { slab.release() };
        } else if slab.stored() == slab.capacity() / LEAST_ROOM {
            roomy_slabs.insert(slab);
        }
    }

    /// A slab with room, which is about to be allocated from.
    fn hand_out(&mut self, size: usize) -> Slab {
        let slab = match self.roomy_slabs[size / 8].pop() {
            Some(slab) => slab,
            None => self.grow(size),
        };
        self.young_slabs.insert(slab);
        slab
    }

    /// One cell, which leaves its free list empty.
    fn take_one(&mut self, size: usize) -> NonNull<FreeCell> {
        let slab = self.hand_out(size);
        let cell = slab.take_one().expect("the slab had room");
        if slab.stored() > 0 {
            self.roomy_slabs[size / 8].insert(slab);
        }
        pacing::note_cells(1);
        cell
    }
}

pub(super) fn settle() {
    STOCK.borrow_mut().settle();
}

#[cold]
fn allocate_separate(size: usize) -> NonNull<Header> {
    // SAFETY: the size is not zero.
    let block = NonNull::new(unsafe { alloc(layout(size)) });
    let cell = block
        .unwrap_or_else(|| handle_alloc_error(layout(size)))
        .cast();
    let mut stock = STOCK.borrow_mut();
    stock.separate.insert(cell);
    stock.young_separate.insert(cell);
    pacing::note_cells(1);
    cell
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, 8).expect("callers bound the size")
}

/// # Safety
/// The cell came from [`allocate`] with this size, and nothing will use it again.
#[inline(always)]
pub(super) unsafe fn free(cell: NonNull<Header>, size: usize) {
    // SAFETY: by the caller's promise, the cell is ours and has this size.
    unsafe {
        if size > MAX_SLAB_CELL || WITHOUT_SLABS.union(Stress::LEDGER).is_on() {
            return free_slowly(cell, size);
        }
        let next = free_list(size).replace(cell.as_ptr().cast());
        cell.cast().write(FreeCell::before(next));
    }
}

/// # Safety
/// As for [`free`].
#[cold]
unsafe fn free_slowly(cell: NonNull<Header>, size: usize) {
    let mut stock = STOCK.borrow_mut();
    if size <= MAX_SLAB_CELL && !WITHOUT_SLABS.is_on() {
        ledger::note_release(cell.addr().get());
        pacing::note_cells_returned(1);
        // SAFETY: the caller's promise, and such a cell is a slab's.
        return ledger::off_the_record(|| unsafe { stock.take_back(cell.cast(), size) });
    }
    stock.separate.remove(&cell);
    if stock.young_separate.remove(&cell) {
        pacing::note_cells_returned(1);
    }
    // SAFETY: `allocate_separate` made it with this layout.
    unsafe { dealloc(cell.as_ptr().cast(), layout(size)) };
}

impl Stock {
    fn of(&self, generation: Generation) -> (&[Slab], &HashSet<NonNull<Header>>) {
        match generation {
            Generation::Young => (self.young_slabs.slabs(), &self.young_separate),
            Generation::All => (self.slabs.slabs(), &self.separate),
        }
    }
}

/// How many cells there are, free or not.
pub(super) fn count(generation: Generation) -> usize {
    let stock = STOCK.borrow();
    let (slabs, separate) = stock.of(generation);
    let in_slabs: usize = slabs.iter().map(|slab| slab.capacity()).sum();
    in_slabs + separate.len()
}

/// Visits every object. `visit` must not allocate or free any.
pub(super) fn for_each_object(generation: Generation, mut visit: impl FnMut(NonNull<Header>)) {
    let stock = STOCK.borrow();
    let (slabs, separate) = stock.of(generation);
    for slab in slabs {
        slab.for_each_object(&mut visit);
    }
    for &cell in separate {
        visit(cell);
    }
}

/// Makes every object old.
pub(super) fn age() {
    let mut stock = STOCK.borrow_mut();
    while stock.young_slabs.pop().is_some() {}
    stock.young_separate = HashSet::new();
}

/// Has the next collection look at this object again.
pub(super) fn keep_young(object: &Header) {
    let cell = NonNull::from(object);
    let mut stock = STOCK.borrow_mut();
    if stock.separate.contains(&cell) {
        stock.young_separate.insert(cell);
    } else {
        // SAFETY: an object that is not separate is in a slab.
        stock.young_slabs.insert(unsafe { Slab::of(cell) });
    }
}
