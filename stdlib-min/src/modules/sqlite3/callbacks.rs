//! The Python functions that SQLite calls.
//!
//! SQLite is given the word of each, without a count. `Database::callbacks` keeps it alive until
//! SQLite has been given another in its place.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libsqlite3_sys as ffi;
use minipy_vm::prelude::*;
use minipy_vm::runtime::report;

use super::database::Database;
use super::handle::Session;
use super::values::{Sql, bytes_at, decode};
use super::{c_string, made_by, optional_text, programming_error};
use crate::support::foreign_calls::call_in;

type Context = *mut ffi::sqlite3_context;
type Arguments = *mut *mut ffi::sqlite3_value;

static REPORTS_ERRORS: AtomicBool = AtomicBool::new(false);

pub fn report_errors(is_wanted: bool) {
    REPORTS_ERRORS.store(is_wanted, Relaxed);
}

fn report_if_wanted(thread: &mut Thread, function: &Value, error: PyErr) {
    if REPORTS_ERRORS.load(Relaxed) {
        report::unraisable_about(
            thread,
            "Exception ignored on sqlite3 callback",
            function,
            error,
        );
    }
}

/// Runs `body` with the function that SQLite was given. An exception is reported, and then passed to `recover`.
///
/// # Safety
/// `word` is from [`install`].
unsafe fn call_back<R: Send>(
    word: *mut c_void,
    body: impl FnOnce(&mut Thread, &Value) -> PyResult<R>,
    recover: impl FnOnce(&PyErr) -> R,
) -> Option<R> {
    call_in(|thread| {
        // SAFETY: the function is alive, and this takes a count in case it is replaced meanwhile.
        let function = Value::clone(&*unsafe { Value::view(word as u64) });
        body(thread, &function).unwrap_or_else(|error| {
            let result = recover(&error);
            report_if_wanted(thread, &function, error);
            result
        })
    })
}

/// As [`call_back`], for a function of SQL, whose failure fails the statement.
///
/// # Safety
/// SQLite is calling a function with this context.
unsafe fn compute(
    context: Context,
    subject: impl FnOnce() -> String,
    body: impl FnOnce(&mut Thread, &Value) -> PyResult<()>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        call_back(ffi::sqlite3_user_data(context), body, |error| {
            if error.is(Exc::MemoryError) {
                ffi::sqlite3_result_error_nomem(context);
            } else if error.is(Exc::OverflowError) {
                ffi::sqlite3_result_error_toobig(context);
            } else {
                let message = format!("user-defined {}", subject());
                ffi::sqlite3_result_error(context, message.as_ptr().cast(), message.len() as c_int);
            }
        });
    }
}

/// # Safety
/// SQLite is calling a function with these arguments.
unsafe fn call_with(
    thread: &mut Thread,
    callee: &Value,
    count: c_int,
    arguments: Arguments,
) -> PyResult {
    let mut values = smallvec::SmallVec::<[Value; 4]>::new();
    for position in 0..count as usize {
        // SAFETY: the caller's promise.
        values.push(unsafe { Sql::read(*arguments.add(position)) }.to_value(thread)?);
    }
    protocol::call(thread, callee, &values)
}

/// # Safety
/// SQLite is calling a function with this context.
unsafe fn give(thread: &mut Thread, context: Context, result: &Value) -> PyResult<()> {
    let Some(sql) = Sql::of(thread, result)? else {
        let kind = result.type_name();
        let complaint = format!("User-defined functions cannot return '{kind}' values to SQLite");
        return Err(programming_error(thread, complaint));
    };
    // SAFETY: the caller's promise.
    unsafe { sql.give(context) };
    Ok(())
}

unsafe extern "C" fn scalar(context: Context, count: c_int, arguments: Arguments) {
    // SAFETY: SQLite is calling it.
    unsafe {
        compute(
            context,
            || "function raised exception".into(),
            |thread, function| {
                let result = call_with(thread, function, count, arguments)?;
                give(thread, context, &result)
            },
        );
    }
}

/// Calls a method of the object that has one group's state, which is made on first use.
///
/// # Safety
/// SQLite is calling an aggregate function with this context.
unsafe fn call_aggregate(
    context: Context,
    method: &'static str,
    body: impl FnOnce(&mut Thread, &Value) -> PyResult<()>,
) {
    let blame = std::cell::Cell::new(("__init__", "raised error"));
    let subject = || format!("aggregate's '{}' method {}", blame.get().0, blame.get().1);
    // SAFETY: SQLite zeroes the place at first, which is `None`, and keeps it until `finish`.
    unsafe {
        compute(context, subject, |thread, class| {
            let place =
                ffi::sqlite3_aggregate_context(context, size_of::<Option<Value>>() as c_int);
            let Some(place) = place.cast::<Option<Value>>().as_mut() else {
                return Err(Exc::MemoryError.with_args([]));
            };
            let instance = match place {
                Some(instance) => instance.clone(),
                None => place.insert(protocol::call(thread, class, &[])?).clone(),
            };
            blame.set((method, "not defined"));
            let bound = protocol::get_attr(thread, &instance, Str::intern(method))?;
            blame.set((method, "raised error"));
            body(thread, &bound)
        });
    }
}

