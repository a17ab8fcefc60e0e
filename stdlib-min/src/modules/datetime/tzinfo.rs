//! `tzinfo`, and asking one about a moment.

use minipy_vm::prelude::*;

use super::timezone::Timezone;
use super::{Delta, Moment};

derived_class!(pub class, "datetime.tzinfo", Object::class(), TzInfo::NATIVES);

/// Checks a `tzinfo` argument. One that is left out is `None`.
#[inline]
pub fn checked(zone: Option<&Value>) -> PyResult {
    match zone {
        Some(zone) if !zone.is_none() && !zone.is_instance(class()) => {
            raise!(
                TypeError,
                "tzinfo argument must be None or of a tzinfo subclass, not type '{}'",
                zone.type_name()
            )
        }
        zone => Ok(zone.cloned().into()),
    }
}

/// As [`checked`], for the one that comes with pickled bytes.
pub fn unpickled(zone: Option<&Value>) -> PyResult {
    checked(zone).map_err(|_| Exc::TypeError.error("bad tzinfo state arg"))
}

pub fn check_offset(thread: &mut Thread, offset: &Obj<Delta>) -> PyResult<Delta> {
    if !offset.is_within_a_day() {
        let offset = protocol::repr(thread, &offset.view())?;
        raise!(
            ValueError,
            "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24), not {}",
            offset.as_text()
        );
    }
    Ok(**offset)
}

/// Calls one of a zone's methods. `subject` is a `datetime`, or `None` on behalf of a `time`.
pub fn ask(thread: &mut Thread, zone: &Value, method: Name, subject: &Value) -> PyResult {
    if zone.is_none() {
        return Ok(Value::NONE);
    }
    // The others could do anything, even with native methods.
    if zone.is_a::<Object>() {
        thread.leave_leaf()?;
    }
    protocol::call_method(thread, zone, method, std::slice::from_ref(subject))
}

/// What `utcoffset` or `dst` returns, once checked.
pub fn offset_object(
    thread: &mut Thread,
    zone: &Value,
    method: Name,
    subject: &Value,
) -> PyResult<Option<Ref<Delta>>> {
    let answer = ask(thread, zone, method, subject)?;
    if answer.is_none() {
        return Ok(None);
    }
    let Some(offset) = answer.to_ref() else {
        raise!(
            TypeError,
            "tzinfo.{}() must return None or timedelta, not '{}'",
            method.as_text(),
            answer.type_name()
        )
    };
    check_offset(thread, &offset)?;
    Ok(Some(offset))
}

/// `None` for what is naive.
#[inline]
pub fn utc_offset(thread: &mut Thread, zone: &Value, subject: &Value) -> PyResult<Option<Delta>> {
    if zone.is_none() {
        return Ok(None);
    }
    if let Some(fixed) = zone.downcast::<Timezone>() {
        return Ok(Some(**fixed.offset));
    }
    Ok(offset_object(thread, zone, intern!("utcoffset"), subject)?.map(|offset| **offset))
}

pub fn summer_offset(
    thread: &mut Thread,
    zone: &Value,
    subject: &Value,
) -> PyResult<Option<Delta>> {
    Ok(offset_object(thread, zone, intern!("dst"), subject)?.map(|offset| **offset))
}

pub fn name(thread: &mut Thread, zone: &Value, subject: &Value) -> PyResult<Option<Ref<Str>>> {
    let answer = ask(thread, zone, intern!("tzname"), subject)?;
    if !answer.is_none() && !answer.is_a::<Str>() {
        raise!(
            TypeError,
            "tzinfo.tzname() must return None or a string, not '{}'",
            answer.type_name()
        );
    }
    Ok(answer.to_ref())
}

/// Checks the argument of a zone's `fromutc`.
pub fn own_moment<'a>(zone: &Value, moment: &'a Value) -> PyResult<&'a Obj<Moment>> {
    let Some(moment) = Moment::with_time(moment) else {
        raise!(TypeError, "fromutc: argument must be a datetime")
    };
    if !moment.zone.is(zone) {
        raise!(ValueError, "fromutc: dt.tzinfo is not self");
    }
    Ok(moment)
}

fn left_to_subclass(method: &str) -> PyResult {
    raise!(
        NotImplementedError,
        "a tzinfo subclass must implement {method}()"
    )
}

struct TzInfo;

#[natives]
impl TzInfo {
    /// The base of the classes that describe a time zone.
    fn __new__(class: Subclass<Object>, _args: &[Value], _keywords: Keywords) -> Ref<Object> {
        class.make(Object)
    }

    /// Return the zone's name at a datetime.
    fn tzname(_this: &Value, _dt: &Value) -> PyResult {
        left_to_subclass("tzname")
    }

    /// Return how far the zone is ahead of UTC at a datetime, as a timedelta.
    fn utcoffset(_this: &Value, _dt: &Value) -> PyResult {
        left_to_subclass("utcoffset")
    }

    /// Return how much of the offset at a datetime is due to summer time.
    fn dst(_this: &Value, _dt: &Value) -> PyResult {
        left_to_subclass("dst")
    }

    /// Return the local time for a datetime of this zone whose fields are in UTC.
    fn fromutc(thread: &mut Thread, this: &Value, dt: &Value) -> PyResult {
        let moment = own_moment(this, dt)?;
        let Some(offset) = utc_offset(thread, this, dt)? else {
            raise!(ValueError, "fromutc: non-None utcoffset() result required")
        };
        let Some(summer) = summer_offset(thread, this, dt)? else {
            raise!(ValueError, "fromutc: non-None dst() result required")
        };

        let standard_offset = Delta::of_microseconds(offset.short_total() - summer.short_total());
        let standard = moment
            .plus(standard_offset)?
            .into_class(thread, dt.class())?;
        let Some(summer) = summer_offset(thread, this, &standard)? else {
            raise!(
                ValueError,
                "fromutc: tz.dst() gave inconsistent results; cannot convert"
            )
        };
        match Moment::with_time(&standard) {
            Some(moment) if summer != Delta::ZERO => {
                moment.plus(summer)?.into_class(thread, standard.class())
            }
            _ => Ok(standard),
        }
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Value) -> PyResult {
        let arguments = match protocol::find_attr(thread, this, intern!("__getinitargs__"))? {
            Some(method) => protocol::call(thread, &method, &[])?,
            None => Tuple::empty().into(),
        };
        let state = protocol::call_method(thread, this, intern!("__getstate__"), &[])?;
        Ok((this.class(), arguments, state).into())
    }
}
