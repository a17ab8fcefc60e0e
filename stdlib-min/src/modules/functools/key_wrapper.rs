//! What `functools.cmp_to_key` makes: both the key function and the keys that it returns.

use minipy_vm::prelude::*;

pub struct KeyWrapper {
    comparison: Value,
    /// Empty in the key function.
    object: Slot,
}

class!(KeyWrapper, "functools.KeyWrapper", [comparison, object], natives: &[KeyWrapper::NATIVES], hashable: false,
    comparison: Some(comparison));

fn comparison(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
    thread.leave_leaf()?;
    match this.downcast::<KeyWrapper>() {
        Some(this) => this.compare(thread, op, other),
        None => Ok(Value::NOT_IMPLEMENTED),
    }
}

impl KeyWrapper {
    pub fn new(comparison: Value, object: Value) -> Ref<Self> {
        let object = Slot::new(object);
        Ref::new(Self { comparison, object })
    }

    #[inline]
    fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            raise!(TypeError, "other argument must be K instance")
        };
        let objects = [self.object.get(), other.object.get()];
        if objects.iter().any(Value::is_empty) {
            raise!(AttributeError, "object");
        }

        let order = protocol::call(thread, &self.comparison, &objects)?;
        match protocol::plainly_holds(op, &order, &0.into()) {
            Some(answer) => Ok(answer.into()),
            None => protocol::compare(thread, op, &order, &0.into()),
        }
    }
}

#[natives]
impl KeyWrapper {
    /// Return the object's key.
    #[leaf]
    fn __call__(&self, #[named] obj: &Value) -> Ref<Self> {
        Self::new(self.comparison.clone(), obj.clone())
    }

    /// The object that this is the key of.
    #[getter]
    fn obj(&self) -> Option<Value> {
        self.object.get().filled()
    }

    #[setter]
    fn set_obj(&self, object: Option<&Value>) {
        self.object.set(object.cloned().unwrap_or(Value::EMPTY));
    }

    /// How the key function is called, for inspect.
    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj)"
    }

    /// Return self < other.
    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Lt, other)
    }

    /// Return self <= other.
    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Le, other)
    }

    /// Return self == other.
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
    }

    /// Return self != other.
    fn __ne__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Ne, other)
    }

    /// Return self > other.
    fn __gt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Gt, other)
    }

    /// Return self >= other.
    fn __ge__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Ge, other)
    }
}
