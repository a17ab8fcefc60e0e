//! Functions written in Rust, and functions bound to a receiver.

use crate::prelude::*;
use crate::runtime::{ClassRef, ShapeId, shapes};
use crate::{NativeDef, Role};

/// With a native function, this payload has a class of its own.
#[repr(C)]
pub struct Method {
    pub function: Value,
    pub receiver: Value,
}

pub struct Native {
    pub def: &'static NativeDef,
    pub owner: Option<ClassRef>,
    module: Option<&'static str>,
}

class!(Method = METHOD, "method", [function, receiver], natives: &[Method::NATIVES], weakly_referable: true);
class!(Native = NATIVE, "builtin_function_or_method", [], natives: &[Native::NATIVES], weakly_referable: true);

impl Method {
    #[inline]
    pub fn shape_for(function: &Value) -> ShapeId {
        if function.exact::<Native>().is_some() {
            shapes::BUILTIN_METHOD
        } else {
            shapes::METHOD
        }
    }

    #[inline]
    pub fn bind(function: Value, receiver: Value) -> Value {
        Ref::allocate(Self::shape_for(&function), 0, Self { function, receiver }).into()
    }
}

#[natives]
impl Method {
    fn __new__(
        thread: &Thread,
        class: Subclass<Self>,
        function: &Value,
        receiver: &Value,
    ) -> PyResult<Ref<Self>> {
        if !protocol::is_callable(thread, function) {
            raise!(TypeError, "first argument must be callable");
        } else if receiver.is_none() {
            raise!(TypeError, "instance must not be None");
        }
        Ok(class.make(Self {
            function: function.clone(),
            receiver: receiver.clone(),
        }))
    }

    #[getter]
    fn __func__(&self) -> Value {
        self.function.clone()
    }

    #[getter]
    fn __self__(&self) -> Value {
        self.receiver.clone()
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.function, intern!("__doc__"))
    }

    fn __getattr__(&self, thread: &mut Thread, name: &Text) -> PyResult {
        if name == "__get__" {
            raise!(AttributeError, "'method' object has no attribute '__get__'");
        }
        protocol::get_attr(thread, &self.function, Str::intern(name))
    }

    fn __call__(
        thread: &mut Thread,
        this: &Obj<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        Ok((other.receiver.is(&self.receiver)
            && protocol::equal(thread, &self.function, &other.function)?)
        .into())
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(
            ((protocol::hash(thread, &self.function)? ^ protocol::identity_hash(&self.receiver))
                >> 2) as i64,
        )
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult<(Option<Value>, (Value, Value))> {
        let name = protocol::get_attr(thread, &self.function, intern!("__name__"))?;
        Ok((
            crate::builtins::namespace().get_str(thread, intern!("getattr")),
            (self.receiver.clone(), name),
        ))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        if let Some(native) = self.function.exact::<Native>() {
            let (name, class) = (native.def.name, self.receiver.type_name());
            return Ok(text!(
                "<built-in method {name} of {class} object at {:#x}>",
                self.receiver.bits()
            ));
        }
        let name = protocol::find_attr(thread, &self.function, intern!("__qualname__"))?;
        Ok(text!(
            "<bound method {} of {}>",
            protocol::plain_str(&name.into()),
            protocol::repr(thread, &self.receiver)?
        ))
    }
}

/// What a bound native takes from its function, though its class inherits these from that one's.
pub(super) struct BuiltinMethod;

#[natives]
impl BuiltinMethod {
    #[getter]
    fn __name__(thread: &mut Thread, this: &Method) -> PyResult {
        this.__getattr__(thread, intern!("__name__"))
    }

    #[getter]
    fn __qualname__(thread: &mut Thread, this: &Method) -> PyResult {
        this.__getattr__(thread, intern!("__qualname__"))
    }

    #[getter]
    fn __text_signature__(thread: &mut Thread, this: &Method) -> PyResult {
        this.__getattr__(thread, intern!("__text_signature__"))
    }

