//! One word that holds any Python value. See [`word`] for its bits.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ops::Deref;
use std::ptr::NonNull;

use super::release::destroy;
use super::{Header, Obj, Payload, Ref, word};
use crate::seams::layout::{Class, Shape, ShapeId, shapes};
use crate::seams::representations::{Float, Int};

/// Owns a count, if it is a pointer.
#[repr(transparent)]
pub struct Value(NonZeroU64, PhantomData<*const ()>);

/// A value that owns no count, and so cannot outlive what it was taken from.
///
/// ```compile_fail,E0505
/// # use minipy_vm::prelude::*;
/// let dict = Dict::new();
/// let view = dict.view();
/// drop(dict);
/// view.is_none();
/// ```
#[repr(transparent)]
pub struct View<'a>(ManuallyDrop<Value>, PhantomData<&'a Value>);

impl Deref for View<'_> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        &self.0
    }
}

/// The shape of a value that is its own word, by the bits that hold its tag and a singleton's number.
const IMMEDIATE_SHAPES: [u8; 64] = {
    let singletons = [
        shapes::NONE,
        shapes::NONE,
        shapes::BOOL,
        shapes::BOOL,
        shapes::NOT_IMPLEMENTED,
        shapes::ELLIPSIS,
        shapes::NONE,
        shapes::NONE,
    ];
    let mut table = [0; _];
    let mut bits = 0;
    while bits < table.len() {
        table[bits] = if bits as u64 & word::INT_TAG != 0 {
            shapes::INT
        } else if bits as u64 & word::DOUBLE_TAG != 0 {
            shapes::FLOAT
        } else {
            singletons[bits >> word::SINGLETON_SHIFT]
        } as u8;
        bits += 1;
    }
    table
};

/// Asks for the bytes at this address to be brought into the cache.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: prefetching has no effect that a program can see, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

impl Value {
    /// No value: an unbound variable, a free slot. Python code never sees it.
    pub const EMPTY: Self = Self::singleton(0);
    pub const NONE: Self = Self::singleton(1);
    pub const FALSE: Self = Self::singleton(2);
    pub const TRUE: Self = Self::singleton(3);
    pub const NOT_IMPLEMENTED: Self = Self::singleton(4);
    pub const ELLIPSIS: Self = Self::singleton(5);

    const fn singleton(number: u64) -> Self {
        let bits = number << word::SINGLETON_SHIFT | word::SINGLETON_TAG;
        Self(NonZeroU64::new(bits).unwrap(), PhantomData)
    }

