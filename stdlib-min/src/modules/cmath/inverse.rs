//! The inverse functions, after Kahan, "Branch Cuts for Complex Elementary Functions". Arguments that are
//! not finite get the values of Annex G of the C standard.

use std::f64::consts::{FRAC_PI_2, LN_2};

use minipy_vm::prelude::*;

use super::forward::sqrt;
use super::number::{LARGE, Number, complex, domain_error};
use crate::support::c_math;

/// Whether adding one would change nothing, and squaring would overflow. NaN is far too.
fn is_far(z: Number) -> bool {
    !(z.x.abs() <= LARGE && z.y.abs() <= LARGE)
}

/// `size`, with the sign of `sign` unless that is NaN.
fn signed(size: f64, sign: f64) -> f64 {
    if sign.is_nan() {
        size
    } else {
        size.copysign(sign)
    }
}

pub fn acosh(z: Number) -> Number {
    let Number { x, y } = z;
    if z.is_nan() {
        return complex(z.size(), if x == 0.0 { FRAC_PI_2 } else { f64::NAN });
    }
    if is_far(z) {
        let log_of_double = (x / 2.0).hypot(y / 2.0).ln() + 2.0 * LN_2;
        return complex(log_of_double, z.angle());
    }

    let below = sqrt(complex(x - 1.0, y));
    let above = sqrt(complex(x + 1.0, y));
    complex(
        c_math::asinh(below.x * above.x + below.y * above.y),
        2.0 * below.y.atan2(above.x),
    )
}

pub fn acos(z: Number) -> Number {
    let Number { x, y } = z;
    if is_far(z) {
        let turned = acosh(z);
        return complex(turned.y.abs(), signed(turned.x, -y));
    }

    let below = sqrt(complex(1.0 - x, -y));
    let above = sqrt(complex(1.0 + x, y));
    complex(
        2.0 * below.x.atan2(above.x),
        c_math::asinh(above.x * below.y - above.y * below.x),
    )
}

pub fn asinh(z: Number) -> Number {
    let Number { x, y } = z;
    if is_far(z) {
        let angle = if y == 0.0 { y } else { y.atan2(x.abs()) };
        return complex(signed(acosh(z).x, x), angle);
    }

    let one = sqrt(complex(1.0 + y, -x));
    let other = sqrt(complex(1.0 - y, x));
    complex(
        c_math::asinh(one.x * other.y - other.x * one.y),
        y.atan2(one.x * other.x - one.y * other.y),
    )
}

pub fn atanh(z: Number) -> PyResult<Number> {
    let Number { x, y } = z;
    if z.is_infinite() {
        let angle = if y.is_nan() { y } else { FRAC_PI_2.copysign(y) };
        return Ok(complex(signed(0.0, x), angle));
    }
    if z.is_nan() {
        return Ok(complex(if x == 0.0 { x } else { f64::NAN }, f64::NAN));
    }
    if x < 0.0 {
        let opposite = atanh(complex(-x, -y))?;
        return Ok(complex(-opposite.x, -opposite.y));
    }

    if x.max(y.abs()) > LARGE.sqrt() {
        let half_size = (x / 2.0).hypot(y / 2.0);
        let real = x / 4.0 / half_size / half_size;
        return Ok(complex(real, FRAC_PI_2.copysign(y)));
    }
    if x == 1.0 && y == 0.0 {
        return Err(domain_error());
    }
    if x == 1.0 && y.abs() < f64::MIN_POSITIVE.sqrt() {
        let real = -(y.abs().sqrt() / y.hypot(2.0).sqrt()).ln();
        return Ok(complex(real, (2f64.atan2(-y.abs()) / 2.0).copysign(y)));
    }
    Ok(complex(
        (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0,
        -(-2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0,
    ))
}
