//! What caches and traces take for granted, and who must be told when it stops being so.
//!
//! Each thing that can be assumed has an [`Assumption`], which lists its dependents weakly. A change
//! revokes those and no others. Nobody passes a dependent around: whatever is asked inside
//! [`relying`] signs it up, so an answer cannot be used without the assumptions behind it.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::heap::{Global, Value};

/// Why an assumption has stopped holding.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    /// This name of a module or a class has another value.
    Reassigned(&'a Value),
    /// This name has appeared in a module or a class, or has left it.
    AddedOrRemoved(&'a Value),
    /// The entries of a namespace have moved.
    Growth,
    /// A class has other bases, has become abstract, or gives new instances more room.
    Class,
    /// An object has been given another `__class__`.
    ClassAssigned,
    /// A function has been given another `__code__`.
    Code,
    /// Code is running in a second namespace.
    Namespace,
    /// A property, or a class or static method, has been initialized again.
    Descriptor,
    /// A class, a namespace or a code object has been freed.
    Death,
    /// The program has its first finalizer.
    FirstFinalizer,
    /// Lists have begun to hold raw doubles, or that has been given up.
    ListStorage,
}

pub trait Dependent {
    /// It is called in the middle of the change, so it must drop no value.
    fn revoke(&self, change: Change);
}

/// How much a dependent loses by being revoked, and so how exactly it is worth tracking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    /// A cache, which any change to a class may reset. It reads numbers and other plain data afresh.
    Coarse,
    /// A trace, which relies on single names.
    Fine,
}

static GRAIN: Global<Cell<Option<Grain>>> = Global::new(Cell::new(None));
static RELYING: Global<RefCell<Option<Weak<dyn Dependent>>>> = Global::new(RefCell::new(None));

/// That of the dependent for which questions are being asked, if there is one.
#[inline(always)]
pub(crate) fn grain() -> Option<Grain> {
    GRAIN.get()
}

/// Makes `dependent` rely on every answer that `ask` gets. That must run no Python code.
pub fn relying<R>(
    dependent: &Rc<impl Dependent + 'static>,
    grain: Grain,
    ask: impl FnOnce() -> R,
) -> R {
    let dependent = Rc::downgrade(dependent);
    asking_for(Some(dependent), Some(grain), ask)
}

/// Does work inside [`relying`] that is no concern of that dependent's.
pub fn apart<R>(work: impl FnOnce() -> R) -> R {
    asking_for(None, None, work)
}

fn asking_for<R>(
    dependent: Option<Weak<dyn Dependent>>,
    grain: Option<Grain>,
    ask: impl FnOnce() -> R,
) -> R {
    let outer = RELYING.replace(dependent);
    let outer_grain = GRAIN.replace(grain);
    let answer = ask();
    GRAIN.set(outer_grain);
    RELYING.replace(outer);
    answer
}

/// Dropping it revokes it. Most have no dependents, and then take one word.
#[derive(Default)]
pub struct Assumption(Cell<Option<Box<Dependents>>>);

#[derive(Default)]
struct Dependents(Vec<Weak<dyn Dependent>>);

impl Dependents {
    fn add(&mut self, dependent: &Weak<dyn Dependent>) {
        let mut latest = self.0.iter().rev().take(4);
        if latest.any(|known| known.ptr_eq(dependent)) {
            return;
        }
        // The list is about to grow, so pruning adds little to each insertion.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|known| known.strong_count() > 0);
            self.0.sort_unstable_by_key(|known| known.as_ptr().addr());
            self.0.dedup_by(|a, b| a.ptr_eq(b));
            self.0.reserve_exact(self.0.len() + 1);
        }
        self.0.push(dependent.clone());
    }
}

impl Assumption {
    pub const fn new() -> Self {
        Self(Cell::new(None))
    }

    /// Signs up the dependent that is asking, if one is.
    pub fn rely(&self) {
        if let Some(dependent) = &*RELYING.borrow() {
            let mut dependents = self.0.take().unwrap_or_default();
            dependents.add(dependent);
            self.0.set(Some(dependents));
        }
    }

    pub fn is_relied_on(&self) -> bool {
        let Some(mut dependents) = self.0.take() else {
            return false;
        };
        while dependents
            .0
            .pop_if(|last| last.strong_count() == 0)
            .is_some()
        {}
        let has_any = !dependents.0.is_empty();
        self.0.set(has_any.then_some(dependents));
        has_any
    }

    /// Moves the dependents out, to be revoked once nothing is borrowed.
    pub(super) fn take(&self) -> Self {
        Self(Cell::new(self.0.take()))
    }

    /// Tells each dependent, and forgets it.
    #[inline]
    pub fn revoke(&self, change: Change) {
        if let Some(dependents) = self.0.take() {
            for dependent in dependents.0.iter().filter_map(Weak::upgrade) {
                dependent.revoke(change);
            }
        }
    }
}

impl Drop for Assumption {
    fn drop(&mut self) {
        self.revoke(Change::Death);
    }
}

/// Something that happens once in a process at most. Until then, compiled code does not allow for it.
#[derive(Default)]
pub struct Latch {
    is_set: Cell<bool>,
    stays_unset: Assumption,
}

impl Latch {
    pub const fn new() -> Self {
        Self {
            is_set: Cell::new(false),
            stays_unset: Assumption::new(),
        }
    }

    pub fn is_set(&self) -> bool {
        if !self.is_set.get() {
            self.stays_unset.rely();
        }
        self.is_set.get()
    }

    pub fn set(&self, change: Change) {
        self.is_set.set(true);
        self.stays_unset.revoke(change);
    }
}
