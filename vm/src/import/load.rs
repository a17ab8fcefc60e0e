//! Finding a module, and running it.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use minipy_compiler::bytecode;

use super::{call_internal, frozen, import_module, loaded, registry, run_code, sys_attribute};
use crate::codec::{from_os, to_os};
use crate::prelude::*;
use crate::{Global, Late, runtime::lock};

/// What `__file__` starts with in the embedded library.
pub const LIBRARY_FOLDER: &str = "<minipy>/";

/// The modules that are being run, each with its thread.
static IN_PROGRESS: Late<HashMap<String, u64>> = Late::new();
/// The module that each waiting thread wants.
static WAITING: Late<HashMap<u64, String>> = Late::new();

/// How many embedded modules are being run.
static EMBEDDED_DEPTH: Global<Cell<usize>> = Global::new(Cell::new(0));

/// What such a module runs is soon over, however hot it looks, and is not worth compiling.
pub(crate) fn is_loading_library() -> bool {
    EMBEDDED_DEPTH.get() > 0
}

pub(super) fn is_in_progress(name: &str) -> bool {
    IN_PROGRESS.borrow().contains_key(name)
}

/// Waits while another thread runs the module, unless that thread is waiting for this one.
fn wait_for_other_threads(thread: &mut Thread, name: &str) {
    let own = lock::current_id();
    let runner = |name: &str| IN_PROGRESS.borrow().get(name).copied();
    let chain =
        || std::iter::successors(runner(name), |id| runner(WAITING.borrow().get(id)?)).take(100);
    while runner(name).is_some() && chain().all(|id| id != own) {
        WAITING.borrow_mut().insert(own, name.into());
        thread.blocking(|| std::thread::sleep(std::time::Duration::from_millis(1)));
        WAITING.borrow_mut().remove(&own);
    }
}

/// Makes an empty module and lists it in `sys.modules`.
pub fn add_module(thread: &mut Thread, name: &str, file: Option<&Text>) -> Ref<Dict> {
    let globals = Dict::from_table(Module::initial_names(name.into(), Value::NONE));
    file.into_iter()
        .for_each(|file| globals.set_str(thread, intern!("__file__"), file.into()));
    registry().modules.set_str(
        thread,
        &Str::new(name),
        Ref::new(Module(globals.clone())).into(),
    );
    globals
}

enum Location {
    /// The source, and the folder if it is a package.
    Source(PathBuf, Option<PathBuf>),
    Embedded,
    /// The folders of a package without `__init__.py`.
    Namespace(Vec<PathBuf>),
}

fn candidates(folders: &[Value], leaf: &str) -> Vec<PathBuf> {
    let folders = folders
        .iter()
        .filter_map(Value::downcast::<Str>)
        .filter_map(|folder| to_os(folder).ok());
    folders
        .filter_map(|folder| std::path::absolute(Path::new(&folder).join(leaf)).ok())
        .collect()
}

fn locate(name: &str, folders: &[Value], leaf: &str) -> Option<Location> {
    let embedded = frozen(name).filter(|_| {
        name == leaf
            || folders
                .iter()
                .any(|folder| protocol::plain_str(folder).starts_with(LIBRARY_FOLDER))
    });
    if registry().natives.iter().any(|(known, _)| *known == name)
        || embedded.is_some_and(|module| module.is_built_in)
    {
        return Some(Location::Embedded);
    }
    // In a virtual environment the library has a place in `sys.path`, and what follows cannot shadow it.
    let library = folders.iter().position(|folder| {
        folder
            .downcast::<Str>()
            .is_some_and(|it| it.as_text() == LIBRARY_FOLDER)
    });
    let candidates = candidates(
        &folders[..embedded.and(library).unwrap_or(folders.len())],
        leaf,
    );
    let sources = |path: &PathBuf| {
        [
            (path.join("__init__.py"), Some(path.clone())),
            (path.with_added_extension("py"), None),
        ]
    };
    let source = candidates
        .iter()
        .flat_map(sources)
        .find(|(source, _)| source.is_file());
    source
        .map(|(source, folder)| Location::Source(source, folder))
        .or(embedded.map(|_| Location::Embedded))
        .or_else(|| {
            Some(
                candidates
                    .into_iter()
                    .filter(|path| path.is_dir())
                    .collect::<Vec<_>>(),
            )
            .filter(|folders| !folders.is_empty())
            .map(Location::Namespace)
        })
}

