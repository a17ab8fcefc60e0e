//! Searching a part of a string, and replacing what is found.

use std::ops::Range;

use super::search;
use crate::prelude::*;
use crate::types::sequence::search_bounds;

/// The optional `start` and `end` of `find` and its like.
#[derive(Clone, Copy)]
pub struct Within<'a>(pub Option<&'a Value>, pub Option<&'a Value>);

impl Within<'_> {
    /// The bytes between the two indices. `None` if they start past their end.
    #[inline(always)]
    pub fn offsets(self, thread: &mut Thread, text: &Str) -> PyResult<Option<Range<usize>>> {
        let Self(start, end) = self;
        if start.is_none() && end.is_none() {
            return Ok(Some(0..text.len()));
        }
        let indices = search_bounds(thread, start, end)?(text.length());
        Ok(indices.map(|indices| text.offset(indices.start)..text.offset(indices.end)))
    }

    /// The index at which `find` finds the needle.
    #[inline(always)]
    pub fn locate(
        self,
        thread: &mut Thread,
        text: &Str,
        needle: &Text,
        find: impl FnOnce(&[u8], &[u8]) -> Option<usize>,
    ) -> PyResult<Option<usize>> {
        let Some(offsets) = self.offsets(thread, text)? else {
            return Ok(None);
        };
        let start = offsets.start;
        let found = find(&text.as_bytes()[offsets], needle.as_bytes());
        Ok(found.map(|distance| text.index_at(start + distance)))
    }

    /// Whether the test passes for a string, or for any in a tuple.
    #[inline(always)]
    pub fn has_affix(
        self,
        thread: &mut Thread,
        text: &Str,
        affixes: &Value,
        method: &str,
        test: impl Fn(&[u8], &[u8]) -> bool,
    ) -> PyResult<bool> {
        let offsets = self.offsets(thread, text)?;
        let part = offsets.map(|offsets| &text.as_bytes()[offsets]);
        let fits = |affix: &Str| part.is_some_and(|part| test(part, affix.as_bytes()));

        if let Some(affix) = affixes.downcast::<Str>() {
            return Ok(fits(affix));
        }
        let Some(affixes) = affixes.downcast::<Tuple>() else {
            raise!(
                TypeError,
                "{method} first arg must be str or a tuple of str, not {}",
                affixes.type_name()
            );
        };
        for affix in affixes.items() {
            match affix.downcast::<Str>() {
                Some(affix) if fits(affix) => return Ok(true),
                Some(_) => {}
                None => raise!(
                    TypeError,
                    "tuple for {method} must only contain str, not {}",
                    affix.type_name()
                ),
            }
        }
        Ok(false)
    }
}

/// The result of `find`.
pub fn or_minus_one(index: Option<usize>) -> i64 {
    index.map_or(-1, |index| index as i64)
}

/// The result of `index`.
pub fn or_error(index: Option<usize>) -> PyResult<usize> {
    index.ok_or_else(|| Exc::ValueError.error("substring not found"))
}

/// `None` if nothing was replaced.
#[inline]
pub fn replace(text: &Text, old: &Text, new: &Text, most: usize) -> PyResult<Option<TextBuf>> {
    if !old.is_empty() {
        return text.replaced(old, new, most);
    }
    search::ensure_room_to_replace(text.as_bytes(), b"", new.as_bytes(), most)?;
    let mut output = TextBuf::with_capacity(text.len() + new.len());
    let mut done = 0;
    let starts = (0..text.len()).filter(|&at| CodePoint::starts_at(text.as_bytes()[at]));
    for at in starts.chain([text.len()]).take(most) {
        output.push_text(&text[done..at]);
        output.push_text(new);
        done = at;
    }
    output.push_text(&text[done..]);
    Ok(Some(output))
}
