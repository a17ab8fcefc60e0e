//! The questions that most operations ask of a class first, answered once for each of its versions.

use minipy_compiler::bytecode::BinaryOp;

use super::Class;
use crate::heap::{Obj, Payload, Slot};
use crate::intern;
use crate::runtime::assumption::{self, Grain};
use crate::runtime::{Thread, operator_names, shapes};
use crate::seams::representations::{GetSet, Name, Native, Object};

bitflags::bitflags! {
    /// Each is set only if it surely holds.
    #[derive(Clone, Copy, Default)]
    pub struct Traits: u32 {
        /// The others have been worked out.
        const KNOWN = 1 << 0;
        /// `__getattribute__` is `object`'s.
        const GETS_PLAINLY = 1 << 1;
        /// It has neither `__bool__` nor `__len__`.
        const ALWAYS_TRUE = 1 << 2;
        const HASHES_BY_IDENTITY = 1 << 3;
        /// It hashes as the number, string or tuple that it derives from.
        const HASHES_AS_CORE = 1 << 4;
        /// It has no `__get__`.
        const NO_DESCRIPTOR = 1 << 5;
        /// `__eq__` and `__ne__` are `object`'s.
        const EQUALS_BY_IDENTITY = 1 << 6;
        /// It compares as the number, string, tuple or list that it derives from.
        const COMPARES_AS_CORE = 1 << 7;
        /// It has both `__get__` and `__set__`.
        const GETS_AND_SETS = 1 << 8;
        /// `__new__` is `object`'s, and instances have no payload.
        const ALLOCATES_PLAINLY = 1 << 9;
        /// `__call__` is `type`'s.
        const CALLS_AS_TYPE = 1 << 10;
        /// The `__class__` of an instance is its class.
        const HONEST = 1 << 11;
        /// `__instancecheck__` is `type`'s.
        const CHECKS_AS_TYPE = 1 << 12;
        /// `__getitem__` is that of the string, tuple, list or dict that it derives from, and it has
        /// no `__missing__` in Python.
        const READS_AS_CONTAINER = 1 << 13;
        /// `__setitem__` is that of the list or dict that it derives from.
        const WRITES_AS_CONTAINER = 1 << 14;
        /// `__len__` is that of the string, tuple, list or dict that it derives from.
        const MEASURES_AS_CONTAINER = 1 << 15;
        /// `__iter__` is that of the string, tuple, list or dict that it derives from.
        const ITERATES_AS_CONTAINER = 1 << 16;
        /// `__contains__` is that of the string, tuple, list or dict that it derives from.
        const SEARCHES_AS_CONTAINER = 1 << 17;
        /// Its binary operators are all those of the `int` or `float` that it derives from.
        const COMPUTES_AS_NUMBER = 1 << 18;
    }
}

impl Class {
    #[inline(always)]
    pub fn has(&self, thread: &Thread, wanted: Traits) -> bool {
        let traits = self.traits.get();
        if traits.contains(Traits::KNOWN) && assumption::grain().is_none() {
            traits.contains(wanted)
        } else {
            self.dependable_traits(thread).contains(wanted)
        }
    }

    /// As `has`, but only if that has been asked in this version, and not for a dependent.
    #[inline(always)]
    pub(crate) fn is_known_to_have(&self, wanted: Traits) -> bool {
        self.traits.get().contains(wanted) && assumption::grain().is_none()
    }

    #[cold]
    fn dependable_traits(&self, thread: &Thread) -> Traits {
        match assumption::grain() {
            Some(Grain::Fine) => {
                self.structure.rely();
                let mut dicts = self.mro().iter().map(|class| class.dict());
                if !dicts.all(|dict| dict.watcher(thread).rely_on_special_methods()) {
                    return Traits::empty();
                }
            }
            Some(Grain::Coarse) => self.rely_on_version(thread),
            None => {}
        }
        if !self.traits.get().contains(Traits::KNOWN) {
            self.take_version(thread);
            self.traits.set(self.find_traits(thread));
        }
        self.traits.get()
    }

