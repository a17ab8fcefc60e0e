//! Arguments that name files, and the one conversion each way between names and text.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, codec};
use rustix::io::Result;

use crate::syscall;

/// What `os.fsdecode` gives.
pub fn decode(name: &[u8]) -> Value {
    codec::from_os(OsStr::from_bytes(name)).into()
}

/// What `os.fsencode` gives.
pub fn encode(thread: &mut Thread, name: &Value) -> PyResult<Vec<u8>> {
    Ok(protocol::os_path(thread, name)?.into_vec())
}

/// A `str`, a `bytes` or an `os.PathLike`.
pub struct Path {
    pub name: CString,
    /// The `str` or `bytes`, for error messages.
    pub given: Value,
}

impl FromArg<'_> for Path {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        let given = protocol::fspath(thread, value)?;
        let Ok(name) = CString::new(encode(thread, &given)?) else {
            raise!(ValueError, "{function}: embedded null character in path");
        };
        Ok(Self { name, given })
    }
}

impl Path {
    /// Makes a system call whose error names this path.
    pub fn call<T>(
        &self,
        thread: &mut Thread,
        mut attempt: impl FnMut(&CStr) -> Result<T> + Send,
    ) -> PyResult<T> {
        let name = self.name.as_c_str();
        let outcome = syscall::try_call(thread, || attempt(name))?;
        outcome.map_err(|error| PyErr::from(error).with("filename", self.given.clone()))
    }
}
