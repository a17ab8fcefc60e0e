//! Entering and leaving the frames of functions.
//!
//! A real frame can have any caller, so a trace that leaves one ends there: it finds the result's
//! register and the next trace through the caller's instruction.

use minipy_compiler::bytecode::{CodeFlags, Instr, Src};
use minipy_vm::interp::{Frame, Quick, Return, State, plan};
use minipy_vm::prelude::*;

use super::values::Traced;
use super::{Recorder, Then};
use crate::backend::NOWHERE;
use crate::helpers::depth_of;
use crate::ir::{Cond, Field, Op, Val};
use crate::params::{MAX_INLINED_FRAMES, MAX_INLINED_REGISTERS};

/// How many calls of itself are inlined into a function.
const MAX_INLINED_RECURSION: usize = 2;

/// Entering.
impl Recorder<'_> {
    /// Guards against the recursion limit, for this many more frames. Gives the depth that makes.
    pub(super) fn check_depth(&mut self, frames: usize) -> Val {
        let frame = self.trace.real_frame();
        let real_depth = self.trace.load(Op::Load32, frame, Field::FRAME_DEPTH);
        let depth = self
            .trace
            .emit_by(Op::Add, real_depth, (self.inlined + frames) as i64);
        let limit = self
            .trace
            .load_from_thread(Op::LoadInt, Field::THREAD_RECURSION_LIMIT);
        self.guard(Cond::Le, depth, limit);
        depth
    }

    /// Guards that a frame of this function could be written out. `None` if it is too large to inline,
    /// or if the recursion limit is near.
    pub(super) fn check_room(&mut self, function: &Function) -> Option<()> {
        if function.unit.register_count() > MAX_INLINED_REGISTERS {
            return None;
        }
        // The first frame to be inlined asks for as much as all can ever need.
        if self.inlined > 0 {
            return Some(());
        }
        let frames = MAX_INLINED_FRAMES + 1;
        if depth_of(self.frame) + frames > self.thread.recursion_limit {
            return None;
        }
        self.check_depth(frames);

        let most = frames * Frame::register_offset(MAX_INLINED_REGISTERS);
        let top = self
            .trace
            .load_from_thread(Op::LoadFrame, Field::THREAD_TOP);
        let limit = self
            .trace
            .load_from_thread(Op::LoadInt, Field::THREAD_LIMIT);
        let end = self.trace.emit_by(Op::Offset, top, most as i64);
        self.guard(Cond::Below, end, limit);
        Some(())
    }

    pub(super) fn push_frame(
        &mut self,
        callee: Val,
        function: &Function,
        parameters: &[Val],
        returns: Return,
    ) -> Option<Then> {
        let returns = self.trace.int(returns as i64);
        self.push(Op::PushFrame, callee, function, parameters, returns);
        Some(Then::Switch)
    }

    /// `detail` is the last argument of the operation.
    pub(super) fn push(
        &mut self,
        op: Op,
        callee: Val,
        function: &Function,
        parameters: &[Val],
        detail: Val,
    ) {
        function.unit.unchanged.rely();
        let register_count = self.trace.int(function.unit.register_count().into());
        let args = [callee, register_count, detail];
        self.trace.emit_with(op, &args, self.position());
        for (reg, &parameter) in parameters.iter().enumerate() {
            self.trace.emit_with(Op::StoreLocal, &[parameter], reg);
        }
        self.inlined += 1;
    }

    /// Whether a frame that has just been entered should be left to its own trace.
    pub(super) fn is_deep_in_recursion(&self) -> bool {
        if self.frame.index() != 0 {
            return false;
        }
        let callers = std::iter::successors(self.frame.caller(), |frame| frame.caller());
        let repeats = callers
            .take(self.inlined - usize::from(self.is_called))
            .filter(|caller| caller.unit().is(self.frame.unit()));
        // A call of compiled code costs too little to be worth the copies.
        let most = if self.is_called {
            1
        } else {
            MAX_INLINED_RECURSION
        };
        self.inlined >= MAX_INLINED_FRAMES || repeats.count() >= most
    }
}

