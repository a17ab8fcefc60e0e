//! `enumerate`, `zip`, `map`, `filter` and the smaller iterators.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::interp::callback_loop;
use crate::prelude::*;
use crate::runtime::shapes;

#[repr(C)]
pub struct Enumerate(
    pub Value,
    pub Cell<i64>,
    /** Added to the count, once that has outgrown a word. */ Slot,
);
/// The iterators, and whether they must end together.
#[repr(C)]
pub struct Zip(pub Ref<Tuple>, pub Cell<bool>);
pub(super) struct Map(Value, Zip);
pub(super) struct Filter(Value, Value);
/// A string and a byte offset.
#[repr(C)]
pub struct Characters(pub Ref<Str>, pub Cell<usize>);
/// Calls a function until it gives the sentinel.
pub(super) struct Calls(pub Slot, pub Value);

iterator!(Enumerate, "enumerate", [0, 2], natives: &[Enumerate::NATIVES, Generic::NATIVES], subclassable: true);
iterator!(Zip, "zip", [0], natives: &[Zip::NATIVES], subclassable: true);
iterator!(Map, "map", [0, 1], natives: &[Map::NATIVES], subclassable: true);
iterator!(Filter, "filter", [0, 1], natives: &[Filter::NATIVES], subclassable: true);
iterator!(Characters, "str_ascii_iterator", [0], natives: &[super::Indexed::NATIVES]);
iterator!(Calls, "callable_iterator", [0, 1], natives: &[Calls::NATIVES]);

fn iterators(thread: &mut Thread, iterables: &[Value]) -> PyResult<Ref<Tuple>> {
    let mut made = SmallVec::<[_; 4]>::with_capacity(iterables.len());
    iterables.iter().try_for_each(|iterable| {
        protocol::iter(thread, iterable).map(|iterator| made.push(iterator))
    })?;
    Ok(Tuple::new(made))
}

/// One item of each, or how many had one.
#[inline(always)]
fn next_of_each(
    thread: &mut Thread,
    iterators: &[Value],
) -> PyResult<Result<SmallVec<[Value; 4]>, usize>> {
    thread.check_stack()?;
    let mut items = SmallVec::with_capacity(iterators.len());
    for iterator in iterators {
        let Some(item) = protocol::next(thread, iterator)? else {
            return Ok(Err(items.len()));
        };
        items.push(item);
    }
    Ok(Ok(items))
}

/// A generator that does the work of a `map` or a `filter` of a Python function, and keeps no state
/// of its own; or else the iterable as it is.
pub fn as_generator(thread: &mut Thread, iterable: &Value) -> PyResult {
    let (name, function, source) = match (iterable.downcast::<Map>(), iterable.downcast::<Filter>())
    {
        _ if !iterable.class().is_built_in => return Ok(iterable.clone()),
        (Some(map), _) if let [source] = map.1.0.items() => (intern!("mapped"), &map.0, source),
        (_, Some(filter)) => (intern!("filtered"), &filter.0, &filter.1),
        _ => return Ok(iterable.clone()),
    };
    // A loop asks its source for `__iter__`, which `map` would not.
    let is_native = source.class().next.is_some();
    let Some(generate) = is_native
        .then(|| callback_loop(thread, name, function, source))
        .transpose()?
        .flatten()
    else {
        return Ok(iterable.clone());
    };
    // Each level takes a frame, where `map` would take none.
    let is_last = |source: &Value| {
        source.downcast::<Map>().is_none() && source.downcast::<Filter>().is_none()
    };
    let source = if source
        .downcast::<Filter>()
        .is_some_and(|inner| is_last(&inner.1))
    {
        as_generator(thread, source)?
    } else {
        source.clone()
    };
    protocol::call(thread, &generate, &[function.clone(), source])
}

#[natives]
impl Enumerate {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] iterable: &Value,
        #[named] start: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let start = start.map_or(Ok(0.into()), |start| {
            protocol::number::to_integer(thread, start).map(Value::from)
        })?;
        // The largest count overflows at once, which keeps compiled code from using it.
        let (count, long) = start
            .as_i64()
            .map_or((i64::MAX, start), |count| (count, Value::EMPTY));
        Ok(class.make(Self(
            protocol::iter(thread, iterable)?,
            Cell::new(count),
            Slot::new(long),
        )))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        (this.view().class(), (this.0.clone(), this.count())).into()
    }
}

impl Enumerate {
    fn count(&self) -> Value {
        self.2.get().filled().unwrap_or(self.1.get().into())
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.check_stack()?;
        let Some(item) = protocol::next(thread, &self.0)? else {
            return Ok(None);
        };
        let count = self.count();
        match self.1.get().checked_add(1) {
            Some(after) => self.1.set(after),
            None => self.2.set(protocol::binary(
                thread,
                BinaryOp::Add,
                false,
                &count,
                &1.into(),
            )?),
        }
        Ok(Some((count, item).into()))
    }
}

