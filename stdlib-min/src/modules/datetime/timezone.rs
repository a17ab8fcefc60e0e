//! `timezone`: a fixed offset from UTC.

use minipy_vm::prelude::*;

use super::text::Ascii;
use super::{Delta, Moment, tzinfo};
use crate::support::library::Kept;

pub struct Timezone {
    pub offset: Ref<Delta>,
    name: Option<Ref<Str>>,
}

class!(Timezone, "datetime.timezone", [offset, name], natives: &[Timezone::NATIVES], base: Some(tzinfo::class), weakly_referable: false);

impl Timezone {
    pub fn utc() -> Value {
        static UTC: Kept = Kept::new();
        UTC.get_or_init(|| Self::unnamed(Delta::ZERO).into())
            .clone()
    }

    /// The offset is within a day.
    pub fn unnamed(offset: Delta) -> Ref<Self> {
        Ref::new(Self {
            offset: Ref::new(offset),
            name: None,
        })
    }

    pub fn make(thread: &mut Thread, offset: &Obj<Delta>, name: Option<Ref<Str>>) -> PyResult {
        if tzinfo::check_offset(thread, offset)? == Delta::ZERO && name.is_none() {
            return Ok(Self::utc());
        }
        Ok(Ref::new(Self {
            offset: offset.to_ref(),
            name,
        })
        .into())
    }
}

fn check_subject(method: &str, subject: &Value) -> PyResult<()> {
    if !subject.is_none() && Moment::with_time(subject).is_none() {
        raise!(
            TypeError,
            "{method}(dt) argument must be a datetime instance or None, not {}",
            subject.type_name()
        );
    }
    Ok(())
}

#[natives(leaf(reads))]
impl Timezone {
    /// Make a zone that is always this timedelta ahead of UTC.
    #[leaf]
    #[named]
    fn __new__(
        thread: &mut Thread,
        _class: Subclass<Self>,
        offset: &Value,
        name: Option<&Value>,
    ) -> PyResult {
        let Some(offset) = offset.downcast() else {
            raise!(
                TypeError,
                "timezone() argument 1 must be datetime.timedelta, not {}",
                offset.type_name()
            )
        };
        if let Some(name) = name.filter(|name| !name.is_a::<Str>()) {
            let found = if name.is_none() {
                "None".into()
            } else {
                name.type_name()
            };
            raise!(TypeError, "timezone() argument 2 must be str, not {found}");
        }
        Self::make(thread, offset, name.and_then(Value::to_ref))
    }

    /// Return the fixed offset.
    #[leaf]
    fn utcoffset(&self, dt: &Value) -> PyResult<Ref<Delta>> {
        check_subject("utcoffset", dt)?;
        Ok(self.offset.clone())
    }

    /// Return None.
    #[leaf]
    fn dst(&self, dt: &Value) -> PyResult<()> {
        check_subject("dst", dt)
    }

    /// Return the name that it was given, or else one like 'UTC+05:30'.
    #[leaf]
    fn tzname(&self, dt: &Value) -> PyResult {
        check_subject("tzname", dt)?;
        Ok(self.__str__())
    }

    /// Return the datetime plus the offset.
    #[leaf]
    fn fromutc(thread: &mut Thread, this: &Obj<Self>, dt: &Value) -> PyResult {
        let moment = tzinfo::own_moment(&this.view(), dt)?;
        moment.plus(**this.offset)?.into_class(thread, dt.class())
    }

    #[leaf]
    fn __eq__(&self, other: &Value) -> Value {
        match other.downcast::<Self>() {
            Some(other) => (**self.offset == **other.offset).into(),
            None => Value::NOT_IMPLEMENTED,
        }
    }

    #[leaf]
    fn __hash__(&self) -> i64 {
        self.offset.hash()
    }

    #[leaf]
    fn __str__(&self) -> Value {
        if let Some(name) = &self.name {
            return name.to_value();
        }
        let mut text = Ascii::new();
        text.push(b"UTC");
        if **self.offset != Delta::ZERO {
            text.offset(**self.offset, b":");
        }
        text.into()
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        if this.view().is(&Self::utc()) {
            return Ok("datetime.timezone.utc".into());
        }
        let arguments = protocol::join_reprs(thread, &this.__getinitargs__())?;
        Ok(text!("datetime.timezone({arguments})"))
    }

    /// Return the arguments that make it, for pickle.
    fn __getinitargs__(&self) -> Ref<Tuple> {
        let mut arguments = vec![self.offset.to_value()];
        arguments.extend(self.name.clone().map(Value::from));
        Tuple::new(arguments)
    }

    /// Ignore the state in a pickle of _pydatetime's timezone, which only repeats the arguments.
    fn __setstate__(&self, _state: &Value) {}
}
