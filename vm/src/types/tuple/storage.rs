//! A tuple's items follow its length and its hash in the same cell.

#![expect(unsafe_code, reason = "it owns the representation of a tuple")]

use std::cell::{Cell, OnceCell};
use std::mem::offset_of;
use std::ops::Deref;

use crate::heap::{Header, Traverse, Visit};
use crate::prelude::*;
use crate::runtime::{ShapeId, shapes};
use crate::types::sequence::SequenceMethods;
use crate::{Global, NativeClass};

#[repr(C)]
pub struct Tuple {
    length: usize,
    /// Zero until computed.
    pub(super) cached_hash: Cell<u64>,
}

// SAFETY: the class and the shape are this type's alone, and the length never changes.
unsafe impl Payload for Tuple {
    const SHAPE: ShapeId = shapes::TUPLE;
    const HAS_TRAILER: bool = true;

    fn native() -> &'static NativeClass {
        // SAFETY: it is used only as this function's result.
        static NATIVE: NativeClass = unsafe { NativeClass::new::<Tuple>("tuple", true) }
            .natives(&[
                Tuple::NATIVES,
                SequenceMethods::NATIVES,
                Comparisons::NATIVES,
                Subscriptable::NATIVES,
            ])
            .subclassable(true)
            .matches_as(MatchesAs::Sequence);
        &NATIVE
    }

    #[inline(always)]
    fn trailing_bytes(&self) -> usize {
        self.length * size_of::<Value>()
    }
}

impl Tuple {
    pub const LENGTH_OFFSET: usize = size_of::<Header>() + offset_of!(Self, length);
    pub const ITEMS_OFFSET: usize = size_of::<Obj<Self>>();

    #[inline]
    pub fn new(items: impl IntoIterator<Item = Value, IntoIter: ExactSizeIterator>) -> Ref<Self> {
        let items = items.into_iter();
        if items.len() == 0 {
            return Self::empty();
        }
        Self::with_shape(Self::SHAPE, 0, items)
    }

    /// There is only one.
    pub fn empty() -> Ref<Self> {
        static EMPTY: Global<OnceCell<&Obj<Tuple>>> = Global::new(OnceCell::new());
        let make = || Self::with_shape(Self::SHAPE, 0, std::iter::empty()).leak();
        EMPTY.get_or_init(make).to_ref()
    }

    pub fn of_class(class: &Class, items: Vec<Value>) -> Ref<Self> {
        assert!(class.has_payload::<Self>());
        let shape = class.instance_shape();
        if shape.id == Self::SHAPE {
            return Self::new(items);
        }
        Self::with_shape(shape.id, shape.capacity, items.into_iter())
    }

    #[inline(always)]
    fn with_shape(
        shape: ShapeId,
        attributes: usize,
        mut items: impl ExactSizeIterator<Item = Value>,
    ) -> Ref<Self> {
        let payload = Self {
            length: items.len(),
            cached_hash: Cell::new(0),
        };
        assert!(payload.length <= isize::MAX as usize / size_of::<Obj<Self>>());
        // If the iterator panics, the tuple leaks, and its missing items are not dropped.
        let tuple = std::mem::ManuallyDrop::new(Ref::allocate(shape, attributes, payload));
        for index in 0..tuple.length {
            let item = items.next().unwrap_or(Value::NONE);
            // SAFETY: the cell has room for `length` items, and nothing reads them before this ends.
            unsafe { tuple.first_item().add(index).write(item) };
        }
        std::mem::ManuallyDrop::into_inner(tuple)
    }

    #[inline(always)]
    fn first_item(&self) -> *mut Value {
        (std::ptr::from_ref(self) as usize + size_of::<Self>()) as *mut Value
    }

    #[inline(always)]
    pub fn items(&self) -> &[Value] {
        // SAFETY: a `Tuple` is only ever seen in its cell, where its items follow it.
        unsafe { std::slice::from_raw_parts(self.first_item(), self.length) }
    }
}

impl Deref for Tuple {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        self.items()
    }
}

impl Drop for Tuple {
    fn drop(&mut self) {
        let items = std::ptr::slice_from_raw_parts_mut(self.first_item(), self.length);
        // SAFETY: a `Tuple` is only ever dropped in its cell, and its items are not used again.
        unsafe { items.drop_in_place() };
    }
}

// SAFETY: a tuple owns its items.
unsafe impl Traverse for Tuple {
    fn traverse(&self, visit: Visit) {
        for item in self.iter() {
            item.traverse(visit);
        }
    }
}
