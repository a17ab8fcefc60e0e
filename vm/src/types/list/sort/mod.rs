//! Sorting.
//!
//! Keys whose comparisons no program can see are sorted in whatever way is quickest. All others go
//! through [`merge`], which makes CPython's comparisons in CPython's order.

#![forbid(unsafe_code)]

mod merge;

use crate::prelude::*;
use crate::seams::interpreter::callback_loop;
use crate::seams::library::Embedded;

#[derive(Clone, Copy)]
struct Keyed<'a> {
    key: &'a Value,
    item: &'a Value,
}

/// A stable sort. If a comparison fails, the items are left as far as it had come.
pub(crate) fn sort(
    thread: &mut Thread,
    items: &mut Vec<Value>,
    key: Option<&Value>,
    is_descending: bool,
) -> PyResult<()> {
    if key.is_none() && items.iter().all(|item| item.small_int().is_some()) {
        // Tagging keeps the order, and equal ones cannot be told apart.
        items.sort_unstable_by_key(|item| item.bits() as i64);
        if is_descending {
            items.reverse();
        }
        return Ok(());
    }

    let keys = match key {
        Some(key) => Some(keys_of(thread, key, items)?),
        None => None,
    };
    let pairs = keys.as_ref().unwrap_or(items).iter().zip(items.iter());
    let mut order: Vec<_> = pairs.map(|(key, item)| Keyed { key, item }).collect();
    // Reversing before and after keeps equal items in their order.
    if is_descending {
        order.reverse();
    }
    let outcome = sort_by_keys(thread, &mut order);
    if outcome.is_err() && thread.in_leaf {
        // The interpreter will start again, from the same order.
        return outcome;
    }
    if is_descending {
        order.reverse();
    }
    *items = order.iter().map(|keyed| keyed.item.clone()).collect();
    outcome
}

fn keys_of(thread: &mut Thread, key: &Value, items: &[Value]) -> PyResult<Vec<Value>> {
    thread.leave_leaf()?;
    let list = List::cloning(items.iter());
    if let Some(keys) = callback_loop(thread, Embedded::KeysLoop, key, &list)? {
        let keys = protocol::call(thread, &keys, &[key.clone(), list])?;
        let keys = keys.exact::<List>().expect("the loop makes a list");
        return Ok(keys.edit(thread, std::mem::take));
    }
    let call = |item| protocol::call(thread, key, std::slice::from_ref(item));
    items.iter().map(call).collect()
}

fn sort_by_keys(thread: &mut Thread, order: &mut [Keyed]) -> PyResult<()> {
    let exact = rank(order, Value::small_int).or_else(|| rank(order, float_rank));
    if let Some(sorted) = exact.or_else(|| sort_by_start(order)) {
        for (place, (_, keyed)) in order.iter_mut().zip(sorted) {
            *place = keyed;
        }
        return Ok(());
    }
    merge::sort(order, |a, b| {
        protocol::holds(thread, CompareOp::Lt, a.key, b.key)
    })
}

/// Items in order, each with an integer that stands for its key.
type Ranked<'a> = Vec<(i64, Keyed<'a>)>;

/// Sorts by the keys' ranks, if all have one.
#[inline]
fn rank<'a>(order: &[Keyed<'a>], rank_of: impl Fn(&Value) -> Option<i64>) -> Option<Ranked<'a>> {
    rank_of(order.first()?.key)?;
    let mut ranked = Vec::with_capacity(order.len());
    for &keyed in order {
        ranked.push((rank_of(keyed.key)?, keyed));
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    Some(ranked)
}

/// Most comparisons of strings and of tuples are decided by how they start. `None` if the keys are
/// few or of other kinds, or if breaking a tie would take more than [`protocol::plain_order`].
fn sort_by_start<'a>(order: &[Keyed<'a>]) -> Option<Ranked<'a>> {
    const MIN_WORTH_RANKING: usize = 64;
    if order.len() < MIN_WORTH_RANKING {
        return None;
    }
    let by_first_item = |rank_of: fn(&Value) -> Option<i64>| {
        rank(order, |key| rank_of(key.exact::<Tuple>()?.first()?))
    };
    let mut ranked = rank(order, prefix_rank)
        .or_else(|| by_first_item(Value::small_int))
        .or_else(|| by_first_item(float_rank))
        .or_else(|| by_first_item(prefix_rank))?;

    for tied in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        let is_less = |(_, a): (_, Keyed), (_, b): (_, Keyed)| {
            let order = protocol::plain_order(a.key, b.key);
            order.map(|order| order.is_lt()).ok_or(())
        };
        merge::sort(tied, is_less).ok()?;
    }
    Some(ranked)
}

/// Integers in the floats' order, in which the two zeros are one.
fn float_rank(key: &Value) -> Option<i64> {
    let float = key.exact_float().filter(|float| !float.is_nan())?;
    let bits = (float + 0.0).to_bits() as i64;
    Some(if bits < 0 { bits ^ i64::MAX } else { bits })
}

/// Integers in the order of strings' first eight bytes.
fn prefix_rank(key: &Value) -> Option<i64> {
    let mut bytes = key.exact::<Str>()?.bytes();
    let prefix = std::array::from_fn(|_| bytes.next().unwrap_or(0));
    Some(i64::from_be_bytes(prefix) ^ i64::MIN)
}
