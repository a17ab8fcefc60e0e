//! The operations on integers that can take seconds, done in pieces so that signals get their turn.
//!
//! Anything small is one call of the library. Larger work is split by the usual recurrences until the
//! pieces are that small, with a poll before each.

use dashu_int::UBig;
use dashu_int::modular::Reduced;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

use super::integer::round_down;
use super::{digits, int_divmod};
use crate::heap::ensure_room;
use crate::protocol::prelude::*;
use crate::runtime::poll;

/// The library multiplies two numbers of this many bits in some tens of milliseconds.
const PIECE_BITS: usize = 1 << 21;

fn pause(thread: &mut Thread) -> PyResult<()> {
    if poll::is_pending() {
        poll::service(thread)?;
    }
    Ok(())
}

/// Whether multiplying numbers of these sizes is about one piece of work, or is linear anyway.
fn is_one_piece(a_bits: usize, b_bits: usize) -> bool {
    const FEW_WORDS: usize = 512;
    a_bits.min(b_bits) <= FEW_WORDS || a_bits.saturating_mul(b_bits) <= PIECE_BITS * PIECE_BITS
}

#[inline]
pub fn multiply(thread: &mut Thread, a: &IBig, b: &IBig) -> PyResult<IBig> {
    if is_one_piece(a.bit_len(), b.bit_len()) {
        return Ok(a * b);
    }
    ensure_room((a.bit_len() + b.bit_len()) / 2)?;
    let magnitude = product(thread, &a.unsigned_abs(), &b.unsigned_abs())?;
    Ok(IBig::from_parts(a.sign() * b.sign(), magnitude))
}

/// Karatsuba's method: three products of half the size.
fn product(thread: &mut Thread, a: &UBig, b: &UBig) -> PyResult<UBig> {
    if is_one_piece(a.bit_len(), b.bit_len()) {
        pause(thread)?;
        return Ok(a * b);
    }
    let half = a.bit_len().max(b.bit_len()) / 2;
    let (a_low, a_high) = a.clone().split_bits(half);
    let (b_low, b_high) = b.clone().split_bits(half);
    let low = product(thread, &a_low, &b_low)?;
    if a_high.is_zero() || b_high.is_zero() {
        let short = if a_high.is_zero() { a } else { b };
        let high = product(thread, short, &(a_high + b_high))?;
        return Ok((high << half) + low);
    }
    let high = product(thread, &a_high, &b_high)?;
    let middle = product(thread, &(a_low + a_high), &(b_low + b_high))? - &low - &high;
    Ok((high << (2 * half)) + (middle << half) + low)
}

/// `divmod`. The divisor is not zero.
#[inline]
pub fn floor_divmod(thread: &mut Thread, a: &IBig, b: &IBig) -> PyResult<(IBig, IBig)> {
    if is_one_piece(a.bit_len().saturating_sub(b.bit_len()), b.bit_len()) {
        return Ok(int_divmod(a, b));
    }
    let (quotient, remainder) = divide(thread, a.unsigned_abs(), &b.unsigned_abs())?;
    let quotient = IBig::from_parts(a.sign() * b.sign(), quotient);
    let remainder = IBig::from_parts(a.sign(), remainder);
    Ok(round_down(quotient, remainder, b))
}

fn divide(thread: &mut Thread, a: UBig, b: &UBig) -> PyResult<(UBig, UBig)> {
    /// With this many bits more than the quotient has, a divisor's head gives it to within one.
    const GUARD_BITS: usize = 8;

    let quotient_bits = a.bit_len().saturating_sub(b.bit_len());
    if is_one_piece(quotient_bits, b.bit_len()) {
        pause(thread)?;
        return Ok(a.div_rem(b));
    }
    if b.bit_len() > quotient_bits + GUARD_BITS {
        // Dropping the divisor's tail can only make the quotient too large.
        let tail = b.bit_len() - quotient_bits - GUARD_BITS;
        let (mut quotient, _) = divide(thread, &a >> tail, &(b >> tail))?;
        let mut taken = product(thread, &quotient, b)?;
        while taken > a {
            quotient -= 1u8;
            taken -= b;
        }
        return Ok((quotient, a - taken));
    }
    // Long division, with two digits.
    let half = quotient_bits / 2;
    let (low, high) = a.split_bits(half);
    let (high_quotient, remainder) = divide(thread, high, b)?;
    let (low_quotient, remainder) = divide(thread, (remainder << half) + low, b)?;
    Ok(((high_quotient << half) + low_quotient, remainder))
}

