//! `time`.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::clock::{Clock, FOLD_BIT};
use super::date::time_tuple;
use super::text::{self, Ascii, Details, Precision};
use super::{Day, Delta, call_subclass, int_fields, parse, pickled_state, tzinfo};
use crate::support::ordered::comparisons;

pub struct Time {
    pub clock: Clock,
    /// A `tzinfo`, or `None`.
    pub zone: Value,
}

class!(Time, "datetime.time", [zone], natives: &[Time::NATIVES, Order::NATIVES], subclassable: true, weakly_referable: false,
    comparison: Some(Order::shortcut));

impl Time {
    pub fn naive(clock: Clock) -> Self {
        Self {
            clock,
            zone: Value::NONE,
        }
    }

    /// Makes an instance of a class, as calling that with the fields would.
    fn into_class(self, thread: &mut Thread, class: &Obj<Class>) -> PyResult {
        if class.is(Self::class()) {
            return Ok(Ref::new(self).into());
        }
        let mut fields = Vec::from(self.clock.fields().map(Value::from));
        fields.push(self.zone);
        call_subclass(thread, class, &fields, self.clock.fold)
    }

    fn offset(&self, thread: &mut Thread) -> PyResult<Option<Delta>> {
        tzinfo::utc_offset(thread, &self.zone, &Value::NONE)
    }

    fn order(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult<Option<bool>> {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(None);
        };
        let offsets = match self.zone.is(&other.zone) {
            true => (None, None),
            false => (self.offset(thread)?, other.offset(thread)?),
        };
        let apparent = self.clock.microseconds() - other.clock.microseconds();
        let distance = match offsets {
            (None, None) => Some(apparent),
            (Some(own), Some(others)) => Some(apparent - own.short_total() + others.short_total()),
            _ if protocol::is_equality(op) => None,
            _ => raise!(
                TypeError,
                "can't compare offset-naive and offset-aware times"
            ),
        };
        Ok(Some(protocol::satisfies(
            op,
            distance.map(|distance| distance.cmp(&0)),
        )))
    }
}

comparisons!(Order for Time by Time::order);

#[natives(leaf(reads))]
#[expect(clippy::too_many_arguments, reason = "they are Python's signatures")]
impl Time {
    /// Make the time of day with these fields.
    #[leaf]
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        hour: Option<&Value>,
        minute: Option<&Value>,
        second: Option<&Value>,
        microsecond: Option<&Value>,
        tzinfo: Option<&Value>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult<Ref<Self>> {
        if second.is_none()
            && let Some(mut state) = pickled_state::<6>(hour, "time")?
            && state[0] & !FOLD_BIT < 24
        {
            let fold = state[0] & FOLD_BIT != 0;
            state[0] &= !FOLD_BIT;
            let zone = tzinfo::unpickled(minute)?;
            return Ok(class.make(Self {
                clock: Clock::from_bytes(state, fold)?,
                zone,
            }));
        }

        let fields = int_fields(thread, [hour, minute, second, microsecond], &[])?;
        let clock = Clock::new(fields, fold.unwrap_or(0))?;
        Ok(class.make(Self {
            clock,
            zone: tzinfo::checked(tzinfo)?,
        }))
    }

    /// Return the time that a string in ISO 8601 format stands for.
    #[classmethod]
    #[leaf]
    fn fromisoformat(thread: &mut Thread, class: &Obj<Class>, string: &Value) -> PyResult {
        let parsed = parse::with(thread, string, parse::time)?;
        Self {
            clock: parsed.clock,
            zone: parsed.zone,
        }
        .into_class(thread, class)
    }

