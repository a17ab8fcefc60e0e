//! `datetime`.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::calendar::EPOCH_ORDINAL;
use super::clock::{Clock, FOLD_BIT, MICROSECONDS_PER_DAY, MICROSECONDS_PER_SECOND};
use super::date::time_tuple;
use super::epoch::{self, Instant};
use super::text::{self, Ascii, Precision};
use super::time::Time;
use super::timezone::Timezone;
use super::{Day, Delta, Moment, int_fields, parse, pickled_state, tzinfo};
use crate::support::ordered::comparisons;

derived_class!(pub class, "datetime.datetime", Moment::class(), DateTime::NATIVES, Order::NATIVES);

/// Where the fold is kept among the pickled bytes.
const MONTH_BYTE: usize = 2;

/// What its fields show, in microseconds since the day before the first.
#[inline]
fn position(moment: &Moment) -> i64 {
    moment.day.ordinal() * MICROSECONDS_PER_DAY + moment.clock.microseconds()
}

#[inline]
fn utc_offset(thread: &mut Thread, moment: &Obj<Moment>) -> PyResult<Option<Delta>> {
    tzinfo::utc_offset(thread, &moment.zone, &moment.view())
}

/// The offset that it would have with this fold.
fn utc_offset_with_fold(
    thread: &mut Thread,
    moment: &Obj<Moment>,
    fold: bool,
) -> PyResult<Option<Delta>> {
    if moment.clock.fold == fold || moment.zone.is_none() || moment.zone.is_a::<Timezone>() {
        return utc_offset(thread, moment);
    }
    let twin = Ref::of_class(moment.own_class(), Moment::clone(moment).with_fold(fold));
    utc_offset(thread, &twin)
}

/// How many microseconds `a` is after `b`. `None` if just one is naive. Within one zone, only the fields count.
#[inline]
fn distance(thread: &mut Thread, a: &Obj<Moment>, b: &Obj<Moment>) -> PyResult<Option<i64>> {
    let apparent = position(a) - position(b);
    if a.zone.is(&b.zone) {
        return Ok(Some(apparent));
    }
    Ok(match (utc_offset(thread, a)?, utc_offset(thread, b)?) {
        (None, None) => Some(apparent),
        (Some(a), Some(b)) => Some(apparent - a.short_total() + b.short_total()),
        _ => None,
    })
}

fn depends_on_fold(thread: &mut Thread, moment: &Obj<Moment>) -> PyResult<bool> {
    Ok(utc_offset_with_fold(thread, moment, false)? != utc_offset_with_fold(thread, moment, true)?)
}

#[inline]
fn order(
    this: &Obj<Moment>,
    thread: &mut Thread,
    op: CompareOp,
    other: &Value,
) -> PyResult<Option<bool>> {
    let Some(other) = Moment::with_time(other) else {
        return Ok(None);
    };
    if this.zone.is(&other.zone) {
        let fields = |moment: &Moment| (moment.day, moment.clock.microseconds());
        return Ok(Some(protocol::satisfies(
            op,
            Some(fields(this).cmp(&fields(other))),
        )));
    }
    let mut order = distance(thread, this, other)?.map(|distance| distance.cmp(&0));
    if !protocol::is_equality(op) && order.is_none() {
        raise!(
            TypeError,
            "can't compare offset-naive and offset-aware datetimes"
        );
    }

    // A hash ignores the fold. So a time that needs one equals nothing in another zone.
    if protocol::is_equality(op)
        && order.is_some_and(|order| order.is_eq())
        && (depends_on_fold(thread, this)? || depends_on_fold(thread, other)?)
    {
        order = None;
    }
    Ok(Some(protocol::satisfies(op, order)))
}

comparisons!(Order for Moment by order);

fn to_bytes(moment: &Moment) -> [u8; 10] {
    let mut bytes = [0; 10];
    bytes[..4].copy_from_slice(&moment.day.to_bytes());
    bytes[4..].copy_from_slice(&moment.clock.to_bytes());
    bytes
}

