//! The one way to make a call that may wait (PEP 475).
//!
//! Other threads run meanwhile. A signal interrupts the call so that its handler can run, and
//! unless that raises, the call is made again with whatever time is left.

use std::time::{Duration, Instant};

use minipy_vm::heap::pacing;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{collections, signals};
use rustix::io::{Errno, Result};
use rustix::time::Timespec;

/// When to give up a wait.
#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Self = Self(None);

    pub fn after(timeout: Option<Duration>) -> Self {
        Self(timeout.and_then(|timeout| Instant::now().checked_add(timeout)))
    }

    /// Zero once it has passed, and `None` if it never will.
    pub fn time_left(self) -> Option<Duration> {
        let end = self.0?;
        Some(end.saturating_duration_since(Instant::now()))
    }

    pub fn has_passed(self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }
}

pub fn timespec(duration: Duration) -> Timespec {
    Timespec {
        tv_sec: duration.as_secs().try_into().unwrap_or(i64::MAX),
        tv_nsec: duration.subsec_nanos().into(),
    }
}

/// Makes a call, and raises its error as an `OSError`.
pub fn call<T>(thread: &mut Thread, attempt: impl FnMut() -> Result<T> + Send) -> PyResult<T> {
    Ok(try_call(thread, attempt)??)
}

/// Makes a call that takes a timeout. Each attempt is told how much time is left.
pub fn call_until<T>(
    thread: &mut Thread,
    deadline: Deadline,
    mut attempt: impl FnMut(Option<Duration>) -> Result<T> + Send,
) -> PyResult<T> {
    call(thread, || attempt(deadline.time_left()))
}

/// Makes a call, and keeps its own error apart from what a signal handler raises.
pub fn try_call<T>(
    thread: &mut Thread,
    mut attempt: impl FnMut() -> Result<T> + Send,
) -> PyResult<Result<T>> {
    let mut may_collect = pacing::is_enabled();
    loop {
        match thread.blocking(&mut attempt) {
            Err(Errno::INTR) => signals::run_handlers(thread)?,
            // Garbage may be holding the descriptors.
            Err(Errno::MFILE) if may_collect => {
                may_collect = false;
                collections::collect(thread, collections::OLDEST);
            }
            outcome => return Ok(outcome),
        }
    }
}
