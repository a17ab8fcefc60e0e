//! Pages that are mapped into memory until this is dropped.
//!
//! As in CPython, another process may change a shared file under the mapping, or cut it short.

#![expect(unsafe_code, reason = "it owns the pages")]

use std::cell::Cell;
use std::ffi::c_void;
use std::io::{Error, Result};
use std::ops::Range;
use std::ptr::{NonNull, null_mut};

use minipy_vm::prelude::*;

pub struct Mapping {
    bytes: Cell<NonNull<[u8]>>,
    protection: i32,
}

class!(Mapping, "mmap.mapping", []);

fn mapped(start: *mut c_void, length: usize) -> Result<NonNull<[u8]>> {
    match NonNull::new(start) {
        Some(start) if start.as_ptr() != libc::MAP_FAILED => {
            Ok(NonNull::slice_from_raw_parts(start.cast(), length))
        }
        _ => Err(Error::last_os_error()),
    }
}

fn checked(status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::last_os_error()),
    }
}

impl Mapping {
    pub fn new(length: usize, protection: i32, flags: i32, file: i32, offset: i64) -> Result<Self> {
        let flags = flags & !libc::MAP_FIXED;
        // SAFETY: without `MAP_FIXED`, the system chooses pages that nothing uses.
        let start = unsafe { libc::mmap(null_mut(), length, protection, flags, file, offset) };
        let bytes = Cell::new(mapped(start, length)?);
        Ok(Self { bytes, protection })
    }

    pub fn len(&self) -> usize {
        self.bytes.get().len()
    }

    fn at(&self, offset: usize) -> *mut c_void {
        self.bytes
            .get()
            .as_ptr()
            .cast::<u8>()
            .wrapping_add(offset)
            .cast()
    }

    pub fn is_writable(&self) -> bool {
        self.protection & libc::PROT_WRITE != 0
    }

    /// On x86-64, a page that can be written can be read.
    fn check_readable(&self) -> PyResult<()> {
        if self.protection & (libc::PROT_READ | libc::PROT_WRITE) == 0 {
            raise!(TypeError, "mmap can't read an unreadable memory map.");
        }
        Ok(())
    }

    pub fn check_writable(&self) -> PyResult<()> {
        if !self.is_writable() {
            raise!(TypeError, "mmap can't modify a readonly memory map.");
        }
        Ok(())
    }

    pub fn get<'a>(&'a self, _thread: &'a Thread) -> PyResult<&'a [u8]> {
        self.check_readable()?;
        // SAFETY: they are mapped for reading. Whatever writes them borrows the thread exclusively.
        Ok(unsafe { self.bytes.get().as_ref() })
    }

    pub fn get_mut<'a>(&'a self, _thread: &'a mut Thread) -> PyResult<&'a mut [u8]> {
        self.check_writable()?;
        // SAFETY: they are mapped for writing. Whatever reads them borrows the thread.
        Ok(unsafe { &mut *self.bytes.get().as_ptr() })
    }

    /// A view, which holds a reference to the mapping.
    pub fn lend(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Ref<MemoryView>> {
        this.check_readable()?;
        // SAFETY: the pages stay until the mapping dies, and `resize` refuses while it is lent.
        unsafe { Foreign::view(thread, this.bytes.get(), this.is_writable(), this.into()) }
    }

    /// Whether anything but the caller's one reference holds it.
    pub fn is_lent(this: &Obj<Self>) -> bool {
        this.view().reference_count() != Some(1)
    }

    pub fn resize(this: &Obj<Self>, _thread: &mut Thread, length: usize) -> Result<()> {
        assert!(!Self::is_lent(this));
        // SAFETY: there is no view of the pages, and no borrow, which would borrow the thread.
        let start = unsafe { libc::mremap(this.at(0), this.len(), length, libc::MREMAP_MAYMOVE) };
        this.bytes.set(mapped(start, length)?);
        Ok(())
    }

    pub fn flush(&self, span: Range<usize>) -> Result<()> {
        // SAFETY: it changes no memory.
        checked(unsafe { libc::msync(self.at(span.start), span.len(), libc::MS_SYNC) })
    }

    pub fn advise(&self, _thread: &mut Thread, span: Range<usize>, advice: i32) -> Result<()> {
        assert!(span.end <= self.len());
        // SAFETY: it may change only this mapping's pages, which nothing is borrowing.
        checked(unsafe { libc::madvise(self.at(span.start), span.len(), advice) })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every borrow and view of the pages has ended, since each holds the mapping.
        unsafe { libc::munmap(self.at(0), self.len()) };
    }
}
