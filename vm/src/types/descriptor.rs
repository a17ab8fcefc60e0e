//! The built-in descriptors, and `super`.

use crate::object::ClassRef;
use crate::prelude::*;

/// Also stands for the attributes of built-in classes, whose accessors are natives.
pub struct Property {
    pub getter: Value,
    pub setter: Value,
    pub deleter: Value,
}

pub struct ClassMethod(pub Value);
pub struct StaticMethod(pub Value);

/// An attribute that `__slots__` declares.
pub struct Member {
    pub owner: ClassRef,
    pub name: Name,
    pub index: usize,
}

pub struct Super(pub ClassRef, pub Value);

class!(Property, "property", [getter, setter, deleter], natives: &[Property::NATIVES], has_dict: true, subclassable: true);
class!(ClassMethod, "classmethod", [0], natives: &[ClassMethod::NATIVES], has_dict: true, subclassable: true);
class!(StaticMethod, "staticmethod", [0], natives: &[StaticMethod::NATIVES], has_dict: true, subclassable: true);
class!(Member, "member_descriptor", [], natives: &[Member::NATIVES]);
class!(Super, "super", [1], natives: &[Super::NATIVES]);

impl Property {
    pub fn of(getter: Value, setter: Option<Value>) -> Ref<Self> {
        Ref::new(Self { getter, setter: setter.into(), deleter: Value::NONE })
    }

    fn apply(&self, thread: &mut Thread, accessor: &Value, role: &str, args: &[Value]) -> PyResult {
        if !accessor.is_none() {
            return ops::call(thread, accessor, args);
        }
        let name = ops::find_attr(thread, &self.getter, intern!("__name__"))?
            .map(|name| ops::repr(thread, &name))
            .transpose()?;
        match (name, args[0].type_name()) {
            (Some(name), class) if self.getter.exact::<Native>().is_some() => {
                raise!(AttributeError, "attribute {name} of '{class}' objects is not writable")
            }
            (Some(name), class) => raise!(AttributeError, "property {name} of '{class}' object has no {role}"),
            (None, class) => raise!(AttributeError, "property of '{class}' object has no {role}"),
        }
    }

    pub(crate) fn read(&self, thread: &mut Thread, object: &Value) -> PyResult {
        self.apply(thread, &self.getter, "getter", std::slice::from_ref(object))
    }
}

#[natives]
impl Property {
    fn __new__(
        class: Subclass<Self>,
        #[named] fget: Option<&Value>,
        #[named] fset: Option<&Value>,
        #[named] fdel: Option<&Value>,
        #[named] _doc: Option<&Value>,
    ) -> Ref<Self> {
        class.make(Self { getter: fget.cloned().into(), setter: fset.cloned().into(), deleter: fdel.cloned().into() })
    }

    fn __get__(thread: &mut Thread, this: &Obj<Self>, object: &Value, _class: Option<&Value>) -> PyResult {
        if object.is_none() { Ok(this.into()) } else { this.read(thread, object) }
    }

    fn __set__(&self, thread: &mut Thread, object: &Value, value: &Value) -> PyResult {
        self.apply(thread, &self.setter, "setter", &[object.clone(), value.clone()])
    }
    fn __delete__(&self, thread: &mut Thread, object: &Value) -> PyResult {
        self.apply(thread, &self.deleter, "deleter", std::slice::from_ref(object))
    }
    fn getter(&self, getter: &Value) -> Ref<Self> {
        Ref::new(Self { getter: getter.clone(), setter: self.setter.clone(), deleter: self.deleter.clone() })
    }
    fn setter(&self, setter: &Value) -> Ref<Self> {
        Ref::new(Self { getter: self.getter.clone(), setter: setter.clone(), deleter: self.deleter.clone() })
    }
    fn deleter(&self, deleter: &Value) -> Ref<Self> {
        Ref::new(Self { getter: self.getter.clone(), setter: self.setter.clone(), deleter: deleter.clone() })
    }
    fn __init__(&self, _args: &[Value], _keywords: Keywords) {}
    #[getter]
    fn __isabstractmethod__(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        ops::find_attr(thread, &self.getter, intern!("__isabstractmethod__"))
    }
    #[getter]
    fn fget(&self) -> Value {
        self.getter.clone()
    }
    #[getter]
    fn fset(&self) -> Value {
        self.setter.clone()
    }
}

