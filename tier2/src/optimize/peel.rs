//! Loop peeling: a recording that ends where it began becomes a first turn, and then a loop.
//!
//! This only writes the turn out twice. Since the other passes see the second after the first, they
//! leave in it only what differs from turn to turn.

use std::ops::Range;

use crate::ir::{Ins, Op, Trace, Val};
use crate::params::{MAX_PEELED_CALLS, MAX_PEELED_LENGTH};

/// `None` if the recording is no loop, or is not worth peeling.
pub fn peel(recorded: &Trace) -> Option<Trace> {
    let turn = turn_of(recorded)?;
    let mut peeled = Trace::with_capacity(turn.end + turn.len());
    peeled.code.extend_from_slice(&recorded.code[..turn.end]);
    peeled.emit(Op::Loop, &[]);

    let shift = peeled.code.len() - turn.start;
    for ins in &recorded.code[turn.clone()] {
        peeled.push(ins.renaming(|arg| Val::at(arg.index() + shift)));
    }
    // Any guard that going round again needs exits to the start of a turn.
    peeled.push(recorded.code[turn.start].clone());
    peeled.emit(Op::Repeat, &[]);
    Some(peeled)
}

pub fn is_worth_peeling(recorded: &Trace) -> bool {
    turn_of(recorded).is_some()
}

/// The recording from its first `At` to its jump, if it is short, ends where it began, in the same frame,
/// and never writes its frames out on the way.
fn turn_of(recorded: &Trace) -> Option<Range<usize>> {
    let [code @ .., sync, target, _jump] = recorded.code.as_slice() else {
        return None;
    };
    let start = code.iter().position(|ins| ins.op == Op::At)?;
    let turn = &code[start..];
    let count = |is_wanted: fn(Op) -> bool| turn.iter().filter(|ins| is_wanted(ins.op)).count();

    let is_loop = sync.op == Op::Sync
        && sync.imm == turn[0].imm
        && target.op == Op::Int
        && stays_in_frame(turn)
        && count(|op| matches!(op, Op::Sync | Op::Discard)) == 0;
    let is_wanted = is_loop
        && count(|op| op == Op::At) <= MAX_PEELED_LENGTH
        && count(Op::calls_leaf) <= MAX_PEELED_CALLS;
    is_wanted.then_some(start..code.len())
}

/// Whether it returns from all that it calls, and from nothing else. The same instruction under
/// another call would go on differently.
fn stays_in_frame(turn: &[Ins]) -> bool {
    let depth = turn.iter().try_fold(0usize, |depth, ins| match ins.op {
        Op::PopFrame => depth.checked_sub(1),
        op => Some(depth + usize::from(op.pushes_frame())),
    });
    depth == Some(0)
}
