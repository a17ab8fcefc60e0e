//! Python threads, which run one at a time under the global lock.
//!
//! A thread lets go of the lock when it blocks, or when another asks through the poll word. A
//! program with one thread pays nothing.

#![expect(
    unsafe_code,
    reason = "it hands the runtime from one thread to another"
)]

use std::cell::Cell;
use std::os::unix::thread::JoinHandleExt;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::JoinHandle;

use crate::raise;
use crate::runtime::profiling::PROFILER;
pub use crate::runtime::turns::SWITCH_INTERVAL;
use crate::runtime::{Exc, PyResult, Thread};
use crate::runtime::{signals, turns};
use crate::seams::interpreter::{Frame, Tier2, refresh_hooks};
use crate::{Global, Late};

/// The id and the state of each thread that has begun to run Python code and has not ended.
static LISTED: Late<Vec<(u64, NonNull<Thread>)>> = Late::new();
/// The threads that [`spawn`] has started and that have not ended, whether or not they are listed yet.
static SPAWNED: Late<Vec<JoinHandle<()>>> = Late::new();
/// How many of those are still being set up by the system, and have not yet asked for the lock.
static BEING_BORN: AtomicUsize = AtomicUsize::new(0);
/// The thread that ended last. The system may still be taking it down.
static DYING: Late<Option<JoinHandle<()>>> = Late::new();

/// Some other thread may want the lock, and may have it.
static IS_SHARED: Global<Cell<bool>> = Global::new(Cell::new(false));
static GENERATION: Global<Cell<u64>> = Global::new(Cell::new(0));
static HAVE_OTHERS_STOPPED: Global<Cell<bool>> = Global::new(Cell::new(false));
static RECURSION_LIMIT: Global<Cell<usize>> = Global::new(Cell::new(1000));

thread_local! {
    /// Whether this thread is in `LISTED`, which only the holder of the lock may read.
    static IS_LISTED: Cell<bool> = const { Cell::new(false) };
}

impl Thread {
    /// Lets other threads run during `wait`, which being `Send` keeps away from every value.
    pub fn blocking<R>(&mut self, wait: impl FnOnce() -> R + Send) -> R {
        self.reentries += 1;
        if !IS_SHARED.get() {
            return wait();
        }
        turns::release();
        let result = wait();
        resume(self);
        result
    }

    /// Lets other threads run during `wait`, which now and then needs Python code run.
    pub fn blocking_between_calls<R>(&mut self, wait: impl FnOnce(&mut Unlocked) -> R + Send) -> R {
        self.reentries += 1;
        turns::release();
        let result = wait(&mut Unlocked(self));
        resume(self);
        result
    }
}

/// A thread that has let go of the lock.
pub struct Unlocked<'t>(&'t mut Thread);

impl Unlocked<'_> {
    /// Being `Send`, the result has no values in it.
    pub fn locked<R: Send>(&mut self, call: impl FnOnce(&mut Thread) -> R) -> R {
        resume(self.0);
        let result = call(self.0);
        turns::release();
        result
    }
}

/// A way in for the threads that a C library starts.
#[derive(Clone, Copy)]
pub struct Entrance(Option<&'static dyn Tier2>);

impl Entrance {
    const STACK: usize = 16 << 20;

    pub fn open(thread: &Thread) -> Self {
        IS_SHARED.set(!HAVE_OTHERS_STOPPED.get());
        Self(thread.tier2)
    }

    /// Makes the calling thread a Python thread during `body`. One that already is gets no call,
    /// since it may be in the middle of anything.
    pub fn visit(self, body: impl FnOnce(&mut Thread)) {
        if IS_LISTED.get() {
            return;
        }
        let Ok(frames) = Thread::reserve_frames(Self::STACK) else {
            return;
        };
        turns::acquire();
        Thread::enter(frames, |thread| {
            thread.tier2 = self.0;
            refresh_hooks(thread);
            body(thread);
        });
        turns::release();
    }
}

/// Takes the lock back, and catches up with what other threads have changed.
fn resume(thread: &mut Thread) {
    turns::acquire();
    thread.recursion_limit = RECURSION_LIMIT.get();
    refresh_hooks(thread);
    if thread.is_main {
        signals::renew_request();
    }
}

pub(super) fn recursion_limit() -> usize {
    RECURSION_LIMIT.get()
}

/// Sets it for every thread.
pub fn set_recursion_limit(thread: &mut Thread, limit: usize) {
    RECURSION_LIMIT.set(limit);
    thread.recursion_limit = limit;
}

pub fn current_id() -> u64 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_self() }
}

/// Not so for a thread that has ended, or that a `fork` has left behind.
pub fn is_running(id: u64) -> bool {
    LISTED.borrow().iter().any(|&(listed, _)| listed == id)
        || SPAWNED
            .borrow()
            .iter()
            .any(|handle| handle.as_pthread_t() == id)
}

