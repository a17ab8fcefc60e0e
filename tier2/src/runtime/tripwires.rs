//! The stress mode that fails every guard in turn.
//!
//! An exit leads back to the start of its bytecode instruction, so taking one without need must
//! change nothing. That runs the code that rebuilds frames and virtual objects, and the side traces
//! that inherit them, at guards that no test would otherwise fail.

use std::cell::Cell;

use minipy_vm::Value;

use crate::ir::{Cond, Effect, Ins, Op, Trace, Val};

/// Puts a second guard before each of a lowered trace's, which fails when its exit's countdown ends.
pub(super) fn lay<'a>(lowered: &Trace, countdowns: impl Fn(usize) -> &'a Cell<i64>) -> Trace {
    // About half of the runs get through.
    let period = 2 * lowered.code.iter().filter(|ins| ins.exit.is_some()).count() as i64 + 1;
    let (mut out, mut renamed) = (Trace::default(), Vec::<Val>::new());
    let mut has_taken_item = None;
    for ins in &lowered.code {
        let position = ins.exit.map(|exit| lowered.exits[exit as usize].position());
        if sees_end_of_iterator(lowered, ins) {
            has_taken_item = position;
        } else if position.is_some() && position != has_taken_item {
            has_taken_item = None;
        }
        if let Some(exit) = ins.exit.filter(|_| has_taken_item.is_none()) {
            let countdown = countdowns(exit as usize);
            countdown.set(exit.into());
            let [address, one, period, zero] =
                [countdown.as_ptr() as i64, 1, period, 0].map(|int| out.int(int));
            let left = out.emit(Op::LoadInt, &[address], 0);
            let less = out.emit(Op::Sub, &[left, one], 0);
            let wrapped = out.emit(Op::FloorMod, &[less, period], 0);
            out.emit(Op::Store, &[address, wrapped], 0);
            out.push(Ins {
                exit: ins.exit,
                ..Ins::new(Op::GuardNot, &[left, zero], Cond::Eq as i64)
            });
        }
        renamed.push(out.push(ins.renaming(|arg| renamed[arg.index()])));
    }
    out.exits.clone_from(&lowered.exits);
    out.exits
        .iter_mut()
        .flat_map(|exit| &mut exit.values)
        .for_each(|val| *val = renamed[val.index()]);
    out
}

/// An item that a call took cannot be put back, so the rest of that instruction must not fail without need.
fn sees_end_of_iterator(trace: &Trace, ins: &Ins) -> bool {
    matches!(ins.op, Op::Guard | Op::GuardNot)
        && matches!(trace[ins.args[0]].op.effect(), Effect::Query | Effect::Leaf)
        && trace.known(ins.args[1]) == Some(Value::EMPTY.bits() as i64)
}
