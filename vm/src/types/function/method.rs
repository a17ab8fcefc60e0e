//! A function bound to a receiver.

use crate::prelude::*;
use crate::runtime::{ShapeId, shapes};

/// With a native function, this payload has a class of its own.
#[repr(C)]
pub struct Method {
    pub function: Value,
    pub receiver: Value,
}

class!(Method = METHOD, "method", [function, receiver], natives: &[Bound::NATIVES, Method::NATIVES],
    weakly_referable: true);

pub(in crate::types) fn make_bound_native_classes() {
    Class::sibling(
        "builtin_method",
        Native::class(),
        Method::native(),
        &[Bound::NATIVES, BoundNative::NATIVES],
        Some(shapes::BUILTIN_METHOD),
    );
    Class::sibling(
        "method-wrapper",
        Object::class(),
        Method::native(),
        &[Bound::NATIVES, BoundNative::NATIVES, MethodWrapper::NATIVES],
        Some(shapes::METHOD_WRAPPER),
    );
}

impl Method {
    #[inline]
    pub fn shape_for(function: &Value) -> ShapeId {
        match function.shape_id() {
            shapes::NATIVE | shapes::METHOD_DESCRIPTOR => shapes::BUILTIN_METHOD,
            shapes::SLOT_WRAPPER => shapes::METHOD_WRAPPER,
            _ => shapes::METHOD,
        }
    }

    #[inline]
    pub fn bind(function: Value, receiver: Value) -> Value {
        let shape = Self::shape_for(&function);
        Ref::of_sibling(shape, Self { function, receiver }).into()
    }

    fn attribute(&self, thread: &mut Thread, name: Name) -> PyResult {
        protocol::get_attr(thread, &self.function, name)
    }
}

/// The methods that both classes have.
struct Bound;

#[natives]
impl Bound {
    fn __call__(
        thread: &mut Thread,
        this: &Obj<Method>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        keywords.call(thread, &this.view(), args)
    }

    fn __eq__(thread: &mut Thread, this: &Method, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Method>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let same_function = protocol::equal(thread, &this.function, &other.function)?;
        Ok((same_function && this.receiver.is(&other.receiver)).into())
    }

    fn __hash__(thread: &mut Thread, this: &Method) -> PyResult<i64> {
        let mixed =
            protocol::hash(thread, &this.function)? ^ protocol::identity_hash(&this.receiver);
        // It then fits a small integer.
        Ok((mixed >> 2) as i64)
    }

    fn __reduce__(thread: &mut Thread, this: &Method) -> PyResult {
        let name = this.attribute(thread, intern!("__name__"))?;
        Ok((builtin(thread, "getattr"), (this.receiver.clone(), name)).into())
    }

    /// The object that the function is bound to.
    #[getter]
    fn __self__(this: &Method) -> Value {
        this.receiver.clone()
    }

    #[getter]
    fn __doc__(thread: &mut Thread, this: &Method) -> PyResult {
        this.attribute(thread, intern!("__doc__"))
    }
}

#[natives]
impl Method {
    /// A function that is bound to its first argument.
    fn __new__(
        thread: &Thread,
        class: Subclass<Self>,
        function: &Value,
        receiver: &Value,
    ) -> PyResult<Ref<Self>> {
        if !protocol::is_callable(thread, function) {
            raise!(TypeError, "first argument must be callable");
        }
        if receiver.is_none() {
            raise!(TypeError, "instance must not be None");
        }
        Ok(class.make(Self {
            function: function.clone(),
            receiver: receiver.clone(),
        }))
    }

    #[leaf]
    fn __get__(this: &Value, _object: &Value, _class: Option<&Value>) -> Value {
        this.clone()
    }

    fn __getattr__(&self, thread: &mut Thread, name: &Value) -> PyResult {
        self.attribute(thread, &*protocol::attribute_name(name)?)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let name = match protocol::find_attr(thread, &self.function, intern!("__qualname__"))? {
            Some(name) => Some(name),
            None => protocol::find_attr(thread, &self.function, intern!("__name__"))?,
        };
        let name = protocol::plain_str(&name.into());
        let receiver = protocol::repr(thread, &self.receiver)?;
        Ok(text!("<bound method {name} of {receiver}>"))
    }

    /// The function that is bound.
    #[getter]
    fn __func__(&self) -> Value {
        self.function.clone()
    }
}

/// What a bound native has in place of the getters that its class inherits from that of natives.
struct BoundNative;

#[natives]
impl BoundNative {
    fn __repr__(thread: &mut Thread, this: &Method) -> PyResult<TextBuf> {
        let name = protocol::plain_str(&Self::__name__(thread, this)?);
        let class = this.receiver.type_name();
        let address = this.receiver.bits();
        Ok(text!(
            "<built-in method {name} of {class} object at {address:#x}>"
        ))
    }

    #[getter]
    fn __name__(thread: &mut Thread, this: &Method) -> PyResult {
        this.attribute(thread, intern!("__name__"))
    }

    #[getter]
    fn __qualname__(thread: &mut Thread, this: &Method) -> PyResult {
        this.attribute(thread, intern!("__qualname__"))
    }

    #[getter]
    fn __text_signature__(thread: &mut Thread, this: &Method) -> PyResult {
        this.attribute(thread, intern!("__text_signature__"))
    }

    #[getter]
    fn __module__(_this: &Method) {}
}

/// What a bound special method has besides.
struct MethodWrapper;

#[natives]
impl MethodWrapper {
    fn __repr__(thread: &mut Thread, this: &Method) -> PyResult<TextBuf> {
        let name = protocol::plain_str(&BoundNative::__name__(thread, this)?);
        let class = this.receiver.type_name();
        let address = this.receiver.bits();
        Ok(text!(
            "<method-wrapper '{name}' of {class} object at {address:#x}>"
        ))
    }

    /// The class that has the method.
    #[getter]
    fn __objclass__(thread: &mut Thread, this: &Method) -> PyResult {
        this.attribute(thread, intern!("__objclass__"))
    }
}
