//! Subscripts and lengths.

use crate::builtins::Sequence;
use crate::prelude::*;
use crate::runtime::shapes;

/// The position that an index means, counting from the end if it is negative.
#[inline(always)]
pub fn position(index: i64, length: usize) -> Option<usize> {
    Some(if index < 0 {
        index + length as i64
    } else {
        index
    } as usize)
    .filter(|&position| position < length)
}

/// The items of a list or a tuple that is not of a subclass.
#[inline(always)]
pub fn plain_items<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    value
        .exact::<List>()
        .map(|list| list.items(thread))
        .or_else(|| Some(value.exact::<Tuple>()?.items()))
}

#[inline]
pub fn items<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [Value]> {
    plain_items(thread, value)
        .or_else(|| Some(value.downcast::<List>()?.items(thread)))
        .or_else(|| Some(value.downcast::<Tuple>()?.items()))
}

#[inline(always)]
pub fn plain_length(thread: &Thread, value: &Value) -> Option<usize> {
    (plain_items(thread, value).map(<[Value]>::len))
        .or_else(|| Some(value.exact::<Str>()?.length()))
        .or_else(|| Some(value.exact::<Dict>()?.length(thread)))
        .or_else(|| Some(value.plain_set()?.length(thread)))
        .or_else(|| Some(value.exact::<Bytes>()?.0.len()))
}

pub fn length(thread: &mut Thread, value: &Value) -> PyResult<usize> {
    if let Some(length) = plain_length(thread, value) {
        return Ok(length);
    }
    let Some(length) = protocol::call_special(thread, value, intern!("__len__"), &[])? else {
        raise!(
            TypeError,
            "object of type '{}' has no len()",
            value.type_name()
        )
    };
    checked_length(thread, &length)
}

/// What a `__len__` has returned.
pub(crate) fn checked_length(thread: &mut Thread, length: &Value) -> PyResult<usize> {
    if length.small_int().is_none_or(i64::is_negative)
        && protocol::number::to_integer(thread, length)? < IBig::ZERO
    {
        raise!(ValueError, "__len__() should return >= 0");
    }
    let reword = |error: PyErr| match error.is(Exc::OverflowError) {
        true => Exc::OverflowError.error("cannot fit 'int' into an index-sized integer"),
        false => error,
    };
    Ok(protocol::index(thread, length).map_err(reword)? as usize)
}

pub fn get_item(thread: &mut Thread, object: &Value, key: &Value) -> PyResult {
    if let Some(dict) = object.exact::<Dict>() {
        return dict
            .get(thread, key)?
            .ok_or_else(|| Exc::KeyError.with_args([key.clone()]));
    } else if (shapes::STR..=shapes::LIST).contains(&object.shape_id()) {
        return Sequence::__getitem__(thread, object, key);
    } else if let Some(array) = object
        .downcast::<Array>()
        .filter(|_| object.class().is_built_in)
    {
        return array.__getitem__(thread, key);
    } else if let Some(item) = protocol::call_special(
        thread,
        object,
        intern!("__getitem__"),
        std::slice::from_ref(key),
    )? {
        return Ok(item);
    }
    let Some(class) = object.downcast::<Class>() else {
        raise!(
            TypeError,
            "'{}' object is not subscriptable",
            object.type_name()
        )
    };
    if class.is(Class::class()) {
        return crate::import::call_internal(
            thread,
            "aliases",
            &["GenericAlias"],
            Args::new(&[object.clone(), key.clone()]),
        );
    }
    let Some(hook) = protocol::find_attr(thread, object, intern!("__class_getitem__"))?
        .filter(|hook| !hook.is_none())
    else {
        raise!(TypeError, "type '{}' is not subscriptable", class.name())
    };
    protocol::call(thread, &hook, std::slice::from_ref(key))
}

/// For a string, a tuple or a list.
#[inline]
pub fn get_slice(thread: &mut Thread, sequence: &Value, slice: &Slice) -> PyResult {
    Sequence::slice(thread, sequence, slice)
}

pub fn find_item(thread: &mut Thread, mapping: &Value, key: &Value) -> PyResult<Option<Value>> {
    match mapping.exact::<Dict>() {
        Some(dict) => dict.get(thread, key),
        None => get_item(thread, mapping, key).map(Some).or_else(|error| {
            if error.is(Exc::KeyError) {
                Ok(None)
            } else {
                Err(error)
            }
        }),
    }
}

/// Deletes the item if there is no value.
pub fn set_item(
    thread: &mut Thread,
    object: &Value,
    key: &Value,
    value: Option<Value>,
) -> PyResult<()> {
    let (done, verb) = match (object.exact::<Dict>(), object.exact::<List>(), value) {
        (Some(dict), _, Some(value)) => return dict.set(thread, key, value),
        (_, Some(list), Some(value)) => return list.__setitem__(thread, key, &value),
        (.., Some(value))
            if let Some(array) = object
                .downcast::<Array>()
                .filter(|_| object.class().is_built_in) =>
        {
            return array.__setitem__(thread, key, &value);
        }
        (.., Some(value))
            if let Some(bytes) = object
                .downcast::<ByteArray>()
                .filter(|_| object.class().is_built_in) =>
        {
            return ByteArray::__setitem__(bytes, thread, key, &value);
        }
        (.., Some(value)) => (
            protocol::call_special(
                thread,
                object,
                intern!("__setitem__"),
                &[key.clone(), value],
            )?,
            "does not support item assignment",
        ),
        (.., None) => (
            protocol::call_special(
                thread,
                object,
                intern!("__delitem__"),
                std::slice::from_ref(key),
            )?,
            "doesn't support item deletion",
        ),
    };
    done.map(drop)
        .ok_or_else(|| Exc::TypeError.error(format!("'{}' object {verb}", object.type_name())))
}