fn from_bytes(
    [high, low, month, day, clock @ ..]: [u8; 10],
    zone: Option<&Value>,
) -> PyResult<Moment> {
    let zone = tzinfo::unpickled(zone)?;
    let day = Day::from_bytes([high, low, month & !FOLD_BIT, day])?;
    Ok(Moment::date_time(
        day,
        Clock::from_bytes(clock, month & FOLD_BIT != 0)?,
        zone,
    ))
}

/// Gives a moment whose fields are in UTC to its zone's `fromutc`.
#[inline]
fn localize(thread: &mut Thread, class: &Obj<Class>, universal: Moment) -> PyResult {
    if let Some(fixed) = universal.zone.downcast::<Timezone>()
        && class.is(self::class())
    {
        return Ok(universal.plus(**fixed.offset)?.into_exact());
    }
    let zone = universal.zone.clone();
    let universal = universal.into_class(thread, class)?;
    tzinfo::ask(thread, &zone, intern!("fromutc"), &universal)
}

#[inline]
fn at_instant(thread: &mut Thread, class: &Obj<Class>, instant: Instant, zone: Value) -> PyResult {
    if zone.is_none() {
        let (day, clock) = instant.in_local_zone()?;
        return Moment::date_time(day, clock, zone).into_class(thread, class);
    }
    let (day, clock) = instant.in_utc()?;
    localize(thread, class, Moment::date_time(day, clock, zone))
}

fn naive_utc(thread: &mut Thread, class: &Obj<Class>, instant: Instant) -> PyResult {
    let (day, clock) = instant.in_utc()?;
    Moment::date_time(day, clock, Value::NONE).into_class(thread, class)
}

fn warn_of_naive_utc(thread: &mut Thread, method: &str, instead: &str) -> PyResult<()> {
    let message = format!(
        "datetime.datetime.{method}() is deprecated and scheduled for removal in a future version. \
        Use timezone-aware objects to represent datetimes in UTC: datetime.datetime.{instead}."
    );
    Exc::DeprecationWarning.warn(thread, message)
}

#[inline]
fn iso_text(
    thread: &mut Thread,
    moment: &Obj<Moment>,
    separator: CodePoint,
    timespec: Option<&str>,
) -> PyResult {
    const DATE_LENGTH: usize = "YYYY-MM-DD".len();

    let ascii_separator = u8::try_from(u32::from(separator)).ok().filter(u8::is_ascii);
    let mut text = Ascii::new();
    text.date(moment.day);
    text.push(ascii_separator.as_slice());
    text.time(moment.clock, Precision::of(timespec, moment.clock)?);
    if let Some(offset) = utc_offset(thread, moment)? {
        text.offset(offset, b":");
    }
    if ascii_separator.is_some() {
        return Ok(text.into());
    }

    let (date, time) = text.as_str().split_at(DATE_LENGTH);
    let mut joined = TextBuf::from(date);
    joined.push(separator);
    joined.push_text(time);
    Ok(joined.into())
}

pub struct DateTime;

#[natives(leaf(reads))]
#[expect(clippy::too_many_arguments, reason = "they are Python's signatures")]
impl DateTime {
    /// Make the date and time with these fields. The year, the month and the day must be given.
    #[leaf]
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Moment>,
        year: Option<&Value>,
        month: Option<&Value>,
        day: Option<&Value>,
        hour: Option<&Value>,
        minute: Option<&Value>,
        second: Option<&Value>,
        microsecond: Option<&Value>,
        tzinfo: Option<&Value>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult<Ref<Moment>> {
        if !class.0.is_subclass(self::class()) {
            let name = class.0.display_name();
            raise!(
                TypeError,
                "datetime.datetime.__new__({name}): {name} is not a subtype of datetime.datetime"
            );
        }
        if day.is_none()
            && let Some(state) = pickled_state::<10>(year, "datetime")?
            && (1..=12).contains(&(state[MONTH_BYTE] & !FOLD_BIT))
        {
            return Ok(class.make(from_bytes(state, month)?));
        }

        let given = [year, month, day, hour, minute, second, microsecond];
        let [year, month, day, time @ ..] = int_fields(thread, given, &["year", "month", "day"])?;
        let day = Day::new(year, month, day)?;
        let clock = Clock::new(time, fold.unwrap_or(0))?;
        Ok(class.make(Moment::date_time(day, clock, tzinfo::checked(tzinfo)?)))
    }

