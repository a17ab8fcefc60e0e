//! Iteration.
//!
//! Python code can watch a native take items. [`find`] and [`for_each`] use each item before they
//! ask for the next. The three kinds of `collect` are for where CPython also collects first, and
//! differ as its three do in what else they ask of the iterable.

use super::prelude::*;
use crate::heap::{ensure_room, pool};
use crate::runtime::poll;
use crate::seams::interpreter::{Fold, FoldKind};

pub fn is_iterable(thread: &Thread, value: &Value) -> bool {
    let class = value.class();
    shapes::is_sequence(value.shape_id())
        || class.next.is_some()
        || class.defines(thread, intern!("__iter__"))
        || takes_indexes(thread, value)
}

/// A union's subscript takes only types.
fn takes_indexes(thread: &Thread, value: &Value) -> bool {
    value.class().defines(thread, intern!("__getitem__")) && !value.is_a::<Union>()
}

pub fn is_iterator(thread: &Thread, value: &Value) -> bool {
    value.class().next.is_some() || value.class().defines(thread, intern!("__next__"))
}

pub fn iter(thread: &mut Thread, value: &Value) -> PyResult {
    if let Some(range) = value.exact::<Range>() {
        return Ok(RangeIterator::over(range).into());
    }
    if shapes::is_sequence(value.shape_id()) {
        return Ok(sequence::iter(value));
    }
    let class = value.class();
    if class.next.is_some() {
        return Ok(value.clone());
    }
    if let Some(iterator) = sequence::table_iterator(thread, value) {
        return Ok(iterator);
    }
    if protocol::iterated_items(thread, value).is_some() {
        return Ok(sequence::iter(value));
    }
    match class.lookup(thread, intern!("__iter__")) {
        Some(method) if !method.is_none() => {
            let iterator =
                protocol::call_found(thread, intern!("__iter__"), method, value, Args::new(&[]))?;
            if !is_iterator(thread, &iterator) {
                let class = iterator.type_name();
                raise!(TypeError, "iter() returned non-iterator of type '{class}'");
            }
            Ok(iterator)
        }
        None if takes_indexes(thread, value) => {
            Ok(Ref::new(Indexer::forward(value.clone())).into())
        }
        _ => raise!(TypeError, "'{}' object is not iterable", value.type_name()),
    }
}

/// The iterator's next item. `None` is the end.
#[inline(always)]
pub fn next(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    if let Some(list) = iterator.exact::<ListIterator>() {
        return list.step(thread);
    }
    if let Some(step) = iterator.class().next {
        thread.check_stack()?;
        return step(iterator, thread);
    }
    next_by_method(thread, iterator)
}

