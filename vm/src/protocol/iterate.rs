//! Iteration.

use std::cell::Cell;

use crate::interp::{Fold, FoldKind};
use crate::prelude::*;
use crate::runtime::shapes;

/// Iterates by `__getitem__`, in either direction.
#[repr(C)]
pub struct Indexer {
    /// Empty once it is exhausted.
    pub sequence: Slot,
    pub index: Cell<i64>,
    pub step: i64,
}

iterator!(Indexer, "iterator", [sequence], natives: &[crate::builtins::Indexed::NATIVES]);

impl Indexer {
    pub fn forward(sequence: Value) -> Self {
        Self {
            sequence: Slot::new(sequence),
            index: Cell::new(0),
            step: 1,
        }
    }

    pub(crate) fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let (index, sequence) = (self.index.get(), self.sequence.get());
        let Some(after) = index.checked_add(self.step) else {
            raise!(OverflowError, "iter index too large")
        };
        let item = match (index >= 0 && !sequence.is_empty())
            .then(|| protocol::get_item(thread, &sequence, &index.into()))
            .transpose()
        {
            Err(error) if error.is(Exc::IndexError) || error.is(Exc::StopIteration) => None,
            other => other?,
        };
        if item.is_some() {
            self.index.set(after)
        } else {
            self.sequence.set(Value::EMPTY)
        }
        Ok(item)
    }
}

pub fn is_iterable(thread: &Thread, value: &Value) -> bool {
    [intern!("__iter__"), intern!("__getitem__")]
        .into_iter()
        .any(|name| value.class().lookup(thread, name).is_some())
}

pub fn iter(thread: &mut Thread, value: &Value) -> PyResult {
    if let Some(range) = value.exact::<Range>() {
        return Ok(RangeIterator::over(range).into());
    } else if (shapes::STR..=shapes::LIST).contains(&value.shape_id()) {
        return Ok(crate::builtins::Sequence::__iter__(value));
    } else if value.class().next.is_some() {
        return Ok(value.clone());
    }
    if value
        .class()
        .lookup(thread, intern!("__iter__"))
        .is_some_and(|method| method.is_none())
    {
        raise!(TypeError, "'{}' object is not iterable", value.type_name());
    }
    match protocol::call_special(thread, value, intern!("__iter__"), &[])? {
        Some(iterator)
            if iterator.class().next.is_some()
                || iterator
                    .class()
                    .lookup(thread, intern!("__next__"))
                    .is_some() =>
        {
            Ok(iterator)
        }
        Some(other) => raise!(
            TypeError,
            "iter() returned non-iterator of type '{}'",
            other.type_name()
        ),
        None if is_iterable(thread, value) => Ok(Ref::new(Indexer::forward(value.clone())).into()),
        None => raise!(TypeError, "'{}' object is not iterable", value.type_name()),
    }
}

#[inline]
pub fn next(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    if let Some(step) = iterator.class().next {
        return step(iterator, thread);
    }
    match protocol::call_special(thread, iterator, intern!("__next__"), &[]) {
        Ok(None) => raise!(
            TypeError,
            "'{}' object is not an iterator",
            iterator.type_name()
        ),
        other => unless_stopped(other),
    }
}

/// An iterator that runs Python code ends when that raises `StopIteration`.
#[inline]
pub fn unless_stopped(step: PyResult<Option<Value>>) -> PyResult<Option<Value>> {
    step.or_else(|error| {
        if error.is(Exc::StopIteration) {
            Ok(None)
        } else {
            Err(error)
        }
    })
}

/// Whether any item passes the test.
#[inline]
pub fn find(
    thread: &mut Thread,
    iterable: &Value,
    mut test: impl FnMut(&mut Thread, Value) -> PyResult<bool>,
) -> PyResult<bool> {
    if protocol::plain_items(thread, iterable).is_some() {
        for index in 0.. {
            let Some(item) = protocol::plain_items(thread, iterable)
                .and_then(|items| items.get(index))
                .cloned()
            else {
                break;
            };
            if test(thread, item)? {
                return Ok(true);
            }
        }
        return Ok(false);
    }
    let iterator = iter(thread, iterable)?;
    // A leaf call that failed halfway could not give back what it had taken from an iterator.
    if iterator.is(iterable) {
        thread.leave_leaf()?;
    }
    while let Some(item) = next(thread, &iterator)? {
        if test(thread, item)? {
            return Ok(true);
        } else if crate::runtime::poll::is_pending() {
            crate::runtime::poll::service(thread)?;
        }
    }
    Ok(false)
}

