//! What `bytes` and `bytearray` have in common.

use bstr::ByteSlice;
use memchr::memmem;

use super::sequence::{item_index, search_bounds};
use super::string::{limit, margins};
use super::{or_decline, template};
use crate::codec;
use crate::heap::ensure_room;
use crate::prelude::*;

pub(crate) struct AnyBytes;
pub(crate) struct BytesOrder;

pub(super) fn to_byte(thread: &mut Thread, value: &Value, noun: &str) -> PyResult<u8> {
    let int = value.small_int().map_or_else(
        || protocol::number::to_integer(thread, value).map(|int| int.try_into().unwrap_or(-1)),
        Ok,
    )?;
    int.try_into()
        .map_err(|_| Exc::ValueError.error(format!("{noun} must be in range(0, 256)")))
}

/// The contents that a constructor's arguments describe.
pub(super) fn gather(
    thread: &mut Thread,
    kind: &str,
    source: Option<&Value>,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Vec<u8>> {
    match (source.and_then(Value::downcast::<Str>), source) {
        (Some(_), _) if encoding.is_none() => {
            raise!(TypeError, "string argument without an encoding")
        }
        (Some(text), _) => codec::encode(thread, text, encoding, errors),
        _ if encoding.or(errors).is_some() => {
            raise!(
                TypeError,
                "{} without a string argument",
                if encoding.is_some() {
                    "encoding"
                } else {
                    "errors"
                }
            )
        }
        (_, None) => Ok(Vec::new()),
        (_, Some(count)) if protocol::has_index(thread, count) => {
            match protocol::index(thread, count) {
                Err(error) if error.is(Exc::TypeError) => from_object(thread, kind, count),
                count => zeroed(
                    count?
                        .try_into()
                        .map_err(|_| Exc::ValueError.error("negative count"))?,
                ),
            }
        }
        (_, Some(source)) => from_object(thread, kind, source),
    }
}

pub(super) fn from_object(thread: &mut Thread, kind: &str, source: &Value) -> PyResult<Vec<u8>> {
    if source
        .class()
        .lookup(thread, intern!("__buffer__"))
        .is_some()
    {
        return MemoryView::of(thread, source)
            .and_then(|view| Ok(as_bytes(thread, view.as_value())?.into()));
    } else if !protocol::is_iterable(thread, source) || source.downcast::<Str>().is_some() {
        raise!(
            TypeError,
            "cannot convert '{}' object to {kind}",
            source.type_name()
        );
    }
    let (mut bytes, noun) = (Vec::new(), if kind == "bytes" { kind } else { "byte" });
    protocol::for_each(thread, source, |thread, item| {
        to_byte(thread, &item, noun).map(|byte| bytes.push(byte))
    })
    .map(|()| bytes)
}

fn like(original: &Value, bytes: impl Into<Vec<u8>>) -> Value {
    if original.downcast::<ByteArray>().is_some() {
        Ref::new(ByteArray(Storage::new(bytes.into()))).into()
    } else {
        bytes.into().into()
    }
}

fn all_like<'a>(original: &Value, parts: impl IntoIterator<Item = &'a [u8]>) -> Vec<Value> {
    parts.into_iter().map(|part| like(original, part)).collect()
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn separator(given: &[u8]) -> PyResult<&[u8]> {
    if given.is_empty() {
        Err(Exc::ValueError.error("empty separator"))
    } else {
        Ok(given)
    }
}

fn trim(
    mut bytes: &[u8],
    stripped: Option<&[u8]>,
    left: bool,
    right: bool,
) -> std::ops::Range<usize> {
    let is_stripped =
        |byte: &&u8| stripped.map_or_else(|| is_space(byte), |stripped| stripped.contains(byte));
    let start = if left {
        bytes.iter().take_while(is_stripped).count()
    } else {
        0
    };
    bytes = &bytes[start..];
    start
        ..start + bytes.len()
            - if right {
                bytes.iter().rev().take_while(is_stripped).count()
            } else {
                0
            }
}

fn words(mut rest: &[u8], most: usize) -> Vec<&[u8]> {
    let mut words = Vec::new();
    loop {
        rest = &rest[trim(rest, None, true, false)];
        let end = rest
            .iter()
            .position(is_space)
            .filter(|_| words.len() < most)
            .unwrap_or(rest.len());
        let Some(word) = rest.split_off(..end).filter(|word| !word.is_empty()) else {
            return words;
        };
        words.push(word);
    }
}

type Bound<'a> = Option<&'a Value>;

/// Applies `search` to the part between two indices and to what is sought. Also gives the part's start.
fn within<R>(
    thread: &mut Thread,
    this: &Value,
    sought: &Value,
    start: Bound,
    end: Bound,
    search: impl FnOnce(&[u8], &[u8]) -> R,
) -> PyResult<Option<(usize, R)>> {
    let byte = match is_bytes_like(sought) {
        true => None,
        false if protocol::has_index(thread, sought) => Some([to_byte(thread, sought, "byte")?]),
        false => raise!(
            TypeError,
            "argument should be integer or bytes-like object, not '{}'",
            sought.type_name()
        ),
    };
    let (bounds, bytes) = (search_bounds(thread, start, end)?, as_bytes(thread, this)?);
    let sought = byte
        .as_ref()
        .map_or_else(|| as_bytes(thread, sought), |byte| Ok(byte.into()))?;
    Ok(bounds(bytes.len()).map(|range| (range.start, search(&bytes[range], &sought))))
}

fn position(found: Option<(usize, Option<usize>)>) -> i64 {
    found
        .and_then(|(start, at)| Some((start + at?) as i64))
        .unwrap_or(-1)
}

fn required(index: i64) -> PyResult<i64> {
    if index < 0 {
        Err(Exc::ValueError.error("subsection not found"))
    } else {
        Ok(index)
    }
}

fn has_affix(
    thread: &mut Thread,
    this: &Value,
    affixes: &Value,
    [start, end]: [Bound; 2],
    name: &str,
    test: fn(&[u8], &[u8]) -> bool,
) -> PyResult<bool> {
    affixes
        .downcast::<Tuple>()
        .map_or(std::slice::from_ref(affixes), |tuple| tuple.items())
        .iter()
        .try_fold(false, |found, affix| {
            if !found && !is_bytes_like(affix) {
                raise!(
                    TypeError,
                    "{name} first arg must be bytes or a tuple of bytes, not {}",
                    affix.type_name()
                );
            }
            Ok(found
                || within(thread, this, affix, start, end, test)?.is_some_and(|(_, fits)| fits))
        })
}

fn changed(thread: &Thread, this: &Value, change: impl FnOnce(&[u8]) -> Vec<u8>) -> PyResult {
    Ok(like(this, change(&as_bytes(thread, this)?)))
}

/// `upper` is given each byte and the one before it.
fn recased(bytes: &[u8], upper: impl Fn(u8, Option<u8>) -> bool) -> Vec<u8> {
    let previous = std::iter::once(None).chain(bytes.iter().copied().map(Some));
    bytes
        .iter()
        .zip(previous)
        .map(|(&byte, before)| {
            if upper(byte, before) {
                byte.to_ascii_uppercase()
            } else {
                byte.to_ascii_lowercase()
            }
        })
        .collect()
}

fn titled(bytes: &[u8]) -> Vec<u8> {
    recased(bytes, |_, before| {
        !before.is_some_and(|byte| byte.is_ascii_alphabetic())
    })
}

fn justified(
    thread: &Thread,
    this: &Value,
    width: i64,
    fill: Option<Data>,
    align: char,
) -> PyResult {
    let &[fill] = fill.as_deref().unwrap_or(b" ") else {
        raise!(TypeError, "argument 2 must be a byte string of length 1")
    };
    let bytes = as_bytes(thread, this)?;
    let (before, after) = margins(bytes.len(), width, align)?;
    Ok(like(
        this,
        [&vec![fill; before], &*bytes, &vec![fill; after]].concat(),
    ))
}

fn is_all(thread: &Thread, this: &Value, test: fn(&u8) -> bool) -> PyResult<bool> {
    as_bytes(thread, this).map(|bytes| !bytes.is_empty() && bytes.iter().all(test))
}

fn to_latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

#[natives]
impl AnyBytes {
    #[leaf]
    fn __len__(thread: &Thread, this: &Value) -> PyResult<usize> {
        Ok(as_bytes(thread, this)?.len())
    }
    #[leaf]
    fn __iter__(this: &Value) -> Ref<protocol::Indexer> {
        Ref::new(protocol::Indexer::forward(this.clone()))
    }
    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Value, part: &Value) -> PyResult<bool> {
        Ok(Self::find(thread, this, part, None, None)? >= 0)
    }

    fn __buffer__(thread: &mut Thread, this: &Value, _flags: i64) -> PyResult<Ref<MemoryView>> {
        as_bytes(thread, this)
            .map(drop)
            .and_then(|()| MemoryView::of(thread, this))
    }

    #[leaf]
    pub(crate) fn __getitem__(thread: &mut Thread, this: &Value, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            return slice
                .bounds(thread)
                .and_then(|bounds| changed(thread, this, |bytes| select_items(bytes, bounds, 1)));
        }
        let (kind, prefix) = if this.downcast::<Bytes>().is_some() {
            ("byte", "")
        } else {
            ("bytearray", "bytearray ")
        };
        let (index, bytes) = (item_index(thread, kind, key)?, as_bytes(thread, this)?);
        let Some(position) = protocol::position(index, bytes.len()) else {
            raise!(IndexError, "{prefix}index out of range")
        };
        Ok(usize::from(bytes[position]).into())
    }

    #[leaf]
    fn __add__(thread: &Thread, this: &Value, other: &Value) -> PyResult {
        let Ok(other) = as_bytes(thread, other) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let bytes = as_bytes(thread, this)?;
        ensure_room(bytes.len() + other.len())?;
        Ok(like(this, [&bytes[..], &other].concat()))
    }

    fn __mul__(thread: &mut Thread, this: &Value, times: &Value) -> PyResult {
        let times = protocol::has_index(thread, times)
            .then(|| protocol::index(thread, times))
            .transpose()?;
        or_decline(
            times
                .map(|times| Ok(like(this, repeat_bytes(&as_bytes(thread, this)?, times)?)))
                .transpose(),
        )
    }

    fn __rmul__(thread: &mut Thread, this: &Value, times: &Value) -> PyResult {
        Self::__mul__(thread, this, times)
    }

    fn __mod__(thread: &mut Thread, this: &Value, operand: &Value) -> PyResult {
        let template = codec::from_latin1(&as_bytes(thread, this)?);
        Ok(like(
            this,
            to_latin1(&template::percent(thread, &template, operand, true)?),
        ))
    }

    fn __rmod__(_this: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }

    fn __repr__(thread: &Thread, this: &Value) -> PyResult<String> {
        let (bytes, is_array) = (
            as_bytes(thread, this)?,
            this.downcast::<ByteArray>().is_some(),
        );
        let quote = if bytes.contains(&b'\'') && !bytes.contains(&b'"') {
            '"'
        } else {
            '\''
        };
        let mut text = format!("b{quote}");
        for &byte in bytes.iter() {
            let is_plain = byte == b'"' || byte == b'\'' && quote == '"' && !is_array;
            if is_plain {
                text.push(byte.into())
            } else {
                text.extend(byte.escape_ascii().map(char::from))
            }
        }
        text.push(quote);
        Ok(if is_array {
            format!("{}({text})", this.class().name())
        } else {
            text
        })
    }

    #[leaf]
    #[named]
    fn decode(
        thread: &mut Thread,
        this: &Value,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult {
        let bytes = <Data as crate::FromArg>::from_arg(thread, this, "decode")?;
        codec::decode(thread, &bytes, encoding, errors)
    }

    #[named]
    pub fn hex(
        thread: &Thread,
        this: &Value,
        sep: Option<&Value>,
        bytes_per_sep: Option<i32>,
    ) -> PyResult<String> {
        let (bytes, group) = (as_bytes(thread, this)?, bytes_per_sep.unwrap_or(1));
        let sep = sep
            .map(|sep| {
                sep.downcast::<Str>()
                    .map_or_else(|| as_bytes(thread, sep), |text| Ok(text.as_bytes().into()))
            })
            .transpose()?;
        if sep
            .as_ref()
            .is_some_and(|sep| sep.len() != 1 || !sep.is_ascii())
        {
            raise!(ValueError, "sep must be one ASCII character.");
        }
        let mut text = String::with_capacity(2 * bytes.len());
        for (index, byte) in bytes.iter().enumerate() {
            let counted = if group < 0 {
                index
            } else {
                bytes.len() - index
            };
            text.extend(
                sep.as_ref()
                    .filter(|_| index > 0 && counted.is_multiple_of(group.unsigned_abs() as usize))
                    .map(|sep| char::from(sep[0])),
            );
            text.extend(
                [byte >> 4, byte & 15]
                    .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])),
            );
        }
        Ok(text)
    }

    #[classmethod]
    fn fromhex(thread: &mut Thread, class: &Value, string: &Value) -> PyResult {
        let text = string.downcast::<Str>().map_or_else(
            || as_bytes(thread, string),
            |text| Ok(text.as_bytes().into()),
        )?;
        let digit = |at: usize| match text.get(at).map(|&digit| char::from(digit).to_digit(16)) {
            Some(Some(digit)) => Ok(digit as u8),
            Some(None) => raise!(
                ValueError,
                "non-hexadecimal number found in fromhex() arg at position {at}"
            ),
            None => raise!(
                ValueError,
                "fromhex() arg must contain an even number of hexadecimal digits"
            ),
        };
        let (mut bytes, mut at) = (Vec::new(), 0);
        while let Some(spaces) = text[at..].iter().position(|byte| !is_space(byte)) {
            bytes.push(digit(at + spaces)? << 4 | digit(at + spaces + 1)?);
            at += spaces + 2;
        }
        protocol::call(thread, class, &[bytes.into()])
    }

    #[leaf]
    fn find(
        thread: &mut Thread,
        this: &Value,
        part: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        within(thread, this, part, start, end, memmem::find).map(position)
    }
    #[leaf]
    fn rfind(
        thread: &mut Thread,
        this: &Value,
        part: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        within(thread, this, part, start, end, memmem::rfind).map(position)
    }
    #[leaf]
    fn index(
        thread: &mut Thread,
        this: &Value,
        part: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        required(Self::find(thread, this, part, start, end)?)
    }
    #[leaf]
    fn rindex(
        thread: &mut Thread,
        this: &Value,
        part: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<i64> {
        required(Self::rfind(thread, this, part, start, end)?)
    }

    #[leaf]
    fn count(
        thread: &mut Thread,
        this: &Value,
        part: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<usize> {
        let count = |bytes: &[u8], part: &[u8]| {
            if let [byte] = part {
                memchr::memchr_iter(*byte, bytes).count()
            } else {
                memmem::find_iter(bytes, part).count()
            }
        };
        Ok(within(thread, this, part, start, end, count)?.map_or(0, |(_, count)| count))
    }

    #[leaf]
    fn startswith(
        thread: &mut Thread,
        this: &Value,
        prefix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        has_affix(
            thread,
            this,
            prefix,
            [start, end],
            "startswith",
            <[u8]>::starts_with,
        )
    }
    #[leaf]
    fn endswith(
        thread: &mut Thread,
        this: &Value,
        suffix: &Value,
        start: Option<&Value>,
        end: Option<&Value>,
    ) -> PyResult<bool> {
        has_affix(
            thread,
            this,
            suffix,
            [start, end],
            "endswith",
            <[u8]>::ends_with,
        )
    }
    #[leaf]
    fn removeprefix(thread: &Thread, this: &Value, prefix: Data) -> PyResult {
        changed(thread, this, |bytes| {
            bytes.strip_prefix(&*prefix).unwrap_or(bytes).into()
        })
    }
    #[leaf]
    fn removesuffix(thread: &Thread, this: &Value, suffix: Data) -> PyResult {
        changed(thread, this, |bytes| {
            bytes.strip_suffix(&*suffix).unwrap_or(bytes).into()
        })
    }
    #[leaf]
    fn strip(thread: &Thread, this: &Value, set: Maybe<Data>) -> PyResult {
        changed(thread, this, |bytes| {
            bytes[trim(bytes, set.as_deref(), true, true)].into()
        })
    }
    #[leaf]
    fn lstrip(thread: &Thread, this: &Value, set: Maybe<Data>) -> PyResult {
        changed(thread, this, |bytes| {
            bytes[trim(bytes, set.as_deref(), true, false)].into()
        })
    }
    #[leaf]
    fn rstrip(thread: &Thread, this: &Value, set: Maybe<Data>) -> PyResult {
        changed(thread, this, |bytes| {
            bytes[trim(bytes, set.as_deref(), false, true)].into()
        })
    }
    #[leaf]
    fn replace(
        thread: &Thread,
        this: &Value,
        old: Data,
        new: Data,
        count: Option<i64>,
    ) -> PyResult {
        let bytes = as_bytes(thread, this)?;
        super::string::ensure_room_to_replace(&bytes, &old, &new, limit(count))?;
        Ok(like(this, bytes.replacen(&old, &new, limit(count))))
    }

    #[leaf]
    fn join(thread: &mut Thread, this: &Value, parts: &Value) -> PyResult {
        let parts = protocol::collect(thread, parts)?;
        let read = |(index, part): (usize, _)| {
            as_bytes(thread, part).map_err(|_| {
                Exc::TypeError.error(format!(
                    "sequence item {index}: expected a bytes-like object, {} found",
                    Value::type_name(part)
                ))
            })
        };
        let parts = parts
            .iter()
            .enumerate()
            .map(read)
            .collect::<PyResult<Vec<_>>>()?;
        let separator = as_bytes(thread, this)?;
        ensure_room(parts.iter().map(|part| part.len() + separator.len()).sum())?;
        Ok(like(this, parts.join(&separator[..])))
    }

    #[leaf]
    #[named]
    fn split(
        thread: &Thread,
        this: &Value,
        sep: Maybe<Data>,
        maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let bytes = as_bytes(thread, this)?;
        Ok(match &sep {
            Some(sep) => all_like(this, bytes.splitn_str(limit(maxsplit) + 1, separator(sep)?)),
            None => all_like(this, words(&bytes, limit(maxsplit))),
        })
    }

    #[leaf]
    #[named]
    fn rsplit(
        thread: &Thread,
        this: &Value,
        sep: Maybe<Data>,
        maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let mirror = |bytes: &[u8]| bytes.iter().rev().copied().collect::<Vec<_>>();
        let parts = Self::split(
            thread,
            &mirror(&as_bytes(thread, this)?).into(),
            sep.map(|sep| mirror(&sep).into()),
            maxsplit,
        )?;
        parts
            .iter()
            .rev()
            .map(|part| Ok(like(this, mirror(&as_bytes(thread, part)?))))
            .collect()
    }

    #[leaf]
    fn splitlines(
        thread: &Thread,
        this: &Value,
        #[named] keepends: Option<bool>,
    ) -> PyResult<Vec<Value>> {
        let (bytes, mut lines) = (as_bytes(thread, this)?, Vec::new());
        let mut rest = &*bytes;
        while !rest.is_empty() {
            let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let next = rest
                .len()
                .min(end + 1 + usize::from(rest[end..].starts_with(b"\r\n")));
            lines.push(like(
                this,
                &rest[..if keepends == Some(true) { next } else { end }],
            ));
            rest = &rest[next..];
        }
        Ok(lines)
    }

    #[leaf]
    fn partition(thread: &Thread, this: &Value, sep: Data) -> PyResult<Ref<Tuple>> {
        let bytes = as_bytes(thread, this)?;
        Ok(Tuple::new(all_like(
            this,
            bytes
                .split_once_str(separator(&sep)?)
                .map_or([&*bytes, &[], &[]], |(a, b)| [a, &sep, b]),
        )))
    }

    #[leaf]
    fn rpartition(thread: &Thread, this: &Value, sep: Data) -> PyResult<Ref<Tuple>> {
        let bytes = as_bytes(thread, this)?;
        Ok(Tuple::new(all_like(
            this,
            bytes
                .rsplit_once_str(separator(&sep)?)
                .map_or([&[], &[], &*bytes], |(a, b)| [a, &sep, b]),
        )))
    }

    #[leaf]
    fn translate(
        thread: &Thread,
        this: &Value,
        table: &Value,
        #[named] delete: Option<Data>,
    ) -> PyResult {
        let table = table
            .given()
            .map_or(Ok((0..=u8::MAX).collect()), |table| as_bytes(thread, table))?;
        let Ok(table) = <&[u8; 256]>::try_from(&*table) else {
            raise!(ValueError, "translation table must be 256 characters long")
        };
        let deleted = delete.unwrap_or_default();
        changed(thread, this, |bytes| {
            bytes
                .iter()
                .filter(|byte| !deleted.contains(byte))
                .map(|&byte| table[usize::from(byte)])
                .collect()
        })
    }

    #[staticmethod]
    fn maketrans(from: Data, to: Data) -> PyResult<Vec<u8>> {
        if from.len() != to.len() {
            raise!(ValueError, "maketrans arguments must have same length");
        }
        Ok((0..=u8::MAX)
            .map(|byte| memchr::memrchr(byte, &from).map_or(byte, |at| to[at]))
            .collect())
    }

    fn ljust(thread: &Thread, this: &Value, width: i64, fill: Option<Data>) -> PyResult {
        justified(thread, this, width, fill, '<')
    }
    fn rjust(thread: &Thread, this: &Value, width: i64, fill: Option<Data>) -> PyResult {
        justified(thread, this, width, fill, '>')
    }
    fn center(thread: &Thread, this: &Value, width: i64, fill: Option<Data>) -> PyResult {
        justified(thread, this, width, fill, '^')
    }
    fn zfill(thread: &Thread, this: &Value, width: i64) -> PyResult {
        Ok(like(
            this,
            to_latin1(&Str::new(codec::from_latin1(&as_bytes(thread, this)?)).zfill(width)?),
        ))
    }
    fn expandtabs(thread: &Thread, this: &Value, #[named] tabsize: Option<i32>) -> PyResult {
        Ok(like(
            this,
            to_latin1(&Str::new(codec::from_latin1(&as_bytes(thread, this)?)).expandtabs(tabsize)?),
        ))
    }
    #[leaf]
    fn lower(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, <[u8]>::to_ascii_lowercase)
    }
    #[leaf]
    fn upper(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, <[u8]>::to_ascii_uppercase)
    }
    fn title(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, titled)
    }
    fn swapcase(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, |bytes| {
            recased(bytes, |byte, _| byte.is_ascii_lowercase())
        })
    }
    fn capitalize(thread: &Thread, this: &Value) -> PyResult {
        changed(thread, this, |bytes| {
            recased(bytes, |_, before| before.is_none())
        })
    }
    #[leaf]
    fn isalpha(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, u8::is_ascii_alphabetic)
    }
    #[leaf]
    fn isalnum(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, u8::is_ascii_alphanumeric)
    }
    #[leaf]
    fn isdigit(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, u8::is_ascii_digit)
    }
    #[leaf]
    fn isspace(thread: &Thread, this: &Value) -> PyResult<bool> {
        is_all(thread, this, is_space)
    }
    #[leaf]
    fn isascii(thread: &Thread, this: &Value) -> PyResult<bool> {
        Ok(as_bytes(thread, this)?.is_ascii())
    }
    fn islower(thread: &Thread, this: &Value) -> PyResult<bool> {
        as_bytes(thread, this).map(|bytes| {
            bytes.iter().any(u8::is_ascii_lowercase) && !bytes.iter().any(u8::is_ascii_uppercase)
        })
    }
    fn isupper(thread: &Thread, this: &Value) -> PyResult<bool> {
        as_bytes(thread, this).map(|bytes| {
            bytes.iter().any(u8::is_ascii_uppercase) && !bytes.iter().any(u8::is_ascii_lowercase)
        })
    }
    fn istitle(thread: &Thread, this: &Value) -> PyResult<bool> {
        as_bytes(thread, this)
            .map(|bytes| bytes.iter().any(u8::is_ascii_alphabetic) && titled(&bytes) == *bytes)
    }
}

