//! The questions that most operations ask of a class first, answered once for each epoch.

use super::Class;
use crate::heap::Payload;
use crate::intern;
use crate::runtime::watch::EPOCH;
use crate::runtime::{Thread, shapes};
use crate::seams::representations::Object;

bitflags::bitflags! {
    /// Each is set only if it surely holds.
    #[derive(Clone, Copy, Default)]
    pub struct Traits: u8 {
        /// `__getattribute__` is `object`'s.
        const GETS_PLAINLY = 1 << 0;
        /// It has neither `__bool__` nor `__len__`.
        const ALWAYS_TRUE = 1 << 1;
        const HASHES_BY_IDENTITY = 1 << 2;
        /// It hashes as the number, string or tuple that it derives from.
        const HASHES_AS_CORE = 1 << 3;
        /// It has no `__get__`.
        const NO_DESCRIPTOR = 1 << 4;
        /// `__eq__` and `__ne__` are `object`'s.
        const EQUALS_BY_IDENTITY = 1 << 5;
        /// It compares as the number, string, tuple or list that it derives from.
        const COMPARES_AS_CORE = 1 << 6;
        /// It has both `__get__` and `__set__`.
        const GETS_AND_SETS = 1 << 7;
    }
}

impl Class {
    #[inline(always)]
    pub fn has(&self, thread: &Thread, wanted: Traits) -> bool {
        let (epoch, traits) = self.traits.get();
        if epoch == EPOCH.get() {
            traits.contains(wanted)
        } else {
            self.find_traits(thread).contains(wanted)
        }
    }

    /// As `has`, but only if that has been asked in this epoch.
    #[inline(always)]
    pub(crate) fn is_known_to_have(&self, wanted: Traits) -> bool {
        let (epoch, traits) = self.traits.get();
        epoch == EPOCH.get() && traits.contains(wanted)
    }

    #[cold]
    fn find_traits(&self, thread: &Thread) -> Traits {
        let has = |name| self.constant(thread, name).is_some();
        let lacks = |name| self.surely_lacks(thread, name);
        let is_objects = |name| self.surely_inherits(thread, name, Object::class());
        let is_cores = |name| {
            shapes::is_core(self.layout.shape)
                && self.surely_inherits(thread, name, self.layout.class())
        };
        let comparisons = [
            intern!("__eq__"),
            intern!("__ne__"),
            intern!("__lt__"),
            intern!("__le__"),
            intern!("__gt__"),
            intern!("__ge__"),
        ];

        let gets_plainly = is_objects(intern!("__getattribute__"));
        let is_always_true = lacks(intern!("__bool__")) && lacks(intern!("__len__"));
        let equals_by_identity = is_objects(intern!("__eq__")) && is_objects(intern!("__ne__"));
        let compares_as_core = comparisons.into_iter().all(is_cores);
        let gets_and_sets = has(intern!("__get__")) && has(intern!("__set__"));

        let mut traits = Traits::empty();
        traits.set(Traits::GETS_PLAINLY, gets_plainly);
        traits.set(Traits::ALWAYS_TRUE, is_always_true);
        traits.set(Traits::HASHES_BY_IDENTITY, is_objects(intern!("__hash__")));
        traits.set(Traits::HASHES_AS_CORE, is_cores(intern!("__hash__")));
        traits.set(Traits::NO_DESCRIPTOR, lacks(intern!("__get__")));
        traits.set(Traits::EQUALS_BY_IDENTITY, equals_by_identity);
        traits.set(Traits::COMPARES_AS_CORE, compares_as_core);
        traits.set(Traits::GETS_AND_SETS, gets_and_sets);
        self.traits.set((EPOCH.get(), traits));
        traits
    }
}
