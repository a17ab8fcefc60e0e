//! The Rust part of an object, and what the heap must know to size, walk and drop it.

use std::ptr::NonNull;

use super::{Header, Obj, Traverse, Value, Visit};
use crate::seams::layout::{Class, NativeClass, ShapeId};

/// The contents of a native class's objects. [`class!`](crate::class) implements it safely.
///
/// # Safety
/// `native` always gives the same class, which was made for this type and no other. No other
/// payload has this `SHAPE`, unless it is the default. `trailing_bytes` never changes for an object,
/// and is zero unless `HAS_TRAILER`.
pub unsafe trait Payload: Traverse + Sized + 'static {
    /// The shape of exact instances, for the core classes that have a fixed one.
    const SHAPE: ShapeId = ShapeId::MAX;

    const HAS_TRAILER: bool = false;

    fn native() -> &'static NativeClass;

    /// How many bytes follow the payload, for those that have their items inline.
    fn trailing_bytes(&self) -> usize {
        0
    }

    fn class() -> &'static Obj<Class> {
        Self::native().class()
    }
}

/// What memory management needs to know of a payload type. Its address identifies that type.
pub struct Kind {
    pub(super) drop: Option<unsafe fn(NonNull<Header>)>,
    /// Of the header and the payload.
    size: usize,
    trailing_bytes: Option<unsafe fn(&Header) -> usize>,
    pub(super) traverse: unsafe fn(&Header, Visit),
    pub(crate) has_references: bool,
    /// For a payload that has clean-up to run only in some states.
    pub(crate) needs_finalizer: Option<fn(&Value) -> bool>,
}

impl Kind {
    pub(crate) const fn of<T: Payload>(has_references: bool) -> Self {
        Self {
            drop: if std::mem::needs_drop::<T>() {
                Some(drop_payload::<T>)
            } else {
                None
            },
            size: size_of::<Obj<T>>(),
            trailing_bytes: if T::HAS_TRAILER {
                Some(trailing_bytes::<T>)
            } else {
                None
            },
            traverse: traverse_payload::<T>,
            has_references,
            needs_finalizer: None,
        }
    }

    /// The offset at which the payload ends.
    ///
    /// # Safety
    /// The object is of this kind.
    #[inline(always)]
    pub(super) unsafe fn end(&self, header: &Header) -> usize {
        // SAFETY: the caller's promise.
        self.size
            + self
                .trailing_bytes
                .map_or(0, |count| unsafe { count(header) })
    }
}

/// # Safety
/// The object's payload is a `T`.
unsafe fn payload<T>(header: &Header) -> &T {
    // SAFETY: the caller's promise.
    unsafe { &NonNull::from(header).cast::<Obj<T>>().as_ref().payload }
}

/// # Safety
/// The object's payload is a `T`.
unsafe fn trailing_bytes<T: Payload>(header: &Header) -> usize {
    // SAFETY: the caller's promise.
    unsafe { payload::<T>(header) }.trailing_bytes()
}

/// # Safety
/// The object's payload is a `T`.
unsafe fn traverse_payload<T: Payload>(header: &Header, visit: Visit) {
    // SAFETY: the caller's promise.
    unsafe { payload::<T>(header) }.traverse(visit);
}

/// # Safety
/// The object is dead, and its payload is a `T`.
unsafe fn drop_payload<T: Payload>(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe { object.cast::<Obj<T>>().drop_in_place() };
}
