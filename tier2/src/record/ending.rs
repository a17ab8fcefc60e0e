//! Ending a trace at an instruction that has traces of its own.

use minipy_compiler::bytecode::Instr;
use minipy_vm::interp::Return;
use minipy_vm::prelude::*;

use super::{Recorder, Recording};
use crate::ir::Op;
use crate::optimize::{Prospect, ResultRegister, Sightings};

/// The instruction that a recording ends at.
pub(crate) struct End {
    pub position: usize,
    pub sightings: Sightings,
    pub prospect: Prospect,
    /// If it is the first of a frame that is to be called, that frame's code, and where its result goes.
    pub call: Option<(Ref<Unit>, ResultRegister)>,
}

impl Recorder<'_> {
    /// A trace that only goes on to the instruction which is about to run, or to a version of it.
    pub fn record_nothing(self) -> Recording {
        let end = self.end(Prospect::Context);
        self.stay(end)
    }

    pub(super) fn stay(mut self, end: Option<End>) -> Recording {
        self.trace.emit_with(Op::At, &[], self.position());
        self.jump_to_own_trace();
        Recording {
            trace: self.trace,
            kept: self.kept,
            join: None,
            end,
            length: 0,
            ends_in_native: false,
        }
    }

    /// Ends the trace, with a jump to that of the instruction which is about to run.
    pub(super) fn jump_to_own_trace(&mut self) {
        self.sync(self.position());
        let next = self.trace.address(self.position());
        self.trace.emit(Op::Jump, &[next]);
        self.rely_on_code();
    }

    /// `None` if no version is to follow.
    pub(super) fn end(&self, prospect: Prospect) -> Option<End> {
        let call = if self.is_deep_in_recursion() {
            Some((self.frame.unit().to_ref(), self.result_register()?))
        } else {
            None
        };
        Some(End {
            position: self.position(),
            sightings: self.sightings(),
            prospect,
            call,
        })
    }

    /// `None` unless the frame is a virtual one, whose result is all that its caller needs.
    fn result_register(&self) -> Option<ResultRegister> {
        let caller = self.frame.caller()?;
        let (Instr::Call { dst, .. } | Instr::CallStar { dst, .. }) = caller.instr() else {
            return None;
        };
        let result = ResultRegister {
            reg: dst,
            is_local: usize::from(dst) < caller.unit().code.body().locals.len(),
        };
        (self.inlined > 0 && self.frame.returns.get() == Return::Store).then_some(result)
    }

    fn sightings(&self) -> Sightings {
        let boxing = |register: &Slot| match register.get() {
            value if value.exact_float().is_some() => Some(Op::BoxFloat),
            value => Op::boxing_of_word(value.bits()),
        };
        let frames = self.frame.and_callers().take(self.inlined + 1);
        let mut sightings: Vec<_> = frames
            .map(|frame| frame.registers().iter().map(boxing).collect())
            .collect();
        sightings.reverse();
        Sightings(sightings)
    }
}
