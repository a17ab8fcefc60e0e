//! Unary and binary operators, and truth.

use super::prelude::*;
use super::{UnaryOp, number};
use crate::native::{NativeClass, Shortcut};
pub use crate::runtime::{OperatorNames, operator_names};
use crate::seams::representations::AnyBytes;

/// The special method of a unary operator. `not` has none.
pub fn unary_name(op: UnaryOp) -> Option<Name<'static>> {
    match op {
        UnaryOp::Neg => Some(intern!("__neg__")),
        UnaryOp::Pos => Some(intern!("__pos__")),
        UnaryOp::Invert => Some(intern!("__invert__")),
        UnaryOp::Not => None,
    }
}

/// The result of an operator's method, which declines if there is none.
pub fn or_decline(result: PyResult<Option<impl Into<Value>>>) -> PyResult {
    Ok(result?.map_or(Value::NOT_IMPLEMENTED, Into::into))
}

/// Calls an operator's method. `None` if it is missing or declines.
pub(super) fn attempt(
    thread: &mut Thread,
    receiver: &Value,
    name: Name,
    other: &Value,
) -> PyResult<Option<Value>> {
    let result = protocol::call_special(thread, receiver, name, std::slice::from_ref(other))?;
    Ok(result.filter(|result| !result.is_not_implemented()))
}

/// Tries one of the shortcuts of the left operand's class.
#[inline(always)]
pub(super) fn by_shortcut<Op>(
    thread: &mut Thread,
    choose: impl FnOnce(&NativeClass) -> Option<Shortcut<Op>>,
    op: Op,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    if !shapes::is_core(a.shape_id())
        && let Some(shortcut) = choose(a.class().layout)
        && a.class().is_built_in
        && b.class().is_built_in
    {
        let result = shortcut(thread, op, a, b)?;
        return Ok((!result.is_not_implemented()).then_some(result));
    }
    Ok(None)
}

pub fn binary(thread: &mut Thread, op: BinaryOp, in_place: bool, a: &Value, b: &Value) -> PyResult {
    if let Some(result) = by_shortcut(thread, |class| class.arithmetic, op, a, b)? {
        return Ok(result);
    }
    if let Some(result) = number::double_words(op, a, b) {
        return Ok(result);
    }
    if shapes::is_number(a.shape_id().max(b.shape_id()))
        && let Some(result) = number::binary(thread, op, a, b)?
    {
        return Ok(result);
    }
    if a.class().is_built_in
        && b.class().is_built_in
        && let Some(result) = between_built_ins(thread, op, in_place, a, b)?
    {
        return Ok(result);
    }

    if computes_as_number(thread, a) {
        if computes_as_number(thread, b) {
            if let Some(result) = number::binary(thread, op, a, b)? {
                return Ok(result);
            }
        } else if !number::is_real(b) {
            // A real number's methods decline everything else.
            return binary_reflected(thread, op, in_place, a, b);
        }
    }

    by_methods(thread, op, in_place, false, a, b)
}

/// Asks the operands in turn. `has_declined` tells whether the method in place has been asked.
fn by_methods(
    thread: &mut Thread,
    op: BinaryOp,
    in_place: bool,
    has_declined: bool,
    a: &Value,
    b: &Value,
) -> PyResult {
    let names = operator_names(op);
    let asks_in_place = in_place && !has_declined;
    // A sequence is joined or repeated only once the other operand has had its say.
    let yields_to_right = is_sequence_operator(thread, op, a, b);
    let in_place_is_last = yields_to_right && a.class().is_built_in;
    let right_is_first = yields_to_right || overrides_reflection(thread, a, b, names.reflected);
    for (is_tried, receiver, name, other) in [
        (asks_in_place && !in_place_is_last, a, names.in_place, b),
        (right_is_first, b, names.reflected, a),
        (asks_in_place && in_place_is_last, a, names.in_place, b),
        (true, a, names.forward, b),
    ] {
        if is_tried && let Some(result) = attempt(thread, receiver, name, other)? {
            return Ok(result);
        }
    }
    if right_is_first {
        return Err(unsupported(op, in_place, a, b));
    }
    binary_reflected(thread, op, in_place, a, b)
}

#[inline(always)]
fn computes_as_number(thread: &Thread, value: &Value) -> bool {
    shapes::is_number(value.shape_id()) || value.class().has(thread, Traits::COMPUTES_AS_NUMBER)
}

