//! Getting, setting and deleting attributes, and the descriptor protocol.

use crate::prelude::*;
use crate::runtime::{ClassRef, Traits};

pub fn attribute_name(name: &Value) -> PyResult<Name> {
    let Some(name) = name.downcast::<Str>() else {
        raise!(
            TypeError,
            "attribute name must be string, not '{}'",
            name.type_name()
        )
    };
    Ok(Str::intern_object(name))
}

pub fn is_native_of(method: &Value, class: &Obj<Class>) -> bool {
    method
        .exact::<Native>()
        .and_then(|native| native.owner)
        .is_some_and(|owner| owner.is(class))
}

/// Whether getting this class attribute from an instance only pairs it with that instance.
#[inline]
pub fn binds_receiver(attribute: &Value) -> bool {
    attribute.exact::<Native>().map_or_else(
        || attribute.downcast::<Function>().is_some(),
        |native| native.is_method(),
    )
}

/// Applies `__get__`, if the class attribute has one.
pub fn bind(
    thread: &mut Thread,
    attribute: Value,
    object: Option<&Value>,
    class: ClassRef,
) -> PyResult {
    if binds_receiver(&attribute) {
        return Ok(object.map_or(attribute.clone(), |object| {
            Method::bind(attribute, object.clone())
        }));
    } else if let Some(object) = object.filter(|_| attribute.class().is_built_in) {
        if let Some(property) = attribute.downcast::<Property>() {
            return property.read(thread, object);
        } else if let Some(field) = attribute
            .downcast::<GetSet>()
            .filter(|field| object.is_instance(field.owner))
        {
            return field.read(thread, object);
        } else if let Some(field) = attribute.downcast::<TupleField>() {
            return TupleField::__get__(field, object, None);
        }
    }
    if attribute.class().has(thread, Traits::NO_DESCRIPTOR) {
        return Ok(attribute);
    }
    let Some(get) = attribute.class().lookup(thread, intern!("__get__")) else {
        return Ok(attribute);
    };
    thread.check_stack()?;
    protocol::call(
        thread,
        &get,
        &[attribute, object.cloned().into(), class.into()],
    )
}

fn is_data_descriptor(thread: &Thread, attribute: &Value) -> bool {
    let has = |name| attribute.class().lookup(thread, name).is_some();
    !binds_receiver(attribute)
        && !attribute.class().has(thread, Traits::NO_DESCRIPTOR)
        && (attribute.class().has(thread, Traits::GETS_AND_SETS)
            || has(intern!("__get__")) && (has(intern!("__set__")) || has(intern!("__delete__"))))
}

#[cold]
pub fn no_attribute(object: &Value, name: Name) -> PyErr {
    describing(
        object,
        name,
        text!("'{}' object has no attribute '{name}'", object.type_name()),
    )
}

fn describing(object: &Value, name: Name, message: TextBuf) -> PyErr {
    Exc::AttributeError
        .error(message)
        .with("name", name)
        .with("obj", object.clone())
}

fn missing(thread: &Thread, object: &Value, name: Name) -> PyErr {
    if let Some(class) = object.downcast::<Class>() {
        describing(
            object,
            name,
            text!(
                "type object '{}' has no attribute '{name}'",
                class.display_name()
            ),
        )
    } else if let Some(module) = object
        .downcast::<Module>()
        .and_then(|module| module.0.get_str(thread, intern!("__name__")))
    {
        describing(
            object,
            name,
            text!(
                "module '{}' has no attribute '{name}'",
                protocol::plain_str(&module)
            ),
        )
    } else {
        no_attribute(object, name)
    }
}

pub fn is_callable(thread: &Thread, value: &Value) -> bool {
    value.class().lookup(thread, intern!("__call__")).is_some()
}

/// The class's own version of one of `object`'s methods.
fn overridden(thread: &Thread, object: &Value, name: Name) -> Option<Value> {
    object
        .class()
        .lookup(thread, name)
        .filter(|method| !is_native_of(method, Object::class()))
}

#[inline(always)]
fn getter_hook(thread: &Thread, object: &Value) -> Option<Value> {
    (!object.class().has(thread, Traits::GETS_PLAINLY))
        .then(|| overridden(thread, object, intern!("__getattribute__")))?
}

/// `object.__getattribute__`, which also serves classes and modules.
pub fn default_get_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult {
    default_find_attr(thread, object, name)?.ok_or_else(|| missing(thread, object, name))
}

fn default_find_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult<Option<Value>> {
    let inherited = object.class().lookup(thread, name);
    if !inherited
        .as_ref()
        .is_some_and(|found| is_data_descriptor(thread, found))
    {
        let own = match (object.downcast::<Class>(), object.downcast::<Module>()) {
            (Some(class), _) => class
                .lookup(thread, name)
                .map(|found| bind(thread, found, None, class.forever()))
                .transpose()?,
            (_, Some(module)) => module.0.get_str(thread, name),
            _ => object.own_attribute(thread, name),
        };
        if own.is_some() {
            return Ok(own);
        } else if let Some(hook) = object
            .downcast::<Module>()
            .and_then(|module| module.0.get_str(thread, intern!("__getattr__")))
            .filter(|_| inherited.is_none())
        {
            return protocol::call(thread, &hook, &[name.into()]).map(Some);
        }
    }
    inherited
        .map(|found| bind(thread, found, Some(object), object.class()))
        .transpose()
}