fn next_by_method(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Value>> {
    let step = protocol::call_special(thread, iterator, intern!("__next__"), &[]);
    if let Ok(None) = step {
        let class = iterator.type_name();
        raise!(TypeError, "'{class}' object is not an iterator");
    }
    unless_stopped(step)
}

/// An iterator that runs Python code ends when that raises `StopIteration`.
#[inline]
pub fn unless_stopped(step: PyResult<Option<Value>>) -> PyResult<Option<Value>> {
    Ok(step.catch(Exc::StopIteration)?.flatten())
}

/// Whether any item passes the test. Those after it are not asked for.
#[inline]
pub fn find(
    thread: &mut Thread,
    iterable: &Value,
    mut test: impl FnMut(&mut Thread, Value) -> PyResult<bool>,
) -> PyResult<bool> {
    if protocol::iterated_items(thread, iterable).is_some() {
        // The test may change the list, so each item is looked for afresh.
        let mut index = 0;
        while let Some(items) = protocol::items(thread, iterable)
            && let Some(item) = items.get(index).cloned()
        {
            if test(thread, item)? {
                return Ok(true);
            }
            index += 1;
        }
        return Ok(false);
    }
    let iterator = start(thread, iterable)?;
    find_in_rest(thread, &iterator, test)
}

/// An iterator that the caller is about to take items from.
#[inline]
fn start(thread: &mut Thread, iterable: &Value) -> PyResult {
    let iterator = iter(thread, iterable)?;
    // A leaf call that failed halfway could not give back what it had taken from an iterator.
    if iterator.is(iterable) {
        thread.leave_leaf()?;
    }
    Ok(iterator)
}

/// As [`find`], for an iterator, which is not asked for `__iter__` again.
#[inline]
pub fn find_in_rest(
    thread: &mut Thread,
    iterator: &Value,
    mut test: impl FnMut(&mut Thread, Value) -> PyResult<bool>,
) -> PyResult<bool> {
    thread.check_stack()?;
    let class = iterator.class();
    let step = class.next.filter(|_| class.is_built_in);
    let step = step.unwrap_or(|iterator, thread| next(thread, iterator));
    while let Some(item) = step(iterator, thread)? {
        if test(thread, item)? {
            return Ok(true);
        }
        if poll::is_pending() {
            poll::service(thread)?;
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
        visit(thread, item)?;
        Ok(false)
    })?;
    Ok(())
}

/// The items, as `tuple(iterable)` takes them.
pub fn collect(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    if let Some(items) = protocol::iterated_items(thread, iterable) {
        ensure_room(size_of_val(items))?;
        return Ok(pool::collect(items.iter().cloned()));
    }
    if let Some(items) = sequence::all_items(thread, iterable)? {
        return Ok(items);
    }
    let iterator = start(thread, iterable)?;
    if let Some(rest) = sequence::take_rest(thread, &iterator)? {
        return Ok(rest);
    }
    let mut items = pool::vector(FEW_ITEMS);
    if let Some(generator) = Fold::source(thread, &iterator)? {
        let list = Ref::new(List::payload(items));
        Fold::new(FoldKind::List, list.clone()).drain(thread, &generator)?;
        return Ok(list.edit(thread, std::mem::take));
    }
    let class = iterator.class();
    match class.layout.drain.filter(|_| class.is_built_in) {
        Some(drain) => drain(&iterator, thread, &mut items)?,
        None => crate::native::drain(thread, &mut items, |thread| next(thread, &iterator))?,
    }
    Ok(items)
}

/// How many items an iterable of unknown length is expected to have.
const FEW_ITEMS: usize = 8;

/// The items, as `list(iterable)` takes them: it also asks how many to expect.
pub fn collect_list(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    if iterable.class().is_built_in {
        // No program can tell whether it was asked.
        return collect(thread, iterable);
    }
    let list = Ref::new(List::payload(Vec::new()));
    extend_list(thread, &list, iterable)?;
    Ok(list.edit(thread, std::mem::take))
}

/// The items, as `str.join` and slice assignment take them: `list(iter(iterable))`.
pub fn collect_sequence(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    if iterable.class().is_built_in {
        return collect(thread, iterable);
    }
    let iterator = start(thread, iterable)?;
    collect_list(thread, &iterator)
}

/// Appends each item before it asks for the next.
pub(crate) fn extend_list(thread: &mut Thread, list: &Obj<List>, iterable: &Value) -> PyResult<()> {
    let iterator = start(thread, iterable)?;
    if !iterable.class().is_built_in {
        let expected = protocol::length_hint(thread, iterable, FEW_ITEMS)?;
        list.expect(thread, expected)?;
    }
    append_rest(thread, list, &iterator)
}

fn append_rest(thread: &mut Thread, list: &Obj<List>, iterator: &Value) -> PyResult<()> {
    if let Some(generator) = Fold::source(thread, iterator)? {
        Fold::new(FoldKind::List, list).drain(thread, &generator)?;
        return Ok(());
    }
    if let Some(rest) = sequence::take_rest(thread, iterator)? {
        return list.append_all(thread, rest);
    }
    find_in_rest(thread, iterator, |thread, item| {
        list.push(thread, item)?;
        Ok(false)
    })?;
    Ok(())
}

/// The values for `count` targets, of which the one at `star` takes the surplus.
pub fn unpack(
    thread: &mut Thread,
    iterable: &Value,
    count: usize,
    star: Option<usize>,
) -> PyResult<Vec<Value>> {
    if !is_iterable(thread, iterable) {
        let class = iterable.type_name();
        raise!(TypeError, "cannot unpack non-iterable {class} object");
    }
    match star {
        Some(star) => unpack_around_star(thread, iterable, count, star),
        None => unpack_exactly(thread, iterable, count),
    }
}

fn unpack_exactly(thread: &mut Thread, iterable: &Value, count: usize) -> PyResult<Vec<Value>> {
    let mut items = pool::vector(count + 1);
    let has_more = find(thread, iterable, |_, item| {
        items.push(item);
        Ok(items.len() > count)
    })?;
    if items.len() < count {
        let found = items.len();
        raise!(
            ValueError,
            "not enough values to unpack (expected {count}, got {found})"
        );
    }
    if !has_more {
        return Ok(items);
    }
    let is_counted =
        protocol::plain_items(thread, iterable).is_some() || iterable.is_exactly::<Dict>();
    match protocol::plain_length(thread, iterable) {
        Some(found) if is_counted => raise!(
            ValueError,
            "too many values to unpack (expected {count}, got {found})"
        ),
        _ => raise!(ValueError, "too many values to unpack (expected {count})"),
    }
}

fn unpack_around_star(
    thread: &mut Thread,
    iterable: &Value,
    count: usize,
    star: usize,
) -> PyResult<Vec<Value>> {
    let mut items = if iterable.class().is_built_in {
        collect(thread, iterable)?
    } else {
        take_then_list(thread, iterable, star)?
    };
    let required = count - 1;
    let found = items.len();
    if found < required {
        raise!(
            ValueError,
            "not enough values to unpack (expected at least {required}, got {found})"
        );
    }
    let surplus = pool::collect(items.drain(star..star + found - required));
    items.insert(star, surplus.into());
    Ok(items)
}

/// Takes `count` items one by one, and then the rest as `list(iterator)` does.
fn take_then_list(thread: &mut Thread, iterable: &Value, count: usize) -> PyResult<Vec<Value>> {
    let iterator = start(thread, iterable)?;
    let mut items = Vec::new();
    while items.len() < count {
        let Some(item) = next(thread, &iterator)? else {
            return Ok(items);
        };
        items.push(item);
    }
    items.append(&mut collect_list(thread, &iterator)?);
    Ok(items)
}
