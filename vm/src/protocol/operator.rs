//! Unary and binary operators, and truth.

use super::{BinaryOp, UnaryOp, number};
use crate::builtins::{AnySet, Sequence};
use crate::interp::plan;
use crate::prelude::*;
use crate::runtime::{Traits, shapes};

/// The operator's method, its reflection and its in-place form.
pub fn operator_names(op: BinaryOp) -> [Name; 3] {
    macro_rules! names {
        ($($op:ident $stem:literal)*) => {
            match op {
                $(BinaryOp::$op => [intern!(concat!("__", $stem, "__")), intern!(concat!("__r", $stem, "__")), intern!(concat!("__i", $stem, "__"))],)*
            }
        };
    }
    names!(Add "add" Sub "sub" Mul "mul" MatMul "matmul" TrueDiv "truediv" FloorDiv "floordiv" Mod "mod" Pow "pow"
        LShift "lshift" RShift "rshift" And "and" Or "or" Xor "xor")
}

/// Calls an operator's method. `None` if it is missing or declines.
pub(super) fn attempt(
    thread: &mut Thread,
    receiver: &Value,
    name: Name,
    other: &Value,
) -> PyResult<Option<Value>> {
    Ok(
        protocol::call_special(thread, receiver, name, std::slice::from_ref(other))?
            .filter(|result| !result.is(&Value::NOT_IMPLEMENTED)),
    )
}

/// A subclass that overrides the reflected method is asked first.
fn right_goes_first(thread: &Thread, a: &Value, b: &Value, reflected: Name) -> bool {
    let method = |value: &Value| {
        value
            .class()
            .lookup(thread, reflected)
            .map(|method| method.bits())
    };
    !a.class().is(b.class()) && b.is_instance(a.class()) && method(a) != method(b)
}

pub fn binary(thread: &mut Thread, op: BinaryOp, in_place: bool, a: &Value, b: &Value) -> PyResult {
    if let Some(result) = number::double_words(op, a, b) {
        return Ok(result);
    } else if a.class().is_built_in && b.class().is_built_in {
        let is_mutated = in_place && a.exact::<List>().is_some();
        let is_sequence = |value: &Value| (shapes::STR..=shapes::LIST).contains(&value.shape_id());
        let direct = match is_sequence(a) || is_sequence(b) {
            true if is_mutated => None,
            true => Sequence::binary(thread, op, a, b)?,
            false if !in_place && a.plain_set().and(b.plain_set()).is_some() => {
                AnySet::binary(thread, op, a, b)?
            }
            false if let Some(result) = Complex::arithmetic(op, a, b) => Some(result.into()),
            false => number::binary(op, a, b)?,
        };
        if let Some(result) = direct {
            return Ok(result);
        }
    }
    let [forward, reflected, augmented] = operator_names(op);
    let right_first = right_goes_first(thread, a, b, reflected);
    for (is_tried, receiver, name, other) in [
        (in_place, a, augmented, b),
        (right_first, b, reflected, a),
        (true, a, forward, b),
    ] {
        if is_tried && let Some(result) = attempt(thread, receiver, name, other)? {
            return Ok(result);
        }
    }
    if right_first {
        Err(unsupported(op, in_place, a, b))
    } else {
        binary_reflected(thread, op, in_place, a, b)
    }
}

/// What is left of [`binary`] once the left operand has declined.
pub fn binary_reflected(
    thread: &mut Thread,
    op: BinaryOp,
    in_place: bool,
    a: &Value,
    b: &Value,
) -> PyResult {
    let result = if a.class().is(b.class()) {
        None
    } else {
        attempt(thread, b, operator_names(op)[1], a)?
    };
    result.ok_or_else(|| unsupported(op, in_place, a, b))
}

/// The Python function that [`binary`] would call, if only [`binary_reflected`] can follow it.
#[inline]
pub fn leading_operator(
    thread: &Thread,
    op: BinaryOp,
    in_place: bool,
    a: &Value,
    b: &Value,
) -> Option<Ref<Function>> {
    if a.header().is_none()
        || a.class().is_built_in
        || !a.class().is(b.class()) && b.is_instance(a.class())
    {
        return None;
    }
    let [forward, _, augmented] = operator_names(op);
    (!in_place || a.class().lookup(thread, augmented).is_none())
        .then(|| plan::special(thread, a, forward))?
}

fn unsupported(op: BinaryOp, in_place: bool, a: &Value, b: &Value) -> PyErr {
    let (left, right) = (a.type_name(), b.type_name());
    let symbol = if in_place {
        format!("{}=", op.symbol())
    } else {
        op.symbol().replace("**", "** or pow()")
    };
    Exc::TypeError.error(match (op, Sequence::kind(a), Sequence::kind(b)) {
        (BinaryOp::Add, Some(kind), _) => {
            format!("can only concatenate {kind} (not \"{right}\") to {kind}")
        }
        (BinaryOp::Mul, Some(_), _) => {
            format!("can't multiply sequence by non-int of type '{right}'")
        }
        (BinaryOp::Mul, _, Some(_)) => {
            format!("can't multiply sequence by non-int of type '{left}'")
        }
        _ => format!("unsupported operand type(s) for {symbol}: '{left}' and '{right}'"),
    })
}

pub fn unary(thread: &mut Thread, op: UnaryOp, value: &Value) -> PyResult {
    let (name, symbol) = match (op, value.small_int(), value.exact_float()) {
        (UnaryOp::Not, ..) => return truth(thread, value).map(|truth| (!truth).into()),
        (UnaryOp::Neg, Some(int), _) => return Ok((-int).into()),
        (UnaryOp::Neg, _, Some(float)) => return Ok((-float).into()),
        (UnaryOp::Neg, ..) => (intern!("__neg__"), '-'),
        (UnaryOp::Pos, ..) => (intern!("__pos__"), '+'),
        (UnaryOp::Invert, ..) => (intern!("__invert__"), '~'),
    };
    protocol::call_special(thread, value, name, &[])?.ok_or_else(|| {
        Exc::TypeError.error(format!(
            "bad operand type for unary {symbol}: '{}'",
            value.type_name()
        ))
    })
}

/// That of a bool, a small integer or `None`.
#[inline(always)]
pub(crate) fn immediate_truth(value: &Value) -> Option<bool> {
    value
        .as_bool()
        .or_else(|| value.small_int().map(|int| int != 0))
        .or_else(|| value.is_none().then_some(false))
}

#[inline(always)]
pub fn plain_truth(thread: &Thread, value: &Value) -> Option<bool> {
    immediate_truth(value)
        .or_else(|| protocol::plain_length(thread, value).map(|length| length != 0))
        .or_else(|| {
            value
                .class()
                .has(thread, Traits::ALWAYS_TRUE)
                .then_some(true)
        })
}

/// What a `__bool__` has returned.
pub(crate) fn checked_truth(answer: &Value) -> PyResult<bool> {
    answer.as_bool().ok_or_else(|| {
        Exc::TypeError.error(format!(
            "__bool__ should return bool, returned {}",
            answer.type_name()
        ))
    })
}

#[inline]
pub fn truth(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    immediate_truth(value).map_or_else(|| object_truth(thread, value), Ok)
}

fn object_truth(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    if let Some(truth) = plain_truth(thread, value) {
        return Ok(truth);
    }
    match protocol::call_special(thread, value, intern!("__bool__"), &[])? {
        Some(answer) => checked_truth(&answer),
        None => Ok(value.class().lookup(thread, intern!("__len__")).is_none()
            || protocol::length(thread, value)? != 0),
    }
}
