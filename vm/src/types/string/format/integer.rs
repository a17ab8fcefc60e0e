//! Formatting integers.

use dashu_int::ops::UnsignedAbs;

use super::spec::Spec;
use crate::prelude::*;
use crate::protocol::number::digits;

const LOWER_DIGITS: &[u8; 16] = b"0123456789abcdef";
const UPPER_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// The character of `%c` and `{:c}`.
pub(super) fn character(int: &IBig) -> PyResult<CodePoint> {
    let character = u32::try_from(int).ok().and_then(CodePoint::new);
    character.ok_or_else(|| Exc::OverflowError.error("%c arg not in range(0x110000)"))
}

/// `bin`, `oct` or `hex`, by the code `b`, `o` or `x`.
pub fn with_base_prefix(int: &IBig, code: u8) -> PyResult {
    if let Ok(word) = i64::try_from(int) {
        let mut buffer = [0; WORD_ROOM];
        let mut start = spell_in_base(word.unsigned_abs(), code, &mut buffer) - 2;
        buffer[start..][..2].copy_from_slice(&[b'0', code]);
        if word < 0 {
            start -= 1;
            buffer[start] = b'-';
        }
        return Ok(Str::copy_ascii(&buffer[start..]).expect("it is ASCII"));
    }
    let spec = Spec {
        alternate: true,
        code: Some(code.into()),
        ..Spec::default()
    };
    Ok(spec.digits(int)?.into())
}

/// Room for a word in binary, with a sign and a prefix.
const WORD_ROOM: usize = u64::BITS as usize + 3;

/// Writes digits at the end of the buffer, by the code `b`, `o`, `x` or `X`, and gives their start.
#[inline]
fn spell_in_base(mut magnitude: u64, code: u8, buffer: &mut [u8; WORD_ROOM]) -> usize {
    if code == b'b' {
        let length = (magnitude | 1).ilog2() as usize + 1;
        let places = buffer.as_rchunks_mut().1.iter_mut().rev();
        for (place, byte) in places.zip(magnitude.to_le_bytes()).take(length.div_ceil(8)) {
            *place = digits::binary_of_byte(byte);
        }
        return buffer.len() - length;
    }
    let (digit_bits, alphabet) = match code {
        b'o' => (3, LOWER_DIGITS),
        b'x' => (4, LOWER_DIGITS),
        _ => (4, UPPER_DIGITS),
    };
    let mut start = buffer.len();
    loop {
        start -= 1;
        buffer[start] = alphabet[magnitude as usize & ((1 << digit_bits) - 1)];
        magnitude >>= digit_bits;
        if magnitude == 0 {
            return start;
        }
    }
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
        let Some(code @ (b'b' | b'o' | b'x' | b'X')) = self.letter() else {
            return self.number(word < 0, "", itoa::Buffer::new().format(magnitude), "");
        };
        let mut buffer = [0; WORD_ROOM];
        let start = spell_in_base(magnitude, code, &mut buffer);
        let digits = str::from_utf8(&buffer[start..]).expect("they are ASCII");
        self.number(word < 0, self.base_prefix(), digits, "")
    }

    fn long_digits(self, int: &IBig) -> PyResult<TextBuf> {
        let (_, words) = int.as_sign_words();
        crate::heap::ensure_room(2 * u64::BITS as usize * words.len())?;
        let mut digits = match self.letter() {
            Some(b'b') => digits::binary(words),
            Some(b'o') => digits::octal(words),
            Some(b'x') => digits::hexadecimal(words),
            Some(b'X') => digits::hexadecimal(words).to_ascii_uppercase(),
            _ => crate::types::decimal(&int.unsigned_abs().into())?,
        };
        if let Some(least) = self.precision.filter(|&least| least > digits.len()) {
            digits.insert_str(0, &"0".repeat(least - digits.len()));
        }
        Ok(self.number(*int < IBig::ZERO, self.base_prefix(), &digits, ""))
    }
}
