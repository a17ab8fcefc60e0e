//! What the pickled states of `BytesIO` and `StringIO` have in common.

use minipy_vm::prelude::*;

/// A copy of the stream's attributes, or `None` if it has none.
pub fn saved_attributes(thread: &mut Thread, stream: &Value) -> Value {
    let attributes = stream.attribute_dict(thread);
    if attributes.length(thread) == 0 {
        return Value::NONE;
    }
    attributes.duplicate(thread).into()
}

/// The first `N` items of a state. Any others are left for later versions.
pub fn state_items<'a, const N: usize>(
    stream: &Value,
    state: &'a Value,
) -> PyResult<&'a [Value; N]> {
    let items = state
        .downcast::<Tuple>()
        .and_then(|state| state.items().first_chunk());
    let Some(items) = items else {
        let owner = stream.type_name();
        let kind = state.type_name();
        raise!(
            TypeError,
            "{owner}.__setstate__ argument should be {N}-tuple, got {kind}"
        )
    };
    Ok(items)
}

pub fn restored_position(thread: &mut Thread, position: &Value) -> PyResult<usize> {
    if position.as_int().is_none() {
        let kind = position.type_name();
        raise!(
            TypeError,
            "the position in the state must be an integer, not {kind}"
        );
    }
    match protocol::index(thread, position)? {
        position @ 0.. => Ok(position as usize),
        _ => raise!(ValueError, "position value cannot be negative"),
    }
}

pub fn restore_attributes(thread: &mut Thread, stream: &Value, attributes: &Value) -> PyResult<()> {
    if attributes.is_none() {
        return Ok(());
    }
    let Some(attributes) = attributes.downcast::<Dict>() else {
        let kind = attributes.type_name();
        raise!(
            TypeError,
            "the last item of the state should be a dict, not {kind}"
        )
    };
    let own = stream.attribute_dict(thread);
    for (name, value) in attributes.snapshot(thread) {
        own.set(thread, &name, value)?;
    }
    Ok(())
}
