//! Comparison and membership.

use std::cmp::Ordering;

use super::operator::attempt;
use super::{CompareOp, number};
use crate::object::shapes;
use crate::prelude::*;

#[inline(always)]
pub fn satisfies(op: CompareOp, order: Option<Ordering>) -> bool {
    order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
        CompareOp::Ne => order.is_ne(),
        _ => order.is_eq(),
    })
}

/// Whether a container takes these for the same item, if that is known without running any code.
#[inline(always)]
pub fn plainly_equal(a: &Value, b: &Value) -> Option<bool> {
    if a.is(b) {
        Some(true)
    } else if a.bits() & b.bits() & 1 != 0 {
        Some(false)
    } else {
        distinct_but_equal(a, b)
    }
}

fn distinct_but_equal(a: &Value, b: &Value) -> Option<bool> {
    if let Some((a, b)) = a.exact::<Str>().zip(b.exact::<Str>()) {
        return Some(a.as_str() == b.as_str());
    } else if let Some((a, b)) = a.exact::<Tuple>().zip(b.exact::<Tuple>()) {
        // Nested tuples are left to `equal`, which checks the stack.
        let flat = |(a, b): (&Value, &Value)| {
            if a.exact::<Tuple>().is_some() && !a.is(b) { None } else { plainly_equal(a, b) }
        };
        return a.iter().zip(b.iter()).map(flat).find(|same| *same != Some(true)).unwrap_or(Some(a.len() == b.len()));
    }
    (a.shape_id() <= shapes::TUPLE && b.shape_id() <= shapes::TUPLE)
        .then(|| number::order(a, b) == Some(Some(Ordering::Equal)))
}

/// `a is b or a == b`.
#[inline]
pub fn equal(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
    plainly_equal(a, b).map_or_else(|| holds(thread, CompareOp::Eq, a, b), Ok)
}

/// The truth of a comparison.
#[inline]
pub fn holds(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult<bool> {
    let result = compare(thread, op, a, b)?;
    result.as_bool().map_or_else(|| ops::truth(thread, &result), Ok)
}

/// The comparison of numbers, strings, tuples and lists. `None` if they are not of one such kind.
pub fn compare_built_ins(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult<Option<Value>> {
    if let Some(order) = a
        .downcast::<Str>()
        .zip(b.downcast::<Str>())
        .map(|(a, b)| Some(a.as_str().cmp(b)))
        .or_else(|| number::order(a, b))
    {
        return Ok(Some(satisfies(op, order).into()));
    }
    let lengths =
        |thread: &Thread| ops::items(thread, a).zip(ops::items(thread, b)).map(|(a, b)| a.len().cmp(&b.len()));
    let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
    let Some(by_length) = lengths(thread).filter(|_| std::ptr::eq(a.class().layout, b.class().layout)) else {
        return Ok(None);
    };
    thread.check_stack()?;
    for index in (0..).take_while(|_| !is_equality || by_length.is_eq()) {
        let item = |sequence| ops::items(thread, sequence)?.get(index).cloned();
        let Some((a, b)) = item(a).zip(item(b)) else { break };
        if !equal(thread, &a, &b)? {
            return if is_equality {
                Ok(Some((op == CompareOp::Ne).into()))
            } else {
                compare(thread, op, &a, &b).map(Some)
            };
        }
    }
    Ok(Some(satisfies(op, lengths(thread)).into()))
}

pub fn compare(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    match op {
        CompareOp::Is | CompareOp::IsNot => return Ok((a.is(b) == (op == CompareOp::Is)).into()),
        CompareOp::In | CompareOp::NotIn => return Ok((contains(thread, b, a)? == (op == CompareOp::In)).into()),
        _ if a.shape_id() <= shapes::LIST && b.shape_id() <= shapes::LIST => {
            if let Some(result) = compare_built_ins(thread, op, a, b)? {
                return Ok(result);
            }
        }
        _ => {}
    }
    let (forward, reflected) = match op {
        CompareOp::Lt => (intern!("__lt__"), intern!("__gt__")),
        CompareOp::Le => (intern!("__le__"), intern!("__ge__")),
        CompareOp::Gt => (intern!("__gt__"), intern!("__lt__")),
        CompareOp::Ge => (intern!("__ge__"), intern!("__le__")),
        CompareOp::Ne => (intern!("__ne__"), intern!("__ne__")),
        _ => (intern!("__eq__"), intern!("__eq__")),
    };
    let mut attempts = [(a, forward, b), (b, reflected, a)];
    if !a.class().is(b.class()) && b.is_instance(a.class()) {
        attempts.reverse();
    }
    for (receiver, name, other) in attempts {
        if let Some(result) = attempt(thread, receiver, name, other)? {
            return Ok(result);
        }
    }
    match op {
        CompareOp::Eq | CompareOp::Ne => Ok((a.is(b) == (op == CompareOp::Eq)).into()),
        _ => raise!(
            TypeError,
            "'{}' not supported between instances of '{}' and '{}'",
            op.symbol(),
            a.type_name(),
            b.type_name()
        ),
    }
}

pub fn contains(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    if let Some(dict) = container.exact::<Dict>() {
        return Ok(dict.get(thread, item)?.is_some());
    } else if let Some(set) = container.exact::<Set>() {
        return set.contains(thread, item);
    } else if container.shape_id() <= shapes::LIST && crate::builtins::Sequence::kind(container).is_some() {
        return crate::builtins::Sequence::__contains__(thread, container, item);
    } else if let Some(answer) =
        ops::call_special(thread, container, intern!("__contains__"), std::slice::from_ref(item))?
    {
        return ops::truth(thread, &answer);
    } else if !ops::is_iterable(thread, container) {
        raise!(TypeError, "argument of type '{}' is not a container or iterable", container.type_name());
    }
    ops::find(thread, container, |thread, candidate| equal(thread, &candidate, item))
}
