//! A shape fixes an object's class and where its attributes are, so that one test proves both.
//!
//! A class owns its [`Family`] of shapes, whose ids are used again once it has died. So tier 1's caches
//! keep a shape's *tag*, which is never used again, and which any change to the class replaces.

#![expect(unsafe_code, reason = "it owns the table that ids are indices of")]

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use super::Class;
use crate::heap::{Global, Header, Kind, Late, Obj, Payload};
use crate::seams::representations::{Interned, Name, OwnedName};
use crate::traverse;

pub type ShapeId = u32;

/// The shapes of the core classes' exact instances.
pub mod shapes {
    use super::ShapeId;

    macro_rules! number {
        ($id:expr, $name:ident $($rest:ident)*) => {
            pub const $name: ShapeId = $id;
            number!($id + 1, $($rest)*);
        };
        ($id:expr,) => {};
    }

    // The functions below rely on this order.
    number! { 1,
        INT FLOAT BOOL NONE NOT_IMPLEMENTED ELLIPSIS STR TUPLE LIST
        DICT SET FROZEN_SET BYTES RANGE SLICE CELL CODE METHOD BUILTIN_METHOD METHOD_WRAPPER
        NATIVE METHOD_DESCRIPTOR SLOT_WRAPPER FUNCTION
        LIST_ITERATOR TUPLE_ITERATOR RANGE_ITERATOR GENERATOR COROUTINE ASYNC_GENERATOR TYPE
        FIRST_UNFIXED
    }

    /// An `int`, a `float` or a `bool`.
    #[inline(always)]
    pub fn is_number(id: ShapeId) -> bool {
        id <= BOOL
    }

    /// A number, a singleton or a `str`.
    #[inline(always)]
    pub fn is_scalar(id: ShapeId) -> bool {
        id <= STR
    }

    /// A scalar, a `tuple` or a `list`.
    #[inline(always)]
    pub fn is_core(id: ShapeId) -> bool {
        id <= LIST
    }

    /// A `str`, a `tuple` or a `list`.
    #[inline(always)]
    pub fn is_sequence(id: ShapeId) -> bool {
        (STR..=LIST).contains(&id)
    }

    /// A native that is bound to a receiver.
    #[inline(always)]
    pub fn is_bound_native(id: ShapeId) -> bool {
        (BUILTIN_METHOD..=METHOD_WRAPPER).contains(&id)
    }

    /// Whether it is that core shape. The three kinds of native count as one, since only `inspect` tells them apart.
    #[inline(always)]
    pub fn is_exactly(id: ShapeId, core: ShapeId) -> bool {
        match core {
            NATIVE => (NATIVE..=SLOT_WRAPPER).contains(&id),
            _ => id == core,
        }
    }

    /// An iterator over a `list`, a `tuple` or a `range`.
    #[inline(always)]
    pub fn is_counting_iterator(id: ShapeId) -> bool {
        (LIST_ITERATOR..=RANGE_ITERATOR).contains(&id)
    }
}

pub struct Shape {
    pub id: ShapeId,
    pub kind: &'static Kind,
    /// How many attribute words follow the payload.
    pub capacity: usize,
    /// The first word after those of `__slots__` holds a dict of the attributes, and there are no names.
    pub in_dict: bool,
    /// Its class was made by the program, and can die.
    pub(crate) is_mortal: bool,
    /// A dying object may have a finalizer or weak references.
    pub(crate) may_finalize: Cell<bool>,
    pub(crate) is_weakly_held: Cell<bool>,
    class: NonNull<Obj<Class>>,
    /// Those of the attributes that instances have, in order. The family owns them.
    names: Box<[NonNull<Interned>]>,
    /// The shapes that have one name more, each after that name.
    successors: RefCell<Vec<(NonNull<Interned>, ShapeId)>>,
}

/// Where an object has an attribute.
#[derive(Clone, Copy)]
pub enum Place {
    /// In its word with this index.
    Inline(usize),
    /// In the word with this index of its overflow, which its own last word holds.
    Overflow(usize),
}

