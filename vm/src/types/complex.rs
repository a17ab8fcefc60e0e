//! `complex`.

use crate::builtins::{float_repr, or_decline, parse_float};
use crate::format;
use crate::prelude::*;
use crate::unicode;

#[derive(Clone, Copy, PartialEq)]
pub struct Complex(pub f64, pub f64);

class!(Complex, "complex", [], natives: &[Complex::NATIVES], subclassable: true, weakly_referable: false);

impl<'a> crate::FromArg<'a> for Complex {
    fn from_arg(thread: &mut Thread, value: &'a Value, _: &str) -> PyResult<Self> {
        let Some(result) = protocol::call_special(thread, value, intern!("__complex__"), &[])?
        else {
            return Ok(Self(protocol::real(thread, value)?, 0.0));
        };
        let Some(complex) = result.downcast::<Self>() else {
            raise!(
                TypeError,
                "__complex__ returned non-complex (type {})",
                result.type_name()
            )
        };
        protocol::number::check_exact(thread, &result, "__complex__", "complex").map(|()| **complex)
    }
}

impl From<Complex> for Value {
    fn from(complex: Complex) -> Self {
        Ref::new(complex).into()
    }
}

impl Complex {
    fn of(thread: &mut Thread, value: &Value) -> PyResult<Option<Self>> {
        let real = protocol::number::is_real(value)
            .then(|| protocol::real(thread, value))
            .transpose()?;
        Ok(real
            .map(|real| Self(real, 0.0))
            .or_else(|| Some(**value.downcast::<Self>()?)))
    }

    fn parse(text: &str) -> Option<Self> {
        let text = unicode::plain_numeral(text);
        let text = text
            .strip_prefix('(')
            .and_then(|inside| inside.strip_suffix(')'))
            .map_or(&*text, str::trim);
        let Some(text) = text
            .strip_suffix(['j', 'J'])
            .filter(|text| !text.contains(char::is_whitespace))
        else {
            return Some(Self(parse_float(text)?, 0.0));
        };
        let sign = text
            .rmatch_indices(['+', '-'])
            .map(|(at, _)| at)
            .find(|&at| !text[..at].ends_with(['e', 'E']))
            .unwrap_or(0);
        let (real, imaginary) = text.split_at(sign);
        let imaginary = if imaginary.len() <= 1 && "+-".contains(imaginary) {
            parse_float(&format!("{imaginary}1"))
        } else {
            parse_float(imaginary)
        };
        Some(Self(
            if real.is_empty() {
                0.0
            } else {
                parse_float(real)?
            },
            imaginary?,
        ))
    }

