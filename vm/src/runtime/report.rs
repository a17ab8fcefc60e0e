//! Showing exceptions that nothing caught. The library's `traceback` does the formatting.

use crate::prelude::*;
use crate::{import, runtime::stream};

/// As in `No such file or directory`.
pub fn describe_errno(number: i32) -> String {
    std::io::Error::from_raw_os_error(number)
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .into()
}

/// Passes the exception to `sys.excepthook`.
pub fn uncaught(thread: &mut Thread, error: &PyErr) {
    _ = stream::flush(thread, intern!("stdout"));
    report(thread, "uncaught", &[error.0.to_value()]);
}

/// For an error that there is no caller to raise in. Passes it to `sys.unraisablehook`.
pub fn unraisable(thread: &mut Thread, message: &str, object: Value, error: PyErr) {
    report(
        thread,
        "unraisable",
        &[error.0.into(), message.into(), object],
    );
}

pub(crate) fn finalizer_failed(thread: &mut Thread, object: &Value, error: PyErr) {
    let (action, subject) = match (
        object.downcast::<Generator>(),
        object.class().lookup(thread, intern!("__del__")),
    ) {
        (Some(_), _) => ("closing generator", object.clone()),
        (_, Some(method)) => ("calling deallocator", method),
        _ => ("calling weakref callback", object.clone()),
    };
    let subject = protocol::repr(thread, &subject)
        .map_or_else(|_| object.type_name(), |text| text.to_string());
    unraisable(
        thread,
        &format!("Exception ignored while {action} {subject}"),
        Value::NONE,
        error,
    );
}

fn report(thread: &mut Thread, function: &str, args: &[Value]) {
    // The program may have lowered the limit below what formatting needs.
    let limit = thread.recursion_limit;
    thread.recursion_limit += 200;
    if import::call_internal(thread, "reports", &[function], Args::new(args)).is_err() {
        let text = protocol::str(thread, &args[0]).map_or_else(
            |_| "<exception str() failed>".into(),
            |text| text.to_string(),
        );
        eprintln!("{}: {text}", args[0].type_name());
    }
    thread.recursion_limit = limit;
}
