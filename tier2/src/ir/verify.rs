//! What well-formed IR means.

use super::{Effect, Op, Trace, Type};

/// `residual` says that the partial evaluator has run.
pub fn verify(trace: &Trace, residual: bool) -> Result<(), String> {
    let mut barrier = 0;
    for (index, ins) in trace.code.iter().enumerate() {
        let fits = |(&val, &wanted): (&super::Val, &&str)| match (wanted, trace[val].op.result()) {
            ("O", Type::Obj) | ("I", Type::Int) | ("F", Type::Float) => true,
            (wanted, given) => wanted == "_" && given != Type::Void,
        };
        let is_well_typed = match ins.op.signature() {
            Some(wanted) => wanted.len() == ins.args.len() && ins.args.iter().zip(wanted).all(fits),
            None if ins.op == Op::Repeat => ins
                .args
                .iter()
                .map(|&arg| trace[arg].op.result())
                .eq(trace.carries().map(|val| trace[val].op.result())),
            None => ins.args.iter().all(|arg| fits((arg, &"O"))),
        };
        let problem = if trace.uses(ins).any(|val| val.index() >= index) {
            "uses a value before it is defined"
        } else if trace
            .uses(ins)
            .any(|val| val.index() < barrier && trace.known(val).is_none())
        {
            "uses a value from before a step"
        } else if !is_well_typed {
            "has the wrong arguments"
        } else if residual && ins.op.effect() == Effect::Abstract {
            "should have been evaluated away"
        } else if ins.exit.is_some() != (residual && ins.op.may_exit()) {
            "lacks an exit, or has a needless one"
        } else if matches!(ins.op, Op::Jump | Op::Repeat) != (index + 1 == trace.code.len()) {
            "is out of place: a trace ends with its one jump"
        } else {
            barrier = if ins.op == Op::Step { index } else { barrier };
            continue;
        };
        return Err(format!("instruction {index}, {:?}, {problem}", ins.op));
    }
    Ok(())
}
