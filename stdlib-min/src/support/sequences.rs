//! Arguments that are sequences, whose items are converted by code that may change them.

use minipy_vm::prelude::*;

/// Whether it can be indexed, and is not a dict.
pub fn is_sequence(thread: &Thread, value: &Value) -> bool {
    value.downcast::<Dict>().is_none()
        && value
            .class()
            .lookup(thread, intern!("__getitem__"))
            .is_some()
}

/// Converts each item of an iterable. A list is looked at afresh for each, as a loop would, and
/// anything else is run to its end first. `complaint` is the `TypeError` for what is not iterable.
pub fn convert_each<T>(
    thread: &mut Thread,
    iterable: &Value,
    complaint: &str,
    mut convert: impl FnMut(&mut Thread, &Value) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let list = if iterable.exact::<List>().is_some() {
        iterable.clone()
    } else if protocol::is_iterable(thread, iterable) {
        protocol::call(
            thread,
            &List::class().to_value(),
            std::slice::from_ref(iterable),
        )?
    } else {
        raise!(TypeError, "{complaint}");
    };

    let mut converted = Vec::new();
    let items = protocol::iter(thread, &list)?;
    while let Some(item) = protocol::next(thread, &items)? {
        converted.push(convert(thread, &item)?);
    }
    Ok(converted)
}