    /// Return the present time in a zone, or else the naive local time.
    #[classmethod]
    #[leaf(io)]
    fn now(thread: &mut Thread, class: &Obj<Class>, #[named] tz: Option<&Value>) -> PyResult {
        at_instant(thread, class, Instant::now(), tzinfo::checked(tz)?)
    }

    /// Return the present time in UTC, as a naive datetime. Deprecated.
    #[classmethod]
    fn utcnow(thread: &mut Thread, class: &Obj<Class>) -> PyResult {
        warn_of_naive_utc(thread, "utcnow", "now(datetime.UTC)")?;
        naive_utc(thread, class, Instant::now())
    }

    /// Return the time at some seconds since the epoch, in a zone or else as the naive local time.
    #[classmethod]
    #[leaf]
    #[named]
    fn fromtimestamp(
        thread: &mut Thread,
        class: &Obj<Class>,
        timestamp: &Value,
        tz: Option<&Value>,
    ) -> PyResult {
        let zone = tzinfo::checked(tz)?;
        let instant = Instant::from_timestamp(thread, timestamp, f64::round_ties_even)?;
        at_instant(thread, class, instant, zone)
    }

    /// Return the time in UTC at some seconds since the epoch, as a naive datetime. Deprecated.
    #[classmethod]
    fn utcfromtimestamp(thread: &mut Thread, class: &Obj<Class>, timestamp: &Value) -> PyResult {
        warn_of_naive_utc(
            thread,
            "utcfromtimestamp",
            "fromtimestamp(timestamp, datetime.UTC)",
        )?;
        let instant = Instant::from_timestamp(thread, timestamp, f64::round_ties_even)?;
        naive_utc(thread, class, instant)
    }

    /// Return the datetime that a string in ISO 8601 format stands for.
    #[classmethod]
    #[leaf]
    fn fromisoformat(thread: &mut Thread, class: &Obj<Class>, string: &Value) -> PyResult {
        let (day, time) = parse::with(thread, string, parse::date_time)?;
        Moment::date_time(day, time.clock, time.zone).into_class(thread, class)
    }

    /// Return the datetime that a string in this format stands for.
    #[classmethod]
    fn strptime(
        thread: &mut Thread,
        class: &Value,
        string: &Obj<Str>,
        format: &Obj<Str>,
    ) -> PyResult {
        import::call_in(
            thread,
            "_strptime",
            "_strptime_datetime_datetime",
            &[class.clone(), string.into(), format.into()],
        )
    }

    /// Return the datetime on a date at a time, by default in the time's zone.
    #[classmethod]
    #[leaf]
    #[named]
    fn combine(
        thread: &mut Thread,
        class: &Obj<Class>,
        date: &Value,
        time: &Value,
        tzinfo: Option<&Value>,
    ) -> PyResult {
        let Some(date) = date.downcast::<Moment>() else {
            raise!(
                TypeError,
                "combine() argument 1 must be datetime.date, not {}",
                date.type_name()
            )
        };
        let Some(time) = time.downcast::<Time>() else {
            raise!(
                TypeError,
                "combine() argument 2 must be datetime.time, not {}",
                time.type_name()
            )
        };
        let zone = tzinfo::checked(tzinfo.or(Some(&time.zone)))?;
        Moment::date_time(date.day, time.clock, zone).into_class(thread, class)
    }

    /// From 0 to 23.
    #[getter]
    fn hour(this: &Moment) -> i32 {
        this.clock.hour.into()
    }

    /// From 0 to 59.
    #[getter]
    fn minute(this: &Moment) -> i32 {
        this.clock.minute.into()
    }

    /// From 0 to 59.
    #[getter]
    fn second(this: &Moment) -> i32 {
        this.clock.second.into()
    }

    /// From 0 to 999999.
    #[getter]
    fn microsecond(this: &Moment) -> u32 {
        this.clock.microsecond
    }

    /// Its zone, or None.
    #[getter]
    fn tzinfo(this: &Moment) -> Value {
        this.zone.clone()
    }

    /// 1 for the second of two times that the clocks show alike, and otherwise 0.
    #[getter]
    fn fold(this: &Moment) -> i32 {
        this.clock.fold.into()
    }

