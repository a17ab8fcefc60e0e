//! The specification's numeric strings, read and written.

use dashu_int::UBig;
use minipy_vm::prelude::*;
use minipy_vm::unicode;
use smallvec::SmallVec;

use super::digits;
use super::number::{Kind, Number};

/// An exponent beyond this is read as this, which is out of any range and yet safe to add to.
const EXPONENT_LIMIT: i64 = 4_000_000_000_000_000_000;

/// A number as small as this is still written without an exponent.
pub const LEAST_PLAIN_EXPONENT: i64 = -6;

/// What a string may have beyond the specification's syntax. Any script's digits are always allowed.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Strict,
    /// Spaces around it, and underscores anywhere.
    Lenient,
}

#[inline]
pub fn parse(text: &Text, syntax: Syntax) -> Option<Number> {
    parse_ascii(text.as_bytes()).or_else(|| parse_ascii(&simplified(text, syntax)?))
}

fn simplified(text: &Text, syntax: Syntax) -> Option<Vec<u8>> {
    let is_lenient = syntax == Syntax::Lenient;
    let trimmed = text.trim_matches(|character| is_lenient && unicode::is_space(character));
    let kept = trimmed
        .code_points()
        .filter(|&character| !(is_lenient && character == CodePoint::from('_')));
    kept.map(|character| {
        character
            .to_ascii()
            .or_else(|| Some(b'0' + unicode::decimal_value(character)?))
    })
    .collect()
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (is_negative, unsigned) = split_sign(text);
    let (digits @ [_, ..], []) = split_digits(unsigned) else {
        return None;
    };
    let append = |size: i64, digit: &u8| {
        size.saturating_mul(10)
            .saturating_add((digit - b'0').into())
    };
    let size = digits.iter().fold(0, append);
    Some(limit_exponent(if is_negative { -size } else { size }))
}

pub fn limit_exponent(exponent: i64) -> i64 {
    exponent.clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT)
}

#[inline]
fn parse_ascii(text: &[u8]) -> Option<Number> {
    let (is_negative, unsigned) = split_sign(text);
    let (whole, rest) = split_digits(unsigned);
    let (fraction, rest) = rest
        .strip_prefix(b".")
        .map_or((&[][..], rest), split_digits);
    if whole.is_empty() && fraction.is_empty() {
        return parse_special(is_negative, &unsigned.to_ascii_lowercase());
    }
    let exponent = match rest {
        [] => 0,
        [b'e' | b'E', exponent @ ..] => parse_exponent(exponent)?,
        _ => return None,
    };
    Some(Number::new(
        is_negative,
        digits::parse([whole, fraction]),
        exponent - fraction.len() as i64,
    ))
}

fn parse_special(is_negative: bool, lowercase: &[u8]) -> Option<Number> {
    let (kind, payload) = match lowercase {
        b"inf" | b"infinity" => return Some(Number::infinity(is_negative)),
        [b'n', b'a', b'n', payload @ ..] => (Kind::QuietNan, payload),
        [b's', b'n', b'a', b'n', payload @ ..] => (Kind::SignalingNan, payload),
        _ => return None,
    };
    let is_valid = payload.iter().all(u8::is_ascii_digit);
    is_valid.then(|| Number::special(kind, is_negative, digits::parse([payload, &[]])))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Scientific,
    /// An exponent is a multiple of three.
    Engineering,
}

/// ASCII, which is usually short.
pub struct Spelling(SmallVec<[u8; 64]>);

impl From<Spelling> for Value {
    #[inline]
    fn from(spelling: Spelling) -> Self {
        Str::of_ascii(spelling.0.iter().copied())
    }
}

impl Spelling {
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    #[inline]
    fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    fn push_zeros(&mut self, count: i64) {
        self.0.extend(std::iter::repeat_n(b'0', count as usize));
    }

    /// Writes the digits with the point after this many of them, adding zeros to get there.
    #[inline]
    fn push_digits(&mut self, digits: &str, point: i64) {
        let length = digits.len() as i64;
        if point <= 0 {
            self.push("0.");
            self.push_zeros(-point);
            self.push(digits);
        } else if point >= length {
            self.push(digits);
            self.push_zeros(point - length);
        } else {
            let (whole, fraction) = digits.split_at(point as usize);
            self.push(whole);
            self.push(".");
            self.push(fraction);
        }
    }

    #[inline]
    fn push_finite(
        &mut self,
        digits: &str,
        exponent: i64,
        notation: Notation,
        uses_capitals: bool,
    ) {
        let plain_point = exponent + digits.len() as i64;
        let point = match notation {
            _ if exponent <= 0 && plain_point > LEAST_PLAIN_EXPONENT => plain_point,
            Notation::Scientific => 1,
            Notation::Engineering if digits == "0" => (plain_point + 1).rem_euclid(3) - 1,
            Notation::Engineering => (plain_point - 1).rem_euclid(3) + 1,
        };
        self.push_digits(digits, point);
        if point != plain_point {
            self.push(if uses_capitals { "E" } else { "e" });
            self.push(if plain_point > point { "+" } else { "" });
            self.push(itoa::Buffer::new().format(plain_point - point));
        }
    }
}

#[inline]
pub fn spell(number: &Number, notation: Notation, uses_capitals: bool) -> Spelling {
    let mut text = Spelling(SmallVec::new());
    if number.is_negative {
        text.push("-");
    }
    let name = match number.kind {
        Kind::Finite => {
            digits::with_text(&number.coefficient, |digits| {
                text.push_finite(digits, number.exponent, notation, uses_capitals)
            });
            return text;
        }
        Kind::Infinite => "Infinity",
        Kind::QuietNan => "NaN",
        Kind::SignalingNan => "sNaN",
    };
    text.push(name);
    if number.coefficient != UBig::ZERO {
        digits::with_text(&number.coefficient, |payload| text.push(payload));
    }
    text
}
