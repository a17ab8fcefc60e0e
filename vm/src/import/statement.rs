//! The forms of the `import` statement, and `__import__`.

use super::load::{find_module, import_module};
use super::missing::missing_import;
use super::registry::loaded;
use crate::interp::Frame;
use crate::prelude::*;

pub(crate) fn import_statement(
    thread: &mut Thread,
    frame: Frame,
    name: &Value,
    from: &Value,
    level: &Value,
) -> PyResult {
    let builtins = frame.function.builtins.clone();
    let Some(hook) = protocol::find_item(thread, &builtins, &intern!("__import__").view())? else {
        raise!(ImportError, "__import__ not found")
    };
    let globals = frame.function.globals.to_value();
    let locals = (!frame.unit().is_function()).then(|| frame.names()).into();
    protocol::call(
        thread,
        &hook,
        &[name.clone(), globals, locals, from.clone(), level.clone()],
    )
}

/// `__import__`.
pub(crate) fn import(
    thread: &mut Thread,
    name: &Text,
    globals: Option<&Value>,
    from: Option<&Value>,
    level: usize,
) -> PyResult {
    let absolute = match level {
        0 if name.is_empty() => raise!(ValueError, "Empty module name"),
        0 => name.to_owned(),
        _ => resolve(thread, name, globals, level)?,
    };
    let module = import_module(thread, &absolute)?;

    if let Some(names) = from
        && protocol::truth(thread, names)?
    {
        if protocol::find_attr(thread, &module, intern!("__path__"))?.is_some() {
            import_submodules(thread, &module, names, Listing::FromList)?;
        }
        return Ok(module);
    }

    // `import a.b.c` gives `a`.
    match name.find('.') {
        Some(dot) => import_module(thread, &absolute[..absolute.len() - (name.len() - dot)]),
        None => Ok(module),
    }
}

/// The absolute name for one that starts with `level` dots.
fn resolve(
    thread: &mut Thread,
    name: &Text,
    globals: Option<&Value>,
    level: usize,
) -> PyResult<TextBuf> {
    let package = package_of(thread, globals)?;
    if package.is_empty() {
        raise!(
            ImportError,
            "attempted relative import with no known parent package"
        );
    }

    let mut base = &*package;
    for _ in 1..level {
        let Some((outer, _)) = base.rsplit_once('.') else {
            raise!(
                ImportError,
                "attempted relative import beyond top-level package"
            )
        };
        base = outer;
    }
    Ok(if name.is_empty() {
        base.into()
    } else {
        text!("{base}.{name}")
    })
}

fn package_of(thread: &mut Thread, globals: Option<&Value>) -> PyResult<TextBuf> {
    let nameless = || Exc::KeyError.error("'__name__' not in globals");
    let Some(globals) = globals.ok_or_else(nameless)?.downcast::<Dict>() else {
        raise!(TypeError, "globals must be a dict")
    };
    let text_of = |value: Value, what: &str| match value.downcast::<Str>() {
        Some(text) => Ok(text.as_text().to_owned()),
        None => raise!(TypeError, "{what} must be a string"),
    };
    let given = |thread: &Thread, name| {
        globals
            .get_str(thread, name)
            .filter(|value| !value.is_none())
    };

    if let Some(package) = given(thread, intern!("__package__")) {
        return text_of(package, "package");
    }
    if let Some(spec) = given(thread, intern!("__spec__")) {
        let parent = protocol::get_attr(thread, &spec, intern!("parent"))?;
        return text_of(parent, "__spec__.parent");
    }

    let message =
        "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__";
    Exc::ImportWarning.warn(thread, message)?;
    let name = globals
        .get_str(thread, intern!("__name__"))
        .ok_or_else(nameless)?;
    let name = text_of(name, "__name__")?;
    if globals.get_str(thread, intern!("__path__")).is_some() {
        return Ok(name);
    }
    Ok(name
        .rsplit_once('.')
        .map(|(package, _)| package.into())
        .unwrap_or_default())
}

/// Where a list of names to import comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    FromList,
    All,
}

