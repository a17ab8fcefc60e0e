//! The interpreter loop, and its fast paths. Each either does the whole instruction or, before
//! any effect, gives up and leaves it to [`step`].

#![expect(
    unsafe_code,
    reason = "the fast paths trust the decoder's offsets and the caches"
)]

mod attributes;
mod containers;
mod cursor;
mod dispatch;
mod frames;
mod generators;
mod operand;
mod operators;
mod variables;

use std::cell::Cell;

pub use attributes::{find_attr_quickly, find_method_quickly, get_attr_quickly, set_attr_quickly};
pub(super) use dispatch::Op;

use super::{Flow, Frame, Quick, step, tracing, unwind};
use crate::Global;
use crate::prelude::*;
use crate::runtime::poll;
use crate::seams::library::import::is_loading_library;

/// As [`eval_frame`], but compiled code for the frame is entered directly.
#[inline(always)]
pub(crate) fn run_frame(thread: &mut Thread) -> PyResult {
    if let Some((tier2, frame)) = thread.tier2.zip(thread.frame)
        && frame.quick().entry.get() != 0
        && !poll::is_pending()
        && thread.has_stack()
        && let Flow::Exit(result) = tier2.enter(thread)?
    {
        return Ok(result);
    }
    eval_frame(thread)
}

/// Runs the thread's current frame, and all that it calls, until the frame that native code entered
/// returns or yields.
#[inline(never)]
pub(crate) fn eval_frame(thread: &mut Thread) -> PyResult {
    if let Err(error) = thread.check_stack() {
        unwind::raise(thread, error)?;
    }
    if thread.is_traced
        && let Flow::Exit(result) = tracing::run(thread)?
    {
        return Ok(result);
    }
    let mut at = Cursor::current(thread);
    loop {
        if let Err(reason) = at.run(thread, true) {
            if reason == Leave::Exit {
                return Ok(thread.returned.take());
            }
            at.frame.ip.set(at.ip);
            if let Flow::Exit(result) = leave(thread, reason)? {
                return Ok(result);
            }
            if thread.is_traced
                && let Flow::Exit(result) = tracing::run(thread)?
            {
                return Ok(result);
            }
            at = Cursor::current(thread);
        }
    }
}

/// As [`step`], by the fast path if there is one.
pub(crate) fn step_quickly(thread: &mut Thread) -> PyResult<Flow> {
    let mut at = Cursor::current(thread);
    let outcome = if matches!(at.quick().op.get(), Op::Resume | Op::Loop) {
        Err(Leave::Step)
    } else {
        at.run(thread, false)
    };
    at.save_unless_ended(outcome.err().unwrap_or(Leave::Step));
    match outcome {
        Ok(()) => Ok(Flow::Continue),
        Err(reason) => leave(thread, reason),
    }
}

/// Why a fast path stopped. A payload here would become variables that every arm of the loop must keep.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
enum Leave {
    Step,

    Hot,
    Poll,
    Raise,
    /// The frame that native code entered has ended or yielded.
    Exit,
}

static RAISED: Global<Cell<Option<PyErr>>> = Global::new(Cell::new(None));

impl Leave {
    #[cold]
    #[inline(never)]
    fn raise(error: PyErr) -> Self {
        RAISED.set(Some(error));
        Self::Raise
    }

    #[inline(always)]
    fn exit(thread: &Thread, result: Value) -> Self {
        thread.returned.fill(result);
        Self::Exit
    }
}

type Fast = Result<(), Leave>;

/// Gives up, and has the compiler keep that out of the fast path's way.
#[inline(always)]
fn rarely<T>(reason: Leave) -> Result<T, Leave> {
    std::hint::cold_path();
    Err(reason)
}

#[inline(always)]
fn or_step<T>(found: Option<T>) -> Result<T, Leave> {
    match found {
        Some(found) => Ok(found),
        None => rarely(Leave::Step),
    }
}

#[inline(never)]
fn leave(thread: &mut Thread, reason: Leave) -> PyResult<Flow> {
    match reason {
        Leave::Exit => return Ok(Flow::Exit(thread.returned.take())),
        Leave::Step => return step(thread),

        Leave::Hot => {
            let frame = thread.running_frame();
            let quick = frame.quick();
            match thread.tier2 {
                None => quick.heat.set(u16::MAX),
                // The library's start-up code does not run for long enough to repay compiling.
                Some(tier2) if quick.entry.get() == 0 && is_loading_library() => {
                    quick.heat.set(tier2.threshold().max(1));
                }
                Some(tier2) => return tier2.enter(thread),
            }
        }
        Leave::Poll => {
            if let Err(error) = poll::service(thread) {
                unwind::raise(thread, error)?;
            }
        }
        Leave::Raise => unwind::raise(thread, RAISED.take().expect("`Leave::raise` left it"))?,
    }
    Ok(Flow::Continue)
}

/// The two pointers that the loop keeps in registers.
/// A closure that is not inlined must not borrow it, or it would live in memory.
#[derive(Clone, Copy)]
struct Cursor {
    frame: Frame,
    ip: *const Quick,
}
