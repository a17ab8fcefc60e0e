//! The objects that hold bytes, and reading or writing any of them.

mod foreign;
mod layout;
mod packed;
mod storage;

use std::borrow::Cow;

pub use foreign::Foreign;
pub use layout::ItemsLayout;
pub use packed::Packed;
pub(crate) use storage::select_items;
pub use storage::{Lease, Storage};

use crate::FromArg;
use crate::heap::ensure_room;
use crate::prelude::*;

pub struct Bytes(pub Vec<u8>);

#[derive(Default)]
pub struct ByteArray(pub Storage);

/// An argument that is any bytes-like object. Those that could change are copied.
pub type Data<'a> = Cow<'a, [u8]>;

class!(Bytes = BYTES, "bytes", [], natives: &[AnyBytes::NATIVES, BytesOrder::NATIVES, Bytes::NATIVES],
    subclassable: true, weakly_referable: false);
class!(ByteArray, "bytearray", [], natives: &[AnyBytes::NATIVES, BytesOrder::NATIVES, ByteArray::NATIVES],
    subclassable: true, hashable: false, weakly_referable: false);

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Ref::new(Bytes(bytes)).into()
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

/// `count` zeros, or a `MemoryError`.
pub fn zeroed(count: usize) -> PyResult<Vec<u8>> {
    ensure_room(count)?;
    Ok(vec![0; count])
}

pub(crate) fn repeat_bytes(bytes: &[u8], times: i64) -> PyResult<Vec<u8>> {
    ensure_room(bytes.len().saturating_mul(times.max(0) as usize))?;
    Ok(bytes.repeat(times.max(0) as usize))
}

/// The bytes of anything but a view.
#[inline]
pub(super) fn own_bytes<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [u8]> {
    match value.downcast::<Bytes>() {
        Some(bytes) => Some(&bytes.0),
        None => match Storage::of(value) {
            Some(storage) => Some(storage.get(thread)),
            None => Some(value.downcast::<Foreign>()?.get(thread)),
        },
    }
}

/// The bytes of anything but a view, if they can be changed.
#[inline]
fn own_bytes_mut<'a>(thread: &'a mut Thread, value: &'a Value) -> Option<&'a mut [u8]> {
    match Storage::of(value) {
        Some(storage) => Some(storage.get_mut(thread)),
        None => value.downcast::<Foreign>()?.get_mut(thread),
    }
}

impl<'a> FromArg<'a> for Data<'a> {
    #[inline]
    fn from_arg(thread: &mut Thread, value: &'a Value, _function: &str) -> PyResult<Self> {
        if let Some(bytes) = value.downcast::<Bytes>() {
            return Ok(Data::Borrowed(&bytes.0));
        }
        let lender = buffer_of(thread, value)?;
        if lender
            .downcast::<MemoryView>()
            .is_some_and(|view| view.window.span().is_none())
        {
            raise!(
                BufferError,
                "memoryview: underlying buffer is not C-contiguous"
            );
        }
        Ok(Data::Owned(as_bytes(thread, &lender)?.into()))
    }
}

pub fn is_bytes_like(value: &Value) -> bool {
    value.is_a::<Bytes>() || Storage::of(value).is_some() || value.is_a::<MemoryView>()
}

#[inline]
pub fn as_bytes<'a>(thread: &'a Thread, value: &'a Value) -> PyResult<Data<'a>> {
    if let Some(bytes) = own_bytes(thread, value) {
        return Ok(bytes.into());
    }
    match value.downcast::<MemoryView>() {
        Some(view) => view.contents(thread),
        None => raise!(
            TypeError,
            "a bytes-like object is required, not '{}'",
            value.type_name()
        ),
    }
}

/// Lends the bytes of an object that can be written to. One with `__buffer__` is asked each time.
pub fn with_writable<R>(
    thread: &mut Thread,
    value: &Value,
    change: impl FnOnce(&mut [u8]) -> R,
) -> PyResult<R> {
    if let Some(bytes) = own_bytes_mut(thread, value) {
        return Ok(change(bytes));
    }
    if let Some(view) = value.downcast::<MemoryView>()
        && !view.window.is_read_only
        && let Some(span) = view.window.span()
        && let Some(bytes) = own_bytes_mut(thread, &view.open()?)
    {
        return Ok(change(&mut bytes[span]));
    }
    if !is_bytes_like(value) && has_buffer(thread, value) {
        let view = buffer_of(thread, value)?;
        return with_writable(thread, &view, change);
    }
    raise!(
        TypeError,
        "argument must be read-write bytes-like object, not {}",
        value.type_name()
    )
}
