//! System calls.
//!
//! A native that may have to wait makes its call, usually one of `rustix`, inside [`call`]. The
//! other files here put what `rustix` lacks behind functions that are as safe as its own.
//!
//! `rustix` takes enums where Python passes on any number for the kernel to judge. Such calls are
//! made through the C library too.

pub mod accounts;
mod buffer;
pub mod calendar;
pub mod child;
pub mod clock;
pub mod configuration;
mod descriptor;
pub mod files;
pub mod limits;
pub mod locale;
pub mod network;
pub mod numeric;
pub mod process;
pub mod resolver;
mod retry;
pub mod scheduling;
pub mod semaphore;
pub mod signal;
pub mod spawn;
pub mod system_log;
pub mod terminal;

use std::ffi::{CStr, c_char};

pub use buffer::{Readable, Room, Span, Writable, with_room_for};
pub use descriptor::Fd;
use minipy_vm::prelude::*;
pub use retry::{Deadline, call, call_until, timespec, try_call};
use rustix::io::{Errno, Result};
use rustix::rand::{GetRandomFlags, getrandom};

/// The error of the C library's last call on this thread.
fn last_error() -> Errno {
    Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::INVAL)
}

/// The outcome of a function of the C library that gives -1 on failure.
fn checked<T: PartialEq + From<i8>>(result: T) -> Result<T> {
    if result == T::from(-1) {
        Err(last_error())
    } else {
        Ok(result)
    }
}

/// The outcome of a function of the C library for which -1 is a failure only if it sets `errno`.
fn checked_by_errno<T>(function: impl FnOnce() -> T) -> Result<T>
where
    T: PartialEq + From<i8>,
{
    // SAFETY: the C library gives the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = 0 };
    let result = function();
    match Errno::from_io_error(&std::io::Error::last_os_error()) {
        Some(error) if result == T::from(-1) => Err(error),
        _ => Ok(result),
    }
}

/// The outcome of a function of the C library that gives zero, or the number of its error.
fn status(number: i32) -> Result<()> {
    match number {
        0 => Ok(()),
        _ => Err(Errno::from_raw_os_error(number)),
    }
}

/// # Safety
/// The pointer is null, or points to a string that ends with a zero.
unsafe fn copy_string(string: *const c_char) -> Option<Vec<u8>> {
    if string.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    Some(unsafe { CStr::from_ptr(string) }.to_bytes().to_vec())
}

/// # Safety
/// The pointer is null, or points to an array that ends with a null pointer and outlives the iterator.
unsafe fn until_null(array: *const *mut c_char) -> impl Iterator<Item = *const c_char> {
    (0..).map_while(move |index| {
        if array.is_null() {
            return None;
        }
        // SAFETY: the caller's promise. The array is not read past its null pointer.
        let item = unsafe { array.add(index).read_unaligned() };
        (!item.is_null()).then_some(item.cast_const())
    })
}

/// Bytes from the kernel's generator, fit for keys.
pub fn random_bytes(thread: &mut Thread, count: usize) -> PyResult<Vec<u8>> {
    let mut bytes = zeroed(count)?;
    let mut filled = 0;
    while filled < count {
        filled += call(thread, || {
            getrandom(&mut bytes[filled..], GetRandomFlags::empty())
        })?;
    }
    Ok(bytes)
}
