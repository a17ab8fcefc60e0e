//! Removes what has no effect and is not used.

use super::copier::Copier;
use crate::ir::{Effect, Trace, Val};

/// Stands for a value that was removed. Nothing that is left refers to one.
const REMOVED: Val = Val(u32::MAX);

pub fn remove_dead_code(trace: &Trace) -> Trace {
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

    let mut copy = Copier::new(trace);
    for (ins, is_needed) in trace.code.iter().zip(needed) {
        let result = if is_needed {
            copy.emit(copy.translate(ins))
        } else {
            REMOVED
        };
        copy.advance(result);
    }
    copy.out
}