fn search_path(thread: &mut Thread, parent: Option<&Value>) -> PyResult<Vec<Value>> {
    let folders = parent.map_or(Ok(sys_attribute(thread, intern!("path"))), |parent| {
        protocol::find_attr(thread, parent, intern!("__path__"))
    })?;
    Ok(folders
        .map(|folders| protocol::collect(thread, &folders))
        .transpose()?
        .unwrap_or_default())
}

#[cold]
pub(super) fn not_found(thread: &mut Thread, name: &str) -> PyErr {
    let (parent, leaf) = name
        .rsplit_once('.')
        .map_or((None, name), |(parent, leaf)| (Some(parent), leaf));
    let package = parent.and_then(|parent| loaded(thread, &Str::new(parent)));
    let folders = search_path(thread, package.as_ref()).unwrap_or_default();
    let is_extension =
        |file: TextBuf| file.ends_with(".so") && file.split('.').next() == Some(Text::new(leaf));
    let mut files = candidates(&folders, "")
        .into_iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let reason = match parent {
        _ if files.any(|entry| is_extension(from_os(&entry.file_name()))) => {
            "; it is a C extension, which minipy cannot load".into()
        }
        Some(parent) if folders.is_empty() => format!("; '{parent}' is not a package"),
        None if super::internal(thread, "standard_names", &["NAMES"])
            .and_then(|names| protocol::contains(thread, &names, &name.into()))
            .unwrap_or(false) =>
        {
            "; minipy does not provide this part of the standard library".into()
        }
        _ => String::new(),
    };
    let message = Value::from(format!("No module named '{name}'{reason}"));
    Exc::ModuleNotFoundError
        .error(message.clone())
        .with("msg", message)
        .with("name", name)
}

pub(super) fn find_module(thread: &mut Thread, name: &str) -> PyResult<Option<Value>> {
    wait_for_other_threads(thread, name);
    let key = Str::new(name);
    if let Some(module) = loaded(thread, &key) {
        let message = || Value::from(format!("import of {name} halted; None in sys.modules"));
        let halted = || {
            Exc::ModuleNotFoundError
                .error(message())
                .with("msg", message())
                .with("name", name)
        };
        return if module.is_none() {
            Err(halted())
        } else {
            Ok(Some(module))
        };
    }
    thread.leave_leaf().and(thread.check_stack())?;
    let (parent, leaf) = name
        .rsplit_once('.')
        .map_or((None, name), |(parent, leaf)| (Some(parent), leaf));
    let parent = parent
        .map(|parent| import_module(thread, parent))
        .transpose()?;
    let has_importlib = sys_attribute(thread, intern!("meta_path")).is_some()
        && !name.starts_with("_minipy")
        && !is_in_progress("_minipy.importing");
    if parent.is_some() && loaded(thread, &key).is_some() {
        return find_module(thread, name);
    } else if has_importlib
        && call_internal(thread, "importing", &["is_customized"], Args::new(&[]))?.is(&Value::TRUE)
    {
        return Ok(call_internal(
            thread,
            "importing",
            &["find_and_load"],
            Args::new(&[key.into()]),
        )?
        .given()
        .cloned());
    }
    let Some(location) = locate(name, &search_path(thread, parent.as_ref())?, leaf) else {
        return Ok(None);
    };
    IN_PROGRESS
        .borrow_mut()
        .insert(name.into(), lock::current_id());
    let outcome = run_module(thread, name, location, has_importlib);
    IN_PROGRESS.borrow_mut().remove(name);
    outcome.inspect_err(|_| drop(registry().modules.remove_str(thread, &key)))?;
    let module = loaded(thread, &key).ok_or_else(|| Exc::KeyError.error(name))?;
    parent
        .map(|parent| protocol::set_attr(thread, &parent, Str::intern(leaf), Some(module.clone())))
        .transpose()?;
    Ok(Some(module))
}

