//! `_io`, and the built-in functions `open`, `print` and `input`.
//!
//! An open file is a stack: [`text`] over [`buffered`] over a raw [`file`]. Any layer may be a class
//! written in Python, so each calls the one below by name, unless that is known to be one of these.

mod any_stream;
mod base;
mod buffered;
mod bytes_io;
mod console;
mod default_encoding;
mod errors;
mod file;
mod layer;
mod mode;
mod newline;
mod open;
mod pickling;
mod size;
mod standard;
mod string_io;
mod text;

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::heap::Layer;
use minipy_vm::prelude::*;
pub use standard::{StreamSettings, open_standard_streams};

pub fn module() -> Namespace {
    Namespace::new("_io")
        .value("open", open_function())
        .functions(open::OpenHelpers::NATIVES)
        .value("DEFAULT_BUFFER_SIZE", size::BUFFER_SIZE)
        .classes([
            Exc::BlockingIOError.class(),
            errors::unsupported_class(),
            base::io_base(),
            base::raw_base(),
            base::buffered_base(),
            base::text_base(),
            file::FileIo::class(),
            buffered::BufferedReader::class(),
            buffered::BufferedWriter::class(),
            buffered::BufferedRandom::class(),
            buffered::BufferedPair::class(),
            bytes_io::BytesIo::class(),
            string_io::StringIo::class(),
            text::TextFile::class(),
            text::Decoder::class(),
        ])
}

/// The one object that is both `open` and `io.open`.
fn open_function() -> &'static Obj<Native> {
    static MADE: Global<OnceCell<&'static Obj<Native>>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| Native::function(&open::Open::NATIVES[0], "_io").leak())
}

/// Does what is needed before any program runs, whether or not it imports `_io`.
pub fn install(thread: &mut Thread) {
    Layer::classify_by(layer::layer_of);

    let builtins = minipy_vm::builtins::namespace();
    for def in console::Console::NATIVES {
        let function = Native::function(def, "builtins");
        builtins.set_str(thread, Str::intern(def.name), function.into());
    }
    builtins.set_str(thread, intern!("open"), open_function().into());
}
