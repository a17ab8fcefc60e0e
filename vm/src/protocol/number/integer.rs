//! Arithmetic on integers of any size.

use dashu_int::Sign;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

use super::float::float_power;
use super::{double_words, inline_arithmetic, int_to_float, interruptible};
use crate::heap::ensure_room;
use crate::protocol::BinaryOp::*;
use crate::protocol::prelude::*;

/// A result of more bits than this is refused.
const MAX_BITS: usize = 1 << 33;

/// `None` unless both are of the class `int` itself. It is for callers that know the operator.
#[inline(always)]
pub fn between_ints(
    thread: &mut Thread,
    op: BinaryOp,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    if let Some(result) = double_words(op, a, b) {
        return Ok(Some(result));
    }
    if a.shape_id() != shapes::INT || b.shape_id() != shapes::INT {
        return Ok(None);
    }
    if let Some(result) = inline_arithmetic(op, a, b) {
        return Ok(Some(result));
    }
    match (a.as_int(), b.as_int()) {
        (Some(a), Some(b)) => integer_arithmetic(thread, op, &a, &b),
        _ => Ok(None),
    }
}

#[inline(always)]
pub(super) fn integer_arithmetic(
    thread: &mut Thread,
    op: BinaryOp,
    a: &IBig,
    b: &IBig,
) -> PyResult<Option<Value>> {
    let is_negative = b.sign() == Sign::Negative;
    ensure_room(size_of_val(a.as_sign_words().1) + size_of_val(b.as_sign_words().1))?;
    Ok(Some(Value::from(match op {
        TrueDiv | FloorDiv | Mod if b.is_zero() => raise!(ZeroDivisionError, "division by zero"),
        LShift | RShift if is_negative => raise!(ValueError, "negative shift count"),
        Pow if is_negative => {
            let power = float_power(int_to_float(a)?, int_to_float(b)?)?;
            return Ok(Some(power.into()));
        }
        TrueDiv => return Ok(Some(divide_exactly(a, b)?.into())),
        MatMul => return Ok(None),
        Add => a + b,
        Sub => a - b,
        Mul => interruptible::multiply(thread, a, b)?,
        Mod if let Ok(modulus) = u64::try_from(b) => return Ok(Some(residue(a, modulus).into())),
        FloorDiv => interruptible::floor_divmod(thread, a, b)?.0,
        Mod => interruptible::floor_divmod(thread, a, b)?.1,
        And if let Ok(mask) = u64::try_from(b) => return Ok(Some((low_word(a) & mask).into())),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        RShift => a >> saturated(b).min(MAX_BITS),
        LShift => shift_left(a, saturated(b))?,
        Pow => power(thread, a, b)?,
    })))
}

/// `int & (2**64 - 1)`.
#[inline]
fn low_word(int: &IBig) -> u64 {
    match int.as_sign_words() {
        (_, []) => 0,
        (Sign::Positive, [word, ..]) => *word,
        (Sign::Negative, [word, ..]) => word.wrapping_neg(),
    }
}

/// `int % modulus`, without making the quotient.
fn residue(int: &IBig, modulus: u64) -> u64 {
    let remainder = match int.as_ubig() {
        Some(magnitude) => return magnitude % modulus,
        None => int.unsigned_abs() % modulus,
    };
    if remainder == 0 {
        0
    } else {
        modulus - remainder
    }
}

/// How many bits the magnitude has. It is not copied.
#[inline]
pub fn bit_length(int: &IBig) -> usize {
    let (_, words) = int.as_sign_words();
    let unused = words.last().map_or(0, |top| top.leading_zeros() as usize);
    8 * size_of_val(words) - unused
}

fn saturated(count: &IBig) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

fn shift_left(int: &IBig, count: usize) -> PyResult<IBig> {
    if int.is_zero() {
        return Ok(IBig::ZERO);
    }
    if count > MAX_BITS {
        raise!(OverflowError, "too many digits in integer");
    }
    ensure_room((int.bit_len() + count) / 8)?;
    Ok(int << count)
}

fn power(thread: &mut Thread, base: &IBig, exponent: &IBig) -> PyResult<IBig> {
    if bit_length(base) <= 1 {
        // All that matters of the exponent is whether it is zero, and whether it is odd.
        let alike = 2 + usize::from(exponent.bit(0));
        return Ok(base.pow(saturated(exponent).min(alike)));
    }
    if saturated(exponent).saturating_mul(base.bit_len()) > MAX_BITS {
        return Err(Exc::MemoryError.with_args([]));
    }
    interruptible::power(thread, base, saturated(exponent))
}

/// Rounds toward minus infinity. The divisor is not zero.
pub fn int_divmod(a: &IBig, b: &IBig) -> (IBig, IBig) {
    let (quotient, remainder) = a.div_rem(b);
    round_down(quotient, remainder, b)
}

