//! Subscripts and lengths.

use std::slice::from_ref;

use super::number::to_integer;
use super::prelude::*;
use crate::seams::representations::AnyBytes;

/// The position that an index means, counting from the end if it is negative.
#[inline(always)]
pub fn position(index: i64, length: usize) -> Option<usize> {
    let from_start = if index < 0 {
        index + length as i64
    } else {
        index
    };
    // One that is still negative becomes too large.
    Some(from_start as usize).filter(|&position| position < length)
}

/// The items of a list or a tuple that is not of a subclass.
#[inline(always)]
pub fn plain_items<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    match value.exact::<List>() {
        Some(list) => Some(list.items(thread)),
        None => Some(value.exact::<Tuple>()?.items()),
    }
}

/// One of the [`plain_items`], if the index is within them.
#[inline(always)]
pub fn plain_item(thread: &Thread, value: &Value, index: i64) -> Option<Value> {
    if let Some(list) = value.exact::<List>() {
        return list.item(thread, position(index, list.length())?);
    }
    let items = value.exact::<Tuple>()?.items();
    Some(items[position(index, items.len())?].clone())
}

/// How many [`plain_items`] there are.
#[inline(always)]
pub fn plain_item_count(value: &Value) -> Option<usize> {
    match value.exact::<List>() {
        Some(list) => Some(list.length()),
        None => Some(value.exact::<Tuple>()?.len()),
    }
}

/// How many [`items`] there are.
#[inline]
pub fn item_count(value: &Value) -> Option<usize> {
    if let Some(count) = plain_item_count(value) {
        Some(count)
    } else if let Some(list) = value.downcast::<List>() {
        Some(list.length())
    } else {
        Some(value.downcast::<Tuple>()?.len())
    }
}

/// The items of a list or a tuple, whatever its class.
#[inline]
pub fn items<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    if let Some(items) = plain_items(thread, value) {
        Some(items)
    } else if let Some(list) = value.downcast::<List>() {
        Some(list.items(thread))
    } else {
        Some(value.downcast::<Tuple>()?.items())
    }
}

/// The items of a list or a tuple whose class leaves iteration alone.
#[inline(always)]
pub fn iterated_items<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    #[inline(never)]
    fn of_subclass<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
        let items = items(thread, value)?;
        let is_plain = value.class().has(thread, Traits::ITERATES_AS_CONTAINER);
        is_plain.then_some(items)
    }

    plain_items(thread, value).or_else(|| of_subclass(thread, value))
}

/// The length of one of the core containers that is not of a subclass.
#[inline(always)]
pub fn plain_length(thread: &Thread, value: &Value) -> Option<usize> {
    if let Some(count) = plain_item_count(value) {
        Some(count)
    } else if let Some(text) = value.exact::<Str>() {
        Some(text.length())
    } else if let Some(dict) = value.exact::<Dict>() {
        Some(dict.length(thread))
    } else if let Some(set) = value.plain_set() {
        Some(set.length(thread))
    } else {
        Some(value.exact::<Bytes>()?.0.len())
    }
}

pub fn length(thread: &mut Thread, value: &Value) -> PyResult<usize> {
    if let Some(length) = plain_length(thread, value) {
        return Ok(length);
    }
    if let Some(bytes) = built_in::<ByteArray>(value) {
        return Ok(bytes.0.get(thread).len());
    }
    if value.class().has(thread, Traits::MEASURES_AS_CONTAINER) {
        return Ok(match value.downcast::<Dict>() {
            Some(dict) => dict.length(thread),
            None => sequence::length(value),
        });
    }
    let Some(length) = protocol::call_special(thread, value, intern!("__len__"), &[])? else {
        let class = value.type_name();
        raise!(TypeError, "object of type '{class}' has no len()")
    };
    checked_length(thread, &length)
}

/// What a `__len__` has returned.
#[inline]
pub(crate) fn checked_length(thread: &mut Thread, length: &Value) -> PyResult<usize> {
    if let Some(small @ 0..) = length.small_int() {
        return Ok(small as usize);
    }
    let length = to_integer(thread, length)?;
    if length < IBig::ZERO {
        raise!(ValueError, "__len__() should return >= 0");
    }
    match i64::try_from(length) {
        Ok(length) => Ok(length as usize),
        Err(_) => raise!(
            OverflowError,
            "cannot fit 'int' into an index-sized integer"
        ),
    }
}

/// How many items to expect of an iterable: its length, its `__length_hint__`, or `default`.
pub fn length_hint(thread: &mut Thread, value: &Value, default: usize) -> PyResult<usize> {
    if value.class().defines(thread, intern!("__len__"))
        && let Some(length) = length(thread, value).catch(Exc::TypeError)?
    {
        return Ok(length);
    }
    let hint = protocol::call_special(thread, value, intern!("__length_hint__"), &[]);
    let Some(hint) = hint.catch(Exc::TypeError)?.flatten() else {
        return Ok(default);
    };
    if hint.is_not_implemented() {
        return Ok(default);
    }
    if hint.as_int().is_none() {
        let class = hint.type_name();
        raise!(TypeError, "__length_hint__ must be an integer, not {class}");
    }
    match usize::try_from(protocol::index(thread, &hint)?) {
        Ok(hint) => Ok(hint),
        Err(_) => raise!(ValueError, "__length_hint__() should return >= 0"),
    }
}

