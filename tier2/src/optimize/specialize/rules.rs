//! The rules that simplify one instruction, given how its arguments were made.
//!
//! A rule is a small function that says why it holds for Python, and a row in [`rules_for`]. Its
//! result has the type of the instruction, and is simpler, because it is simplified again. Equal
//! constants are one value, and an instruction whose arguments are all constants has been folded.

use super::ranges;
use crate::ir::{Cond, Ins, Op, Trace, Val};

/// What to do in place of an instruction.
pub(super) enum Rewrite {
    /// Use this earlier value.
    Value(Val),
    /// Do this. If it may exit, it takes the original's exit.
    Instruction(Ins),
    /// Do this operation on a word and a constant.
    ByConstant(Op, Val, i64),
    /// Nothing: it is a guard that cannot fail.
    Passes,
    /// Have this earlier `UnboxFloat` exit on a NaN.
    RefuseNanAt(Val),
}

type Rule = fn(&Trace, &Ins) -> Option<Rewrite>;

fn rules_for(op: Op) -> &'static [Rule] {
    match op {
        Op::UnboxInt | Op::UnboxUnsigned | Op::UnboxFloat | Op::UnboxBool => &[unbox_of_box],
        Op::BoxInt | Op::BoxBool => &[box_of_unbox],
        Op::Add | Op::Or | Op::Xor => &[zero_changes_nothing],
        Op::IntAdd | Op::IntSub => &[zero_changes_nothing, cannot_overflow],
        Op::IntMul => &[times_one, cannot_overflow],
        Op::FloorDiv => &[floor_div_by_power_of_two],
        Op::FloorMod => &[floor_mod_by_power_of_two],
        Op::Guard => &[
            same_word,
            within_bounds,
            guard_of_comparison,
            not_nan_by_unboxing,
        ],
        Op::GuardNot => &[guard_of_comparison],
        Op::Compare => &[truth_of_comparison],
        _ => &[],
    }
}

/// The first rule that applies.
pub(super) fn apply(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    rules_for(ins.op).iter().find_map(|rule| rule(trace, ins))
}

/// A box holds the number that it was made from. If `UnboxInt` would have refused it for being too
/// large to tag, so much the better: the code that follows is right for any word.
fn unbox_of_box(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let boxing = &trace[ins.args[0]];
    (boxing.op.unboxing() == Some(ins.op)).then(|| Rewrite::Value(boxing.args[0]))
}

/// A tagged integer or a bool has no identity but its value. A float may: a NaN is equal only to itself.
fn box_of_unbox(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let unboxing = &trace[ins.args[0]];
    (ins.op.unboxing() == Some(unboxing.op)).then(|| Rewrite::Value(unboxing.args[0]))
}

/// `x + 0`, `x - 0`, `x | 0` and `x ^ 0` are `x` for integers. For floats they are not: `-0.0 + 0` is `0.0`.
fn zero_changes_nothing(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    (trace.known(ins.args[1])? == 0).then_some(Rewrite::Value(ins.args[0]))
}

/// `x * 1` is `x`, and cannot overflow.
fn times_one(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    (trace.known(ins.args[1])? == 1).then_some(Rewrite::Value(ins.args[0]))
}

/// A result that surely fits a word never becomes a big integer, so it needs no check.
fn cannot_overflow(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    ranges::of_operation(trace, ins)?;
    let unchecked = match ins.op {
        Op::IntAdd => Op::Add,
        Op::IntSub => Op::Sub,
        _ => Op::Mul,
    };
    Some(Rewrite::Instruction(Ins::new(unchecked, &ins.args)))
}

/// `x // 2**k` is `x >> k`, because Python's `//` rounds toward minus infinity, as the shift does.
fn floor_div_by_power_of_two(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let exponent = power_of_two(trace, ins.args[1])?.trailing_zeros();
    Some(Rewrite::ByConstant(
        Op::ShiftRight,
        ins.args[0],
        exponent.into(),
    ))
}

/// `x % 2**k` is `x & (2**k - 1)`, because Python's `%` has the sign of its divisor.
fn floor_mod_by_power_of_two(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let mask = power_of_two(trace, ins.args[1])? - 1;
    Some(Rewrite::ByConstant(Op::And, ins.args[0], mask))
}

fn power_of_two(trace: &Trace, val: Val) -> Option<i64> {
    let constant = trace.known(val)?;
    (constant > 0 && constant.count_ones() == 1).then_some(constant)
}

/// A guard passes if it holds of all the values that its arguments can have.
fn within_bounds(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    ranges::proves(trace, ins.cond(), ins.args[0], ins.args[1]).then_some(Rewrite::Passes)
}

/// A word is equal to itself. A double need not be.
fn same_word(_: &Trace, ins: &Ins) -> Option<Rewrite> {
    (ins.cond() == Cond::Eq && ins.args[0] == ins.args[1]).then_some(Rewrite::Passes)
}

/// A comparison's outcome is 1 or 0, so whether it is 1 is that outcome again.
fn truth_of_comparison(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let is_outcome = matches!(trace[ins.args[0]].op, Op::Compare | Op::Equal);
    let tests_for_one = ins.cond() == Cond::Eq && trace.known(ins.args[1]) == Some(1);
    (is_outcome && tests_for_one).then_some(Rewrite::Value(ins.args[0]))
}

/// Testing a comparison's outcome against zero is making that comparison. The guard is negated, and
/// not the relation: with a NaN, `not a < b` is not `b <= a`.
fn guard_of_comparison(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let comparison = &trace[ins.args[0]];
    let tests_for_zero = ins.cond() == Cond::Eq && trace.known(ins.args[1]) == Some(0);
    if comparison.op != Op::Compare || !tests_for_zero {
        return None;
    }
    let negated = match ins.op {
        Op::Guard => Op::GuardNot,
        _ => Op::Guard,
    };
    let guard = Ins::with(negated, &comparison.args, comparison.cond());
    Some(Rewrite::Instruction(guard))
}

/// Only a NaN differs from itself. A NaN is always an object, so the unboxing can test for it on its
/// slow path, at no cost to other floats. Exiting earlier than need be is always right.
fn not_nan_by_unboxing(trace: &Trace, ins: &Ins) -> Option<Rewrite> {
    let float = ins.args[0];
    let tests_for_nan = ins.cond() == Cond::FloatEq && ins.args[1] == float;
    (tests_for_nan && trace[float].op == Op::UnboxFloat).then_some(Rewrite::RefuseNanAt(float))
}
