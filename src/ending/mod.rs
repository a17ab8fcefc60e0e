//! What happens between the end of the program and the end of the process.

mod finalizers;

use minipy_explain::Session;
use minipy_vm::heap::stress::Stress;
use minipy_vm::import;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{lock, report, signals, stream};

use crate::status;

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
    let mut exit_status = match outcome {
        Ok(()) => status::SUCCESS,
        Err(error) => report_failure(thread, &error),
    };

    wait_for_threads(thread);
    minipy_stdlib::run_exit_callbacks(thread);
    let mut is_flushed = flush_output(thread);

    thread.is_ending = true;
    lock::stop_others(thread);
    finalizers::run_all(thread, globals);

    // Output that has failed once would only fail again.
    is_flushed = is_flushed && flush_output(thread);
    if !is_flushed {
        exit_status = status::OUTPUT_LOST;
    }

    if let Some(session) = session
        && let Err(error) = session.finish(thread)
    {
        eprintln!("minipy: {error}");
        exit_status = exit_status.max(status::FAILURE);
    }
    if was_interrupted {
        signals::die_of_interrupt();
    }
    exit_status
}

/// The exit status, unless the stress mode that checks counts finds a fault.
pub fn audited(thread: &mut Thread, exit_status: i32) -> i32 {
    if Stress::COUNTS.is_on()
        && let Err(faults) = minipy_vm::process::audit(thread)
    {
        eprintln!("minipy: internal error: {faults}");
        return status::INTERNAL_ERROR;
    }
    exit_status
}

/// Shows the exception that ended the program, and gives the exit status that it stands for.
fn report_failure(thread: &mut Thread, error: &PyErr) -> i32 {
    if error.is(Exc::SystemExit) {
        return requested_status(thread, error);
    }
    match report::uncaught(thread, error) {
        Ok(()) => status::FAILURE,
        Err(exit) => requested_status(thread, &exit),
    }
}

/// The code of a `SystemExit` is a status, or else a message to show.
fn requested_status(thread: &mut Thread, exit: &PyErr) -> i32 {
    let exit = exit.0.as_value();
    let code = protocol::get_attr(thread, exit, intern!("code")).unwrap_or_else(|_| exit.clone());
    if code.is_none() {
        return status::SUCCESS;
    }
    if code.as_int().is_some() {
        return code.as_i64().map_or(-1, |number| number as i32);
    }

    let message = protocol::str(thread, &code).unwrap_or_else(|_| Str::new(""));
    let line = text!("{message}\n").into();
    let written = stream::current(thread, intern!("stderr"))
        .and_then(|file| stream::write(thread, &file, &line));
    if written.is_err() {
        eprintln!("{message}");
    }
    status::FAILURE
}

fn wait_for_threads(thread: &mut Thread) {
    if let Some(threading) = import::loaded(thread, intern!("threading"))
        && let Err(error) = protocol::call_method(thread, &threading, intern!("_shutdown"), &[])
    {
        report::unraisable(
            thread,
            "Exception ignored on threading shutdown",
            Value::NONE,
            error,
        );
    }
}

/// Tells whether both stdout and stderr took all that they were given.
fn flush_output(thread: &mut Thread) -> bool {
    let output = stream::flush(thread, intern!("stdout"));
    let is_flushed = output.is_ok();
    if let Err(error) = output {
        report::unraisable(
            thread,
            "Exception ignored while flushing sys.stdout",
            Value::NONE,
            error,
        );
    }
    stream::flush(thread, intern!("stderr")).is_ok() && is_flushed
}
