//! Loop peeling: a recording that ends where it began becomes a first turn, and then a loop.
//!
//! This only writes the turn out twice. Since the other passes see the second after the first, they
//! leave in it only what differs from turn to turn.

use crate::ir::{Ins, Op, Trace, Val};
use crate::params::{MAX_PEELED_CALLS, MAX_PEELED_LENGTH};

/// `None` if the recording is no loop, or is not worth peeling.
pub fn peel(recorded: &Trace) -> Option<Trace> {
    let turn = turn_of(recorded)?;
    let calls = turn.iter().filter(|ins| ins.op.calls_leaf()).count();
    if count(turn, Op::At) > MAX_PEELED_LENGTH || calls > MAX_PEELED_CALLS {
        return None;
    }

    let mut peeled = Trace {
        code: turn.into(),
        ..Trace::default()
    };
    peeled.emit(Op::Loop, &[]);
    let shift = peeled.code.len();
    for ins in turn {
        peeled.push(ins.renaming(|arg| Val::at(arg.index() + shift)));
    }
    // Any guard that going round again needs exits to the start of a turn.
    peeled.push(turn[0].clone());
    peeled.emit(Op::Repeat, &[]);
    Some(peeled)
}

/// The recording without its jump, if it ends where it began, in the same frame, and never writes
/// its frames out on the way.
fn turn_of(recorded: &Trace) -> Option<&[Ins]> {
    let [turn @ .., sync, target, _jump] = recorded.code.as_slice() else {
        return None;
    };
    let start = turn.first()?;
    let is_loop = start.op == Op::At
        && sync.op == Op::Sync
        && sync.imm == start.imm
        && target.op == Op::Int
        && count(turn, Op::PushFrame) == count(turn, Op::PopFrame)
        && count(turn, Op::Sync) == 0
        && count(turn, Op::Discard) == 0;
    is_loop.then_some(turn)
}

fn count(code: &[Ins], op: Op) -> usize {
    code.iter().filter(|ins| ins.op == op).count()
}
