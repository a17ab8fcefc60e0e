//! Quotients, remainders and square roots.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRem, SquareRootRem};
use minipy_vm::prelude::*;

use super::Calculator;
use crate::modules::decimal::digits;
use crate::modules::decimal::number::Number;
use crate::modules::decimal::signals::Status;

/// At a precision that is this much more than an exact result could need, that is looked for first.
/// So a program may ask for the greatest precision, and pays only for the digits that there are.
const SPARE_DIGITS: i64 = 100;

/// Divides `a * 10**shift` by `b`, and tells whether that was exact.
#[inline]
fn shifted_quotient(a: &UBig, b: &UBig, shift: i64) -> PyResult<(UBig, bool)> {
    let (quotient, remainder) = match shift {
        0.. => digits::shifted_left(a, shift)?.div_rem(b),
        _ => a.div_rem(digits::shifted_left(b, -shift)?),
    };
    Ok((quotient, remainder.is_zero()))
}

/// An integer division of two sizes.
struct Division {
    quotient: UBig,
    remainder: UBig,
    /// Of the remainder.
    exponent: i64,
    /// The divisor at that exponent, unless it is over twice the remainder.
    divisor: Option<UBig>,
}

impl Calculator {
    /// The quotient if the dividend is not finite, or the divisor is zero or a NaN.
    #[inline]
    fn exceptional_quotient(&mut self, a: &Number, b: &Number) -> Option<PyResult<Number>> {
        let is_negative = a.is_negative != b.is_negative;
        if let Some(nan) = self.propagated([a, b]) {
            Some(Ok(nan))
        } else if a.is_infinite() && b.is_infinite() {
            Some(self.invalid())
        } else if a.is_zero() && b.is_zero() {
            Some(self.fail(Status::DIVISION_UNDEFINED))
        } else if a.is_infinite() || b.is_zero() {
            self.status.set_if(Status::DIVISION_BY_ZERO, a.is_finite());
            Some(Ok(Number::infinity(is_negative)))
        } else {
            None
        }
    }

    /// The remainder if the dividend is not finite, or the divisor is zero or a NaN.
    fn exceptional_remainder(&mut self, a: &Number, b: &Number) -> Option<PyResult<Number>> {
        if let Some(nan) = self.propagated([a, b]) {
            Some(Ok(nan))
        } else if a.is_zero() && b.is_zero() {
            Some(self.fail(Status::DIVISION_UNDEFINED))
        } else {
            (a.is_infinite() || b.is_zero()).then(|| self.invalid())
        }
    }

    pub fn divide(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(result) = self.exceptional_quotient(a, b) {
            return result;
        }
        let is_negative = a.is_negative != b.is_negative;
        if b.is_infinite() {
            self.status |= Status::CLAMPED;
            return Ok(Number::zero(is_negative, self.settings.tiny_exponent()));
        }
        let ideal_exponent = a.exponent - b.exponent;
        if a.is_zero() {
            return self.fit(Number::zero(is_negative, ideal_exponent));
        }

        let full_shift = b.digit_count() - a.digit_count() + self.settings.precision + 1;
        // An exact quotient needs a digit for each of the divisor's factors of two, or of five.
        let exact_shift = b.coefficient.bit_len() as i64;
        let mut shift = if full_shift > exact_shift + SPARE_DIGITS {
            exact_shift
        } else {
            full_shift
        };
        let (mut quotient, mut is_exact) = shifted_quotient(&a.coefficient, &b.coefficient, shift)?;
        if !is_exact && shift < full_shift {
            shift = full_shift;
            (quotient, is_exact) = shifted_quotient(&a.coefficient, &b.coefficient, shift)?;
        }

        if !is_exact {
            return self.fit_inexact(Number::new(is_negative, quotient, ideal_exponent - shift));
        }
        shift -= digits::strip_zeros(&mut quotient, shift);
        self.fit(Number::new(is_negative, quotient, ideal_exponent - shift))
    }

