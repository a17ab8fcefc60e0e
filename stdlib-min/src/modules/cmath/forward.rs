//! Roots, powers, logarithms and the hyperbolic functions. Arguments that are not finite get the values of
//! Annex G of the C standard.

use std::f64::consts::{E, LN_2};

use minipy_vm::prelude::*;

use super::number::{LARGE, Number, complex, domain_error};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Multiplying by two to this power makes any subnormal number normal.
const BITS: i32 = f64::MANTISSA_DIGITS as i32;

fn is_subnormal(z: Number) -> bool {
    z.x.abs() < f64::MIN_POSITIVE && z.y.abs() < f64::MIN_POSITIVE
}

fn scaled_up(z: Number) -> Number {
    complex(libm::ldexp(z.x, BITS), libm::ldexp(z.y, BITS))
}

pub fn rect(size: f64, angle: f64) -> PyResult<Number> {
    if angle == 0.0 && size.is_nan() {
        return Ok(complex(size, 0.0));
    }
    if angle == 0.0 {
        return Ok(complex(size, angle * size.signum()));
    }
    if angle.is_finite() {
        return Ok(complex(size * angle.cos(), size * angle.sin()));
    }

    if size == 0.0 {
        Ok(complex(0.0, 0.0))
    } else if angle.is_infinite() && !size.is_nan() {
        Err(domain_error())
    } else if size.is_infinite() {
        Ok(complex(INFINITY, NAN))
    } else {
        Ok(complex(NAN, NAN))
    }
}

pub fn sqrt(z: Number) -> Number {
    let Number { x, y } = z;
    if y.is_infinite() {
        return complex(INFINITY, y);
    }
    if x == INFINITY {
        return complex(INFINITY, y * 0.0);
    }
    if x == -INFINITY {
        let sign = if y.is_nan() { 1.0 } else { y };
        return complex((y * 0.0).abs(), INFINITY.copysign(sign));
    }
    if x == 0.0 && y == 0.0 {
        return complex(0.0, y);
    }

    let root = if is_subnormal(z) {
        let scaled = scaled_up(z);
        libm::ldexp((scaled.x.abs() + scaled.size()).sqrt(), -(BITS + 1) / 2)
    } else {
        2.0 * (x.abs() / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt()
    };
    let other = y.abs() / (2.0 * root);
    if x >= 0.0 {
        complex(root, other.copysign(y))
    } else {
        complex(other, root.copysign(y))
    }
}

/// A smaller exponent and the factor that makes up for it, where `exp(x)` alone could overflow.
fn reduced_exponent(x: f64) -> (f64, f64) {
    if x.abs() > LARGE.ln() {
        (x - x.signum(), E)
    } else {
        (x, 1.0)
    }
}

pub fn exp(Number { x, y }: Number) -> PyResult<Number> {
    if !y.is_finite() {
        return match x {
            f64::NEG_INFINITY => Ok(complex(0.0, 0.0)),
            _ if y.is_infinite() && !x.is_nan() => Err(domain_error()),
            INFINITY => Ok(complex(INFINITY, NAN)),
            _ => Ok(complex(NAN, NAN)),
        };
    }
    if !x.is_finite() {
        let imaginary = if y == 0.0 { y } else { x.exp() * y.sin() };
        return Ok(complex(x.exp() * y.cos(), imaginary));
    }

    let (x, rest) = if x > 0.0 {
        reduced_exponent(x)
    } else {
        (x, 1.0)
    };
    complex(x.exp() * y.cos() * rest, x.exp() * y.sin() * rest).in_range()
}

fn log_of_size(z: Number) -> PyResult<f64> {
    if !z.is_finite() {
        return Ok(z.size());
    }
    let big = z.x.abs().max(z.y.abs());
    let small = z.x.abs().min(z.y.abs());
    if big == 0.0 {
        return Err(domain_error());
    }

    Ok(if big > LARGE {
        (z.x / 2.0).hypot(z.y / 2.0).ln() + LN_2
    } else if is_subnormal(z) {
        scaled_up(z).size().ln() - f64::from(BITS) * LN_2
    } else if (0.71..=1.73).contains(&z.size()) {
        // Near the unit circle, rounding the size would lose the digits that matter.
        ((big - 1.0) * (big + 1.0) + small * small).ln_1p() / 2.0
    } else {
        z.size().ln()
    })
}

pub fn log(z: Number) -> PyResult<Number> {
    Ok(complex(log_of_size(z)?, z.angle()))
}

/// `along(x) * cos(y) + i * across(x) * sin(y)`, where one of the two is `sinh` and the other `cosh`.
fn hyperbolic(z: Number, along: fn(f64) -> f64, across: fn(f64) -> f64) -> PyResult<Number> {
    let Number { x, y } = z;
    if y.is_infinite() && !x.is_nan() {
        return Err(domain_error());
    }
    if !y.is_finite() {
        let zero_or_nan = |factor: f64| if factor == 0.0 { 0.0 } else { NAN };
        return Ok(if x.is_infinite() {
            complex(INFINITY, NAN)
        } else {
            complex(zero_or_nan(along(x)), zero_or_nan(across(x)))
        });
    }
    if x.is_infinite() {
        let across = if y == 0.0 {
            across(x).signum()
        } else {
            across(x)
        };
        return Ok(complex(along(x) * y.cos(), across * y.sin()));
    }

    let (x, rest) = reduced_exponent(x);
    complex(y.cos() * along(x) * rest, y.sin() * across(x) * rest).in_range()
}

pub fn cosh(z: Number) -> PyResult<Number> {
    if z.x.is_nan() && z.y == 0.0 {
        return Ok(complex(NAN, 0.0));
    }
    hyperbolic(z, f64::cosh, f64::sinh)
}

pub fn sinh(z: Number) -> PyResult<Number> {
    if z.x.is_nan() && z.y == 0.0 {
        return Ok(z);
    }
    hyperbolic(z, f64::sinh, f64::cosh)
}

pub fn tanh(Number { x, y }: Number) -> PyResult<Number> {
    if y.is_infinite() && x.is_finite() {
        return Err(domain_error());
    }
    if x.is_infinite() && !y.is_finite() {
        return Ok(complex(x.signum(), 0.0));
    }
    if x.is_nan() || y.is_nan() {
        let zero_or_nan = |part: f64| if part == 0.0 { part } else { NAN };
        return Ok(complex(zero_or_nan(x), zero_or_nan(y)));
    }
    if x.abs() > LARGE.ln() {
        let imaginary = 4.0 * y.sin() * y.cos() * (-2.0 * x.abs()).exp();
        return Ok(complex(x.signum(), imaginary));
    }

    let along = x.tanh();
    let across = y.tan();
    let secant = 1.0 / x.cosh();
    let denominator = 1.0 + (along * across) * (along * across);
    Ok(complex(
        along * (1.0 + across * across) / denominator,
        across / denominator * secant * secant,
    ))
}
