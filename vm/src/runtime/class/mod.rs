//! Classes. One that a program makes dies in a collection, once nothing refers to it and it has no instances.

mod built_in;
mod lookup;
mod order;
mod traits;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub(crate) use lookup::forget_lookups;
pub use traits::Traits;

use super::assumption::{Assumption, Change};
use super::shape::{Family, InstanceShape};
use super::{Shape, ShapeId};
use crate::heap::{Anchor, Link, Obj, Payload, Ref, Revisable, Slot, Value};
use crate::seams::representations::{
    Dict, MatchesAs, NativeClass, NativeDef, Next, OwnedName, Str, built_in_dict,
};

/// A built-in class, which never dies.
pub type ClassRef = &'static Obj<Class>;

/// What most operations read comes first, so that it shares a cache line.
#[repr(C)]
pub struct Class {
    /// Stands for all that lookups would find. It is zero from a change until the next lookup.
    version: Cell<u64>,
    /// Those that hold in this version.
    traits: Cell<Traits>,
    pub is_built_in: bool,
    pub has_dict: bool,
    pub(crate) is_abstract: Cell<bool>,
    /// Its attributes cannot be set.
    pub(crate) is_sealed: Cell<bool>,
    /// The native class that gives instances their payload.
    pub layout: &'static NativeClass,
    pub(super) instance_shape: InstanceShape,
    /// The step of a built-in iterator.
    pub next: Option<Next>,
    pub(crate) mro: Revisable<Ref<Class>>,
    /// How many attribute words `__slots__` and built-in members take, here and in the bases.
    pub slot_count: usize,

    anchor: Anchor<Class>,
    pub(crate) name: Slot,
    pub(crate) qualname: Slot,
    pub(crate) dict: OnceCell<Ref<Dict>>,
    /// Instances hold no count, so this one leaves it to the collector to free the class.
    pub(crate) this: OnceCell<Ref<Class>>,
    pub(crate) bases: Revisable<Ref<Class>>,
    subclasses: RefCell<Vec<Rc<Link<Class>>>>,
    /// The classes that its instances had before, which native code may still be borrowing from them.
    pub(crate) predecessors: RefCell<Vec<Ref<Class>>>,

    /// The names of those that `__slots__` declares, in the order of their words.
    pub(crate) slot_names: Vec<OwnedName>,
    pub allows_weak_references: bool,
    pub(crate) family: Family,
    /// How many instances have outgrown the present room, and the most attributes that any has had.
    overflows: Cell<u8>,
    most_attributes: Cell<u8>,

    /// A built-in class's `__module__`.
    pub(crate) module: &'static str,
    pub(crate) natives: &'static [&'static [NativeDef]],
    /// The attribute words that a built-in class adds, which read as `None` until they are set.
    pub(crate) members: &'static [&'static str],
    /// The names of the items, if the instances are records.
    pub(crate) fields: &'static [&'static str],
    /// A built-in class's `__new__`, and its `__init__` if that does anything.
    pub(crate) constructors: OnceCell<(&'static NativeDef, Option<&'static NativeDef>)>,

    /// What it says of itself, and not by inheritance.
    own_patterns: Cell<MatchesAs>,
    /// It cannot be a base.
    pub(crate) is_final: Cell<bool>,
    pub(crate) has_finalizer: Cell<bool>,
    /// Some instance has had a weak reference.
    pub(crate) has_weak_references: Cell<bool>,
    /// The version stays.
    unchanged: Assumption,
    /// The class lives, and keeps its order, its metaclass, its abstractness and its instances' room.
    structure: Assumption,
    /// No instance is given another class.
    pub keeps_instances: Assumption,
}

const MAX_INLINE_ATTRIBUTES: usize = 29;

/// A few objects keep one shape, and their overflows. Where there are many, new ones get more room.
const OVERFLOWS_BEFORE_GROWING: u8 = 8;

