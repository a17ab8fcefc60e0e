//! Comparing, finding and measuring runs of bytes, for `str` and `bytes` alike.
//!
//! One character's bytes never occur in the middle of another's, so text is searched as bytes too.

use std::ops::Range;

use memchr::memmem;

use crate::heap::ensure_room;
use crate::prelude::*;

/// Up to this size, preparing a search for several bytes costs more than it saves.
const MAX_SHORT_HAYSTACK: usize = 256;
/// Up to this size, a plain loop finds a byte sooner than a vector search is set up.
const MAX_TINY_HAYSTACK: usize = 24;

/// Short runs are compared as two words that may overlap, which is quicker than a call.
#[inline]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }

    a.len() == b.len()
        && match a.len() {
            ..2 => ends::<1>(a, b),
            2..4 => ends::<2>(a, b),
            4..8 => ends::<4>(a, b),
            8..=16 => ends::<8>(a, b),
            _ => a == b,
        }
}

#[inline(always)]
pub fn starts_with(haystack: &[u8], prefix: &[u8]) -> bool {
    let start = haystack.get(..prefix.len());
    start.is_some_and(|start| same_bytes(start, prefix))
}

#[inline(always)]
pub fn ends_with(haystack: &[u8], suffix: &[u8]) -> bool {
    let start = haystack.len().checked_sub(suffix.len());
    start.is_some_and(|start| same_bytes(&haystack[start..], suffix))
}

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [first, ..] if haystack.len() <= MAX_TINY_HAYSTACK => {
            let is_here =
                |&at: &usize| haystack[at] == first && starts_with(&haystack[at..], needle);
            (0..haystack.len()).find(is_here)
        }
        [byte] => memchr::memchr(byte, haystack),
        [first, ..] if haystack.len() <= MAX_SHORT_HAYSTACK => {
            memchr::memchr_iter(first, haystack).find(|&at| starts_with(&haystack[at..], needle))
        }
        [] => Some(0),
        // What is near the start is found before a search of the whole would have been prepared.
        [first, ..] => match memchr::memchr(first, haystack)? {
            at if starts_with(&haystack[at..], needle) => Some(at),
            at => Some(at + memmem::find(&haystack[at..], needle)?),
        },
    }
}

#[inline]
pub fn rfind(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    /// Trying each place that has the first byte is quicker while it passes this many bytes for each.
    const USEFUL_SKIP: usize = 16;

    let Some(&first) = needle.first() else {
        return Some(haystack.len());
    };
    for (misses, at) in memchr::memrchr_iter(first, haystack).enumerate() {
        if starts_with(&haystack[at..], needle) {
            return Some(at);
        }
        if misses * USEFUL_SKIP.max(needle.len()) > haystack.len() - at + MAX_SHORT_HAYSTACK {
            return memmem::rfind(&haystack[..haystack.len().min(at + needle.len())], needle);
        }
    }
    None
}

/// Calls `visit` with the offset of each occurrence, up to `most` of them. The needle is not empty.
#[inline(always)]
pub fn each_occurrence(haystack: &[u8], needle: &[u8], most: usize, mut visit: impl FnMut(usize)) {
    match *needle {
        [byte] if haystack.len() <= MAX_TINY_HAYSTACK => {
            let offsets = (0..haystack.len()).filter(|&at| haystack[at] == byte);
            offsets.take(most).for_each(visit);
        }
        [byte] => {
            let offsets = memchr::memchr_iter(byte, haystack);
            offsets.take(most).for_each(visit);
        }
        _ if haystack.len() <= MAX_SHORT_HAYSTACK => {
            let mut from = 0;
            for _ in 0..most {
                let Some(distance) = find(&haystack[from..], needle) else {
                    break;
                };
                visit(from + distance);
                from += distance + needle.len();
            }
        }
        _ => {
            let offsets = memmem::find_iter(haystack, needle);
            offsets.take(most).for_each(visit);
        }
    }
}

/// The needle is not empty.
#[inline]
pub fn count(haystack: &[u8], needle: &[u8]) -> usize {
    if let [byte] = *needle {
        return bytecount::count(haystack, byte);
    }
    let mut count = 0;
    each_occurrence(haystack, needle, usize::MAX, |_| count += 1);
    count
}

/// The `count` of `replace`, or the `maxsplit` of `split`. A negative one is no limit.
#[inline]
pub fn limit(given: Option<i64>) -> usize {
    let limit = given.and_then(|limit| usize::try_from(limit).ok());
    limit.unwrap_or(usize::MAX)
}

#[inline]
pub fn check_separator(separator: &[u8]) -> PyResult<()> {
    if separator.is_empty() {
        raise!(ValueError, "empty separator");
    }
    Ok(())
}

/// Calls `visit` with each stretch between separators, from the first.
#[inline(always)]
pub fn split(
    haystack: &[u8],
    separator: &[u8],
    most: usize,
    mut visit: impl FnMut(Range<usize>),
) -> PyResult<()> {
    check_separator(separator)?;
    let mut start = 0;
    each_occurrence(haystack, separator, most, |at| {
        visit(start..at);
        start = at + separator.len();
    });
    visit(start..haystack.len());
    Ok(())
}

/// Calls `visit` with each stretch between separators, from the last.
pub fn rsplit(
    haystack: &[u8],
    separator: &[u8],
    most: usize,
    mut visit: impl FnMut(Range<usize>),
) -> PyResult<()> {
    check_separator(separator)?;
    let mut end = haystack.len();
    for _ in 0..most {
        let Some(at) = rfind(&haystack[..end], separator) else {
            break;
        };
        visit(at + separator.len()..end);
        end = at;
    }
    visit(0..end);
    Ok(())
}

