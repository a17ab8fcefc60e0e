//! `time`.

use std::cell::OnceCell;
use std::ffi::{CStr, CString};

use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{FromArg, Global, codec, import};

use super::{call, constants};

pub fn module() -> Namespace {
    Namespace::new("time").functions(Time::NATIVES).classes([struct_time()]).values(zone()).value("_STRUCT_TM_ITEMS", 11)
        .functions(in_python!("clocks", "Time", Plain: asctime ctime strptime get_clock_info))
        .values(constants!(CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_BOOTTIME CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID))
}

fn struct_time() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    const NAMES: &[&str] = &[
        "tm_year",
        "tm_mon",
        "tm_mday",
        "tm_hour",
        "tm_min",
        "tm_sec",
        "tm_wday",
        "tm_yday",
        "tm_isdst",
        "tm_zone",
        "tm_gmtoff",
    ];
    MADE.get_or_init(|| Class::record("time.struct_time", NAMES, 9))
}

unsafe extern "C" {
    safe fn tzset();
}

/// A time's fields, and its zone's name.
fn broken_down(seconds: i64, is_local: bool) -> PyResult<(libc::tm, String)> {
    // SAFETY: all zeros is a valid `tm`. A call that succeeds points its zone at a string.
    unsafe {
        let mut fields = std::mem::zeroed();
        if (if is_local {
            libc::localtime_r
        } else {
            libc::gmtime_r
        })(&seconds, &mut fields)
        .is_null()
        {
            return Err(std::io::Error::last_os_error().into());
        }
        Ok((
            fields,
            CStr::from_ptr(fields.tm_zone).to_string_lossy().into(),
        ))
    }
}

