//! Using the packages of the active virtual environment, whichever Python made it.

use std::path::{Path, PathBuf};

use minipy_vm::codec::from_os;
use minipy_vm::import;
use minipy_vm::prelude::*;

pub fn activate(thread: &mut Thread, prefix: &Path) -> PyResult<()> {
    let Some(packages) = site_packages(prefix) else {
        return Ok(());
    };
    for name in [intern!("prefix"), intern!("exec_prefix")] {
        import::set_sys_attribute(thread, name, from_os(prefix.as_os_str()).into());
    }

    // The library comes first, so that an old backport of one of its modules is not taken for it.
    let folder = Value::from(from_os(packages.as_os_str()));
    let path = Value::from(import::sys_attribute(thread, intern!("path")));
    let added = vec![import::LIBRARY_FOLDER.into(), folder.clone()];
    protocol::call_method(thread, &path, intern!("extend"), &[added.into()])?;

    // Only `.pth` files, which editable installs make, are worth the time that `site` takes to load.
    if entries(&packages).any(|entry| entry.extension() == Some("pth".as_ref())) {
        import::call_in(thread, "site", "addsitedir", &[folder])?;
    }
    Ok(())
}

/// That of our own version of Python, if there are several.
fn site_packages(prefix: &Path) -> Option<PathBuf> {
    let is_ours = |folder: &Path| folder.ends_with("python3.14/site-packages");
    entries(&prefix.join("lib"))
        .map(|version| version.join("site-packages"))
        .filter(|folder| folder.is_dir())
        .max_by_key(|folder| (is_ours(folder), folder.clone()))
}

/// None if the folder cannot be read.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten();
    entries.filter_map(|entry| Some(entry.ok()?.path()))
}
