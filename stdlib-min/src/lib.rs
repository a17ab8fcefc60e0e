//! The modules that CPython writes in C.

#![forbid(unsafe_code)]

mod gc;
mod math;
mod sys;
mod time;

use minipy_vm::Thread;
use minipy_vm::import::{self, NativeModule};

const MODULES: &[NativeModule] = &[("__future__", future), ("gc", gc::module), ("math", math::module), ("time", time::module)];

/// Makes the library importable. `path` is where other modules are looked for.
pub fn install(thread: &mut Thread, argv: &[String], path: &[String]) {
    import::start(thread, sys::module(argv, path), MODULES);
}

/// The compiler acts on these imports. At run time they only have to succeed.
fn future() -> minipy_vm::types::DictTable {
    let mut table = minipy_vm::builtins::module_dict("__future__", &[]);
    for feature in ["absolute_import", "annotations", "division", "generator_stop", "print_function", "unicode_literals", "with_statement"] {
        table.set_str(minipy_vm::types::Str::intern(feature), feature.into());
    }
    table
}
