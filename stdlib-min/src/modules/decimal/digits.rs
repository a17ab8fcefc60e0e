//! The decimal digits of binary integers. Whatever fits in one or two words is done in those.

use std::cmp::Ordering;
use std::rc::Rc;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRem};
use minipy_vm::prelude::*;
use minipy_vm::{Late, heap};

/// Every power of ten that fits in two words.
const SMALL_POWERS: [u128; 39] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

#[inline]
pub fn as_small(int: &UBig) -> Option<u128> {
    match *int.as_words() {
        [] => Some(0),
        [low] => Some(low.into()),
        [low, high] => Some(u128::from(high) << u64::BITS | u128::from(low)),
        _ => None,
    }
}

#[inline]
pub fn small_power(exponent: i64) -> Option<u128> {
    SMALL_POWERS.get(exponent as usize).copied()
}

/// Fails if there is no room to work with numbers of this many digits.
pub fn ensure_room(digits: i64) -> PyResult<()> {
    heap::ensure_room((digits as usize).saturating_mul(2))
}

/// Work at a high precision needs the same few powers again and again.
fn large_power(exponent: i64) -> Rc<UBig> {
    const KEPT: usize = 16;
    const LARGEST_KEPT: i64 = 1 << 20;
    type ExponentAndPower = (i64, Rc<UBig>);
    static RECENT: Late<[Option<ExponentAndPower>; KEPT]> = Late::new();

    let entry = &mut RECENT.borrow_mut()[exponent as usize % KEPT];
    if let Some((known, power)) = entry
        && *known == exponent
    {
        return power.clone();
    }
    let power = Rc::new(UBig::from(5u8).pow(exponent as usize) << exponent as usize);
    if exponent <= LARGEST_KEPT {
        *entry = Some((exponent, power.clone()));
    }
    power
}

pub fn power_of_ten(exponent: i64) -> PyResult<UBig> {
    shifted_left(&UBig::ONE, exponent)
}

/// Multiplies by a power of ten.
#[inline]
pub fn shifted_left(int: &UBig, places: i64) -> PyResult<UBig> {
    match (as_small(int), small_power(places)) {
        (Some(0), _) => Ok(UBig::ZERO),
        (Some(small), Some(power)) if let Some(product) = small.checked_mul(power) => {
            Ok(product.into())
        }
        (_, Some(power)) => Ok(int * power),
        (_, None) => {
            ensure_room(places)?;
            Ok(int * &*large_power(places))
        }
    }
}

/// No fewer than [`count`], and at most one more.
#[inline]
pub fn count_at_most(int: &UBig) -> i64 {
    /// The logarithm of 2, rounded up, as a fraction of 2**64.
    const DIGITS_PER_BIT: u128 = 0x4d10_4d42_7de7_fbcd;
    ((int.bit_len() as u128 * DIGITS_PER_BIT) >> u64::BITS) as i64 + 1
}

/// How many digits it has. Zero has one.
#[inline]
pub fn count(int: &UBig) -> i64 {
    let most = count_at_most(int);
    match as_small(int) {
        Some(small) => most - i64::from(small.max(1) < SMALL_POWERS[most as usize - 1]),
        None => count_large(int),
    }
}

fn count_large(int: &UBig) -> i64 {
    let [ref rest @ .., low, high] = *int.as_words() else {
        unreachable!("it has more than two words")
    };
    let head = (u128::from(high) << u64::BITS | u128::from(low)) as f64;
    let logarithm =
        head.log10() + (rest.len() * u64::BITS as usize) as f64 * std::f64::consts::LOG10_2;

    let nearest = logarithm.round();
    if (logarithm - nearest).abs() > logarithm * 1e-14 {
        return logarithm as i64 + 1;
    }
    nearest as i64 + i64::from(*int >= *large_power(nearest as i64))
}

/// What has been cut off a number, as a part of one unit in its last place.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Rest {
    Nothing,
    BelowHalf,
    Half,
    AboveHalf,
}

