//! One cache for all attribute instructions, keyed by a shape's tag and a name.
//!
//! An instruction that sees one shape copies its entry. One that sees several comes here each time. No
//! entry holds a count: a class keeps what its entries point at for as long as their tags are good.

use std::cell::Cell;

use crate::Global;
use crate::interp::plan::{self, Assignment, Load, Word};
use crate::prelude::*;
use crate::runtime::Shape;
use crate::runtime::memo::Memo;

/// How to get or set an attribute, and what [`Access::word`] is for that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::interp) enum Way {
    /// By the full definition.
    Slow,
    /// An offset, below the shape that a store leaves.
    Field,
    /// As `Field`, in the overflow that the object has at [`Access::overflow`].
    Overflow,
    /// An index.
    Item,
    /// The address of a class's entry.
    Shared,
    // For each of these, the object that the class has.
    Method,
    ClassMethod,
    StaticMethod,
    Property,
    Getter,
    /// Its `__get__` is in Python.
    Descriptor,
    Hook,
    // These need nothing.
    /// There is no such attribute, and no `__getattr__` to ask.
    Absent,
    InDict,
    InModule,
    OfClass,
}

#[derive(Clone, Copy)]
pub(in crate::interp) struct Access {
    pub tag: u64,
    /// The name's address, and [`STORING`].
    key: usize,
    pub word: u64,
    pub overflow: u32,
    pub way: Way,
    /// An entry of the object's dict comes first.
    pub is_behind_dict: bool,
}

const STORING: usize = 1;

static ACCESSES: Global<Memo<Access, 16384>> = Global::new(Memo::new(
    [const { Cell::new(Access::by(Way::Slow, 0)) }; _],
));

/// What `super(after, object).name` has found.
#[derive(Clone, Copy)]
struct Inherited {
    tag: u64,
    name: usize,
    after: u64,
    method: u64,
}

impl Inherited {
    const UNUSED: Self = Self {
        tag: 0,
        name: 0,
        after: 0,
        method: 0,
    };
}

static INHERITED: Global<Memo<Inherited, 4096>> =
    Global::new(Memo::new([const { Cell::new(Inherited::UNUSED) }; _]));

/// Call when names have been freed, since others will get their addresses.
pub(crate) fn forget_accesses() {
    ACCESSES.reset(Access::by(Way::Slow, 0));
    INHERITED.reset(Inherited::UNUSED);
}

impl Access {
    const fn by(way: Way, word: u64) -> Self {
        Self {
            tag: 0,
            key: 0,
            word,
            overflow: 0,
            way,
            is_behind_dict: false,
        }
    }

    pub fn with_word(self, word: u64) -> Self {
        Self { word, ..self }
    }

    fn of_word(word: Word, shape: u32) -> Self {
        let both = u64::from(shape) << u32::BITS | word.offset as u64;
        match word.overflow {
            None => Self::by(Way::Field, both),
            Some(overflow) => Self {
                overflow: overflow as u32,
                ..Self::by(Way::Overflow, both)
            },
        }
    }

    #[inline(always)]
    fn cached(object: &Value, key: usize) -> Option<Self> {
        let tag = Shape::present_tag(object);
        let access = ACCESSES.get(tag ^ key as u64);
        (access.tag == tag && access.key == key).then_some(access)
    }

    #[inline(always)]
    pub fn cached_load(object: &Value, name: Name) -> Option<Self> {
        Self::cached(object, name.address())
    }

    #[inline(always)]
    pub fn cached_store(object: &Value, name: Name) -> Option<Self> {
        Self::cached(object, name.address() | STORING)
    }

    #[inline(always)]
    pub fn load(thread: &Thread, object: &Value, name: Name) -> Self {
        Self::cached_load(object, name).unwrap_or_else(|| Self::fill(thread, object, name, 0))
    }

    #[inline(always)]
    pub fn store(thread: &Thread, object: &Value, name: Name) -> Self {
        Self::cached_store(object, name)
            .unwrap_or_else(|| Self::fill(thread, object, name, STORING))
    }

