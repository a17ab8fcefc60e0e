//! The rule that a zone follows after its last listed transition, written as POSIX's `TZ`: `CET-1CEST,M3.5.0,M10.5.0/3`.

use std::ops::RangeInclusive;

use minipy_vm::prelude::*;

use super::Period;
use crate::modules::datetime::Moment;
use crate::modules::datetime::calendar::{self, EPOCH_ORDINAL, SECONDS_PER_DAY};

const HOUR: i64 = 3600;
pub const USUAL_SUMMER_OFFSET: i64 = HOUR;
const USUAL_TIME_OF_CHANGE: i64 = 2 * HOUR;

pub struct Rule {
    standard: Period,
    summer: Option<Summer>,
}

traverse!(Rule, [standard, summer]);

struct Summer {
    period: Period,
    start: Change,
    end: Change,
}

traverse!(Summer, [period]);

/// When the clocks change each year, by the time that they show before it.
struct Change {
    day: Day,
    /// Since midnight. It may be negative, or days later.
    seconds: i64,
}

enum Day {
    /// The fifth week stands for the last, and Sunday is 0.
    InMonth {
        month: i32,
        week: i64,
        weekday: i64,
    },
    InYear {
        number: i64,
        skips_leap_day: bool,
    },
}

impl Change {
    fn reading(&self, year: i32) -> i64 {
        let ordinal = match self.day {
            Day::InMonth {
                month,
                week,
                weekday,
            } => {
                let first = calendar::ordinal_of(year, month, 1);
                let days =
                    (weekday - 1 - calendar::weekday_of(first)).rem_euclid(7) + 7 * (week - 1);
                let is_too_late = days >= calendar::days_in_month(year, month).into();
                first + days - 7 * i64::from(is_too_late)
            }
            // These are CPython's days. By POSIX, a plain number is a day later, and J59 is in February.
            Day::InYear {
                number,
                skips_leap_day,
            } => {
                let is_after_leap_day = skips_leap_day && number >= 59 && calendar::is_leap(year);
                calendar::ordinal_of(year, 1, 0) + number + i64::from(is_after_leap_day)
            }
        };
        (ordinal - EPOCH_ORDINAL) * SECONDS_PER_DAY + self.seconds
    }
}

/// South of the equator, summer ends earlier in the year than it starts.
fn is_within(time: i64, start: i64, end: i64) -> bool {
    match start < end {
        true => (start..end).contains(&time),
        false => !(end..start).contains(&time),
    }
}

impl Rule {
    pub fn fixed(standard: Period) -> Self {
        Self {
            standard,
            summer: None,
        }
    }

    pub fn parse(thread: &mut Thread, text: &Value) -> PyResult<Self> {
        let parsed = Parser(&as_bytes(thread, text)?).rule();
        match parsed {
            Ok(rule) => Ok(rule),
            Err(problem) => raise!(ValueError, "{problem} {}", protocol::repr(thread, text)?),
        }
    }

    pub fn only_period(&self) -> Option<&Period> {
        self.summer.is_none().then_some(&self.standard)
    }

    /// The period in which the zone's clocks show this.
    pub fn showing(&self, local: &Moment) -> &Period {
        let Some(summer) = &self.summer else {
            return &self.standard;
        };
        let year = local.day.year.into();
        let mut start = summer.start.reading(year);
        let mut end = summer.end.reading(year);

        // What is shown twice, or never, belongs to the earlier period unless it has `fold`.
        let gain = summer.period.offset - self.standard.offset;
        if local.fold() == (gain >= 0) {
            end -= gain;
        } else {
            start += gain;
        }
        match is_within(local.reading(), start, end) {
            true => &summer.period,
            false => &self.standard,
        }
    }

    /// The period at a time in UTC, and whether the clocks are then showing something for the second time.
    pub fn at(&self, universal: &Moment) -> (&Period, bool) {
        let Some(summer) = &self.summer else {
            return (&self.standard, false);
        };
        let year = universal.day.year.into();
        let start = summer.start.reading(year) - self.standard.offset;
        let end = summer.end.reading(year) - summer.period.offset;
        let now = universal.reading();

        let gain = summer.period.offset - self.standard.offset;
        let setback = if gain > 0 { end } else { start };
        let is_repeat = (setback..setback + gain.abs()).contains(&now);
        match is_within(now, start, end) {
            true => (&summer.period, is_repeat),
            false => (&self.standard, is_repeat),
        }
    }
}

