//! The methods that only `bytearray` has.

use super::compare::warn_of_mixing;
use super::convert::{self, Source, buffer_of, copy_buffer, has_buffer, to_byte};
use super::layout;
use crate::codec;
use crate::prelude::*;
use crate::types::sequence::item_index;

/// The first pickle protocol that has `bytes`.
const PROTOCOL_WITH_BYTES: i32 = 3;

impl ByteArray {
    fn replace(&self, thread: &mut Thread, start: i64, stop: i64, new: &[u8]) -> PyResult<()> {
        let bounds = Bounds {
            start: Some(start),
            stop: Some(stop),
            step: 1,
        };
        self.0.splice(thread, bounds, 1, new, "bytes")
    }

    /// Adding nothing is allowed even while there are views.
    fn push_all(&self, thread: &mut Thread, more: &[u8]) -> PyResult<()> {
        if more.is_empty() {
            return Ok(());
        }
        self.0.append(thread, more)
    }

    fn position(&self, thread: &Thread, index: i64) -> PyResult<usize> {
        let position = protocol::position(index, self.0.get(thread).len());
        position.ok_or_else(|| Exc::IndexError.error("bytearray index out of range"))
    }

    /// Fills an empty array from a buffer, or with each item of an iterable as that comes.
    fn fill(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        if let Some(bytes) = convert::plain_bytes(thread, source) {
            return self.adopt(thread, bytes);
        }
        if has_buffer(thread, source) {
            let bytes = copy_buffer(thread, source)?;
            return self.adopt(thread, bytes);
        }
        let iterator = convert::iterate(thread, source, || {
            text!(
                "cannot convert '{}' object to bytearray",
                source.type_name()
            )
        })?;
        convert::each_byte(thread, &iterator, "byte", |thread, byte| {
            self.0.append(thread, &[byte])
        })
    }

    fn adopt(&self, thread: &mut Thread, bytes: Vec<u8>) -> PyResult<()> {
        if !bytes.is_empty() {
            *self.0.resizable(thread)? = bytes;
        }
        Ok(())
    }

    fn set_slice(&self, thread: &mut Thread, slice: &Slice, value: &Value) -> PyResult<()> {
        let mut bounds = slice.bounds(thread)?;
        let lender = if has_buffer(thread, value) {
            buffer_of(thread, value)?
        } else if protocol::number::is_real(value) || value.downcast::<Str>().is_some() {
            raise!(
                TypeError,
                "can assign only bytes, buffers, or iterables of ints in range(0, 256)"
            );
        } else {
            protocol::call(thread, &Self::class().view(), std::slice::from_ref(value))?
        };
        // CPython starts over with a new array, unless it was given another.
        if value
            .downcast::<Self>()
            .is_none_or(|given| std::ptr::eq(&**given, self))
        {
            bounds = slice.bounds(thread)?;
        }
        let new = Extent::of(thread, &lender)?;
        drop(lender);
        self.0.splice_from(thread, bounds, 1, &new, "bytes")
    }
}

#[natives]
impl ByteArray {
    /// Make an empty bytearray, for __init__ to fill.
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Fill the array from a buffer, an iterable of integers, a string and its encoding, or a size.
    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Self,
        source: Option<&Value>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult<()> {
        if !this.0.get(thread).is_empty() {
            this.clear(thread)?;
        }
        let arguments = Source {
            object: source,
            encoding,
            errors,
        };
        match (arguments.described_bytes(thread)?, source) {
            (None, Some(source)) => this.fill(thread, source),
            (described, _) => this.adopt(thread, described.unwrap_or_default()),
        }
    }

    /// Return an expression that would make this array.
    fn __repr__(thread: &Thread, this: &Obj<Self>) -> TextBuf {
        let literal = layout::literal(this.0.get(thread), true);
        text!("{}({literal})", this.own_class().name())
    }

