//! Walking the native stack, from inside a signal handler.

use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;

/// The unwinder's view of one native frame.
#[repr(transparent)]
pub struct NativeFrame(*mut c_void);

type Visit<'a> = &'a mut dyn FnMut(&NativeFrame) -> ControlFlow<()>;

// The unwinder that the standard library links. A `NativeFrame` exists only while its walk is at it.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(NativeFrame, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, number: c_int) -> usize;
}

/// Visits the frames of the calling thread, from the innermost outward.
pub fn walk_stack(mut visit: Visit) {
    extern "C" fn step(frame: NativeFrame, state: *mut c_void) -> c_int {
        // SAFETY: `state` is the `visit` below, which outlives the walk.
        let visit = unsafe { &mut *state.cast::<Visit>() };
        // Anything but zero ends the walk.
        visit(&frame).is_break().into()
    }
    // SAFETY: `step` takes `state` for what it is.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

impl NativeFrame {
    /// Of the instruction that it was interrupted at, or will return to.
    pub fn address(&self) -> usize {
        // SAFETY: the walk is at this frame.
        unsafe { _Unwind_GetIP(self.0) }
    }

    /// The address of its first instruction.
    pub fn function(&self) -> usize {
        // SAFETY: the walk is at this frame.
        unsafe { _Unwind_GetRegionStart(self.0) }
    }

    /// By its DWARF number.
    pub fn register(&self, number: c_int) -> usize {
        // SAFETY: the walk is at this frame, and has passed the signal's, which saves every register.
        unsafe { _Unwind_GetGR(self.0, number) }
    }
}
