//! Finding an attribute along a class's bases, with one cache for all classes.

use std::cell::Cell;

use super::{Class, ClassRef};
use crate::heap::{Global, Value};
use crate::runtime::watch::{Binding, EPOCH};
use crate::runtime::{PyResult, Thread};
use crate::seams::representations::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    class: usize,
    name: usize,
    epoch: u64,
}

struct CachedLookup {
    key: Cell<Key>,
    binding: Cell<Binding>,
}

impl CachedLookup {
    const fn unused() -> Self {
        let key = Key {
            class: 0,
            name: 0,
            epoch: 0,
        };
        Self {
            key: Cell::new(key),
            binding: Cell::new(Binding::Absent),
        }
    }
}

static LOOKUPS: Global<[CachedLookup; 2048]> = Global::new([const { CachedLookup::unused() }; _]);

impl Class {
    /// The attribute of this class or of the first base that has it. No descriptor is applied.
    #[inline(always)]
    pub fn lookup(&self, thread: &Thread, name: Name) -> Option<Value> {
        match self.watch(thread, name) {
            Binding::Constant(slot) | Binding::Variable(slot) => Some(slot.get()),
            Binding::Absent => None,
            Binding::Unstable => self.search(thread, name),
        }
    }

    /// Whether [`Self::lookup`] would find the attribute.
    #[inline]
    pub fn defines(&self, thread: &Thread, name: Name) -> bool {
        self.lookup(thread, name).is_some()
    }

    #[cold]
    fn search(&self, thread: &Thread, name: Name) -> Option<Value> {
        let mut classes = self.mro().iter();
        classes.find_map(|class| class.dict().get_str(thread, name))
    }

    /// How the attribute stands until the next invalidation.
    #[inline(always)]
    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        let key = Key {
            class: std::ptr::from_ref(self) as usize,
            name: name.address(),
            epoch: EPOCH.get(),
        };
        // The divisions drop the low bits, in which the addresses of cells hardly differ.
        let cached = &LOOKUPS[(key.class / 64 + key.name / 8 * 31) % LOOKUPS.len()];
        if cached.key.get() != key {
            self.fill_cache(thread, name, cached, key);
        }
        cached.binding.get()
    }

    #[cold]
    fn fill_cache(&self, thread: &Thread, name: Name, cached: &CachedLookup, key: Key) {
        let binding = Self::watch_among(thread, self.mro(), name);
        cached.binding.set(binding);
        cached.key.set(key);
    }

    /// As [`Self::watch`], along these classes alone.
    pub fn watch_among(thread: &Thread, classes: &[ClassRef], name: Name) -> Binding {
        for class in classes {
            let binding = if class.is_built_in {
                class.dict().watch_whole(thread, name)
            } else {
                class.dict().watch(thread, name)
            };
            if !matches!(binding, Binding::Absent) {
                return binding;
            }
        }
        Binding::Absent
    }

    /// The attribute, if it stays as it is until the next invalidation.
    #[inline]
    pub fn constant(&self, thread: &Thread, name: Name) -> Option<Value> {
        match self.watch(thread, name) {
            Binding::Constant(slot) => Some(slot.get()),
            _ => None,
        }
    }

    /// Whether the class has no such attribute, and gets none before the next invalidation.
    #[inline]
    pub fn surely_lacks(&self, thread: &Thread, name: Name) -> bool {
        matches!(self.watch(thread, name), Binding::Absent)
    }

    /// Whether the method is the built-in `base`'s own, and stays so until the next invalidation.
    #[inline]
    pub fn surely_inherits(&self, thread: &Thread, name: Name, base: ClassRef) -> bool {
        let method = self.constant(thread, name);
        method.is_some_and(|method| method.is_native_of(base))
    }

    /// The C3 order of everything that these bases inherit from.
    pub(crate) fn linearize(bases: &[ClassRef]) -> PyResult<Vec<ClassRef>> {
        if let [only] = bases {
            return Ok(only.mro().into());
        }
        let mut lists: Vec<&[ClassRef]> = bases.iter().map(|base| base.mro()).collect();
        lists.push(bases);

        let mut order = Vec::new();
        loop {
            lists.retain(|list| !list.is_empty());
            if lists.is_empty() {
                return Ok(order);
            }
            let is_ready = |head: &ClassRef| {
                let mut later = lists.iter().flat_map(|list| &list[1..]);
                !later.any(|class| class.is(head))
            };
            let Some(next) = lists.iter().map(|list| list[0]).find(is_ready) else {
                let names = distinct_head_names(&lists).join(", ");
                crate::raise!(
                    TypeError,
                    "Cannot create a consistent method resolution order (MRO) for bases {names}"
                );
            };
            order.push(next);
            for list in lists.iter_mut().filter(|list| list[0].is(next)) {
                *list = &list[1..];
            }
        }
    }
}

fn distinct_head_names(lists: &[&[ClassRef]]) -> Vec<String> {
    let mut heads: Vec<ClassRef> = Vec::new();
    for list in lists {
        if !heads.iter().any(|head| head.is(list[0])) {
            heads.push(list[0]);
        }
    }
    heads.iter().map(|head| head.name()).collect()
}