/// The shapes of one class.
#[derive(Default)]
pub(crate) struct Family {
    members: RefCell<Vec<ShapeId>>,
    /// The members without names.
    roots: RefCell<Vec<ShapeId>>,
    tagged: RefCell<Vec<ShapeId>>,
    names: RefCell<Vec<OwnedName>>,
}

traverse!(Family, [names]);

/// A shape's place in the registry. It repeats what is asked most, which spares a load and a cache line.
#[derive(Clone, Default)]
#[repr(align(32))]
struct Row {
    shape: Option<NonNull<Shape>>,
    class: Option<NonNull<Obj<Class>>>,
    kind: Option<&'static Kind>,
    tag: Cell<u64>,
}

#[derive(Default)]
struct Registry {
    rows: Vec<Row>,
    unused_ids: Vec<ShapeId>,
    /// The shapes of the classes that have died in the collection that is running.
    orphans: Vec<ShapeId>,
}

static REGISTRY: Late<Registry> = Late::new();

/// The first of the registry's rows.
static ROWS: Global<Cell<*const Row>> = Global::new(Cell::new(std::ptr::null()));

impl Row {
    /// # Safety
    /// The id has been given out, and the row is not used after another shape is made.
    #[inline(always)]
    unsafe fn of<'a>(id: ShapeId) -> &'a Self {
        // SAFETY: `register` has made a row for it.
        unsafe { &*ROWS.get().add(id as usize) }
    }
}

/// What a shape has until it is asked for its tag. No cache holds it.
const NO_TAG: u64 = 0;

// Past any of these, objects are being used as dicts.
const MAX_SUCCESSORS: usize = 32;
const MAX_FAMILY: usize = 1024;
pub(super) const MAX_NAMES: usize = 100;

/// The registry.
impl Shape {
    /// # Safety
    /// The id is that of a shape whose class lives for `'a`. The fixed ones do once the runtime has started.
    #[inline(always)]
    pub unsafe fn by_id<'a>(id: ShapeId) -> &'a Self {
        // SAFETY: `register` has filled its row.
        unsafe { Row::of(id).shape.unwrap_unchecked().as_ref() }
    }

    /// As [`Self::class`].
    ///
    /// # Safety
    /// As for [`Self::by_id`].
    #[inline(always)]
    pub(crate) unsafe fn class_of<'a>(id: ShapeId) -> &'a Obj<Class> {
        // SAFETY: `register` has filled its row.
        unsafe { Row::of(id).class.unwrap_unchecked().as_ref() }
    }

    /// As [`Self::has_payload`], for an object's shape.
    #[inline(always)]
    pub(crate) fn is_payload_of<T: Payload>(object: &Header) -> bool {
        // SAFETY: an object's shape has a row.
        let kind = unsafe { Row::of(object.shape_id()) }.kind;
        kind.is_some_and(|kind| std::ptr::eq(kind, &T::native().kind))
    }

    /// The class of the shape with this id, if there is one.
    pub fn class_by_id(id: ShapeId) -> Option<crate::heap::Ref<Class>> {
        let shape = REGISTRY.borrow().rows.get(id as usize)?.shape?;
        // SAFETY: outside a collection, a registered shape's class is alive.
        Some(unsafe { shape.as_ref() }.class().to_ref())
    }

    /// What the test says of each id. It must run no collection.
    pub(crate) fn survey(test: impl Fn(&Self) -> bool) -> Vec<bool> {
        let shapes = Vec::from_iter(REGISTRY.borrow().rows.iter().map(|row| row.shape));
        // SAFETY: only a collection frees shapes.
        let passes = |shape: NonNull<Self>| test(unsafe { shape.as_ref() });
        shapes
            .into_iter()
            .map(|shape| shape.is_some_and(passes))
            .collect()
    }

