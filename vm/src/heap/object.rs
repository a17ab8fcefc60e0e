//! Objects: a header, a Rust payload, and then the attribute words that the shape provides for.
//!
//! ```text
//! [count: u32][shape: u32][payload…][attribute 0][attribute 1]…
//! ```

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;

use super::traverse::Visitor;
use super::{Payload, Slot, Traverse, Value, View, cells};
use crate::seams::layout::{Class, Shape, ShapeId};

/// The top bit of a count is the collector's.
pub const MAX_REFERENCES: u32 = i32::MAX as u32;

#[repr(C)]
pub struct Header {
    pub(super) count: Cell<u32>,
    shape: Cell<ShapeId>,
}

impl Header {
    const NO_SHAPE: ShapeId = 0;

    /// The header of a cell that holds no object.
    pub(super) const fn free() -> Self {
        Self {
            count: Cell::new(0),
            shape: Cell::new(Self::NO_SHAPE),
        }
    }

    pub(super) fn is_free(&self) -> bool {
        self.shape.get() == Self::NO_SHAPE
    }

    #[inline(always)]
    pub(super) fn retain(&self) {
        #[cold]
        extern "C" fn too_many_references() -> ! {
            panic!("an object has more than {MAX_REFERENCES} references");
        }
        let count = self.count.get().wrapping_add(1);
        self.count.set(count);
        if count > MAX_REFERENCES {
            too_many_references();
        }
    }

    #[inline(always)]
    pub fn shape_id(&self) -> ShapeId {
        self.shape.get()
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        // SAFETY: a header is lent out only while it is an object's, whose class keeps its shapes.
        unsafe { Shape::by_id(self.shape.get()) }
    }

    /// As [`Value::reshape`], for a cache that has checked the shapes already.
    ///
    /// # Safety
    /// The new shape has the kind and the capacity of the old one.
    #[inline(always)]
    pub(crate) unsafe fn set_shape_id(&self, shape: ShapeId) {
        self.shape.set(shape);
    }
}

/// An object on the heap. It is only ever seen by reference. It is aligned for the words that follow it.
#[repr(C, align(8))]
pub struct Obj<T> {
    header: Header,
    pub(super) payload: T,
}

impl<T: Payload> Obj<T> {
    #[inline(always)]
    pub fn to_ref(&self) -> Ref<T> {
        Ref(self.to_value(), PhantomData)
    }

    /// # Safety
    /// The caller has a count of this object to give up.
    #[inline(always)]
    pub(crate) unsafe fn assume_owned(&self) -> Ref<T> {
        // SAFETY: the caller's promise.
        let value = unsafe { Value::from_bits(self.address() as u64) };
        Ref(value, PhantomData)
    }

    #[inline(always)]
    pub fn to_value(&self) -> Value {
        Value::clone(&self.view())
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        // SAFETY: the object is alive for as long as it is borrowed.
        unsafe { Value::view(self.address() as u64) }
    }

    /// The class that it is an instance of.
    #[inline(always)]
    pub fn own_class(&self) -> &Obj<Class> {
        self.header.shape().class()
    }

    /// The words after the payload.
    pub fn attribute_slots(&self) -> &[Slot] {
        attribute_slots(&self.header)
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T> Deref for Obj<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.payload
    }
}

#[inline]
fn attribute_slots(header: &Header) -> &[Slot] {
    let shape = header.shape();
    // SAFETY: `Ref::allocate` put `capacity` values after the payload, and `reshape` keeps both the
    // kind and the capacity.
    unsafe {
        let start = std::ptr::from_ref(header) as usize + shape.kind.end(header);
        std::slice::from_raw_parts(start as *const Slot, shape.capacity)
    }
}

impl Value {
    /// The words after the payload.
    #[inline]
    pub fn attribute_slots(&self) -> &[Slot] {
        self.header().map_or(&[], attribute_slots)
    }

    /// Gives the object another shape with the same layout.
    pub(crate) fn reshape(&self, shape: &Shape) {
        let header = self.header().expect("only objects have attributes");
        let old = header.shape();
        assert!(std::ptr::eq(old.kind, shape.kind) && old.capacity == shape.capacity);
        header.shape.set(shape.id);
    }