    /// Return the date alone.
    #[leaf]
    fn date(this: &Moment) -> Ref<Moment> {
        Ref::new(Moment::date(this.day))
    }

    /// Return the time alone, without the zone.
    #[leaf]
    fn time(this: &Moment) -> Ref<Time> {
        Ref::new(Time::naive(this.clock))
    }

    /// Return the time with the zone.
    #[leaf]
    fn timetz(this: &Moment) -> Ref<Time> {
        Ref::new(Time {
            clock: this.clock,
            zone: this.zone.clone(),
        })
    }

    /// Return how far its zone is ahead of UTC, or None.
    #[leaf]
    fn utcoffset(thread: &mut Thread, this: &Obj<Moment>) -> PyResult<Option<Ref<Delta>>> {
        tzinfo::offset_object(thread, &this.zone, intern!("utcoffset"), &this.view())
    }

    /// Return how much of its offset is due to summer time, or None.
    #[leaf]
    fn dst(thread: &mut Thread, this: &Obj<Moment>) -> PyResult<Option<Ref<Delta>>> {
        tzinfo::offset_object(thread, &this.zone, intern!("dst"), &this.view())
    }

    /// Return its zone's name, or None.
    #[leaf]
    fn tzname(thread: &mut Thread, this: &Obj<Moment>) -> PyResult<Option<Ref<Str>>> {
        tzinfo::name(thread, &this.zone, &this.view())
    }

    /// Return it as a struct_time.
    #[leaf]
    fn timetuple(thread: &mut Thread, this: &Obj<Moment>) -> PyResult {
        let summer = tzinfo::summer_offset(thread, &this.zone, &this.view())?;
        let is_summer_time = summer.map_or(-1, |summer| (summer != Delta::ZERO).into());
        Ok(time_tuple(this.day, this.clock, is_summer_time))
    }

    /// Return it as a struct_time in UTC. A naive one is taken to be in UTC.
    #[leaf]
    fn utctimetuple(thread: &mut Thread, this: &Obj<Moment>) -> PyResult {
        let offset = utc_offset(thread, this)?.unwrap_or(Delta::ZERO);
        let universal = this.moved(0, -offset.short_total())?;
        Ok(time_tuple(universal.day, universal.clock, 0))
    }

    /// Return the seconds since the epoch. A naive one is taken to be in local time.
    #[leaf]
    fn timestamp(thread: &mut Thread, this: &Obj<Moment>) -> PyResult {
        if this.zone.is_none() {
            let seconds = epoch::local_timestamp(this.reading(), this.clock.fold)?;
            let fraction = f64::from(this.clock.microsecond) / MICROSECONDS_PER_SECOND as f64;
            return Ok((seconds as f64 + fraction).into());
        }
        let Some(offset) = utc_offset(thread, this)? else {
            raise!(
                TypeError,
                "can't subtract offset-naive and offset-aware datetimes"
            )
        };
        let since_epoch =
            position(this) - offset.short_total() - EPOCH_ORDINAL * MICROSECONDS_PER_DAY;
        Delta::of_microseconds(since_epoch).total_seconds(thread)
    }

    /// Return the same instant in another zone, by default the local one.
    #[leaf]
    fn astimezone(
        thread: &mut Thread,
        this: &Obj<Moment>,
        #[named] tz: Option<&Value>,
    ) -> PyResult {
        let zone = tzinfo::checked(tz)?;
        if !zone.is_none() && zone.is(&this.zone) {
            return Ok(this.into());
        }
        let offset = match utc_offset(thread, this)? {
            Some(offset) => Some(offset),
            None => {
                let local = epoch::local_zone_showing(thread, this.day, this.clock)?;
                tzinfo::utc_offset(thread, &local, &Value::NONE)?
            }
        };

        let mut universal = this.moved(0, -offset.map_or(0, Delta::short_total))?;
        universal.zone = match zone.is_none() {
            true => epoch::local_zone_at(thread, universal.reading())?,
            false => zone,
        };
        localize(thread, this.own_class(), universal)
    }