/// Leaving.
impl Recorder<'_> {
    pub(super) fn return_value(&mut self, src: Src) -> Option<Then> {
        let result = self.read(src);
        if self.is_in_called_frame() {
            self.trace.emit(Op::Return, &[result.val]);
            Some(Then::End)
        } else if self.inlined > 0 {
            self.return_from_virtual_frame(&result)
        } else {
            self.return_from_real_frame(src, result.val)
        }
    }

    pub(super) fn is_in_called_frame(&self) -> bool {
        self.is_called && self.inlined == 1
    }

    fn return_from_virtual_frame(&mut self, result: &Traced) -> Option<Then> {
        let returns = self.frame.returns.get();
        if returns == Return::Fold {
            return self.end_inlined_fold();
        }
        let waiting = self.frame.caller()?.instr();
        let mut result = self.check_result(result, returns, waiting)?;

        self.pop_frame()?;
        match (returns, waiting) {
            (Return::Init, Instr::Call { base, .. }) => {
                result = self.register(base).val;
                self.kill(base);
            }
            (Return::Comparison | Return::New, _) => self.consume(waiting),
            _ if returns.turn().is_some() => self.consume(waiting),
            _ => {}
        }
        self.deliver(waiting, result);
        Some(Then::Switch)
    }

    /// Leaves a virtual frame. Gives the instruction that is waiting for it.
    pub(super) fn pop_frame(&mut self) -> Option<Instr> {
        self.frame = self.frame.caller()?;
        self.trace.emit(Op::PopFrame, &[]);
        self.inlined -= 1;
        Some(self.frame.instr())
    }

    /// Guards that the waiting instruction needs nothing more than this result. Gives what it makes of it.
    fn check_result(&mut self, result: &Traced, returns: Return, waiting: Instr) -> Option<Val> {
        match returns {
            Return::Truth => {
                let truth = self.boolean(result)?;
                return Some(self.answer(waiting, result, truth));
            }
            Return::Length => {
                let length = self.integer(result).filter(|length| length.now >= 0)?;
                let zero = self.trace.int(0);
                self.guard(Cond::Le, zero, length.val);
                return Some(self.answer(waiting, result, length));
            }
            Return::Comparison if matches!(waiting, Instr::JumpIfCompare { .. }) => {
                let truth = self.boolean(result)?;
                self.expect_int(truth.val, truth.now);
            }
            Return::Operator
            | Return::InPlaceOperator
            | Return::ReflectedOperator
            | Return::Comparison => {
                if result.now.is(&Value::NOT_IMPLEMENTED) {
                    return None;
                }
                let declined = self.trace.constant(&Value::NOT_IMPLEMENTED);
                self.guard_not(Cond::Eq, result.val, declined);
            }
            Return::Init if result.now.is_none() => self.expect(result.val, &Value::NONE),
            Return::New if plan::inherits(self.thread, result.now.class(), intern!("__init__")) => {
                self.guard_shape(result)?;
            }
            Return::Init | Return::New => return None,
            _ => {}
        }
        Some(result.val)
    }

    /// The result of an instruction that asked for a truth or a length. If it is a branch, that is guarded.
    fn answer(&mut self, asking: Instr, result: &Traced, word: Traced<i64>) -> Val {
        match asking {
            Instr::Call { .. }
            | Instr::Compare {
                op: CompareOp::In, ..
            } => result.val,
            // `not in`, and `not`.
            Instr::Compare { .. } | Instr::Unary { .. } => {
                let negation = self.is_zero(word.val);
                self.box_bool(negation)
            }
            _ => {
                self.guard_truth(word.val, word.now != 0);
                result.val
            }
        }
    }

    fn return_from_real_frame(&mut self, src: Src, result: Val) -> Option<Then> {
        let returns = self.frame.returns.get();
        let code = self.frame.unit().code.clone();
        let has_plain_caller = match returns {
            Return::Store | Return::Delegate => true,
            Return::Entry => !code.flags.intersects(Unit::SUSPENDS),
            _ => false,
        };
        let is_function = code.flags.contains(CodeFlags::OPTIMIZED);
        if !has_plain_caller || !is_function || !self.frame.object.get().is_empty() {
            return None;
        }

        let frame = self.guard_returns()?;
        let frame_object = self.trace.load(Op::LoadObj, frame, Field::FRAME_OBJECT);
        self.expect(frame_object, &Value::EMPTY);
        self.consume_operand(src);
        self.trace
            .emit_with(Op::Discard, &[], code.body().locals.len());
        if returns == Return::Delegate {
            // `Discard` may leave numbers behind, which a finished generator can keep.
            self.set_state(frame, State::Finished);
        } else {
            let empty = self.empty();
            self.trace
                .store(Op::StoreObj, frame, Field::FRAME_FUNCTION, empty);
            self.trace
                .store_in_thread(Op::Store, Field::THREAD_TOP, frame);
        }
        self.hand_back(frame, result)
    }

    /// Guards that the real frame's caller wants what it does this time. Gives that frame.
    pub(super) fn guard_returns(&mut self) -> Option<Val> {
        self.may_specialize()?;
        let frame = self.trace.real_frame();
        let returns = self.trace.load(Op::Load8, frame, Field::FRAME_RETURNS);
        self.expect_int(returns, self.frame.returns.get() as i64);
        Some(frame)
    }

    pub(super) fn set_state(&mut self, frame: Val, state: State) {
        self.trace
            .store_int(Op::Store8, frame, Field::FRAME_STATE, state as i64);
    }

    /// Completes the instruction of the real frame's caller with `result`, and ends the trace.
    pub(super) fn hand_back(&mut self, frame: Val, result: Val) -> Option<Then> {
        let returns = self.frame.returns.get();
        let caller = self.trace.load(Op::LoadFrame, frame, Field::FRAME_PREVIOUS);
        self.trace
            .store_in_thread(Op::Store, Field::THREAD_FRAME, caller);
        if returns == Return::Entry {
            self.trace
                .store_in_thread(Op::InitObj, Field::THREAD_RETURNED, result);
            let nowhere = self.trace.address(NOWHERE.as_ptr().addr());
            self.trace.emit(Op::Jump, &[nowhere]);
            return Some(Then::Leave);
        }

        let waiting = self.trace.load(Op::LoadInt, caller, Field::FRAME_IP);
        if returns == Return::Delegate {
            let empty = self.empty();
            self.store_for_instruction(caller, waiting, Field::INSTRUCTION_ITERATOR, empty);
        }
        self.store_for_instruction(caller, waiting, Field::INSTRUCTION_RESULT, result);
        let next = self
            .trace
            .emit_by(Op::Add, waiting, size_of::<Quick>() as i64);
        self.trace.store(Op::Store, caller, Field::FRAME_IP, next);
        self.trace.emit(Op::Jump, &[next]);
        Some(Then::End)
    }

    /// Stores a value in the register of `frame` that this operand of a bytecode instruction names.
    fn store_for_instruction(&mut self, frame: Val, instruction: Val, operand: Field, value: Val) {
        let offset = self.trace.load(Op::Load32, instruction, operand);
        let register = self.trace.emit(Op::Offset, &[frame, offset]);
        self.trace
            .store(Op::StoreObj, register, Field::SOME_REGISTER, value);
    }
}