    /// Shows `look` what the payload and the attribute words refer to. It must change no object.
    pub(super) fn traverse_contents(&self, look: &mut dyn FnMut(&Value)) {
        let mut look = |batch: &[Value]| batch.iter().for_each(&mut *look);
        let mut visitor = Visitor::of_values(&mut look);
        self.show_contents(&mut visitor);
        visitor.flush();
    }

    #[inline(always)]
    pub(super) fn show_contents(&self, visit: &mut Visitor) {
        let Some(header) = self.header() else {
            return;
        };
        let kind = header.shape().kind;
        if kind.has_references {
            // SAFETY: the shape's kind is the payload's.
            unsafe { (kind.traverse)(header, visit) };
        }
        for slot in attribute_slots(header) {
            slot.traverse(visit);
        }
    }

    /// The payload, if nothing else refers to this exact instance.
    #[inline(always)]
    pub(crate) fn unique<T: Payload>(&mut self) -> Option<&mut T> {
        if self.exact::<T>()?.header.count.get() != 1 {
            return None;
        }
        // SAFETY: this value, which is borrowed exclusively, is the only way to the object.
        Some(unsafe { &mut (*(self.bits() as *mut Obj<T>)).payload })
    }
}

/// A value that is known to be an object with payload `T`.
#[repr(transparent)]
pub struct Ref<T>(Value, PhantomData<T>);

impl<T: Payload> Ref<T> {
    #[inline(always)]
    pub fn new(payload: T) -> Self {
        match T::SHAPE {
            ShapeId::MAX => Self::of_class(T::class(), payload),
            shape => Self::allocate(shape, 0, payload),
        }
    }

    /// Panics unless the class's instances have this payload.
    #[inline]
    pub fn of_class(class: &Obj<Class>, payload: T) -> Self {
        let shape = class.instance_shape();
        assert!(shape.has_payload::<T>(), "`Subclass` checks the layout");
        Self::allocate(shape.id, shape.capacity, payload)
    }

    /// An object of a second core class that has this payload, and no attributes.
    #[inline(always)]
    pub(crate) fn of_sibling(shape: ShapeId, payload: T) -> Self {
        Self::allocate(shape, 0, payload)
    }

    /// The shape is one for this payload, with that many attribute words. Trailing bytes are left for
    /// the caller to fill.
    #[inline(always)]
    pub(crate) fn allocate(shape: ShapeId, attributes: usize, payload: T) -> Self {
        let end = size_of::<Obj<T>>() + payload.trailing_bytes();
        let cell = cells::allocate(cells::cell_size(end + attributes * size_of::<Value>()));
        let header = Header {
            count: Cell::new(1),
            shape: Cell::new(shape),
        };
        // SAFETY: the cell is large enough for the object and its attributes, and is ours.
        unsafe {
            cell.cast().write(Obj { header, payload });
            for index in 0..attributes {
                cell.byte_add(end).cast().add(index).write(Value::EMPTY);
            }
            Self(Value::from_bits(cell.as_ptr() as u64), PhantomData)
        }
    }

    #[inline(always)]
    pub fn as_value(&self) -> &Value {
        &self.0
    }

    /// Keeps the object for good.
    pub fn leak(self) -> &'static Obj<T> {
        super::note_permanent(&self.0);
        // SAFETY: the count is never given back.
        unsafe { &*(self.0.into_bits() as *const Obj<T>) }
    }
}

impl<T> Deref for Ref<T> {
    type Target = Obj<T>;

    #[inline(always)]
    fn deref(&self) -> &Obj<T> {
        // SAFETY: a `Ref<T>` is made only from such an object, and keeps it alive.
        unsafe { &*(self.0.bits() as *const Obj<T>) }
    }
}

impl<T> Clone for Ref<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> From<Ref<T>> for Value {
    #[inline(always)]
    fn from(object: Ref<T>) -> Self {
        object.0
    }
}

impl<T: Payload> From<&Obj<T>> for Value {
    #[inline(always)]
    fn from(object: &Obj<T>) -> Self {
        object.to_value()
    }
}
