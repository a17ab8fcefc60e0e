//! Bytes that are no object's own, such as a mapped file's, as the source of a `memoryview`.

#![expect(unsafe_code, reason = "it reads and writes through a raw pointer")]

use std::ptr::NonNull;

use crate::prelude::*;

pub struct Foreign {
    bytes: NonNull<[u8]>,
    is_writable: bool,
    _keeper: Value,
}

class!(Foreign, "foreign_memory", [_keeper]);

impl Foreign {
    /// # Safety
    /// For as long as `keeper` lives, the bytes can be read, and written too if `is_writable`.
    pub unsafe fn view(
        thread: &mut Thread,
        bytes: NonNull<[u8]>,
        is_writable: bool,
        keeper: Value,
    ) -> PyResult<Ref<MemoryView>> {
        let source = Ref::new(Self {
            bytes,
            is_writable,
            _keeper: keeper,
        });
        MemoryView::of(thread, source.as_value())
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.is_writable
    }

    pub(crate) fn get<'a>(&'a self, _thread: &'a Thread) -> &'a [u8] {
        // SAFETY: the promise of `view`. Whatever writes them borrows the thread exclusively.
        unsafe { self.bytes.as_ref() }
    }

    /// `None` if they are only for reading.
    pub(crate) fn get_mut<'a>(&'a self, _thread: &'a mut Thread) -> Option<&'a mut [u8]> {
        // SAFETY: the promise of `view`. Whatever reads them borrows the thread.
        self.is_writable
            .then(|| unsafe { &mut *self.bytes.as_ptr() })
    }
}
