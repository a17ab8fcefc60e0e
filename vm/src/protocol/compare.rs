//! Comparison and membership.

use std::cmp::Ordering;

use super::operator::attempt;
use super::{CompareOp, number};
use crate::prelude::*;
use crate::runtime::{Traits, shapes};

#[inline(always)]
pub fn satisfies(op: CompareOp, order: Option<Ordering>) -> bool {
    order.map_or(op == CompareOp::Ne, |order| relates(op, order as i8, 0))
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

/// Whether a container takes these for the same item, if that is known without running any code.
#[inline(always)]
pub fn plainly_equal(a: &Value, b: &Value) -> Option<bool> {
    if a.is(b) {
        Some(true)
    } else if a.bits() & b.bits() & 1 != 0 {
        Some(false)
    } else if let Some((a, b)) = a.exact::<Str>().zip(b.exact::<Str>()) {
        Some(a.equals(b))
    } else {
        distinct_but_equal(a, b, 0)
    }
}

fn distinct_but_equal(a: &Value, b: &Value, depth: u32) -> Option<bool> {
    /// Deeper tuples are left to `equal`, which checks the stack.
    const MAX_DEPTH: u32 = 4;
    fn items(value: &Value) -> Option<&[Value]> {
        let named = || {
            value
                .downcast::<Tuple>()
                .filter(|_| value.class().is_known_to_have(Traits::COMPARES_AS_CORE))
        };
        value
            .exact::<Tuple>()
            .or_else(named)
            .map(|tuple| tuple.items())
    }
    if let Some((a, b)) = a.exact::<Str>().zip(b.exact::<Str>()) {
        return Some(a.equals(b));
    } else if let Some(a) = items(a)
        && let Some(b) = items(b)
    {
        for (a, b) in a.iter().zip(b).filter(|(a, b)| !a.is(b)) {
            if a.bits() & b.bits() & 1 != 0
                || !(depth < MAX_DEPTH).then(|| distinct_but_equal(a, b, depth + 1))??
            {
                return Some(false);
            }
        }
        return Some(a.len() == b.len());
    } else if let Some((a, b)) = a.exact::<Bytes>().zip(b.exact::<Bytes>()) {
        return Some(a.0 == b.0);
    }
    (a.shape_id() <= shapes::TUPLE && b.shape_id() <= shapes::TUPLE).then(|| {
        a.shape_id().max(b.shape_id()) <= shapes::BOOL
            && number::order(a, b) == Some(Some(Ordering::Equal))
    })
}

/// `a is b or a == b`.
#[inline]
pub fn equal(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
    plainly_equal(a, b).map_or_else(|| holds(thread, CompareOp::Eq, a, b), Ok)
}

/// The order of two small integers, floats other than NaN, strings, or shallow tuples of those.
#[inline(always)]
pub fn plain_order(a: &Value, b: &Value) -> Option<Ordering> {
    #[inline(always)]
    fn of_scalars(a: &Value, b: &Value) -> Option<Ordering> {
        if a.bits() & b.bits() & 1 != 0 {
            return Some((a.bits() as i64).cmp(&(b.bits() as i64)));
        }
        match a.exact::<Str>() {
            Some(a) => b.exact::<Str>().map(|b| {
                a.bytes()
                    .next()
                    .cmp(&b.bytes().next())
                    .then_with(|| a.as_text().cmp(b))
            }),
            None => number::inline_floats(a, b).and_then(|(a, b)| a.partial_cmp(&b)),
        }
    }
    let Some((a, b)) = a.exact::<Tuple>().zip(b.exact::<Tuple>()) else {
        return of_scalars(a, b);
    };
    for (a, b) in a.iter().zip(b.iter()).filter(|(a, b)| !a.is(b)) {
        let order = of_scalars(a, b).or_else(|| of_inner_tuples(a, b))?;
        if order.is_ne() {
            return Some(order);
        }
    }
    return Some(a.len().cmp(&b.len()));

    fn of_inner_tuples(a: &Value, b: &Value) -> Option<Ordering> {
        let (a, b) = a.exact::<Tuple>().zip(b.exact::<Tuple>())?;
        let mut orders = a
            .iter()
            .zip(b.iter())
            .filter(|(a, b)| !a.is(b))
            .map(|(a, b)| of_scalars(a, b));
        orders
            .find(|order| *order != Some(Ordering::Equal))
            .unwrap_or(Some(a.len().cmp(&b.len())))
    }
}

#[inline(always)]
pub fn plainly_holds(op: CompareOp, a: &Value, b: &Value) -> Option<bool> {
    match op {
        CompareOp::Eq | CompareOp::Ne if let Some(a) = a.exact::<Str>() => {
            Some(a.equals(b.exact::<Str>()?) == (op == CompareOp::Eq))
        }
        CompareOp::Eq | CompareOp::Ne if let Some(a) = a.exact::<Bytes>() => {
            Some((a.0 == b.exact::<Bytes>()?.0) == (op == CompareOp::Eq))
        }
        CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn => None,
        _ => plain_order(a, b).map(|order| satisfies(op, Some(order))),
    }
}

/// The truth of a comparison.
#[inline(always)]
pub fn holds(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult<bool> {
    if matches!(op, CompareOp::In | CompareOp::NotIn) {
        return contains(thread, b, a).map(|is_in| is_in == (op == CompareOp::In));
    } else if let Some(answer) = plainly_holds(op, a, b) {
        return Ok(answer);
    } else if let Some((a, b)) = a
        .plain_set()
        .zip(b.plain_set())
        .filter(|_| !matches!(op, CompareOp::Is | CompareOp::IsNot))
    {
        return a.compare(thread, op, b);
    }
    let result = compare(thread, op, a, b)?;
    result
        .as_bool()
        .map_or_else(|| protocol::truth(thread, &result), Ok)
}

/// The comparison of two sequences whose first unequal items are these.
fn first_difference(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        Ok((op == CompareOp::Ne).into())
    } else {
        compare(thread, op, a, b)
    }
}

/// The comparison of numbers, strings, tuples and lists. `None` if they are not of one such kind.
pub fn compare_built_ins(
    thread: &mut Thread,
    op: CompareOp,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    if let Some((a, b)) = a.downcast::<Tuple>().zip(b.downcast::<Tuple>()) {
        thread.check_stack()?;
        for (a, b) in a.iter().zip(b.iter()) {
            if !equal(thread, a, b)? {
                return first_difference(thread, op, a, b).map(Some);
            }
        }
        return Ok(Some(satisfies(op, Some(a.len().cmp(&b.len()))).into()));
    } else if let Some(order) = a
        .downcast::<Str>()
        .zip(b.downcast::<Str>())
        .map(|(a, b)| Some(a.as_text().cmp(b)))
        .or_else(|| number::order(a, b))
    {
        return Ok(Some(satisfies(op, order).into()));
    }
    let lengths = |thread: &Thread| {
        protocol::items(thread, a)
            .zip(protocol::items(thread, b))
            .map(|(a, b)| a.len().cmp(&b.len()))
    };
    let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
    let Some(by_length) =
        lengths(thread).filter(|_| std::ptr::eq(a.class().layout, b.class().layout))
    else {
        return Ok(None);
    };
    thread.check_stack()?;
    for index in (0..).take_while(|_| !is_equality || by_length.is_eq()) {
        let item = |sequence| protocol::items(thread, sequence)?.get(index).cloned();
        let Some((a, b)) = item(a).zip(item(b)) else {
            break;
        };
        if !equal(thread, &a, &b)? {
            return first_difference(thread, op, &a, &b).map(Some);
        }
    }
    Ok(Some(satisfies(op, lengths(thread)).into()))
}

#[inline(always)]
fn is_core(thread: &Thread, value: &Value) -> bool {
    value.shape_id() <= shapes::LIST || value.class().has(thread, Traits::COMPARES_AS_CORE)
}

/// The methods of `None` and of the core types decline anything of another kind.
#[inline(always)]
fn is_compared_by_identity(thread: &Thread, a: &Value, b: &Value) -> bool {
    let is_plain = |value: &Value| value.class().has(thread, Traits::EQUALS_BY_IDENTITY);
    let declines = |value: &Value| value.shape_id() <= shapes::LIST || is_plain(value);
    is_plain(a) && declines(b) || is_plain(b) && declines(a)
}

pub fn compare(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    match op {
        CompareOp::Is | CompareOp::IsNot => return Ok((a.is(b) == (op == CompareOp::Is)).into()),
        CompareOp::In | CompareOp::NotIn => {
            return Ok((contains(thread, b, a)? == (op == CompareOp::In)).into());
        }
        CompareOp::Eq | CompareOp::Ne if is_compared_by_identity(thread, a, b) => {
            return by_identity(op, a, b);
        }
        _ if is_core(thread, a) && is_core(thread, b) => {
            if let Some(result) = compare_built_ins(thread, op, a, b)? {
                return Ok(result);
            }
        }
        _ => {
            if let Some(answer) = a
                .plain_set()
                .zip(b.plain_set())
                .map(|(a, b)| a.compare(thread, op, b))
            {
                return answer.map(Value::from);
            }
        }
    }
    let [forward, reflected] = comparison_names(op);
    if !right_goes_first(a, b) {
        return attempt(thread, a, forward, b)?
            .map_or_else(|| compare_reflected(thread, op, a, b), Ok);
    }
    match attempt(thread, b, reflected, a)? {
        Some(result) => Ok(result),
        None => attempt(thread, a, forward, b)?.map_or_else(|| by_identity(op, a, b), Ok),
    }
}

/// The comparison's method, and its reflection.
pub fn comparison_names(op: CompareOp) -> [Name; 2] {
    match op {
        CompareOp::Lt => [intern!("__lt__"), intern!("__gt__")],
        CompareOp::Le => [intern!("__le__"), intern!("__ge__")],
        CompareOp::Gt => [intern!("__gt__"), intern!("__lt__")],
        CompareOp::Ge => [intern!("__ge__"), intern!("__le__")],
        CompareOp::Ne => [intern!("__ne__"); 2],
        _ => [intern!("__eq__"); 2],
    }
}

#[inline]
fn right_goes_first(a: &Value, b: &Value) -> bool {
    !a.class().is(b.class()) && b.is_instance(a.class())
}

/// The Python function that [`compare`] would call, if only [`compare_reflected`] can follow it.
#[inline]
pub fn leading_comparison(
    thread: &Thread,
    op: CompareOp,
    a: &Value,
    b: &Value,
) -> Option<Ref<Function>> {
    let is_rich = !matches!(
        op,
        CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn
    );
    (is_rich && !a.class().is_built_in && !right_goes_first(a, b))
        .then(|| crate::interp::plan::special(thread, a, comparison_names(op)[0]))?
}

/// What is left of [`compare`] once the left operand has declined.
pub fn compare_reflected(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    attempt(thread, b, comparison_names(op)[1], a)?.map_or_else(|| by_identity(op, a, b), Ok)
}

fn by_identity(op: CompareOp, a: &Value, b: &Value) -> PyResult {
    if !matches!(op, CompareOp::Eq | CompareOp::Ne) {
        let (symbol, left, right) = (op.symbol(), a.type_name(), b.type_name());
        raise!(
            TypeError,
            "'{symbol}' not supported between instances of '{left}' and '{right}'"
        );
    }
    Ok((a.is(b) == (op == CompareOp::Eq)).into())
}

pub fn contains(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    if let Some(dict) = container.exact::<Dict>() {
        return Ok(dict.get(thread, item)?.is_some());
    } else if let Some(set) = container.plain_set() {
        return set.contains(thread, item);
    } else if protocol::plain_items(thread, container).is_some() {
        return Ok(crate::builtins::search(thread, container, item, 0..usize::MAX)?.is_some());
    } else if container.exact::<Str>().is_some() {
        return crate::builtins::Sequence::__contains__(thread, container, item);
    } else if let Some(answer) = protocol::call_special(
        thread,
        container,
        intern!("__contains__"),
        std::slice::from_ref(item),
    )? {
        return protocol::truth(thread, &answer);
    } else if !protocol::is_iterable(thread, container) {
        raise!(
            TypeError,
            "argument of type '{}' is not a container or iterable",
            container.type_name()
        );
    }
    protocol::find(thread, container, |thread, candidate| {
        equal(thread, &candidate, item)
    })
}
