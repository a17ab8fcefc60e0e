//! The methods of `float`, but for the binary operators.

#![forbid(unsafe_code)]

use super::hex::from_hex;
use crate::prelude::*;
use crate::protocol::number::{self, FRACTION_BITS, MAX_EXACT, float_to_int};
use crate::types::int::{numeral, round_to_places};
use crate::types::string::format;

/// `float(value)`.
fn convert(thread: &mut Thread, value: &Value) -> PyResult<f64> {
    if let Some(int) = value.small_int() {
        return Ok(int as f64);
    }
    if !value.is_exactly::<Str>()
        && let Some(float) = number::convert_to_float(thread, value)?
    {
        return Ok(float);
    }
    let Some(text) = numeral(thread, value) else {
        raise!(
            TypeError,
            "float() argument must be a string or a real number, not '{}'",
            value.type_name()
        )
    };
    match Float::parse(&text) {
        Some(float) => Ok(float),
        None => {
            let shown = protocol::repr(thread, value)?;
            raise!(ValueError, "could not convert string to float: {shown}")
        }
    }
}

/// To this many digits after the point.
fn round_fraction(float: f64, digits: usize) -> f64 {
    /// No double has a digit further out that could change it.
    const MOST_DIGITS: usize = 330;
    if digits > MOST_DIGITS {
        return float;
    }
    if let Some(scaled) = format::scale(float.abs(), digits)
        && scaled < MAX_EXACT as _
    {
        // Both are exact, so the quotient is the nearest float.
        return (scaled as f64 / 10u64.pow(digits as u32) as f64).copysign(float);
    }
    // Printing rounds the exact value, where scaling would round twice.
    format!("{float:.digits$}").parse().unwrap_or(float)
}

/// To a multiple of a power of ten.
fn round_whole(thread: &mut Thread, float: f64, places: usize) -> PyResult<f64> {
    let whole = number::to_integer(thread, &float_to_int(float)?)?;
    // A fraction breaks what would be a tie, and a tenth does that as well as any.
    let tenth = if float.fract() == 0.0 {
        0
    } else {
        float.signum() as i32
    };
    let tenths = round_to_places(thread, &(whole * 10 + tenth), places.saturating_add(1))?;
    match number::int_to_float(&(tenths / 10)) {
        Ok(rounded) => Ok(rounded.copysign(float)),
        Err(_) => raise!(OverflowError, "rounded value too large to represent"),
    }
}

#[natives(leaf(pure))]
impl Float {
    /// A binary floating-point number of double precision, made from a number or from text.
    #[leaf]
    #[defaults = "x=0"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[name = "x"] value: Option<&Value>,
        #[unlisted] keywords: Keywords,
    ) -> PyResult {
        keywords.refuse_unless_initialized(thread, class.0)?;
        let float = match value {
            None => 0.0,
            Some(same) if class.is_exact() && same.exact_float().is_some() => {
                return Ok(same.clone());
            }
            Some(value) => convert(thread, value)?,
        };
        if class.is_exact() {
            return Ok(float.into());
        }
        Ok(class.make(Self(float)).into())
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
    fn __trunc__(this: f64) -> PyResult {
        float_to_int(this)
    }

    #[leaf]
    fn __floor__(this: f64) -> PyResult {
        float_to_int(this.floor())
    }

    #[leaf]
    fn __ceil__(this: f64) -> PyResult {
        float_to_int(this.ceil())
    }

    #[leaf]
    fn __round__(thread: &mut Thread, this: f64, digits: Maybe<&Value>) -> PyResult {
        let Some(digits) = digits else {
            return float_to_int(this.round_ties_even());
        };
        let digits = match digits.small_int() {
            Some(small) => small,
            None => number::saturated_index(thread, digits)?,
        };
        Ok(Value::from(match usize::try_from(digits) {
            _ if !this.is_finite() => this,
            Ok(digits) => round_fraction(this, digits),
            Err(_) => round_whole(thread, this, digits.unsigned_abs() as usize)?,
        }))
    }

    #[leaf]
    fn __repr__(this: f64) -> String {
        format::float_repr(this)
    }

    #[leaf]
    fn __format__(thread: &mut Thread, this: &Value, spec: &Text) -> PyResult<Ref<Str>> {
        if spec.is_empty() {
            return protocol::str(thread, this);
        }
        Ok(Str::new(format::apply_spec(this, spec)?))
    }

    fn __getnewargs__(this: f64) -> (f64,) {
        (this,)
    }

    #[classmethod]
    fn __getformat__(_class: &Value, kind: &str) -> PyResult<&'static str> {
        if !matches!(kind, "double" | "float") {
            raise!(
                ValueError,
                "__getformat__() argument 1 must be 'double' or 'float'"
            );
        }
        Ok("IEEE, little-endian")
    }

    /// Convert a real number, but not a string, to this class.
    #[classmethod]
    fn from_number(thread: &mut Thread, class: &Value, number: &Value) -> PyResult {
        let float = match number.exact_float() {
            Some(_) => number.clone(),
            None => protocol::real(thread, number)?.into(),
        };
        protocol::call(thread, class, &[float])
    }

    /// Convert hexadecimal text such as '0x1.8p1' to this class.
    #[classmethod]
    fn fromhex(thread: &mut Thread, class: &Value, text: &Obj<Str>) -> PyResult {
        let float = from_hex(text)?.into();
        if class.is(&Self::class().view()) {
            return Ok(float);
        }
        protocol::call(thread, class, &[float])
    }

    /// Return the number exactly, as hexadecimal text.
    fn hex(this: f64) -> String {
        if !this.is_finite() {
            return format::float_repr(this);
        }
        let sign = if this.is_sign_negative() { "-" } else { "" };
        if this == 0.0 {
            return format!("{sign}0x0.0p+0");
        }
        let (mantissa, exponent) = number::decompose(this.abs());
        let whole = mantissa >> FRACTION_BITS;
        let fraction = mantissa - (whole << FRACTION_BITS);
        let exponent = exponent + FRACTION_BITS as i32;
        format!("{sign}0x{whole}.{fraction:013x}p{exponent:+}")
    }

    /// Return the numerator and the positive denominator of the exact value, in lowest terms.
    fn as_integer_ratio(this: f64) -> PyResult<(IBig, IBig)> {
        if this.is_nan() {
            raise!(ValueError, "cannot convert NaN to integer ratio");
        }
        if this.is_infinite() {
            raise!(OverflowError, "cannot convert Infinity to integer ratio");
        }
        if this == 0.0 {
            return Ok((IBig::ZERO, IBig::ONE));
        }
        let (mantissa, exponent) = number::decompose(this);
        let odd = IBig::from(mantissa >> mantissa.trailing_zeros());
        let exponent = exponent + mantissa.trailing_zeros() as i32;
        let shift = exponent.unsigned_abs() as usize;
        Ok(if exponent < 0 {
            (odd, IBig::ONE << shift)
        } else {
            (odd << shift, IBig::ONE)
        })
    }

    /// Return whether the number is finite and has no fraction.
    #[leaf]
    fn is_integer(this: f64) -> bool {
        this.fract() == 0.0
    }

    /// Return the number, which is its own complex conjugate.
    fn conjugate(this: f64) -> f64 {
        this
    }

    /// The real part, which is the number itself.
    #[getter]
    fn real(this: f64) -> f64 {
        this
    }

    /// The imaginary part, which is 0.0.
    #[getter]
    fn imag(_this: f64) -> f64 {
        0.0
    }
}
