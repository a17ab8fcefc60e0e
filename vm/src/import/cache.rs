//! The bytecode of imported modules, kept in `__pycache__`.
//!
//! A file is a digest, and then what [`bytecode::store`] makes. The digest covers that, the source
//! and the options, so one comparison rules out a cache that is stale, damaged or another version's.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use minipy_compiler::bytecode::{self, Code};
use siphasher::sip128::{Hasher128, SipHasher13};

use super::{compile, decode_source, default_options, sys_attribute};
use crate::prelude::*;

fn location(source: &Path) -> Option<PathBuf> {
    let mut name = source.file_stem()?.to_owned();
    name.push(format!(
        ".minipy-314{}.pyc",
        ["", ".opt-1", ".opt-2"][usize::from(default_options().optimize)]
    ));
    Some(source.with_file_name("__pycache__").join(name))
}

fn digest(source: &[u8], stored: &[u8]) -> [u8; 16] {
    let mut hasher = SipHasher13::new();
    (
        env!("CARGO_PKG_VERSION"),
        default_options().optimize,
        source,
        stored,
    )
        .hash(&mut hasher);
    hasher.finish128().as_bytes()
}

pub(crate) fn seal(code: &Code, source: &[u8]) -> Vec<u8> {
    let stored = bytecode::store(code);
    [&digest(source, &stored), &stored[..]].concat()
}

pub(crate) fn unseal(contents: Vec<u8>, source: &[u8]) -> Option<Rc<Code>> {
    let (known, stored) = contents.split_first_chunk()?;
    // The code refers into the bytes for its parts that are not yet decoded.
    (*known == digest(source, stored)).then(|| bytecode::load(&contents.leak()[16..]))?
}

pub(super) fn compile_module(
    thread: &mut Thread,
    path: &Path,
    filename: &Text,
) -> PyResult<Rc<Code>> {
    let (source, cache) = (std::fs::read(path)?, location(path));
    if let Some(code) = cache
        .as_ref()
        .and_then(|cache| unseal(std::fs::read(cache).ok()?, &source))
    {
        return Ok(code);
    }
    let code = decode_source(thread, &source, filename)
        .and_then(|text| compile(thread, &text, filename, default_options()))?;
    if let Some(cache) = cache
        && !protocol::truth(
            thread,
            &sys_attribute(thread, intern!("dont_write_bytecode")).into(),
        )?
    {
        // A write that fails, is cut short or races with another only leaves a cache that is ignored.
        _ = cache
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&cache, seal(&code, &source)));
    }
    Ok(code)
}
