//! Formatting floats and complex numbers.

use std::borrow::Cow;

use super::spec::{Align, Spec};
use crate::prelude::*;

/// A double's digits are all zero past this many.
const EXACT_DIGITS: usize = 1100;
const USUAL_PRECISION: usize = 6;

/// The shortest text that reads back as this float. Of two that are as near, `zmij` picks the even
/// one as CPython does, and Rust's own formatting does not.
#[inline]
pub fn with_float_repr<R>(float: f64, take: impl FnOnce(&str) -> R) -> R {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(float);
    if float == 0.0 || (1e-4..1e15).contains(&float.abs()) {
        take(text)
    } else {
        take(&respelled(float, text))
    }
}

pub fn float_repr(float: f64) -> String {
    with_float_repr(float, str::to_owned)
}

pub fn push_float_repr(text: &mut TextBuf, float: f64) {
    with_float_repr(float, |digits| text.push_text(digits));
}

/// Python's way of writing what `zmij` has written for a very large or very small float.
fn respelled(float: f64, text: &str) -> String {
    if float.is_nan() {
        return "nan".into();
    }
    if text.contains('e') {
        let (digits, exponent) = split_exponent(text);
        return with_exponent(digits.into(), exponent);
    }
    // Python turns to exponents one decade sooner.
    if float.abs() < 1e-4
        && let Some((sign, digits)) = text.split_once("0.0000")
    {
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        return format!("{sign}{first}{point}{rest}e-05");
    }
    text.into()
}

/// `magnitude * 10 ** places`, rounded to even, if a few words are enough to work that out.
pub fn scale(magnitude: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = protocol::number::decompose(magnitude);
    if exponent >= 0 {
        return None;
    }
    let shift = exponent.unsigned_abs().min(u128::BITS - 1);
    let power = 10u64.checked_pow(places.try_into().ok()?)?;
    let exact = u128::from(mantissa as u64) * u128::from(power);

    let just_under_half = (1 << (shift - 1)) - 1;
    let is_odd = exact >> shift & 1;
    u64::try_from((exact + just_under_half + is_odd) >> shift).ok()
}

/// The first digit and `precision` more, rounded, and the first's exponent, if [`scale`] can tell.
fn leading_digits(magnitude: f64, precision: usize) -> Option<(u64, i32)> {
    let least = 10u64.checked_pow(precision.try_into().ok()?)?;
    let exponent = magnitude.log10().floor() as i32;
    let places = (precision as i64 - i64::from(exponent)).try_into().ok()?;
    let scaled = scale(magnitude, places)?;
    // At either end, the logarithm or the rounding may have crossed a power of ten.
    (least < scaled && scaled / 10 < least).then_some((scaled, exponent))
}

fn with_exponent(mut digits: String, exponent: i32) -> String {
    digits.push_str(if exponent < 0 { "e-" } else { "e+" });
    if exponent.abs() < 10 {
        digits.push('0');
    }
    digits + itoa::Buffer::new().format(exponent.abs())
}

fn split_exponent(text: &str) -> (&str, i32) {
    let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
    (digits, exponent.parse().expect("Rust printed it"))
}

fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        digits
    }
}

impl Spec {
    pub fn float(self, float: f64) -> TextBuf {
        self.signed(float, &self.unsigned(float.abs()))
    }

    /// The digits of a magnitude, neither grouped nor padded.
    fn unsigned(self, mut magnitude: f64) -> String {
        let letter = self.letter();
        let precision = self.precision.unwrap_or(USUAL_PRECISION);
        if letter == Some(b'%') {
            magnitude *= 100.0;
        }

        let mut text = match letter {
            _ if !magnitude.is_finite() => float_repr(magnitude),
            Some(b'f' | b'F' | b'%') => self.fixed(magnitude, precision),
            Some(b'e' | b'E') => {
                let (digits, exponent) = self.scientific(magnitude, precision);
                with_exponent(digits, exponent)
            }
            None if self.precision.is_none() => self.shortest(magnitude),
            _ => self.general(magnitude, precision.max(1)),
        };
        match letter {
            Some(b'%') => text.push('%'),
            Some(b'E' | b'F' | b'G') => text.make_ascii_uppercase(),
            _ => {}
        }
        text
    }

    /// Signs, groups and pads the text of a float's magnitude.
    fn signed(self, float: f64, text: &str) -> TextBuf {
        let is_unsigned_zero = self.no_negative_zero
            && float.is_finite()
            && !text.contains(|digit| matches!(digit, '1'..='9' | 'i'));
        let is_negative = float.is_sign_negative() && !float.is_nan() && !is_unsigned_zero;

        let (digits, rest) = text.split_at(count_digits(text));
        self.number(is_negative, "", digits, &self.with_grouped_fraction(rest))
    }

