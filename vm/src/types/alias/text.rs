//! Types as they are shown in an alias or a union.

use crate::prelude::*;

/// A class by its name, and anything else by its `repr`.
pub fn push_type(thread: &mut Thread, text: &mut TextBuf, value: &Value) -> PyResult<()> {
    if value.is(&Value::ELLIPSIS) {
        text.push_text("...");
    } else if value.is(&Value::NONE.class().view()) {
        text.push_text("None");
    } else if let Some((module, name)) = place_of(thread, value)? {
        if module.as_text() != "builtins" {
            text.push_text(module.as_text());
            text.push_text(".");
        }
        text.push_text(name.as_text());
    } else {
        protocol::push_repr(thread, text, value)?;
    }
    Ok(())
}

/// Its module and its name there. An alias has none, although it passes on its origin's.
fn place_of(thread: &mut Thread, value: &Value) -> PyResult<Option<(Ref<Str>, Ref<Str>)>> {
    if protocol::find_attr(thread, value, intern!("__origin__"))?.is_some()
        && protocol::find_attr(thread, value, intern!("__args__"))?.is_some()
    {
        return Ok(None);
    }
    let Some(name) = protocol::find_attr(thread, value, intern!("__qualname__"))? else {
        return Ok(None);
    };
    match protocol::find_attr(thread, value, intern!("__module__"))? {
        Some(module) if !module.is_none() => Ok(Some((
            protocol::str(thread, &module)?,
            protocol::str(thread, &name)?,
        ))),
        _ => Ok(None),
    }
}

/// As [`push_type`], but a list is one of parameter types.
pub fn push_argument(thread: &mut Thread, text: &mut TextBuf, argument: &Value) -> PyResult<()> {
    let Some(list) = argument.exact::<List>() else {
        return push_type(thread, text, argument);
    };
    text.push_text("[");
    for index in 0..protocol::length(thread, argument)? {
        // Showing an item may have shortened the list.
        let Some(item) = list.item(thread, index) else {
            raise!(IndexError, "list index out of range")
        };
        text.push_text(if index > 0 { ", " } else { "" });
        push_type(thread, text, &item)?;
    }
    text.push_text("]");
    Ok(())
}
