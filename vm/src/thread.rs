//! The state of one thread of Python code.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::eval::{Frame, Tier2};
use crate::prelude::*;

const NATIVE_STACK: usize = 256 << 20;
const NATIVE_STACK_RESERVE: usize = 1 << 20;
const FRAME_STACK: usize = 256 << 20;

#[repr(C)]
pub struct Thread {
    pub(crate) frame: Option<Frame>,
    /// The next free byte of the frame stack, and its end.
    pub(crate) top: usize,
    pub(crate) limit: usize,
    pub recursion_limit: usize,
    /// How many `except` blocks are in progress, in any frame.
    pub(crate) handlers: usize,
    /// What the generator about to continue its `yield from` was sent.
    pub sent: Slot,
    /// Compiled code is calling without having written its frames out, so Python code must not run.
    pub in_leaf: bool,
    /// Counts the times that native code has run Python code or looked at frames.
    pub reentries: usize,
    /// Counts the exceptions that have reached a frame.
    pub raises: usize,
    pub(crate) is_finalizing: bool,
    /// The containers whose `repr` is in progress.
    pub(crate) in_repr: Vec<u64>,
    pub tier2: Option<&'static dyn Tier2>,
    native_limit: usize,
}

impl Thread {
    pub const FRAME_OFFSET: usize = std::mem::offset_of!(Self, frame);
    pub const SENT_OFFSET: usize = std::mem::offset_of!(Self, sent);
    pub const TOP_OFFSET: usize = std::mem::offset_of!(Self, top);
    pub const LIMIT_OFFSET: usize = std::mem::offset_of!(Self, limit);
    pub const RECURSION_LIMIT_OFFSET: usize = std::mem::offset_of!(Self, recursion_limit);

    /// Call before recursing on the native stack.
    #[inline]
    pub fn check_stack(&self) -> PyResult<()> {
        let marker = 0u8;
        if (&raw const marker as usize) < self.native_limit {
            raise!(RecursionError, "maximum recursion depth exceeded");
        }
        Ok(())
    }

    /// Call before running Python code or looking at frames. A leaf call fails here, and is then
    /// made again by the interpreter, so this error is never seen.
    #[inline]
    pub fn leave_leaf(&mut self) -> PyResult<()> {
        self.reentries += 1;
        if self.in_leaf { Err(Exc::SystemError.with_args([])) } else { Ok(()) }
    }

    pub fn frame(&self) -> Option<Frame> {
        self.frame
    }
}

/// Starts the runtime and runs `main` in it. A process can do this once.
pub fn run<R>(main: impl FnOnce(&mut Thread) -> R) -> std::io::Result<R> {
    static STARTED: AtomicBool = AtomicBool::new(false);
    assert!(!STARTED.swap(true, Relaxed), "a process has one runtime");
    let mut frames = memmap2::MmapOptions::new().len(FRAME_STACK).no_reserve_swap().map_anon()?;
    let top = frames.as_mut_ptr() as usize;
    Ok(stacker::grow(NATIVE_STACK, || {
        let mut thread = Thread {
            frame: None,
            top,
            limit: top + FRAME_STACK,
            recursion_limit: 1000,
            handlers: 0,
            sent: Slot::new(()),
            in_leaf: false,
            reentries: 0,
            raises: 0,
            is_finalizing: false,
            in_repr: Vec::new(),
            tier2: None,
            native_limit: &raw const top as usize,
        };
        thread.native_limit = &raw const thread as usize - NATIVE_STACK + NATIVE_STACK_RESERVE;
        crate::types::make_core_classes();
        crate::poll::catch_interrupts();
        main(&mut thread)
    }))
}