fn run_module(
    thread: &mut Thread,
    name: &str,
    location: Location,
    has_importlib: bool,
) -> PyResult<()> {
    let library = frozen(name).filter(|_| matches!(location, Location::Embedded));
    let in_library = |suffix| text!("{LIBRARY_FOLDER}{}{suffix}", name.replace('.', "/"));
    let (file, folders) = match (&location, library) {
        (Location::Source(source, folder), _) => (
            Some(from_os(source.as_ref())),
            folder
                .iter()
                .map(|folder| from_os(folder.as_ref()))
                .collect(),
        ),
        (Location::Namespace(folders), _) => (
            None,
            folders
                .iter()
                .map(|folder| from_os(folder.as_ref()))
                .collect(),
        ),
        (_, Some(module)) if module.is_package => {
            (Some(in_library("/__init__.py")), vec![in_library("")])
        }
        (_, module) => (
            module
                .filter(|module| !module.is_built_in)
                .map(|_| in_library(".py")),
            Vec::new(),
        ),
    };
    let globals = add_module(thread, name, file.as_deref());
    let package = if folders.is_empty() {
        name.rsplit_once('.').map_or("", |(parent, _)| parent)
    } else {
        name
    };
    globals.set_str(thread, intern!("__package__"), package.into());
    if !folders.is_empty() {
        globals.set_str(
            thread,
            intern!("__path__"),
            folders
                .into_iter()
                .map(Value::from)
                .collect::<Vec<_>>()
                .into(),
        );
    }
    if has_importlib {
        call_internal(
            thread,
            "importing",
            &["add_spec"],
            Args::new(&[name.into()]),
        )?;
    }
    match (location, file) {
        (Location::Source(source, _), Some(file)) => {
            let code = super::cache::compile_module(thread, &source, &file)?;
            run_code(thread, code, &file, globals, None).map(drop)
        }
        (Location::Embedded, _) => load_embedded(thread, name, &globals),
        _ => Ok(()),
    }
}

/// Fills the namespace of a module that is part of minipy.
pub fn load_embedded(thread: &mut Thread, name: &str, globals: &Obj<Dict>) -> PyResult<()> {
    if let Some((_, make)) = registry().natives.iter().find(|(known, _)| *known == name) {
        let contents = Dict::from_table(make().table).snapshot(thread).into_iter();
        return contents
            .filter(|(_, value)| !value.is_none())
            .try_for_each(|(name, value)| globals.set(thread, &name, value));
    }
    let Some((module, code)) =
        frozen(name).and_then(|module| Some((module, bytecode::load(module.code)?)))
    else {
        raise!(ImportError, "No embedded module named '{name}'")
    };
    let file = globals
        .get_str(thread, intern!("__file__"))
        .filter(|_| !module.is_built_in);
    let file = match file {
        _ if name.starts_with("importlib._bootstrap") => text!("<frozen {name}>"),
        Some(file) => protocol::plain_str(&file),
        None => text!("{}{name}>", Unit::HIDDEN),
    };
    EMBEDDED_DEPTH.update(|depth| depth + 1);
    let outcome = run_code(thread, code, &file, globals.to_ref(), None);
    EMBEDDED_DEPTH.update(|depth| depth - 1);
    outcome?;
    if module.is_built_in && !name.starts_with("_minipy") {
        let is_own = |value: &Value| {
            value
                .downcast::<Function>()
                .is_some_and(|function| function.unit.globals.is(globals))
        };
        for (name, function) in globals.snapshot(thread) {
            if is_own(&function) && !protocol::plain_str(&name).starts_with('_') {
                globals.set(thread, &name, Ref::new(Unbinding(function)).into())?;
            }
        }
    }
    Ok(())
}