    /// Return the repr. To get the text that bytes stand for, decode them.
    fn __str__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        warn_of_mixing(thread, "str() on a bytearray instance")?;
        Ok(Self::__repr__(thread, this))
    }

    /// Set the byte at an index, or replace a slice.
    #[leaf]
    pub(crate) fn __setitem__(
        &self,
        thread: &mut Thread,
        key: &Value,
        value: &Value,
    ) -> PyResult<()> {
        if let Some(slice) = key.exact::<Slice>() {
            return self.set_slice(thread, slice, value);
        }
        let index = item_index(thread, "bytearray", key)?;
        let byte = to_byte(thread, value)?;
        let position = self.position(thread, index)?;
        self.0.get_mut(thread)[position] = byte;
        Ok(())
    }

    /// Delete the byte at an index, or a slice.
    #[leaf]
    pub(crate) fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        if let Some(slice) = key.exact::<Slice>() {
            let bounds = slice.bounds(thread)?;
            return self.0.splice(thread, bounds, 1, &[], "bytes");
        }
        let index = item_index(thread, "bytearray", key)?;
        let position = self.position(thread, index)?;
        self.0.remove(thread, position..position + 1)
    }

    /// Add the bytes of a buffer at the end, and return the array.
    pub(crate) fn __iadd__(thread: &mut Thread, this: &Obj<Self>, more: &Value) -> PyResult {
        if !has_buffer(thread, more) {
            raise!(
                TypeError,
                "can't concat {} to {}",
                more.type_name(),
                this.view().type_name()
            );
        }
        this.extend(thread, more)?;
        Ok(this.into())
    }

    /// Repeat the bytes in place, and return the array.
    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        let repeated = repeat_bytes(this.0.get(thread), times)?;
        this.replace(thread, 0, i64::MAX, &repeated)?;
        Ok(this.into())
    }

    /// Release a view that __buffer__ gave.
    fn __release_buffer__(thread: &mut Thread, _this: &Self, view: &Obj<MemoryView>) -> PyResult {
        protocol::call_method(thread, &view.view(), intern!("release"), &[])
    }

    /// Return how many bytes it takes to hold the array and a terminator.
    fn __alloc__(&self, thread: &Thread) -> usize {
        let length = self.0.get(thread).len();
        length + usize::from(length > 0)
    }

    /// Return what pickle needs to make the array again, under an old protocol.
    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        Self::__reduce_ex__(thread, this, None)
    }

    /// Return what pickle needs to make the array again.
    #[defaults = "proto=0"]
    fn __reduce_ex__(thread: &mut Thread, this: &Obj<Self>, proto: Option<i32>) -> PyResult {
        let state = protocol::call_method(thread, &this.view(), intern!("__getstate__"), &[])?;
        let arguments: Value = match this.0.get(thread) {
            [] => Tuple::new([Value::NONE; 0]).into(),
            bytes if proto >= Some(PROTOCOL_WITH_BYTES) => (bytes,).into(),
            bytes => (codec::from_latin1(bytes), "latin-1").into(),
        };
        Ok((this.own_class(), arguments, state).into())
    }

    /// Add one byte at the end.
    #[leaf]
    fn append(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let byte = to_byte(thread, item)?;
        self.0.append(thread, &[byte])
    }

    /// Add all the bytes of a buffer or an iterable at the end. If one is wrong, add none.
    fn extend(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        if let Some(bytes) = iterable.downcast::<Bytes>() {
            return self.push_all(thread, &bytes.0);
        }
        if is_bytes_like(iterable) {
            let more = Extent::of(thread, iterable)?;
            return self
                .0
                .splice_from(thread, Bounds::gap_at(i64::MAX), 1, &more, "bytes");
        }
        let more = if let Some(bytes) = convert::plain_bytes(thread, iterable) {
            bytes
        } else if has_buffer(thread, iterable) {
            copy_buffer(thread, iterable)?
        } else if iterable.downcast::<Str>().is_some_and(|it| !it.is_empty()) {
            raise!(TypeError, "expected iterable of integers; got: 'str'");
        } else {
            let iterator = convert::iterate(thread, iterable, || {
                text!("can't extend bytearray with {}", iterable.type_name())
            })?;
            convert::drain(thread, iterable, &iterator, "byte")?
        };
        self.push_all(thread, &more)
    }

    /// Put one byte before an index.
    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        let byte = to_byte(thread, item)?;
        self.replace(thread, index, index, &[byte])
    }

    /// Take out and return the byte at an index, or else the last.
    #[leaf]
    #[defaults = "index=-1"]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult<usize> {
        let length = self.0.get(thread).len();
        match protocol::position(index.unwrap_or(-1), length) {
            Some(position) => {
                let byte = self.0.get(thread)[position];
                self.0.remove(thread, position..position + 1)?;
                Ok(byte.into())
            }
            None if length == 0 => raise!(IndexError, "pop from empty bytearray"),
            None => raise!(IndexError, "pop index out of range"),
        }
    }

    /// Take out the first byte that has this value.
    fn remove(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let byte = to_byte(thread, value)?;
        let Some(position) = memchr::memchr(byte, self.0.get(thread)) else {
            raise!(ValueError, "value not found in bytearray");
        };
        self.0.remove(thread, position..position + 1)
    }

    /// Cut the array to this size, or pad it with zeros.
    fn resize(&self, thread: &mut Thread, size: i64) -> PyResult<()> {
        if size < 0 {
            raise!(ValueError, "Can only resize to positive sizes, got {size}");
        }
        let added = zeroed((size as usize).saturating_sub(self.0.get(thread).len()))?;
        self.replace(thread, size, i64::MAX, &added)
    }

    /// Take out all the bytes.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.resize(thread, 0)
    }

    /// Reverse the bytes in place.
    fn reverse(&self, thread: &mut Thread) {
        reverse_items(self.0.get_mut(thread), 1);
    }

    /// Return a new bytearray with the same bytes.
    fn copy(&self, thread: &Thread) -> PyResult<Ref<Self>> {
        let bytes = copy_bytes(self.0.get(thread))?;
        Ok(Ref::new(Self(Storage::new(bytes))))
    }
}