    /// # Safety
    /// No instance of a dead class is left.
    pub(crate) unsafe fn free_orphans() {
        let registry = &mut *REGISTRY.borrow_mut();
        for id in registry.orphans.drain(..) {
            let shape = std::mem::take(&mut registry.rows[id as usize])
                .shape
                .expect("it was registered");
            // SAFETY: `register` boxed it, and by the caller's promise nothing has it.
            drop(unsafe { Box::from_raw(shape.as_ptr()) });
            registry.unused_ids.push(id);
        }
    }

    fn unregistered(class: &Obj<Class>, capacity: usize) -> Self {
        let kind = &class.layout.kind;
        let is_weakly_held = class.has_weak_references.get();
        let may_finalize =
            kind.needs_finalizer.is_some() || class.has_finalizer.get() || is_weakly_held;
        Self {
            id: ShapeId::MAX,
            kind,
            capacity,
            in_dict: false,
            is_mortal: !class.is_built_in,
            may_finalize: Cell::new(may_finalize),
            is_weakly_held: Cell::new(is_weakly_held),
            class: class.into(),
            names: Box::default(),
            successors: RefCell::default(),
        }
    }

    /// Hands it to its class, which is `owner`.
    fn register(self, owner: &Class, fixed: Option<ShapeId>) -> &Self {
        let mut registry = REGISTRY.borrow_mut();
        let next_id = shapes::FIRST_UNFIXED.max(registry.rows.len() as ShapeId);
        let id = fixed
            .or_else(|| registry.unused_ids.pop())
            .unwrap_or(next_id);
        if registry.rows.len() <= id as usize {
            registry.rows.resize(id as usize + 1, Row::default());
            ROWS.set(registry.rows.as_ptr());
        }
        if self.names.is_empty() {
            owner.family.roots.borrow_mut().push(id);
        }
        owner.family.members.borrow_mut().push(id);

        let shape = &*Box::leak(Box::new(Self { id, ..self }));
        registry.rows[id as usize] = Row {
            shape: Some(shape.into()),
            class: Some(shape.class),
            kind: Some(shape.kind),
            tag: Cell::new(NO_TAG),
        };
        shape
    }
}

/// Tags.
impl Shape {
    /// The tag of this value's shape, or one that no cache holds.
    #[inline(always)]
    pub(crate) fn present_tag(value: &crate::heap::Value) -> u64 {
        // SAFETY: a value's shape has a row.
        unsafe { Row::of(value.shape_id()) }.tag.get()
    }

    /// The caller has made sure that the class will be told of changes.
    pub(super) fn tag(&self) -> u64 {
        static COUNT: Global<Cell<u64>> = Global::new(Cell::new(0));

        let registry = REGISTRY.borrow();
        let tag = &registry.rows[self.id as usize].tag;
        if tag.get() == NO_TAG {
            COUNT.update(|count| count + 1);
            tag.set(COUNT.get() << u16::BITS | u64::from(self.id as u16));
            self.class().family.tagged.borrow_mut().push(self.id);
        }
        tag.get()
    }

    /// Whether the two tags were probably given to one shape, before and after its class changed.
    pub(crate) fn are_tags_alike(a: u64, b: u64) -> bool {
        a as u16 == b as u16
    }
}

impl Shape {
    /// The shape of the class's instances that have no attributes yet.
    pub(super) fn root(class: &Obj<Class>, fixed: Option<ShapeId>, capacity: usize) -> &Self {
        Self::unregistered(class, capacity).register(class, fixed)
    }

    #[inline(always)]
    pub fn class(&self) -> &Obj<Class> {
        // SAFETY: a shape is lent only while its class lives.
        unsafe { self.class.as_ref() }
    }

    #[inline(always)]
    pub fn has_payload<T: Payload>(&self) -> bool {
        std::ptr::eq(self.kind, &T::native().kind)
    }

    /// Whether its objects can keep others alive.
    pub fn is_container(&self) -> bool {
        self.kind.has_references || self.capacity > 0 || self.is_mortal
    }

