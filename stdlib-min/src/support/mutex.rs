//! A lock and a condition for Python threads, whose waiters let other threads and signal handlers run.
//!
//! Each is one futex word, with no queue in our memory that `fork` could leave half changed.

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
        let outcome = syscall::call(thread, || contend(state, deadline));
        self.waiters.update(|count| count - 1);
        outcome
    }

    /// Signal handlers wait until it has the lock.
    pub fn lock_ignoring_signals(&self, thread: &mut Thread) {
        if self.try_lock() {
            return;
        }
        let state = &self.state;
        self.waiters.update(|count| count + 1);
        thread.blocking(|| while contend(state, Deadline::NEVER) != Ok(true) {});
        self.waiters.update(|count| count - 1);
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

/// A way to wait for a change in what the global lock guards.
#[derive(Default)]
pub struct Condition {
    notices: AtomicU32,
    waiters: Cell<usize>,
}

impl Condition {
    /// Gives `false` if time ran out. After `true`, the caller must look again.
    pub fn wait(&self, thread: &mut Thread, deadline: Deadline) -> PyResult<bool> {
        let notices = &self.notices;
        let seen = notices.load(Relaxed);
        self.waiters.update(|count| count + 1);
        let outcome = syscall::call(thread, || sleep_while(notices, seen, deadline));
        self.waiters.update(|count| count - 1);
        outcome
    }

    pub fn notify_one(&self) {
        self.notify(1);
    }

    pub fn notify_all(&self) {
        self.notify(i32::MAX as u32);
    }

    fn notify(&self, count: u32) {
        if self.waiters.get() > 0 {
            self.notices.fetch_add(1, Release);
            wake(&self.notices, count);
        }
    }
}

/// A waiter takes the lock before it has the global one, or a busy thread could starve it.
fn contend(state: &AtomicU32, deadline: Deadline) -> Result<bool> {
    while state.swap(HELD, Acquire) == HELD {
        if !sleep_while(state, HELD, deadline)? {
            return Ok(false);
        }
    }
    Ok(true)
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