impl Class {
    /// A class with no name and no attributes, which [`Self::complete`] makes usable.
    pub(crate) fn blank(
        layout: &'static NativeClass,
        bases: Vec<Ref<Class>>,
        has_dict: bool,
        slot_count: usize,
    ) -> Self {
        let has_finalizer = bases.iter().any(|base| base.has_finalizer.get());
        let allows_weak_references =
            layout.weakly_referable || bases.iter().any(|base| base.allows_weak_references);
        Self {
            anchor: Anchor::default(),
            name: Slot::default(),
            qualname: Slot::default(),
            dict: OnceCell::new(),
            this: OnceCell::new(),
            bases: Revisable::new(bases),
            mro: Revisable::new(Vec::new()),
            predecessors: RefCell::default(),
            subclasses: RefCell::default(),
            layout,
            slot_count,
            slot_names: Vec::new(),
            has_dict,
            allows_weak_references,
            family: Family::default(),
            instance_shape: InstanceShape::default(),
            overflows: Cell::new(0),
            most_attributes: Cell::new(0),
            is_built_in: false,
            module: "builtins",
            natives: &[],
            members: &[],
            fields: &[],
            next: None,
            constructors: OnceCell::new(),
            is_abstract: Cell::new(false),
            is_sealed: Cell::new(false),
            own_patterns: Cell::new(MatchesAs::Nothing),
            is_final: Cell::new(!layout.subclassable),
            has_finalizer: Cell::new(has_finalizer),
            has_weak_references: Cell::new(false),
            version: Cell::new(0),
            traits: Cell::default(),
            unchanged: Assumption::new(),
            structure: Assumption::new(),
            keeps_instances: Assumption::new(),
        }
    }

    /// The first base that is a sequence or a mapping decides.
    pub fn matches_as(&self) -> MatchesAs {
        let mut kinds = self.mro().iter().map(|class| {
            if class.is_built_in {
                class.layout.matches_as
            } else {
                class.own_patterns.get()
            }
        });
        let kind = kinds.find(|&kind| kind != MatchesAs::Nothing);
        kind.unwrap_or(MatchesAs::Nothing)
    }

    /// Says that the class is a sequence or a mapping. One that is sealed stays as it is.
    pub fn match_as(&self, kind: MatchesAs) {
        if kind != MatchesAs::Nothing && !self.is_sealed.get() {
            self.own_patterns.set(kind);
        }
    }

    /// `inherited` is the MRO after the class itself, and `attributes` is how many its instances are
    /// expected to get.
    pub(crate) fn complete(
        class: Ref<Self>,
        inherited: &[Ref<Self>],
        fixed_shape: Option<ShapeId>,
        attributes: usize,
    ) -> Ref<Self> {
        let this = class.this.get_or_init(|| class.clone());
        class
            .mro
            .set([std::slice::from_ref(this), inherited].concat());
        for base in class.bases() {
            base.add_subclass(&class);
        }

        let inline = if class.has_dict {
            attributes.clamp(1, MAX_INLINE_ATTRIBUTES)
        } else {
            0
        };
        class.set_instance_shape(Shape::root(&class, fixed_shape, class.slot_count + inline));
        class
    }

    pub fn seal(&self, is_final: bool) {
        self.is_sealed.set(true);
        self.is_final.set(is_final);
    }

    /// A built-in class fills its dict on first use.
    pub fn dict(&self) -> &Obj<Dict> {
        self.dict
            .get_or_init(|| built_in_dict(self.as_object().to_ref().leak()))
    }

    pub fn name(&self) -> String {
        text_of(&self.name)
    }

    pub fn qualname(&self) -> String {
        text_of(&self.qualname)
    }

    /// The name that messages use.
    pub fn display_name(&self) -> String {
        if self.module == "builtins" {
            self.name()
        } else {
            format!("{}.{}", self.module, self.name())
        }
    }

    pub(crate) fn set_names(&self, name: Value) {
        self.qualname.set(name.clone());
        self.name.set(name);
    }

    #[inline]
    pub fn as_object(&self) -> &Obj<Self> {
        self.this.get().expect("the class is complete")
    }

    /// A way to the class that does not keep it alive.
    pub fn link(&self) -> &Rc<Link<Self>> {
        self.anchor.link(self.as_object())
    }

    pub fn bases(&self) -> &[Ref<Self>] {
        self.bases.get()
    }

    pub(crate) fn set_bases(&self, bases: Vec<Ref<Self>>) {
        for old in self.bases() {
            old.subclasses
                .borrow_mut()
                .retain(|other| !Rc::ptr_eq(other, self.link()));
        }
        for new in &bases {
            new.add_subclass(self);
        }
        self.bases.set(bases);
    }

