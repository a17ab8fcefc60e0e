//! Integers of up to 128 bits that are not negative, as in 64-bit hashes and modular products.
//!
//! Such a value is tagged or boxed by chance, so what the instruction has seen before decides how it
//! is recorded, and the unboxing accepts either form.

use minipy_vm::prelude::*;
use minipy_vm::protocol::number::{double_word, double_words};

use super::Recorder;
use super::values::Traced;
use crate::ir::{Cond, Op, Val};

const WORD_BITS: i64 = u64::BITS as i64;

#[derive(Clone, Copy)]
struct Wide {
    low: Val,
    /// `None` is surely zero.
    high: Option<Val>,
}

impl Wide {
    fn single(low: Val) -> Self {
        Self { low, high: None }
    }

    fn double(low: Val, high: Val) -> Self {
        Self {
            low,
            high: Some(high),
        }
    }
}

impl Recorder<'_> {
    pub(super) fn wide_arithmetic(&mut self, op: BinaryOp, a: &Traced, b: &Traced) -> Option<Val> {
        self.may_specialize()?;
        let result_now = double_words(op, &a.now, &b.now)?;
        let words_seen = self.frame.quick().width_seen();
        let is_tagged = |value: &Value| value.small_int().is_some();
        if words_seen == 0 && is_tagged(&a.now) && is_tagged(&b.now) && is_tagged(&result_now) {
            return None;
        }

        // Which operands the rules below can take in two words.
        let takes_two_doubles = matches!(
            op,
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add
        );
        let takes_left_double = takes_two_doubles || matches!(op, BinaryOp::RShift | BinaryOp::Mod);
        let has_seen_double = words_seen > 1;
        let right_now = double_word(&b.now)?;
        let left = self.unbox_wide(a, has_seen_double && takes_left_double)?;
        let right = self.unbox_wide(b, has_seen_double && takes_two_doubles)?;

        let result = match op {
            BinaryOp::And => self.wide_and(left, right),
            BinaryOp::Or => self.wide_or(Op::Or, left, right),
            BinaryOp::Xor => self.wide_or(Op::Xor, left, right),
            BinaryOp::Add => self.wide_add(left, right),
            BinaryOp::Sub => self.wide_sub(single_word(left)?, single_word(right)?),
            BinaryOp::Mul => self.wide_mul(single_word(left)?, single_word(right)?),
            BinaryOp::Mod => self.wide_mod(left, right, right_now)?,
            BinaryOp::LShift if right_now < WORD_BITS as u128 => {
                self.wide_shift_left(single_word(left)?, single_word(right)?)
            }
            BinaryOp::RShift => self.wide_shift_right(left, single_word(right)?, right_now)?,
            _ => return None,
        };
        Some(match result.high {
            Some(high) => self.word(Op::BoxWide, result.low, high),
            None => self.trace.emit(Op::BoxUnsigned, &[result.low]),
        })
    }

    fn unbox_wide(&mut self, value: &Traced, expects_double: bool) -> Option<Wide> {
        let is_double_now = double_word(&value.now)? > u64::MAX.into();
        if is_double_now || (expects_double && !self.is_constant(value)) {
            let low = self.trace.emit(Op::UnboxLow, &[value.val]);
            let high = self.trace.emit(Op::UnboxHigh, &[value.val]);
            Some(Wide::double(low, high))
        } else {
            Some(Wide::single(
                self.trace.emit(Op::UnboxUnsigned, &[value.val]),
            ))
        }
    }

    fn word(&mut self, op: Op, a: Val, b: Val) -> Val {
        self.trace.emit(op, &[a, b])
    }

    fn wide_and(&mut self, a: Wide, b: Wide) -> Wide {
        let low = self.word(Op::And, a.low, b.low);
        match (a.high, b.high) {
            (Some(a), Some(b)) => Wide::double(low, self.word(Op::And, a, b)),
            _ => Wide::single(low),
        }
    }

    /// `op` is `Or` or `Xor`.
    fn wide_or(&mut self, op: Op, a: Wide, b: Wide) -> Wide {
        let low = self.word(op, a.low, b.low);
        let high = match (a.high, b.high) {
            (Some(a), Some(b)) => Some(self.word(op, a, b)),
            (a, b) => a.or(b),
        };
        Wide { low, high }
    }

    /// An unsigned sum has wrapped if it is below one of its terms.
    fn wide_add(&mut self, a: Wide, b: Wide) -> Wide {
        let low = self.word(Op::Add, a.low, b.low);
        let mut high = self
            .trace
            .emit_with(Op::Compare, &[low, a.low], Cond::Below);
        for term in [a.high, b.high].into_iter().flatten() {
            high = self.word(Op::Add, high, term);
            self.guard_not(Cond::Below, high, term);
        }
        Wide::double(low, high)
    }

    fn wide_sub(&mut self, a: Val, b: Val) -> Wide {
        self.guard_not(Cond::Below, a, b);
        Wide::single(self.word(Op::Sub, a, b))
    }

    fn wide_mul(&mut self, a: Val, b: Val) -> Wide {
        Wide::double(self.word(Op::Mul, a, b), self.word(Op::MulHigh, a, b))
    }

    fn wide_mod(&mut self, dividend: Wide, divisor: Wide, divisor_now: u128) -> Option<Wide> {
        let zero = self.trace.int(0);
        match divisor.high {
            None => {
                self.guard_not(Cond::Eq, divisor.low, zero);
                let args = [dividend.low, dividend.high.unwrap_or(zero), divisor.low];
                Some(Wide::single(self.trace.emit(Op::WideMod, &args)))
            }
            Some(high) if divisor_now == 1 << WORD_BITS => {
                self.expect_int(divisor.low, 0);
                self.expect_int(high, 1);
                Some(Wide::single(dividend.low))
            }
            Some(_) => None,
        }
    }

    fn wide_shift_left(&mut self, word: Val, count: Val) -> Wide {
        self.guard_shift_count(count);
        let high = self.bits_that_cross(Op::ShiftRightUnsigned, word, count);
        Wide::double(self.word(Op::ShiftLeft, word, count), high)
    }

    fn wide_shift_right(&mut self, value: Wide, count: Val, count_now: u128) -> Option<Wide> {
        if count_now >= WORD_BITS as u128 {
            let rest = self.trace.emit_by(Op::Sub, count, WORD_BITS);
            self.guard_shift_count(rest);
            return Some(Wide::single(self.word(
                Op::ShiftRightUnsigned,
                value.high?,
                rest,
            )));
        }

        self.guard_shift_count(count);
        let Some(high) = value.high else {
            return Some(Wide::single(self.word(
                Op::ShiftRightUnsigned,
                value.low,
                count,
            )));
        };
        let top = self.bits_that_cross(Op::ShiftLeft, high, count);
        let bottom = self.word(Op::ShiftRightUnsigned, value.low, count);
        let low = self.word(Op::Or, top, bottom);
        Some(Wide::double(
            low,
            self.word(Op::ShiftRightUnsigned, high, count),
        ))
    }

    fn guard_shift_count(&mut self, count: Val) {
        let limit = self.trace.int(WORD_BITS);
        self.guard(Cond::Below, count, limit);
    }

    /// Shifts by `64 - count`. That takes two steps, because it may be by all 64 bits.
    fn bits_that_cross(&mut self, shift: Op, word: Val, count: Val) -> Val {
        let rest = self.trace.emit_by(Op::Xor, count, WORD_BITS - 1);
        let once = self.trace.emit_by(shift, word, 1);
        self.word(shift, once, rest)
    }
}

fn single_word(wide: Wide) -> Option<Val> {
    wide.high.is_none().then_some(wide.low)
}
