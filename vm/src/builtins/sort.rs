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
    let keys = key
        .map(|key| {
            items.iter().map(|item| ops::call(thread, key, std::slice::from_ref(item))).collect::<PyResult<Vec<_>>>()
        })
        .transpose()?;
    let mut order: Vec<(&Value, &Value)> = keys.as_ref().unwrap_or(items).iter().zip(items.iter()).collect();
    // Reversing before and after keeps equal items in their order.
    reverse.then(|| order.reverse());
    // Floats are ranked by integers in the same order, in which the two zeros are one.
    let rank_float = |key: &Value| {
        let bits = (key.exact_float().filter(|float| !float.is_nan())? + 0.0).to_bits() as i64;
        Some(if bits < 0 { bits ^ i64::MAX } else { bits })
    };
    let ranked_by = |rank: &dyn Fn(&Value) -> Option<i64>| {
        order.iter().map(|&(key, item)| Some((rank(key)?, item))).collect::<Option<Vec<_>>>()
    };
    if let Some(mut ranked) = ranked_by(&Value::small_int).or_else(|| ranked_by(&rank_float)) {
        ranked.sort_by_key(|(rank, _)| *rank);
        order.iter_mut().zip(ranked).for_each(|(pair, (_, item))| pair.1 = item);
    } else if order.iter().all(|(key, _)| key.exact::<Str>().is_some()) {
        order.sort_by_key(|&(key, _)| key.exact::<Str>().map(|text| text.as_str()));
    } else {
        merge_sort(&mut order, &mut Vec::new(), &mut |a, b| ops::holds(thread, CompareOp::Lt, a.0, b.0))?;
    }
    reverse.then(|| order.reverse());
    *items = order.into_iter().map(|(_, item)| item.clone()).collect();
    Ok(())
}

/// Finds the run that the items start with, makes it ascend, and gives its length.
fn first_run<T: Copy>(items: &mut [T], less: &mut impl FnMut(T, T) -> PyResult<bool>) -> PyResult<usize> {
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
fn insertion_sort<T: Copy>(items: &mut [T], less: &mut impl FnMut(T, T) -> PyResult<bool>) -> PyResult<()> {
    for next in first_run(items, less)?..items.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if less(items[next], items[middle])? { (low, middle) } else { (middle + 1, high) };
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
    if items.len() < 64 {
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
        items[left + right - middle] = if from_right { items[right] } else { scratch[left] };
        *if from_right { &mut right } else { &mut left } += 1;
    }
    Ok(())
}
