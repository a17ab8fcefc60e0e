//! The descriptors for what is stored inside an object: slots, native getters and tuple items.

use crate::prelude::*;
use crate::runtime::ClassRef;
use crate::{NativeDef, NativeId, Role};

/// An attribute word, which `__slots__` or a built-in class declares.
pub struct Member {
    pub owner: ClassRef,
    pub name: Name,
    pub index: usize,
}

/// A native getter, and its setter. That deletes when it is given no value.
pub struct GetSet {
    pub owner: ClassRef,
    pub getter: &'static NativeDef,
    pub setter: Option<&'static NativeDef>,
}

/// A named item of a tuple.
pub struct TupleField {
    pub index: usize,
    pub doc: Slot,
}

class!(Member, "member_descriptor", [], natives: &[Member::NATIVES]);
class!(GetSet, "getset_descriptor", [], natives: &[GetSet::NATIVES]);
class!(TupleField, "collections._tuplegetter", [doc], natives: &[TupleField::NATIVES]);

fn check_owner(name: impl std::fmt::Display, owner: ClassRef, object: &Value) -> PyResult<()> {
    if !object.is_instance(owner) {
        raise!(
            TypeError,
            "descriptor '{name}' for '{}' objects doesn't apply to a '{}' object",
            owner.name(),
            object.type_name()
        );
    }
    Ok(())
}

impl Member {
    fn slot<'a>(&self, object: &'a Value) -> PyResult<&'a Slot> {
        check_owner(self.name, self.owner, object).map(|()| &object.attribute_slots()[self.index])
    }
}

#[natives]
impl Member {
    #[leaf]
    fn __get__(this: &Obj<Self>, object: &Value, _class: Option<&Value>) -> PyResult {
        if object.is_none() {
            return Ok(this.into());
        }
        let unset = this.owner.is_built_in.then_some(Value::NONE);
        this.slot(object)?
            .get()
            .filled()
            .or(unset)
            .ok_or_else(|| protocol::no_attribute(object, this.name))
    }

    #[leaf]
    fn __set__(&self, object: &Value, value: &Value) -> PyResult<()> {
        self.slot(object).map(|slot| slot.set(value.clone()))
    }

    fn __delete__(&self, object: &Value) -> PyResult<()> {
        if self.slot(object)?.take().is_empty() && !self.owner.is_built_in {
            Err(Exc::AttributeError.error(self.name))
        } else {
            Ok(())
        }
    }

    #[getter]
    fn __name__(&self) -> Name {
        self.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        format!(
            "{}.{}",
            protocol::plain_str(&self.owner.qualname.get()),
            self.name
        )
    }

    #[getter]
    fn __objclass__(&self) -> ClassRef {
        self.owner
    }

    fn __repr__(&self) -> String {
        format!(
            "<member '{}' of '{}' objects>",
            self.name,
            self.owner.display_name()
        )
    }
}

impl GetSet {
    /// Adds `__dict__` or `__weakref__` to the class that first gives its instances one.
    pub(crate) fn add_for_instances(table: &mut DictTable, owner: ClassRef, name: &str) {
        let find = |role| {
            Instance::NATIVES
                .iter()
                .find(|def| def.name == name && def.role == role)
        };
        let getter = find(Role::Getter).expect("it is one of the two");
        table.set_str(
            Str::intern(name),
            Ref::new(Self {
                owner,
                getter,
                setter: find(Role::Setter),
            })
            .into(),
        );
    }

    #[inline]
    pub fn read(&self, thread: &mut Thread, object: &Value) -> PyResult {
        self.getter
            .invoke(thread, Args::new(std::slice::from_ref(object)))
    }

    /// Whether this is `object.__class__`.
    pub fn gives_class(&self) -> bool {
        self.getter.id == Some(NativeId::ObjectClass)
    }

