//! Methods that several unrelated types have in common.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::seams::library::builtins;

/// The built-in of this name, for a `__reduce__` to give.
pub fn builtin(thread: &Thread, name: &str) -> Value {
    builtins().get_str(thread, Str::intern(name)).into()
}

/// For the classes that annotations subscript.
pub struct Subscriptable;

#[natives]
impl Subscriptable {
    /// Return an alias such as list[int], for use in annotations.
    #[classmethod]
    #[leaf]
    fn __class_getitem__(class: &Value, key: &Value) -> Value {
        GenericAlias::of(class, key)
    }
}

/// The order and the hash of numbers, strings, tuples and lists.
pub(crate) struct Comparisons;

fn compare(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    // An `int` leaves a mixed comparison to the `float`.
    if this.as_float().is_none() && other.as_float().is_some() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    protocol::or_decline(protocol::compare_built_ins(thread, op, this, other))
}

#[natives]
impl Comparisons {
    #[leaf]
    fn __eq__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Eq, this, other)
    }

    #[leaf]
    fn __ne__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ne, this, other)
    }

    #[leaf]
    fn __lt__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Lt, this, other)
    }

    #[leaf]
    fn __le__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Le, this, other)
    }

    #[leaf]
    fn __gt__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Gt, this, other)
    }

    #[leaf]
    fn __ge__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        compare(thread, CompareOp::Ge, this, other)
    }

    #[leaf]
    fn __hash__(thread: &mut Thread, this: &Value) -> PyResult<i64> {
        let hash = match this.downcast::<Tuple>() {
            Some(tuple) => tuple.hash(thread)?,
            None => protocol::constant_hash(this),
        };
        Ok(hash as i64)
    }
}
