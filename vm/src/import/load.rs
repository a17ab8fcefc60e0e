//! Running a module that has been found, and calling into the modules that minipy itself needs.
//!
//! The two go together: importing calls `_minipy.importing`, which is imported like any other.

use std::cell::Cell;
use std::path::Path;

use hashbrown::HashMap;
use minipy_compiler::bytecode;

use super::embedded::Embedded;
use super::find::{Location, has_extension, locate, search_path, split_name};
use super::library::library_folder;
use super::registry::{add_module, frozen, loaded, modules, native, sys_attribute};
use super::source::run_code;
use super::{cache, locks, timing};
use crate::codec::from_os;
use crate::prelude::*;
use crate::{Global, Late};

/// How many embedded modules are being run.
static EMBEDDED_DEPTH: Global<Cell<usize>> = Global::new(Cell::new(0));

/// What such a module runs is soon over, however hot it looks, and is not worth compiling.
pub(crate) fn is_loading_library() -> bool {
    EMBEDDED_DEPTH.get() > 0
}

pub fn import_module(thread: &mut Thread, name: &(impl AsRef<Text> + ?Sized)) -> PyResult {
    let name = name.as_ref();
    find_module(thread, name)?.ok_or_else(|| not_found(thread, name))
}

/// Calls a function of the library.
pub fn call_in(thread: &mut Thread, module: &str, function: &str, args: &[Value]) -> PyResult {
    thread.leave_leaf()?;
    let module = import_module(thread, module)?;
    protocol::call_method(thread, &module, Str::intern(function), args)
}

/// Something from the package `_minipy`, which has the parts of the runtime that are in Python.
pub fn internal(thread: &mut Thread, module: &'static str, path: &[&str]) -> PyResult {
    // They define classes, so they must run once, whatever becomes of `sys.modules`.
    static LOADED: Late<HashMap<&'static str, Value>> = Late::new();

    thread.leave_leaf()?;
    let known = LOADED.borrow().get(module).cloned();
    let mut found = match known {
        Some(known) => known,
        None => {
            let made = import_module(thread, &format!("_minipy.{module}"))?;
            if LOADED.borrow_mut().try_insert(module, made.clone()).is_ok() {
                crate::heap::note_permanent(&made);
            }
            made
        }
    };
    for name in path {
        found = protocol::get_attr(thread, &found, Str::intern(name))?;
    }
    Ok(found)
}

pub fn call_internal(
    thread: &mut Thread,
    module: &'static str,
    path: &[&str],
    args: Args,
) -> PyResult {
    let function = internal(thread, module, path)?;
    protocol::call_with(thread, &function, args)
}

/// Loads `importlib` if the source could tell that modules have no specs without it.
pub fn provide_specs_for(thread: &mut Thread, source: &[u8]) -> PyResult<()> {
    let mentions = |name: &[u8]| memchr::memmem::find(source, name).is_some();
    if !has_importlib(thread) && (mentions(b"__spec__") || mentions(b"__loader__")) {
        internal(thread, "importing", &[])?;
    }
    Ok(())
}

fn has_importlib(thread: &Thread) -> bool {
    sys_attribute(thread, intern!("meta_path")).is_some()
        && !locks::is_held(Text::new("_minipy.importing"))
}

fn missing(name: &Text, message: TextBuf) -> PyErr {
    let message = Value::from(message);
    Exc::ModuleNotFoundError
        .error(message.clone())
        .with("msg", message)
        .with("name", name)
}

#[cold]
fn not_found(thread: &mut Thread, name: &Text) -> PyErr {
    let (package_name, leaf) = split_name(name);
    let package = package_name.and_then(|package| loaded(thread, &Str::new(package)));
    let path = search_path(thread, package.as_ref()).unwrap_or_default();

    let reason = match (path, package_name) {
        (None, Some(package)) => text!("; '{package}' is not a package"),
        (Some(path), _) if has_extension(thread, &path, leaf) => {
            "; it is a C extension, which minipy cannot load".into()
        }
        (_, None) if is_standard(thread, name) => {
            "; minipy does not provide this part of the standard library".into()
        }
        _ => TextBuf::new(),
    };
    missing(name, text!("No module named '{name}'{reason}"))
}

fn is_standard(thread: &mut Thread, name: &Text) -> bool {
    let Ok(names) = internal(thread, "standard_names", &["NAMES"]) else {
        return false;
    };
    protocol::contains(thread, &names, &name.into()).unwrap_or(false)
}

