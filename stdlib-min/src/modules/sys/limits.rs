//! The limits that `sys` reads and sets.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::runtime::lock;

const MICROSECONDS_IN_A_SECOND: f64 = 1e6;

pub static CPU_COUNT: Global<Cell<Option<NonZeroU32>>> = Global::new(Cell::new(None));

pub struct Limits;

#[natives]
impl Limits {
    /// Return how many calls may be in progress.
    fn getrecursionlimit(thread: &Thread) -> usize {
        thread.recursion_limit
    }

    /// Set how many calls may be in progress, in every thread.
    fn setrecursionlimit(thread: &mut Thread, limit: i32) -> PyResult<()> {
        if limit < 1 {
            raise!(
                ValueError,
                "recursion limit must be greater or equal than 1"
            );
        }
        let depth = thread.stack().count();
        if depth >= limit as usize {
            raise!(
                RecursionError,
                "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
            );
        }
        lock::set_recursion_limit(thread, limit as usize);
        Ok(())
    }

    /// Return the number of processors that the command line or the environment claims, or -1.
    fn _get_cpu_count_config() -> i64 {
        CPU_COUNT.get().map_or(-1, |count| count.get().into())
    }

    /// Return how many digits an int may have when it is converted to or from text.
    fn get_int_max_str_digits() -> usize {
        MAX_DIGITS.load(Relaxed)
    }

    /// Set how many digits an int may have when it is converted to or from text. Zero is no limit.
    fn set_int_max_str_digits(#[named] maxdigits: i32) -> PyResult<()> {
        const LEAST: i32 = 640;
        if maxdigits != 0 && maxdigits < LEAST {
            raise!(ValueError, "maxdigits must be >= {LEAST} or 0");
        }
        MAX_DIGITS.store(maxdigits as usize, Relaxed);
        Ok(())
    }

    /// Return how many seconds a thread runs while another waits.
    fn getswitchinterval() -> f64 {
        lock::SWITCH_INTERVAL.load(Relaxed) as f64 * MICROSECONDS_IN_A_SECOND.recip()
    }

    /// Set how many seconds a thread runs while another waits.
    fn setswitchinterval(interval: f64) -> PyResult<()> {
        if interval <= 0.0 {
            raise!(ValueError, "switch interval must be strictly positive");
        }
        let microseconds = (interval * MICROSECONDS_IN_A_SECOND).max(1.0);
        lock::SWITCH_INTERVAL.store(microseconds as u64, Relaxed);
        Ok(())
    }
}