#[natives]
impl Zip {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterables: &[Value],
        #[keyword] strict: Option<bool>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self(
            iterators(thread, iterables)?,
            strict.unwrap_or(false).into(),
        )))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        (this.view().class(), this.0.clone(), this.1.get()).into()
    }
    fn __setstate__(&self, strict: bool) {
        self.1.set(strict);
    }
}

impl Zip {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self
            .advance(thread, "zip")?
            .map(|items| Tuple::new(items).into()))
    }

    #[inline(always)]
    fn advance(&self, thread: &mut Thread, name: &str) -> PyResult<Option<SmallVec<[Value; 4]>>> {
        // A leaf call must not fail after the first iterator has advanced.
        let cannot_fail = |iterator: &Value| {
            (shapes::LIST_ITERATOR..=shapes::RANGE_ITERATOR).contains(&iterator.shape_id())
                || iterator.downcast::<Characters>().is_some()
        };
        if self.1.get() || !self.0.iter().skip(1).all(cannot_fail) {
            thread.leave_leaf()?;
        }
        let (index, comparison) = match next_of_each(thread, &self.0)? {
            Ok(items) => return Ok((!items.is_empty()).then_some(items)),
            Err(_) if !self.1.get() => return Ok(None),
            Err(0) => match (1..self.0.len()).find_map(|index| {
                protocol::next(thread, &self.0[index])
                    .map(|item| item.and(Some(index)))
                    .transpose()
            }) {
                Some(index) => (index?, "longer"),
                None => return Ok(None),
            },
            Err(index) => (index, "shorter"),
        };
        raise!(
            ValueError,
            "{name}() argument {} is {comparison} than argument{}{index}",
            index + 1,
            if index == 1 { " " } else { "s 1-" }
        )
    }
}

#[natives]
impl Map {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        function: &Value,
        iterables: &[Value],
        #[keyword] strict: Option<bool>,
    ) -> PyResult<Ref<Self>> {
        if iterables.is_empty() {
            raise!(TypeError, "map() must have at least two arguments.");
        }
        Ok(class.make(Self(
            function.clone(),
            Zip(
                iterators(thread, iterables)?,
                strict.unwrap_or(false).into(),
            ),
        )))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        (
            this.view().class(),
            Tuple::new([std::slice::from_ref(&this.0), this.1.0.items()].concat()),
            this.1.1.get(),
        )
            .into()
    }
    fn __setstate__(&self, strict: bool) {
        self.1.__setstate__(strict);
    }
}

impl Map {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        if let [only] = self.1.0.items() {
            thread.check_stack()?;
            return protocol::unless_stopped(
                protocol::next(thread, only)?
                    .map(|item| protocol::call(thread, &self.0, &[item]))
                    .transpose(),
            );
        }
        protocol::unless_stopped(
            self.1
                .advance(thread, "map")?
                .map(|args| protocol::call(thread, &self.0, &args))
                .transpose(),
        )
    }
}

#[natives]
impl Filter {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        function: &Value,
        iterable: &Value,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self(function.clone(), protocol::iter(thread, iterable)?)))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        (this.view().class(), (this.0.clone(), this.1.clone())).into()
    }
}

impl Filter {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.check_stack()?;
        let mut last = None;
        let found = protocol::find(thread, &self.1, |thread, item| {
            let verdict = if self.0.is_none() {
                item.clone()
            } else {
                protocol::call(thread, &self.0, std::slice::from_ref(&item))?
            };
            last = Some(item);
            protocol::truth(thread, &verdict)
        });
        protocol::unless_stopped(found.map(|found| last.filter(|_| found)))
    }
}

impl Characters {
    fn step(&self, _: &Thread) -> PyResult<Option<Value>> {
        let Some((next, size)) = CodePoint::first_in(&self.0.as_bytes()[self.1.get()..]) else {
            return Ok(None);
        };
        self.1.set(self.1.get() + size);
        Ok(Some(Str::of_char(next)))
    }
}

#[natives]
impl Calls {
    fn __reduce__(&self, thread: &Thread) -> (Value, Value) {
        (
            super::builtin(thread, "iter"),
            self.0
                .get()
                .filled()
                .map_or((Tuple::new([]),).into(), |function| {
                    (function, self.1.clone()).into()
                }),
        )
    }
}

impl Calls {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let item = match self
            .0
            .get()
            .filled()
            .map(|function| protocol::call(thread, &function, &[]))
        {
            Some(Err(error)) if error.is(Exc::StopIteration) => self.1.clone(),
            Some(outcome) => outcome?,
            None => return Ok(None),
        };
        let is_last = self.0.peek().is_empty() || protocol::equal(thread, &item, &self.1)?;
        is_last.then(|| self.0.take());
        Ok((!is_last).then_some(item))
    }
}
