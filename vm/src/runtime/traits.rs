//! The questions that most operations ask of a class first, answered once for each epoch.

use super::shapes;
use crate::interp::plan::constant;
use crate::prelude::*;
use crate::runtime::watch::EPOCH;

bitflags::bitflags! {
    /// Each is set only if it surely holds.
    #[derive(Clone, Copy, Default)]
    pub struct Traits: u8 {
        /// `__getattribute__` is `object`'s.
        const GETS_PLAINLY = 1;
        const ALWAYS_TRUE = 2;
        const HASHES_BY_IDENTITY = 4;
        /// It hashes as the number, string or tuple that it derives from.
        const HASHES_AS_CORE = 8;
        /// It has no `__get__`.
        const NO_DESCRIPTOR = 16;
        /// `__eq__` and `__ne__` are `object`'s.
        const EQUALS_BY_IDENTITY = 32;
        /// It compares as the number, string, tuple or list that it derives from.
        const COMPARES_AS_CORE = 64;
        const GETS_AND_SETS = 128;
    }
}

impl Class {
    #[inline(always)]
    pub fn has(&self, thread: &Thread, wanted: Traits) -> bool {
        if self.traits.get().0 != EPOCH.get() {
            self.find_traits(thread);
        }
        self.traits.get().1.contains(wanted)
    }

    /// As `has`, but only if that has been asked in this epoch.
    #[inline(always)]
    pub(crate) fn is_known_to_have(&self, wanted: Traits) -> bool {
        self.traits.get().0 == EPOCH.get() && self.traits.get().1.contains(wanted)
    }

    #[cold]
    fn find_traits(&self, thread: &Thread) {
        let lacks = |name| matches!(constant(thread, self, name), Some(None));
        let inherits = |name, base| {
            constant(thread, self, name)
                .flatten()
                .is_some_and(|it| protocol::is_native_of(&it, base))
        };
        let comparisons = || {
            [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le]
                .into_iter()
                .flat_map(protocol::comparison_names)
        };
        let mut traits = Traits::empty();
        traits.set(
            Traits::GETS_PLAINLY,
            inherits(intern!("__getattribute__"), Object::class()),
        );
        traits.set(
            Traits::ALWAYS_TRUE,
            lacks(intern!("__bool__")) && lacks(intern!("__len__")),
        );
        traits.set(
            Traits::HASHES_BY_IDENTITY,
            inherits(intern!("__hash__"), Object::class()),
        );
        traits.set(
            Traits::EQUALS_BY_IDENTITY,
            inherits(intern!("__eq__"), Object::class())
                && inherits(intern!("__ne__"), Object::class()),
        );
        let core = self.layout.class();
        let is_core = (shapes::INT..=shapes::LIST).contains(&self.layout.shape);
        traits.set(
            Traits::COMPARES_AS_CORE,
            is_core && comparisons().all(|name| inherits(name, core)),
        );
        let has = |name| matches!(constant(thread, self, name), Some(Some(_)));
        traits.set(
            Traits::GETS_AND_SETS,
            has(intern!("__get__")) && has(intern!("__set__")),
        );
        traits.set(Traits::NO_DESCRIPTOR, lacks(intern!("__get__")));
        traits.set(
            Traits::HASHES_AS_CORE,
            is_core && inherits(intern!("__hash__"), core),
        );
        self.traits.set((EPOCH.get(), traits));
    }
}
