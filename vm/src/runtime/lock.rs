//! Python threads, and the one lock that lets them run in turn.
//!
//! The lock is handed on in order of arrival. A thread that has waited for [`SWITCH_INTERVAL`] asks
//! for it through the poll word, so a program with one thread pays nothing.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::interp::Frame;
use crate::prelude::*;
use crate::runtime::poll::{self, Request};
use crate::runtime::profiling::PROFILER;
use crate::{Late, interp::tracing};

/// In microseconds.
pub static SWITCH_INTERVAL: AtomicU64 = AtomicU64::new(5000);

struct Tickets {
    serving: u64,
    next: u64,
}

/// The main thread starts with ticket 0.
static TICKETS: Mutex<Tickets> = Mutex::new(Tickets {
    serving: 0,
    next: 1,
});
static TURN: Condvar = Condvar::new();
static ALL: Late<Vec<(u64, NonNull<Thread>)>> = Late::new();

fn tickets() -> MutexGuard<'static, Tickets> {
    TICKETS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn acquire() {
    let mut state = tickets();
    let ticket = state.next;
    state.next += 1;
    while state.serving != ticket {
        let waited = TURN.wait_timeout(state, Duration::from_micros(SWITCH_INTERVAL.load(Relaxed)));
        let (woken, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        state = woken;
        if outcome.timed_out() && state.serving + 1 == ticket {
            poll::request(Request::SWITCH);
        }
    }
}

fn release() {
    let mut state = tickets();
    state.serving += 1;
    if state.serving != state.next {
        TURN.notify_all();
    }
}

impl Thread {
    /// Lets other threads run during `wait`, which being `Send` keeps away from every value.
    pub fn blocking<R>(&mut self, wait: impl FnOnce() -> R + Send) -> R {
        self.reentries += 1;
        if ALL.borrow().len() == 1 && STARTING.load(Relaxed) == 0 {
            return wait();
        }
        release();
        let result = wait();
        acquire_for(self);
        result
    }

    /// As `blocking`, for a wait that now and then needs Python code run.
    pub fn blocking_between_calls<R>(&mut self, wait: impl FnOnce(&mut Unlocked) -> R + Send) -> R {
        self.reentries += 1;
        release();
        let result = wait(&mut Unlocked(self));
        acquire_for(self);
        result
    }
}

/// A thread that has let go of the lock.
pub struct Unlocked<'t>(&'t mut Thread);

impl Unlocked<'_> {
    /// Being `Send`, the result has no values in it.
    pub fn locked<R: Send>(&mut self, call: impl FnOnce(&mut Thread) -> R) -> R {
        acquire_for(self.0);
        let result = call(self.0);
        release();
        result
    }
}

fn acquire_for(thread: &mut Thread) {
    acquire();
    tracing::refresh(thread);
}

/// How many threads have been spawned and are not yet listed.
static STARTING: AtomicU64 = AtomicU64::new(0);

pub fn current_id() -> u64 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_self() }
}

pub(crate) fn while_listed<R>(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> R) -> R {
    ALL.borrow_mut()
        .push((current_id(), NonNull::from(&mut *thread)));
    PROFILER
        .get()
        .inspect(|profiler| profiler.thread_starts(thread));
    let result = body(thread);
    PROFILER.get().inspect(|profiler| profiler.thread_ends());
    ALL.borrow_mut().retain(|(id, _)| *id != current_id());
    result
}

/// The state of the calling thread, for code that was not handed it.
pub(crate) fn current() -> Option<NonNull<Thread>> {
    ALL.try_borrow()
        .ok()?
        .iter()
        .find(|(id, _)| *id == current_id())
        .map(|&(_, thread)| thread)
}

/// Each thread's id and innermost frame.
pub fn innermost_frames(_thread: &Thread) -> Vec<(u64, Option<Frame>)> {
    // SAFETY: a listed thread is alive, and all but the caller are waiting for the lock or blocked.
    ALL.borrow()
        .iter()
        .map(|&(id, thread)| (id, unsafe { (*thread.as_ptr()).frame }))
        .collect()
}

/// In the child of a `fork`, only the thread that made the call goes on.
pub fn forget_others(thread: &mut Thread) {
    ALL.borrow_mut().retain(|(id, _)| *id == current_id());
    STARTING.store(0, Relaxed);
    *tickets() = Tickets {
        serving: 0,
        next: 1,
    };
    thread.is_main = true;
}

/// Starts a thread with about `stack` bytes of stack, and gives its id.
pub fn spawn(
    parent: &Thread,
    stack: usize,
    body: impl FnOnce(&mut Thread) + 'static,
) -> PyResult<u64> {
    use std::os::unix::thread::JoinHandleExt;

    struct UnderLock<T>(T);
    // SAFETY: the contents are used and dropped only by a holder of the lock.
    unsafe impl<T> Send for UnderLock<T> {}

    let inherited = UnderLock((body, parent.tier2, parent.recursion_limit));
    let refused = |_| Exc::RuntimeError.error("can't start new thread");
    let frames = Thread::reserve_frames(stack).map_err(refused)?;
    let started = std::thread::Builder::new()
        .stack_size(stack)
        .spawn(move || {
            acquire();
            STARTING.fetch_sub(1, Relaxed);
            let inherited = inherited;
            let (body, tier2, recursion_limit) = inherited.0;
            Thread::enter(frames, |thread| {
                (thread.tier2, thread.recursion_limit) = (tier2, recursion_limit);
                tracing::refresh(thread);
                body(thread);
            });

            release();
        });
    let handle = started.map_err(refused)?;
    STARTING.fetch_add(1, Relaxed);
    Ok(handle.as_pthread_t())
}
