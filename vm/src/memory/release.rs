//! What happens when a count reaches zero. It never runs Python code, and its recursion is bounded.

use std::cell::Cell;
use std::ptr::NonNull;

use hashbrown::HashSet;

use super::cells;
use crate::object::{Header, Shape};
use crate::poll::{self, Request};
use crate::{Global, Late, Value};

const MAX_DEPTH: u32 = 64;

static DEPTH: Global<Cell<u32>> = Global::new(Cell::new(0));
/// Dead objects that were found too deep in a chain of releases.
static POSTPONED: Late<Vec<NonNull<Header>>> = Late::new();
static ANY_POSTPONED: Global<Cell<bool>> = Global::new(Cell::new(false));
/// Objects kept alive until their finalizer has run.
pub(crate) static FINALIZER_QUEUE: Late<std::collections::VecDeque<Value>> = Late::new();
/// Live objects whose finalizer has been queued, which happens once.
static FINALIZED: Late<HashSet<NonNull<Header>>> = Late::new();

/// # Safety
/// `object` is live, and its count has just reached zero.
#[inline(never)]
pub unsafe extern "C" fn destroy(object: NonNull<Header>) {
    // SAFETY: nothing else refers to the object, nor to those postponed.
    unsafe {
        let shape = object.as_ref().shape();
        if shape.may_finalize.get() && queue_finalizer(object, shape) {
            return;
        }
        let depth = DEPTH.get();
        if depth == MAX_DEPTH {
            ANY_POSTPONED.set(true);
            return POSTPONED.borrow_mut().push(object);
        }
        DEPTH.set(depth + 1);
        cells::free(object, drop_contents(object, shape));
        if depth == 0 && ANY_POSTPONED.get() {
            while let Some(object) = { POSTPONED.borrow_mut().pop() } {
                cells::free(object, drop_contents(object, object.as_ref().shape()));
            }
            ANY_POSTPONED.set(false);
        }
        DEPTH.set(depth);
    }
}

/// Returns the size of the cell.
///
/// # Safety
/// The object is unreachable, and is not used again except to free its cell.
#[inline(always)]
pub(super) unsafe fn drop_contents(object: NonNull<Header>, shape: &Shape) -> usize {
    // SAFETY: the shape describes the object's layout.
    unsafe {
        let payload_end = (shape.kind.drop)(object);
        let attributes = object.byte_add(payload_end).cast::<Value>();
        (0..shape.capacity).for_each(|index| attributes.add(index).drop_in_place());
        if shape.may_finalize.get() && !FINALIZED.borrow().is_empty() {
            FINALIZED.borrow_mut().remove(&object);
        }
        cells::cell_size(payload_end + 8 * shape.capacity)
    }
}

/// Revives the object if it has clean-up to run.
///
/// # Safety
/// `object` is live and has this shape.
pub(crate) unsafe fn queue_finalizer(object: NonNull<Header>, shape: &Shape) -> bool {
    // SAFETY: the caller's promise; the view takes no count.
    let value = unsafe { Value::view(object.as_ptr() as u64) };
    let wanted = shape.kind.needs_finalizer.is_none_or(|needs| needs(&value)) && FINALIZED.borrow_mut().insert(object);
    if wanted {
        FINALIZER_QUEUE.borrow_mut().push_back(Value::clone(&value));
        poll::request(Request::FINALIZE);
    }
    wanted
}
