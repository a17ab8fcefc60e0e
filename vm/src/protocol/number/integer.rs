//! Arithmetic on integers of any size.

use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

use super::float::float_power;
use super::{int_to_float, interruptible};
use crate::heap::ensure_room;
use crate::protocol::BinaryOp::*;
use crate::protocol::prelude::*;

/// A result of more bits than this is refused.
const MAX_BITS: usize = 1 << 33;

pub(super) fn integer_arithmetic(
    thread: &mut Thread,
    op: BinaryOp,
    a: &IBig,
    b: &IBig,
) -> PyResult<Option<Value>> {
    let is_negative = *b < IBig::ZERO;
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
        FloorDiv => interruptible::floor_divmod(thread, a, b)?.0,
        Mod => interruptible::floor_divmod(thread, a, b)?.1,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        RShift => a >> saturated(b).min(MAX_BITS),
        LShift => shift_left(a, saturated(b))?,
        Pow => power(thread, a, b)?,
    })))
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
    if base.unsigned_abs() <= UBig::ONE {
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
    if modulus.unsigned_abs().is_one() {
        return Ok(IBig::ZERO);
    }
    if let (Ok(base), Ok(exponent), Ok(modulus)) =
        (base.try_into(), exponent.try_into(), modulus.try_into())
    {
        return Ok(small_modular_power(base, exponent, modulus).into());
    }

    let ring = ConstDivisor::new(modulus.unsigned_abs());
    let mut base = ring.reduce(base.clone());
    if *exponent < IBig::ZERO {
        let Some(inverse) = base.inv() else {
            raise!(ValueError, "base is not invertible for the given modulus")
        };
        base = inverse;
    }
    let power = interruptible::power_in_ring(thread, &base, &exponent.unsigned_abs())?;
    Ok(int_divmod(&power.into(), modulus).1)
}

fn small_modular_power(base: u64, mut exponent: u64, modulus: u32) -> u64 {
    let modulus = u64::from(modulus);
    let mut square = base % modulus;
    let mut power = 1;
    while exponent != 0 {
        if exponent % 2 == 1 {
            power = power * square % modulus;
        }
        square = square * square % modulus;
        exponent /= 2;
    }
    power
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
