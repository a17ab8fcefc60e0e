//! The descriptor of an attribute that natives get and set.

use super::check_owner;
use crate::heap::WeakRef;
use crate::prelude::*;
use crate::{NativeDef, NativeId, Role};

pub struct GetSet {
    pub owner: Ref<Class>,
    pub getter: &'static NativeDef,
    /// If its value is optional, it deletes the attribute when it is given none.
    setter: Option<&'static NativeDef>,
}

class!(GetSet, "getset_descriptor", [owner], natives: &[GetSet::NATIVES]);

impl GetSet {
    #[expect(clippy::new_ret_no_self, reason = "it is only ever put in a dict")]
    pub(crate) fn new(
        owner: &Obj<Class>,
        getter: &'static NativeDef,
        setter: Option<&'static NativeDef>,
    ) -> Value {
        let descriptor = Self {
            owner: owner.to_ref(),
            getter,
            setter,
        };
        Ref::new(descriptor).into()
    }

    /// `__dict__`, for the class that first gives its instances one.
    pub(crate) fn instance_dict(owner: &Obj<Class>) -> Value {
        Self::of_instances(owner, "__dict__")
    }

    /// `__weakref__`, for the class that first lets its instances have them.
    pub(crate) fn first_weak_reference(owner: &Obj<Class>) -> Value {
        Self::of_instances(owner, "__weakref__")
    }

    fn of_instances(owner: &Obj<Class>, name: &str) -> Value {
        let find = |role| {
            Instance::NATIVES
                .iter()
                .find(|def| def.name == name && def.role == role)
        };
        let getter = find(Role::Getter).expect("it is one of the two");
        Self::new(owner, getter, find(Role::Setter))
    }

    #[inline]
    pub fn read(&self, thread: &mut Thread, object: &Value) -> PyResult {
        self.getter
            .invoke(thread, Args::new(std::slice::from_ref(object)))
    }

    /// That of its getter.
    pub fn id(&self) -> Option<NativeId> {
        self.getter.id
    }

    fn setter_for(&self, object: &Value) -> PyResult<&'static NativeDef> {
        let name = self.getter.name;
        check_owner(&name, &self.owner, object)?;
        let Some(setter) = self.setter else {
            let class = self.owner.display_name();
            raise!(
                AttributeError,
                "attribute '{name}' of '{class}' objects is not writable"
            )
        };
        Ok(setter)
    }
}

#[natives]
impl GetSet {
    fn __get__(
        thread: &mut Thread,
        this: &Obj<Self>,
        object: &Value,
        class: Maybe<&Value>,
    ) -> PyResult {
        if object.is_none() && class.is_some() {
            return Ok(this.into());
        }
        check_owner(&this.getter.name, &this.owner, object)?;
        this.read(thread, object)
    }

    fn __set__(&self, thread: &mut Thread, object: &Value, value: &Value) -> PyResult<()> {
        let setter = self.setter_for(object)?;
        setter.invoke(thread, Args::new(&[object.clone(), value.clone()]))?;
        Ok(())
    }

    fn __delete__(&self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let setter = self.setter_for(object)?;
        let has_optional_value = setter.parameters.contains('=');
        if !has_optional_value {
            raise!(TypeError, "{} may not be deleted", setter.name);
        }
        setter.invoke(thread, Args::new(std::slice::from_ref(object)))?;
        Ok(())
    }

    fn __repr__(&self) -> String {
        let class = self.owner.display_name();
        format!("<attribute '{}' of '{class}' objects>", self.getter.name)
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.getter.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        format!("{}.{}", self.owner.qualname(), self.getter.name)
    }

    #[getter]
    fn __doc__(&self) -> Option<&'static str> {
        self.getter.docstring()
    }

    #[getter]
    fn __objclass__(&self) -> Ref<Class> {
        self.owner.clone()
    }
}

struct Instance;

#[natives]
impl Instance {
    /// The object's own attributes.
    #[getter]
    fn __dict__(thread: &mut Thread, this: &Value) -> PyResult {
        if let Some(module) = this.downcast::<Module>() {
            return Ok(module.0.to_value());
        }
        if let Some(class) = this.downcast::<Class>() {
            return Ok(Ref::new(MappingProxy(class.dict().into())).into());
        }
        if !this.class().has_dict {
            raise!(AttributeError, "This object has no __dict__");
        }
        Ok(this.attribute_dict(thread).into())
    }

    #[setter]
    fn set___dict__(this: &Value, dict: Option<&Value>) -> PyResult<()> {
        if !this.class().has_dict || this.is_a::<Class>() || this.is_a::<Module>() {
            raise!(AttributeError, "This object has no __dict__");
        }
        let dict = match dict {
            None if this.is_a::<Function>() || this.is_a::<Exception>() => {
                raise!(TypeError, "cannot delete __dict__")
            }
            None => Dict::new(),
            Some(given) if let Some(dict) = given.to_ref() => dict,
            Some(other) => {
                let class = other.type_name();
                raise!(
                    TypeError,
                    "__dict__ must be set to a dictionary, not a '{class}'"
                )
            }
        };
        this.set_attribute_dict(dict);
        Ok(())
    }

    /// One of the weak references to the object, or None.
    #[getter]
    fn __weakref__(this: &Value) -> Option<Value> {
        WeakRef::references_to(this).into_iter().next()
    }
}
