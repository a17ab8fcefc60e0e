//! The system's log.

use std::ffi::{CStr, CString};
use std::sync::{Mutex, PoisonError};

/// The C library keeps a pointer to the name that it was opened with, and reads it while it writes.
static NAME: Mutex<Option<CString>> = Mutex::new(None);

/// Without a name, messages have the program's.
pub fn open(name: Option<CString>, options: i32, facility: i32) {
    let mut kept = NAME.lock().unwrap_or_else(PoisonError::into_inner);
    let pointer = name.as_deref().map_or(std::ptr::null(), CStr::as_ptr);
    // SAFETY: closing forgets the old name, and the new one is kept below until the next closing.
    unsafe {
        libc::closelog();
        libc::openlog(pointer, options, facility);
    }
    *kept = name;
}

pub fn close() {
    // SAFETY: the call has no preconditions.
    unsafe { libc::closelog() };
}

pub fn write(priority: i32, message: &CStr) {
    // SAFETY: the format asks for one string.
    unsafe { libc::syslog(priority, c"%s".as_ptr(), message.as_ptr()) };
}

/// Gives the mask as it was. Zero leaves it so.
pub fn set_mask(mask: i32) -> i32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::setlogmask(mask) }
}
