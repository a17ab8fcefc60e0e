//! The methods that `bytes` and `bytearray` have in common.

use std::ops::Range;

use super::convert::{self, buffer_of};
use super::find::{self, Within};
use super::{hex, layout, percent};
use crate::heap::{ensure_room, pool};
use crate::prelude::*;
use crate::types::sequence::item_index;
use crate::types::string::search::{self, Ends, Placement};
use crate::{FromArg, codec};

pub struct AnyBytes;

/// A `bytearray` if the original is one, and otherwise `bytes`.
#[inline]
fn like(original: &Value, bytes: impl Into<Vec<u8>>) -> Value {
    if !original.is_exactly::<Bytes>() && original.is_a::<ByteArray>() {
        Ref::new(ByteArray(Storage::new(bytes.into()))).into()
    } else {
        bytes.into().into()
    }
}

#[inline]
fn changed(thread: &Thread, this: &Value, change: impl FnOnce(&[u8]) -> Vec<u8>) -> PyResult {
    let bytes = as_bytes(thread, this)?;
    ensure_room(bytes.len())?;
    Ok(like(this, change(&bytes)))
}

/// The part that `choose` picks. The whole of exact `bytes` is that same object.
#[inline]
fn part(thread: &Thread, this: &Value, choose: impl FnOnce(&[u8]) -> Range<usize>) -> PyResult {
    let bytes = as_bytes(thread, this)?;
    let range = choose(&bytes);
    if range.len() == bytes.len() && this.exact::<Bytes>().is_some() {
        return Ok(this.clone());
    }
    Ok(like(this, copy_bytes(&bytes[range])?))
}

fn stripped(thread: &Thread, this: &Value, unwanted: Option<&[u8]>, ends: Ends) -> PyResult {
    part(thread, this, |bytes| layout::trim(bytes, unwanted, ends))
}

fn justified(
    thread: &Thread,
    this: &Value,
    width: i64,
    fill: Option<&Value>,
    placement: Placement,
) -> PyResult {
    let fill = match fill {
        Some(fill) => fill_byte(thread, fill, placement)?,
        None => b' ',
    };
    if this
        .exact::<Bytes>()
        .is_some_and(|bytes| width <= bytes.0.len() as i64)
    {
        return Ok(this.clone());
    }
    let padded = layout::padded(&as_bytes(thread, this)?, width, fill, placement)?;
    Ok(like(this, padded))
}

fn fill_byte(thread: &Thread, fill: &Value, placement: Placement) -> PyResult<u8> {
    const COMPLAINT: &str = "argument 2 must be a byte string of length 1";

    let method = match placement {
        Placement::Left => "ljust",
        Placement::Center => "center",
        Placement::Right => "rjust",
    };
    if fill.downcast::<Bytes>().is_none() && fill.downcast::<ByteArray>().is_none() {
        raise!(
            TypeError,
            "{method}() {COMPLAINT}, not {}",
            fill.type_name()
        );
    }
    match *as_bytes(thread, fill)? {
        [byte] => Ok(byte),
        ref bytes => raise!(
            TypeError,
            "{method}(): {COMPLAINT}, not a {} object of length {}",
            fill.class().layout.name,
            bytes.len()
        ),
    }
}

/// The object that holds a separator's bytes. Getting it may not resize what is to be split.
fn separator(thread: &mut Thread, this: &Value, given: &Value) -> PyResult {
    let _lease = Lease::new(this);
    buffer_of(thread, given)
}

fn three_parts(this: &Value, parts: [&[u8]; 3]) -> Ref<Tuple> {
    Tuple::new(parts.map(|part| like(this, part)))
}

fn is_all(thread: &Thread, this: &Value, test: impl Fn(&u8) -> bool) -> PyResult<bool> {
    let bytes = as_bytes(thread, this)?;
    Ok(!bytes.is_empty() && bytes.iter().all(test))
}

/// Whether there are letters, and all of them pass the test.
fn all_letters_are(thread: &Thread, this: &Value, test: impl Fn(&u8) -> bool) -> PyResult<bool> {
    let bytes = as_bytes(thread, this)?;
    let mut letters = bytes.iter().filter(|byte| byte.is_ascii_alphabetic());
    Ok(letters.next().is_some_and(&test) && letters.all(&test))
}

