//! The frames that generators own, and changing the function of a frame.

use std::ops::Deref;

use super::{Frame, State};
use crate::heap::{self, Traverse, Visit, pool};
use crate::prelude::*;
use crate::runtime::assumption::Change;
use crate::runtime::lock;

/// Whoever runs it holds a reference to its generator.
#[repr(transparent)]
pub(crate) struct OwnedFrame(Frame);

fn words_for(unit: &Unit) -> usize {
    Frame::register_offset(unit.register_count()) / size_of::<Value>()
}

impl OwnedFrame {
    /// Its first registers are `args`.
    #[inline(always)]
    pub fn new(thread: &Thread, function: Ref<Function>, args: &[Value]) -> Self {
        let block = pool::take(words_for(&function.unit));
        // SAFETY: the block has the size of this function's frames.
        let frame = unsafe { Frame::fill(thread, block.as_ptr() as usize, function, args) };
        frame.state.set(State::Created);
        Self(frame)
    }

    /// Finishes the frame, which is not running, where it stands.
    pub fn abandon(&self) {
        FrameObject::outlive(self.0);
        self.state.set(State::Finished);
        self.clear_from(0);
    }
}

impl Deref for OwnedFrame {
    type Target = Frame;

    #[inline(always)]
    fn deref(&self) -> &Frame {
        &self.0
    }
}

impl Drop for OwnedFrame {
    #[inline]
    fn drop(&mut self) {
        let frame = self.0;
        let words = words_for(frame.unit());
        // SAFETY: detaching changes no slot. It takes no count, since the object may be garbage.
        if let Some(object) = unsafe { frame.object.peek() }.downcast::<FrameObject>() {
            object.detach(frame);
        }
        if frame.state.get() != State::Finished {
            frame.clear_from(0);
        }
        // SAFETY: the block came from `new`, and no handle to it is left.
        unsafe {
            frame.0.drop_in_place();
            std::alloc::dealloc(frame.0.as_ptr().cast(), pool::layout(words));
        }
    }
}

// SAFETY: the frame owns these. Those of a running frame are left out, and so count as roots.
unsafe impl Traverse for OwnedFrame {
    fn traverse(&self, visit: Visit) {
        if self.state.get() == State::Running {
            return;
        }
        self.function.traverse(visit);
        self.handled.traverse(visit);
        self.object.traverse(visit);
        for register in self.registers() {
            register.traverse(visit);
        }
    }
}

/// Those of every generator, coroutine and asynchronous generator. It looks through the whole heap.
fn generators() -> impl Iterator<Item = Ref<Generator>> {
    let objects = heap::objects(|shape| shape.has_payload::<Generator>());
    objects.into_iter().filter_map(|object| object.to_ref())
}

impl Frame {
    /// The generator that owns it.
    pub(crate) fn owner(self) -> Option<Value> {
        if !self.unit().suspends() {
            return None;
        }
        let owner = generators().find(|generator| generator.frame() == self)?;
        Some(owner.into())
    }

    /// Gives the frame a function of its own, which changes to the shared one do not reach.
    pub(crate) fn unshare_function(self, _thread: &mut Thread) {
        let copy = self.function.duplicate();
        // SAFETY: the copy keeps alive all that the original did, and no borrow of the field
        // itself outlasts a call that takes the thread.
        drop(unsafe { (&raw mut (*self.0.as_ptr()).function).replace(copy) });
    }
}

/// Assigns `__code__`. The frames that are running the old code keep it.
pub(crate) fn replace_code(thread: &mut Thread, function: &Obj<Function>, unit: Ref<Unit>) {
    let mut frames = Vec::new();
    if function.unit.has_run() {
        for (_, innermost) in lock::innermost_frames(thread) {
            frames.extend(innermost.into_iter().flat_map(Frame::and_callers));
        }
        if function.unit.suspends() {
            frames.extend(generators().map(|generator| generator.frame()));
        }
    }
    for frame in frames {
        if frame.function.is(function) {
            frame.unshare_function(thread);
        }
    }

    function.unit.unchanged.revoke(Change::Code);
    let payload = (function.address() + size_of::<heap::Header>()) as *mut Function;
    // SAFETY: no frame uses the field any more, nor any cache or trace. Callers that are binding
    // arguments do not run Python code while they borrow it.
    drop(unsafe { (&raw mut (*payload).unit).replace(unit) });
}
