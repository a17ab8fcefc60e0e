//! Ending a frame, and completing the instruction that started it.

use minipy_compiler::bytecode::Instr;

use super::calls::CallSite;
use super::{Flow, Frame, Return, State, fold};
use crate::NativeId;
use crate::prelude::*;

/// Unlinks the running frame for good, and tells how it was called.
pub(super) fn end_frame(thread: &mut Thread, frame: Frame) -> Return {
    let returns = frame.returns.get();
    FrameObject::outlive(frame);
    thread.frame = frame.caller();
    frame.namespace.clear();
    if frame.unit().suspends() {
        frame.state.set(State::Finished);
        frame.clear_from(0);
    } else {
        frame.pop(thread, frame.unit().register_count().into());
    }
    returns
}

pub(super) fn return_value(thread: &mut Thread, frame: Frame, result: Value) -> PyResult<Flow> {
    let fold = frame.fold();
    let returns = end_frame(thread, frame);
    if returns.is_native() {
        return Ok(Flow::Exit(result));
    }
    let caller = thread.running_frame();
    match (returns, *caller.instr_in_place()) {
        (Return::Init, Instr::Call { dst, base, .. }) => {
            protocol::check_init_result(&result)?;
            caller.finish(dst, caller.register(base).take())
        }
        (Return::New, _) => {
            let site = CallSite::of(caller);
            let class = caller.register(site.callee).to_ref::<Class>();
            let class = class.expect("only a class has a `__new__`");
            protocol::initialize(thread, &class, &result, site.args())?;
            site.finish(result)
        }
        (
            _,
            Instr::Binary {
                op,
                in_place,
                dst,
                lhs,
                rhs,
            },
        ) if let Some(turn) = returns.turn() => {
            let operands = [caller.fetch(lhs), caller.fetch(rhs)];
            if !result.is_not_implemented() {
                return caller.finish(dst, result);
            }
            let result = protocol::binary_after(thread, turn, op, in_place, &operands)?;
            caller.finish(dst, result)
        }
        (
            Return::Comparison,
            Instr::Compare { op, lhs, rhs, .. } | Instr::JumpIfCompare { op, lhs, rhs, .. },
        ) => {
            let operands = [caller.fetch(lhs), caller.fetch(rhs)];
            finish_comparison(thread, caller, op, &operands, result)
        }
        (Return::Fold, _) if let Some(fold) = fold => fold::ended(thread, caller, &fold),
        (Return::Truth | Return::Length, _) => finish_question(thread, caller, returns, &result),
        (Return::Send, _) => finish_sending(caller, result),
        (Return::Iterate, Instr::ForIter { iter, target, .. }) => {
            caller.end_loop(iter, target);
            Ok(Flow::Continue)
        }
        (Return::Delegate, Instr::YieldFrom { dst, iter }) => {
            caller.register(iter).clear();
            caller.finish(dst, result)
        }
        (Return::Discard, _) => caller.proceed(),
        _ => caller.deliver(result),
    }
}

fn finish_comparison(
    thread: &mut Thread,
    caller: Frame,
    op: CompareOp,
    [lhs, rhs]: &[Value; 2],
    mut result: Value,
) -> PyResult<Flow> {
    if result.is_not_implemented() {
        result = protocol::compare_reflected(thread, op, lhs, rhs)?;
    }
    match *caller.instr_in_place() {
        Instr::JumpIfCompare { when, target, .. } => {
            caller.branch(protocol::truth(thread, &result)? == when, target)
        }
        _ => caller.deliver(result),
    }
}

/// Completes an instruction that asked a special method for something's truth or length.
fn finish_question(
    thread: &mut Thread,
    caller: Frame,
    returns: Return,
    answer: &Value,
) -> PyResult<Flow> {
    let instr = caller.instr_in_place();
    let truth = match *instr {
        Instr::Call { .. } => {
            return caller.deliver(protocol::checked_length(thread, answer)?.into());
        }
        _ if returns == Return::Length => protocol::checked_length(thread, answer)? != 0,
        Instr::Compare { op, .. } | Instr::JumpIfCompare { op, .. } => {
            protocol::truth(thread, answer)? == (op == CompareOp::In)
        }
        _ => protocol::checked_truth(answer)?,
    };
    match *instr {
        Instr::JumpIf { when, target, .. } | Instr::JumpIfCompare { when, target, .. } => {
            caller.branch(truth == when, target)
        }
        Instr::Unary { .. } => caller.deliver((!truth).into()),
        _ => caller.deliver(truth.into()),
    }
}

/// Completes a call of `next` or `send` whose generator has returned.
fn finish_sending(caller: Frame, result: Value) -> PyResult<Flow> {
    let site = CallSite::of(caller);
    if let Some(callee) = caller.register(site.callee).to_ref::<Native>()
        && callee.def.id == Some(NativeId::Next)
        && let [_, default] = site.args().values
    {
        let default = default.clone();
        return site.finish(default);
    }
    Err(PyErr::end_of_generator(result))
}
