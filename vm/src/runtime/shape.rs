//! A shape fixes an object's class and where its attributes are, so that one test proves both.

#![expect(unsafe_code, reason = "it owns the table that ids are indices of")]

use std::cell::{Cell, OnceCell, RefCell};

use super::ClassRef;
use crate::heap::{Global, Kind, Late, Payload};
use crate::seams::representations::Name;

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
        DICT SET FROZEN_SET BYTES RANGE SLICE CELL CODE METHOD BUILTIN_METHOD NATIVE FUNCTION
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
    /// The attributes that instances have, in the words after those of `__slots__`.
    pub names: Vec<Name>,
    /// Instead of `names`, the first of those words holds a dict.
    pub in_dict: bool,
    /// A dying object may have a finalizer or weak references.
    pub(crate) may_finalize: Cell<bool>,
    class: ClassRef,
    transitions: RefCell<Vec<(Name, &'static Shape)>>,
    dict_form: OnceCell<&'static Shape>,
}

/// Shapes are never freed. `TABLE` points at the elements of `ALL`.
static ALL: Late<Vec<Option<&'static Shape>>> = Late::new();
static TABLE: Global<Cell<*const Option<&'static Shape>>> =
    Global::new(Cell::new(std::ptr::null()));

/// Past this many different next attributes, objects are being used as dicts.
const MAX_TRANSITIONS: usize = 16;

impl Shape {
    /// # Safety
    /// The id is that of a shape that exists. The fixed ones do once the runtime has started.
    #[inline(always)]
    pub unsafe fn by_id(id: ShapeId) -> &'static Self {
        // SAFETY: `register` has put it in the table.
        unsafe { TABLE.get().add(id as usize).read().unwrap_unchecked() }
    }

    /// The shape with this id, if there is one.
    pub fn find_by_id(id: ShapeId) -> Option<&'static Self> {
        *ALL.borrow().get(id as usize)?
    }

    /// Indexed by id.
    pub(crate) fn all() -> Vec<Option<&'static Self>> {
        ALL.borrow().clone()
    }

    /// The shape of the class's instances that have no attributes yet.
    pub(super) fn root(class: ClassRef, fixed: Option<ShapeId>, capacity: usize) -> &'static Self {
        Self::unregistered(class, capacity).register(fixed)
    }

    fn unregistered(class: ClassRef, capacity: usize) -> Self {
        let kind = &class.layout.kind;
        let may_finalize = kind.needs_finalizer.is_some()
            || class.has_finalizer.get()
            || class.has_weak_references.get();
        Self {
            id: ShapeId::MAX,
            kind,
            capacity,
            names: Vec::new(),
            in_dict: false,
            may_finalize: Cell::new(may_finalize),
            class,
            transitions: RefCell::default(),
            dict_form: OnceCell::new(),
        }
    }

    fn register(self, fixed: Option<ShapeId>) -> &'static Self {
        let mut all = ALL.borrow_mut();
        let id = fixed.unwrap_or(shapes::FIRST_UNFIXED.max(all.len() as ShapeId));
        let shape = &*Box::leak(Box::new(Self { id, ..self }));
        if all.len() <= id as usize {
            all.resize(id as usize + 1, None);
        }
        all[id as usize] = Some(shape);
        TABLE.set(all.as_ptr());
        shape.class.shapes.borrow_mut().push(shape);
        shape
    }

    #[inline(always)]
    pub fn class(&self) -> ClassRef {
        self.class
    }

    #[inline(always)]
    pub fn has_payload<T: Payload>(&self) -> bool {
        std::ptr::eq(self.kind, &T::native().kind)
    }

    /// Whether its objects can refer to others.
    pub fn is_container(&self) -> bool {
        self.kind.has_references || self.capacity > 0
    }

    /// The index of the attribute's word.
    #[inline]
    pub fn find(&self, name: Name) -> Option<usize> {
        let position = self.names.iter().position(|known| known.is(name))?;
        Some(self.class.slot_count + position)
    }

    /// The index of the word that the next attribute would take.
    pub(crate) fn next_word(&self) -> usize {
        self.class.slot_count + self.names.len()
    }

    /// The shape after adding an attribute, if there is room for it.
    pub fn with(&self, name: Name) -> Option<&'static Self> {
        let mut transitions = self.transitions.borrow_mut();
        if let Some(&(_, next)) = transitions.iter().find(|(known, _)| known.is(name)) {
            return Some(next);
        }
        let is_full = self.next_word() == self.capacity;
        if is_full || self.in_dict || transitions.len() == MAX_TRANSITIONS {
            return None;
        }
        let next = Self {
            names: [&self.names[..], &[name]].concat(),
            ..Self::unregistered(self.class, self.capacity)
        };
        let next = next.register(None);
        transitions.push((name, next));
        Some(next)
    }

    /// The shape after removing an attribute, if one can be had for the rest.
    pub(super) fn without(&self, name: Name) -> Option<&'static Self> {
        let mut shape = self.bare_of_class(self.class);
        for other in self.names.iter().filter(|other| !other.is(name)) {
            shape = shape.with(other)?;
        }
        Some(shape)
    }

    /// The shape after moving the attributes to a dict.
    pub(super) fn dict_form(&self) -> &'static Self {
        self.dict_form.get_or_init(|| {
            let shape = Self {
                in_dict: true,
                ..Self::unregistered(self.class, self.capacity)
            };
            shape.register(None)
        })
    }

    /// A shape of `class` that has as many words as this one, and no inline attributes.
    pub(super) fn bare_of_class(&self, class: ClassRef) -> &'static Self {
        let fits = |shape: &&Self| {
            shape.capacity == self.capacity
                && shape.in_dict == self.in_dict
                && shape.names.is_empty()
        };
        if let Some(known) = class.shapes.borrow().iter().copied().find(fits) {
            return known;
        }
        let shape = Self {
            in_dict: self.in_dict,
            ..Self::unregistered(class, self.capacity)
        };
        shape.register(None)
    }
}
