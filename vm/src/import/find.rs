//! Looking for a module along `sys.path`, or along its package's `__path__`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::library::within_library;
use super::registry::{frozen, native, sys_attribute};
use crate::codec::to_os;
use crate::prelude::*;

/// CPython has these in its executable, or has loaded them before it looks at the script's folder.
const NEVER_SHADOWED: [&str; 14] = [
    "_collections_abc",
    "_sitebuiltins",
    "abc",
    "codecs",
    "encodings",
    "genericpath",
    "io",
    "ntpath",
    "os",
    "posixpath",
    "runpy",
    "site",
    "stat",
    "zipimport",
];

pub(super) enum Location {
    Source {
        file: PathBuf,
        is_package: bool,
    },
    Embedded,
    /// It is a namespace package, has no source, or may be in a zip file. Only `importlib` can load those.
    Elsewhere,
}

/// What one entry of a path has under a module's name.
enum Finding {
    Module(Location),
    /// A folder with no `__init__.py`, which counts only if no other entry has the module.
    Portion,
    Nothing,
}

/// Whether a file on `sys.path` would be taken in place of this module of the library.
pub fn can_be_shadowed(name: &Text) -> bool {
    let is_built_in =
        native(name).is_some() || frozen(name).is_some_and(|module| module.is_built_in);
    !is_built_in && !NEVER_SHADOWED.iter().any(|&known| name == known)
}

/// The name of the package, if there is one, and the name within that.
pub(super) fn split_name(name: &Text) -> (Option<&Text>, &Text) {
    match name.rsplit_once('.') {
        Some((package, leaf)) => (Some(package), leaf),
        None => (None, name),
    }
}

/// Where the modules of a package are, or those of no package. `None` if the module is no package.
pub(super) fn search_path(thread: &mut Thread, package: Option<&Value>) -> PyResult<Option<Value>> {
    match package {
        Some(package) => protocol::find_attr(thread, package, intern!("__path__")),
        None => Ok(sys_attribute(thread, intern!("path"))),
    }
}

pub(super) fn locate(
    thread: &mut Thread,
    name: &Text,
    package: Option<&Value>,
) -> PyResult<Option<Location>> {
    if !can_be_shadowed(name) {
        return Ok(Some(Location::Embedded));
    }
    let (_, leaf) = split_name(name);
    let is_embedded = frozen(name).is_some();

    let mut found = None;
    let mut has_portion = false;
    if let Some(path) = search_path(thread, package)? {
        protocol::find(thread, &path, |_, entry| {
            match look_in(&entry, leaf, is_embedded) {
                Finding::Module(location) => found = Some(location),
                Finding::Portion => has_portion = true,
                Finding::Nothing => {}
            }
            Ok(found.is_some())
        })?;
    }

    Ok(match found {
        None if is_embedded && package.is_none() => Some(Location::Embedded),
        None if has_portion => Some(Location::Elsewhere),
        found => found,
    })
}

fn look_in(entry: &Value, leaf: &Text, is_embedded: bool) -> Finding {
    let Some(folder) = entry.downcast::<Str>() else {
        return Finding::Nothing;
    };
    if within_library(&folder.to_str_lossy()).is_some() {
        return if is_embedded {
            Finding::Module(Location::Embedded)
        } else {
            Finding::Nothing
        };
    }
    let Some(stem) = absolute_stem(folder, leaf) else {
        return Finding::Nothing;
    };

    let is_folder = match stem.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) if error.kind() == ErrorKind::NotADirectory => {
            return Finding::Module(Location::Elsewhere);
        }
        Err(_) => false,
    };
    let initializer = stem.join("__init__.py");
    if is_folder && initializer.is_file() {
        return Finding::Module(Location::Source {
            file: initializer,
            is_package: true,
        });
    }
    let file = stem.with_added_extension("py");
    if file.is_file() {
        return Finding::Module(Location::Source {
            file,
            is_package: false,
        });
    }
    let is_compiled = stem.with_added_extension("pyc").is_file()
        || is_folder && stem.join("__init__.pyc").is_file();
    if is_compiled {
        Finding::Module(Location::Elsewhere)
    } else if is_folder {
        Finding::Portion
    } else {
        Finding::Nothing
    }
}

fn absolute_stem(folder: &Text, leaf: &Text) -> Option<PathBuf> {
    if leaf.is_empty() || leaf.contains('/') {
        return None;
    }
    let stem = Path::new(&to_os(folder).ok()?).join(to_os(leaf).ok()?);
    std::path::absolute(stem).ok()
}

/// Whether a folder of the path has a C extension of this name.
pub(super) fn has_extension(thread: &mut Thread, path: &Value, leaf: &Text) -> bool {
    let prefix = [leaf.as_bytes(), b"."].concat();
    let is_extension = |name: &[u8]| name.starts_with(&prefix) && name.ends_with(b".so");

    let found = protocol::find(thread, path, |_, entry| {
        let Some(folder) = entry.downcast::<Str>() else {
            return Ok(false);
        };
        let listing = Path::new(".").join(to_os(folder)?).read_dir();
        let mut files = listing.into_iter().flatten().flatten();
        Ok(files.any(|file| is_extension(file.file_name().as_encoded_bytes())))
    });
    found.unwrap_or(false)
}