    /// `None` if the quotient has more digits than the precision. `a` is finite, and `b` is not zero.
    fn whole_division(&self, a: &Number, b: &Number) -> PyResult<Option<Division>> {
        let exponent = if b.is_finite() {
            a.exponent.min(b.exponent)
        } else {
            a.exponent
        };
        let excess = a.adjusted() - b.adjusted();
        if a.is_zero() || b.is_infinite() || excess < -1 {
            let remainder = a.coefficient_at(exponent)?;
            return Ok(Some(Division {
                quotient: UBig::ZERO,
                remainder,
                exponent,
                divisor: None,
            }));
        }
        if excess > self.settings.precision {
            return Ok(None);
        }

        let divisor = b.coefficient_at(exponent)?;
        let (quotient, remainder) = a.coefficient_at(exponent)?.div_rem(&divisor);
        let fits = digits::count(&quotient) <= self.settings.precision;
        Ok(fits.then_some(Division {
            quotient,
            remainder,
            exponent,
            divisor: Some(divisor),
        }))
    }

    pub fn divide_integer(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(result) = self.exceptional_quotient(a, b) {
            return result;
        }
        match self.whole_division(a, b)? {
            Some(division) => self.fit(Number::new(
                a.is_negative != b.is_negative,
                division.quotient,
                0,
            )),
            None => self.fail(Status::DIVISION_IMPOSSIBLE),
        }
    }

    pub fn remainder(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(result) = self.exceptional_remainder(a, b) {
            return result;
        }
        match self.whole_division(a, b)? {
            Some(division) => self.fit(Number::new(
                a.is_negative,
                division.remainder,
                division.exponent,
            )),
            None => self.fail(Status::DIVISION_IMPOSSIBLE),
        }
    }

    pub fn divmod(&mut self, a: &Number, b: &Number) -> PyResult<(Number, Number)> {
        if let (Some(quotient), Some(remainder)) = (
            self.exceptional_quotient(a, b),
            self.exceptional_remainder(a, b),
        ) {
            return Ok((quotient?, remainder?));
        }
        let Some(division) = self.whole_division(a, b)? else {
            return Ok((self.fail(Status::DIVISION_IMPOSSIBLE)?, Number::NAN));
        };
        let quotient = Number::new(a.is_negative != b.is_negative, division.quotient, 0);
        let remainder = Number::new(a.is_negative, division.remainder, division.exponent);
        if b.is_infinite() {
            return Ok((quotient, remainder));
        }
        Ok((self.fit(quotient)?, self.fit(remainder)?))
    }

    /// What is left after taking the nearest multiple of `b`, or the even one of two.
    pub fn remainder_near(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        if let Some(result) = self.exceptional_remainder(a, b) {
            return result;
        }
        let Some(Division {
            quotient,
            remainder,
            exponent,
            divisor,
        }) = self.whole_division(a, b)?
        else {
            return self.fail(Status::DIVISION_IMPOSSIBLE);
        };
        let is_past_half =
            |divisor: &UBig| (&remainder << 1) + u8::from(quotient.bit(0)) > *divisor;
        let Some(divisor) = divisor.filter(is_past_half) else {
            return self.fit(Number::new(a.is_negative, remainder, exponent));
        };
        if digits::count(&(quotient + UBig::ONE)) > self.settings.precision {
            return self.fail(Status::DIVISION_IMPOSSIBLE);
        }
        self.fit(Number::new(!a.is_negative, divisor - remainder, exponent))
    }

    pub fn sqrt(&mut self, number: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number]) {
            return Ok(nan);
        }
        let ideal_exponent = number.exponent.div_euclid(2);
        if number.is_zero() {
            return self.fit(Number::zero(number.is_negative, ideal_exponent));
        }
        if number.is_negative {
            return self.invalid();
        }
        if number.is_infinite() {
            return Ok(number.clone());
        }

        // Hundreds can be added to the square, but make no other number a square.
        let square = number.coefficient_at(2 * ideal_exponent)?;
        let (root, remainder) = square.sqrt_rem();
        if remainder.is_zero() {
            return self.half_even(|even| even.fit(Number::new(false, root, ideal_exponent)));
        }
        let shift = (self.settings.precision + 1 - digits::count(&root)).max(0);
        let (root, _) = digits::shifted_left(&square, 2 * shift)?.sqrt_rem();
        self.half_even(|even| even.fit_inexact(Number::new(false, root, ideal_exponent - shift)))
    }
}
