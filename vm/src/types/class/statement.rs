//! The `class` statement, which calls `__build_class__`.

#![forbid(unsafe_code)]

use super::bases::most_derived;
use crate::prelude::*;
use crate::seams::interpreter::run_body;

pub(crate) fn build_class(
    thread: &mut Thread,
    body: &Obj<Function>,
    name: &Value,
    bases: &[Value],
    keywords: Keywords,
) -> PyResult {
    let written = Tuple::new(bases.iter().cloned());
    let resolved = resolve_entries(thread, &written)?;
    let bases = resolved.clone().unwrap_or_else(|| written.clone());

    let options = keywords.to_dict(thread);
    let metaclass = choose_metaclass(options.remove_str(thread, intern!("metaclass")), &bases)?;
    let call = |thread: &mut Thread, callee: &Value, args: Value| {
        protocol::call_unpacking(thread, callee, &args, Some(options.as_value()))
    };

    let namespace = match protocol::find_attr(thread, &metaclass, intern!("__prepare__"))? {
        Some(prepare) => call(thread, &prepare, (name.clone(), bases.clone()).into())?,
        None => Dict::new().into(),
    };
    if !namespace.class().defines(thread, intern!("__getitem__")) {
        let owner = metaclass
            .downcast::<Class>()
            .map_or("<metaclass>".into(), |class| class.name());
        let given = namespace.type_name();
        raise!(
            TypeError,
            "{owner}.__prepare__() must return a mapping, not {given}"
        );
    }

    run_body(thread, body, Some(namespace.clone()))?;
    let names = namespace.downcast::<Dict>();
    let cell = names.and_then(|names| names.get_str(thread, intern!("__classcell__")));
    if resolved.is_some() {
        let key = intern!("__orig_bases__").view();
        protocol::set_item(thread, &namespace, &key, Some(written.into()))?;
    }
    let class = call(thread, &metaclass, (name.clone(), bases, namespace).into())?;
    if let Some(cell) = cell.and_then(|cell| cell.to_ref::<CellObject>())
        && class.is_a::<Class>()
    {
        check_class_cell(thread, &cell, name, &class)?;
    }
    Ok(class)
}

/// The bases after each `__mro_entries__` has had its say. `None` if there is no such method.
fn resolve_entries(thread: &mut Thread, written: &Obj<Tuple>) -> PyResult<Option<Ref<Tuple>>> {
    let mut resolved = Vec::new();
    let mut is_changed = false;
    for base in written.iter() {
        if !base.is_a::<Class>()
            && let Some(method) = protocol::find_attr(thread, base, intern!("__mro_entries__"))?
        {
            let Some(entries) =
                protocol::call(thread, &method, &[written.into()])?.to_ref::<Tuple>()
            else {
                raise!(TypeError, "__mro_entries__ must return a tuple")
            };
            resolved.extend_from_slice(&entries);
            is_changed = true;
        } else {
            resolved.push(base.clone());
        }
    }
    Ok(is_changed.then(|| Tuple::new(resolved)))
}

/// One that is given need not be a class, and is then used as it is.
fn choose_metaclass(given: Option<Value>, bases: &[Value]) -> PyResult {
    let start = match &given {
        Some(given) => match given.downcast::<Class>() {
            Some(class) => class,
            None => return Ok(given.clone()),
        },
        None => bases.first().map_or(Class::class(), Value::class),
    };
    Ok(most_derived(start, bases)?.into())
}

/// The methods that use `super()` or `__class__` find the class in this cell.
fn check_class_cell(
    thread: &mut Thread,
    cell: &CellObject,
    name: &Value,
    class: &Value,
) -> PyResult<()> {
    if cell.0.holds(class) {
        return Ok(());
    }
    let name = protocol::repr(thread, name)?;
    let class = protocol::repr(thread, class)?;
    let Some(held) = cell.0.filled() else {
        raise!(
            RuntimeError,
            "__class__ not set defining {name} as {class}. Was __classcell__ propagated to type.__new__?"
        )
    };
    let held = protocol::repr(thread, &held)?;
    raise!(
        TypeError,
        "__class__ set to {held} defining {name} as {class}"
    )
}