/// # Safety
/// That of [`call_aggregate`].
unsafe fn feed(context: Context, method: &'static str, count: c_int, arguments: Arguments) {
    // SAFETY: the caller's promise.
    unsafe {
        call_aggregate(context, method, |thread, bound| {
            call_with(thread, bound, count, arguments).map(drop)
        });
    }
}

/// # Safety
/// That of [`call_aggregate`].
unsafe fn answer(context: Context, method: &'static str) {
    // SAFETY: the caller's promise.
    unsafe {
        call_aggregate(context, method, |thread, bound| {
            let result = protocol::call(thread, bound, &[])?;
            give(thread, context, &result)
        });
    }
}

unsafe extern "C" fn step(context: Context, count: c_int, arguments: Arguments) {
    // SAFETY: SQLite is calling it.
    unsafe { feed(context, "step", count, arguments) }
}

unsafe extern "C" fn inverse(context: Context, count: c_int, arguments: Arguments) {
    // SAFETY: SQLite is calling it.
    unsafe { feed(context, "inverse", count, arguments) }
}

unsafe extern "C" fn current(context: Context) {
    // SAFETY: SQLite is calling it.
    unsafe { answer(context, "value") }
}

unsafe extern "C" fn finish(context: Context) {
    // SAFETY: SQLite is calling it, for the last time for this group. With no rows there is no place.
    unsafe {
        let place = ffi::sqlite3_aggregate_context(context, 0).cast::<Option<Value>>();
        if !place.is_null() && (*place).is_some() {
            answer(context, "finalize");
            call_in(|_| *place = None);
        }
    }
}

unsafe extern "C" fn collate(
    word: *mut c_void,
    first_length: c_int,
    first: *const c_void,
    second_length: c_int,
    second: *const c_void,
) -> c_int {
    let compare = |thread: &mut Thread, function: &Value| {
        // SAFETY: SQLite gives two strings with their lengths.
        let (first, second) = unsafe {
            (
                bytes_at(first.cast(), first_length),
                bytes_at(second.cast(), second_length),
            )
        };
        let texts = [decode(thread, first)?, decode(thread, second)?];
        let order = protocol::call(thread, function, &texts)?;
        Ok(order.as_i64().map_or(0, |order| order.signum() as c_int))
    };
    // SAFETY: the word is from `install`.
    unsafe { call_back(word, compare, |_| 0) }.unwrap_or(0)
}

unsafe extern "C" fn authorize(
    word: *mut c_void,
    action: c_int,
    first: *const c_char,
    second: *const c_char,
    database: *const c_char,
    trigger: *const c_char,
) -> c_int {
    let ask = |thread: &mut Thread, function: &Value| {
        // SAFETY: each is null or terminated.
        let [a, b, c, d] =
            [first, second, database, trigger].map(|it| unsafe { optional_text(it) });
        let verdict = protocol::call(thread, function, &[action.into(), a, b, c, d])?;
        match verdict.as_int() {
            Some(_) => minipy_vm::FromArg::from_arg(thread, &verdict, "authorizer"),
            None => Ok(ffi::SQLITE_DENY),
        }
    };
    // SAFETY: the word is from `install`.
    unsafe { call_back(word, ask, |_| ffi::SQLITE_DENY) }.unwrap_or(ffi::SQLITE_DENY)
}

unsafe extern "C" fn progress(word: *mut c_void) -> c_int {
    let ask = |thread: &mut Thread, function: &Value| {
        let verdict = protocol::call(thread, function, &[])?;
        protocol::truth(thread, &verdict)
    };
    // SAFETY: the word is from `install`.
    let stops = unsafe { call_back(word, ask, |_| true) };
    stops.unwrap_or(false).into()
}

unsafe extern "C" fn trace(
    _event: c_uint,
    word: *mut c_void,
    statement: *mut c_void,
    sql: *mut c_void,
) -> c_int {
    let tell = |thread: &mut Thread, function: &Value| {
        // SAFETY: for this event SQLite gives a statement and its text. The expansion is ours to free.
        let (mut text, unexpanded) = unsafe {
            let expanded = ffi::sqlite3_expanded_sql(statement.cast());
            let text = optional_text(expanded);
            ffi::sqlite3_free(expanded.cast());
            (text, optional_text(sql.cast()))
        };
        if text.is_none() {
            let complaint = "Expanded SQL string exceeds the maximum string length";
            let error = made_by(thread, "DataError", &[complaint.into()]);
            report_if_wanted(thread, function, error);
            text = unexpanded;
        }
        protocol::call(thread, function, &[text]).map(drop)
    };
    // SAFETY: the word is from `install`.
    unsafe { call_back(word, tell, |_| ()) };
    0
}

