//! A decimal number: a sign, and a coefficient times a power of ten. 1.0 and 1.00 are equal, but are not the same.

use std::cmp::Ordering;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use minipy_vm::prelude::*;

use super::arithmetic::Rounding;
use super::digits::{self, Rest};

/// They are in the order that `compare_total` gives them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Finite,
    Infinite,
    SignalingNan,
    QuietNan,
}

#[derive(Clone)]
pub struct Number {
    /// A NaN's is its payload, and an infinity's is zero.
    pub coefficient: UBig,
    /// Zero unless it is finite. It is within 2 * 10**18 of zero, so a few can be added without overflow.
    pub exponent: i64,
    pub is_negative: bool,
    pub kind: Kind,
}

impl From<i64> for Number {
    #[inline]
    fn from(int: i64) -> Self {
        Self::new(int < 0, int.unsigned_abs().into(), 0)
    }
}

impl From<&IBig> for Number {
    fn from(int: &IBig) -> Self {
        Self::new(*int < IBig::ZERO, int.unsigned_abs(), 0)
    }
}

impl From<f64> for Number {
    /// It is exact, because half is five tenths.
    fn from(float: f64) -> Self {
        let is_negative = float.is_sign_negative();
        if float.is_nan() {
            return Self::NAN;
        }
        if float.is_infinite() {
            return Self::infinity(is_negative);
        }
        if float == 0.0 {
            return Self::zero(is_negative, 0);
        }

        let (mantissa, exponent) = protocol::number::decompose(float);
        let odd = UBig::from(mantissa.unsigned_abs() >> mantissa.trailing_zeros());
        let twos = i64::from(exponent) + i64::from(mantissa.trailing_zeros());
        match twos {
            0.. => Self::new(is_negative, odd << twos as usize, 0),
            _ => Self::new(is_negative, odd * UBig::from(5u8).pow(-twos as usize), twos),
        }
    }
}

impl Number {
    pub const ONE: Self = Self::new(false, UBig::ONE, 0);
    pub const NAN: Self = Self::special(Kind::QuietNan, false, UBig::ZERO);

    #[inline]
    pub const fn new(is_negative: bool, coefficient: UBig, exponent: i64) -> Self {
        Self {
            coefficient,
            exponent,
            is_negative,
            kind: Kind::Finite,
        }
    }

    pub const fn special(kind: Kind, is_negative: bool, payload: UBig) -> Self {
        Self {
            coefficient: payload,
            exponent: 0,
            is_negative,
            kind,
        }
    }

    pub const fn zero(is_negative: bool, exponent: i64) -> Self {
        Self::new(is_negative, UBig::ZERO, exponent)
    }

    pub const fn infinity(is_negative: bool) -> Self {
        Self::special(Kind::Infinite, is_negative, UBig::ZERO)
    }

