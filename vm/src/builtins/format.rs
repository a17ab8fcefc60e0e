//! The format specification mini-language, and the printing of floats.

use dashu_int::ops::UnsignedAbs;

use crate::prelude::*;

/// The largest width or precision.
const MAX_COUNT: usize = 1 << 28;
/// A double's digits are all zero past this many.
const EXACT_DIGITS: usize = 1100;

#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub code: Option<char>,
}

pub(super) fn take(text: &mut &str, options: &str) -> Option<char> {
    let first = text.chars().next().filter(|first| options.contains(*first))?;
    *text = &text[first.len_utf8()..];
    Some(first)
}

pub(super) fn take_count(text: &mut &str) -> PyResult<Option<usize>> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    *text = rest;
    let parse = || {
        digits
            .parse()
            .ok()
            .filter(|&count| count <= MAX_COUNT)
            .ok_or_else(|| Exc::ValueError.error("Too many decimal digits in format string"))
    };
    (!digits.is_empty()).then(parse).transpose()
}

impl Spec {
    pub fn parse(whole: &str, class: &str) -> PyResult<Self> {
        let (mut spec, text) = (Self::default(), &mut { whole });
        if whole.chars().nth(1).is_some_and(|second| "<>=^".contains(second)) {
            spec.fill = take(text, whole);
        }
        (spec.align, spec.sign) = (take(text, "<>=^"), take(text, "+- "));
        [spec.no_negative_zero, spec.alternate, spec.zero] = ["z", "#", "0"].map(|flag| take(text, flag).is_some());
        (spec.width, spec.grouping) = (take_count(text)?.unwrap_or(0), take(text, ",_"));
        if take(text, ".").is_some() {
            spec.precision =
                Some(take_count(text)?.ok_or_else(|| Exc::ValueError.error("Format specifier missing precision"))?);
        }
        spec.code = take(text, whole);
        if !text.is_empty() {
            raise!(ValueError, "Invalid format specifier '{whole}' for object of type '{class}'");
        }
        Ok(spec)
    }

    fn unknown_code(self, class: &str) -> PyErr {
        Exc::ValueError
            .error(format!("Unknown format code '{}' for object of type '{class}'", self.code.unwrap_or(' ')))
    }

