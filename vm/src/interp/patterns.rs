//! What `match` asks of its subject.

use crate::import;
use crate::prelude::*;

#[derive(PartialEq)]
pub(super) enum PatternKind {
    Sequence,
    Mapping,
}

/// The first base that is one or the other decides.
pub(super) fn pattern_kind(thread: &mut Thread, subject: &Value) -> PyResult<Option<PatternKind>> {
    for class in subject.class().mro() {
        return Ok(match class.layout.name {
            _ if !class.is_built_in => {
                let is_sequence = import::is_registered_as(thread, class, intern!("Sequence"))?;
                let is_text = matches!(class.layout.name, "str" | "bytes" | "bytearray");
                if is_text
                    || is_sequence == import::is_registered_as(thread, class, intern!("Mapping"))?
                {
                    continue;
                }
                Some(if is_sequence {
                    PatternKind::Sequence
                } else {
                    PatternKind::Mapping
                })
            }
            "list" | "tuple" | "range" | "memoryview" | "collections.deque" | "array.array" => {
                Some(PatternKind::Sequence)
            }
            "dict" | "mappingproxy" => Some(PatternKind::Mapping),
            _ => None,
        });
    }
    Ok(None)
}

pub(super) fn match_keys(thread: &mut Thread, subject: &Value, keys: &Obj<Tuple>) -> PyResult {
    if pattern_kind(thread, subject)? != Some(PatternKind::Mapping)
        || !keys.is_empty() && protocol::length(thread, subject)? < keys.len()
    {
        return Ok(Value::NONE);
    }
    let (seen, absent, mut values) = (Set::empty(), Value::from(Ref::new(Object)), Vec::new());
    for key in keys.iter() {
        if seen.contains(thread, key)? {
            raise!(
                ValueError,
                "mapping pattern checks duplicate key ({})",
                protocol::repr(thread, key)?
            );
        }
        seen.insert(thread, key)?;
        match protocol::call_method(
            thread,
            subject,
            intern!("get"),
            &[key.clone(), absent.clone()],
        )? {
            value if value.is(&absent) => return Ok(Value::NONE),
            value => values.push(value),
        }
    }
    Ok(Tuple::new(values).into())
}

pub(super) fn match_class(
    thread: &mut Thread,
    subject: &Value,
    pattern: &Value,
    count: usize,
    keywords: &Obj<Tuple>,
) -> PyResult {
    let Some(class) = pattern.downcast::<Class>() else {
        raise!(TypeError, "called match pattern must be a class")
    };
    if !protocol::is_instance(thread, subject, pattern)? {
        return Ok(Value::NONE);
    }
    let declared = if count == 0 {
        None
    } else {
        protocol::find_attr(thread, pattern, intern!("__match_args__"))?
    };
    let positional = match &declared {
        Some(names) => names
            .exact::<Tuple>()
            .map(|names| names.items())
            .ok_or_else(|| {
                Exc::TypeError.error(format!(
                    "{}.__match_args__ must be a tuple (got {})",
                    class.name(),
                    names.type_name()
                ))
            })?,
        None => &[],
    };
    let self_matching = [
        "bool",
        "bytearray",
        "bytes",
        "dict",
        "float",
        "frozenset",
        "int",
        "list",
        "set",
        "str",
        "tuple",
    ];
    let matches_itself = declared.is_none() && self_matching.contains(&class.layout.name);
    let allowed = positional.len() + usize::from(matches_itself);
    if count > allowed {
        let plural = if allowed == 1 { "" } else { "s" };
        raise!(
            TypeError,
            "{}() accepts {allowed} positional sub-pattern{plural} ({count} given)",
            class.name()
        );
    }
    let (mut values, mut seen) = (
        vec![subject.clone(); if matches_itself { count } else { 0 }],
        Vec::<Name>::new(),
    );
    for name in positional.iter().take(count).chain(keywords.items()) {
        if name.exact::<Str>().is_none() {
            raise!(
                TypeError,
                "__match_args__ elements must be strings (got {})",
                name.type_name()
            );
        }
        let name = protocol::attribute_name(name)?;
        if seen.iter().any(|earlier| earlier.is(name)) {
            raise!(
                TypeError,
                "{}() got multiple sub-patterns for attribute '{name}'",
                class.name()
            );
        }
        seen.push(name);
        let Some(value) = protocol::find_attr(thread, subject, name)? else {
            return Ok(Value::NONE);
        };
        values.push(value);
    }
    Ok(Tuple::new(values).into())
}
