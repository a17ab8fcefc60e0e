//! What happens when a count reaches zero. It never runs Python code, and its recursion is bounded.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr::NonNull;

use hashbrown::HashSet;

use super::{Global, Header, Late, Obj, Payload, Value, cells, weak};
use crate::seams::interpreter::Unit;
use crate::seams::layout::{Request, Shape, request, shapes};
use crate::seams::representations::{
    Bytes, CellObject, Dict, Float, FrozenSet, Generator, Int, List, ListIterator, Method, Range,
    RangeIterator, Set, Slice, Str, Tuple, TupleIterator,
};

const MAX_DEPTH: u32 = 64;

static DEPTH: Global<Cell<u32>> = Global::new(Cell::new(0));
/// Dead objects that were found too deep in a chain of releases.
static POSTPONED: Late<Vec<NonNull<Header>>> = Late::new();
static ANY_POSTPONED: Global<Cell<bool>> = Global::new(Cell::new(false));
/// Objects kept alive until their finalizer has run.
pub(crate) static FINALIZER_QUEUE: Late<VecDeque<Value>> = Late::new();
/// Live objects whose finalizer has been queued, which happens once.
static FINALIZED: Late<HashSet<NonNull<Header>>> = Late::new();
static ANY_FINALIZED: Global<Cell<bool>> = Global::new(Cell::new(false));

/// [`destroy`] leaves the stack as it hands an object on, so a profiler must also know those of its
/// successors that can take long.
pub const DESTROYERS: [unsafe extern "C" fn(NonNull<Header>); 10] = [
    destroy,
    destroy_by_shape,
    destroy_dict,
    destroy_leaf::<Int>,
    destroy_leaf::<Str>,
    destroy_leaf::<Bytes>,
    destroy_container::<Tuple>,
    destroy_container::<List>,
    destroy_container::<Set>,
    destroy_container::<FrozenSet>,
];

/// # Safety
/// `object` is live, and its count has just reached zero.
#[inline(never)]
pub unsafe extern "C" fn destroy(object: NonNull<Header>) {
    // SAFETY: nothing else refers to the object, and a fixed shape tells its payload.
    unsafe {
        match object.as_ref().shape_id() {
            shapes::FLOAT => destroy_leaf::<Float>(object),
            shapes::INT => destroy_leaf::<Int>(object),
            shapes::BYTES => destroy_leaf::<Bytes>(object),
            shapes::TUPLE_ITERATOR => destroy_leaf::<TupleIterator>(object),
            shapes::CELL => destroy_container::<CellObject>(object),
            shapes::SET if !is_weakly_held(object) => destroy_container::<Set>(object),
            shapes::FROZEN_SET if !is_weakly_held(object) => destroy_container::<FrozenSet>(object),
            shapes::DICT => destroy_dict(object),
            shapes::CODE => destroy_code(object),
            shapes::METHOD | shapes::BUILTIN_METHOD if !is_weakly_held(object) => {
                destroy_container::<Method>(object)
            }
            shapes::RANGE => destroy_leaf::<Range>(object),
            shapes::RANGE_ITERATOR => destroy_leaf::<RangeIterator>(object),
            shapes::STR => destroy_leaf::<Str>(object),
            shapes::LIST_ITERATOR => destroy_leaf::<ListIterator>(object),
            shapes::TUPLE => destroy_container::<Tuple>(object),
            shapes::LIST => destroy_container::<List>(object),
            shapes::SLICE => destroy_container::<Slice>(object),
            shapes::GENERATOR | shapes::COROUTINE
                if object.cast::<Obj<Generator>>().as_ref().is_finished()
                    && !ANY_FINALIZED.get()
                    && !is_weakly_held(object) =>
            {
                destroy_container::<Generator>(object)
            }
            _ => destroy_by_shape(object),
        }
    }
}

/// # Safety
/// As for [`destroy`], and it is a `dict`.
#[inline(never)]
unsafe extern "C" fn destroy_dict(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe {
        let table = object.cast::<Obj<Dict>>().as_ref().0.of_dead_object();
        if table.is_compiled_against() {
            return linger(object);
        }
        nested(object, destroy_exact::<Dict>)
    }
}

/// # Safety
/// As for [`destroy`], and it is a code object.
#[inline(never)]
unsafe extern "C" fn destroy_code(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe {
        if object.cast::<Obj<Unit>>().as_ref().is_compiled_against() {
            return linger(object);
        }
        destroy_by_shape(object)
    }
}

/// Whether any instance of the object's class has had a weak reference.
///
/// # Safety
/// The object is live.
#[inline(always)]
unsafe fn is_weakly_held(object: NonNull<Header>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { object.as_ref() }.shape().is_weakly_held.get()
}

/// Keeps a namespace or a code object until the next poll. The machine code that has just dropped
/// it may hold its constants without a count.
///
/// # Safety
/// The object is live.
#[cold]
unsafe fn linger(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    let value = unsafe { Value::view(object.as_ptr() as u64) };
    FINALIZER_QUEUE.borrow_mut().push_back(Value::clone(&value));
    request(Request::FINALIZE);
}

