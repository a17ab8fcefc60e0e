//! The methods of `int`, `bool` and `float`.

use dashu_int::ops::{BitTest, UnsignedAbs};

use super::{format, or_decline};
use crate::ops::number::{self, float_to_int, to_integer};
use crate::prelude::*;

pub(crate) struct Arithmetic;
pub(crate) struct Bitwise;

/// Converting between text and integers takes more than linear time, so CPython bounds it too.
const MAX_DIGITS: usize = 4300;

/// An `int` leaves mixed arithmetic to the `float`.
fn apply(op: BinaryOp, this: &Value, a: &Value, b: &Value) -> PyResult {
    let is_ours = this.as_float().is_some() || a.as_float().or(b.as_float()).is_none();
    or_decline(if is_ours { number::binary(op, a, b) } else { Ok(None) })
}

macro_rules! operators {
    ($owner:ident: $($forward:ident $reflected:ident $op:ident)*) => {
        #[natives]
        impl $owner {
            $(#[leaf] fn $forward(this: &Value, other: &Value) -> PyResult { apply(BinaryOp::$op, this, this, other) }
            #[leaf] fn $reflected(this: &Value, other: &Value) -> PyResult { apply(BinaryOp::$op, this, other, this) })*
        }
    };
}

operators!(Arithmetic: __add__ __radd__ Add __sub__ __rsub__ Sub __mul__ __rmul__ Mul __truediv__ __rtruediv__ TrueDiv
    __floordiv__ __rfloordiv__ FloorDiv __mod__ __rmod__ Mod __pow__ __rpow__ Pow);
operators!(Bitwise: __and__ __rand__ And __or__ __ror__ Or __xor__ __rxor__ Xor __lshift__ __rlshift__ LShift __rshift__ __rrshift__ RShift);

impl<'a> crate::FromArg<'a> for IBig {
    fn from_arg(thread: &mut Thread, value: &'a Value, _: &str) -> PyResult<Self> {
        to_integer(thread, value)
    }
}

pub(super) fn decimal(int: &IBig) -> PyResult<String> {
    let text = (int.bit_len() <= MAX_DIGITS * 4)
        .then(|| int.to_string())
        .filter(|text| text.trim_start_matches('-').len() <= MAX_DIGITS);
    text.ok_or_else(|| Exc::ValueError.error(format!("Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion; use sys.set_int_max_str_digits() to increase the limit")))
}

/// The text without its underscores, if each is between two digits.
fn without_underscores(text: &str, is_digit: fn(&u8) -> bool) -> Option<String> {
    let bytes = text.as_bytes();
    let is_placed = |(at, _)| at > 0 && is_digit(&bytes[at - 1]) && bytes.get(at + 1).is_some_and(is_digit);
    text.match_indices('_').all(is_placed).then(|| text.replace('_', ""))
}

fn parse_int(text: &str, base: u32) -> PyResult<Option<IBig>> {
    let Some(text) = without_underscores(text.trim(), u8::is_ascii_alphanumeric) else { return Ok(None) };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|&(prefix, radix)| {
        (base == 0 || base == radix) && unsigned.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    });
    let (digits, radix) =
        prefixed.map_or((unsigned, if base == 0 { 10 } else { base }), |(_, radix)| (&unsigned[2..], radix));
    if digits.len() > MAX_DIGITS && !radix.is_power_of_two() {
        raise!(
            ValueError,
            "Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion: value has {} digits; use sys.set_int_max_str_digits() to increase the limit",
            digits.len()
        );
    }
    let magnitude = IBig::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']));
    Ok(magnitude
        .filter(|int| base != 0 || radix != 10 || int.is_zero() || !digits.starts_with('0'))
        .map(|int| if text.starts_with('-') { -int } else { int }))
}

