//! Unboxing numbers, and guarding their ranges.

use minipy_vm::protocol::number::MAX_EXACT;

use super::Recorder;
use super::values::Traced;
use crate::ir::{Cond, Op, Type, Val};

#[derive(Clone, Copy)]
pub(super) enum Number {
    Int(Traced<i64>),
    Float(Traced<f64>),
}

/// Whether [`Recorder::number`] takes the value.
pub(super) fn is_number(value: &Traced) -> bool {
    let now = &value.now;
    now.small_int().is_some() || now.as_bool().is_some() || now.exact_float().is_some()
}

impl Recorder<'_> {
    /// Unboxes an `int` that fits a word, a `bool` or a `float`.
    pub(super) fn number(&mut self, value: &Traced) -> Option<Number> {
        self.may_specialize()?;
        if let Some(now) = value.now.exact_float() {
            let val = self.trace.emit(Op::UnboxFloat, &[value.val]);
            return Some(Number::Float(Traced { val, now }));
        }
        let word = self.boolean(value).or_else(|| self.integer(value))?;
        Some(Number::Int(word))
    }

    /// Unboxes an `int` that fits a word, and is no `bool`.
    pub(super) fn integer(&mut self, value: &Traced) -> Option<Traced<i64>> {
        self.may_specialize()?;
        let now = value.now.small_int()?;
        // The partial evaluator can index a virtual tuple only by a constant that it sees as one.
        let val = match self.trace.known(value.val) {
            Some(_) => self.trace.int(now),
            None => self.trace.emit(Op::UnboxInt, &[value.val]),
        };
        Some(Traced { val, now })
    }

    pub(super) fn boolean(&mut self, value: &Traced) -> Option<Traced<i64>> {
        let now = value.now.as_bool()?.into();
        let val = self.trace.emit(Op::UnboxBool, &[value.val]);
        Some(Traced { val, now })
    }

    /// Unboxes a number as a double.
    pub(super) fn real(&mut self, value: &Traced) -> Option<Traced<f64>> {
        let number = self.number(value)?;
        Some(self.convert_to_float(number))
    }

    pub(super) fn convert_to_float(&mut self, number: Number) -> Traced<f64> {
        match number {
            Number::Int(int) => Traced {
                val: self.trace.emit(Op::ToFloat, &[int.val]),
                now: int.now as f64,
            },
            Number::Float(float) => float,
        }
    }

    /// For operations whose result would change if an integer were rounded first.
    pub(super) fn convert_exactly(&mut self, number: Number) -> Option<Traced<f64>> {
        if let Number::Int(int) = number {
            // With the bias, one unsigned comparison tests both ends.
            let biased = Traced {
                val: self.trace.emit_by(Op::Add, int.val, MAX_EXACT),
                now: int.now + MAX_EXACT,
            };
            self.guard_below(biased, 2 * MAX_EXACT)?;
        }
        Some(self.convert_to_float(number))
    }

    /// Guards that `0 <= int < limit`.
    pub(super) fn guard_below(&mut self, int: Traced<i64>, limit: i64) -> Option<()> {
        if !(0..limit).contains(&int.now) {
            return None;
        }
        let limit = self.trace.int(limit);
        self.guard(Cond::Below, int.val, limit);
        Some(())
    }

    /// Guards that `low < float < high`, which a NaN is not.
    pub(super) fn guard_between(&mut self, float: Traced<f64>, low: f64, high: f64) -> Option<()> {
        let is_between = low < float.now && float.now < high;
        if !is_between {
            return None;
        }
        let low = self.trace.float(low);
        let high = self.trace.float(high);
        self.guard(Cond::FloatLt, low, float.val);
        self.guard(Cond::FloatLt, float.val, high);
        Some(())
    }

    /// An `int` for a word, and a `float` for a double.
    pub(super) fn box_number(&mut self, raw: Val) -> Val {
        let op = match self.trace.type_of(raw) {
            Type::Float => Op::BoxFloat,
            _ => Op::BoxInt,
        };
        self.trace.emit(op, &[raw])
    }

    /// `truth` is 1 or 0.
    pub(super) fn box_bool(&mut self, truth: Val) -> Val {
        self.trace.emit(Op::BoxBool, &[truth])
    }

    /// 1 or 0.
    pub(super) fn is_zero(&mut self, word: Val) -> Val {
        let zero = self.trace.int(0);
        self.trace.emit_with(Op::Compare, &[word, zero], Cond::Eq)
    }
}
