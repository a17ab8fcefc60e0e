//! The descriptors that programs make: `property`, `classmethod`, `staticmethod`; and `super`.

use crate::prelude::*;
use crate::runtime::ClassRef;

pub struct Property {
    pub getter: Slot,
    setter: Slot,
    deleter: Slot,
    /// Empty where it is the getter's.
    doc: Slot,
    name: Slot,
}

pub struct ClassMethod(pub Slot);
pub struct StaticMethod(pub Slot);

/// The class to search after, and the object or `None`.
pub struct Super(Slot, Slot);

class!(Property, "property", [getter, setter, deleter, doc, name], natives: &[Property::NATIVES], subclassable: true);
class!(ClassMethod, "classmethod", [0], natives: &[Wrapper::NATIVES, ClassMethod::NATIVES, Generic::NATIVES], has_dict: true, subclassable: true);
class!(StaticMethod, "staticmethod", [0], natives: &[Wrapper::NATIVES, StaticMethod::NATIVES, Generic::NATIVES], has_dict: true, subclassable: true);
class!(Super, "super", [0, 1], natives: &[Super::NATIVES], subclassable: true);

/// Caches rely on what a descriptor wraps, so initializing one again must reset them.
fn rewrap(slot: &Slot, function: Value) {
    if !slot.replace(function).is_none() {
        crate::runtime::watch::invalidate();
    }
}

fn is_abstract(thread: &mut Thread, function: &Value) -> PyResult<bool> {
    protocol::find_attr(thread, function, intern!("__isabstractmethod__"))?
        .map_or(Ok(false), |flag| protocol::truth(thread, &flag))
}

impl Property {
    fn apply(&self, thread: &mut Thread, accessor: &Slot, role: &str, args: &[Value]) -> PyResult {
        if let Some(accessor) = accessor.get().given() {
            return protocol::call(thread, accessor, args);
        }
        let name = self
            .__name__(thread)
            .ok()
            .map(|name| protocol::repr(thread, &name))
            .transpose()?;
        let (name, class) = (
            name.map(|name| format!("{name} ")).unwrap_or_default(),
            protocol::plain_str(&args[0].class().qualname.get()),
        );
        raise!(
            AttributeError,
            "property {name}of '{class}' object has no {role}"
        )
    }

    pub(crate) fn read(&self, thread: &mut Thread, object: &Value) -> PyResult {
        // Compiled code takes reading an attribute to change nothing, which `property(list.pop)` does.
        if let Some(native) = self.getter.peek().exact::<Native>()
            && native.def.effects == Effects::Leaf
        {
            thread.leave_leaf()?;
        }
        self.apply(thread, &self.getter, "getter", std::slice::from_ref(object))
    }

    fn with(thread: &mut Thread, this: &Obj<Self>, position: usize, accessor: &Value) -> PyResult {
        let mut args = [
            this.getter.get(),
            this.setter.get(),
            this.deleter.get(),
            this.doc.get().filled().into(),
        ];
        accessor
            .given()
            .into_iter()
            .for_each(|accessor| args[position] = accessor.clone());
        let copy = protocol::call(thread, &this.view().class().view(), &args)?;
        copy.downcast::<Self>()
            .into_iter()
            .for_each(|copy| copy.name.set(this.name.get()));
        Ok(copy)
    }
}

