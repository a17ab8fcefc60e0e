//! The comparisons that can be decided without running any code.

use std::cmp::Ordering;

use crate::protocol::number;
use crate::protocol::prelude::*;

/// Whether the comparison holds between values in this order. `None` is that of a NaN.
#[inline(always)]
pub fn satisfies(op: CompareOp, order: Option<Ordering>) -> bool {
    match order {
        Some(order) => relates(op, order, Ordering::Equal),
        None => op == CompareOp::Ne,
    }
}

#[inline(always)]
pub(crate) fn relates<T: PartialOrd>(op: CompareOp, a: T, b: T) -> bool {
    match op {
        CompareOp::Lt => a < b,
        CompareOp::Le => a <= b,
        CompareOp::Gt => a > b,
        CompareOp::Ge => a >= b,
        CompareOp::Ne => a != b,
        _ => a == b,
    }
}

/// Whether a container takes these for the same item.
#[inline(always)]
pub fn plainly_equal(a: &Value, b: &Value) -> Option<bool> {
    if a.is(b) {
        Some(true)
    } else if Value::are_small_ints(a, b) {
        Some(false)
    } else if let (Some(a), Some(b)) = (a.exact::<Str>(), b.exact::<Str>()) {
        Some(a.equals(b))
    } else {
        distinct_but_equal(a, b, 0)
    }
}

/// How many of the first items of two sequences are plainly equal.
#[inline]
pub fn plainly_equal_prefix(a: &[Value], b: &[Value]) -> usize {
    let is_equal = |(a, b): &(&Value, &Value)| plainly_equal(a, b) == Some(true);
    a.iter().zip(b).take_while(is_equal).count()
}

fn distinct_but_equal(a: &Value, b: &Value, depth: u32) -> Option<bool> {
    let larger_shape = a.shape_id().max(b.shape_id());
    if shapes::is_number(larger_shape) {
        return Some(match number::inline_floats(a, b) {
            Some((a, b)) => a == b,
            None => order_of_numbers(a, b) == Some(Ordering::Equal),
        });
    }
    match (a.shape_id(), b.shape_id()) {
        (shapes::STR, shapes::STR) => Some(a.exact::<Str>()?.equals(b.exact::<Str>()?)),
        (shapes::BYTES, shapes::BYTES) => Some(a.exact::<Bytes>()?.0 == b.exact::<Bytes>()?.0),
        (shapes::LIST, shapes::LIST)
        | (shapes::DICT, shapes::DICT)
        | (shapes::SET, shapes::SET) => None,
        (a, b) if a != b && shapes::is_core(larger_shape) => Some(false),
        _ if let Some(a) = tuple_items(a)
            && let Some(b) = tuple_items(b) =>
        {
            items_are_equal(a, b, depth)
        }
        _ => is_known_to_compare_by_identity(a, b).then_some(false),
    }
}

#[inline(always)]
fn items_are_equal(a: &[Value], b: &[Value], depth: u32) -> Option<bool> {
    /// Deeper tuples are left to `equal`, which checks the stack.
    const MAX_DEPTH: u32 = 4;

    for (a, b) in a.iter().zip(b).filter(|(a, b)| !a.is(b)) {
        if Value::are_small_ints(a, b) {
            return Some(false);
        }
        if depth == MAX_DEPTH {
            return None;
        }
        if !distinct_but_equal(a, b, depth + 1)? {
            return Some(false);
        }
    }
    Some(a.len() == b.len())
}

/// Whether `==` between these is `is`, given which of them have `object`'s. The methods of `None` and of
/// the core types decline anything of another kind.
#[inline(always)]
pub(super) fn compares_by_identity(
    a: &Value,
    b: &Value,
    is_plain: impl Fn(&Value) -> bool,
) -> bool {
    let declines = |value: &Value| shapes::is_core(value.shape_id()) || is_plain(value);
    is_plain(a) && declines(b) || is_plain(b) && declines(a)
}

fn is_known_to_compare_by_identity(a: &Value, b: &Value) -> bool {
    compares_by_identity(a, b, |value| {
        value.class().is_known_to_have(Traits::EQUALS_BY_IDENTITY)
    })
}

/// The items of a tuple whose class compares as `tuple` does.
#[inline(always)]
pub(crate) fn tuple_items(value: &Value) -> Option<&[Value]> {
    if let Some(tuple) = value.exact::<Tuple>() {
        return Some(tuple);
    }
    let named = value.downcast::<Tuple>()?;
    let is_plain = value.class().is_known_to_have(Traits::COMPARES_AS_CORE);
    is_plain.then(|| named.items())
}

