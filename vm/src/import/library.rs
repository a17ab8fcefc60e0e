//! Where the files of the embedded library are said to be.
//!
//! Its modules always load from the executable. In a virtual environment their source is on disk too, for
//! linters and editors, and `__file__` names that. Elsewhere it names a folder that only minipy can open.

use std::sync::OnceLock;

pub const IMAGINARY_FOLDER: &str = "<minipy>";

static FOLDER_ON_DISK: OnceLock<String> = OnceLock::new();

/// Call before any module is loaded.
pub fn set_library_folder(folder: String) {
    FOLDER_ON_DISK.get_or_init(|| folder);
}

pub fn library_folder() -> &'static str {
    FOLDER_ON_DISK
        .get()
        .map_or(IMAGINARY_FOLDER, |folder| folder)
}

/// The rest of the path, if it is the library's folder or a part of the library.
pub fn within_library(path: &str) -> Option<&str> {
    let rest = match path.strip_prefix(library_folder())? {
        "" => "",
        rest => rest.strip_prefix('/')?,
    };
    (!rest.starts_with("site-packages")).then_some(rest)
}