/// `Ok(Err(_))` is a missing attribute, with the error if one has been made.
fn search(
    thread: &mut Thread,
    object: &Value,
    name: Name,
) -> PyResult<Result<Value, Option<PyErr>>> {
    let classify = |outcome: PyResult<Option<Value>>| match outcome {
        Err(error) if error.is(Exc::AttributeError) => Ok(Err(Some(error))),
        other => other.map(|found| found.ok_or(None)),
    };
    let first = classify(match getter_hook(thread, object) {
        Some(hook) => {
            protocol::call_found(thread, hook, object, Args::new(&[name.into()])).map(Some)
        }
        None => default_find_attr(thread, object, name),
    })?;
    match first {
        Err(_)
            if object
                .class()
                .lookup(thread, intern!("__getattr__"))
                .is_some() =>
        {
            classify(protocol::call_special(
                thread,
                object,
                intern!("__getattr__"),
                &[name.into()],
            ))
        }
        other => Ok(other),
    }
}

pub fn get_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult {
    search(thread, object, name)?
        .map_err(|error| error.unwrap_or_else(|| missing(thread, object, name)))
}

pub fn find_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult<Option<Value>> {
    search(thread, object, name).map(Result::ok)
}

/// A callable, and the receiver to pass it or [`Value::EMPTY`].
pub fn get_method(thread: &mut Thread, object: Value, name: Name) -> PyResult<(Value, Value)> {
    let is_ordinary = object.downcast::<Class>().is_none()
        && object.downcast::<Module>().is_none()
        && getter_hook(thread, &object).is_none();
    match object.class().lookup(thread, name).filter(binds_receiver) {
        Some(method) if is_ordinary && object.own_attribute(thread, name).is_none() => {
            Ok((method, object))
        }
        _ => Ok((get_attr(thread, &object, name)?, Value::EMPTY)),
    }
}

/// The function to call, if that is all there is to getting this attribute.
pub fn property_getter(thread: &Thread, object: &Value, name: Name) -> Option<Ref<Function>> {
    let class = Some(object.class()).filter(|class| !class.is_built_in)?;
    let getter = class
        .lookup(thread, name)
        .filter(|found| found.class().is_built_in)?
        .downcast::<Property>()?
        .getter
        .get()
        .to_ref::<Function>()?;
    let is_hooked = getter_hook(thread, object)
        .or_else(|| class.lookup(thread, intern!("__getattr__")))
        .is_some();
    (getter.unit.is_plain() && !is_hooked).then_some(getter)
}

/// Deletes the attribute if there is no value.
pub fn set_attr(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    value: Option<Value>,
) -> PyResult<()> {
    match overridden(
        thread,
        object,
        if value.is_some() {
            intern!("__setattr__")
        } else {
            intern!("__delattr__")
        },
    ) {
        Some(hook) => protocol::call_found(
            thread,
            hook,
            object,
            Args::new(&[name.into()].into_iter().chain(value).collect::<Vec<_>>()),
        )
        .map(drop),
        None => default_set_attr(thread, object, name, value),
    }
}

pub fn default_set_attr(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    value: Option<Value>,
) -> PyResult<()> {
    let inherited = object.class().lookup(thread, name);
    if let Some(descriptor) = inherited.as_ref().filter(|found| !binds_receiver(found)) {
        let applied = match &value {
            Some(value) => protocol::call_special(
                thread,
                descriptor,
                intern!("__set__"),
                &[object.clone(), value.clone()],
            )?,
            None => protocol::call_special(
                thread,
                descriptor,
                intern!("__delete__"),
                std::slice::from_ref(object),
            )?,
        };
        if applied.is_some() {
            return Ok(());
        } else if [intern!("__set__"), intern!("__delete__")]
            .iter()
            .any(|name| descriptor.class().lookup(thread, name).is_some())
        {
            raise!(
                AttributeError,
                "{}",
                if value.is_some() {
                    "__set__"
                } else {
                    "__delete__"
                }
            );
        }
    }
    let dict = match (
        object.downcast::<Class>(),
        object.downcast::<Module>(),
        &value,
    ) {
        (Some(class), ..) if class.is_sealed.get() => {
            raise!(
                TypeError,
                "cannot set '{name}' attribute of immutable type '{}'",
                class.name()
            )
        }
        (Some(class), ..) => {
            name.is(intern!("__del__")).then(|| class.gain_finalizer());
            thread.leave_leaf().map(|()| class.dict().to_ref())?
        }
        (_, Some(module), _) => thread.leave_leaf().map(|()| module.0.clone())?,
        _ if !object.class().has_dict && inherited.is_some() => {
            raise!(
                AttributeError,
                "'{}' object attribute '{name}' is read-only",
                object.type_name()
            )
        }
        _ if !object.class().has_dict => {
            raise!(
                AttributeError,
                "'{}' object has no attribute '{name}' and no __dict__ for setting new attributes",
                object.type_name()
            )
        }
        (.., Some(value)) => {
            object.set_own_attribute(thread, name, value.clone());
            return Ok(());
        }
        (.., None) => {
            return object
                .remove_own_attribute(thread, name)
                .then_some(())
                .ok_or_else(|| missing(thread, object, name));
        }
    };
    let Some(value) = value else {
        return dict
            .remove_str(thread, name)
            .map(drop)
            .ok_or_else(|| missing(thread, object, name));
    };
    dict.set_str(thread, name, value);
    Ok(())
}