fn convert_to_int(thread: &mut Thread, value: &Value, base: Option<i64>) -> PyResult {
    match (value.downcast::<Str>(), base) {
        (Some(_), Some(..=-1 | 1 | 37..)) => raise!(ValueError, "int() base must be >= 2 and <= 36, or 0"),
        (Some(text), base) => match text
            .parse::<i64>()
            .ok()
            .filter(|_| base.is_none())
            .map_or_else(|| parse_int(text, base.unwrap_or(10) as u32), |int| Ok(Some(int.into())))?
        {
            Some(int) => Ok(int.into()),
            None => raise!(
                ValueError,
                "invalid literal for int() with base {}: {}",
                base.unwrap_or(10),
                ops::repr(thread, value)?
            ),
        },
        (None, Some(_)) => raise!(TypeError, "int() can't convert non-string with explicit base"),
        (None, None) => match ops::call_special(thread, value, intern!("__int__"), &[])? {
            Some(int) => to_integer(thread, &int).map(Value::from),
            None if value.class().lookup(thread, intern!("__index__")).is_some() => {
                to_integer(thread, value).map(Value::from)
            }
            None => raise!(
                TypeError,
                "int() argument must be a string, a bytes-like object or a real number, not '{}'",
                value.type_name()
            ),
        },
    }
}

#[natives]
impl Int {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        value: Option<&Value>,
        #[named] base: Option<i64>,
    ) -> PyResult {
        let int = value.map_or(Ok(0i64.into()), |value| convert_to_int(thread, value, base))?;
        Ok(if class.is_exact() { int } else { class.make(Self(to_integer(thread, &int)?)).into() })
    }

    #[leaf]
    fn __index__(this: &Value) -> PyResult<IBig> {
        this.as_int().map(|int| int.into_owned()).ok_or_else(|| Exc::TypeError.error("expected an int"))
    }
    #[leaf]
    fn __int__(this: IBig) -> IBig {
        this
    }
    #[leaf]
    fn __pos__(this: IBig) -> IBig {
        this
    }
    #[leaf]
    fn __neg__(this: IBig) -> IBig {
        -this
    }
    #[leaf]
    fn __invert__(this: IBig) -> IBig {
        !this
    }
    #[leaf]
    fn __abs__(this: IBig) -> IBig {
        this.unsigned_abs().into()
    }
    #[leaf]
    fn __bool__(this: IBig) -> bool {
        !this.is_zero()
    }
    #[leaf]
    fn __float__(this: IBig) -> PyResult<f64> {
        number::int_to_float(&this)
    }
    #[leaf]
    fn __repr__(this: IBig) -> PyResult<String> {
        decimal(&this)
    }
    #[leaf]
    fn bit_length(this: IBig) -> usize {
        this.unsigned_abs().bit_len()
    }
    #[leaf]
    fn bit_count(this: IBig) -> usize {
        this.unsigned_abs().count_ones()
    }
    fn as_integer_ratio(this: IBig) -> (IBig, i64) {
        (this, 1)
    }
    #[getter]
    fn imag(_this: IBig) -> i64 {
        0
    }

    fn to_bytes(this: IBig, #[named] length: Option<i64>, #[named] byteorder: Option<&str>) -> PyResult<Vec<u8>> {
        let (length, mut bytes) =
            (length.unwrap_or(1).max(0) as usize, (&this).unsigned_abs().to_le_bytes().into_vec());
        if this < IBig::ZERO || bytes.len() > length {
            raise!(
                OverflowError,
                "{}",
                if this < IBig::ZERO { "can't convert negative int to unsigned" } else { "int too big to convert" }
            );
        }
        bytes.try_reserve(length)?;
        bytes.resize(length, 0);
        (byteorder != Some("little")).then(|| bytes.reverse());
        Ok(bytes)
    }

    #[classmethod]
    fn from_bytes(thread: &Thread, _class: &Value, bytes: &Value, #[named] byteorder: Option<&str>) -> PyResult<IBig> {
        let read =
            if byteorder == Some("little") { dashu_int::UBig::from_le_bytes } else { dashu_int::UBig::from_be_bytes };
        Ok(read(as_bytes(thread, bytes)?).into())
    }

    fn is_integer(_this: IBig) -> bool {
        true
    }
    #[getter]
    fn real(this: IBig) -> IBig {
        this
    }
    #[getter]
    fn numerator(this: IBig) -> IBig {
        this
    }
    #[getter]
    fn denominator(_this: IBig) -> i64 {
        1
    }

    #[leaf]
    fn __format__(thread: &mut Thread, this: &Value, spec: &str) -> PyResult {
        if spec.is_empty() {
            ops::str(thread, this).map(Value::from)
        } else {
            format::Spec::parse(spec, "int")?.integer(&Self::__index__(this)?).map(Value::from)
        }
    }

    #[leaf]
    fn __round__(this: IBig, digits: Option<i64>) -> IBig {
        let places = (digits.unwrap_or(0).min(0).unsigned_abs() as usize).min(this.bit_len() + 2);
        let unit = IBig::from(10).pow(places);
        let (quotient, remainder) = number::int_divmod(&this, &unit);
        let rounds_up = (remainder * 2i32).cmp(&unit).then(quotient.bit(0).cmp(&false)).is_gt();
        (quotient + u8::from(rounds_up)) * unit
    }
}

