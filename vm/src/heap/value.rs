//! One word that holds any Python value. See [`crate::heap::word`] for its bits.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ptr::NonNull;

use super::{Header, Obj, Payload, Ref};
use crate::heap::release::destroy;
use crate::heap::word;
use crate::runtime::{Class, Shape, ShapeId, shapes};
use crate::types::{Float, Int};

/// Owns a count, if it is a pointer.
#[repr(transparent)]
pub struct Value(NonZeroU64, PhantomData<*const ()>);

/// A value that owns no count.
pub type View = ManuallyDrop<Value>;

impl Value {
    /// No value: an unbound variable, a free slot. Python code never sees it.
    pub const EMPTY: Self = Self::singleton(0);
    pub const NONE: Self = Self::singleton(1);
    pub const FALSE: Self = Self::singleton(2);
    pub const TRUE: Self = Self::singleton(3);
    pub const NOT_IMPLEMENTED: Self = Self::singleton(4);
    pub const ELLIPSIS: Self = Self::singleton(5);

    const fn singleton(number: u64) -> Self {
        Self(NonZeroU64::new(number << 3 | 4).unwrap(), PhantomData)
    }

    /// # Safety
    /// The bits are a value's, and the caller gives up the count that goes with them.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        // SAFETY: no value is zero.
        Self(unsafe { NonZeroU64::new_unchecked(bits) }, PhantomData)
    }

    /// # Safety
    /// The bits are those of a value that stays alive while the view is used.
    #[inline(always)]
    pub const unsafe fn view(bits: u64) -> View {
        // SAFETY: the view is never dropped.
        ManuallyDrop::new(unsafe { Self::from_bits(bits) })
    }

    #[inline(always)]
    pub const fn bits(&self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub const fn into_bits(self) -> u64 {
        let bits = self.bits();
        std::mem::forget(self);
        bits
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.is(&Self::EMPTY)
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.is(&Self::NONE)
    }

    #[inline(always)]
    pub fn filled(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    /// For an optional argument where `None` means the same as leaving it out.
    pub fn given(&self) -> Option<&Self> {
        (!self.is_none()).then_some(self)
    }

    #[inline(always)]
    pub fn small_int(&self) -> Option<i64> {
        word::untag_int(self.bits())
    }

    /// The sum or the difference of two tagged integers, without untagging them, if it fits.
    #[inline(always)]
    pub(crate) fn add_tagged(a: &Self, b: &Self, subtract: bool) -> Option<Self> {
        let (a, doubled) = (
            (a.bits() | word::INT_TAG) as i64,
            (b.bits() & !word::INT_TAG) as i64,
        );
        let tagged = if subtract {
            a.checked_sub(doubled)
        } else {
            a.checked_add(doubled)
        };
        // SAFETY: the result is odd, so it is a tagged integer.
        tagged.map(|tagged| unsafe { Self::from_bits(tagged as u64) })
    }

    /// The number in a `float` that is not of a subclass.
    #[inline(always)]
    pub fn exact_float(&self) -> Option<f64> {
        word::untag_double(self.bits()).or_else(|| Some(self.exact::<Float>()?.0))
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        (self.bits() | 8 == Self::TRUE.into_bits()).then(|| self.is(&Self::TRUE))
    }

    #[inline(always)]
    pub fn header(&self) -> Option<&Header> {
        // SAFETY: an untagged word points to an object, which this value keeps alive.
        (self.bits() & word::POINTER_MASK == 0).then(|| unsafe { &*(self.bits() as *const Header) })
    }

    /// Asks for the object's first bytes to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: prefetching has no effect that a program can see, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(self.bits() as *const i8) };
    }

    #[inline(always)]
    pub fn reference_count(&self) -> Option<u32> {
        self.header().map(|header| header.count.get())
    }

    #[inline(always)]
    pub fn shape_id(&self) -> ShapeId {
        match self.header() {
            Some(header) => header.shape.get(),
            None if self.bits() & word::INT_TAG != 0 => shapes::INT,
            None if self.bits() & word::DOUBLE_TAG != 0 => shapes::FLOAT,
            None => {
                use shapes::{BOOL, ELLIPSIS, NONE, NOT_IMPLEMENTED};
                [
                    NONE,
                    NONE,
                    BOOL,
                    BOOL,
                    NOT_IMPLEMENTED,
                    ELLIPSIS,
                    NONE,
                    NONE,
                ][(self.bits() >> 3 & 7) as usize]
            }
        }
    }

    #[inline(always)]
    pub fn shape(&self) -> &'static Shape {
        Shape::by_id(self.shape_id())
    }

    #[inline(always)]
    pub fn class(&self) -> &'static Obj<Class> {
        self.shape().class()
    }

    pub fn type_name(&self) -> String {
        self.class().display_name()
    }

    pub fn is_instance(&self, class: &Obj<Class>) -> bool {
        self.class().is_subclass(class)
    }

    /// The object, if it is of one of the core classes and not of a subclass.
    #[inline(always)]
    pub fn exact<T: Payload>(&self) -> Option<&Obj<T>> {
        let header = self
            .header()
            .filter(|header| header.shape.get() == T::SHAPE)?;
        // SAFETY: only objects with this payload get its shape.
        Some(unsafe { NonNull::from(header).cast().as_ref() })
    }

    #[inline(always)]
    pub fn downcast<T: Payload>(&self) -> Option<&Obj<T>> {
        let is_ours = |header: &&Header| {
            header.shape.get() == T::SHAPE || std::ptr::eq(header.shape().kind, &T::native().kind)
        };
        // SAFETY: a shape's kind says which payload its objects have.
        self.header()
            .filter(is_ours)
            .map(|header| unsafe { NonNull::from(header).cast().as_ref() })
    }

    pub fn to_ref<T: Payload>(&self) -> Option<Ref<T>> {
        self.downcast().map(Obj::to_ref)
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        if let Some(header) = self.header() {
            header.count.set(header.count.get() + 1);
        }
        Self(self.0, PhantomData)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(header) = self.header() {
            header.count.set(header.count.get() - 1);
            if header.count.get() == 0 {
                // SAFETY: that was the last reference.
                unsafe { destroy(header.into()) };
            }
        }
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self::singleton(2 + u64::from(value))
    }
}

