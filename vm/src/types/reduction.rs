//! How `object` takes part in pickling and copying.

#![forbid(unsafe_code)]

use std::slice::from_ref;

use crate::prelude::*;
use crate::seams::library::import;

/// From this protocol on, an object is made again by its class's `__new__`.
const NEW_OBJECT_PROTOCOL: i32 = 2;

fn from_copyreg(thread: &mut Thread, name: Name) -> PyResult {
    let copyreg = match import::loaded(thread, intern!("copyreg")) {
        Some(loaded) => loaded,
        None => import::import_module(thread, "copyreg")?,
    };
    protocol::get_attr(thread, &copyreg, name)
}

fn is_objects_own(thread: &Thread, object: &Value, name: Name) -> bool {
    object.class().inherits(thread, name, Object::class())
}

/// What an object says that its class's `__new__` must be given.
struct NewArguments {
    positional: Ref<Tuple>,
    keywords: Option<Ref<Dict>>,
}

impl NewArguments {
    fn of(thread: &mut Thread, object: &Value) -> PyResult<Option<Self>> {
        if let Some(pair) =
            protocol::call_special(thread, object, intern!("__getnewargs_ex__"), &[])?
        {
            return Self::from_pair(&pair).map(Some);
        }
        let Some(given) = protocol::call_special(thread, object, intern!("__getnewargs__"), &[])?
        else {
            return Ok(None);
        };
        let Some(positional) = given.to_ref() else {
            let found = given.type_name();
            raise!(
                TypeError,
                "__getnewargs__ should return a tuple, not '{found}'"
            )
        };
        Ok(Some(Self {
            positional,
            keywords: None,
        }))
    }

    fn from_pair(pair: &Value) -> PyResult<Self> {
        let Some(items) = pair.downcast::<Tuple>() else {
            let found = pair.type_name();
            raise!(
                TypeError,
                "__getnewargs_ex__ should return a tuple, not '{found}'"
            )
        };
        let [positional, keywords] = items.items() else {
            let length = items.len();
            raise!(
                ValueError,
                "__getnewargs_ex__ should return a tuple of len 2, not {length}"
            )
        };
        let refusal = |place: &str, expected: &str, found: &Value| {
            Exc::TypeError.error(format!(
                "{place} item of the tuple returned by __getnewargs_ex__ must be a {expected}, not '{}'",
                found.type_name()
            ))
        };
        let positional = positional
            .to_ref()
            .ok_or_else(|| refusal("first", "tuple", positional))?;
        let keywords = keywords
            .to_ref()
            .ok_or_else(|| refusal("second", "dict", keywords))?;
        Ok(Self {
            positional,
            keywords: Some(keywords),
        })
    }
}

/// The function that makes the object without its state, and the arguments for that.
fn constructor(
    thread: &mut Thread,
    class: Value,
    given: Option<NewArguments>,
) -> PyResult<[Value; 2]> {
    let (function, arguments) = match given {
        None => (intern!("__newobj__"), Tuple::new([class])),
        Some(NewArguments {
            positional,
            keywords: Some(keywords),
        }) if keywords.length(thread) > 0 => {
            let arguments = Tuple::new([class, positional.into(), keywords.into()]);
            (intern!("__newobj_ex__"), arguments)
        }
        Some(NewArguments { positional, .. }) => {
            let arguments = Tuple::new([&[class], positional.items()].concat());
            (intern!("__newobj__"), arguments)
        }
    };
    Ok([from_copyreg(thread, function)?, arguments.into()])
}

fn reduce_by_new(thread: &mut Thread, object: &Value) -> PyResult {
    let given = NewArguments::of(thread, object)?;
    let is_carried = given.is_some()
        || object.is_a::<List>()
        || object.is_a::<Dict>()
        || !is_objects_own(thread, object, intern!("__getstate__"));
    let stores_more = |base: &Ref<Class>| base.is_sealed.get() && !base.is(Object::class());
    if !is_carried && object.class().mro().iter().any(stores_more) {
        raise!(TypeError, "cannot pickle '{}' object", object.type_name());
    }

    let [function, arguments] = constructor(thread, object.class().into(), given)?;
    let state = protocol::call_method(thread, object, intern!("__getstate__"), &[])?;
    let mut items = Value::NONE;
    if object.is_a::<List>() {
        items = protocol::iter(thread, object)?;
    }
    let mut entries = Value::NONE;
    if object.is_a::<Dict>() {
        let view = protocol::call_method(thread, object, intern!("items"), &[])?;
        entries = protocol::iter(thread, &view)?;
    }
    Ok(Tuple::new([function, arguments, state, items, entries]).into())
}

fn reduce(thread: &mut Thread, object: &Value, protocol: i32) -> PyResult {
    if protocol >= NEW_OBJECT_PROTOCOL {
        return reduce_by_new(thread, object);
    }
    let reduce = from_copyreg(thread, intern!("_reduce_ex"))?;
    protocol::call(thread, &reduce, &[object.clone(), protocol.into()])
}

fn attributes(thread: &mut Thread, object: &Value) -> Option<Ref<Dict>> {
    let dict = match object.downcast::<Module>() {
        Some(module) => module.0.clone(),
        None if object.class().has_dict && !object.is_a::<Class>() => object.attribute_dict(thread),
        None => return None,
    };
    (dict.length(thread) > 0).then_some(dict)
}

/// The slots that have values, unless none has.
fn slots(thread: &mut Thread, object: &Value) -> PyResult<Option<Ref<Dict>>> {
    let class = object.class().to_ref();
    let names = match class.dict().get_str(thread, intern!("__slotnames__")) {
        Some(remembered) => remembered,
        None => {
            let find = from_copyreg(thread, intern!("_slotnames"))?;
            protocol::call(thread, &find, from_ref(class.as_value()))?
        }
    };
    if names.is_none() {
        return Ok(None);
    }
    let Some(names) = names.downcast::<List>() else {
        let (class, found) = (class.name(), names.type_name());
        raise!(
            TypeError,
            "{class}.__slotnames__ should be a list or None, not {found}"
        )
    };

    let mut slots = None;
    for name in names.items(thread).to_vec() {
        if let Some(value) =
            protocol::find_attr(thread, object, &*protocol::attribute_name(&name)?)?
        {
            slots
                .get_or_insert_with(Dict::new)
                .set(thread, &name, value)?;
        }
    }
    Ok(slots)
}

pub(super) struct Reduction;

#[natives]
impl Reduction {
    /// Return what pickle's oldest protocol needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Value) -> PyResult {
        reduce(thread, this, 0)
    }

    /// Return what this protocol of pickle needs to rebuild it. A class's own __reduce__ comes first.
    fn __reduce_ex__(thread: &mut Thread, this: &Value, protocol: i32) -> PyResult {
        if is_objects_own(thread, this, intern!("__reduce__")) {
            return reduce(thread, this, protocol);
        }
        protocol::call_method(thread, this, intern!("__reduce__"), &[])
    }

    /// Return its __dict__, or None if that is empty. If any slot has a value, pair that with a dict of them.
    fn __getstate__(thread: &mut Thread, this: &Value) -> PyResult {
        let attributes = attributes(thread, this);
        Ok(match slots(thread, this)? {
            Some(slots) => (attributes, slots).into(),
            None => attributes.into(),
        })
    }
}
