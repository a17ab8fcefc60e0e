//! The methods of `int` and `bool`, and the arithmetic that `float` shares.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dashu_int::ops::{BitTest, UnsignedAbs};

use super::or_decline;
use crate::format;
use crate::prelude::*;
use crate::protocol::number::{self, to_integer};
use crate::unicode::plain_numeral;

pub(crate) struct Arithmetic;
pub(crate) struct Bitwise;

/// Converting between text and integers takes more than linear time, so CPython bounds it too.
pub static MAX_DIGITS: AtomicUsize = AtomicUsize::new(4300);

/// Zero means no limit.
fn max_digits() -> usize {
    Some(MAX_DIGITS.load(Relaxed))
        .filter(|&most| most > 0)
        .unwrap_or(usize::MAX / 4)
}

/// An `int` leaves mixed arithmetic to the `float`.
fn apply(op: BinaryOp, this: &Value, a: &Value, b: &Value) -> PyResult {
    let is_ours = this.as_float().is_some() || a.as_float().or(b.as_float()).is_none();
    or_decline(if is_ours {
        number::binary(op, a, b)
    } else {
        Ok(None)
    })
}

macro_rules! operators {
    ($owner:ident: $($forward:ident $reflected:ident $op:ident)* $(; $($extra:item)*)?) => { #[natives(leaf(pure))] impl $owner { $($($extra)*)?
            $(#[leaf] fn $forward(this: &Value, other: &Value) -> PyResult { apply(BinaryOp::$op, this, this, other) }
            #[leaf] fn $reflected(this: &Value, other: &Value) -> PyResult { apply(BinaryOp::$op, this, other, this) })*
        }
    };
}

operators!(Arithmetic: __add__ __radd__ Add __sub__ __rsub__ Sub __mul__ __rmul__ Mul __truediv__ __rtruediv__ TrueDiv
    __floordiv__ __rfloordiv__ FloorDiv __mod__ __rmod__ Mod ;
    #[leaf] fn __pow__(this: &Value, other: &Value, modulus: Maybe<&Value>) -> PyResult { power(this, this, other, modulus) }
    #[leaf] fn __rpow__(this: &Value, other: &Value, modulus: Maybe<&Value>) -> PyResult { power(this, other, this, modulus) }
    #[leaf] fn __divmod__(this: &Value, other: &Value) -> PyResult { or_decline(number::divmod(this, other)) }
    #[leaf] fn __rdivmod__(this: &Value, other: &Value) -> PyResult { or_decline(number::divmod(other, this)) }
);

fn power(this: &Value, base: &Value, exponent: &Value, modulus: Option<&Value>) -> PyResult {
    match (base.as_int(), exponent.as_int(), modulus.map(Value::as_int)) {
        (.., None) => apply(BinaryOp::Pow, this, base, exponent),
        (Some(base), Some(exponent), Some(Some(modulus))) => {
            super::functions::modular_power(base.into_owned(), exponent.into_owned(), &modulus)
                .map(Value::from)
        }
        _ if this.as_float().is_some() => {
            raise!(
                TypeError,
                "pow() 3rd argument not allowed unless all arguments are integers"
            )
        }
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}
operators!(Bitwise: __and__ __rand__ And __or__ __ror__ Or __xor__ __rxor__ Xor __lshift__ __rlshift__ LShift __rshift__ __rrshift__ RShift);

impl<'a> crate::FromArg<'a> for IBig {
    fn from_arg(thread: &mut Thread, value: &'a Value, _: &str) -> PyResult<Self> {
        to_integer(thread, value)
    }
}

pub(crate) fn decimal(int: &IBig) -> PyResult<String> {
    let most = max_digits();
    let text = (int.bit_len() <= most * 4)
        .then(|| int.to_string())
        .filter(|text| text.trim_start_matches('-').len() <= most);
    text.ok_or_else(|| Exc::ValueError.error(format!("Exceeds the limit ({most} digits) for integer string conversion; use sys.set_int_max_str_digits() to increase the limit")))
}

/// The text without its underscores, if each is between two digits.
pub(super) fn without_underscores(text: &str, is_digit: fn(&u8) -> bool) -> Option<String> {
    let bytes = text.as_bytes();
    let is_placed =
        |(at, _)| at > 0 && is_digit(&bytes[at - 1]) && bytes.get(at + 1).is_some_and(is_digit);
    text.match_indices('_')
        .all(is_placed)
        .then(|| text.replace('_', ""))
}

fn parse_int(text: &str, base: u32) -> PyResult<Option<IBig>> {
    if base >= 2
        && text.len() <= 64
        && let Ok(word) = i64::from_str_radix(text, base)
    {
        return Ok(Some(word.into()));
    }
    let Some(text) = without_underscores(&plain_numeral(text), u8::is_ascii_alphanumeric) else {
        return Ok(None);
    };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find(|&(prefix, radix)| {
            (base == 0 || base == radix)
                && unsigned
                    .get(..2)
                    .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        });
    let (digits, radix) = prefixed.map_or(
        (unsigned, if base == 0 { 10 } else { base }),
        |(_, radix)| (&unsigned[2..], radix),
    );
    let most = max_digits();
    if digits.len() > most && !radix.is_power_of_two() {
        raise!(
            ValueError,
            "Exceeds the limit ({most} digits) for integer string conversion: value has {} digits; use sys.set_int_max_str_digits() to increase the limit",
            digits.len()
        );
    }
    let magnitude = IBig::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with(['+', '-']));
    Ok(magnitude
        .filter(|int| base != 0 || radix != 10 || int.is_zero() || !digits.starts_with('0'))
        .map(|int| if text.starts_with('-') { -int } else { int }))
}

