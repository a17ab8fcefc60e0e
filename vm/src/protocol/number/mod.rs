//! Arithmetic on the built-in numbers, and turning other objects into numbers.

mod convert;
pub mod digits;
mod float;
mod integer;
pub mod interruptible;
mod word;

use std::cmp::Ordering;

pub use convert::*;
use dashu_int::Sign;
pub use float::*;
pub use integer::*;
pub use word::*;

use super::prelude::*;

/// An `int`, a `bool` or a `float`, whatever its class.
pub fn is_real(value: &Value) -> bool {
    value.as_float().is_some() || value.as_int().is_some()
}

/// `None` if the operator does not apply to these operands.
pub fn binary(thread: &mut Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult<Option<Value>> {
    if let (Some(a), Some(b)) = (a.as_bool(), b.as_bool()) {
        match op {
            BinaryOp::And => return Ok(Some((a & b).into())),
            BinaryOp::Or => return Ok(Some((a | b).into())),
            BinaryOp::Xor => return Ok(Some((a ^ b).into())),
            _ => {}
        }
    }
    if let Some(result) = inline_arithmetic(op, a, b) {
        return Ok(Some(result));
    }
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
        return integer_arithmetic(thread, op, &a, &b);
    }
    if !is_real(a) || !is_real(b) {
        return Ok(None);
    }
    float_arithmetic(op, real_to_float(a)?, real_to_float(b)?)
}

/// `None` unless both are real numbers.
pub fn divmod(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<Option<Value>> {
    if let (Some(a), Some(b)) = (a.small_int(), b.small_int())
        && let Some(quotient) = machine_ints(BinaryOp::FloorDiv, a, b)
    {
        return Ok(Some((quotient, a - quotient * b).into()));
    }
    if a.header().is_some()
        && let (Some(a), Some(b)) = (a.as_int(), b.as_int())
        && !b.is_zero()
    {
        return Ok(Some(interruptible::floor_divmod(thread, &a, &b)?.into()));
    }
    let quotient = binary(thread, BinaryOp::FloorDiv, a, b)?;
    let remainder = binary(thread, BinaryOp::Mod, a, b)?;
    Ok(quotient.zip(remainder).map(Value::from))
}

fn real_to_float(real: &Value) -> PyResult<f64> {
    match real.as_int() {
        Some(int) => int_to_float(&int),
        None => Ok(real.as_float().unwrap_or_default()),
    }
}

/// Compares two real numbers exactly. The inner `None` is a NaN.
#[inline]
pub fn order(a: &Value, b: &Value) -> Option<Option<Ordering>> {
    if let (Some(a), Some(b)) = (a.small_int(), b.small_int()) {
        return Some(Some(a.cmp(&b)));
    }
    // An integer that is an object is beyond every small one.
    let side = |int: &Int| match int.0.sign() {
        Sign::Positive => Ordering::Greater,
        Sign::Negative => Ordering::Less,
    };
    match (a.exact::<Int>(), b.exact::<Int>()) {
        (Some(a), Some(b)) => return Some(Some(a.0.cmp(&b.0))),
        (Some(a), None) if b.small_int().is_some() => return Some(Some(side(a))),
        (None, Some(b)) if a.small_int().is_some() => return Some(Some(side(b).reverse())),
        _ => {}
    }
    Some(match (a.as_float(), b.as_float()) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        (Some(a), None) => mixed_order(&*b.as_int()?, a).map(Ordering::reverse),
        (None, Some(b)) => mixed_order(&*a.as_int()?, b),
        (None, None) => Some(a.as_int()?.cmp(&b.as_int()?)),
    })
}

fn mixed_order(int: &IBig, float: f64) -> Option<Ordering> {
    if let Ok(small) = i64::try_from(int)
        && small.unsigned_abs() <= MAX_EXACT as u64
    {
        return (small as f64).partial_cmp(&float);
    }
    let Ok(whole) = float_to_int(float) else {
        // Any integer stands to an infinity or a NaN as zero does.
        return 0f64.partial_cmp(&float);
    };
    let by_whole = int.cmp(&*whole.as_int()?);
    Some(by_whole.then(0f64.partial_cmp(&float.fract())?))
}