#[natives]
impl Bool {
    #[leaf]
    fn __new__(_class: Subclass<Self>, value: Option<bool>) -> bool {
        value.unwrap_or(false)
    }
    #[leaf]
    fn __repr__(this: bool) -> &'static str {
        if this { "True" } else { "False" }
    }
}

#[natives]
impl Float {
    #[leaf]
    fn __new__(thread: &mut Thread, class: Subclass<Self>, value: Option<&Value>) -> PyResult {
        let zero = Value::from(0.0);
        let value = value.unwrap_or(&zero);
        let float = match value
            .downcast::<Str>()
            .map(|text| without_underscores(text.trim(), u8::is_ascii_digit)?.parse().ok())
        {
            Some(Some(float)) => float,
            Some(None) => raise!(ValueError, "could not convert string to float: {}", ops::repr(thread, value)?),
            None if [intern!("__float__"), intern!("__index__")]
                .iter()
                .any(|name| value.class().lookup(thread, name).is_some()) =>
            {
                ops::real(thread, value)?
            }
            None => {
                raise!(TypeError, "float() argument must be a string or a real number, not '{}'", value.type_name())
            }
        };
        Ok(if class.is_exact() { float.into() } else { class.make(Self(float)).into() })
    }

    #[leaf]
    fn __float__(this: f64) -> f64 {
        this
    }
    #[leaf]
    fn __pos__(this: f64) -> f64 {
        this
    }
    #[leaf]
    fn __neg__(this: f64) -> f64 {
        -this
    }
    #[leaf]
    fn __abs__(this: f64) -> f64 {
        this.abs()
    }
    #[leaf]
    fn __bool__(this: f64) -> bool {
        this != 0.0
    }
    #[leaf]
    fn __int__(this: f64) -> PyResult {
        float_to_int(this)
    }
    #[leaf]
    fn __repr__(this: f64) -> String {
        format::float_repr(this)
    }
    #[leaf]
    fn __format__(this: f64, spec: &str) -> PyResult<String> {
        format::Spec::parse(spec, "float")?.float(this)
    }
    #[leaf]
    fn is_integer(this: f64) -> bool {
        this.fract() == 0.0
    }
    #[getter]
    fn imag(_this: f64) -> f64 {
        0.0
    }
    #[getter]
    fn real(this: f64) -> f64 {
        this
    }

    #[leaf]
    fn __round__(this: f64, digits: Option<i64>) -> PyResult {
        Ok(Value::from(match digits {
            None => return float_to_int(this.round_ties_even()),
            Some(digits) if digits > 330 || !this.is_finite() => this,
            // Printing rounds the exact value, where scaling would round twice.
            Some(digits @ 0..) => format!("{this:.*}", digits as usize).parse().unwrap_or(this),
            Some(digits) => {
                // A fraction breaks what would be a tie, and a tenth does that as well as any.
                let tenths = float_to_int(this)?.as_int().unwrap_or_default().into_owned() * 10
                    + if this.fract() == 0.0 { 0 } else { this.signum() as i32 };
                number::int_to_float(&(Int::__round__(tenths, Some(digits.saturating_sub(1))) / 10))?.copysign(this)
            }
        }))
    }

    fn as_integer_ratio(this: f64) -> PyResult<(IBig, IBig)> {
        float_to_int(this)?;
        let (mantissa, exponent) = number::decompose(this);
        let shift = if mantissa == 0 { -exponent } else { mantissa.trailing_zeros() as i32 };
        let power = |exponent: i32| IBig::ONE << exponent.max(0) as usize;
        Ok((IBig::from(mantissa >> shift.min(63)) * power(exponent + shift), power(-exponent - shift)))
    }
}