    /// Return it in ISO 8601 format. timespec names the last field to show, such as 'minutes'.
    #[leaf]
    #[named]
    fn isoformat(
        thread: &mut Thread,
        this: &Obj<Moment>,
        sep: Option<&Value>,
        timespec: Option<&str>,
    ) -> PyResult {
        let separator = match sep.map(|sep| (sep, sep.downcast::<Str>())) {
            None => 'T'.into(),
            Some((_, Some(text))) if text.length() == 1 => text.char_at(0),
            Some((_, Some(text))) => raise!(
                TypeError,
                "isoformat() argument 1 must be a unicode character, not a string of length {}",
                text.length()
            ),
            Some((sep, None)) => raise!(
                TypeError,
                "isoformat() argument 1 must be a unicode character, not {}",
                sep.type_name()
            ),
        };
        iso_text(thread, this, separator, timespec)
    }

    /// Return it as text like 'Sat Jun  6 16:26:11 1998'.
    fn ctime(this: &Moment) -> String {
        text::classic(this.day, this.clock)
    }

    /// Return a copy with these fields changed.
    #[leaf]
    #[named]
    fn replace(
        thread: &mut Thread,
        this: &Obj<Moment>,
        year: Option<i32>,
        month: Option<i32>,
        day: Option<i32>,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<&Value>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult {
        let day = this.day.with([year, month, day])?;
        let clock = this.clock.with([hour, minute, second, microsecond], fold)?;
        let zone = tzinfo::checked(tzinfo.or(Some(&this.zone)))?;
        Moment::date_time(day, clock, zone).into_class(thread, this.own_class())
    }

    /// Return a copy with these fields changed, for copy.replace().
    fn __replace__(thread: &mut Thread, this: &Value, keywords: Keywords) -> PyResult {
        let replace = protocol::get_attr(thread, &class().view(), intern!("replace"))?;
        keywords.call(thread, &replace, std::slice::from_ref(this))
    }

    #[leaf]
    pub fn __add__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        match other.downcast::<Delta>() {
            Some(delta) => this.plus(**delta)?.into_class(thread, this.own_class()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[leaf]
    fn __radd__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        Self::__add__(thread, this, other)
    }

    #[leaf]
    pub fn __sub__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        if let Some(delta) = other.downcast::<Delta>() {
            return this
                .moved((-delta.days).into(), -delta.rest)?
                .into_class(thread, this.own_class());
        }
        let Some(other) = Moment::with_time(other) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        match distance(thread, this, other)? {
            Some(microseconds) => Ok(Delta::of_microseconds(microseconds).into()),
            None => raise!(
                TypeError,
                "can't subtract offset-naive and offset-aware datetimes"
            ),
        }
    }

    #[leaf]
    fn __rsub__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        match Moment::with_time(other) {
            Some(other) => Self::__sub__(thread, other, &this.view()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[leaf]
    fn __hash__(thread: &mut Thread, this: &Obj<Moment>) -> PyResult<i64> {
        Ok(match utc_offset_with_fold(thread, this, false)? {
            Some(offset) => Delta::of_microseconds(position(this) - offset.short_total()).hash(),
            None => protocol::bytes_hash(&to_bytes(this)) as i64,
        })
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Moment>) -> PyResult<TextBuf> {
        let class = this.view().type_name();
        let Day { year, month, day } = this.day;
        let time = text::clock_arguments(this.clock);
        let fold = text::fold_argument(this.clock);
        let zone = text::zone_argument(thread, &this.zone)?;
        Ok(text!("{class}({year}, {month}, {day}, {time}{fold}{zone})"))
    }

    #[leaf]
    fn __str__(thread: &mut Thread, this: &Obj<Moment>) -> PyResult {
        if this.own_class().is(class()) {
            return iso_text(thread, this, ' '.into(), None);
        }
        thread.leave_leaf()?;
        protocol::call_method(thread, &this.view(), intern!("isoformat"), &[' '.into()])
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce_ex__(this: &Obj<Moment>, protocol: i32) -> Value {
        let mut bytes = to_bytes(this);
        bytes[MONTH_BYTE] |= this.clock.fold_bit(protocol);
        let mut arguments = vec![Value::from(&bytes[..])];
        arguments.extend(this.zone.given().cloned());
        (this.own_class(), Tuple::new(arguments)).into()
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(this: &Obj<Moment>) -> Value {
        Self::__reduce_ex__(this, 2)
    }
}
