//! Python's other values as decimal numbers, and back.

use std::borrow::Cow;

use dashu_int::UBig;
use dashu_int::ops::Gcd;
use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::arithmetic::{Calculator, Rounding, Settings};
use super::context::Context;
use super::digits;
use super::number::{Kind, Number};
use super::signals::Status;
use super::text::{self, Notation, Syntax};
use crate::support::library::{self, Kept};

/// A `Decimal` or an `int`: what arithmetic takes.
pub struct Operand<'a>(Cow<'a, Number>);

impl<'a> Operand<'a> {
    #[inline]
    pub fn of(value: &'a Value) -> Option<Self> {
        if let Some(int) = value.small_int() {
            return Some(Self(Cow::Owned(int.into())));
        }
        match value.downcast::<Number>() {
            Some(number) => Some(Self(Cow::Borrowed(number))),
            None => Some(Self(Cow::Owned(Number::from(&*value.as_int()?)))),
        }
    }
}

impl<'a> From<&'a Number> for Operand<'a> {
    fn from(number: &'a Number) -> Self {
        Self(Cow::Borrowed(number))
    }
}

impl std::ops::Deref for Operand<'_> {
    type Target = Number;

    #[inline]
    fn deref(&self) -> &Number {
        &self.0
    }
}

pub fn unsupported(value: &Value) -> PyErr {
    Exc::TypeError.error(format!(
        "conversion from {} to Decimal is not supported",
        value.type_name()
    ))
}

impl<'a> FromArg<'a> for Operand<'a> {
    #[inline]
    fn from_arg(_: &mut Thread, value: &'a Value, _: &str) -> PyResult<Self> {
        Self::of(value).ok_or_else(|| unsupported(value))
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Self {
        Ref::new(number).into()
    }
}

/// The exact value of whatever the constructor takes. `None` for a string that is no number.
#[inline]
fn read(
    thread: &mut Thread,
    value: &Value,
    syntax: Syntax,
    context: &Context,
) -> PyResult<Option<Number>> {
    if let Some(text) = value.downcast::<Str>() {
        return Ok(text::parse(text, syntax));
    }
    if let Some(operand) = Operand::of(value) {
        return Ok(Some(operand.0.into_owned()));
    }
    if let Some(float) = value.as_float() {
        context.signal(Status::FLOAT_OPERATION)?;
        return Ok(Some(float.into()));
    }
    match protocol::items(thread, value) {
        Some(parts) => from_parts(thread, parts).map(Some),
        None => Err(unsupported(value)),
    }
}

/// What `Decimal(value)` holds. One that cannot be held exactly is invalid.
#[inline]
pub fn exactly(thread: &mut Thread, value: &Value, context: &Context) -> PyResult<Number> {
    let condition = match read(thread, value, Syntax::Lenient, context)? {
        Some(number) => {
            let mut widest = Calculator::new(Settings::WIDEST);
            let number = widest.fit(number)?;
            if (widest.status - Status::SUBNORMAL).is_empty() {
                return Ok(number);
            }
            Status::INVALID_OPERATION
        }
        None => Status::CONVERSION_SYNTAX,
    };
    context.run(|calculator| calculator.fail(condition))
}

/// What `context.create_decimal(value)` holds.
pub fn rounded(thread: &mut Thread, value: &Value, context: &Context) -> PyResult<Number> {
    let number = read(thread, value, Syntax::Strict, context)?;
    let most_digits = context.settings.get().payload_digits();
    let has_long_payload = |number: &Number| {
        number.is_nan() && !number.coefficient.is_zero() && number.digit_count() > most_digits
    };
    context.run(|calculator| match number {
        Some(number) if !has_long_payload(&number) => calculator.fit(number),
        _ => calculator.fail(Status::CONVERSION_SYNTAX),
    })
}

pub fn from_int_or_float(value: &Value) -> PyResult<Number> {
    match (value.as_float(), value.as_int()) {
        (Some(float), _) => Ok(float.into()),
        (_, Some(int)) => Ok(Number::from(&*int)),
        _ => raise!(TypeError, "argument must be int or float"),
    }
}

/// From what `as_tuple` gives.
fn from_parts(thread: &Thread, parts: &[Value]) -> PyResult<Number> {
    let [sign, digits, exponent] = parts else {
        raise!(ValueError, "argument must be a sequence of length 3")
    };
    let Some(sign @ (0 | 1)) = sign.as_i64() else {
        raise!(ValueError, "sign must be an integer with the value 0 or 1")
    };
    let (kind, exponent) = match (
        exponent.downcast::<Str>().map(|code| code.as_bytes()),
        exponent.as_int(),
    ) {
        (Some(b"F"), _) => (Kind::Infinite, 0),
        (Some(b"n"), _) => (Kind::QuietNan, 0),
        (Some(b"N"), _) => (Kind::SignalingNan, 0),
        (Some(_), _) => raise!(
            ValueError,
            "string argument in the third position must be 'F', 'n' or 'N'"
        ),
        (_, Some(int)) if let Ok(int) = i64::try_from(&*int) => {
            (Kind::Finite, text::limit_exponent(int))
        }
        (_, Some(_)) => raise!(
            OverflowError,
            "Python int too large to convert to C ssize_t"
        ),
        (None, None) => raise!(ValueError, "exponent must be an integer"),
    };

    let to_ascii =
        |digit: &Value| Some(b'0' + digit.as_i64().filter(|digit| (0..10).contains(digit))? as u8);
    let digits: Option<Vec<u8>> =
        protocol::items(thread, digits).and_then(|digits| digits.iter().map(to_ascii).collect());
    let Some(digits) = digits else {
        raise!(ValueError, "coefficient must be a tuple of digits")
    };
    let coefficient = if kind == Kind::Infinite {
        UBig::ZERO
    } else {
        digits::parse([&digits, &[]])
    };
    Ok(Number {
        coefficient,
        exponent,
        is_negative: sign == 1,
        kind,
    })
}

