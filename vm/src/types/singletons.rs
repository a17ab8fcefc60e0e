//! The classes of `None`, `NotImplemented` and `...`.

use crate::prelude::*;

pub struct NoneType;
pub struct NotImplementedType;
pub struct EllipsisType;

class!(NoneType = NONE, "NoneType", [], natives: &[NoneType::NATIVES]);
class!(NotImplementedType = NOT_IMPLEMENTED, "NotImplementedType", [], natives: &[NotImplementedType::NATIVES]);
class!(EllipsisType = ELLIPSIS, "ellipsis", [], natives: &[EllipsisType::NATIVES]);

#[natives]
impl NoneType {
    fn __new__(_class: Subclass<Self>) {}

    #[leaf]
    fn __bool__(_this: &Value) -> bool {
        false
    }

    fn __repr__(_this: &Value) -> &'static str {
        "None"
    }

    fn __reduce__(this: &Value) -> Value {
        (this.class(), Tuple::empty()).into()
    }
}

#[natives]
impl NotImplementedType {
    fn __new__(_class: Subclass<Self>) -> Value {
        Value::NOT_IMPLEMENTED
    }

    fn __bool__(_this: &Value) -> PyResult<bool> {
        raise!(
            TypeError,
            "NotImplemented should not be used in a boolean context"
        )
    }

    fn __repr__(_this: &Value) -> &'static str {
        "NotImplemented"
    }

    fn __reduce__(this: &Value) -> &'static str {
        Self::__repr__(this)
    }
}

#[natives]
impl EllipsisType {
    fn __new__(_class: Subclass<Self>) -> Value {
        Value::ELLIPSIS
    }

    fn __repr__(_this: &Value) -> &'static str {
        "Ellipsis"
    }

    fn __reduce__(this: &Value) -> &'static str {
        Self::__repr__(this)
    }
}