/// The entry in `sys.modules`, where `None` forbids the import.
fn listed(thread: &Thread, name: &Obj<Str>) -> PyResult<Option<Value>> {
    match loaded(thread, name) {
        Some(module) if module.is_none() => Err(missing(
            name,
            text!("import of {name} halted; None in sys.modules"),
        )),
        module => Ok(module),
    }
}

/// Imports a module and its packages. Gives `None` if only the module itself does not exist.
pub(super) fn find_module(thread: &mut Thread, name: &Text) -> PyResult<Option<Value>> {
    let name = Str::new(name);
    locks::wait_for(thread, &name)?;
    if let Some(module) = listed(thread, &name)? {
        return Ok(Some(module));
    }

    thread.leave_leaf()?;
    thread.check_stack()?;
    if protocol::is_audited() && !name.starts_with("_minipy") {
        let [path, finders, hooks] = [intern!("path"), intern!("meta_path"), intern!("path_hooks")]
            .map(|attribute| sys_attribute(thread, attribute));
        audit!(thread, "import", name.clone(), (), path, finders, hooks);
    }
    timing::timed(&name, || load_with_package(thread, &name))
}

fn load_with_package(thread: &mut Thread, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let package = match split_name(name) {
        (Some(package), _) => Some(import_module(thread, package)?),
        (None, _) => None,
    };

    let has_lock = locks::acquire(thread, name)?;
    let module = find_and_load(thread, name, package.as_ref());
    if has_lock {
        locks::release(name);
    }
    module
}

fn find_and_load(
    thread: &mut Thread,
    name: &Obj<Str>,
    package: Option<&Value>,
) -> PyResult<Option<Value>> {
    // Its package, or another thread, may have imported it meanwhile.
    if let Some(module) = listed(thread, name)? {
        return Ok(Some(module));
    }
    if uses_importlib(thread, name)
        && Embedded::IsImportCustomized
            .call(thread, &[])?
            .is(&Value::TRUE)
    {
        return load_by_importlib(thread, name);
    }

    let outcome = match locate(thread, name, package)? {
        None => return Ok(None),
        Some(Location::Elsewhere) => return load_by_importlib(thread, name),
        Some(Location::Source { file, is_package }) => run_source(thread, name, &file, is_package),
        Some(Location::Embedded) => run_embedded(thread, name),
    };

    // The module may have put something else in its place. That goes last, after what it imported.
    let module = modules().remove_str(thread, name);
    outcome?;
    let module = module.ok_or_else(|| Exc::KeyError.error(name))?;
    modules().set_str(thread, name, module.clone());

    attach(thread, name, &module)?;
    Ok(Some(module))
}

fn uses_importlib(thread: &Thread, name: &Text) -> bool {
    has_importlib(thread) && !name.starts_with("_minipy")
}

fn load_by_importlib(thread: &mut Thread, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let module = Embedded::FindAndLoad.call(thread, &[name.into()])?;
    Ok(module.given().cloned())
}

/// Makes a module an attribute of whatever is now listed as its package.
fn attach(thread: &mut Thread, name: &Text, module: &Value) -> PyResult<()> {
    let (Some(package_name), leaf) = split_name(name) else {
        return Ok(());
    };
    let Some(package) = loaded(thread, &Str::new(package_name)) else {
        return Ok(());
    };
    match protocol::set_attr(thread, &package, &Str::interned(leaf), Some(module.clone())) {
        Err(error) if error.is(Exc::AttributeError) => {
            let message =
                text!("Cannot set an attribute on '{package_name}' for child module '{leaf}'");
            Exc::ImportWarning.warn(thread, message)
        }
        outcome => outcome,
    }
}

/// Where a module comes from, as its attributes say.
#[derive(Default)]
struct Origin {
    /// Its folder, if it is a package.
    folder: Option<TextBuf>,
    file: Option<TextBuf>,
    cache: Option<TextBuf>,
}

