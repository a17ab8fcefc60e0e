//! Small things that every kind of output needs.

use std::io;
use std::path::Path;

use minipy_vm::import::within_library;

/// Installed packages are under a folder of this name.
pub const PACKAGES_FOLDER: &str = "/site-packages/";

/// The user's text must not steer the terminal, or start a line of its own.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A file's name without the folders, but for those that name its package.
pub fn short_name(file: &str) -> &str {
    if let Some(module) = within_library(file) {
        return module;
    }
    if let Some((_, module)) = file.rsplit_once(PACKAGES_FOLDER) {
        return module;
    }
    let path = file.strip_suffix("/__init__.py").unwrap_or(file);
    match path.rfind('/') {
        Some(slash) => &file[slash + 1..],
        None => file,
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    let message = format!("can't write '{}': {error}", path.display());
    io::Error::new(error.kind(), message)
}
