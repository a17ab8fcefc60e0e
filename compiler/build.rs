//! Makes the fingerprint that stored bytecode carries: a hash of all that decides what this crate emits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// The dependencies need no hashing: the encoder's format is stable, and the Unicode tables are pinned
/// to the version that the language has.
const INPUTS: [&str; 2] = ["src", "Cargo.toml"];

fn hash_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        path.hash(hasher);
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        hash_files(&entry.path(), hasher)?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for input in INPUTS {
        println!("cargo::rerun-if-changed={input}");
        hash_files(Path::new(input), &mut hasher)?;
    }
    println!("cargo::rustc-env=SOURCES_HASH={}", hasher.finish());
    Ok(())
}
