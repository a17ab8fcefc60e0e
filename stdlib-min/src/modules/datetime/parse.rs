//! Reading ISO 8601.
//!
//! Text of the wrong form gives `None`, for the caller to report. A field that is out of range has its own error.

use minipy_vm::prelude::*;

use super::calendar::{MIN_YEAR, has_iso_week};
use super::clock::{Clock, MICROSECONDS_PER_SECOND};
use super::timezone::Timezone;
use super::{Day, Delta};

/// Gives the argument of `fromisoformat` to a parser.
#[inline]
pub fn with<T>(
    thread: &mut Thread,
    argument: &Value,
    parse: impl FnOnce(&mut Thread, &[u8]) -> PyResult<Option<T>>,
) -> PyResult<T> {
    let Some(text) = argument.downcast::<Str>() else {
        raise!(TypeError, "fromisoformat: argument must be str")
    };
    match parse(thread, text.as_bytes())? {
        Some(parsed) => Ok(parsed),
        None => raise!(
            ValueError,
            "Invalid isoformat string: {}",
            protocol::repr(thread, argument)?.as_text()
        ),
    }
}

#[inline]
fn number(digits: &[u8]) -> Option<i32> {
    let append = |number, digit: &u8| {
        digit
            .is_ascii_digit()
            .then(|| 10 * number + i32::from(digit - b'0'))
    };
    digits.iter().try_fold(0, append)
}

enum DateFields {
    Calendar(i32, i32, i32),
    Week(i32, i32, i32),
}

impl DateFields {
    #[inline]
    fn read(text: &[u8]) -> Option<Self> {
        let (year, rest) = text.split_at_checked(4)?;
        let year = number(year)?;
        let (week, weekday) = match *rest {
            [b'-', b'W', tens, ones, b'-', weekday] | [b'W', tens, ones, weekday] => {
                ([tens, ones], weekday)
            }
            [b'-', b'W', tens, ones] | [b'W', tens, ones] => ([tens, ones], b'1'),
            [b'-', a, b, b'-', c, d] | [a, b, c, d] => {
                return Some(Self::Calendar(year, number(&[a, b])?, number(&[c, d])?));
            }
            _ => return None,
        };
        let week = number(&week)?;
        let weekday = number(&[weekday])?;
        let exists = year >= MIN_YEAR && has_iso_week(year, week) && (1..=7).contains(&weekday);
        exists.then_some(Self::Week(year, week, weekday))
    }

    #[inline]
    fn check(self) -> PyResult<Day> {
        match self {
            Self::Calendar(year, month, day) => Day::new(year, month, day),
            Self::Week(year, week, weekday) => Day::from_iso_week(year, week, weekday),
        }
    }
}

/// `HH[:MM[:SS[.fff]]]`, with or without the colons, and what is left over.
///
/// As in CPython, that may be one byte, or anything after six digits of a fraction. Further digits are dropped.
#[inline]
fn clock_fields(mut text: &[u8]) -> Option<([i32; 4], &[u8])> {
    let has_colons = text.get(2) == Some(&b':');
    let mut fields = [0; 4];
    for index in 0..3 {
        let (digits, rest) = text.split_at_checked(2)?;
        fields[index] = number(digits)?;
        let is_seconds = index == 2;
        text = match rest {
            [b'.' | b',', fraction @ ..] if is_seconds && !fraction.is_empty() => fraction,
            [b'.' | b',', ..] => return None,
            [] | [_] => return Some((fields, rest)),
            _ if !has_colons => rest,
            [b':', next @ ..] if !is_seconds => next,
            _ => return None,
        };
    }

    let (kept, rest) = text.split_at(text.len().min(6));
    fields[3] = number(kept)? * 10i32.pow(6 - kept.len() as u32);
    let dropped = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    Some((fields, &rest[dropped..]))
}

struct TimeFields {
    clock: [i32; 4],
    /// In microseconds.
    offset: Option<i64>,
}

/// What a time in ISO 8601 says.
pub struct ParsedTime {
    pub clock: Clock,
    pub zone: Value,
    /// It was 24:00.
    is_next_day: bool,
}

