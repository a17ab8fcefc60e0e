//! Classes. They live until the process ends, so shapes and caches refer to them without counts.

mod built_in;
mod lookup;
mod traits;

use std::cell::{Cell, OnceCell, RefCell};

pub use traits::Traits;

use super::{Shape, ShapeId, watch};
use crate::heap::{Obj, Payload, Ref, Slot, Value};
use crate::seams::representations::{Dict, Name, NativeClass, NativeDef, Next, Str, built_in_dict};

pub type ClassRef = &'static Obj<Class>;

pub struct Class {
    pub(crate) name: Slot,
    pub(crate) qualname: Slot,
    pub(crate) dict: OnceCell<Ref<Dict>>,
    this: OnceCell<ClassRef>,
    bases: Cell<&'static [ClassRef]>,
    mro: Cell<&'static [ClassRef]>,
    subclasses: RefCell<Vec<ClassRef>>,

    /// The native class that gives instances their payload.
    pub layout: &'static NativeClass,
    /// How many attribute words `__slots__` and built-in members take, here and in the bases.
    pub slot_count: usize,
    /// The names of those that `__slots__` declares, in the order of their words.
    pub(crate) slot_names: Vec<Name>,
    pub has_dict: bool,
    pub allows_weak_references: bool,
    pub(super) shapes: RefCell<Vec<&'static Shape>>,
    instance_shape: Cell<Option<&'static Shape>>,

    pub is_built_in: bool,
    /// A built-in class's `__module__`.
    pub(crate) module: &'static str,
    pub(crate) natives: &'static [&'static [NativeDef]],
    /// The attribute words that a built-in class adds, which read as `None` until they are set.
    pub(crate) members: &'static [&'static str],
    /// The names of the items, if the instances are records.
    pub(crate) fields: &'static [&'static str],
    /// The step of a built-in iterator.
    pub next: Option<Next>,
    /// A built-in class's `__new__`, and its `__init__` if that does anything.
    pub(crate) constructors: OnceCell<(&'static NativeDef, Option<&'static NativeDef>)>,

    pub(crate) is_abstract: Cell<bool>,
    /// Its attributes cannot be set.
    pub(crate) is_sealed: Cell<bool>,
    /// It cannot be a base.
    pub(crate) is_final: Cell<bool>,
    pub(crate) has_finalizer: Cell<bool>,
    /// Some instance has had a weak reference.
    pub(crate) has_weak_references: Cell<bool>,
    /// A cache may construct instances without looking at `is_abstract`.
    pub(crate) has_been_planned: Cell<bool>,
    /// A cache may take it for granted that some class attribute is an instance of this class.
    pub(crate) is_assumed_of_attribute: Cell<bool>,
    /// With the epoch that they hold in.
    traits: Cell<(u64, Traits)>,
}

const MAX_INLINE_ATTRIBUTES: usize = 29;

impl Class {
    /// A class with no name and no attributes, which [`Self::complete`] makes usable.
    pub(crate) fn blank(
        layout: &'static NativeClass,
        bases: Vec<ClassRef>,
        has_dict: bool,
        slot_count: usize,
    ) -> Self {
        let has_finalizer = bases.iter().any(|base| base.has_finalizer.get());
        let allows_weak_references =
            layout.weakly_referable || bases.iter().any(|base| base.allows_weak_references);
        Self {
            name: Slot::default(),
            qualname: Slot::default(),
            dict: OnceCell::new(),
            this: OnceCell::new(),
            bases: Cell::new(bases.leak()),
            mro: Cell::default(),
            subclasses: RefCell::default(),
            layout,
            slot_count,
            slot_names: Vec::new(),
            has_dict,
            allows_weak_references,
            shapes: RefCell::default(),
            instance_shape: Cell::new(None),
            is_built_in: false,
            module: "builtins",
            natives: &[],
            members: &[],
            fields: &[],
            next: None,
            constructors: OnceCell::new(),
            is_abstract: Cell::new(false),
            is_sealed: Cell::new(false),
            is_final: Cell::new(!layout.subclassable),
            has_finalizer: Cell::new(has_finalizer),
            has_weak_references: Cell::new(false),
            has_been_planned: Cell::new(false),
            is_assumed_of_attribute: Cell::new(false),
            traits: Cell::default(),
        }
    }

