//! `struct_time`, and the conversions between it, seconds and text.

use std::ffi::{CString, OsStr};
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, codec, import};

use super::clocks::now;
use crate::support::path;
use crate::support::record_class::record_class;
use crate::support::seconds::{NANOSECONDS_PER_SECOND, Timestamp};
use crate::syscall::calendar::{self, Date, Zone};

record_class! {
    pub fn struct_time = "time.struct_time"
    [tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst]
    [tm_zone tm_gmtoff]
}

/// Of `struct_time`, with those that are attributes only.
pub const FIELD_COUNT: i32 = 11;
const BASE_YEAR: i32 = 1900;

fn current_second() -> i64 {
    now(libc::CLOCK_REALTIME).div_euclid(NANOSECONDS_PER_SECOND)
}

fn date_at(moment: Option<Timestamp>, zone: Zone) -> PyResult<Date> {
    let second = moment.map_or_else(current_second, |moment| moment.0.tv_sec);
    Ok(Date::at(second, zone)?)
}

fn zone_name(date: &Date) -> Value {
    path::decode(date.zone.as_deref().unwrap_or_default().to_bytes())
}

/// The module's attributes that describe the local zone.
pub fn zone_attributes() -> [(&'static str, Value); 4] {
    const SECONDS_PER_YEAR: i64 = (365 * 24 + 6) * 3600;

    let new_year = current_second() / SECONDS_PER_YEAR * SECONDS_PER_YEAR;
    let january = Date::at(new_year, Zone::Local).unwrap_or_default();
    let july = Date::at(new_year + SECONDS_PER_YEAR / 2, Zone::Local).unwrap_or_default();
    let (standard, summer) = if january.seconds_east > july.seconds_east {
        (july, january)
    } else {
        (january, july)
    };
    [
        ("timezone", (-standard.seconds_east).into()),
        ("altzone", (-summer.seconds_east).into()),
        (
            "daylight",
            i32::from(standard.seconds_east != summer.seconds_east).into(),
        ),
        ("tzname", (zone_name(&standard), zone_name(&summer)).into()),
    ]
}

fn year_of(date: &Date) -> i64 {
    i64::from(date.years_since_1900) + i64::from(BASE_YEAR)
}

fn to_record(date: &Date) -> Value {
    let days_since_monday = (date.weekday + 6) % 7;
    let fields = [
        year_of(date).into(),
        (date.month + 1).into(),
        date.day.into(),
        date.hour.into(),
        date.minute.into(),
        date.second.into(),
        days_since_monday.into(),
        (date.day_of_year + 1).into(),
        date.is_summer_time.into(),
        zone_name(date),
        date.seconds_east.into(),
    ];
    Record::of(struct_time(), fields)
}

/// From a `struct_time`, or a tuple of its nine items.
impl FromArg<'_> for Date {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        let Some(items) = value.downcast::<Tuple>() else {
            raise!(TypeError, "Tuple or struct_time argument required");
        };
        let mut numbers = [0; 9];
        if items.len() != numbers.len() {
            raise!(TypeError, "{function}(): illegal time tuple argument");
        }
        for (number, item) in numbers.iter_mut().zip(items.items()) {
            *number = i32::from_arg(thread, item, function)?;
        }

        let [
            year,
            month,
            day,
            hour,
            minute,
            second,
            days_since_monday,
            day_of_year,
            is_summer_time,
        ] = numbers;
        let Some(years_since_1900) = year.checked_sub(BASE_YEAR) else {
            raise!(OverflowError, "year out of range");
        };
        let mut date = Self {
            years_since_1900,
            month: month.saturating_sub(1),
            day,
            hour,
            minute,
            second,
            weekday: days_since_monday.saturating_add(1) % 7,
            day_of_year: day_of_year.saturating_sub(1),
            is_summer_time,
            ..Self::default()
        };

        if value.is_instance(struct_time()) {
            if let Some(zone) = protocol::get_attr(thread, value, intern!("tm_zone"))?.given() {
                date.zone = CString::new(<&str>::from_arg(thread, zone, function)?).ok();
            }
            if let Some(offset) = protocol::get_attr(thread, value, intern!("tm_gmtoff"))?.given() {
                date.seconds_east = protocol::index(thread, offset)?;
            }
        }
        Ok(date)
    }
}

