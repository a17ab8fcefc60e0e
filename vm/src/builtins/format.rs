//! The format specification mini-language, and the printing of floats.

use dashu_int::ops::UnsignedAbs;

use crate::prelude::*;

/// The largest width or precision.
const MAX_COUNT: usize = 1 << 28;
/// A double's digits are all zero past this many.
const EXACT_DIGITS: usize = 1100;

#[derive(Clone, Copy, Default)]
pub(crate) struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    /// The separator among the digits after the point.
    pub fraction_grouping: Option<char>,
    pub code: Option<char>,
}

/// Takes the first character, if it is among these ASCII ones.
#[inline(always)]
pub(super) fn take(text: &mut &str, options: &str) -> Option<char> {
    let first = text
        .bytes()
        .next()
        .filter(|&first| options.bytes().any(|option| option == first))?;
    *text = &text[1..];
    Some(first.into())
}

#[inline]
pub(super) fn take_any(text: &mut &str) -> Option<char> {
    let mut rest = text.chars();
    rest.next().inspect(|_| *text = rest.as_str())
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// `magnitude * 10 ** places`, rounded to even, if a few words are enough to work that out.
pub(super) fn scale(magnitude: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = protocol::number::decompose(magnitude);
    let shift = u32::try_from(-exponent)
        .ok()
        .filter(|&shift| shift > 0)?
        .min(127);
    let exact =
        u128::from(mantissa as u64) * u128::from(10u64.checked_pow(places.try_into().ok()?)?);
    let is_odd = exact >> shift & 1;
    u64::try_from((exact + (1 << (shift - 1)) - 1 + is_odd) >> shift).ok()
}

#[inline]
pub(super) fn take_count(text: &mut &str) -> PyResult<Option<usize>> {
    let (digits, rest) = split_digits(text);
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
        if whole
            .chars()
            .nth(1)
            .is_some_and(|second| matches!(second, '<' | '>' | '=' | '^'))
        {
            spec.fill = take_any(text);
        }
        (spec.align, spec.sign) = (take(text, "<>=^"), take(text, "+- "));
        (spec.no_negative_zero, spec.alternate) =
            (take(text, "z").is_some(), take(text, "#").is_some());
        spec.zero = take(text, "0").is_some();
        (spec.width, spec.grouping) = (take_count(text)?.unwrap_or(0), take(text, ",_"));
        if let Some((first, second)) = spec.grouping.zip(take(text, ",_")) {
            raise!(
                ValueError,
                "Cannot specify {}.",
                if first == second {
                    format!("'{first}' with '{first}'")
                } else {
                    "both ',' and '_'".into()
                }
            );
        } else if take(text, ".").is_some() {
            (spec.precision, spec.fraction_grouping) = (take_count(text)?, take(text, ",_"));
            if spec.precision.is_none() && spec.fraction_grouping.is_none() {
                raise!(ValueError, "Format specifier missing precision");
            }
        }
        spec.code = take_any(text);
        if let Some((separator, code)) = spec
            .grouping
            .zip(spec.code.or((class == "str").then_some('s')))
            && !"deEfFgG%".contains(code)
            && !(separator == '_' && "boxX".contains(code))
        {
            raise!(ValueError, "Cannot specify '{separator}' with '{code}'.");
        }
        if let Some(separator) = spec.fraction_grouping.filter(|_| spec.code == Some('n')) {
            raise!(ValueError, "Cannot specify '{separator}' with 'n'.");
        } else if !text.is_empty() {
            raise!(
                ValueError,
                "Invalid format specifier '{whole}' for object of type '{class}'"
            );
        }
        Ok(spec)
    }

    fn is_filled_with_zeros(self) -> bool {
        self.fill.map_or(self.zero, |fill| fill == '0')
    }

    fn unknown_code(self, class: &str) -> PyErr {
        Exc::ValueError.error(format!(
            "Unknown format code '{}' for object of type '{class}'",
            self.code.unwrap_or(' ')
        ))
    }

    /// The prefix and the body come in two parts each.
    fn pad(self, prefix: [&str; 2], body: [&str; 2], default: char) -> String {
        let size = prefix
            .iter()
            .chain(&body)
            .map(|part| part.len())
            .sum::<usize>();
        let is_narrow = self.width == 0 || body[0].is_ascii();
        let missing = self.width.saturating_sub(if is_narrow {
            size
        } else {
            size - body[0].len() + body[0].chars().count()
        });
        let (before, between) = match self.align.unwrap_or(default) {
            '<' => (0, 0),
            '^' => (missing / 2, 0),
            '=' => (0, missing),
            _ => (missing, 0),
        };
        let (mut text, fill) = (
            String::with_capacity(size + missing),
            self.fill.unwrap_or(if self.zero { '0' } else { ' ' }),
        );
        for (count, parts) in [
            (before, &prefix[..]),
            (between, &body),
            (missing - before - between, &[]),
        ] {
            (0..count).for_each(|_| text.push(fill));
            parts
                .iter()
                .filter(|part| !part.is_empty())
                .for_each(|part| text.push_str(part));
        }
        text
    }

    pub fn text(self, text: &Str) -> PyResult<String> {
        if self.code.is_some_and(|code| code != 's') {
            return Err(self.unknown_code("str"));
        }
        let refused = [
            (self.sign == Some(' '), "Space"),
            (self.sign.is_some(), "Sign"),
            (self.no_negative_zero, "Negative zero coercion (z)"),
            (self.alternate, "Alternate form (#)"),
            (self.align == Some('='), "'=' alignment"),
        ];
        if let Some((_, option)) = refused.into_iter().find(|(is_given, _)| *is_given) {
            raise!(
                ValueError,
                "{option} not allowed in string format specifier"
            );
        }
        Ok(self.pad(
            [""; 2],
            [
                &text[..text.offset(self.precision.unwrap_or(usize::MAX).min(text.length()))],
                "",
            ],
            '<',
        ))
    }

    fn number(self, is_negative: bool, prefix: &str, digits: &str, rest: &str) -> String {
        let sign = match self.sign {
            _ if is_negative => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        };
        let align = if self.zero { '=' } else { '>' };
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad([sign, prefix], [digits, rest], align);
        };
        // Padding zeros are grouped too.
        let is_padded = self.is_filled_with_zeros() && self.align.unwrap_or('=') == '=';
        let width = if is_padded {
            self.width
                .saturating_sub(sign.len() + prefix.len() + rest.len())
        } else {
            0
        };
        let (group, mut reversed) = (
            if matches!(self.code, Some('b' | 'o' | 'x' | 'X')) {
                4
            } else {
                3
            },
            Vec::new(),
        );
        for (index, digit) in digits
            .chars()
            .rev()
            .chain(std::iter::repeat('0'))
            .enumerate()
        {
            if index >= digits.len() && reversed.len() >= width {
                break;
            }
            reversed.extend(
                (index > 0 && index % group == 0)
                    .then_some(separator)
                    .into_iter()
                    .chain([digit]),
            );
        }
        self.pad(
            [sign, prefix],
            [&reversed.into_iter().rev().collect::<String>(), rest],
            align,
        )
    }

    pub fn integer(self, int: &IBig) -> PyResult<String> {
        match self.code {
            Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') => {
                self.float(protocol::number::int_to_float(int)?)
            }
            _ if self.precision.is_some() => raise!(
                ValueError,
                "Precision not allowed in integer format specifier"
            ),
            _ if self.no_negative_zero => {
                raise!(
                    ValueError,
                    "Negative zero coercion (z) not allowed in integer format specifier"
                )
            }
            Some('c') if self.sign.is_some() => {
                raise!(
                    ValueError,
                    "Sign not allowed with integer format specifier 'c'"
                )
            }
            Some('c') if self.alternate => {
                raise!(
                    ValueError,
                    "Alternate form (#) not allowed with integer format specifier 'c'"
                )
            }
            _ => self.digits(int),
        }
    }

    /// Here a precision is the least number of digits, as in `%.3d`.
    pub fn digits(self, int: &IBig) -> PyResult<String> {
        if let (Ok(word), None) = (i64::try_from(int), self.precision) {
            let (prefix, bits, alphabet) = match self.code.unwrap_or('d') {
                'd' => {
                    return Ok(self.number(
                        word < 0,
                        "",
                        itoa::Buffer::new().format(word.unsigned_abs()),
                        "",
                    ));
                }
                'b' => ("0b", 1, b"0123456789abcdef"),
                'x' => ("0x", 4, b"0123456789abcdef"),
                'X' => ("0X", 4, b"0123456789ABCDEF"),
                _ => return self.long_digits(int),
            };
            let (mut digits, magnitude) = ([0; 64], word.unsigned_abs());
            let digits = &mut digits[..(magnitude | 1).ilog2() as usize / bits + 1];
            for (place, digit) in digits.iter_mut().rev().enumerate() {
                *digit = alphabet[(magnitude >> (place * bits)) as usize & ((1 << bits) - 1)];
            }
            return Ok(self.number(
                word < 0,
                if self.alternate { prefix } else { "" },
                str::from_utf8(digits).unwrap_or_default(),
                "",
            ));
        }
        self.long_digits(int)
    }

    fn long_digits(self, int: &IBig) -> PyResult<String> {
        let magnitude = int.unsigned_abs();
        let (prefix, digits) = match self.code.unwrap_or('d') {
            'd' | 'n' => ("", super::number::decimal(&magnitude.into())?),
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0o", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            'c' => match u32::try_from(int).ok().and_then(to_char) {
                Some(character) => ("", character.to_string()),
                None => raise!(OverflowError, "%c arg not in range(0x110000)"),
            },
            _ => return Err(self.unknown_code("int")),
        };
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        Ok(self.number(
            *int < IBig::ZERO,
            if self.alternate { prefix } else { "" },
            &digits,
            "",
        ))
    }

    pub fn float(self, float: f64) -> PyResult<String> {
        let (magnitude, precision) = (float.abs(), self.precision.unwrap_or(6));
        let mut text = match self.code.map(|code| code.to_ascii_lowercase()) {
            Some(code) if !matches!(code, 'e' | 'f' | 'g' | 'n' | '%') => {
                return Err(self.unknown_code("float"));
            }
            _ if !float.is_finite() => float_repr(magnitude),
            Some('f') => self.fixed(magnitude, precision),
            Some('%') => self.fixed(magnitude * 100.0, precision),
            Some('e') => self.scientific(magnitude, precision, false),
            None if self.precision.is_none() => match float_repr(magnitude) {
                text if self.alternate && !text.contains('.') => text.replace('e', ".e"),
                text => text,
            },
            _ => self.general(magnitude, precision.max(1)),
        };
        text.extend(self.code.filter(|&code| code == '%'));
        if self.code.is_some_and(|code| code.is_ascii_uppercase()) {
            text.make_ascii_uppercase();
        }
        let is_zero = self.no_negative_zero
            && float.is_finite()
            && !text.contains(|c| matches!(c, '1'..='9'));
        let (digits, rest) = split_digits(&text);
        let mut rest = std::borrow::Cow::from(rest);
        if let Some((separator, fraction)) = self.fraction_grouping.zip(rest.strip_prefix('.')) {
            let count = fraction.bytes().take_while(u8::is_ascii_digit).count();
            (3..count)
                .step_by(3)
                .rev()
                .for_each(|at| rest.to_mut().insert(at + 1, separator));
        }
        Ok(self.number(
            float.is_sign_negative() && !float.is_nan() && !is_zero,
            "",
            digits,
            &rest,
        ))
    }

    pub fn complex(self, Complex(real, imaginary): Complex) -> PyResult<String> {
        if self.is_filled_with_zeros() {
            raise!(
                ValueError,
                "Zero padding is not allowed in complex format specifier"
            );
        } else if self.align == Some('=') {
            raise!(
                ValueError,
                "Alignment flag is not allowed in complex format specifier"
            );
        } else if self.code.is_some_and(|code| !"eEfFgGn".contains(code)) {
            return Err(self.unknown_code("complex"));
        }
        let part = |float, sign| {
            let text = Self {
                width: 0,
                sign,
                code: self.code.or(self.precision.and(Some('g'))),
                ..self
            }
            .float(float)?;
            PyResult::Ok(
                text.strip_suffix(".0")
                    .filter(|_| self.code.is_none() && self.precision.is_none())
                    .map_or(text.clone(), |whole| {
                        [whole, if self.alternate { "." } else { "" }].concat()
                    }),
            )
        };
        let both = format!("{}{}j", part(real, self.sign)?, part(imaginary, Some('+'))?);
        let text = match self.code {
            None if real.to_bits() == 0 => part(imaginary, self.sign)? + "j",
            None => format!("({both})"),
            Some(_) => both,
        };
        Ok(self.pad([""; 2], [&text, ""], '>'))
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
            return format!(
                "{magnitude:.*}{}",
                precision.min(EXACT_DIGITS),
                self.tail(precision)
            );
        };
        let (mut buffer, mut text) = (itoa::Buffer::new(), String::with_capacity(24));
        let digits = buffer.format(scaled);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(precision));
        text.push_str(if whole.is_empty() { "0" } else { whole });
        text.extend((precision > 0 || self.alternate).then_some('.'));
        (fraction.len()..precision).for_each(|_| text.push('0'));
        text + fraction
    }

    fn scientific(self, magnitude: f64, precision: usize, trim: bool) -> String {
        let (digits, exponent) =
            split_exponent(format!("{magnitude:.*e}", precision.min(EXACT_DIGITS)));
        format!(
            "{}e{exponent:+03}",
            trim_zeros(digits + &self.tail(precision), trim)
        )
    }

    fn general(self, magnitude: f64, digits: usize) -> String {
        let (_, exponent) =
            split_exponent(format!("{magnitude:.*e}", (digits - 1).min(EXACT_DIGITS)));
        if !(-4..digits as i32 - i32::from(self.code.is_none())).contains(&exponent) {
            return self.scientific(magnitude, digits - 1, !self.alternate);
        }
        let text = trim_zeros(
            self.fixed(magnitude, (digits as i32 - 1 - exponent) as usize),
            !self.alternate,
        );
        if self.code.is_none() && !text.contains('.') {
            text + ".0"
        } else {
            text
        }
    }
}

fn split_exponent(text: String) -> (String, i32) {
    let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
    (digits.into(), exponent.parse().expect("Rust printed it"))
}

fn trim_zeros(text: String, trim: bool) -> String {
    if trim && text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

/// The shortest text that reads back as this float. Of two that are as near, `zmij` picks the even
/// one as CPython does, and Rust's own formatting does not.
pub fn float_repr(float: f64) -> String {
    let mut buffer = zmij::Buffer::new();
    match buffer.format(float) {
        _ if float.is_nan() => "nan".into(),
        text if (1e-4..1e15).contains(&float.abs()) => text.into(),
        text if text.contains('e') => {
            let (digits, exponent) = split_exponent(text.into());
            format!("{digits}e{exponent:+03}")
        }
        // Python turns to exponents one decade sooner.
        text if let Some((sign, digits)) =
            text.split_once("0.0000").filter(|_| float.abs() < 1e-4) =>
        {
            let (first, rest) = digits.split_at(1);
            format!(
                "{sign}{first}{}{rest}e-05",
                if rest.is_empty() { "" } else { "." }
            )
        }
        text => text.into(),
    }
}