/// # Safety
/// As for [`destroy`], and the object has this payload and no attributes.
#[inline(always)]
unsafe fn destroy_exact<T: Payload>(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe {
        let trailing = object.cast::<Obj<T>>().as_ref().trailing_bytes();
        let size = cells::cell_size(size_of::<Obj<T>>() + trailing);
        object.cast::<Obj<T>>().drop_in_place();
        cells::free(object, size);
    }
}

/// # Safety
/// As for [`destroy`].
#[inline(always)]
unsafe fn destroy_any(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe {
        let shape = object.as_ref().shape();
        if shape.may_finalize.get() && queue_finalizer(object, shape) {
            return;
        }
        let size = drop_contents(object, shape);
        cells::free(object, size);
    }
}

/// Having [`destroy`] only jump to functions like this one spares it a frame.
///
/// # Safety
/// As for [`destroy_exact`].
#[inline(never)]
unsafe extern "C" fn destroy_leaf<T: Payload>(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe { destroy_exact::<T>(object) }
}

/// # Safety
/// As for [`destroy_exact`].
#[inline(never)]
unsafe extern "C" fn destroy_container<T: Payload>(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe { nested(object, destroy_exact::<T>) }
}

/// # Safety
/// As for [`destroy`].
#[inline(never)]
unsafe extern "C" fn destroy_by_shape(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe { nested(object, destroy_any) }
}

/// Destroys an object that may release others, or postpones that if too many are in progress.
///
/// # Safety
/// As for `destroy_now`.
#[inline(always)]
unsafe fn nested(object: NonNull<Header>, destroy_now: unsafe fn(NonNull<Header>)) {
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        return postpone(object);
    }
    DEPTH.set(depth + 1);
    // SAFETY: the caller's promise.
    unsafe { destroy_now(object) };
    if ANY_POSTPONED.get() && depth == 0 {
        destroy_postponed();
    }
    DEPTH.set(depth);
}

#[cold]
fn postpone(object: NonNull<Header>) {
    ANY_POSTPONED.set(true);
    POSTPONED.borrow_mut().push(object);
}

#[cold]
fn destroy_postponed() {
    while let Some(object) = { POSTPONED.borrow_mut().pop() } {
        // SAFETY: it was dead when it was postponed.
        unsafe { destroy_any(object) };
    }
    ANY_POSTPONED.set(false);
}

/// Returns the size of the cell.
///
/// # Safety
/// The object is unreachable, and is not used again except to free its cell.
#[inline(always)]
pub(super) unsafe fn drop_contents(object: NonNull<Header>, shape: &Shape) -> usize {
    // SAFETY: the shape describes the object's layout.
    unsafe {
        if shape.is_weakly_held.get() {
            weak::clear(object.as_ptr() as u64);
        }
        let payload_end = shape.kind.end(object.as_ref());
        if let Some(drop_payload) = shape.kind.drop {
            drop_payload(object);
        }
        let attributes = object.byte_add(payload_end).cast::<Value>();
        for index in 0..shape.capacity {
            attributes.add(index).drop_in_place();
        }
        if shape.may_finalize.get() && ANY_FINALIZED.get() {
            FINALIZED.borrow_mut().remove(&object);
            ANY_FINALIZED.set(!FINALIZED.borrow().is_empty());
        }
        cells::cell_size(payload_end + shape.capacity * size_of::<Value>())
    }
}

/// Revives the object if it has clean-up to run, and tells whether it has.
///
/// # Safety
/// `object` is live and has this shape.
pub(super) unsafe fn queue_finalizer(object: NonNull<Header>, shape: &Shape) -> bool {
    // SAFETY: the caller's promise; the view takes no count.
    let value = unsafe { Value::view(object.as_ptr() as u64) };
    if !has_clean_up(&value, shape) || !FINALIZED.borrow_mut().insert(object) {
        return false;
    }
    ANY_FINALIZED.set(true);
    FINALIZER_QUEUE.borrow_mut().push_back(Value::clone(&value));
    request(Request::FINALIZE);
    true
}

fn has_clean_up(object: &Value, shape: &Shape) -> bool {
    match shape.kind.needs_finalizer {
        Some(needs_finalizer) => needs_finalizer(object),
        None => shape.class().has_finalizer.get(),
    }
}

/// Whether the object has a finalizer that has not been queued yet.
pub fn awaits_finalizer(object: &Value) -> bool {
    has_clean_up(object, object.shape()) && !is_finalized(object)
}

/// Queues the finalizer of an object that is still in use, unless it has none or that has run.
pub fn finalize_early(object: &Value) {
    if let Some(header) = object.header()
        && header.shape().may_finalize.get()
    {
        // SAFETY: the value keeps the object alive.
        unsafe { queue_finalizer(header.into(), header.shape()) };
    }
}

pub fn is_finalized(object: &Value) -> bool {
    object
        .header()
        .is_some_and(|header| FINALIZED.borrow().contains(&NonNull::from(header)))
}
