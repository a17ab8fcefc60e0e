//! The methods of `weakref.ref`.

use crate::heap::WeakRef;
use crate::prelude::*;

class!(WeakRef, "weakref.ReferenceType", [callback], natives: &[WeakRef::NATIVES, Subscriptable::NATIVES],
    subclassable: true, weakly_referable: false);

#[natives]
impl WeakRef {
    /// A reference that does not keep its object alive. Calling it gives the object, or None.
    fn __new__(
        class: Subclass<Self>,
        target: &Value,
        callback: Maybe<&Value>,
        _keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        // Plain references to one object are one object.
        if class.is_exact()
            && callback.is_none()
            && let Some(shared) = Self::plain_reference_to(target)
        {
            return Ok(shared);
        }
        if callback.is_some() {
            crate::runtime::poll::watch_deaths();
        }
        match Self::new(class.0, target, callback.cloned().into()) {
            Some(reference) => Ok(reference),
            None => {
                let class = target.type_name();
                raise!(
                    TypeError,
                    "cannot create weak reference to '{class}' object"
                )
            }
        }
    }

    fn __init__(&self, _target: &Value, _callback: Option<&Value>) {}

    // It is no leaf, so that compiled code has dropped what it should have before it asks.
    fn __call__(&self) -> Option<Value> {
        self.target()
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        let hash = match (self.hash.get(), self.target()) {
            (Some(known), _) => known,
            (None, Some(target)) => protocol::hash(thread, &target)?,
            (None, None) => raise!(TypeError, "weak object has gone away"),
        };
        self.hash.set(Some(hash));
        Ok(hash as i64)
    }

    fn __eq__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        match (this.target(), other.target()) {
            (Some(own), Some(others)) => protocol::compare(thread, CompareOp::Eq, &own, &others),
            _ => Ok(other.is(this).into()),
        }
    }

    fn __repr__(thread: &Thread, this: &Obj<Self>) -> TextBuf {
        let address = this.address();
        let Some(target) = this.target() else {
            return text!("<weakref at {address:#x}; dead>");
        };
        let class = target.class().full_name(thread);
        text!(
            "<weakref at {address:#x}; to '{class}' at {:#x}>",
            target.bits()
        )
    }

    /// What is called with the reference when its object dies, or None.
    #[getter]
    fn __callback__(&self) -> Value {
        self.callback.get()
    }

    #[staticmethod]
    fn _references_to(target: &Value) -> Vec<Value> {
        Self::references_to(target)
    }
}
