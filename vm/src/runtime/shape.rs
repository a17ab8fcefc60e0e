//! A shape fixes an object's class and where its attributes are, so that one test proves both.

use std::cell::{Cell, OnceCell, RefCell};

use super::Class;
use crate::heap::{Kind, Obj};
use crate::types::Name;
use crate::{Global, Late};

pub type ShapeId = u32;

/// The shapes of the core classes' exact instances.
pub mod shapes {
    macro_rules! number {
        ($id:expr, $name:ident $($rest:ident)*) => {
            pub const $name: super::ShapeId = $id;
            number!($id + 1, $($rest)*);
        };
        ($id:expr,) => {};
    }
    number!(1, INT FLOAT BOOL NONE NOT_IMPLEMENTED ELLIPSIS STR TUPLE LIST DICT SET FROZEN_SET BYTES RANGE SLICE CELL CODE METHOD BUILTIN_METHOD NATIVE FUNCTION
        LIST_ITERATOR TUPLE_ITERATOR RANGE_ITERATOR GENERATOR COROUTINE ASYNC_GENERATOR TYPE FIRST_UNFIXED);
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
    pub(crate) may_finalize: Cell<bool>,
    class: &'static Obj<Class>,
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
    #[inline(always)]
    pub fn by_id(id: ShapeId) -> &'static Self {
        // SAFETY: ids come from `register`, or are fixed ones, which start-up registers.
        unsafe { TABLE.get().add(id as usize).read().unwrap_unchecked() }
    }

    pub(crate) fn root(
        class: &'static Obj<Class>,
        fixed: Option<ShapeId>,
        capacity: usize,
    ) -> &'static Self {
        Self::register(class, fixed, capacity, Vec::new(), false)
    }

    fn register(
        class: &'static Obj<Class>,
        fixed: Option<ShapeId>,
        capacity: usize,
        names: Vec<Name>,
        in_dict: bool,
    ) -> &'static Self {
        let mut all = ALL.borrow_mut();
        let id = fixed.unwrap_or(shapes::FIRST_UNFIXED.max(all.len() as ShapeId));
        let kind = &class.layout.kind;
        let may_finalize = Cell::new(
            kind.needs_finalizer.is_some()
                || class.has_finalizer.get()
                || class.has_weak_references.get(),
        );
        let (transitions, dict_form) = Default::default();
        let shape = &*Box::leak(Box::new(Self {
            id,
            kind,
            capacity,
            names,
            in_dict,
            may_finalize,
            class,
            transitions,
            dict_form,
        }));
        let length = all.len().max(id as usize + 1);
        all.resize(length, None);
        all[id as usize] = Some(shape);
        TABLE.set(all.as_ptr());
        class.shapes.borrow_mut().push(shape);
        shape
    }

    #[inline(always)]
    pub fn class(&self) -> &'static Obj<Class> {
        self.class
    }

    /// Whether its objects can refer to others.
    pub fn is_container(&self) -> bool {
        self.kind.has_references || self.capacity > 0
    }

    /// The index of the attribute's word.
    #[inline]
    pub fn find(&self, name: Name) -> Option<usize> {
        self.names
            .iter()
            .position(|known| known.is(name))
            .map(|position| self.class.slot_count + position)
    }

    /// The shape after adding an attribute, if there is room for it.
    pub fn with(&self, name: Name) -> Option<&'static Self> {
        let mut transitions = self.transitions.borrow_mut();
        if let Some(&(_, next)) = transitions.iter().find(|(known, _)| known.is(name)) {
            return Some(next);
        }
        let is_full = self.class.slot_count + self.names.len() == self.capacity;
        if is_full || self.in_dict || transitions.len() == MAX_TRANSITIONS {
            return None;
        }
        let next = Self::register(
            self.class,
            None,
            self.capacity,
            [&self.names[..], &[name]].concat(),
            false,
        );
        transitions.push((name, next));
        Some(next)
    }

    pub(super) fn without_names(&self) -> &'static Self {
        self.of_class(self.class)
    }

    pub(super) fn dict_form(&self) -> &'static Self {
        self.dict_form
            .get_or_init(|| Self::register(self.class, None, self.capacity, Vec::new(), true))
    }

    /// The same layout under another class, for assigning `__class__`.
    pub(super) fn of_class(&self, class: &'static Obj<Class>) -> &'static Self {
        let fits = |shape: &&Self| {
            shape.capacity == self.capacity
                && shape.in_dict == self.in_dict
                && shape.names.is_empty()
        };
        let known = class.shapes.borrow().iter().copied().find(fits);
        known
            .unwrap_or_else(|| Self::register(class, None, self.capacity, Vec::new(), self.in_dict))
    }
}