impl From<i64> for Value {
    #[inline(always)]
    fn from(int: i64) -> Self {
        // SAFETY: a tagged integer needs no count.
        word::tag_int(int).map_or_else(
            || Int::boxed(int.into()),
            |bits| unsafe { Self::from_bits(bits) },
        )
    }
}

impl From<usize> for Value {
    #[inline(always)]
    fn from(size: usize) -> Self {
        (size as i64).into()
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(float: f64) -> Self {
        // SAFETY: a tagged float needs no count.
        word::tag_double(float).map_or_else(
            || Float::boxed(float),
            |bits| unsafe { Self::from_bits(bits) },
        )
    }
}

macro_rules! from_narrow {
    ($($int:ty)*) => {$(
        impl From<$int> for Value {
            #[inline(always)]
            fn from(int: $int) -> Self {
                i64::from(int).into()
            }
        }
    )*};
}

from_narrow!(i32 u32 u16 i16);

impl From<u64> for Value {
    fn from(int: u64) -> Self {
        i64::try_from(int).map_or_else(|_| Int::boxed(int.into()), Self::from)
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::NONE
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::NONE, Into::into)
    }
}

/// A field that holds a value, or [`Value::EMPTY`].
#[repr(transparent)]
pub struct Slot(Cell<Value>);

impl Slot {
    pub fn new(value: impl Into<Value>) -> Self {
        Self(Cell::new(value.into()))
    }

    /// The caller does not use the view after anything that could change the slot.
    #[inline(always)]
    pub(crate) fn peek(&self) -> View {
        // SAFETY: the slot keeps the value alive for that long.
        unsafe { Value::view((*self.0.as_ptr()).bits()) }
    }

    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.peek().bits()
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        Value::clone(&self.peek())
    }

    #[inline(always)]
    pub fn set(&self, value: Value) {
        drop(self.0.replace(value));
    }

    /// For a slot that holds no pointer.
    #[inline(always)]
    pub(crate) fn fill(&self, value: Value) {
        std::mem::forget(self.0.replace(value));
    }

    /// As `set`, and tells whether that destroyed an object.
    #[inline(always)]
    pub fn set_noting_death(&self, value: Value) -> bool {
        self.0.replace(value).reference_count() == Some(1)
    }

    #[inline(always)]
    pub fn replace(&self, value: Value) -> Value {
        self.0.replace(value)
    }

    #[inline(always)]
    pub fn take(&self) -> Value {
        self.0.replace(Value::EMPTY)
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NONE
    }
}

impl Default for Slot {
    fn default() -> Self {
        Self::new(Value::EMPTY)
    }
}
