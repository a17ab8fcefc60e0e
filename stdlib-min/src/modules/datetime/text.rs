//! Dates and times as text.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::clock::Clock;
use super::{Day, Delta, tzinfo};

/// Short text, built without allocating.
pub struct Ascii {
    bytes: [u8; 64],
    length: usize,
}

impl From<Ascii> for Value {
    #[inline]
    fn from(text: Ascii) -> Self {
        Str::of_ascii(text.bytes[..text.length].iter().copied())
    }
}

impl Ascii {
    #[inline]
    pub fn new() -> Self {
        Self {
            bytes: [0; _],
            length: 0,
        }
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length]).unwrap_or_default()
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }

    /// Exactly `N` digits.
    #[inline]
    fn digits<const N: usize>(&mut self, number: impl Into<u32>) {
        let mut number = number.into();
        let mut digits = [b'0'; N];
        for digit in digits.iter_mut().rev() {
            *digit += (number % 10) as u8;
            number /= 10;
        }
        self.push(&digits);
    }

    #[inline]
    pub fn date(&mut self, day: Day) {
        self.digits::<4>(day.year);
        self.push(b"-");
        self.digits::<2>(day.month);
        self.push(b"-");
        self.digits::<2>(day.day);
    }

    #[inline]
    pub fn time(&mut self, clock: Clock, precision: Precision) {
        self.parted_time(clock, precision, b":");
    }

    #[inline]
    fn parted_time(&mut self, clock: Clock, precision: Precision, separator: &[u8]) {
        self.digits::<2>(clock.hour);
        if precision >= Precision::Minutes {
            self.push(separator);
            self.digits::<2>(clock.minute);
        }
        if precision >= Precision::Seconds {
            self.push(separator);
            self.digits::<2>(clock.second);
        }
        if precision > Precision::Seconds {
            self.push(b".");
        }
        match precision {
            Precision::Milliseconds => self.digits::<3>(clock.microsecond / 1000),
            Precision::Microseconds => self.digits::<6>(clock.microsecond),
            _ => {}
        }
    }

    /// `+HH:MM`, and seconds if it has any. The offset is within a day.
    pub fn offset(&mut self, offset: Delta, separator: &[u8]) {
        let total = offset.short_total();
        let size = Clock::from_microseconds(total.abs());
        let precision = match (size.second, size.microsecond) {
            (0, 0) => Precision::Minutes,
            (_, 0) => Precision::Seconds,
            _ => Precision::Microseconds,
        };
        self.push(if total < 0 { b"-" } else { b"+" });
        self.parted_time(size, precision, separator);
    }
}

/// The last field of a time that is shown.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precision {
    Hours,
    Minutes,
    Seconds,
    Milliseconds,
    Microseconds,
}

impl Precision {
    #[inline]
    pub fn of(timespec: Option<&str>, clock: Clock) -> PyResult<Self> {
        Ok(match timespec {
            None | Some("auto") if clock.microsecond == 0 => Self::Seconds,
            None | Some("auto" | "microseconds") => Self::Microseconds,
            Some("hours") => Self::Hours,
            Some("minutes") => Self::Minutes,
            Some("seconds") => Self::Seconds,
            Some("milliseconds") => Self::Milliseconds,
            Some(_) => raise!(ValueError, "Unknown timespec value"),
        })
    }
}

/// As C's `ctime` gives it.
pub fn classic(day: Day, clock: Clock) -> String {
    const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    const MONTHS: [&str; 12] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];

    let weekday = DAYS[day.weekday() as usize];
    let month = MONTHS[usize::from(day.month) - 1];
    let Clock {
        hour,
        minute,
        second,
        ..
    } = clock;
    format!(
        "{weekday} {month} {:2} {hour:02}:{minute:02}:{second:02} {:04}",
        day.day, day.year
    )
}

/// The arguments that a `repr` shows for a time, without those at the end that are zero.
pub fn clock_arguments(clock: Clock) -> String {
    let Clock {
        hour,
        minute,
        second,
        microsecond,
        ..
    } = clock;
    match (second, microsecond) {
        (0, 0) => format!("{hour}, {minute}"),
        (_, 0) => format!("{hour}, {minute}, {second}"),
        _ => format!("{hour}, {minute}, {second}, {microsecond}"),
    }
}

pub fn zone_argument(thread: &mut Thread, zone: &Value) -> PyResult<TextBuf> {
    match zone.given() {
        Some(zone) => Ok(text!(
            ", tzinfo={}",
            protocol::repr(thread, zone)?.as_text()
        )),
        None => Ok(TextBuf::new()),
    }
}

pub fn fold_argument(clock: Clock) -> &'static str {
    if clock.fold { ", fold=1" } else { "" }
}

/// `__format__`.
pub fn format(thread: &mut Thread, object: &Value, spec: &Obj<Str>) -> PyResult {
    if spec.is_empty() {
        return Ok(protocol::str(thread, object)?.into());
    }
    protocol::call_method(thread, object, intern!("strftime"), &[spec.into()])
}

/// What `strftime` needs to know beyond what a `struct_time` holds.
pub struct Details<'a> {
    pub day: Day,
    pub microsecond: u32,
    pub zone: &'a Value,
    /// What the zone is asked about.
    pub subject: &'a Value,
}

impl Details<'_> {
    /// Expands the directives that the C library lacks or does not pad, and has `time.strftime` do the rest.
    pub fn strftime(&self, thread: &mut Thread, format: &Text, time_tuple: Value) -> PyResult {
        let mut expanded = TextBuf::with_capacity(format.len());
        let mut rest = format;
        while let Some((before, after)) = rest.split_once('%') {
            expanded.push_text(before);
            let length = match after.as_bytes() {
                [b':', b'z', ..] => 2,
                [first, ..] => usize::from(first.is_ascii()),
                [] => 0,
            };
            let directive;
            (directive, rest) = after.split_at(length);
            match self.expand(thread, directive.as_bytes())? {
                Some(text) => expanded.push_text(text),
                None => expanded.push_formatted(format_args!("%{directive}")),
            }
        }
        expanded.push_text(rest);
        import::call_in(thread, "time", "strftime", &[expanded.into(), time_tuple])
    }

    fn expand(&self, thread: &mut Thread, directive: &[u8]) -> PyResult<Option<TextBuf>> {
        let mut text = Ascii::new();
        match directive {
            b"f" => text.digits::<6>(self.microsecond),
            b"z" | b":z" => {
                if let Some(offset) = tzinfo::utc_offset(thread, self.zone, self.subject)? {
                    text.offset(offset, &directive[..directive.len() - 1]);
                }
            }
            b"Z" => {
                let name = tzinfo::name(thread, self.zone, self.subject)?;
                return Ok(Some(
                    name.map_or_else(TextBuf::new, |name| name.replace('%', "%%")),
                ));
            }
            _ if self.day.year >= 1000 => return Ok(None),
            b"Y" => text.digits::<4>(self.day.year),
            b"C" => text.digits::<2>(self.day.year / 100),
            b"G" => text.digits::<4>(self.day.iso_week()[0] as u32),
            b"F" => text.date(self.day),
            _ => return Ok(None),
        }
        Ok(Some(text.as_str().into()))
    }
}
