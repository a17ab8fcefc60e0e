//! Objects: a header, a Rust payload, and then the attributes that the shape provides for.
//!
//! ```text
//! [count: u32][shape: u32][payload…][attribute 0][attribute 1]…
//! ```

use std::cell::{Cell, OnceCell};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::Value;
use crate::heap::{Trace, Visit, cells};
use crate::runtime::{Class, Shape, ShapeId};
use crate::{Effects, Global, NativeDef, PyResult, Thread};

#[repr(C)]
pub struct Header {
    pub(crate) count: Cell<u32>,
    pub(crate) shape: Cell<ShapeId>,
}

impl Header {
    #[expect(
        clippy::declare_interior_mutable_const,
        reason = "it is only ever copied into cells"
    )]
    pub(crate) const FREE: Self = Self {
        count: Cell::new(0),
        shape: Cell::new(0),
    };

    pub(crate) fn is_free(&self) -> bool {
        self.shape.get() == 0
    }

    #[inline(always)]
    pub fn shape(&self) -> &'static Shape {
        Shape::by_id(self.shape.get())
    }
}

/// The contents of a native class's objects. Implement it with [`class!`](crate::class).
pub trait Payload: Trace + Sized + 'static {
    /// The shape of exact instances, for the core classes that have a fixed one.
    const SHAPE: ShapeId = ShapeId::MAX;

    fn native() -> &'static NativeClass;

    /// How many bytes follow the payload, for the one that has its items inline.
    fn trailing_bytes(&self) -> usize {
        0
    }

    fn class() -> &'static Obj<Class> {
        Self::native().class()
    }
}

/// An iterator's step. `None` is the end.
pub type Next = fn(&Value, &mut Thread) -> PyResult<Option<Value>>;

/// What memory management needs to know of a payload type.
pub struct Kind {
    /// Returns where the payload ended.
    pub(crate) drop: unsafe fn(NonNull<Header>) -> usize,
    pub(crate) end: unsafe fn(&Header) -> usize,
    pub(crate) trace: unsafe fn(&Header, Visit),
    pub(crate) has_references: bool,
    pub needs_finalizer: Option<fn(&Value) -> bool>,
}

impl Kind {
    pub const fn of<T: Payload>(has_references: bool) -> Self {
        /// The caller knows from the shape that the payload is a `T`.
        unsafe fn payload<T>(header: &Header) -> &T {
            // SAFETY: the caller's promise.
            unsafe { &NonNull::from(header).cast::<Obj<T>>().as_ref().payload }
        }
        unsafe fn end<T: Payload>(header: &Header) -> usize {
            // SAFETY: the caller's promise.
            size_of::<Obj<T>>() + unsafe { payload::<T>(header) }.trailing_bytes()
        }
        Self {
            // SAFETY: the caller's promise, and that the object is dead.
            drop: |object| unsafe {
                let end = end::<T>(object.as_ref());
                object.cast::<Obj<T>>().drop_in_place();
                end
            },
            end: end::<T>,
            // SAFETY: the caller's promise.
            trace: |header, visit| unsafe { payload::<T>(header) }.trace(visit),
            has_references,
            needs_finalizer: None,
        }
    }
}

/// The definition of a class written in Rust. The class itself is made on first use.
pub struct NativeClass {
    pub name: &'static str,
    pub kind: Kind,
    pub shape: ShapeId,
    pub base: Option<fn() -> &'static Obj<Class>>,
    pub natives: &'static [&'static [NativeDef]],
    pub next: Option<Next>,
    /// What `next` may change.
    pub step_effects: Effects,
    pub subclassable: bool,
    /// Instances take arbitrary attributes.
    pub has_dict: bool,
    pub hashable: bool,
    pub weakly_referable: bool,
    pub made: Global<OnceCell<&'static Obj<Class>>>,
}

impl NativeClass {
    pub const fn new<T: Payload>(name: &'static str, has_references: bool) -> Self {
        Self {
            name,
            kind: Kind::of::<T>(has_references),
            shape: T::SHAPE,
            base: None,
            natives: &[],
            next: None,
            step_effects: Effects::Leaf,
            subclassable: false,
            has_dict: false,
            hashable: true,
            weakly_referable: T::SHAPE == ShapeId::MAX,
            made: Global::new(OnceCell::new()),
        }
    }

