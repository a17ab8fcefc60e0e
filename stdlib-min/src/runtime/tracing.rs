//! Setting tracers and profilers.

use minipy_vm::interp::tracing::{self, Hook};
use minipy_vm::prelude::*;

/// Part of `sys`.
pub struct Tracing;

#[natives]
impl Tracing {
    fn gettrace(thread: &Thread) -> Option<Value> {
        tracing::hook(thread, Hook::Tracer)
    }
    fn getprofile(thread: &Thread) -> Option<Value> {
        tracing::hook(thread, Hook::Profiler)
    }
    fn settrace(thread: &mut Thread, function: &Value) {
        tracing::set_hook(thread, Hook::Tracer, function.given())
    }
    fn setprofile(thread: &mut Thread, function: &Value) {
        tracing::set_hook(thread, Hook::Profiler, function.given())
    }
}

/// `_tracing`: what `sys` takes on first use.
pub fn module() -> Namespace {
    Namespace::new("_tracing").functions(Debugging::NATIVES)
}

struct Debugging;

#[natives]
impl Debugging {
    fn _settraceallthreads(thread: &mut Thread, function: &Value) {
        tracing::set_hook_everywhere(thread, Hook::Tracer, function.given())
    }
    fn _setprofileallthreads(thread: &mut Thread, function: &Value) {
        tracing::set_hook_everywhere(thread, Hook::Profiler, function.given())
    }
    fn call_tracing(thread: &mut Thread, function: &Value, args: &Obj<Tuple>) -> PyResult {
        tracing::call_traced(thread, function, args.items())
    }
    fn set_monitor(thread: &mut Thread, dispatch: &Value, events: i32) {
        tracing::set_monitor(thread, dispatch, events as u32)
    }
}
