//! Formatting integers.

use dashu_int::ops::UnsignedAbs;

use super::spec::Spec;
use crate::prelude::*;

const LOWER_DIGITS: &[u8; 16] = b"0123456789abcdef";
const UPPER_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// The character of `%c` and `{:c}`.
pub(super) fn character(int: &IBig) -> PyResult<CodePoint> {
    let character = u32::try_from(int).ok().and_then(CodePoint::new);
    character.ok_or_else(|| Exc::OverflowError.error("%c arg not in range(0x110000)"))
}

/// `bin`, `oct` or `hex`, by the code `b`, `o` or `x`.
pub fn with_base_prefix(int: &IBig, code: char) -> PyResult<TextBuf> {
    let spec = Spec {
        alternate: true,
        code: Some(code.into()),
        ..Spec::default()
    };
    spec.digits(int)
}

impl Spec {
    pub fn integer(self, int: &IBig) -> PyResult<TextBuf> {
        if let Some(b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%') = self.letter() {
            return Ok(self.float(protocol::number::int_to_float(int)?));
        }
        if self.precision.is_some() {
            raise!(
                ValueError,
                "Precision not allowed in integer format specifier"
            );
        }
        if self.no_negative_zero {
            raise!(
                ValueError,
                "Negative zero coercion (z) not allowed in integer format specifier"
            );
        }
        if self.letter() == Some(b'c') {
            return self.character(int);
        }
        self.digits(int)
    }

    fn character(self, int: &IBig) -> PyResult<TextBuf> {
        if self.sign.is_some() {
            raise!(
                ValueError,
                "Sign not allowed with integer format specifier 'c'"
            );
        }
        if self.alternate {
            raise!(
                ValueError,
                "Alternate form (#) not allowed with integer format specifier 'c'"
            );
        }
        if i64::try_from(int).is_err() {
            raise!(OverflowError, "Python int too large to convert to C long");
        }
        let character = character(int)?.spelled();
        Ok(self.pad_whole(character.as_ref(), self.number_alignment()))
    }

    /// Here a precision is the least number of digits, as in `%.3d`.
    pub fn digits(self, int: &IBig) -> PyResult<TextBuf> {
        match i64::try_from(int) {
            Ok(word) if self.precision.is_none() => Ok(self.word_digits(word)),
            _ => self.long_digits(int),
        }
    }

    fn base_prefix(self) -> &'static str {
        match self.letter().filter(|_| self.alternate) {
            Some(b'b') => "0b",
            Some(b'o') => "0o",
            Some(b'x') => "0x",
            Some(b'X') => "0X",
            _ => "",
        }
    }

    fn word_digits(self, word: i64) -> TextBuf {
        let magnitude = word.unsigned_abs();
        let (digit_bits, alphabet) = match self.letter() {
            Some(b'b') => (1, LOWER_DIGITS),
            Some(b'o') => (3, LOWER_DIGITS),
            Some(b'x') => (4, LOWER_DIGITS),
            Some(b'X') => (4, UPPER_DIGITS),
            _ => return self.number(word < 0, "", itoa::Buffer::new().format(magnitude), ""),
        };

        let mut buffer = [0; u64::BITS as usize];
        let digits = &mut buffer[..=(magnitude | 1).ilog2() as usize / digit_bits];
        let mask = (1 << digit_bits) - 1;
        for (place, digit) in digits.iter_mut().rev().enumerate() {
            *digit = alphabet[(magnitude >> (place * digit_bits)) as usize & mask];
        }
        let digits = str::from_utf8(digits).expect("they are ASCII");
        self.number(word < 0, self.base_prefix(), digits, "")
    }

    fn long_digits(self, int: &IBig) -> PyResult<TextBuf> {
        let magnitude = int.unsigned_abs();
        let digits = match self.letter() {
            Some(b'b') => format!("{magnitude:b}"),
            Some(b'o') => format!("{magnitude:o}"),
            Some(b'x') => format!("{magnitude:x}"),
            Some(b'X') => format!("{magnitude:X}"),
            _ => crate::types::decimal(&magnitude.into())?,
        };
        let zeros = self.precision.unwrap_or(0).saturating_sub(digits.len());
        let digits = "0".repeat(zeros) + &digits;
        Ok(self.number(*int < IBig::ZERO, self.base_prefix(), &digits, ""))
    }
}
