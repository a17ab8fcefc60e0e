//! The methods of `complex`.

#![forbid(unsafe_code)]

use super::convert;
use crate::FromArg;
use crate::prelude::*;
use crate::protocol::number;
use crate::types::string::format::{apply_spec, float_repr};

fn power(thread: &mut Thread, base: &Value, exponent: &Value, modulus: Option<&Value>) -> PyResult {
    if modulus.is_some() {
        raise!(ValueError, "complex modulo");
    }
    Complex::apply(thread, BinaryOp::Pow, base, exponent)
}

fn is_exact(value: &Value) -> bool {
    value.class().is(Complex::class())
}

#[natives]
impl Complex {
    /// A number with a real and an imaginary part.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        if let ([only], true) = (args, keywords.is_empty()) {
            if class.is_exact() && is_exact(only) {
                return Ok(only.clone());
            }
            return Ok(class.make(convert::from_one(thread, only)?).into());
        }
        let complex = Args::rejoin(args, keywords, |args| {
            let [real, imag] = args.optional("complex", ["real", "imag"])?;
            convert::from_parts(thread, real, imag)
        })?;
        Ok(class.make(complex).into())
    }

    /// Convert a number, but not a string, to this class.
    #[classmethod]
    fn from_number(thread: &mut Thread, class: &Value, number: &Value) -> PyResult {
        let complex = if is_exact(number) {
            number.clone()
        } else {
            Self::from_arg(thread, number, "from_number")?.into()
        };
        protocol::call(thread, class, &[complex])
    }

    #[leaf]
    fn __add__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::Add, this, other)
    }

    #[leaf]
    fn __radd__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::Add, other, this)
    }

    #[leaf]
    fn __sub__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::Sub, this, other)
    }

    #[leaf]
    fn __rsub__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::Sub, other, this)
    }

    #[leaf]
    fn __mul__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::Mul, this, other)
    }

    #[leaf]
    fn __rmul__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::Mul, other, this)
    }

    #[leaf]
    fn __truediv__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::TrueDiv, this, other)
    }

    #[leaf]
    fn __rtruediv__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::apply(thread, BinaryOp::TrueDiv, other, this)
    }

    #[leaf]
    fn __pow__(
        thread: &mut Thread,
        this: &Value,
        other: &Value,
        modulus: Maybe<&Value>,
    ) -> PyResult {
        power(thread, this, other, modulus)
    }

    #[leaf]
    fn __rpow__(
        thread: &mut Thread,
        this: &Value,
        other: &Value,
        modulus: Maybe<&Value>,
    ) -> PyResult {
        power(thread, other, this, modulus)
    }

    #[leaf]
    fn __eq__(&self, other: &Value) -> Value {
        if let Some(other) = other.downcast::<Self>() {
            return (**other == *self).into();
        }
        match number::order(&self.0.into(), other) {
            Some(order) => (self.1 == 0.0 && protocol::satisfies(CompareOp::Eq, order)).into(),
            None => Value::NOT_IMPLEMENTED,
        }
    }

    #[leaf]
    pub(crate) fn __hash__(this: &Obj<Self>) -> i64 {
        const IMAGINARY_FACTOR: u64 = 1_000_003;
        let real = protocol::float_hash(this.0, &this.view());
        let imaginary = protocol::float_hash(this.1, &this.view());
        let hash = real.wrapping_add(imaginary.wrapping_mul(IMAGINARY_FACTOR));
        hash.min(protocol::NO_HASH - 1) as i64
    }

    #[leaf]
    fn __complex__(this: &Obj<Self>) -> Value {
        if is_exact(&this.view()) {
            this.into()
        } else {
            Value::from(**this)
        }
    }

    #[leaf]
    fn __pos__(this: &Obj<Self>) -> Value {
        Self::__complex__(this)
    }

    #[leaf]
    fn __neg__(&self) -> Self {
        Self(-self.0, -self.1)
    }

    #[leaf]
    fn __abs__(&self) -> PyResult<f64> {
        let length = self.0.hypot(self.1);
        if length.is_infinite() && self.0.is_finite() && self.1.is_finite() {
            raise!(OverflowError, "absolute value too large");
        }
        Ok(length)
    }

    #[leaf]
    fn __bool__(&self) -> bool {
        *self != Self(0.0, 0.0)
    }

    fn __repr__(&self) -> String {
        let show = |part| float_repr(part).trim_end_matches(".0").to_owned();
        let real = show(self.0);
        let imaginary = show(self.1);
        if real == "0" {
            return format!("{imaginary}j");
        }
        let sign = if imaginary.starts_with('-') { "" } else { "+" };
        format!("({real}{sign}{imaginary}j)")
    }

    fn __format__(thread: &mut Thread, this: &Obj<Self>, spec: &Text) -> PyResult<Ref<Str>> {
        if spec.is_empty() {
            return protocol::str(thread, &this.view());
        }
        Ok(Str::new(apply_spec(&this.view(), spec)?))
    }

    fn __getnewargs__(&self) -> (f64, f64) {
        (self.0, self.1)
    }

    /// Return the number with the sign of its imaginary part changed.
    #[leaf]
    fn conjugate(&self) -> Self {
        Self(self.0, -self.1)
    }

    /// The real part.
    #[getter]
    fn real(&self) -> f64 {
        self.0
    }

    /// The imaginary part.
    #[getter]
    fn imag(&self) -> f64 {
        self.1
    }
}
