//! Powers, logarithms, trigonometry and the special functions. The C library computes them, as for CPython.

use std::f64::consts::PI;

use dashu_int::ops::BitTest;
use minipy_vm::format::float_repr;
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::int_to_float;

use super::gamma;
use crate::support::c_math;

const FINITE: &str = "a finite input";
const POSITIVE: &str = "a positive input";
const UP_TO_ONE: &str = "a number in range from -1 up to 1";
const NO_POLE: &str = "a noninteger or positive integer";

/// An infinity from a finite argument is an overflow.
#[inline]
pub fn in_range(x: f64, result: f64) -> PyResult<f64> {
    if result.is_infinite() && x.is_finite() {
        raise!(OverflowError, "math range error");
    }
    Ok(result)
}

/// A NaN from a number, or an infinity from a finite one, means that the argument was not what is `expected`.
#[inline]
fn in_domain(x: f64, result: f64, expected: &str) -> PyResult<f64> {
    if result.is_nan() && !x.is_nan() || result.is_infinite() && x.is_finite() {
        return Err(domain_error(x, expected));
    }
    Ok(result)
}

#[cold]
fn domain_error(x: f64, expected: &str) -> PyErr {
    Exc::ValueError.error(format!("expected {expected}, got {}", float_repr(x)))
}

/// For the gamma functions, which give NaN at their poles and may overflow elsewhere.
fn off_poles(x: f64, result: f64) -> PyResult<f64> {
    in_domain(x, in_range(x, result)?, NO_POLE)
}

#[inline]
fn logarithm(thread: &mut Thread, x: &Value, log: fn(f64) -> f64) -> PyResult<f64> {
    if let Some(int @ 1..) = x.small_int() {
        return Ok(log(int as f64));
    }
    let Some(int) = x.as_int() else {
        let x = protocol::real(thread, x)?;
        return in_domain(x, log(x), POSITIVE);
    };
    if *int <= IBig::ZERO {
        raise!(ValueError, "expected {POSITIVE}");
    }
    if let Ok(x) = int_to_float(&int) {
        return Ok(log(x));
    }
    let (mantissa, exponent) = split_huge(&int)?;
    Ok(log(mantissa) + log(2.0) * exponent)
}

/// `frexp`, for an integer that is too large for a float.
#[cold]
fn split_huge(int: &IBig) -> PyResult<(f64, f64)> {
    let dropped = int.bit_len() - u64::BITS as usize;
    // The lowest bit that is kept stands for those that are not, so that rounding sees them.
    let is_inexact = int.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let leading = (int >> dropped) | IBig::from(is_inexact);
    let (mantissa, exponent) = libm::frexp(int_to_float(&leading)?);
    Ok((mantissa, f64::from(exponent) + dropped as f64))
}

pub struct RealFunctions;

#[natives(leaf(pure))]
impl RealFunctions {
    /// Return the square root of x.
    #[leaf]
    #[id(Sqrt)]
    fn sqrt(x: f64) -> PyResult<f64> {
        in_domain(x, x.sqrt(), "a nonnegative input")
    }

    /// Return the cube root of x.
    #[leaf]
    fn cbrt(x: f64) -> f64 {
        c_math::cbrt(x)
    }

    /// Return e to the power x.
    #[leaf]
    #[id(Exp)]
    fn exp(x: f64) -> PyResult<f64> {
        in_range(x, x.exp())
    }

    /// Return 2 to the power x.
    #[leaf]
    fn exp2(x: f64) -> PyResult<f64> {
        in_range(x, x.exp2())
    }

    /// Return exp(x) - 1, accurately even for small x.
    #[leaf]
    fn expm1(x: f64) -> PyResult<f64> {
        in_range(x, x.exp_m1())
    }

    /// Return log(1 + x), accurately even for small x.
    #[leaf]
    fn log1p(x: f64) -> PyResult<f64> {
        in_domain(x, x.ln_1p(), "argument value > -1")
    }

    /// Return the sine of x radians.
    #[leaf]
    #[id(Sin)]
    fn sin(x: f64) -> PyResult<f64> {
        in_domain(x, x.sin(), FINITE)
    }

    /// Return the cosine of x radians.
    #[leaf]
    #[id(Cos)]
    fn cos(x: f64) -> PyResult<f64> {
        in_domain(x, x.cos(), FINITE)
    }

