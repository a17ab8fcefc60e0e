//! Getting bytes out of other objects.

use crate::codec;
use crate::prelude::*;

/// Whether it can lend bytes, as a built-in type or by a `__buffer__` method.
#[inline]
pub fn has_buffer(thread: &Thread, value: &Value) -> bool {
    is_bytes_like(value)
        || value
            .class()
            .lookup(thread, intern!("__buffer__"))
            .is_some()
}

/// Something that [`as_bytes`] can read: the object itself, or the view that its `__buffer__` gives.
#[inline]
pub fn buffer_of(thread: &mut Thread, value: &Value) -> PyResult {
    if is_bytes_like(value) {
        return Ok(value.clone());
    }
    if !has_buffer(thread, value) {
        raise!(
            TypeError,
            "a bytes-like object is required, not '{}'",
            value.type_name()
        );
    }
    Ok(MemoryView::of(thread, value)?.into())
}

pub(super) fn copy_buffer(thread: &mut Thread, value: &Value) -> PyResult<Vec<u8>> {
    let lender = buffer_of(thread, value)?;
    match as_bytes(thread, &lender)? {
        Data::Borrowed(bytes) => copy_bytes(bytes),
        Data::Owned(gathered) => Ok(gathered),
    }
}

/// The result of `__bytes__`, if there is such a method.
pub fn own_conversion_to_bytes(thread: &mut Thread, value: &Value) -> PyResult<Option<Value>> {
    let converted = protocol::call_special(thread, value, intern!("__bytes__"), &[])?;
    if let Some(converted) = &converted
        && converted.downcast::<Bytes>().is_none()
    {
        raise!(
            TypeError,
            "__bytes__ returned non-bytes (type {})",
            converted.type_name()
        );
    }
    Ok(converted)
}

/// `noun` is what the message calls it.
#[inline]
fn checked_byte(thread: &mut Thread, value: &Value, noun: &str) -> PyResult<u8> {
    let byte = match value.small_int() {
        Some(int) => int.try_into().ok(),
        None => protocol::number::to_integer(thread, value)?.try_into().ok(),
    };
    match byte {
        Some(byte) => Ok(byte),
        None => raise!(ValueError, "{noun} must be in range(0, 256)"),
    }
}

#[inline]
pub(super) fn to_byte(thread: &mut Thread, value: &Value) -> PyResult<u8> {
    checked_byte(thread, value, "byte")
}

/// The bytes of a list or a tuple that holds nothing else, which no Python code can watch being read.
pub(super) fn plain_bytes(thread: &Thread, source: &Value) -> Option<Vec<u8>> {
    let items = protocol::plain_items(thread, source)?;
    // The loop has no branch, so that it is done many items at a time.
    let mut are_bytes = true;
    let byte = |item: &Value| {
        let int = item.small_int().unwrap_or(-1);
        are_bytes &= u8::try_from(int).is_ok();
        int as u8
    };
    let bytes = items.iter().map(byte).collect();
    are_bytes.then_some(bytes)
}

/// `iter(source)`, with `complaint` for an object that has no items.
pub(super) fn iterate(
    thread: &mut Thread,
    source: &Value,
    complaint: impl FnOnce() -> TextBuf,
) -> PyResult {
    match protocol::iter(thread, source) {
        Err(error) if error.is(Exc::TypeError) => Err(Exc::TypeError.error(complaint())),
        iterator => iterator,
    }
}

/// Calls `visit` with each item of an iterator, as a byte, before taking the next.
pub(super) fn each_byte(
    thread: &mut Thread,
    iterator: &Value,
    noun: &str,
    mut visit: impl FnMut(&mut Thread, u8) -> PyResult<()>,
) -> PyResult<()> {
    while let Some(item) = protocol::next(thread, iterator)? {
        let byte = checked_byte(thread, &item, noun)?;
        visit(thread, byte)?;
        if crate::runtime::poll::is_pending() {
            crate::runtime::poll::service(thread)?;
        }
    }
    Ok(())
}

/// All that is left of an iterator over `source`, which is first asked how long it is.
pub(super) fn drain(
    thread: &mut Thread,
    source: &Value,
    iterator: &Value,
    noun: &str,
) -> PyResult<Vec<u8>> {
    // A leaf call that failed halfway could not give back what it had taken.
    if iterator.is(source) {
        thread.leave_leaf()?;
    }
    let mut bytes = Vec::new();
    bytes.try_reserve(protocol::length_hint(thread, source, 0)?)?;
    each_byte(thread, iterator, noun, |_, byte| {
        bytes.try_reserve(1)?;
        bytes.push(byte);
        Ok(())
    })?;
    Ok(bytes)
}

/// The bytes of a buffer, or of an iterable of integers.
pub fn bytes_from_object(thread: &mut Thread, source: &Value) -> PyResult<Vec<u8>> {
    if let Some(bytes) = plain_bytes(thread, source) {
        return Ok(bytes);
    }
    if has_buffer(thread, source) {
        return copy_buffer(thread, source);
    }
    let complaint = || text!("cannot convert '{}' object to bytes", source.type_name());
    if source.downcast::<Str>().is_some() {
        return Err(Exc::TypeError.error(complaint()));
    }
    let iterator = iterate(thread, source, complaint)?;
    drain(thread, source, &iterator, "bytes")
}

/// The arguments of `bytes()` and `bytearray()`.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub object: Option<&'a Value>,
    pub encoding: Option<&'a str>,
    pub errors: Option<&'a str>,
}

impl Source<'_> {
    /// The bytes, if the object is a string, a count or absent.
    pub fn described_bytes(self, thread: &mut Thread) -> PyResult<Option<Vec<u8>>> {
        if let Some(text) = self.object.and_then(Value::downcast::<Str>) {
            if self.encoding.is_none() {
                raise!(TypeError, "string argument without an encoding");
            }
            return codec::encode(thread, text, self.encoding, self.errors).map(Some);
        }
        if self.encoding.is_some() {
            raise!(TypeError, "encoding without a string argument");
        }
        if self.errors.is_some() {
            raise!(TypeError, "errors without a string argument");
        }

        let Some(object) = self.object else {
            return Ok(Some(Vec::new()));
        };
        if !protocol::has_index(thread, object) {
            return Ok(None);
        }
        match count(thread, object) {
            Ok(count @ 0..) => zeroed(count as usize).map(Some),
            Ok(_) => raise!(ValueError, "negative count"),
            // An array of numbers may have an `__index__` that works only when it has one item.
            Err(error) if error.is(Exc::TypeError) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// A size, or how often to repeat something.
pub(super) fn count(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    if let Some(small) = value.small_int() {
        return Ok(small);
    }
    match protocol::number::to_integer(thread, value)?.try_into() {
        Ok(count) => Ok(count),
        Err(_) => raise!(
            OverflowError,
            "cannot fit '{}' into an index-sized integer",
            value.type_name()
        ),
    }
}
