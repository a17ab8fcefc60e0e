//! File descriptors as Python has them: numbers that the program opens and closes as it likes.

use std::os::fd::{AsFd, BorrowedFd, IntoRawFd, OwnedFd};

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::{Readable, Writable, call, checked};

/// Any number is allowed. The kernel answers `EBADF` to one that is not open.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fd(pub i32);

impl Fd {
    /// What a relative path starts from when no folder is given.
    pub const CURRENT_FOLDER: Self = Self(libc::AT_FDCWD);

    pub fn borrowed(self) -> BorrowedFd<'static> {
        if self.0 < 0 && self != Self::CURRENT_FOLDER {
            // `rustix` takes only this one of the numbers that are never open.
            return rustix::fs::ABS;
        }
        // SAFETY: the number is not -1, and only the kernel is given it. No memory depends on
        // which file a descriptor names.
        unsafe { BorrowedFd::borrow_raw(self.0) }
    }

    /// Linux frees the number even if a signal interrupts this, so it is never tried again.
    pub fn close(self, thread: &mut Thread) -> PyResult<()> {
        // SAFETY: the call touches no memory. `rustix` would hide the error.
        thread.blocking(|| checked(unsafe { libc::close(self.0) }))?;
        Ok(())
    }

    pub fn seek(self, thread: &mut Thread, offset: i64, whence: i32) -> PyResult<i64> {
        call(thread, || {
            // SAFETY: the call touches no memory. `rustix` cannot pass on a `whence` as a number.
            checked(unsafe { libc::lseek(self.0, offset, whence) })
        })
    }

    /// Reads up to `limit` bytes.
    pub fn read(self, thread: &mut Thread, limit: usize) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_onto(thread, &mut bytes, limit)?;
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// Reads up to `limit` more bytes, and tells how many came.
    pub fn read_onto(
        self,
        thread: &mut Thread,
        bytes: &mut Vec<u8>,
        limit: usize,
    ) -> PyResult<usize> {
        bytes.try_reserve(limit)?;
        let room = &mut bytes.spare_capacity_mut()[..limit];
        let count = call(thread, || {
            let (filled, _) = rustix::io::read(self, &mut *room)?;
            Ok(filled.len())
        })?;
        // SAFETY: the read has initialized this many bytes of the spare capacity.
        unsafe { bytes.set_len(bytes.len() + count) };
        Ok(count)
    }

    pub fn read_into(self, thread: &mut Thread, buffer: &Writable) -> PyResult<usize> {
        let room = buffer.room();
        call(thread, || rustix::io::read(self, room.lend()))
    }

    pub fn write(self, thread: &mut Thread, data: &Readable) -> PyResult<usize> {
        let data = data.span();
        call(thread, || rustix::io::write(self, data.lend()))
    }
}

impl AsFd for Fd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.borrowed()
    }
}

/// From here on it is the program's to close.
impl From<OwnedFd> for Fd {
    fn from(owned: OwnedFd) -> Self {
        Self(owned.into_raw_fd())
    }
}

impl From<Fd> for Value {
    fn from(fd: Fd) -> Self {
        fd.0.into()
    }
}

impl FromArg<'_> for Fd {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        i32::from_arg(thread, value, function).map(Self)
    }
}