#[natives]
impl ClassMethod {
    fn __new__(class: Subclass<Self>, function: &Value) -> Ref<Self> {
        class.make(Self(function.clone()))
    }
    #[getter]
    fn __func__(&self) -> Value {
        self.0.clone()
    }
    fn __getattr__(&self, thread: &mut Thread, name: &str) -> PyResult {
        ops::get_attr(thread, &self.0, Str::intern(name))
    }

    #[leaf]
    fn __get__(&self, object: &Value, class: Option<&Value>) -> Value {
        Method::bind(self.0.clone(), class.and_then(Value::given).cloned().unwrap_or_else(|| object.class().into()))
    }
}

#[natives]
impl StaticMethod {
    fn __new__(class: Subclass<Self>, function: &Value) -> Ref<Self> {
        class.make(Self(function.clone()))
    }
    #[getter]
    fn __func__(&self) -> Value {
        self.0.clone()
    }
    fn __getattr__(&self, thread: &mut Thread, name: &str) -> PyResult {
        ops::get_attr(thread, &self.0, Str::intern(name))
    }
    #[leaf]
    fn __get__(&self, _object: &Value, _class: Option<&Value>) -> Value {
        self.0.clone()
    }
    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, &self.0, args)
    }
}

impl Member {
    fn slot<'a>(&self, object: &'a Value) -> PyResult<&'a Slot> {
        if !object.is_instance(self.owner) {
            raise!(
                TypeError,
                "descriptor '{}' for '{}' objects doesn't apply to a '{}' object",
                self.name,
                self.owner.name(),
                object.type_name()
            );
        }
        Ok(&object.attribute_slots()[self.index])
    }
}

#[natives]
impl Member {
    #[leaf]
    fn __get__(this: &Obj<Self>, object: &Value, _class: Option<&Value>) -> PyResult {
        if object.is_none() {
            Ok(this.into())
        } else {
            this.slot(object)?.get().filled().ok_or_else(|| ops::no_attribute(object, this.name))
        }
    }

    #[leaf]
    fn __set__(&self, object: &Value, value: &Value) -> PyResult<()> {
        self.slot(object).map(|slot| slot.set(value.clone()))
    }

    fn __delete__(&self, object: &Value) -> PyResult<()> {
        self.slot(object)?.take().filled().map(drop).ok_or_else(|| Exc::AttributeError.error(self.name))
    }
}

impl Super {
    /// The class of `object`, or itself if it is a class, and what follows `after` in its MRO.
    pub fn search_path(after: &Obj<Class>, object: &Value) -> PyResult<(ClassRef, &'static [ClassRef])> {
        let start = object
            .downcast::<Class>()
            .filter(|class| class.is_subclass(after))
            .map_or(object.class(), |class| class.forever());
        match start.mro().iter().position(|class| class.is(after)) {
            Some(position) => Ok((start, &start.mro()[position + 1..])),
            None => raise!(
                TypeError,
                "super(type, obj): obj (instance of {}) is not an instance or subtype of type ({}).",
                start.name(),
                after.name()
            ),
        }
    }
}

#[natives]
impl Super {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        after: Option<&Obj<Class>>,
        object: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let given = after.map(|after| after.forever()).zip(object.cloned());
        let Some((after, object)) = given.or_else(|| thread.frame()?.super_arguments()) else {
            raise!(RuntimeError, "super(): no arguments")
        };
        Self::search_path(after, &object)?;
        Ok(class.make(Self(after, object)))
    }

    fn __getattribute__(&self, thread: &mut Thread, name: &str) -> PyResult {
        let (name, (start, rest)) = (Str::intern(name), Self::search_path(self.0, &self.1)?);
        let Some(found) = rest.iter().find_map(|class| class.dict().get_str(thread, name)) else {
            raise!(AttributeError, "'super' object has no attribute '{name}'");
        };
        ops::bind(thread, found, Some(&self.1).filter(|object| !object.is(&start.view())), start)
    }
}