#[inline]
pub fn for_each(
    thread: &mut Thread,
    iterable: &Value,
    mut visit: impl FnMut(&mut Thread, Value) -> PyResult<()>,
) -> PyResult<()> {
    find(thread, iterable, |thread, item| {
        visit(thread, item).map(|()| false)
    })
    .map(drop)
}

pub fn collect(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    if let Some(items) = protocol::plain_items(thread, iterable) {
        crate::heap::ensure_room(size_of_val(items))?;
        return Ok(crate::heap::pool::collect(items.iter().cloned()));
    }
    let iterable = &crate::builtins::as_generator(thread, iterable)?;
    if iterable.exact::<Generator>().is_some() {
        let list = Ref::new(List::payload(Vec::new()));
        return Fold::new(FoldKind::List, list.clone())
            .over(thread, iterable)
            .map(|_| list.edit(thread, std::mem::take));
    }
    let mut items = Vec::new();
    match iterable
        .exact::<Range>()
        .map(|range| range.length())
        .or_else(|| protocol::plain_length(thread, iterable))
        .unwrap_or(4)
    {
        expected @ ..64 => items = crate::heap::pool::vector(expected),
        expected => items.try_reserve_exact(expected)?,
    }
    for_each(thread, iterable, |_, item| {
        Ok(items.try_reserve(1).map(|()| items.push(item))?)
    })?;
    Ok(items)
}

/// The values for `count` targets, of which the one at `star` takes the surplus.
pub fn unpack(
    thread: &mut Thread,
    iterable: &Value,
    count: usize,
    star: Option<usize>,
) -> PyResult<Vec<Value>> {
    if protocol::plain_items(thread, iterable).is_none()
        && iterable.class().next.is_none()
        && !is_iterable(thread, iterable)
    {
        raise!(
            TypeError,
            "cannot unpack non-iterable {} object",
            iterable.type_name()
        );
    }
    let mut items = crate::heap::pool::vector(count + 1);
    find(thread, iterable, |_, item| {
        items.push(item);
        Ok(star.is_none() && items.len() > count)
    })?;
    match (star, items.len()) {
        (None, found) if found < count => {
            raise!(
                ValueError,
                "not enough values to unpack (expected {count}, got {found})"
            )
        }
        (None, found) if found > count => {
            let known = protocol::plain_items(thread, iterable)
                .map(<[Value]>::len)
                .or_else(|| Some(iterable.exact::<Dict>()?.length(thread)));
            raise!(
                ValueError,
                "too many values to unpack (expected {count}{})",
                known
                    .map(|length| format!(", got {length}"))
                    .unwrap_or_default()
            )
        }
        (Some(_), found) if found + 1 < count => {
            raise!(
                ValueError,
                "not enough values to unpack (expected at least {}, got {found})",
                count - 1
            )
        }
        (Some(star), found) => {
            let surplus = crate::heap::pool::collect(items.drain(star..star + found + 1 - count));
            items.insert(star, surplus.into());
        }
        (None, _) => {}
    }
    Ok(items)
}

/// The object's length, or else its estimate of that, or else `default`.
pub fn length_hint(thread: &mut Thread, value: &Value, default: usize) -> PyResult<usize> {
    if value.class().lookup(thread, intern!("__len__")).is_some() {
        match protocol::length(thread, value) {
            Err(error) if error.is(Exc::TypeError) => {}
            length => return length,
        }
    }

    let hint = match protocol::call_special(thread, value, intern!("__length_hint__"), &[]) {
        Ok(Some(hint)) if !hint.is(&Value::NOT_IMPLEMENTED) => hint,
        Err(error) if !error.is(Exc::TypeError) => return Err(error),
        _ => return Ok(default),
    };
    if hint.as_int().is_none() {
        let found = hint.type_name();
        raise!(TypeError, "__length_hint__ must be an integer, not {found}");
    }
    let Ok(hint) = usize::try_from(protocol::index(thread, &hint)?) else {
        raise!(ValueError, "__length_hint__() should return >= 0")
    };
    Ok(hint)
}