    /// The text is what follows a number's whole part.
    #[inline]
    fn with_grouped_fraction(self, text: &str) -> Cow<'_, str> {
        let Some((separator, fraction)) = self.fraction_grouping.zip(text.strip_prefix('.')) else {
            return text.into();
        };
        let (digits, rest) = fraction.split_at(count_digits(fraction));
        let mut grouped = String::from(".");
        for (index, digit) in digits.chars().enumerate() {
            if index > 0 && index % 3 == 0 {
                grouped.push(separator.into());
            }
            grouped.push(digit);
        }
        (grouped + rest).into()
    }

    pub fn complex(self, Complex(real, imaginary): Complex) -> PyResult<TextBuf> {
        if self.filler() == '0' {
            raise!(
                ValueError,
                "Zero padding is not allowed in complex format specifier"
            );
        }
        if self.align == Some(Align::AfterSign) {
            raise!(
                ValueError,
                "'=' alignment flag is not allowed in complex format specifier"
            );
        }

        let text = if self.code.is_none() && real.to_bits() == 0 {
            text!("{}j", self.complex_part(imaginary, self.sign))
        } else {
            let real = self.complex_part(real, self.sign);
            let imaginary = self.complex_part(imaginary, Some(b'+'));
            match self.code {
                None => text!("({real}{imaginary}j)"),
                Some(_) => text!("{real}{imaginary}j"),
            }
        };
        Ok(self.pad_whole(&text, Align::Right))
    }

    fn complex_part(self, float: f64, sign: Option<u8>) -> TextBuf {
        let spec = Self {
            width: 0,
            sign,
            code: self.code.or(self.precision.and(Some('g'.into()))),
            ..self
        };
        let mut text = spec.unsigned(float.abs());
        // Unlike a float, a part that is whole does not end in `.0`.
        if spec.code.is_none() && text.ends_with(".0") {
            let unwanted = if self.alternate { "0" } else { ".0" };
            text.truncate(text.len() - unwanted.len());
        }
        spec.signed(float, &text)
    }

    fn shortest(self, magnitude: f64) -> String {
        let text = float_repr(magnitude);
        if self.alternate && !text.contains('.') {
            text.replace('e', ".e")
        } else {
            text
        }
    }

    /// What follows the digits that Rust prints.
    fn tail(self, precision: usize) -> String {
        if precision == 0 && self.alternate {
            ".".into()
        } else {
            "0".repeat(precision.saturating_sub(EXACT_DIGITS))
        }
    }

    fn fixed(self, magnitude: f64, precision: usize) -> String {
        let Some(scaled) = scale(magnitude, precision) else {
            let printed = precision.min(EXACT_DIGITS);
            return format!("{magnitude:.printed$}{}", self.tail(precision));
        };
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(scaled);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(precision));

        let mut text = String::with_capacity(24);
        text.push_str(if whole.is_empty() { "0" } else { whole });
        if precision > 0 || self.alternate {
            text.push('.');
        }
        for _ in fraction.len()..precision {
            text.push('0');
        }
        text + fraction
    }

    /// The digits, with one before the point, and the exponent.
    fn scientific(self, magnitude: f64, precision: usize) -> (String, i32) {
        if let Some((scaled, exponent)) = leading_digits(magnitude, precision) {
            let mut digits = String::with_capacity(32);
            digits.push_str(itoa::Buffer::new().format(scaled));
            if precision > 0 || self.alternate {
                digits.insert(1, '.');
            }
            return (digits, exponent);
        }
        let printed = precision.min(EXACT_DIGITS);
        let text = format!("{magnitude:.printed$e}");
        let (digits, exponent) = split_exponent(&text);
        ([digits, &self.tail(precision)].concat(), exponent)
    }

    fn general(self, magnitude: f64, significant: usize) -> String {
        let trimmed = |mut digits: String| {
            if !self.alternate {
                digits.truncate(without_trailing_zeros(&digits).len());
            }
            digits
        };

        // With no code there is always a digit after the point, and it is one of the significant.
        let needs_fraction = self.code.is_none();
        let (digits, exponent) = self.scientific(magnitude, significant - 1);
        if !(-4..significant as i32 - i32::from(needs_fraction)).contains(&exponent) {
            return with_exponent(trimmed(digits), exponent);
        }

        let places = (significant as i32 - 1 - exponent) as usize;
        let mut text = trimmed(self.fixed(magnitude, places));
        if needs_fraction && !text.contains('.') {
            text.push_str(".0");
        }
        text
    }
}
