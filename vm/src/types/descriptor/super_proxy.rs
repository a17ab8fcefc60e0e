//! `super`.

use crate::prelude::*;

pub struct Super {
    /// The class to search after.
    after: Slot,
    /// `None` while it is unbound.
    object: Slot,
    /// The class whose MRO is searched, or `None` while it is unbound.
    start: Slot,
}

class!(Super, "super", [after, object, start], natives: &[Super::NATIVES], subclassable: true);

impl Super {
    /// The object is an instance or a subclass of `after`.
    pub fn new(after: &Obj<Class>, object: Value) -> Ref<Self> {
        Ref::new(Self {
            after: Slot::new(after),
            start: Slot::new(Self::start_for(after, &object)),
            object: Slot::new(object),
        })
    }

    /// The object itself if it is a subclass of `after`, or its class if it is an instance.
    pub fn start_for<'a>(after: &Obj<Class>, object: &'a Value) -> Option<&'a Obj<Class>> {
        match object.downcast::<Class>() {
            Some(class) if class.is_subclass(after) => Some(class),
            _ => object.is_instance(after).then(|| object.class()),
        }
    }

    /// The position that follows `after` in the MRO of `start`.
    pub fn first_searched(after: &Obj<Class>, start: &Class) -> usize {
        let position = start.mro().iter().position(|class| class.is(after));
        position.map_or(start.mro().len(), |position| position + 1)
    }

    /// As [`Self::start_for`], but a proxy may also claim its class.
    fn find_start(thread: &mut Thread, after: &Obj<Class>, object: &Value) -> PyResult<Ref<Class>> {
        if let Some(start) = Self::start_for(after, object) {
            return Ok(start.to_ref());
        }
        let claimed = protocol::find_attr(thread, object, intern!("__class__"))?;
        if let Some(claimed) = claimed.and_then(|claimed| claimed.to_ref::<Class>())
            && claimed.is_subclass(after)
        {
            return Ok(claimed);
        }
        let subject = match object.downcast::<Class>() {
            Some(class) => format!("type {}", class.name()),
            None => format!("instance of {}", object.type_name()),
        };
        raise!(
            TypeError,
            "super(type, obj): obj ({subject}) is not an instance or subtype of type ({}).",
            after.name()
        )
    }

    fn find(&self, thread: &mut Thread, name: Name) -> PyResult<Option<Value>> {
        let (Some(after), Some(start)) =
            (self.after.to_ref::<Class>(), self.start.to_ref::<Class>())
        else {
            return Ok(None);
        };
        let mut classes = start.mro()[Self::first_searched(&after, &start)..].iter();
        let Some(found) = classes.find_map(|class| class.dict().get_str(thread, name)) else {
            return Ok(None);
        };
        let instance = Some(self.object.get()).filter(|object| !object.is(start.as_value()));
        protocol::bind(thread, found, instance.as_ref(), &start).map(Some)
    }
}

#[natives]
impl Super {
    /// A proxy that finds attributes in the classes after a given one.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            after: Slot::new(()),
            object: Slot::new(()),
            start: Slot::new(()),
        })
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        after: Option<&Value>,
        object: Option<&Value>,
    ) -> PyResult<()> {
        let (after, object) = match (after, thread.frame) {
            (Some(after), _) if let Some(class) = after.downcast::<Class>() => {
                (class.to_ref(), object.cloned().into())
            }
            (Some(other), _) => {
                let class = other.type_name();
                raise!(TypeError, "super() argument 1 must be a type, not {class}")
            }
            (None, Some(frame)) => frame.super_arguments()?,
            (None, None) => raise!(RuntimeError, "super(): no current frame"),
        };
        let start = match object.given() {
            Some(object) => Some(Self::find_start(thread, &after, object)?),
            None => None,
        };
        self.after.set(after.into());
        self.object.set(object);
        self.start.set(start.into());
        Ok(())
    }

    fn __getattribute__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult {
        let name = &*protocol::attribute_name(name)?;
        if !name.is(intern!("__class__"))
            && let Some(found) = this.find(thread, name)?
        {
            return Ok(found);
        }
        protocol::default_get_attr(thread, &this.view(), name)
    }

    fn __get__(
        thread: &mut Thread,
        this: &Obj<Self>,
        object: &Value,
        _class: Option<&Value>,
    ) -> PyResult {
        if object.is_none() || !this.object.is_none() {
            return Ok(this.into());
        }
        let class = this.own_class();
        protocol::call(thread, &class.view(), &[this.after.get(), object.clone()])
    }

    fn __repr__(&self) -> String {
        let name_in = |slot: &Slot| slot.to_ref::<Class>().map(|class| class.name());
        let after = name_in(&self.after).unwrap_or("NULL".into());
        match name_in(&self.start) {
            Some(start) => format!("<super: <class '{after}'>, <{start} object>>"),
            None => format!("<super: <class '{after}'>, NULL>"),
        }
    }

    /// The class after which the search starts.
    #[getter]
    fn __thisclass__(&self) -> Value {
        self.after.get()
    }

    /// The object that methods are bound to, or None.
    #[getter]
    fn __self__(&self) -> Value {
        self.object.get()
    }

    /// The class whose order is searched, or None.
    #[getter]
    fn __self_class__(&self) -> Value {
        self.start.get()
    }
}
