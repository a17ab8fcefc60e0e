//! Making a complex number from text, from another number, or from two parts.

#![forbid(unsafe_code)]

use crate::FromArg;
use crate::prelude::*;
use crate::protocol::number;
use crate::types::string::unicode::plain_numeral;

impl<'a> FromArg<'a> for Complex {
    fn from_arg(thread: &mut Thread, value: &'a Value, _function: &str) -> PyResult<Self> {
        if let Some(complex) = value.downcast::<Self>() {
            return Ok(**complex);
        }
        match by_method(thread, value)? {
            Some(complex) => Ok(complex),
            None => Ok(Self(protocol::real(thread, value)?, 0.0)),
        }
    }
}

/// By `__complex__`, if the class has that.
fn by_method(thread: &mut Thread, value: &Value) -> PyResult<Option<Complex>> {
    if value.header().is_none() {
        return Ok(None);
    }
    let Some(result) = protocol::call_special(thread, value, intern!("__complex__"), &[])? else {
        return Ok(None);
    };
    let Some(complex) = result.downcast::<Complex>() else {
        let class = result.type_name();
        raise!(TypeError, "__complex__ returned non-complex (type {class})")
    };
    number::check_exact(thread, &result, "__complex__", Complex::class())?;
    Ok(Some(**complex))
}

/// `complex(value)`.
pub(super) fn from_one(thread: &mut Thread, value: &Value) -> PyResult<Complex> {
    if let Some(text) = value.downcast::<Str>() {
        return match text.to_str().and_then(parse) {
            Some(complex) => Ok(complex),
            None => raise!(ValueError, "complex() arg is a malformed string"),
        };
    }
    if let Some(complex) = by_method(thread, value)? {
        return Ok(complex);
    }
    match number::convert_to_float(thread, value)? {
        Some(real) => Ok(Complex(real, 0.0)),
        None => raise!(
            TypeError,
            "complex() argument must be a string or a number, not {}",
            value.type_name()
        ),
    }
}

/// `complex(real, imag)`. Either may itself be complex, though that is deprecated.
pub(super) fn from_parts(
    thread: &mut Thread,
    real: Option<&Value>,
    imag: Option<&Value>,
) -> PyResult<Complex> {
    let (a, b) = match real {
        Some(real) => {
            let converted = by_method(thread, real)?;
            part(thread, "real", real, converted)?
        }
        None => (0.0, None),
    };
    let Some(imag) = imag else {
        return Ok(Complex(a, b.unwrap_or(0.0)));
    };
    let converted = imag.downcast::<Complex>().map(|complex| **complex);
    let (c, d) = part(thread, "imag", imag, converted)?;
    Ok(Complex(d.map_or(a, |d| a - d), b.map_or(c, |b| c + b)))
}

/// An argument's real part, and its imaginary one if it has been converted to a complex number.
fn part(
    thread: &mut Thread,
    name: &str,
    value: &Value,
    converted: Option<Complex>,
) -> PyResult<(f64, Option<f64>)> {
    let complaint = || {
        let class = value.type_name();
        format!("complex() argument '{name}' must be a real number, not {class}")
    };
    if let Some(Complex(real, imaginary)) = converted {
        let is_real = value.class().defines(thread, intern!("__float__"))
            || protocol::has_index(thread, value);
        if value.is_a::<Complex>() || !is_real {
            Exc::DeprecationWarning.warn(thread, complaint())?;
        }
        return Ok((real, Some(imaginary)));
    }
    match number::convert_to_float(thread, value)? {
        Some(real) => Ok((real, None)),
        None => Err(Exc::TypeError.error(complaint())),
    }
}

fn parse(text: &str) -> Option<Complex> {
    let text = plain_numeral(text);
    let inside = text
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let text = inside.map_or(&*text, str::trim);
    let Some(text) = text.strip_suffix(['j', 'J']) else {
        return Some(Complex(Float::parse(text)?, 0.0));
    };
    if text.contains(char::is_whitespace) {
        return None;
    }

    // The imaginary part starts at the last sign that is not an exponent's.
    let mut signs = text.rmatch_indices(['+', '-']).map(|(at, _)| at);
    let split = signs.find(|&at| !text[..at].ends_with(['e', 'E']));
    let (real, imaginary) = text.split_at(split.unwrap_or(0));
    let real = if real.is_empty() {
        0.0
    } else {
        Float::parse(real)?
    };
    let imaginary = match imaginary {
        "" | "+" => 1.0,
        "-" => -1.0,
        _ => Float::parse(imaginary)?,
    };
    Some(Complex(real, imaginary))
}
