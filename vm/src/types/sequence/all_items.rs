//! Taking all the items of a built-in container at once, which no program can watch.

use super::EXHAUSTED;
use crate::heap::{ensure_room, pool};
use crate::prelude::*;

#[inline(always)]
fn gather(count: usize, mut items: impl Iterator<Item = Value>) -> PyResult<Vec<Value>> {
    ensure_room(count.saturating_mul(size_of::<Value>()))?;
    Ok(pool::collect(
        (0..count).map(|_| items.next().unwrap_or_default()),
    ))
}

/// `None` for anything that has to be iterated over.
pub(crate) fn all_items(thread: &Thread, container: &Value) -> PyResult<Option<Vec<Value>>> {
    let items = if let Some(range) = container.exact::<Range>() {
        gather(range.length(), (0..).map(|index| range.at(index).into()))
    } else if let Some(text) = container.exact::<Str>() {
        if text.is_narrow() {
            let shared = Str::characters();
            let character = |byte: u8| shared[usize::from(byte & 0x7F)].to_value();
            gather(text.length(), text.bytes().map(character))
        } else {
            gather(text.length(), text.code_points().map(Value::from))
        }
    } else if let Some(set) = container.plain_set() {
        gather(set.length(thread), set.keys(thread).cloned())
    } else if let Some((dict, part)) = dict_part(container) {
        let count = dict.length(thread);
        let entries = dict.entries(thread);
        match part {
            Part::Keys => gather(count, entries.map(|(key, _)| key.clone())),
            Part::Values => gather(count, entries.map(|(_, value)| value.get())),
            Part::Items => gather(
                count,
                entries.map(|(key, value)| (key.clone(), value.get()).into()),
            ),
        }
    } else if let Some((bytes, format)) = packed_items(thread, container) {
        format.unpack_all(bytes)
    } else {
        return Ok(None);
    };
    items.map(Some)
}

/// The dict and the part of it that iterating over a plain dict, or over one of its views, gives.
fn dict_part(container: &Value) -> Option<(&Obj<Dict>, Part)> {
    match container.exact::<Dict>() {
        Some(dict) => Some((dict, Part::Keys)),
        None => {
            Part::of_view(container).filter(|(_, part)| container.class().is(part.view_class()))
        }
    }
}

/// All that a list's iterator, or a reversed list or tuple, has left. It is then at its end.
pub(crate) fn take_rest(thread: &mut Thread, iterator: &Value) -> PyResult<Option<Vec<Value>>> {
    let rest = if let Some(forward) = iterator.exact::<ListIterator>() {
        let items = forward.list.get(thread).items(thread);
        let rest = items
            .get(forward.index.get() as usize..)
            .unwrap_or_default();
        let rest = gather(rest.len(), rest.iter().cloned())?;
        forward.index.set(EXHAUSTED);
        rest
    } else if let Some(backward) = Indexer::of(iterator).filter(|it| it.step < 0)
        && iterator.class().is_built_in
        && let Some(items) = protocol::plain_items(thread, &backward.sequence.get())
        && let Some(rest) = items.get(..(backward.index.get() + 1) as usize)
    {
        let rest = gather(rest.len(), rest.iter().rev().cloned())?;
        backward.index.set(-1);
        rest
    } else {
        return Ok(None);
    };
    // Finding the end lets go of the sequence.
    protocol::next(thread, iterator)?;
    Ok(Some(rest))
}

/// An iterator over a plain dict, one of its views, or a plain set.
#[inline]
pub(crate) fn table_iterator(thread: &Thread, container: &Value) -> Option<Value> {
    match container.plain_set() {
        Some(set) => Some(SetIterator::over(container.clone(), set.length(thread)).into()),
        None => {
            let (dict, part) = dict_part(container)?;
            Some(DictIterator::forward(thread, dict, part).into())
        }
    }
}
