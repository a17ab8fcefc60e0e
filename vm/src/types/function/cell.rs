//! `cell`: a variable that a function shares with those defined inside it.

use crate::prelude::*;

/// Empty while the variable is unbound.
pub struct CellObject(pub Slot);

class!(CellObject = CELL, "cell", [0], natives: &[CellObject::NATIVES], hashable: false);

impl CellObject {
    /// Cells compare as their contents do, and an empty one comes before any other.
    fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        let Some(other) = other.exact::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        match (self.0.filled(), other.0.filled()) {
            (Some(own), Some(others)) => protocol::compare(thread, op, &own, &others),
            (own, others) => Ok(protocol::relates(op, own.is_some(), others.is_some()).into()),
        }
    }
}

impl CellObject {
    #[inline]
    pub(crate) fn holding(contents: Value) -> Value {
        Ref::new(Self(Slot::new(contents))).into()
    }
}

#[natives]
impl CellObject {
    /// A variable that closures share.
    fn __new__(class: Subclass<Self>, contents: Option<&Value>) -> Ref<Self> {
        class.make(Self(Slot::holding(contents.cloned())))
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let contents = match this.0.filled() {
            Some(value) => format!("{} object at {:#x}", value.type_name(), value.bits()),
            None => "empty".into(),
        };
        format!("<cell at {:#x}: {contents}>", this.address())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
    }

    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Lt, other)
    }

    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Le, other)
    }

    fn __gt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Gt, other)
    }

    fn __ge__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Ge, other)
    }

    /// The variable's value.
    #[getter]
    fn cell_contents(&self) -> PyResult {
        match self.0.filled() {
            Some(contents) => Ok(contents),
            None => raise!(ValueError, "Cell is empty"),
        }
    }

    #[setter]
    fn set_cell_contents(&self, contents: Option<&Value>) {
        self.0.set_or_clear(contents);
    }
}
