//! Cutting a string into words and lines, and trimming it.

use std::ops::Range;

use super::search::Ends;
use crate::heap::pool;
use crate::prelude::*;
use crate::unicode::{is_line_break, is_space};

/// The runs between white space, from the first. After `most` of them, the rest is one more.
#[inline]
pub fn words(text: &Str, most: usize) -> Vec<Value> {
    let mut words = pool::vector(4);
    if text.is_narrow() && most == usize::MAX {
        let mut start = 0;
        for word in text.as_bytes().split(|&byte| is_ascii_space(byte)) {
            if !word.is_empty() {
                pool::push(&mut words, text.part(start..start + word.len()));
            }
            start += word.len() + 1;
        }
        return words;
    }

    let mut rest = text.trim_start_matches(is_space);
    while !rest.is_empty() {
        let after = if words.len() < most {
            rest.trim_start_matches(|character| !is_space(character))
        } else {
            Text::EMPTY
        };
        let start = text.len() - rest.len();
        pool::push(&mut words, text.part(start..text.len() - after.len()));
        rest = after.trim_start_matches(is_space);
    }
    words
}

#[inline(always)]
fn is_ascii_space(byte: u8) -> bool {
    static IS_SPACE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < table.len() {
            table[byte] = matches!(byte as u8, b'\t'..=b'\r' | b'\x1c'..=b' ');
            byte += 1;
        }
        table
    };
    IS_SPACE[usize::from(byte)]
}

/// The runs between white space, from the last. After `most` of them, the rest is one more.
pub fn words_backward(text: &Str, most: usize) -> Vec<Value> {
    let mut words = pool::vector(4);
    if text.is_narrow() && most == usize::MAX {
        words = self::words(text, most);
        words.reverse();
        return words;
    }
    let mut rest = text.trim_end_matches(is_space);
    while !rest.is_empty() {
        let before = if words.len() < most {
            rest.trim_end_matches(|character| !is_space(character))
        } else {
            Text::EMPTY
        };
        pool::push(&mut words, text.part(before.len()..rest.len()));
        rest = before.trim_end_matches(is_space);
    }
    words
}

pub fn lines(text: &Str, keeps_ends: bool) -> Vec<Value> {
    let mut lines = pool::vector(4);
    let mut start = 0;
    while start < text.len() {
        let ending = next_line_break(text.as_bytes(), start);
        let end = if keeps_ends { ending.end } else { ending.start };
        lines.push(text.part(start..end));
        start = ending.end;
    }
    lines
}

/// It is empty at the end of the text.
fn next_line_break(bytes: &[u8], mut at: usize) -> Range<usize> {
    // U+0085 starts with the first of these, and U+2028 and U+2029 with the second.
    let may_break = |&byte: &u8| matches!(byte, ..b' ' | 0xC2 | 0xE2);
    while let Some(distance) = bytes[at..].iter().position(may_break) {
        at += distance;
        match CodePoint::first_in(&bytes[at..]) {
            _ if bytes[at..].starts_with(b"\r\n") => return at..at + 2,
            Some((character, size)) if is_line_break(character) => return at..at + size,
            _ => at += 1,
        }
    }
    bytes.len()..bytes.len()
}

/// The bytes that are left without these characters, or else without white space, at the ends.
#[inline(always)]
pub fn trim(text: &Str, characters: Option<&Text>, ends: Ends) -> Range<usize> {
    if text.is_narrow() {
        return match characters {
            None => ends.trim(text.as_bytes(), is_ascii_space),
            Some(characters) => ends.trim(text.as_bytes(), |byte| {
                characters.bytes().any(|it| it == byte)
            }),
        };
    }

    let is_stripped = |character| match characters {
        None => is_space(character),
        Some(characters) => characters.code_points().any(|it| it == character),
    };

    let mut rest = text.as_text();
    if ends != Ends::Right {
        rest = rest.trim_start_matches(is_stripped);
    }
    let start = text.len() - rest.len();
    if ends != Ends::Left {
        rest = rest.trim_end_matches(is_stripped);
    }
    start..start + rest.len()
}