    #[getter]
    fn __doc__(thread: &mut Thread, this: &Method) -> PyResult {
        this.__doc__(thread)
    }

    #[getter]
    fn __module__(_this: &Method) {}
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

    fn descriptor_get(_thread: &mut Thread, args: Args) -> PyResult {
        match args.values {
            [method, receiver] | [method, receiver, _] if !receiver.is_none() => {
                Ok(Method::bind(method.clone(), receiver.clone()))
            }
            [method, _, _] => Ok(method.clone()),
            _ => raise!(TypeError, "__get__(None, None) is invalid"),
        }
    }
}

#[natives]
impl Native {
    #[getter]
    fn __name__(&self) -> &'static str {
        self.def.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        self.owner.map_or(self.def.name.into(), |owner| {
            format!("{}.{}", owner.name(), self.def.name)
        })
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
        match (self.module, self.owner) {
            (Some(module), _) => crate::import::import_module(thread, module),
            (_, owner) if !self.is_method() => Ok(owner.into()),
            _ => raise!(
                AttributeError,
                "'method_descriptor' object has no attribute '__self__'"
            ),
        }
    }

    #[getter]
    fn __text_signature__(&self) -> String {
        let parameters = self.def.parameters;
        let receiver = ["self", "this", "class"]
            .into_iter()
            .find_map(|name| parameters.strip_prefix(name))
            .filter(|_| self.owner.is_some());
        receiver.map_or_else(
            || format!("({parameters})"),
            |rest| format!("($self{rest})"),
        )
    }

    /// Only the methods among natives are descriptors.
    fn __getattr__(this: &Obj<Self>, name: &Text) -> PyResult {
        const GET: NativeDef = NativeDef {
            name: "__get__",
            id: None,
            role: Role::Plain,
            effects: Effects::Pure,
            parameters: "self, instance, owner=None, /",
            doc: "Bind the method to an instance.",
            call: Native::descriptor_get,
        };
        match (name.as_bytes(), this.owner.filter(|_| this.is_method())) {
            (b"__get__", Some(_)) => Ok(Method::bind(
                Self::method(&GET, Self::class()).into(),
                this.into(),
            )),
            (b"__objclass__", Some(owner)) => Ok(owner.into()),
            _ => Err(protocol::no_attribute(&this.view(), Str::intern(name))),
        }
    }

    fn __call__(
        thread: &mut Thread,
        this: &Obj<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __reduce__(&self, thread: &Thread) -> Value {
        let getattr = crate::builtins::namespace().get_str(thread, intern!("getattr"));
        self.owner.map_or(self.def.name.into(), |owner| {
            (getattr, (owner, self.def.name)).into()
        })
    }

    fn __repr__(&self) -> String {
        match self.owner {
            Some(owner) if self.def.name.starts_with("__") => {
                format!(
                    "<slot wrapper '{}' of '{}' objects>",
                    self.def.name,
                    owner.display_name()
                )
            }
            Some(owner) => format!(
                "<method '{}' of '{}' objects>",
                self.def.name,
                owner.display_name()
            ),
            None => format!("<built-in function {}>", self.def.name),
        }
    }
}

/// A function of a built-in module that is written in Python. Like a native one, it does not bind as a method.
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

    fn __getattr__(thread: &mut Thread, this: &Obj<Self>, name: &Text) -> PyResult {
        match name.as_bytes() {
            b"__name__" | b"__qualname__" => {
                protocol::get_attr(thread, &this.0, intern!("__name__"))
            }
            b"__wrapped__" => Ok(this.0.clone()),
            _ => Err(protocol::no_attribute(&this.view(), Str::intern(name))),
        }
    }

    #[getter]
    fn __module__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.0, intern!("__module__"))
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.0, intern!("__doc__"))
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.0, intern!("__name__"))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!(
            "<built-in function {}>",
            protocol::plain_str(&self.__reduce__(thread)?)
        ))
    }
}
