//! The specification's operations. Each works out enough of the exact result to round it right, and leaves
//! the rounding to [`Calculator::fit`].

mod basic;
mod digitwise;
mod division;
mod fixed_point;
mod powers;
mod selection;

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use minipy_vm::prelude::*;

use super::digits::{self, Rest};
use super::number::{Kind, Number};
use super::signals::Status;

pub const MAX_PRECISION: i64 = 999_999_999_999_999_999;
pub const MAX_EMAX: i64 = 999_999_999_999_999_999;
pub const MIN_EMIN: i64 = -MAX_EMAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    /// Down, unless that would leave a last digit of 0 or 5.
    ZeroFiveUp,
}

impl Rounding {
    pub const ALL: [Self; 8] = [
        Self::HalfEven,
        Self::HalfUp,
        Self::Down,
        Self::Up,
        Self::Floor,
        Self::Ceiling,
        Self::HalfDown,
        Self::ZeroFiveUp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "ROUND_UP",
            Self::Down => "ROUND_DOWN",
            Self::Ceiling => "ROUND_CEILING",
            Self::Floor => "ROUND_FLOOR",
            Self::HalfUp => "ROUND_HALF_UP",
            Self::HalfDown => "ROUND_HALF_DOWN",
            Self::HalfEven => "ROUND_HALF_EVEN",
            Self::ZeroFiveUp => "ROUND_05UP",
        }
    }

    /// Whether a coefficient that has lost `rest` gets one more.
    #[inline]
    pub fn goes_up(self, is_negative: bool, coefficient: &UBig, rest: Rest) -> bool {
        match self {
            _ if rest == Rest::Nothing => false,
            Self::Up => true,
            Self::Down => false,
            Self::Ceiling => !is_negative,
            Self::Floor => is_negative,
            Self::HalfUp => rest >= Rest::Half,
            Self::HalfDown => rest > Rest::Half,
            Self::HalfEven => rest > Rest::Half || (rest == Rest::Half && coefficient.bit(0)),
            Self::ZeroFiveUp => digits::last(coefficient).is_multiple_of(5),
        }
    }
}

/// The part of a context that decides results.
#[derive(Clone, Copy)]
pub struct Settings {
    pub precision: i64,
    /// The limits of a normal number's adjusted exponent.
    pub min_exponent: i64,
    pub max_exponent: i64,
    pub rounding: Rounding,
    /// Exponents stop at [`Self::top_exponent`], as in IEEE 754's formats.
    pub clamps: bool,
}

impl Settings {
    pub const WIDEST: Self = Self {
        precision: MAX_PRECISION,
        min_exponent: MIN_EMIN,
        max_exponent: MAX_EMAX,
        rounding: Rounding::HalfEven,
        clamps: false,
    };

    /// The exponent of the smallest number.
    pub fn tiny_exponent(&self) -> i64 {
        self.min_exponent - self.precision + 1
    }

    /// The exponent of the largest number.
    pub fn top_exponent(&self) -> i64 {
        self.max_exponent - self.precision + 1
    }

    fn highest_exponent(&self) -> i64 {
        if self.clamps {
            self.top_exponent()
        } else {
            self.max_exponent
        }
    }

    pub fn is_subnormal(&self, number: &Number) -> bool {
        number.is_finite() && !number.is_zero() && number.adjusted() < self.min_exponent
    }

    pub fn is_normal(&self, number: &Number) -> bool {
        number.is_finite() && !number.is_zero() && number.adjusted() >= self.min_exponent
    }

    /// How many digits a NaN may carry.
    pub fn payload_digits(&self) -> i64 {
        self.precision - i64::from(self.clamps)
    }
}

/// Its operations fail only for lack of memory. Any other trouble gives a result, and is noted in `status`.
pub struct Calculator {
    pub settings: Settings,
    pub status: Status,
}

