//! Weak references. A side table finds those that refer to a dying object.

use std::cell::Cell;

use hashbrown::HashMap;

use super::release::FINALIZER_QUEUE;
use super::{Header, Late, Obj, Ref, Slot, Value, View};
use crate::seams::layout::{Class, Request, request};

pub struct WeakRef {
    /// The referent's address, or [`DEAD`].
    target: Cell<u64>,
    pub(crate) callback: Slot,
    /// The referent's hash, once it has been asked for.
    pub(crate) hash: Cell<Option<u64>>,
}

const DEAD: u64 = 0;

/// The addresses of the references to each object.
static TABLE: Late<HashMap<u64, Vec<u64>>> = Late::new();

/// # Safety
/// The address is from [`TABLE`], which a reference leaves before it is freed.
unsafe fn registered<'a>(address: u64) -> View<'a> {
    // SAFETY: the caller's promise.
    unsafe { Value::view(address) }
}

/// Clears the references to an object that is about to be freed, and queues their callbacks.
pub(super) fn clear(target: u64) {
    let addresses = TABLE.borrow_mut().remove(&target).unwrap_or_default();
    for address in addresses.into_iter().rev() {
        // SAFETY: it is from the table.
        let view = unsafe { registered(address) };
        let reference = view
            .downcast::<WeakRef>()
            .expect("the table has only these");
        reference.target.set(DEAD);
        let is_dying = view.reference_count() == Some(0);
        if !reference.callback.is_none() && !is_dying {
            FINALIZER_QUEUE.borrow_mut().push_back(reference.into());
            request(Request::FINALIZE);
        }
    }
}

impl WeakRef {
    /// An instance of `class`. `None` if the target's class allows no weak references.
    pub(crate) fn new(class: &Obj<Class>, target: &Value, callback: Value) -> Option<Ref<Self>> {
        if !target.class().allows_weak_references {
            return None;
        }
        target.class().watch_deaths();
        let payload = Self {
            target: Cell::new(target.bits()),
            callback: Slot::new(callback),
            hash: Cell::new(None),
        };
        let reference = Ref::of_class(class, payload);
        let mut table = TABLE.borrow_mut();
        let addresses = table.entry(target.bits()).or_default();
        addresses.push(reference.address() as u64);
        Some(reference)
    }

    /// The referent, while it lives.
    pub fn target(&self) -> Option<Value> {
        if self.target.get() == DEAD {
            return None;
        }
        // SAFETY: `clear` takes the address away before the object is freed.
        Some(Value::clone(&*unsafe { Value::view(self.target.get()) }))
    }

    /// All the references to an object, oldest first.
    pub fn references_to(target: &Value) -> Vec<Value> {
        let table = TABLE.borrow();
        let addresses = table.get(&target.bits()).into_iter().flatten();
        // SAFETY: they are from the table.
        let views = addresses.map(|&address| unsafe { registered(address) });
        views.map(|view| Value::clone(&view)).collect()
    }

    pub(super) fn unregister(&self) {
        let own = (std::ptr::from_ref(self) as usize - size_of::<Header>()) as u64;
        let target = self.target.replace(DEAD);
        if let Some(addresses) = TABLE.borrow_mut().get_mut(&target) {
            addresses.retain(|&address| address != own);
        }
    }
}

impl Drop for WeakRef {
    fn drop(&mut self) {
        self.unregister();
    }
}
