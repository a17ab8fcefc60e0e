//! Reading and setting clocks, and sleeping.

use minipy_vm::import;
use minipy_vm::prelude::*;
use rustix::io::Errno;
use rustix::thread::{NanosleepRelativeResult, nanosleep};

use crate::support::c_types::Mask;
use crate::support::seconds::{self, NANOSECONDS_PER_SECOND, Seconds, Timestamp};
use crate::syscall::{self, Deadline, clock, timespec};

fn in_nanoseconds(time: libc::timespec) -> i64 {
    time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec
}

fn in_seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// In nanoseconds.
#[inline]
pub fn now(clock: i32) -> i64 {
    in_nanoseconds(clock::read(clock).expect("Linux has this clock"))
}

fn set(clock: i32, Timestamp(time): Timestamp) -> PyResult<()> {
    let time = libc::timespec {
        tv_sec: time.tv_sec,
        tv_nsec: time.tv_nsec,
    };
    Ok(clock::set(clock, &time)?)
}

pub struct Clocks;

#[natives]
impl Clocks {
    /// Return the seconds since the epoch.
    #[leaf]
    fn time() -> f64 {
        in_seconds(now(libc::CLOCK_REALTIME))
    }

    /// Return the nanoseconds since the epoch.
    #[leaf]
    fn time_ns() -> i64 {
        now(libc::CLOCK_REALTIME)
    }

    /// Return the seconds of a clock that never goes back.
    #[leaf]
    fn monotonic() -> f64 {
        in_seconds(now(libc::CLOCK_MONOTONIC))
    }

    /// Return the nanoseconds of a clock that never goes back.
    #[leaf]
    fn monotonic_ns() -> i64 {
        now(libc::CLOCK_MONOTONIC)
    }

    /// Return the seconds of the finest clock for timing.
    #[leaf]
    fn perf_counter() -> f64 {
        in_seconds(now(libc::CLOCK_MONOTONIC))
    }

    /// Return the nanoseconds of the finest clock for timing.
    #[leaf]
    fn perf_counter_ns() -> i64 {
        now(libc::CLOCK_MONOTONIC)
    }

    /// Return the seconds of processor time that this process has used.
    #[leaf]
    fn process_time() -> f64 {
        in_seconds(now(libc::CLOCK_PROCESS_CPUTIME_ID))
    }

    /// Return the nanoseconds of processor time that this process has used.
    #[leaf]
    fn process_time_ns() -> i64 {
        now(libc::CLOCK_PROCESS_CPUTIME_ID)
    }

    /// Return the seconds of processor time that this thread has used.
    #[leaf]
    fn thread_time() -> f64 {
        in_seconds(now(libc::CLOCK_THREAD_CPUTIME_ID))
    }

    /// Return the nanoseconds of processor time that this thread has used.
    #[leaf]
    fn thread_time_ns() -> i64 {
        now(libc::CLOCK_THREAD_CPUTIME_ID)
    }

    /// Return the seconds that a clock shows.
    fn clock_gettime(clk_id: i32) -> PyResult<f64> {
        let time = clock::read(clk_id)?;
        Ok(seconds::of_timespec(time.tv_sec, time.tv_nsec))
    }

    /// Return the nanoseconds that a clock shows.
    fn clock_gettime_ns(clk_id: i32) -> PyResult<i64> {
        Ok(in_nanoseconds(clock::read(clk_id)?))
    }

    /// Set a clock, in seconds.
    fn clock_settime(clk_id: i32, time: Timestamp) -> PyResult<()> {
        set(clk_id, time)
    }

    /// Set a clock, in nanoseconds.
    fn clock_settime_ns(clk_id: i32, time: i64) -> PyResult<()> {
        set(clk_id, Timestamp::from_nanoseconds(time.into())?)
    }

    /// Return the seconds between two ticks of a clock.
    fn clock_getres(clk_id: i32) -> PyResult<f64> {
        let tick = clock::resolution(clk_id)?;
        Ok(seconds::of_timespec(tick.tv_sec, tick.tv_nsec))
    }

    /// Return the id of the clock that shows a thread's processor time.
    fn pthread_getcpuclockid(thread: &Thread, thread_id: Mask) -> PyResult<i32> {
        Ok(clock::of_thread(thread, thread_id.0)?)
    }

    /// Return facts about the clock that the function of this name reads.
    fn get_clock_info(thread: &mut Thread, name: &str) -> PyResult {
        let (clock, constant) = match name {
            "time" => (libc::CLOCK_REALTIME, "CLOCK_REALTIME"),
            "monotonic" | "perf_counter" => (libc::CLOCK_MONOTONIC, "CLOCK_MONOTONIC"),
            "process_time" => (libc::CLOCK_PROCESS_CPUTIME_ID, "CLOCK_PROCESS_CPUTIME_ID"),
            "thread_time" => (libc::CLOCK_THREAD_CPUTIME_ID, "CLOCK_THREAD_CPUTIME_ID"),
            _ => raise!(ValueError, "unknown clock"),
        };
        let is_adjustable = clock == libc::CLOCK_REALTIME;
        let facts = Dict::of_constants([
            ("adjustable".into(), is_adjustable.into()),
            (
                "implementation".into(),
                format!("clock_gettime({constant})").into(),
            ),
            ("monotonic".into(), (!is_adjustable).into()),
            ("resolution".into(), Self::clock_getres(clock)?.into()),
        ]);
        import::call_in(thread, "types", "SimpleNamespace", &[facts.into()])
    }

    /// Do nothing for this many seconds. The time that signal handlers take counts.
    fn sleep(thread: &mut Thread, seconds: Seconds) -> PyResult<()> {
        let length = seconds.non_negative("sleep length must be non-negative")?;
        syscall::call_until(
            thread,
            Deadline::after(Some(length)),
            |left| match nanosleep(&timespec(left.unwrap_or(length))) {
                NanosleepRelativeResult::Ok => Ok(()),
                NanosleepRelativeResult::Interrupted(_) => Err(Errno::INTR),
                NanosleepRelativeResult::Err(error) => Err(error),
            },
        )
    }
}
