//! `property`.

use std::cell::Cell;

use super::{is_abstract, rewrap};
use crate::prelude::*;

pub struct Property {
    pub getter: Slot,
    pub setter: Slot,
    deleter: Slot,
    doc: Slot,
    /// The docstring was the getter's, so a copy with another getter takes that one's.
    is_doc_borrowed: Cell<bool>,
    /// Empty until a class has told it.
    name: Slot,
}

class!(Property, "property", [getter, setter, deleter, doc, name], natives: &[Property::NATIVES], subclassable: true);

impl Property {
    pub(crate) fn read(&self, thread: &mut Thread, object: &Value) -> PyResult {
        // Compiled code takes reading an attribute to change nothing, which `property(list.pop)` does.
        if let Some(native) = self.getter.to_ref::<Native>()
            && native.def.effects == Effects::Leaf
        {
            thread.leave_leaf()?;
        }
        self.apply(thread, &self.getter, "getter", std::slice::from_ref(object))
    }

    /// The first argument is the object. `role` is what messages call the accessor.
    fn apply(&self, thread: &mut Thread, accessor: &Slot, role: &str, args: &[Value]) -> PyResult {
        if let Some(accessor) = accessor.get().given() {
            return protocol::call(thread, accessor, args);
        }
        let class = args[0].class().qualname();
        let Some(name) = self.find_name(thread)? else {
            raise!(AttributeError, "property of '{class}' object has no {role}")
        };
        let name = protocol::repr(thread, &name)?;
        raise!(
            AttributeError,
            "property {name} of '{class}' object has no {role}"
        )
    }

    fn find_name(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match self.name.filled() {
            Some(name) => Ok(Some(name)),
            None => protocol::find_attr(thread, &self.getter.get(), intern!("__name__")),
        }
    }

    /// A property of the same class, with `new` in place of one accessor unless it is `None`.
    fn copy_with(thread: &mut Thread, this: &Obj<Self>, replaced: &Slot, new: &Value) -> PyResult {
        let [getter, setter, deleter] =
            [&this.getter, &this.setter, &this.deleter].map(|accessor| {
                if std::ptr::eq(accessor, replaced) && !new.is_none() {
                    new.clone()
                } else {
                    accessor.get()
                }
            });
        let doc = if this.is_doc_borrowed.get() && !getter.is_none() {
            Value::NONE
        } else {
            this.doc.get()
        };
        let class = this.own_class();
        let copy = protocol::call(thread, &class.view(), &[getter, setter, deleter, doc])?;
        if let Some(copy) = copy.downcast::<Self>() {
            copy.name.set(this.name.get());
        }
        Ok(copy)
    }
}

fn read_only() -> PyResult<()> {
    raise!(AttributeError, "readonly attribute")
}

#[natives]
impl Property {
    /// An attribute that functions read, set and delete.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            getter: Slot::new(()),
            setter: Slot::new(()),
            deleter: Slot::new(()),
            doc: Slot::new(()),
            is_doc_borrowed: Cell::new(false),
            name: Slot::default(),
        })
    }

    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        fget: Maybe<&Value>,
        fset: Option<&Value>,
        fdel: Option<&Value>,
        doc: Maybe<&Value>,
    ) -> PyResult<()> {
        rewrap(&this.getter, fget.cloned().into());
        rewrap(&this.setter, fset.cloned().into());
        this.deleter.set(fdel.cloned().into());
        this.name.clear();

        let borrowed = match (doc, fget) {
            (None, Some(getter)) => protocol::find_attr(thread, getter, intern!("__doc__"))?,
            _ => None,
        };
        let borrowed = borrowed.filter(|doc| !doc.is_none());
        this.is_doc_borrowed.set(borrowed.is_some());
        let doc = Value::from(borrowed.or(doc.cloned()));
        if this.own_class().is_built_in {
            this.doc.set(doc);
            return Ok(());
        }
        // A subclass's own `__doc__` would hide the getter below, so it goes in the instance.
        let outcome = protocol::set_attr(thread, &this.view(), intern!("__doc__"), Some(doc));
        if this.is_doc_borrowed.get() {
            return outcome;
        }
        outcome.catch(Exc::AttributeError)?;
        Ok(())
    }

    fn __get__(
        thread: &mut Thread,
        this: &Obj<Self>,
        object: &Value,
        _class: Option<&Value>,
    ) -> PyResult {
        if object.is_none() {
            return Ok(this.into());
        }
        this.read(thread, object)
    }

    fn __set__(&self, thread: &mut Thread, object: &Value, value: &Value) -> PyResult<()> {
        self.apply(
            thread,
            &self.setter,
            "setter",
            &[object.clone(), value.clone()],
        )?;
        Ok(())
    }

    fn __delete__(&self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        self.apply(
            thread,
            &self.deleter,
            "deleter",
            std::slice::from_ref(object),
        )?;
        Ok(())
    }

    fn __set_name__(&self, args: &[Value]) -> PyResult<()> {
        let [_owner, name] = args else {
            let count = args.len();
            raise!(
                TypeError,
                "__set_name__() takes 2 positional arguments but {count} were given"
            )
        };
        self.name.set(name.clone());
        Ok(())
    }

    /// Return a copy of the property that gets with this function.
    fn getter(thread: &mut Thread, this: &Obj<Self>, getter: &Value) -> PyResult {
        Self::copy_with(thread, this, &this.getter, getter)
    }

    /// Return a copy of the property that sets with this function.
    fn setter(thread: &mut Thread, this: &Obj<Self>, setter: &Value) -> PyResult {
        Self::copy_with(thread, this, &this.setter, setter)
    }

    /// Return a copy of the property that deletes with this function.
    fn deleter(thread: &mut Thread, this: &Obj<Self>, deleter: &Value) -> PyResult {
        Self::copy_with(thread, this, &this.deleter, deleter)
    }

    #[getter]
    fn __isabstractmethod__(&self, thread: &mut Thread) -> PyResult<bool> {
        Ok(is_abstract(thread, &self.getter.get())?
            || is_abstract(thread, &self.setter.get())?
            || is_abstract(thread, &self.deleter.get())?)
    }

    #[getter]
    fn __name__(&self, thread: &mut Thread) -> PyResult {
        match self.find_name(thread)? {
            Some(name) => Ok(name),
            None => raise!(
                AttributeError,
                "'property' object has no attribute '__name__'"
            ),
        }
    }

    #[setter]
    fn set___name__(&self, name: Option<&Value>) {
        self.name.set_or_clear(name);
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<&Value>) {
        self.doc.set(doc.cloned().into());
    }

    #[getter]
    fn fget(&self) -> Value {
        self.getter.get()
    }

    #[setter]
    fn set_fget(&self, _function: Option<&Value>) -> PyResult<()> {
        read_only()
    }

    #[getter]
    fn fset(&self) -> Value {
        self.setter.get()
    }

    #[setter]
    fn set_fset(&self, _function: Option<&Value>) -> PyResult<()> {
        read_only()
    }

    #[getter]
    fn fdel(&self) -> Value {
        self.deleter.get()
    }

    #[setter]
    fn set_fdel(&self, _function: Option<&Value>) -> PyResult<()> {
        read_only()
    }
}
