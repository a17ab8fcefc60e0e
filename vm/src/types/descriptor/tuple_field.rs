//! The descriptor for a named item of a tuple.

use crate::prelude::*;
use crate::runtime::ClassRef;

pub struct TupleField {
    pub index: usize,
    pub doc: Slot,
}

class!(TupleField, "collections._tuplegetter", [doc], natives: &[TupleField::NATIVES]);

#[natives]
impl TupleField {
    fn __new__(class: Subclass<Self>, index: i64, doc: &Value) -> Ref<Self> {
        class.make(Self {
            index: index as usize,
            doc: Slot::new(doc.clone()),
        })
    }

    #[leaf]
    pub(crate) fn __get__(this: &Obj<Self>, object: &Value, _class: Option<&Value>) -> PyResult {
        let Some(tuple) = object.downcast::<Tuple>() else {
            if object.is_none() {
                return Ok(this.into());
            }
            raise!(
                TypeError,
                "descriptor for index '{}' for tuple subclasses doesn't apply to a '{}' object",
                this.index,
                object.type_name()
            );
        };
        let item = tuple.get(this.index).cloned();
        item.ok_or_else(|| Exc::IndexError.error("tuple index out of range"))
    }

    fn __set__(&self, _object: &Value, _value: &Value) -> PyResult<()> {
        raise!(AttributeError, "can't set attribute")
    }

    fn __delete__(&self, _object: &Value) -> PyResult<()> {
        raise!(AttributeError, "can't delete attribute")
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: &Value) {
        self.doc.set(doc.clone());
    }

    fn __reduce__(&self) -> (ClassRef, (usize, Value)) {
        (Self::class(), (self.index, self.doc.get()))
    }
}
