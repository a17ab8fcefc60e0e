//! Bytes-like objects, lent to the kernel without a copy while other threads run.
//!
//! A private `memoryview` keeps the bytes alive and in their place. Another thread may still
//! change them, so nothing outside `syscall` can see them, and nothing here does more than hand
//! their address to the kernel.

use std::borrow::Cow;
use std::marker::PhantomData;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

/// An argument that is any bytes-like object.
pub struct Readable(Pinned);

/// An argument that is a bytes-like object which can be written to.
pub struct Writable(Pinned);

struct Pinned {
    _keeper: Value,
    start: *mut u8,
    length: usize,
}

/// Part of a [`Readable`], which unlike the whole may be used without the global lock.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    start: *mut u8,
    length: usize,
    pinned: PhantomData<&'a [u8]>,
}

// SAFETY: a span has no value in it, and its bytes are pinned for as long as it lives.
unsafe impl Send for Span<'_> {}
// SAFETY: a span is never changed.
unsafe impl Sync for Span<'_> {}

/// Part of a [`Writable`], which unlike the whole may be used without the global lock.
#[derive(Clone, Copy)]
pub struct Room<'a>(Span<'a>);

impl Pinned {
    fn span(&self) -> Span<'_> {
        Span {
            start: self.start,
            length: self.length,
            pinned: PhantomData,
        }
    }
}

impl Readable {
    pub fn len(&self) -> usize {
        self.0.length
    }

    pub fn span(&self) -> Span<'_> {
        self.0.span()
    }
}

impl Writable {
    pub fn len(&self) -> usize {
        self.0.length
    }

    pub fn room(&self) -> Room<'_> {
        Room(self.0.span())
    }
}

/// An empty vector for `rustix::buffer::spare_capacity` to put at most `limit` bytes in.
pub fn with_room_for(limit: usize) -> PyResult<Vec<u8>> {
    minipy_vm::heap::ensure_room(limit)?;
    Ok(Vec::with_capacity(limit))
}

impl<'a> Span<'a> {
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    pub(super) fn iovec(self) -> libc::iovec {
        libc::iovec {
            iov_base: self.start.cast(),
            iov_len: self.length,
        }
    }

    /// What is left after the first `count` bytes.
    pub fn skip(self, count: usize) -> Self {
        let count = count.min(self.length);
        Self {
            start: self.start.wrapping_add(count),
            length: self.length - count,
            ..self
        }
    }

    pub(super) fn lend(self) -> &'a [u8] {
        // SAFETY: the bytes are pinned for `'a`, and only the kernel reads them.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

impl<'a> From<&'a mut [u8]> for Room<'a> {
    fn from(bytes: &'a mut [u8]) -> Self {
        Self(Span {
            start: bytes.as_mut_ptr(),
            length: bytes.len(),
            pinned: PhantomData,
        })
    }
}

impl<'a> Room<'a> {
    pub(super) fn iovec(self) -> libc::iovec {
        self.0.iovec()
    }

    /// The first `count` bytes, or all if there are fewer.
    pub fn take(self, count: usize) -> Self {
        let length = count.min(self.0.length);
        Self(Span { length, ..self.0 })
    }

    pub(super) fn lend(self) -> &'a mut [u8] {
        // SAFETY: the bytes are writable and pinned for `'a`, and only the kernel writes them.
        unsafe { std::slice::from_raw_parts_mut(self.0.start, self.0.length) }
    }
}

fn view_of(thread: &mut Thread, value: &Value) -> PyResult {
    let class = MemoryView::class().to_value();
    protocol::call(thread, &class, std::slice::from_ref(value))
}

impl FromArg<'_> for Readable {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let keeper = if value.downcast::<Bytes>().is_some() {
            value.clone()
        } else if has_buffer(thread, value) {
            view_of(thread, value)?
        } else {
            let found = value.type_name();
            raise!(TypeError, "a bytes-like object is required, not '{found}'");
        };

        let Cow::Borrowed(bytes) = as_bytes(thread, &keeper)? else {
            raise!(
                BufferError,
                "memoryview: underlying buffer is not C-contiguous"
            );
        };
        Ok(Self(Pinned {
            start: bytes.as_ptr().cast_mut(),
            length: bytes.len(),
            _keeper: keeper,
        }))
    }
}

impl FromArg<'_> for Writable {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        let refusal = || {
            let found = value.type_name();
            Exc::TypeError.error(format!(
                "{function}() argument must be read-write bytes-like object, not {found}"
            ))
        };
        if !has_buffer(thread, value) {
            return Err(refusal());
        }

        let keeper = view_of(thread, value)?;
        let place = with_writable(thread, &keeper, |bytes| (bytes.as_mut_ptr(), bytes.len()));
        let (start, length) = place.map_err(|_| refusal())?;
        Ok(Self(Pinned {
            _keeper: keeper,
            start,
            length,
        }))
    }
}
