//! Reading a float from hexadecimal text such as `0x1.8p1`.

#![forbid(unsafe_code)]

use crate::prelude::*;

/// `mantissa * 2**exponent`. The last bit also stands for any digits that had no room.
struct Exact {
    mantissa: u64,
    exponent: i64,
}

pub(super) fn from_hex(text: &Text) -> PyResult<f64> {
    let text = text.trim_matches(|it| matches!(it.to_ascii(), Some(b' ' | b'\t'..=b'\r')));
    let (is_negative, body) = split_sign(text.as_bytes());
    let is_word = |word: &str| body.eq_ignore_ascii_case(word.as_bytes());
    let magnitude = if is_word("inf") || is_word("infinity") {
        f64::INFINITY
    } else if is_word("nan") {
        f64::NAN
    } else if let Some(exact) = Exact::parse(body) {
        exact.rounded()?
    } else {
        raise!(ValueError, "invalid hexadecimal floating-point string");
    };
    Ok(if is_negative { -magnitude } else { magnitude })
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    /// No text has enough digits to make up for an exponent beyond this.
    const FAR: i64 = 1 << 58;

    let (is_negative, digits) = split_sign(text);
    let mut size = None;
    for &digit in digits {
        let digit = i64::from(char::from(digit).to_digit(10)?);
        size = Some(FAR.min(size.unwrap_or(0) * 10 + digit));
    }
    size.map(|size| if is_negative { -size } else { size })
}

impl Exact {
    fn parse(text: &[u8]) -> Option<Self> {
        let ([b'0', b'x' | b'X', text @ ..] | text) = text;
        let mut parts = text.splitn(2, |byte| matches!(byte, b'p' | b'P'));
        let mut digits = parts.next()?.splitn(2, |&byte| byte == b'.');
        let whole = digits.next()?;
        let fraction = digits.next().unwrap_or_default();
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }

        let mut mantissa = 0u64;
        let mut exponent =
            parts.next().map_or(Some(0), parse_exponent)? - 4 * fraction.len() as i64;
        for &digit in whole.iter().chain(fraction) {
            let digit = u64::from(char::from(digit).to_digit(16)?);
            if mantissa.leading_zeros() >= 4 {
                mantissa = mantissa << 4 | digit;
            } else {
                mantissa |= u64::from(digit != 0);
                exponent += 4;
            }
        }
        Some(Self { mantissa, exponent })
    }

    /// The nearest float. A tie goes to the even one.
    fn rounded(self) -> PyResult<f64> {
        const DIGITS: i64 = f64::MANTISSA_DIGITS as i64;
        const LEAST: i64 = f64::MIN_EXP as i64 - DIGITS;

        let Self { mantissa, exponent } = self;
        let top = i64::from(u64::BITS - mantissa.leading_zeros()) + exponent;
        if mantissa == 0 || top < LEAST {
            return Ok(0.0);
        }
        let dropped = ((top - DIGITS).max(LEAST) - exponent).max(0);
        let mut kept = u128::from(mantissa);
        if dropped > 0 {
            let is_odd = kept >> dropped & 1;
            kept = (kept + (1 << (dropped - 1)) - 1 + is_odd) >> dropped;
        }
        // Scaling in two steps keeps each factor within range.
        let scale = (exponent + dropped).min(f64::MAX_EXP.into()) as i32;
        let float = kept as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2);
        if float.is_infinite() {
            raise!(
                OverflowError,
                "hexadecimal value too large to represent as a float"
            );
        }
        Ok(float)
    }
}