    #[inline]
    pub fn class(&'static self) -> &'static Obj<Class> {
        self.made
            .get()
            .copied()
            .unwrap_or_else(|| Class::from_native(self))
    }
}

/// Makes a struct the payload of a class: its name, a fixed shape if it has one, the fields that
/// own values, and any fields of [`NativeClass`].
#[macro_export]
macro_rules! class {
    ($payload:ty $(= $shape:ident)?, $name:literal, [$($field:tt),*] $(, $key:ident: $value:expr)* $(,)?) => {
        impl $crate::heap::Trace for $payload {
            fn trace(&self, _visit: $crate::heap::Visit) {
                $($crate::heap::Trace::trace(&self.$field, _visit);)*
            }
        }

        impl $crate::Payload for $payload {
            $(const SHAPE: $crate::runtime::ShapeId = $crate::runtime::shapes::$shape;)?

            #[inline(always)]
            fn native() -> &'static $crate::heap::NativeClass {
                static NATIVE: $crate::heap::NativeClass = $crate::heap::NativeClass {
                    $($key: $value,)*
                    ..$crate::heap::NativeClass::new::<$payload>($name, !stringify!($($field)*).is_empty())
                };
                &NATIVE
            }
        }
    };
}

/// Defines a function that gives a built-in class which keeps its base's payload.
#[macro_export]
macro_rules! derived_class {
    ($visibility:vis $function:ident, $name:literal, $base:expr $(, $natives:expr)*) => {
        $visibility fn $function() -> $crate::runtime::ClassRef {
            static MADE: $crate::Global<std::cell::OnceCell<$crate::runtime::ClassRef>> =
                $crate::Global::new(std::cell::OnceCell::new());
            MADE.get_or_init(|| $crate::Class::built_in($name, &[$base], const { &[$($natives),*] }, &[]))
        }
    };
}

/// An object on the heap. It is only ever seen by reference. Its size is rounded up to whole words,
/// since its attributes follow it.
#[repr(C, align(8))]
pub struct Obj<T> {
    header: Header,
    payload: T,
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
        Ref(std::mem::ManuallyDrop::into_inner(self.view()), PhantomData)
    }

    #[inline(always)]
    pub fn to_value(&self) -> Value {
        Value::clone(&self.view())
    }

    #[inline(always)]
    pub fn view(&self) -> super::View {
        // SAFETY: `self` is a live object.
        unsafe { Value::view(self.address() as u64) }
    }

    pub fn attribute_slots(&self) -> &[super::Slot] {
        let view = self.view();
        // SAFETY: the words are part of this object, which is borrowed for as long.
        unsafe { &*std::ptr::from_ref(view.attribute_slots()) }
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

    #[inline]
    pub fn of_class(class: &Obj<Class>, payload: T) -> Self {
        let shape = class.instance_shape();
        assert!(
            std::ptr::eq(shape.kind, &T::native().kind),
            "`Subclass` checks the layout"
        );
        Self::allocate(shape.id, shape.capacity, payload)
    }

    /// Leaves trailing bytes uninitialized.
    #[inline(always)]
    pub(crate) fn allocate(shape: ShapeId, attributes: usize, payload: T) -> Self {
        let end = size_of::<Obj<T>>() + payload.trailing_bytes();
        let cell = cells::allocate(cells::cell_size(end + 8 * attributes));
        // SAFETY: the cell is large enough for the object and its attributes, and is ours.
        unsafe {
            cell.cast().write(Obj {
                header: Header {
                    count: Cell::new(1),
                    shape: Cell::new(shape),
                },
                payload,
            });
            (0..attributes)
                .for_each(|index| cell.byte_add(end).cast().add(index).write(Value::EMPTY));
            Self(Value::from_bits(cell.as_ptr() as u64), PhantomData)
        }
    }

    #[inline(always)]
    pub fn as_value(&self) -> &Value {
        &self.0
    }

    /// Keeps the object for good.
    pub fn leak(self) -> &'static Obj<T> {
        crate::heap::note_permanent(&self.0);
        // SAFETY: the count is never given back.
        unsafe { &*(self.0.into_bits() as *const Obj<T>) }
    }
}

impl Value {
    /// The payload, if nothing else refers to this exact instance.
    #[inline(always)]
    pub(crate) fn unique<T: Payload>(&mut self) -> Option<&mut T> {
        let is_unique = self.exact::<T>()?.header.count.get() == 1;
        // SAFETY: this value, which is borrowed exclusively, is the only way to the object.
        is_unique.then(|| unsafe { &mut (*(self.bits() as *mut Obj<T>)).payload })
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