impl Calculator {
    #[inline]
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            status: Status::empty(),
        }
    }

    /// Another calculator, whose conditions are its own.
    fn with_rounding(&self, rounding: Rounding) -> Self {
        Self::new(Settings {
            rounding,
            ..self.settings
        })
    }

    pub fn fail(&mut self, condition: Status) -> PyResult<Number> {
        self.status |= condition;
        Ok(Number::NAN)
    }

    fn invalid(&mut self) -> PyResult<Number> {
        self.fail(Status::INVALID_OPERATION)
    }

    /// The result of an operation if any of its operands is a NaN.
    #[inline]
    fn propagated<const N: usize>(&mut self, operands: [&Number; N]) -> Option<Number> {
        let first = operands.iter().find(|operand| operand.is_nan())?;
        let signaling = operands
            .iter()
            .find(|operand| operand.kind == Kind::SignalingNan);
        if signaling.is_some() {
            self.status |= Status::INVALID_OPERATION;
        }
        let nan = signaling.unwrap_or(first);
        let (_, payload) = digits::split(&nan.coefficient, self.settings.payload_digits());
        Some(Number::special(Kind::QuietNan, nan.is_negative, payload))
    }

    /// Rounds an exact result to the precision, and brings it within the limits of the exponent.
    #[inline]
    pub fn fit(&mut self, number: Number) -> PyResult<Number> {
        let settings = &self.settings;
        let most_digits = digits::count_at_most(&number.coefficient);
        let surely_fits = most_digits <= settings.precision
            && number.exponent >= settings.min_exponent
            && number.exponent + most_digits <= settings.highest_exponent();
        if surely_fits {
            Ok(number)
        } else {
            self.fit_carefully(number)
        }
    }

    fn fit_carefully(&mut self, number: Number) -> PyResult<Number> {
        let settings = self.settings;
        if !number.is_finite() {
            let (_, payload) = digits::split(&number.coefficient, settings.payload_digits());
            return Ok(Number::special(number.kind, number.is_negative, payload));
        }
        if number.is_zero() {
            let exponent = number
                .exponent
                .min(settings.highest_exponent())
                .max(settings.tiny_exponent());
            self.status
                .set_if(Status::CLAMPED, exponent != number.exponent);
            return Ok(Number::zero(number.is_negative, exponent));
        }

        let adjusted = number.adjusted();
        if adjusted > settings.max_exponent {
            return self.overflow(number.is_negative);
        }
        let is_subnormal = adjusted < settings.min_exponent;
        self.status.set_if(Status::SUBNORMAL, is_subnormal);
        let least_exponent = adjusted.max(settings.min_exponent) - settings.precision + 1;
        if number.exponent >= least_exponent {
            return self.clamped(number);
        }

        let (mut rounded, is_inexact) = number.rescaled(least_exponent, settings.rounding)?;
        self.status |= Status::ROUNDED;
        self.status.set_if(Status::INEXACT, is_inexact);
        self.status
            .set_if(Status::UNDERFLOW, is_inexact && is_subnormal);
        self.status.set_if(Status::CLAMPED, rounded.is_zero());
        if is_inexact && rounded.digit_count() > settings.precision {
            // Nines have been carried into a new first digit.
            (rounded, _) = rounded.rescaled(least_exponent + 1, Rounding::Down)?;
            if rounded.exponent > settings.top_exponent() {
                return self.overflow(number.is_negative);
            }
        }
        Ok(rounded)
    }

    fn clamped(&mut self, number: Number) -> PyResult<Number> {
        let highest = self.settings.highest_exponent();
        if number.exponent <= highest {
            return Ok(number);
        }
        self.status |= Status::CLAMPED;
        Ok(Number::new(
            number.is_negative,
            number.coefficient_at(highest)?,
            highest,
        ))
    }

    /// As `fit`, for a result that is a little further from zero than `truncated`, which has digits to spare.
    #[inline]
    fn fit_inexact(&mut self, mut truncated: Number) -> PyResult<Number> {
        // Only a last digit of 0 or 5 could pass for no rest at all, or for exactly half.
        if digits::last(&truncated.coefficient).is_multiple_of(5) {
            truncated.coefficient += UBig::ONE;
        }
        self.fit(truncated)
    }

    /// Runs an operation that rounds half to even whatever the context says.
    fn half_even(
        &mut self,
        operation: impl FnOnce(&mut Self) -> PyResult<Number>,
    ) -> PyResult<Number> {
        let mut calculator = self.with_rounding(Rounding::HalfEven);
        let result = operation(&mut calculator);
        self.status |= calculator.status;
        result
    }

    fn largest(&self, is_negative: bool) -> PyResult<Number> {
        let nines = digits::power_of_ten(self.settings.precision)? - UBig::ONE;
        Ok(Number::new(
            is_negative,
            nines,
            self.settings.top_exponent(),
        ))
    }

    fn overflow(&mut self, is_negative: bool) -> PyResult<Number> {
        self.status |= Status::OVERFLOW | Status::INEXACT | Status::ROUNDED;
        match self
            .settings
            .rounding
            .goes_up(is_negative, &UBig::from(9u8), Rest::AboveHalf)
        {
            true => Ok(Number::infinity(is_negative)),
            false => self.largest(is_negative),
        }
    }

    /// The result for a number too large to be worked out, or else too small.
    fn beyond_range(&mut self, is_negative: bool, is_large: bool) -> PyResult<Number> {
        if is_large {
            return self.overflow(is_negative);
        }
        self.fit(Number::new(
            is_negative,
            UBig::ONE,
            self.settings.tiny_exponent() - 1,
        ))
    }
}
