//! Looking for an item in a tuple or a list.

use std::ops::Range as Span;

use super::{clamp_position, kind, length};
use crate::heap::word;
use crate::prelude::*;

/// Where `item` first is, among these positions. A comparison may change the list.
#[inline]
pub(crate) fn search(
    thread: &mut Thread,
    sequence: &Value,
    item: &Value,
    among: Span<usize>,
) -> PyResult<Option<usize>> {
    let items = protocol::items(thread, sequence).unwrap_or_default();
    let rest = items.get(among.start..among.end.min(items.len()));
    let skipped = count_surely_unequal(rest.unwrap_or_default(), item);

    for position in among.start + skipped..among.end {
        let items = protocol::items(thread, sequence).unwrap_or_default();
        let Some(candidate) = items.get(position) else {
            break;
        };
        let is_equal = match protocol::plainly_equal(candidate, item) {
            Some(is_equal) => is_equal,
            None => {
                let candidate = candidate.clone();
                protocol::equal(thread, &candidate, item)?
            }
        };
        if is_equal {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// Between small integers, between floats and between strings, a tight loop tells how many come before a match.
#[inline(always)]
fn count_surely_unequal(items: &[Value], item: &Value) -> usize {
    let first_doubt = match item.exact::<Str>() {
        Some(text) => items
            .iter()
            .position(|other| other.exact::<Str>().is_none_or(|other| other.equals(text))),
        None if let Some(float) = word::untag_double(item.bits()) => {
            let may_equal =
                |other: &Value| word::untag_double(other.bits()).is_none_or(|it| it == float);
            items.iter().position(may_equal)
        }
        None => items
            .iter()
            .position(|other| !Value::are_small_ints(other, item) || other.is(item)),
    };
    first_doubt.unwrap_or(items.len())
}

/// `None` if it comes to a comparison that may run Python code.
#[inline]
pub(crate) fn plainly_contains(items: &[Value], item: &Value) -> Option<bool> {
    for candidate in &items[count_surely_unequal(items, item)..] {
        if protocol::plainly_equal(candidate, item)? {
            return Some(true);
        }
    }
    Some(false)
}

pub(crate) fn contains(thread: &mut Thread, sequence: &Value, item: &Value) -> PyResult<bool> {
    let Some(text) = sequence.downcast::<Str>() else {
        return Ok(search(thread, sequence, item, 0..usize::MAX)?.is_some());
    };
    match item.downcast::<Str>() {
        Some(part) => Ok(text.contains(part)),
        None => raise!(
            TypeError,
            "'in <string>' requires string as left operand, not {}",
            item.type_name()
        ),
    }
}

pub(crate) fn count(thread: &mut Thread, sequence: &Value, item: &Value) -> PyResult<usize> {
    let mut count = 0;
    let mut from = 0;
    while let Some(found) = search(thread, sequence, item, from..usize::MAX)? {
        count += 1;
        from = found + 1;
    }
    Ok(count)
}

pub(crate) fn index(
    thread: &mut Thread,
    sequence: &Value,
    item: &Value,
    start: Option<&Value>,
    stop: Option<&Value>,
) -> PyResult<usize> {
    let among = index_bounds(thread, start, stop)?(length(sequence));
    match search(thread, sequence, item, among)? {
        Some(position) => Ok(position),
        None => {
            let kind = kind(sequence).unwrap_or_default();
            raise!(ValueError, "{kind}.index(x): x not in {kind}")
        }
    }
}

/// Gives, for a length, the positions that `index` searches. The sequence may yet grow, so only a
/// bound that counts from the end depends on its length.
#[inline]
pub(crate) fn index_bounds(
    thread: &mut Thread,
    start: Option<&Value>,
    stop: Option<&Value>,
) -> PyResult<impl Fn(usize) -> Span<usize> + use<>> {
    let start = start.map_or(Ok(0), |start| index_bound(thread, start))?;
    let stop = stop.map_or(Ok(i64::MAX), |stop| index_bound(thread, stop))?;
    Ok(move |length| {
        let resolve = |bound: i64| usize::try_from(bound).unwrap_or(clamp_position(bound, length));
        resolve(start)..resolve(stop)
    })
}

fn index_bound(thread: &mut Thread, bound: &Value) -> PyResult<i64> {
    if !protocol::has_index(thread, bound) {
        raise!(
            TypeError,
            "slice indices must be integers or have an __index__ method"
        );
    }
    protocol::clamped_index(thread, bound)
}

/// Gives, for a length, the part that `find` and its like search. `None` if it starts past its end.
#[inline]
pub(crate) fn search_bounds(
    thread: &mut Thread,
    start: Option<&Value>,
    stop: Option<&Value>,
) -> PyResult<impl Fn(usize) -> Option<Span<usize>> + use<>> {
    let mut convert = |bound: Option<&Value>, default| match bound.and_then(Value::given) {
        Some(bound) => protocol::clamped_index(thread, bound),
        None => Ok(default),
    };
    let start = convert(start, 0)?;
    let stop = convert(stop, i64::MAX)?;
    Ok(move |length: usize| {
        let span = clamp_position(start, length)..clamp_position(stop, length);
        let is_past_end = span.start > span.end || start > length as i64;
        (!is_past_end).then_some(span)
    })
}
