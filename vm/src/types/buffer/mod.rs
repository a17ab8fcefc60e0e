//! The objects that hold bytes, and reading or writing any of them.

mod copying;
mod extent;
mod foreign;
mod items;
mod layout;
mod packed;
mod storage;

use std::borrow::Cow;
use std::cell::Cell;

pub(crate) use copying::{joined_bytes, piece_size, push_bytes};
pub use extent::Extent;
pub use foreign::Foreign;
pub(crate) use items::{reverse_items, select_items, swap_bytes};
pub use layout::ItemsLayout;
pub use packed::Packed;
pub use storage::{Lease, Storage};

use crate::FromArg;
use crate::heap::ensure_room;
use crate::prelude::*;

/// The bytes, and their hash, which is zero until computed.
pub struct Bytes(pub Vec<u8>, Cell<u64>);

#[derive(Default)]
pub struct ByteArray(pub Storage);

/// An argument that is any bytes-like object. Those that could change are copied.
pub type Data<'a> = Cow<'a, [u8]>;

class!(Bytes = BYTES, "bytes", [], natives: &[AnyBytes::NATIVES, BytesOrder::NATIVES, Bytes::NATIVES],
    subclassable: true, weakly_referable: false);
class!(ByteArray, "bytearray", [], natives: &[AnyBytes::NATIVES, BytesOrder::NATIVES, ByteArray::NATIVES],
    subclassable: true, hashable: false, weakly_referable: false);

impl Bytes {
    #[inline]
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(bytes, Cell::new(0))
    }

    #[inline]
    pub fn hash(&self) -> u64 {
        if self.1.get() == 0 {
            self.1.set(protocol::bytes_hash(&self.0));
        }
        self.1.get()
    }

    /// The vector of a `bytes` object that the caller is about to drop. It is copied only if something
    /// else refers to the object.
    pub fn take_vector(bytes: &mut Value) -> PyResult<Vec<u8>> {
        match bytes.unique::<Self>() {
            Some(only) => Ok(std::mem::take(&mut only.0)),
            None => copy_bytes(&bytes.downcast::<Self>().expect("it is bytes").0),
        }
    }
}

impl From<Vec<u8>> for Value {
    #[inline]
    fn from(bytes: Vec<u8>) -> Self {
        Ref::new(Bytes::new(bytes)).into()
    }
}

impl From<&[u8]> for Value {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

/// `count` zeros, or a `MemoryError`.
pub fn zeroed(count: usize) -> PyResult<Vec<u8>> {
    ensure_room(count)?;
    Ok(vec![0; count])
}

/// A copy, or a `MemoryError`.
#[inline]
pub fn copy_bytes(bytes: &[u8]) -> PyResult<Vec<u8>> {
    ensure_room(bytes.len())?;
    Ok(bytes.to_vec())
}

pub(crate) fn repeat_bytes(bytes: &[u8], times: i64) -> PyResult<Vec<u8>> {
    let times = times.max(0) as usize;
    ensure_room(bytes.len().saturating_mul(times))?;
    Ok(repeated(bytes, times))
}

/// The caller has made sure of the room.
pub(crate) fn repeated(bytes: &[u8], times: usize) -> Vec<u8> {
    /// Copying from a stretch of this size reads nothing but the cache.
    const STRETCH: usize = 16 << 10;

    if let [only] = *bytes {
        return vec![only; times];
    }
    let size = bytes.len() * times;
    let mut output = Vec::with_capacity(size);
    output.extend_from_slice(&bytes[..bytes.len().min(size)]);
    let mut stretch = bytes.len();
    while output.len() < size {
        if stretch < STRETCH {
            stretch = output.len();
        }
        output.extend_from_within(..stretch.min(size - output.len()));
    }
    output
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
        Ok(Data::Owned(copy_bytes(&as_bytes(thread, &lender)?)?))
    }
}

#[inline]
pub fn is_bytes_like(value: &Value) -> bool {
    value.is_a::<Bytes>() || Storage::of(value).is_some() || value.is_a::<MemoryView>()
}

#[inline(always)]
pub fn as_bytes<'a>(thread: &'a Thread, value: &'a Value) -> PyResult<Data<'a>> {
    match own_bytes(thread, value) {
        Some(bytes) => Ok(bytes.into()),
        None => viewed_bytes(thread, value),
    }
}

fn viewed_bytes<'a>(thread: &'a Thread, value: &'a Value) -> PyResult<Data<'a>> {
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

/// The items of a `bytes`, a `bytearray`, an `array` or a flat view without gaps, of a built-in class.
#[inline(always)]
pub(crate) fn packed_items<'a>(thread: &'a Thread, value: &'a Value) -> Option<(&'a [u8], Packed)> {
    if let Some(bytes) = value.exact::<Bytes>() {
        return Some((&bytes.0, Packed::BYTE));
    }
    if !value.class().is_built_in {
        return None;
    }
    if let Some(bytes) = value.downcast::<ByteArray>() {
        Some((bytes.0.get(thread), Packed::BYTE))
    } else if let Some(array) = value.downcast::<Array>() {
        Some((array.storage.get(thread), array.format))
    } else {
        value.downcast::<MemoryView>()?.flat_items(thread)
    }
}
