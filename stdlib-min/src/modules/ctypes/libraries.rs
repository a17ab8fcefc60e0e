//! Shared libraries.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStringExt;

use minipy_vm::prelude::*;

use super::Address;
use crate::support::foreign_calls::call_out;

fn c_string(bytes: impl Into<Vec<u8>>) -> PyResult<CString> {
    CString::new(bytes).map_err(|_| Exc::ValueError.error("embedded null byte"))
}

/// The loader's complaint about this thread's last call, if it has one.
fn failure(otherwise: &str) -> PyErr {
    // SAFETY: the message is null or terminated, and is copied at once.
    let message = unsafe {
        libc::dlerror()
            .as_ref()
            .map(|it| CStr::from_ptr(it).to_string_lossy())
    };
    Exc::OSError.error(message.as_deref().unwrap_or(otherwise))
}

pub struct Libraries;

#[natives]
impl Libraries {
    /// Load a library, or find the program itself if the path is None.
    fn dlopen(thread: &mut Thread, path: Maybe<&Value>, mode: i32) -> PyResult<usize> {
        let path = match path {
            Some(path) => Some(c_string(protocol::os_path(thread, path)?.into_vec())?),
            None => None,
        };
        let path = path.as_ref().map_or(std::ptr::null(), |path| path.as_ptr());
        // SAFETY: the path is null or terminated.
        match unsafe { call_out(thread, || libc::dlopen(path, mode | libc::RTLD_NOW)) } as usize {
            0 => Err(failure("dlopen() error")),
            handle => Ok(handle),
        }
    }

    /// Unload a library.
    fn dlclose(handle: Address) -> PyResult<()> {
        // SAFETY: the program vouches for the handle.
        match unsafe { libc::dlclose(handle.0.cast()) } {
            0 => Ok(()),
            _ => Err(failure("dlclose() error")),
        }
    }

    /// Return the address of a library's symbol.
    fn dlsym(handle: Address, name: &str) -> PyResult<usize> {
        let symbol = c_string(name)?;
        // SAFETY: the program vouches for the handle. Asking for an earlier error clears it.
        let address = unsafe {
            libc::dlerror();
            libc::dlsym(handle.0.cast(), symbol.as_ptr())
        };
        match address as usize {
            0 => Err(failure(&format!("symbol '{name}' not found"))),
            address => Ok(address),
        }
    }
}
