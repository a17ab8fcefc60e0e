//! Bytes as hexadecimal digits, and back.

use super::convert::{buffer_of, has_buffer};
use super::layout::is_space;
use crate::heap::ensure_room;
use crate::prelude::*;

const NOT_ASCII: &str = "sep must be ASCII.";

/// The `sep` of `hex`, which is one character of Latin-1.
pub fn hex_separator(thread: &mut Thread, separator: &Value) -> PyResult<u8> {
    if protocol::length(thread, separator)? != 1 {
        raise!(ValueError, "sep must be length 1.");
    }
    let byte = match (separator.downcast::<Str>(), separator.downcast::<Bytes>()) {
        (Some(text), _) => text.first().and_then(|it| u32::from(it).try_into().ok()),
        (_, Some(bytes)) => bytes.0.first().copied(),
        _ => raise!(TypeError, "sep must be str or bytes."),
    };
    byte.ok_or_else(|| Exc::ValueError.error(NOT_ASCII))
}

/// Two digits for each byte. A separator goes between groups of `group` bytes, which are counted from
/// the end, or from the start if that is negative.
pub fn spell_hex(bytes: &[u8], separator: Option<u8>, group: Option<i32>) -> PyResult<Vec<u8>> {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";

    let group = group.unwrap_or(1);
    ensure_room(2 * bytes.len())?;
    let mut text = Vec::with_capacity(2 * bytes.len());
    for (index, &byte) in bytes.iter().enumerate() {
        let counted = if group < 0 {
            index
        } else {
            bytes.len() - index
        };
        if let Some(separator) = separator
            && index > 0
            && counted.is_multiple_of(group.unsigned_abs() as usize)
        {
            text.push(separator);
        }
        text.extend([byte >> 4, byte & 0xF].map(|digit| DIGITS[usize::from(digit)]));
    }
    Ok(text)
}

/// The `hex` method of any bytes-like object.
pub fn to_hex(
    thread: &mut Thread,
    source: &Value,
    separator: Option<&Value>,
    group: Option<i32>,
) -> PyResult<String> {
    let _lease = Lease::new(source);
    let separator = separator.map(|it| hex_separator(thread, it)).transpose()?;
    if separator.is_some_and(|byte| !byte.is_ascii()) {
        return Err(Exc::ValueError.error(NOT_ASCII));
    }
    let text = spell_hex(&as_bytes(thread, source)?, separator, group)?;
    Ok(String::from_utf8(text).expect("it is ASCII"))
}

pub fn from_hex(thread: &mut Thread, source: &Value) -> PyResult<Vec<u8>> {
    if let Some(text) = source.downcast::<Str>() {
        return match text.bytes().position(|byte| !byte.is_ascii()) {
            Some(at) => Err(bad_digit(at)),
            None => parse(text.as_bytes()),
        };
    }
    if !has_buffer(thread, source) {
        raise!(
            TypeError,
            "fromhex() argument must be str or bytes-like, not {}",
            source.type_name()
        );
    }
    let lender = buffer_of(thread, source)?;
    parse(&as_bytes(thread, &lender)?)
}

fn bad_digit(at: usize) -> PyErr {
    Exc::ValueError.error(format!(
        "non-hexadecimal number found in fromhex() arg at position {at}"
    ))
}

fn parse(text: &[u8]) -> PyResult<Vec<u8>> {
    let digit = |at: usize| {
        let Some(&byte) = text.get(at) else {
            raise!(
                ValueError,
                "fromhex() arg must contain an even number of hexadecimal digits"
            );
        };
        let digit = char::from(byte).to_digit(16).ok_or_else(|| bad_digit(at))?;
        Ok(digit as u8)
    };

    let mut bytes = Vec::with_capacity(text.len() / 2);
    let mut at = 0;
    while let Some(spaces) = text[at..].iter().position(|byte| !is_space(byte)) {
        at += spaces;
        bytes.push(digit(at)? << 4 | digit(at + 1)?);
        at += 2;
    }
    Ok(bytes)
}
