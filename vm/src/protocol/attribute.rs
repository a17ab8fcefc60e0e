//! Getting, setting and deleting attributes, and the descriptor protocol.

use super::prelude::*;
use crate::seams::library::import;

pub fn attribute_name(name: &Value) -> PyResult<OwnedName> {
    let Some(name) = name.downcast::<Str>() else {
        let class = name.type_name();
        raise!(TypeError, "attribute name must be string, not '{class}'")
    };
    Ok(Str::intern_object(name))
}

/// Whether getting this class attribute from an instance only pairs it with that instance.
#[inline]
pub fn binds_receiver(attribute: &Value) -> bool {
    match attribute.exact::<Native>() {
        Some(native) => native.is_method(),
        None => attribute.is_a::<Function>(),
    }
}

/// Applies `__get__`, if the class attribute has one.
pub fn bind(
    thread: &mut Thread,
    attribute: Value,
    object: Option<&Value>,
    class: &Obj<Class>,
) -> PyResult {
    if binds_receiver(&attribute) {
        return Ok(match object {
            Some(object) => Method::bind(attribute, object.clone()),
            None => attribute,
        });
    }
    if let Some(object) = object
        && attribute.class().is_built_in
    {
        if let Some(property) = attribute.downcast::<Property>() {
            return property.read(thread, object);
        }
        if let Some(field) = attribute.downcast::<GetSet>()
            && object.is_instance(&field.owner)
        {
            return field.read(thread, object);
        }
        if let Some(field) = attribute.downcast::<TupleField>() {
            return TupleField::__get__(field, object, None);
        }
    }
    if attribute.class().has(thread, Traits::NO_DESCRIPTOR) {
        return Ok(attribute);
    }
    let Some(get) = attribute.class().lookup(thread, intern!("__get__")) else {
        return Ok(attribute);
    };
    let args = [attribute, object.cloned().into(), class.into()];
    protocol::call(thread, &get, &args)
}

/// Whether assignments and deletions go to this class attribute, and not to the instance.
fn takes_writes(thread: &Thread, attribute: &Value) -> bool {
    let class = attribute.class();
    class.defines(thread, intern!("__set__")) || class.defines(thread, intern!("__delete__"))
}

/// Whether this class attribute is read in preference to the instance's own.
fn hides_instance(thread: &Thread, attribute: &Value) -> bool {
    let class = attribute.class();
    if binds_receiver(attribute) || class.has(thread, Traits::NO_DESCRIPTOR) {
        return false;
    }
    class.has(thread, Traits::GETS_AND_SETS)
        || class.defines(thread, intern!("__get__")) && takes_writes(thread, attribute)
}

/// The class's own version of one of `object`'s methods.
fn overridden(thread: &Thread, object: &Value, name: Name) -> Option<Value> {
    let method = object.class().lookup(thread, name)?;
    (!method.is_native_of(Object::class(), name)).then_some(method)
}

#[inline(always)]
fn getattribute_hook(thread: &Thread, object: &Value) -> Option<Value> {
    if object.class().has(thread, Traits::GETS_PLAINLY) {
        return None;
    }
    overridden(thread, object, intern!("__getattribute__"))
}

/// `object.__getattribute__`, which also serves classes and modules.
pub fn default_get_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult {
    match default_find_attr(thread, object, name)? {
        Some(found) => Ok(found),
        None => Err(missing(thread, object, name)),
    }
}

fn default_find_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult<Option<Value>> {
    if let Some(module) = object.downcast::<Module>() {
        return find_in_module(thread, module, name);
    }
    find_in(thread, object, name, |thread| {
        match object.downcast::<Class>() {
            Some(class) => match class.lookup(thread, name) {
                Some(found) => bind(thread, found, None, class).map(Some),
                None => Ok(None),
            },
            None => Ok(object.own_attribute(thread, name)),
        }
    })
}

/// Chooses between the attribute that the object's class has, and the object's own.
#[inline(always)]
fn find_in(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    own: impl FnOnce(&mut Thread) -> PyResult<Option<Value>>,
) -> PyResult<Option<Value>> {
    let Some(inherited) = object.class().lookup(thread, name) else {
        return own(thread);
    };
    if !hides_instance(thread, &inherited)
        && let Some(own) = own(thread)?
    {
        return Ok(Some(own));
    }
    bind(thread, inherited, Some(object), object.class()).map(Some)
}