/// The order of two numbers other than NaN, strings, bytes, or shallow tuples of those.
#[inline(always)]
pub fn plain_order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a.exact::<Tuple>(), b.exact::<Tuple>()) {
        (Some(a), Some(b)) => order_of_items(a, b, |a, b| {
            order_of_scalars(a, b).or_else(|| order_of_inner_tuples(a, b))
        }),
        _ => order_of_scalars(a, b),
    }
}

fn order_of_inner_tuples(a: &Value, b: &Value) -> Option<Ordering> {
    order_of_items(a.exact::<Tuple>()?, b.exact::<Tuple>()?, order_of_scalars)
}

#[inline(always)]
fn order_of_items(
    a: &[Value],
    b: &[Value],
    order_of: impl Fn(&Value, &Value) -> Option<Ordering>,
) -> Option<Ordering> {
    for (a, b) in a.iter().zip(b).filter(|(a, b)| !a.is(b)) {
        let order = order_of(a, b)?;
        if order.is_ne() {
            return Some(order);
        }
    }
    Some(a.len().cmp(&b.len()))
}

#[inline(always)]
fn order_of_scalars(a: &Value, b: &Value) -> Option<Ordering> {
    if Value::are_small_ints(a, b) {
        // Tagging keeps the order.
        return Some((a.bits() as i64).cmp(&(b.bits() as i64)));
    }
    if let Some(a) = a.exact::<Str>() {
        let a = a.as_bytes();
        let b = b.exact::<Str>()?.as_bytes();
        // The first byte mostly decides, without a call.
        return Some(a.first().cmp(&b.first()).then_with(|| a.cmp(b)));
    }
    match number::inline_floats(a, b) {
        Some((a, b)) => a.partial_cmp(&b),
        None if shapes::is_number(a.shape_id().max(b.shape_id())) => order_of_numbers(a, b),
        None => Some(a.exact::<Bytes>()?.0.cmp(&b.exact::<Bytes>()?.0)),
    }
}

#[inline(never)]
fn order_of_numbers(a: &Value, b: &Value) -> Option<Ordering> {
    number::order(a, b)?
}

/// As [`plain_order`], and also for lists, named tuples and deeper tuples.
#[inline(always)]
pub fn unobserved_order(thread: &Thread, a: &Value, b: &Value) -> Option<Ordering> {
    plain_order(a, b).or_else(|| order_of_sequences(thread, a, b, 0))
}

fn order_of_sequences(thread: &Thread, a: &Value, b: &Value, depth: u32) -> Option<Ordering> {
    /// A list may be inside itself.
    const MAX_DEPTH: u32 = 8;

    let (a, b) = match (a.exact::<List>(), b.exact::<List>()) {
        _ if depth == MAX_DEPTH => return None,
        (Some(a), Some(b)) => (a.items(thread), b.items(thread)),
        _ => (tuple_items(a)?, tuple_items(b)?),
    };
    order_of_items(a, b, |a, b| {
        order_of_scalars(a, b).or_else(|| order_of_sequences(thread, a, b, depth + 1))
    })
}

#[inline(always)]
pub fn plainly_holds(op: CompareOp, a: &Value, b: &Value) -> Option<bool> {
    match op {
        CompareOp::Eq | CompareOp::Ne => Some(plain_equality(a, b)? == (op == CompareOp::Eq)),
        CompareOp::Is | CompareOp::IsNot => Some(a.is(b) == (op == CompareOp::Is)),
        CompareOp::In | CompareOp::NotIn => None,
        _ => Some(satisfies(op, Some(plain_order(a, b)?))),
    }
}

/// `a == b`, which unlike [`plainly_equal`] need not hold of an object and itself.
#[inline(always)]
fn plain_equality(a: &Value, b: &Value) -> Option<bool> {
    if Value::are_small_ints(a, b) {
        return Some(a.is(b));
    }
    if let (Some(a), Some(b)) = (a.exact::<Str>(), b.exact::<Str>()) {
        return Some(a.equals(b));
    }
    equality_of_others(a, b)
}

fn equality_of_others(a: &Value, b: &Value) -> Option<bool> {
    if !a.is(b) {
        return distinct_but_equal(a, b, 0);
    }
    let shape = a.shape_id();
    let equals_itself = match shape {
        shapes::FLOAT => !a.exact_float()?.is_nan(),
        _ if shapes::is_core(shape) || shape == shapes::BYTES => true,
        _ => is_known_to_compare_by_identity(a, a).then_some(true)?,
    };
    Some(equals_itself)
}
