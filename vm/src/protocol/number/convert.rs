//! `__index__` and `__float__`.

use super::int_to_float;
use crate::protocol::prelude::*;

#[inline]
pub fn has_index(thread: &Thread, value: &Value) -> bool {
    value.small_int().is_some() || value.class().defines(thread, intern!("__index__"))
}

/// Warns if a conversion method gave an instance of a subclass of what it should give.
pub fn check_exact(
    thread: &mut Thread,
    result: &Value,
    method: &str,
    expected: ClassRef,
) -> PyResult<()> {
    if result.class().is(expected) {
        return Ok(());
    }
    let kind = expected.name();
    let class = result.type_name();
    let message = format!(
        "{method} returned non-{kind} (type {class}).  The ability to return an instance of a \
         strict subclass of {kind} is deprecated, and may be removed in a future version of Python."
    );
    Exc::DeprecationWarning.warn(thread, message)
}

/// The number that `__index__` or `__int__` has returned.
pub(crate) fn checked_integer(thread: &mut Thread, result: &Value, method: &str) -> PyResult<IBig> {
    let Some(int) = result.as_int() else {
        let class = result.type_name();
        raise!(TypeError, "{method} returned non-int (type {class})")
    };
    check_exact(thread, result, method, Int::class())?;
    Ok(int.into_owned())
}

/// `operator.index`.
pub fn to_integer(thread: &mut Thread, value: &Value) -> PyResult<IBig> {
    if let Some(int) = value.as_int() {
        return Ok(int.into_owned());
    }
    let Some(result) = protocol::call_special(thread, value, intern!("__index__"), &[])? else {
        let class = value.type_name();
        raise!(
            TypeError,
            "'{class}' object cannot be interpreted as an integer"
        )
    };
    checked_integer(thread, &result, "__index__")
}

/// As [`to_integer`], for a number that must fit a word.
#[inline]
pub fn index(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    if let Some(small) = value.small_int() {
        return Ok(small);
    }
    match to_integer(thread, value)?.try_into() {
        Ok(index) => Ok(index),
        Err(_) => raise!(
            OverflowError,
            "Python int too large to convert to C ssize_t"
        ),
    }
}

/// As [`to_integer`], with the nearest word for a number that does not fit one.
#[inline]
pub fn saturated_index(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    if let Some(small) = value.small_int() {
        return Ok(small);
    }
    let int = to_integer(thread, value)?;
    let nearest = if int < IBig::ZERO { i64::MIN } else { i64::MAX };
    // The least word has no negation.
    Ok(i64::try_from(int).unwrap_or(nearest).max(-i64::MAX))
}

/// A bound of a slice.
#[inline]
pub fn clamped_index(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    if let Some(small) = value.small_int() {
        return Ok(small);
    }
    if !has_index(thread, value) {
        raise!(
            TypeError,
            "slice indices must be integers or None or have an __index__ method"
        );
    }
    saturated_index(thread, value)
}

/// The double that a real number stands for.
#[inline]
pub fn real(thread: &mut Thread, value: &Value) -> PyResult<f64> {
    if let Some(float) = value.as_float() {
        return Ok(float);
    }
    if let Some(int) = value.small_int() {
        return Ok(int as f64);
    }
    match convert_to_float(thread, value)? {
        Some(float) => Ok(float),
        None => raise!(TypeError, "must be real number, not {}", value.type_name()),
    }
}

/// By `__float__`, or else by `__index__`. `None` if the class has neither.
pub(crate) fn convert_to_float(thread: &mut Thread, value: &Value) -> PyResult<Option<f64>> {
    if let Some(float) = value
        .exact_float()
        .or(value.small_int().map(|int| int as f64))
    {
        return Ok(Some(float));
    }
    let Some(result) = protocol::call_special(thread, value, intern!("__float__"), &[])? else {
        if !has_index(thread, value) {
            return Ok(None);
        }
        return int_to_float(&to_integer(thread, value)?).map(Some);
    };
    if result.exact_float().is_none() {
        let method = format!("{}.__float__", value.type_name());
        if result.as_float().is_none() {
            let class = result.type_name();
            raise!(TypeError, "{method} returned non-float (type {class})");
        }
        check_exact(thread, &result, &method, Float::class())?;
    }
    Ok(result.as_float())
}
