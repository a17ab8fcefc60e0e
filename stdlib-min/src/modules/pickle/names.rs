//! The names by which a pickle refers to classes and functions.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::{cannot_pickle, pickling_error};
use crate::support::library;

/// A module's name, and a name in it that may have dots.
pub struct GlobalName {
    pub module: Value,
    pub name: Value,
}

/// Which Python's names to translate into.
#[derive(Clone, Copy)]
pub enum Dialect {
    Python2,
    Python3,
}

pub fn split_path(name: &Value) -> PyResult<Vec<Value>> {
    let Some(text) = name.downcast::<Str>() else {
        raise!(TypeError, "must be str, not {}", name.type_name())
    };
    if !text.contains('.') {
        return Ok(vec![name.clone()]);
    }
    Ok(text.split('.').map(Value::from).collect())
}

fn follow(thread: &mut Thread, start: &Value, path: &[Value]) -> PyResult {
    let mut found = start.clone();
    for name in path {
        found = protocol::get_attr(thread, &found, &*protocol::attribute_name(name)?)?;
    }
    Ok(found)
}

/// Imports as the statement would, through any `__import__` that the program has installed.
fn import_named(thread: &mut Thread, name: &Value) -> PyResult {
    if !name.is_a::<Str>() {
        raise!(TypeError, "module name must be a string");
    }
    let import = builtin(thread, "__import__");
    protocol::call(thread, &import, std::slice::from_ref(name))?;
    protocol::get_item(thread, &loaded_modules(thread)?, name)
}

fn loaded_modules(thread: &Thread) -> PyResult {
    match import::sys_attribute(thread, intern!("modules")) {
        Some(modules) => Ok(modules),
        None => raise!(RuntimeError, "lost sys.modules"),
    }
}

/// The name of a loaded module that has this object, for one that does not say where it is from.
fn search_modules(thread: &mut Thread, object: &Value, path: &[Value]) -> PyResult {
    let modules = loaded_modules(thread)?;
    for name in protocol::collect(thread, &modules)? {
        let module = protocol::find_item(thread, &modules, &name)?.unwrap_or_default();
        let text = name.downcast::<Str>().and_then(|name| name.to_str());
        if module.is_none() || matches!(text, Some("__main__" | "__mp_main__")) {
            continue;
        }
        let found = follow(thread, &module, path).catch(Exc::AttributeError)?;
        if found.is_some_and(|found| found.is(object)) {
            return Ok(name);
        }
    }
    Ok(intern!("__main__").into())
}

fn module_name(thread: &mut Thread, object: &Value, path: &[Value]) -> PyResult {
    let module = protocol::find_attr(thread, object, intern!("__module__"))?.unwrap_or_default();
    if module.is_none() {
        return search_modules(thread, object, path);
    }

    // What is native makes this string anew each time. Interned, it is written only once.
    let is_native = object.is_a::<Native>()
        || object
            .downcast::<Class>()
            .is_some_and(|class| class.is_built_in);
    match module.exact::<Str>() {
        Some(text) if is_native => Ok(Str::intern_object(text).into()),
        _ => Ok(module),
    }
}

impl GlobalName {
    /// Finds the module in which `name` leads to this very object.
    pub fn of(thread: &mut Thread, object: &Value, name: Value) -> PyResult<Self> {
        let path = split_path(&name)?;
        let is_locals = |part: &Value| {
            part.downcast::<Str>()
                .is_some_and(|part| part.as_text() == "<locals>")
        };
        if path.iter().any(is_locals) {
            cannot_pickle!(
                "Can't pickle local object {}",
                protocol::repr(thread, object)?.as_text()
            );
        }

        let module = module_name(thread, object, &path)?;
        let namespace = match import_named(thread, &module) {
            Err(error) if error.is(Exc::ImportError) || error.is(Exc::ValueError) => {
                let reason = protocol::str(thread, error.0.as_value())?;
                return Err(refusal(thread, object, reason.as_text())?.after::<()>(Err(error)));
            }
            namespace => namespace?,
        };

        let found = follow(thread, &namespace, &path);
        let problem = match &found {
            Ok(found) if found.is(object) => return Ok(Self { module, name }),
            Ok(_) => "not the same object",
            Err(error) if error.is(Exc::AttributeError) => "not found",
            Err(_) => return found.map(|_| Self { module, name }),
        };
        let [module, name] = [&module, &name].map(protocol::plain_str);
        let reason = text!("it's {problem} as {module}.{name}");
        Err(refusal(thread, object, &reason)?.after(found))
    }

    /// Imports the object. Dots in its name count from protocol 4 on.
    pub fn resolve(&self, thread: &mut Thread, protocol: u8) -> PyResult {
        let module = import_named(thread, &self.module)?;
        let path = match protocol {
            4.. => split_path(&self.name)?,
            _ => vec![self.name.clone()],
        };
        match follow(thread, &module, &path) {
            Err(error) if path.len() > 1 && error.is(Exc::AttributeError) => {
                let name = protocol::repr(thread, &self.name)?;
                let module = protocol::repr(thread, &self.module)?;
                let message = text!(
                    "Can't resolve path {} on module {}",
                    name.as_text(),
                    module.as_text()
                );
                Err(Exc::AttributeError.error(message).after::<()>(Err(error)))
            }
            found => found,
        }
    }

    pub fn to_pair(&self) -> Value {
        (self.module.clone(), self.name.clone()).into()
    }

    pub fn from_pair(pair: &Value) -> Option<Self> {
        match pair.downcast::<Tuple>()?.items() {
            [module, name] if module.is_a::<Str>() && name.is_a::<Str>() => Some(Self {
                module: module.clone(),
                name: name.clone(),
            }),
            _ => None,
        }
    }

    /// Many modules of the library have another name in Python 2.
    pub fn translated(self, thread: &mut Thread, dialect: Dialect) -> PyResult<Self> {
        let (names, modules) = match dialect {
            Dialect::Python2 => ("REVERSE_NAME_MAPPING", "REVERSE_IMPORT_MAPPING"),
            Dialect::Python3 => ("NAME_MAPPING", "IMPORT_MAPPING"),
        };
        let table = library::attribute(thread, "_compat_pickle", names)?;
        if let Some(pair) = protocol::find_item(thread, &table, &self.to_pair())? {
            let Some(renamed) = Self::from_pair(&pair) else {
                raise!(
                    RuntimeError,
                    "_compat_pickle.{names} values should be pairs of str"
                )
            };
            return Ok(renamed);
        }

        let table = library::attribute(thread, "_compat_pickle", modules)?;
        match protocol::find_item(thread, &table, &self.module)? {
            Some(module) => Ok(Self { module, ..self }),
            None => Ok(self),
        }
    }
}

fn refusal(thread: &mut Thread, object: &Value, reason: &Text) -> PyResult<PyErr> {
    let object = protocol::repr(thread, object)?;
    let message = text!("Can't pickle {}: {reason}", object.as_text());
    Ok(PyErr::of(pickling_error(), message))
}
