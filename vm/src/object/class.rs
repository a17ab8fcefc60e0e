//! Classes. They live until the process ends, so shapes and caches refer to them without counts.

use std::cell::{Cell, OnceCell, RefCell};

use super::{NativeClass, Next, Shape, ShapeId};
use crate::prelude::*;
use crate::watch::{Binding, EPOCH};
use crate::{Global, NativeDef, Role};

pub type ClassRef = &'static Obj<Class>;

pub struct Class {
    pub(crate) name: Slot,
    pub(crate) qualname: Slot,
    pub bases: Vec<ClassRef>,
    mro: OnceCell<Vec<ClassRef>>,
    dict: OnceCell<Ref<Dict>>,
    natives: &'static [&'static [NativeDef]],
    /// The native class that gives instances their payload.
    pub layout: &'static NativeClass,
    pub is_built_in: bool,
    pub has_dict: bool,
    /// How many attribute words `__slots__` declares, here and in the bases.
    pub slot_count: usize,
    /// The step of a built-in iterator.
    pub next: Option<Next>,
    pub(crate) has_finalizer: Cell<bool>,
    pub(crate) has_weak_references: Cell<bool>,
    pub(crate) subclasses: RefCell<Vec<ClassRef>>,
    pub(super) shapes: RefCell<Vec<&'static Shape>>,
    instance_shape: Cell<Option<&'static Shape>>,
    /// A built-in class's `__new__`, and its `__init__` if that does anything.
    pub(crate) constructors: OnceCell<(&'static NativeDef, Option<&'static NativeDef>)>,
}

class!(Class = TYPE, "type", [], natives: &[Class::NATIVES], subclassable: true);

const MAX_INLINE_ATTRIBUTES: usize = 29;

struct CachedLookup {
    key: Cell<(usize, usize, u64)>,
    slot: Cell<Option<&'static Slot>>,
}

static LOOKUPS: Global<[CachedLookup; 1024]> =
    Global::new([const { CachedLookup { key: Cell::new((0, 0, 0)), slot: Cell::new(None) } }; 1024]);

impl Class {
    pub(crate) fn blank(layout: &'static NativeClass, bases: Vec<ClassRef>, has_dict: bool, slot_count: usize) -> Self {
        let has_finalizer = Cell::new(bases.iter().any(|base| base.has_finalizer.get()));
        let (name, qualname, mro, dict, subclasses, shapes, instance_shape, constructors) = Default::default();
        let (natives, is_built_in, next) = (&[][..], false, None);
        Self {
            name,
            qualname,
            bases,
            mro,
            dict,
            natives,
            layout,
            is_built_in,
            has_dict,
            slot_count,
            next,
            has_finalizer,
            has_weak_references: Cell::new(false),
            subclasses,
            shapes,
            instance_shape,
            constructors,
        }
    }

    /// Makes the class usable. `inherited` is its MRO after itself.
    pub(crate) fn complete(
        class: Ref<Self>,
        inherited: &[ClassRef],
        dict: Option<Ref<Dict>>,
        fixed: Option<ShapeId>,
        attributes: usize,
    ) -> ClassRef {
        let class = class.leak();
        class.mro.get_or_init(|| [&[class], inherited].concat());
        dict.map(|dict| class.dict.get_or_init(|| dict));
        class.bases.iter().for_each(|base| base.subclasses.borrow_mut().push(class));
        let inline = if class.has_dict { attributes.clamp(1, MAX_INLINE_ATTRIBUTES) } else { 0 };
        class.instance_shape.set(Some(Shape::root(class, fixed, class.slot_count + inline)));
        class
    }

    pub(super) fn from_native(native: &'static NativeClass) -> ClassRef {
        let base = (!std::ptr::eq(native, Object::native())).then(|| native.base.unwrap_or(Object::class)());
        let blank = Self::blank(native, base.into_iter().collect(), native.has_dict, 0);
        let class = Ref::new(Self { natives: native.natives, is_built_in: true, next: native.next, ..blank });
        class.set_names(native.name.into());
        let class = Self::complete(
            class,
            base.map_or(&[], |base| base.mro()),
            None,
            Some(native.shape).filter(|&id| id != ShapeId::MAX),
            1,
        );
        native.made.get_or_init(|| class)
    }

