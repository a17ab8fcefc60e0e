//! Bytes taken as ASCII text: words, lines, case and padding.

use std::ops::Range;

use crate::prelude::*;
use crate::types::string::search::{Ends, Placement, TabStops};

pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// What is left without these bytes, or else without white space, at the ends.
pub fn trim(bytes: &[u8], unwanted: Option<&[u8]>, ends: Ends) -> Range<usize> {
    match unwanted {
        Some(unwanted) => ends.trim(bytes, |byte| unwanted.contains(&byte)),
        None => ends.trim(bytes, |byte| is_space(&byte)),
    }
}

/// Visits the runs between white space, from the first. After `most` of them, the rest is one more.
pub fn each_word(mut rest: &[u8], most: usize, mut visit: impl FnMut(&[u8])) {
    for count in 0.. {
        rest = &rest[trim(rest, None, Ends::Left)];
        if rest.is_empty() {
            break;
        }
        let space = rest.iter().position(is_space).filter(|_| count < most);
        let (word, after) = rest.split_at(space.unwrap_or(rest.len()));
        visit(word);
        rest = after;
    }
}

/// Visits the runs between white space, from the last. After `most` of them, the rest is one more.
pub fn each_word_backward(mut rest: &[u8], most: usize, mut visit: impl FnMut(&[u8])) {
    for count in 0.. {
        rest = &rest[trim(rest, None, Ends::Right)];
        if rest.is_empty() {
            break;
        }
        let space = rest.iter().rposition(is_space).filter(|_| count < most);
        let (before, word) = rest.split_at(space.map_or(0, |at| at + 1));
        visit(word);
        rest = before;
    }
}

pub fn each_line(mut rest: &[u8], keeps_ends: bool, mut visit: impl FnMut(&[u8])) {
    while !rest.is_empty() {
        let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let next = match rest[end..] {
            [] => end,
            [b'\r', b'\n', ..] => end + 2,
            _ => end + 1,
        };
        visit(&rest[..if keeps_ends { next } else { end }]);
        rest = &rest[next..];
    }
}

/// `is_upper` is given each byte and the one before it.
pub fn recased(bytes: &[u8], is_upper: impl Fn(u8, Option<u8>) -> bool) -> Vec<u8> {
    let mut changed = bytes.to_ascii_lowercase();
    let mut previous = None;
    for (&byte, new) in bytes.iter().zip(&mut changed) {
        if is_upper(byte, previous) {
            new.make_ascii_uppercase();
        }
        previous = Some(byte);
    }
    changed
}

pub fn titled(bytes: &[u8]) -> Vec<u8> {
    recased(bytes, |_, previous| {
        !previous.is_some_and(|byte| byte.is_ascii_alphabetic())
    })
}

pub fn padded(bytes: &[u8], width: i64, fill: u8, placement: Placement) -> PyResult<Vec<u8>> {
    let (before, after) = placement.margins(bytes.len(), width)?;
    let mut output = vec![fill; before + bytes.len() + after];
    output[before..][..bytes.len()].copy_from_slice(bytes);
    Ok(output)
}

pub fn zero_filled(bytes: &[u8], width: i64) -> PyResult<Vec<u8>> {
    let mut output = padded(bytes, width, b'0', Placement::Right)?;
    if let [b'+' | b'-', ..] = bytes {
        let sign = output.len() - bytes.len();
        output.swap(0, sign);
    }
    Ok(output)
}

pub fn without_tabs(bytes: &[u8], interval: Option<i32>) -> PyResult<Vec<u8>> {
    let mut stops = TabStops::new(bytes, interval)?;
    let mut output = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        match stops.advance(byte.into()) {
            Some(spaces) => output.resize(output.len() + spaces, b' '),
            None => output.push(byte),
        }
    }
    Ok(output)
}

/// A literal for these bytes. That of a `bytearray` escapes `'` even between double quotes.
pub fn literal(bytes: &[u8], escapes_every_apostrophe: bool) -> String {
    let has_only_single_quotes = bytes.contains(&b'\'') && !bytes.contains(&b'"');
    let quote = if has_only_single_quotes { '"' } else { '\'' };
    let keeps_apostrophes = has_only_single_quotes && !escapes_every_apostrophe;

    let mut text = String::with_capacity(bytes.len() + bytes.len() / 8 + 8);
    text.extend(['b', quote]);
    for &byte in bytes {
        let is_plain = matches!(byte, b' '..=b'~') && byte != b'\\';
        if is_plain && (byte != b'\'' || keeps_apostrophes) {
            text.push(byte.into());
        } else {
            text.extend(byte.escape_ascii().map(char::from));
        }
    }
    text.push(quote);
    text
}
