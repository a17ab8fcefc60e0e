//! The ways to make a class whose methods are natives.

use std::cell::Cell;

use super::{Class, ClassRef};
use crate::heap::{Obj, Payload, Ref};
use crate::runtime::ShapeId;
use crate::seams::representations::{NativeClass, NativeDef, Object, Record, Tuple};

type Natives = &'static [&'static [NativeDef]];

impl Class {
    /// The class that a payload's [`class!`](crate::class) describes.
    pub(crate) fn from_native(native: &'static NativeClass) -> ClassRef {
        let is_root = std::ptr::eq(native, Object::native());
        let base = (!is_root).then(native.base.unwrap_or(Object::class));
        let class = Self {
            next: native.next,
            allows_weak_references: native.weakly_referable && !is_root,
            ..Self::blank(
                native,
                Vec::from_iter(base.map(Obj::to_ref)),
                native.has_dict,
                0,
            )
        };
        let class = class.into_built_in(native.name, native.natives);
        let inherited = base.map(|base| base.mro()).unwrap_or_default();
        let fixed_shape = Some(native.shape).filter(|&id| id != ShapeId::MAX);
        Self::complete(class, inherited, fixed_shape, 1).leak()
    }

    /// A class that keeps its first base's payload, and adds these attribute words.
    pub fn built_in(
        name: &'static str,
        bases: &[ClassRef],
        natives: Natives,
        members: &'static [&'static str],
    ) -> ClassRef {
        let base = bases[0];
        let slot_count = base.slot_count + members.len();
        let bases: Vec<_> = bases.iter().map(|base| base.to_ref()).collect();
        let inherited = Self::linearize(&bases).unwrap_or_default();
        let class = Self {
            members,
            next: base.next,
            ..Self::blank(base.layout, bases, base.has_dict, slot_count)
        };

        Self::complete(class.into_built_in(name, natives), &inherited, None, 1).leak()
    }

    /// A class that gives its base's instances a dict.
    pub fn extensible(
        name: &'static str,
        base: ClassRef,
        natives: Natives,
        members: &'static [&'static str],
    ) -> ClassRef {
        let class = Self {
            members,
            allows_weak_references: true,
            ..Self::blank(base.layout, vec![base.to_ref()], true, members.len())
        };
        Self::complete(class.into_built_in(name, natives), base.mro(), None, 1).leak()
    }

    /// A class of tuples whose items have names. Those past the first `length` are attributes only.
    pub fn record(name: &'static str, names: &'static [&'static str], length: usize) -> ClassRef {
        let (fields, members) = names.split_at(length);
        let class = Self {
            members,
            fields,
            is_final: Cell::new(true),
            ..Self::blank(
                Tuple::native(),
                vec![Tuple::class().to_ref()],
                false,
                members.len(),
            )
        };
        let class = class.into_built_in(name, Record::METHODS);
        class.is_sealed.set(false);
        Self::complete(class, Tuple::class().mro(), None, 0).leak()
    }

    /// A second class for a payload, which is no subclass of the first. It may have a fixed shape.
    pub(crate) fn sibling(
        name: &'static str,
        base: ClassRef,
        layout: &'static NativeClass,
        natives: Natives,
        fixed_shape: Option<ShapeId>,
    ) -> ClassRef {
        let class = Self {
            // A coroutine shares its payload with a generator, but is no iterator.
            next: layout.next.filter(|_| fixed_shape.is_none()),
            is_final: Cell::new(true),
            ..Self::blank(layout, vec![base.to_ref()], false, 0)
        };
        let class = class.into_built_in(name, natives);
        Self::complete(class, base.mro(), fixed_shape, 0).leak()
    }

    /// `name` may start with a module's.
    pub(crate) fn into_built_in(self, name: &'static str, natives: Natives) -> Ref<Self> {
        let (module, name) = name.rsplit_once('.').unwrap_or(("builtins", name));
        self.set_names(name.into());
        let mut defs = natives.iter().copied().flatten();
        if defs.any(|def| def.name == "__del__") {
            self.has_finalizer.set(true);
        }
        Ref::new(Self {
            natives,
            module,
            is_built_in: true,
            is_sealed: Cell::new(true),
            ..self
        })
    }
}
