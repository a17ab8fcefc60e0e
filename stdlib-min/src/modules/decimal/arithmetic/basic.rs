//! Signs, sums, products, and changes of exponent.

use dashu_int::UBig;
use minipy_vm::prelude::*;

use super::{Calculator, Rounding};
use crate::modules::decimal::digits;
use crate::modules::decimal::number::Number;
use crate::modules::decimal::signals::Status;

/// Exponents that differ by no more than this are lined up without a second thought.
const SHORT_SHIFT: i64 = 40;

/// Neither is a NaN. `None` for zero times infinity.
#[inline]
fn exact_product(a: &Number, b: &Number) -> Option<Number> {
    let is_negative = a.is_negative != b.is_negative;
    if a.is_finite() && b.is_finite() {
        return Some(Number::new(
            is_negative,
            &a.coefficient * &b.coefficient,
            a.exponent + b.exponent,
        ));
    }
    (!a.is_zero() && !b.is_zero()).then(|| Number::infinity(is_negative))
}

impl Calculator {
    fn with_sign(&mut self, number: &Number, is_negative: bool) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number]) {
            return Ok(nan);
        }
        let loses_sign = number.is_zero() && self.settings.rounding != Rounding::Floor;
        self.fit(number.with_sign(is_negative && !loses_sign))
    }

    pub fn plus(&mut self, number: &Number) -> PyResult<Number> {
        self.with_sign(number, number.is_negative)
    }

    pub fn minus(&mut self, number: &Number) -> PyResult<Number> {
        self.with_sign(number, !number.is_negative)
    }

    pub fn abs(&mut self, number: &Number) -> PyResult<Number> {
        self.with_sign(number, false)
    }

    #[inline]
    pub fn add(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.sum(a, b, b.is_negative)
    }

    #[inline]
    pub fn subtract(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.sum(a, b, !b.is_negative)
    }

    /// Adds `b` as if it had this sign.
    #[inline]
    fn sum(&mut self, a: &Number, b: &Number, b_is_negative: bool) -> PyResult<Number> {
        if let Some((x, y, exponent)) = a.lined_up_words(b) {
            let sum = if b_is_negative == b.is_negative {
                x + y
            } else {
                x - y
            };
            // The sign of a zero has its own rules.
            if sum != 0 {
                return self.fit(Number::new(sum < 0, sum.unsigned_abs().into(), exponent));
            }
        }
        self.general_sum(a, b, b_is_negative)
    }

    fn general_sum(&mut self, a: &Number, b: &Number, b_is_negative: bool) -> PyResult<Number> {
        if !a.is_finite() || !b.is_finite() {
            return self.special_sum(a, b, b_is_negative);
        }
        let (x, y, exponent) = if a.exponent >= b.exponent {
            self.lined_up(a, b)?
        } else {
            let (y, x, exponent) = self.lined_up(b, a)?;
            (x, y, exponent)
        };

        let (is_negative, coefficient) = match x.cmp(&y) {
            _ if a.is_negative == b_is_negative => (b_is_negative, x + y),
            std::cmp::Ordering::Greater => (a.is_negative, x - y),
            std::cmp::Ordering::Less => (b_is_negative, y - x),
            std::cmp::Ordering::Equal => (self.settings.rounding == Rounding::Floor, UBig::ZERO),
        };
        self.fit(Number::new(is_negative, coefficient, exponent))
    }

    /// The coefficients of two addends at one exponent. `high` has the greater one.
    #[inline]
    fn lined_up(&self, high: &Number, low: &Number) -> PyResult<(UBig, UBig, i64)> {
        if high.exponent - low.exponent > SHORT_SHIFT && !high.is_zero() {
            // Whatever lies wholly below this place only tips the rounding, and any small number does so alike.
            let place = (high.exponent - 1).min(high.adjusted() - self.settings.precision - 1);
            if low.adjusted() < place {
                let stand_in = UBig::from(!low.is_zero());
                return Ok((high.coefficient_at(place)?, stand_in, place));
            }
        }
        Ok((
            high.coefficient_at(low.exponent)?,
            low.coefficient.clone(),
            low.exponent,
        ))
    }

    fn special_sum(&mut self, a: &Number, b: &Number, b_is_negative: bool) -> PyResult<Number> {
        if let Some(nan) = self.propagated([a, b]) {
            return Ok(nan);
        }
        match (a.is_infinite(), b.is_infinite()) {
            (true, true) if a.is_negative != b_is_negative => self.invalid(),
            (true, _) => Ok(a.clone()),
            (false, _) => Ok(Number::infinity(b_is_negative)),
        }
    }

    pub fn multiply(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([a, b]) {
            return Ok(nan);
        }
        match exact_product(a, b) {
            Some(product) => self.fit(product),
            None => self.invalid(),
        }
    }

    pub fn fused_multiply_add(&mut self, a: &Number, b: &Number, c: &Number) -> PyResult<Number> {
        let product = match self.propagated([a, b]).or_else(|| exact_product(a, b)) {
            Some(product) => product,
            None => self.invalid()?,
        };
        if self.status.contains(Status::INVALID_OPERATION) {
            return Ok(product);
        }
        self.add(&product, c)
    }

    #[inline]
    pub fn quantize(&mut self, number: &Number, model: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number, model]) {
            return Ok(nan);
        }
        match (number.is_finite(), model.is_finite()) {
            (true, true) => self.with_exponent(number, model.exponent),
            (false, false) => Ok(number.clone()),
            _ => self.invalid(),
        }
    }

    fn with_exponent(&mut self, number: &Number, exponent: i64) -> PyResult<Number> {
        let settings = self.settings;
        if !(settings.tiny_exponent()..=settings.max_exponent).contains(&exponent) {
            return self.invalid();
        }
        if number.is_zero() {
            return self.fit(Number::zero(number.is_negative, exponent));
        }
        if number.adjusted() - exponent >= settings.precision {
            return self.invalid();
        }

        let (result, is_inexact) = number.rescaled(exponent, settings.rounding)?;
        if result.digit_count() > settings.precision || result.adjusted() > settings.max_exponent {
            return self.invalid();
        }
        self.status
            .set_if(Status::ROUNDED, exponent > number.exponent);
        self.status.set_if(Status::INEXACT, is_inexact);
        self.fit(result)
    }

    /// Rounds to an integer, and notes that as any other rounding.
    pub fn round_to_integral_exact(&mut self, number: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number]) {
            return Ok(nan);
        }
        if number.exponent >= 0 {
            return Ok(number.clone());
        }
        let (whole, is_inexact) = number.rescaled(0, self.settings.rounding)?;
        self.status.set_if(Status::ROUNDED, !number.is_zero());
        self.status.set_if(Status::INEXACT, is_inexact);
        Ok(whole)
    }

    pub fn round_to_integral_value(&mut self, number: &Number) -> PyResult<Number> {
        let whole = self.round_to_integral_exact(number);
        self.status -= Status::ROUNDED | Status::INEXACT;
        whole
    }

    pub fn normalize(&mut self, number: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number]) {
            return Ok(nan);
        }
        let mut result = self.fit(number.clone())?;
        if result.is_zero() {
            result.exponent = 0;
        } else if result.is_finite() {
            let room = self.settings.highest_exponent() - result.exponent;
            result.exponent += digits::strip_zeros(&mut result.coefficient, room);
        }
        Ok(result)
    }

    pub fn scaleb(&mut self, number: &Number, places: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number, places]) {
            return Ok(nan);
        }
        let limit = 2 * (self.settings.max_exponent + self.settings.precision);
        match places.small_integer(limit) {
            None => self.invalid(),
            Some(_) if number.is_infinite() => Ok(number.clone()),
            Some(places) => self.fit(Number {
                exponent: number.exponent + places,
                ..number.clone()
            }),
        }
    }

    pub fn logb(&mut self, number: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number]) {
            return Ok(nan);
        }
        if number.is_infinite() {
            return Ok(Number::infinity(false));
        }
        if number.is_zero() {
            self.status |= Status::DIVISION_BY_ZERO;
            return Ok(Number::infinity(true));
        }
        self.fit(number.adjusted().into())
    }
}
