//! A field that can change through a shared reference.

use std::cell::Cell;

use super::{Payload, Ref, Value, View};

/// Holds a value, or [`Value::EMPTY`]. Reading gives a count, so nothing can dangle when it changes.
#[repr(transparent)]
pub struct Slot(Cell<Value>);

impl Slot {
    pub fn new(value: impl Into<Value>) -> Self {
        Self(Cell::new(value.into()))
    }

    /// Holds the value if there is one, and is otherwise empty.
    pub fn holding(value: Option<impl Into<Value>>) -> Self {
        Self::new(value.map_or(Value::EMPTY, Into::into))
    }

    /// Reads without taking a count.
    ///
    /// # Safety
    /// The view is not used after anything that could change the slot.
    #[inline(always)]
    pub(crate) unsafe fn peek(&self) -> View<'_> {
        // SAFETY: the slot keeps the value alive for that long.
        unsafe { Value::view(self.bits()) }
    }

    #[inline(always)]
    pub fn bits(&self) -> u64 {
        // SAFETY: a cell lends out no reference to its contents, so none conflicts with this one.
        unsafe { (*self.0.as_ptr()).bits() }
    }

    #[inline(always)]
    pub fn holds(&self, value: &Value) -> bool {
        self.bits() == value.bits()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.holds(&Value::EMPTY)
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.holds(&Value::NONE)
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        // SAFETY: cloning does not change the slot.
        Value::clone(&*unsafe { self.peek() })
    }

    /// The value, unless the slot is empty.
    #[inline(always)]
    pub fn filled(&self) -> Option<Value> {
        self.get().filled()
    }

    /// The value, if it has this payload.
    #[inline(always)]
    pub fn to_ref<T: Payload>(&self) -> Option<Ref<T>> {
        // SAFETY: looking at a value's shape does not change the slot.
        unsafe { self.peek() }.to_ref()
    }

    #[inline(always)]
    pub fn set(&self, value: Value) {
        drop(self.0.replace(value));
    }

    /// Holds a copy of the value if there is one, and is otherwise emptied.
    pub fn set_or_clear(&self, value: Option<&Value>) {
        self.set(value.map_or(Value::EMPTY, Value::clone));
    }

    #[inline(always)]
    pub fn clear(&self) {
        self.set(Value::EMPTY);
    }

    /// As `set`, for a slot that holds no pointer. Any that it does hold is leaked.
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

impl Default for Slot {
    fn default() -> Self {
        Self::new(Value::EMPTY)
    }
}