pub(super) fn power(thread: &mut Thread, base: &IBig, exponent: usize) -> PyResult<IBig> {
    let twos = base.trailing_zeros().unwrap_or(0);
    let odd_bits = base.bit_len().saturating_sub(twos + 1);
    if exponent < 2 || odd_bits * exponent <= 2 * PIECE_BITS {
        ensure_room(base.bit_len() * exponent / 8)?;
        return Ok(base.pow(exponent));
    }
    let root = power(thread, base, exponent / 2)?;
    let square = multiply(thread, &root, &root)?;
    if exponent.is_multiple_of(2) {
        return Ok(square);
    }
    multiply(thread, &square, base)
}

pub(super) fn power_in_ring(
    thread: &mut Thread,
    base: &Reduced,
    exponent: &UBig,
) -> PyResult<UBig> {
    /// The exponent's bits are taken this many at a time.
    const WINDOW: usize = 4;

    let modulus_bits = base.modulus().bit_len();
    let work = modulus_bits.saturating_mul(exponent.bit_len());
    if work.saturating_mul(modulus_bits) <= PIECE_BITS * PIECE_BITS / 64 {
        return Ok(base.pow(exponent).residue());
    }

    let mut small_powers = vec![base.pow(&UBig::ZERO)];
    for previous in 0..(1 << WINDOW) - 1 {
        pause(thread)?;
        small_powers.push(&small_powers[previous] * base);
    }
    let mut power = small_powers[0].clone();
    for window in (0..exponent.bit_len().div_ceil(WINDOW)).rev() {
        let mut digit = 0;
        for bit in (0..WINDOW).rev() {
            pause(thread)?;
            power = power.sqr();
            digit = 2 * digit + usize::from(exponent.bit(window * WINDOW + bit));
        }
        if digit != 0 {
            power *= &small_powers[digit];
        }
    }
    Ok(power.residue())
}

/// The decimal digits, after a minus sign if it is negative.
pub fn to_decimal(thread: &mut Thread, int: &IBig) -> PyResult<String> {
    if let Some(text) = digits::short_decimal(int) {
        return Ok(text);
    }
    if int.bit_len() <= PIECE_BITS {
        return Ok(int.to_string());
    }
    if *int < IBig::ZERO {
        return Ok(format!("-{}", to_decimal(thread, &-int)?));
    }
    // A digit is worth a little over three bits, so this is somewhat less than half of them.
    let low_digits = int.bit_len() / 7;
    let unit = power(thread, &IBig::from(10), low_digits)?;
    let (high, low) = floor_divmod(thread, int, &unit)?;
    let mut digits = to_decimal(thread, &high)?;
    pause(thread)?;
    let low = to_decimal(thread, &low)?;
    digits.extend(std::iter::repeat_n('0', low_digits - low.len()));
    Ok(digits + &low)
}

/// The number that these digits stand for. `None` if they are not all digits of that radix.
pub fn from_digits(thread: &mut Thread, digits: &str, radix: u32) -> PyResult<Option<IBig>> {
    const PIECE_DIGITS: usize = PIECE_BITS / 4;

    if let Some(int) = super::digits::parse_plainly(digits.as_bytes(), radix) {
        return Ok(Some(int.into()));
    }
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Ok(None);
    }
    if digits.len() <= PIECE_DIGITS || radix.is_power_of_two() {
        return Ok(IBig::from_str_radix(digits, radix).ok());
    }
    pause(thread)?;
    let (high, low) = digits.split_at(digits.len() / 2);
    let unit = power(thread, &IBig::from(radix), low.len())?;
    let high = from_digits(thread, high, radix)?.unwrap_or_default();
    let low = from_digits(thread, low, radix)?.unwrap_or_default();
    Ok(Some(multiply(thread, &high, &unit)? + low))
}