macro_rules! comparisons {
    ($($name:ident $op:ident)*) => {
        #[natives]
        impl BytesOrder {
            $(#[leaf] fn $name(thread: &Thread, this: &Value, other: &Value) -> PyResult {
                let applies = other.downcast::<Bytes>().is_some() || this.downcast::<ByteArray>().is_some();
                let Some(other) = as_bytes(thread, other).ok().filter(|_| applies) else { return Ok(Value::NOT_IMPLEMENTED) };
                Ok(protocol::satisfies(CompareOp::$op, as_bytes(thread, this)?.partial_cmp(&other)).into())
            })*
        }
    };
}

comparisons!(__lt__ Lt __le__ Le __eq__ Eq __ne__ Ne __gt__ Gt __ge__ Ge);

#[natives]
impl Bytes {
    #[leaf]
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        source: Option<&Value>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult {
        let convertible = source.filter(|_| encoding.or(errors).is_none());
        let bytes = match convertible
            .map(|source| protocol::call_special(thread, source, intern!("__bytes__"), &[]))
            .transpose()?
            .flatten()
        {
            Some(own) if own.downcast::<Self>().is_none() => {
                raise!(
                    TypeError,
                    "__bytes__ returned non-bytes (type {})",
                    own.type_name()
                )
            }
            Some(own) if class.is_exact() => return Ok(own),
            Some(own) => as_bytes(thread, &own)?.into(),
            None => gather(thread, "bytes", source, encoding, errors)?,
        };
        Ok(class.make(Self(bytes)).into())
    }

    #[leaf]
    pub(crate) fn __hash__(&self) -> i64 {
        protocol::bytes_hash(&self.0) as i64
    }

    #[leaf]
    fn __bytes__(this: &Obj<Self>) -> Value {
        if this.view().class().is_built_in {
            this.into()
        } else {
            this.0.clone().into()
        }
    }
    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.clone(),)
    }
}
