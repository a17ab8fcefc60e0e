//! The methods that only `bytearray` has.

use super::bytes::{from_object, gather, to_byte};
use super::sequence::item_index;
use crate::prelude::*;

impl ByteArray {
    fn replace(&self, thread: &mut Thread, start: i64, stop: i64, new: &[u8]) -> PyResult<()> {
        self.0
            .splice(thread, Bounds(Some(start), Some(stop), 1), 1, new, "bytes")
    }
}

#[natives]
impl ByteArray {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Self,
        source: Option<&Value>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult<()> {
        let bytes = gather(thread, "bytearray", source, encoding, errors)?;
        this.0.resizable(thread).map(|own| *own = bytes)
    }

    #[leaf]
    pub(crate) fn __setitem__(
        &self,
        thread: &mut Thread,
        key: &Value,
        value: &Value,
    ) -> PyResult<()> {
        if let Some(slice) = key.exact::<Slice>() {
            if protocol::number::is_real(value) || value.downcast::<Str>().is_some() {
                raise!(
                    TypeError,
                    "can assign only bytes, buffers, or iterables of ints in range(0, 256)"
                );
            }
            let (bounds, new) = (
                slice.bounds(thread)?,
                from_object(thread, "bytearray", value)?,
            );
            return self.0.splice(thread, bounds, 1, &new, "bytes");
        }
        let (index, byte, bytes) = (
            item_index(thread, "bytearray", key)?,
            to_byte(thread, value, "byte")?,
            self.0.get_mut(thread),
        );
        protocol::position(index, bytes.len())
            .map(|position| bytes[position] = byte)
            .ok_or_else(|| Exc::IndexError.error("bytearray index out of range"))
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        match key.exact::<Slice>() {
            Some(slice) => slice
                .bounds(thread)
                .and_then(|bounds| self.0.splice(thread, bounds, 1, &[], "bytes")),
            None => item_index(thread, "bytearray", key)
                .and_then(|index| self.pop(thread, Some(index)))
                .map(drop),
        }
    }

    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, more: &Value) -> PyResult {
        if !is_bytes_like(more) {
            raise!(TypeError, "can't concat {} to bytearray", more.type_name());
        }
        this.extend(thread, more).map(|()| this.into())
    }

    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        repeat_bytes(this.0.get(thread), times)
            .and_then(|bytes| this.replace(thread, 0, i64::MAX, &bytes))
            .map(|()| this.into())
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let state = protocol::call_method(thread, &this.view(), intern!("__getstate__"), &[])?;
        Ok((this.view().class(), (this.0.get(thread),), state).into())
    }

    #[leaf]
    fn append(&self, thread: &mut Thread, byte: &Value) -> PyResult<()> {
        let byte = to_byte(thread, byte, "byte")?;
        self.0.append(thread, &[byte])
    }

    fn extend(&self, thread: &mut Thread, more: &Value) -> PyResult<()> {
        from_object(thread, "bytearray", more)
            .and_then(|more| self.replace(thread, i64::MAX, i64::MAX, &more))
    }

    fn insert(&self, thread: &mut Thread, index: i64, byte: &Value) -> PyResult<()> {
        to_byte(thread, byte, "byte").and_then(|byte| self.replace(thread, index, index, &[byte]))
    }

    #[leaf]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult<usize> {
        match protocol::position(index.unwrap_or(-1), self.0.get(thread).len()) {
            Some(position) => Ok(self.0.resizable(thread)?.remove(position).into()),
            None if self.0.get(thread).is_empty() => raise!(IndexError, "pop from empty bytearray"),
            None => raise!(IndexError, "pop index out of range"),
        }
    }

    fn remove(&self, thread: &mut Thread, byte: &Value) -> PyResult<()> {
        let Some(at) = memchr::memchr(to_byte(thread, byte, "byte")?, self.0.get(thread)) else {
            raise!(ValueError, "value not found in bytearray")
        };
        self.pop(thread, Some(at as i64)).map(drop)
    }

    fn resize(&self, thread: &mut Thread, size: i64) -> PyResult<()> {
        if size < 0 {
            raise!(ValueError, "Can only resize to positive sizes, got {size}");
        }
        let added = zeroed((size as usize).saturating_sub(self.0.get(thread).len()))?;
        self.replace(thread, size, i64::MAX, &added)
    }

    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.resize(thread, 0)
    }
    fn reverse(&self, thread: &mut Thread) {
        self.0.get_mut(thread).reverse();
    }
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        Ref::new(Self(Storage::new(self.0.get(thread).into())))
    }
}
