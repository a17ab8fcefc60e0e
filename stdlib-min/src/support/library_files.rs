//! The embedded library as files: written into a virtual environment, or imagined for programs that list or read them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::OwnedFd;

use minipy_vm::import::{self, IMAGINARY_FOLDER};
use minipy_vm::prelude::*;
use rustix::fs::{MemfdFlags, memfd_create};

use super::path::Path;
use crate::library::{DATA_FILES, DIGEST, LIBRARY};
use crate::modules::zlib::expand_source;

/// The path of each file within the library's folder, and its compressed contents.
fn files() -> impl Iterator<Item = (String, &'static [u8])> {
    let modules = LIBRARY.iter().filter(|module| !module.is_built_in);
    let sources = modules.map(|module| {
        let ending = if module.is_package {
            "/__init__.py"
        } else {
            ".py"
        };
        (module.name.replace('.', "/") + ending, module.source)
    });
    sources.chain(DATA_FILES.iter().map(|&(path, data)| (path.into(), data)))
}

/// Puts this build's library in a folder, unless it is there. Several processes may do so at once.
pub fn write_library(folder: &std::path::Path) -> io::Result<()> {
    const PERMISSIONS: u32 = 0o666;

    let stamp = folder.join(".minipy");
    if std::fs::read(&stamp).is_ok_and(|digest| digest == DIGEST.as_bytes()) {
        return Ok(());
    }
    for (path, compressed) in files() {
        let contents = expand_source(compressed).ok_or(io::ErrorKind::OutOfMemory)?;
        import::replace_file(&folder.join(path), &contents, PERMISSIONS)?;
    }
    import::replace_file(&stamp, DIGEST.as_bytes(), PERMISSIONS)
}

fn within_imaginary_folder(path: &str) -> Option<&str> {
    path.strip_prefix(IMAGINARY_FOLDER)?.strip_prefix('/')
}

/// The names in a folder of the library, if the path is one.
pub fn list(path: &Path) -> Option<BTreeSet<String>> {
    let folder = format!("{}/", path.name.to_str().ok()?.trim_end_matches('/'));
    let folder = within_imaginary_folder(&folder)?;
    let first_part =
        |(file, _): (String, _)| Some(file.strip_prefix(folder)?.split('/').next()?.to_owned());
    let names: BTreeSet<_> = files().filter_map(first_part).collect();
    (!names.is_empty()).then_some(names)
}

/// A private copy of a file of the library, if the path is one.
pub fn open(path: &Path) -> PyResult<Option<OwnedFd>> {
    let Some(wanted) = path.name.to_str().ok().and_then(within_imaginary_folder) else {
        return Ok(None);
    };
    let Some((_, compressed)) = files().find(|(file, _)| file == wanted) else {
        return Ok(None);
    };
    let mut copy = File::from(memfd_create(wanted, MemfdFlags::CLOEXEC)?);
    copy.write_all(&expand_source(compressed).unwrap_or_default())?;
    copy.rewind()?;
    Ok(Some(copy.into()))
}
