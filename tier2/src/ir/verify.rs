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
        let problem = if trace.uses(ins).any(|val| val.index() >= index) {
            "uses a value before it is defined"
        } else if trace.uses(ins).any(|val| val.index() < barrier && trace.known(val).is_none()) {
            "uses a value from before a step"
        } else if !ins.op.signature().map_or(ins.args.iter().zip([&"O"].into_iter().cycle()).all(fits), |wanted| {
            wanted.len() == ins.args.len() && ins.args.iter().zip(wanted).all(fits)
        }) {
            "has the wrong arguments"
        } else if residual && ins.op.effect() == Effect::Abstract {
            "should have been evaluated away"
        } else if ins.exit.is_some() != (residual && ins.op.may_exit()) {
            "lacks an exit, or has a needless one"
        } else if (ins.op == Op::Jump) != (index + 1 == trace.code.len()) {
            "is out of place: a trace ends with its one jump"
        } else {
            barrier = if ins.op == Op::Step { index } else { barrier };
            continue;
        };
        return Err(format!("instruction {index}, {:?}, {problem}", ins.op));
    }
    Ok(())
}
