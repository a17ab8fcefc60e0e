//! A list's items: a `Vec` taken apart, so that machine code knows where its fields are.

#![expect(unsafe_code, reason = "it owns the representation of a list")]

use std::cell::Cell;
use std::mem::{ManuallyDrop, offset_of};

use crate::Thread;
use crate::heap::{Traverse, Value, Visit, pool};

#[repr(C)]
pub(super) struct Items {
    start: Cell<*mut Value>,
    length: Cell<usize>,
    capacity: Cell<usize>,
}

impl Items {
    pub const START_OFFSET: usize = offset_of!(Self, start);
    pub const LENGTH_OFFSET: usize = offset_of!(Self, length);
    pub const CAPACITY_OFFSET: usize = offset_of!(Self, capacity);

    #[inline]
    pub fn new(items: Vec<Value>) -> Self {
        let mut items = ManuallyDrop::new(items);
        Self {
            start: Cell::new(items.as_mut_ptr()),
            length: Cell::new(items.len()),
            capacity: Cell::new(items.capacity()),
        }
    }

    /// The caller has the only loan, and does not let the vector reallocate unless it takes it back.
    #[inline(always)]
    fn lend(&self) -> ManuallyDrop<Vec<Value>> {
        let start = self.start.get();
        let length = self.length.get();
        let capacity = self.capacity.get();
        // SAFETY: the fields are a vector's.
        ManuallyDrop::new(unsafe { Vec::from_raw_parts(start, length, capacity) })
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, _thread: &'a Thread) -> &'a [Value] {
        // SAFETY: changing the items needs the thread exclusively.
        unsafe { std::slice::from_raw_parts(self.start.get(), self.length.get()) }
    }

    #[inline(always)]
    pub fn get_mut<'a>(&'a self, _thread: &'a mut Thread) -> &'a mut [Value] {
        // SAFETY: any other borrow would hold the one thread.
        unsafe { std::slice::from_raw_parts_mut(self.start.get(), self.length.get()) }
    }

    /// These items to change, and those of another list to read.
    #[inline(always)]
    pub fn get_with_other<'a>(
        &'a self,
        thread: &'a mut Thread,
        other: &'a Self,
    ) -> (&'a mut [Value], &'a [Value]) {
        assert!(!std::ptr::eq(self, other));
        // SAFETY: no two lists share items, and the thread is held for as long as both borrows.
        let others = unsafe { std::slice::from_raw_parts(other.start.get(), other.length.get()) };
        (self.get_mut(thread), others)
    }

    #[inline(always)]
    pub fn edit<R>(&self, _thread: &mut Thread, change: impl FnOnce(&mut Vec<Value>) -> R) -> R {
        /// Takes the vector back, even if the change panics.
        struct Loan<'a>(&'a Items, ManuallyDrop<Vec<Value>>);

        impl Drop for Loan<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.start.set(self.1.as_mut_ptr());
                self.0.length.set(self.1.len());
                self.0.capacity.set(self.1.capacity());
            }
        }

        change(&mut Loan(self, self.lend()).1)
    }
}

impl Drop for Items {
    #[inline(always)]
    fn drop(&mut self) {
        pool::recycle(ManuallyDrop::into_inner(self.lend()));
    }
}

// SAFETY: the vector owns its items.
unsafe impl Traverse for Items {
    fn traverse(&self, visit: Visit) {
        self.lend().traverse(visit);
    }
}
