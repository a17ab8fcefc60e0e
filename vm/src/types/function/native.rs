//! Functions written in Rust, and those in Python that stand for them.

use crate::prelude::*;
use crate::runtime::{ClassRef, shapes};
use crate::seams::library::import::import_module;
use crate::{NativeDef, Role};

pub struct Native {
    pub def: &'static NativeDef,
    /// The class that has it, unless it is a module's.
    pub owner: Option<ClassRef>,
    module: Option<&'static str>,
}

class!(Native = NATIVE, "builtin_function_or_method", [], natives: &[Native::NATIVES, NativeFunction::NATIVES],
    weakly_referable: true);

pub(in crate::types) fn make_method_descriptor_classes() {
    for (name, shape) in [
        ("method_descriptor", shapes::METHOD_DESCRIPTOR),
        ("wrapper_descriptor", shapes::SLOT_WRAPPER),
    ] {
        let natives = &[Native::NATIVES, MethodDescriptor::NATIVES];
        Class::sibling(
            name,
            Object::class(),
            Native::native(),
            natives,
            Some(shape),
        );
    }
}

impl Value {
    /// Whether this is a built-in class's own method of this name. A program may keep it under
    /// another, as in `__getitem__ = dict.get`.
    pub fn is_native_of(&self, class: &Obj<Class>, name: Name) -> bool {
        self.exact::<Native>().is_some_and(|native| {
            native.owner.is_some_and(|owner| owner.is(class)) && native.def.is_named(name)
        })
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
        let shape = match def.role {
            _ if def.is_operation() => shapes::SLOT_WRAPPER,
            Role::Plain => shapes::METHOD_DESCRIPTOR,
            _ => shapes::NATIVE,
        };
        let native = Self {
            def,
            owner: Some(owner),
            module: None,
        };
        Ref::of_sibling(shape, native)
    }

    /// Whether it binds to an instance, as a function does.
    pub fn is_method(&self) -> bool {
        self.owner.is_some() && self.def.role == Role::Plain
    }
}

/// What only the natives that do not bind have.
struct NativeFunction;

#[natives]
impl NativeFunction {
    fn __repr__(this: &Native) -> String {
        let name = this.def.name;
        match this.owner {
            Some(owner) => {
                let address = owner.as_object().address();
                format!("<built-in method {name} of type object at {address:#x}>")
            }
            None => format!("<built-in function {name}>"),
        }
    }

    #[getter]
    fn __module__(this: &Native) -> Option<&'static str> {
        this.module
    }

    #[getter]
    fn __self__(thread: &mut Thread, this: &Native) -> PyResult {
        match this.module {
            Some(module) => import_module(thread, module),
            None => Ok(this.owner.into()),
        }
    }
}

/// What only the methods among natives have.
struct MethodDescriptor;

#[natives]
impl MethodDescriptor {
    #[leaf(pure)]
    fn __get__(this: &Obj<Native>, instance: &Value, owner: Maybe<&Value>) -> PyResult {
        match (instance.given(), owner) {
            (Some(instance), _) => Ok(Method::bind(this.into(), instance.clone())),
            (None, Some(_)) => Ok(this.into()),
            (None, None) => raise!(TypeError, "__get__(None, None) is invalid"),
        }
    }

    fn __repr__(this: &Native) -> TextBuf {
        let kind = if this.def.is_operation() {
            "slot wrapper"
        } else {
            "method"
        };
        let class = this.owner.map(|owner| owner.display_name());
        text!(
            "<{kind} '{}' of '{}' objects>",
            this.def.name,
            class.unwrap_or_default()
        )
    }

    /// The class that has it.
    #[getter]
    fn __objclass__(this: &Native) -> Option<ClassRef> {
        this.owner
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

    fn __reduce__(&self, thread: &Thread) -> Value {
        match self.owner {
            Some(owner) => (builtin(thread, "getattr"), (owner, self.def.name)).into(),
            None => self.def.name.into(),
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
    fn __doc__(&self) -> Option<&'static str> {
        self.def.docstring()
    }

    #[getter]
    fn __text_signature__(&self) -> String {
        match self.def.role {
            _ if self.is_method() => self.def.signature_with("self"),
            Role::ClassMethod => self.def.signature_with("type"),
            _ if self.def.name == "__new__" => "($type, *args, **kwargs)".into(),
            _ => format!("({})", self.def.parameters),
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
