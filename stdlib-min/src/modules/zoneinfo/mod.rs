//! `_zoneinfo`: `ZoneInfo`. The library finds a zone's file and splits it up.

mod cache;
mod history;
mod rule;

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::datetime::{Delta, Moment, tzinfo_class};
use history::History;

pub fn module() -> Namespace {
    Namespace::new("_zoneinfo").classes([ZoneInfo::class()])
}

/// What a zone's clocks go by for a while.
#[derive(Clone)]
struct Period {
    /// In seconds ahead of UTC.
    offset: i64,
    utc_offset: Ref<Delta>,
    summer_offset: Ref<Delta>,
    name: Value,
}

traverse!(Period, [utc_offset, summer_offset, name]);

impl Period {
    fn new(offset: i64, summer_offset: i64, name: Value) -> Self {
        Self {
            offset,
            utc_offset: Ref::new(Delta::of_seconds(offset)),
            summer_offset: Ref::new(Delta::of_seconds(summer_offset)),
            name,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Cache,
    NoCache,
    File,
}

struct ZoneInfo {
    key: Value,
    source: Source,
    /// The `repr` of the file that `from_file` was given.
    file: Option<Ref<Str>>,
    history: Box<History>,
}

class!(ZoneInfo, "zoneinfo.ZoneInfo", [key, file, history], natives: &[ZoneInfo::NATIVES], base: Some(tzinfo_class), subclassable: true);

impl ZoneInfo {
    fn find(
        thread: &mut Thread,
        class: &Subclass<Self>,
        key: &Value,
        source: Source,
    ) -> PyResult<Ref<Self>> {
        let alone = std::slice::from_ref(key);
        let path = import::call_in(thread, "zoneinfo._tzpath", "find_tzfile", alone)?;
        let file = match path.is_none() {
            true => import::call_in(thread, "zoneinfo._common", "load_tzdata", alone)?,
            false => import::call_in(thread, "io", "open", &[path, "rb".into()])?,
        };
        let history = History::read(thread, &file);
        if let Err(error) = protocol::call_method(thread, &file, intern!("close"), &[]) {
            return Err(error.after(history));
        }
        Ok(class.make(Self {
            key: key.clone(),
            source,
            file: None,
            history: history?,
        }))
    }

    /// A `time` asks about `None`, and gets an answer only from a zone that never changes.
    #[inline]
    fn period(&self, subject: &Value) -> PyResult<Option<&Period>> {
        if subject.is_none() {
            return Ok(self.history.only_period());
        }
        match Moment::with_time(subject) {
            Some(moment) => Ok(Some(self.history.showing(moment))),
            None => raise!(
                TypeError,
                "dt must be a datetime or None, not {}",
                subject.type_name()
            ),
        }
    }
}

#[natives]
impl ZoneInfo {
    /// Return the zone of this name, such as 'Europe/Paris'. It is the same object for as long as that lives.
    #[leaf]
    fn __new__(thread: &mut Thread, class: Subclass<Self>, #[named] key: &Value) -> PyResult {
        cache::get_or_load(thread, &class, key)
    }

    /// Return a new object for the zone of this name, read afresh.
    #[classmethod]
    fn no_cache(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] key: &Value,
    ) -> PyResult<Ref<Self>> {
        Self::find(thread, &class, key, Source::NoCache)
    }

    /// Return the zone that a binary file in the TZif format describes.
    #[classmethod]
    fn from_file(
        thread: &mut Thread,
        class: Subclass<Self>,
        file_obj: &Value,
        #[named] key: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self {
            key: key.cloned().into(),
            source: Source::File,
            history: History::read(thread, file_obj)?,
            file: Some(protocol::repr(thread, file_obj)?),
        }))
    }

    /// Forget the zones of these names, or all, so that they are read again when they are next asked for.
    #[classmethod]
    fn clear_cache(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[keyword] only_keys: Maybe<&Value>,
    ) -> PyResult<()> {
        cache::forget(thread, &class, only_keys)
    }

    /// Give a subclass its own cache.
    #[classmethod]
    fn __init_subclass__(
        thread: &mut Thread,
        class: &Value,
        _args: &[Value],
        _keywords: Keywords,
    ) -> PyResult<()> {
        cache::add_to_subclass(thread, class)
    }

    /// Its name, or None.
    #[getter]
    fn key(&self) -> Value {
        self.key.clone()
    }

    /// Return how far the zone is ahead of UTC at a datetime.
    #[leaf(reads)]
    fn utcoffset(&self, dt: &Value) -> PyResult<Option<Ref<Delta>>> {
        Ok(self.period(dt)?.map(|period| period.utc_offset.clone()))
    }

    /// Return how much of the offset at a datetime is due to summer time.
    #[leaf(reads)]
    fn dst(&self, dt: &Value) -> PyResult<Option<Ref<Delta>>> {
        Ok(self.period(dt)?.map(|period| period.summer_offset.clone()))
    }

    /// Return the zone's abbreviation at a datetime.
    #[leaf(reads)]
    fn tzname(&self, dt: &Value) -> PyResult<Option<Value>> {
        Ok(self.period(dt)?.map(|period| period.name.clone()))
    }

    /// Return the local time for a datetime of this zone whose fields are in UTC.
    #[leaf(reads)]
    fn fromutc(thread: &mut Thread, this: &Obj<Self>, dt: &Value) -> PyResult {
        let moment = super::datetime::own_moment(&this.view(), dt)?;
        let (period, fold) = this.history.at(moment);
        let local = moment.plus(**period.utc_offset)?.with_fold(fold);
        local.into_class(thread, dt.class())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let class = this.view().type_name();
        Ok(match &this.file {
            Some(file) if this.key.is_none() => text!("{class}.from_file({file})"),
            _ => text!("{class}(key={})", protocol::repr(thread, &this.key)?),
        })
    }

    fn __str__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        match this.key.given() {
            Some(key) => Ok(key.clone()),
            None => Ok(Self::__repr__(thread, this)?.into()),
        }
    }

    /// Return what pickle needs to rebuild it, which is its name.
    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        if this.source == Source::File {
            let message = "Cannot pickle a ZoneInfo file from a file stream.";
            return Err(PyErr::of(super::pickle::pickling_error(), message));
        }
        let unpickle = protocol::get_attr(thread, &this.view(), intern!("_unpickle"))?;
        let is_cached = i32::from(this.source == Source::Cache);
        Ok((unpickle, (this.key.clone(), is_cached)).into())
    }

    /// Return the zone that was pickled.
    #[classmethod]
    fn _unpickle(
        thread: &mut Thread,
        class: Subclass<Self>,
        key: &Value,
        from_cache: bool,
    ) -> PyResult {
        match from_cache {
            true => protocol::call(thread, &class.0.view(), std::slice::from_ref(key)),
            false => Ok(Self::no_cache(thread, class, key)?.into()),
        }
    }
}