/// Replaces each piece by the object that holds its bytes, and tells their total size.
fn borrow_pieces(thread: &mut Thread, iterable: &Value, pieces: &mut [Value]) -> PyResult<usize> {
    let count = pieces.len();
    let mut size = 0;
    for (index, piece) in pieces.iter_mut().enumerate() {
        if !is_bytes_like(piece) {
            thread.leave_leaf()?;
            let Ok(lender) = buffer_of(thread, piece) else {
                raise!(
                    TypeError,
                    "sequence item {index}: expected a bytes-like object, {} found",
                    piece.type_name()
                );
            };
            *piece = lender;
            if protocol::plain_items(thread, iterable).is_some_and(|now| now.len() != count) {
                raise!(RuntimeError, "sequence changed size during iteration");
            }
        }
        size += as_bytes(thread, piece)?.len();
    }
    Ok(size)
}

/// `None` unless all the pieces are exact `bytes`.
fn join_exact(thread: &Thread, this: &Value, pieces: &[Value]) -> PyResult<Option<Value>> {
    let separator = as_bytes(thread, this)?;
    let mut size = separator.len() * pieces.len().saturating_sub(1);
    for piece in pieces {
        match piece.exact::<Bytes>() {
            Some(piece) => size += piece.0.len(),
            None => return Ok(None),
        }
    }
    if let [only] = pieces
        && this.is_exactly::<Bytes>()
    {
        return Ok(Some(only.clone()));
    }

    let mut joined = Vec::new();
    joined.try_reserve_exact(size)?;
    for (index, piece) in pieces.iter().filter_map(Value::exact::<Bytes>).enumerate() {
        match *separator {
            _ if index == 0 => {}
            [] => {}
            [byte] => joined.push(byte),
            _ => joined.extend_from_slice(&separator),
        }
        push_bytes(&mut joined, &piece.0);
    }
    Ok(Some(like(this, joined)))
}

#[natives]
impl AnyBytes {
    /// Return the number of bytes.
    #[leaf]
    fn __len__(thread: &Thread, this: &Value) -> PyResult<usize> {
        Ok(as_bytes(thread, this)?.len())
    }

    /// Return an iterator over the bytes, as integers.
    #[leaf]
    fn __iter__(this: &Value) -> Ref<Indexer> {
        Ref::new(Indexer::forward(this.clone()))
    }

