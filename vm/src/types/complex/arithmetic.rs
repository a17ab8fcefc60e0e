//! Complex arithmetic, with the infinities of annex G of the C standard.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::protocol::number;

const ZERO: Complex = Complex(0.0, 0.0);
const ONE: Complex = Complex(1.0, 0.0);

/// A real operand has no imaginary part, not even a zero whose sign could matter.
#[derive(Clone, Copy)]
enum Operand {
    Real(f64),
    Complex(Complex),
}

impl Operand {
    fn of(thread: &mut Thread, value: &Value) -> PyResult<Option<Self>> {
        if let Some(complex) = value.downcast::<Complex>() {
            return Ok(Some(Self::Complex(**complex)));
        }
        Ok(match value.as_int() {
            Some(int) => Some(Self::Real(number::int_to_float(&int)?)),
            None if value.as_float().is_some() => Some(Self::Real(protocol::real(thread, value)?)),
            None => None,
        })
    }

    fn widened(self) -> Complex {
        match self {
            Self::Real(real) => Complex(real, 0.0),
            Self::Complex(complex) => complex,
        }
    }
}

/// One with the number's sign if it is infinite, and else zero with that sign.
fn direction(part: f64) -> f64 {
    f64::from(u8::from(part.is_infinite())).copysign(part)
}

fn zero_for_nan(part: f64) -> f64 {
    if part.is_nan() {
        0f64.copysign(part)
    } else {
        part
    }
}

impl Complex {
    fn is_infinite(self) -> bool {
        self.0.is_infinite() || self.1.is_infinite()
    }

    fn is_finite(self) -> bool {
        self.0.is_finite() && self.1.is_finite()
    }

    fn is_all_nan(self) -> bool {
        self.0.is_nan() && self.1.is_nan()
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self(change(self.0), change(self.1))
    }

    #[inline]
    fn plain_product(self, Self(c, d): Self) -> Self {
        let Self(a, b) = self;
        Self(a * c - b * d, a * d + b * c)
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        let product = self.plain_product(other);
        if product.is_all_nan() {
            return self.infinite_product(other).unwrap_or(product);
        }
        product
    }

    /// The product that the plain formula has lost to NaNs, if it is infinite.
    #[cold]
    fn infinite_product(self, other: Self) -> Option<Self> {
        let terms = [
            self.0 * other.0,
            self.1 * other.1,
            self.0 * other.1,
            self.1 * other.0,
        ];
        let has_overflowed = terms.iter().any(|term| term.is_infinite());
        if !self.is_infinite() && !other.is_infinite() && !has_overflowed {
            return None;
        }
        let tamed = |factor: Self| {
            factor.map(if factor.is_infinite() {
                direction
            } else {
                zero_for_nan
            })
        };
        let product = tamed(self).plain_product(tamed(other));
        Some(product.map(|part| f64::INFINITY * part))
    }

    /// Smith's method, which divides by the larger part first.
    fn over(self, divisor: Self) -> PyResult<Self> {
        if divisor == ZERO {
            raise!(ZeroDivisionError, "division by zero");
        }
        let (Self(a, b), Self(c, d)) = (self, divisor);
        let quotient = if c.abs() >= d.abs() {
            let ratio = d / c;
            Self(a + b * ratio, b - a * ratio).map(|part| part / (c + d * ratio))
        } else {
            let ratio = c / d;
            Self(a * ratio + b, b * ratio - a).map(|part| part / (c * ratio + d))
        };

        let conjugate = |complex: Self| Self(complex.0, -complex.1);
        Ok(if !quotient.is_all_nan() {
            quotient
        } else if self.is_infinite() && divisor.is_finite() {
            let heading = self.map(direction).plain_product(conjugate(divisor));
            heading.map(|part| f64::INFINITY * part)
        } else if divisor.is_infinite() && self.is_finite() {
            let heading = self.plain_product(conjugate(divisor.map(direction)));
            heading.map(|part| 0.0 * part)
        } else {
            quotient
        })
    }

