//! The operations that take a coefficient as a row of digits, as long as the precision.

use dashu_int::UBig;
use minipy_vm::prelude::*;

use super::Calculator;
use crate::modules::decimal::digits;
use crate::modules::decimal::number::Number;

/// The bits that a number spells, if it is a plain integer of ones and zeros.
fn spelled_bits(number: &Number) -> Option<UBig> {
    let is_plain = number.is_finite() && !number.is_negative && number.exponent == 0;
    let bits = digits::with_text(&number.coefficient, |text| {
        UBig::from_str_radix(text, 2).ok()
    });
    bits.filter(|_| is_plain)
}

impl Calculator {
    fn spell(&self, bits: UBig) -> PyResult<Number> {
        let (row, _) = bits.split_bits(self.settings.precision as usize);
        Ok(Number::new(
            false,
            digits::parse([format!("{row:b}").as_bytes(), &[]]),
            0,
        ))
    }

    fn logical(
        &mut self,
        a: &Number,
        b: &Number,
        combine: fn(UBig, UBig) -> UBig,
    ) -> PyResult<Number> {
        match (spelled_bits(a), spelled_bits(b)) {
            (Some(a), Some(b)) => self.spell(combine(a, b)),
            _ => self.invalid(),
        }
    }

    pub fn logical_and(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.logical(a, b, |a, b| a & b)
    }

    pub fn logical_or(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.logical(a, b, |a, b| a | b)
    }

    pub fn logical_xor(&mut self, a: &Number, b: &Number) -> PyResult<Number> {
        self.logical(a, b, |a, b| a ^ b)
    }

    pub fn logical_invert(&mut self, number: &Number) -> PyResult<Number> {
        let Some(bits) = spelled_bits(number) else {
            return self.invalid();
        };
        digits::ensure_room(self.settings.precision)?;
        self.spell(bits ^ UBig::ones(self.settings.precision as usize))
    }

    /// Checks the operands of a shift or a rotation. `rearrange` gets the row, and how far left it is to go.
    fn rearranged(
        &mut self,
        number: &Number,
        places: &Number,
        rearrange: impl FnOnce(UBig, i64) -> PyResult<UBig>,
    ) -> PyResult<Number> {
        if let Some(nan) = self.propagated([number, places]) {
            return Ok(nan);
        }
        let Some(places) = places.small_integer(self.settings.precision) else {
            return self.invalid();
        };
        let (_, row) = digits::split(&number.coefficient, self.settings.precision);
        Ok(Number {
            coefficient: rearrange(row, places)?,
            ..*number
        })
    }

    pub fn shift(&mut self, number: &Number, places: &Number) -> PyResult<Number> {
        let width = self.settings.precision;
        self.rearranged(number, places, |row, places| match places {
            0.. => digits::shifted_left(&digits::split(&row, width - places).1, places),
            _ => Ok(digits::split(&row, -places).0),
        })
    }

    pub fn rotate(&mut self, number: &Number, places: &Number) -> PyResult<Number> {
        let width = self.settings.precision;
        self.rearranged(number, places, |row, places| {
            let places = places.rem_euclid(width);
            let (head, tail) = digits::split(&row, width - places);
            Ok(digits::shifted_left(&tail, places)? + head)
        })
    }
}