/// A module may have a `__getattr__` among its own names.
fn find_in_module(
    thread: &mut Thread,
    module: &Obj<Module>,
    name: Name,
) -> PyResult<Option<Value>> {
    let found = find_in(thread, &module.view(), name, |thread| {
        Ok(module.0.get_str(thread, name))
    });
    if let Some(found) = found.catch(Exc::AttributeError)?.flatten() {
        return Ok(Some(found));
    }
    match module.0.get_str(thread, intern!("__getattr__")) {
        Some(hook) => protocol::call(thread, &hook, &[name.into()]).map(Some),
        None => Ok(None),
    }
}

enum Search {
    Found(Value),
    /// With the `AttributeError`, if one has been made.
    Missing(Option<PyErr>),
}

impl Search {
    #[inline(always)]
    fn of(outcome: PyResult<Option<Value>>) -> PyResult<Self> {
        match outcome {
            Ok(Some(found)) => Ok(Self::Found(found)),
            Ok(None) => Ok(Self::Missing(None)),
            Err(error) if error.is(Exc::AttributeError) => Ok(Self::Missing(Some(error))),
            Err(error) => Err(error),
        }
    }
}

fn search(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    is_error_wanted: bool,
) -> PyResult<Search> {
    let call = |thread: &mut Thread, hook_name, hook| {
        protocol::call_found(thread, hook_name, hook, object, Args::new(&[name.into()])).map(Some)
    };
    let first = Search::of(match getattribute_hook(thread, object) {
        Some(hook) => call(thread, intern!("__getattribute__"), hook),
        None => default_find_attr(thread, object, name),
    })?;
    // This is what its `__getattr__` does, without making an error that may not be wanted.
    if let Search::Missing(None) = first
        && let Some(method) = object.exact::<Method>()
        && method.function.is_exactly::<Function>()
        && !is_error_wanted
    {
        return search(thread, &method.function, name, false);
    }
    if let Search::Missing(_) = first
        && let Some(hook) = object.class().lookup(thread, intern!("__getattr__"))
    {
        return Search::of(call(thread, intern!("__getattr__"), hook));
    }
    Ok(first)
}

pub fn get_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult {
    match search(thread, object, name, true)? {
        Search::Found(found) => Ok(found),
        Search::Missing(Some(error)) => Err(describe_unless_described(error, object, name)),
        Search::Missing(None) => Err(missing(thread, object, name)),
    }
}

/// As [`get_attr`], with `None` for an `AttributeError`.
pub fn find_attr(thread: &mut Thread, object: &Value, name: Name) -> PyResult<Option<Value>> {
    Ok(match search(thread, object, name, false)? {
        Search::Found(found) => Some(found),
        Search::Missing(_) => None,
    })
}

/// A callable, and the receiver to pass it or [`Value::EMPTY`].
pub fn get_method(thread: &mut Thread, object: Value, name: Name) -> PyResult<(Value, Value)> {
    let is_ordinary = !object.is_a::<Class>()
        && !object.is_a::<Module>()
        && getattribute_hook(thread, &object).is_none();
    if is_ordinary
        && let Some(method) = object.class().lookup(thread, name)
        && binds_receiver(&method)
        && object.own_attribute(thread, name).is_none()
    {
        return Ok((method, object));
    }
    Ok((get_attr(thread, &object, name)?, Value::EMPTY))
}

/// The function to call, if that is all there is to getting this attribute.
pub fn property_getter(thread: &Thread, object: &Value, name: Name) -> Option<Ref<Function>> {
    let class = object.class();
    if class.is_built_in {
        return None;
    }
    let found = class.lookup(thread, name)?;
    let getter = found.downcast::<Property>()?.getter.to_ref::<Function>()?;
    let is_hooked = getattribute_hook(thread, object).is_some()
        || class.defines(thread, intern!("__getattr__"))
        || object.is_a::<Module>();
    (found.class().is_built_in && getter.unit.is_plain() && !is_hooked).then_some(getter)
}

/// Deletes the attribute if there is no value.
pub fn set_attr(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    value: Option<Value>,
) -> PyResult<()> {
    let hook = match value {
        Some(_) => overridden(thread, object, intern!("__setattr__")),
        None => overridden(thread, object, intern!("__delattr__")),
    };
    match (hook, value) {
        (None, value) => return default_set_attr(thread, object, name, value),
        (Some(hook), Some(value)) => protocol::call_found(
            thread,
            intern!("__setattr__"),
            hook,
            object,
            Args::new(&[name.into(), value]),
        )?,
        (Some(hook), None) => protocol::call_found(
            thread,
            intern!("__delattr__"),
            hook,
            object,
            Args::new(&[name.into()]),
        )?,
    };
    Ok(())
}

