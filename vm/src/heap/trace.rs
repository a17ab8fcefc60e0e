//! How the collector finds the references that an object owns.

use crate::{Payload, Ref, Slot, Value};

pub type Visit<'a> = &'a mut dyn FnMut(&Value);

/// Visiting a reference that is not owned, or one twice, would free a live object, so payloads get
/// this from [`class!`](crate::class), which lists fields. Leaving one out only leaks cycles.
pub trait Trace {
    fn trace(&self, visit: Visit);
}

impl Trace for Value {
    fn trace(&self, visit: Visit) {
        visit(self);
    }
}

impl Trace for Slot {
    fn trace(&self, visit: Visit) {
        visit(&self.peek());
    }
}

impl<T: Payload> Trace for Ref<T> {
    fn trace(&self, visit: Visit) {
        visit(self.as_value());
    }
}

impl<T: Trace> Trace for Option<T> {
    fn trace(&self, visit: Visit) {
        self.iter().for_each(|inner| inner.trace(visit));
    }
}

impl<T: Trace> Trace for std::cell::OnceCell<T> {
    fn trace(&self, visit: Visit) {
        self.get().into_iter().for_each(|inner| inner.trace(visit));
    }
}

impl<T: Trace> Trace for std::collections::VecDeque<T> {
    fn trace(&self, visit: Visit) {
        self.iter().for_each(|item| item.trace(visit));
    }
}

impl<T: Trace> Trace for Vec<T> {
    fn trace(&self, visit: Visit) {
        self.iter().for_each(|item| item.trace(visit));
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, visit: Visit) {
        self.0.trace(visit);
        self.1.trace(visit);
    }
}

/// Contents that are in use are left out, which makes them roots.
impl<T: Trace> Trace for std::cell::RefCell<T> {
    fn trace(&self, visit: Visit) {
        self.try_borrow()
            .into_iter()
            .for_each(|inner| inner.trace(visit));
    }
}