impl TimeFields {
    #[inline]
    fn read(text: &[u8]) -> Option<Self> {
        let end = text
            .iter()
            .position(|byte| matches!(byte, b'Z' | b'+' | b'-'));
        let (clock, zone) = text.split_at(end.unwrap_or(text.len()));
        let (clock, leftover) = clock_fields(clock)?;
        let offset = match zone {
            [] if leftover.is_empty() => None,
            b"Z" => Some(0),
            [] | [b'Z', ..] => return None,
            [sign, size @ ..] => {
                let (size, []) = clock_fields(size)? else {
                    return None;
                };
                let [hours, minutes, seconds, microseconds] = size.map(i64::from);
                let size = (3600 * hours + 60 * minutes + seconds) * MICROSECONDS_PER_SECOND
                    + microseconds;
                Some(if *sign == b'-' { -size } else { size })
            }
        };
        Some(Self { clock, offset })
    }

    #[inline]
    fn zone(&self, thread: &mut Thread) -> PyResult {
        match self.offset {
            Some(offset) => Timezone::make(thread, &Ref::new(Delta::of_microseconds(offset)), None),
            None => Ok(Value::NONE),
        }
    }

    #[inline]
    fn check(self, zone: Value) -> PyResult<ParsedTime> {
        let (clock, is_next_day) = match self.clock {
            [24, 0, 0, 0] => (Clock::MIDNIGHT, true),
            [24, ..] => raise!(
                ValueError,
                "minute, second, and microsecond must be 0 when hour is 24"
            ),
            fields => (Clock::new(fields, 0)?, false),
        };
        Ok(ParsedTime {
            clock,
            zone,
            is_next_day,
        })
    }
}

pub fn date(text: &[u8]) -> PyResult<Option<Day>> {
    let text = match text {
        // CPython allows ten bytes for the sake of dashes, and does not look at the last two if there are none.
        [head @ .., _, _] if head.len() == 8 && head[4] != b'-' => head,
        _ => text,
    };
    DateFields::read(text).map(DateFields::check).transpose()
}

pub fn time(thread: &mut Thread, text: &[u8]) -> PyResult<Option<ParsedTime>> {
    let Some(fields) = TimeFields::read(text.strip_prefix(b"T").unwrap_or(text)) else {
        return Ok(None);
    };
    let zone = fields.zone(thread)?;
    fields.check(zone).map(Some)
}

/// Where the date ends. Any character may follow it, even a digit or a dash, so with weeks this is a best guess.
#[inline]
fn date_length(text: &[u8]) -> usize {
    match text {
        [_, _, _, _, b'-', b'W', _, _, b'-', _, b'0'..=b'9', ..] => 8,
        [_, _, _, _, b'-', b'W', _, _, b'-', ..] => 10,
        [_, _, _, _, b'-', b'W', ..] => 8,
        [_, _, _, _, b'-', ..] => 10,
        [_, _, _, _, b'W', _, _, rest @ ..] => {
            match rest.iter().take_while(|byte| byte.is_ascii_digit()).count() {
                0 => 7,
                1 => 8,
                // The time has an even number of digits, and the separator is one more.
                digits => 8 - digits % 2,
            }
        }
        _ => 8,
    }
}

#[inline]
pub fn date_time(thread: &mut Thread, text: &[u8]) -> PyResult<Option<(Day, ParsedTime)>> {
    let Some((date, rest)) = text.split_at_checked(date_length(text)) else {
        return Ok(None);
    };
    let time = match rest.first() {
        None => Some(TimeFields {
            clock: [0; 4],
            offset: None,
        }),
        Some(first) => {
            let separator_size = first.leading_ones().max(1) as usize;
            rest.get(separator_size..).and_then(TimeFields::read)
        }
    };
    let (Some(date), Some(time)) = (DateFields::read(date), time) else {
        return Ok(None);
    };

    let zone = time.zone(thread)?;
    let mut day = date.check()?;
    let time = time.check(zone)?;
    if time.is_next_day {
        day = Day::from_ordinal(day.ordinal() + 1)?;
    }
    Ok(Some((day, time)))
}
