//! The modules that CPython writes in C, and the embedded part of its Python library.

#![forbid(unsafe_code)]

mod deque;
mod gc;
mod itertools;
mod math;
mod posix;
mod random;
mod sre;
mod sys;
mod time;

use minipy_vm::import::{self, FrozenModule, NativeModule};
use minipy_vm::memory::WeakRef;
use minipy_vm::object::ClassRef;
use minipy_vm::prelude::*;
use minipy_vm::{NativeDef, builtins};

const MODULES: &[NativeModule] = &[
    ("_deque", || module_of("_deque", &[], &[deque::Deque::class()])),
    ("_posix", posix::module),
    ("_random", || module_of("_random", &[], &[random::Random::class()])),
    ("_sre", sre::module),
    ("_weak", || module_of("_weak", &[], &[WeakRef::class()])),
    ("gc", gc::module),
    ("itertools", itertools::module),
    ("math", math::module),
    ("time", time::module),
];

const LIBRARY: &[FrozenModule] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// Makes the library importable. `path` is where other modules are looked for.
pub fn install(thread: &mut Thread, argv: &[String], path: &[String]) {
    import::start(thread, sys::module(argv, path), MODULES, LIBRARY);
}

fn module_of(name: &str, functions: &'static [NativeDef], classes: &[ClassRef]) -> DictTable {
    let mut table = builtins::module_dict(name, functions);
    classes.iter().for_each(|class| table.set_str(Str::intern(&class.name()), class.to_value()));
    table
}
