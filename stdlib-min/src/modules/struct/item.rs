//! One item of a struct, as a value and as bytes.

use minipy_vm::prelude::*;

use super::error::error;

#[derive(Clone, Copy)]
pub enum Item {
    Scalar(Packed),
    /// Two floats of this format.
    Complex(Packed),
    /// So many bytes.
    Bytes(usize),
    /// So many bytes, of which the first is the length.
    Pascal(usize),
}

impl Item {
    pub fn size(self) -> usize {
        match self {
            Self::Scalar(format) => format.size,
            Self::Complex(part) => 2 * part.size,
            Self::Bytes(size) | Self::Pascal(size) => size,
        }
    }

    /// Converts the value, which may run Python code, and then hands its bytes to `store`. They may be
    /// fewer than the item's size, and leave the rest as it is.
    #[inline]
    pub fn pack(
        self,
        thread: &mut Thread,
        value: &Value,
        store: impl FnOnce(&mut Thread, &[u8]) -> PyResult<()>,
    ) -> PyResult<()> {
        let bytes = match self {
            Self::Scalar(format) => {
                let word = pack_scalar(thread, format, value)?;
                return store(thread, &word[..format.size]);
            }
            Self::Complex(part) => pack_complex(thread, part, value)?,
            Self::Bytes(size) => leading_bytes(thread, value, size, 's')?,
            Self::Pascal(size) => {
                let mut bytes = leading_bytes(thread, value, size.saturating_sub(1), 'p')?;
                if size > 0 {
                    bytes.insert(0, u8::try_from(bytes.len()).unwrap_or(u8::MAX));
                }
                bytes
            }
        };
        store(thread, &bytes)
    }

    /// `bytes` has the item's size.
    #[inline]
    pub fn unpack(self, bytes: &[u8]) -> PyResult {
        match (self, bytes) {
            (Self::Scalar(format), _) => format.unpack(bytes),
            (Self::Complex(part), _) => {
                let (real, imaginary) = bytes.split_at(part.size);
                let real = part.unpack(real)?.as_float().unwrap_or_default();
                let imaginary = part.unpack(imaginary)?.as_float().unwrap_or_default();
                Ok(Ref::new(Complex(real, imaginary)).into())
            }
            (Self::Pascal(_), [length, text @ ..]) => {
                Ok(text[..text.len().min(usize::from(*length))].into())
            }
            (Self::Bytes(_) | Self::Pascal(_), _) => Ok(bytes.into()),
        }
    }
}

fn leading_bytes(thread: &Thread, value: &Value, most: usize, code: char) -> PyResult<Vec<u8>> {
    if value.downcast::<Bytes>().is_none() && value.downcast::<ByteArray>().is_none() {
        let message = format!("argument for '{code}' must be a bytes object");
        return Err(error(message));
    }
    let bytes = as_bytes(thread, value)?;
    Ok(bytes[..bytes.len().min(most)].to_vec())
}

#[inline]
fn pack_scalar(thread: &mut Thread, format: Packed, value: &Value) -> PyResult<[u8; 8]> {
    if format.is_float() {
        return pack_float(thread, format, value);
    }
    format
        .pack(thread, value)
        .map_err(|failure| reworded(thread, format, value, failure))
}

/// What `struct` says where `array` and `memoryview` raise their own errors.
#[cold]
fn reworded(thread: &Thread, format: Packed, value: &Value, failure: PyErr) -> PyErr {
    match format.code {
        b'?' => failure,
        b'c' => error("char format requires a bytes object of length 1"),
        _ if !protocol::has_index(thread, value) => error("required argument is not an integer"),
        _ if failure.is(Exc::OverflowError) => error(failure.0.carried()),
        _ => failure,
    }
}

fn pack_float(thread: &mut Thread, format: Packed, value: &Value) -> PyResult<[u8; 8]> {
    let Ok(float) = protocol::real(thread, value) else {
        return Err(error("required argument is not a float"));
    };
    let word = format.pack(thread, &float.into())?;

    let is_narrow = format.size < size_of::<f64>();
    if is_narrow
        && float.is_finite()
        && let Some(stored) = format.unpack(&word)?.as_float()
        && stored.is_infinite()
    {
        let code = char::from(format.code);
        raise!(OverflowError, "float too large to pack with {code} format");
    }
    Ok(word)
}

fn pack_complex(thread: &mut Thread, part: Packed, value: &Value) -> PyResult<Vec<u8>> {
    let number = protocol::call(
        thread,
        &Complex::class().view(),
        std::slice::from_ref(value),
    );
    let number = number.ok().filter(|_| value.downcast::<Str>().is_none());
    let Some(number) = number.as_ref().and_then(Value::downcast::<Complex>) else {
        return Err(error("required argument is not a complex"));
    };

    let mut bytes = Vec::new();
    for float in [number.0, number.1] {
        bytes.extend(&part.pack(thread, &float.into())?[..part.size]);
    }
    Ok(bytes)
}
