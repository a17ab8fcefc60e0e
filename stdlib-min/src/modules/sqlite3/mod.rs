//! `_sql`: the part of `_sqlite3` that wraps SQLite. Transactions and cursors are in Python.

#![expect(unsafe_code, reason = "it calls SQLite")]

mod backup;
mod blob;
mod callbacks;
mod constants;
mod database;
mod handle;
mod statement;
mod values;

use std::ffi::{CStr, CString, c_char};

use libsqlite3_sys as ffi;
use minipy_vm::import;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    let named = |(name, number): (&str, i32)| (name.into(), number.into());
    Namespace::new("_sql")
        .classes([database::Database::class()])
        .functions(Library::NATIVES)
        .value("VERSION", &*ffi::SQLITE_VERSION.to_string_lossy())
        .value(
            "RESULTS",
            Dict::of_constants(constants::RESULTS.iter().copied().map(named)),
        )
        .value(
            "OPTIONS",
            Dict::of_constants(constants::OPTIONS.iter().copied().map(named)),
        )
}

struct Library;

#[natives]
impl Library {
    /// Return whether some text ends with a complete statement.
    fn is_complete(sql: &str) -> PyResult<bool> {
        let sql = c_string(sql)?;
        // SAFETY: the string is terminated.
        Ok(unsafe { ffi::sqlite3_complete(sql.as_ptr()) } != 0)
    }

    /// Choose whether the exceptions of callbacks go to `sys.unraisablehook`.
    fn report_callback_errors(is_wanted: bool) {
        callbacks::report_errors(is_wanted);
    }
}

fn c_string(text: impl Into<Vec<u8>>) -> PyResult<CString> {
    CString::new(text).map_err(|_| Exc::ValueError.error("embedded null character"))
}

/// A `str`, or `None` for a null pointer.
///
/// # Safety
/// `text` is null or terminated.
unsafe fn optional_text(text: *const c_char) -> Value {
    if text.is_null() {
        return Value::NONE;
    }
    // SAFETY: the caller's promise.
    Value::from(&*unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// What a function of `_minipy.sql_errors` makes.
fn made_by(thread: &mut Thread, function: &str, args: &[Value]) -> PyErr {
    match import::call_in(thread, "_minipy.sql_errors", function, args) {
        Ok(error) => PyErr(error.to_ref().expect("it makes an exception")),
        Err(error) => error,
    }
}

fn programming_error(thread: &mut Thread, message: impl Into<Value>) -> PyErr {
    made_by(thread, "ProgrammingError", &[message.into()])
}

/// The error for a result code that comes with no connection's message.
fn bare_failure(thread: &mut Thread, code: i32) -> PyErr {
    // SAFETY: it gives a static string for any number.
    let message = unsafe { optional_text(ffi::sqlite3_errstr(code)) };
    made_by(thread, "failure", &[code.into(), message])
}
