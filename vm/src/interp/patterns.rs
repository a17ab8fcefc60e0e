//! What `match` asks of its subject. A function that gives values gives `None` if there is no match.

use smallvec::SmallVec;

use crate::prelude::*;

/// Most patterns have no more parts than this.
const FEW: usize = 8;

type Captured = SmallVec<[Value; FEW]>;

pub(super) fn is_sequence(subject: &Value) -> bool {
    subject.class().matches_as() == MatchesAs::Sequence
}

pub(super) fn match_keys(thread: &mut Thread, subject: &Value, keys: &Obj<Tuple>) -> PyResult {
    if subject.class().matches_as() != MatchesAs::Mapping {
        return Ok(Value::NONE);
    }
    if !keys.is_empty() && protocol::length(thread, subject)? < keys.len() {
        return Ok(Value::NONE);
    }
    let seen = (!are_plainly_distinct(keys)).then(Set::empty);
    let mut values = Captured::new();
    for key in keys.iter() {
        if let Some(seen) = &seen {
            if seen.contains(thread, key)? {
                let key = protocol::repr(thread, key)?;
                raise!(ValueError, "mapping pattern checks duplicate key ({key})");
            }
            seen.insert(thread, key)?;
        }
        let Some(value) = get(thread, subject, key)? else {
            return Ok(Value::NONE);
        };
        values.push(value);
    }
    Ok(Tuple::new(values).into())
}

/// Whether these are a few strings that all differ, as the keys of most patterns are.
fn are_plainly_distinct(keys: &[Value]) -> bool {
    let is_new = |(index, key): (usize, &Value)| {
        let differs = |earlier| protocol::plainly_equal(earlier, key) == Some(false);
        key.is_exactly::<Str>() && keys[..index].iter().all(differs)
    };
    keys.len() <= FEW && keys.iter().enumerate().all(is_new)
}

/// Asks with `get`, so that a `defaultdict` gains no key.
fn get(thread: &mut Thread, mapping: &Value, key: &Value) -> PyResult<Option<Value>> {
    if let Some(dict) = mapping.exact::<Dict>() {
        return dict.get(thread, key);
    }
    let absent = Value::from(Ref::new(Object));
    let args = [key.clone(), absent.clone()];
    let value = protocol::call_method(thread, mapping, intern!("get"), &args)?;
    Ok((!value.is(&absent)).then_some(value))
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

    let mut values = Captured::new();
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
    let mut seen = SmallVec::<[OwnedName; FEW]>::new();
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
