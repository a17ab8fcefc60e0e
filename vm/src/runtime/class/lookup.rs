//! Finding an attribute along a class's bases, with one cache for all classes.
//!
//! The cache is keyed by a class's version. Taking one makes the class a dependent of every dict in its
//! order, and a change to any of them outdates it.

#![expect(unsafe_code, reason = "the cache points into the dicts of classes")]

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Class, Traits};
use crate::heap::{Global, Link, Obj, Ref, Slot, Value};
use crate::runtime::assumption::{self, Change, Dependent, Grain};
use crate::runtime::memo::Memo;
use crate::runtime::watch::{Binding, WatchedSlot};
use crate::runtime::{Shape, Thread};
use crate::seams::representations::Name;

#[derive(Clone, Copy)]
struct Lookup {
    version: u64,
    name: usize,
    slot: Option<NonNull<Slot>>,
}

impl Lookup {
    const UNUSED: Self = Self {
        version: 0,
        name: 0,
        slot: None,
    };
}

static LOOKUPS: Global<Memo<Lookup, 16384>> =
    Global::new(Memo::new([const { Cell::new(Lookup::UNUSED) }; _]));

/// Call when names have been freed, since others will get their addresses.
pub(crate) fn forget_lookups() {
    LOOKUPS.reset(Lookup::UNUSED);
}

impl Dependent for Link<Class> {
    fn revoke(&self, change: Change) {
        if let Some(class) = self.get() {
            class.outdate(change);
        }
    }
}

/// Versions.
impl Class {
    pub(super) fn outdate(&self, change: Change) {
        if self.version.replace(0) != 0 {
            self.traits.set(Traits::empty());
            self.family.withdraw_tags();
            self.unchanged.revoke(change);
        }
    }

    /// Call before caching anything that [`Self::outdate`] forgets.
    pub(super) fn take_version(&self, thread: &Thread) {
        static COUNT: Global<Cell<u64>> = Global::new(Cell::new(0));

        if self.version.get() != 0 {
            return;
        }
        assumption::relying(self.link(), Grain::Coarse, || {
            for class in self.mro() {
                class.dict().watcher(thread).rely_on_contents();
            }
        });
        COUNT.update(|count| count + 1);
        self.version.set(COUNT.get());
    }

    /// Gives a tag for one of its shapes, and an answer that holds for as long as the shape has that tag.
    pub(crate) fn asking_about<R>(
        thread: &Thread,
        shape: &Shape,
        ask: impl FnOnce() -> R,
    ) -> (u64, R) {
        let class = shape.class();
        class.take_version(thread);
        let tag = shape.tag();
        (tag, assumption::relying(class.link(), Grain::Coarse, ask))
    }

    #[inline]
    pub fn rely_on_structure(&self) {
        if assumption::grain().is_some() {
            self.structure.rely();
        }
    }

    /// Makes a cache rely on this version.
    pub(super) fn rely_on_version(&self, thread: &Thread) {
        self.take_version(thread);
        self.unchanged.rely();
    }
}

impl Class {
    /// Relies on nothing.
    #[inline(always)]
    pub(super) fn find<'a>(&'a self, thread: &'a Thread, name: Name) -> Option<&'a Slot> {
        let lookup = LOOKUPS.get(self.cache_key(name));
        let slot = if lookup.version == self.version.get() && lookup.name == name.address() {
            lookup.slot
        } else {
            self.fill_cache(thread, name)
        };
        // SAFETY: a dict outdates the class before an entry moves or goes, which takes the thread.
        slot.map(|slot| unsafe { slot.as_ref() })
    }

    #[inline(always)]
    fn cache_key(&self, name: Name) -> u64 {
        self.version.get() << 20 ^ name.address() as u64
    }

