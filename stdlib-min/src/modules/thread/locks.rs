//! `lock` and `RLock`.

use std::cell::Cell;
use std::time::Duration;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use minipy_vm::runtime::lock::current_id;

use crate::support::c_types::Mask;
use crate::support::mutex::Mutex;
use crate::support::seconds::{NANOSECONDS_PER_SECOND, Seconds};
use crate::syscall::Deadline;

/// `TIMEOUT_MAX`: as many whole seconds as there can be nanoseconds.
pub const MOST_SECONDS: f64 = (i64::MAX / NANOSECONDS_PER_SECOND) as f64;
/// The timeout that stands for none.
const FOR_EVER: Seconds = Seconds {
    nanoseconds: -NANOSECONDS_PER_SECOND,
};
const NO_OWNER: u64 = 0;

/// How long the arguments of `acquire` allow it to wait.
fn patience(blocking: Option<bool>, timeout: Option<Seconds>) -> PyResult<Option<Duration>> {
    match (blocking, timeout.unwrap_or(FOR_EVER)) {
        (Some(false), FOR_EVER) => Ok(Some(Duration::ZERO)),
        (Some(false), _) => raise!(
            ValueError,
            "can't specify a timeout for a non-blocking call"
        ),
        (_, FOR_EVER) => Ok(None),
        (_, timeout) => timeout
            .non_negative("timeout value must be a non-negative number")
            .map(Some),
    }
}

#[inline]
fn take(thread: &mut Thread, mutex: &Mutex, patience: Option<Duration>) -> PyResult<bool> {
    if mutex.try_lock() {
        return Ok(true);
    }
    if patience == Some(Duration::ZERO) {
        return Ok(false);
    }
    thread.leave_leaf()?;
    mutex.lock(thread, Deadline::after(patience))
}

fn describe(mutex: &Mutex) -> &'static str {
    if mutex.is_locked() {
        "locked"
    } else {
        "unlocked"
    }
}

#[derive(Default)]
pub struct Lock(Mutex);

class!(Lock, "_thread.lock", [], natives: &[Lock::NATIVES]);

#[natives]
impl Lock {
    /// Make a lock that is not locked.
    #[leaf]
    fn __new__(class: Subclass<Self>) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Lock it, waiting as long as the arguments allow, and return whether that worked.
    #[leaf(changes_receiver)]
    #[named]
    #[defaults = "blocking=True, timeout=-1"]
    fn acquire(
        &self,
        thread: &mut Thread,
        blocking: Option<bool>,
        timeout: Option<Seconds>,
    ) -> PyResult<bool> {
        take(thread, &self.0, patience(blocking, timeout)?)
    }

    /// Unlock it. Any thread may.
    #[leaf(changes_receiver)]
    fn release(&self) -> PyResult<()> {
        if !self.0.is_locked() {
            raise!(RuntimeError, "release unlocked lock");
        }
        self.0.unlock();
        Ok(())
    }

    /// Return whether it is locked.
    #[leaf]
    fn locked(&self) -> bool {
        self.0.is_locked()
    }

    /// Lock it. This is an old name of acquire.
    #[named]
    #[defaults = "blocking=True, timeout=-1"]
    fn acquire_lock(
        &self,
        thread: &mut Thread,
        blocking: Option<bool>,
        timeout: Option<Seconds>,
    ) -> PyResult<bool> {
        self.acquire(thread, blocking, timeout)
    }

    /// Unlock it. This is an old name of release.
    fn release_lock(&self) -> PyResult<()> {
        self.release()
    }

    /// Return whether it is locked. This is an old name of locked.
    fn locked_lock(&self) -> bool {
        self.locked()
    }

    /// Lock it, waiting as long as that takes.
    #[leaf(changes_receiver)]
    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        take(thread, &self.0, None)
    }

    /// Unlock it.
    #[leaf(changes_receiver)]
    fn __exit__(&self, _exception: &[Value]) -> PyResult<()> {
        self.release()
    }

    /// Unlock it in the child of a fork, whoever held it.
    fn _at_fork_reinit(&self) {
        self.0.unlock();
    }

    /// Return whether it is locked, and its address.
    fn __repr__(this: &Obj<Self>) -> String {
        format!(
            "<{} _thread.lock object at {:#x}>",
            describe(&this.0),
            this.address()
        )
    }
}

