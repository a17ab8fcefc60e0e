//! Using the packages of the active virtual environment, whichever Python made it.

use std::path::{Path, PathBuf};

use minipy_vm::codec::from_os;
use minipy_vm::import;
use minipy_vm::prelude::*;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

pub fn activate(thread: &mut Thread, prefix: &Path) -> PyResult<()> {
    let folders = entries(&prefix.join("lib")).map(|version| version.join("site-packages"));
    let is_ours = |folder: &PathBuf| folder.ends_with("python3.14/site-packages");
    let Some(packages) = folders
        .filter(|folder| folder.is_dir())
        .max_by_key(|it| (is_ours(it), it.clone()))
    else {
        return Ok(());
    };
    let (sys, folder) = (
        import::import_module(thread, "sys")?,
        Value::from(from_os(packages.as_os_str())),
    );
    for name in [intern!("prefix"), intern!("exec_prefix")] {
        protocol::set_attr(thread, &sys, name, Some(from_os(prefix.as_os_str()).into()))?;
    }
    // The library comes first, so that an old backport of one of its modules is not taken for it.
    let path = protocol::get_attr(thread, &sys, intern!("path"))?;
    protocol::call_method(
        thread,
        &path,
        intern!("extend"),
        &[vec![import::LIBRARY_FOLDER.into(), folder.clone()].into()],
    )?;
    // Only `.pth` files, which editable installs make, are worth the time that `site` takes to load.
    if entries(&packages).any(|entry| {
        entry
            .extension()
            .is_some_and(|extension| extension == "pth")
    }) {
        import::call_in(thread, "site", "addsitedir", &[folder])?;
    }
    Ok(())
}
