//! Clocks, named by number.

use minipy_vm::prelude::*;
use minipy_vm::runtime::lock;
use rustix::io::{Errno, Result};

use super::{checked, status};

const ZERO: libc::timespec = libc::timespec {
    tv_sec: 0,
    tv_nsec: 0,
};

#[inline]
pub fn read(clock: i32) -> Result<libc::timespec> {
    let mut time = ZERO;
    // SAFETY: the call only fills in the time.
    checked(unsafe { libc::clock_gettime(clock, &mut time) })?;
    Ok(time)
}

pub fn resolution(clock: i32) -> Result<libc::timespec> {
    let mut tick = ZERO;
    // SAFETY: the call only fills in the time.
    checked(unsafe { libc::clock_getres(clock, &mut tick) })?;
    Ok(tick)
}

pub fn set(clock: i32, time: &libc::timespec) -> Result<()> {
    // SAFETY: the call only reads the time.
    checked(unsafe { libc::clock_settime(clock, time) }).map(drop)
}

/// The clock of a thread's processor time.
pub fn of_thread(_thread: &Thread, id: u64) -> Result<i32> {
    if !lock::is_running(id) {
        return Err(Errno::SRCH);
    }
    let mut clock = 0;
    // SAFETY: the thread is running, and cannot end while we hold the global lock.
    status(unsafe { libc::pthread_getcpuclockid(id, &mut clock) })?;
    Ok(clock)
}
