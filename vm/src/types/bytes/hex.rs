//! Bytes as hexadecimal digits, and back.

use hex_simd::AsciiCase;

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

    ensure_room(3 * bytes.len())?;
    let group = group.unwrap_or(1);
    let size = group.unsigned_abs() as usize;
    let Some(separator) = separator.filter(|_| (1..bytes.len()).contains(&size)) else {
        return Ok(hex_simd::encode_type(bytes, AsciiCase::Lower));
    };

    let mut text = vec![separator; 2 * bytes.len() + (bytes.len() - 1) / size];
    let mut left_in_group = if group < 0 {
        size
    } else {
        (bytes.len() - 1) % size + 1
    };
    let mut at = 0;
    for &byte in bytes {
        if left_in_group == 0 {
            left_in_group = size;
            at += 1;
        }
        let digits = [byte >> 4, byte & 0xF].map(|digit| DIGITS[usize::from(digit)]);
        text[at..at + 2].copy_from_slice(&digits);
        left_in_group -= 1;
        at += 2;
    }
    Ok(text)
}

/// The bytes that these digits stand for, if they are nothing but pairs of digits.
pub fn read_hex(digits: &[u8]) -> Option<Vec<u8>> {
    hex_simd::decode_to_vec(digits).ok()
}

/// The `hex` method of any bytes-like object.
pub fn to_hex(
    thread: &mut Thread,
    source: &Value,
    separator: Option<&Value>,
    group: Option<i32>,
) -> PyResult<Ref<Str>> {
    let _lease = Lease::new(source);
    let separator = separator.map(|it| hex_separator(thread, it)).transpose()?;
    if separator.is_some_and(|byte| !byte.is_ascii()) {
        return Err(Exc::ValueError.error(NOT_ASCII));
    }
    let text = spell_hex(&as_bytes(thread, source)?, separator, group)?;
    Ok(Str::from_ascii(text).expect("it is ASCII"))
}

pub fn from_hex(thread: &mut Thread, source: &Value) -> PyResult<Vec<u8>> {
    if let Some(text) = source.downcast::<Str>() {
        if text.is_narrow() {
            return parse(text.as_bytes());
        }
        return Err(bad_digit(text.bytes().take_while(u8::is_ascii).count()));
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
    if let Some(bytes) = read_hex(text) {
        return Ok(bytes);
    }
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