/// Whether no other thread is running, or about to.
pub fn is_alone() -> bool {
    let own = current_id();
    LISTED.borrow().iter().all(|&(id, _)| id == own)
        && SPAWNED
            .borrow()
            .iter()
            .all(|handle| handle.as_pthread_t() == own)
}

/// Goes up each time that all other threads vanish, and leave locked whatever they held.
pub fn generation() -> u64 {
    GENERATION.get()
}

pub(crate) fn while_listed<R>(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> R) -> R {
    let id = current_id();
    LISTED.borrow_mut().push((id, NonNull::from(&mut *thread)));
    if let Some(profiler) = PROFILER.get() {
        profiler.thread_starts(thread);
    }

    IS_LISTED.set(true);
    let result = body(thread);
    IS_LISTED.set(false);

    if let Some(profiler) = PROFILER.get() {
        profiler.thread_ends();
    }
    LISTED.borrow_mut().retain(|&(listed, _)| listed != id);
    result
}

/// The state of the calling thread, for code that was not handed it.
pub(crate) fn current() -> Option<NonNull<Thread>> {
    let listed = LISTED.try_borrow().ok()?;
    let &(_, thread) = listed.iter().find(|&&(id, _)| id == current_id())?;
    Some(thread)
}

/// Each thread's id and innermost frame.
pub(crate) fn innermost_frames(_thread: &Thread) -> Vec<(u64, Option<Frame>)> {
    let innermost = |&(id, thread): &(u64, NonNull<Thread>)| {
        // SAFETY: a listed thread is alive, and all but the caller are waiting for the lock or blocked.
        (id, unsafe { (*thread.as_ptr()).frame })
    };
    LISTED.borrow().iter().map(innermost).collect()
}

/// Starts a thread with about `stack` bytes of stack, and gives its id.
pub fn spawn(
    parent: &Thread,
    stack: usize,
    body: impl FnOnce(&mut Thread) + 'static,
) -> PyResult<u64> {
    struct UnderLock<T>(T);
    // SAFETY: the contents are used and dropped only by a holder of the lock.
    unsafe impl<T> Send for UnderLock<T> {}

    if HAVE_OTHERS_STOPPED.get() {
        raise!(
            PythonFinalizationError,
            "can't create new thread at interpreter shutdown"
        );
    }
    let refused = |_| Exc::RuntimeError.error("can't start new thread");
    let frames = Thread::reserve_frames(stack).map_err(refused)?;
    let inherited = UnderLock((body, parent.tier2));

    let life = move || {
        BEING_BORN.fetch_sub(1, SeqCst);
        turns::acquire();
        // Naming the whole makes the closure capture the wrapper, and not its fields.
        let inherited = inherited;
        let (body, tier2) = inherited.0;
        Thread::enter(frames, |thread| {
            thread.tier2 = tier2;
            refresh_hooks(thread);
            body(thread);
        });
        retire();
        turns::release();
    };

    BEING_BORN.fetch_add(1, SeqCst);
    match std::thread::Builder::new().stack_size(stack).spawn(life) {
        Ok(handle) => {
            let id = handle.as_pthread_t();
            SPAWNED.borrow_mut().push(handle);
            IS_SHARED.set(true);
            Ok(id)
        }
        Err(error) => {
            BEING_BORN.fetch_sub(1, SeqCst);
            Err(refused(error))
        }
    }
}

/// The last thing that a spawned thread does under the lock.
fn retire() {
    await_exits();
    let mut spawned = SPAWNED.borrow_mut();
    let own = spawned
        .iter()
        .position(|handle| handle.as_pthread_t() == current_id());
    *DYING.borrow_mut() = own.map(|index| spawned.swap_remove(index));
}

/// Waits until the threads that have ended are gone from the system too. They need no lock for that.
pub fn await_exits() {
    if let Some(handle) = DYING.take() {
        handle.join().expect("a panic ends the process");
    }
}

/// Call just before `fork`. A thread that the system is setting up or taking down may hold locks of
/// the allocator or of Rust's library, which nothing would release in the child.
pub fn prepare_fork(_thread: &mut Thread) {
    await_exits();
    while BEING_BORN.load(SeqCst) > 0 {
        std::thread::yield_now();
    }
}

/// In the child of a `fork`, only the thread that made the call goes on.
pub fn forget_others(thread: &mut Thread) {
    LISTED.borrow_mut().retain(|&(id, _)| id == current_id());
    // The C library has already taken back what these handles stand for.
    std::mem::forget(SPAWNED.take());
    turns::forget_waiters();
    signals::forget_pending();
    super::collections::forget_collection();
    IS_SHARED.set(false);
    GENERATION.update(|count| count + 1);
    thread.is_main = true;
}

/// Keeps the lock for good, so that daemon threads do not run while the program is finalized.
pub fn stop_others(_thread: &mut Thread) {
    HAVE_OTHERS_STOPPED.set(true);
    IS_SHARED.set(false);
    GENERATION.update(|count| count + 1);
}

pub fn have_others_stopped() -> bool {
    HAVE_OTHERS_STOPPED.get()
}
