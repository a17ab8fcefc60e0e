//! Arguments that name files, and the one conversion each way between names and text.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, codec};
use rustix::io::{Errno, Result};

use super::c_types::warn_if_bool_descriptor;
use crate::syscall::{self, Fd};

/// What `os.fsdecode` gives.
pub fn decode(name: &[u8]) -> Value {
    codec::from_os(OsStr::from_bytes(name)).into()
}

/// What `os.fsencode` gives.
pub fn encode(thread: &mut Thread, name: &Value) -> PyResult<Vec<u8>> {
    Ok(protocol::os_path(thread, name)?.into_vec())
}

/// An argument that is encoded as a path is, but that no error is blamed on.
pub struct Encoded(pub CString);

impl FromArg<'_> for Encoded {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        match CString::new(encode(thread, value)?) {
            Ok(string) => Ok(Self(string)),
            Err(_) => raise!(ValueError, "embedded null byte"),
        }
    }
}

/// A `str`, a `bytes` or an `os.PathLike`.
#[derive(Clone)]
pub struct Path {
    pub name: CString,
    /// What errors give as their `filename`.
    pub given: Value,
}

traverse!(Path, [given]);

impl FromArg<'_> for Path {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        Self::from_parameter(thread, value, function, "path")
    }
}

fn is_path(thread: &Thread, value: &Value) -> bool {
    if value.downcast::<Str>().is_some() || value.downcast::<Bytes>().is_some() {
        return true;
    }
    let method = value.class().lookup(thread, intern!("__fspath__"));
    method.is_some_and(|method| !method.is_none())
}

fn wrong_type(function: &str, parameter: &str, expected: &str, value: &Value) -> PyErr {
    let found = value.type_name();
    Exc::TypeError.error(format!(
        "{function}: {parameter} should be {expected}, not {found}"
    ))
}

impl Path {
    /// For a parameter whose name is not `path`.
    pub fn from_parameter(
        thread: &mut Thread,
        value: &Value,
        function: &str,
        parameter: &str,
    ) -> PyResult<Self> {
        if !is_path(thread, value) {
            return Err(wrong_type(
                function,
                parameter,
                "string, bytes or os.PathLike",
                value,
            ));
        }
        let given = protocol::fspath(thread, value)?;
        let Ok(name) = CString::new(encode(thread, &given)?) else {
            raise!(
                ValueError,
                "{function}: embedded null character in {parameter}"
            );
        };
        Ok(Self { name, given })
    }

    pub fn blame(&self, error: Errno) -> PyErr {
        PyErr::from(error).with("filename", self.given.clone())
    }

    /// Makes a system call whose error names this path.
    pub fn call<T>(
        &self,
        thread: &mut Thread,
        mut attempt: impl FnMut(&CStr) -> Result<T> + Send,
    ) -> PyResult<T> {
        let name = self.name.as_c_str();
        syscall::try_call(thread, || attempt(name))?.map_err(|error| self.blame(error))
    }

    /// A name that was found by way of this path, as `bytes` if the path is.
    pub fn name_like(&self, name: &[u8]) -> Value {
        match self.given.downcast::<Bytes>() {
            Some(_) => name.into(),
            None => decode(name),
        }
    }
}

/// The `dir_fd` that a relative path starts from.
#[derive(Clone, Copy)]
pub struct Folder(pub Fd);

impl Folder {
    pub fn or_current(folder: Option<Self>) -> Fd {
        folder.map_or(Fd::CURRENT_FOLDER, |folder| folder.0)
    }
}

/// A `dir_fd`, as audit hooks are told of it.
pub fn audited(folder: Option<Folder>) -> i32 {
    folder.map_or(-1, |Folder(fd)| fd.0)
}

impl FromArg<'_> for Folder {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        if !protocol::has_index(thread, value) {
            raise!(
                TypeError,
                "argument should be integer or None, not {}",
                value.type_name()
            );
        }
        descriptor(thread, value).map(Self)
    }
}

fn descriptor(thread: &mut Thread, value: &Value) -> PyResult<Fd> {
    warn_if_bool_descriptor(thread, value)?;
    let number = protocol::number::to_integer(thread, value)?;
    let is_negative = number < IBig::ZERO;
    match number.try_into() {
        Ok(number) => Ok(Fd(number)),
        Err(_) if is_negative => raise!(OverflowError, "fd is less than minimum"),
        Err(_) => raise!(OverflowError, "fd is greater than maximum"),
    }
}

/// A file that is given by its path, or by a descriptor that has it open.
pub enum Target {
    Path(Path),
    Open(Fd),
}

/// A [`Target`] as a system call takes it.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Named(&'a CStr),
    Open(Fd),
}

impl FromArg<'_> for Target {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        Self::convert(
            thread,
            value,
            function,
            "string, bytes, os.PathLike or integer",
        )
    }
}

impl Target {
    /// For a parameter that stands for the current folder when it is `None`.
    pub fn or_current_folder(
        thread: &mut Thread,
        value: Option<&Value>,
        function: &str,
    ) -> PyResult<Self> {
        let Some(value) = value else {
            let name = c".".into();
            return Ok(Self::Path(Path {
                name,
                given: Value::NONE,
            }));
        };
        Self::convert(
            thread,
            value,
            function,
            "string, bytes, os.PathLike, integer or None",
        )
    }

    fn convert(
        thread: &mut Thread,
        value: &Value,
        function: &str,
        expected: &str,
    ) -> PyResult<Self> {
        if value.downcast::<Str>().is_none() && protocol::has_index(thread, value) {
            descriptor(thread, value).map(Self::Open)
        } else if is_path(thread, value) {
            Path::from_arg(thread, value, function).map(Self::Path)
        } else {
            Err(wrong_type(function, "path", expected, value))
        }
    }

    /// Refuses the options that mean nothing for a descriptor.
    pub fn check_options(
        &self,
        function: &str,
        folder: Option<Folder>,
        follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        match self {
            Self::Open(_) if folder.is_some() => {
                raise!(ValueError, "{function}: can't specify both dir_fd and fd")
            }
            Self::Open(_) if follow_symlinks == Some(false) => {
                raise!(
                    ValueError,
                    "{function}: cannot use fd and follow_symlinks together"
                )
            }
            _ => Ok(()),
        }
    }

    pub fn place(&self) -> Place<'_> {
        match self {
            Self::Path(path) => Place::Named(&path.name),
            Self::Open(fd) => Place::Open(*fd),
        }
    }

    pub fn blame(&self, error: Errno) -> PyErr {
        match self {
            Self::Path(path) => path.blame(error),
            Self::Open(fd) => PyErr::from(error).with("filename", *fd),
        }
    }

    /// Makes a system call whose error names this file.
    pub fn call<T>(
        &self,
        thread: &mut Thread,
        mut attempt: impl FnMut(Place) -> Result<T> + Send,
    ) -> PyResult<T> {
        let place = self.place();
        syscall::try_call(thread, || attempt(place))?.map_err(|error| self.blame(error))
    }

    /// A name that was found by way of this file, as `bytes` if its path is.
    pub fn name_like(&self, name: &[u8]) -> Value {
        match self {
            Self::Path(path) => path.name_like(name),
            Self::Open(_) => decode(name),
        }
    }
}

impl From<&Path> for Value {
    fn from(path: &Path) -> Self {
        path.given.clone()
    }
}

impl From<&Target> for Value {
    fn from(target: &Target) -> Self {
        match target {
            Target::Path(path) => path.into(),
            Target::Open(fd) => (*fd).into(),
        }
    }
}
