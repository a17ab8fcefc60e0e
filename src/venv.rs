//! Virtual environments: the one that minipy was started from, or else the active one, whichever Python made it.

use std::path::{Path, PathBuf};

use minipy_vm::codec::{from_os, to_os};
use minipy_vm::import;
use minipy_vm::prelude::*;

use crate::invocation::{Invocation, absolute};

const LIBRARY: &str = "lib/python3.14";

/// The environment in whose `bin` minipy was found (PEP 405).
pub struct OwnEnvironment {
    executable: PathBuf,
    prefix: PathBuf,
    /// The text of `pyvenv.cfg`.
    configuration: String,
}

impl OwnEnvironment {
    pub fn find() -> Option<Self> {
        let executable = launched_path()?;
        let prefix = executable.parent()?.parent()?;
        let configuration = std::fs::read(prefix.join("pyvenv.cfg")).ok()?;

        // Links must not be followed as far as the executable, but `..` must go.
        let prefix = if prefix
            .components()
            .any(|part| part == std::path::Component::ParentDir)
        {
            prefix.canonicalize().ok()?
        } else {
            prefix.to_owned()
        };
        let folder = executable.parent()?.file_name()?;
        Some(Self {
            executable: prefix.join(folder).join(executable.file_name()?),
            prefix,
            configuration: String::from_utf8_lossy(&configuration).into(),
        })
    }

    fn setting(&self, wanted: &str) -> Option<&str> {
        let mut settings = self
            .configuration
            .lines()
            .filter_map(|line| line.split_once('='));
        let (_, value) = settings.find(|(key, _)| key.trim() == wanted)?;
        Some(value.trim())
    }

    /// Another tool may have made the environment, or another version of minipy. If it cannot be written,
    /// only the tools that read the library's source are the worse for it.
    pub fn provide_library(&self) {
        let folder = self.prefix.join(LIBRARY);
        if minipy_stdlib::write_library(&folder).is_ok()
            && let Some(folder) = folder.to_str()
        {
            import::set_library_folder(folder.into());
        }
    }

    fn describe_in_sys(&self, thread: &mut Thread) {
        set_path(thread, "executable", &self.executable);
        set_prefix(thread, &self.prefix);
        if let Some(base) = self
            .setting("home")
            .and_then(|home| Path::new(home).parent())
        {
            set_path(thread, "base_prefix", base);
            set_path(thread, "base_exec_prefix", base);
        }
    }
}

/// The path that the system was asked to run, with no link followed.
fn launched_path() -> Option<PathBuf> {
    let mut path = PathBuf::from(std::env::args_os().next()?);
    // A bare name was looked for along `PATH`.
    if path.parent()? == "" {
        path = rustix::param::linux_execfn().to_str().ok()?.into();
    }
    std::path::absolute(path).ok()
}

fn set_path(thread: &mut Thread, name: &str, path: &Path) {
    import::set_sys_attribute(thread, Str::intern(name), from_os(path.as_os_str()).into());
}

fn set_prefix(thread: &mut Thread, prefix: &Path) {
    set_path(thread, "prefix", prefix);
    set_path(thread, "exec_prefix", prefix);
}

/// Completes `sys.path`, as `site` does in CPython.
pub fn activate(thread: &mut Thread, invocation: &Invocation) -> PyResult<()> {
    if let Some(environment) = &invocation.environment {
        environment.describe_in_sys(thread);
    }
    let packages = find_packages(thread, invocation);

    // The library comes first, so that an old backport of one of its modules is not taken for it.
    if packages.is_some() || invocation.environment.is_some() {
        change_path(thread, "append", &[import::library_folder().into()])?;
    }
    if let Some(packages) = &packages {
        change_path(thread, "append", &[from_os(packages.as_os_str()).into()])?;
    }

    if !invocation.has('S') && is_site_needed(invocation, packages.as_deref()) {
        run_site(thread, invocation, packages.as_deref())?;
    }
    Ok(())
}

fn change_path(thread: &mut Thread, method: &str, args: &[Value]) -> PyResult {
    let path = Value::from(import::sys_attribute(thread, intern!("path")));
    protocol::call_method(thread, &path, Str::intern(method), args)
}

fn find_packages(thread: &mut Thread, invocation: &Invocation) -> Option<PathBuf> {
    if invocation.has('S') {
        return None;
    }
    if let Some(environment) = &invocation.environment {
        return Some(environment.prefix.join(LIBRARY).join("site-packages"));
    }

    let prefix = absolute(&invocation.variable("VIRTUAL_ENV")?);
    let is_ours = |folder: &Path| folder.starts_with(prefix.join(LIBRARY));
    let packages = entries(&prefix.join("lib"))
        .map(|version| version.join("site-packages"))
        .filter(|folder| folder.is_dir())
        .max_by_key(|folder| (is_ours(folder), folder.clone()))?;
    set_prefix(thread, &prefix);
    Some(packages)
}

/// Only `.pth` files, which editable installs make, and `sitecustomize` are worth the time that `site` takes to load.
fn is_site_needed(invocation: &Invocation, packages: Option<&Path>) -> bool {
    let is_for_site = |file: PathBuf| {
        file.extension() == Some("pth".as_ref())
            || file.file_stem() == Some("sitecustomize".as_ref())
    };
    let is_customized = |folder: &TextBuf| {
        to_os(folder).is_ok_and(|folder| Path::new(&folder).join("sitecustomize.py").exists())
    };

    let mut listed = invocation
        .settings
        .path
        .iter()
        .skip(invocation.has_script_folder.into());
    listed.any(is_customized) || packages.is_some_and(|folder| entries(folder).any(is_for_site))
}

/// What runs here must not be found in the script's folder.
fn run_site(thread: &mut Thread, invocation: &Invocation, packages: Option<&Path>) -> PyResult<()> {
    let mut script_folder = None;
    if invocation.has_script_folder {
        script_folder = Some(change_path(thread, "pop", &[0.into()])?);
    }

    if let Some(packages) = packages {
        let folder = from_os(packages.as_os_str()).into();
        import::call_in(thread, "site", "addsitedir", &[folder])?;
    }
    import::call_in(thread, "site", "execsitecustomize", &[])?;

    if let Some(folder) = script_folder {
        change_path(thread, "insert", &[0.into(), folder])?;
    }
    Ok(())
}

/// None if the folder cannot be read.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten();
    entries.filter_map(|entry| Some(entry.ok()?.path()))
}