impl Rest {
    #[inline]
    fn new(is_zero: bool, against_half: Ordering) -> Self {
        match against_half {
            _ if is_zero => Self::Nothing,
            Ordering::Less => Self::BelowHalf,
            Ordering::Equal => Self::Half,
            Ordering::Greater => Self::AboveHalf,
        }
    }
}

/// Gives the digits before the last `places`, and those last.
#[inline]
pub fn split(int: &UBig, places: i64) -> (UBig, UBig) {
    match (as_small(int), small_power(places)) {
        (Some(small), Some(power)) => {
            let head = small / power;
            (head.into(), (small - head * power).into())
        }
        (_, Some(power)) => int.div_rem(UBig::from(power)),
        _ if places >= count_at_most(int) => (UBig::ZERO, int.clone()),
        _ => int.div_rem(&*large_power(places)),
    }
}

/// Cuts off the last `places` digits, of which there is at least one.
#[inline]
pub fn truncate(int: &UBig, places: i64) -> (UBig, Rest) {
    let (head, tail) = split(int, places);
    let against_half = match (as_small(&tail), small_power(places)) {
        (Some(tail), Some(power)) => tail.cmp(&(power / 2)),
        _ if places > count_at_most(&tail) => Ordering::Less,
        _ => (&tail << 1).cmp(&large_power(places)),
    };
    (head, Rest::new(tail.is_zero(), against_half))
}

pub fn last(int: &UBig) -> u8 {
    int % 10u8
}

/// Removes zeros from the end of a number that is not zero, at most `limit` of them, and tells how many.
pub fn strip_zeros(int: &mut UBig, limit: i64) -> i64 {
    // Each of them is a factor of two.
    let limit = limit.min(int.trailing_zeros().unwrap_or(0) as i64);
    if limit <= 0 {
        return 0;
    }
    if let Some(small) = as_small(int) {
        let (rest, stripped) = strip_small(small, limit as u32);
        *int = rest.into();
        return stripped.into();
    }

    let mut stripped = 0;
    let mut step = if last(int) == 0 {
        1 << limit.ilog2()
    } else {
        0
    };
    while step > 0 {
        if stripped + step <= limit {
            let (head, tail) = split(int, step);
            if tail.is_zero() {
                *int = head;
                stripped += step;
            }
        }
        step /= 2;
    }
    stripped
}

/// Modulo 2**128 an odd number has an inverse, and multiplying by that divides its multiples. Any other number comes
/// out too large to be a quotient. The number has at least `limit` factors of two.
fn strip_small(mut int: u128, limit: u32) -> (u128, u32) {
    const INVERSE_OF_FIVE: u128 = 0xcccc_cccc_cccc_cccc_cccc_cccc_cccc_cccd;
    const fn step(zeros: u32) -> (u32, u128, u128) {
        (
            zeros,
            INVERSE_OF_FIVE.wrapping_pow(zeros),
            u128::MAX / 5u128.pow(zeros),
        )
    }

    let mut stripped = 0;
    for (zeros, inverse, largest_quotient) in
        const { [step(32), step(16), step(8), step(4), step(2), step(1)] }
    {
        let quotient = int.wrapping_mul(inverse);
        if stripped + zeros <= limit && quotient <= largest_quotient {
            int = quotient >> zeros;
            stripped += zeros;
        }
    }
    (int, stripped)
}

/// The number that some ASCII digits stand for.
#[inline]
pub fn parse(parts: [&[u8]; 2]) -> UBig {
    if parts[0].len() + parts[1].len() < SMALL_POWERS.len() {
        let append = |int: u128, digit: &u8| 10 * int + u128::from(digit - b'0');
        return parts[1]
            .iter()
            .fold(parts[0].iter().fold(0, append), append)
            .into();
    }
    let digits = String::from_utf8(parts.concat()).unwrap_or_default();
    digits.parse().unwrap_or_default()
}

/// Lends the number's digits.
#[inline]
pub fn with_text<R>(int: &UBig, read: impl FnOnce(&str) -> R) -> R {
    match (u64::try_from(int), as_small(int)) {
        (Ok(word), _) => read(itoa::Buffer::new().format(word)),
        (_, Some(small)) => read(itoa::Buffer::new().format(small)),
        _ => read(&int.to_string()),
    }
}