/// Python's quotient and remainder, from those that were rounded toward zero.
pub(super) fn round_down(quotient: IBig, remainder: IBig, divisor: &IBig) -> (IBig, IBig) {
    if !remainder.is_zero() && remainder.sign() != divisor.sign() {
        (quotient - 1, remainder + divisor)
    } else {
        (quotient, remainder)
    }
}

/// `pow(base, exponent, modulus)`.
pub fn modular_power(
    thread: &mut Thread,
    base: &IBig,
    exponent: &IBig,
    modulus: &IBig,
) -> PyResult<IBig> {
    if modulus.is_zero() {
        raise!(ValueError, "pow() 3rd argument cannot be 0");
    }
    if bit_length(modulus) == 1 {
        return Ok(IBig::ZERO);
    }
    if let (Ok(exponent), Ok(modulus)) = (i64::try_from(exponent), u64::try_from(modulus)) {
        let mut base = residue(base, modulus);
        if exponent < 0 {
            base = word_inverse(base, modulus).ok_or_else(not_invertible)?;
        }
        return Ok(word_power(base, exponent.unsigned_abs(), modulus).into());
    }

    let ring = ConstDivisor::new(modulus.unsigned_abs());
    let mut base = ring.reduce(base.clone());
    if *exponent < IBig::ZERO {
        base = base.inv().ok_or_else(not_invertible)?;
    }
    let power = interruptible::power_in_ring(thread, &base, &exponent.unsigned_abs())?;
    Ok(int_divmod(&power.into(), modulus).1)
}

/// As [`modular_power`], if the exponent is not negative and the modulus is more than one.
pub fn small_modular_power(base: i64, exponent: i64, modulus: i64) -> Option<i64> {
    if modulus <= 1 {
        return None;
    }
    let base = base.rem_euclid(modulus) as u64;
    Some(word_power(base, exponent.try_into().ok()?, modulus as u64) as i64)
}

#[cold]
fn not_invertible() -> PyErr {
    Exc::ValueError.error("base is not invertible for the given modulus")
}

/// The base is less than the modulus, which is more than one.
fn word_power(mut square: u64, mut exponent: u64, modulus: u64) -> u64 {
    let times = |a: u64, b: u64| match a.checked_mul(b) {
        Some(product) => product % modulus,
        None => (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64,
    };
    let mut power = 1;
    loop {
        if exponent % 2 == 1 {
            power = times(power, square);
        }
        exponent /= 2;
        if exponent == 0 {
            return power;
        }
        square = times(square, square);
    }
}

/// By Euclid's algorithm. Each remainder is its factor times the base.
fn word_inverse(base: u64, modulus: u64) -> Option<u64> {
    let mut remainders = (modulus, base);
    let mut factors = (0i128, 1i128);
    while remainders.1 != 0 {
        let quotient = remainders.0 / remainders.1;
        remainders = (remainders.1, remainders.0 % remainders.1);
        factors = (factors.1, factors.0 - i128::from(quotient) * factors.1);
    }
    let inverse = factors.0 + if factors.0 < 0 { modulus.into() } else { 0 };
    (remainders.0 == 1).then_some(inverse as u64)
}

/// The correctly rounded quotient: two extra bits and a sticky one decide the rounding.
fn divide_exactly(a: &IBig, b: &IBig) -> PyResult<f64> {
    const DIGITS: i64 = f64::MANTISSA_DIGITS as i64;
    const MIN_EXPONENT: i64 = f64::MIN_EXP as i64;

    let dividend = a.unsigned_abs();
    let divisor = b.unsigned_abs();
    let exponent = dividend.bit_len() as i64 - divisor.bit_len() as i64;
    let shift = exponent.max(MIN_EXPONENT) - DIGITS - 2;
    let dividend = dividend << (-shift).max(0) as usize;
    let divisor = divisor << shift.max(0) as usize;
    let (quotient, remainder) = dividend.div_rem(divisor);

    let sticky = u64::from(!remainder.is_zero());
    let mut bits = u64::try_from(&quotient).expect("it has at most 56 bits") | sticky;
    // A subnormal result keeps fewer of them.
    let surplus = (quotient.bit_len() as i64).max(MIN_EXPONENT - shift) - DIGITS;
    let half = 1 << (surplus - 1).max(0);
    let is_past_half_or_odd = bits & (3 * half - 1) != 0;
    if bits & half != 0 && is_past_half_or_odd {
        bits += half;
    }
    bits &= !(2 * half - 1);

    // Scaling in two steps keeps each factor within range.
    let scale = |exponent: i64| 2f64.powi(exponent.min(2 * i64::from(f64::MAX_EXP)) as i32);
    let magnitude = bits as f64 * scale(shift / 2) * scale(shift - shift / 2);
    if magnitude.is_infinite() {
        raise!(
            OverflowError,
            "integer division result too large for a float"
        );
    }
    let is_negative = a.sign() != b.sign();
    Ok(if is_negative { -magnitude } else { magnitude })
}
