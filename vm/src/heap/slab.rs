//! A slab is an aligned block of cells of one size, so the address of a cell leads to its slab.

use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

use super::{Header, quarry};

pub(super) const SLAB_BYTES: usize = 16 << 10;

/// It has shape 0, which lets the collector find every object by walking the slabs.
#[repr(C)]
pub struct FreeCell {
    header: Header,
    pub(super) next: *mut FreeCell,
}

impl FreeCell {
    #[inline(always)]
    pub(super) fn before(next: *mut Self) -> Self {
        Self {
            header: Header::free(),
            next,
        }
    }
}

/// The lists that a slab can be in.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Existing,
    /// It has enough cells in store to be worth handing out.
    Roomy,
    /// It has been handed out since the last collection.
    Young,
}

const NOT_LISTED: u32 = u32::MAX;

#[repr(C)]
struct SlabHeader {
    /// The free cells that are in no free list.
    store: Cell<*mut FreeCell>,
    stored: Cell<u32>,
    cell_size: u16,
    capacity: u16,
    /// Its place in the list of each role.
    places: [Cell<u32>; 3],
    /// What the quarry knows it by.
    number: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Slab(NonNull<SlabHeader>);

impl Slab {
    /// All of its cells are in store.
    pub fn new(cell_size: usize) -> Self {
        let (room, number) = quarry::take();
        let slab = Self(room.cast());
        let capacity = (SLAB_BYTES - size_of::<SlabHeader>()) / cell_size;
        let mut first = null_mut();
        for index in (0..capacity).rev() {
            let cell = slab.cell(index, cell_size).cast();
            // SAFETY: the cell lies within the new block, and nothing else refers to it.
            unsafe { cell.write(FreeCell::before(first)) };
            first = cell.as_ptr();
        }
        let header = SlabHeader {
            store: Cell::new(first),
            stored: Cell::new(capacity as u32),
            cell_size: cell_size as u16,
            capacity: capacity as u16,
            places: [const { Cell::new(NOT_LISTED) }; _],
            number,
        };
        // SAFETY: the block starts with room for it.
        unsafe { slab.0.write(header) };
        slab
    }

    /// # Safety
    /// The cell is one of a slab's.
    pub unsafe fn of<T>(cell: NonNull<T>) -> Self {
        let offset = cell.addr().get() % SLAB_BYTES;
        // SAFETY: the caller's promise, and slabs are aligned to their size.
        Self(unsafe { cell.byte_sub(offset) }.cast())
    }

    /// # Safety
    /// It is empty and in no list, and no handle to it is used again.
    pub unsafe fn release(self) {
        // SAFETY: `new` took it with this number.
        unsafe { quarry::give_back(self.0.cast(), self.header().number) };
    }

    fn header(&self) -> &SlabHeader {
        // SAFETY: no handle is used after `release`.
        unsafe { self.0.as_ref() }
    }

    fn cell(self, index: usize, cell_size: usize) -> NonNull<Header> {
        // SAFETY: callers ask only for cells that the slab has.
        unsafe { self.0.add(1).byte_add(index * cell_size) }.cast()
    }

    pub fn capacity(self) -> usize {
        self.header().capacity as usize
    }

    pub fn stored(self) -> usize {
        self.header().stored.get() as usize
    }

    /// # Safety
    /// The cell is free, is this slab's, and has just left its free list.
    pub unsafe fn store(self, cell: NonNull<FreeCell>) {
        let header = self.header();
        // SAFETY: the caller's promise.
        unsafe { cell.write(FreeCell::before(header.store.replace(cell.as_ptr()))) };
        header.stored.update(|count| count + 1);
    }

    /// Gives up one of its stored cells, as a chain of that alone.
    pub fn take_one(self) -> Option<NonNull<FreeCell>> {
        let header = self.header();
        let cell = NonNull::new(header.store.get())?;
        // SAFETY: the store holds only free cells, which nothing else refers to.
        let rest = unsafe { cell.replace(FreeCell::before(null_mut())).next };
        header.store.set(rest);
        header.stored.update(|count| count - 1);
        Some(cell)
    }

    /// Gives up the chain of its stored cells.
    pub fn take_store(self) -> *mut FreeCell {
        self.header().stored.set(0);
        self.header().store.replace(null_mut())
    }

    #[inline(always)]
    pub fn for_each_object(self, visit: &mut impl FnMut(NonNull<Header>)) {
        let cell_size = self.header().cell_size as usize;
        for index in 0..self.capacity() {
            let cell = self.cell(index, cell_size);
            // SAFETY: a cell starts with a header whether it is free or not.
            if !unsafe { cell.as_ref() }.is_free() {
                visit(cell);
            }
        }
    }
}

/// Slabs, any of which can be taken out at once.
pub(super) struct SlabList {
    role: Role,
    slabs: Vec<Slab>,
}

impl SlabList {
    pub const fn new(role: Role) -> Self {
        Self {
            role,
            slabs: Vec::new(),
        }
    }

    pub fn slabs(&self) -> &[Slab] {
        &self.slabs
    }

    fn place_of<'a>(&self, slab: &'a Slab) -> &'a Cell<u32> {
        &slab.header().places[self.role as usize]
    }

    pub fn insert(&mut self, slab: Slab) {
        if self.place_of(&slab).get() == NOT_LISTED {
            self.place_of(&slab).set(self.slabs.len() as u32);
            self.slabs.push(slab);
        }
    }

    pub fn remove(&mut self, slab: Slab) {
        let place = self.place_of(&slab).replace(NOT_LISTED);
        if place == NOT_LISTED {
            return;
        }
        self.slabs.swap_remove(place as usize);
        if let Some(moved) = self.slabs.get(place as usize) {
            self.place_of(moved).set(place);
        }
    }

    pub fn pop(&mut self) -> Option<Slab> {
        let last = *self.slabs.last()?;
        self.remove(last);
        Some(last)
    }
}