    /// Return whether a byte, or a run of bytes, occurs in these.
    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Value, sub: &Value) -> PyResult<bool> {
        if let Some(Ok(byte)) = sub.small_int().map(u8::try_from) {
            return Ok(search::find(&as_bytes(thread, this)?, &[byte]).is_some());
        }
        let lender;
        let mut sought = sub;
        if !is_bytes_like(sub) && !protocol::has_index(thread, sub) {
            lender = separator(thread, this, sub)?;
            sought = &lender;
        }
        let found = Within(None, None).locate(thread, this, sought, search::find)?;
        Ok(found.is_some())
    }

    /// Return a view of the bytes.
    fn __buffer__(thread: &mut Thread, this: &Value, _flags: i64) -> PyResult<Ref<MemoryView>> {
        // Anything else would be asked for its `__buffer__`, which may be this one.
        as_bytes(thread, this)?;
        MemoryView::of(thread, this)
    }

    /// Return the byte at an index, or a copy of a slice.
    #[leaf]
    pub(crate) fn __getitem__(thread: &mut Thread, this: &Value, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            if bounds.step == 1 {
                let span = |bytes: &[u8]| bounds.within(bytes.len()).span().unwrap_or_default();
                return part(thread, this, span);
            }
            return Ok(like(
                this,
                select_items(&as_bytes(thread, this)?, bounds, 1)?,
            ));
        }
        let (kind, prefix) = if this.downcast::<Bytes>().is_some() {
            ("byte", "")
        } else {
            ("bytearray", "bytearray ")
        };
        let index = item_index(thread, kind, key)?;
        let bytes = as_bytes(thread, this)?;
        match protocol::position(index, bytes.len()) {
            Some(position) => Ok(usize::from(bytes[position]).into()),
            None => raise!(IndexError, "{prefix}index out of range"),
        }
    }

    /// Return these bytes followed by the others.
    #[leaf]
    pub(crate) fn __add__(thread: &Thread, this: &Value, other: &Value) -> PyResult {
        let Ok(other) = as_bytes(thread, other) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let bytes = as_bytes(thread, this)?;
        if other.is_empty() && this.is_exactly::<Bytes>() {
            return Ok(this.clone());
        }
        ensure_room(bytes.len() + other.len())?;
        Ok(like(this, joined_bytes(&bytes, &other)))
    }

    /// Return the bytes, repeated.
    #[leaf]
    pub(crate) fn __mul__(thread: &mut Thread, this: &Value, times: &Value) -> PyResult {
        if !protocol::has_index(thread, times) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let times = convert::count(thread, times)?;
        if times == 1 && this.exact::<Bytes>().is_some() {
            return Ok(this.clone());
        }
        let bytes = as_bytes(thread, this)?;
        let overflows = times > 0 && times.checked_mul(bytes.len() as i64).is_none();
        if overflows && this.downcast::<Bytes>().is_some() {
            raise!(OverflowError, "repeated bytes are too long");
        }
        Ok(like(this, repeat_bytes(&bytes, times)?))
    }

    /// Return the bytes, repeated.
    fn __rmul__(thread: &mut Thread, this: &Value, times: &Value) -> PyResult {
        Self::__mul__(thread, this, times)
    }

    /// Return self % operand, filling in printf-style fields.
    pub(crate) fn __mod__(thread: &mut Thread, this: &Value, operand: &Value) -> PyResult {
        let _lease = Lease::new(this);
        let template = Data::from_arg(thread, this, "__mod__")?;
        Ok(like(this, percent::percent(thread, &template, operand)?))
    }

    /// Return template % self.
    fn __rmod__(thread: &mut Thread, this: &Value, template: &Value) -> PyResult {
        if !std::ptr::eq(this.class().layout, template.class().layout) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        Self::__mod__(thread, template, this)
    }

    /// Return the text that the bytes encode, in UTF-8 unless another encoding is named.
    #[leaf]
    #[named]
    #[defaults = "encoding='utf-8', errors='strict'"]
    fn decode(
        thread: &mut Thread,
        this: &Value,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult {
        let bytes = Data::from_arg(thread, this, "decode")?;
        codec::decode(thread, &bytes, encoding, errors)
    }

    /// Return two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
    #[leaf]
    #[named]
    fn hex(
        thread: &mut Thread,
        this: &Value,
        sep: Option<&Value>,
        bytes_per_sep: Option<i32>,
    ) -> PyResult<Ref<Str>> {
        hex::to_hex(thread, this, sep, bytes_per_sep)
    }

    /// Make bytes from pairs of hexadecimal digits, which white space may separate.
    #[classmethod]
    fn fromhex(thread: &mut Thread, class: &Value, string: &Value) -> PyResult {
        let bytes = hex::from_hex(thread, string)?;
        if class.is(&Bytes::class().view()) {
            return Ok(bytes.into());
        }
        protocol::call(thread, class, &[bytes.into()])
    }

    /// Return the index at which sub first occurs in self[start:end], or -1.
    #[leaf]
    fn find(
        thread: &mut Thread,
        this: &Value,
        sub: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        let found = Within(start, end).locate(thread, this, sub, search::find)?;
        Ok(find::or_minus_one(found))
    }

    /// Return the index at which sub last occurs in self[start:end], or -1.
    #[leaf]
    fn rfind(
        thread: &mut Thread,
        this: &Value,
        sub: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        let found = Within(start, end).locate(thread, this, sub, search::rfind)?;
        Ok(find::or_minus_one(found))
    }

    /// Return the index at which sub first occurs in self[start:end], or raise ValueError.
    #[leaf]
    fn index(
        thread: &mut Thread,
        this: &Value,
        sub: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        find::or_error(Within(start, end).locate(thread, this, sub, search::find)?)
    }

    /// Return the index at which sub last occurs in self[start:end], or raise ValueError.
    #[leaf]
    fn rindex(
        thread: &mut Thread,
        this: &Value,
        sub: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        find::or_error(Within(start, end).locate(thread, this, sub, search::rfind)?)
    }

    /// Return how often sub occurs in self[start:end], without overlapping.
    #[leaf]
    fn count(
        thread: &mut Thread,
        this: &Value,
        sub: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        let count = |bytes: &[u8], sought: &[u8]| match sought {
            [] => bytes.len() + 1,
            _ => search::count(bytes, sought),
        };
        let counted = Within(start, end).search(thread, this, sub, count)?;
        Ok(counted.map_or(0, |(_, count)| count))
    }

    /// Return whether self[start:end] starts with the prefix, or with any in a tuple.
    #[leaf]
    fn startswith(
        thread: &mut Thread,
        this: &Value,
        prefix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        Within(start, end).has_affix(thread, this, prefix, "startswith", search::starts_with)
    }

    /// Return whether self[start:end] ends with the suffix, or with any in a tuple.
    #[leaf]
    fn endswith(
        thread: &mut Thread,
        this: &Value,
        suffix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        Within(start, end).has_affix(thread, this, suffix, "endswith", search::ends_with)
    }

    /// Return the bytes without the prefix, if they have it.
    #[leaf]
    fn removeprefix(thread: &Thread, this: &Value, prefix: Data) -> PyResult {
        part(thread, this, |bytes| {
            let rest = bytes.strip_prefix(&*prefix).unwrap_or(bytes);
            bytes.len() - rest.len()..bytes.len()
        })
    }

    /// Return the bytes without the suffix, if they have it.
    #[leaf]
    fn removesuffix(thread: &Thread, this: &Value, suffix: Data) -> PyResult {
        part(thread, this, |bytes| {
            0..bytes.strip_suffix(&*suffix).unwrap_or(bytes).len()
        })
    }

    /// Return the bytes without white space, or the given bytes, at either end.
    #[leaf]
    fn strip(thread: &Thread, this: &Value, bytes: Maybe<Data>) -> PyResult {
        stripped(thread, this, bytes.as_deref(), Ends::Both)
    }

    /// Return the bytes without white space, or the given bytes, at their start.
    #[leaf]
    fn lstrip(thread: &Thread, this: &Value, bytes: Maybe<Data>) -> PyResult {
        stripped(thread, this, bytes.as_deref(), Ends::Left)
    }

    /// Return the bytes without white space, or the given bytes, at their end.
    #[leaf]
    fn rstrip(thread: &Thread, this: &Value, bytes: Maybe<Data>) -> PyResult {
        stripped(thread, this, bytes.as_deref(), Ends::Right)
    }

    /// Return the bytes with old replaced by new, everywhere or the first count times.
    #[leaf]
    #[defaults = "count=-1"]
    fn replace(
        thread: &Thread,
        this: &Value,
        old: Data,
        new: Data,
        count: Option<i64>,
    ) -> PyResult {
        let bytes = as_bytes(thread, this)?;
        match search::replace(&bytes, &old, &new, search::limit(count))? {
            Some(replaced) => Ok(like(this, replaced)),
            None => part(thread, this, |bytes| 0..bytes.len()),
        }
    }

    /// Return the bytes-like objects of an iterable, with these bytes between each two.
    #[leaf]
    fn join(thread: &mut Thread, this: &Value, iterable: &Value) -> PyResult {
        if let Some(pieces) = protocol::plain_items(thread, iterable)
            && let Some(joined) = join_exact(thread, this, pieces)?
        {
            return Ok(joined);
        }
        let _lease = Lease::new(this);
        let mut pieces = search::pieces_to_join(thread, iterable)?;
        let size = borrow_pieces(thread, iterable, &mut pieces)?;

        let separator = as_bytes(thread, this)?;
        let size = size + separator.len() * pieces.len().saturating_sub(1);
        let mut joined = Vec::new();
        joined.try_reserve_exact(size)?;
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                joined.extend_from_slice(&separator);
            }
            joined.extend_from_slice(&as_bytes(thread, piece)?);
        }
        Ok(like(this, joined))
    }

    /// Return the parts between separators, or the words if no separator is given.
    #[leaf]
    #[named]
    #[defaults = "maxsplit=-1"]
    fn split(
        thread: &mut Thread,
        this: &Value,
        sep: Maybe<&Value>,
        maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let sep = sep.map(|sep| separator(thread, this, sep)).transpose()?;
        let most = search::limit(maxsplit);
        let bytes = as_bytes(thread, this)?;
        let mut parts = pool::vector(4);
        match &sep {
            Some(sep) => search::split(&bytes, &as_bytes(thread, sep)?, most, |range| {
                parts.push(like(this, &bytes[range]));
            })?,
            None => layout::each_word(&bytes, most, |word| parts.push(like(this, word))),
        }
        Ok(parts)
    }

    /// Return the parts as split() does, but count maxsplit from the end.
    #[leaf]
    #[named]
    #[defaults = "maxsplit=-1"]
    fn rsplit(
        thread: &mut Thread,
        this: &Value,
        sep: Maybe<&Value>,
        maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let sep = sep.map(|sep| separator(thread, this, sep)).transpose()?;
        let most = search::limit(maxsplit);
        let bytes = as_bytes(thread, this)?;
        let mut parts = pool::vector(4);
        match &sep {
            Some(sep) => search::rsplit(&bytes, &as_bytes(thread, sep)?, most, |range| {
                parts.push(like(this, &bytes[range]));
            })?,
            None => layout::each_word_backward(&bytes, most, |word| parts.push(like(this, word))),
        }
        parts.reverse();
        Ok(parts)
    }

    /// Return the lines, without their line breaks unless keepends is true.
    #[leaf]
    #[defaults = "keepends=False"]
    fn splitlines(
        thread: &Thread,
        this: &Value,
        #[named] keepends: Option<bool>,
    ) -> PyResult<Vec<Value>> {
        let bytes = as_bytes(thread, this)?;
        let mut lines = pool::vector(4);
        layout::each_line(&bytes, keepends.unwrap_or(false), |line| {
            lines.push(like(this, line));
        });
        Ok(lines)
    }

    /// Return what is before the first separator, the separator, and what is after it.
    #[leaf]
    fn partition(thread: &Thread, this: &Value, sep: Data) -> PyResult<Ref<Tuple>> {
        search::check_separator(&sep)?;
        let bytes = as_bytes(thread, this)?;
        Ok(match search::find(&bytes, &sep) {
            Some(at) => three_parts(this, [&bytes[..at], &sep, &bytes[at + sep.len()..]]),
            None => three_parts(this, [&bytes, b"", b""]),
        })
    }

    /// Return what is before the last separator, the separator, and what is after it.
    #[leaf]
    fn rpartition(thread: &Thread, this: &Value, sep: Data) -> PyResult<Ref<Tuple>> {
        search::check_separator(&sep)?;
        let bytes = as_bytes(thread, this)?;
        Ok(match search::rfind(&bytes, &sep) {
            Some(at) => three_parts(this, [&bytes[..at], &sep, &bytes[at + sep.len()..]]),
            None => three_parts(this, [b"", b"", &bytes]),
        })
    }

    /// Return the bytes that are not in delete, each replaced by its entry in a table of 256.
    #[leaf]
    #[defaults = "delete=b''"]
    fn translate(
        thread: &Thread,
        this: &Value,
        table: &Value,
        #[named] delete: Option<Data>,
    ) -> PyResult {
        let table = match table.given() {
            Some(table) => as_bytes(thread, table)?,
            None => Data::Borrowed(&find::ALL_BYTES),
        };
        let Some(table) = table.as_array::<256>() else {
            raise!(ValueError, "translation table must be 256 characters long");
        };
        let translated = |&byte: &u8| table[usize::from(byte)];
        let Some(deleted) = delete else {
            return changed(thread, this, |bytes| bytes.iter().map(translated).collect());
        };

        let mut is_kept = [true; 256];
        for &byte in deleted.iter() {
            is_kept[usize::from(byte)] = false;
        }
        changed(thread, this, |bytes| {
            search::translate_bytes(bytes, table, &is_kept)
        })
    }

    /// Return a table for translate() that turns each byte of frm into its counterpart in to.
    #[staticmethod]
    fn maketrans(frm: Data, to: Data) -> PyResult<Vec<u8>> {
        if frm.len() != to.len() {
            raise!(ValueError, "maketrans arguments must have same length");
        }
        let mut table: Vec<u8> = (0..=u8::MAX).collect();
        for (&old, &new) in frm.iter().zip(to.iter()) {
            table[usize::from(old)] = new;
        }
        Ok(table)
    }

    /// Return the bytes, padded on the right to the width.
    #[defaults = "fillchar=b' '"]
    fn ljust(thread: &Thread, this: &Value, width: i64, fillchar: Option<&Value>) -> PyResult {
        justified(thread, this, width, fillchar, Placement::Left)
    }

    /// Return the bytes, padded on the left to the width.
    #[defaults = "fillchar=b' '"]
    fn rjust(thread: &Thread, this: &Value, width: i64, fillchar: Option<&Value>) -> PyResult {
        justified(thread, this, width, fillchar, Placement::Right)
    }

    /// Return the bytes, padded on both sides to the width.
    #[defaults = "fillchar=b' '"]
    fn center(thread: &Thread, this: &Value, width: i64, fillchar: Option<&Value>) -> PyResult {
        justified(thread, this, width, fillchar, Placement::Center)
    }

    /// Return the bytes, padded to the width with ASCII zeros after any sign.
    fn zfill(thread: &Thread, this: &Value, width: i64) -> PyResult {
        let filled = layout::zero_filled(&as_bytes(thread, this)?, width)?;
        Ok(like(this, filled))
    }

    /// Return the bytes with each tab replaced by spaces, up to the next tab stop.
    #[defaults = "tabsize=8"]
    fn expandtabs(thread: &Thread, this: &Value, #[named] tabsize: Option<i32>) -> PyResult {
        let expanded = layout::without_tabs(&as_bytes(thread, this)?, tabsize)?;
        Ok(like(this, expanded))
    }

    /// Return the bytes with ASCII letters in lower case.
    #[leaf]
    fn lower(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, <[u8]>::to_ascii_lowercase)
    }

    /// Return the bytes with ASCII letters in upper case.
    #[leaf]
    fn upper(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, <[u8]>::to_ascii_uppercase)
    }

    /// Return the bytes with a capital first in each ASCII word, and the rest in lower case.
    fn title(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, layout::titled)
    }

    /// Return the bytes with the case of each ASCII letter exchanged.
    fn swapcase(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, |bytes| {
            layout::recased(bytes, |byte, _| byte.is_ascii_lowercase())
        })
    }

    /// Return the bytes with a capital first, and the other ASCII letters in lower case.
    fn capitalize(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, |bytes| {
            layout::recased(bytes, |_, previous| previous.is_none())
        })
    }

    /// Return whether the bytes are one or more ASCII letters.
    #[leaf]
    fn isalpha(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, u8::is_ascii_alphabetic)
    }

    /// Return whether the bytes are one or more ASCII letters or digits.
    #[leaf]
    fn isalnum(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, u8::is_ascii_alphanumeric)
    }

    /// Return whether the bytes are one or more ASCII digits.
    #[leaf]
    fn isdigit(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, u8::is_ascii_digit)
    }

    /// Return whether the bytes are one or more characters of ASCII white space.
    #[leaf]
    fn isspace(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, layout::is_space)
    }

    /// Return whether every byte is below 128.
    #[leaf]
    fn isascii(thread: &Thread, this: &Value) -> PyResult<bool> {
        Ok(as_bytes(thread, this)?.is_ascii())
    }

    /// Return whether there are ASCII letters, and all are in lower case.
    fn islower(thread: &Thread, this: &Value) -> PyResult<bool> {
        all_letters_are(thread, this, u8::is_ascii_lowercase)
    }

    /// Return whether there are ASCII letters, and all are in upper case.
    fn isupper(thread: &Thread, this: &Value) -> PyResult<bool> {
        all_letters_are(thread, this, u8::is_ascii_uppercase)
    }

    /// Return whether there are ASCII words, and the capitals are just their first letters.
    fn istitle(thread: &Thread, this: &Value) -> PyResult<bool> {
        let bytes = as_bytes(thread, this)?;
        Ok(bytes.iter().any(u8::is_ascii_alphabetic) && layout::titled(&bytes) == *bytes)
    }
}
