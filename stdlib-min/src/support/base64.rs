//! The digits of Base64, and the regrouping of bits that it needs.

pub const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
pub const DIGIT_BITS: u32 = 6;

#[inline]
pub fn value_of(digit: u8) -> Option<u8> {
    static VALUES: [Option<u8>; 256] = {
        let mut values = [None; 256];
        let mut value = 0;
        while value < DIGITS.len() {
            values[DIGITS[value] as usize] = Some(value as u8);
            value += 1;
        }
        values
    };
    VALUES[usize::from(digit)]
}

/// A short queue of bits, which come and go in groups of different sizes.
#[derive(Clone, Copy, Default)]
pub struct Bits {
    value: u32,
    count: u32,
}

impl Bits {
    #[inline]
    pub fn push(&mut self, value: u32, count: u32) {
        self.value = self.value << count | value;
        self.count += count;
    }

    /// The oldest bits, if there are that many.
    #[inline]
    pub fn take(&mut self, count: u32) -> Option<u32> {
        self.count = self.count.checked_sub(count)?;
        let taken = self.value >> self.count;
        self.value &= (1 << self.count) - 1;
        Some(taken)
    }

    pub fn count(self) -> u32 {
        self.count
    }

    pub fn are_zero(self) -> bool {
        self.value == 0
    }

    /// The digit for the last few bits, padded with zeros, if any are left.
    pub fn last_digit(self) -> Option<u8> {
        (self.count > 0).then(|| DIGITS[(self.value << (DIGIT_BITS - self.count)) as usize])
    }
}
