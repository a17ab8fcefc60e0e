//! Integers as text.

#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dashu_int::ops::BitTest;

use crate::prelude::*;
use crate::protocol::number::interruptible;
use crate::types::string::unicode::plain_numeral;

/// Converting between text and integers takes more than linear time, so CPython bounds it too.
/// Zero means no limit.
pub static MAX_DIGITS: AtomicUsize = AtomicUsize::new(4300);

const HOW_TO_RAISE: &str = "use sys.set_int_max_str_digits() to increase the limit";

fn max_digits() -> usize {
    match MAX_DIGITS.load(Relaxed) {
        0 => usize::MAX,
        most => most,
    }
}

/// The text of an integer, with no pause for signals however long that takes.
pub(crate) fn decimal(int: &IBig) -> PyResult<String> {
    within_limit(int, || Ok(int.to_string()))
}

pub(super) fn repr(thread: &mut Thread, int: &IBig) -> PyResult<String> {
    within_limit(int, || interruptible::to_decimal(thread, int))
}

fn within_limit(int: &IBig, convert: impl FnOnce() -> PyResult<String>) -> PyResult<String> {
    let most = max_digits();
    let fewest_digits =
        (int.bit_len().saturating_sub(1) as f64 * std::f64::consts::LOG10_2) as usize;
    if fewest_digits <= most {
        let text = convert()?;
        if text.trim_start_matches('-').len() <= most {
            return Ok(text);
        }
    }
    raise!(
        ValueError,
        "Exceeds the limit ({most} digits) for integer string conversion; {HOW_TO_RAISE}"
    )
}

/// The text of a string or of something like bytes. What no numeral can have becomes `?`.
pub(crate) fn numeral<'a>(thread: &Thread, value: &'a Value) -> Option<Cow<'a, str>> {
    if let Some(text) = value.downcast::<Str>() {
        return Some(text.to_str().unwrap_or("?").into());
    }
    if let Some(bytes) = value.downcast::<Bytes>()
        && bytes.0.is_ascii()
    {
        return Some(String::from_utf8_lossy(&bytes.0));
    }
    let bytes = as_bytes(thread, value).ok()?;
    let character = |&byte: &u8| if byte.is_ascii() { byte.into() } else { '?' };
    Some(bytes.iter().map(character).collect())
}

/// The text without its underscores, if each is between two digits.
pub(crate) fn without_underscores(text: &str, is_digit: fn(&u8) -> bool) -> Option<Cow<'_, str>> {
    let bytes = text.as_bytes();
    if !bytes.contains(&b'_') {
        return Some(text.into());
    }
    for (at, _) in text.match_indices('_') {
        let before = bytes.get(at.checked_sub(1)?)?;
        let after = bytes.get(at + 1)?;
        if !is_digit(before) || !is_digit(after) {
            return None;
        }
    }
    Some(text.replace('_', "").into())
}

/// The digits after a prefix such as `0x`, if the base allows one, and their radix.
fn split_prefix(text: &str, base: u32) -> (&str, u32) {
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if (base == 0 || base == radix)
            && let Some((start, digits)) = text.split_at_checked(prefix.len())
            && start.eq_ignore_ascii_case(prefix)
        {
            return (digits.strip_prefix('_').unwrap_or(digits), radix);
        }
    }
    (text, if base == 0 { 10 } else { base })
}

/// `None` unless it is a short numeral with no prefix, whose number fits a word.
#[inline]
fn parse_word(text: &[u8], radix: u32) -> Option<i64> {
    let (sign, digits) = match text.trim_ascii() {
        _ if text.len() > i64::BITS as usize => return None,
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let mut word = 0i64;
    let mut follows_digit = false;
    for &byte in digits {
        if byte != b'_' || !follows_digit {
            let digit = char::from(byte).to_digit(radix)?;
            word = word.checked_mul(radix.into())?.checked_add(digit.into())?;
        }
        follows_digit = byte != b'_';
    }
    follows_digit.then_some(sign * word)
}

/// A base of zero means that of a literal. `None` if the text is no numeral.
pub(super) fn parse(thread: &mut Thread, text: &str, base: u32) -> PyResult<Option<IBig>> {
    if base != 0
        && let Some(word) = parse_word(text.as_bytes(), base)
    {
        return Ok(Some(word.into()));
    }

    let text = plain_numeral(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (digits, radix) = split_prefix(unsigned, base);
    let Some(digits) = without_underscores(digits, u8::is_ascii_alphanumeric) else {
        return Ok(None);
    };
    let most = max_digits();
    let count = digits.len();
    if count > most && !radix.is_power_of_two() {
        raise!(
            ValueError,
            "Exceeds the limit ({most} digits) for integer string conversion: value has {count} digits; {HOW_TO_RAISE}"
        );
    }

    let Some(magnitude) = interruptible::from_digits(thread, &digits, radix)? else {
        return Ok(None);
    };
    let looks_octal = base == 0 && radix == 10 && digits.starts_with('0') && !magnitude.is_zero();
    if looks_octal {
        return Ok(None);
    }
    let is_negative = text.starts_with('-');
    Ok(Some(if is_negative { -magnitude } else { magnitude }))
}

impl Int {
    /// The number in an exact `str` of plain digits that fit a word.
    #[inline]
    pub fn of_short_numeral(value: &Value) -> Option<i64> {
        parse_word(value.exact::<Str>()?.as_bytes(), 10)
    }
}