/// `DecimalTuple`.
pub fn tuple_class(thread: &mut Thread) -> PyResult {
    static CLASS: Kept = Kept::new();
    CLASS.get_or_make(thread, |thread| {
        let namedtuple = library::attribute(thread, "collections", "namedtuple")?;
        let class = protocol::call(
            thread,
            &namedtuple,
            &["DecimalTuple".into(), "sign digits exponent".into()],
        )?;
        protocol::set_attr(
            thread,
            &class,
            intern!("__module__"),
            Some(intern!("decimal").into()),
        )?;
        Ok(class)
    })
}

pub fn to_parts(thread: &mut Thread, number: &Number) -> PyResult {
    let digits = match number.is_nan() && number.coefficient.is_zero() {
        true => Tuple::empty(),
        false => digits::with_text(&number.coefficient, |text| {
            Tuple::new(text.bytes().map(|digit| i32::from(digit - b'0').into()))
        }),
    };
    let exponent = match number.kind {
        Kind::Finite => number.exponent.into(),
        Kind::Infinite => 'F'.into(),
        Kind::QuietNan => 'n'.into(),
        Kind::SignalingNan => 'N'.into(),
    };
    let parts = vec![
        i32::from(number.is_negative).into(),
        digits.into(),
        exponent,
    ];
    let class = tuple_class(thread)?;
    match class
        .downcast::<Class>()
        .filter(|class| class.has_payload::<Tuple>())
    {
        Some(class) => Ok(Tuple::of_class(class, parts).into()),
        None => raise!(TypeError, "type is expected from namedtuple call"),
    }
}

fn check_finite(number: &Number, goal: &str) -> PyResult<()> {
    match number.kind {
        Kind::Finite => Ok(()),
        Kind::Infinite => raise!(OverflowError, "cannot convert Infinity to {goal}"),
        _ => raise!(ValueError, "cannot convert NaN to {goal}"),
    }
}

pub fn to_int(number: &Number, rounding: Rounding) -> PyResult<IBig> {
    check_finite(number, "integer")?;
    number.to_integer(rounding)
}

pub fn to_ratio(number: &Number) -> PyResult<(IBig, IBig)> {
    check_finite(number, "integer ratio")?;
    let exponent = number.exponent.min(0);
    let numerator = number.coefficient_at(exponent)?;
    if numerator.is_zero() {
        return Ok((IBig::ZERO, IBig::ONE));
    }
    let denominator = digits::power_of_ten(-exponent)?;
    let common = (&numerator).gcd(&denominator);
    let size = IBig::from(numerator / &common);
    Ok((
        if number.is_negative { -size } else { size },
        (denominator / common).into(),
    ))
}

pub fn to_float(number: &Number) -> PyResult<f64> {
    /// Ten to this power is still exact as a float.
    const EXACT_POWER: i64 = 22;

    let size = match (number.kind, i64::try_from(&number.coefficient)) {
        (Kind::SignalingNan, _) => raise!(ValueError, "cannot convert signaling NaN to float"),
        (Kind::QuietNan, _) => f64::NAN,
        // With both operands exact, one division rounds right.
        (Kind::Finite, Ok(small @ ..=protocol::number::MAX_EXACT))
            if (-EXACT_POWER..=0).contains(&number.exponent) =>
        {
            small as f64 / 10u128.pow(-number.exponent as u32) as f64
        }
        _ => text::spell(number, Notation::Scientific, false)
            .as_str()
            .parse()
            .unwrap_or(f64::NAN),
    };
    Ok(size.copysign(if number.is_negative { -1.0 } else { 1.0 }))
}

/// Two numbers that compare as a decimal does with a float, a complex number or a fraction. `None` for anything else.
pub fn comparable(
    thread: &mut Thread,
    number: &Number,
    op: CompareOp,
    other: &Value,
    context: &Context,
) -> PyResult<Option<[Number; 2]>> {
    thread.leave_leaf()?;
    let real_part = other
        .downcast::<Complex>()
        .filter(|complex| protocol::is_equality(op) && complex.1 == 0.0);
    if let Some(float) = other.as_float().or(real_part.map(|complex| complex.0)) {
        match protocol::is_equality(op) {
            true => context
                .flags
                .update(|flags| flags | Status::FLOAT_OPERATION),
            false => context.signal(Status::FLOAT_OPERATION)?,
        }
        return Ok(Some([number.clone(), float.into()]));
    }

    static RATIONAL: Kept = Kept::new();
    let rational = RATIONAL.get_or_make(thread, |thread| {
        library::attribute(thread, "numbers", "Rational")
    })?;
    if !protocol::is_instance(thread, other, &rational)? {
        return Ok(None);
    }
    let mut part = |name| {
        let part = protocol::get_attr(thread, other, name)?;
        protocol::number::to_integer(thread, &part).map(|int| Number::from(&int))
    };
    let numerator = part(intern!("numerator"))?;
    let coefficient = part(intern!("denominator"))?.coefficient * &number.coefficient;
    Ok(Some([
        Number {
            coefficient,
            ..*number
        },
        numerator,
    ]))
}