    /// As [`Self::over`], of a real number.
    fn divide_real(real: f64, divisor: Self) -> PyResult<Self> {
        if divisor == ZERO {
            raise!(ZeroDivisionError, "division by zero");
        }
        let Self(c, d) = divisor;
        let quotient = if c.abs() >= d.abs() {
            let ratio = d / c;
            Self(real, -real * ratio).map(|part| part / (c + d * ratio))
        } else {
            let ratio = c / d;
            Self(real * ratio, -real).map(|part| part / (c * ratio + d))
        };
        if quotient.is_all_nan() && real.is_finite() && divisor.is_infinite() {
            return Ok(Self(real * direction(c), -real * direction(d)).map(|part| 0.0 * part));
        }
        Ok(quotient)
    }

    pub(crate) fn power(self, exponent: Self) -> PyResult<Self> {
        /// Up to this, multiplying is more exact than going by way of logarithms.
        const MOST_MULTIPLIED: f64 = 100.0;
        if self == ZERO && (exponent.0 < 0.0 || exponent.1 != 0.0) {
            raise!(ZeroDivisionError, "zero to a negative or complex power");
        }
        let Self(real, imaginary) = exponent;
        let power = if imaginary != 0.0 || real.fract() != 0.0 || real.abs() > MOST_MULTIPLIED {
            self.polar_power(exponent)
        } else if real > 0.0 {
            self.whole_power(real as u32)
        } else {
            ONE.over(self.whole_power(-real as u32))?
        };
        if power.is_infinite() {
            raise!(OverflowError, "complex exponentiation");
        }
        Ok(power)
    }

    fn whole_power(self, mut exponent: u32) -> Self {
        let mut power = ONE;
        let mut square = self;
        while exponent != 0 {
            if exponent % 2 == 1 {
                power = power.times(square);
            }
            square = square.times(square);
            exponent /= 2;
        }
        power
    }

    fn polar_power(self, Self(real, imaginary): Self) -> Self {
        if self == ZERO {
            return ZERO;
        }
        let radius = self.0.hypot(self.1);
        let angle = self.1.atan2(self.0);
        let mut length = radius.powf(real);
        let mut phase = angle * real;
        if imaginary != 0.0 {
            length *= (-angle * imaginary).exp();
            phase += imaginary * radius.ln();
        }
        Self(length * phase.cos(), length * phase.sin())
    }

    /// What cannot fail, between two complex numbers.
    #[inline]
    fn arithmetic(op: BinaryOp, a: &Value, b: &Value) -> Option<Self> {
        let a = **a.downcast::<Self>()?;
        let b = **b.downcast::<Self>()?;
        match op {
            BinaryOp::Add => Some(Self(a.0 + b.0, a.1 + b.1)),
            BinaryOp::Sub => Some(Self(a.0 - b.0, a.1 - b.1)),
            BinaryOp::Mul => Some(a.times(b)),
            _ => None,
        }
    }

    /// An operator's method, where at least one operand is complex.
    pub(crate) fn apply(thread: &mut Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
        use Operand::{Complex, Real};
        if let Some(result) = Self::arithmetic(op, a, b) {
            return Ok(result.into());
        }
        let (Some(a), Some(b)) = (Operand::of(thread, a)?, Operand::of(thread, b)?) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        Ok(Value::from(match (op, a, b) {
            (BinaryOp::Pow, ..) => a.widened().power(b.widened())?,
            (BinaryOp::Add, Complex(z), Real(x)) => Self(z.0 + x, z.1),
            (BinaryOp::Add, Real(x), Complex(z)) => Self(x + z.0, z.1),
            (BinaryOp::Sub, Complex(z), Real(x)) => Self(z.0 - x, z.1),
            (BinaryOp::Sub, Real(x), Complex(z)) => Self(x - z.0, -z.1),
            (BinaryOp::Mul, Complex(z), Real(x)) | (BinaryOp::Mul, Real(x), Complex(z)) => {
                z.map(|part| part * x)
            }
            (BinaryOp::TrueDiv, Complex(z), Real(x)) if x != 0.0 => z.map(|part| part / x),
            (BinaryOp::TrueDiv, Real(x), Complex(z)) => Self::divide_real(x, z)?,
            (BinaryOp::TrueDiv, Complex(z), _) => z.over(b.widened())?,
            _ => return Ok(Value::NOT_IMPLEMENTED),
        }))
    }
}