/// A date to print: this one if its fields are in range, or else the present.
fn printable(date: Option<Date>) -> PyResult<Date> {
    fn check(field: i32, range: RangeInclusive<i32>, name: &str) -> PyResult<()> {
        if !range.contains(&field) {
            raise!(ValueError, "{name} out of range");
        }
        Ok(())
    }

    let Some(mut date) = date else {
        return date_at(None, Zone::Local);
    };
    // Python's 0 stands for the first month, day of the month or day of the year.
    check(date.month, -1..=11, "month")?;
    check(date.day, 0..=31, "day of month")?;
    check(date.hour, 0..=23, "hour")?;
    check(date.minute, 0..=59, "minute")?;
    check(date.second, 0..=61, "seconds")?;
    check(date.weekday, 0..=6, "day of week")?;
    check(date.day_of_year, -1..=365, "day of year")?;
    date.month = date.month.max(0);
    date.day = date.day.max(1);
    date.day_of_year = date.day_of_year.max(0);
    date.is_summer_time = date.is_summer_time.signum();
    Ok(date)
}

/// It is in English, whatever the locale.
fn classic_text(date: &Date) -> String {
    const DAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
    const MONTHS: [&str; 12] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];

    let weekday = DAYS[date.weekday as usize];
    let month = MONTHS[date.month as usize];
    let Date {
        day,
        hour,
        minute,
        second,
        ..
    } = date;
    format!(
        "{weekday} {month}{day:3} {hour:02}:{minute:02}:{second:02} {}",
        year_of(date)
    )
}

/// Only the runs of ASCII other than zero go through the C library.
fn expand(date: &Date, format: &Text) -> TextBuf {
    let mut text = TextBuf::new();
    let is_for_c = |byte: &u8| (1..=0x7f).contains(byte);
    for run in format
        .as_bytes()
        .chunk_by(|one, next| is_for_c(one) == is_for_c(next))
    {
        if run.iter().all(is_for_c) {
            let expanded = date.format(&CString::new(run).expect("the run has no zero"));
            text.push_text(codec::from_os(OsStr::from_bytes(&expanded)));
        } else {
            text.push_text(Text::from_bytes(run).expect("text can be cut beside ASCII"));
        }
    }
    text
}

pub struct Dates;

#[natives]
impl Dates {
    /// Return the struct_time in UTC of some seconds since the epoch, by default of now.
    fn gmtime(seconds: Maybe<Timestamp>) -> PyResult {
        Ok(to_record(&date_at(seconds, Zone::Universal)?))
    }

    /// Return the local struct_time of some seconds since the epoch, by default of now.
    fn localtime(seconds: Maybe<Timestamp>) -> PyResult {
        Ok(to_record(&date_at(seconds, Zone::Local)?))
    }

    /// Return the seconds since the epoch of a local struct_time.
    fn mktime(time: Date) -> PyResult<f64> {
        match time.local_seconds() {
            Some(seconds) => Ok(seconds as f64),
            None => raise!(OverflowError, "mktime argument out of range"),
        }
    }

    /// Return a struct_time, by default the local time now, as text like 'Sat Jun  6 16:26:11 1998'.
    fn asctime(time: Option<Date>) -> PyResult<String> {
        Ok(classic_text(&printable(time)?))
    }

    /// Return some seconds since the epoch, by default now, as local time like 'Sat Jun  6 16:26:11 1998'.
    fn ctime(seconds: Maybe<Timestamp>) -> PyResult<String> {
        Ok(classic_text(&date_at(seconds, Zone::Local)?))
    }

    /// Return a struct_time, by default the local time now, as text in this format.
    fn strftime(format: &Text, time: Option<Date>) -> PyResult<TextBuf> {
        Ok(expand(&printable(time)?, format))
    }

    /// Return the struct_time that a string in some format stands for.
    fn strptime(thread: &mut Thread, args: &[Value]) -> PyResult {
        import::call_in(thread, "_strptime", "_strptime_time", args)
    }

    /// Read the local time zone anew from the environment variable TZ.
    fn tzset(thread: &mut Thread) -> PyResult<()> {
        calendar::tzset();
        let module = import::import_module(thread, "time")?;
        for (name, value) in zone_attributes() {
            protocol::set_attr(thread, &module, Str::intern(name), Some(value))?;
        }
        Ok(())
    }
}
