//! Bounds on integers, from how they were computed. They remove checks of overflow and of range.

use crate::ir::{Cond, Ins, Op, Trace, Val};

/// How far back to look, which keeps this constant in time.
const DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    least: i64,
    most: i64,
}

impl Bounds {
    const ANY: Self = Self::between(i64::MIN, i64::MAX);
    /// The tag takes one bit.
    const TAGGED: Self = Self::between(i64::MIN / 2, i64::MAX / 2);

    const fn between(least: i64, most: i64) -> Self {
        Self { least, most }
    }

    /// The upper bound, if no value is negative.
    fn most_if_natural(self) -> Option<i64> {
        (self.least >= 0).then_some(self.most)
    }

    /// For an operation whose extremes are at the extremes of its operands.
    fn combine(self, other: Self, apply: fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let corners = [
            apply(self.least, other.least)?,
            apply(self.least, other.most)?,
            apply(self.most, other.least)?,
            apply(self.most, other.most)?,
        ];
        Some(Self::between(
            *corners.iter().min()?,
            *corners.iter().max()?,
        ))
    }
}

/// `None` if nothing is known, or if the operation may overflow.
pub(super) fn of_operation(trace: &Trace, ins: &Ins) -> Option<Bounds> {
    derive(trace, ins, DEPTH)
}

/// Whether the relation surely holds.
pub(super) fn proves(trace: &Trace, cond: Cond, a: Val, b: Val) -> bool {
    let bounds = |val| of_value(trace, val, DEPTH);
    match cond {
        Cond::Lt => bounds(a).most < bounds(b).least,
        Cond::Le => bounds(a).most <= bounds(b).least,
        Cond::Below => bounds(a)
            .most_if_natural()
            .is_some_and(|most| most < bounds(b).least),
        Cond::Eq | Cond::FloatEq | Cond::FloatLt | Cond::FloatLe => false,
    }
}

fn of_value(trace: &Trace, val: Val, depth: u32) -> Bounds {
    if depth == 0 {
        return Bounds::ANY;
    }
    derive(trace, &trace[val], depth - 1).unwrap_or(Bounds::ANY)
}

fn derive(trace: &Trace, ins: &Ins, depth: u32) -> Option<Bounds> {
    let left = || of_value(trace, ins.args[0], depth);
    let right = || of_value(trace, ins.args[1], depth);
    let up_to = |most| Some(Bounds::between(0, most));
    match ins.op {
        Op::Int => Some(Bounds::between(ins.imm, ins.imm)),
        Op::UnboxInt => Some(Bounds::TAGGED),
        Op::UnboxBool | Op::Compare | Op::Equal => up_to(1),
        Op::BitLength => up_to(i64::BITS.into()),
        Op::LoadPacked if !ins.width().is_signed && ins.width().bits_per_item() < i64::BITS => {
            up_to((1 << ins.width().bits_per_item()) - 1)
        }
        Op::IntAdd | Op::Add => left().combine(right(), i64::checked_add),
        Op::IntSub | Op::Sub => left().combine(right(), i64::checked_sub),
        Op::IntMul | Op::Mul => left().combine(right(), i64::checked_mul),
        Op::ShiftRight if trace.known(ins.args[1]).is_some() => {
            left().combine(right(), |word, count| Some(word.wrapping_shr(count as u32)))
        }
        Op::Min => left().combine(right(), |a, b| Some(a.min(b))),
        Op::Max => left().combine(right(), |a, b| Some(a.max(b))),
        // The divisor is positive.
        Op::FloorMod => up_to(right().most.max(1) - 1),
        // The result has no bit that either operand lacks.
        Op::And => {
            let limits = [left().most_if_natural(), right().most_if_natural()];
            up_to(limits.into_iter().flatten().min()?)
        }
        // The result has no bit above those of its operands.
        Op::Or | Op::Xor => {
            let widest = left().most_if_natural()? | right().most_if_natural()?;
            up_to(i64::MAX >> (widest.leading_zeros() - 1))
        }
        _ => None,
    }
}
