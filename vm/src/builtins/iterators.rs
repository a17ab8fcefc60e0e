//! `enumerate`, `zip`, `map`, `filter` and the smaller iterators.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::object::shapes;
use crate::prelude::*;

#[repr(C)]
pub struct Enumerate(pub Value, pub Cell<i64>);
pub struct Zip(Vec<Value>, bool);
pub(super) struct Map(Value, Vec<Value>);
pub(super) struct Filter(Value, Value);
/// A string and a byte offset.
pub(super) struct Characters(pub Ref<Str>, pub Cell<usize>);
/// Calls a function until it gives the sentinel.
pub(super) struct Calls(pub Slot, pub Value);

iterator!(Enumerate, "enumerate", [0], natives: &[Enumerate::NATIVES]);
iterator!(Zip, "zip", [0], natives: &[Zip::NATIVES]);
iterator!(Map, "map", [0, 1], natives: &[Map::NATIVES]);
iterator!(Filter, "filter", [0, 1], natives: &[Filter::NATIVES]);
iterator!(Characters, "str_iterator", [0]);
iterator!(Calls, "callable_iterator", [0, 1]);

fn iterators(thread: &mut Thread, iterables: &[Value]) -> PyResult<Vec<Value>> {
    iterables.iter().map(|iterable| ops::iter(thread, iterable)).collect()
}

/// One item of each, or how many had one.
fn next_of_each(thread: &mut Thread, iterators: &[Value]) -> PyResult<Result<SmallVec<[Value; 4]>, usize>> {
    thread.check_stack()?;
    iterators
        .iter()
        .enumerate()
        .map(|(index, iterator)| ops::next(thread, iterator).map(|item| item.ok_or(index)))
        .collect()
}

#[natives]
impl Enumerate {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] iterable: &Value,
        #[named] start: Option<i64>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self(ops::iter(thread, iterable)?, Cell::new(start.unwrap_or(0)))))
    }
}

impl Enumerate {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.check_stack()?;
        let Some(after) = self.1.get().checked_add(1) else {
            raise!(OverflowError, "enumerate() cannot count past 2**63")
        };
        Ok(ops::next(thread, &self.0)?.map(|item| (self.1.replace(after), item).into()))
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
        Ok(class.make(Self(iterators(thread, iterables)?, strict.unwrap_or(false))))
    }
}

impl Zip {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        // A leaf call must not fail after the first iterator has advanced.
        let cannot_fail = |iterator: &Value| {
            (shapes::LIST_ITERATOR..=shapes::RANGE_ITERATOR).contains(&iterator.shape_id())
                || iterator.downcast::<Characters>().is_some()
        };
        if self.1 || !self.0.iter().skip(1).all(cannot_fail) {
            thread.leave_leaf()?;
        }
        let (index, comparison) = match next_of_each(thread, &self.0)? {
            Ok(items) => return Ok((!items.is_empty()).then(|| Tuple::new(items).into())),
            Err(_) if !self.1 => return Ok(None),
            Err(0) => match (1..self.0.len())
                .find_map(|index| ops::next(thread, &self.0[index]).map(|item| item.and(Some(index))).transpose())
            {
                Some(index) => (index?, "longer"),
                None => return Ok(None),
            },
            Err(index) => (index, "shorter"),
        };
        raise!(
            ValueError,
            "zip() argument {} is {comparison} than argument{}{index}",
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
    ) -> PyResult<Ref<Self>> {
        if iterables.is_empty() {
            raise!(TypeError, "map() must have at least two arguments.");
        }
        Ok(class.make(Self(function.clone(), iterators(thread, iterables)?)))
    }
}

impl Map {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        next_of_each(thread, &self.1)?.ok().map(|args| ops::call(thread, &self.0, &args)).transpose()
    }
}

#[natives]
impl Filter {
    #[leaf]
    fn __new__(thread: &mut Thread, class: Subclass<Self>, function: &Value, iterable: &Value) -> PyResult<Ref<Self>> {
        Ok(class.make(Self(function.clone(), ops::iter(thread, iterable)?)))
    }
}

impl Filter {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.check_stack()?;
        let mut last = None;
        let found = ops::find(thread, &self.1, |thread, item| {
            let verdict =
                if self.0.is_none() { item.clone() } else { ops::call(thread, &self.0, std::slice::from_ref(&item))? };
            last = Some(item);
            ops::truth(thread, &verdict)
        })?;
        Ok(last.filter(|_| found))
    }
}

impl Characters {
    fn step(&self, _: &Thread) -> PyResult<Option<Value>> {
        Ok(self.0[self.1.get()..]
            .chars()
            .next()
            .inspect(|next| self.1.set(self.1.get() + next.len_utf8()))
            .map(Str::of_char))
    }
}

impl Calls {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let Some(item) = self.0.get().filled().map(|function| ops::call(thread, &function, &[])).transpose()? else {
            return Ok(None);
        };
        let is_last = ops::equal(thread, &item, &self.1)?;
        is_last.then(|| self.0.take());
        Ok((!is_last).then_some(item))
    }
}
