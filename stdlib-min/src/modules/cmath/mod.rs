//! `cmath`. Each circular function is a hyperbolic one, turned by a right angle.

mod forward;
mod inverse;
mod number;

use std::f64::consts;

use minipy_vm::prelude::*;

use number::{Number, complex, domain_error, range_error};

pub fn module() -> Namespace {
    Namespace::new("cmath")
        .functions(ComplexMath::NATIVES)
        .values([
            ("pi", consts::PI),
            ("e", consts::E),
            ("tau", consts::TAU),
            ("inf", f64::INFINITY),
            ("nan", f64::NAN),
        ])
        .value("infj", complex(0.0, f64::INFINITY))
        .value("nanj", complex(0.0, f64::NAN))
}

struct ComplexMath;

#[natives(leaf(pure))]
impl ComplexMath {
    /// Return the square root of z.
    #[leaf]
    fn sqrt(z: Number) -> Number {
        forward::sqrt(z)
    }

    /// Return e to the power z.
    #[leaf]
    fn exp(z: Number) -> PyResult<Number> {
        forward::exp(z)
    }

    /// Return the hyperbolic sine of z.
    #[leaf]
    fn sinh(z: Number) -> PyResult<Number> {
        forward::sinh(z)
    }

    /// Return the hyperbolic cosine of z.
    #[leaf]
    fn cosh(z: Number) -> PyResult<Number> {
        forward::cosh(z)
    }

    /// Return the hyperbolic tangent of z.
    #[leaf]
    fn tanh(z: Number) -> PyResult<Number> {
        forward::tanh(z)
    }

    /// Return the sine of z.
    #[leaf]
    fn sin(z: Number) -> PyResult<Number> {
        Ok(forward::sinh(z.times_i())?.over_i())
    }

    /// Return the cosine of z.
    #[leaf]
    fn cos(z: Number) -> PyResult<Number> {
        forward::cosh(z.times_i())
    }

    /// Return the tangent of z.
    #[leaf]
    fn tan(z: Number) -> PyResult<Number> {
        Ok(forward::tanh(z.times_i())?.over_i())
    }

    /// Return the inverse hyperbolic sine of z.
    #[leaf]
    fn asinh(z: Number) -> Number {
        inverse::asinh(z)
    }

    /// Return the inverse hyperbolic cosine of z.
    #[leaf]
    fn acosh(z: Number) -> Number {
        inverse::acosh(z)
    }

    /// Return the inverse hyperbolic tangent of z.
    #[leaf]
    fn atanh(z: Number) -> PyResult<Number> {
        inverse::atanh(z)
    }

    /// Return the inverse sine of z.
    #[leaf]
    fn asin(z: Number) -> Number {
        inverse::asinh(z.times_i()).over_i()
    }

    /// Return the inverse cosine of z.
    #[leaf]
    fn acos(z: Number) -> Number {
        inverse::acos(z)
    }

    /// Return the inverse tangent of z.
    #[leaf]
    fn atan(z: Number) -> PyResult<Number> {
        Ok(inverse::atanh(z.times_i())?.over_i())
    }

    /// Return whether both parts of z are finite.
    #[leaf]
    fn isfinite(z: Number) -> bool {
        z.is_finite()
    }

    /// Return whether a part of z is an infinity.
    #[leaf]
    fn isinf(z: Number) -> bool {
        z.is_infinite()
    }

    /// Return whether a part of z is a NaN.
    #[leaf]
    fn isnan(z: Number) -> bool {
        z.is_nan()
    }

    /// Return the angle of z, from -pi to pi.
    #[leaf]
    fn phase(z: Number) -> f64 {
        z.angle()
    }

    /// Return the logarithm of z to the base, or its natural logarithm.
    #[leaf]
    fn log(thread: &mut Thread, z: Number, base: Option<Number>) -> PyResult {
        let natural = forward::log(z)?.into();
        let Some(base) = base else {
            return Ok(natural);
        };
        let unit = forward::log(base)?;
        if unit == complex(0.0, 0.0) {
            return Err(domain_error());
        }
        protocol::binary(thread, BinaryOp::TrueDiv, false, &natural, &unit.into())
    }

    /// Return the logarithm of z to the base 10.
    #[leaf]
    fn log10(z: Number) -> PyResult<Number> {
        let Number { x, y } = forward::log(z)?;
        Ok(complex(x / consts::LN_10, y / consts::LN_10))
    }

    /// Return the size of z and its angle.
    #[leaf]
    fn polar(z: Number) -> PyResult<(f64, f64)> {
        let size = z.size();
        if size.is_infinite() && z.is_finite() {
            return Err(range_error());
        }
        Ok((size, z.angle()))
    }

    /// Return the number of this size and angle.
    #[leaf]
    fn rect(r: f64, phi: f64) -> PyResult<Number> {
        forward::rect(r, phi)
    }

    /// Return whether a and b differ by no more than one of the tolerances.
    #[leaf]
    #[defaults = "rel_tol=1e-09, abs_tol=0.0"]
    fn isclose(
        #[named] a: Number,
        #[named] b: Number,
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

        let difference = complex(a.x - b.x, a.y - b.y).size();
        Ok(difference <= relative * a.size().max(b.size()) || difference <= absolute)
    }
}
