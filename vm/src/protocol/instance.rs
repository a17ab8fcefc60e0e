//! `isinstance` and `issubclass`.

use crate::prelude::*;

#[inline]
pub fn is_instance(thread: &mut Thread, object: &Value, classes: &Value) -> PyResult<bool> {
    match classes.exact::<Class>() {
        Some(class) => is_instance_of_class(thread, object, class),
        None if classes.is(&object.class().view()) => Ok(true),
        None => ask(thread, object, classes, true),
    }
}

pub fn is_subclass(thread: &mut Thread, class: &Value, classes: &Value) -> PyResult<bool> {
    match class.downcast::<Class>().zip(classes.exact::<Class>()) {
        Some((class, base)) => Ok(class.is_subclass(base)),
        None => ask(thread, class, classes, false),
    }
}

/// Whether the object's `__class__` is surely its class.
#[inline]
pub fn is_honest(thread: &Thread, object: &Value) -> bool {
    let is_inherited = |name| {
        object.class().lookup(thread, name).is_some_and(|found| {
            found.downcast::<GetSet>().is_some() || found.exact::<Native>().is_some()
        })
    };
    object.class().is_built_in
        || is_inherited(intern!("__class__")) && is_inherited(intern!("__getattribute__"))
}

/// A proxy counts as an instance of the class that it claims.
#[inline]
pub fn is_instance_of_class(
    thread: &mut Thread,
    object: &Value,
    class: &Obj<Class>,
) -> PyResult<bool> {
    if object.is_instance(class) {
        return Ok(true);
    } else if is_honest(thread, object) {
        return Ok(false);
    }
    let claimed = protocol::find_attr(thread, object, intern!("__class__"))?;
    Ok(claimed
        .as_ref()
        .and_then(Value::downcast::<Class>)
        .is_some_and(|claimed| claimed.is_subclass(class)))
}

fn bases(thread: &mut Thread, class: &Value) -> PyResult<Option<Ref<Tuple>>> {
    Ok(protocol::find_attr(thread, class, intern!("__bases__"))?.and_then(|bases| bases.to_ref()))
}

/// For things that act as classes only by having `__bases__`.
pub fn derives_from(thread: &mut Thread, class: &Value, base: &Value) -> PyResult<bool> {
    fn search(thread: &mut Thread, class: &Value, base: &Value, depth: usize) -> PyResult<bool> {
        if depth > thread.recursion_limit {
            raise!(
                RecursionError,
                "maximum recursion depth exceeded in __issubclass__"
            );
        }
        let above = if class.is(base) {
            return Ok(true);
        } else {
            bases(thread, class)?
        };
        above
            .iter()
            .flat_map(|above| above.iter())
            .try_fold(false, |found, class| {
                Ok(found || search(thread, class, base, depth + 1)?)
            })
    }
    if bases(thread, class)?.is_none() {
        raise!(TypeError, "issubclass() arg 1 must be a class");
    } else if bases(thread, base)?.is_none() {
        raise!(
            TypeError,
            "issubclass() arg 2 must be a class, a tuple of classes, or a union"
        );
    }
    search(thread, class, base, 0)
}

fn ask(thread: &mut Thread, subject: &Value, classes: &Value, of_instance: bool) -> PyResult<bool> {
    thread.check_stack()?;
    if let Some(classes) = classes.downcast::<Tuple>() {
        let test = if of_instance {
            is_instance
        } else {
            is_subclass
        };
        return classes.iter().try_fold(false, |found, class| {
            Ok(found || test(thread, subject, class)?)
        });
    }
    let hook = if of_instance {
        intern!("__instancecheck__")
    } else {
        intern!("__subclasscheck__")
    };
    if let Some(answer) =
        protocol::call_special(thread, classes, hook, std::slice::from_ref(subject))?
    {
        return protocol::truth(thread, &answer);
    } else if !of_instance {
        return derives_from(thread, subject, classes);
    } else if bases(thread, classes)?.is_none() {
        raise!(
            TypeError,
            "isinstance() arg 2 must be a type, a tuple of types, or a union"
        );
    }
    let class = protocol::find_attr(thread, subject, intern!("__class__"))?.unwrap_or_default();
    Ok(bases(thread, &class)?.is_some() && derives_from(thread, &class, classes)?)
}