    #[cold]
    fn fill_cache(&self, thread: &Thread, name: Name) -> Option<NonNull<Slot>> {
        self.take_version(thread);
        let is_sought =
            |known: &Lookup| known.version == self.version.get() && known.name == name.address();
        if let Some(known) = LOOKUPS.recall(self.cache_key(name), is_sought) {
            return known.slot;
        }
        let lookup = Lookup {
            version: self.version.get(),
            name: name.address(),
            slot: find_among(thread, self.mro(), name).map(NonNull::from),
        };
        LOOKUPS.set(self.cache_key(name), lookup, |old| old.name != 0);
        lookup.slot
    }

    /// The attribute of this class or of the first base that has it. No descriptor is applied.
    #[inline(always)]
    pub fn lookup(&self, thread: &Thread, name: Name) -> Option<Value> {
        if assumption::grain().is_some() {
            self.rely_on(thread, name);
        }
        self.find(thread, name).map(Slot::get)
    }

    #[cold]
    #[inline(never)]
    fn rely_on(&self, thread: &Thread, name: Name) {
        self.watch(thread, name);
    }

    /// Whether [`Self::lookup`] would find the attribute.
    #[inline]
    pub fn defines(&self, thread: &Thread, name: Name) -> bool {
        self.lookup(thread, name).is_some()
    }

    /// Whether [`Self::lookup`] would find the built-in `base`'s own method.
    #[inline]
    pub fn inherits(&self, thread: &Thread, name: Name, base: &Obj<Self>) -> bool {
        let method = self.lookup(thread, name);
        method.is_some_and(|method| method.is_native_of(base, name))
    }

    /// How the attribute stands, for the dependent that is asking.
    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        match assumption::grain() {
            Some(Grain::Fine) => return self.watch_from(thread, 0, name),
            Some(Grain::Coarse) => self.rely_on_version(thread),
            None => {}
        }
        binding_of(self.find(thread, name))
    }

    /// As [`Self::watch`], from this position of the order on.
    pub fn watch_from(&self, thread: &Thread, start: usize, name: Name) -> Binding {
        let classes = &self.mro()[start..];
        if assumption::grain() != Some(Grain::Fine) {
            self.rely_on_version(thread);
            return binding_of(find_among(thread, classes, name));
        }
        self.structure.rely();
        let mut bindings = classes.iter().map(|class| class.watch_own(thread, name));
        let found = bindings.find(|binding| !matches!(binding, Binding::Absent));
        found.unwrap_or(Binding::Absent)
    }

    /// A built-in class has many dependents and next to no changes, so one list serves all its names.
    fn watch_own(&self, thread: &Thread, name: Name) -> Binding {
        if self.is_built_in && self.is_sealed.get() {
            self.rely_on_version(thread);
            return binding_of(self.dict().slot_of(thread, name));
        }
        self.dict().watch(thread, name)
    }

    /// The attribute, if the dependent that is asking may take it to stay as it is.
    #[inline]
    pub fn constant(&self, thread: &Thread, name: Name) -> Option<Value> {
        if assumption::grain().is_none() {
            return self.find(thread, name).map(Slot::get);
        }
        match self.watch(thread, name) {
            Binding::Constant(slot) => Some(slot.get()),
            _ => None,
        }
    }

    /// Whether the class has no such attribute, and may be taken to get none.
    #[inline]
    pub fn surely_lacks(&self, thread: &Thread, name: Name) -> bool {
        if assumption::grain().is_none() {
            return self.find(thread, name).is_none();
        }
        matches!(self.watch(thread, name), Binding::Absent)
    }

    /// Whether the method is the built-in `base`'s own, and may be taken to stay so.
    #[inline]
    pub fn surely_inherits(&self, thread: &Thread, name: Name, base: &Obj<Self>) -> bool {
        let method = self.constant(thread, name);
        method.is_some_and(|method| method.is_native_of(base, name))
    }
}

fn find_among<'a>(thread: &'a Thread, classes: &'a [Ref<Class>], name: Name) -> Option<&'a Slot> {
    classes
        .iter()
        .find_map(|class| class.dict().slot_of(thread, name))
}

fn binding_of(slot: Option<&Slot>) -> Binding {
    slot.map_or(Binding::Absent, |slot| {
        Binding::Constant(WatchedSlot::of(slot))
    })
}
