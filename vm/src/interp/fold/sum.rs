//! `sum`, which must round as CPython's does.
//!
//! A sum goes from machine integers to floats to complex numbers, and keeps what rounding takes from
//! those two by Neumaier's method. After any other total it adds plainly, which a `lost` of NaN marks.

use std::cell::Cell;
use std::hint::select_unpredictable;

use super::Fold;
use crate::prelude::*;

#[inline(always)]
fn add_keeping_error(sum: f64, term: f64, lost: &Cell<f64>) -> f64 {
    let rounded = sum + term;
    let keeps_order = sum.abs() >= term.abs();
    let larger = select_unpredictable(keeps_order, sum, term);
    let smaller = select_unpredictable(keeps_order, term, sum);
    let error = larger - rounded + smaller;
    lost.update(|lost| lost + error);
    rounded
}

fn corrected(sum: f64, lost: &Cell<f64>) -> f64 {
    match lost.get() {
        lost if lost != 0.0 && lost.is_finite() => sum + lost,
        _ => sum,
    }
}

/// The value of an `int` or a `float`, whatever methods its class has.
fn to_float(number: &Value) -> PyResult<f64> {
    match (number.small_int(), number.as_float()) {
        (Some(int), _) => Ok(int as f64),
        (_, Some(float)) => Ok(float),
        _ => protocol::number::int_to_float(&number.as_int().unwrap_or_default()),
    }
}

/// How far along the way from integers to complex numbers a total is, if it is on it.
fn stage(total: &Value) -> Option<u8> {
    if total.class().is(Int::class()) {
        total.as_i64().map(|_| 0)
    } else if total.exact_float().is_some() {
        Some(1)
    } else {
        total.class().is(Complex::class()).then_some(2)
    }
}

impl Fold {
    /// A sum that goes on from `start`.
    pub fn summing(start: Value) -> Self {
        let is_plain = stage(&start).is_none();
        let fold = Self::new(super::FoldKind::Sum, start);
        if is_plain {
            fold.lost.set(f64::NAN);
        }
        fold
    }

    #[inline(always)]
    pub(super) fn add_small_int(&self, item: &Value) -> bool {
        let total = self.total.get();
        if Value::are_small_ints(&total, item)
            && let Some(sum) = Value::add_small_ints(&total, item)
        {
            self.total.fill(sum);
            return true;
        }
        false
    }

    /// Adds the first terms for as long as the total fits a word, or stays a float. Tells
    /// how many that was.
    pub(super) fn add_plain_terms(&self, terms: &[Value]) -> usize {
        let mut count = 0;
        if let Some(mut total) = self.total.get().small_int() {
            while let Some(term) = terms.get(count).and_then(Value::small_int)
                && let Some(sum) = total.checked_add(term)
            {
                total = sum;
                count += 1;
            }
            let first_float = terms.get(count).and_then(Value::exact_float);
            let Some(first_float) = first_float else {
                self.total.set(total.into());
                return count;
            };
            // What this one addition loses is not kept.
            self.total.set((total as f64 + first_float).into());
            count += 1;
        }
        let float = |term: &Value| {
            term.exact_float()
                .or(term.small_int().map(|int| int as f64))
        };
        count + self.add_floats(terms[count..].iter().map_while(float))
    }

    /// Adds all the terms, and tells how many they were, if the total is a float whose error is kept.
    #[inline(always)]
    fn add_floats(&self, terms: impl Iterator<Item = f64>) -> usize {
        let total = self.total.get().exact_float();
        let Some(mut sum) = total.filter(|_| !self.lost.get().is_nan()) else {
            return 0;
        };
        let lost = self.lost.clone();
        let mut count = 0;
        for term in terms {
            sum = add_keeping_error(sum, term, &lost);
            count += 1;
        }
        if count > 0 {
            self.total.set(sum.into());
            self.lost.set(lost.get());
        }
        count
    }

    /// Adds all the items of a list that holds raw doubles to zero, and tells whether it could.
    pub(super) fn add_raw_doubles(&self, thread: &Thread, source: &Value) -> bool {
        let list = source
            .exact::<List>()
            .filter(|_| self.total.holds(&0.into()));
        let Some(terms) = list.and_then(|list| list.doubles_at(thread, 0..list.length())) else {
            return false;
        };
        self.total.set(0.0.into());
        self.add_floats(terms);
        true
    }

    /// Adds all the items of a buffer of bytes or of doubles to zero, and tells whether it could.
    pub(super) fn add_packed(&self, thread: &Thread, source: &Value) -> bool {
        let packed = packed_items(thread, source).filter(|_| self.total.holds(&0.into()));
        match packed {
            Some((bytes, Packed::BYTE)) => {
                let sum: usize = bytes.iter().copied().map(usize::from).sum();
                self.total.set(sum.into());
            }
            Some((bytes, format)) if format.code == b'd' && !bytes.is_empty() => {
                self.total.set(0.0.into());
                self.add_floats(bytes.as_chunks().0.iter().map(|&it| f64::from_ne_bytes(it)));
            }
            _ => return false,
        }
        true
    }

    pub(super) fn add_term(
        &self,
        thread: &mut Thread,
        total: &Value,
        item: &Value,
    ) -> PyResult<()> {
        let is_plain = self.lost.get().is_nan();
        if !is_plain && let Some(sum) = self.add_precisely(total, item)? {
            self.total.set(sum);
            return Ok(());
        }
        let sum = protocol::binary(thread, BinaryOp::Add, false, &self.sum(), item)?;
        let goes_on = !is_plain
            && match (stage(total), stage(&sum)) {
                (Some(0), Some(0)) => item.class().is_built_in && item.as_i64().is_some(),
                (before, after) => after > before,
            };
        self.lost.set(if goes_on { 0.0 } else { f64::NAN });
        self.lost_imaginary.set(0.0);
        self.total.set(sum);
        Ok(())
    }

    /// `None` unless the total is a float or a complex number, and the item is no wider.
    #[inline]
    fn add_precisely(&self, total: &Value, item: &Value) -> PyResult<Option<Value>> {
        let is_int = || item.as_int().is_some();
        if let Some(sum) = total.exact_float() {
            let term = match item.exact_float() {
                Some(term) => term,
                None if is_int() => to_float(item)?,
                None => return Ok(None),
            };
            return Ok(Some(add_keeping_error(sum, term, &self.lost).into()));
        }
        let exact_complex = |value: &Value| {
            let complex = value.downcast::<Complex>()?;
            value.class().is_built_in.then_some(**complex)
        };
        let Some(Complex(mut real, mut imaginary)) = exact_complex(total) else {
            return Ok(None);
        };
        if let Some(term) = exact_complex(item) {
            real = add_keeping_error(real, term.0, &self.lost);
            imaginary = add_keeping_error(imaginary, term.1, &self.lost_imaginary);
        } else if is_int() || item.as_float().is_some() {
            real = add_keeping_error(real, to_float(item)?, &self.lost);
        } else {
            return Ok(None);
        }
        Ok(Some(Complex(real, imaginary).into()))
    }

    pub(super) fn sum(&self) -> Value {
        let total = self.total.get();
        if self.lost.get() == 0.0 && self.lost_imaginary.get() == 0.0 {
            return total;
        }
        if let Some(sum) = total.exact_float() {
            return corrected(sum, &self.lost).into();
        }
        match total.downcast::<Complex>() {
            Some(sum) if total.class().is_built_in => Complex(
                corrected(sum.0, &self.lost),
                corrected(sum.1, &self.lost_imaginary),
            )
            .into(),
            _ => total,
        }
    }
}
