//! Arithmetic on floats, and conversion between floats and integers.

use super::machine_floats;
use crate::protocol::BinaryOp::*;
use crate::protocol::prelude::*;

/// How many bits of a double's mantissa are stored. A normal one has another, which is 1.
pub const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

pub(super) fn float_arithmetic(op: BinaryOp, a: f64, b: f64) -> PyResult<Option<Value>> {
    Ok(match op {
        TrueDiv | FloorDiv | Mod if b == 0.0 => raise!(ZeroDivisionError, "division by zero"),
        FloorDiv => Some(float_divmod(a, b).0.into()),
        Mod => Some(float_divmod(a, b).1.into()),
        Pow if a < 0.0 && a.is_finite() && b.is_finite() && b.fract() != 0.0 => {
            Some(Complex(a, 0.0).power(Complex(b, 0.0))?.into())
        }
        Pow => Some(float_power(a, b)?.into()),
        _ => machine_floats(op, a, b).map(Value::from),
    })
}

/// C's `fmod`, which is exact. The library's takes a step for each bit of the quotient.
#[inline]
pub fn float_remainder(a: f64, b: f64) -> f64 {
    let (a_mantissa, a_exponent) = decompose(a.abs());
    let (b_mantissa, b_exponent) = decompose(b.abs());
    let shift = a_exponent - b_exponent;
    // The last bit of the divisor is a normal number, so that scaling by it is exact.
    let is_ordinary = a.is_finite() && b.is_finite() && b_exponent >= f64::MIN_EXP;
    if !is_ordinary || !(0..=u64::BITS as i32).contains(&shift) {
        return a % b;
    }
    let units = ((a_mantissa as u128) << shift) % b_mantissa as u128;
    let unit = f64::from_bits(((b_exponent + f64::MAX_EXP - 1) as u64) << FRACTION_BITS);
    (units as i64 as f64 * unit).copysign(a)
}

/// The remainder has the divisor's sign, even when it is zero.
pub fn float_divmod(a: f64, b: f64) -> (f64, f64) {
    let mut remainder = float_remainder(a, b);
    let mut quotient = (a - remainder) / b;
    if remainder == 0.0 {
        remainder = 0f64.copysign(b);
    } else if (b < 0.0) != (remainder < 0.0) {
        remainder += b;
        quotient -= 1.0;
    }
    if quotient == 0.0 {
        return (0f64.copysign(a / b), remainder);
    }
    // It would be whole, but for rounding in the division.
    let mut whole = quotient.floor();
    if quotient - whole > 0.5 {
        whole += 1.0;
    }
    (whole, remainder)
}

pub(super) fn float_power(a: f64, b: f64) -> PyResult<f64> {
    // The library's `pow` may change a NaN's sign.
    if a.is_nan() && b != 0.0 {
        return Ok(a);
    }
    if b.is_nan() && a != 1.0 {
        return Ok(b);
    }
    let power = a.powf(b);
    if power.is_finite() || !a.is_finite() || !b.is_finite() {
        return Ok(power);
    }
    if a == 0.0 {
        raise!(ZeroDivisionError, "zero to a negative power");
    }
    let args = [libc::ERANGE.into(), "Numerical result out of range".into()];
    Err(Exc::OverflowError.with_args(args))
}

#[inline]
pub fn int_to_float(int: &IBig) -> PyResult<f64> {
    if let Ok(word) = i64::try_from(int) {
        return Ok(word as f64);
    }
    let float = int.to_f64().value();
    if !float.is_finite() {
        raise!(OverflowError, "int too large to convert to float");
    }
    Ok(float)
}

/// Rounds toward zero.
#[inline]
pub fn float_to_int(float: f64) -> PyResult {
    if float.abs() < i64::MAX as f64 {
        return Ok((float as i64).into());
    }
    if float.is_nan() {
        raise!(ValueError, "cannot convert float NaN to integer");
    }
    if float.is_infinite() {
        raise!(OverflowError, "cannot convert float infinity to integer");
    }
    let (mantissa, exponent) = decompose(float);
    Ok((IBig::from(mantissa) << exponent as usize).into())
}

/// A finite double as `mantissa * 2**exponent`.
pub fn decompose(float: f64) -> (i64, i32) {
    const BIAS: i32 = f64::MAX_EXP - 1 + FRACTION_BITS as i32;
    let bits = float.abs().to_bits() as i64;
    let biased = (bits >> FRACTION_BITS) as i32;
    let mut mantissa = bits % (1 << FRACTION_BITS);
    let is_normal = biased != 0;
    if is_normal {
        mantissa |= 1 << FRACTION_BITS;
    }
    if float < 0.0 {
        mantissa = -mantissa;
    }
    (mantissa, biased.max(1) - BIAS)
}
