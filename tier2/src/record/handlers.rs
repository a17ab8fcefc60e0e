//! `except` blocks.

use minipy_compiler::bytecode::{Instr, Reg, Src};
use minipy_vm::interp::{HANDLERS, exception_matches};

use super::{Recorder, Then};
use crate::ir::{Field, HANDLED_REGISTER, Op, Val};

impl Recorder<'_> {
    pub(super) fn enter_except(&mut self, instr: Instr, exception: Reg) -> Option<Then> {
        self.swap_handled(instr, exception, 1)
    }

    pub(super) fn leave_except(&mut self, instr: Instr, saved: Reg) -> Option<Then> {
        self.swap_handled(instr, saved, -1)
    }

    /// Makes the value of `handled` the frame's exception, and the one before the result.
    fn swap_handled(&mut self, instr: Instr, handled: Reg, blocks_entered: i64) -> Option<Then> {
        let handled = self.register(handled);
        let before = self.trace.emit_with(Op::LoadSlot, &[], HANDLED_REGISTER);
        self.trace
            .emit_with(Op::StoreLocal, &[handled.val], HANDLED_REGISTER);

        let (counter, count) = self.handler_count();
        let count = self.trace.emit_by(Op::Add, count, blocks_entered);
        self.trace
            .store(Op::Store, counter, Field::HANDLER_COUNT, count);
        self.finish(instr, before)
    }

    /// The address of the count of `except` blocks that are running, and that count.
    pub(super) fn handler_count(&mut self) -> (Val, Val) {
        let counter = self.trace.address(HANDLERS.as_ptr().addr());
        let count = self.trace.load(Op::LoadInt, counter, Field::HANDLER_COUNT);
        (counter, count)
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
