//! Arguments that are lengths of time, or moments.

use std::time::Duration;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::time::Timespec;

pub const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
const NANOSECONDS_PER_MILLISECOND: i64 = 1_000_000;

/// A length of time, given as an `int` or a `float` and rounded away from zero, so that a wait is
/// never too short.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seconds {
    pub nanoseconds: i64,
}

impl Seconds {
    pub fn from_milliseconds(thread: &mut Thread, value: &Value) -> PyResult<Self> {
        Self::in_units(thread, value, NANOSECONDS_PER_MILLISECOND)
    }

    fn in_units(thread: &mut Thread, value: &Value, unit: i64) -> PyResult<Self> {
        let nanoseconds = if let Some(float) = value.as_float() {
            let exact = not_nan(float)? * unit as f64;
            whole(exact.abs().ceil().copysign(exact))
        } else if protocol::has_index(thread, value) {
            let count = i64::try_from(protocol::number::to_integer(thread, value)?).ok();
            count.and_then(|count| count.checked_mul(unit))
        } else {
            let found = value.type_name();
            raise!(
                TypeError,
                "'{found}' object cannot be interpreted as an integer or float"
            );
        };
        match nanoseconds {
            Some(nanoseconds) => Ok(Self { nanoseconds }),
            None => raise!(OverflowError, "timestamp out of range for C PyTime_t"),
        }
    }

    /// `None` if it is negative.
    pub fn duration(self) -> Option<Duration> {
        u64::try_from(self.nanoseconds)
            .ok()
            .map(Duration::from_nanos)
    }

    /// As a timeout of `poll` or `epoll`, for which a negative one is none.
    pub fn for_polling(self) -> PyResult<Option<Duration>> {
        let milliseconds = self
            .nanoseconds
            .unsigned_abs()
            .div_ceil(NANOSECONDS_PER_MILLISECOND as u64);
        let most = if self.nanoseconds < 0 {
            i32::MIN
        } else {
            i32::MAX
        };
        if milliseconds > most.unsigned_abs().into() {
            raise!(OverflowError, "timeout is too large");
        }
        Ok(self.duration())
    }

    /// Raises `ValueError` with this message if it is negative.
    pub fn non_negative(self, message: &str) -> PyResult<Duration> {
        self.duration()
            .ok_or_else(|| Exc::ValueError.error(message))
    }
}

impl FromArg<'_> for Seconds {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        Self::in_units(thread, value, NANOSECONDS_PER_SECOND)
    }
}

/// Seconds since the epoch, given as an `int` or a `float` and rounded down.
#[derive(Clone, Copy)]
pub struct Timestamp(pub Timespec);

impl Timestamp {
    pub fn from_nanoseconds(nanoseconds: i128) -> PyResult<Self> {
        let per_second = i128::from(NANOSECONDS_PER_SECOND);
        let seconds = nanoseconds.div_euclid(per_second);
        Ok(Self(Timespec {
            tv_sec: seconds.try_into().map_err(|_| out_of_range())?,
            tv_nsec: nanoseconds.rem_euclid(per_second) as i64,
        }))
    }
}

impl FromArg<'_> for Timestamp {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let (seconds, nanoseconds) = match value.as_float() {
            Some(float) => {
                let seconds = whole(not_nan(float)?.trunc()).ok_or_else(out_of_range)?;
                (seconds, (float.fract() * 1e9).floor() as i64)
            }
            None => {
                let seconds = protocol::number::to_integer(thread, value)?;
                (seconds.try_into().map_err(|_| out_of_range())?, 0)
            }
        };
        let whole_part = i128::from(seconds) * i128::from(NANOSECONDS_PER_SECOND);
        Self::from_nanoseconds(whole_part + i128::from(nanoseconds))
    }
}

/// Gives a `TypeError` from converting a timeout this message instead.
pub fn reworded(error: PyErr, message: &str) -> PyErr {
    if error.is(Exc::TypeError) {
        Exc::TypeError.error(message)
    } else {
        error
    }
}

pub fn out_of_range() -> PyErr {
    Exc::OverflowError.error("timestamp out of range for platform time_t")
}

fn not_nan(float: f64) -> PyResult<f64> {
    if float.is_nan() {
        raise!(ValueError, "Invalid value NaN (not a number)");
    }
    Ok(float)
}

fn whole(float: f64) -> Option<i64> {
    let least = i64::MIN as f64;
    (least..-least).contains(&float).then_some(float as i64)
}

pub fn of_timespec(seconds: i64, nanoseconds: i64) -> f64 {
    seconds as f64 + nanoseconds as f64 * 1e-9
}

pub fn of_timeval(time: libc::timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 / 1e6
}
