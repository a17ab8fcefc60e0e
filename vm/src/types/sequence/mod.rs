//! What `str`, `tuple` and `list` have in common.

mod all_items;
mod indexer;
mod position;
mod search;

use std::cell::{Cell, OnceCell};

pub(crate) use all_items::{all_items, table_iterator, take_rest};
pub use indexer::{Characters, Indexer, Reversed};
pub(crate) use position::Position;
pub(crate) use search::{
    contains, count, index, index_bounds, plainly_contains, search, search_bounds,
};

use crate::Global;
use crate::heap::{MAX_REFERENCES, ensure_room, pool};
use crate::prelude::*;
use crate::runtime::shapes;
use crate::types::string::format;

/// `"str"`, `"tuple"` or `"list"`, whatever the class.
pub(crate) fn kind(value: &Value) -> Option<&'static str> {
    let layout = value.class().layout;
    shapes::is_sequence(layout.shape).then_some(layout.name)
}

#[inline(always)]
pub(crate) fn length(sequence: &Value) -> usize {
    protocol::item_count(sequence)
        .unwrap_or_else(|| sequence.downcast::<Str>().map_or(0, |text| text.length()))
}

/// An iterator that is exhausted has this index, so that it stays so if its list grows.
pub(super) const EXHAUSTED: i64 = i64::MAX;

#[inline(always)]
pub(super) fn step_through(
    item_at: impl FnOnce(usize) -> Option<Value>,
    index: &Cell<i64>,
) -> Option<Value> {
    let Some(item) = item_at(index.get() as usize) else {
        index.set(EXHAUSTED);
        return None;
    };
    index.set(index.get() + 1);
    Some(item)
}

/// Gives an iterator that has ended an empty sequence in place of its own, which may then die.
///
/// Compiled code borrows from the sequence for as long as it runs, so a leaf call leaves it there.
#[inline(always)]
pub(super) fn let_go<T>(thread: &mut Thread, source: &Guarded<Ref<T>>, empty: fn() -> Ref<T>) {
    if !thread.in_leaf {
        *source.get_mut(thread) = empty();
    }
}

/// The empty list that all exhausted iterators share.
#[inline]
pub(super) fn ended_list() -> Ref<List> {
    static ENDED: Global<OnceCell<&Obj<List>>> = Global::new(OnceCell::new());
    ENDED
        .get_or_init(|| Ref::new(List::payload(Vec::new())).leak())
        .to_ref()
}

/// Where an index falls, counting from the end if it is negative, and kept between the ends.
#[inline]
pub(crate) fn clamp_position(index: i64, length: usize) -> usize {
    if index < 0 {
        length.saturating_sub(index.unsigned_abs() as usize)
    } else {
        length.min(index as usize)
    }
}

/// A subscript that is not a slice, of a sequence that messages call `kind`.
#[inline]
pub(crate) fn item_index(thread: &mut Thread, kind: &str, key: &Value) -> PyResult<i64> {
    match key.small_int() {
        Some(index) => Ok(index),
        None => convert_index(thread, kind, key),
    }
}

fn convert_index(thread: &mut Thread, kind: &str, key: &Value) -> PyResult<i64> {
    if let Some(truth) = key.as_bool() {
        return Ok(truth.into());
    }
    if protocol::has_index(thread, key) {
        return sized_index(thread, key, Exc::IndexError);
    }
    let class = key.type_name();
    match kind {
        "array" => raise!(TypeError, "array indices must be integers"),
        "string" => raise!(TypeError, "string indices must be integers, not '{class}'"),
        _ => raise!(
            TypeError,
            "{kind} indices must be integers or slices, not {class}"
        ),
    }
}

fn sized_index(thread: &mut Thread, value: &Value, too_large: Exc) -> PyResult<i64> {
    let index = protocol::number::to_integer(thread, value)?;
    index.try_into().map_err(|_| {
        let class = value.type_name();
        too_large.error(format!("cannot fit '{class}' into an index-sized integer"))
    })
}

pub(crate) fn get_item(thread: &mut Thread, sequence: &Value, key: &Value) -> PyResult {
    if let Some(slice) = key.exact::<Slice>() {
        return self::slice(thread, sequence, slice);
    }
    if let Some(text) = sequence.downcast::<Str>() {
        let index = item_index(thread, "string", key)?;
        return match protocol::position(index, text.length()) {
            Some(position) => Ok(text.char_at(position).into()),
            None => raise!(IndexError, "string index out of range"),
        };
    }
    let kind = sequence.class().layout.name;
    let index = item_index(thread, kind, key)?;
    let item_at = |position| match sequence.downcast::<List>() {
        Some(list) => list.item(thread, position),
        None => sequence.downcast::<Tuple>()?.items().get(position).cloned(),
    };
    match protocol::position(index, length(sequence)).and_then(item_at) {
        Some(item) => Ok(item),
        None => raise!(IndexError, "{kind} index out of range"),
    }
}

