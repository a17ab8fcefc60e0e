//! The modules that CPython writes in C, and its Python library, embedded.
//!
//! Where a module has parts that are never hot, those are in `python`, in a file of the module's
//! name that imports the rest from here.

#![deny(unsafe_code)]

mod modules;
mod runtime;
pub mod support;
#[expect(unsafe_code, reason = "it makes the system calls that `rustix` lacks")]
pub mod syscall;
#[expect(unsafe_code, reason = "it makes the system calls")]
mod system;

use minipy_vm::import::{self, FrozenModule, NativeModule};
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
    ("_encodings", modules::codecs::module),
    ("_functools", modules::functools::module),
    ("_heapq", modules::heapq::module),
    ("_importer", modules::frozen_importlib::module),
    ("_io", modules::io::module),
    ("_json", modules::json::module),
    ("_md5", modules::md5::module),
    ("_operator", modules::operator::module),
    ("_posix", system::posix::module),
    ("_random", modules::random::module),
    ("_runtime", modules::runtime::module),
    ("_sha1", modules::sha1::module),
    ("_sha2", modules::sha2::module),
    ("_sha3", modules::sha3::module),
    ("_sockets", system::socket::module),
    ("_sre", modules::sre::module),
    ("_string", modules::string::module),
    ("_struct", modules::r#struct::module),
    ("_syntax", runtime::syntax::module),
    ("_threads", system::threads::module),
    ("_tracing", modules::tracing::module),
    ("_unnamed_types", modules::types::module),
    ("_weak_references", modules::weakref::module),
    ("atexit", modules::atexit::module),
    ("binascii", modules::binascii::module),
    ("cmath", modules::cmath::module),
    ("errno", system::errno_module),
    ("gc", modules::gc::module),
    ("itertools", modules::itertools::module),
    ("marshal", modules::marshal::module),
    ("math", modules::math::module),
    ("time", system::time::module),
    ("unicodedata", modules::unicodedata::module),
    ("zlib", modules::zlib::module),
];

static CODES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/codes"));
static SOURCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources"));
static LIBRARY: &[FrozenModule] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

const fn part(all: &'static [u8], range: std::ops::Range<usize>) -> &'static [u8] {
    all.split_at(range.end).0.split_at(range.start).1
}

/// Makes `sys` and its streams, and the library importable.
pub fn install(thread: &mut Thread, settings: &Settings) -> PyResult<()> {
    let sys = modules::sys::module(thread, settings);
    import::start(thread, sys.clone(), MODULES, LIBRARY);
    #[expect(unsafe_code, reason = "only this crate knows where the bytes are")]
    // SAFETY: `include_bytes!` puts them in a read-only part of the executable.
    unsafe {
        minipy_vm::heap::unmap_as_heap_grows(CODES);
    }
    modules::io::install(thread);
    modules::io::open_standard_streams(thread, &sys, &settings.streams)?;
    let interrupt = Native::function(&modules::runtime::Interrupt::NATIVES[0], "_signal");
    minipy_vm::runtime::signals::install_defaults(interrupt.into())?;
    Ok(())
}