    pub fn pad(self, prefix: &str, body: &str, default: char) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.chars().count());
        let fill = |count| self.fill.unwrap_or(if self.zero { '0' } else { ' ' }).to_string().repeat(count);
        match self.align.unwrap_or(default) {
            '<' => [prefix, body, &fill(missing)].concat(),
            '^' => [&fill(missing / 2), prefix, body, &fill(missing - missing / 2)].concat(),
            '=' => [prefix, &fill(missing), body].concat(),
            _ => [&fill(missing), prefix, body].concat(),
        }
    }

    pub fn text(self, text: &Str) -> PyResult<String> {
        if self.code.is_some_and(|code| code != 's') {
            return Err(self.unknown_code("str"));
        } else if self.sign.is_some() {
            raise!(ValueError, "Sign not allowed in string format specifier");
        }
        Ok(self.pad("", &text[..text.offset(self.precision.unwrap_or(usize::MAX).min(text.length()))], '<'))
    }

    fn number(self, is_negative: bool, prefix: &str, digits: &str, rest: &str) -> String {
        let sign = if is_negative { Some('-') } else { self.sign.filter(|&sign| sign != '-') };
        let (prefix, align) = (format!("{}{prefix}", String::from_iter(sign)), if self.zero { '=' } else { '>' });
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad(&prefix, &[digits, rest].concat(), align);
        };
        // Padding zeros are grouped too.
        let is_padded = self.zero && self.fill.is_none() && self.align.unwrap_or('=') == '=';
        let width = if is_padded { self.width.saturating_sub(prefix.len() + rest.len()) } else { 0 };
        let (group, mut reversed) = (if matches!(self.code, Some('b' | 'o' | 'x' | 'X')) { 4 } else { 3 }, Vec::new());
        for (index, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if index >= digits.len() && reversed.len() >= width {
                break;
            }
            reversed.extend((index > 0 && index % group == 0).then_some(separator).into_iter().chain([digit]));
        }
        self.pad(&prefix, &(reversed.into_iter().rev().collect::<String>() + rest), align)
    }

    pub fn integer(self, int: &IBig) -> PyResult<String> {
        match self.code {
            Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') => self.float(ops::number::int_to_float(int)?),
            _ if self.precision.is_some() => raise!(ValueError, "Precision not allowed in integer format specifier"),
            _ => self.digits(int),
        }
    }

    /// Here a precision is the least number of digits, as in `%.3d`.
    pub fn digits(self, int: &IBig) -> PyResult<String> {
        let magnitude = int.unsigned_abs();
        let (prefix, digits) = match self.code.unwrap_or('d') {
            'd' | 'n' => ("", super::number::decimal(&magnitude.into())?),
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0o", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            'c' => match u32::try_from(int).ok().and_then(char::from_u32) {
                Some(character) => ("", character.to_string()),
                None => raise!(OverflowError, "%c arg not in range(0x110000)"),
            },
            _ => return Err(self.unknown_code("int")),
        };
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        Ok(self.number(*int < IBig::ZERO, if self.alternate { prefix } else { "" }, &digits, ""))
    }

    pub fn float(self, float: f64) -> PyResult<String> {
        let (magnitude, precision) = (float.abs(), self.precision.unwrap_or(6));
        let mut text = match self.code.map(|code| code.to_ascii_lowercase()) {
            Some(code) if !"efgn%".contains(code) => return Err(self.unknown_code("float")),
            _ if !float.is_finite() => float_repr(magnitude),
            Some('f') => self.fixed(magnitude, precision),
            Some('%') => self.fixed(magnitude * 100.0, precision),
            Some('e') => self.scientific(magnitude, precision, false),
            None if self.precision.is_none() => float_repr(magnitude),
            _ => self.general(magnitude, precision.max(1)),
        };
        text.extend(self.code.filter(|&code| code == '%'));
        if self.code.is_some_and(|code| code.is_ascii_uppercase()) {
            text.make_ascii_uppercase();
        }
        let is_zero = self.no_negative_zero && float.is_finite() && !text.contains(|c| matches!(c, '1'..='9'));
        let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        Ok(self.number(float.is_sign_negative() && !float.is_nan() && !is_zero, "", digits, rest))
    }

    /// What follows the digits that Rust prints.
    fn tail(self, precision: usize) -> String {
        if precision == 0 && self.alternate { ".".into() } else { "0".repeat(precision.saturating_sub(EXACT_DIGITS)) }
    }

    fn fixed(self, magnitude: f64, precision: usize) -> String {
        format!("{magnitude:.*}{}", precision.min(EXACT_DIGITS), self.tail(precision))
    }

    fn scientific(self, magnitude: f64, precision: usize, trim: bool) -> String {
        let (digits, exponent) = split_exponent(format!("{magnitude:.*e}", precision.min(EXACT_DIGITS)));
        format!("{}e{exponent:+03}", trim_zeros(digits + &self.tail(precision), trim))
    }

    fn general(self, magnitude: f64, digits: usize) -> String {
        let (_, exponent) = split_exponent(format!("{magnitude:.*e}", (digits - 1).min(EXACT_DIGITS)));
        if !(-4..digits as i32 - i32::from(self.code.is_none())).contains(&exponent) {
            return self.scientific(magnitude, digits - 1, !self.alternate);
        }
        let text = trim_zeros(self.fixed(magnitude, (digits as i32 - 1 - exponent) as usize), !self.alternate);
        if self.code.is_none() && !text.contains('.') { text + ".0" } else { text }
    }
}

fn split_exponent(text: String) -> (String, i32) {
    let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
    (digits.into(), exponent.parse().expect("Rust printed it"))
}

fn trim_zeros(text: String, trim: bool) -> String {
    if trim && text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// The shortest text that reads back as this float. Rust switches to exponents where Python does.
pub fn float_repr(float: f64) -> String {
    match format!("{float:?}") {
        _ if float.is_nan() => "nan".into(),
        text if text.contains('e') => {
            let (digits, exponent) = split_exponent(text);
            format!("{digits}e{exponent:+03}")
        }
        text => text,
    }
}
