//! Numbers as bytes, for `struct`, `array` and `memoryview`.

#![forbid(unsafe_code)]

use crate::prelude::*;

/// One item's format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Packed {
    pub code: u8,
    pub size: usize,
    pub is_big_endian: bool,
}

impl Packed {
    pub const BYTE: Self = Self {
        code: b'B',
        size: 1,
        is_big_endian: false,
    };

    /// The format as this machine's C compiler has it.
    pub fn native(code: u8) -> Option<Self> {
        let size = match code {
            b'b' | b'B' | b'c' | b'?' => 1,
            b'h' | b'H' | b'e' => 2,
            b'i' | b'I' | b'f' | b'u' | b'w' => 4,
            b'l' | b'L' | b'q' | b'Q' | b'n' | b'N' | b'P' | b'd' => 8,
            _ => return None,
        };
        Some(Self {
            code,
            size,
            is_big_endian: false,
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self.code, b'e' | b'f' | b'd')
    }

    pub fn is_character(self) -> bool {
        matches!(self.code, b'u' | b'w')
    }

    pub fn integer_range(self) -> std::ops::RangeInclusive<i128> {
        let count = 1i128 << (8 * self.size);
        match self.code {
            b'a'..=b'z' => -count / 2..=count / 2 - 1,
            b'P' => -count / 2..=count - 1,
            _ => 0..=count - 1,
        }
    }

    /// Reads the item that `bytes` starts with.
    #[inline]
    pub fn unpack(self, bytes: &[u8]) -> PyResult {
        let bytes = &bytes[..self.size];
        let unused = 64 - 8 * self.size;
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match <[u8; 8]>::try_from(bytes) {
            _ if self.is_big_endian => bytes.iter().fold(0, shift_in),
            Ok(word) => u64::from_le_bytes(word),
            Err(_) => bytes.iter().rfold(0, shift_in),
        };
        Ok(match self.code {
            b'd' => f64::from_bits(bits).into(),
            b'f' => f64::from(f32::from_bits(bits as u32)).into(),
            b'e' => half::f16::from_bits(bits as u16).to_f64().into(),
            b'?' => (bits != 0).into(),
            b'c' => bytes.into(),
            b'u' | b'w' => match CodePoint::new(bits as u32) {
                Some(character) => character.into(),
                None => raise!(
                    ValueError,
                    "character U+{bits:x} is not in range [U+0000; U+10ffff]"
                ),
            },
            b'a'..=b'z' => ((bits << unused) as i64 >> unused).into(),
            _ => bits.into(),
        })
    }

    /// The item is the first `size` bytes. A number that does not fit is an `OverflowError`.
    #[inline]
    pub fn pack(self, thread: &mut Thread, value: &Value) -> PyResult<[u8; 8]> {
        let bits = match self.code {
            b'd' => protocol::real(thread, value)?.to_bits(),
            b'f' => (protocol::real(thread, value)? as f32).to_bits().into(),
            b'e' => to_half(protocol::real(thread, value)?).into(),
            b'?' => protocol::truth(thread, value)?.into(),
            b'c' => match value.downcast::<Bytes>().map(|bytes| &bytes.0[..]) {
                Some(&[byte]) => byte.into(),
                Some(_) => raise!(
                    OverflowError,
                    "char format requires a bytes object of length 1"
                ),
                None => raise!(TypeError, "char format requires a bytes object of length 1"),
            },
            b'u' | b'w' => match value.downcast::<Str>().filter(|text| text.length() == 1) {
                Some(text) => u32::from(text.char_at(0)).into(),
                None => raise!(
                    TypeError,
                    "array item must be a unicode character, not {}",
                    value.type_name()
                ),
            },
            _ => self.integer_bits(thread, value)?,
        };
        Ok(if self.is_big_endian {
            (bits << (64 - 8 * self.size)).to_be_bytes()
        } else {
            bits.to_le_bytes()
        })
    }

    fn integer_bits(self, thread: &mut Thread, value: &Value) -> PyResult<u64> {
        let int = match value.small_int() {
            Some(small) => small.into(),
            None => protocol::number::to_integer(thread, value)?
                .try_into()
                .unwrap_or(i128::MAX),
        };
        let range = self.integer_range();
        if !range.contains(&int) {
            raise!(
                OverflowError,
                "'{}' format requires {} <= number <= {}",
                char::from(self.code),
                range.start(),
                range.end()
            );
        }
        Ok(int as u64)
    }
}

/// Rounds to half precision first, because `half` goes by way of `f32` and would round twice.
fn to_half(float: f64) -> u16 {
    let unit = 2f64.powi((protocol::number::decompose(float).1 + 42).clamp(-24, 6));
    half::f16::from_f64((float / unit).round_ties_even() * unit).to_bits()
}
