//! Natives such as `max` and `map` call a Python function for each item, and entering the interpreter
//! costs more than most such functions do. So they hand the whole loop to a hidden function in Python,
//! which tier 2 compiles with the callback inlined. Each callback's code gets a copy of its own, so
//! that one loop's traces never see another's function.

use crate::prelude::*;
use crate::seams::library::Embedded;

/// Fewer calls than this are cheaper made directly.
const MIN_ITEMS: usize = 4;

/// How many items there are, if that can be told without asking.
fn known_count(thread: &Thread, items: &Value) -> Option<usize> {
    let left = |length: usize, done: i64| Some(length.saturating_sub(done as usize));
    if let Some(iterator) = items.exact::<ListIterator>() {
        left(
            iterator.list.get(thread).items(thread).len(),
            iterator.index.get(),
        )
    } else if let Some(iterator) = items.exact::<TupleIterator>() {
        left(iterator.tuple.get(thread).len(), iterator.index.get())
    } else if let Some(iterator) = items.exact::<RangeIterator>() {
        Some(iterator.remaining.get())
    } else {
        protocol::plain_length(thread, items)
    }
}

/// The callback's own copy of a function in `_minipy.loops`, if that is worth using for these items.
#[inline]
pub fn callback_loop(
    thread: &mut Thread,
    body: Embedded,
    callback: &Value,
    items: &Value,
) -> PyResult<Option<Value>> {
    let Some(callback) = callback.downcast::<Function>() else {
        return Ok(None);
    };
    if known_count(thread, items).is_some_and(|count| count < MIN_ITEMS) {
        return Ok(None);
    }
    copy_for(thread, body, &callback.unit.clone()).map(Some)
}

fn copy_for(thread: &mut Thread, body: Embedded, owner: &Unit) -> PyResult {
    thread.leave_leaf()?;
    let key = Value::from(body as usize);
    let copies = owner.callback_loops.to_ref().unwrap_or_else(Dict::new);
    if let Some(copy) = copies.get(thread, &key)? {
        return Ok(copy);
    }
    let original = body.load(thread)?;
    let Some(function) = original.downcast::<Function>() else {
        return Ok(original);
    };
    let unit = Unit::new(function.unit.code.clone(), function.unit.filename.clone());
    let copy = Value::from(function.neighbour(unit, Captures::default()));
    copies.set(thread, &key, copy.clone())?;
    owner.callback_loops.set(copies.into());
    Ok(copy)
}
