//! A list that is replaced so rarely that its old versions can be kept, and so may be borrowed freely.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use super::{Traverse, Visit};

pub struct Revisable<T> {
    latest: Cell<NonNull<[T]>>,
    versions: RefCell<Vec<Vec<T>>>,
}

impl<T> Revisable<T> {
    pub fn new(items: Vec<T>) -> Self {
        Self {
            latest: Cell::new(items[..].into()),
            versions: RefCell::new(vec![items]),
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &[T] {
        // SAFETY: the buffer of a version neither moves nor changes until `self` is dropped.
        unsafe { self.latest.get().as_ref() }
    }

    pub fn set(&self, items: Vec<T>) {
        let mut versions = self.versions.borrow_mut();
        versions.retain(|version| !version.is_empty());
        self.latest.set(items[..].into());
        versions.push(items);
    }
}

// SAFETY: it owns every version.
unsafe impl<T: Traverse> Traverse for Revisable<T> {
    fn traverse(&self, visit: Visit) {
        self.versions.traverse(visit);
    }
}