    pub fn with_sign(&self, is_negative: bool) -> Self {
        Self {
            is_negative,
            ..self.clone()
        }
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    #[inline]
    pub fn is_nan(&self) -> bool {
        self.kind >= Kind::SignalingNan
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    #[inline]
    pub fn digit_count(&self) -> i64 {
        digits::count(&self.coefficient)
    }

    /// The exponent of its first digit.
    #[inline]
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.digit_count() - 1
    }

    /// The coefficient that gives the same value with this exponent, which is no greater than its own.
    #[inline]
    pub fn coefficient_at(&self, exponent: i64) -> PyResult<UBig> {
        digits::shifted_left(&self.coefficient, self.exponent - exponent)
    }

    /// The signed coefficients of two finite numbers at the lesser exponent, if each has one word and they are near.
    #[inline(always)]
    pub fn lined_up_words(&self, other: &Self) -> Option<(i128, i128, i64)> {
        /// A word times ten to this power leaves room for a sum.
        const LONGEST_SHIFT: i64 = 18;

        let exponent = self.exponent.min(other.exponent);
        let shifted = |number: &Self| {
            let places = number.exponent - exponent;
            if !number.is_finite() || places > LONGEST_SHIFT {
                return None;
            }
            let word = match *number.coefficient.as_words() {
                [] => 0,
                [word] => word,
                _ => return None,
            };
            let size = (u128::from(word) * digits::small_power(places)?) as i128;
            Some(if number.is_negative { -size } else { size })
        };
        Some((shifted(self)?, shifted(other)?, exponent))
    }

    /// The nearest number with this exponent, and whether that differs in value.
    #[inline]
    pub fn rescaled(&self, exponent: i64, rounding: Rounding) -> PyResult<(Self, bool)> {
        if exponent <= self.exponent {
            return Ok((
                Self::new(self.is_negative, self.coefficient_at(exponent)?, exponent),
                false,
            ));
        }
        let (mut coefficient, rest) = digits::truncate(&self.coefficient, exponent - self.exponent);
        if rounding.goes_up(self.is_negative, &coefficient, rest) {
            coefficient += UBig::ONE;
        }
        Ok((
            Self::new(self.is_negative, coefficient, exponent),
            rest != Rest::Nothing,
        ))
    }

    /// The nearest number that has exactly this many digits, unless it is zero.
    pub fn with_digits(&self, count: i64, rounding: Rounding) -> PyResult<Self> {
        let (rounded, _) = self.rescaled(self.adjusted() + 1 - count, rounding)?;
        if rounded.digit_count() <= count {
            return Ok(rounded);
        }
        Ok(rounded.rescaled(rounded.exponent + 1, rounding)?.0)
    }

    pub fn is_integer(&self) -> bool {
        self.is_finite()
            && (self.exponent >= 0 || digits::split(&self.coefficient, -self.exponent).1.is_zero())
    }

    /// It is an integer.
    pub fn is_odd(&self) -> bool {
        self.exponent <= 0 && digits::split(&self.coefficient, -self.exponent).0.bit(0)
    }

    /// It is finite.
    pub fn to_integer(&self, rounding: Rounding) -> PyResult<IBig> {
        let (whole, _) = self.rescaled(0, rounding)?;
        let size = IBig::from(whole.coefficient);
        Ok(if self.is_negative { -size } else { size })
    }

    /// Its value, if it is written as a plain integer that is no further from zero than this.
    pub fn small_integer(&self, limit: i64) -> Option<i64> {
        let size = i64::try_from(&self.coefficient).ok()?;
        let is_plain = self.is_finite() && self.exponent == 0 && size <= limit;
        is_plain.then_some(if self.is_negative { -size } else { size })
    }

    fn signum(&self) -> i8 {
        match (self.is_zero(), self.is_negative) {
            (true, _) => 0,
            (false, true) => -1,
            (false, false) => 1,
        }
    }

    /// Compares the values without their signs. Neither is a NaN.
    #[inline]
    pub fn compare_sizes(&self, other: &Self) -> PyResult<Ordering> {
        if self.is_infinite() || other.is_infinite() {
            return Ok(self.kind.cmp(&other.kind));
        }
        if self.exponent == other.exponent || self.is_zero() || other.is_zero() {
            return Ok(self.coefficient.cmp(&other.coefficient));
        }
        let by_first_digit = self.adjusted().cmp(&other.adjusted());
        if by_first_digit.is_ne() {
            return Ok(by_first_digit);
        }
        let exponent = self.exponent.min(other.exponent);
        Ok(self
            .coefficient_at(exponent)?
            .cmp(&other.coefficient_at(exponent)?))
    }

    /// Neither is a NaN.
    #[inline]
    pub fn compare_values(&self, other: &Self) -> PyResult<Ordering> {
        if let Some((own, others, _)) = self.lined_up_words(other) {
            return Ok(own.cmp(&others));
        }
        if self.signum() != other.signum() {
            return Ok(self.signum().cmp(&other.signum()));
        }
        let order = self.compare_sizes(other)?;
        Ok(if self.is_negative {
            order.reverse()
        } else {
            order
        })
    }

    /// An order in which no two different representations are equal, but for their signs.
    pub fn compare_total_sizes(&self, other: &Self) -> PyResult<Ordering> {
        if self.is_finite() && other.is_finite() {
            return Ok(self
                .compare_sizes(other)?
                .then(self.exponent.cmp(&other.exponent)));
        }
        Ok((self.kind, &self.coefficient).cmp(&(other.kind, &other.coefficient)))
    }

    /// An order in which no two different representations are equal.
    pub fn compare_total(&self, other: &Self) -> PyResult<Ordering> {
        match (self.is_negative, other.is_negative) {
            (false, false) => self.compare_total_sizes(other),
            (true, true) => other.compare_total_sizes(self),
            _ => Ok(other.is_negative.cmp(&self.is_negative)),
        }
    }

    pub fn has_same_quantum(&self, other: &Self) -> bool {
        (self.is_nan() && other.is_nan())
            || (self.kind, self.exponent) == (other.kind, other.exponent)
    }

    /// The hash of any equal number: its value modulo a prime. It is not a NaN.
    pub fn hash(&self) -> i64 {
        const MODULUS: u64 = (1 << 61) - 1;
        const INVERSE_OF_TEN: u64 = 2_075_258_708_292_324_556;
        const INFINITY_HASH: u64 = 314_159;
        let multiply = |a: u64, b: u64| {
            // The modulus is all ones, so the high bits can be added to the low.
            let product = u128::from(a) * u128::from(b);
            ((product as u64 & MODULUS) + (product >> MODULUS.count_ones()) as u64) % MODULUS
        };

        let mut residue = if self.is_infinite() {
            INFINITY_HASH
        } else {
            &self.coefficient % MODULUS
        };
        let mut factor = if self.exponent < 0 {
            INVERSE_OF_TEN
        } else {
            10
        };
        let mut exponent = self.exponent.unsigned_abs();
        while exponent > 0 {
            if exponent % 2 == 1 {
                residue = multiply(residue, factor);
            }
            factor = multiply(factor, factor);
            exponent /= 2;
        }
        match (self.is_negative, residue as i64) {
            (true, 1) => -2,
            (true, size) => -size,
            (false, size) => size,
        }
    }
}
