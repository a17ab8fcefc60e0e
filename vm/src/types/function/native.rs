//! Functions written in Rust, and those in Python that stand for them.

use crate::prelude::*;
use crate::runtime::ClassRef;
use crate::seams::library::import::import_module;
use crate::{NativeDef, Role};

pub struct Native {
    pub def: &'static NativeDef,
    /// The class that has it, unless it is a module's.
    pub owner: Option<ClassRef>,
    module: Option<&'static str>,
}

class!(Native = NATIVE, "builtin_function_or_method", [], natives: &[Native::NATIVES], weakly_referable: true);

impl Value {
    /// Whether this is one of a built-in class's own methods.
    pub fn is_native_of(&self, class: &Obj<Class>) -> bool {
        let owner = self.exact::<Native>().and_then(|native| native.owner);
        owner.is_some_and(|owner| owner.is(class))
    }
}

impl Native {
    pub fn function(def: &'static NativeDef, module: &'static str) -> Ref<Self> {
        Ref::new(Self {
            def,
            owner: None,
            module: Some(module),
        })
    }

    pub fn method(def: &'static NativeDef, owner: ClassRef) -> Ref<Self> {
        Ref::new(Self {
            def,
            owner: Some(owner),
            module: None,
        })
    }

    /// Whether it binds to an instance, as a function does.
    pub fn is_method(&self) -> bool {
        self.owner.is_some() && self.def.role == Role::Plain
    }
}

/// What only the methods among natives have.
struct MethodDescriptor;

#[natives]
impl MethodDescriptor {
    /// Bind the method to an instance.
    #[leaf(pure)]
    fn __get__(this: &Obj<Native>, instance: &Value, owner: Maybe<&Value>) -> PyResult {
        match (instance.given(), owner) {
            (Some(instance), _) => Ok(Method::bind(this.into(), instance.clone())),
            (None, Some(_)) => Ok(this.into()),
            (None, None) => raise!(TypeError, "__get__(None, None) is invalid"),
        }
    }
}

#[natives]
impl Native {
    fn __call__(
        thread: &mut Thread,
        this: &Obj<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __getattr__(this: &Obj<Self>, name: &Value) -> PyResult {
        let name = &*protocol::attribute_name(name)?;
        match (name.as_bytes(), this.owner) {
            (b"__get__", _) if this.is_method() => {
                let get = Self::method(&MethodDescriptor::NATIVES[0], Self::class());
                Ok(Method::bind(get.into(), this.into()))
            }
            (b"__objclass__", Some(owner)) if this.is_method() => Ok(owner.into()),
            _ => Err(protocol::no_attribute(&this.view(), name)),
        }
    }

    fn __reduce__(&self, thread: &Thread) -> Value {
        match self.owner {
            Some(owner) => (builtin(thread, "getattr"), (owner, self.def.name)).into(),
            None => self.def.name.into(),
        }
    }

    fn __repr__(&self) -> String {
        let name = self.def.name;
        match self.owner.map(|owner| owner.display_name()) {
            Some(class) if name.starts_with("__") => {
                format!("<slot wrapper '{name}' of '{class}' objects>")
            }
            Some(class) => format!("<method '{name}' of '{class}' objects>"),
            None => format!("<built-in function {name}>"),
        }
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.def.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        match self.owner {
            Some(owner) => format!("{}.{}", owner.name(), self.def.name),
            None => self.def.name.into(),
        }
    }

    #[getter]
    fn __module__(&self) -> Option<&'static str> {
        self.module
    }

    #[getter]
    fn __doc__(&self) -> Option<&'static str> {
        self.def.docstring()
    }

    #[getter]
    fn __self__(&self, thread: &mut Thread) -> PyResult {
        match self.module {
            Some(module) => import_module(thread, module),
            None if !self.is_method() => Ok(self.owner.into()),
            None => raise!(
                AttributeError,
                "'method_descriptor' object has no attribute '__self__'"
            ),
        }
    }

    #[getter]
    fn __text_signature__(&self) -> String {
        let parameters = self.def.parameters;
        let after_receiver = ["self", "this", "class"].map(|name| parameters.strip_prefix(name));
        match after_receiver.into_iter().flatten().next() {
            Some(rest) if self.owner.is_some() => format!("($self{rest})"),
            _ => format!("({parameters})"),
        }
    }
}

/// A function of a built-in module that is written in Python. Like a native, it does not bind as a method.
pub struct Unbinding(pub Value);

class!(Unbinding, "builtin_function", [0], natives: &[Unbinding::NATIVES]);

#[natives]
impl Unbinding {
    fn __new__(class: Subclass<Self>, function: &Value) -> Ref<Self> {
        class.make(Self(function.clone()))
    }

    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, &self.0, args)
    }

    fn __getattr__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult {
        let name = &*protocol::attribute_name(name)?;
        match name.as_bytes() {
            b"__name__" | b"__qualname__" => this.__reduce__(thread),
            b"__wrapped__" => Ok(this.0.clone()),
            _ => Err(protocol::no_attribute(&this.view(), name)),
        }
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.0, intern!("__name__"))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let name = protocol::plain_str(&self.__reduce__(thread)?);
        Ok(text!("<built-in function {name}>"))
    }

    #[getter]
    fn __module__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.0, intern!("__module__"))
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.0, intern!("__doc__"))
    }
}
