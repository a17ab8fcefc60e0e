//! Sorting.
//!
//! Keys whose comparisons no program can see are sorted by their [`ranks`]. All others go
//! through [`merge`], which makes CPython's comparisons in CPython's order.

#![forbid(unsafe_code)]

mod merge;
mod ranks;

use crate::heap::{ensure_room, pool};
use crate::prelude::*;
use crate::seams::interpreter::callback_loop;
use crate::seams::library::Embedded;

/// Stands for an item while it is sorted.
#[derive(Clone, Copy)]
struct Entry {
    rank: i64,
    index: usize,
}

/// A stable sort. If a comparison fails, the items are left as far as it had come.
pub(crate) fn sort(
    thread: &mut Thread,
    items: &mut Vec<Value>,
    key: Option<&Value>,
    is_descending: bool,
) -> PyResult<()> {
    ensure_room(4 * size_of_val(&items[..]))?;
    if key.is_none() && items.iter().all(|item| item.small_int().is_some()) {
        // Tagging keeps the order, and equal ones cannot be told apart.
        items.sort_by_key(|item| item.bits() as i64);
        if is_descending {
            items.reverse();
        }
        return Ok(());
    }

    let keys = match key {
        Some(key) => Some(keys_of(thread, key, items)?),
        None => None,
    };
    let keys = keys.as_ref().unwrap_or(items);
    // Reversing before and after keeps equal items in their order.
    let turned = |at: usize| {
        if is_descending {
            keys.len() - 1 - at
        } else {
            at
        }
    };
    let unsorted = || {
        pool::collect((0..keys.len()).map(|at| Entry {
            rank: 0,
            index: turned(at),
        }))
    };

    let mut order = unsorted();
    let mut outcome = Ok(());
    if ranks::sort(thread, keys, &mut order).is_none() {
        order = unsorted();
        outcome = merge::sort(&mut order, |a, b| {
            protocol::holds(thread, CompareOp::Lt, &keys[a.index], &keys[b.index])
        });
    }
    if outcome.is_err() && thread.in_leaf {
        // The interpreter will start again, from the same order.
        return outcome;
    }
    if is_descending {
        order.reverse();
    }
    let sorted = pool::collect(
        order
            .iter()
            .map(|entry| std::mem::take(&mut items[entry.index])),
    );
    *items = sorted;
    outcome
}

fn keys_of(thread: &mut Thread, key: &Value, items: &[Value]) -> PyResult<Vec<Value>> {
    thread.leave_leaf()?;
    if key.is_a::<Function>() {
        let list = List::cloning(items.iter());
        if let Some(keys) = callback_loop(thread, Embedded::KeysLoop, key, &list)? {
            let keys = protocol::call(thread, &keys, &[key.clone(), list])?;
            let keys = keys.exact::<List>().expect("the loop makes a list");
            return Ok(keys.edit(thread, std::mem::take));
        }
    }
    let mut keys = pool::vector(items.len());
    for item in items {
        keys.push(protocol::call(thread, key, std::slice::from_ref(item))?);
    }
    Ok(keys)
}
