//! Operators and formatting. A special method in Python is entered, and not called.

use minipy_compiler::bytecode::{Conversion, Operand, Reg, Src, UnaryOp};

use crate::interp::calls::call_inline;
use crate::interp::{Flow, Frame, Return, plan};
use crate::prelude::*;

#[inline]
pub(super) fn unary(
    thread: &mut Thread,
    frame: Frame,
    op: UnaryOp,
    dst: Reg,
    src: Src,
) -> PyResult<Flow> {
    let operand = frame.fetch(src);
    let method = match protocol::unary_name(op) {
        Some(name) => protocol::python_method(thread, &operand, name).zip(Some(Return::Store)),
        None => plan::truth_method(thread, &operand),
    };
    match method {
        Some((method, returns)) => call_inline(thread, &method, &[operand], returns),
        None => frame.finish(dst, protocol::unary(thread, op, &operand)?),
    }
}

#[inline]
pub(super) fn jump_if(
    thread: &mut Thread,
    frame: Frame,
    src: Src,
    when: bool,
    target: u32,
) -> PyResult<Flow> {
    let test = frame.fetch(src);
    match plan::truth_method(thread, &test) {
        Some((method, returns)) => call_inline(thread, &method, &[test], returns),
        None => frame.branch(protocol::truth(thread, &test)? == when, target),
    }
}

#[inline]
pub(super) fn binary(
    thread: &mut Thread,
    frame: Frame,
    op: BinaryOp,
    in_place: bool,
    dst: Reg,
    [lhs, rhs]: [Src; 2],
) -> PyResult<Flow> {
    let operands = [frame.read(lhs), frame.read(rhs)];
    let [a, b] = &operands;
    if let Some((method, turn)) = protocol::leading_operator(thread, op, in_place, a, b) {
        return call_inline(thread, &method, &turn.arguments(operands), turn.into());
    }
    let are_strings = a.is_exactly::<Str>() && b.is_exactly::<Str>();
    drop(operands);

    let result = if op == BinaryOp::Add && are_strings {
        concatenate(frame, dst, [lhs, rhs])?
    } else {
        protocol::binary(thread, op, in_place, &frame.fetch(lhs), &frame.fetch(rhs))?
    };
    frame.finish(dst, result)
}

/// The sum of two exact strings, made by growing the first if nothing else can see it.
#[inline]
pub(in crate::interp) fn concatenate(frame: Frame, dst: Reg, [lhs, rhs]: [Src; 2]) -> PyResult {
    let right = frame.fetch(rhs);
    let suffix = right.exact::<Str>().expect("the caller has checked");
    // In `s += t`, the variable's reference need not keep the old string.
    let is_reassigned = lhs.operand() == Operand::Read(dst);
    let mut left = if is_reassigned {
        frame.register(dst).take()
    } else {
        frame.fetch(lhs)
    };
    if Str::append_in_place(&mut left, suffix) {
        return Ok(left);
    }
    let sum = Str::sum(left.exact::<Str>().expect("the caller has checked"), suffix);
    if sum.is_err() && is_reassigned {
        frame.register(dst).set(left);
    }
    sum
}

/// Enters the Python method that the comparison starts with, and tells whether there is one.
fn enter_comparison(
    thread: &mut Thread,
    frame: Frame,
    op: CompareOp,
    [lhs, rhs]: [Src; 2],
) -> PyResult<bool> {
    let operands = [frame.read(lhs), frame.read(rhs)];
    let [a, b] = &operands;
    if let Some(method) = protocol::leading_comparison(thread, op, a, b) {
        call_inline(thread, &method, &operands, Return::Comparison)?;
        return Ok(true);
    }
    if matches!(op, CompareOp::In | CompareOp::NotIn)
        && let Some(method) = protocol::python_method(thread, b, intern!("__contains__"))
    {
        call_inline(
            thread,
            &method,
            &[frame.fetch(rhs), frame.fetch(lhs)],
            Return::Truth,
        )?;
        return Ok(true);
    }
    Ok(false)
}

#[inline]
pub(super) fn compare(
    thread: &mut Thread,
    frame: Frame,
    op: CompareOp,
    dst: Reg,
    [lhs, rhs]: [Src; 2],
) -> PyResult<Flow> {
    if enter_comparison(thread, frame, op, [lhs, rhs])? {
        return Ok(Flow::Continue);
    }
    let result = protocol::compare(thread, op, &frame.fetch(lhs), &frame.fetch(rhs))?;
    frame.finish(dst, result)
}

#[inline]
pub(super) fn jump_if_compare(
    thread: &mut Thread,
    frame: Frame,
    op: CompareOp,
    [lhs, rhs]: [Src; 2],
    when: bool,
    target: u32,
) -> PyResult<Flow> {
    if enter_comparison(thread, frame, op, [lhs, rhs])? {
        return Ok(Flow::Continue);
    }
    let holds = protocol::holds(thread, op, &frame.fetch(lhs), &frame.fetch(rhs))?;
    frame.branch(holds == when, target)
}

/// One field of an f-string.
#[inline]
pub(super) fn format(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    src: Src,
    conversion: Conversion,
    spec: Option<Src>,
) -> PyResult<Flow> {
    let value = frame.fetch(src);
    let value = match conversion {
        Conversion::None => value,
        Conversion::Str => protocol::str(thread, &value)?.into(),
        Conversion::Repr => protocol::repr(thread, &value)?.into(),
        Conversion::Ascii => protocol::ascii(thread, &value)?.into(),
    };
    let spec = spec.map(|spec| frame.fetch(spec));
    let spec = spec
        .as_ref()
        .and_then(Value::downcast)
        .unwrap_or(intern!(""));
    frame.finish(dst, protocol::format(thread, &value, spec)?.into())
}
