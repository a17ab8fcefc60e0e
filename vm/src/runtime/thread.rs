//! The state of one thread of Python code.

use memmap2::{MmapMut, MmapOptions};

use super::{Exc, PyResult, lock};
use crate::heap::{Slot, Value, spares};
use crate::raise;
use crate::seams::interpreter::{Frame, Hooks, Tier2};

const NATIVE_STACK_RESERVE: usize = 1 << 20;

#[repr(C)]
pub struct Thread {
    pub(crate) frame: Option<Frame>,
    /// The next free byte of the frame stack, and its end.
    pub(crate) top: usize,
    pub(crate) limit: usize,
    /// A copy of the limit that all threads share, renewed whenever this one gets the lock.
    pub recursion_limit: usize,

    /// What the generator about to continue its `yield from` was sent.
    pub sent: Slot,
    /// What a trace has just returned or yielded to native code.
    pub returned: Slot,
    /// Compiled code is calling without having written its frames out, so Python code must not run.
    pub in_leaf: bool,
    /// Counts the times that native code has run Python code or looked at frames.
    pub reentries: usize,
    /// Counts the exceptions that have reached a frame.
    pub raises: usize,
    /// It has hooks, and is not in one.
    pub is_traced: bool,
    pub(crate) hooks: Hooks,
    pub(crate) is_finalizing: bool,
    /// The containers whose `repr` is in progress.
    pub(crate) in_repr: Vec<u64>,
    /// How many calls of `repr` and `str` are in progress.
    pub(crate) text_depth: usize,
    pub is_main: bool,
    /// The program has ended, and its finalizers are running.
    pub is_ending: bool,
    /// `sys.set_asyncgen_hooks`: the first-iteration hook and the finalizer.
    pub async_hooks: [Value; 2],
    /// The running `contextvars.Context`, or `None`.
    pub context: Value,
    /// The running event loop of `asyncio`, or `None`.
    pub event_loop: Value,
    /// What each `threading.local` holds for this thread, by that object's number.
    pub locals: hashbrown::HashMap<u64, Value>,
    pub tier2: Option<&'static dyn Tier2>,
    pub(crate) native_limit: usize,
}

impl Thread {
    pub const FRAME_OFFSET: usize = std::mem::offset_of!(Self, frame);
    pub const SENT_OFFSET: usize = std::mem::offset_of!(Self, sent);
    pub const RETURNED_OFFSET: usize = std::mem::offset_of!(Self, returned);
    pub const TOP_OFFSET: usize = std::mem::offset_of!(Self, top);
    pub const LIMIT_OFFSET: usize = std::mem::offset_of!(Self, limit);
    pub const RECURSION_LIMIT_OFFSET: usize = std::mem::offset_of!(Self, recursion_limit);

    #[inline(always)]
    pub(crate) fn has_stack(&self) -> bool {
        let marker = 0u8;
        &raw const marker as usize >= self.native_limit
    }

    /// Call before recursing on the native stack.
    #[inline]
    pub fn check_stack(&self) -> PyResult<()> {
        if !self.has_stack() {
            raise!(RecursionError, "maximum recursion depth exceeded");
        }
        Ok(())
    }

    /// Call before running Python code or looking at frames. A leaf call fails here, and is then
    /// made again by the interpreter, so this error is never seen.
    #[inline]
    pub fn leave_leaf(&mut self) -> PyResult<()> {
        self.reentries += 1;
        if self.in_leaf {
            Err(Exc::SystemError.with_args([]))
        } else {
            Ok(())
        }
    }

    /// Runs an operation that fails rather than run Python code.
    #[inline(always)]
    pub fn as_leaf<R>(&mut self, operation: impl FnOnce(&mut Self) -> R) -> R {
        self.in_leaf = true;
        let result = operation(self);
        self.in_leaf = false;
        result
    }

    pub(crate) fn frame(&self) -> Option<Frame> {
        self.frame
    }

    #[inline(always)]
    pub(crate) fn running_frame(&self) -> Frame {
        self.frame.expect("a frame is running")
    }

    /// The running frames that programs can see, from the innermost outward.
    pub(crate) fn visible_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        let frames = self.frame.into_iter().flat_map(Frame::and_callers);
        frames.filter(|frame| !frame.unit().is_hidden)
    }

    pub(crate) fn reserve_frames(bytes: usize) -> std::io::Result<MmapMut> {
        MmapOptions::new().len(bytes).no_reserve_swap().map_anon()
    }

    /// Runs `body` on a new thread state, with as much native stack as there is room in `frames`.
    pub(crate) fn enter<R>(mut frames: MmapMut, body: impl FnOnce(&mut Self) -> R) -> R {
        let top = frames.as_mut_ptr() as usize;
        let stack = frames.len();
        stacker::maybe_grow(stack - NATIVE_STACK_RESERVE / 2, stack, || {
            let mut thread = Self {
                frame: None,
                top,
                limit: top + stack - Frame::OVERSHOOT,
                recursion_limit: lock::recursion_limit(),
                sent: Slot::new(()),
                returned: Slot::default(),
                in_leaf: false,
                reentries: 0,
                raises: 0,
                is_traced: false,
                hooks: Default::default(),
                is_finalizing: false,
                in_repr: Vec::new(),
                text_depth: 0,
                is_main: false,
                is_ending: false,
                async_hooks: [Value::NONE; 2],
                context: Value::NONE,
                event_loop: Value::NONE,
                locals: Default::default(),
                tier2: None,
                native_limit: 0,
            };

            thread.native_limit = &raw const thread as usize - stack + NATIVE_STACK_RESERVE;
            spares::keeping(|| lock::while_listed(&mut thread, body))
        })
    }
}