#[inline]
pub fn ensure_room_to_replace(
    haystack: &[u8],
    old: &[u8],
    new: &[u8],
    most: usize,
) -> PyResult<()> {
    // Counting the occurrences is worthwhile only if the result could be larger than this.
    const MODEST_GROWTH: usize = 1 << 26;

    let growth = new.len().saturating_sub(old.len());
    if growth.saturating_mul(haystack.len()) < MODEST_GROWTH {
        return ensure_room(haystack.len());
    }
    let occurrences = memmem::find_iter(haystack, old).take(most).count();
    ensure_room(
        growth
            .saturating_mul(occurrences)
            .saturating_add(haystack.len()),
    )
}

/// With `new` in place of the first `most` occurrences of `old`. `None` if there are none.
pub fn replace(bytes: &[u8], old: &[u8], new: &[u8], most: usize) -> PyResult<Option<Vec<u8>>> {
    let Some(first) = find(bytes, old).filter(|_| most > 0) else {
        return Ok(None);
    };
    ensure_room_to_replace(bytes, old, new, most)?;
    if let (&[old], &[new]) = (old, new)
        && most >= bytes.len()
    {
        let exchange = |&byte: &u8| if byte == old { new } else { byte };
        return Ok(Some(bytes.iter().map(exchange).collect()));
    }

    if old.len() == new.len() && !old.is_empty() {
        let mut output = bytes.to_vec();
        each_occurrence(&bytes[first..], old, most, |distance| {
            output[first + distance..][..new.len()].copy_from_slice(new);
        });
        return Ok(Some(output));
    }

    let growth = new.len().saturating_sub(old.len());
    let expected = match old {
        &[byte] if growth > 0 => bytecount::count(bytes, byte).min(most),
        _ => 1,
    };
    let mut output = Vec::with_capacity(bytes.len() + growth * expected);
    let mut done = 0;
    let mut replace_at = |distance: usize| {
        output.extend_from_slice(&bytes[done..first + distance]);
        output.extend_from_slice(new);
        done = first + distance + old.len();
    };
    if old.is_empty() {
        for at in (0..=bytes.len()).take(most) {
            replace_at(at);
        }
    } else {
        each_occurrence(&bytes[first..], old, most, replace_at);
    }
    crate::types::push_bytes(&mut output, &bytes[done..]);
    Ok(Some(output))
}

/// The entry in the table of each byte that is kept.
pub fn translate_bytes(bytes: &[u8], table: &[u8; 256], is_kept: &[bool; 256]) -> Vec<u8> {
    // Each is written, and the next overwrites it unless it is kept. So there is no branch to guess.
    let mut output = vec![0; bytes.len()];
    let mut length = 0;
    for &byte in bytes {
        output[length] = table[usize::from(byte)];
        length += usize::from(is_kept[usize::from(byte)]);
    }
    output.truncate(length);
    output
}

/// Which ends `strip` and its like work on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ends {
    Left,
    Right,
    Both,
}

impl Ends {
    /// What is left without the bytes at these ends that pass the test.
    #[inline(always)]
    pub fn trim(self, bytes: &[u8], is_stripped: impl Fn(u8) -> bool) -> Range<usize> {
        let is_stripped = |&&byte: &&u8| is_stripped(byte);
        let mut kept = 0..bytes.len();
        if self != Self::Right {
            kept.start = bytes.iter().take_while(is_stripped).count();
        }
        if self != Self::Left {
            let backward = bytes[kept.start..].iter().rev();
            kept.end -= backward.take_while(is_stripped).count();
        }
        kept
    }
}

/// Where `ljust`, `center` and `rjust` put what they pad.
#[derive(Clone, Copy)]
pub enum Placement {
    Left,
    Center,
    Right,
}

impl Placement {
    /// How much filling goes before and after something of this length.
    pub fn margins(self, length: usize, width: i64) -> PyResult<(usize, usize)> {
        let width = width.max(0) as usize;
        let missing = width.saturating_sub(length);
        ensure_room(missing)?;
        let before = match self {
            Self::Left => 0,
            // An odd one out goes on the left only if the width is odd too.
            Self::Center => missing / 2 + (missing & width & 1),
            Self::Right => missing,
        };
        Ok((before, missing - before))
    }
}

/// Follows the column through some text, for `expandtabs`.
pub struct TabStops {
    interval: usize,
    column: usize,
}

impl TabStops {
    /// Makes sure that there is room to expand the tabs of `text`.
    pub fn new(text: &[u8], interval: Option<i32>) -> PyResult<Self> {
        let interval = interval.unwrap_or(8).max(0) as usize;
        ensure_room(interval.saturating_mul(count(text, b"\t")))?;
        Ok(Self {
            interval,
            column: 0,
        })
    }

    /// Steps over a character. If it is a tab, tells how many spaces it stands for.
    #[inline]
    pub fn advance(&mut self, character: CodePoint) -> Option<usize> {
        match character.to_ascii() {
            Some(b'\t') => {
                let spaces = self.interval - self.column % self.interval.max(1);
                self.column += spaces;
                return Some(spaces);
            }
            Some(b'\n' | b'\r') => self.column = 0,
            _ => self.column += 1,
        }
        None
    }
}

/// The items that `join` is given, as a list.
pub fn pieces_to_join(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    if !protocol::is_iterable(thread, iterable) {
        raise!(TypeError, "can only join an iterable");
    }
    protocol::collect_sequence(thread, iterable)
}
