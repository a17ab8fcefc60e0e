//! What happens between the end of the program and the end of the process.

use minipy_explain::Session;
use minipy_vm::heap::stress::Stress;
use minipy_vm::prelude::*;
use minipy_vm::{heap, import, runtime::poll, runtime::report, runtime::signals, runtime::stream};

/// CPython's status when standard output cannot be flushed at the end.
const OUTPUT_LOST: i32 = 120;
/// `EX_SOFTWARE`.
const INTERNAL_ERROR: i32 = 70;

/// Returns the exit status.
pub fn finish(
    thread: &mut Thread,
    outcome: PyResult<()>,
    globals: &Dict,
    session: Option<&Session>,
) -> i32 {
    let was_interrupted = outcome
        .as_ref()
        .is_err_and(|error| error.is(Exc::KeyboardInterrupt));
    let status = outcome.map_or_else(|error| exit_status(thread, &error), |()| 0);
    for (module, function) in [
        (intern!("threading"), intern!("_shutdown")),
        (intern!("atexit"), intern!("_run_exitfuncs")),
    ] {
        if let Some(Err(error)) = import::loaded(thread, module)
            .map(|module| protocol::call_method(thread, &module, function, &[]))
        {
            report::unraisable(
                thread,
                &format!("Exception ignored on {module} shutdown"),
                Value::NONE,
                error,
            );
        }
    }
    let flushed = stream::flush(thread, intern!("stdout"));
    poll::finalize_everything(thread, globals);
    let flushed = flushed.and_then(|()| stream::flush(thread, intern!("stdout")));
    let status = flushed
        .map_err(|error| {
            report::unraisable(
                thread,
                "Exception ignored while flushing sys.stdout",
                Value::NONE,
                error,
            )
        })
        .map_or(OUTPUT_LOST, |()| status);
    _ = stream::flush(thread, intern!("stderr"));
    let status = match session.map(|session| session.finish(thread)) {
        Some(Err(error)) => {
            eprintln!("minipy: {error}");
            status.max(1)
        }
        _ => status,
    };
    if was_interrupted {
        signals::die_of_interrupt();
    }
    status
}

/// The exit status, unless the stress mode that checks counts finds a fault.
pub fn audited(thread: &mut Thread, status: i32) -> i32 {
    let Some(Err(faults)) = Stress::COUNTS.is_on().then(|| heap::audit(thread)) else {
        return status;
    };
    eprintln!("minipy: internal error: {faults}");
    INTERNAL_ERROR
}

fn exit_status(thread: &mut Thread, error: &PyErr) -> i32 {
    if !error.is(Exc::SystemExit) {
        report::uncaught(thread, error);
        return 1;
    }
    match protocol::get_attr(thread, error.0.as_value(), intern!("code")).unwrap_or_default() {
        code if code.is_none() => 0,
        code if code.as_int().is_some() => code.as_i64().map_or(-1, |status| status as i32),
        message => {
            let text = protocol::str(thread, &message)
                .map(|text| text!("{text}\n"))
                .unwrap_or_default();
            _ = stream::current(thread, intern!("stderr"))
                .and_then(|file| stream::write(thread, &file, &text.into()));
            1
        }
    }
}
