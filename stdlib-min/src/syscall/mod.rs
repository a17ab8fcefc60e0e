//! System calls.
//!
//! A native that may have to wait makes its call, usually one of `rustix`, inside [`call`]. The
//! other files here put what `rustix` lacks behind functions that are as safe as its own.

mod buffer;
mod descriptor;
mod retry;

pub use buffer::{Readable, Writable};
pub use descriptor::Fd;
pub use retry::{Deadline, call, call_until, timespec, try_call};
use rustix::io::{Errno, Result};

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
