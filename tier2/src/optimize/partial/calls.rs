//! Calling a version, where recursion keeps a callee from being inlined.
//!
//! The callers are not written out. They wait on the [`pending`](crate::pending) stack as an exit, with
//! its values, and the callee starts in a context of one virtual frame that has no position. Such a
//! *called* trace knows nothing of the real frame. It cannot write its own frames out, and *gives up*
//! instead: an exit, like any other, first restores all that are waiting.
//!
//! Nor does it check the depth of its frames. It is passed an *allowance* of frames that would surely
//! fit, both on the frame stack and under the recursion limit.

use minipy_compiler::bytecode::Reg;
use minipy_vm::interp::{Frame, Quick};

use super::context::Sightings;
use super::versions::{Destination, Options};
use super::{Evaluator, Knowledge, VirtualFrame};
use crate::ir::{ALLOWANCE_REGISTER, Call, Cond, Field, Ins, Op, Type, Val};
use crate::params::{MAX_INLINED_FRAMES, MAX_INLINED_REGISTERS};
use crate::pending::MAX_PENDING_CALLS;

/// No inlined frame has more bytes than two to this power.
const FRAME_SIZE_BITS: u32 = Frame::register_offset(MAX_INLINED_REGISTERS).ilog2() + 1;

/// The caller's register for the result of a call.
#[derive(Clone, Copy)]
pub struct ResultRegister {
    pub reg: Reg,
    pub is_local: bool,
}

impl Evaluator<'_> {
    pub(super) fn is_called(&self) -> bool {
        self.frames
            .first()
            .is_some_and(|base| base.call.is_native())
    }

    /// The options for calling the innermost frame, which has just been entered. Gives its allowance too.
    pub(super) fn options_for_call<'d>(
        &mut self,
        destination: &'d Destination,
    ) -> (Options<'d>, Val) {
        let allowance = self.allowance_of_callee();
        let number = self.invent(Knowledge::Dynamic(allowance));
        let boxed = self.invent(Knowledge::Boxed(Op::BoxInt, number));

        // The callers may refer to any object among its arguments.
        let callee = self.frames.last().expect("it has just been entered");
        let mut alone = VirtualFrame {
            call: Call {
                position: 0,
                ..callee.call
            },
            function: callee.function,
            registers: callee.registers.clone(),
        };
        for held in alone.registers.values().chain([&alone.function]) {
            if self.virtual_object(held.value).is_some() {
                self.reify(held.value);
            }
        }
        alone
            .registers
            .insert(ALLOWANCE_REGISTER, self.holding(boxed));

        let seen = destination.sightings.0.last().cloned().unwrap_or_default();
        let frames = std::mem::replace(&mut self.frames, vec![alone]);
        let registers = std::mem::take(&mut self.registers);
        let options = self.options(destination, &Sightings(vec![Vec::new(), seen]));
        self.frames = frames;
        self.registers = registers;
        (options, allowance)
    }

    fn allowance_of_callee(&mut self) -> Val {
        let own = match self.frames[0].registers.get(&ALLOWANCE_REGISTER) {
            Some(held) => self.number_in(held.value, Op::BoxInt),
            None => self.first_allowance(),
        };
        let waiting = self.emit_constant(Type::Int, self.frames.len() - 1);
        self.emit(Ins::new(Op::Sub, &[own, waiting]))
    }

    /// It leaves room for those that the innermost callee may inline.
    fn first_allowance(&mut self) -> Val {
        let thread = self.thread();
        let frame = self.real_frame();
        let depth = self.load(Op::Load32, frame, Field::FRAME_DEPTH);
        let deepest = self.load(Op::LoadInt, thread, Field::THREAD_RECURSION_LIMIT);
        let by_depth = self.emit(Ins::new(Op::Sub, &[deepest, depth]));

        let top = self.load(Op::LoadInt, thread, Field::THREAD_TOP);
        let limit = self.load(Op::LoadInt, thread, Field::THREAD_LIMIT);
        let room = self.emit(Ins::new(Op::Sub, &[limit, top]));
        let by_room = self.with_constant(Op::ShiftRight, room, FRAME_SIZE_BITS as usize);

        let least = self.emit(Ins::new(Op::Min, &[by_depth, by_room]));
        let least = self.with_constant(Op::Min, least, MAX_PENDING_CALLS);
        self.with_constant(Op::Sub, least, MAX_INLINED_FRAMES + 2)
    }

    /// Tells whether it has ended the trace, by calling a version and leaving with the result.
    pub(super) fn try_to_call(
        &mut self,
        destination: &Destination,
        result: ResultRegister,
    ) -> bool {
        let (Options { best, wanted }, allowance) = self.options_for_call(destination);
        if wanted.is_some() {
            // Much code is compiled again for calls, and not all of it can stay in them.
            self.count_down(destination, 1);
        }
        let Some((version, mut plan)) = best else {
            return false;
        };

        let zero = self.emit_constant(Type::Int, 0i64);
        self.guard(Cond::Le, zero, allowance);
        plan.shares_floats = true;
        let arguments = self.conform(&plan);

        let callee = self.frames.pop().expect("it has just been entered");
        self.move_to(callee.call.position);
        let returned = self.emit(Ins::with(Op::Call, &arguments, version.entry));
        let returned = self.invent(Knowledge::Dynamic(returned));
        self.set_register(result.reg, Some(returned), result.is_local);

        // The caller has not been recorded any further. It goes on in a side trace.
        self.move_to(callee.call.position + size_of::<Quick>());
        self.emit(Ins::new(Op::Leave, &[]));
        true
    }
}
