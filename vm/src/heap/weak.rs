//! Weak references. Those to one object are chained, and a side table finds the chain as it dies.

use std::cell::Cell;
use std::ptr::NonNull;

use hashbrown::HashMap;

use super::release::FINALIZER_QUEUE;
use super::{Late, Obj, Payload, Ref, Slot, Value};
use crate::seams::layout::{Class, Request, request};

pub struct WeakRef {
    /// The referent's address, or [`DEAD`].
    target: Cell<u64>,
    previous: Cell<Option<Member>>,
    next: Cell<Option<Member>>,
    pub(crate) callback: Slot,
    /// The referent's hash, once it has been asked for.
    pub(crate) hash: Cell<Option<u64>>,
}

const DEAD: u64 = 0;

/// A reference that is in a chain, which it leaves before it is freed.
#[derive(Clone, Copy)]
struct Member(NonNull<Obj<WeakRef>>);

impl Member {
    fn get<'a>(self) -> &'a Obj<WeakRef> {
        // SAFETY: it is in a chain, and callers drop no value while they use it.
        unsafe { self.0.as_ref() }
    }

    /// Its count is zero while its release is postponed.
    fn if_alive(self) -> Option<Ref<WeakRef>> {
        let is_dying = self.get().view().reference_count() == Some(0);
        (!is_dying).then(|| self.get().to_ref())
    }
}

/// The plain reference is first, if there is one. The others follow from the newest to the oldest.
static CHAINS: Late<HashMap<u64, Member>> = Late::new();

fn chain_from(first: Option<Member>) -> impl Iterator<Item = Member> {
    std::iter::successors(first, |member| member.get().next.get())
}

/// Clears the references to an object that is about to be freed, and queues their callbacks.
pub(super) fn clear(target: u64) {
    let first = CHAINS.borrow_mut().remove(&target);
    for member in chain_from(first) {
        member.get().target.set(DEAD);
        if !member.get().callback.is_none()
            && let Some(reference) = member.if_alive()
        {
            FINALIZER_QUEUE.borrow_mut().push_back(reference.into());
            request(Request::FINALIZE);
        }
    }
    if first.is_some() {
        CLEARINGS.update(|count| count + 1);
    }
}

static CLEARINGS: super::Global<Cell<u64>> = super::Global::new(Cell::new(0));

fn is_plain(reference: &Obj<WeakRef>) -> bool {
    reference.callback.is_none() && reference.view().class().is(WeakRef::class())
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
            previous: Cell::new(None),
            next: Cell::new(None),
            callback: Slot::new(callback),
            hash: Cell::new(None),
        };
        let reference = Ref::of_class(class, payload);
        let member = Member(NonNull::from(&*reference));

        let mut chains = CHAINS.borrow_mut();
        let first = chains.get(&target.bits()).copied();
        let next = match first.filter(|first| is_plain(first.get()) && !is_plain(&reference)) {
            Some(plain) => {
                reference.previous.set(Some(plain));
                plain.get().next.replace(Some(member))
            }
            None => chains.insert(target.bits(), member),
        };
        if let Some(next) = next {
            next.get().previous.set(Some(member));
        }
        reference.next.set(next);
        Some(reference)
    }

    /// The reference to an object that has no callback, and is of no subclass.
    pub(crate) fn plain_reference_to(target: &Value) -> Option<Ref<Self>> {
        let first = *CHAINS.borrow().get(&target.bits())?;
        first.if_alive().filter(|first| is_plain(first))
    }

    /// How many objects have died that had weak references.
    pub fn clearings() -> u64 {
        CLEARINGS.get()
    }

    /// The referent, while it lives.
    pub fn target(&self) -> Option<Value> {
        if self.target.get() == DEAD {
            return None;
        }
        // SAFETY: `clear` takes the address away before the object is freed.
        Some(Value::clone(&*unsafe { Value::view(self.target.get()) }))
    }

    /// All the references to an object: the plain one, and then from the newest to the oldest.
    pub fn references_to(target: &Value) -> Vec<Value> {
        let first = CHAINS.borrow().get(&target.bits()).copied();
        let living = chain_from(first).filter_map(Member::if_alive);
        living.map(Value::from).collect()
    }

    pub(super) fn unregister(&self) {
        let target = self.target.replace(DEAD);
        if target == DEAD {
            return;
        }
        if let Some(next) = self.next.get() {
            next.get().previous.set(self.previous.get());
        }
        match (self.previous.get(), self.next.get()) {
            (Some(previous), next) => previous.get().next.set(next),
            (None, Some(next)) => drop(CHAINS.borrow_mut().insert(target, next)),
            (None, None) => drop(CHAINS.borrow_mut().remove(&target)),
        }
    }
}

impl Drop for WeakRef {
    fn drop(&mut self) {
        self.unregister();
    }
}
