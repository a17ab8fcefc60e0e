//! How much is read at a time.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

/// An integer. The parameter is a `Maybe<Size>`, since it may also be `None`.
#[derive(Clone, Copy)]
pub struct Size(pub i64);

impl FromArg<'_> for Size {
    #[inline]
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        if value.small_int().is_none() && !protocol::has_index(thread, value) {
            let kind = value.type_name();
            raise!(
                TypeError,
                "argument should be integer or None, not '{kind}'"
            );
        }
        protocol::index(thread, value).map(Self)
    }
}

pub const UNLIMITED: usize = usize::MAX;

/// `io.DEFAULT_BUFFER_SIZE`.
pub const BUFFER_SIZE: usize = 128 << 10;

/// How much to read at most. A size that is negative or left out sets no limit.
#[inline]
pub fn limit(size: Option<Size>) -> usize {
    match size {
        Some(Size(size @ 0..)) => size as usize,
        _ => UNLIMITED,
    }
}

/// How long the first line of `bytes` is, if it ends there or reaches the limit.
#[inline]
pub fn line_length(bytes: &[u8], limit: usize) -> Option<usize> {
    match memchr::memchr(b'\n', &bytes[..bytes.len().min(limit)]) {
        Some(at) => Some(at + 1),
        None if limit <= bytes.len() => Some(limit),
        None => None,
    }
}