/// Holds the text that is still to be read.
struct Parser<'a>(&'a [u8]);

impl<'a> Parser<'a> {
    /// An error is the start of a message.
    fn rule(mut self) -> Result<Rule, &'static str> {
        let name = self.name().ok_or("Invalid STD format in")?;
        let offset = self.offset().ok_or("Invalid STD offset in")?;
        let standard = Period::new(offset, 0, name);
        if self.0.is_empty() {
            return Ok(Rule::fixed(standard));
        }

        let name = self.name().ok_or("Invalid DST format in")?;
        let summer_offset = match self.0.first() {
            Some(b',') => offset + USUAL_SUMMER_OFFSET,
            _ => self.offset().ok_or("Invalid DST offset in")?,
        };
        let summer = Summer {
            period: Period::new(summer_offset, summer_offset - offset, name),
            start: self.listed_change()?,
            end: self.listed_change()?,
        };
        if !self.0.is_empty() {
            return Err("Extraneous characters at end of TZ string:");
        }
        Ok(Rule {
            standard,
            summer: Some(summer),
        })
    }

    fn skip(&mut self, expected: u8) -> bool {
        let is_there = self.0.first() == Some(&expected);
        self.0 = &self.0[usize::from(is_there)..];
        is_there
    }

    fn take_while(&mut self, most: usize, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let length = self
            .0
            .iter()
            .take(most)
            .take_while(|byte| test(byte))
            .count();
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }

    fn name(&mut self) -> Option<Value> {
        let is_bracketed = self.skip(b'<');
        let name = self.take_while(usize::MAX, |byte| {
            byte.is_ascii_alphabetic() || (is_bracketed && b"0123456789+-".contains(byte))
        });
        let is_whole = !name.is_empty() && (!is_bracketed || self.skip(b'>'));
        is_whole.then(|| Str::of_ascii(name.iter().copied()))
    }

    fn number(&mut self, digits: RangeInclusive<usize>, range: RangeInclusive<i64>) -> Option<i64> {
        let taken = self.take_while(*digits.end(), u8::is_ascii_digit);
        let number = str::from_utf8(taken).ok()?.parse().ok()?;
        (digits.contains(&taken.len()) && range.contains(&number)).then_some(number)
    }

    /// `[+|-]h[:mm[:ss]]`, in seconds.
    fn duration(&mut self, most_hours: i64) -> Option<i64> {
        let is_negative = !self.skip(b'+') && self.skip(b'-');
        let mut seconds = HOUR * self.number(1..=3, 0..=most_hours)?;
        for unit in [60, 1] {
            if self.skip(b':') {
                seconds += unit * self.number(2..=2, 0..=99)?;
            }
        }
        Some(if is_negative { -seconds } else { seconds })
    }

    /// It is written as how far UTC is ahead.
    fn offset(&mut self) -> Option<i64> {
        self.duration(24).map(|seconds| -seconds)
    }

    fn listed_change(&mut self) -> Result<Change, &'static str> {
        if !self.skip(b',') {
            return Err("Missing transition rules in TZ string:");
        }
        self.change()
            .ok_or("Malformed transition rule in TZ string:")
    }

    fn change(&mut self) -> Option<Change> {
        let day = if self.skip(b'M') {
            Day::InMonth {
                month: self.number(1..=2, 1..=12)? as i32,
                week: self.digit_after_dot(1..=5)?,
                weekday: self.digit_after_dot(0..=6)?,
            }
        } else {
            let skips_leap_day = self.skip(b'J');
            let number = self.number(1..=3, skips_leap_day.into()..=365)?;
            Day::InYear {
                number,
                skips_leap_day,
            }
        };
        let seconds = match self.skip(b'/') {
            true => self.duration(7 * 24 - 1)?,
            false => USUAL_TIME_OF_CHANGE,
        };
        Some(Change { day, seconds })
    }

    fn digit_after_dot(&mut self, range: RangeInclusive<i64>) -> Option<i64> {
        self.skip(b'.').then(|| self.number(1..=1, range))?
    }
}
