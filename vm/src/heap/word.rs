//! The bits of a value.
//!
//! ```text
//! iiii…iiii iiii1   a 63-bit integer
//! ffff…ffff fff10   a float, biased and rotated
//! 0000…00nn nn100   a singleton: None, True, False, …
//! pppp…pppp pp000   a pointer to an object: [count: u32][shape: u32][payload…]
//! ```
//!
//! A double has no spare bits, but programs use few of its exponents. Adding [`DOUBLE_BIAS`] and
//! rotating moves two exponent bits to the bottom, where they read `10` for zero, the infinities
//! and every magnitude from 2⁻¹²⁷ to 2¹²⁹. Those floats are their own tag; the rest are boxed.
//! NaN is always boxed, because containers tell one NaN from another by identity.

pub const INT_TAG: u64 = 1;
pub const DOUBLE_TAG: u64 = 2;
pub const DOUBLE_TAG_MASK: u64 = 3;
pub const DOUBLE_BIAS: u64 = 640 << 52;
pub const DOUBLE_ROTATION: u32 = 4;
pub const SINGLETON_TAG: u64 = 4;
/// A singleton's number is above its tag.
pub const SINGLETON_SHIFT: u32 = 3;
/// A word with none of these bits is a pointer.
pub const POINTER_MASK: u64 = 7;

pub const COUNT_OFFSET: i32 = 0;
pub const SHAPE_OFFSET: i32 = 4;
/// Where a payload starts, such as the double of a boxed float.
pub const PAYLOAD_OFFSET: i32 = 8;
/// Where a free cell holds the address of the next one, or 0.
pub const NEXT_FREE_OFFSET: i32 = 8;

#[inline(always)]
pub const fn tag_int(int: i64) -> Option<u64> {
    match int.checked_add(int) {
        Some(doubled) => Some(doubled as u64 | INT_TAG),
        None => None,
    }
}

#[inline(always)]
pub const fn untag_int(word: u64) -> Option<i64> {
    if word & INT_TAG != 0 {
        Some(word as i64 >> 1)
    } else {
        None
    }
}

#[inline(always)]
pub const fn tag_double(double: f64) -> Option<u64> {
    let word = double
        .to_bits()
        .wrapping_add(DOUBLE_BIAS)
        .rotate_left(DOUBLE_ROTATION);
    if word & DOUBLE_TAG_MASK == DOUBLE_TAG && !double.is_nan() {
        Some(word)
    } else {
        None
    }
}

#[inline(always)]
pub const fn untag_double(word: u64) -> Option<f64> {
    if word & DOUBLE_TAG_MASK == DOUBLE_TAG {
        Some(f64::from_bits(
            word.rotate_right(DOUBLE_ROTATION).wrapping_sub(DOUBLE_BIAS),
        ))
    } else {
        None
    }
}
