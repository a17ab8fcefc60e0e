//! `isinstance` and `issubclass`.

use super::prelude::*;

/// How deeply tuples of classes, and chains of `__bases__`, may nest. The stack would allow millions,
/// and one that never ends would take seconds to fail.
const MAX_NESTING: usize = 20_000;

#[derive(Clone, Copy)]
enum Relation {
    Instance,
    Subclass,
}

#[inline]
pub fn is_instance(thread: &mut Thread, object: &Value, classes: &Value) -> PyResult<bool> {
    match classes.exact::<Class>() {
        Some(class) => is_instance_of_class(thread, object, class),
        None => is_instance_of_other(thread, object, classes),
    }
}

fn is_instance_of_other(thread: &mut Thread, object: &Value, classes: &Value) -> PyResult<bool> {
    let (candidates, depth) = match classes.exact::<Tuple>() {
        Some(tuple) => (tuple.items(), 1),
        None if let Some(union) = classes.downcast::<Union>() => (union.members.items(), 1),
        None => (std::slice::from_ref(classes), 0),
    };
    for candidate in candidates {
        let is_plain = candidate.is_exactly::<Class>()
            || candidate.class().has(thread, Traits::CHECKS_AS_TYPE);
        let is_one = match candidate.downcast::<Class>() {
            Some(class) if is_plain => is_instance_of_class(thread, object, class)?,
            _ => relates(thread, Relation::Instance, object, candidate, depth)?,
        };
        if is_one {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn is_subclass(thread: &mut Thread, class: &Value, classes: &Value) -> PyResult<bool> {
    relates(thread, Relation::Subclass, class, classes, 0)
}

/// Whether the object's `__class__` is surely its class.
#[inline]
pub fn is_honest(thread: &Thread, object: &Value) -> bool {
    let class = object.class();
    class.is_built_in || class.has(thread, Traits::HONEST)
}

/// `type.__instancecheck__`. A proxy counts as an instance of the class that it claims.
#[inline]
pub fn is_instance_of_class(
    thread: &mut Thread,
    object: &Value,
    class: &Obj<Class>,
) -> PyResult<bool> {
    if object.is_instance(class) {
        return Ok(true);
    }
    if is_honest(thread, object) {
        return Ok(false);
    }
    let claimed = protocol::find_attr(thread, object, intern!("__class__"))?;
    let claimed = claimed.and_then(|claimed| claimed.to_ref::<Class>());
    Ok(claimed.is_some_and(|claimed| claimed.is_subclass(class)))
}

/// `type.__subclasscheck__`. Anything with a tuple of `__bases__` may stand for a class.
pub fn derives_from(thread: &mut Thread, class: &Value, base: &Value) -> PyResult<bool> {
    if let Some(class) = class.downcast::<Class>()
        && let Some(base) = base.downcast::<Class>()
    {
        return Ok(class.is_subclass(base));
    }
    if bases(thread, class)?.is_none() {
        raise!(TypeError, "issubclass() arg 1 must be a class");
    }
    if bases(thread, base)?.is_none() {
        raise!(
            TypeError,
            "issubclass() arg 2 must be a class, a tuple of classes, or a union"
        );
    }
    reaches(thread, class, base, 0)
}

fn relates(
    thread: &mut Thread,
    relation: Relation,
    subject: &Value,
    classes: &Value,
    depth: usize,
) -> PyResult<bool> {
    match (relation, classes.exact::<Class>()) {
        (Relation::Instance, Some(class)) => return is_instance_of_class(thread, subject, class),
        (Relation::Instance, None) if classes.is(&subject.class().view()) => return Ok(true),
        (Relation::Subclass, Some(_)) => return derives_from(thread, subject, classes),
        (_, None) => check_nesting(thread, depth)?,
    }
    if let Some(classes) = classes.downcast::<Tuple>() {
        for class in classes.iter() {
            if relates(thread, relation, subject, class, depth + 1)? {
                return Ok(true);
            }
        }
        return Ok(false);
    }

    let hook = match relation {
        Relation::Instance => intern!("__instancecheck__"),
        Relation::Subclass => intern!("__subclasscheck__"),
    };
    let answer = protocol::call_special(thread, classes, hook, std::slice::from_ref(subject))?;
    match (answer, relation) {
        (Some(answer), _) => protocol::truth(thread, &answer),
        (None, Relation::Subclass) => derives_from(thread, subject, classes),
        (None, Relation::Instance) => is_instance_of_stand_in(thread, subject, classes),
    }
}

/// For something that acts as a class only by having `__bases__`.
fn is_instance_of_stand_in(thread: &mut Thread, object: &Value, class: &Value) -> PyResult<bool> {
    if bases(thread, class)?.is_none() {
        raise!(
            TypeError,
            "isinstance() arg 2 must be a type, a tuple of types, or a union"
        );
    }
    match protocol::find_attr(thread, object, intern!("__class__"))? {
        Some(claimed) => reaches(thread, &claimed, class, 0),
        None => Ok(false),
    }
}

fn bases(thread: &mut Thread, class: &Value) -> PyResult<Option<Ref<Tuple>>> {
    let bases = protocol::find_attr(thread, class, intern!("__bases__"))?;
    Ok(bases.and_then(|bases| bases.to_ref()))
}

/// Whether following `__bases__` leads from the class to the base.
fn reaches(thread: &mut Thread, class: &Value, base: &Value, depth: usize) -> PyResult<bool> {
    check_nesting(thread, depth)?;
    let mut class = class.clone();
    loop {
        if class.is(base) {
            return Ok(true);
        }
        let Some(above) = bases(thread, &class)? else {
            return Ok(false);
        };
        // Single inheritance takes no stack, however long the chain.
        if let [only] = above.items() {
            class = only.clone();
            continue;
        }
        for class in above.iter() {
            if reaches(thread, class, base, depth + 1)? {
                return Ok(true);
            }
        }
        return Ok(false);
    }
}

fn check_nesting(thread: &Thread, depth: usize) -> PyResult<()> {
    if depth > MAX_NESTING {
        raise!(
            RecursionError,
            "maximum recursion depth exceeded while checking a class"
        );
    }
    thread.check_stack()
}