    #[cold]
    #[inline(never)]
    fn fill(thread: &Thread, object: &Value, name: Name, purpose: usize) -> Self {
        let key = name.address() | purpose;
        let tag = Shape::present_tag(object);
        let is_sought = |known: &Self| known.tag == tag && known.key == key;
        if let Some(known) = ACCESSES.recall(tag ^ key as u64, is_sought) {
            return known;
        }

        let (tag, planned) = Class::asking_about(thread, object.shape(), || match purpose {
            STORING => Self::plan_store(thread, object, name),
            _ => Self::plan_load(thread, object, name),
        });
        let access = Self {
            tag,
            key,
            ..planned.unwrap_or(Self::by(Way::Slow, 0))
        };
        ACCESSES.set(tag ^ key as u64, access, |old| old.key != 0);
        access
    }

    fn plan_load(thread: &Thread, object: &Value, name: Name) -> Option<Self> {
        if object.is_a::<Module>() {
            return plan::looks_in_namespace(thread, object, name)
                .then_some(Self::by(Way::InModule, 0));
        }
        if object.is_a::<Class>() {
            if plan::looks_in_namespace(thread, object, name) {
                return Some(Self::by(Way::OfClass, 0));
            }
            return Self::of_load(plan::getter_of_class(thread, object, name)?);
        }
        if let Some((descriptor, _)) = plan::descriptor(thread, object, name) {
            return Some(Self::by(Way::Descriptor, descriptor.bits()));
        }
        if !object.shape().in_dict {
            let own = plan::own_field(object, name)?;
            if own.is_none() && plan::class_lacks(thread, object.class(), name) {
                return Some(Self::by(Way::Absent, 0));
            }
            return Self::of_load(plan::load_from_instance(thread, object, name, own)?);
        }

        let if_present = plan::load_from_instance(thread, object, name, Some(Load::InDict))?;
        if !matches!(if_present, Load::InDict) {
            return Self::of_load(if_present);
        }
        let if_absent = if plan::class_lacks(thread, object.class(), name) {
            Some(Self::by(Way::Absent, 0))
        } else {
            plan::load_from_instance(thread, object, name, None).and_then(Self::of_load)
        };
        Some(Self {
            is_behind_dict: true,
            ..if_absent.unwrap_or(Self::by(Way::Slow, 0))
        })
    }

    fn of_load(load: Load) -> Option<Self> {
        let (way, word) = match load {
            Load::Field(word) | Load::Member(word) => return Some(Self::of_word(word, 0)),
            Load::Item(index) => (Way::Item, index as u64),
            Load::Shared(binding) => (Way::Shared, binding.slot()?.address() as u64),
            Load::Method(slot) => (Way::Method, slot.get().bits()),
            Load::ClassMethod(slot) => (Way::ClassMethod, slot.get().bits()),
            Load::StaticMethod(slot) => (Way::StaticMethod, slot.get().bits()),
            Load::Property(slot) => (Way::Property, slot.get().bits()),
            Load::Getter(slot) => (Way::Getter, slot.get().bits()),
            _ => return None,
        };
        Some(Self::by(way, word))
    }

    fn plan_store(thread: &Thread, object: &Value, name: Name) -> Option<Self> {
        Some(match plan::store(thread, object, name)? {
            Assignment::Word(store) => Self::of_word(store.word, store.shape),
            Assignment::InDict => Self::by(Way::InDict, 0),
            Assignment::Property(property) => Self::by(Way::Property, property.address() as u64),
            Assignment::Hook(hook) => Self::by(Way::Hook, hook.address() as u64),
        })
    }
}

/// The bits of the function that `super(after, object).name` binds to the object.
#[inline(always)]
pub(in crate::interp) fn inherited_method(
    thread: &Thread,
    after: &Value,
    object: &Value,
    name: Name,
) -> Option<u64> {
    let key = name.address() ^ (after.bits() as usize) << 1;
    let tag = Shape::present_tag(object);
    let known = INHERITED.get(tag ^ key as u64);
    if known.tag == tag && known.name == name.address() && known.after == after.bits() {
        return Some(known.method);
    }

    std::hint::cold_path();
    let (tag, method) = Class::asking_about(thread, object.shape(), || {
        plan::super_method(thread, &Super::class().view(), after, object, name)
    });
    let found = Inherited {
        tag,
        name: name.address(),
        after: after.bits(),
        method: method?.bits(),
    };
    INHERITED.set(tag ^ key as u64, found, |_| false);
    Some(found.method)
}
