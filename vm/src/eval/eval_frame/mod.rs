//! The interpreter loop, and its fast paths. Each either does the whole instruction or, before
//! any effect, gives up and leaves it to [`step`].

mod containers;
mod cursor;
mod frames;
mod operators;
mod variables;

use super::quick::Op;
use super::{Flow, Frame, Quick, step, unwind};
use crate::poll;
use crate::prelude::*;

/// Runs the thread's current frame, and all that it calls, until that frame returns or yields.
#[inline(never)]
pub(crate) fn eval_frame(thread: &mut Thread) -> PyResult {
    thread.check_stack().or_else(|error| unwind(thread, error, true))?;
    let mut at = Cursor::current(thread);
    loop {
        if let Err(reason) = at.run::<true>(thread) {
            if let Leave::Exit(result) = reason {
                return Ok(result);
            }
            at.frame.ip.set(at.ip);
            if let Flow::Exit(result) = leave(thread, reason)? {
                return Ok(result);
            }
            at = Cursor::current(thread);
        }
    }
}

/// As [`step`], by the fast path if there is one.
pub fn step_quickly(thread: &mut Thread) -> PyResult<Flow> {
    let mut at = Cursor::current(thread);
    let outcome =
        if matches!(at.quick().op.get(), Op::Resume | Op::Loop) { Err(Leave::Step) } else { at.run::<false>(thread) };
    if !matches!(outcome, Err(Leave::Exit(_))) {
        at.frame.ip.set(at.ip);
    }
    outcome.map_or_else(|reason| leave(thread, reason), |()| Ok(Flow::Continue))
}

/// Why a fast path stopped.
enum Leave {
    Step,
    /// As `Step`, but a cache may help next time.
    Miss,
    Hot,
    Poll,
    Raise(PyErr),
    /// The frame that native code entered has ended or yielded.
    Exit(Value),
}

type Fast = Result<(), Leave>;

#[inline(never)]
fn leave(thread: &mut Thread, reason: Leave) -> PyResult<Flow> {
    let frame = || thread.frame.expect("a frame is running");
    match reason {
        Leave::Exit(result) => Ok(Flow::Exit(result)),
        Leave::Step => step(thread),
        Leave::Miss => {
            Quick::specialize(thread, frame());
            step(thread)
        }
        Leave::Hot => match thread.tier2 {
            Some(tier2) => tier2.enter(thread),
            None => Ok(Flow::Continue).inspect(|_| frame().quick().heat.set(u16::MAX)),
        },
        Leave::Poll => poll::service(thread).or_else(|error| unwind(thread, error, true)).map(|()| Flow::Continue),
        Leave::Raise(error) => unwind(thread, error, true).map(|()| Flow::Continue),
    }
}

/// The two pointers that the loop keeps in registers.
/// A closure that is not inlined must not borrow it, or it would live in memory.
#[derive(Clone, Copy)]
struct Cursor {
    frame: Frame,
    ip: *const Quick,
}

impl Cursor {
    #[inline(always)]
    fn run<const MAY_GO_ON: bool>(&mut self, thread: &mut Thread) -> Fast {
        match self.quick().op.get() {
            Op::Generic => Err(Leave::Step),
            Op::Adaptive => Err(Leave::Miss),
            Op::Resume => self.warm().map(|()| self.next()),
            Op::Loop => {
                self.jump(self.quick().a);
                self.warm()
            }
            Op::Jump => self.branch(true),
            Op::Move => self.overwrite(self.fetch(self.quick().b)),
            Op::Clear => self.overwrite(Value::EMPTY),
            Op::JumpIf => self.jump_if(thread),
            Op::JumpIfOrdered => self.jump_if_ordered(thread),
            Op::JumpIfIs => self.jump_if_is(),
            Op::Add => self.arithmetic(thread, BinaryOp::Add),
            Op::Sub => self.arithmetic(thread, BinaryOp::Sub),
            Op::Mul => self.arithmetic(thread, BinaryOp::Mul),
            Op::Pow => self.arithmetic(thread, BinaryOp::Pow),
            Op::TrueDiv => self.arithmetic(thread, BinaryOp::TrueDiv),
            Op::FloorDiv => self.arithmetic(thread, BinaryOp::FloorDiv),
            Op::Mod => self.arithmetic(thread, BinaryOp::Mod),
            Op::And => self.arithmetic(thread, BinaryOp::And),
            Op::Or => self.arithmetic(thread, BinaryOp::Or),
            Op::Xor => self.arithmetic(thread, BinaryOp::Xor),
            Op::LShift => self.arithmetic(thread, BinaryOp::LShift),
            Op::RShift => self.arithmetic(thread, BinaryOp::RShift),
            Op::LoadFree => self.load_free(),
            Op::LoadGlobal => self.finish(self.cached_slot(0).get()),
            Op::StoreGlobal => self.store_global(),
            Op::LoadField => self.load_field(),
            Op::LoadShared => self.load_shared(),
            Op::LoadOwn => self.load_own(),
            Op::LoadMethod => self.load_method(),
            Op::LoadClassMethod => self.load_class_method(),
            Op::LoadStaticMethod => self.load_static_method(),
            Op::LoadSuper => self.load_super(),
            Op::StoreField => self.store_field(),
            Op::LoadItem => self.load_item(thread),
            Op::StoreItem => self.store_item(thread),
            Op::BuildTuple => self.build_tuple(),
            Op::Unpack => self.unpack(thread),
            Op::ListAppend => self.list_append(thread),
            Op::ForIter => self.for_iter(thread),
            Op::Call => {
                self.call(thread)?;
                // A function starts with a `Resume`, which is cheaper to test for here than to dispatch.
                if MAY_GO_ON && self.quick().op.get() == Op::Resume {
                    self.warm().map(|()| self.next())
                } else {
                    Ok(())
                }
            }
            Op::Construct => self.construct(thread),
            Op::Return => self.return_value(thread),
            Op::LoadCell => self.load_cell(),
            Op::Not => self.not(thread),
            Op::Neg => self.negate(),
            Op::CheckBound => self.check_bound(),
            Op::StoreCell => self.store_cell(),
            Op::Compare => self.compare(thread),
            Op::JumpIfIn => self.jump_if_in(thread),
            Op::BuildList => self.build_list(),
            Op::BuildSlice => self.build_slice(),
            Op::LoadProperty => self.load_property(thread),
            Op::GetIter => self.get_iter(thread),
            Op::Await => self.await_coroutine(),
            Op::YieldFrom => self.delegate(thread),
            Op::Finish => self.finish_delegate(thread),
            Op::Yield => self.yield_value(thread),
        }
    }
}
