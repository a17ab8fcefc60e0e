//! `_importer`: what `importlib` shares with the native importer.

use minipy_vm::import::{self, locks};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    // A `.pyc` starts with this, so that of another build is seen to be stale.
    let [low, high, ..] = import::FINGERPRINT.to_le_bytes();
    let magic = u32::from_le_bytes([low, high, b'\r', b'\n']);
    Namespace::new("_importer")
        .functions(Importer::NATIVES)
        .value("MAGIC", magic)
}

struct Importer;

#[natives]
impl Importer {
    /// Wait for a module's lock, and return whether it was taken, which it is not if that would deadlock.
    fn acquire_lock(thread: &mut Thread, name: &Obj<Str>) -> PyResult<bool> {
        locks::acquire(thread, name)
    }

    /// Release a module's lock.
    fn release_lock(name: &Obj<Str>) {
        locks::release(name);
    }

    /// Return the code of a source file, from its bytecode cache if that is current.
    fn compile_file(thread: &mut Thread, path: &Obj<Str>) -> PyResult<Ref<Unit>> {
        import::compile_file(thread, path)
    }

    /// Return what must follow a .pyc of this code and source, for the importer to take it as its cache.
    fn cache_ending(code: &Unit, source: Data) -> Vec<u8> {
        import::cache_ending(&code.code, &source)
    }

    /// Return whether any thread is importing the module.
    fn is_being_imported(name: &Obj<Str>) -> bool {
        locks::is_held(name)
    }

    /// Return whether a file on sys.path would be taken in place of this module of the library.
    fn can_be_shadowed(name: &Obj<Str>) -> bool {
        import::can_be_shadowed(name)
    }
}
