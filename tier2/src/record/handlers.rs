//! `except` blocks. Raising is left to tier 1, so the frame that handles an exception is a real one.

use minipy_compiler::bytecode::{Instr, Reg, Src};
use minipy_vm::interp::{HANDLERS, exception_matches};

use super::{Recorder, Then};
use crate::ir::{Field, Op};

impl Recorder<'_> {
    pub(super) fn enter_except(&mut self, instr: Instr, exception: Reg) -> Option<Then> {
        self.swap_handled(instr, exception, 1)
    }

    pub(super) fn leave_except(&mut self, instr: Instr, saved: Reg) -> Option<Then> {
        self.swap_handled(instr, saved, -1)
    }

    /// Makes the value of `handled` the frame's exception, and the one before the result.
    fn swap_handled(&mut self, instr: Instr, handled: Reg, blocks_entered: i64) -> Option<Then> {
        if self.inlined > 0 {
            return None;
        }
        let handled = self.register(handled);
        let frame = self.trace.real_frame();
        let before = self.trace.load(Op::LoadObj, frame, Field::FRAME_HANDLED);
        self.trace
            .store(Op::StoreObj, frame, Field::FRAME_HANDLED, handled.val);

        let counter = self.trace.address(HANDLERS.as_ptr().addr());
        let count = self.trace.load(Op::LoadInt, counter, Field::HANDLER_COUNT);
        let count = self.trace.emit_by(Op::Add, count, blocks_entered);
        self.trace
            .store(Op::Store, counter, Field::HANDLER_COUNT, count);
        self.finish(instr, before)
    }

    /// With the exception's shape and the classes guarded, the answer is a constant.
    pub(super) fn match_exception(&mut self, exception: Reg, expected: Src) -> Option<Then> {
        let exception = self.register(exception);
        let expected = self.read(expected);
        let is_match = exception_matches(&exception.now, &expected.now).ok()?;
        self.guard_shape(&exception)?;
        self.guard_classes(&expected)?;
        Some(Then::Branch {
            condition: self.trace.int(is_match.into()),
            jumps_if: false,
        })
    }
}
