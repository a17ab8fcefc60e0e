//! Powers, exponentials and logarithms.
//!
//! `exp`, `ln` and `log10` are correctly rounded. A power is not always, and takes the same steps at the same
//! precisions as CPython's libmpdec, so that its last digit is the same.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::modular_power;

use super::fixed_point::{self, Base};
use super::{Calculator, Rounding, Settings};
use crate::modules::decimal::digits;
use crate::modules::decimal::number::Number;
use crate::modules::decimal::signals::Status;

/// Ten to the power of a number with more digits than this is beyond any context's range.
const EXPONENT_DIGITS: i64 = 19;

/// Gives this many decimal places of an irrational number, times the power of ten that comes with it.
/// `approximate` is asked for more and more bits until those places are certain.
fn irrational(
    places: i64,
    approximate: impl Fn(usize) -> PyResult<(IBig, i64)>,
) -> PyResult<Number> {
    digits::ensure_room(places)?;
    let mut spare_bits = 24;
    loop {
        let bits = (places as f64 * std::f64::consts::LOG2_10) as usize + spare_bits;
        let (approximation, tens) = approximate(bits)?;
        if let Some(mut number) = fixed_point::certain_places(&approximation, bits, places)? {
            number.exponent += tens;
            return Ok(number);
        }
        spare_bits *= 4;
    }
}

/// No logarithm of this number, to base 10 or less, has a smaller adjusted exponent. Its size is not 1.
fn least_logarithm_exponent(number: &Number) -> PyResult<i64> {
    if !matches!(number.adjusted(), -1 | 0) {
        return Ok(0);
    }
    // From 0.1 to 10, a logarithm is at least a tenth of the distance from 1.
    let distance =
        Calculator::new(Settings::WIDEST).subtract(&number.with_sign(false), &Number::ONE)?;
    Ok(distance.adjusted() - 1)
}

fn is_unit(number: &Number) -> PyResult<bool> {
    Ok(number.compare_sizes(&Number::ONE)?.is_eq())
}

impl Calculator {
    pub fn exp(&mut self, x: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([x]) {
            return Ok(nan);
        }
        if x.is_infinite() {
            return Ok(if x.is_negative {
                Number::zero(false, 0)
            } else {
                x.clone()
            });
        }
        if x.is_zero() {
            return Ok(Number::ONE);
        }

        let places = self.settings.precision + 1;
        self.half_even(|even| {
            if x.adjusted() >= EXPONENT_DIGITS {
                return even.beyond_range(false, !x.is_negative);
            }
            if x.adjusted() < -places {
                // Like 1 + x, it differs from 1 only beyond the precision.
                return even.add(&Number::ONE, x);
            }
            even.fit_inexact(irrational(places, |bits| {
                fixed_point::exponential(x, bits)
            })?)
        })
    }

    pub fn ln(&mut self, x: &Number) -> PyResult<Number> {
        self.logarithm(x, Base::E)
    }

    pub fn log10(&mut self, x: &Number) -> PyResult<Number> {
        self.logarithm(x, Base::Ten)
    }

    fn logarithm(&mut self, x: &Number, base: Base) -> PyResult<Number> {
        if let Some(nan) = self.propagated([x]) {
            return Ok(nan);
        }
        if x.is_zero() {
            return Ok(Number::infinity(true));
        }
        if x.is_negative {
            return self.invalid();
        }
        if x.is_infinite() {
            return Ok(x.clone());
        }
        if base == Base::Ten && x.coefficient == digits::power_of_ten(x.digit_count() - 1)? {
            return self.half_even(|even| even.fit(x.adjusted().into()));
        }
        if is_unit(x)? {
            return Ok(Number::zero(false, 0));
        }

        let places = self.settings.precision + 1 - least_logarithm_exponent(x)?;
        let truncated = irrational(places, |bits| {
            Ok((fixed_point::logarithm(x, base, bits), 0))
        })?;
        self.half_even(|even| even.fit_inexact(truncated))
    }

    pub fn power(&mut self, base: &Number, exponent: &Number) -> PyResult<Number> {
        if let Some(nan) = self.propagated([base, exponent]) {
            return Ok(nan);
        }
        let is_whole = exponent.is_integer();
        let is_negative = base.is_negative && is_whole && exponent.is_odd();
        let extreme = |is_large| {
            Ok(if is_large {
                Number::infinity(is_negative)
            } else {
                Number::zero(is_negative, 0)
            })
        };
        match (base.is_zero(), exponent.is_zero()) {
            (true, true) => return self.invalid(),
            (true, false) => return extreme(exponent.is_negative),
            (false, true) => return Ok(Number::ONE),
            (false, false) => {}
        }
        if base.is_negative && !is_whole {
            return self.invalid();
        }
        if is_unit(base)? {
            return self.power_of_unit(base, exponent, is_negative);
        }

        let is_large = base.compare_sizes(&Number::ONE)?.is_gt() != exponent.is_negative;
        if base.is_infinite() || exponent.is_infinite() {
            return extreme(is_large);
        }
        if least_logarithm_exponent(base)? + exponent.adjusted() >= EXPONENT_DIGITS {
            return self.beyond_range(is_negative, is_large);
        }

        let size = match is_whole {
            true => self.whole_power(&base.with_sign(false), exponent)?,
            false => self.fractional_power(base, exponent)?,
        };
        if size.is_infinite() || size.is_zero() {
            self.status -= Status::CLAMPED;
            return self.beyond_range(is_negative, is_large);
        }
        let result = self.fit(Number {
            is_negative,
            ..size
        })?;
        self.status.set_if(
            Status::UNDERFLOW,
            self.status.contains(Status::SUBNORMAL | Status::INEXACT),
        );
        Ok(result)
    }

