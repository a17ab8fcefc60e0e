//! Arithmetic on the built-in numbers.

use std::cmp::Ordering;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

use super::BinaryOp::{self, *};
use crate::heap::ensure_room;
use crate::heap::word;
use crate::prelude::*;

/// A result of more bits than this is refused.
const MAX_BITS: usize = 1 << 33;
/// Every integer up to this size is exactly a double.
pub const MAX_EXACT: i64 = 1 << 53;

#[inline(always)]
pub fn inline_floats(a: &Value, b: &Value) -> Option<(f64, f64)> {
    let read = |value: &Value| {
        word::untag_double(value.bits()).or_else(|| {
            value
                .small_int()
                .filter(|int| int.abs() <= MAX_EXACT)
                .map(|int| int as f64)
        })
    };
    Some((read(a)?, read(b)?))
}

/// The cases whose operands are single words and that cannot fail.
#[inline(always)]
pub fn inline_arithmetic(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    if matches!(op, Add | Sub) && a.bits() & b.bits() & word::INT_TAG != 0 {
        return Value::add_tagged(a, b, op == Sub);
    } else if let Some((a, b)) = word::untag_double(a.bits()).zip(word::untag_double(b.bits())) {
        return machine_floats(op, a, b).map(Value::from);
    }
    match a.small_int().zip(b.small_int()) {
        Some((a, b)) if op != TrueDiv => machine_ints(op, a, b).map(Value::from),
        _ => inline_floats(a, b)
            .and_then(|(a, b)| machine_floats(op, a, b))
            .map(Value::from),
    }
}

#[inline(always)]
pub fn machine_ints(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    let is_rounded_up = || a % b != 0 && (a < 0) != (b < 0);
    match op {
        Add => a.checked_add(b),
        Sub => a.checked_sub(b),
        Mul => a.checked_mul(b),
        FloorDiv => a
            .checked_div(b)
            .map(|quotient| quotient - i64::from(is_rounded_up())),
        Mod => a.checked_rem(b).map(|remainder| {
            if is_rounded_up() {
                remainder + b
            } else {
                remainder
            }
        }),
        And => Some(a & b),
        Or => Some(a | b),
        Xor => Some(a ^ b),
        LShift => (0..63).contains(&b).then(|| a.checked_mul(1 << b))?,
        RShift => (b >= 0).then(|| a >> b.min(63)),
        Pow => a.checked_pow(b.try_into().ok()?),
        TrueDiv | MatMul => None,
    }
}

#[inline(always)]
pub fn machine_floats(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        Add => Some(a + b),
        Sub => Some(a - b),
        Mul => Some(a * b),
        TrueDiv if b != 0.0 => Some(a / b),
        _ => None,
    }
}

/// An `int`, not of a subclass, that is not negative and fits two words.
#[inline]
pub fn double_word(value: &Value) -> Option<u128> {
    match value.small_int() {
        Some(small) => small.try_into().ok(),
        None => u128::try_from(&value.exact::<Int>()?.0).ok(),
    }
}

/// Hashes and modular products rarely need more than that.
#[inline]
pub fn double_words(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    let (a, b) = (double_word(a)?, double_word(b)?);
    Some(Value::from(match op {
        Add => a.checked_add(b)?,
        Sub => a.checked_sub(b)?,
        Mul => a.checked_mul(b)?,
        FloorDiv => a.checked_div(b)?,
        Mod => a.checked_rem(b)?,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        LShift => (b < a.leading_zeros().into()).then(|| a << b)?,
        RShift => (b < 128).then(|| a >> b)?,
        Pow | TrueDiv | MatMul => return None,
    }))
}

/// `None` if the operator does not apply to these operands.
pub fn binary(op: BinaryOp, a: &Value, b: &Value) -> PyResult<Option<Value>> {
    if let (Some(a), Some(b), And | Or | Xor) = (a.as_bool(), b.as_bool(), op) {
        return Ok(machine_ints(op, a.into(), b.into()).map(|bit| (bit != 0).into()));
    } else if let Some(result) = inline_arithmetic(op, a, b) {
        return Ok(Some(result));
    } else if let Some((a, b)) = a.as_int().zip(b.as_int()) {
        return integers(op, &a, &b);
    } else if !is_real(a) || !is_real(b) {
        return Ok(None);
    }
    let (a, b) = (to_float(a)?, to_float(b)?);
    Ok(Some(Value::from(match op {
        TrueDiv | FloorDiv | Mod if b == 0.0 => raise!(ZeroDivisionError, "division by zero"),
        FloorDiv => float_divmod(a, b).0,
        Mod => float_divmod(a, b).1,
        Pow if a < 0.0 && a.is_finite() && b.is_finite() && b.fract() != 0.0 => {
            return Complex(a, 0.0)
                .power(Complex(b, 0.0))
                .map(|power| Some(power.into()));
        }
        Pow => float_power(a, b)?,
        _ => match machine_floats(op, a, b) {
            Some(result) => result,
            None => return Ok(None),
        },
    })))
}

