//! Logarithms and exponentials in binary fixed point, where the integer `n` stands for `n / 2**bits`.
//!
//! Each public function is right to within [`ERROR`] units. It works with enough guard bits to cover one unit for
//! every term of its series, and whatever its argument reduction multiplies those by.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRemEuclid, SquareRoot, UnsignedAbs};
use minipy_vm::prelude::*;

use crate::modules::decimal::digits;
use crate::modules::decimal::number::Number;

pub const ERROR: u8 = 2;

/// Covers the terms of any series that could be summed.
const GUARD_BITS: usize = 40;

/// How many halvings of an argument are worth their cost, for the terms that they save.
fn reductions(bits: usize) -> usize {
    bits.isqrt() / 2
}

/// `ln((n + 1) / (n - 1))`, which is twice the sum of `n**-k / k` over odd `k`.
fn ln_of_ratio(n: u64, bits: usize) -> UBig {
    let mut power = (UBig::ONE << bits) / n;
    let mut sum = UBig::ZERO;
    let mut k = 1u64;
    while !power.is_zero() {
        sum += &power / k;
        power /= n * n;
        k += 2;
    }
    sum << 1
}

/// The logarithms of 2 and of 10, without guard bits.
fn constants(bits: usize) -> (UBig, UBig) {
    let [a, b, c] = [31, 49, 161].map(|n| ln_of_ratio(n, bits));
    // These are the logarithms of 16/15, 25/24 and 81/80.
    let ln_2 = &a * 7u8 + &b * 5u8 + &c * 3u8;
    let ln_10 = a * 23u8 + b * 17u8 + c * 10u8;
    (ln_2, ln_10)
}

/// For a number from 1 to 2, without guard bits. Square roots bring it near 1, where the series is short.
fn ln_of_mantissa(mut mantissa: UBig, bits: usize, roots: usize) -> UBig {
    for _ in 0..roots {
        mantissa = (mantissa << bits).sqrt();
    }
    let one = UBig::ONE << bits;
    let mut power = ((&mantissa - &one) << bits) / (mantissa + one);
    let square = power.sqr() >> bits;
    let mut sum = UBig::ZERO;
    let mut k = 1u64;
    while !power.is_zero() {
        sum += &power / k;
        power = (power * &square) >> bits;
        k += 2;
    }
    sum << (roots + 1)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    E,
    Ten,
}

/// The logarithm of a positive number.
pub fn logarithm(number: &Number, base: Base, bits: usize) -> IBig {
    let roots = reductions(bits) / 2;
    // The constants are multiplied by exponents of up to 64 bits.
    let guard = GUARD_BITS + roots + i64::BITS as usize;
    let wide = bits + guard;

    let twos = number.coefficient.bit_len() - 1;
    let mantissa = (&number.coefficient << wide) >> twos;
    let (ln_2, ln_10) = constants(wide);
    let ln = IBig::from(ln_of_mantissa(mantissa, wide, roots) + ln_2 * twos)
        + IBig::from(number.exponent) * &ln_10;
    match base {
        Base::E => ln >> guard,
        Base::Ten => (ln << bits) / ln_10,
    }
}

/// `e**x`, as a factor from 1 to 10 and a power of ten. `x` is below 10**19, and so that power fits.
pub fn exponential(x: &Number, bits: usize) -> PyResult<(IBig, i64)> {
    let halvings = reductions(bits) + 2;
    let guard = GUARD_BITS + halvings + i64::BITS as usize;
    let wide = bits + guard;

    let scaled = &x.coefficient << wide;
    let size = IBig::from(match x.exponent {
        0.. => digits::shifted_left(&scaled, x.exponent)?,
        _ => digits::split(&scaled, -x.exponent).0,
    });
    let (_, ln_10) = constants(wide);
    let (tens, rest) = (if x.is_negative { -size } else { size }).div_rem_euclid(IBig::from(ln_10));

    let mut term = UBig::ONE << wide;
    let mut sum = UBig::ZERO;
    let mut k = 1u64;
    while !term.is_zero() {
        sum += &term;
        term = ((term * &rest) >> (wide + halvings)) / k;
        k += 1;
    }
    for _ in 0..halvings {
        sum = sum.sqr() >> wide;
    }
    Ok(((sum >> guard).into(), tens.try_into().unwrap_or_default()))
}

/// The first decimal places of an approximation, if its error cannot have changed them.
pub fn certain_places(approximation: &IBig, bits: usize, places: i64) -> PyResult<Option<Number>> {
    let size = approximation.unsigned_abs();
    if size <= UBig::from(ERROR) {
        return Ok(None);
    }
    let least = digits::shifted_left(&(&size - ERROR), places)? >> bits;
    let most = digits::shifted_left(&(size + ERROR), places)? >> bits;
    Ok((least == most).then(|| Number::new(*approximation < IBig::ZERO, least, -places)))
}
