//! How other crates get at frames: natives by a view that cannot be kept, and tier 2 by a handle.

use std::marker::PhantomData;

use super::Frame;
use crate::interp::{Flow, step, step_quickly};
use crate::prelude::*;
use crate::runtime::lock;

/// A call in progress. It borrows the thread, without which no frame can end.
///
/// ```compile_fail,E0502
/// # use minipy_vm::prelude::*;
/// fn keep(thread: &mut Thread, callback: &Value) -> PyResult<usize> {
///     let caller = thread.stack().next().unwrap();
///     protocol::call(thread, callback, &[])?;
///     Ok(caller.index())
/// }
/// ```
#[derive(Clone, Copy)]
pub struct ActiveFrame<'a>(Frame, PhantomData<&'a Thread>);

impl ActiveFrame<'_> {
    pub fn unit(&self) -> &Obj<Unit> {
        self.0.unit()
    }

    pub fn function(&self) -> &Obj<Function> {
        &self.0.function
    }

    /// That of the instruction in progress.
    pub fn index(self) -> usize {
        self.0.index()
    }

    /// Of this call and those that led to it, the ones that programs can see.
    pub fn outward(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.0), |frame| frame.caller())
            .filter(|frame| !frame.unit().is_hidden)
            .map(|frame| Self(frame, PhantomData))
    }

    /// What Python sees of it, which may be kept.
    pub fn object(self) -> Ref<FrameObject> {
        FrameObject::of(self.0)
    }
}

impl Thread {
    /// The calls that programs can see, from the innermost outward.
    pub fn stack(&self) -> impl Iterator<Item = ActiveFrame<'_>> {
        self.visible_frames()
            .map(|frame| ActiveFrame(frame, PhantomData))
    }

    /// Each thread's id, and its innermost call. The others wait for as long as this one is borrowed.
    pub fn all_stack_tops(&self) -> impl Iterator<Item = (u64, Option<ActiveFrame<'_>>)> {
        let activate = |frame| ActiveFrame(frame, PhantomData);
        let tops = lock::innermost_frames(self).into_iter();
        tops.map(move |(id, frame)| (id, frame.map(activate)))
    }
}

/// ```compile_fail,E0133
/// # use minipy_vm::{Thread, interp::Frame};
/// fn keep(thread: &Thread) -> Option<Frame> {
///     Frame::running(thread)
/// }
/// ```
impl Frame {
    /// # Safety
    /// The caller stands in for the interpreter. It uses this handle, and any that it leads to,
    /// only while that frame exists, and changes a frame only as its instructions would.
    pub unsafe fn running(thread: &Thread) -> Option<Self> {
        thread.frame
    }

    /// The frame of a generator that this one is about to run.
    pub fn about_to_run(self, generator: &Generator) -> Self {
        generator.frame()
    }

    /// Runs the next instruction of this frame, which is the running one, by its full definition.
    pub fn step(self, thread: &mut Thread) -> PyResult<Flow> {
        debug_assert!(thread.frame == Some(self));
        step(thread)
    }

    /// As [`Self::step`], by the fast path if there is one.
    #[inline]
    pub fn step_quickly(self, thread: &mut Thread) -> PyResult<Flow> {
        debug_assert!(thread.frame == Some(self));
        step_quickly(thread)
    }
}
