//! The bytecode of imported modules, kept in `__pycache__` or under `sys.pycache_prefix`.
//!
//! A file ends with what [`bytecode::store`] makes, its length, and a digest. The digest covers that and the
//! source, so one comparison rules out a cache that is stale, damaged or another version's. `py_compile`
//! writes a standard `.pyc` before that ending, for `importlib` to load where there is no source.

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hashbrown::HashMap;
use minipy_compiler::bytecode::{self, Code};
use xxhash_rust::xxh3::Xxh3Default;

use super::encoding::decode_source;
use super::registry::sys_attribute;
use super::source::{compile, default_options};
use crate::Late;
use crate::codec::{from_os, to_os};
use crate::prelude::*;

/// `sys.implementation.cache_tag`.
const TAG: &str = "minipy-314";
const DIGEST_SIZE: usize = 16;

fn digest(source: &[u8], stored: &[u8]) -> [u8; DIGEST_SIZE] {
    let mut hasher = Xxh3Default::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    source.hash(&mut hasher);
    stored.hash(&mut hasher);
    hasher.digest128().to_le_bytes()
}

/// What a cache of this code, which was compiled from this source, ends with.
pub fn cache_ending(code: &Code, source: &[u8]) -> Vec<u8> {
    let stored = bytecode::store(code);
    let length = stored.len().to_le_bytes();
    [&stored[..], &length, &digest(source, &stored)].concat()
}

fn read_cache(mut contents: Vec<u8>, source: &[u8]) -> Option<Rc<Code>> {
    /// By their digests, so that importing a module again keeps no more.
    static KEPT: Late<HashMap<[u8; DIGEST_SIZE], &'static [u8]>> = Late::new();

    let (rest, &known) = contents.split_last_chunk()?;
    let (rest, length) = rest.split_last_chunk()?;
    let end = rest.len();
    let start = end.checked_sub(usize::from_le_bytes(*length))?;
    if known != digest(source, &rest[start..]) {
        return None;
    }

    // The code refers into the bytes for its parts that are not yet decoded.
    let keep = || {
        contents.truncate(end);
        contents.drain(..start);
        &*contents.leak()
    };
    bytecode::load(KEPT.borrow_mut().entry(known).or_insert_with(keep))
}

/// The file of a module.
pub(super) struct Source {
    pub bytes: Vec<u8>,
    permissions: u32,
}

impl Source {
    pub fn read(path: &Path) -> PyResult<Self> {
        Self::try_read(path)
            .map_err(|error| PyErr::from(error).with("filename", from_os(path.as_os_str())))
    }

    fn try_read(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let permissions = file.metadata()?.mode();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self { bytes, permissions })
    }
}

/// Where the bytecode of a source file is kept. The file's path is absolute.
pub(super) fn location(thread: &Thread, source: &Path) -> Option<PathBuf> {
    let mut name = source.file_stem()?.to_owned();
    name.push(match default_options().optimize {
        0 => format!(".{TAG}.pyc"),
        level => format!(".{TAG}.opt-{level}.pyc"),
    });

    let folder = source.parent()?;
    let prefix =
        sys_attribute(thread, intern!("pycache_prefix")).and_then(|prefix| prefix.to_ref::<Str>());
    let folder = match prefix {
        Some(prefix) => PathBuf::from(to_os(&prefix).ok()?).join(folder.strip_prefix("/").ok()?),
        None => folder.join("__pycache__"),
    };
    Some(folder.join(name))
}

/// The code object of a source file, for `importlib`.
pub fn compile_file(thread: &mut Thread, filename: &Obj<Str>) -> PyResult<Ref<Unit>> {
    let path = PathBuf::from(to_os(filename)?);
    let source = Source::read(&path)?;
    let cache = location(thread, &std::path::absolute(path)?);
    let code = compile_module(thread, source, cache.as_deref(), filename)?;
    Ok(Unit::new(code, filename.to_ref()))
}

pub(super) fn compile_module(
    thread: &mut Thread,
    source: Source,
    cache: Option<&Path>,
    filename: &Text,
) -> PyResult<Rc<Code>> {
    if let Some(cache) = cache
        && let Ok(contents) = fs::read(cache)
        && let Some(code) = read_cache(contents, &source.bytes)
    {
        return Ok(code);
    }

    let text = decode_source(thread, &source.bytes, filename)?;
    let code = compile(thread, &text, filename, default_options())?;

    let is_forbidden = Value::from(sys_attribute(thread, intern!("dont_write_bytecode")));
    if let Some(cache) = cache
        && !protocol::truth(thread, &is_forbidden)?
    {
        // Without a cache, the next import is only slower.
        replace_file(
            cache,
            &cache_ending(&code, &source.bytes),
            source.permissions,
        )
        .ok();
    }
    Ok(code)
}

/// Writes a new file and renames it, so that no link is followed and no reader sees half of it.
pub fn replace_file(path: &Path, contents: &[u8], source_permissions: u32) -> io::Result<()> {
    const OWNER_WRITES: u32 = 0o200;
    const NONE_EXECUTES: u32 = 0o666;

    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let temporary = path.with_added_extension(std::process::id().to_string());
    let permissions = (source_permissions | OWNER_WRITES) & NONE_EXECUTES;
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(permissions)
        .open(&temporary)?;

    let outcome = file
        .write_all(contents)
        .and_then(|()| fs::rename(&temporary, path));
    if outcome.is_err() {
        fs::remove_file(&temporary)?;
    }
    outcome
}