/// The text of a string or of something like bytes.
pub(super) fn numeral<'a>(thread: &Thread, value: &'a Value) -> Option<std::borrow::Cow<'a, str>> {
    let from_bytes = || {
        Some(
            as_bytes(thread, value)
                .ok()?
                .iter()
                .map(|&byte| {
                    if byte.is_ascii() {
                        char::from(byte)
                    } else {
                        '?'
                    }
                })
                .collect(),
        )
    };
    value
        .downcast::<Str>()
        .map(|text| text.to_str().unwrap_or("?").into())
        .or_else(from_bytes)
}

/// A string of plain digits that fit a word.
#[inline]
pub fn short_numeral(value: &Value) -> Option<i64> {
    value
        .exact::<Str>()
        .filter(|text| text.len() < 20)?
        .to_str()?
        .trim_ascii_end()
        .parse()
        .ok()
}

fn convert_to_int(thread: &mut Thread, value: &Value, base: Option<i64>) -> PyResult {
    if let Some(int) = short_numeral(value).filter(|_| base.is_none()) {
        return Ok(int.into());
    } else if base.is_none()
        && let Some(int) = protocol::call_special(thread, value, intern!("__int__"), &[])?
    {
        let Some(exact) = int.as_int() else {
            raise!(
                TypeError,
                "__int__ returned non-int (type {})",
                int.type_name()
            )
        };
        return int
            .small_int()
            .map_or_else(
                || number::check_exact(thread, &int, "__int__", "int"),
                |_| Ok(()),
            )
            .map(|()| exact.into_owned().into());
    } else if base.is_none() && protocol::has_index(thread, value) {
        return to_integer(thread, value).map(Value::from);
    }
    match (numeral(thread, value), base) {
        (_, Some(..=-1 | 1 | 37..)) => {
            raise!(ValueError, "int() base must be >= 2 and <= 36, or 0")
        }
        (Some(text), _) => match parse_int(&text, base.unwrap_or(10) as u32)? {
            Some(int) => Ok(int.into()),
            None => raise!(
                ValueError,
                "invalid literal for int() with base {}: {:.200}",
                base.unwrap_or(10),
                protocol::repr(thread, value)?
            ),
        },
        (None, Some(_)) => raise!(
            TypeError,
            "int() can't convert non-string with explicit base"
        ),
        (None, None) => raise!(
            TypeError,
            "int() argument must be a string, a bytes-like object or a real number, not '{}'",
            value.type_name()
        ),
    }
}

fn is_little(byteorder: Option<&str>) -> PyResult<bool> {
    match byteorder {
        None | Some("big" | "little") => Ok(byteorder == Some("little")),
        _ => raise!(ValueError, "byteorder must be either 'little' or 'big'"),
    }
}

