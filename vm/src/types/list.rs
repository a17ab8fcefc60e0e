//! `list`: a `Vec` taken apart, so that machine code knows where its fields are.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::builtins::{Ordered, Sequence};
use crate::heap::{Trace, Visit, ensure_room, pool};
use crate::prelude::*;

pub struct List(Parts);

/// Pointer, length and capacity.
#[repr(C)]
struct Parts(Cell<*mut Value>, Cell<usize>, Cell<usize>);

class!(List = LIST, "list", [0], natives: &[List::NATIVES, Sequence::NATIVES, Ordered::NATIVES, Generic::NATIVES], subclassable: true, hashable: false);

impl Parts {
    #[inline(always)]
    fn lend(&self) -> ManuallyDrop<Vec<Value>> {
        // SAFETY: the parts are a vector's. Callers hold the thread, so there is one loan at a time.
        ManuallyDrop::new(unsafe { Vec::from_raw_parts(self.0.get(), self.1.get(), self.2.get()) })
    }
}

impl List {
    pub const ITEMS_OFFSET: usize = 8;
    pub const LENGTH_OFFSET: usize = 16;
    pub const CAPACITY_OFFSET: usize = 24;

    #[inline]
    pub fn payload(items: Vec<Value>) -> Self {
        let mut items = ManuallyDrop::new(items);
        Self(Parts(
            items.as_mut_ptr().into(),
            items.len().into(),
            items.capacity().into(),
        ))
    }

    #[inline(always)]
    pub fn cloning<'a>(items: impl ExactSizeIterator<Item = &'a Value>) -> Value {
        pool::collect(items.cloned()).into()
    }

    #[inline(always)]
    pub fn push(&self, thread: &mut Thread, item: Value) -> PyResult<()> {
        self.edit(thread, |items| {
            if items.len() == items.capacity() {
                ensure_room(2 * size_of_val(&items[..]))?;
            }
            pool::push(items, item);
            Ok(())
        })
    }

    #[inline(always)]
    pub fn replace(&self, _thread: &mut Thread, position: usize, item: Value) -> Value {
        std::mem::replace(&mut self.0.lend()[position], item)
    }

    /// Overwrites the items from `start` on with those of another list. They must fit.
    #[inline(always)]
    pub fn copy_from(&self, _thread: &mut Thread, start: usize, source: &Self) {
        assert!(!std::ptr::eq(self, source));
        let (mut items, source) = (self.0.lend(), source.0.lend());
        items[start..][..source.len()]
            .iter_mut()
            .zip(source.iter())
            .for_each(|(place, item)| *place = item.clone());
    }

    #[inline(always)]
    pub fn items<'a>(&'a self, _thread: &'a Thread) -> &'a [Value] {
        // SAFETY: changing the list needs the thread exclusively.
        unsafe { std::slice::from_raw_parts(self.0.0.get(), self.0.1.get()) }
    }

    #[inline(always)]
    pub fn edit<R>(&self, _thread: &mut Thread, change: impl FnOnce(&mut Vec<Value>) -> R) -> R {
        let mut items = self.0.lend();
        let result = change(&mut items);
        self.0.0.set(items.as_mut_ptr());
        self.0.1.set(items.len());
        self.0.2.set(items.capacity());
        result
    }
}

impl Drop for Parts {
    #[inline(always)]
    fn drop(&mut self) {
        pool::recycle(ManuallyDrop::into_inner(self.lend()));
    }
}

impl Trace for Parts {
    fn trace(&self, visit: Visit) {
        self.lend().trace(visit);
    }
}

impl From<Vec<Value>> for Value {
    #[inline]
    fn from(items: Vec<Value>) -> Self {
        Ref::new(List::payload(items)).into()
    }
}
