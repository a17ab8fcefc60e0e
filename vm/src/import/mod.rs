//! Importing.
//!
//! Modules are found and run natively, so that a script which imports a few does not pay for
//! `importlib`. Once a program has loaded that, each module gets a spec; once it has changed
//! `sys.meta_path` or `sys.path_hooks`, `importlib` does the finding.

pub(crate) mod cache;
mod load;
mod source;

use std::cell::OnceCell;

use hashbrown::HashMap;
pub use load::{LIBRARY_FOLDER, add_module, load_embedded};
pub use source::{OPTIMIZE, compile, decode_source, default_options, run_code, syntax_error};
pub(crate) use {load::is_loading_library, source::with_plain_newlines};

use crate::interp::Frame;
use crate::prelude::*;
use crate::{Global, Late};

/// Makes the namespace of a module written in Rust.
pub type NativeModule = (&'static str, fn() -> Namespace);

/// A module that was compiled when minipy was built.
pub struct FrozenModule {
    pub name: &'static str,
    pub is_package: bool,
    /// It stands for a module that CPython has in C, so `sys.path` cannot shadow it.
    pub is_built_in: bool,
    pub code: &'static [u8],
    /// Compressed.
    pub source: &'static [u8],
}

struct Registry {
    sys: &'static Obj<Dict>,
    modules: &'static Obj<Dict>,
    natives: &'static [NativeModule],
    /// Sorted by name.
    frozen: &'static [FrozenModule],
}

static REGISTRY: Global<OnceCell<Registry>> = Global::new(OnceCell::new());

/// Sets up importing, around the namespace of `sys`.
pub fn start(
    thread: &mut Thread,
    sys: Ref<Dict>,
    natives: &'static [NativeModule],
    frozen: &'static [FrozenModule],
) {
    let modules = Dict::new();
    sys.set_str(thread, intern!("modules"), modules.clone().into());
    modules.set_str(thread, intern!("sys"), Ref::new(Module(sys.clone())).into());
    modules.set_str(
        thread,
        intern!("builtins"),
        Ref::new(Module(crate::builtins::namespace().to_ref())).into(),
    );
    REGISTRY.get_or_init(|| Registry {
        sys: sys.leak(),
        modules: modules.leak(),
        natives,
        frozen,
    });
}

fn registry() -> &'static Registry {
    REGISTRY.get().expect("importing has been set up")
}

pub fn sys_attribute(thread: &Thread, name: Name) -> Option<Value> {
    registry().sys.get_str(thread, name)
}

pub fn loaded(thread: &Thread, name: &Obj<Str>) -> Option<Value> {
    registry().modules.get_str(thread, name)
}

pub fn frozen(name: &str) -> Option<&'static FrozenModule> {
    let all = registry().frozen;
    all.binary_search_by_key(&name, |module| module.name)
        .ok()
        .map(|index| &all[index])
}

pub fn import_module(thread: &mut Thread, name: &str) -> PyResult {
    load::find_module(thread, name)?.ok_or_else(|| load::not_found(thread, name))
}

/// Calls a function of the library.
pub fn call_in(thread: &mut Thread, module: &str, function: &str, args: &[Value]) -> PyResult {
    thread.leave_leaf()?;
    import_module(thread, module)
        .and_then(|module| protocol::call_method(thread, &module, Str::intern(function), args))
}

/// Something from the package `_minipy`, which has the parts of the runtime that are in Python.
pub fn internal(thread: &mut Thread, module: &'static str, path: &[&str]) -> PyResult {
    // They define classes, so they must run once, whatever becomes of `sys.modules`.
    static LOADED: Late<HashMap<&'static str, Value>> = Late::new();
    thread.leave_leaf()?;
    let known = LOADED.borrow().get(module).cloned();
    let module = known.map_or_else(
        || {
            import_module(thread, &format!("_minipy.{module}")).inspect(|made| {
                LOADED.borrow_mut().entry(module).or_insert_with(|| {
                    crate::heap::note_permanent(made);
                    made.clone()
                });
            })
        },
        Ok,
    )?;
    path.iter().try_fold(module, |owner, name| {
        protocol::get_attr(thread, &owner, Str::intern(name))
    })
}

pub fn call_internal(
    thread: &mut Thread,
    module: &'static str,
    path: &[&str],
    args: Args,
) -> PyResult {
    internal(thread, module, path).and_then(|function| protocol::call_with(thread, &function, args))
}

/// Whether the class is a subclass of one of `collections.abc`, if that is in use at all.
pub(crate) fn is_registered_as(
    thread: &mut Thread,
    class: &Obj<Class>,
    abstract_class: Name,
) -> PyResult<bool> {
    loaded(thread, intern!("_collections_abc")).map_or(Ok(false), |module| {
        protocol::get_attr(thread, &module, abstract_class)
            .and_then(|base| protocol::is_subclass(thread, &class.view(), &base))
    })
}

