//! Classes. They live until the process ends, so shapes and caches refer to them without counts.

use std::cell::{Cell, OnceCell, RefCell};

use super::{Shape, ShapeId};
use crate::heap::{NativeClass, Next};
use crate::prelude::*;
use crate::runtime::watch::{Binding, EPOCH};
use crate::{Global, NativeDef, Role};

pub type ClassRef = &'static Obj<Class>;

pub struct Class {
    pub(crate) name: Slot,
    pub(crate) qualname: Slot,
    /// A built-in class's `__module__`.
    pub(crate) module: &'static str,
    this: OnceCell<ClassRef>,
    bases: Cell<&'static [ClassRef]>,
    mro: Cell<&'static [ClassRef]>,
    /// The attribute words that a built-in class adds, which read as `None` until they are set.
    pub(crate) members: &'static [&'static str],
    /// The names of the items, if the instances are records.
    pub(crate) fields: &'static [&'static str],
    pub allows_weak_references: bool,
    pub(crate) is_abstract: Cell<bool>,
    /// Its attributes cannot be set, and it cannot be a base.
    pub(crate) is_sealed: Cell<bool>,
    pub(crate) is_final: Cell<bool>,
    /// A cache may construct instances without looking at `is_abstract`.
    pub(crate) has_been_planned: Cell<bool>,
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
    /// With the epoch that they hold in.
    pub(super) traits: Cell<(u64, super::Traits)>,
    /// A built-in class's `__new__`, and its `__init__` if that does anything.
    pub(crate) constructors: OnceCell<(&'static NativeDef, Option<&'static NativeDef>)>,
}

class!(Class = TYPE, "type", [name, qualname, dict], natives: &[Class::NATIVES], subclassable: true, weakly_referable: true);

const MAX_INLINE_ATTRIBUTES: usize = 29;

struct CachedLookup {
    key: Cell<(usize, usize, u64)>,
    binding: Cell<Binding>,
}

static LOOKUPS: Global<[CachedLookup; 2048]> = Global::new(
    [const {
        CachedLookup {
            key: Cell::new((0, 0, 0)),
            binding: Cell::new(Binding::Absent),
        }
    }; 2048],
);

impl Class {
    pub(crate) fn blank(
        layout: &'static NativeClass,
        bases: Vec<ClassRef>,
        has_dict: bool,
        slot_count: usize,
    ) -> Self {
        let has_finalizer = Cell::new(bases.iter().any(|base| base.has_finalizer.get()));
        let allows_weak_references =
            layout.weakly_referable || bases.iter().any(|base| base.allows_weak_references);
        let (name, qualname, mro, dict, subclasses, shapes, instance_shape, constructors) =
            Default::default();
        let (natives, is_built_in, next) = (&[][..], false, None);
        Self {
            name,
            qualname,
            module: "builtins",
            this: OnceCell::new(),
            bases: Cell::new(bases.leak()),
            mro,
            members: &[],
            fields: &[],
            allows_weak_references,
            is_abstract: Cell::new(false),
            is_sealed: Cell::new(false),
            is_final: Cell::new(!layout.subclassable),
            has_been_planned: Cell::new(false),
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
            traits: Cell::default(),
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
        class.this.get_or_init(|| class);
        class.mro.set([&[class], inherited].concat().leak());
        dict.map(|dict| class.dict.get_or_init(|| dict));
        class
            .bases()
            .iter()
            .for_each(|base| base.subclasses.borrow_mut().push(class));
        let inline = if class.has_dict {
            attributes.clamp(1, MAX_INLINE_ATTRIBUTES)
        } else {
            0
        };
        class
            .instance_shape
            .set(Some(Shape::root(class, fixed, class.slot_count + inline)));
        class
    }

    pub(crate) fn from_native(native: &'static NativeClass) -> ClassRef {
        let base = (!std::ptr::eq(native, Object::native()))
            .then(|| native.base.unwrap_or(Object::class)());
        let blank = Self::blank(native, base.into_iter().collect(), native.has_dict, 0);
        let allows_weak_references = native.weakly_referable && base.is_some();
        let class = Self {
            next: native.next,
            allows_weak_references,
            ..blank
        }
        .into_built_in(native.name, native.natives);
        let class = Self::complete(
            class,
            base.map_or(&[], |base| base.mro()),
            None,
            Some(native.shape).filter(|&id| id != ShapeId::MAX),
            1,
        );
        native.made.get_or_init(|| class)
    }

    /// `name` may start with a module's.
    fn into_built_in(
        self,
        name: &'static str,
        natives: &'static [&'static [NativeDef]],
    ) -> Ref<Self> {
        let (module, name) = name.rsplit_once('.').unwrap_or(("builtins", name));
        self.set_names(name.into());
        self.has_finalizer.update(|inherited| {
            inherited
                || natives
                    .iter()
                    .copied()
                    .flatten()
                    .any(|def| def.name == "__del__")
        });
        Ref::new(Self {
            natives,
            module,
            is_built_in: true,
            is_sealed: Cell::new(true),
            ..self
        })
    }