    fn find_traits(&self, thread: &Thread) -> Traits {
        let find = |name: Name| self.find(thread, name).map(Slot::get);
        let has = |name| find(name).is_some();
        let is_of = |base: &Obj<Self>, name| {
            find(name).is_some_and(|method| method.is_native_of(base, name))
        };
        let is_objects = |name| is_of(Object::class(), name);
        let is_cores =
            |name| shapes::is_core(self.layout.shape) && is_of(self.layout.class(), name);
        let is_native = |name| {
            find(name).is_some_and(|found| match found.exact::<Native>() {
                Some(native) => native.def.is_named(name),
                None => found.is_a::<GetSet>(),
            })
        };
        let container = self.mro().iter().find(|base| {
            let shape = base.instance_shape().id;
            shapes::is_sequence(shape) || shape == shapes::DICT
        });
        let is_containers = |name| container.is_some_and(|base| is_of(base, name));
        let comparisons = [
            intern!("__eq__"),
            intern!("__ne__"),
            intern!("__lt__"),
            intern!("__le__"),
            intern!("__gt__"),
            intern!("__ge__"),
        ];

        let findings = [
            (
                Traits::GETS_PLAINLY,
                is_objects(intern!("__getattribute__")),
            ),
            (
                Traits::ALWAYS_TRUE,
                !has(intern!("__bool__")) && !has(intern!("__len__")),
            ),
            (Traits::HASHES_BY_IDENTITY, is_objects(intern!("__hash__"))),
            (Traits::HASHES_AS_CORE, is_cores(intern!("__hash__"))),
            (Traits::NO_DESCRIPTOR, !has(intern!("__get__"))),
            (
                Traits::EQUALS_BY_IDENTITY,
                is_objects(intern!("__eq__")) && is_objects(intern!("__ne__")),
            ),
            (
                Traits::COMPARES_AS_CORE,
                comparisons.into_iter().all(is_cores),
            ),
            (
                Traits::GETS_AND_SETS,
                has(intern!("__get__")) && has(intern!("__set__")),
            ),
            (
                Traits::ALLOCATES_PLAINLY,
                self.has_payload::<Object>() && is_objects(intern!("__new__")),
            ),
            (
                Traits::CALLS_AS_TYPE,
                self.has_payload::<Self>() && is_of(Self::class(), intern!("__call__")),
            ),
            (
                Traits::CHECKS_AS_TYPE,
                self.has_payload::<Self>() && is_of(Self::class(), intern!("__instancecheck__")),
            ),
            (
                Traits::HONEST,
                is_native(intern!("__class__")) && is_native(intern!("__getattribute__")),
            ),
            (
                Traits::READS_AS_CONTAINER,
                is_containers(intern!("__getitem__"))
                    && (!has(intern!("__missing__")) || is_native(intern!("__missing__"))),
            ),
            (
                Traits::WRITES_AS_CONTAINER,
                is_containers(intern!("__setitem__")),
            ),
            (
                Traits::MEASURES_AS_CONTAINER,
                is_containers(intern!("__len__")),
            ),
            (
                Traits::ITERATES_AS_CONTAINER,
                is_containers(intern!("__iter__")),
            ),
            (
                Traits::SEARCHES_AS_CONTAINER,
                is_containers(intern!("__contains__")),
            ),
            (Traits::COMPUTES_AS_NUMBER, self.keeps_arithmetic(thread)),
        ];
        let mut traits = Traits::KNOWN;
        for (finding, holds) in findings {
            traits.set(finding, holds);
        }
        traits
    }

    fn keeps_arithmetic(&self, thread: &Thread) -> bool {
        let is_kept = |name| {
            let method = |class: &Self| class.find(thread, name).map(|slot| slot.get().bits());
            method(self) == method(self.layout.class())
        };
        shapes::is_number(self.layout.shape)
            && BinaryOp::ALL.into_iter().map(operator_names).all(|names| {
                is_kept(names.forward) && is_kept(names.reflected) && is_kept(names.in_place)
            })
    }
}