#[inline(always)]
pub(crate) fn slice(thread: &mut Thread, sequence: &Value, slice: &Slice) -> PyResult {
    let range = slice.bounds(thread)?.within(length(sequence));
    if let Some(list) = sequence.exact::<List>()
        && let Some(doubles) = list.doubles_at(thread, range.indices())
    {
        ensure_room(range.length() * size_of::<Value>())?;
        return Ok(pool::collect(doubles.map(Value::from)).into());
    }
    let Some(items) = protocol::items(thread, sequence) else {
        ensure_room(range.length())?;
        return Ok(slice_text(sequence, range));
    };
    ensure_room(range.length() * size_of::<Value>())?;
    let start = range.start as usize;
    let count = range.length();
    let picked = range.indices().map(|index| &items[index]);
    Ok(
        if !sequence.is_exactly::<List>() && sequence.is_a::<Tuple>() {
            let is_whole =
                range.step == 1 && count == items.len() && sequence.is_exactly::<Tuple>();
            if is_whole {
                sequence.clone()
            } else if range.step == 1 {
                Tuple::new(items[start..start + count].iter().cloned()).into()
            } else {
                Tuple::new(picked.cloned()).into()
            }
        } else if range.step == 1 {
            List::copying(&items[start..start + count])
        } else if range.step == -1 && count > 0 {
            List::cloning(items[start + 1 - count..=start].iter().rev())
        } else {
            List::cloning(picked)
        },
    )
}

#[inline]
fn slice_text(sequence: &Value, range: Range) -> Value {
    /// Shorter text is not worth reversing a word at a time.
    const SHORT: usize = 32;

    let Some(text) = sequence.downcast::<Str>() else {
        return Tuple::empty().into();
    };
    if let Some(span) = range.span() {
        if span.len() == text.length() && sequence.is_exactly::<Str>() {
            return sequence.clone();
        }
        text.part_between(span.start, span.end)
    } else if range.step == -1 && range.length() == text.length() && text.len() > SHORT {
        text.reversed().into()
    } else if text.is_narrow() {
        let bytes = text.as_bytes();
        Str::of_ascii(range.indices().map(|index| bytes[index]))
    } else {
        stride_through(text, range).into()
    }
}

/// The characters of text that is not ASCII, at a range of indices.
fn stride_through(text: &Str, range: Range) -> TextBuf {
    /// Stepping over more characters than this is slower than looking each one up.
    const NEAR: usize = 8;

    let count = range.length();
    let stride = range.step.unsigned_abs() as usize;
    if stride > NEAR || count == 0 {
        return range.indices().map(|index| text.char_at(index)).collect();
    }
    let first = range.start as usize;
    if range.step > 0 {
        let ahead = text[text.offset(first)..].code_points();
        ahead.step_by(stride).take(count).collect()
    } else {
        let behind = text[..text.offset(first + 1)].code_points().rev();
        behind.step_by(stride).take(count).collect()
    }
}

pub(crate) fn iter(sequence: &Value) -> Value {
    let index = Cell::new(0);
    if let Some(list) = sequence.exact::<List>().map(Obj::to_ref).map(Guarded::new) {
        Ref::new(ListIterator { list, index }).into()
    } else if let Some(tuple) = sequence.to_ref().map(Guarded::new) {
        Ref::new(TupleIterator { tuple, index }).into()
    } else if let Some(list) = sequence.to_ref().map(Guarded::new) {
        Ref::new(ListIterator { list, index }).into()
    } else {
        sequence.to_ref().map(Characters::over).into()
    }
}

/// `+`, `*` and `%`, where either operand is a sequence. `None` if the operator does not apply.
pub(crate) fn binary(
    thread: &mut Thread,
    op: BinaryOp,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    match op {
        BinaryOp::Add => concatenate(thread, a, b),
        BinaryOp::Mul if kind(a).is_some() => repeat(thread, a, b),
        BinaryOp::Mul => repeat(thread, b, a),
        BinaryOp::Mod if let Some(template) = a.downcast::<Str>() => {
            Ok(Some(format::percent(thread, template, b)?.into()))
        }
        _ => Ok(None),
    }
}

