//! The stress mode that fails every guard in turn.
//!
//! An exit leads back to the start of its bytecode instruction, so taking one without need must
//! change nothing. That runs the code that rebuilds frames and virtual objects, and the side traces
//! that inherit them, at guards that no test would otherwise fail.

use std::cell::Cell;

use minipy_vm::Value;

use crate::ir::{Cond, Exit, Field, Ins, Op, Trace, Val};

/// Puts a second guard before each of a lowered trace's, which fails when its exit's countdown ends.
pub(super) fn lay<'a>(lowered: &Trace, countdowns: impl Fn(usize) -> &'a Cell<i64>) -> Trace {
    let guards = lowered.code.iter().filter(|ins| ins.exit.is_some()).count();
    // About half of the runs get through.
    let period = 2 * guards as i64 + 1;

    let mut out = Trace::default();
    let mut renamed = Vec::<Val>::new();
    // An item that a call took cannot be put back, so the rest of that instruction must not fail.
    let mut spared_position = None;
    for ins in &lowered.code {
        if let Some(exit) = ins
            .exit
            .filter(|_| !matches!(ins.op, Op::Call | Op::GiveUp))
        {
            let position = lowered.exit_of(ins).map(Exit::position);
            if tests_for_end_of_iterator(lowered, ins) {
                spared_position = position;
            } else if position != spared_position {
                spared_position = None;
                lay_one(&mut out, exit, countdowns(exit as usize), period);
            }
        }
        let copy = ins.renaming(|arg| renamed[arg.index()]);
        renamed.push(out.push(copy));
    }

    out.exits.clone_from(&lowered.exits);
    for exit in &mut out.exits {
        for val in &mut exit.values {
            *val = renamed[val.index()];
        }
    }
    out
}

fn lay_one(out: &mut Trace, exit: u32, countdown: &Cell<i64>, period: i64) {
    countdown.set(exit.into());
    let address = out.address(countdown.as_ptr() as usize);
    let left = out.load(Op::LoadInt, address, Field::word(0));
    let less = out.emit_by(Op::Sub, left, 1);
    let wrapped = out.emit_by(Op::FloorMod, less, period);
    out.store(Op::Store, address, Field::word(0), wrapped);

    let zero = out.int(0);
    out.push(Ins {
        exit: Some(exit),
        ..Ins::with(Op::GuardNot, &[left, zero], Cond::Eq)
    });
}

fn tests_for_end_of_iterator(trace: &Trace, ins: &Ins) -> bool {
    matches!(ins.op, Op::Guard | Op::GuardNot)
        && trace[ins.args[0]].op.calls_leaf()
        && trace.known(ins.args[1]) == Some(Value::EMPTY.bits().cast_signed())
}