    #[inline]
    pub fn mro(&self) -> &[Ref<Self>] {
        self.mro.get()
    }

    pub(crate) fn set_mro(&self, mro: Vec<Ref<Self>>) {
        if mro.iter().any(|class| class.has_finalizer.get()) {
            self.gain_finalizer();
        }
        self.mro.set(mro);
        self.restructure(Change::Class);
    }

    /// Revokes everything that is assumed of the class.
    pub(crate) fn restructure(&self, change: Change) {
        self.outdate(change);
        self.structure.revoke(change);
    }

    #[inline]
    pub fn is_subclass(&self, other: &Obj<Self>) -> bool {
        self.mro().iter().any(|class| class.is(other))
    }

    fn add_subclass(&self, subclass: &Self) {
        let mut subclasses = self.subclasses.borrow_mut();
        // The list is about to grow, so pruning adds only a constant to each insertion.
        if subclasses.len() == subclasses.capacity() {
            subclasses.retain(|link| !link.is_cut());
            let living = subclasses.len();
            subclasses.reserve(living);
        }
        subclasses.push(subclass.link().clone());
    }

    /// The classes that name this one as a base.
    pub fn subclasses(&self) -> Vec<Ref<Self>> {
        let subclasses = self.subclasses.borrow();
        subclasses.iter().filter_map(|link| link.get()).collect()
    }

    /// An instance of `old` is about to become one of this class.
    pub(super) fn succeed(&self, old: &Obj<Self>) {
        if old.has_weak_references.get() {
            self.watch_deaths();
        }
        let mut predecessors = self.predecessors.borrow_mut();
        if !old.is_built_in && !predecessors.iter().rev().any(|known| known.is(old)) {
            predecessors.push(old.to_ref());
        }
    }

    /// Whether instances have this payload.
    #[inline(always)]
    pub fn has_payload<T: Payload>(&self) -> bool {
        std::ptr::eq(self.layout, T::native())
    }

    /// Whether instances of the two classes have the same payload.
    #[inline(always)]
    pub fn shares_payload_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.layout, other.layout)
    }

    /// Whether the two classes' instances have the same payload, and the same slots in the same words.
    pub(crate) fn shares_layout_with(&self, other: &Self) -> bool {
        let names =
            |class: &Self| Vec::from_iter(class.slot_names.iter().map(|name| name.address()));
        self.shares_payload_with(other)
            && self.slot_count == other.slot_count
            && self.allows_weak_references == other.allows_weak_references
            && names(self) == names(other)
    }

    /// Some instance is getting this many attributes.
    pub(super) fn note_attribute_count(&self, count: usize) {
        self.most_attributes.update(|most| most.max(count as u8));
    }

    /// An instance has run out of inline room.
    pub(super) fn note_overflow(&self, full: &Shape) {
        if self.is_built_in || full.capacity != self.instance_shape().capacity {
            return;
        }
        self.overflows.update(|count| count.saturating_add(1));
        // A few large instances must not cost all the small ones too much.
        let generous = (2 * full.inline_room() + 6).min(MAX_INLINE_ATTRIBUTES);
        let room = generous.min(self.most_attributes.get().into());
        if self.overflows.get() > OVERFLOWS_BEFORE_GROWING && room > full.inline_room() {
            self.overflows.set(0);
            self.set_instance_shape(Shape::bare(self.as_object(), self.slot_count + room, false));
            self.structure.revoke(Change::Class);
        }
    }

    /// From now on, a dying instance looks for weak references to itself.
    pub(crate) fn watch_deaths(&self) {
        if !self.has_weak_references.replace(true) {
            self.for_each_shape(|shape| shape.is_weakly_held.set(true));
            self.let_shapes_finalize();
        }
    }

    /// The class now has a `__del__`, and so have all that derive from it.
    pub(crate) fn gain_finalizer(&self) {
        let mut pending = vec![self.as_object().to_ref()];
        while let Some(class) = pending.pop() {
            if !class.has_finalizer.replace(true) {
                class.let_shapes_finalize();
                pending.extend(class.subclasses());
            }
        }
    }

    fn let_shapes_finalize(&self) {
        self.for_each_shape(|shape| shape.may_finalize.set(true));
    }
}

fn text_of(name: &Slot) -> String {
    let name = name.to_ref::<Str>();
    name.map(|name| name.to_string()).unwrap_or_default()
}
