//! Numbers as bytes, for `struct`, `array` and `memoryview`.

#![forbid(unsafe_code)]

use crate::heap::{ensure_room, pool};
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

    /// How many items these bytes are.
    #[inline(always)]
    pub fn count(self, bytes: &[u8]) -> usize {
        bytes.len() >> self.size.trailing_zeros()
    }

    /// The item at this position among the bytes, if there is one.
    #[inline(always)]
    pub fn item(self, bytes: &[u8], position: usize) -> PyResult<Option<Value>> {
        if position >= self.count(bytes) {
            return Ok(None);
        }
        if self.code == b'B' {
            return Ok(Some(u32::from(bytes[position]).into()));
        }
        self.unpack(&bytes[position * self.size..]).map(Some)
    }

    /// All the items that these bytes are.
    pub fn unpack_all(self, bytes: &[u8]) -> PyResult<Vec<Value>> {
        ensure_room(self.count(bytes) * size_of::<Value>())?;
        if self.code == b'B' {
            return Ok(pool::collect(bytes.iter().map(|&it| u32::from(it).into())));
        }
        let mut items = pool::vector(self.count(bytes));
        if self.code == b'd' && !self.is_big_endian {
            let (words, _) = bytes.as_chunks();
            items.extend(words.iter().map(|&it| Value::from(f64::from_le_bytes(it))));
            return Ok(items);
        }
        for item in bytes.chunks_exact(self.size) {
            items.push(self.unpack(item)?);
        }
        Ok(items)
    }

    /// The bits of the item that `bytes` starts with.
    #[inline(always)]
    fn load(self, bytes: &[u8]) -> u64 {
        fn first<const SIZE: usize>(bytes: &[u8]) -> [u8; SIZE] {
            *bytes.first_chunk().expect("the item is whole")
        }
        let bits = match self.size {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes(first(bytes)).into(),
            4 => u32::from_le_bytes(first(bytes)).into(),
            _ => u64::from_le_bytes(first(bytes)),
        };
        if self.is_big_endian {
            bits.swap_bytes() >> (64 - 8 * self.size)
        } else {
            bits
        }
    }

    /// Writes what [`Self::pack`] gave at the start of `bytes`.
    #[inline(always)]
    pub fn store(self, item: [u8; 8], bytes: &mut [u8]) {
        // With a constant size, each of these is one instruction.
        match self.size {
            1 => bytes[0] = item[0],
            2 => bytes[..2].copy_from_slice(&item[..2]),
            4 => bytes[..4].copy_from_slice(&item[..4]),
            _ => bytes[..8].copy_from_slice(&item),
        }
    }

    /// Reads the item that `bytes` starts with.
    #[inline(always)]
    pub fn unpack(self, bytes: &[u8]) -> PyResult {
        let bits = self.load(bytes);
        let unused = 64 - 8 * self.size;
        match self.code {
            b'd' => Ok(f64::from_bits(bits).into()),
            b'f' => Ok(f64::from(f32::from_bits(bits as u32)).into()),
            b'b' | b'h' | b'i' | b'l' | b'q' | b'n' => {
                Ok(((bits << unused) as i64 >> unused).into())
            }
            b'B' | b'H' | b'I' => Ok((bits as i64).into()),
            _ => self.unusual_value(bits),
        }
    }

    fn unusual_value(self, bits: u64) -> PyResult {
        Ok(match self.code {
            b'e' => half::f16::from_bits(bits as u16).to_f64().into(),
            b'?' => (bits != 0).into(),
            b'c' => vec![bits as u8].into(),
            b'u' | b'w' => match CodePoint::new(bits as u32) {
                Some(character) => character.into(),
                None => raise!(
                    ValueError,
                    "character U+{bits:x} is not in range [U+0000; U+10ffff]"
                ),
            },
            _ => bits.into(),
        })
    }

    /// The item is the first `size` bytes. A number that does not fit is an `OverflowError`.
    #[inline(always)]
    pub fn pack(self, thread: &mut Thread, value: &Value) -> PyResult<[u8; 8]> {
        match self.pack_plainly(value) {
            Some(item) => Ok(item),
            None => Ok(self.in_order(self.bits_of(thread, value)?)),
        }
    }

    /// As [`Self::pack`], for a double or a small integer that fits. It runs no Python code.
    #[inline(always)]
    pub fn pack_plainly(self, value: &Value) -> Option<[u8; 8]> {
        let unused = 64 - 8 * self.size;
        let bits = match (self.code, value.small_int()) {
            (b'd', None) => value.exact_float()?.to_bits(),
            (b'd', Some(int)) => (int as f64).to_bits(),
            (b'b' | b'h' | b'i' | b'l' | b'q', Some(int)) if int << unused >> unused == int => {
                int as u64
            }
            (b'B' | b'H' | b'I' | b'L' | b'Q', Some(int @ 0..))
                if int.leading_zeros() as usize >= unused =>
            {
                int as u64
            }
            _ => return None,
        };
        Some(self.in_order(bits))
    }

    #[inline(always)]
    fn in_order(self, bits: u64) -> [u8; 8] {
        if self.is_big_endian {
            (bits << (64 - 8 * self.size)).to_be_bytes()
        } else {
            bits.to_le_bytes()
        }
    }

    fn bits_of(self, thread: &mut Thread, value: &Value) -> PyResult<u64> {
        Ok(match self.code {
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
