//! The Python modules that the build script has compiled.

use std::ops::Range;

use minipy_vm::import::FrozenModule;

static CODES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/codes"));
static SOURCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources"));

/// Sorted by name. Each row names its [`part`] of the bytecode and of the compressed source.
pub static LIBRARY: &[FrozenModule] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

const fn part(all: &'static [u8], range: Range<usize>) -> &'static [u8] {
    let (up_to_end, _) = all.split_at(range.end);
    let (_, part) = up_to_end.split_at(range.start);
    part
}

/// Lets the pages of bytecode that importing has touched go back to the system.
#[expect(unsafe_code, reason = "only this module knows where the bytes are")]
pub fn unmap_as_heap_grows() {
    // SAFETY: `include_bytes!` puts them in a read-only part of the executable.
    unsafe { minipy_vm::heap::unmap_as_heap_grows(CODES) };
}
