//! What kind of character something is, and its case, by Unicode 16.0.
//!
//! That is CPython 3.14's version. Rust's `char` has a later one, so ask it only about ASCII.

mod record;
#[rustfmt::skip]
mod tables;
mod trie;

use std::borrow::Cow;

use record::{Record, *};
pub use tables::VERSION;
pub use trie::Trie;

use crate::prelude::*;

#[inline]
fn record(character: CodePoint) -> &'static Record {
    &tables::RECORDS[tables::RECORD_NUMBERS.get(character)]
}

#[inline]
fn has_any(character: CodePoint, flags: u16) -> bool {
    record(character).flags & flags != 0
}

/// Each test has a form for ASCII, so that most programs never touch the tables.
macro_rules! tests {
    ($($(#[$doc:meta])* $name:ident: $flags:expr, [$ascii:pat];)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(character: CodePoint) -> bool {
            match character.to_ascii() {
                Some(byte) => matches!(byte, $ascii),
                None => has_any(character, $flags),
            }
        }
    )*};
}

tests! {
    is_letter: LETTER, [b'a'..=b'z' | b'A'..=b'Z'];
    is_alphanumeric: LETTER | NUMERIC, [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9'];
    /// Whether it can be part of a number in base ten.
    is_decimal: DECIMAL, [b'0'..=b'9'];
    /// As [`is_decimal`], and also such as `²`.
    is_digit: DIGIT, [b'0'..=b'9'];
    /// As [`is_digit`], and also such as `½`.
    is_numeric: NUMERIC, [b'0'..=b'9'];
    is_space: SPACE, [b'\t'..=b'\r' | b'\x1c'..=b' '];
    is_printable: PRINTABLE, [b' '..=b'~'];
    is_lower: LOWER, [b'a'..=b'z'];
    is_upper: UPPER, [b'A'..=b'Z'];
    is_upper_or_title: UPPER | TITLE, [b'A'..=b'Z'];
    is_cased: LOWER | UPPER | TITLE, [b'a'..=b'z' | b'A'..=b'Z'];
    is_case_ignorable: CASE_IGNORABLE, [b'\'' | b'.' | b':' | b'^' | b'`'];
    starts_identifier: IDENTIFIER_START, [b'a'..=b'z' | b'A'..=b'Z' | b'_'];
    continues_identifier: IDENTIFIER_REST, [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_'];
}

#[inline]
pub fn is_line_break(character: CodePoint) -> bool {
    matches!(
        u32::from(character),
        0x0A..=0x0D | 0x1C..=0x1E | 0x85 | 0x2028 | 0x2029
    )
}

pub fn digit_value(character: CodePoint) -> Option<u8> {
    is_digit(character).then(|| record(character).digit)
}

#[inline]
pub fn decimal_value(character: CodePoint) -> Option<u8> {
    match character.to_ascii() {
        Some(byte) => byte.is_ascii_digit().then(|| byte - b'0'),
        None => is_decimal(character).then(|| record(character).digit),
    }
}

/// A number's text without the space around it, and with ASCII digits. What else is beyond ASCII
/// becomes `?`, which no number has.
pub(crate) fn plain_numeral(text: &str) -> Cow<'_, str> {
    // The separators of files and records are white space to `str`, but not around a number.
    let text = text.trim_matches(|it: char| is_space(it.into()) && !matches!(it, '\x1c'..='\x1f'));
    if text.is_ascii() {
        return text.into();
    }
    let plain = |character: CodePoint| match decimal_value(character) {
        Some(digit) => b'0' + digit,
        None if character.to_ascii().is_none() && is_space(character) => b' ',
        None => character.to_ascii().unwrap_or(b'?'),
    };
    let characters = Text::new(text).code_points();
    characters.map(plain).map(char::from).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
    Title,
    Folded,
}

impl Case {
    /// The one to three characters that this one becomes, whatever its neighbours are.
    #[inline(always)]
    fn mapping(self, character: CodePoint) -> (CodePoint, &'static [char]) {
        if let Some(byte) = character.to_ascii() {
            return (self.of_ascii(byte).into(), &[]);
        }
        let record = record(character);
        let entry = record.cases[self as usize];
        if record.flags & EXPANDS != 0 {
            let [first, rest @ ..] = &tables::EXPANSIONS[entry as usize];
            let count = rest.iter().take_while(|&&more| more != '\0').count();
            return ((*first).into(), &rest[..count]);
        }
        let counterpart = CodePoint::new(u32::from(character).wrapping_add_signed(entry));
        (counterpart.unwrap_or(character), &[])
    }

    #[inline(always)]
    pub fn of_ascii(self, byte: u8) -> u8 {
        match self {
            Self::Lower | Self::Folded => byte.to_ascii_lowercase(),
            Self::Upper | Self::Title => byte.to_ascii_uppercase(),
        }
    }

    /// The first of the characters that this one becomes.
    #[inline]
    pub fn first_of(self, character: CodePoint) -> CodePoint {
        self.mapping(character).0
    }

    #[inline(always)]
    pub fn push(self, text: &mut TextBuf, character: CodePoint) {
        if let Some(byte) = character.to_ascii() {
            return text.push(self.of_ascii(byte) & 0x7F);
        }
        let (first, rest) = self.mapping(character);
        text.push(first);
        for &more in rest {
            text.push(more);
        }
    }
}
