//! One character of a `str`, and its spelling in generalized UTF-8.

use std::fmt::{self, Write};

use crate::prelude::*;

/// Any number up to U+10FFFF. Unlike a `char`, it may be a surrogate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodePoint(u32);

const FIRST_HIGH_SURROGATE: u32 = 0xD800;
const FIRST_LOW_SURROGATE: u32 = 0xDC00;
const SURROGATES_END: u32 = 0xE000;
const FIRST_ASTRAL: u32 = 0x1_0000;

impl CodePoint {
    #[inline]
    pub fn new(number: u32) -> Option<Self> {
        (number <= u32::from(char::MAX)).then_some(Self(number))
    }

    /// `None` for a surrogate.
    #[inline]
    pub fn to_char(self) -> Option<char> {
        char::from_u32(self.0)
    }

    #[inline]
    pub fn to_ascii(self) -> Option<u8> {
        u8::try_from(self.0).ok().filter(u8::is_ascii)
    }

    #[inline]
    pub fn is_ascii(self) -> bool {
        self.0 < 0x80
    }

    #[inline]
    pub fn is_surrogate(self) -> bool {
        (FIRST_HIGH_SURROGATE..SURROGATES_END).contains(&self.0)
    }

    /// Whether it is a surrogate of the kind that comes first in a pair.
    #[inline]
    pub fn is_high_surrogate(self) -> bool {
        (FIRST_HIGH_SURROGATE..FIRST_LOW_SURROGATE).contains(&self.0)
    }

    /// The character that this and `low` stand for in UTF-16, if they are a pair.
    #[inline]
    pub fn paired_with(self, low: Self) -> Option<Self> {
        if !self.is_high_surrogate() || !(FIRST_LOW_SURROGATE..SURROGATES_END).contains(&low.0) {
            return None;
        }
        let bits = (self.0 - FIRST_HIGH_SURROGATE) << 10 | (low.0 - FIRST_LOW_SURROGATE);
        Some(Self(FIRST_ASTRAL + bits))
    }

    /// Its one or two units of UTF-16. A surrogate is its own unit.
    #[inline]
    pub fn utf16_units(self) -> impl Iterator<Item = u16> {
        let (first, second) = match self.0.checked_sub(FIRST_ASTRAL) {
            None => (self.0, None),
            Some(bits) => (
                FIRST_HIGH_SURROGATE + (bits >> 10),
                Some(FIRST_LOW_SURROGATE + (bits & 0x3FF)),
            ),
        };
        std::iter::once(first).chain(second).map(|unit| unit as u16)
    }

    /// How many bytes it takes in a [`Text`].
    #[inline]
    pub fn size(self) -> usize {
        match self.0 {
            ..0x80 => 1,
            0x80..0x800 => 2,
            0x800..FIRST_ASTRAL => 3,
            _ => 4,
        }
    }

    /// Its spelling, in the first [`Self::size`] bytes.
    #[inline]
    pub(super) fn padded_bytes(self) -> [u8; 4] {
        let first = |marker: u8, shift: u32| marker | (self.0 >> shift) as u8;
        let next = |shift: u32| 0x80 | (self.0 >> shift) as u8 & 0x3F;
        match self.size() {
            1 => [first(0, 0), 0, 0, 0],
            2 => [first(0xC0, 6), next(0), 0, 0],
            3 => [first(0xE0, 12), next(6), next(0), 0],
            _ => [first(0xF0, 18), next(12), next(6), next(0)],
        }
    }

    /// The character at the start of some of a [`Text`]'s bytes, and its size.
    #[inline(always)]
    pub fn first_in(bytes: &[u8]) -> Option<(Self, usize)> {
        let bits = |byte: u8, count: u32| u32::from(byte) & ((1 << count) - 1);
        let (number, size) = match *bytes {
            [only @ ..0x80, ..] => return Some((Self(only.into()), 1)),
            [a @ ..0xE0, b, ..] => (bits(a, 5) << 6 | bits(b, 6), 2),
            [a @ ..0xF0, b, c, ..] => (bits(a, 4) << 12 | bits(b, 6) << 6 | bits(c, 6), 3),
            [a, b, c, d, ..] => {
                let high = bits(a, 3) << 18 | bits(b, 6) << 12;
                (high | bits(c, 6) << 6 | bits(d, 6), 4)
            }
            _ => return None,
        };
        Some((Self::new(number)?, size))
    }

    /// Whether this byte of a [`Text`] is the first of a character's.
    #[inline(always)]
    pub fn starts_at(byte: u8) -> bool {
        byte.cast_signed() >= -0x40
    }

    /// The shortest of `\xe9`, `\u20ac` and `\U0001f40d` that can spell it.
    pub fn escaped(self) -> impl fmt::Display {
        fmt::from_fn(move |f| self.escape().try_for_each(|byte| f.write_char(byte.into())))
    }

    /// The bytes of [`Self::escaped`].
    #[inline]
    pub fn escape(self) -> impl Iterator<Item = u8> {
        let (letter, digits) = match self.0 {
            ..0x100 => (b'x', 2),
            0x100..FIRST_ASTRAL => (b'u', 4),
            _ => (b'U', 8),
        };
        (0..2 + digits).map(move |place| match place {
            0 => b'\\',
            1 => letter,
            _ => b"0123456789abcdef"[(self.0 >> (4 * (digits + 1 - place))) as usize & 0xF],
        })
    }
}

macro_rules! from_narrower {
    ($($source:ty),*) => {$(
        impl From<$source> for CodePoint {
            #[inline(always)]
            fn from(narrower: $source) -> Self {
                Self(narrower.into())
            }
        }
    )*};
}

from_narrower!(u8, u16, char);

impl From<CodePoint> for u32 {
    #[inline(always)]
    fn from(point: CodePoint) -> Self {
        point.0
    }
}

impl PartialEq<char> for CodePoint {
    #[inline(always)]
    fn eq(&self, other: &char) -> bool {
        self.0 == u32::from(*other)
    }
}

impl fmt::Display for CodePoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spelled().as_ref().fmt(f)
    }
}

/// The characters of a [`Text`].
#[derive(Clone)]
pub struct CodePoints<'a>(&'a [u8]);

impl Text {
    #[inline]
    pub fn code_points(&self) -> CodePoints<'_> {
        CodePoints(self.as_bytes())
    }
}

impl Iterator for CodePoints<'_> {
    type Item = CodePoint;

    #[inline(always)]
    fn next(&mut self) -> Option<CodePoint> {
        let (point, size) = CodePoint::first_in(self.0)?;
        self.0 = &self.0[size..];
        Some(point)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(4), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for CodePoints<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<CodePoint> {
        let mut bytes = self.0.iter().copied();
        let (rest, last) = self.0.split_at(bytes.rposition(CodePoint::starts_at)?);
        self.0 = rest;
        Some(CodePoint::first_in(last)?.0)
    }
}
