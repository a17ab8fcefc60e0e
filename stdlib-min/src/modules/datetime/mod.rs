//! `_datetime`.
//!
//! [`calendar`] and [`clock`] have the plain values and their arithmetic. Each class wraps those in a file of its own.

pub mod calendar;
mod clock;
mod date;
mod date_time;
mod delta;
mod epoch;
mod parse;
mod text;
mod time;
mod timezone;
mod tzinfo;

pub use calendar::Day;
pub use date::Moment;
pub use delta::Delta;
use minipy_vm::prelude::*;
pub use tzinfo::{class as tzinfo_class, own_moment};

use clock::Clock;
use time::Time;
use timezone::Timezone;

pub fn module() -> Namespace {
    Namespace::new("_datetime")
        .classes([
            Moment::class(),
            date_time::class(),
            Time::class(),
            Delta::class(),
        ])
        .classes([tzinfo::class(), Timezone::class()])
        .value("MINYEAR", calendar::MIN_YEAR)
        .value("MAXYEAR", calendar::MAX_YEAR)
        .value("UTC", Timezone::utc())
        .finished_by(add_limits)
}

/// Gives each class its `min` and `max`, which are instances of it.
fn add_limits(thread: &mut Thread, _globals: &Obj<Dict>) -> PyResult<()> {
    let date = |day| Value::from(Ref::new(Moment::date(day)));
    let moment = |day, clock| Moment::date_time(day, clock, Value::NONE).into_exact();
    let time = |clock| Value::from(Ref::new(Time::naive(clock)));
    let fixed = |minutes: i64| Value::from(Timezone::unnamed(Delta::of_seconds(60 * minutes)));
    let tick = || Value::from(Delta::MICROSECOND);
    let last_minute = 24 * 60 - 1;

    let limits = [
        (
            Moment::class(),
            date(Day::FIRST),
            date(Day::LAST),
            "resolution",
            Delta::DAY.into(),
        ),
        (
            date_time::class(),
            moment(Day::FIRST, Clock::MIDNIGHT),
            moment(Day::LAST, Clock::LAST),
            "resolution",
            tick(),
        ),
        (
            Time::class(),
            time(Clock::MIDNIGHT),
            time(Clock::LAST),
            "resolution",
            tick(),
        ),
        (
            Delta::class(),
            Delta::MIN.into(),
            Delta::MAX.into(),
            "resolution",
            tick(),
        ),
        (
            Timezone::class(),
            fixed(-last_minute),
            fixed(last_minute),
            "utc",
            Timezone::utc(),
        ),
    ];
    for (class, min, max, name, value) in limits {
        class.dict().set_str(thread, intern!("min"), min);
        class.dict().set_str(thread, intern!("max"), max);
        class.dict().set_str(thread, Str::intern(name), value);
    }
    Ok(())
}

/// Calls a program's subclass, as its own `__new__` and `__init__` must run.
fn call_subclass(
    thread: &mut Thread,
    class: &Obj<Class>,
    fields: &[Value],
    fold: bool,
) -> PyResult {
    thread.leave_leaf()?;
    if !fold {
        return protocol::call(thread, &class.view(), fields);
    }
    let names = Tuple::new([intern!("fold").into()]);
    let values = [fields, &[1.into()]].concat();
    let args = Args {
        values: &values,
        names: Some(&names),
    };
    protocol::call_with(thread, &class.view(), args)
}

/// A constructor is also given the bytes that `__reduce__` made. A pickle from Python 2 has them as Latin-1 text.
fn pickled_state<const N: usize>(first: Option<&Value>, class: &str) -> PyResult<Option<[u8; N]>> {
    let Some(first) = first.filter(|first| first.small_int().is_none()) else {
        return Ok(None);
    };
    if let Some(bytes) = first.downcast::<Bytes>() {
        return Ok(bytes.0.as_slice().try_into().ok());
    }
    let Some(text) = first.downcast::<Str>().filter(|text| text.length() == N) else {
        return Ok(None);
    };
    let mut state = [0; N];
    for (byte, character) in state.iter_mut().zip(text.code_points()) {
        let Ok(code) = u32::from(character).try_into() else {
            raise!(
                ValueError,
                "Failed to encode latin1 string when unpickling a {class} object. pickle.load(data, encoding='latin1') is assumed."
            )
        };
        *byte = code;
    }
    Ok(Some(state))
}

/// Converts a constructor's numbers, of which the first `required` must be there. The rest default to 0.
#[inline]
fn int_fields<const N: usize>(
    thread: &mut Thread,
    given: [Option<&Value>; N],
    required: &[&str],
) -> PyResult<[i32; N]> {
    let mut fields = [0; N];
    for (index, value) in given.into_iter().enumerate() {
        match (value, required.get(index)) {
            (Some(value), _) => {
                fields[index] = minipy_vm::FromArg::from_arg(thread, value, "function")?
            }
            (None, Some(name)) => raise!(
                TypeError,
                "function missing required argument '{name}' (pos {})",
                index + 1
            ),
            (None, None) => {}
        }
    }
    Ok(fields)
}