/// The common cases, without looking any method up. `None` for the others.
#[inline]
fn between_built_ins(
    thread: &mut Thread,
    op: BinaryOp,
    in_place: bool,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    if a.is_exactly::<Bytes>() {
        return on_bytes(thread, op, in_place, a, b);
    }
    if shapes::is_sequence(a.shape_id()) || shapes::is_sequence(b.shape_id()) {
        if in_place && let Some(list) = a.exact::<List>() {
            if op != BinaryOp::Add {
                return Ok(None);
            }
            List::extend(thread, list, b)?;
            return Ok(Some(a.clone()));
        }
        return sequence::binary(thread, op, a, b);
    }
    if a.plain_set().is_some() && b.plain_set().is_some() {
        return match a.exact::<Set>().filter(|_| in_place) {
            Some(set) => Ok(set.update_by(thread, op, b)?.then(|| a.clone())),
            None => Set::binary(thread, op, a, b),
        };
    }
    if a.is_a::<ByteArray>() {
        return on_bytes(thread, op, in_place, a, b);
    }
    let is_number = |value: &Value| shapes::is_number(value.shape_id());
    if a.is_a::<Complex>() && (is_number(b) || b.is_a::<Complex>())
        || is_number(a) && b.is_a::<Complex>()
    {
        let result = Complex::apply(thread, op, a, b)?;
        return Ok((!result.is_not_implemented()).then_some(result));
    }
    Ok(None)
}

/// Joining, repeating and filling in a `bytes` or a `bytearray`. `None` for anything else.
fn on_bytes(
    thread: &mut Thread,
    op: BinaryOp,
    in_place: bool,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    let changed = a.downcast::<ByteArray>().filter(|_| in_place);
    match (op, changed) {
        (BinaryOp::Add, Some(array)) if b.is_exactly::<Bytes>() => {
            thread.leave_leaf()?;
            ByteArray::__iadd__(thread, array, b).map(Some)
        }
        (BinaryOp::Add, None) if b.is_exactly::<Bytes>() || b.is_a::<ByteArray>() => {
            AnyBytes::__add__(thread, a, b).map(Some)
        }
        (BinaryOp::Mod, _) => AnyBytes::__mod__(thread, a, b).map(Some),
        (BinaryOp::Mul, None) if b.small_int().is_some() => {
            AnyBytes::__mul__(thread, a, b).map(Some)
        }
        _ => Ok(None),
    }
}

/// Whether this is a built-in sequence's own `+` or `*`, with a program's object on the right.
fn is_sequence_operator(thread: &Thread, op: BinaryOp, a: &Value, b: &Value) -> bool {
    if !matches!(op, BinaryOp::Add | BinaryOp::Mul) || b.class().is_built_in {
        return false;
    }
    let names = operator_names(op);
    let is_native = |value: &Value, name| {
        let method = value.class().lookup(thread, name);
        method.is_some_and(|method| method.is_exactly::<Native>())
    };
    is_native(a, names.forward)
        && is_native(a, intern!("__getitem__"))
        && !is_native(b, names.reflected)
        && !a.class().is(b.class())
}

/// A subclass that overrides the reflected method is asked first.
fn overrides_reflection(thread: &Thread, a: &Value, b: &Value, reflected: Name) -> bool {
    let method = |value: &Value| Some(value.class().lookup(thread, reflected)?.bits());
    !a.class().is(b.class()) && b.is_instance(a.class()) && method(a) != method(b)
}

/// What is left of [`binary`] once the left operand has declined.
fn binary_reflected(
    thread: &mut Thread,
    op: BinaryOp,
    in_place: bool,
    a: &Value,
    b: &Value,
) -> PyResult {
    if !a.class().is(b.class())
        && let Some(result) = attempt(thread, b, operator_names(op).reflected, a)?
    {
        return Ok(result);
    }
    Err(unsupported(op, in_place, a, b))
}