    /// `inherited` is the MRO after the class itself, and `attributes` is how many its instances are
    /// expected to get.
    pub(crate) fn complete(
        class: Ref<Self>,
        inherited: &[ClassRef],
        fixed_shape: Option<ShapeId>,
        attributes: usize,
    ) -> ClassRef {
        let class = class.leak();
        class.this.get_or_init(|| class);
        class.mro.set([&[class], inherited].concat().leak());
        for base in class.bases() {
            base.subclasses.borrow_mut().push(class);
        }

        let inline = if class.has_dict {
            attributes.clamp(1, MAX_INLINE_ATTRIBUTES)
        } else {
            0
        };
        let shape = Shape::root(class, fixed_shape, class.slot_count + inline);
        class.instance_shape.set(Some(shape));
        class
    }

    pub fn seal(&self, is_final: bool) {
        self.is_sealed.set(true);
        self.is_final.set(is_final);
    }

    /// A built-in class fills its dict on first use.
    pub fn dict(&self) -> &Obj<Dict> {
        self.dict.get_or_init(|| built_in_dict(self.forever()))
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
    pub fn forever(&self) -> ClassRef {
        self.this.get().expect("the class is complete")
    }

    pub fn bases(&self) -> &'static [ClassRef] {
        self.bases.get()
    }

    pub(crate) fn set_bases(&self, bases: Vec<ClassRef>) {
        let this = self.forever();
        for old in self.bases() {
            old.subclasses.borrow_mut().retain(|other| !other.is(this));
        }
        for new in &bases {
            new.subclasses.borrow_mut().push(this);
        }
        self.bases.set(bases.leak());
    }

    #[inline]
    pub fn mro(&self) -> &'static [ClassRef] {
        self.mro.get()
    }

    pub(crate) fn set_mro(&self, mro: Vec<ClassRef>) {
        if mro.iter().any(|class| class.has_finalizer.get()) {
            self.gain_finalizer();
        }
        self.mro.set(mro.leak());
        watch::invalidate();
    }

    #[inline]
    pub fn is_subclass(&self, other: &Obj<Self>) -> bool {
        self.mro().iter().any(|class| class.is(other))
    }

    /// The classes that name this one as a base.
    pub fn subclasses(&self) -> Vec<ClassRef> {
        self.subclasses.borrow().clone()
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

    /// The shape of a new instance.
    #[inline]
    pub fn instance_shape(&self) -> &'static Shape {
        self.instance_shape.get().expect("the class is complete")
    }

    /// An instance has run out of inline room, so later ones get more.
    pub(super) fn note_overflow(&self, full: &Shape) {
        let inline = full.capacity - self.slot_count;
        let is_latest = full.capacity == self.instance_shape().capacity && !self.is_built_in;
        if is_latest && full.names.len() == inline && inline < MAX_INLINE_ATTRIBUTES {
            let capacity = self.slot_count + (inline * 2).min(MAX_INLINE_ATTRIBUTES);
            let larger = Shape::root(self.forever(), None, capacity);
            self.instance_shape.set(Some(larger));
            watch::invalidate();
        }
    }

    /// From now on, a dying instance looks for weak references to itself.
    pub(crate) fn watch_deaths(&self) {
        if !self.has_weak_references.replace(true) {
            self.let_shapes_finalize();
        }
    }

    /// The class now has a `__del__`, and so have all that derive from it.
    pub(crate) fn gain_finalizer(&self) {
        let mut pending = vec![self.forever()];
        while let Some(class) = pending.pop() {
            if !class.has_finalizer.replace(true) {
                class.let_shapes_finalize();
                pending.extend(class.subclasses());
            }
        }
    }

    fn let_shapes_finalize(&self) {
        for shape in self.shapes.borrow().iter() {
            shape.may_finalize.set(true);
        }
    }
}

fn text_of(name: &Slot) -> String {
    let name = name.to_ref::<Str>();
    name.map(|name| name.to_string()).unwrap_or_default()
}
