//! The descriptors that count events, or the ticks of a timer.

use std::time::Duration;

use minipy_vm::prelude::*;
use rustix::event::EventfdFlags;
use rustix::io::Errno;
use rustix::time::{Itimerspec, TimerfdTimerFlags, Timespec};

use crate::support::c_types::{FileLike, Unsigned};
use crate::support::seconds::{self, NANOSECONDS_PER_SECOND, Seconds};
use crate::syscall::{self, Fd, numeric, timespec};

pub struct Notifiers;

#[natives]
impl Notifiers {
    /// Return the descriptor of a new counter of events.
    #[named]
    #[defaults = "flags=524288"]
    fn eventfd(initval: Unsigned<u32>, flags: Option<i32>) -> PyResult<Fd> {
        let flags = EventfdFlags::from_bits_retain(flags.unwrap_or(libc::EFD_CLOEXEC) as u32);
        Ok(rustix::event::eventfd(initval.0, flags)?.into())
    }

    /// Wait until a counter of events is above zero, and take its count.
    #[named]
    fn eventfd_read(thread: &mut Thread, fd: FileLike) -> PyResult<u64> {
        let mut count = [0; size_of::<u64>()];
        if syscall::call(thread, || rustix::io::read(fd.0, &mut count))? < count.len() {
            return Err(Errno::INVAL.into());
        }
        Ok(u64::from_ne_bytes(count))
    }

    /// Add to a counter of events.
    #[named]
    fn eventfd_write(thread: &mut Thread, fd: FileLike, value: Unsigned<u64>) -> PyResult<()> {
        syscall::call(thread, || {
            rustix::io::write(fd.0, &value.0.to_ne_bytes()).map(drop)
        })
    }

    /// Return the descriptor of a new timer on this clock.
    #[defaults = "flags=0"]
    fn timerfd_create(clockid: i32, #[keyword] flags: Option<i32>) -> PyResult<i32> {
        Ok(numeric::timerfd_create(
            clockid,
            flags.unwrap_or(0) | libc::TFD_CLOEXEC,
        )?)
    }

    /// Set a timer in seconds, and return its delay and interval as they were.
    #[defaults = "flags=0, initial=0.0, interval=0.0"]
    fn timerfd_settime(
        fd: FileLike,
        #[keyword] flags: Option<i32>,
        #[keyword] initial: Option<Seconds>,
        #[keyword] interval: Option<Seconds>,
    ) -> PyResult<(f64, f64)> {
        let [initial, interval] = [initial, interval].map(|time| time.map(|time| time.nanoseconds));
        let before = set_timer(fd.0, flags, initial, interval)?;
        Ok((in_seconds(before.it_value), in_seconds(before.it_interval)))
    }

    /// Set a timer in nanoseconds, and return its delay and interval as they were.
    #[defaults = "flags=0, initial=0, interval=0"]
    fn timerfd_settime_ns(
        fd: FileLike,
        #[keyword] flags: Option<i32>,
        #[keyword] initial: Option<i64>,
        #[keyword] interval: Option<i64>,
    ) -> PyResult<(i64, i64)> {
        let before = set_timer(fd.0, flags, initial, interval)?;
        Ok((
            in_nanoseconds(before.it_value),
            in_nanoseconds(before.it_interval),
        ))
    }

    /// Return the seconds until a timer next ticks, and between its ticks.
    fn timerfd_gettime(fd: FileLike) -> PyResult<(f64, f64)> {
        let timer = rustix::time::timerfd_gettime(fd.0)?;
        Ok((in_seconds(timer.it_value), in_seconds(timer.it_interval)))
    }

    /// Return the nanoseconds until a timer next ticks, and between its ticks.
    fn timerfd_gettime_ns(fd: FileLike) -> PyResult<(i64, i64)> {
        let timer = rustix::time::timerfd_gettime(fd.0)?;
        Ok((
            in_nanoseconds(timer.it_value),
            in_nanoseconds(timer.it_interval),
        ))
    }
}

/// The times are in nanoseconds.
fn set_timer(
    fd: Fd,
    flags: Option<i32>,
    initial: Option<i64>,
    interval: Option<i64>,
) -> rustix::io::Result<Itimerspec> {
    let convert = |time: Option<i64>| match time.unwrap_or(0).try_into() {
        Ok(nanoseconds) => Ok(timespec(Duration::from_nanos(nanoseconds))),
        Err(_) => Err(Errno::INVAL),
    };
    let timer = Itimerspec {
        it_value: convert(initial)?,
        it_interval: convert(interval)?,
    };
    let flags = TimerfdTimerFlags::from_bits_retain(flags.unwrap_or(0) as u32);
    rustix::time::timerfd_settime(fd, flags, &timer)
}

fn in_seconds(time: Timespec) -> f64 {
    seconds::of_timespec(time.tv_sec, time.tv_nsec)
}

fn in_nanoseconds(time: Timespec) -> i64 {
    time.tv_sec
        .saturating_mul(NANOSECONDS_PER_SECOND)
        .saturating_add(time.tv_nsec)
}
