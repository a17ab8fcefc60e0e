//! Weak links for the runtime's own use. Unlike weak references, they are no objects.

use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;
use std::rc::Rc;

use super::{Obj, Payload, Ref};

/// Leads to an object for as long as that lives.
pub struct Link<T>(Cell<Option<NonNull<Obj<T>>>>);

/// The first field of a payload that can be linked to. Being first, it cuts the link before
/// anything else is dropped.
pub struct Anchor<T>(OnceCell<Rc<Link<T>>>);

impl<T: Payload> Link<T> {
    pub fn get(&self) -> Option<Ref<T>> {
        // SAFETY: the object's anchor empties the link before the object is freed.
        let object = unsafe { self.0.get()?.as_ref() };
        let is_dying = object.view().reference_count() == Some(0);
        (!is_dying).then(|| object.to_ref())
    }

    pub fn is_cut(&self) -> bool {
        self.0.get().is_none()
    }
}

impl<T: Payload> Anchor<T> {
    /// Panics unless this is a field of `owner`, which therefore drops it.
    pub fn link(&self, owner: &Obj<T>) -> &Rc<Link<T>> {
        self.0.get_or_init(|| {
            let offset = std::ptr::from_ref(self)
                .addr()
                .wrapping_sub(owner.address());
            assert!(offset < size_of::<Obj<T>>());
            Rc::new(Link(Cell::new(Some(owner.into()))))
        })
    }
}

impl<T> Default for Anchor<T> {
    fn default() -> Self {
        Self(OnceCell::new())
    }
}

impl<T> Drop for Anchor<T> {
    fn drop(&mut self) {
        if let Some(link) = self.0.get() {
            link.0.set(None);
        }
    }
}
