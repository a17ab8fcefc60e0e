//! State shared by the whole runtime, and the cells that objects keep mutable contents in.
//!
//! A process has one runtime. Its state is in statics, at addresses that machine code can name.
//! Only the thread that holds the lock in [`crate::runtime::lock`] may touch them.

use std::cell::{LazyCell, RefCell, UnsafeCell};
use std::ops::Deref;

use super::{Traverse, Visit};
use crate::seams::layout::Thread;

#[repr(transparent)]
pub struct Global<T>(T);

// SAFETY: Python threads run one at a time, and values cannot reach any other because they are not `Send`.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Global<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// A mutable global that starts as its type's default.
pub struct Late<T>(Global<LazyCell<RefCell<T>>>);

impl<T: Default> Late<T> {
    #[expect(clippy::new_without_default, reason = "only statics hold these")]
    pub const fn new() -> Self {
        Self(Global(LazyCell::new(RefCell::default)))
    }
}

impl<T> Deref for Late<T> {
    type Target = RefCell<T>;

    fn deref(&self) -> &RefCell<T> {
        &self.0
    }
}

/// Contents that Python code can change. A borrow of them borrows the thread, and running Python
/// code needs that thread, so a borrow cannot be held across a callback.
///
/// ```compile_fail,E0502
/// # use minipy_vm::prelude::*;
/// fn call_each(thread: &mut Thread, callbacks: &Guarded<Vec<Value>>) {
///     for callback in callbacks.get(thread) {
///         protocol::call(thread, callback, &[]);
///     }
/// }
/// ```
#[derive(Default)]
#[repr(transparent)]
pub struct Guarded<T>(UnsafeCell<T>);

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub fn get<'a>(&'a self, _thread: &'a Thread) -> &'a T {
        // SAFETY: a mutable borrow would hold the one thread exclusively.
        unsafe { &*self.0.get() }
    }

    #[inline(always)]
    pub fn get_mut<'a>(&'a self, _thread: &'a mut Thread) -> &'a mut T {
        // SAFETY: any other borrow would hold the one thread.
        unsafe { &mut *self.0.get() }
    }
}

impl<T> Guarded<T> {
    /// # Safety
    /// Nothing else refers to the object that has these contents.
    #[inline(always)]
    pub(crate) unsafe fn of_dead_object(&self) -> &T {
        // SAFETY: a borrow of the contents would be a borrow of the object.
        unsafe { &*self.0.get() }
    }
}

// SAFETY: it owns its contents.
unsafe impl<T: Traverse> Traverse for Guarded<T> {
    fn traverse(&self, visit: Visit) {
        // SAFETY: whoever makes a visitor holds the thread exclusively, so nothing is borrowed.
        unsafe { &*self.0.get() }.traverse(visit);
    }
}