pub fn divmod(a: &Value, b: &Value) -> PyResult<Option<Value>> {
    if let Some((a, b)) = a
        .header()
        .and_then(|_| a.as_int().zip(b.as_int()))
        .filter(|(_, b)| !b.is_zero())
    {
        return Ok(Some(int_divmod(&a, &b).into()));
    }
    Ok(binary(FloorDiv, a, b)?
        .zip(binary(Mod, a, b)?)
        .map(Value::from))
}

#[inline]
pub fn has_index(thread: &Thread, value: &Value) -> bool {
    value.small_int().is_some() || value.class().lookup(thread, intern!("__index__")).is_some()
}

/// Warns if a conversion method gave an instance of a subclass.
pub fn check_exact(thread: &mut Thread, result: &Value, method: &str, kind: &str) -> PyResult<()> {
    if result.type_name() == kind {
        return Ok(());
    }
    let advice = format!(
        "The ability to return an instance of a strict subclass of {kind} is deprecated, and may be removed in a future version of Python."
    );
    Exc::DeprecationWarning.warn(
        thread,
        format!(
            "{method} returned non-{kind} (type {}).  {advice}",
            result.type_name()
        ),
    )
}

pub fn is_real(value: &Value) -> bool {
    value.as_float().is_some() || value.as_int().is_some()
}

fn to_float(real: &Value) -> PyResult<f64> {
    real.as_int()
        .map_or(Ok(real.as_float().unwrap_or_default()), |int| {
            int_to_float(&int)
        })
}

pub fn int_to_float(int: &IBig) -> PyResult<f64> {
    Some(int.to_f64().value())
        .filter(|float| float.is_finite())
        .ok_or_else(|| Exc::OverflowError.error("int too large to convert to float"))
}

/// Rounds toward zero.
pub fn float_to_int(float: f64) -> PyResult {
    if float.abs() < 9e18 {
        return Ok((float as i64).into());
    } else if float.is_nan() {
        raise!(ValueError, "cannot convert float NaN to integer");
    } else if float.is_infinite() {
        raise!(OverflowError, "cannot convert float infinity to integer");
    }
    let (mantissa, exponent) = decompose(float);
    Ok((IBig::from(mantissa) << exponent as usize).into())
}

/// A finite double as `mantissa * 2**exponent`.
pub fn decompose(float: f64) -> (i64, i32) {
    let (biased, fraction) = (
        (float.to_bits() >> 52 & 0x7FF) as i32,
        (float.to_bits() & ((1 << 52) - 1)) as i64,
    );
    let mantissa = if biased == 0 {
        fraction
    } else {
        fraction | 1 << 52
    };
    (
        if float < 0.0 { -mantissa } else { mantissa },
        biased.max(1) - 1075,
    )
}

pub fn float_divmod(a: f64, b: f64) -> (f64, f64) {
    let truncated = a % b;
    let is_adjusted = truncated != 0.0 && (b < 0.0) != (truncated < 0.0);
    let quotient = (a - truncated) / b - f64::from(u8::from(is_adjusted));
    let remainder = if truncated == 0.0 {
        0f64.copysign(b)
    } else if is_adjusted {
        truncated + b
    } else {
        truncated
    };
    (
        if quotient == 0.0 {
            0f64.copysign(a / b)
        } else {
            quotient.floor() + f64::from(u8::from(quotient - quotient.floor() > 0.5))
        },
        remainder,
    )
}

fn float_power(a: f64, b: f64) -> PyResult<f64> {
    match a.powf(b) {
        result if result.is_finite() || !a.is_finite() || !b.is_finite() => Ok(result),
        _ if a == 0.0 => raise!(ZeroDivisionError, "zero to a negative power"),
        _ => {
            Err(Exc::OverflowError
                .with_args([34i64.into(), "Numerical result out of range".into()]))
        }
    }
}

pub fn int_divmod(a: &IBig, b: &IBig) -> (IBig, IBig) {
    let (quotient, remainder) = a.div_rem(b);
    if !remainder.is_zero() && remainder.sign() != b.sign() {
        (quotient - 1, remainder + b)
    } else {
        (quotient, remainder)
    }
}

fn integers(op: BinaryOp, a: &IBig, b: &IBig) -> PyResult<Option<Value>> {
    let count = || usize::try_from(b).unwrap_or(usize::MAX);
    Ok(Some(Value::from(match op {
        TrueDiv | FloorDiv | Mod if b.is_zero() => raise!(ZeroDivisionError, "division by zero"),
        LShift | RShift if *b < IBig::ZERO => raise!(ValueError, "negative shift count"),
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        FloorDiv => int_divmod(a, b).0,
        Mod => int_divmod(a, b).1,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        RShift => a >> count().min(MAX_BITS),
        LShift if a.is_zero() => IBig::ZERO,
        LShift if count() > MAX_BITS => raise!(OverflowError, "too many digits in integer"),
        LShift => ensure_room((a.bit_len() + count()) / 8).map(|()| a << count())?,
        Pow if *b < IBig::ZERO => {
            return float_power(int_to_float(a)?, int_to_float(b)?).map(|power| Some(power.into()));
        }
        Pow if a.unsigned_abs() <= UBig::ONE => a.pow(count().min(2 + usize::from(b.bit(0)))),
        Pow if count().saturating_mul(a.bit_len()) > MAX_BITS => {
            return Err(Exc::MemoryError.with_args([]));
        }
        Pow => a.pow(count()),
        TrueDiv => return divide_exactly(a, b).map(|quotient| Some(quotient.into())),
        MatMul => return Ok(None),
    })))
}

