//! `object`.

use crate::prelude::*;

fn has_own(thread: &Thread, class: &Class, name: Name) -> bool {
    class
        .lookup(thread, name)
        .is_some_and(|method| !protocol::is_native_of(&method, Object::class()))
}

#[natives]
impl Object {
    #[leaf]
    #[id(ObjectNew)]
    fn __new__(
        thread: &mut Thread,
        class: &Obj<Class>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        let has_arguments = !args.is_empty() || !keywords.is_empty();
        if !std::ptr::eq(class.layout, Self::native()) {
            raise!(
                TypeError,
                "cannot create '{}' instances",
                class.display_name()
            );
        } else if has_arguments && has_own(thread, class, intern!("__new__")) {
            raise!(
                TypeError,
                "object.__new__() takes exactly one argument (the type to instantiate)"
            );
        } else if has_arguments && !has_own(thread, class, intern!("__init__")) {
            raise!(TypeError, "{}() takes no arguments", class.name());
        }
        let declared = class
            .is_abstract
            .get()
            .then(|| class.dict().get_str(thread, intern!("__abstractmethods__")))
            .flatten();
        let unimplemented = declared
            .map(|names| protocol::collect(thread, &names))
            .transpose()?;
        let mut names: Vec<_> = unimplemented
            .iter()
            .flatten()
            .map(protocol::plain_str)
            .collect();
        names.sort();
        if !names.is_empty() {
            let plural = if names.len() == 1 { "" } else { "s" };
            raise!(
                TypeError,
                "Can't instantiate abstract class {} without an implementation for abstract method{plural} '{}'",
                class.name(),
                TextBuf::joined(&names, "', '")
            );
        }
        Ok(Ref::of_class(class, Self))
    }

    #[leaf]
    #[id(ObjectInit)]
    fn __init__(
        thread: &mut Thread,
        this: &Value,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<()> {
        if (!args.is_empty() || !keywords.is_empty())
            && has_own(thread, this.class(), intern!("__init__"))
        {
            raise!(
                TypeError,
                "object.__init__() takes exactly one argument (the instance to initialize)"
            );
        } else if (!args.is_empty() || !keywords.is_empty())
            && !has_own(thread, this.class(), intern!("__new__"))
        {
            raise!(
                TypeError,
                "{}.__init__() takes exactly one argument (the instance to initialize)",
                this.type_name()
            );
        }
        Ok(())
    }

    #[classmethod]
    fn __subclasshook__(_class: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }
    fn __dir__(thread: &mut Thread, this: &Value) -> PyResult<Vec<Value>> {
        let names = Dict::new();
        protocol::find_attr(thread, this, intern!("__dict__"))?
            .filter(|own| own.downcast::<Dict>().is_some())
            .map(|own| names.merge(thread, &own))
            .transpose()?;
        let class = protocol::find_attr(thread, this, intern!("__class__"))?
            .and_then(|class| class.to_ref::<Class>());
        class
            .iter()
            .flat_map(|class| class.mro())
            .try_for_each(|class| names.merge(thread, &class.dict().view()))?;
        protocol::collect(thread, names.as_value())
    }

    /// The object's own cell, and a list's or a string's contents.
    fn __sizeof__(thread: &Thread, this: &Value) -> usize {
        let contents = protocol::items(thread, this)
            .map(size_of_val)
            .or_else(|| Some(this.downcast::<Str>()?.len()));
        16 + size_of_val(this.attribute_slots()) + contents.unwrap_or(0)
    }
    #[leaf]
    fn __lt__(_this: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }
    #[leaf]
    fn __le__(_this: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }
    #[leaf]
    fn __gt__(_this: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }
    #[leaf]
    fn __ge__(_this: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }
    #[classmethod]
    fn __init_subclass__(_class: &Value) {}
    fn __getattribute__(thread: &mut Thread, this: &Value, name: &Value) -> PyResult {
        protocol::default_get_attr(thread, this, protocol::attribute_name(name)?)
    }
    #[leaf]
    fn __setattr__(thread: &mut Thread, this: &Value, name: &Value, value: &Value) -> PyResult<()> {
        protocol::default_set_attr(
            thread,
            this,
            protocol::attribute_name(name)?,
            Some(value.clone()),
        )
    }
    fn __delattr__(thread: &mut Thread, this: &Value, name: &Value) -> PyResult<()> {
        protocol::default_set_attr(thread, this, protocol::attribute_name(name)?, None)
    }
    fn __repr__(thread: &mut Thread, this: &Value) -> TextBuf {
        text!(
            "<{} object at {:#x}>",
            this.class().full_name(thread),
            this.bits()
        )
    }
    #[leaf]
    fn __str__(thread: &mut Thread, this: &Value) -> PyResult<Ref<Str>> {
        protocol::repr(thread, this)
    }
    #[leaf]
    fn __hash__(this: &Value) -> i64 {
        protocol::identity_hash(this) as i64
    }
    #[leaf]
    fn __eq__(this: &Value, other: &Value) -> Value {
        if this.is(other) {
            Value::TRUE
        } else {
            Value::NOT_IMPLEMENTED
        }
    }

    #[leaf]
    fn __ne__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        let equal =
            protocol::call_special(thread, this, intern!("__eq__"), std::slice::from_ref(other))?;
        super::or_decline(
            equal
                .filter(|equal| !equal.is(&Value::NOT_IMPLEMENTED))
                .map(|equal| protocol::truth(thread, &equal).map(|equal| !equal))
                .transpose(),
        )
    }

    fn __format__(thread: &mut Thread, this: &Value, spec: &Text) -> PyResult<Ref<Str>> {
        if !spec.is_empty() {
            raise!(
                TypeError,
                "unsupported format string passed to {}.__format__",
                this.type_name()
            );
        }
        protocol::str(thread, this)
    }

    /// The class of the object.
    #[getter]
    #[leaf]
    #[id(ObjectClass)]
    fn __class__(this: &Value) -> Value {
        this.class().into()
    }

    #[setter]
    fn set___class__(thread: &mut Thread, this: &Value, class: &Obj<Class>) -> PyResult<()> {
        let is_fixed =
            |class: &Class| class.is_built_in && !std::ptr::eq(class.layout, Module::native());
        if is_fixed(this.class()) || is_fixed(class) {
            raise!(
                TypeError,
                "__class__ assignment only supported for mutable types or ModuleType subclasses"
            );
        } else if !this.set_class(thread, class.forever()) {
            raise!(
                TypeError,
                "__class__ assignment: '{}' object layout differs from '{}'",
                class.name(),
                this.type_name()
            );
        }
        Ok(())
    }
}
