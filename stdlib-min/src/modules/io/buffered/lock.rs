//! The lock that keeps a buffered stream whole while its raw stream lets other threads run.
//!
//! Only the thread that has the global lock looks at it, so it is plain data, and costs a few stores
//! unless it is contended. It is handed on in order of arrival.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use minipy_vm::prelude::*;
use minipy_vm::runtime::lock::{current_id, generation};

#[derive(Default)]
pub struct StreamLock {
    holder: Cell<Option<u64>>,
    waiters: RefCell<VecDeque<Waiter>>,
    /// The threads of an older generation are gone, as in the child of a `fork`, and hold nothing.
    generation: Cell<u64>,
}

struct Waiter {
    id: u64,
    handle: std::thread::Thread,
}

impl StreamLock {
    fn holder(&self) -> Option<u64> {
        if self.generation.replace(generation()) != generation() {
            self.holder.set(None);
            self.waiters.borrow_mut().clear();
        }
        self.holder.get()
    }

    pub fn is_held(&self) -> bool {
        self.holder().is_some()
    }

    pub fn is_held_by_caller(&self) -> bool {
        self.holder() == Some(current_id())
    }

    /// The caller must not hold it already.
    pub fn acquire(&self, thread: &mut Thread) {
        let id = current_id();
        if !self.is_held() {
            self.holder.set(Some(id));
            return;
        }

        let handle = std::thread::current();
        self.waiters.borrow_mut().push_back(Waiter { id, handle });
        while self.holder.get() != Some(id) {
            thread.blocking(std::thread::park);
        }
    }

    pub fn release(&self) {
        if !self.is_held() {
            return;
        }
        let next = self.waiters.borrow_mut().pop_front();
        self.holder.set(next.as_ref().map(|waiter| waiter.id));
        if let Some(waiter) = next {
            waiter.handle.unpark();
        }
    }
}
