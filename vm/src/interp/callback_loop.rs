//! Natives such as `max` and `map` call a Python function for each item, and entering the interpreter
//! costs more than most such functions do. So they hand the whole loop to a hidden function in Python,
//! which tier 2 compiles with the callback inlined. Each callback's code gets a copy of its own, so
//! that one loop's traces never see another's function.

use crate::prelude::*;

/// Fewer calls than this are cheaper made directly.
const MIN_ITEMS: usize = 4;

fn is_short(thread: &Thread, items: &Value) -> bool {
    let left = |length: usize, done: i64| length.saturating_sub(done as usize);
    (protocol::plain_length(thread, items))
        .or_else(|| {
            items
                .exact::<ListIterator>()
                .map(|it| left(it.0.items(thread).len(), it.1.get()))
        })
        .or_else(|| {
            items
                .exact::<TupleIterator>()
                .map(|it| left(it.0.len(), it.1.get()))
        })
        .or_else(|| items.exact::<RangeIterator>().map(|it| it.remaining.get()))
        .is_some_and(|count| count < MIN_ITEMS)
}

/// The function of this name in `_minipy.loops`, if it is worth using for this callback and these items.
#[inline]
pub fn callback_loop(
    thread: &mut Thread,
    name: Name,
    callback: &Value,
    items: &Value,
) -> PyResult<Option<Value>> {
    match callback
        .downcast::<Function>()
        .filter(|_| !is_short(thread, items))
    {
        Some(callback) => copy_for(thread, name, &callback.unit).map(Some),
        None => Ok(None),
    }
}

fn copy_for(thread: &mut Thread, name: Name, owner: &Unit) -> PyResult {
    thread.leave_leaf()?;
    let copies = owner
        .callback_loops
        .get()
        .to_ref()
        .unwrap_or_else(Dict::new);
    if let Some(copy) = copies.get_str(thread, name) {
        return Ok(copy);
    }
    let original = crate::import::internal(thread, "loops", &[name.utf8()?])?;
    let Some(Function { unit, .. }) = original.downcast::<Function>().map(|original| &**original)
    else {
        return Ok(original);
    };
    let unit = Unit::new(
        thread,
        unit.code.clone(),
        unit.filename.clone(),
        unit.globals.clone(),
    );
    let copy = Value::from(Function::new(unit, Default::default()));
    copies.set_str(thread, name, copy.clone());
    owner.callback_loops.set(copies.into());
    Ok(copy)
}
