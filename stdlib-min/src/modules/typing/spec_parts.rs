//! `P.args` and `P.kwargs`, for a `ParamSpec` named `P`.

use minipy_vm::prelude::*;

use super::refuse_as_base;
use super::variables::ParamSpec;

fn describe(thread: &mut Thread, origin: &Value, attribute: &str) -> PyResult<TextBuf> {
    let name = match origin.is_a::<ParamSpec>() {
        true => protocol::get_attr(thread, origin, intern!("__name__"))?,
        false => protocol::repr(thread, origin)?.into(),
    };
    Ok(text!("{}.{attribute}", protocol::plain_str(&name)))
}

macro_rules! part {
    ($part:ident, $class:literal, $attribute:literal) => {
        pub struct $part(pub Value);

        class!($part, $class, [0], natives: &[$part::NATIVES], hashable: false);

        #[natives]
        impl $part {
            /// Make the annotation for one part of the parameters that a ParamSpec stands for.
            fn __new__(class: Subclass<Self>, #[named] origin: &Value) -> Ref<Self> {
                class.make(Self(origin.clone()))
            }

            /// The ParamSpec.
            #[getter]
            fn __origin__(&self) -> Value {
                self.0.clone()
            }

            fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
                describe(thread, &self.0, $attribute)
            }

            fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
                match other.downcast::<Self>() {
                    Some(other) => protocol::compare(thread, CompareOp::Eq, &self.0, &other.0),
                    None => Ok(Value::NOT_IMPLEMENTED),
                }
            }

            /// Raise TypeError, since it cannot be a base.
            fn __mro_entries__(this: &Value, _bases: &Value) -> PyResult {
                refuse_as_base(this)
            }
        }
    };
}

part!(Positional, "typing.ParamSpecArgs", "args");
part!(Named, "typing.ParamSpecKwargs", "kwargs");
