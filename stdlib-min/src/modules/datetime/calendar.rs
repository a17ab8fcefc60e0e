//! The Gregorian calendar, extended back to the year 1.

use minipy_vm::prelude::*;

pub const MIN_YEAR: i32 = 1;
pub const MAX_YEAR: i32 = 9999;
pub const SECONDS_PER_DAY: i64 = 24 * 60 * 60;

/// Ordinals count days, from 1 for the first of January of the year 1.
pub const MAX_ORDINAL: i64 = 3_652_059;
pub const EPOCH_ORDINAL: i64 = 719_163;

const DAYS_IN_400_YEARS: i64 = 146_097;
/// The arithmetic starts each year in March, which puts a leap day last. This is the ordinal of that day in the year 0.
const FIRST_MARCH_ORDINAL: i64 = -305;

/// A date that exists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

pub fn is_leap(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i32, month: i32) -> i32 {
    match month {
        2 => 28 + i32::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// From March, the months' lengths repeat every five months, which have 153 days.
fn days_since_march(months_since_march: i64) -> i64 {
    (153 * months_since_march + 2) / 5
}

/// The year may be out of range.
#[inline]
pub fn ordinal_of(year: i32, month: i32, day: i32) -> i64 {
    let year = i64::from(year) - i64::from(month < 3);
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let in_year = days_since_march(i64::from(month + 9) % 12) + i64::from(day - 1);
    FIRST_MARCH_ORDINAL + 365 * year + leap_days + in_year
}

/// Monday is 0.
pub fn weekday_of(ordinal: i64) -> i64 {
    (ordinal + 6).rem_euclid(7)
}

/// The year, month and day of any ordinal.
#[inline]
pub fn split_ordinal(ordinal: i64) -> (i64, u8, u8) {
    let days = ordinal - FIRST_MARCH_ORDINAL;
    let cycles = days.div_euclid(DAYS_IN_400_YEARS);
    let in_cycle = days.rem_euclid(DAYS_IN_400_YEARS);
    let leap_days = in_cycle / 1460 - in_cycle / 36_524 + in_cycle / (DAYS_IN_400_YEARS - 1);
    let years = (in_cycle - leap_days) / 365;
    let in_year = in_cycle - (365 * years + years / 4 - years / 100);

    let months_since_march = (5 * in_year + 2) / 153;
    let day = in_year - days_since_march(months_since_march) + 1;
    let month = (months_since_march + 2) % 12 + 1;
    (
        400 * cycles + years + i64::from(month < 3),
        month as u8,
        day as u8,
    )
}

#[inline]
pub fn check_year(year: i64) -> PyResult<u16> {
    if !(MIN_YEAR.into()..=MAX_YEAR.into()).contains(&year) {
        raise!(
            ValueError,
            "year must be in {MIN_YEAR}..{MAX_YEAR}, not {year}"
        );
    }
    Ok(year as u16)
}

/// ISO's first week is the one with the fourth of January in it.
fn first_iso_monday(year: i32) -> i64 {
    let fourth = ordinal_of(year, 1, 4);
    fourth - weekday_of(fourth)
}

pub fn has_iso_week(year: i32, week: i32) -> bool {
    let weeks = (first_iso_monday(year + 1) - first_iso_monday(year)) / 7;
    (1..=weeks).contains(&week.into())
}

impl Day {
    pub const FIRST: Self = Self {
        year: MIN_YEAR as u16,
        month: 1,
        day: 1,
    };
    pub const LAST: Self = Self {
        year: MAX_YEAR as u16,
        month: 12,
        day: 31,
    };

    #[inline]
    pub fn new(year: i32, month: i32, day: i32) -> PyResult<Self> {
        check_year(year.into())?;
        if !(1..=12).contains(&month) {
            raise!(ValueError, "month must be in 1..12, not {month}");
        }
        let last = days_in_month(year, month);
        if !(1..=last).contains(&day) {
            raise!(
                ValueError,
                "day {day} must be in range 1..{last} for month {month} in year {year}"
            );
        }
        Ok(Self {
            year: year as u16,
            month: month as u8,
            day: day as u8,
        })
    }

    #[inline]
    pub fn from_ordinal(ordinal: i64) -> PyResult<Self> {
        let (year, month, day) = split_ordinal(ordinal);
        Ok(Self {
            year: check_year(year)?,
            month,
            day,
        })
    }

    pub fn from_iso_week(year: i32, week: i32, weekday: i32) -> PyResult<Self> {
        check_year(year.into())?;
        if !has_iso_week(year, week) {
            raise!(ValueError, "Invalid week: {week}");
        }
        if !(1..=7).contains(&weekday) {
            raise!(ValueError, "Invalid weekday: {weekday} (range is [1, 7])");
        }
        Self::from_ordinal(first_iso_monday(year) + i64::from(7 * (week - 1) + weekday - 1))
    }

    pub fn from_bytes([high, low, month, day]: [u8; 4]) -> PyResult<Self> {
        Self::new(
            u16::from_be_bytes([high, low]).into(),
            month.into(),
            day.into(),
        )
    }

    pub fn to_bytes(self) -> [u8; 4] {
        let [high, low] = self.year.to_be_bytes();
        [high, low, self.month, self.day]
    }

    pub fn fields(self) -> [i32; 3] {
        [self.year.into(), self.month.into(), self.day.into()]
    }

    #[inline]
    pub fn ordinal(self) -> i64 {
        ordinal_of(self.year.into(), self.month.into(), self.day.into())
    }

    #[inline]
    pub fn plus_days(self, days: i64) -> PyResult<Self> {
        const SHORTEST_MONTH: i64 = 28;
        let day = i64::from(self.day) + days;
        if days == 0 || (1..=SHORTEST_MONTH).contains(&day) {
            return Ok(Self {
                day: day as u8,
                ..self
            });
        }
        match self.ordinal() + days {
            ordinal @ 1..=MAX_ORDINAL => Self::from_ordinal(ordinal),
            _ => raise!(OverflowError, "date value out of range"),
        }
    }

    /// Monday is 0.
    pub fn weekday(self) -> i64 {
        weekday_of(self.ordinal())
    }

    /// The first of January is 1.
    pub fn day_of_year(self) -> i64 {
        self.ordinal() - ordinal_of(self.year.into(), 1, 0)
    }

    /// ISO's year, week and weekday. A week belongs to the year of its Thursday.
    pub fn iso_week(self) -> [i64; 3] {
        let thursday = self.ordinal() - self.weekday() + 3;
        let (year, _, _) = split_ordinal(thursday);
        let week = (thursday - first_iso_monday(year as i32)) / 7 + 1;
        [year, week, self.weekday() + 1]
    }

    /// With the fields that are given replaced.
    pub fn with(self, changes: [Option<i32>; 3]) -> PyResult<Self> {
        let fields = self.fields();
        let [year, month, day] =
            std::array::from_fn(|index| changes[index].unwrap_or(fields[index]));
        Self::new(year, month, day)
    }
}
