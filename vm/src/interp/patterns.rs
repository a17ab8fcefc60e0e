//! What `match` asks of its subject. A function that gives values gives `None` if there is no match.

use crate::prelude::*;
use crate::seams::library::import::is_registered_as;

/// The first base that is a sequence or a mapping decides.
fn matches_as(thread: &mut Thread, subject: &Value) -> PyResult<MatchesAs> {
    for class in subject.class().mro() {
        if class.is_built_in {
            return Ok(class.layout.matches_as);
        }
        if class.has_payload::<Str>()
            || class.has_payload::<Bytes>()
            || class.has_payload::<ByteArray>()
        {
            continue;
        }
        let is_sequence = is_registered_as(thread, class, intern!("Sequence"))?;
        let is_mapping = is_registered_as(thread, class, intern!("Mapping"))?;
        match (is_sequence, is_mapping) {
            (true, false) => return Ok(MatchesAs::Sequence),
            (false, true) => return Ok(MatchesAs::Mapping),
            _ => {}
        }
    }
    Ok(MatchesAs::Nothing)
}

pub(super) fn is_sequence(thread: &mut Thread, subject: &Value) -> PyResult<bool> {
    Ok(matches_as(thread, subject)? == MatchesAs::Sequence)
}

pub(super) fn match_keys(thread: &mut Thread, subject: &Value, keys: &Obj<Tuple>) -> PyResult {
    if matches_as(thread, subject)? != MatchesAs::Mapping {
        return Ok(Value::NONE);
    }
    if !keys.is_empty() && protocol::length(thread, subject)? < keys.len() {
        return Ok(Value::NONE);
    }
    let seen = Set::empty();
    let absent = Value::from(Ref::new(Object));
    let mut values = Vec::new();
    for key in keys.iter() {
        if seen.contains(thread, key)? {
            raise!(
                ValueError,
                "mapping pattern checks duplicate key ({})",
                protocol::repr(thread, key)?
            );
        }
        seen.insert(thread, key)?;
        let value = protocol::call_method(
            thread,
            subject,
            intern!("get"),
            &[key.clone(), absent.clone()],
        )?;
        if value.is(&absent) {
            return Ok(Value::NONE);
        }
        values.push(value);
    }
    Ok(Tuple::new(values).into())
}

/// What `**rest` captures.
pub(super) fn remaining_items(thread: &mut Thread, subject: &Value, keys: &Obj<Tuple>) -> PyResult {
    let rest = Dict::new();
    rest.merge(thread, subject)?;
    for key in keys.iter() {
        rest.remove(thread, key)?;
    }
    Ok(rest.into())
}

/// Whether `class(x)` matches `x` against the subject itself.
fn matches_itself(class: &Class) -> bool {
    let layouts = [
        Bool::native(),
        ByteArray::native(),
        Bytes::native(),
        Dict::native(),
        Float::native(),
        FrozenSet::native(),
        Int::native(),
        List::native(),
        Set::native(),
        Str::native(),
        Tuple::native(),
    ];
    layouts
        .into_iter()
        .any(|layout| std::ptr::eq(layout, class.layout))
}

/// Gives the values for `count` positional sub-patterns, and then for those with these keywords.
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

    let mut values = Vec::new();
    let mut positional = None;
    if count > 0 {
        positional = match_args(thread, class)?;
        let allowed = match &positional {
            Some(names) => names.len(),
            None => usize::from(matches_itself(class)),
        };
        if count > allowed {
            let name = class.name();
            let plural = if allowed == 1 { "" } else { "s" };
            raise!(
                TypeError,
                "{name}() accepts {allowed} positional sub-pattern{plural} ({count} given)"
            );
        }
        if positional.is_none() {
            values.push(subject.clone());
        }
    }

    let positional = positional.as_ref().map_or(&[][..], |names| &names[..count]);
    let mut seen = smallvec::SmallVec::<[OwnedName; 8]>::new();
    for name in positional.iter().chain(keywords.items()) {
        if !name.is_exactly::<Str>() {
            raise!(
                TypeError,
                "__match_args__ elements must be strings (got {})",
                name.type_name()
            );
        }
        let name = &*protocol::attribute_name(name)?;
        if seen.iter().any(|earlier| earlier.is(name)) {
            raise!(
                TypeError,
                "{}() got multiple sub-patterns for attribute '{name}'",
                class.name()
            );
        }
        seen.push(name.to_owned());
        let Some(value) = protocol::find_attr(thread, subject, name)? else {
            return Ok(Value::NONE);
        };
        values.push(value);
    }
    Ok(Tuple::new(values).into())
}

fn match_args(thread: &mut Thread, class: &Obj<Class>) -> PyResult<Option<Ref<Tuple>>> {
    let Some(names) = protocol::find_attr(thread, &class.view(), intern!("__match_args__"))? else {
        return Ok(None);
    };
    if !names.is_exactly::<Tuple>() {
        raise!(
            TypeError,
            "{}.__match_args__ must be a tuple (got {})",
            class.name(),
            names.type_name()
        );
    }
    Ok(names.to_ref())
}
