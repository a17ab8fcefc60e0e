//! Loop peeling: a recording that ends where it began becomes a first turn, and then a loop.
//!
//! This only writes the turn out twice. Since the other passes see the second after the first, they
//! leave in it only what differs from turn to turn.

use crate::ir::{Effect, Op, Trace, Val};
use crate::params::{MAX_PEELED_CALLS, MAX_PEELED_LENGTH};

pub fn peel(recorded: &Trace) -> Option<Trace> {
    let [turn @ .., _, sync, _] = &recorded.code[..] else {
        return None;
    };
    let count = |test: fn(Op) -> bool| turn.iter().filter(|ins| test(ins.op)).count();
    let is_loop = turn
        .first()
        .is_some_and(|at| (at.op, sync.op, at.imm) == (Op::At, Op::Sync, sync.imm))
        && count(|op| op == Op::PushFrame) == count(|op| op == Op::PopFrame)
        && count(|op| matches!(op, Op::Sync | Op::Discard)) == 0;
    let is_worthwhile = count(|op| op == Op::At) <= MAX_PEELED_LENGTH
        && count(|op| matches!(op.effect(), Effect::Query | Effect::Leaf) && op != Op::Poll)
            <= MAX_PEELED_CALLS;
    if !is_loop || !is_worthwhile {
        return None;
    }
    let mut peeled = Trace {
        code: turn.into(),
        ..Trace::default()
    };
    let shift = peeled.emit(Op::Loop, &[], 0).0 + 1;
    peeled.code.extend(
        turn.iter()
            .map(|ins| ins.renaming(|arg| Val(arg.0 + shift))),
    );
    peeled.push(turn[0].clone());
    peeled.emit(Op::Repeat, &[], 0);
    Some(peeled)
}