    fn build(thread: &mut Thread, real: Option<&Value>, imag: Option<&Value>) -> PyResult<Self> {
        let mut part = |value: &Value| match (value.downcast::<Str>(), imag) {
            (Some(text), None) => text
                .to_str()
                .and_then(Self::parse)
                .ok_or_else(|| Exc::ValueError.error("complex() arg is a malformed string")),
            _ if [
                intern!("__complex__"),
                intern!("__float__"),
                intern!("__index__"),
            ]
            .iter()
            .any(|name| value.class().lookup(thread, name).is_some()) =>
            {
                <Self as crate::FromArg>::from_arg(thread, value, "complex")
            }
            (_, None) => {
                raise!(
                    TypeError,
                    "complex() argument must be a string or a number, not {}",
                    value.type_name()
                )
            }
            _ => raise!(
                TypeError,
                "complex() argument '{}' must be a real number, not {}",
                if imag.is_some_and(|imag| imag.is(value)) {
                    "imag"
                } else {
                    "real"
                },
                value.type_name()
            ),
        };
        let (Self(a, b), second) = (
            real.map_or(Ok(Self(0.0, 0.0)), &mut part)?,
            imag.map(part).transpose()?,
        );
        Ok(second.map_or(Self(a, b), |Self(c, d)| {
            Self(
                if d == 0.0 { a } else { a - d },
                if b == 0.0 { c } else { b + c },
            )
        }))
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

    pub(crate) fn power(self, exponent: Self) -> PyResult<Self> {
        if self == Self(0.0, 0.0) && (exponent.0 < 0.0 || exponent.1 != 0.0) {
            raise!(ZeroDivisionError, "zero to a negative or complex power");
        }
        let power = self.raised(exponent)?;
        if power.0.is_infinite() || power.1.is_infinite() {
            Err(Exc::OverflowError.error("complex exponentiation"))
        } else {
            Ok(power)
        }
    }

    fn raised(self, Self(c, d): Self) -> PyResult<Self> {
        if d == 0.0 && c.fract() == 0.0 && c.abs() <= 100.0 {
            let (count, squares) = (
                c.abs() as u32,
                std::iter::successors(Some(self), |square| Some(square.times(*square))),
            );
            let product = (0..7)
                .zip(squares)
                .filter(|(bit, _)| count >> bit & 1 != 0)
                .fold(Self(1.0, 0.0), |product, (_, square)| product.times(square));
            return if c < 0.0 {
                Self(1.0, 0.0).over(product)
            } else {
                Ok(product)
            };
        }
        let (radius, angle) = (self.0.hypot(self.1), self.1.atan2(self.0));
        let (length, phase) = (
            radius.powf(c) / (angle * d).exp(),
            angle * c + if d == 0.0 { 0.0 } else { d * radius.ln() },
        );
        Ok(Self(length * phase.cos(), length * phase.sin()))
    }

    /// What cannot fail, between two complex numbers.
    #[inline]
    pub(crate) fn arithmetic(op: BinaryOp, a: &Value, b: &Value) -> Option<Self> {
        let (x, y) = (**a.downcast::<Self>()?, **b.downcast::<Self>()?);
        match op {
            BinaryOp::Add => Some(Self(x.0 + y.0, x.1 + y.1)),
            BinaryOp::Sub => Some(Self(x.0 - y.0, x.1 - y.1)),
            _ => (op == BinaryOp::Mul).then(|| x.times(y)),
        }
    }

    /// A real operand has no imaginary part, not even a zero whose sign could matter.
    fn apply(thread: &mut Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
        let Some((x, y)) = Self::of(thread, a)?.zip(Self::of(thread, b)?) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let (a_is_real, b_is_real) = (protocol::number::is_real(a), protocol::number::is_real(b));
        Ok(Value::from(match op {
            _ if let Some(result) = Self::arithmetic(op, a, b) => result,
            BinaryOp::Add => Self(x.0 + y.0, if a_is_real { y.1 } else { x.1 }),
            BinaryOp::Sub => Self(x.0 - y.0, if a_is_real { -y.1 } else { x.1 - y.1 }),
            BinaryOp::Mul if a_is_real => Self(x.0 * y.0, x.0 * y.1),
            BinaryOp::Mul => Self(x.0 * y.0, x.1 * y.0),
            BinaryOp::TrueDiv if b_is_real && y.0 != 0.0 => Self(x.0 / y.0, x.1 / y.0),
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
            fn __new__(thread: &mut Thread, class: Subclass<Self>, #[named] real: Option<&Value>, #[named] imag: Option<&Value>) -> PyResult<Ref<Self>> {
    let same = real.filter(|real| real.class().is(Self::class()) && imag.is_none() && class.is_exact()).and_then(Value::to_ref);
    same.map_or_else(|| Self::build(thread, real, imag).map(|complex| class.make(complex)), Ok)
}

#[classmethod] fn from_number(thread: &mut Thread, class: &Value, number: Complex) -> PyResult { protocol::call(thread, class, &[number.into()]) }

#[leaf]
fn __eq__(&self, other: &Value) -> PyResult {
    let as_real = || protocol::number::order(&self.0.into(), other).map(|order| self.1 == 0.0 && order.is_some_and(std::cmp::Ordering::is_eq));
    or_decline(Ok(other.downcast::<Self>().map(|other| **other == *self).or_else(as_real)))
}

#[leaf]
fn __pow__(thread: &mut Thread, this: &Value, other: &Value, modulus: Maybe<&Value>) -> PyResult {
    if modulus.is_some() { Err(Exc::ValueError.error("complex modulo")) } else { Self::apply(thread, BinaryOp::Pow, this, other) }
}
#[leaf] fn __rpow__(thread: &mut Thread, this: &Value, other: &Value, modulus: Maybe<&Value>) -> PyResult { Self::__pow__(thread, other, this, modulus) }

fn __format__(thread: &mut Thread, this: &Obj<Self>, spec: &Text) -> PyResult<Ref<Str>> {
    if spec.is_empty() { protocol::str(thread, &this.view()) } else { format::apply_spec(&this.view(), spec).map(Str::new) }
}

fn __getnewargs__(&self) -> (f64, f64) { (self.0, self.1) }
#[leaf] fn __complex__(&self) -> Self { *self }
#[leaf] fn __pos__(&self) -> Self { *self }
#[leaf] fn __neg__(&self) -> Self { Self(-self.0, -self.1) }
            #[leaf] fn __abs__(&self) -> PyResult<f64> {
    let length = self.0.hypot(self.1);
    if length.is_infinite() && self.0.is_finite() && self.1.is_finite() { Err(Exc::OverflowError.error("absolute value too large")) } else { Ok(length) }
}
            #[leaf] fn __bool__(&self) -> bool { *self != Self(0.0, 0.0) }
            #[leaf] fn conjugate(&self) -> Self { Self(self.0, -self.1) }
            #[leaf] #[getter] fn real(&self) -> f64 { self.0 }
            #[leaf] #[getter] fn imag(&self) -> f64 { self.1 }

            #[leaf]
            pub(crate) fn __hash__(this: &Obj<Self>) -> i64 {
                let [real, imaginary] = [this.0, this.1].map(|part| protocol::scalar_hash(&part.into()).filter(|_| !part.is_nan()).unwrap_or(protocol::identity_hash(&this.view())));
                real.wrapping_add(imaginary.wrapping_mul(1_000_003)).min(u64::MAX - 1) as i64
            }

            fn __repr__(&self) -> String {
                let [real, imaginary] = [self.0, self.1].map(|part| float_repr(part).trim_end_matches(".0").to_owned());
                if real == "0" { imaginary + "j" } else { format!("({real}{}{imaginary}j)", if imaginary.starts_with('-') { "" } else { "+" }) }
            }
        }
    };
}

methods!(__add__ __radd__ Add, __sub__ __rsub__ Sub, __mul__ __rmul__ Mul, __truediv__ __rtruediv__ TrueDiv);