/// The correctly rounded quotient: two extra bits and a sticky one decide the rounding.
fn divide_exactly(a: &IBig, b: &IBig) -> PyResult<f64> {
    let (dividend, divisor) = (a.unsigned_abs(), b.unsigned_abs());
    let shift = (dividend.bit_len() as i64 - divisor.bit_len() as i64).max(-1021) - 55;
    let (quotient, remainder) =
        (dividend << (-shift).max(0) as usize).div_rem(divisor << shift.max(0) as usize);
    let mut bits =
        u64::try_from(&quotient).expect("at most 56 bits") | u64::from(!remainder.is_zero());
    let half = 1 << ((quotient.bit_len() as i64).max(-1021 - shift) - 54).max(0);
    if bits & half != 0 && bits & (3 * half - 1) != 0 {
        bits += half;
    }
    let scale = |exponent: i64| 2f64.powi(exponent.min(2000) as i32);
    let magnitude = (bits & !(2 * half - 1)) as f64 * scale(shift / 2) * scale(shift - shift / 2);
    if magnitude.is_infinite() {
        raise!(
            OverflowError,
            "integer division result too large for a float"
        );
    }
    Ok(if a.sign() == b.sign() {
        magnitude
    } else {
        -magnitude
    })
}

/// Compares two numbers exactly. The inner `None` is a NaN.
#[inline]
pub fn order(a: &Value, b: &Value) -> Option<Option<Ordering>> {
    fn mixed(int: &IBig, float: f64) -> Option<Ordering> {
        let Ok(whole) = float_to_int(float) else {
            return 0f64.partial_cmp(&float);
        };
        Some(
            int.cmp(&*whole.as_int()?)
                .then(0f64.partial_cmp(&float.fract())?),
        )
    }
    if let Some((a, b)) = a.small_int().zip(b.small_int()) {
        return Some(Some(a.cmp(&b)));
    }
    Some(match (a.as_float(), b.as_float()) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        (Some(a), None) => mixed(&*b.as_int()?, a).map(Ordering::reverse),
        (None, Some(b)) => mixed(&*a.as_int()?, b),
        (None, None) => Some(a.as_int()?.cmp(&b.as_int()?)),
    })
}

/// `operator.index`.
pub fn to_integer(thread: &mut Thread, value: &Value) -> PyResult<IBig> {
    if let Some(int) = value.as_int() {
        return Ok(int.into_owned());
    }
    let Some(converted) = protocol::call_special(thread, value, intern!("__index__"), &[])? else {
        raise!(
            TypeError,
            "'{}' object cannot be interpreted as an integer",
            value.type_name()
        )
    };
    let int = converted.as_int().map(std::borrow::Cow::into_owned);
    let Some(int) = int else {
        raise!(
            TypeError,
            "__index__ returned non-int (type {})",
            converted.type_name()
        )
    };
    check_exact(thread, &converted, "__index__", "int").map(|()| int)
}

#[inline]
pub fn index(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    let convert = || {
        to_integer(thread, value)?
            .try_into()
            .map_err(|_| Exc::OverflowError.error("Python int too large to convert to C ssize_t"))
    };
    value.small_int().map_or_else(convert, Ok)
}

#[inline]
pub fn clamped_index(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    if let Some(small) = value.small_int() {
        return Ok(small);
    } else if value.class().lookup(thread, intern!("__index__")).is_none() {
        raise!(
            TypeError,
            "slice indices must be integers or None or have an __index__ method"
        );
    }
    let limit = IBig::from(i64::MAX);
    Ok(to_integer(thread, value)?
        .clamp(-&limit, limit)
        .try_into()
        .unwrap_or_default())
}

#[inline]
pub fn real(thread: &mut Thread, value: &Value) -> PyResult<f64> {
    if let Some(float) = value
        .as_float()
        .or_else(|| value.small_int().map(|int| int as f64))
    {
        return Ok(float);
    }
    match protocol::call_special(thread, value, intern!("__float__"), &[])? {
        Some(result) if let Some(float) = result.as_float() => {
            check_exact(thread, &result, "__float__", "float").map(|()| float)
        }
        Some(float) => float.as_float().ok_or_else(|| {
            Exc::TypeError.error(format!(
                "{}.__float__ returned non-float (type {})",
                value.type_name(),
                float.type_name()
            ))
        }),
        None if value.class().lookup(thread, intern!("__index__")).is_some() => {
            int_to_float(&to_integer(thread, value)?)
        }
        None => raise!(TypeError, "must be real number, not {}", value.type_name()),
    }
}