pub(crate) fn import_statement(
    thread: &mut Thread,
    frame: Frame,
    name: &Value,
    from: &Value,
    level: &Value,
) -> PyResult {
    let Some(hook) = protocol::find_item(
        thread,
        frame.unit().builtins.as_value(),
        &intern!("__import__").view(),
    )?
    else {
        raise!(ImportError, "__import__ not found")
    };
    let (globals, locals) = (
        frame.unit().globals.to_value(),
        frame.namespace.get().filled().into(),
    );
    protocol::call(
        thread,
        &hook,
        &[name.clone(), globals, locals, from.clone(), level.clone()],
    )
}

fn package_of(thread: &Thread, globals: Option<&Value>) -> Option<String> {
    let globals = globals?.downcast::<Dict>()?;
    let text = |name| {
        globals
            .get_str(thread, name)?
            .downcast::<Str>()
            .map(ToString::to_string)
    };
    let is_package = globals.get_str(thread, intern!("__path__")).is_some();
    let from_name = |name: String| {
        if is_package {
            Some(name)
        } else {
            Some(name.rsplit_once('.')?.0.into())
        }
    };
    text(intern!("__package__"))
        .or_else(|| from_name(text(intern!("__name__"))?))
        .filter(|package| !package.is_empty())
}

/// `__import__`.
pub(crate) fn import(
    thread: &mut Thread,
    name: &str,
    globals: Option<&Value>,
    from: Option<&Value>,
    level: usize,
) -> PyResult {
    let mut absolute = name.to_owned();
    if level > 0 {
        let Some(package) = package_of(thread, globals) else {
            raise!(
                ImportError,
                "attempted relative import with no known parent package"
            )
        };
        let Some(base) = package.rsplitn(level, '.').nth(level - 1) else {
            raise!(
                ImportError,
                "attempted relative import beyond top-level package"
            )
        };
        absolute = if name.is_empty() {
            base.into()
        } else {
            format!("{base}.{name}")
        };
    } else if name.is_empty() {
        raise!(ValueError, "Empty module name");
    }
    let module = import_module(thread, &absolute)?;
    let names = from
        .map(|names| protocol::collect(thread, names))
        .transpose()?
        .unwrap_or_default();
    if names.is_empty() {
        let tail = name.find('.').map_or(0, |dot| name.len() - dot);
        return if tail == 0 {
            Ok(module)
        } else {
            import_module(thread, &absolute[..absolute.len() - tail])
        };
    } else if protocol::find_attr(thread, &module, intern!("__path__"))?.is_some() {
        let is_star = names.iter().any(|name| protocol::plain_str(name) == "*");
        let listed = if is_star {
            protocol::find_attr(thread, &module, intern!("__all__"))?
        } else {
            None
        };
        for name in listed.map_or(Ok(names), |listed| protocol::collect(thread, &listed))? {
            let name = protocol::attribute_name(&name)?;
            if name.as_text() != "*" && protocol::find_attr(thread, &module, name)?.is_none() {
                load::find_module(thread, &format!("{absolute}.{name}"))?;
            }
        }
    }
    Ok(module)
}

pub(crate) fn import_from(thread: &mut Thread, module: &Value, name: Name) -> PyResult {
    if let Some(value) = protocol::find_attr(thread, module, name)? {
        return Ok(value);
    }
    let [owner, file] = [intern!("__name__"), intern!("__file__")]
        .map(|name| protocol::find_attr(thread, module, name).ok().flatten());
    let (package, place) = (
        protocol::plain_str(&owner.clone().into()),
        file.as_ref()
            .map_or("unknown location".into(), protocol::plain_str),
    );
    loaded(thread, &Str::new(text!("{package}.{name}"))).ok_or_else(|| {
        let source = match load::is_in_progress(&package.to_str_lossy()) {
            true => text!(
                "partially initialized module '{package}' (most likely due to a circular import)"
            ),
            false => text!("'{package}'"),
        };
        let message = Value::from(text!("cannot import name '{name}' from {source} ({place})"));
        Exc::ImportError
            .error(message.clone())
            .with("msg", message)
            .with("name", owner)
            .with("path", file)
            .with("name_from", name)
    })
}

pub(crate) fn import_star(thread: &mut Thread, module: &Value, namespace: &Value) -> PyResult<()> {
    let listed = protocol::find_attr(thread, module, intern!("__all__"))?;
    let names = listed.clone().map_or_else(
        || protocol::get_attr(thread, module, intern!("__dict__")),
        Ok,
    )?;
    for name in protocol::collect(thread, &names)?
        .iter()
        .filter(|name| listed.is_some() || !protocol::plain_str(name).starts_with('_'))
    {
        let value = protocol::get_attr(thread, module, protocol::attribute_name(name)?)?;
        protocol::set_item(thread, namespace, name, Some(value))?;
    }
    Ok(())
}
