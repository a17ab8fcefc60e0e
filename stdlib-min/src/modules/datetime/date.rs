//! `date`. It shares its payload with `datetime`, so that a program's class can derive from subclasses of both.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::clock::{Clock, MICROSECONDS_PER_DAY};
use super::date_time::DateTime;
use super::epoch::Instant;
use super::text::{self, Ascii, Details};
use super::{Day, Delta, call_subclass, date_time, int_fields, parse, pickled_state};
use crate::modules::time::struct_time;
use crate::support::ordered::comparisons;

/// A `date` is at midnight, and has no zone.
#[derive(Clone)]
pub struct Moment {
    pub day: Day,
    pub clock: Clock,
    /// It is a `datetime`.
    has_time: bool,
    /// A `tzinfo`, or `None`.
    pub zone: Value,
}

class!(Moment, "datetime.date", [zone], natives: &[Date::NATIVES, Order::NATIVES], subclassable: true, weakly_referable: false,
    comparison: Some(comparison), arithmetic: Some(arithmetic));

fn comparison(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    match Moment::with_time(this) {
        Some(_) => date_time::Order::shortcut(thread, op, this, other),
        None => Order::shortcut(thread, op, this, other),
    }
}

fn arithmetic(thread: &mut Thread, op: BinaryOp, this: &Value, other: &Value) -> PyResult {
    match (op, this.downcast::<Moment>()) {
        (BinaryOp::Add, Some(this)) if this.has_time => DateTime::__add__(thread, this, other),
        (BinaryOp::Sub, Some(this)) if this.has_time => DateTime::__sub__(thread, this, other),
        (BinaryOp::Add, Some(this)) => Date::__add__(thread, this, other),
        (BinaryOp::Sub, Some(this)) => Date::__sub__(thread, this, other),
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

impl Moment {
    #[inline]
    pub fn date(day: Day) -> Self {
        Self {
            day,
            clock: Clock::MIDNIGHT,
            has_time: false,
            zone: Value::NONE,
        }
    }

    #[inline]
    pub(super) fn date_time(day: Day, clock: Clock, zone: Value) -> Self {
        Self {
            day,
            clock,
            has_time: true,
            zone,
        }
    }

    /// The value, if it is a `datetime`.
    #[inline]
    pub fn with_time(value: &Value) -> Option<&Obj<Self>> {
        value.downcast::<Self>().filter(|moment| moment.has_time)
    }

    /// The value, if it is a `date` and no more.
    #[inline]
    fn without_time(value: &Value) -> Option<&Obj<Self>> {
        value.downcast::<Self>().filter(|moment| !moment.has_time)
    }

    /// Makes an instance of `date` or of `datetime`.
    #[inline]
    pub fn into_exact(self) -> Value {
        match self.has_time {
            true => Ref::of_class(date_time::class(), self).into(),
            false => Ref::new(self).into(),
        }
    }

    /// Makes an instance of a class, as calling that with the fields would.
    #[inline]
    pub fn into_class(self, thread: &mut Thread, class: &Obj<Class>) -> PyResult {
        let exact = if self.has_time {
            date_time::class()
        } else {
            Self::class()
        };
        if class.is(exact) {
            return Ok(Ref::of_class(class, self).into());
        }
        self.into_subclass(thread, class)
    }

    fn into_subclass(self, thread: &mut Thread, class: &Obj<Class>) -> PyResult {
        let mut fields = Vec::from(self.day.fields().map(Value::from));
        if self.has_time {
            fields.extend(self.clock.fields().map(Value::from));
            fields.push(self.zone);
        }
        call_subclass(thread, class, &fields, self.clock.fold)
    }

    /// Moves a `datetime`'s fields on, whatever its zone does meanwhile.
    #[inline]
    pub fn plus(&self, delta: Delta) -> PyResult<Self> {
        self.moved(delta.days.into(), delta.rest)
    }

    #[inline(always)]
    pub(super) fn moved(&self, days: i64, microseconds: i64) -> PyResult<Self> {
        if microseconds == 0 {
            let day = self.day.plus_days(days)?;
            return Ok(Self::date_time(day, self.clock, self.zone.clone()).with_fold(false));
        }
        let time = self.clock.microseconds() + microseconds;
        let day = self
            .day
            .plus_days(days + time.div_euclid(MICROSECONDS_PER_DAY))?;
        let clock = Clock::from_microseconds(time.rem_euclid(MICROSECONDS_PER_DAY));
        Ok(Self::date_time(day, clock, self.zone.clone()))
    }

    pub fn with_fold(mut self, fold: bool) -> Self {
        self.clock.fold = fold;
        self
    }

    /// What its fields show, in whole seconds since they showed the start of 1970.
    pub fn reading(&self) -> i64 {
        super::epoch::reading_of(self.day, self.clock)
    }

    pub fn fold(&self) -> bool {
        self.clock.fold
    }

    fn order(
        this: &Obj<Self>,
        _thread: &mut Thread,
        op: CompareOp,
        other: &Value,
    ) -> PyResult<Option<bool>> {
        let other = Self::without_time(other).filter(|_| !this.has_time);
        Ok(other.map(|other| protocol::satisfies(op, Some(this.day.cmp(&other.day)))))
    }
}

comparisons!(Order for Moment by Moment::order);

/// `is_summer_time` is -1 if that is not known.
pub fn time_tuple(day: Day, clock: Clock, is_summer_time: i32) -> Value {
    let date = day.fields().map(Value::from);
    let time = clock.fields().map(Value::from).into_iter().take(3);
    let rest = [
        day.weekday().into(),
        day.day_of_year().into(),
        is_summer_time.into(),
        Value::NONE,
        Value::NONE,
    ];
    Record::of(struct_time(), date.into_iter().chain(time).chain(rest))
}

/// Builds a date for any subclass, as a call with its three fields.
fn construct(thread: &mut Thread, class: &Obj<Class>, day: Day) -> PyResult {
    if class.is(date_time::class()) {
        return Ok(Moment::date_time(day, Clock::MIDNIGHT, Value::NONE).into_exact());
    }
    Moment::date(day).into_class(thread, class)
}

struct Date;

#[natives(leaf(reads))]
impl Date {
    /// Make the date with this year, month and day.
    #[leaf]
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Moment>,
        year: Option<&Value>,
        month: Option<&Value>,
        day: Option<&Value>,
    ) -> PyResult<Ref<Moment>> {
        if !class.is_exact() && class.0.is_subclass(date_time::class()) {
            let name = class.0.display_name();
            raise!(
                TypeError,
                "datetime.date.__new__({name}) is not safe, use datetime.datetime.__new__()"
            );
        }
        if month.is_none()
            && let Some(state @ [_, _, 1..=12, _]) = pickled_state(year, "date")?
        {
            return Ok(class.make(Moment::date(Day::from_bytes(state)?)));
        }
        let [year, month, day] = int_fields(thread, [year, month, day], &["year", "month", "day"])?;
        Ok(class.make(Moment::date(Day::new(year, month, day)?)))
    }

    /// Return the present local date. A subclass gets fromtimestamp(time.time()).
    #[classmethod]
    fn today(thread: &mut Thread, class: &Obj<Class>) -> PyResult {
        if class.is(Moment::class()) {
            return construct(thread, class, Instant::now().local_day()?);
        }
        let now = import::call_in(thread, "time", "time", &[])?;
        protocol::call_method(thread, &class.view(), intern!("fromtimestamp"), &[now])
    }

    /// Return the local date at some seconds since the epoch.
    #[classmethod]
    fn fromtimestamp(thread: &mut Thread, class: &Obj<Class>, timestamp: &Value) -> PyResult {
        let instant = Instant::from_timestamp(thread, timestamp, f64::floor)?;
        construct(thread, class, instant.local_day()?)
    }

    /// Return the date whose toordinal() is this.
    #[classmethod]
    #[leaf]
    fn fromordinal(thread: &mut Thread, class: &Obj<Class>, ordinal: i32) -> PyResult {
        if ordinal < 1 {
            raise!(ValueError, "ordinal must be >= 1");
        }
        construct(thread, class, Day::from_ordinal(ordinal.into())?)
    }

    /// Return the date that a string in ISO 8601 format stands for.
    #[classmethod]
    #[leaf]
    fn fromisoformat(thread: &mut Thread, class: &Obj<Class>, string: &Value) -> PyResult {
        let day = parse::with(thread, string, |_, text| parse::date(text))?;
        construct(thread, class, day)
    }

    /// Return the date with this ISO year, week and weekday.
    #[classmethod]
    #[named]
    fn fromisocalendar(
        thread: &mut Thread,
        class: &Obj<Class>,
        year: &Value,
        week: &Value,
        day: &Value,
    ) -> PyResult {
        let fields = int_fields(thread, [Some(year), Some(week), Some(day)], &[]);
        let too_large = || Exc::ValueError.error("ISO calendar component out of range");
        let [year, week, day] =
            fields.map_err(|error| error.replacing(Exc::OverflowError, too_large))?;
        construct(thread, class, Day::from_iso_week(year, week, day)?)
    }

    /// Return the date that a string in this format stands for.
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
            "_strptime_datetime_date",
            &[class.clone(), string.into(), format.into()],
        )
    }

    /// From 1 to 9999.
    #[getter]
    fn year(this: &Moment) -> u16 {
        this.day.year
    }

    /// From 1 to 12.
    #[getter]
    fn month(this: &Moment) -> i32 {
        this.day.month.into()
    }

    /// The day of the month, from 1.
    #[getter]
    fn day(this: &Moment) -> i32 {
        this.day.day.into()
    }

    /// Return the number of the day, where the first of January of the year 1 is day 1.
    #[leaf]
    fn toordinal(this: &Moment) -> i64 {
        this.day.ordinal()
    }

    /// Return the day of the week, from 0 for Monday to 6 for Sunday.
    #[leaf]
    fn weekday(this: &Moment) -> i64 {
        this.day.weekday()
    }

    /// Return the day of the week, from 1 for Monday to 7 for Sunday.
    #[leaf]
    fn isoweekday(this: &Moment) -> i64 {
        this.day.weekday() + 1
    }

    /// Return the ISO year, week and weekday, as a named tuple.
    #[leaf]
    fn isocalendar(this: &Moment) -> Ref<Tuple> {
        Tuple::of_class(
            iso_calendar_date(),
            this.day.iso_week().map(Value::from).into(),
        )
    }

    /// Return the date as a struct_time.
    #[leaf]
    fn timetuple(this: &Moment) -> Value {
        time_tuple(this.day, Clock::MIDNIGHT, -1)
    }

    /// Return the date as YYYY-MM-DD.
    #[leaf]
    fn isoformat(this: &Moment) -> Ascii {
        let mut text = Ascii::new();
        text.date(this.day);
        text
    }

    /// Return the date as text like 'Sat Jun  6 00:00:00 1998'.
    fn ctime(this: &Moment) -> String {
        text::classic(this.day, Clock::MIDNIGHT)
    }

    /// Return it as text in this format.
    fn strftime(thread: &mut Thread, this: &Obj<Moment>, #[named] format: &Text) -> PyResult {
        let subject = this.view();
        let time_tuple = protocol::call_method(thread, &subject, intern!("timetuple"), &[])?;
        let details = Details {
            day: this.day,
            microsecond: this.clock.microsecond,
            zone: &this.zone,
            subject: &subject,
        };
        details.strftime(thread, format, time_tuple)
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
    ) -> PyResult {
        construct(thread, this.own_class(), this.day.with([year, month, day])?)
    }

    /// Return a copy with these fields changed, for copy.replace().
    #[named]
    fn __replace__(
        thread: &mut Thread,
        this: &Obj<Moment>,
        year: Option<i32>,
        month: Option<i32>,
        day: Option<i32>,
    ) -> PyResult {
        Self::replace(thread, this, year, month, day)
    }

    #[leaf]
    fn __add__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        match other.downcast::<Delta>() {
            Some(delta) if !this.has_time => construct(
                thread,
                this.own_class(),
                this.day.plus_days(delta.days.into())?,
            ),
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[leaf]
    fn __radd__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        Self::__add__(thread, this, other)
    }

    #[leaf]
    fn __sub__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        if this.has_time {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        if let Some(other) = Moment::without_time(other) {
            let days = (this.day.ordinal() - other.day.ordinal()) as i32;
            return Ok(Delta { days, rest: 0 }.into());
        }
        match other.downcast::<Delta>() {
            Some(delta) => construct(
                thread,
                this.own_class(),
                this.day.plus_days((-delta.days).into())?,
            ),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[leaf]
    fn __rsub__(thread: &mut Thread, this: &Obj<Moment>, other: &Value) -> PyResult {
        match other.downcast() {
            Some(other) => Self::__sub__(thread, other, &this.view()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[leaf]
    fn __hash__(this: &Moment) -> i64 {
        protocol::bytes_hash(&this.day.to_bytes()) as i64
    }

    #[leaf]
    fn __repr__(this: &Obj<Moment>) -> String {
        let Day { year, month, day } = this.day;
        format!("{}({year}, {month}, {day})", this.view().type_name())
    }

    #[leaf]
    fn __str__(thread: &mut Thread, this: &Obj<Moment>) -> PyResult {
        if this.own_class().is(Moment::class()) {
            return Ok(Self::isoformat(this).into());
        }
        thread.leave_leaf()?;
        protocol::call_method(thread, &this.view(), intern!("isoformat"), &[])
    }

    /// Return strftime(spec), or str() if the spec is empty.
    fn __format__(thread: &mut Thread, this: &Value, spec: &Obj<Str>) -> PyResult {
        text::format(thread, this, spec)
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(this: &Obj<Moment>) -> Value {
        (this.own_class(), (&this.day.to_bytes()[..],)).into()
    }
}

derived_class!(
    iso_calendar_date,
    "datetime.IsoCalendarDate",
    Tuple::class(),
    IsoCalendarDate::NATIVES
);

struct IsoCalendarDate;

#[natives]
impl IsoCalendarDate {
    #[named]
    fn __new__(class: Subclass<Tuple>, year: i32, week: i32, weekday: i32) -> Ref<Tuple> {
        Tuple::of_class(class.0, vec![year.into(), week.into(), weekday.into()])
    }

    /// The year of the week's Thursday.
    #[getter]
    fn year(this: &Tuple) -> Option<Value> {
        this.first().cloned()
    }

    /// From 1 to 53.
    #[getter]
    fn week(this: &Tuple) -> Option<Value> {
        this.get(1).cloned()
    }

    /// From 1 for Monday to 7 for Sunday.
    #[getter]
    fn weekday(this: &Tuple) -> Option<Value> {
        this.get(2).cloned()
    }

    fn __repr__(this: &Obj<Tuple>) -> String {
        let [year, week, weekday] =
            std::array::from_fn(|index| this.get(index).and_then(Value::small_int).unwrap_or(0));
        format!(
            "{}(year={year}, week={week}, weekday={weekday})",
            this.view().type_name()
        )
    }

    /// Return what pickle needs to rebuild it as a plain tuple, since no module has this class.
    fn __reduce__(this: &Tuple) -> Value {
        (Tuple::class(), (Tuple::new(this.iter().cloned()),)).into()
    }
}
