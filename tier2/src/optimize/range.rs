//! Bounds on integers, from how they were computed. They remove checks of overflow and of range.

use crate::ir::{Cond, Ins, Op, Trace, Val};

/// The least and the greatest value.
type Bounds = (i64, i64);

const ANY: Bounds = (i64::MIN, i64::MAX);
/// How far back to look, which keeps this constant in time.
const DEPTH: u32 = 4;

fn of_value(trace: &Trace, val: Val, depth: u32) -> Bounds {
    depth
        .checked_sub(1)
        .and_then(|depth| derive(trace, &trace[val], depth))
        .unwrap_or(ANY)
}

/// `None` if nothing is known, or if the operation may overflow.
pub(super) fn of_operation(trace: &Trace, ins: &Ins) -> Option<Bounds> {
    derive(trace, ins, DEPTH)
}

fn derive(trace: &Trace, ins: &Ins, depth: u32) -> Option<Bounds> {
    let operand = |index: usize| of_value(trace, ins.args[index], depth);
    let corners = |apply: fn(i64, i64) -> Option<i64>| {
        let (a, b) = (operand(0), operand(1));
        let all = [
            apply(a.0, b.0)?,
            apply(a.0, b.1)?,
            apply(a.1, b.0)?,
            apply(a.1, b.1)?,
        ];
        all.into_iter().min().zip(all.into_iter().max())
    };
    let if_natural = |bounds: Bounds| (bounds.0 >= 0).then_some(bounds.1);
    match ins.op {
        Op::Int => Some((ins.imm, ins.imm)),
        Op::UnboxInt => Some((i64::MIN / 2, i64::MAX / 2)),
        Op::UnboxBool | Op::Compare | Op::Equal => Some((0, 1)),
        Op::LoadPacked if (1..8).contains(&ins.imm) => Some((0, (1 << (8 * ins.imm)) - 1)),
        Op::IntAdd | Op::Add => corners(i64::checked_add),
        Op::IntSub | Op::Sub => corners(i64::checked_sub),
        Op::IntMul | Op::Mul => corners(i64::checked_mul),
        Op::ShiftRight => trace
            .known(ins.args[1])
            .and_then(|_| corners(|a, count| Some(a >> (count & 63)))),
        Op::FloorMod => Some((0, operand(1).1.max(1) - 1)),
        Op::And => [operand(0), operand(1)]
            .into_iter()
            .filter_map(if_natural)
            .min()
            .map(|most| (0, most)),
        Op::Or | Op::Xor => {
            let widest = if_natural(operand(0))? | if_natural(operand(1))?;
            Some((0, i64::MAX >> (widest.leading_zeros() - 1)))
        }
        _ => None,
    }
}

pub(super) fn proves(trace: &Trace, cond: Cond, a: Val, b: Val) -> bool {
    let (a, b) = (|| of_value(trace, a, DEPTH), || of_value(trace, b, DEPTH));
    match cond {
        Cond::Lt => a().1 < b().0,
        Cond::Le => a().1 <= b().0,
        Cond::Below => a().0 >= 0 && a().1 < b().0,
        _ => false,
    }
}
