//! The Python modules that the build script has compiled.

use std::ops::Range;

use minipy_vm::import::FrozenModule;

static CODES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/codes"));
static SOURCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources"));

/// Sorted by name. Each row names its [`part`] of the bytecode and of the compressed source.
pub static LIBRARY: &[FrozenModule] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// The library's other files: the path of each, and its compressed contents.
pub static DATA_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/data_files.rs"));

/// It differs between builds whose sources or data files do.
pub const DIGEST: &str = env!("LIBRARY_DIGEST");

const fn part(all: &'static [u8], range: Range<usize>) -> &'static [u8] {
    let (up_to_end, _) = all.split_at(range.end);
    let (_, part) = up_to_end.split_at(range.start);
    part
}
