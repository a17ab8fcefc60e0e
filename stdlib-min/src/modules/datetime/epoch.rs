//! Seconds since 1970, and the system's local zone.
//!
//! A *reading* is what a clock and a calendar show, counted in seconds since they showed the start of 1970.
//! In UTC it is the timestamp itself.

use minipy_vm::prelude::*;

use super::calendar::{self, EPOCH_ORDINAL, SECONDS_PER_DAY};
use super::clock::{Clock, MICROSECONDS_PER_SECOND};
use super::timezone::Timezone;
use super::{Day, Delta};
use crate::support::path;
use crate::syscall::calendar::{Date, Zone};

/// No zone's clocks have jumped by more than this.
const LONGEST_JUMP: i64 = SECONDS_PER_DAY;

#[derive(Clone, Copy)]
pub struct Instant {
    pub seconds: i64,
    pub microsecond: u32,
}

fn out_of_range() -> PyErr {
    Exc::OverflowError.error("timestamp out of range for platform time_t")
}

impl Instant {
    pub fn now() -> Self {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
        Self {
            seconds: now.tv_sec,
            microsecond: (now.tv_nsec / 1000) as u32,
        }
    }

    /// `round` makes a whole number of microseconds.
    #[inline]
    pub fn from_timestamp(
        thread: &mut Thread,
        timestamp: &Value,
        round: fn(f64) -> f64,
    ) -> PyResult<Self> {
        let Some(float) = timestamp.as_float() else {
            if timestamp.small_int().is_none() && !protocol::has_index(thread, timestamp) {
                raise!(
                    TypeError,
                    "argument must be int or float, not {}",
                    protocol::qualified_type_name(thread, timestamp)
                );
            }
            let seconds = protocol::index(thread, timestamp)
                .map_err(|error| error.replacing(Exc::OverflowError, out_of_range))?;
            return Ok(Self {
                seconds,
                microsecond: 0,
            });
        };
        if float.is_nan() {
            raise!(ValueError, "Invalid value NaN (not a number)");
        }
        if !(i64::MIN as f64..i64::MAX as f64).contains(&float) {
            return Err(out_of_range());
        }
        let microseconds = round(float.fract() * MICROSECONDS_PER_SECOND as f64) as i64;
        Ok(Self {
            seconds: float as i64 + microseconds.div_euclid(MICROSECONDS_PER_SECOND),
            microsecond: microseconds.rem_euclid(MICROSECONDS_PER_SECOND) as u32,
        })
    }

    #[inline]
    pub fn in_utc(self) -> PyResult<(Day, Clock)> {
        self.shown_as(self.seconds).or_else(|error| {
            // The C library has its own complaint about a year that it cannot hold.
            Date::at(self.seconds, Zone::Universal)?;
            Err(error)
        })
    }

    pub fn local_day(self) -> PyResult<Day> {
        Ok(self.shown_as(local_reading(self.seconds)?)?.0)
    }

    pub fn in_local_zone(self) -> PyResult<(Day, Clock)> {
        let reading = local_reading(self.seconds)?;
        let (day, mut clock) = self.shown_as(reading)?;
        let jump = reading - local_reading(self.seconds - LONGEST_JUMP)? - LONGEST_JUMP;
        clock.fold = jump < 0 && local_reading(self.seconds + jump)? == reading;
        Ok((day, clock))
    }

    #[inline]
    fn shown_as(self, reading: i64) -> PyResult<(Day, Clock)> {
        let day = Day::from_ordinal(EPOCH_ORDINAL + reading.div_euclid(SECONDS_PER_DAY))?;
        let microseconds = reading.rem_euclid(SECONDS_PER_DAY) * MICROSECONDS_PER_SECOND;
        Ok((
            day,
            Clock::from_microseconds(microseconds + i64::from(self.microsecond)),
        ))
    }
}

#[inline]
pub fn reading_of(day: Day, clock: Clock) -> i64 {
    (day.ordinal() - EPOCH_ORDINAL) * SECONDS_PER_DAY + clock.seconds()
}

fn local_reading(timestamp: i64) -> PyResult<i64> {
    let date = Date::at(timestamp, Zone::Local)?;
    let year = calendar::check_year(i64::from(date.years_since_1900) + 1900)?;
    let days = calendar::ordinal_of(year.into(), date.month + 1, date.day) - EPOCH_ORDINAL;
    // A leap second is shown as the one before it.
    let seconds = 3600 * date.hour + 60 * date.minute + date.second.min(59);
    Ok(days * SECONDS_PER_DAY + i64::from(seconds))
}

/// When the local clocks show this. They may do so twice or never, and then `fold` picks one of the two offsets.
pub fn local_timestamp(reading: i64, fold: bool) -> PyResult<i64> {
    let offset_at = |timestamp| Ok::<_, PyErr>(local_reading(timestamp)? - timestamp);
    let first_offset = offset_at(reading)?;
    let first = reading - first_offset;
    let mut second_offset = offset_at(first)?;
    let is_first_right = second_offset == first_offset;
    if is_first_right {
        second_offset = offset_at(if fold {
            first + LONGEST_JUMP
        } else {
            first - LONGEST_JUMP
        })?;
        if second_offset == first_offset {
            return Ok(first);
        }
    }

    let second = reading - second_offset;
    Ok(if local_reading(second)? == reading {
        second
    } else if is_first_right {
        first
    } else if fold {
        first.min(second)
    } else {
        first.max(second)
    })
}

/// The local zone's offset and name at this time, as a `timezone`.
pub fn local_zone_at(thread: &mut Thread, timestamp: i64) -> PyResult {
    let date = Date::at(timestamp, Zone::Local)?;
    let name = date
        .zone
        .and_then(|name| path::decode(name.to_bytes()).to_ref());
    Timezone::make(
        thread,
        &Ref::new(Delta::of_seconds(date.seconds_east)),
        name,
    )
}

/// The local zone as it was when its clocks showed this.
pub fn local_zone_showing(thread: &mut Thread, day: Day, clock: Clock) -> PyResult {
    let reading = reading_of(day, clock);
    let own = local_timestamp(reading, clock.fold)?;
    let other = local_timestamp(reading, !clock.fold)?;
    // In a gap, each of the two lies on the far side of the jump from the offset that gave it.
    let is_in_gap = other != own && (other > own) == clock.fold;
    local_zone_at(thread, if is_in_gap { other } else { own })
}