#[natives(leaf(pure))]
impl Int {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        value: Option<&Value>,
        #[named] base: Option<&Value>,
    ) -> PyResult {
        let base = base
            .map(|base| protocol::clamped_index(thread, base))
            .transpose()?;
        if base.is_some() && value.is_none() {
            raise!(TypeError, "int() missing string argument");
        }
        let int = value.map_or(Ok(0i64.into()), |value| convert_to_int(thread, value, base))?;
        Ok(if class.is_exact() {
            int
        } else {
            class.make(Self(to_integer(thread, &int)?)).into()
        })
    }

    #[leaf]
    fn __index__(this: &Value) -> PyResult<IBig> {
        this.as_int()
            .map(|int| int.into_owned())
            .ok_or_else(|| Exc::TypeError.error("expected an int"))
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

    #[named]
    fn to_bytes(
        this: IBig,
        length: Option<i64>,
        byteorder: Option<&str>,
        #[keyword] signed: Option<bool>,
    ) -> PyResult<Vec<u8>> {
        let (is_little, is_negative, is_signed) = (
            is_little(byteorder)?,
            this < IBig::ZERO,
            signed == Some(true),
        );
        let Ok(length) = usize::try_from(length.unwrap_or(1)) else {
            raise!(ValueError, "length argument must be non-negative")
        };
        let magnitude = if is_negative { !&this } else { this }.unsigned_abs();
        if is_negative && !is_signed {
            raise!(OverflowError, "can't convert negative int to unsigned");
        } else if (magnitude.bit_len()
            + usize::from(is_signed && (is_negative || !magnitude.is_zero())))
        .div_ceil(8)
            > length
        {
            raise!(OverflowError, "int too big to convert");
        }
        let mut bytes = zeroed(length)?;
        bytes
            .iter_mut()
            .zip(magnitude.to_le_bytes())
            .for_each(|(byte, digit)| *byte = digit);
        bytes
            .iter_mut()
            .filter(|_| is_negative)
            .for_each(|byte| *byte = !*byte);
        (!is_little).then(|| bytes.reverse());
        Ok(bytes)
    }

    #[classmethod]
    #[named]
    fn from_bytes(
        thread: &mut Thread,
        class: &Value,
        bytes: &Value,
        byteorder: Option<&str>,
        #[keyword] signed: Option<bool>,
    ) -> PyResult {
        let converted = protocol::call_special(thread, bytes, intern!("__bytes__"), &[])?;
        let bytes = bytes_from_object(thread, converted.as_ref().unwrap_or(bytes))?;
        let int = IBig::from(if is_little(byteorder)? {
            dashu_int::UBig::from_le_bytes(&bytes)
        } else {
            dashu_int::UBig::from_be_bytes(&bytes)
        });
        let int = Value::from(
            if signed == Some(true) && !bytes.is_empty() && int.bit(8 * bytes.len() - 1) {
                int - (IBig::ONE << (8 * bytes.len()))
            } else {
                int
            },
        );
        if class.is(&Self::class().view()) {
            Ok(int)
        } else {
            protocol::call(thread, class, &[int])
        }
    }

    #[leaf]
    fn __trunc__(this: IBig) -> IBig {
        this
    }
    #[leaf]
    fn __floor__(this: IBig) -> IBig {
        this
    }
    #[leaf]
    fn __ceil__(this: IBig) -> IBig {
        this
    }
    fn conjugate(this: IBig) -> IBig {
        this
    }
    fn __getnewargs__(this: IBig) -> (IBig,) {
        (this,)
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
    fn __format__(thread: &mut Thread, this: &Value, spec: &Text) -> PyResult {
        if spec.is_empty() {
            protocol::str(thread, this).map(Value::from)
        } else {
            format::apply_spec(this, spec).map(Value::from)
        }
    }

    #[leaf]
    pub(super) fn __round__(this: IBig, digits: Maybe<IBig>) -> IBig {
        let places = usize::try_from(-digits.unwrap_or_default().min(IBig::ZERO))
            .unwrap_or(usize::MAX)
            .min(this.bit_len() + 2);
        let unit = IBig::from(10).pow(places);
        let (quotient, remainder) = number::int_divmod(&this, &unit);
        let rounds_up = (remainder * 2i32)
            .cmp(&unit)
            .then(quotient.bit(0).cmp(&false))
            .is_gt();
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

    fn __invert__(thread: &mut Thread, this: bool) -> PyResult<i64> {
        let message = "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns the bitwise inversion of the \
        underlying int object and is usually not what you expect from negating a bool. Use the 'not' operator for boolean negation or \
        ~int(x) if you really want the bitwise inversion of the underlying int.";
        Exc::DeprecationWarning
            .warn(thread, message)
            .map(|()| !i64::from(this))
    }
}
