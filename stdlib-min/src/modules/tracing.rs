//! `_tracing`: the parts of `sys` that only debuggers use. It takes them from here on first use.

use minipy_vm::interp::tracing::{self, Hook};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_tracing").functions(Debugging::NATIVES)
}

struct Debugging;

#[natives]
impl Debugging {
    /// Set the tracer of every thread.
    fn _settraceallthreads(thread: &mut Thread, function: &Value) {
        tracing::set_hook_everywhere(thread, Hook::Tracer, function.given());
    }

    /// Set the profiler of every thread.
    fn _setprofileallthreads(thread: &mut Thread, function: &Value) {
        tracing::set_hook_everywhere(thread, Hook::Profiler, function.given());
    }

    /// Return function(*args), traced even though a tracer is running.
    fn call_tracing(thread: &mut Thread, function: &Value, args: &Obj<Tuple>) -> PyResult {
        tracing::call_traced(thread, function, args.items())
    }

    /// Have sys.monitoring's events reported to a function, or None: these ones from all code, and any local ones.
    fn set_monitor(thread: &mut Thread, dispatch: &Value, events: i32) {
        tracing::set_monitor(thread, dispatch.given(), events as u32);
    }

    /// Set the events that are wanted from one code object.
    fn set_code_events(code: &Unit, events: i32) {
        tracing::set_local_events(code, events as u32);
    }
}