    /// Return the time that a string in this format stands for.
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
            "_strptime_datetime_time",
            &[class.clone(), string.into(), format.into()],
        )
    }

    /// From 0 to 23.
    #[getter]
    fn hour(&self) -> i32 {
        self.clock.hour.into()
    }

    /// From 0 to 59.
    #[getter]
    fn minute(&self) -> i32 {
        self.clock.minute.into()
    }

    /// From 0 to 59.
    #[getter]
    fn second(&self) -> i32 {
        self.clock.second.into()
    }

    /// From 0 to 999999.
    #[getter]
    fn microsecond(&self) -> u32 {
        self.clock.microsecond
    }

    /// Its zone, or None.
    #[getter]
    fn tzinfo(&self) -> Value {
        self.zone.clone()
    }

    /// 1 for the second of two times that the clocks show alike, and otherwise 0.
    #[getter]
    fn fold(&self) -> i32 {
        self.clock.fold.into()
    }

    /// Return how far its zone is ahead of UTC, or None.
    #[leaf]
    fn utcoffset(&self, thread: &mut Thread) -> PyResult<Option<Ref<Delta>>> {
        tzinfo::offset_object(thread, &self.zone, intern!("utcoffset"), &Value::NONE)
    }

    /// Return how much of its offset is due to summer time, or None.
    #[leaf]
    fn dst(&self, thread: &mut Thread) -> PyResult<Option<Ref<Delta>>> {
        tzinfo::offset_object(thread, &self.zone, intern!("dst"), &Value::NONE)
    }

    /// Return its zone's name, or None.
    #[leaf]
    fn tzname(&self, thread: &mut Thread) -> PyResult<Option<Ref<Str>>> {
        tzinfo::name(thread, &self.zone, &Value::NONE)
    }

    /// Return it in ISO 8601 format. timespec names the last field to show, such as 'minutes'.
    #[leaf]
    fn isoformat(&self, thread: &mut Thread, #[named] timespec: Option<&str>) -> PyResult<Ascii> {
        let mut text = Ascii::new();
        text.time(self.clock, Precision::of(timespec, self.clock)?);
        if let Some(offset) = self.offset(thread)? {
            text.offset(offset, b":");
        }
        Ok(text)
    }

    /// Return it as text in this format.
    fn strftime(&self, thread: &mut Thread, #[named] format: &Text) -> PyResult {
        let day = Day {
            year: 1900,
            month: 1,
            day: 1,
        };
        let details = Details {
            day,
            microsecond: self.clock.microsecond,
            zone: &self.zone,
            subject: &Value::NONE,
        };
        details.strftime(thread, format, time_tuple(day, self.clock, -1))
    }

    /// Return a copy with these fields changed.
    #[leaf]
    #[named]
    fn replace(
        thread: &mut Thread,
        this: &Obj<Self>,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<&Value>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult {
        let clock = this.clock.with([hour, minute, second, microsecond], fold)?;
        let zone = tzinfo::checked(tzinfo.or(Some(&this.zone)))?;
        Self { clock, zone }.into_class(thread, this.own_class())
    }

    /// Return a copy with these fields changed, for copy.replace().
    fn __replace__(thread: &mut Thread, this: &Value, keywords: Keywords) -> PyResult {
        let replace = protocol::get_attr(thread, &Self::class().view(), intern!("replace"))?;
        keywords.call(thread, &replace, std::slice::from_ref(this))
    }

    #[leaf]
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(match self.offset(thread)? {
            Some(offset) => {
                Delta::of_microseconds(self.clock.microseconds() - offset.short_total()).hash()
            }
            None => protocol::bytes_hash(&self.clock.to_bytes()) as i64,
        })
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let class = this.view().type_name();
        let time = text::clock_arguments(this.clock);
        let zone = text::zone_argument(thread, &this.zone)?;
        let fold = text::fold_argument(this.clock);
        Ok(text!("{class}({time}{zone}{fold})"))
    }

    fn __str__(thread: &mut Thread, this: &Value) -> PyResult {
        protocol::call_method(thread, this, intern!("isoformat"), &[])
    }

    /// Return strftime(spec), or str() if the spec is empty.
    fn __format__(thread: &mut Thread, this: &Value, spec: &Obj<Str>) -> PyResult {
        text::format(thread, this, spec)
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce_ex__(this: &Obj<Self>, protocol: i32) -> Value {
        let mut bytes = this.clock.to_bytes();
        bytes[0] |= this.clock.fold_bit(protocol);
        let mut arguments = vec![Value::from(&bytes[..])];
        arguments.extend(this.zone.given().cloned());
        (this.own_class(), Tuple::new(arguments)).into()
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(this: &Obj<Self>) -> Value {
        Self::__reduce_ex__(this, 2)
    }
}
