//! The functions of `math` that are about how floats are represented and rounded.

use minipy_vm::prelude::*;
use minipy_vm::protocol::number::{float_remainder, float_to_int};

use super::real_functions::in_range;

/// The result of the object's own method, or else of rounding it as a float.
#[inline]
fn rounded(thread: &mut Thread, x: &Value, method: Name, round: fn(f64) -> f64) -> PyResult {
    if let Some(float) = x.exact_float() {
        return float_to_int(round(float));
    }
    match protocol::call_special(thread, x, method, &[])? {
        Some(result) => Ok(result),
        None => float_to_int(round(protocol::real(thread, x)?)),
    }
}

/// Numbers the floats in order, with both zeros at zero.
fn rank(x: f64) -> i128 {
    i128::from(x.abs().to_bits()) * x.signum() as i128
}

pub struct Floats;

#[natives(leaf(pure))]
impl Floats {
    /// Return the greatest integer that is not above x.
    #[leaf]
    #[id(Floor)]
    fn floor(thread: &mut Thread, x: &Value) -> PyResult {
        rounded(thread, x, intern!("__floor__"), f64::floor)
    }

    /// Return the least integer that is not below x.
    #[leaf]
    #[id(Ceil)]
    fn ceil(thread: &mut Thread, x: &Value) -> PyResult {
        rounded(thread, x, intern!("__ceil__"), f64::ceil)
    }

    /// Return x rounded toward zero, as an integer.
    #[leaf]
    fn trunc(thread: &mut Thread, x: &Value) -> PyResult {
        if let Some(float) = x.exact_float() {
            return float_to_int(float);
        }
        let Some(whole) = protocol::call_special(thread, x, intern!("__trunc__"), &[])? else {
            let found = x.type_name();
            raise!(TypeError, "type {found} doesn't define __trunc__ method")
        };
        Ok(whole)
    }

    /// Return the size of x, as a float.
    #[leaf]
    #[id(Fabs)]
    fn fabs(x: f64) -> f64 {
        x.abs()
    }

    /// Return a float with the size of x and the sign of y.
    #[leaf]
    fn copysign(x: f64, y: f64) -> f64 {
        x.copysign(y)
    }

    /// Return whether x is a NaN.
    #[leaf]
    fn isnan(x: f64) -> bool {
        x.is_nan()
    }

    /// Return whether x is an infinity.
    #[leaf]
    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }

    /// Return whether x is neither an infinity nor a NaN.
    #[leaf]
    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }

    /// Return whether a and b differ by no more than one of the tolerances.
    #[leaf]
    #[defaults = "rel_tol=1e-09, abs_tol=0.0"]
    fn isclose(
        #[named] a: f64,
        #[named] b: f64,
        #[keyword] rel_tol: Option<f64>,
        #[keyword] abs_tol: Option<f64>,
    ) -> PyResult<bool> {
        let relative = rel_tol.unwrap_or(1e-9);
        let absolute = abs_tol.unwrap_or(0.0);
        if relative < 0.0 || absolute < 0.0 {
            raise!(ValueError, "tolerances must be non-negative");
        }
        if a == b || a.is_infinite() || b.is_infinite() {
            return Ok(a == b);
        }

        let difference = (a - b).abs();
        Ok(difference <= relative * a.abs().max(b.abs()) || difference <= absolute)
    }

    /// Return the fractional and the whole part of x, both with its sign.
    #[leaf]
    fn modf(x: f64) -> (f64, f64) {
        let fraction = if x.is_infinite() { 0.0 } else { x.fract() };
        (fraction.copysign(x), x.trunc())
    }

    /// Return m and e such that x is m * 2**e, and 0.5 <= abs(m) < 1 unless x is zero.
    #[leaf]
    fn frexp(x: f64) -> (f64, i32) {
        libm::frexp(x)
    }

    /// Return x * 2**i.
    #[leaf]
    fn ldexp(x: f64, i: &Value) -> PyResult<f64> {
        let Some(exponent) = i.as_int() else {
            raise!(TypeError, "Expected an int as second argument to ldexp.")
        };
        let exponent = match i32::try_from(&*exponent) {
            Ok(exponent) => exponent,
            Err(_) if *exponent < IBig::ZERO => i32::MIN,
            Err(_) => i32::MAX,
        };
        in_range(x, libm::ldexp(x, exponent))
    }

    /// Return the value of the last bit of x.
    #[leaf]
    fn ulp(x: f64) -> f64 {
        let size = x.abs();
        if !size.is_finite() {
            size
        } else if size == f64::MAX {
            size - size.next_down()
        } else {
            size.next_up() - size
        }
    }

    /// Return the float that is one step, or so many steps, from x toward y.
    fn nextafter(x: f64, y: f64, #[keyword] steps: Maybe<IBig>) -> PyResult<f64> {
        let Some(steps) = steps else {
            return Ok(libm::nextafter(x, y));
        };
        if steps < IBig::ZERO {
            raise!(ValueError, "steps must be a non-negative integer");
        }
        let steps = i128::try_from(steps).unwrap_or(i128::MAX);
        if steps == 0 || x.is_nan() {
            return Ok(x);
        }
        if y.is_nan() {
            return Ok(y);
        }

        let distance = rank(y) - rank(x);
        if steps >= distance.abs() {
            return Ok(y);
        }
        let reached = rank(x) + steps * distance.signum();
        let sign = if reached == 0 { x } else { reached as f64 };
        Ok(f64::from_bits(reached.unsigned_abs() as u64).copysign(sign))
    }

    /// Return the remainder of x / y, with the sign of x.
    #[leaf]
    fn fmod(x: f64, y: f64) -> PyResult<f64> {
        let remainder = float_remainder(x, y);
        if remainder.is_nan() && !x.is_nan() && !y.is_nan() {
            raise!(ValueError, "math domain error");
        }
        Ok(remainder)
    }

    /// Return x less the nearest multiple of y.
    #[leaf]
    fn remainder(x: f64, y: f64) -> PyResult<f64> {
        // The two are undefined for the same arguments.
        Self::fmod(x, y)?;
        Ok(libm::remainder(x, y))
    }

    /// Return x * y + z, rounded only once.
    #[leaf]
    fn fma(x: f64, y: f64, z: f64) -> PyResult<f64> {
        let result = x.mul_add(y, z);
        let operands = [x, y, z];
        if result.is_nan() && !operands.into_iter().any(f64::is_nan) {
            raise!(ValueError, "invalid operation in fma");
        }
        if result.is_infinite() && operands.into_iter().all(f64::is_finite) {
            raise!(OverflowError, "overflow in fma");
        }
        Ok(result)
    }
}
