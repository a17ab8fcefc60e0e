//! Whose code a file is, and the name of its module.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use minipy_vm::import::within_library;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// It is the user's to change.
    User,
    Package,
    Library,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub owner: Owner,
    /// As it would be imported.
    pub module: String,
}

impl Origin {
    /// The top of the module's name.
    pub fn package(&self) -> &str {
        self.module.split('.').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Origins {
    by_file: HashMap<String, Origin>,
    is_installed_in: HashMap<PathBuf, bool>,
}

impl Origins {
    pub fn of(&mut self, file: &str) -> Origin {
        if let Some(known) = self.by_file.get(file) {
            return known.clone();
        }
        let origin = self.work_out(file);
        self.by_file.insert(file.into(), origin.clone());
        origin
    }

    fn work_out(&mut self, file: &str) -> Origin {
        if let Some(path) = within_library(file) {
            return Origin {
                owner: Owner::Library,
                module: module_name(path),
            };
        }
        if let Some((_, path)) = file.rsplit_once(crate::output::PACKAGES_FOLDER) {
            return Origin {
                owner: Owner::Package,
                module: module_name(path),
            };
        }

        let path = Path::new(file);
        let mut folders = path.ancestors().skip(1);
        let root = folders.find(|folder| !folder.join("__init__.py").exists());
        let root = root.unwrap_or("".as_ref());
        let is_installed = self.is_installed_in.entry(root.into());
        let is_installed = *is_installed.or_insert_with(|| holds_installed_packages(root));
        let within_root = path.strip_prefix(root).unwrap_or(path);
        Origin {
            owner: if is_installed {
                Owner::Package
            } else {
                Owner::User
            },
            module: module_name(&within_root.to_string_lossy()),
        }
    }
}

/// As `pip install --target` leaves a folder.
fn holds_installed_packages(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension() == Some("dist-info".as_ref()))
}

fn module_name(path: &str) -> String {
    let path = path.strip_suffix(".py").unwrap_or(path);
    let path = path.strip_suffix("/__init__").unwrap_or(path);
    path.replace('/', ".")
}
