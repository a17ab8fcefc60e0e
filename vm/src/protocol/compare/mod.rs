//! Comparison and membership.

mod plain;

pub use plain::*;

use super::number;
use super::operator::{attempt, by_shortcut};
use super::prelude::*;

/// `a is b or a == b`, by which containers tell their items apart.
#[inline]
pub fn equal(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
    match plainly_equal(a, b) {
        Some(is_equal) => Ok(is_equal),
        None => holds(thread, CompareOp::Eq, a, b),
    }
}

/// The truth of a comparison.
#[inline(always)]
pub fn holds(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult<bool> {
    if matches!(op, CompareOp::In | CompareOp::NotIn) {
        return Ok(contains(thread, b, a)? == (op == CompareOp::In));
    }
    if let Some(answer) = plainly_holds(op, a, b) {
        return Ok(answer);
    }
    if let (Some(a), Some(b)) = (a.plain_set(), b.plain_set()) {
        thread.check_stack()?;
        return a.compare(thread, op, b);
    }
    let result = compare(thread, op, a, b)?;
    protocol::truth(thread, &result)
}

pub fn compare(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    match op {
        CompareOp::Is => return Ok(a.is(b).into()),
        CompareOp::IsNot => return Ok((!a.is(b)).into()),
        CompareOp::In => return Ok(contains(thread, b, a)?.into()),
        CompareOp::NotIn => return Ok((!contains(thread, b, a)?).into()),
        _ if Value::are_small_ints(a, b) => {
            return Ok(satisfies(op, Some(a.small_int().cmp(&b.small_int()))).into());
        }
        _ => thread.check_stack()?,
    }
    if let Some(result) = by_shortcut(thread, |class| class.comparison, op, a, b)? {
        return Ok(result);
    }
    if let (Some(a), Some(b)) = (a.plain_set(), b.plain_set()) {
        return Ok(a.compare(thread, op, b)?.into());
    }
    if is_equality(op)
        && let (Some(a), Some(b)) = (a.exact::<Dict>(), b.exact::<Dict>())
    {
        return Ok((a.equals(thread, b)? == (op == CompareOp::Eq)).into());
    }
    if let (Some(a), Some(b)) = (a.exact::<List>(), b.exact::<List>()) {
        return a.compare(thread, op, b);
    }
    if is_equality(op) && is_compared_by_identity(thread, a, b) {
        return by_identity(op, a, b);
    }
    // Only the items of a sequence can tell which side was asked.
    if compares_as_core(thread, a)
        && compares_as_core(thread, b)
        && !(protocol::item_count(a).is_some() && right_goes_first(a, b))
        && let Some(result) = compare_built_ins(thread, op, a, b)?
    {
        return Ok(result);
    }
    if right_goes_first(a, b) {
        return compare_right_first(thread, op, a, b);
    }
    match attempt(thread, a, comparison_name(op), b)? {
        Some(result) => Ok(result),
        None => compare_reflected(thread, op, a, b),
    }
}

/// A subclass is asked before its base.
#[inline]
fn right_goes_first(a: &Value, b: &Value) -> bool {
    !a.class().is(b.class()) && b.is_instance(a.class())
}

fn compare_right_first(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    if let Some(result) = attempt(thread, b, comparison_name(reflection(op)), a)? {
        return Ok(result);
    }
    match attempt(thread, a, comparison_name(op), b)? {
        Some(result) => Ok(result),
        None => by_identity(op, a, b),
    }
}

/// What is left of [`compare`] once the left operand has declined.
pub fn compare_reflected(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    match attempt(thread, b, comparison_name(reflection(op)), a)? {
        Some(result) => Ok(result),
        None => by_identity(op, a, b),
    }
}

/// The Python function that [`compare`] would call, if only [`compare_reflected`] can follow it.
#[inline(always)]
pub fn leading_comparison(
    thread: &Thread,
    op: CompareOp,
    a: &Value,
    b: &Value,
) -> Option<Ref<Function>> {
    use CompareOp::{In, Is, IsNot, NotIn};
    if matches!(op, Is | IsNot | In | NotIn) || a.class().is_built_in || right_goes_first(a, b) {
        return None;
    }
    protocol::python_method(thread, a, comparison_name(op))
}

/// The method of one of the six rich comparisons.
pub fn comparison_name(op: CompareOp) -> Name<'static> {
    match op {
        CompareOp::Lt => intern!("__lt__"),
        CompareOp::Le => intern!("__le__"),
        CompareOp::Gt => intern!("__gt__"),
        CompareOp::Ge => intern!("__ge__"),
        CompareOp::Ne => intern!("__ne__"),
        _ => intern!("__eq__"),
    }
}

