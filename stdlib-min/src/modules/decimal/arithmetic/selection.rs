//! Comparing numbers, choosing between them, and finding their neighbours.

use std::cmp::Ordering;

use dashu_int::UBig;
use minipy_vm::prelude::*;

use super::{Calculator, Rounding};
use crate::modules::decimal::number::{Kind, Number};
use crate::modules::decimal::signals::Status;

impl From<Ordering> for Number {
    fn from(order: Ordering) -> Self {
        (order as i64).into()
    }
}

type Comparison = fn(&Number, &Number) -> PyResult<Ordering>;

impl Calculator {
    pub fn compare(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        match self.propagated([a, b]) {
            Some(nan) => Ok(nan),
            None => Ok(a.compare_values(b)?.into()),
        }
    }

    pub fn compare_signal(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.status
            .set_if(Status::INVALID_OPERATION, a.is_nan() || b.is_nan());
        self.compare(a, b)
    }

    pub fn compare_total(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        Ok(a.compare_total(b)?.into())
    }

    pub fn compare_total_mag(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        Ok(a.compare_total_sizes(b)?.into())
    }

    pub fn copy_sign(&mut self, number: &Number, model: &Number) -> PyResult<Number> {
        Ok(number.with_sign(model.is_negative))
    }

    /// The one that is on this side of the other. A quiet NaN stands for a missing value.
    fn choose(
        &mut self,
        a: &Number,
        b: &Number,
        compare: Comparison,
        side: Ordering,
    ) -> PyResult<Number> {
        let chosen = if a.kind == Kind::QuietNan && !b.is_nan() {
            b
        } else if b.kind == Kind::QuietNan && !a.is_nan() {
            a
        } else if let Some(nan) = self.propagated([a, b]) {
            return Ok(nan);
        } else if compare(a, b)?.then(a.compare_total(b)?) == side {
            a
        } else {
            b
        };
        self.fit(chosen.clone())
    }

    pub fn max(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.choose(a, b, Number::compare_values, Ordering::Greater)
    }

    pub fn min(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.choose(a, b, Number::compare_values, Ordering::Less)
    }

    pub fn max_mag(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.choose(a, b, Number::compare_sizes, Ordering::Greater)
    }

    pub fn min_mag(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.choose(a, b, Number::compare_sizes, Ordering::Less)
    }

    /// The nearest number that the context can hold, below this one or else above it.
    fn neighbour(&mut self, number: &Number, is_below: bool) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number]) {
            return Ok(nan);
        }
        if number.is_infinite() {
            return match number.is_negative == is_below {
                true => Ok(number.clone()),
                false => self.largest(number.is_negative),
            };
        }

        let mut directed = self.with_rounding(if is_below {
            Rounding::Floor
        } else {
            Rounding::Ceiling
        });
        let rounded = directed.fit(number.clone())?;
        if directed.status.contains(Status::INEXACT) {
            return Ok(rounded);
        }
        let nudge = Number::new(is_below, UBig::ONE, self.settings.tiny_exponent() - 1);
        directed.add(number, &nudge)
    }

    pub fn next_minus(&mut self, number: &Number) -> PyResult<Number> {
        self.neighbour(number, true)
    }

    pub fn next_plus(&mut self, number: &Number) -> PyResult<Number> {
        self.neighbour(number, false)
    }

    pub fn next_toward(&mut self, number: &Number, goal: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number, goal]) {
            return Ok(nan);
        }
        let order = goal.compare_values(number)?;
        if order.is_eq() {
            return self.copy_sign(number, goal);
        }

        let next = self.neighbour(number, order.is_lt())?;
        if next.is_infinite() {
            self.status |= Status::OVERFLOW | Status::INEXACT | Status::ROUNDED;
        } else if next.adjusted() < self.settings.min_exponent {
            self.status |=
                Status::UNDERFLOW | Status::SUBNORMAL | Status::INEXACT | Status::ROUNDED;
            self.status.set_if(Status::CLAMPED, next.is_zero());
        }
        Ok(next)
    }
}
