//! SQLite's five kinds of value, to Python's and back.

use std::slice;

use libsqlite3_sys as ffi;
use minipy_vm::FromArg;
use minipy_vm::prelude::*;

pub enum Sql<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a [u8]),
    Blob(Data<'a>),
}

/// # Safety
/// `start` is null, or has `length` bytes that last for `'a`.
pub unsafe fn bytes_at<'a>(start: *const u8, length: i32) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start, length as usize) }
}

pub fn decode(thread: &mut Thread, text: &[u8]) -> PyResult {
    match std::str::from_utf8(text) {
        Ok(text) => Ok(text.into()),
        // This raises the usual error.
        Err(_) => protocol::call_method(thread, &text.into(), intern!("decode"), &[]),
    }
}

/// SQLite takes a null pointer for NULL, and does not read an empty slice's.
fn start_of<T>(bytes: &[u8]) -> *const T {
    bytes.as_ptr().cast()
}

impl<'a> Sql<'a> {
    /// `None` if SQLite has no such kind.
    pub fn of(thread: &mut Thread, value: &'a Value) -> PyResult<Option<Self>> {
        if value.is_none() {
            return Ok(Some(Self::Null));
        }
        if let Some(integer) = value.as_i64() {
            return Ok(Some(Self::Integer(integer)));
        }
        if let Some(text) = value.downcast::<Str>() {
            return Ok(Some(Self::Text(text.utf8()?.as_bytes())));
        }
        if value.as_int().is_some() {
            raise!(
                OverflowError,
                "Python int too large to convert to SQLite INTEGER"
            );
        }
        if let Some(real) = value.as_float() {
            return Ok(Some(Self::Real(real)));
        }
        let data = Data::from_arg(thread, value, "execute").catch(Exc::TypeError)?;
        Ok(data.map(Self::Blob))
    }

    /// # Safety
    /// The caller holds the connection, and the value lasts unchanged for `'a`.
    pub unsafe fn read(raw: *mut ffi::sqlite3_value) -> Self {
        // SAFETY: the caller's promise. The length is asked for after the contents, as SQLite wants.
        unsafe {
            match ffi::sqlite3_value_type(raw) {
                ffi::SQLITE_NULL => Self::Null,
                ffi::SQLITE_INTEGER => Self::Integer(ffi::sqlite3_value_int64(raw)),
                ffi::SQLITE_FLOAT => Self::Real(ffi::sqlite3_value_double(raw)),
                ffi::SQLITE_TEXT => Self::Text(bytes_at(
                    ffi::sqlite3_value_text(raw),
                    ffi::sqlite3_value_bytes(raw),
                )),
                _ => {
                    let start = ffi::sqlite3_value_blob(raw).cast();
                    Self::Blob(bytes_at(start, ffi::sqlite3_value_bytes(raw)).into())
                }
            }
        }
    }

    pub fn to_value(&self, thread: &mut Thread) -> PyResult {
        Ok(match self {
            Self::Null => Value::NONE,
            Self::Integer(integer) => (*integer).into(),
            Self::Real(real) => (*real).into(),
            Self::Text(text) => decode(thread, text)?,
            Self::Blob(bytes) => bytes[..].into(),
        })
    }

    /// # Safety
    /// The statement is live, and the caller holds its connection.
    pub unsafe fn bind(&self, statement: *mut ffi::sqlite3_stmt, number: i32) -> i32 {
        let copy = ffi::SQLITE_TRANSIENT();
        // SAFETY: the caller's promise. SQLite copies the bytes.
        unsafe {
            match self {
                Self::Null => ffi::sqlite3_bind_null(statement, number),
                Self::Integer(integer) => ffi::sqlite3_bind_int64(statement, number, *integer),
                Self::Real(real) => ffi::sqlite3_bind_double(statement, number, *real),
                Self::Text(text) => {
                    let length = text.len() as u64;
                    let encoding = ffi::SQLITE_UTF8 as u8;
                    ffi::sqlite3_bind_text64(
                        statement,
                        number,
                        start_of(text),
                        length,
                        copy,
                        encoding,
                    )
                }
                Self::Blob(bytes) => ffi::sqlite3_bind_blob64(
                    statement,
                    number,
                    start_of(bytes),
                    bytes.len() as u64,
                    copy,
                ),
            }
        }
    }

    /// # Safety
    /// The context is that of a function that SQLite is now calling.
    pub unsafe fn give(&self, context: *mut ffi::sqlite3_context) {
        let copy = ffi::SQLITE_TRANSIENT();
        // SAFETY: the caller's promise. SQLite copies the bytes.
        unsafe {
            match self {
                Self::Null => ffi::sqlite3_result_null(context),
                Self::Integer(integer) => ffi::sqlite3_result_int64(context, *integer),
                Self::Real(real) => ffi::sqlite3_result_double(context, *real),
                Self::Text(text) => {
                    let encoding = ffi::SQLITE_UTF8 as u8;
                    ffi::sqlite3_result_text64(
                        context,
                        start_of(text),
                        text.len() as u64,
                        copy,
                        encoding,
                    );
                }
                Self::Blob(bytes) => {
                    ffi::sqlite3_result_blob64(context, start_of(bytes), bytes.len() as u64, copy);
                }
            }
        }
    }
}
