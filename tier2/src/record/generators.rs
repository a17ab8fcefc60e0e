//! Resuming and suspending generators and coroutines that exist as objects. Their frames are real.
//!
//! At a `yield`, a trace goes on in the caller only if it has resumed the generator itself.

use minipy_compiler::bytecode::{Instr, Reg, Src};
use minipy_vm::interp::{Frame, Return, State};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::values::Traced;
use super::{Recorder, Resumption, Then, position_after, position_of};
use crate::ir::{Field, Op, Val};

/// Whether the caller is handed each item, and so can be followed on from a `yield`.
fn takes_items(returns: Return) -> bool {
    matches!(returns, Return::Iterate | Return::Send)
}

/// The local that the `yield` where the frame is suspended assigns to.
fn receiver_of_sent(frame: Frame) -> Option<Reg> {
    match frame.unit().code.body().instrs[frame.index().checked_sub(1)?] {
        Instr::Yield { dst, .. } => dst,
        _ => None,
    }
}

impl Recorder<'_> {
    /// Continues a generator with what is sent, or else `None`. Gives its frame.
    pub(super) fn resume(
        &mut self,
        generator: &Traced,
        returns: Return,
        sent: Option<&Traced>,
    ) -> Option<Val> {
        let resumed = self
            .frame
            .about_to_run(generator.now.downcast::<Generator>()?);
        let state = resumed.state.get();
        // At a `YieldFrom`, tier 1 goes down the chain of delegates in one step.
        if !matches!(state, State::Created | State::Suspended) || resumed.instr() != Instr::Resume {
            return None;
        }

        self.guard_shape(generator)?;
        if state == State::Created
            && let Some(sent) = sent
        {
            // Only `None` may be sent to one that has not started.
            self.guard_identity(sent);
        }
        let frame = self.guard_state(generator, state);
        let position = self.trace.load(Op::LoadInt, frame, Field::FRAME_IP);
        self.expect_int(position, position_of(resumed) as i64);
        self.kept.push(resumed.unit().into());
        let depth = self.check_depth(1);

        self.sync(self.position());
        self.link(frame, depth, returns);
        if let Some(dst) = receiver_of_sent(resumed) {
            let sent = match sent {
                Some(sent) => sent.val,
                None => self.trace.constant(&Value::NONE),
            };
            self.trace.emit_with(Op::StoreLocal, &[sent], dst);
        }
        if takes_items(returns) {
            self.resumptions.push(Resumption { has_looped: false });
        }
        Some(frame)
    }

    /// Gives the generator's frame.
    fn guard_state(&mut self, generator: &Traced, expected: State) -> Val {
        let frame = self
            .trace
            .load(Op::LoadFrame, generator.val, Field::GENERATOR_FRAME);
        let state = self.trace.load(Op::Load8, frame, Field::FRAME_STATE);
        self.expect_int(state, expected as i64);
        frame
    }

    /// Makes a generator's frame the running one.
    fn link(&mut self, frame: Val, depth: Val, returns: Return) {
        let caller = self.trace.real_frame();
        self.trace
            .store(Op::Store, frame, Field::FRAME_PREVIOUS, caller);
        self.trace
            .store(Op::Store32, frame, Field::FRAME_DEPTH, depth);
        self.trace
            .store_int(Op::Store8, frame, Field::FRAME_RETURNS, returns as i64);
        self.set_state(frame, State::Running);
        self.trace
            .store_in_thread(Op::Store, Field::THREAD_FRAME, frame);
    }

    pub(super) fn yield_value(&mut self, dst: Option<Reg>, src: Src) -> Option<Then> {
        let item = self.read(src);
        if self.inlined > 0
            && let Some(then) = self.attempt(|this| this.settle_inlined_fold(&item))
        {
            return Some(then);
        }
        if dst.is_none() && self.absorb(&item).is_some() {
            self.consume_operand(src);
            return Some(Then::Continue);
        }
        if self.inlined > 0 {
            return None;
        }

        let returns = self.frame.returns.get();
        if takes_items(returns)
            && let Some(caller) = self.frame.caller()
            && self.resumptions.pop().is_some()
        {
            return self.yield_to_known_caller(src, item.val, caller);
        }
        if !matches!(returns, Return::Iterate | Return::Entry) {
            return None;
        }
        let frame = self.guard_returns()?;
        self.suspend(frame, src);
        self.hand_back(frame, item.val)
    }

    fn yield_to_known_caller(&mut self, src: Src, item: Val, known: Frame) -> Option<Then> {
        let frame = self.guard_returns()?;
        let caller = self.trace.load(Op::LoadFrame, frame, Field::FRAME_PREVIOUS);
        let waiting = self.trace.load(Op::LoadInt, caller, Field::FRAME_IP);
        self.expect_int(waiting, position_of(known) as i64);

        self.suspend(frame, src);
        self.trace
            .store_in_thread(Op::Store, Field::THREAD_FRAME, caller);
        self.frame = known;
        self.finish(known.instr(), item);
        Some(Then::Switch)
    }

    fn suspend(&mut self, frame: Val, yielded: Src) {
        self.consume_operand(yielded);
        self.sync(position_after(self.position()));
        self.set_state(frame, State::Suspended);
    }

    /// `yield from` or `await`, when nothing is sent.
    pub(super) fn delegate(&mut self, iter: Reg) -> Option<Then> {
        if !self.thread.sent.get().is_none() {
            return None;
        }
        let delegate = self.register(iter);
        let sent = self.trace.load_from_thread(Op::LoadObj, Field::THREAD_SENT);
        self.expect(sent, &Value::NONE);
        self.resume(&delegate, Return::Delegate, None)?;
        Some(Then::Switch)
    }

    /// A coroutine that has not started is its own awaitable. One that has may be awaited already,
    /// which is an error.
    pub(super) fn get_awaitable(&mut self, src: Src) -> Option<Val> {
        let awaited = self.read(src);
        let frame = self
            .frame
            .about_to_run(awaited.now.downcast::<Generator>()?);
        if awaited.now.shape_id() != shapes::COROUTINE || frame.state.get() != State::Created {
            return None;
        }
        self.guard_shape(&awaited)?;
        self.guard_state(&awaited, State::Created);
        Some(awaited.val)
    }
}
