//! `tuple`, whose items follow its length and its hash in the same cell.

use std::cell::{Cell, OnceCell};
use std::ops::Deref;

use crate::Global;

use crate::builtins::{Ordered, Sequence};
use crate::heap::NativeClass;
use crate::heap::{Trace, Visit};
use crate::prelude::*;
use crate::runtime::{ShapeId, shapes};

#[repr(C)]
pub struct Tuple {
    length: usize,
    /// Zero until computed.
    hash: Cell<u64>,
}

impl Payload for Tuple {
    const SHAPE: ShapeId = shapes::TUPLE;

    fn native() -> &'static NativeClass {
        static NATIVE: NativeClass = NativeClass {
            natives: &[
                Tuple::NATIVES,
                Sequence::NATIVES,
                Ordered::NATIVES,
                Generic::NATIVES,
            ],
            subclassable: true,
            ..NativeClass::new::<Tuple>("tuple", true)
        };
        &NATIVE
    }

    #[inline(always)]
    fn trailing_bytes(&self) -> usize {
        self.length * size_of::<Value>()
    }
}

impl Tuple {
    pub const LENGTH_OFFSET: usize = 8;
    pub const ITEMS_OFFSET: usize = 24;

    #[inline]
    pub fn new(items: impl IntoIterator<Item = Value, IntoIter: ExactSizeIterator>) -> Ref<Self> {
        let items = items.into_iter();
        if items.len() == 0 {
            Self::empty()
        } else {
            Self::with_shape(Self::SHAPE, 0, items)
        }
    }

    #[inline]
    pub fn hash(&self, thread: &mut Thread) -> PyResult<u64> {
        if self.hash.get() == 0 {
            thread.check_stack()?;
            self.hash.set(protocol::tuple_hash(self, |item| {
                protocol::hash(thread, item)
            })?);
        }
        Ok(self.hash.get())
    }

    /// There is only one.
    fn empty() -> Ref<Self> {
        static EMPTY: Global<OnceCell<&Obj<Tuple>>> = Global::new(OnceCell::new());
        EMPTY
            .get_or_init(|| Self::with_shape(Self::SHAPE, 0, std::iter::empty()).leak())
            .to_ref()
    }

    pub fn of_class(class: &Class, items: Vec<Value>) -> Ref<Self> {
        assert!(std::ptr::eq(class.layout, Self::native()));
        if items.is_empty() && class.instance_shape().id == Self::SHAPE {
            return Self::empty();
        }
        Self::with_shape(
            class.instance_shape().id,
            class.instance_shape().capacity,
            items.into_iter(),
        )
    }

    #[inline(always)]
    fn with_shape(
        shape: ShapeId,
        attributes: usize,
        mut items: impl ExactSizeIterator<Item = Value>,
    ) -> Ref<Self> {
        let tuple = Ref::allocate(
            shape,
            attributes,
            Self {
                length: items.len(),
                hash: Cell::new(0),
            },
        );
        for index in 0..tuple.length {
            // SAFETY: the cell has room for `length` items, and nothing reads them before this ends.
            unsafe {
                tuple
                    .first_item()
                    .add(index)
                    .write(items.next().unwrap_or(Value::NONE))
            };
        }
        tuple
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
        // SAFETY: as in `items`, and they are not used again.
        unsafe {
            std::ptr::slice_from_raw_parts_mut(self.first_item(), self.length).drop_in_place()
        };
    }
}

impl Trace for Tuple {
    fn trace(&self, visit: Visit) {
        self.iter().for_each(visit);
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((a, b): (A, B)) -> Self {
        Tuple::new([a.into(), b.into()]).into()
    }
}

impl<A: Into<Value>, B: Into<Value>, C: Into<Value>> From<(A, B, C)> for Value {
    fn from((a, b, c): (A, B, C)) -> Self {
        Tuple::new([a.into(), b.into(), c.into()]).into()
    }
}

impl<A: Into<Value>> From<(A,)> for Value {
    fn from((only,): (A,)) -> Self {
        Tuple::new([only.into()]).into()
    }
}