/// Lists a new module, and has `fill` run its code.
fn initialize(
    thread: &mut Thread,
    name: &Obj<Str>,
    origin: Origin,
    fill: impl FnOnce(&mut Thread, &Obj<Dict>) -> PyResult<()>,
) -> PyResult<()> {
    let globals = add_module(thread, name);
    let package = match (&origin.folder, split_name(name)) {
        (Some(_), _) => name.as_text(),
        (None, (package, _)) => package.unwrap_or_default(),
    };
    globals.set_str(thread, intern!("__package__"), package.into());
    if let Some(folder) = origin.folder {
        globals.set_str(
            thread,
            intern!("__path__"),
            vec![Value::from(folder)].into(),
        );
    }
    if let Some(file) = origin.file {
        globals.set_str(thread, intern!("__file__"), file.into());
    }
    if let Some(cache) = origin.cache {
        globals.set_str(thread, intern!("__cached__"), cache.into());
    }
    if uses_importlib(thread, name) {
        Embedded::AddSpec.call(thread, &[name.into()])?;
    }

    let outcome = fill(thread, &globals);
    let mark = intern!("_initializing");
    if let Some(spec) = globals.get_str(thread, intern!("__spec__"))
        && spec.own_attribute(thread, mark).is_some()
    {
        spec.set_own_attribute(thread, mark, Value::FALSE);
    }
    outcome
}

fn run_source(thread: &mut Thread, name: &Obj<Str>, file: &Path, is_package: bool) -> PyResult<()> {
    let filename = from_os(file.as_os_str());
    let source = cache::Source::read(file)?;
    provide_specs_for(thread, &source.bytes)?;

    let cache = cache::location(thread, file);
    let origin = Origin {
        folder: file
            .parent()
            .filter(|_| is_package)
            .map(|folder| from_os(folder.as_os_str())),
        file: Some(filename.clone()),
        cache: cache.as_ref().map(|cache| from_os(cache.as_os_str())),
    };
    initialize(thread, name, origin, |thread, globals| {
        let code = cache::compile_module(thread, source, cache.as_deref(), &filename)?;
        run_code(thread, code, &filename, globals.to_ref(), None).map(drop)
    })
}

fn run_embedded(thread: &mut Thread, name: &Obj<Str>) -> PyResult<()> {
    let stem = || text!("{}/{}", library_folder(), name.replace('.', '/'));
    let mut origin = Origin::default();
    match frozen(name) {
        Some(module) if module.is_package => {
            origin.folder = Some(stem());
            origin.file = Some(text!("{}/__init__.py", stem()));
        }
        Some(module) if !module.is_built_in => origin.file = Some(text!("{}.py", stem())),
        _ => {}
    }
    initialize(thread, name, origin, |thread, globals| {
        load_embedded(thread, name, globals)
    })
}

/// Fills the namespace of a module that is part of minipy.
pub fn load_embedded(
    thread: &mut Thread,
    name: &(impl AsRef<Text> + ?Sized),
    globals: &Obj<Dict>,
) -> PyResult<()> {
    let name = name.as_ref();
    if let Some(make) = native(name) {
        let namespace = make();
        for (key, value) in Dict::from_table(namespace.table).snapshot(thread) {
            // A new namespace has `None` for the attributes that the importer has just set.
            if !value.is_none() {
                globals.set(thread, &key, value)?;
            }
        }
        return namespace
            .finish
            .map_or(Ok(()), |finish| finish(thread, globals));
    }

    let Some((module, code)) =
        frozen(name).and_then(|module| Some((module, bytecode::load(module.code)?)))
    else {
        raise!(ImportError, "No embedded module named '{name}'")
    };
    let file = match globals.get_str(thread, intern!("__file__")) {
        _ if name.starts_with("importlib._bootstrap") => text!("<frozen {name}>"),
        Some(file) if !module.is_built_in => protocol::plain_str(&file),
        _ => text!("{}{name}>", Unit::HIDDEN),
    };

    EMBEDDED_DEPTH.update(|depth| depth + 1);
    let outcome = run_code(thread, code, &file, globals.to_ref(), None);
    EMBEDDED_DEPTH.update(|depth| depth - 1);
    outcome?;

    if module.is_built_in && !name.starts_with("_minipy") {
        stop_binding(thread, globals)?;
    }
    Ok(())
}

/// The public functions stand for CPython's native ones, which do not become methods in a class.
fn stop_binding(thread: &mut Thread, globals: &Obj<Dict>) -> PyResult<()> {
    for (name, value) in globals.snapshot(thread) {
        let is_own = value
            .downcast::<Function>()
            .is_some_and(|function| function.globals.is(globals));
        if is_own && !protocol::plain_str(&name).starts_with('_') {
            globals.set(thread, &name, Ref::new(Unbinding(value)).into())?;
        }
    }
    Ok(())
}