fn name_of(thread: &mut Thread, module: &Value) -> PyResult<Ref<Str>> {
    let name = protocol::get_attr(thread, module, intern!("__name__"))?;
    protocol::str(thread, &name)
}

/// Imports those of the names that the package lacks, and that are modules in it.
fn import_submodules(
    thread: &mut Thread,
    package: &Value,
    names: &Value,
    listing: Listing,
) -> PyResult<()> {
    protocol::for_each(thread, names, |thread, item| {
        let Some(name) = item.downcast::<Str>() else {
            let place = match listing {
                Listing::FromList => "``from list''".into(),
                Listing::All => text!("{}.__all__", name_of(thread, package)?),
            };
            raise!(
                TypeError,
                "Item in {place} must be str, not {}",
                item.class().name()
            )
        };

        if name.as_text() == "*" {
            if listing == Listing::FromList
                && let Some(all) = protocol::find_attr(thread, package, intern!("__all__"))?
            {
                import_submodules(thread, package, &all, Listing::All)?;
            }
        } else if protocol::find_attr(thread, package, &*protocol::attribute_name(&item)?)?
            .is_none()
        {
            let package_name = name_of(thread, package)?;
            find_module(thread, &text!("{package_name}.{name}"))?;
        }
        Ok(())
    })
}

pub(crate) fn import_from(thread: &mut Thread, module: &Value, name: Name) -> PyResult {
    if let Some(value) = protocol::find_attr(thread, module, name)? {
        return Ok(value);
    }

    // In a circular import, a submodule is listed before it becomes an attribute.
    let owner = text_attribute(thread, module, intern!("__name__"));
    if let Some(owner) = &owner
        && let Some(submodule) = loaded(thread, &Str::new(text!("{owner}.{name}")))
    {
        return Ok(submodule);
    }

    let file = text_attribute(thread, module, intern!("__file__"));
    let module_name = owner
        .as_ref()
        .map_or(Text::new("<unknown module name>"), |owner| owner.as_text());
    let filename = file.as_ref().map(|file| file.as_text());
    let message = Value::from(missing_import(module_name, filename, name));
    let error = Exc::ImportError.error(message.clone()).with("msg", message);
    Err(error
        .with("name", owner)
        .with("path", file)
        .with("name_from", name))
}

fn text_attribute(thread: &mut Thread, module: &Value, name: Name) -> Option<Ref<Str>> {
    protocol::find_attr(thread, module, name).ok()??.to_ref()
}

pub(crate) fn import_star(thread: &mut Thread, module: &Value, namespace: &Value) -> PyResult<()> {
    let all = protocol::find_attr(thread, module, intern!("__all__"))?;
    let is_listed = all.is_some();
    let names = match all {
        Some(all) => all,
        None => keys_of(thread, module)?,
    };

    // As in CPython, `__all__` is indexed, so it may grow meanwhile, and may not be a set.
    for index in 0i64.. {
        let item = match protocol::get_item(thread, &names, &index.into()) {
            Err(error) if error.is(Exc::IndexError) => break,
            item => item?,
        };
        let Some(name) = item.downcast::<Str>() else {
            let (what, list) = if is_listed {
                ("Item", "__all__")
            } else {
                ("Key", "__dict__")
            };
            let owner = name_of(thread, module)?;
            raise!(
                TypeError,
                "{what} in {owner}.{list} must be str, not {}",
                item.type_name()
            )
        };
        if is_listed || !name.starts_with('_') {
            let value = protocol::get_attr(thread, module, &*protocol::attribute_name(&item)?)?;
            protocol::set_item(thread, namespace, &item, Some(value))?;
        }
    }
    Ok(())
}

fn keys_of(thread: &mut Thread, module: &Value) -> PyResult {
    let Some(attributes) = protocol::find_attr(thread, module, intern!("__dict__"))? else {
        raise!(
            ImportError,
            "from-import-* object has no __dict__ and no __all__"
        )
    };
    Ok(protocol::collect(thread, &attributes)?.into())
}
