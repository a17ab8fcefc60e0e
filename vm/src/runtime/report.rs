//! Showing exceptions that nothing caught. The library's `traceback` does the formatting.

use super::{Exc, PyErr, PyResult, Thread, stream};
use crate::heap::Value;
use crate::seams::library::Embedded;
use crate::seams::operations::{repr, str};
use crate::seams::representations::{Str, TextBuf};
use crate::{intern, text};

/// The program may have lowered the recursion limit below what formatting needs.
const EXTRA_DEPTH: usize = 200;

/// As in `No such file or directory`.
pub fn describe_errno(number: i32) -> String {
    let mut text = std::io::Error::from_raw_os_error(number).to_string();
    if let Some(suffix) = text.find(" (os error") {
        text.truncate(suffix);
    }
    text
}

/// The last line of the exception's traceback.
pub fn summary(thread: &mut Thread, error: &PyErr) -> TextBuf {
    let exception = error.0.as_value();
    let message = str(thread, exception).unwrap_or_else(|_| Str::new("<exception str() failed>"));
    text!("{}: {message}", exception.type_name())
}

/// Passes the exception to `sys.excepthook`. Fails only with a `SystemExit` that the hook raises.
pub fn uncaught(thread: &mut Thread, error: &PyErr) -> PyResult<()> {
    // If this fails, so will the last flush, which says so.
    stream::flush(thread, intern!("stdout")).ok();
    match call_reports(thread, Embedded::ReportUncaught, &[error.0.to_value()]) {
        Err(exit) if exit.is(Exc::SystemExit) => return Err(exit),
        Err(_) => eprintln!("{}", summary(thread, error)),
        Ok(_) => {}
    }
    Ok(())
}

/// For an error that there is no caller to raise in. Passes it to `sys.unraisablehook`.
pub fn unraisable(thread: &mut Thread, message: impl Into<Value>, object: Value, error: PyErr) {
    let args = [error.0.to_value(), message.into(), object];
    if call_reports(thread, Embedded::ReportUnraisable, &args).is_err() {
        eprintln!("{}", summary(thread, &error));
    }
}

/// As [`unraisable`], with a message that ends in the `repr` of the subject.
pub fn unraisable_about(thread: &mut Thread, message: &str, subject: &Value, error: PyErr) {
    let message = match repr(thread, subject) {
        Ok(shown) => text!("{message} {shown}"),
        Err(_) => text!("{message} {}", subject.type_name()),
    };
    unraisable(thread, message, Value::NONE, error);
}

fn call_reports(thread: &mut Thread, function: Embedded, args: &[Value]) -> PyResult {
    let limit = thread.recursion_limit;
    thread.recursion_limit += EXTRA_DEPTH;
    let outcome = function.call(thread, args);
    thread.recursion_limit = limit;
    outcome
}
