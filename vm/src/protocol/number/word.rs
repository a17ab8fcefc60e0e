//! The arithmetic that fits one or two machine words. Each function gives `None` for any other case.

use crate::heap::word;
use crate::protocol::BinaryOp::*;
use crate::protocol::prelude::*;

/// Every integer up to this size is exactly a double.
pub const MAX_EXACT: i64 = 1 << f64::MANTISSA_DIGITS;

/// The operands as doubles, if each is a single word and is exactly one.
#[inline(always)]
pub fn inline_floats(a: &Value, b: &Value) -> Option<(f64, f64)> {
    #[inline(always)]
    fn inline_float(value: &Value) -> Option<f64> {
        if let Some(float) = word::untag_double(value.bits()) {
            return Some(float);
        }
        let int = value.small_int()?;
        (int.abs() <= MAX_EXACT).then_some(int as f64)
    }
    Some((inline_float(a)?, inline_float(b)?))
}

/// The cases whose operands are single words and that cannot fail.
#[inline(always)]
pub fn inline_arithmetic(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    match op {
        Add if Value::are_small_ints(a, b) => return Value::add_small_ints(a, b),
        Sub if Value::are_small_ints(a, b) => return Value::subtract_small_ints(a, b),
        _ => {}
    }
    if let (Some(a), Some(b)) = (word::untag_double(a.bits()), word::untag_double(b.bits())) {
        return machine_floats(op, a, b).map(Value::from);
    }
    if let (Some(a), Some(b)) = (a.small_int(), b.small_int())
        && op != TrueDiv
    {
        return machine_ints(op, a, b).map(Value::from);
    }
    let (a, b) = inline_floats(a, b)?;
    machine_floats(op, a, b).map(Value::from)
}

#[inline(always)]
pub fn machine_ints(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    // The machine rounds a quotient toward zero, and Python toward minus infinity.
    let is_rounded_up = || a % b != 0 && (a < 0) != (b < 0);
    match op {
        Add => a.checked_add(b),
        Sub => a.checked_sub(b),
        Mul => a.checked_mul(b),
        FloorDiv => Some(a.checked_div(b)? - i64::from(is_rounded_up())),
        Mod => Some(a.checked_rem(b)? + if is_rounded_up() { b } else { 0 }),
        And => Some(a & b),
        Or => Some(a | b),
        Xor => Some(a ^ b),
        LShift if (0..63).contains(&b) => a.checked_mul(1 << b),
        RShift if b >= 0 => Some(a >> b.min(63)),
        Pow => a.checked_pow(b.try_into().ok()?),
        LShift | RShift | TrueDiv | MatMul => None,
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

/// Hashes and modular products rarely need more than two words.
#[inline]
pub fn double_words(op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
    let a = double_word(a)?;
    let b = double_word(b)?;
    Some(Value::from(match op {
        Add => a.checked_add(b)?,
        Sub => a.checked_sub(b)?,
        Mul => a.checked_mul(b)?,
        FloorDiv => a.checked_div(b)?,
        Mod => a.checked_rem(b)?,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        LShift if b < a.leading_zeros().into() => a << b,
        RShift if b < u128::BITS.into() => a >> b,
        LShift | RShift | Pow | TrueDiv | MatMul => return None,
    }))
}
