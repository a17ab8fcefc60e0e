//! The files of the library that are not modules.

use std::io;
use std::path::{Path, PathBuf};

/// Folders of the library that are taken whole.
const FOLDERS: [&str; 3] = [
    "ensurepip/_bundled",
    "venv/scripts/common",
    "venv/scripts/posix",
];
const STYLE_SHEET: &str = "pydoc_data/_pydoc.css";

/// Each file's path within the library, and where it is now.
pub fn find(library: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut found = vec![
        (STYLE_SHEET.into(), library.join(STYLE_SHEET)),
        (
            "include/Python.h".into(),
            "src/modules/sysconfig/Python.h".into(),
        ),
    ];
    for folder in FOLDERS {
        for entry in library.join(folder).read_dir()? {
            let entry = entry?;
            found.push((
                format!("{folder}/{}", entry.file_name().display()),
                entry.path(),
            ));
        }
    }
    found.sort();
    Ok(found)
}
