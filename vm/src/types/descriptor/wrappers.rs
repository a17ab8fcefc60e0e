//! `classmethod` and `staticmethod`.

use std::cell::OnceCell;

use super::{is_abstract, rewrap};
use crate::prelude::*;
use crate::runtime::ClassRef;
use crate::{FromArg, Global};

pub struct ClassMethod(pub Slot);
pub struct StaticMethod(pub Slot);

class!(ClassMethod, "classmethod", [0], has_dict: true, subclassable: true,
    natives: &[Wrapper::NATIVES, ClassMethod::NATIVES, Subscriptable::NATIVES]);
class!(StaticMethod, "staticmethod", [0], has_dict: true, subclassable: true,
    natives: &[Wrapper::NATIVES, StaticMethod::NATIVES, Subscriptable::NATIVES]);

impl ClassMethod {
    /// The class of the class methods of built-in classes.
    pub fn descriptor_class() -> ClassRef {
        static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
        MADE.get_or_init(|| {
            let natives = &[NativeClassMethod::NATIVES];
            Class::sibling(
                "classmethod_descriptor",
                Object::class(),
                Self::native(),
                natives,
                None,
            )
        })
    }

    pub(crate) fn of_native(native: Ref<Native>) -> Ref<Self> {
        Ref::of_class(Self::descriptor_class(), Self(Slot::new(native)))
    }
}

struct NativeClassMethod;

#[natives]
impl NativeClassMethod {
    #[leaf]
    fn __get__(this: &ClassMethod, instance: &Value, owner: Maybe<&Value>) -> PyResult {
        match (instance.given(), owner) {
            (None, None) => raise!(TypeError, "__get__(None, None) is invalid"),
            _ => Ok(this.__get__(instance, owner)),
        }
    }

    fn __call__(
        thread: &mut Thread,
        this: &ClassMethod,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        keywords.call(thread, &this.0.get(), args)
    }

    fn __getattr__(thread: &mut Thread, this: &Obj<ClassMethod>, name: &Obj<Str>) -> PyResult {
        let name = &*Str::intern_object(name);
        match name.as_bytes() {
            b"__name__" | b"__qualname__" | b"__text_signature__" => {
                protocol::get_attr(thread, &this.0.get(), name)
            }
            b"__objclass__" => protocol::get_attr(thread, &this.0.get(), intern!("__self__")),
            _ => Err(protocol::no_attribute(&this.view(), name)),
        }
    }

    #[getter]
    fn __doc__(thread: &mut Thread, this: &ClassMethod) -> PyResult {
        protocol::get_attr(thread, &this.0.get(), intern!("__doc__"))
    }
}

/// What a `classmethod` or a `staticmethod` holds.
#[inline]
pub fn wrapped_function(wrapper: &Value) -> Option<Value> {
    match wrapper.downcast::<ClassMethod>() {
        Some(method) => Some(method.0.get()),
        None => Some(wrapper.downcast::<StaticMethod>()?.0.get()),
    }
}

/// A `classmethod` or a `staticmethod`.
#[derive(Clone, Copy)]
struct Either<'a> {
    wrapper: &'a Value,
    function: &'a Slot,
}

impl<'a> FromArg<'a> for Either<'a> {
    fn from_arg(_thread: &mut Thread, wrapper: &'a Value, _function: &str) -> PyResult<Self> {
        let function = match (
            wrapper.downcast::<ClassMethod>(),
            wrapper.downcast::<StaticMethod>(),
        ) {
            (Some(method), _) => &method.0,
            (_, Some(method)) => &method.0,
            _ => raise!(TypeError, "expected a classmethod or a staticmethod"),
        };
        Ok(Self { wrapper, function })
    }
}

impl Either<'_> {
    /// An attribute of the function that is copied when it is first read, since reading it may be dear.
    fn copied(self, thread: &mut Thread, name: Name) -> PyResult {
        if let Some(own) = self.wrapper.own_attribute(thread, name) {
            return Ok(own);
        }
        thread.leave_leaf()?;
        let value = protocol::get_attr(thread, &self.function.get(), name)?;
        self.wrapper.set_own_attribute(thread, name, value.clone());
        Ok(value)
    }

    fn set_copy(self, thread: &mut Thread, name: Name, value: Option<&Value>) -> PyResult<()> {
        if let Some(value) = value {
            self.wrapper.set_own_attribute(thread, name, value.clone());
        } else if !self.wrapper.remove_own_attribute(thread, name) {
            return Err(protocol::no_attribute(self.wrapper, name));
        }
        Ok(())
    }
}

/// The methods that both kinds have.
struct Wrapper;

#[natives]
impl Wrapper {
    fn __init__(thread: &mut Thread, this: Either, function: &Value) -> PyResult<()> {
        rewrap(this.function, function.clone());
        for name in [
            intern!("__module__"),
            intern!("__name__"),
            intern!("__qualname__"),
            intern!("__doc__"),
        ] {
            if let Some(value) = protocol::find_attr(thread, function, name)? {
                this.wrapper.set_own_attribute(thread, name, value);
            }
        }
        Ok(())
    }

    fn __repr__(thread: &mut Thread, this: Either) -> PyResult<TextBuf> {
        let function = protocol::repr(thread, &this.function.get())?;
        Ok(text!("<{}({function})>", this.wrapper.class().layout.name))
    }

    // One that a class statement or a built-in class has made copied nothing.
    fn __getattr__(thread: &mut Thread, this: Either, name: &Obj<Str>) -> PyResult {
        let name = &*Str::intern_object(name);
        if !name.is(intern!("__name__")) && !name.is(intern!("__qualname__")) {
            return Err(protocol::no_attribute(this.wrapper, name));
        }
        protocol::get_attr(thread, &this.function.get(), name)
    }

    #[getter]
    fn __func__(this: Either) -> Value {
        this.function.get()
    }

    #[getter]
    fn __wrapped__(this: Either) -> Value {
        this.function.get()
    }

    #[getter]
    fn __isabstractmethod__(thread: &mut Thread, this: Either) -> PyResult<bool> {
        is_abstract(thread, &this.function.get())
    }

    #[getter]
    fn __annotations__(thread: &mut Thread, this: Either) -> PyResult {
        this.copied(thread, intern!("__annotations__"))
    }

    #[setter]
    fn set___annotations__(
        thread: &mut Thread,
        this: Either,
        value: Option<&Value>,
    ) -> PyResult<()> {
        this.set_copy(thread, intern!("__annotations__"), value)
    }

    #[getter]
    fn __annotate__(thread: &mut Thread, this: Either) -> PyResult {
        this.copied(thread, intern!("__annotate__"))
    }

    #[setter]
    fn set___annotate__(thread: &mut Thread, this: Either, value: Option<&Value>) -> PyResult<()> {
        this.set_copy(thread, intern!("__annotate__"), value)
    }
}

#[natives]
impl ClassMethod {
    /// Have a function take its class as its first argument.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Slot::new(())))
    }

    #[leaf]
    fn __get__(&self, object: &Value, class: Maybe<&Value>) -> Value {
        let class = class.cloned().unwrap_or_else(|| object.class().into());
        Method::bind(self.0.get(), class)
    }
}

#[natives]
impl StaticMethod {
    /// Keep a function from binding to an instance.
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