    /// # Safety
    /// The bits are a value's, and the caller gives up the count that goes with them.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        // SAFETY: no value is zero.
        Self(unsafe { NonZeroU64::new_unchecked(bits) }, PhantomData)
    }

    /// # Safety
    /// The bits are those of a value that stays alive for `'a`.
    #[inline(always)]
    pub const unsafe fn view<'a>(bits: u64) -> View<'a> {
        // SAFETY: a view never gives a count back.
        let value = unsafe { Self::from_bits(bits) };
        View(ManuallyDrop::new(value), PhantomData)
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

    /// Whether this is `NotImplemented`, by which an operator's method declines.
    #[inline(always)]
    pub fn is_not_implemented(&self) -> bool {
        self.is(&Self::NOT_IMPLEMENTED)
    }

    /// The value, unless it is [`Self::EMPTY`].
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

    #[inline(always)]
    pub fn are_small_ints(a: &Self, b: &Self) -> bool {
        a.bits() & b.bits() & word::INT_TAG != 0
    }

    /// The sum of two small integers, without untagging them, if it is small too.
    #[inline(always)]
    pub(crate) fn add_small_ints(a: &Self, b: &Self) -> Option<Self> {
        Self::combine_tagged(a, b, i64::checked_add)
    }

    /// The difference of two small integers, without untagging them, if it is small too.
    #[inline(always)]
    pub(crate) fn subtract_small_ints(a: &Self, b: &Self) -> Option<Self> {
        Self::combine_tagged(a, b, i64::checked_sub)
    }

    #[inline(always)]
    fn combine_tagged(a: &Self, b: &Self, add: impl Fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let odd = (a.bits() | word::INT_TAG) as i64;
        let even = (b.bits() & !word::INT_TAG) as i64;
        let tagged = add(odd, even)?;
        // SAFETY: an odd number plus or minus an even one is odd, and so is a tagged integer.
        Some(unsafe { Self::from_bits(tagged as u64) })
    }

    /// The number in a `float` that is not of a subclass.
    #[inline(always)]
    pub fn exact_float(&self) -> Option<f64> {
        word::untag_double(self.bits()).or_else(|| Some(self.exact::<Float>()?.0))
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        const TRUTH_BIT: u64 = 1 << word::SINGLETON_SHIFT;
        let is_bool = self.bits() | TRUTH_BIT == Self::TRUE.into_bits();
        is_bool.then(|| self.is(&Self::TRUE))
    }

    /// `None` for a value that is its own word.
    #[inline(always)]
    pub fn header(&self) -> Option<&Header> {
        if self.bits() & word::POINTER_MASK != 0 {
            return None;
        }
        // SAFETY: an untagged word points to an object, which this value keeps alive.
        Some(unsafe { &*(self.bits() as *const Header) })
    }

    /// Asks for the object's first bytes to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(self.bits() as usize);
    }

    #[inline(always)]
    pub fn reference_count(&self) -> Option<u32> {
        self.header().map(|header| header.count.get())
    }

    #[inline(always)]
    pub fn shape_id(&self) -> ShapeId {
        match self.header() {
            Some(header) => header.shape_id(),
            None => IMMEDIATE_SHAPES[self.bits() as usize % IMMEDIATE_SHAPES.len()].into(),
        }
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        // SAFETY: a value keeps alive each class that it has had, and a class keeps its shapes.
        unsafe { Shape::by_id(self.shape_id()) }
    }

    #[inline(always)]
    pub fn class(&self) -> &Obj<Class> {
        // SAFETY: a value keeps its class alive.
        unsafe { Shape::class_of(self.shape_id()) }
    }

    /// The class's name, as messages give it.
    pub fn type_name(&self) -> String {
        self.class().display_name()
    }

    pub fn is_instance(&self, class: &Obj<Class>) -> bool {
        self.class().is_subclass(class)
    }

    /// The object, if it is of one of the core classes and not of a subclass.
    #[inline(always)]
    pub fn exact<T: Payload>(&self) -> Option<&Obj<T>> {
        let header = self.header()?;
        if !shapes::is_exactly(header.shape_id(), T::SHAPE) {
            return None;
        }
        // SAFETY: only objects with this payload get its shape.
        Some(unsafe { NonNull::from(header).cast().as_ref() })
    }

    /// The object, if it has this payload, whatever its class.
    #[inline(always)]
    pub fn downcast<T: Payload>(&self) -> Option<&Obj<T>> {
        let header = self.header()?;
        if !shapes::is_exactly(header.shape_id(), T::SHAPE) && !Shape::is_payload_of::<T>(header) {
            return None;
        }
        // SAFETY: a shape's kind says which payload its objects have.
        Some(unsafe { NonNull::from(header).cast().as_ref() })
    }

    /// Whether [`Self::downcast`] would succeed.
    #[inline(always)]
    pub fn is_a<T: Payload>(&self) -> bool {
        self.downcast::<T>().is_some()
    }

    /// Whether [`Self::exact`] would succeed.
    #[inline(always)]
    pub fn is_exactly<T: Payload>(&self) -> bool {
        self.exact::<T>().is_some()
    }

    pub fn to_ref<T: Payload>(&self) -> Option<Ref<T>> {
        self.downcast().map(Obj::to_ref)
    }

    /// Lends this value and the others as one slice, without touching their counts.
    #[inline(always)]
    pub(crate) fn followed_by<R>(&self, others: &[Self], with: impl FnOnce(&[Self]) -> R) -> R {
        let mut few = [self.bits(); 5];
        let many: Vec<u64>;
        let words = if others.len() < few.len() {
            for (index, word) in few[1..].iter_mut().enumerate() {
                *word = others.get(index).map_or(0, Self::bits);
            }
            &few[..=others.len()]
        } else {
            many = [self].into_iter().chain(others).map(Self::bits).collect();
            &many
        };
        // SAFETY: the words are those of values that are borrowed for as long as the call lasts.
        with(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) })
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        if let Some(header) = self.header() {
            header.retain();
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

impl Default for Value {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(truth: bool) -> Self {
        const FALSE_NUMBER: u64 = Value::FALSE.into_bits() >> word::SINGLETON_SHIFT;
        Self::singleton(FALSE_NUMBER + u64::from(truth))
    }
}

impl From<i64> for Value {
    #[inline(always)]
    fn from(int: i64) -> Self {
        match word::tag_int(int) {
            // SAFETY: a tagged integer needs no count.
            Some(bits) => unsafe { Self::from_bits(bits) },
            None => Int::boxed(int.into()),
        }
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(float: f64) -> Self {
        match word::tag_double(float) {
            // SAFETY: a tagged float needs no count.
            Some(bits) => unsafe { Self::from_bits(bits) },
            None => Float::boxed(float),
        }
    }
}

impl From<usize> for Value {
    #[inline(always)]
    fn from(size: usize) -> Self {
        (size as i64).into()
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
        match i64::try_from(int) {
            Ok(signed) => signed.into(),
            Err(_) => Int::boxed(int.into()),
        }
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
