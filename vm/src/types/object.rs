//! `object`.

use super::reduction::Reduction;
use crate::prelude::*;

pub struct Object;

class!(Object, "object", [], natives: &[Object::NATIVES, Reduction::NATIVES], subclassable: true, weakly_referable: false);

/// Holds the attributes that do not fit in their object. No program sees one.
pub struct Overflow;

class!(Overflow, "overflow", [], weakly_referable: false);

impl Overflow {
    pub const fn offset_of_word(index: usize) -> usize {
        size_of::<Obj<Self>>() + index * size_of::<Value>()
    }
}

fn overrides(thread: &Thread, class: &Class, name: Name) -> bool {
    let method = class.lookup(thread, name);
    method.is_some_and(|method| !method.is_native_of(Object::class(), name))
}

#[cold]
fn refuse_if_abstract(thread: &mut Thread, class: &Class) -> PyResult<()> {
    let Some(declared) = class.dict().get_str(thread, intern!("__abstractmethods__")) else {
        return Ok(());
    };
    let names = protocol::collect(thread, &declared)?;
    let mut names = Vec::from_iter(
        names
            .iter()
            .map(|name| protocol::plain_str(name).to_string()),
    );
    names.sort();
    let plural = if names.len() == 1 { "" } else { "s" };
    raise!(
        TypeError,
        "Can't instantiate abstract class {} without an implementation for abstract method{plural} '{}'",
        class.name(),
        names.join("', '")
    )
}

#[natives]
impl Object {
    /// What all classes derive from.
    #[leaf]
    #[id(ObjectNew)]
    fn __new__(
        thread: &mut Thread,
        class: &Obj<Class>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        if !class.has_payload::<Self>() {
            let name = class.display_name();
            if overrides(thread, class.layout.class(), intern!("__new__")) {
                raise!(
                    TypeError,
                    "object.__new__({name}) is not safe, use {name}.__new__()"
                );
            }
            raise!(TypeError, "cannot create '{name}' instances");
        }
        if !args.is_empty() || !keywords.is_empty() {
            if overrides(thread, class, intern!("__new__")) {
                raise!(
                    TypeError,
                    "object.__new__() takes exactly one argument (the type to instantiate)"
                );
            }
            if !overrides(thread, class, intern!("__init__")) {
                raise!(TypeError, "{}() takes no arguments", class.name());
            }
        }
        if class.is_abstract.get() {
            refuse_if_abstract(thread, class)?;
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
        if args.is_empty() && keywords.is_empty() {
            return Ok(());
        }
        let culprit = if overrides(thread, this.class(), intern!("__init__")) {
            "object".into()
        } else if overrides(thread, this.class(), intern!("__new__")) {
            return Ok(());
        } else {
            this.type_name()
        };
        raise!(
            TypeError,
            "{culprit}.__init__() takes exactly one argument (the instance to initialize)"
        )
    }

    /// Called on the nearest base when a class is made. This one does nothing.
    #[classmethod]
    fn __init_subclass__(class: &Obj<Class>, keywords: Keywords) -> PyResult<()> {
        if !keywords.is_empty() {
            let class = class.qualname();
            raise!(
                TypeError,
                "{class}.__init_subclass__() takes no keyword arguments"
            );
        }
        Ok(())
    }

    /// Lets an abstract class decide issubclass(). This one leaves that to the usual rules.
    #[classmethod]
    fn __subclasshook__(_class: &Value, _other: &Value) -> Value {
        Value::NOT_IMPLEMENTED
    }

    fn __getattribute__(thread: &mut Thread, this: &Value, name: &Value) -> PyResult {
        protocol::default_get_attr(thread, this, &*protocol::attribute_name(name)?)
    }

    #[leaf]
    fn __setattr__(thread: &mut Thread, this: &Value, name: &Value, value: &Value) -> PyResult<()> {
        let name = &*protocol::attribute_name(name)?;
        protocol::default_set_attr(thread, this, name, Some(value.clone()))
    }

    fn __delattr__(thread: &mut Thread, this: &Value, name: &Value) -> PyResult<()> {
        protocol::default_set_attr(thread, this, &*protocol::attribute_name(name)?, None)
    }

    fn __dir__(thread: &mut Thread, this: &Value) -> PyResult<Vec<Value>> {
        let names = Dict::new();
        if let Some(own) = protocol::find_attr(thread, this, intern!("__dict__"))?
            && own.is_a::<Dict>()
        {
            names.merge(thread, &own)?;
        }
        let class = protocol::find_attr(thread, this, intern!("__class__"))?;
        if let Some(class) = class.and_then(|class| class.to_ref::<Class>()) {
            class.add_names_to(thread, &names)?;
        }
        protocol::collect(thread, names.as_value())
    }

    /// Return about how many bytes the object takes, without those that it refers to.
    fn __sizeof__(thread: &Thread, this: &Value) -> usize {
        const SMALLEST_CELL: usize = 16;
        let contents = match protocol::items(thread, this) {
            Some(items) => size_of_val(items),
            None => this.downcast::<Str>().map_or(0, |text| text.len()),
        };
        SMALLEST_CELL + size_of_val(this.attribute_slots()) + contents
    }

    fn __repr__(thread: &mut Thread, this: &Value) -> TextBuf {
        let class = this.class().full_name(thread);
        text!("<{class} object at {:#x}>", this.bits())
    }

    #[leaf]
    fn __str__(thread: &mut Thread, this: &Value) -> PyResult<Ref<Str>> {
        protocol::repr(thread, this)
    }

    #[leaf]
    fn __format__(thread: &mut Thread, this: &Value, spec: &Text) -> PyResult<Ref<Str>> {
        if !spec.is_empty() {
            let class = this.type_name();
            raise!(
                TypeError,
                "unsupported format string passed to {class}.__format__"
            );
        }
        protocol::str(thread, this)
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
        match protocol::call_special(thread, this, intern!("__eq__"), std::slice::from_ref(other))?
        {
            Some(equal) if !equal.is_not_implemented() => {
                Ok((!protocol::truth(thread, &equal)?).into())
            }
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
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

    /// The class of the object.
    #[getter]
    #[leaf]
    #[id(ObjectClass)]
    fn __class__(this: &Value) -> Value {
        this.class().into()
    }

    #[setter]
    fn set___class__(thread: &mut Thread, this: &Value, class: Option<&Value>) -> PyResult<()> {
        let Some(class) = class else {
            raise!(TypeError, "can't delete __class__ attribute")
        };
        let Some(class) = class.downcast::<Class>() else {
            let given = class.type_name();
            raise!(
                TypeError,
                "__class__ must be set to a class, not '{given}' object"
            )
        };
        let is_fixed = |class: &Class| class.is_sealed.get() && !class.has_payload::<Module>();
        if is_fixed(this.class()) || is_fixed(class) {
            raise!(
                TypeError,
                "__class__ assignment only supported for mutable types or ModuleType subclasses"
            );
        }
        if !this.set_class(thread, class) {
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