fn concatenate(thread: &Thread, a: &Value, b: &Value) -> PyResult<Option<Value>> {
    if !a.class().shares_payload_with(b.class()) {
        return Ok(None);
    }
    let (Some(first), Some(second)) = (protocol::items(thread, a), protocol::items(thread, b))
    else {
        return match (a.downcast::<Str>(), b.downcast::<Str>()) {
            (Some(a), Some(b)) => Str::sum(a, b).map(Some),
            _ => Ok(None),
        };
    };
    ensure_room(size_of_val(first) + size_of_val(second))?;
    if a.is_a::<List>() {
        let mut items = pool::vector(first.len() + second.len());
        items.extend_from_slice(first);
        items.extend_from_slice(second);
        return Ok(Some(items.into()));
    }
    if second.is_empty() && a.is_exactly::<Tuple>() {
        return Ok(Some(a.clone()));
    }
    // Unlike a chain, this knows its length.
    let items = (0..first.len() + second.len()).map(|index| match first.get(index) {
        Some(item) => item,
        None => &second[index - first.len()],
    });
    Ok(Some(Tuple::new(items.cloned()).into()))
}

/// How many copies the right operand of `*` asks for. `None` if it is no integer.
pub(crate) fn repetitions(thread: &mut Thread, times: &Value) -> PyResult<Option<usize>> {
    let times = match times.small_int() {
        Some(small) => small,
        None if protocol::has_index(thread, times) => {
            sized_index(thread, times, Exc::OverflowError)?
        }
        None => return Ok(None),
    };
    Ok(Some(times.max(0) as usize))
}

fn repeat(thread: &mut Thread, sequence: &Value, times: &Value) -> PyResult<Option<Value>> {
    let Some(times) = repetitions(thread, times)? else {
        return Ok(None);
    };
    if times == 1 && (sequence.is_exactly::<Str>() || sequence.is_exactly::<Tuple>()) {
        return Ok(Some(sequence.clone()));
    }
    if let Some(text) = sequence.downcast::<Str>() {
        return Ok(Some(text.repeated(times)?.into()));
    }
    let items = protocol::items(thread, sequence).unwrap_or_default();
    let repeated = repeat_items(items, times)?;
    if sequence.is_a::<List>() {
        return Ok(Some(repeated.into()));
    }
    ensure_room(size_of_val(&repeated[..]))?;
    Ok(Some(Tuple::new(repeated).into()))
}

pub(super) fn repeat_items(items: &[Value], times: usize) -> PyResult<Vec<Value>> {
    let length = items.len().saturating_mul(times);
    let is_counted = |item: &Value| item.header().is_some();
    if length > MAX_REFERENCES as usize / 2 && items.iter().any(is_counted) {
        return Err(Exc::MemoryError.with_args([]));
    }
    ensure_room(length.saturating_mul(size_of::<Value>()))?;
    let mut repeated = pool::vector(length);
    if let [only] = items {
        repeated.extend((0..times).map(|_| only.clone()));
    }
    while repeated.len() < length {
        repeated.extend_from_slice(items);
    }
    Ok(repeated)
}

/// A `str`, a `tuple` or a `list`, whatever its class.
pub(crate) struct AnySequence<'a>(&'a Value);

impl<'a> crate::FromArg<'a> for AnySequence<'a> {
    #[inline(always)]
    fn from_arg(_thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        if kind(value).is_none() {
            let class = value.type_name();
            raise!(
                TypeError,
                "descriptor '{function}' requires a built-in sequence but received a '{class}'"
            );
        }
        Ok(Self(value))
    }
}

pub(crate) struct SequenceMethods;

#[natives]
impl SequenceMethods {
    #[leaf]
    fn __len__(this: AnySequence) -> usize {
        length(this.0)
    }

    #[leaf]
    fn __getitem__(thread: &mut Thread, this: AnySequence, key: &Value) -> PyResult {
        get_item(thread, this.0, key)
    }

    #[leaf]
    fn __contains__(thread: &mut Thread, this: AnySequence, item: &Value) -> PyResult<bool> {
        contains(thread, this.0, item)
    }

    #[leaf]
    fn __iter__(this: AnySequence) -> Value {
        iter(this.0)
    }

    #[leaf]
    fn __add__(thread: &Thread, this: AnySequence, other: &Value) -> PyResult {
        protocol::or_decline(concatenate(thread, this.0, other))
    }

    fn __mul__(thread: &mut Thread, this: AnySequence, times: &Value) -> PyResult {
        protocol::or_decline(repeat(thread, this.0, times))
    }

    fn __rmul__(thread: &mut Thread, this: AnySequence, times: &Value) -> PyResult {
        Self::__mul__(thread, this, times)
    }
}
