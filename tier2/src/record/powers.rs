//! Powers.
//!
//! `x ** 2` must have the bits that the C library's `pow` gives, and `x * x` does not always: `pow`
//! may be off by a little more than half a unit. But it can round the wrong way only where the exact
//! power is very near a tie. So a small constant power is computed with twice the precision, and
//! [`Op::Power`] calls `pow` only if that shows it to be so near.

use super::Recorder;
use super::math::FloatFunction;
use super::values::Traced;
use crate::ir::{Op, Val};

/// The largest size of an exponent that is done by multiplying.
const MAX_EXPONENT: u8 = 4;

/// The sum of two doubles, of which the second is far smaller.
#[derive(Clone, Copy)]
struct Precise {
    high: Val,
    /// `None` is zero.
    low: Option<Val>,
    /// `high` is the double that is nearest to the sum.
    is_rounded: bool,
}

impl Precise {
    fn exactly(double: Val) -> Self {
        Self {
            high: double,
            low: None,
            is_rounded: true,
        }
    }
}

impl Recorder<'_> {
    pub(super) fn integer_power(
        &mut self,
        base: Traced<i64>,
        exponent: Traced<i64>,
    ) -> Option<Val> {
        if !(2..=MAX_EXPONENT.into()).contains(&exponent.now) {
            return None;
        }
        self.expect_int(exponent.val, exponent.now);
        let mut power = base.val;
        for _ in 1..exponent.now {
            power = self.trace.emit(Op::IntMul, &[power, base.val]);
        }
        Some(power)
    }

    /// `base ** exponent`, if both are numbers and the result is a finite float.
    pub(super) fn float_power(&mut self, base: &Traced, exponent: &Traced) -> Option<Val> {
        let x = self.real(base)?;
        let y = self.real(exponent)?;
        let halves = 2.0 * y.now.abs();
        let is_simple = halves.fract() == 0.0
            && (1.0..=2.0 * f64::from(MAX_EXPONENT)).contains(&halves)
            && y.now != 1.0;
        if !is_simple || !self.is_constant(exponent) || !is_x86_feature_detected!("fma") {
            return self.finite_call(FloatFunction::POW, x, y);
        }
        if !x.now.powf(y.now).is_finite() {
            return None;
        }

        self.guard_identity(exponent);
        let mut power = self.raise_to_halves(x.val, halves as u8);
        if y.now < 0.0 {
            power = self.reciprocal(power);
        }
        let (rounded, residual) = self.rounded(power);
        let y = self.trace.float(y.now);
        Some(self.trace.emit(Op::Power, &[x.val, y, rounded, residual]))
    }

    fn raise_to_halves(&mut self, x: Val, halves: u8) -> Precise {
        let mut power = match halves % 2 {
            0 => Precise::exactly(x),
            _ => self.root(x),
        };
        for _ in 0..(halves - 1) / 2 {
            power = self.times(power, x);
        }
        power
    }

    fn times(&mut self, a: Precise, b: Val) -> Precise {
        let high = self.trace.emit(Op::FloatMul, &[a.high, b]);
        let mut low = self.trace.emit(Op::MulSub, &[a.high, b, high]);
        if let Some(a_low) = a.low {
            low = self.trace.emit(Op::MulAdd, &[a_low, b, low]);
        }
        Precise {
            high,
            low: Some(low),
            is_rounded: a.low.is_none(),
        }
    }

    /// The low part is one step of Newton's method.
    fn root(&mut self, x: Val) -> Precise {
        let high = self.trace.emit(Op::Sqrt, &[x]);
        let excess = self.trace.emit(Op::MulSub, &[high, high, x]);
        let minus_two = self.trace.float(-2.0);
        let slope = self.trace.emit(Op::FloatMul, &[high, minus_two]);
        Precise {
            high,
            low: Some(self.trace.emit(Op::FloatDiv, &[excess, slope])),
            is_rounded: true,
        }
    }

    /// The low part is one step of Newton's method.
    fn reciprocal(&mut self, a: Precise) -> Precise {
        let one = self.trace.float(1.0);
        let high = self.trace.emit(Op::FloatDiv, &[one, a.high]);
        let mut excess = self.trace.emit(Op::MulSub, &[high, a.high, one]);
        if let Some(a_low) = a.low {
            excess = self.trace.emit(Op::MulAdd, &[high, a_low, excess]);
        }
        let too_much = self.trace.emit(Op::FloatMul, &[excess, high]);
        Precise {
            high,
            low: Some(self.trace.emit(Op::FloatNeg, &[too_much])),
            is_rounded: a.low.is_none(),
        }
    }

    /// The nearest double, and what is left over.
    fn rounded(&mut self, a: Precise) -> (Val, Val) {
        let low = a.low.expect("the exponent is not 1");
        if a.is_rounded {
            return (a.high, low);
        }
        let sum = self.trace.emit(Op::FloatAdd, &[a.high, low]);
        let change = self.trace.emit(Op::FloatSub, &[a.high, sum]);
        (sum, self.trace.emit(Op::FloatAdd, &[change, low]))
    }
}
