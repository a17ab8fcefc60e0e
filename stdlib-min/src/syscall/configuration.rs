//! What the C library knows of the machine.

use std::ffi::CStr;

use rustix::io::{Errno, Result};

use super::{Fd, checked_by_errno};

pub fn sysconf(name: i32) -> Result<i64> {
    // SAFETY: the call touches no memory of ours.
    checked_by_errno(|| unsafe { libc::sysconf(name) })
}

pub fn pathconf(path: &CStr, name: i32) -> Result<i64> {
    // SAFETY: the path ends with a zero.
    checked_by_errno(|| unsafe { libc::pathconf(path.as_ptr(), name) })
}

pub fn fpathconf(fd: Fd, name: i32) -> Result<i64> {
    // SAFETY: the call touches no memory of ours.
    checked_by_errno(|| unsafe { libc::fpathconf(fd.0, name) })
}

pub fn confstr(name: i32) -> Result<Vec<u8>> {
    // SAFETY: with no buffer, the call only gives the size that it needs, with a final zero.
    let size = unsafe { libc::confstr(name, std::ptr::null_mut(), 0) };
    if size == 0 {
        return Err(Errno::INVAL);
    }

    let mut text = vec![0; size];
    // SAFETY: the buffer has this size.
    unsafe { libc::confstr(name, text.as_mut_ptr().cast(), size) };
    text.pop();
    Ok(text)
}

/// The average lengths of the run queue over 1, 5 and 15 minutes.
pub fn load_averages() -> Option<[f64; 3]> {
    let mut loads = [0.0; 3];
    // SAFETY: there is room for three.
    let count = unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) };
    (count == 3).then_some(loads)
}
