//! State that is worked on without the global lock, and so needs a lock of its own.

use std::cell::RefCell;

use minipy_vm::prelude::*;

use super::mutex::Mutex;

/// With less data than this, work is done sooner than the global lock could be got back.
const LONG_WORK: usize = 2048;

pub struct Exclusive<T> {
    mutex: Mutex,
    state: RefCell<T>,
}

impl<T> Exclusive<T> {
    pub fn new(state: T) -> Self {
        Self {
            mutex: Mutex::default(),
            state: RefCell::new(state),
        }
    }

    /// Waits for any other thread's turn to end. `work` must run no Python code.
    pub fn with<R>(&self, thread: &mut Thread, work: impl FnOnce(&mut Thread, &mut T) -> R) -> R {
        self.mutex.lock_ignoring_signals(thread);
        let result = work(thread, &mut self.state.borrow_mut());
        self.mutex.unlock();
        result
    }
}

/// Lets other threads run during work on this many bytes, if they are enough.
pub fn blocking_if_long<R>(thread: &mut Thread, size: usize, work: impl FnOnce() -> R + Send) -> R {
    if size < LONG_WORK {
        work()
    } else {
        thread.blocking(work)
    }
}