#[natives]
impl Property {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        let [getter, setter, deleter] = [(); 3].map(Slot::new);
        class.make(Self {
            getter,
            setter,
            deleter,
            doc: Slot::default(),
            name: Slot::default(),
        })
    }

    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        fget: Option<&Value>,
        fset: Option<&Value>,
        fdel: Option<&Value>,
        doc: Maybe<&Value>,
    ) -> PyResult<()> {
        rewrap(&this.getter, fget.cloned().into());
        this.setter.set(fset.cloned().into());
        this.deleter.set(fdel.cloned().into());
        this.doc.set(doc.cloned().unwrap_or(Value::EMPTY));
        // A subclass's own docstring would hide the getter below.
        if !this.view().class().is_built_in && this.view().class().has_dict {
            let doc = this.__doc__(thread)?;
            this.view()
                .set_own_attribute(thread, intern!("__doc__"), doc);
        }
        Ok(())
    }

    fn __get__(
        thread: &mut Thread,
        this: &Obj<Self>,
        object: &Value,
        _class: Option<&Value>,
    ) -> PyResult {
        if object.is_none() {
            Ok(this.into())
        } else {
            this.read(thread, object)
        }
    }

    fn __set__(&self, thread: &mut Thread, object: &Value, value: &Value) -> PyResult<()> {
        self.apply(
            thread,
            &self.setter,
            "setter",
            &[object.clone(), value.clone()],
        )
        .map(drop)
    }

    fn __delete__(&self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        self.apply(
            thread,
            &self.deleter,
            "deleter",
            std::slice::from_ref(object),
        )
        .map(drop)
    }

    fn __set_name__(&self, _owner: &Value, name: &Value) {
        self.name.set(name.clone());
    }

    fn getter(thread: &mut Thread, this: &Obj<Self>, getter: &Value) -> PyResult {
        Self::with(thread, this, 0, getter)
    }

    fn setter(thread: &mut Thread, this: &Obj<Self>, setter: &Value) -> PyResult {
        Self::with(thread, this, 1, setter)
    }

    fn deleter(thread: &mut Thread, this: &Obj<Self>, deleter: &Value) -> PyResult {
        Self::with(thread, this, 2, deleter)
    }

    #[getter]
    fn __isabstractmethod__(&self, thread: &mut Thread) -> PyResult<bool> {
        [&self.getter, &self.setter, &self.deleter]
            .iter()
            .try_fold(false, |found, part| {
                Ok(found || is_abstract(thread, &part.get())?)
            })
    }

    #[getter]
    fn __name__(&self, thread: &mut Thread) -> PyResult {
        let name = self.name.get().filled().map_or_else(
            || protocol::find_attr(thread, &self.getter.get(), intern!("__name__")),
            |name| Ok(Some(name)),
        );
        name?.ok_or_else(|| {
            Exc::AttributeError.error("'property' object has no attribute '__name__'")
        })
    }

    #[setter]
    fn set___name__(&self, name: Option<&Value>) {
        self.name.set(name.cloned().unwrap_or(Value::EMPTY));
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        self.doc.get().filled().map_or_else(
            || protocol::find_attr(thread, &self.getter.get(), intern!("__doc__")).map(Value::from),
            Ok,
        )
    }

    #[setter]
    fn set___doc__(&self, doc: Option<&Value>) {
        self.doc.set(doc.cloned().into());
    }

    #[getter]
    fn fget(&self) -> Value {
        self.getter.get()
    }

    #[getter]
    fn fset(&self) -> Value {
        self.setter.get()
    }

    #[getter]
    fn fdel(&self) -> Value {
        self.deleter.get()
    }
}

/// What `classmethod` and `staticmethod` share.
struct Wrapper;

fn wrapped(this: &Value) -> PyResult<&Slot> {
    let slot = this
        .downcast::<ClassMethod>()
        .map(|method| &method.0)
        .or_else(|| Some(&this.downcast::<StaticMethod>()?.0));
    slot.ok_or_else(|| Exc::TypeError.error("expected a classmethod or a staticmethod"))
}

#[natives]
impl Wrapper {
    fn __init__(thread: &mut Thread, this: &Value, function: &Value) -> PyResult<()> {
        rewrap(wrapped(this)?, function.clone());
        for name in [
            intern!("__module__"),
            intern!("__name__"),
            intern!("__qualname__"),
            intern!("__doc__"),
        ] {
            protocol::find_attr(thread, function, name)?
                .into_iter()
                .for_each(|value| this.set_own_attribute(thread, name, value));
        }
        Ok(())
    }

    #[getter]
    fn __func__(this: &Value) -> PyResult {
        wrapped(this).map(Slot::get)
    }

    #[getter]
    fn __wrapped__(this: &Value) -> PyResult {
        Self::__func__(this)
    }

    #[getter]
    fn __isabstractmethod__(thread: &mut Thread, this: &Value) -> PyResult<bool> {
        is_abstract(thread, &Self::__func__(this)?)
    }

    fn __getattr__(thread: &mut Thread, this: &Value, name: &Text) -> PyResult {
        let (is_forwarded, name) = (
            matches!(
                name.as_bytes(),
                b"__annotations__" | b"__annotate__" | b"__name__"
            ),
            Str::intern(name),
        );
        if is_forwarded {
            protocol::get_attr(thread, &Self::__func__(this)?, name)
        } else {
            Err(protocol::no_attribute(this, name))
        }
    }

    fn __repr__(thread: &mut Thread, this: &Value) -> PyResult<TextBuf> {
        Ok(text!(
            "<{}({})>",
            this.class().layout.name,
            protocol::repr(thread, &Self::__func__(this)?)?
        ))
    }
}

