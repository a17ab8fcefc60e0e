//! Integers of up to 128 bits that are not negative, as in 64-bit hashes and modular products.
//!
//! Such a value is tagged or boxed by chance, so what the instruction has seen before decides how it
//! is recorded, and the unboxing accepts either form.

use minipy_vm::prelude::*;
use minipy_vm::protocol::number::{double_word, double_words};

use super::{Recorder, Traced};
use crate::ir::{Cond, Op, Val};

#[derive(Clone, Copy)]
struct Wide {
    low: Val,
    /// `None` is surely zero.
    high: Option<Val>,
    now: u128,
}

impl Recorder<'_> {
    fn wide(&mut self, value: &Traced, may_be_double: bool) -> Option<Wide> {
        let now = double_word(&value.now)?;
        let is_double = may_be_double && !self.is_constant(value) || now > u64::MAX.into();
        let low = self.trace.emit(
            if is_double {
                Op::UnboxLow
            } else {
                Op::UnboxUnsigned
            },
            &[value.val],
            0,
        );
        Some(Wide {
            low,
            high: is_double.then(|| self.trace.emit(Op::UnboxHigh, &[value.val], 0)),
            now,
        })
    }

    fn word(&mut self, op: Op, a: Val, b: Val) -> Val {
        self.trace.emit(op, &[a, b], 0)
    }

    pub(super) fn wide_arithmetic(&mut self, op: BinaryOp, a: &Traced, b: &Traced) -> Option<Val> {
        let (result, seen) = (
            double_words(op, &a.now, &b.now)?,
            self.frame.quick().width_seen(),
        );
        let is_boxed = [&a.now, &b.now, &result]
            .iter()
            .any(|value| value.small_int().is_none());
        (!self.is_general && (seen > 0 || is_boxed)).then_some(())?;
        let is_bitwise = matches!(
            op,
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add
        );
        let takes_double =
            seen > 1 && (is_bitwise || matches!(op, BinaryOp::RShift | BinaryOp::Mod));
        let (a, b, zero) = (
            self.wide(a, takes_double)?,
            self.wide(b, seen > 1 && is_bitwise)?,
            self.trace.int(0),
        );
        let (low, high) = match (op, a.high, b.high) {
            (BinaryOp::And, ..) => (
                self.word(Op::And, a.low, b.low),
                a.high.zip(b.high).map(|(a, b)| self.word(Op::And, a, b)),
            ),
            (BinaryOp::Or | BinaryOp::Xor, ..) => {
                let op = if op == BinaryOp::Or { Op::Or } else { Op::Xor };
                (
                    self.word(op, a.low, b.low),
                    a.high
                        .into_iter()
                        .chain(b.high)
                        .reduce(|a, b| self.word(op, a, b)),
                )
            }
            (BinaryOp::Add, ..) => {
                let low = self.word(Op::Add, a.low, b.low);
                let mut high = self
                    .trace
                    .emit(Op::Compare, &[low, a.low], Cond::Below as usize);
                for term in a.high.into_iter().chain(b.high) {
                    high = self.word(Op::Add, high, term);
                    self.guard(Cond::Below, high, term, false);
                }
                (low, Some(high))
            }
            (BinaryOp::Sub, None, None) => {
                self.guard(Cond::Below, a.low, b.low, false);
                (self.word(Op::Sub, a.low, b.low), None)
            }
            (BinaryOp::Mul, None, None) => (
                self.word(Op::Mul, a.low, b.low),
                Some(self.word(Op::MulHigh, a.low, b.low)),
            ),
            (BinaryOp::Mod, _, None) => {
                self.guard(Cond::Eq, b.low, zero, false);
                (
                    self.trace
                        .emit(Op::WideMod, &[a.low, a.high.unwrap_or(zero), b.low], 0),
                    None,
                )
            }
            (BinaryOp::Mod, _, Some(high)) if b.now == 1 << 64 => {
                self.expect_int(b.low, 0);
                self.expect_int(high, 1);
                (a.low, None)
            }
            (BinaryOp::LShift, None, None) | (BinaryOp::RShift, _, None) => {
                self.wide_shift(op, a, b)?
            }
            _ => return None,
        };
        Some(match high {
            Some(high) => self.word(Op::BoxWide, low, high),
            None => self.trace.emit(Op::BoxUnsigned, &[low], 0),
        })
    }

    fn wide_shift(&mut self, op: BinaryOp, a: Wide, count: Wide) -> Option<(Val, Option<Val>)> {
        let (limit, is_past_low) = (self.trace.int(64), count.now >= 64);
        let bits = if is_past_low {
            self.word(Op::Sub, count.low, limit)
        } else {
            count.low
        };
        self.guard(Cond::Below, bits, limit, true);
        // What crosses between the words is shifted in two steps, because it may be by all 64 bits.
        let rest = self.with_constant(Op::Xor, bits, 63);
        let mut crossing = |op, word| {
            let once = self.with_constant(op, word, 1);
            self.word(op, once, rest)
        };
        Some(match (op, a.high, is_past_low) {
            (BinaryOp::LShift, _, false) => {
                let high = crossing(Op::ShiftRightUnsigned, a.low);
                (self.word(Op::ShiftLeft, a.low, bits), Some(high))
            }
            (BinaryOp::RShift, Some(high), false) => {
                let (top, bottom) = (
                    crossing(Op::ShiftLeft, high),
                    self.word(Op::ShiftRightUnsigned, a.low, bits),
                );
                (
                    self.word(Op::Or, top, bottom),
                    Some(self.word(Op::ShiftRightUnsigned, high, bits)),
                )
            }
            (BinaryOp::RShift, Some(high), true) => {
                (self.word(Op::ShiftRightUnsigned, high, bits), None)
            }
            (BinaryOp::RShift, None, false) => {
                (self.word(Op::ShiftRightUnsigned, a.low, bits), None)
            }
            _ => return None,
        })
    }
}
