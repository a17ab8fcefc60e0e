//! Complex numbers as `cmath` takes and gives them.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

/// From this size on, arguments are scaled down so that nothing overflows on the way.
pub const LARGE: f64 = f64::MAX / 4.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub x: f64,
    pub y: f64,
}

pub fn complex(x: f64, y: f64) -> Number {
    Number { x, y }
}

impl Number {
    pub fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        self.x.is_infinite() || self.y.is_infinite()
    }

    pub fn is_nan(self) -> bool {
        self.x.is_nan() || self.y.is_nan()
    }

    pub fn size(self) -> f64 {
        self.x.hypot(self.y)
    }

    pub fn angle(self) -> f64 {
        self.y.atan2(self.x)
    }

    pub fn times_i(self) -> Self {
        complex(-self.y, self.x)
    }

    pub fn over_i(self) -> Self {
        complex(self.y, -self.x)
    }

    /// For a result from finite arguments.
    pub fn in_range(self) -> PyResult<Self> {
        if self.is_infinite() {
            return Err(range_error());
        }
        Ok(self)
    }
}

pub fn domain_error() -> PyErr {
    Exc::ValueError.error("math domain error")
}

pub fn range_error() -> PyErr {
    Exc::OverflowError.error("math range error")
}

impl From<Number> for Value {
    fn from(Number { x, y }: Number) -> Self {
        Ref::new(Complex(x, y)).into()
    }
}

impl FromArg<'_> for Number {
    #[inline]
    fn from_arg(thread: &mut Thread, value: &Value, _: &str) -> PyResult<Self> {
        if let Some(number) = value.downcast::<Complex>() {
            return Ok(complex(number.0, number.1));
        }
        if value
            .class()
            .lookup(thread, intern!("__complex__"))
            .is_none()
        {
            return Ok(complex(protocol::real(thread, value)?, 0.0));
        }
        let class = Complex::class().to_value();
        let converted = protocol::call(thread, &class, std::slice::from_ref(value))?;
        let number = converted.downcast::<Complex>().expect("`complex` made it");
        Ok(complex(number.0, number.1))
    }
}