    fn write(&self, thread: &mut Thread, args: &[Value]) -> PyResult<()> {
        let (name, class) = (self.getter.name, self.owner.display_name());
        check_owner(name, self.owner, &args[0])?;
        match self.setter {
            Some(setter) if args.len() == 1 && !setter.parameters.contains('=') => {
                raise!(TypeError, "{name} may not be deleted")
            }
            Some(setter) => setter.invoke(thread, Args::new(args)).map(drop),
            None => raise!(
                AttributeError,
                "attribute '{name}' of '{class}' objects is not writable"
            ),
        }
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
        check_owner(this.getter.name, this.owner, object).and_then(|()| this.read(thread, object))
    }

    fn __set__(&self, thread: &mut Thread, object: &Value, value: &Value) -> PyResult<()> {
        self.write(thread, &[object.clone(), value.clone()])
    }

    fn __delete__(&self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        self.write(thread, std::slice::from_ref(object))
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.getter.name
    }

    #[getter]
    fn __doc__(&self) -> Option<&'static str> {
        self.getter.docstring()
    }

    #[getter]
    fn __qualname__(&self) -> String {
        format!("{}.{}", self.owner.name(), self.getter.name)
    }

    #[getter]
    fn __objclass__(&self) -> ClassRef {
        self.owner
    }

    fn __repr__(&self) -> String {
        format!(
            "<attribute '{}' of '{}' objects>",
            self.getter.name,
            self.owner.display_name()
        )
    }
}

struct Instance;

#[natives]
impl Instance {
    #[getter]
    fn __dict__(thread: &mut Thread, this: &Value) -> Ref<Dict> {
        this.attribute_dict(thread)
    }

    #[setter]
    fn set___dict__(this: &Value, dict: Option<&Value>) -> PyResult<()> {
        let given = dict.map_or_else(|| Some(Dict::new()), Value::to_ref);
        let complaint = || {
            format!(
                "__dict__ must be set to a dictionary, not a '{}'",
                Value::from(dict.cloned()).type_name()
            )
        };
        given
            .map(|dict| this.set_attribute_dict(dict))
            .ok_or_else(|| Exc::TypeError.error(complaint()))
    }

    #[getter]
    fn __weakref__(this: &Value) -> Option<Value> {
        crate::heap::WeakRef::references_to(this).into_iter().next()
    }
}

#[natives]
impl TupleField {
    fn __new__(class: Subclass<Self>, index: i64, doc: &Value) -> Ref<Self> {
        class.make(Self {
            index: index as usize,
            doc: Slot::new(doc.clone()),
        })
    }

    #[leaf]
    pub(crate) fn __get__(this: &Obj<Self>, object: &Value, _class: Option<&Value>) -> PyResult {
        match object.downcast::<Tuple>() {
            Some(tuple) => tuple
                .get(this.index)
                .cloned()
                .ok_or_else(|| Exc::IndexError.error("tuple index out of range")),
            None if object.is_none() => Ok(this.into()),
            None => raise!(
                TypeError,
                "descriptor for index '{}' for tuple subclasses doesn't apply to a '{}' object",
                this.index,
                object.type_name()
            ),
        }
    }

    fn __set__(&self, _object: &Value, _value: &Value) -> PyResult<()> {
        raise!(AttributeError, "can't set attribute")
    }

    fn __delete__(&self, _object: &Value) -> PyResult<()> {
        raise!(AttributeError, "can't delete attribute")
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: &Value) {
        self.doc.set(doc.clone());
    }

    fn __reduce__(&self) -> (ClassRef, (usize, Value)) {
        (Self::class(), (self.index, self.doc.get()))
    }
}

/// For the classes that annotations subscript.
pub struct Generic;

#[natives]
impl Generic {
    #[classmethod]
    fn __class_getitem__(thread: &mut Thread, class: &Value, key: &Value) -> PyResult {
        crate::import::call_internal(
            thread,
            "aliases",
            &["GenericAlias"],
            Args::new(&[class.clone(), key.clone()]),
        )
    }
}
