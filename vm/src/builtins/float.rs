//! The methods of `float`.

use super::number::{numeral, without_underscores};
use crate::prelude::*;
use crate::protocol::number::{self, float_to_int};
use crate::{format, unicode};

pub(crate) fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| {
        without_underscores(&unicode::plain_numeral(text), u8::is_ascii_digit)?
            .parse()
            .ok()
    })
}

#[natives(leaf(pure))]
impl Float {
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        value: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult {
        keywords.refuse_unless_initialized(thread, class.0)?;
        let float = match value {
            None => 0.0,
            Some(own)
                if !own.class().is_built_in
                    && let Some(result) =
                        protocol::call_special(thread, own, intern!("__float__"), &[])? =>
            {
                let Some(float) = result.as_float() else {
                    raise!(
                        TypeError,
                        "{}.__float__ returned non-float (type {})",
                        own.type_name(),
                        result.type_name()
                    )
                };
                number::check_exact(thread, &result, "__float__", "float").map(|()| float)?
            }
            Some(real) if real.as_float().is_some() || protocol::has_index(thread, real) => {
                protocol::real(thread, real)?
            }
            Some(other) => match numeral(thread, other).map(|text| parse_float(&text)) {
                Some(Some(float)) => float,
                Some(None) => raise!(
                    ValueError,
                    "could not convert string to float: {}",
                    protocol::repr(thread, other)?
                ),
                None => {
                    raise!(
                        TypeError,
                        "float() argument must be a string or a real number, not '{}'",
                        other.type_name()
                    )
                }
            },
        };
        Ok(if class.is_exact() {
            value
                .filter(|same| same.exact::<Self>().is_some())
                .map_or(float.into(), Value::clone)
        } else {
            class.make(Self(float)).into()
        })
    }

    #[classmethod]
    fn from_number(thread: &mut Thread, class: &Value, number: f64) -> PyResult {
        protocol::call(thread, class, &[number.into()])
    }
    #[staticmethod]
    fn __getformat__(_kind: &str) -> &'static str {
        "IEEE, little-endian"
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
    fn __repr__(this: f64) -> String {
        format::float_repr(this)
    }
    fn __getnewargs__(this: f64) -> (f64,) {
        (this,)
    }
    #[leaf]
    fn is_integer(this: f64) -> bool {
        this.fract() == 0.0
    }
    fn conjugate(this: f64) -> f64 {
        this
    }
    #[getter]
    #[leaf]
    fn imag(_this: f64) -> f64 {
        0.0
    }
    #[getter]
    #[leaf]
    fn real(this: f64) -> f64 {
        this
    }

    #[leaf]
    fn __format__(thread: &mut Thread, this: &Value, spec: &Text) -> PyResult<Ref<Str>> {
        if spec.is_empty() {
            protocol::str(thread, this)
        } else {
            format::apply_spec(this, spec).map(Str::new)
        }
    }

    #[leaf]
    fn __round__(thread: &mut Thread, this: f64, digits: Maybe<&Value>) -> PyResult {
        Ok(Value::from(
            match digits
                .map(|digits| protocol::clamped_index(thread, digits))
                .transpose()?
            {
                None => return float_to_int(this.round_ties_even()),
                Some(digits) if digits > 330 || !this.is_finite() => this,
                // Both are exact, so the quotient is the nearest float.
                Some(digits @ 0..)
                    if let Some(scaled @ ..0x20_0000_0000_0000) =
                        format::scale(this.abs(), digits as usize) =>
                {
                    (scaled as f64 / 10u64.pow(digits as u32) as f64).copysign(this)
                }
                // Printing rounds the exact value, where scaling would round twice.
                Some(digits @ 0..) => format!("{this:.*}", digits as usize)
                    .parse()
                    .unwrap_or(this),
                Some(digits) => {
                    // A fraction breaks what would be a tie, and a tenth does that as well as any.
                    let tenths = float_to_int(this)?
                        .as_int()
                        .unwrap_or_default()
                        .into_owned()
                        * 10
                        + if this.fract() == 0.0 {
                            0
                        } else {
                            this.signum() as i32
                        };
                    number::int_to_float(
                        &(Int::__round__(tenths, Some(IBig::from(digits) - 1)) / 10),
                    )?
                    .copysign(this)
                }
            },
        ))
    }

    fn as_integer_ratio(this: f64) -> PyResult<(IBig, IBig)> {
        if this.is_nan() {
            raise!(ValueError, "cannot convert NaN to integer ratio");
        } else if this.is_infinite() {
            raise!(OverflowError, "cannot convert Infinity to integer ratio");
        }
        let (mantissa, exponent) = number::decompose(this);
        let shift = if mantissa == 0 {
            -exponent
        } else {
            mantissa.trailing_zeros() as i32
        };
        let power = |exponent: i32| IBig::ONE << exponent.max(0) as usize;
        Ok((
            IBig::from(mantissa >> shift.min(63)) * power(exponent + shift),
            power(-exponent - shift),
        ))
    }

    fn hex(this: f64) -> String {
        let ((mantissa, exponent), sign) = (
            number::decompose(this.abs()),
            if this.is_sign_negative() { "-" } else { "" },
        );
        match mantissa {
            _ if !this.is_finite() => format::float_repr(this),
            0 => format!("{sign}0x0.0p+0"),
            _ => format!(
                "{sign}0x{}.{:013x}p{:+}",
                mantissa >> 52,
                mantissa & ((1 << 52) - 1),
                exponent + 52
            ),
        }
    }

    #[classmethod]
    fn fromhex(thread: &mut Thread, class: &Value, text: &str) -> PyResult {
        let float = crate::import::call_internal(
            thread,
            "numbers",
            &["from_hex"],
            Args::new(&[text.into()]),
        )?;
        protocol::call(thread, class, &[float])
    }
}
