//! The classes of characters, and the ways of ignoring case.

use minipy_vm::types::CodePoint;
use minipy_vm::unicode::{self, Case};

/// Whose letters, digits and spaces count. The locale is taken to be ASCII.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alphabet {
    Ascii,
    Unicode,
}

impl Alphabet {
    #[inline]
    pub fn lower(self, point: u32) -> u32 {
        self.in_case(Case::Lower, point)
    }

    #[inline]
    pub fn upper(self, point: u32) -> u32 {
        self.in_case(Case::Upper, point)
    }

    pub fn is_cased(self, point: u32) -> bool {
        self.lower(point) != point || self.upper(point) != point
    }

    #[inline]
    pub fn is_word(self, point: u32) -> bool {
        point == u32::from('_') || self.member(point).is_some_and(unicode::is_alphanumeric)
    }

    #[inline]
    fn in_case(self, case: Case, point: u32) -> u32 {
        self.member(point)
            .map_or(point, |it| case.first_of(it).into())
    }

    #[inline]
    fn member(self, point: u32) -> Option<CodePoint> {
        CodePoint::new(point).filter(|it| it.is_ascii() || self == Self::Unicode)
    }
}

const DIGIT: u32 = 0;
const SPACE: u32 = 2;
const WORD: u32 = 4;
const LINE_BREAK: u32 = 6;
const LOCALE_WORD: u32 = 8;
const UNICODE_DIGIT: u32 = 10;
const UNICODE_SPACE: u32 = 12;
const UNICODE_WORD: u32 = 14;
const UNICODE_LINE_BREAK: u32 = 16;
/// Each category is followed by its opposite.
const OPPOSITE: u32 = 1;

pub fn is_in_category(category: u32, point: u32) -> bool {
    let character = CodePoint::new(point).unwrap_or_default();
    let is_member = match category & !OPPOSITE {
        DIGIT => matches!(character.to_ascii(), Some(b'0'..=b'9')),
        SPACE => matches!(character.to_ascii(), Some(b' ' | b'\t'..=b'\r')),
        WORD | LOCALE_WORD => Alphabet::Ascii.is_word(point),
        LINE_BREAK => character == '\n',
        UNICODE_DIGIT => unicode::is_decimal(character),
        UNICODE_SPACE => unicode::is_space(character),
        UNICODE_WORD => Alphabet::Unicode.is_word(point),
        UNICODE_LINE_BREAK => unicode::is_line_break(character),
        _ => false,
    };
    is_member != (category & OPPOSITE != 0)
}