/// The comparison that means the same when the operands are swapped.
pub fn reflection(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Lt => CompareOp::Gt,
        CompareOp::Le => CompareOp::Ge,
        CompareOp::Gt => CompareOp::Lt,
        CompareOp::Ge => CompareOp::Le,
        symmetric => symmetric,
    }
}

#[inline(always)]
pub fn is_equality(op: CompareOp) -> bool {
    matches!(op, CompareOp::Eq | CompareOp::Ne)
}

#[inline(always)]
fn compares_as_core(thread: &Thread, value: &Value) -> bool {
    shapes::is_core(value.shape_id()) || value.class().has(thread, Traits::COMPARES_AS_CORE)
}

#[inline(always)]
fn is_compared_by_identity(thread: &Thread, a: &Value, b: &Value) -> bool {
    compares_by_identity(a, b, |value| {
        value.class().has(thread, Traits::EQUALS_BY_IDENTITY)
    })
}

fn by_identity(op: CompareOp, a: &Value, b: &Value) -> PyResult {
    if !is_equality(op) {
        raise!(
            TypeError,
            "'{}' not supported between instances of '{}' and '{}'",
            op.symbol(),
            a.type_name(),
            b.type_name()
        );
    }
    Ok((a.is(b) == (op == CompareOp::Eq)).into())
}

/// The comparison of numbers, strings, tuples and lists. `None` if they are not of one such kind.
pub fn compare_built_ins(
    thread: &mut Thread,
    op: CompareOp,
    a: &Value,
    b: &Value,
) -> PyResult<Option<Value>> {
    if let (Some(a), Some(b)) = (a.downcast::<Tuple>(), b.downcast::<Tuple>()) {
        return a.compare(thread, op, b).map(Some);
    }
    if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
        let order = a.as_bytes().cmp(b.as_bytes());
        return Ok(Some(satisfies(op, Some(order)).into()));
    }
    if let (Some(a), Some(b)) = (a.downcast::<List>(), b.downcast::<List>()) {
        return a.compare(thread, op, b).map(Some);
    }
    Ok(number::order(a, b).map(|order| satisfies(op, order).into()))
}

/// The comparison of two sequences whose first unequal items are these.
pub fn first_difference(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    if is_equality(op) {
        Ok((op == CompareOp::Ne).into())
    } else {
        compare(thread, op, a, b)
    }
}

#[inline]
pub fn contains(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    if let Some(items) = protocol::plain_items(thread, container)
        && let Some(answer) = sequence::plainly_contains(items, item)
    {
        return Ok(answer);
    }
    if let Some(dict) = container.exact::<Dict>() {
        return dict.contains(thread, item);
    }
    if let Some(set) = container.plain_set() {
        return set.contains(thread, item);
    }
    other_contains(thread, container, item)
}

fn other_contains(thread: &mut Thread, container: &Value, item: &Value) -> PyResult<bool> {
    let class = container.class();
    if shapes::is_sequence(container.shape_id()) || class.has(thread, Traits::SEARCHES_AS_CONTAINER)
    {
        return match container.downcast::<Dict>() {
            Some(dict) => dict.contains(thread, item),
            None => sequence::contains(thread, container, item),
        };
    }
    match class.lookup(thread, intern!("__contains__")) {
        Some(method) if method.is_none() => {
            raise!(TypeError, "'{}' object is not a container", class.name())
        }
        Some(method) => {
            let args = Args::new(std::slice::from_ref(item));
            let answer =
                protocol::call_found(thread, intern!("__contains__"), method, container, args)?;
            protocol::truth(thread, &answer)
        }
        None if protocol::is_iterable(thread, container) => {
            protocol::find(thread, container, |thread, candidate| {
                equal(thread, &candidate, item)
            })
        }
        None => raise!(
            TypeError,
            "argument of type '{}' is not a container or iterable",
            class.display_name()
        ),
    }
}
