//! Removes what has no effect and is not used, and the variables of a loop that never change.

use super::copier::{Copier, REMOVED};
use crate::ir::{Effect, Op, Trace};

pub fn remove_dead_code(trace: &Trace) -> Trace {
    let mut changes = variables_that_change(trace).into_iter();
    let mut keeps_argument = changes.clone();

    let mut copy = Copier::new(trace);
    for (ins, is_needed) in trace.code.iter().zip(needed(trace)) {
        let result = if !is_needed {
            REMOVED
        } else if ins.op.is_carry() && changes.next() == Some(false) {
            copy.renamed(ins.args[0])
        } else {
            let mut ins = copy.translate(ins);
            if ins.op == Op::Repeat {
                ins.args.retain(|_| keeps_argument.next() == Some(true));
            }
            copy.emit(ins)
        };
        copy.advance(result);
    }
    copy.out
}

fn needed(trace: &Trace) -> Vec<bool> {
    let mut needed = vec![false; trace.code.len()];
    for (val, ins) in trace.instructions().rev() {
        let is_optional = matches!(
            ins.op.effect(),
            Effect::Constant | Effect::Pure | Effect::Read | Effect::Fresh
        );
        if needed[val.index()] || !is_optional {
            needed[val.index()] = true;
            for used in trace.uses(ins) {
                needed[used.index()] = true;
            }
        }
    }
    needed
}

/// For each variable of the loop, whether a turn may give it another value than its first.
fn variables_that_change(trace: &Trace) -> Vec<bool> {
    let Some(repeat) = trace.code.last().filter(|last| last.op == Op::Repeat) else {
        return Vec::new();
    };
    let nexts = trace.carries().zip(&repeat.args);
    nexts
        .map(|(carry, &next)| next != carry && next != trace[carry].args[0])
        .collect()
}
