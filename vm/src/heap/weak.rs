//! Weak references. A side table finds those that refer to a dying object.

use std::cell::Cell;

use hashbrown::HashMap;

use super::release::FINALIZER_QUEUE;

use crate::Late;
use crate::prelude::*;
use crate::runtime::poll::{self, Request};

pub struct WeakRef {
    /// The referent's address, or zero.
    target: Cell<u64>,
    pub(crate) callback: Slot,
    hash: Cell<Option<u64>>,
}

class!(WeakRef, "weakref.ReferenceType", [callback], natives: &[WeakRef::NATIVES, Generic::NATIVES], subclassable: true, weakly_referable: false);

/// The addresses of the references to each object.
static TABLE: Late<HashMap<u64, Vec<usize>>> = Late::new();

/// Clears the references to an object that is about to be freed, and queues their callbacks.
pub(super) fn clear(target: u64) {
    for address in TABLE
        .borrow_mut()
        .remove(&target)
        .into_iter()
        .flatten()
        .rev()
    {
        // SAFETY: a reference leaves the table before it is freed.
        let (reference, count) = unsafe {
            (
                &*(address as *const Obj<WeakRef>),
                (*(address as *const crate::heap::Header)).count.get(),
            )
        };
        reference.target.set(0);
        if !reference.callback.peek().is_none() && count > 0 {
            FINALIZER_QUEUE.borrow_mut().push_back(reference.into());
            poll::request(Request::FINALIZE);
        }
    }
}

impl WeakRef {
    pub(super) fn unregister(&self) {
        let own = std::ptr::from_ref(self) as usize - size_of::<crate::heap::Header>();
        TABLE
            .borrow_mut()
            .get_mut(&self.target.replace(0))
            .into_iter()
            .for_each(|references| references.retain(|&address| address != own));
    }
}

impl Drop for WeakRef {
    fn drop(&mut self) {
        self.unregister();
    }
}

#[natives]
impl WeakRef {
    fn __new__(
        class: Subclass<Self>,
        target: &Value,
        callback: Option<&Value>,
        _keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        let is_plain = |callback: &Value| callback.is_none();
        let shareable = |known: &Value| {
            known
                .to_ref::<Self>()
                .filter(|other| known.class().is_built_in && is_plain(&other.callback.peek()))
        };
        if class.is_exact()
            && callback.is_none_or(is_plain)
            && let Some(shared) = Self::references_to(target).iter().find_map(shareable)
        {
            return Ok(shared);
        } else if !target.class().allows_weak_references {
            raise!(
                TypeError,
                "cannot create weak reference to '{}' object",
                target.type_name()
            );
        }
        target.class().watch_deaths();
        let reference = class.make(Self {
            target: Cell::new(target.bits()),
            callback: Slot::new(callback.cloned()),
            hash: Cell::new(None),
        });
        TABLE
            .borrow_mut()
            .entry(target.bits())
            .or_default()
            .push(reference.address());
        Ok(reference)
    }

    #[getter]
    fn __callback__(&self) -> Value {
        self.callback.get()
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let state = this
            .__call__()
            .map(|target| format!("to '{}' at {:#x}", target.type_name(), target.bits()));
        format!(
            "<weakref at {:#x}; {}>",
            this.address(),
            state.as_deref().unwrap_or("dead")
        )
    }

    #[staticmethod]
    #[name = "_references_to"]
    pub fn references_to(target: &Value) -> Vec<Value> {
        // SAFETY: a reference leaves the table before it is freed.
        TABLE
            .borrow()
            .get(&target.bits())
            .into_iter()
            .flatten()
            .map(|&address| Value::clone(&*unsafe { Value::view(address as u64) }))
            .collect()
    }

    fn __init__(&self, _target: &Value, _callback: Option<&Value>) {}

    #[leaf]
    pub fn __call__(&self) -> Option<Value> {
        // SAFETY: `clear` zeroes the address before the object is freed.
        (self.target.get() != 0).then(|| Value::clone(&*unsafe { Value::view(self.target.get()) }))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        let hash = self
            .hash
            .get()
            .map(Ok)
            .or_else(|| Some(protocol::hash(thread, &self.__call__()?)))
            .ok_or_else(|| Exc::TypeError.error("weak object has gone away"))??;
        self.hash.set(Some(hash));
        Ok(hash as i64)
    }

    fn __eq__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        this.__call__()
            .zip(other.__call__())
            .map_or(Ok(other.is(this).into()), |(a, b)| {
                protocol::compare(thread, CompareOp::Eq, &a, &b)
            })
    }
}
