//! `object`.

use crate::prelude::*;

fn has_own(thread: &Thread, class: &Class, name: Name) -> bool {
    class.lookup(thread, name).is_some_and(|method| !ops::is_native_of(&method, Object::class()))
}

#[natives]
impl Object {
    fn __new__(thread: &mut Thread, class: &Obj<Class>, args: &[Value], keywords: Keywords) -> PyResult<Ref<Self>> {
        let has_arguments = !args.is_empty() || !keywords.is_empty();
        if !std::ptr::eq(class.layout, Self::native()) {
            raise!(TypeError, "cannot create '{}' instances", class.name());
        } else if has_arguments && has_own(thread, class, intern!("__new__")) {
            raise!(TypeError, "object.__new__() takes exactly one argument (the type to instantiate)");
        } else if has_arguments && !has_own(thread, class, intern!("__init__")) {
            raise!(TypeError, "{}() takes no arguments", class.name());
        }
        let unimplemented = class
            .dict()
            .get_str(thread, intern!("__abstractmethods__"))
            .map(|names| ops::collect(thread, &names))
            .transpose()?;
        let mut names: Vec<_> = unimplemented.iter().flatten().map(ops::plain_str).collect();
        names.sort();
        if !names.is_empty() {
            let plural = if names.len() == 1 { "" } else { "s" };
            raise!(
                TypeError,
                "Can't instantiate abstract class {} without an implementation for abstract method{plural} '{}'",
                class.name(),
                names.join("', '")
            );
        }
        Ok(Ref::of_class(class, Self))
    }

    #[leaf]
    fn __init__(thread: &mut Thread, this: &Value, args: &[Value], keywords: Keywords) -> PyResult<()> {
        if (!args.is_empty() || !keywords.is_empty()) && has_own(thread, this.class(), intern!("__init__")) {
            raise!(TypeError, "object.__init__() takes exactly one argument (the instance to initialize)");
        }
        Ok(())
    }

    #[classmethod]
    fn __subclasshook__(_class: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }
    fn __reduce_ex__(thread: &mut Thread, this: &Value, _protocol: i64) -> PyResult {
        crate::import::call_in(thread, "_aliases", "reduce", std::slice::from_ref(this))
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
        ops::default_get_attr(thread, this, ops::attribute_name(name)?)
    }
    fn __setattr__(thread: &mut Thread, this: &Value, name: &Value, value: &Value) -> PyResult<()> {
        ops::default_set_attr(thread, this, ops::attribute_name(name)?, Some(value.clone()))
    }
    fn __delattr__(thread: &mut Thread, this: &Value, name: &Value) -> PyResult<()> {
        ops::default_set_attr(thread, this, ops::attribute_name(name)?, None)
    }
    fn __repr__(thread: &mut Thread, this: &Value) -> String {
        format!("<{} object at {:#x}>", this.class().full_name(thread), this.bits())
    }
    #[leaf]
    fn __str__(thread: &mut Thread, this: &Value) -> PyResult<Ref<Str>> {
        ops::repr(thread, this)
    }
    #[leaf]
    fn __hash__(this: &Value) -> i64 {
        ops::identity_hash(this) as i64
    }
    #[leaf]
    fn __eq__(this: &Value, other: &Value) -> Value {
        if this.is(other) { Value::TRUE } else { Value::NOT_IMPLEMENTED }
    }

    #[leaf]
    fn __ne__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        let equal = ops::call_special(thread, this, intern!("__eq__"), std::slice::from_ref(other))?;
        super::or_decline(
            equal
                .filter(|equal| !equal.is(&Value::NOT_IMPLEMENTED))
                .map(|equal| ops::truth(thread, &equal).map(|equal| !equal))
                .transpose(),
        )
    }

    fn __format__(thread: &mut Thread, this: &Value, spec: &str) -> PyResult<Ref<Str>> {
        if !spec.is_empty() {
            raise!(TypeError, "unsupported format string passed to {}.__format__", this.type_name());
        }
        ops::str(thread, this)
    }

    #[getter]
    #[leaf]
    fn __class__(this: &Value) -> Value {
        this.class().into()
    }

    #[setter]
    fn set___class__(thread: &mut Thread, this: &Value, class: &Obj<Class>) -> PyResult<()> {
        if this.class().is_built_in || class.is_built_in || !this.set_class(thread, class.forever()) {
            raise!(
                TypeError,
                "__class__ assignment: '{}' object layout differs from '{}'",
                class.name(),
                this.type_name()
            );
        }
        Ok(())
    }

    #[getter]
    fn __dict__(thread: &mut Thread, this: &Value) -> PyResult<Ref<Dict>> {
        if this.class().has_dict {
            Ok(this.attribute_dict(thread))
        } else {
            Err(ops::no_attribute(this, intern!("__dict__")))
        }
    }

    #[setter]
    fn set___dict__(thread: &mut Thread, this: &Value, dict: &Obj<Dict>) -> PyResult<()> {
        Self::__dict__(thread, this).map(|_| this.set_attribute_dict(dict.to_ref()))
    }
}