    /// Return the tangent of x radians.
    #[leaf]
    #[id(Tan)]
    fn tan(x: f64) -> PyResult<f64> {
        in_domain(x, x.tan(), FINITE)
    }

    /// Return the angle whose sine is x, from -pi/2 to pi/2.
    #[leaf]
    #[id(Asin)]
    fn asin(x: f64) -> PyResult<f64> {
        in_domain(x, x.asin(), UP_TO_ONE)
    }

    /// Return the angle whose cosine is x, from 0 to pi.
    #[leaf]
    #[id(Acos)]
    fn acos(x: f64) -> PyResult<f64> {
        in_domain(x, x.acos(), UP_TO_ONE)
    }

    /// Return the angle whose tangent is x, from -pi/2 to pi/2.
    #[leaf]
    #[id(Atan)]
    fn atan(x: f64) -> f64 {
        x.atan()
    }

    /// Return x radians in degrees.
    #[leaf]
    fn degrees(x: f64) -> f64 {
        x * (180.0 / PI)
    }

    /// Return x degrees in radians.
    #[leaf]
    fn radians(x: f64) -> f64 {
        x * (PI / 180.0)
    }

    /// Return the hyperbolic sine of x.
    #[leaf]
    fn sinh(x: f64) -> PyResult<f64> {
        in_range(x, x.sinh())
    }

    /// Return the hyperbolic cosine of x.
    #[leaf]
    fn cosh(x: f64) -> PyResult<f64> {
        in_range(x, x.cosh())
    }

    /// Return the hyperbolic tangent of x.
    #[leaf]
    #[id(Tanh)]
    fn tanh(x: f64) -> f64 {
        x.tanh()
    }

    /// Return the inverse hyperbolic sine of x.
    #[leaf]
    fn asinh(x: f64) -> f64 {
        c_math::asinh(x)
    }

    /// Return the inverse hyperbolic cosine of x.
    #[leaf]
    fn acosh(x: f64) -> PyResult<f64> {
        in_domain(x, c_math::acosh(x), "argument value not less than 1")
    }

    /// Return the inverse hyperbolic tangent of x.
    #[leaf]
    fn atanh(x: f64) -> PyResult<f64> {
        in_domain(x, c_math::atanh(x), "a number between -1 and 1")
    }

    /// Return the error function at x.
    #[leaf]
    fn erf(x: f64) -> f64 {
        c_math::erf(x)
    }

    /// Return 1 - erf(x), accurately even for large x.
    #[leaf]
    fn erfc(x: f64) -> f64 {
        c_math::erfc(x)
    }

    /// Return the gamma function at x.
    #[leaf]
    fn gamma(x: f64) -> PyResult<f64> {
        off_poles(x, gamma::gamma(x))
    }

    /// Return log(abs(gamma(x))).
    #[leaf]
    fn lgamma(x: f64) -> PyResult<f64> {
        off_poles(x, gamma::log_gamma(x))
    }

    /// Return x to the power y, as a float.
    #[leaf]
    #[id(Power)]
    fn pow(x: f64, y: f64) -> PyResult<f64> {
        let power = x.powf(y);
        if power.is_finite() || !x.is_finite() || !y.is_finite() {
            return Ok(power);
        }
        if power.is_nan() || x == 0.0 {
            raise!(ValueError, "math domain error");
        }
        raise!(OverflowError, "math range error")
    }

    /// Return the logarithm of x to the base, or its natural logarithm.
    #[leaf]
    #[id(Log)]
    fn log(thread: &mut Thread, x: &Value, base: Option<&Value>) -> PyResult {
        let natural = logarithm(thread, x, f64::ln)?.into();
        let Some(base) = base else {
            return Ok(natural);
        };
        let unit = logarithm(thread, base, f64::ln)?.into();
        protocol::binary(thread, BinaryOp::TrueDiv, false, &natural, &unit)
    }

    /// Return the logarithm of x to the base 2.
    #[leaf]
    #[id(Log2)]
    fn log2(thread: &mut Thread, x: &Value) -> PyResult<f64> {
        logarithm(thread, x, f64::log2)
    }

    /// Return the logarithm of x to the base 10.
    #[leaf]
    #[id(Log10)]
    fn log10(thread: &mut Thread, x: &Value) -> PyResult<f64> {
        logarithm(thread, x, f64::log10)
    }

    /// Return the angle of the point (x, y), from -pi to pi.
    #[leaf]
    #[id(Atan2)]
    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }
}
