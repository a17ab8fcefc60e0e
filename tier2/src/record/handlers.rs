//! `except` blocks. Raising is left to tier 1, so the frame that handles an exception is a real one.

use minipy_compiler::bytecode::Instr;
use minipy_vm::interp::{Frame, HANDLERS, exception_matches};
use minipy_vm::prelude::*;

use super::{Recorder, Then};
use crate::ir::{Op, Region};

impl Recorder<'_> {
    pub(super) fn handler_instruction(&mut self, instr: Instr) -> Option<Then> {
        let (handled, change) = match instr {
            Instr::EnterExcept { exception, .. } => (self.slot(exception), 1),
            Instr::LeaveExcept { saved } => (self.slot(saved), -1),
            Instr::JumpUnlessMatches {
                exception, class, ..
            } => {
                let (exception, expected) = (self.slot(exception), self.read(class));
                let is_match = exception_matches(&exception.now, &expected.now).ok()?;
                self.guard_shape(&exception)?;
                let classes = if expected.now.downcast::<Tuple>().is_some() {
                    self.tuple_items(&expected)?
                } else {
                    vec![expected]
                };
                classes.iter().for_each(|class| self.guard_identity(class));
                return Some(Then::Branch(self.trace.int(is_match.into()), false));
            }
            _ => return None,
        };
        let frame = (self.inlined == 0).then(|| self.trace.real_frame())?;
        let before = self
            .trace
            .emit(Op::LoadObj, &[frame], Frame::HANDLED_OFFSET);
        self.trace
            .emit(Op::StoreObj, &[frame, handled.val], Frame::HANDLED_OFFSET);
        let (counter, place) = (
            self.trace.int(HANDLERS.as_ptr() as i64),
            Region::Named(HANDLERS.as_ptr().addr()).at(0),
        );
        let count = self.trace.emit(Op::LoadInt, &[counter], place);
        let count = self.with_constant(Op::Add, count, change);
        self.trace.emit(Op::Store, &[counter, count], place);
        self.finish(instr, Some(before))
    }
}
