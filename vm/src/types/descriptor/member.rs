//! The descriptor of an attribute word, which `__slots__` or a built-in class declares.

use super::check_owner;
use crate::prelude::*;

pub struct Member {
    pub owner: Ref<Class>,
    pub name: OwnedName,
    pub index: usize,
}

class!(Member, "member_descriptor", [owner, name], natives: &[Member::NATIVES]);

impl Member {
    fn slot<'a>(&self, object: &'a Value) -> PyResult<&'a Slot> {
        check_owner(&self.name, &self.owner, object)?;
        Ok(&object.attribute_slots()[self.index])
    }

    /// The attributes of a record are as fixed as its items.
    pub(crate) fn is_read_only(&self) -> bool {
        !self.owner.fields.is_empty()
    }

    fn writable_slot<'a>(&self, object: &'a Value) -> PyResult<&'a Slot> {
        if self.is_read_only() {
            raise!(AttributeError, "readonly attribute");
        }
        self.slot(object)
    }
}

#[natives]
impl Member {
    #[leaf]
    fn __get__(
        thread: &Thread,
        this: &Obj<Self>,
        object: &Value,
        _class: Option<&Value>,
    ) -> PyResult {
        if object.is_none() {
            return Ok(this.into());
        }
        match this.slot(object)?.filled() {
            Some(value) => Ok(value),
            None if this.owner.is_built_in => Ok(Value::NONE),
            None => {
                let class = object.class().name_for_message(thread);
                raise!(
                    AttributeError,
                    "'{class}' object has no attribute '{}'",
                    this.name
                )
            }
        }
    }

    #[leaf]
    fn __set__(&self, object: &Value, value: &Value) -> PyResult<()> {
        self.writable_slot(object)?.set(value.clone());
        Ok(())
    }

    fn __delete__(&self, object: &Value) -> PyResult<()> {
        let old = self.writable_slot(object)?.take();
        if old.is_empty() && !self.owner.is_built_in {
            return Err(Exc::AttributeError.error(self.name.clone()));
        }
        Ok(())
    }

    fn __reduce__(&self, thread: &Thread) -> Value {
        (
            builtin(thread, "getattr"),
            (self.owner.clone(), self.name.clone()),
        )
            .into()
    }

    fn __repr__(&self) -> TextBuf {
        let class = self.owner.display_name();
        text!("<member '{}' of '{class}' objects>", self.name)
    }

    #[getter]
    fn __name__(&self) -> OwnedName {
        self.name.clone()
    }

    #[getter]
    fn __qualname__(&self) -> TextBuf {
        text!("{}.{}", self.owner.qualname(), self.name)
    }

    #[getter]
    fn __objclass__(&self) -> Ref<Class> {
        self.owner.clone()
    }
}