    /// A built-in class that keeps its first base's payload.
    pub fn built_in(
        name: &'static str,
        bases: &[ClassRef],
        natives: &'static [&'static [NativeDef]],
        members: &'static [&'static str],
    ) -> ClassRef {
        let (base, inherited) = (
            bases[0],
            crate::builtins::linearize(bases).unwrap_or_default(),
        );
        let blank = Self::blank(
            base.layout,
            bases.into(),
            base.has_dict,
            base.slot_count + members.len(),
        );
        Self::complete(
            Self { members, ..blank }.into_built_in(name, natives),
            &inherited,
            None,
            None,
            1,
        )
    }

    /// A class of tuples whose items have names. Those past the first `length` are attributes only.
    pub fn record(name: &'static str, names: &'static [&'static str], length: usize) -> ClassRef {
        let (fields, members) = names.split_at(length);
        let blank = Self::blank(Tuple::native(), vec![Tuple::class()], false, members.len());
        let class = Self {
            members,
            fields,
            is_final: Cell::new(true),
            ..blank
        }
        .into_built_in(name, Record::METHODS);
        class.is_sealed.set(false);
        Self::complete(class, Tuple::class().mro(), None, None, 0)
    }

    /// A second core class for a payload.
    pub(crate) fn sibling(
        name: &'static str,
        base: ClassRef,
        layout: &'static NativeClass,
        natives: &'static [&'static [NativeDef]],
        shape: ShapeId,
    ) -> ClassRef {
        let class = Self::blank(layout, vec![base], false, 0).into_built_in(name, natives);
        Self::complete(class, base.mro(), None, Some(shape), 0)
    }

    /// A built-in class that gives its base's instances a dict.
    pub fn extensible(
        name: &'static str,
        base: ClassRef,
        natives: &'static [&'static [NativeDef]],
        members: &'static [&'static str],
    ) -> ClassRef {
        let blank = Self::blank(base.layout, vec![base], true, members.len());
        let class = Self {
            members,
            allows_weak_references: true,
            ..blank
        }
        .into_built_in(name, natives);
        Self::complete(class, base.mro(), None, None, 1)
    }

    pub fn seal(&self, is_final: bool) {
        self.is_sealed.set(true);
        self.is_final.set(is_final);
    }

    pub fn bases(&self) -> &'static [ClassRef] {
        self.bases.get()
    }

    pub(crate) fn set_bases(&self, bases: Vec<ClassRef>) {
        self.bases().iter().for_each(|base| {
            base.subclasses
                .borrow_mut()
                .retain(|other| !other.is(self.forever()))
        });
        bases
            .iter()
            .for_each(|base| base.subclasses.borrow_mut().push(self.forever()));
        self.bases.set(bases.leak());
    }

    pub(crate) fn set_mro(&self, mro: Vec<ClassRef>) {
        self.mro.set(mro.leak());
        crate::runtime::watch::invalidate();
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

    pub fn name(&self) -> String {
        self.name
            .peek()
            .downcast::<Str>()
            .map(|name| name.to_string())
            .unwrap_or_default()
    }

    #[inline]
    pub fn mro(&self) -> &'static [ClassRef] {
        self.mro.get()
    }

    #[inline]
    pub fn forever(&self) -> ClassRef {
        self.this.get().expect("the class is complete")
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
            self.instance_shape
                .set(Some(Shape::root(self.forever(), None, capacity)));
            crate::runtime::watch::invalidate();
        }
    }

    pub(crate) fn watch_deaths(&self) {
        if !self.has_weak_references.replace(true) {
            self.shapes
                .borrow()
                .iter()
                .for_each(|shape| shape.may_finalize.set(true));
        }
    }

    pub(crate) fn gain_finalizer(&self) {
        self.has_finalizer.set(true);
        self.shapes
            .borrow()
            .iter()
            .for_each(|shape| shape.may_finalize.set(true));
        self.subclasses
            .borrow()
            .iter()
            .for_each(|subclass| subclass.gain_finalizer());
    }

    /// A built-in class fills its dict on first use.
    pub fn dict(&self) -> &Obj<Dict> {
        self.dict.get_or_init(|| {
            let (class, mut table) = (self.forever(), DictTable::default());
            let stepping = if self.next.is_some() {
                BuiltinIterator::NATIVES
            } else {
                &[]
            };
            let natives = || {
                stepping
                    .iter()
                    .chain(self.natives.iter().copied().flatten())
            };
            table.set_str(intern!("__doc__"), Value::NONE);
            if self.has_dict && !self.bases()[0].has_dict {
                GetSet::add_for_instances(&mut table, class, "__dict__");
            }
            for def in natives().filter(|def| def.role != Role::Setter) {
                let setter =
                    || natives().find(|other| other.role == Role::Setter && other.name == def.name);
                let attribute = match def.role {
                    Role::Getter => Ref::new(GetSet {
                        owner: class,
                        getter: def,
                        setter: setter(),
                    })
                    .into(),
                    Role::ClassMethod => {
                        Ref::new(ClassMethod(Slot::new(Native::method(def, class)))).into()
                    }
                    _ => Native::method(def, class).into(),
                };
                table.set_str(Str::intern(def.name), attribute);
            }
            for (index, name) in (self.slot_count - self.members.len()..)
                .zip(self.members)
                .filter(|(_, name)| !name.is_empty())
            {
                let name = Str::intern(name);
                table.set_str(
                    name,
                    Ref::new(Member {
                        owner: class,
                        name,
                        index,
                    })
                    .into(),
                );
            }
            if !self.fields.is_empty() {
                Record::describe(self, &mut table);
            }
            if !self.layout.hashable {
                table.set_str(intern!("__hash__"), Value::NONE);
            }
            Dict::from_table(table)
        })
    }

    /// Looks along `classes`, assuming that the answer will not change.
    pub fn watch_among(thread: &Thread, classes: &[ClassRef], name: Name) -> Binding {
        let watch = |class: &Self| match class.is_built_in {
            true => class.dict().watch_whole(thread, name),
            false => class.dict().watch(thread, name),
        };
        classes
            .iter()
            .map(|class| watch(class))
            .find(|found| !matches!(found, Binding::Absent))
            .unwrap_or(Binding::Absent)
    }

    #[inline(always)]
    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        let key = (
            std::ptr::from_ref(self) as usize,
            name.address(),
            EPOCH.get(),
        );
        let cached = &LOOKUPS[(key.0 / 64 + key.1 / 8 * 31) % LOOKUPS.len()];
        if cached.key.get() != key {
            self.fill_cache(thread, name, cached, key);
        }
        cached.binding.get()
    }

    #[cold]
    fn fill_cache(
        &self,
        thread: &Thread,
        name: Name,
        cached: &CachedLookup,
        key: (usize, usize, u64),
    ) {
        cached
            .binding
            .set(Self::watch_among(thread, self.mro(), name));
        cached.key.set(key);
    }

    #[inline]
    pub fn lookup(&self, thread: &Thread, name: Name) -> Option<Value> {
        match self.watch(thread, name) {
            Binding::Unstable => self.search(thread, name),
            binding => binding.slot().map(Slot::get),
        }
    }

    #[cold]
    fn search(&self, thread: &Thread, name: Name) -> Option<Value> {
        self.mro()
            .iter()
            .find_map(|class| class.dict().get_str(thread, name))
    }
}