/// `object.__setattr__`, or with no value `object.__delattr__`. They also serve classes and modules.
pub fn default_set_attr(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    value: Option<Value>,
) -> PyResult<()> {
    if let Some(class) = object.downcast::<Class>()
        && class.is_sealed.get()
    {
        let class = class.display_name();
        raise!(
            TypeError,
            "cannot set '{name}' attribute of immutable type '{class}'"
        );
    }
    let inherited = object.class().lookup(thread, name);
    if let Some(descriptor) = &inherited
        && takes_writes(thread, descriptor)
    {
        return write_through(thread, descriptor, object, value);
    }

    if let Some(class) = object.downcast::<Class>() {
        thread.leave_leaf()?;
        if name.is(intern!("__del__")) {
            class.gain_finalizer();
            crate::runtime::poll::watch_deaths();
        }
        if !write_name(thread, class.dict(), name, value) {
            return Err(missing(thread, object, name));
        }
    } else if let Some(module) = object.downcast::<Module>() {
        thread.leave_leaf()?;
        if !write_name(thread, &module.0, name, value) {
            return Err(no_attribute(object, name));
        }
    } else if !object.class().has_dict {
        return Err(cannot_set(object, name, inherited.is_some()));
    } else if let Some(value) = value {
        object.set_own_attribute(thread, name, value);
    } else if !object.remove_own_attribute(thread, name) {
        return Err(no_attribute(object, name));
    }
    Ok(())
}

fn write_through(
    thread: &mut Thread,
    descriptor: &Value,
    object: &Value,
    value: Option<Value>,
) -> PyResult<()> {
    let (method, args) = match value {
        Some(value) => (intern!("__set__"), &[object.clone(), value][..]),
        None => (intern!("__delete__"), std::slice::from_ref(object)),
    };
    match protocol::call_special(thread, descriptor, method, args)? {
        Some(_) => Ok(()),
        None => Err(Exc::AttributeError.error(method)),
    }
}

/// Tells whether it could: a name that is absent cannot be deleted.
fn write_name(thread: &mut Thread, namespace: &Dict, name: Name, value: Option<Value>) -> bool {
    let Some(value) = value else {
        return namespace.remove_str(thread, name).is_some();
    };
    namespace.set_str(thread, name, value);
    true
}

#[cold]
fn cannot_set(object: &Value, name: Name, is_inherited: bool) -> PyErr {
    let class = object.type_name();
    if is_inherited {
        let message = text!("'{class}' object attribute '{name}' is read-only");
        return Exc::AttributeError.error(message);
    }
    let message = text!(
        "'{class}' object has no attribute '{name}' and no __dict__ for setting new attributes"
    );
    describe(Exc::AttributeError.error(message), object, name)
}

#[cold]
pub fn no_attribute(object: &Value, name: Name) -> PyErr {
    let message = text!("'{}' object has no attribute '{name}'", object.type_name());
    describe(Exc::AttributeError.error(message), object, name)
}

/// As [`no_attribute`], with the wording for a class or a module.
#[cold]
fn missing(thread: &Thread, object: &Value, name: Name) -> PyErr {
    let message = if let Some(class) = object.downcast::<Class>() {
        let class = class.display_name();
        text!("type object '{class}' has no attribute '{name}'")
    } else if let Some(module) = object.downcast::<Module>() {
        import::missing_attribute(thread, module, name)
    } else {
        return no_attribute(object, name);
    };
    describe(Exc::AttributeError.error(message), object, name)
}

/// Says what was looked for, from which `traceback` suggests a similar name.
fn describe(error: PyErr, object: &Value, name: Name) -> PyErr {
    error.with("name", name).with("obj", object.clone())
}

#[cold]
pub(crate) fn describe_unless_described(error: PyErr, object: &Value, name: Name) -> PyErr {
    let is_unset = |member| error.0.member(member).is_some_and(|slot| slot.is_empty());
    if is_unset("name") && is_unset("obj") {
        describe(error, object, name)
    } else {
        error
    }
}