    /// One, with the zeros that repeated multiplication would give it, or with all that fit if it counts as inexact.
    fn power_of_unit(
        &mut self,
        base: &Number,
        exponent: &Number,
        is_negative: bool,
    ) -> PyResult<Number> {
        let most_zeros = self.settings.precision - 1;
        let zeros = if !exponent.is_integer() {
            self.status |= Status::INEXACT | Status::ROUNDED;
            most_zeros
        } else if exponent.is_negative || base.exponent == 0 {
            0
        } else {
            let times = match exponent.adjusted() < EXPONENT_DIGITS - 1 {
                true => exponent
                    .to_integer(Rounding::Down)?
                    .try_into()
                    .unwrap_or(i64::MAX),
                false => i64::MAX,
            };
            let zeros = times.saturating_mul(-base.exponent);
            self.status.set_if(Status::ROUNDED, zeros > most_zeros);
            zeros.min(most_zeros)
        };
        Ok(Number::new(
            is_negative,
            digits::power_of_ten(zeros)?,
            -zeros,
        ))
    }

    /// Squares and multiplies, with a few more digits than the precision.
    fn whole_power(&mut self, base: &Number, exponent: &Number) -> PyResult<Number> {
        let extra_digits = exponent.adjusted() + 3 + i64::from(exponent.is_negative);
        let mut wide = Self::new(Settings {
            precision: self.settings.precision + extra_digits,
            rounding: Rounding::HalfEven,
            clamps: false,
            ..self.settings
        });
        let factor = match exponent.is_negative {
            true => wide.divide(&Number::ONE, base)?,
            false => base.clone(),
        };

        let times = exponent.to_integer(Rounding::Down)?.unsigned_abs();
        let mut product = factor.clone();
        for bit in (0..times.bit_len() - 1).rev() {
            product = wide.multiply(&product, &product)?;
            if times.bit(bit) {
                product = wide.multiply(&product, &factor)?;
            }
            if product.is_infinite() || product.is_zero() {
                break;
            }
        }
        self.status |= wide.status;
        Ok(product)
    }

    /// `exp(exponent * ln(base))`, with many more digits than the precision. It counts as inexact even if it is not.
    fn fractional_power(&mut self, base: &Number, exponent: &Number) -> PyResult<Number> {
        const EXTRA_DIGITS: i64 = EXPONENT_DIGITS + 4;
        let precision = base.digit_count().max(self.settings.precision) + EXTRA_DIGITS;
        let mut wide = Self::new(Settings {
            precision,
            ..Settings::WIDEST
        });
        let logarithm = wide.ln(base)?;
        let product = wide.multiply(&logarithm, exponent)?;
        let power = wide.exp(&product)?;

        self.status |= Status::INEXACT | Status::ROUNDED;
        match is_unit(&power)? {
            true => self.power_of_unit(&power, exponent, false),
            false => Ok(power),
        }
    }

    /// `base ** exponent % modulus`, exactly. They must be integers.
    pub fn modular_power(
        &mut self,
        thread: &mut Thread,
        operands: [&Number; 3],
    ) -> PyResult<Number> {
        if let Some(nan) = self.propagated(operands) {
            return Ok(nan);
        }
        let [base, exponent, modulus] = operands;
        let is_exponent_valid = if exponent.is_zero() {
            !base.is_zero()
        } else {
            !exponent.is_negative
        };
        if !operands.iter().all(|operand| operand.is_integer())
            || !is_exponent_valid
            || modulus.is_zero()
            || modulus.adjusted() >= self.settings.precision
        {
            return self.invalid();
        }

        // An integer is its digits and then some zeros, which may be too many to write out.
        let parts = |number: &Number| {
            let (digits, _) = digits::split(&number.coefficient, (-number.exponent).max(0));
            (IBig::from(digits), number.exponent.max(0))
        };
        let (base_digits, base_zeros) = parts(base);
        let (exponent_digits, exponent_zeros) = parts(exponent);
        let modulus = IBig::from(modulus.to_integer(Rounding::Down)?.unsigned_abs());
        let ten = IBig::from(10);

        let reduced = base_digits * modular_power(thread, &ten, &base_zeros.into(), &modulus)?;
        let mut residue = modular_power(thread, &reduced, &exponent_digits, &modulus)?;
        for _ in 0..exponent_zeros {
            if residue <= IBig::ONE {
                break;
            }
            residue = modular_power(thread, &residue, &ten, &modulus)?;
            crate::support::interrupts::allow(thread)?;
        }
        let residue: UBig = residue.unsigned_abs();
        self.fit(Number::new(
            base.is_negative && exponent.is_odd(),
            residue,
            0,
        ))
    }
}