/// Standard time is whichever of January and July is further west.
fn zone() -> [(&'static str, Value); 4] {
    const YEAR: i64 = 31_557_600;
    let sample = |offset| {
        broken_down(Time::time() as i64 / YEAR * YEAR + offset, true)
            .map(|(fields, name)| (-fields.tm_gmtoff, name))
            .unwrap_or_default()
    };
    let mut samples = [sample(0), sample(YEAR / 2)];
    samples.sort_by_key(|(west, _)| -west);
    let [(standard, name), (summer, summer_name)] = samples;
    [
        ("timezone", standard.into()),
        ("altzone", summer.into()),
        ("daylight", i64::from(standard != summer).into()),
        ("tzname", (name, summer_name).into()),
    ]
}

fn to_record(thread: &mut Thread, seconds: Option<&Value>, is_local: bool) -> PyResult {
    let seconds = seconds
        .map_or(Ok(Time::time()), |seconds| protocol::real(thread, seconds))
        .and_then(|seconds| protocol::number::float_to_int(seconds.floor()))?;
    let (time, zone) = broken_down(
        seconds.as_i64().ok_or_else(|| {
            Exc::OverflowError.error("timestamp out of range for platform time_t")
        })?,
        is_local,
    )?;
    let items = [
        time.tm_mon + 1,
        time.tm_mday,
        time.tm_hour,
        time.tm_min,
        time.tm_sec,
        (time.tm_wday + 6) % 7,
        time.tm_yday + 1,
        time.tm_isdst,
    ];
    let year = std::iter::once((i64::from(time.tm_year) + 1900).into());
    Ok(Record::of(
        struct_time(),
        year.chain(items.map(Value::from))
            .chain([zone.into(), time.tm_gmtoff.into()]),
    ))
}

fn from_tuple(thread: &mut Thread, tuple: &Value) -> PyResult<libc::tm> {
    let Some(items) = tuple.downcast::<Tuple>() else {
        raise!(TypeError, "Tuple or struct_time argument required")
    };
    let numbers = items
        .iter()
        .map(|item| i32::from_arg(thread, item, "time"))
        .collect::<PyResult<Vec<_>>>()?;
    let &[
        year,
        month,
        tm_mday,
        tm_hour,
        tm_min,
        tm_sec,
        weekday,
        day,
        tm_isdst,
    ] = &numbers[..]
    else {
        raise!(TypeError, "illegal time tuple argument")
    };
    let Some(tm_year) = year.checked_sub(1900) else {
        raise!(OverflowError, "year out of range")
    };
    let (tm_mon, tm_wday, tm_yday) = (
        month.saturating_sub(1),
        weekday.saturating_add(1) % 7,
        day.saturating_sub(1),
    );
    Ok(libc::tm {
        tm_year,
        tm_mon,
        tm_mday,
        tm_hour,
        tm_min,
        tm_sec,
        tm_wday,
        tm_yday,
        tm_isdst,
        tm_gmtoff: 0,
        tm_zone: std::ptr::null(),
    })
}

fn nanoseconds(clock: i32) -> std::io::Result<i64> {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call only fills in the time.
    if unsafe { libc::clock_gettime(clock, &mut now) } == 0 {
        Ok(now.tv_sec * 1_000_000_000 + now.tv_nsec)
    } else {
        Err(std::io::Error::last_os_error())
    }
}

fn read(clock: i32) -> i64 {
    nanoseconds(clock).unwrap_or_default()
}

struct Time;

#[natives]
impl Time {
    #[leaf]
    fn time_ns() -> i64 {
        read(libc::CLOCK_REALTIME)
    }
    #[leaf]
    fn monotonic_ns() -> i64 {
        read(libc::CLOCK_MONOTONIC)
    }
    #[leaf]
    fn perf_counter_ns() -> i64 {
        read(libc::CLOCK_MONOTONIC)
    }
    #[leaf]
    fn process_time_ns() -> i64 {
        read(libc::CLOCK_PROCESS_CPUTIME_ID)
    }
    #[leaf]
    fn thread_time_ns() -> i64 {
        read(libc::CLOCK_THREAD_CPUTIME_ID)
    }
    #[leaf]
    fn time() -> f64 {
        Self::time_ns() as f64 / 1e9
    }
    #[leaf]
    fn monotonic() -> f64 {
        Self::monotonic_ns() as f64 / 1e9
    }
    #[leaf]
    fn perf_counter() -> f64 {
        Self::perf_counter_ns() as f64 / 1e9
    }
    #[leaf]
    fn process_time() -> f64 {
        Self::process_time_ns() as f64 / 1e9
    }
    #[leaf]
    fn thread_time() -> f64 {
        Self::thread_time_ns() as f64 / 1e9
    }
    fn clock_gettime_ns(clock: i32) -> PyResult<i64> {
        Ok(nanoseconds(clock)?)
    }
    fn clock_gettime(clock: i32) -> PyResult<f64> {
        Ok(nanoseconds(clock)? as f64 / 1e9)
    }
    fn gmtime(thread: &mut Thread, seconds: Maybe<&Value>) -> PyResult {
        to_record(thread, seconds, false)
    }
    fn localtime(thread: &mut Thread, seconds: Maybe<&Value>) -> PyResult {
        to_record(thread, seconds, true)
    }

    fn clock_getres(thread: &mut Thread, clock: i32) -> PyResult<f64> {
        let mut tick = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: the call only fills in the time.
        call(thread, || unsafe { libc::clock_getres(clock, &mut tick) })
            .map(|_| tick.tv_sec as f64 + tick.tv_nsec as f64 * 1e-9)
    }

    fn sleep(thread: &mut Thread, seconds: f64) -> PyResult<()> {
        if seconds.is_nan() || seconds < 0.0 {
            raise!(ValueError, "sleep length must be non-negative");
        } else if seconds > 9e9 {
            raise!(OverflowError, "timestamp out of range for platform time_t");
        }
        let mut rest = libc::timespec {
            tv_sec: seconds as i64,
            tv_nsec: (seconds.fract() * 1e9) as i64,
        };
        // SAFETY: the call reads one time and fills in the other.
        call(thread, || unsafe { libc::nanosleep(&{ rest }, &mut rest) }).map(drop)
    }

    fn mktime(thread: &mut Thread, tuple: &Value) -> PyResult<f64> {
        let mut fields = libc::tm {
            tm_wday: -1,
            ..from_tuple(thread, tuple)?
        };
        // SAFETY: the call reads and normalizes the fields.
        let seconds = unsafe { libc::mktime(&mut fields) };
        if fields.tm_wday == -1 {
            Err(Exc::OverflowError.error("mktime argument out of range"))
        } else {
            Ok(seconds as f64)
        }
    }

    fn strftime(thread: &mut Thread, format: &Text, tuple: Option<&Value>) -> PyResult<TextBuf> {
        let tuple = tuple
            .cloned()
            .map_or_else(|| to_record(thread, None, true), Ok)?;
        let mut time = from_tuple(thread, &tuple)?;
        let fields = [
            (&mut time.tm_mon, 0..=11, "month"),
            (&mut time.tm_mday, 1..=31, "day of month"),
            (&mut time.tm_yday, 0..=365, "day of year"),
        ];
        // Zero stands for the first of each.
        let counted = fields.map(|(field, range, name)| {
            *field += i32::from(*field == range.start() - 1);
            (*field, range, name)
        });
        let others = [
            (time.tm_hour, 0..=23, "hour"),
            (time.tm_min, 0..=59, "minute"),
            (time.tm_sec, 0..=61, "seconds"),
            (time.tm_wday, 0..=6, "day of week"),
        ];
        if let Some((.., name)) = counted
            .into_iter()
            .chain(others)
            .find(|(field, range, _)| !range.contains(field))
        {
            raise!(ValueError, "{name} out of range");
        }
        let zone = protocol::find_attr(thread, &tuple, intern!("tm_zone"))?
            .and_then(|zone| CString::new(zone.downcast::<Str>()?.as_bytes()).ok());
        time.tm_zone = zone.as_ref().map_or(std::ptr::null(), |zone| zone.as_ptr());
        time.tm_gmtoff = protocol::find_attr(thread, &tuple, intern!("tm_gmtoff"))?
            .and_then(|offset| offset.as_i64())
            .unwrap_or(0);
        let expand = |part: &Text| {
            let (part, mut text) = (
                CString::new(codec::to_os(part).unwrap_or_default().into_encoded_bytes())
                    .unwrap_or_default(),
                vec![0u8; 1024 + 64 * part.len()],
            );
            // SAFETY: the buffer has this length, the fields are in range, and the zone is a string or null.
            let length = unsafe {
                libc::strftime(text.as_mut_ptr().cast(), text.len(), part.as_ptr(), &time)
            };
            codec::from_os(std::os::unix::ffi::OsStrExt::from_bytes(&text[..length]))
        };
        Ok(TextBuf::joined(format.split('\0').map(expand), '\0'))
    }

    fn tzset(thread: &mut Thread) -> PyResult<()> {
        tzset();
        let module = import::import_module(thread, "time")?;
        zone().into_iter().try_for_each(|(name, value)| {
            protocol::set_attr(thread, &module, Str::intern(name), Some(value))
        })
    }
}
