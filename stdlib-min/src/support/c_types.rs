//! Arguments that become the types of C: unsigned integers, masks, strings, ids and descriptors.

use std::ffi::{CStr, CString};
use std::ops::Deref;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::syscall::Fd;

/// An integer that must fit the unsigned type `T`.
#[derive(Clone, Copy)]
pub struct Unsigned<T>(pub T);

impl<T: TryFrom<IBig>> Unsigned<T> {
    /// `c_type` is what an error calls `T`.
    pub fn convert(thread: &mut Thread, value: &Value, c_type: &str) -> PyResult<Self> {
        let integer = protocol::number::to_integer(thread, value)?;
        if integer < IBig::ZERO {
            raise!(ValueError, "Cannot convert negative int");
        }
        match integer.try_into() {
            Ok(narrow) => Ok(Self(narrow)),
            Err(_) => raise!(OverflowError, "Python int too large for C {c_type}"),
        }
    }
}

impl<T: TryFrom<IBig>> FromArg<'_> for Unsigned<T> {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        Self::convert(thread, value, &format!("uint{}_t", 8 * size_of::<T>()))
    }
}

/// The low bits of any integer.
#[derive(Clone, Copy)]
pub struct Mask(pub u64);

impl FromArg<'_> for Mask {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let low = protocol::number::to_integer(thread, value)? & IBig::from(u64::MAX);
        Ok(Self(low.try_into().expect("it has been masked")))
    }
}

/// A `str`, as UTF-8 that ends with its only zero.
pub struct CText(CString);

impl CText {
    pub fn unless_none(
        thread: &mut Thread,
        value: &Value,
        function: &str,
    ) -> PyResult<Option<Self>> {
        let convert = |value| Self::from_arg(thread, value, function);
        value.given().map(convert).transpose()
    }
}

impl FromArg<'_> for CText {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        match CString::new(<&str>::from_arg(thread, value, function)?) {
            Ok(string) => Ok(Self(string)),
            Err(_) => raise!(ValueError, "embedded null character"),
        }
    }
}

impl Deref for CText {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        &self.0
    }
}

/// The id that is written -1, and stands for no user or group.
pub const NO_ID: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct UserId(pub u32);

#[derive(Clone, Copy)]
pub struct GroupId(pub u32);

fn id_from(thread: &mut Thread, value: &Value, kind: &str) -> PyResult<u32> {
    if !protocol::has_index(thread, value) {
        raise!(
            TypeError,
            "{kind} should be integer, not {}",
            value.type_name()
        );
    }
    let id = protocol::number::to_integer(thread, value)?;
    if id == IBig::NEG_ONE {
        return Ok(NO_ID);
    }
    if id > IBig::from(i64::MAX) {
        raise!(OverflowError, "{kind} is greater than maximum");
    }
    match u32::try_from(id) {
        Ok(id) => Ok(id),
        // CPython says this of any `long` that does not fit, however large.
        Err(_) => raise!(OverflowError, "{kind} is less than minimum"),
    }
}

pub fn id_value(id: u32) -> Value {
    match id {
        NO_ID => (-1).into(),
        _ => id.into(),
    }
}

impl FromArg<'_> for UserId {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        id_from(thread, value, "uid").map(Self)
    }
}

impl FromArg<'_> for GroupId {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        id_from(thread, value, "gid").map(Self)
    }
}

pub fn warn_if_bool_descriptor(thread: &mut Thread, value: &Value) -> PyResult<()> {
    if value.as_bool().is_some() {
        Exc::RuntimeWarning.warn(thread, "bool is used as a file descriptor")?;
    }
    Ok(())
}

/// A descriptor, or an object whose `fileno` gives one.
#[derive(Clone, Copy)]
pub struct FileLike(pub Fd);

impl FromArg<'_> for FileLike {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        let fd = if value.as_int().is_some() {
            warn_if_bool_descriptor(thread, value)?;
            Fd::from_arg(thread, value, function)?
        } else {
            let Some(fileno) = protocol::find_attr(thread, value, intern!("fileno"))? else {
                raise!(
                    TypeError,
                    "argument must be an int, or have a fileno() method."
                );
            };
            let number = protocol::call(thread, &fileno, &[])?;
            if number.as_int().is_none() {
                raise!(TypeError, "fileno() returned a non-integer");
            }
            Fd::from_arg(thread, &number, function)?
        };

        if fd.0 < 0 {
            raise!(
                ValueError,
                "file descriptor cannot be a negative integer ({})",
                fd.0
            );
        }
        Ok(Self(fd))
    }
}
