//! The modules that CPython writes in C, and its Python library, embedded.
//!
//! Each module has one place in [`modules`], with its Rust and its Python side by side.

#![deny(unsafe_code)]

mod library;
mod modules;
mod support;
#[expect(unsafe_code, reason = "it makes the system calls that `rustix` lacks")]
mod syscall;

use minipy_vm::import;
use minipy_vm::prelude::*;
pub use modules::atexit::run_callbacks as run_exit_callbacks;
pub use modules::io::StreamSettings;
pub use modules::sys::Settings;
pub use support::library_files::write_library;

/// Makes `sys` and its streams, and the library importable.
pub fn install(thread: &mut Thread, settings: &Settings) -> PyResult<()> {
    let sys = modules::sys::module(thread, settings);
    import::start(thread, sys.clone(), modules::MODULES, library::LIBRARY);
    modules::io::install(thread);
    modules::io::open_standard_streams(thread, &sys, &settings.streams)?;
    minipy_vm::runtime::signals::install_defaults(modules::signal::default_int_handler())?;
    Ok(())
}
