//! The modules that CPython writes in C, and its Python library, embedded.
//!
//! Each module has one place in [`modules`], with its Rust and its Python side by side.

#![deny(unsafe_code)]

mod library;
mod modules;
mod support;
#[expect(unsafe_code, reason = "it makes the system calls that `rustix` lacks")]
mod syscall;

use minipy_vm::import::{self, NativeModule};
use minipy_vm::prelude::*;
pub use modules::atexit::run_callbacks as run_exit_callbacks;
pub use modules::io::StreamSettings;
pub use modules::sys::Settings;

const MODULES: &[NativeModule] = &[
    ("_abc", modules::abc::module),
    ("_array", modules::array::module),
    ("_bisect", modules::bisect::module),
    ("_blake2", modules::blake2::module),
    ("_bz2", modules::bz2::module),
    ("_collections", modules::collections::module),
    ("_csv_rows", modules::csv::module),
    ("_current_context", modules::contextvars::module),
    ("_embedded", modules::embedded::module),
    ("_encodings", modules::codecs::module),
    ("_functools", modules::functools::module),
    ("_heapq", modules::heapq::module),
    ("_importer", modules::frozen_importlib::module),
    ("_io", modules::io::module),
    ("_json", modules::json::module),
    ("_md5", modules::md5::module),
    ("_operator", modules::operator::module),
    ("_posixsubprocess", modules::posixsubprocess::module),
    ("_queue", modules::queue::module),
    ("_random", modules::random::module),
    ("_runtime", modules::runtime::module),
    ("_sha1", modules::sha1::module),
    ("_sha2", modules::sha2::module),
    ("_sha3", modules::sha3::module),
    ("_signal", modules::signal::module),
    ("_socket", modules::socket::module),
    ("_sre", modules::sre::module),
    ("_string", modules::string::module),
    ("_struct", modules::r#struct::module),
    ("_syntax", modules::ast::module),
    ("_thread", modules::thread::module),
    ("_tokenize", modules::tokenize::module),
    ("_tracing", modules::tracing::module),
    ("_unnamed_types", modules::types::module),
    ("_weak_references", modules::weakref::module),
    ("atexit", modules::atexit::module),
    ("binascii", modules::binascii::module),
    ("cmath", modules::cmath::module),
    ("errno", modules::errno::module),
    ("faulthandler", modules::faulthandler::module),
    ("fcntl", modules::fcntl::module),
    ("gc", modules::gc::module),
    ("grp", modules::grp::module),
    ("itertools", modules::itertools::module),
    ("marshal", modules::marshal::module),
    ("math", modules::math::module),
    ("posix", modules::posix::module),
    ("pwd", modules::pwd::module),
    ("resource", modules::resource::module),
    ("select", modules::select::module),
    ("termios", modules::termios::module),
    ("time", modules::time::module),
    ("unicodedata", modules::unicodedata::module),
    ("zlib", modules::zlib::module),
];

/// Makes `sys` and its streams, and the library importable.
pub fn install(thread: &mut Thread, settings: &Settings) -> PyResult<()> {
    let sys = modules::sys::module(thread, settings);
    import::start(thread, sys.clone(), MODULES, library::LIBRARY);
    library::unmap_as_heap_grows();
    modules::io::install(thread);
    modules::io::open_standard_streams(thread, &sys, &settings.streams)?;
    minipy_vm::runtime::signals::install_defaults(modules::signal::default_int_handler())?;
    Ok(())
}