#[natives]
impl ClassMethod {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Slot::new(())))
    }

    #[leaf]
    fn __get__(&self, object: &Value, class: Maybe<&Value>) -> Value {
        Method::bind(
            self.0.get(),
            class.cloned().unwrap_or_else(|| object.class().into()),
        )
    }
}

#[natives]
impl StaticMethod {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Slot::new(())))
    }

    #[leaf]
    fn __get__(&self, _object: &Value, _class: Option<&Value>) -> Value {
        self.0.get()
    }

    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, &self.0.get(), args)
    }
}

impl Super {
    pub fn new(after: ClassRef, object: Value) -> Ref<Self> {
        Ref::new(Self(Slot::new(after), Slot::new(object)))
    }

    /// The class of `object`, or itself if it is a class, and what follows `after` in its MRO.
    pub fn search_path(
        after: &Obj<Class>,
        object: &Value,
    ) -> Option<(ClassRef, &'static [ClassRef])> {
        let start = object
            .downcast::<Class>()
            .filter(|class| class.is_subclass(after))
            .map_or(object.class(), |class| class.forever());
        start
            .mro()
            .iter()
            .position(|class| class.is(after))
            .map(|position| (start, &start.mro()[position + 1..]))
    }

    /// As `search_path`, but a proxy may also claim its class.
    fn path(&self, thread: &mut Thread) -> PyResult<Option<(ClassRef, &'static [ClassRef])>> {
        let (Some(after), object) = (self.0.get().to_ref::<Class>(), self.1.get()) else {
            return Ok(None);
        };
        if let path @ Some(_) = Self::search_path(&after, &object).filter(|_| !object.is_none()) {
            return Ok(path);
        } else if object.is_none() {
            return Ok(None);
        }
        let claimed = protocol::find_attr(thread, &object, intern!("__class__"))?;
        claimed
            .and_then(|class| {
                Self::search_path(&after, &class).filter(|(start, _)| class.is(&start.view()))
            })
            .map(Some)
            .ok_or_else(|| {
                let subject = object.downcast::<Class>().map_or_else(
                    || format!("instance of {}", object.type_name()),
                    |class| format!("type {}", class.name()),
                );
                Exc::TypeError.error(format!(
                    "super(type, obj): obj ({subject}) is not an instance or subtype of type ({}).",
                    after.name()
                ))
            })
    }
}

#[natives]
impl Super {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Slot::new(()), Slot::new(())))
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        after: Option<&Obj<Class>>,
        object: Option<&Value>,
    ) -> PyResult<()> {
        let (after, object) = match (after, thread.frame()) {
            (Some(after), _) => (after.forever(), object.cloned().into()),
            (None, Some(frame)) => frame.super_arguments()?,
            (None, None) => raise!(RuntimeError, "super(): no current frame"),
        };
        self.0.set(after.into());
        self.1.set(object);
        self.path(thread).map(drop)
    }

    fn __getattribute__(thread: &mut Thread, this: &Obj<Self>, name: &Text) -> PyResult {
        let name = Str::intern(name);
        if let Some((start, rest)) = this
            .path(thread)?
            .filter(|_| !name.is(intern!("__class__")))
            && let Some(found) = rest
                .iter()
                .find_map(|class| class.dict().get_str(thread, name))
        {
            return protocol::bind(
                thread,
                found,
                Some(&this.1.get()).filter(|object| !object.is(&start.view())),
                start,
            );
        }
        protocol::default_get_attr(thread, &this.view(), name)
    }

    fn __get__(
        thread: &mut Thread,
        this: &Obj<Self>,
        object: &Value,
        _class: Option<&Value>,
    ) -> PyResult {
        if object.is_none() || !this.1.peek().is_none() {
            return Ok(this.into());
        }
        protocol::call(
            thread,
            &this.view().class().view(),
            &[this.0.get(), object.clone()],
        )
    }

    #[getter]
    fn __thisclass__(&self) -> Value {
        self.0.get()
    }

    #[getter]
    fn __self__(&self) -> Value {
        self.1.get()
    }

    #[getter]
    fn __self_class__(&self, thread: &mut Thread) -> PyResult<Option<ClassRef>> {
        Ok(self.path(thread)?.map(|(start, _)| start))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let object = self
            .__self_class__(thread)?
            .map_or("NULL".into(), |class| format!("<{} object>", class.name()));
        Ok(format!(
            "<super: <class '{}'>, {object}>",
            self.0
                .get()
                .downcast::<Class>()
                .map_or("NULL".into(), |class| class.name())
        ))
    }
}
