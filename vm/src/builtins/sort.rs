//! Sorting, specialized by the type of the keys.

use crate::prelude::*;

/// A stable sort. On an error, `items` are as they were.
pub(super) fn sort(
    thread: &mut Thread,
    items: &mut Vec<Value>,
    key: Option<&Value>,
    reverse: Option<bool>,
) -> PyResult<()> {
    let (key, reverse) = (key.and_then(Value::given), reverse.unwrap_or(false));
    if key.is_none() && items.iter().all(|item| item.small_int().is_some()) {
        items.sort_unstable_by_key(|item| item.bits() as i64);
        reverse.then(|| items.reverse());
        return Ok(());
    }
    let keys = key.map(|key| keys_of(thread, key, items)).transpose()?;
    let mut order: Vec<Pair> = keys
        .as_ref()
        .unwrap_or(items)
        .iter()
        .zip(items.iter())
        .collect();
    // Reversing before and after keeps equal items in their order.
    reverse.then(|| order.reverse());
    let mut less = |a: Pair, b: Pair| protocol::holds(thread, CompareOp::Lt, a.0, b.0);
    let is_long = order.len() >= MIN_MERGED;
    if rank(&mut order, Value::small_int)
        .or_else(|| rank(&mut order, float_rank))
        .is_none()
    {
        // Most comparisons of strings and of tuples are decided by how they start.
        let first =
            |key: &Value, rank: fn(&Value) -> Option<i64>| rank(key.exact::<Tuple>()?.first()?);
        let ranks = is_long.then(|| {
            rank(&mut order, prefix_rank).or_else(|| {
                [Value::small_int, float_rank, prefix_rank]
                    .into_iter()
                    .find_map(|by| rank(&mut order, |key| first(key, by)))
            })
        });
        let (mut rest, mut scratch) = (&mut order[..], Vec::new());
        for tied in ranks
            .flatten()
            .unwrap_or_default()
            .chunk_by(|a, b| a.0 == b.0)
        {
            merge_sort(
                rest.split_off_mut(..tied.len()).unwrap_or_default(),
                &mut scratch,
                &mut less,
            )?;
        }
        merge_sort(rest, &mut scratch, &mut less)?;
    }
    reverse.then(|| order.reverse());
    *items = order.into_iter().map(|(_, item)| item.clone()).collect();
    Ok(())
}

fn keys_of(thread: &mut Thread, key: &Value, items: &[Value]) -> PyResult<Vec<Value>> {
    let list = List::cloning(items.iter());
    match crate::interp::callback_loop(thread, intern!("keys"), key, &list)? {
        Some(keys) => {
            let keys = protocol::call(thread, &keys, &[key.clone(), list])?;
            Ok(keys
                .exact::<List>()
                .map(|keys| keys.edit(thread, std::mem::take))
                .unwrap_or_default())
        }
        None => items
            .iter()
            .map(|item| protocol::call(thread, key, std::slice::from_ref(item)))
            .collect(),
    }
}

/// A key and its item.
type Pair<'a> = (&'a Value, &'a Value);

const MIN_MERGED: usize = 64;

/// Sorts by the keys' ranks, if all have one, and gives those.
#[inline]
fn rank<'a>(
    order: &mut [Pair<'a>],
    rank: impl Fn(&Value) -> Option<i64>,
) -> Option<Vec<(i64, Pair<'a>)>> {
    rank(order.first()?.0)?;
    let mut ranked = Vec::with_capacity(order.len());
    order
        .iter()
        .try_for_each(|&pair| rank(pair.0).map(|rank| ranked.push((rank, pair))))?;
    ranked.sort_by_key(|(rank, _)| *rank);
    order
        .iter_mut()
        .zip(&ranked)
        .for_each(|(place, (_, pair))| *place = *pair);
    Some(ranked)
}

/// Integers in the floats' order, in which the two zeros are one.
fn float_rank(key: &Value) -> Option<i64> {
    let bits = (key.exact_float().filter(|float| !float.is_nan())? + 0.0).to_bits() as i64;
    Some(if bits < 0 { bits ^ i64::MAX } else { bits })
}

fn prefix_rank(key: &Value) -> Option<i64> {
    let mut bytes = key.exact::<Str>()?.bytes();
    Some(i64::from_be_bytes(std::array::from_fn(|_| bytes.next().unwrap_or(0))) ^ i64::MIN)
}

/// Finds the run that the items start with, makes it ascend, and gives its length.
fn first_run<T: Copy>(
    items: &mut [T],
    less: &mut impl FnMut(T, T) -> PyResult<bool>,
) -> PyResult<usize> {
    let mut end = 1;
    while end < items.len() && !less(items[end], items[end - 1])? {
        end += 1;
    }
    if end >= items.len() || end > 1 && less(items[0], items[end - 1])? {
        return Ok(end);
    }
    // It descends. Each stretch of equal items is reversed twice, to keep its order.
    items[..end].reverse();
    let mut stretch = end;
    end += 1;
    while end < items.len() {
        if less(items[end], items[end - 1])? {
            items[stretch..end].reverse();
            stretch = end;
        } else if less(items[end - 1], items[end])? {
            break;
        }
        end += 1;
    }
    items[stretch..end].reverse();
    items[..end].reverse();
    while end < items.len() && !less(items[end], items[end - 1])? {
        end += 1;
    }
    Ok(end)
}

/// Makes CPython's comparisons, in its order, so that a short list fails with the same message.
fn insertion_sort<T: Copy>(
    items: &mut [T],
    less: &mut impl FnMut(T, T) -> PyResult<bool>,
) -> PyResult<()> {
    for next in first_run(items, less)?..items.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if less(items[next], items[middle])? {
                (low, middle)
            } else {
                (middle + 1, high)
            };
        }
        items[low..=next].rotate_right(1);
    }
    Ok(())
}

/// The standard sort may panic if the order is not total, and Python's need not be.
fn merge_sort<T: Copy>(
    items: &mut [T],
    scratch: &mut Vec<T>,
    less: &mut impl FnMut(T, T) -> PyResult<bool>,
) -> PyResult<()> {
    let middle = items.len() / 2;
    if items.len() < MIN_MERGED {
        return insertion_sort(items, less);
    }
    merge_sort(&mut items[..middle], scratch, less)?;
    merge_sort(&mut items[middle..], scratch, less)?;
    if !less(items[middle], items[middle - 1])? {
        return Ok(());
    }
    items[..middle].clone_into(scratch);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let from_right = right < items.len() && less(items[right], scratch[left])?;
        items[left + right - middle] = if from_right {
            items[right]
        } else {
            scratch[left]
        };
        *if from_right { &mut right } else { &mut left } += 1;
    }
    Ok(())
}