#[derive(Default)]
pub struct RLock {
    mutex: Mutex,
    owner: Cell<u64>,
    depth: Cell<u64>,
}

class!(RLock, "_thread.RLock", [], natives: &[RLock::NATIVES], subclassable: true);

impl RLock {
    fn check_owned(&self) -> PyResult<()> {
        if !self._is_owned() {
            raise!(RuntimeError, "cannot release un-acquired lock");
        }
        Ok(())
    }

    fn unlock(&self) {
        self.owner.set(NO_OWNER);
        self.depth.set(0);
        self.mutex.unlock();
    }
}

#[natives]
impl RLock {
    /// Make a lock that its owner can lock again.
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Lock it once more, waiting as long as the arguments allow, and return whether that worked.
    #[leaf(changes_receiver)]
    #[named]
    #[defaults = "blocking=True, timeout=-1"]
    fn acquire(
        &self,
        thread: &mut Thread,
        blocking: Option<bool>,
        timeout: Option<Seconds>,
    ) -> PyResult<bool> {
        let patience = patience(blocking, timeout)?;
        if !self._is_owned() && !take(thread, &self.mutex, patience)? {
            return Ok(false);
        }
        self.owner.set(current_id());
        self.depth.update(|depth| depth.saturating_add(1));
        Ok(true)
    }

    /// Undo one acquire. Only the owner may.
    #[leaf(changes_receiver)]
    fn release(&self) -> PyResult<()> {
        self.check_owned()?;
        match self.depth.get() {
            0 | 1 => self.unlock(),
            depth => self.depth.set(depth - 1),
        }
        Ok(())
    }

    /// Return whether any thread has locked it.
    #[leaf]
    fn locked(&self) -> bool {
        self.mutex.is_locked()
    }

    /// Return whether this thread has locked it.
    #[leaf(reads)]
    fn _is_owned(&self) -> bool {
        self.owner.get() == current_id()
    }

    /// Return how many times this thread has locked it.
    fn _recursion_count(&self) -> u64 {
        if self._is_owned() {
            self.depth.get()
        } else {
            0
        }
    }

    /// Unlock it wholly, and return the state for _acquire_restore.
    fn _release_save(&self) -> PyResult<(u64, u64)> {
        self.check_owned()?;
        let state = (self.depth.get(), self.owner.get());
        self.unlock();
        Ok(state)
    }

    /// Lock it as it was before _release_save.
    fn _acquire_restore(&self, thread: &mut Thread, state: &Tuple) -> PyResult<()> {
        let [depth, owner] = state.items() else {
            raise!(
                TypeError,
                "_acquire_restore() argument 1 must be tuple of length 2, not {}",
                state.len()
            );
        };
        let depth = Mask::from_arg(thread, depth, "_acquire_restore")?.0;
        let owner = Mask::from_arg(thread, owner, "_acquire_restore")?.0;

        // `Condition.wait` must hold the lock again when it ends, even by KeyboardInterrupt.
        self.mutex.lock_ignoring_signals(thread);
        self.owner.set(owner);
        self.depth.set(depth);
        Ok(())
    }

    /// Lock it once more, waiting as long as that takes.
    #[leaf(changes_receiver)]
    fn __enter__(&self, thread: &mut Thread) -> PyResult<bool> {
        self.acquire(thread, None, None)
    }

    /// Undo one acquire.
    #[leaf(changes_receiver)]
    fn __exit__(&self, _exception: &[Value]) -> PyResult<()> {
        self.release()
    }

    /// Unlock it in the child of a fork, whoever held it.
    fn _at_fork_reinit(&self) {
        self.unlock();
    }

    /// Return its owner, its count and its address.
    fn __repr__(this: &Obj<Self>) -> String {
        format!(
            "<{} {} object owner={} count={} at {:#x}>",
            describe(&this.mutex),
            this.to_value().type_name(),
            this.owner.get(),
            this.depth.get(),
            this.address()
        )
    }
}