/// Has `register` give a function's word to SQLite, and keeps it in place of any other with the same key.
fn install(
    thread: &mut Thread,
    database: &Database,
    key: String,
    function: &Value,
    register: impl FnOnce(Session, *mut c_void) -> c_int,
) -> PyResult<()> {
    database.handle.enter(thread, |thread, session| {
        let code = register(session, function.bits() as *mut c_void);
        session.check(thread, code)?;
        database
            .callbacks
            .set(thread, &key.to_ascii_lowercase().into(), function.clone())
    })
}

pub struct Callbacks;

#[natives]
impl Callbacks {
    /// Define a function of SQL.
    fn define_function(
        thread: &mut Thread,
        this: &Database,
        name: &str,
        arity: i32,
        function: &Value,
        is_deterministic: bool,
    ) -> PyResult<()> {
        let key = format!("function {name} {arity}");
        let name = c_string(name)?;
        let flags = ffi::SQLITE_UTF8
            | if is_deterministic {
                ffi::SQLITE_DETERMINISTIC
            } else {
                0
            };
        // SAFETY: the connection is open, and `install` keeps the function.
        install(thread, this, key, function, |session, word| unsafe {
            let name = name.as_ptr();
            ffi::sqlite3_create_function_v2(
                session.raw,
                name,
                arity,
                flags,
                word,
                Some(scalar),
                None,
                None,
                None,
            )
        })
    }

    /// Define an aggregate function of SQL. One for windows is removed if the class is None.
    fn define_aggregate(
        thread: &mut Thread,
        this: &Database,
        name: &str,
        arity: i32,
        class: &Value,
        is_for_windows: bool,
    ) -> PyResult<()> {
        let key = format!("function {name} {arity}");
        let name = c_string(name)?;
        let exists = !(is_for_windows && class.is_none());
        let slides = exists && is_for_windows;
        // SAFETY: the connection is open, and `install` keeps the class.
        install(thread, this, key, class, |session, word| unsafe {
            ffi::sqlite3_create_window_function(
                session.raw,
                name.as_ptr(),
                arity,
                ffi::SQLITE_UTF8,
                word,
                exists.then_some(step),
                exists.then_some(finish),
                slides.then_some(current),
                slides.then_some(inverse),
                None,
            )
        })
    }

    /// Define an order of text, or remove it if the function is None.
    fn define_collation(
        thread: &mut Thread,
        this: &Database,
        name: &str,
        function: &Value,
    ) -> PyResult<()> {
        let key = format!("collation {name}");
        let name = c_string(name)?;
        // SAFETY: the connection is open, and `install` keeps the function.
        install(thread, this, key, function, |session, word| unsafe {
            let compare = function.given().and(Some(collate as _));
            ffi::sqlite3_create_collation_v2(
                session.raw,
                name.as_ptr(),
                ffi::SQLITE_UTF8,
                word,
                compare,
                None,
            )
        })
    }

    /// Set the function that allows or denies each access, or None.
    fn set_authorizer(thread: &mut Thread, this: &Database, function: &Value) -> PyResult<()> {
        // SAFETY: the connection is open, and `install` keeps the function.
        install(
            thread,
            this,
            "authorizer".into(),
            function,
            |session, word| unsafe {
                ffi::sqlite3_set_authorizer(
                    session.raw,
                    function.given().and(Some(authorize as _)),
                    word,
                )
            },
        )
    }

    /// Set the function that is called after each so many instructions, or None.
    fn set_progress(
        thread: &mut Thread,
        this: &Database,
        function: &Value,
        period: i32,
    ) -> PyResult<()> {
        // SAFETY: the connection is open, and `install` keeps the function.
        install(
            thread,
            this,
            "progress".into(),
            function,
            |session, word| unsafe {
                ffi::sqlite3_progress_handler(
                    session.raw,
                    period,
                    function.given().and(Some(progress as _)),
                    word,
                );
                ffi::SQLITE_OK
            },
        )
    }

    /// Set the function that is shown each statement as it starts, or None.
    fn set_trace(thread: &mut Thread, this: &Database, function: &Value) -> PyResult<()> {
        // SAFETY: the connection is open, and `install` keeps the function.
        install(
            thread,
            this,
            "trace".into(),
            function,
            |session, word| unsafe {
                let callback = function.given().and(Some(trace as _));
                ffi::sqlite3_trace_v2(session.raw, ffi::SQLITE_TRACE_STMT, callback, word)
            },
        )
    }
}
