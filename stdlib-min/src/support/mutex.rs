//! A lock for Python threads, whose waiters let other threads and signal handlers run.
//!
//! It is one futex word, with no queue in our memory that `fork` could leave half changed.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use minipy_vm::prelude::*;
use rustix::io::{Errno, Result};
use rustix::thread::futex;

use crate::syscall::{self, Deadline};

const FREE: u32 = 0;
const HELD: u32 = 1;

/// Any thread may unlock it.
#[derive(Default)]
pub struct Mutex {
    state: AtomicU32,
    /// Counted under the global lock. While there are none, unlocking needs no system call.
    waiters: Cell<usize>,
}

impl Mutex {
    #[inline]
    pub fn try_lock(&self) -> bool {
        self.state.swap(HELD, Acquire) == FREE
    }

    /// Tells whether it got the lock in time.
    #[inline]
    pub fn lock(&self, thread: &mut Thread, deadline: Deadline) -> PyResult<bool> {
        if self.try_lock() {
            return Ok(true);
        }
        self.wait_for_lock(thread, deadline)
    }

    #[cold]
    fn wait_for_lock(&self, thread: &mut Thread, deadline: Deadline) -> PyResult<bool> {
        let state = &self.state;
        self.waiters.update(|count| count + 1);
        // A waiter takes the lock before it has the global one, or a busy thread could starve it.
        let outcome = syscall::call(thread, || {
            while state.swap(HELD, Acquire) == HELD {
                if !sleep_while(state, HELD, deadline)? {
                    return Ok(false);
                }
            }
            Ok(true)
        });
        self.waiters.update(|count| count - 1);
        outcome
    }

    #[inline]
    pub fn unlock(&self) {
        self.state.store(FREE, Release);
        if self.waiters.get() > 0 {
            wake(&self.state, 1);
        }
    }

    #[inline]
    pub fn is_locked(&self) -> bool {
        self.state.load(Relaxed) == HELD
    }
}

/// Sleeps until woken, unless the word has already changed. Gives `false` if time ran out.
fn sleep_while(word: &AtomicU32, value: u32, deadline: Deadline) -> Result<bool> {
    if deadline.has_passed() {
        return Ok(false);
    }
    let timeout = deadline.time_left().map(syscall::timespec);
    match futex::wait(word, futex::Flags::PRIVATE, value, timeout.as_ref()) {
        Ok(()) | Err(Errno::AGAIN) => Ok(true),
        Err(Errno::TIMEDOUT) => Ok(false),
        Err(error) => Err(error),
    }
}

fn wake(word: &AtomicU32, count: u32) {
    futex::wake(word, futex::Flags::PRIVATE, count).expect("the word is valid");
}