/// The object, if it has this payload and no program has derived its class.
#[inline(always)]
fn built_in<T: Payload>(object: &Value) -> Option<&Obj<T>> {
    object.downcast().filter(|_| object.class().is_built_in)
}

pub fn get_item(thread: &mut Thread, object: &Value, key: &Value) -> PyResult {
    if let Some(dict) = object.exact::<Dict>() {
        return dict.get(thread, key)?.ok_or_else(|| key_error(key));
    }
    if shapes::is_sequence(object.shape_id()) {
        return sequence::get_item(thread, object, key);
    }
    if object.is_exactly::<Bytes>() || built_in::<ByteArray>(object).is_some() {
        return AnyBytes::__getitem__(thread, object, key);
    }
    if let Some(array) = built_in::<Array>(object) {
        return array.__getitem__(thread, key);
    }
    if object.class().has(thread, Traits::READS_AS_CONTAINER) {
        return match object.downcast::<Dict>() {
            Some(dict) => Dict::__getitem__(thread, dict, key),
            None => sequence::get_item(thread, object, key),
        };
    }
    let item = protocol::call_special(thread, object, intern!("__getitem__"), from_ref(key))?;
    match (item, object.downcast::<Class>()) {
        (Some(item), _) => Ok(item),
        (None, Some(class)) => subscript_class(thread, class, key),
        (None, None) => {
            let class = object.type_name();
            raise!(TypeError, "'{class}' object is not subscriptable")
        }
    }
}

#[cold]
pub fn key_error(key: &Value) -> PyErr {
    Exc::KeyError.with_args([key.clone()])
}

fn subscript_class(thread: &mut Thread, class: &Obj<Class>, key: &Value) -> PyResult {
    if class.is(Class::class()) {
        return Ok(GenericAlias::of(&class.view(), key));
    }
    match protocol::find_attr(thread, &class.view(), intern!("__class_getitem__"))? {
        Some(hook) if !hook.is_none() => protocol::call(thread, &hook, from_ref(key)),
        _ => raise!(TypeError, "type '{}' is not subscriptable", class.name()),
    }
}

/// For a string, a tuple or a list.
#[inline]
pub fn get_slice(thread: &mut Thread, object: &Value, slice: &Slice) -> PyResult {
    sequence::slice(thread, object, slice)
}

/// As [`get_item`], with `None` for a `KeyError`.
pub fn find_item(thread: &mut Thread, mapping: &Value, key: &Value) -> PyResult<Option<Value>> {
    match mapping.exact::<Dict>() {
        Some(dict) => dict.get(thread, key),
        None => get_item(thread, mapping, key).catch(Exc::KeyError),
    }
}

/// Deletes the item if there is no value.
pub fn set_item(
    thread: &mut Thread,
    object: &Value,
    key: &Value,
    value: Option<Value>,
) -> PyResult<()> {
    let Some(value) = value else {
        return delete_item(thread, object, key);
    };
    if let Some(dict) = object.exact::<Dict>() {
        return dict.set(thread, key, value);
    }
    if let Some(list) = object.exact::<List>() {
        return list.__setitem__(thread, key, &value);
    }
    if let Some(array) = built_in::<Array>(object) {
        return array.__setitem__(thread, key, &value);
    }
    if let Some(bytes) = built_in::<ByteArray>(object) {
        return ByteArray::__setitem__(bytes, thread, key, &value);
    }
    if let Some(dict) = object.downcast::<Dict>()
        && object.class().has(thread, Traits::WRITES_AS_CONTAINER)
    {
        return dict.set(thread, key, value);
    }
    let args = [key.clone(), value];
    if protocol::call_special(thread, object, intern!("__setitem__"), &args)?.is_none() {
        let class = object.type_name();
        raise!(
            TypeError,
            "'{class}' object does not support item assignment"
        );
    }
    Ok(())
}

fn delete_item(thread: &mut Thread, object: &Value, key: &Value) -> PyResult<()> {
    if let Some(dict) = object.exact::<Dict>() {
        return dict
            .remove(thread, key)?
            .map(drop)
            .ok_or_else(|| key_error(key));
    }
    if let Some(bytes) = built_in::<ByteArray>(object) {
        return bytes.__delitem__(thread, key);
    }
    if protocol::call_special(thread, object, intern!("__delitem__"), from_ref(key))?.is_none() {
        return Err(cannot_delete(thread, object, key));
    }
    Ok(())
}

/// CPython words it differently for an index into what could be a sequence.
#[cold]
fn cannot_delete(thread: &Thread, object: &Value, key: &Value) -> PyErr {
    let class = object.class();
    let may_be_sequence = !class.is_built_in || class.defines(thread, intern!("__len__"));
    let verb = if may_be_sequence && protocol::has_index(thread, key) {
        "doesn't"
    } else {
        "does not"
    };
    let class = object.type_name();
    Exc::TypeError.error(format!("'{class}' object {verb} support item deletion"))
}