/// `a.forward(b, …)` or `b.reflected(a, …)`, for the operators that are functions.
pub(crate) fn either_way(
    thread: &mut Thread,
    [forward, reflected]: [Name; 2],
    a: &Value,
    b: &Value,
    last: Option<&Value>,
) -> PyResult<Option<Value>> {
    let right_is_first = overrides_reflection(thread, a, b, reflected);
    let right_is_last = !right_is_first && !a.class().is(b.class());
    for (is_tried, receiver, name, other) in [
        (right_is_first, b, reflected, a),
        (true, a, forward, b),
        (right_is_last, b, reflected, a),
    ] {
        let args = [other.clone(), last.cloned().into()];
        let args = &args[..1 + usize::from(last.is_some())];
        if is_tried
            && let Some(result) = protocol::call_special(thread, receiver, name, args)?
            && !result.is_not_implemented()
        {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

/// One of the three methods that a binary operator may ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    InPlace,
    Forward,
    Reflected,
}

impl Turn {
    /// The operands, as the method takes them.
    #[inline(always)]
    pub fn arguments<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        if self == Self::Reflected {
            [b, a]
        } else {
            [a, b]
        }
    }
}

/// The Python function that [`binary`] would call before any other code that a program could see.
#[inline(always)]
pub fn leading_operator(
    thread: &Thread,
    op: BinaryOp,
    in_place: bool,
    a: &Value,
    b: &Value,
) -> Option<(Ref<Function>, Turn)> {
    if a.class().is_built_in && b.class().is_built_in {
        return None;
    }
    let names = operator_names(op);
    let (receiver, name, turn) = if shapes::is_number(a.shape_id()) && !number::is_real(b) {
        (b, names.reflected, Turn::Reflected)
    } else if in_place && a.class().defines(thread, names.in_place) {
        (a, names.in_place, Turn::InPlace)
    } else if a.class().is(b.class()) || !b.is_instance(a.class()) {
        (a, names.forward, Turn::Forward)
    } else {
        return None;
    };
    Some((protocol::python_method(thread, receiver, name)?, turn))
}

/// What is left of [`binary`] once the [`leading_operator`] has declined.
pub(crate) fn binary_after(
    thread: &mut Thread,
    declined: Turn,
    op: BinaryOp,
    in_place: bool,
    [a, b]: &[Value; 2],
) -> PyResult {
    match declined {
        Turn::InPlace => by_methods(thread, op, in_place, true, a, b),
        Turn::Forward => binary_reflected(thread, op, in_place, a, b),
        Turn::Reflected => Err(unsupported(op, in_place, a, b)),
    }
}

#[cold]
fn unsupported(op: BinaryOp, in_place: bool, a: &Value, b: &Value) -> PyErr {
    let left = a.type_name();
    let right = b.type_name();
    let symbol = match op {
        _ if in_place => format!("{}=", op.symbol()),
        BinaryOp::Pow => "** or pow()".into(),
        _ => op.symbol().into(),
    };
    Exc::TypeError.error(match (op, sequence::kind(a), sequence::kind(b)) {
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
    let Some(name) = unary_name(op) else {
        return Ok((!truth(thread, value)?).into());
    };
    if op == UnaryOp::Neg {
        if let Some(int) = value.small_int() {
            return Ok((-int).into());
        }
        if let Some(float) = value.exact_float() {
            return Ok((-float).into());
        }
        if let Some(int) = value.exact::<Int>() {
            return Ok((-&int.0).into());
        }
    }
    if let Some(result) = protocol::call_special(thread, value, name, &[])? {
        return Ok(result);
    }
    let symbol = match op {
        UnaryOp::Neg => '-',
        UnaryOp::Pos => '+',
        _ => '~',
    };
    let class = value.type_name();
    raise!(TypeError, "bad operand type for unary {symbol}: '{class}'")
}

/// The truth of a bool, a small integer or `None`.
#[inline(always)]
fn immediate_truth(value: &Value) -> Option<bool> {
    if let Some(truth) = value.as_bool() {
        Some(truth)
    } else if let Some(int) = value.small_int() {
        Some(int != 0)
    } else {
        value.is_none().then_some(false)
    }
}

/// The value's truth, if no method decides it.
#[inline(always)]
pub fn plain_truth(thread: &Thread, value: &Value) -> Option<bool> {
    if let Some(truth) = immediate_truth(value) {
        return Some(truth);
    }
    if let Some(length) = protocol::plain_length(thread, value) {
        return Some(length != 0);
    }
    if let Some(float) = value.exact_float() {
        return Some(float != 0.0);
    }
    if let Some(int) = value.exact::<Int>() {
        return Some(!int.0.is_zero());
    }
    let is_always_true = value.class().has(thread, Traits::ALWAYS_TRUE);
    is_always_true.then_some(true)
}

/// What a `__bool__` has returned.
pub(crate) fn checked_truth(answer: &Value) -> PyResult<bool> {
    let Some(truth) = answer.as_bool() else {
        let class = answer.type_name();
        raise!(TypeError, "__bool__ should return bool, returned {class}")
    };
    Ok(truth)
}

#[inline]
pub fn truth(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    match immediate_truth(value) {
        Some(truth) => Ok(truth),
        None => object_truth(thread, value),
    }
}

fn object_truth(thread: &mut Thread, value: &Value) -> PyResult<bool> {
    if let Some(truth) = plain_truth(thread, value) {
        return Ok(truth);
    }
    let class = value.class();
    match class.lookup(thread, intern!("__bool__")) {
        Some(method) if method.is_none() => {
            let class = class.display_name();
            raise!(TypeError, "'{class}' cannot be interpreted as a boolean")
        }
        Some(method) => checked_truth(&protocol::call_found(
            thread,
            intern!("__bool__"),
            method,
            value,
            Args::new(&[]),
        )?),
        None if class.defines(thread, intern!("__len__")) => {
            Ok(protocol::length(thread, value)? != 0)
        }
        None => Ok(true),
    }
}