    /// A built-in class that keeps its base's payload.
    pub fn built_in(name: &str, base: ClassRef, natives: &'static [&'static [NativeDef]]) -> ClassRef {
        let class =
            Ref::new(Self { natives, is_built_in: true, ..Self::blank(base.layout, vec![base], base.has_dict, 0) });
        class.set_names(name.into());
        Self::complete(class, base.mro(), None, None, 1)
    }

    /// A second core class for a payload, unrelated to the first.
    pub(crate) fn sibling(
        name: &str,
        layout: &'static NativeClass,
        natives: &'static [&'static [NativeDef]],
        shape: ShapeId,
    ) -> ClassRef {
        let class =
            Ref::new(Self { natives, is_built_in: true, ..Self::blank(layout, vec![Object::class()], false, 0) });
        class.set_names(name.into());
        Self::complete(class, Object::class().mro(), None, Some(shape), 0)
    }

    pub(crate) fn set_names(&self, name: Value) {
        self.qualname.set(name.clone());
        self.name.set(name);
    }

    pub fn name(&self) -> String {
        self.name.peek().downcast::<Str>().map(|name| name.to_string()).unwrap_or_default()
    }

    pub fn mro(&self) -> &[ClassRef] {
        self.mro.get().map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn forever(&self) -> ClassRef {
        self.mro()[0]
    }

    #[inline]
    pub fn is_subclass(&self, other: &Obj<Self>) -> bool {
        self.mro().iter().any(|class| class.is(other))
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
            self.instance_shape.set(Some(Shape::root(self.forever(), None, capacity)));
            crate::watch::invalidate();
        }
    }

    pub(crate) fn watch_deaths(&self) {
        if !self.has_weak_references.replace(true) {
            self.shapes.borrow().iter().for_each(|shape| shape.may_finalize.set(true));
        }
    }

    pub(crate) fn gain_finalizer(&self) {
        self.has_finalizer.set(true);
        self.shapes.borrow().iter().for_each(|shape| shape.may_finalize.set(true));
        self.subclasses.borrow().iter().for_each(|subclass| subclass.gain_finalizer());
    }

    /// A built-in class fills its dict on first use.
    pub fn dict(&self) -> &Obj<Dict> {
        self.dict.get_or_init(|| {
            let (class, mut table) = (self.forever(), DictTable::default());
            let natives = || {
                self.natives.iter().copied().flatten().chain(if self.next.is_some() {
                    BuiltinIterator::NATIVES
                } else {
                    &[]
                })
            };
            for def in natives().filter(|def| def.role != Role::Setter) {
                let native = |def| Value::from(Native::new(def, Some(class)));
                let setter = natives().find(|other| other.role == Role::Setter && other.name == def.name);
                table.set_str(
                    Str::intern(def.name),
                    match def.role {
                        Role::Getter => Property::of(native(def), setter.map(native)).into(),
                        Role::ClassMethod => Ref::new(ClassMethod(native(def))).into(),
                        _ => native(def),
                    },
                );
            }
            if class.is(Object::class()) {
                table.set_str(intern!("__doc__"), Value::NONE);
            }
            if !self.layout.hashable {
                table.set_str(intern!("__hash__"), Value::NONE);
            }
            Dict::from_table(table)
        })
    }

    /// Looks along `classes`, assuming that the answer will not change.
    pub fn watch_among(thread: &Thread, classes: &[ClassRef], name: Name) -> Binding {
        classes.iter().fold(Binding::Absent, |found, class| found.or_else(|| class.dict().watch(thread, name)))
    }

    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        Self::watch_among(thread, self.mro(), name)
    }

    #[inline]
    pub fn lookup(&self, thread: &Thread, name: Name) -> Option<Value> {
        let key = (std::ptr::from_ref(self) as usize, name.address(), EPOCH.get());
        let cached = &LOOKUPS[(key.0 / 64 + key.1 / 8 * 31) % LOOKUPS.len()];
        if cached.key.get() != key {
            let binding = self.watch(thread, name);
            if matches!(binding, Binding::Unstable) {
                return self.mro().iter().find_map(|class| class.dict().get_str(thread, name));
            }
            cached.key.set(key);
            cached.slot.set(binding.slot());
        }
        cached.slot.get().map(Slot::get)
    }
}
