//! `complex`.

use crate::builtins::{float_repr, or_decline};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Complex(pub f64, pub f64);

class!(Complex, "complex", [], natives: &[Complex::NATIVES], subclassable: true);

impl From<Complex> for Value {
    fn from(complex: Complex) -> Self {
        Ref::new(complex).into()
    }
}

impl Complex {
    fn of(thread: &mut Thread, value: &Value) -> PyResult<Option<Self>> {
        let real = ops::number::is_real(value).then(|| ops::real(thread, value)).transpose()?;
        Ok(real.map(|real| Self(real, 0.0)).or_else(|| Some(**value.downcast::<Self>()?)))
    }

    fn times(self, Self(c, d): Self) -> Self {
        Self(self.0 * c - self.1 * d, self.0 * d + self.1 * c)
    }

    /// Smith's method, which divides by the larger part first.
    fn over(self, Self(c, d): Self) -> PyResult<Self> {
        let Self(a, b) = self;
        if c == 0.0 && d == 0.0 {
            raise!(ZeroDivisionError, "division by zero");
        } else if c.abs() >= d.abs() {
            let (ratio, scale) = (d / c, c + d * (d / c));
            return Ok(Self((a + b * ratio) / scale, (b - a * ratio) / scale));
        }
        let (ratio, scale) = (c / d, c * (c / d) + d);
        Ok(Self((a * ratio + b) / scale, (b * ratio - a) / scale))
    }

    pub(crate) fn power(self, Self(c, d): Self) -> PyResult<Self> {
        if d == 0.0 && c.fract() == 0.0 && c.abs() <= 100.0 {
            let (count, squares) =
                (c.abs() as u32, std::iter::successors(Some(self), |square| Some(square.times(*square))));
            let product = (0..7)
                .zip(squares)
                .filter(|(bit, _)| count >> bit & 1 != 0)
                .fold(Self(1.0, 0.0), |product, (_, square)| product.times(square));
            return if c < 0.0 { Self(1.0, 0.0).over(product) } else { Ok(product) };
        }
        let (radius, angle) = (self.0.hypot(self.1), self.1.atan2(self.0));
        let (length, phase) =
            (radius.powf(c) / (angle * d).exp(), angle * c + if d == 0.0 { 0.0 } else { d * radius.ln() });
        Ok(Self(length * phase.cos(), length * phase.sin()))
    }

    /// A real operand has no imaginary part, not even a zero whose sign could matter.
    fn apply(thread: &mut Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
        let Some((x, y)) = Self::of(thread, a)?.zip(Self::of(thread, b)?) else { return Ok(Value::NOT_IMPLEMENTED) };
        let (a_is_real, b_is_real) = (ops::number::is_real(a), ops::number::is_real(b));
        Ok(Value::from(match op {
            BinaryOp::Add => Self(
                x.0 + y.0,
                if a_is_real {
                    y.1
                } else if b_is_real {
                    x.1
                } else {
                    x.1 + y.1
                },
            ),
            BinaryOp::Sub => Self(x.0 - y.0, if a_is_real { -y.1 } else { x.1 - y.1 }),
            BinaryOp::Mul if a_is_real => Self(x.0 * y.0, x.0 * y.1),
            BinaryOp::Mul if b_is_real => Self(x.0 * y.0, x.1 * y.0),
            BinaryOp::Mul => x.times(y),
            BinaryOp::TrueDiv => x.over(y)?,
            _ => x.power(y)?,
        }))
    }
}

macro_rules! methods {
    ($($forward:ident $reflected:ident $op:ident),*) => {
        #[natives]
        impl Complex {
            $(#[leaf] fn $forward(thread: &mut Thread, this: &Value, other: &Value) -> PyResult { Self::apply(thread, BinaryOp::$op, this, other) }
            #[leaf] fn $reflected(thread: &mut Thread, this: &Value, other: &Value) -> PyResult { Self::apply(thread, BinaryOp::$op, other, this) })*

            #[leaf]
            fn __new__(thread: &mut Thread, class: Subclass<Self>, #[named] real: Option<&Value>, #[named] imag: Option<f64>) -> PyResult<Ref<Self>> {
                let given = real.and_then(Value::downcast::<Self>).map(|complex| Ok(**complex));
                let Self(x, y) = given.unwrap_or_else(|| real.map_or(Ok(0.0), |real| ops::real(thread, real)).map(|real| Self(real, 0.0)))?;
                Ok(class.make(Self(x, imag.map_or(y, |imag| if y == 0.0 { imag } else { y + imag }))))
            }

            #[leaf] fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult { or_decline(Self::of(thread, other).map(|other| other.map(|other| other == *self))) }
            #[leaf] fn __neg__(&self) -> Self { Self(-self.0, -self.1) }
            #[leaf] fn __abs__(&self) -> f64 { self.0.hypot(self.1) }
            #[leaf] fn __bool__(&self) -> bool { *self != Self(0.0, 0.0) }
            #[leaf] fn conjugate(&self) -> Self { Self(self.0, -self.1) }
            #[leaf] #[getter] fn real(&self) -> f64 { self.0 }
            #[leaf] #[getter] fn imag(&self) -> f64 { self.1 }

            #[leaf]
            fn __hash__(&self) -> i64 {
                let [real, imaginary] = [self.0, self.1].map(|part| ops::scalar_hash(&part.into()).unwrap_or(0));
                real.wrapping_add(imaginary.wrapping_mul(1_000_003)) as i64
            }

            fn __repr__(&self) -> String {
                let [real, imaginary] = [self.0, self.1].map(|part| float_repr(part).trim_end_matches(".0").to_owned());
                if real == "0" { imaginary + "j" } else { format!("({real}{}{imaginary}j)", if imaginary.starts_with('-') { "" } else { "+" }) }
            }
        }
    };
}

methods!(__add__ __radd__ Add, __sub__ __rsub__ Sub, __mul__ __rmul__ Mul, __truediv__ __rtruediv__ TrueDiv, __pow__ __rpow__ Pow);