    /// Those of the attributes that instances have, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = Name<'_>> {
        // SAFETY: the family keeps them.
        self.names.iter().map(|name| unsafe { name.as_ref() })
    }

    /// How many attributes fit in an object's own words.
    pub(super) fn inline_room(&self) -> usize {
        self.capacity - self.class().slot_count
    }

    /// How many attributes are in the overflow. It takes the place of one.
    pub fn overflow_length(&self) -> usize {
        match self.names.len().saturating_sub(self.inline_room()) {
            0 => 0,
            surplus => surplus + 1,
        }
    }

    /// That of the attribute with this position among the names.
    #[inline]
    pub fn place(&self, position: usize) -> Place {
        let inline = self.names.len() - self.overflow_length();
        match position.checked_sub(inline) {
            Some(index) => Place::Overflow(index),
            None => Place::Inline(self.class().slot_count + position),
        }
    }

    #[inline]
    pub fn find(&self, name: Name) -> Option<Place> {
        let position = self.names.iter().position(|&known| known == name.into())?;
        Some(self.place(position))
    }

    /// Another shape of the same class.
    fn relative(&self, id: ShapeId) -> &Self {
        // SAFETY: callers take the id from this shape or from its family.
        unsafe { Self::by_id(id) }
    }

    /// The shape after adding an attribute, unless there are too many.
    pub fn with(&self, name: Name) -> Option<&Self> {
        let mut successors = self.successors.borrow_mut();
        if let Some(&(_, next)) = successors.iter().find(|(added, _)| *added == name.into()) {
            return Some(self.relative(next));
        }
        let class = self.class();
        if self.in_dict
            || self.names.len() == MAX_NAMES
            || successors.len() == MAX_SUCCESSORS
            || class.family.members.borrow().len() >= MAX_FAMILY
        {
            return None;
        }

        class.family.names.borrow_mut().push(name.to_owned());
        let next = Self {
            names: [&self.names[..], &[name.into()]].concat().into(),
            ..Self::unregistered(class, self.capacity)
        };
        let next = next.register(class, None);
        successors.push((name.into(), next.id));
        class.note_attribute_count(next.names.len());
        Some(next)
    }

    /// A shape of `class` that has this many words, and no names.
    pub(crate) fn bare(class: &Obj<Class>, capacity: usize, in_dict: bool) -> &Self {
        for &id in class.family.roots.borrow().iter() {
            let root = class.instance_shape().relative(id);
            if root.capacity == capacity && root.in_dict == in_dict {
                return root;
            }
        }
        let shape = Self {
            in_dict,
            ..Self::unregistered(class, capacity)
        };
        shape.register(class, None)
    }
}

/// The shape that a class gives new instances.
#[derive(Default)]
pub(super) struct InstanceShape(Cell<Option<NonNull<Shape>>>);

impl Class {
    /// The shape of a new instance.
    #[inline]
    pub fn instance_shape(&self) -> &Shape {
        let shape = self.instance_shape.0.get().expect("the class is complete");
        // SAFETY: it is one of this class's own.
        unsafe { shape.as_ref() }
    }

    pub(super) fn set_instance_shape(&self, shape: &Shape) {
        assert!(std::ptr::eq(&**shape.class(), self));
        self.instance_shape.0.set(Some(shape.into()));
    }

    pub(super) fn for_each_shape(&self, visit: impl Fn(&Shape)) {
        for &id in self.family.members.borrow().iter() {
            // SAFETY: it is one of this class's own.
            visit(unsafe { Shape::by_id(id) });
        }
    }
}

impl Family {
    pub(super) fn withdraw_tags(&self) {
        let registry = REGISTRY.borrow();
        for id in self.tagged.borrow_mut().drain(..) {
            registry.rows[id as usize].tag.set(NO_TAG);
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.withdraw_tags();
        REGISTRY.borrow_mut().orphans.append(self.members.get_mut());
    }
}
