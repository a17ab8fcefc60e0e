//! The embedded library as the files that its modules' `__file__` names, for programs that list or read them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::OwnedFd;

use minipy_vm::import::{self, FrozenModule, LIBRARY_FOLDER};
use minipy_vm::prelude::*;
use rustix::fs::{MemfdFlags, memfd_create};

use super::path::Path;
use crate::modules::zlib::expand_source;

/// Each module with its path within the library's folder.
fn files() -> impl Iterator<Item = (String, &'static FrozenModule)> {
    let modules = import::all_frozen()
        .iter()
        .filter(|module| !module.is_built_in);
    modules.map(|module| {
        let ending = if module.is_package {
            "/__init__.py"
        } else {
            ".py"
        };
        (module.name.replace('.', "/") + ending, module)
    })
}

/// The names in a folder of the library, if the path is one.
pub fn list(path: &Path) -> Option<BTreeSet<String>> {
    let folder = format!("{}/", path.name.to_str().ok()?.trim_end_matches('/'));
    let folder = folder.strip_prefix(LIBRARY_FOLDER)?;
    let first_part =
        |(file, _): (String, _)| Some(file.strip_prefix(folder)?.split('/').next()?.to_owned());
    let names: BTreeSet<_> = files().filter_map(first_part).collect();
    (!names.is_empty()).then_some(names)
}

/// A private copy of a file of the library, if the path is one.
pub fn open(path: &Path) -> PyResult<Option<OwnedFd>> {
    let Some(wanted) = path.name.to_bytes().strip_prefix(LIBRARY_FOLDER.as_bytes()) else {
        return Ok(None);
    };
    let Some((_, module)) = files().find(|(file, _)| file.as_bytes() == wanted) else {
        return Ok(None);
    };
    let mut copy = File::from(memfd_create(module.name, MemfdFlags::CLOEXEC)?);
    copy.write_all(&expand_source(module.source).unwrap_or_default())?;
    copy.rewind()?;
    Ok(Some(copy.into()))
}
