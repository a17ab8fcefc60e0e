//! A list's items: a `Vec` taken apart, so that machine code knows where its fields are.
//!
//! The same words may hold raw doubles in place of values. Whatever borrows the items turns them
//! back first, so only the few methods here that take one item at a time can tell.

#![expect(unsafe_code, reason = "it owns the representation of a list")]

use std::cell::Cell;
use std::mem::{ManuallyDrop, offset_of};

use super::doubles;
use crate::Thread;
use crate::heap::{Traverse, Value, Visit, pool, word};

/// The capacity has this bit while the items are raw doubles. None of those is a NaN, which has an identity.
const RAW: usize = 1 << (usize::BITS - 1);

/// A list of this many items is worth a look at whether any is counted, before each is handled.
const LONG: usize = 16;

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

    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length.get()
    }

    /// The items are values. The caller has the only loan, and does not let the vector reallocate unless
    /// it takes it back.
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
        self.ensure_values();
        // SAFETY: changing the items needs the thread exclusively.
        unsafe { std::slice::from_raw_parts(self.start.get(), self.length.get()) }
    }

    #[inline(always)]
    pub fn get_mut<'a>(&'a self, _thread: &'a mut Thread) -> &'a mut [Value] {
        self.ensure_values();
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
        other.ensure_values();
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

        self.ensure_values();
        change(&mut Loan(self, self.lend()).1)
    }
}

/// Raw doubles.
impl Items {
    #[inline(always)]
    pub fn are_raw(&self) -> bool {
        self.capacity.get() & RAW != 0
    }

    /// # Safety
    /// The items are not borrowed as values, and any that is left as a value is a valid one.
    #[inline(always)]
    unsafe fn words(&self) -> &[Cell<u64>] {
        // SAFETY: each item is one word.
        unsafe { std::slice::from_raw_parts(self.start.get().cast(), self.length.get()) }
    }

    /// Tells whether it could, which is if every item is a float other than NaN.
    pub fn make_raw(&self, thread: &mut Thread) -> bool {
        let is_double = |item: &Value| item.exact_float().is_some_and(|float| !float.is_nan());
        if !self.get(thread).iter().all(is_double) {
            return false;
        }
        // SAFETY: any borrow would hold the one thread, and the items are marked as raw next.
        for item in unsafe { self.words() } {
            // SAFETY: the word gives up its count, and is overwritten next.
            let float = unsafe { Value::from_bits(item.get()) };
            item.set(float.exact_float().unwrap_or_default().to_bits());
        }
        self.capacity.update(|capacity| capacity | RAW);
        true
    }

    #[inline(always)]
    pub fn ensure_values(&self) {
        if self.are_raw() {
            self.make_values();
        }
    }

    #[cold]
    #[inline(never)]
    fn make_values(&self) {
        // SAFETY: raw items are never borrowed as values, and each becomes one that the list owns.
        for item in unsafe { self.words() } {
            item.update(|bits| Value::from(f64::from_bits(bits)).into_bits());
        }
        self.capacity.update(|capacity| capacity & !RAW);
        doubles::note_waste(self.length());
    }

    /// `None` unless the items are raw.
    #[inline(always)]
    pub fn doubles<'a>(&'a self, _thread: &'a Thread) -> Option<Doubles<'a>> {
        self.are_raw().then_some(Doubles(self))
    }
}

/// Items that were raw when this was made. Borrowing them may have turned them back since.
#[derive(Clone, Copy)]
pub(super) struct Doubles<'a>(&'a Items);

impl Doubles<'_> {
    #[inline(always)]
    fn word(&self, position: usize) -> Option<&Cell<u64>> {
        // SAFETY: raw items are never borrowed as values, and callers store only doubles.
        self.0
            .are_raw()
            .then(|| unsafe { self.0.words() })?
            .get(position)
    }

    #[inline(always)]
    pub fn get(self, position: usize) -> Option<f64> {
        Some(f64::from_bits(self.word(position)?.get()))
    }

    /// Gives what was there. `None` if it has done nothing.
    #[inline(always)]
    pub fn replace(self, position: usize, double: f64) -> Option<f64> {
        let word = self.word(position).filter(|_| !double.is_nan())?;
        Some(f64::from_bits(word.replace(double.to_bits())))
    }
}

/// Whether these are many, and are all small integers. It is found out without a branch for each.
#[inline(always)]
fn are_many_small_ints(items: &[Value]) -> bool {
    let common_bits = || items.iter().fold(u64::MAX, |bits, it| bits & it.bits());
    items.len() >= LONG && items[0].small_int().is_some() && common_bits() & word::INT_TAG != 0
}

/// A vector of the same items.
#[inline(always)]
pub(super) fn copy_of(items: &[Value]) -> Vec<Value> {
    if !are_many_small_ints(items) {
        return pool::collect(items.iter().cloned());
    }
    let mut copy = pool::vector::<Value>(items.len());
    // SAFETY: it has room for that many, and a small integer has no count.
    unsafe {
        copy.as_mut_ptr()
            .copy_from_nonoverlapping(items.as_ptr(), items.len());
        copy.set_len(items.len());
    }
    copy
}

impl Drop for Items {
    #[inline(always)]
    fn drop(&mut self) {
        if self.are_raw() || are_many_small_ints(&self.lend()) {
            self.capacity.update(|capacity| capacity & !RAW);
            self.length.set(0);
        }
        drop(ManuallyDrop::into_inner(self.lend()));
    }
}

// SAFETY: the vector owns its items.
unsafe impl Traverse for Items {
    fn traverse(&self, visit: Visit) {
        if !self.are_raw() {
            visit.show_all(&self.lend());
        }
    }
}
