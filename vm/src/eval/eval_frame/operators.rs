//! Arithmetic, comparison and truth.

use minipy_compiler::bytecode::Instr;

use super::{Cursor, Fast, Leave};
use crate::eval::Return;
use crate::eval::quick::{EQUAL, GREATER, LESS};
use crate::object::shapes;
use crate::prelude::*;
use crate::word;

#[inline(never)]
fn holds(thread: &mut Thread, op: CompareOp, a: Value, b: Value) -> PyResult<bool> {
    ops::holds(thread, op, &a, &b)
}

#[inline(never)]
fn compare(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    ops::plainly_holds(op, a, b).map_or_else(|| ops::compare(thread, op, a, b), |answer| Ok(answer.into()))
}

impl Cursor {
    #[inline(always)]
    pub(super) fn jump_if(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let truth = match ops::plain_truth(thread, &self.peek(quick.b)) {
            Some(truth) => truth,
            None => self.calling(ops::truth, thread, Value::clone(&self.peek(quick.b)))?,
        };
        self.consume(quick.b);
        self.branch(u8::from(truth) == quick.flags.get())
    }

    /// Whether an operator on this operand is sure not to start with a Python method.
    #[inline(always)]
    pub(super) fn is_core(&self, operand: u32) -> bool {
        self.peek(operand).shape_id() < shapes::FIRST_UNFIXED
    }

    #[inline(always)]
    pub(super) fn compare(&mut self, thread: &mut Thread) -> Fast {
        // SAFETY: it points into the code of this frame's unit.
        let (Instr::Compare { op, .. }, true) = (unsafe { &*self.quick().instr }, self.is_core(self.quick().b)) else {
            return Err(Leave::Step);
        };
        self.call_out(thread, |thread, a, b| compare(thread, *op, a, b))
    }

    #[inline(always)]
    pub(super) fn jump_if_in(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let item = self.fetch(quick.b);
        let is_in =
            self.calling(|thread, container| ops::contains(thread, container, &item), thread, self.fetch(quick.c))?;
        self.branch(quick.flags.get() & if is_in { EQUAL } else { LESS } != 0)
    }

    #[inline(always)]
    pub(super) fn jump_if_holds(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        // SAFETY: it points into the code of this frame's unit.
        let (&Instr::JumpIfCompare { op, when, .. }, true) = (unsafe { &*quick.instr }, self.is_core(quick.b)) else {
            return Err(Leave::Step);
        };
        self.frame.ip.set(self.ip);
        let holds = holds(thread, op, self.fetch(quick.b), self.fetch(quick.c)).map_err(Leave::Raise)?;
        self.branch(holds == when)
    }

    #[inline(always)]
    pub(super) fn negate(&mut self) -> Fast {
        let operand = self.peek(self.quick().b);
        let float = || word::untag_double(operand.bits()).map(|float| Value::from(-float));
        self.finish(operand.small_int().map(|int| Value::from(-int)).or_else(float).ok_or(Leave::Step)?)
    }

    #[inline(always)]
    pub(super) fn jump_if_ordered(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let (lhs, rhs) = (self.peek(quick.b), self.peek(quick.c));
        let outcome = |less: bool, greater: bool| {
            if less {
                LESS
            } else if greater {
                GREATER
            } else {
                EQUAL
            }
        };
        let outcome = match (lhs.bits() & rhs.bits() & 1, lhs.bits() as i64, rhs.bits() as i64) {
            (1, a, b) => outcome(a < b, a > b),
            _ if let Some((a, b)) = ops::inline_floats(&lhs, &rhs) => outcome(a < b, a > b),
            _ => return self.jump_if_holds(thread),
        };
        self.branch(quick.flags.get() & outcome != 0)
    }

    #[inline(always)]
    pub(super) fn jump_if_is(&mut self) -> Fast {
        let quick = self.quick();
        let outcome = if self.peek(quick.b).is(&self.peek(quick.c)) { EQUAL } else { LESS };
        self.consume(quick.b);
        self.consume(quick.c);
        self.branch(quick.flags.get() & outcome != 0)
    }

    #[inline(always)]
    pub(super) fn arithmetic(&mut self, thread: &mut Thread, op: BinaryOp) -> Fast {
        let quick = self.quick();
        match ops::inline_arithmetic(op, &self.peek(quick.b), &self.peek(quick.c)) {
            Some(result) => self.finish(result),
            None => {
                self.frame.ip.set(self.ip);
                *self = self.other_arithmetic(thread)?;
                Ok(())
            }
        }
    }

    #[inline(always)]
    pub(super) fn not(&mut self, thread: &Thread) -> Fast {
        let truth = ops::plain_truth(thread, &self.peek(self.quick().b)).ok_or(Leave::Step)?;
        self.consume(self.quick().b);
        self.finish((!truth).into())
    }

    #[inline(never)]
    pub(super) fn other_arithmetic(mut self, thread: &mut Thread) -> Result<Self, Leave> {
        let Instr::Binary { op, in_place, dst, lhs, rhs } = *self.frame.instr_in_place() else {
            return Err(Leave::Step);
        };
        let (quick, a, b) = (self.quick(), self.peek(self.quick().b), self.peek(self.quick().c));
        if let Some(joined) = crate::eval::execute::concatenate(self.frame, op, dst, lhs, rhs) {
            self.finish(joined)?;
        } else if let Some(method) = ops::leading_operator(thread, op, in_place, &a, &b) {
            Self::check_room(thread, self.frame, &method, 2)?;
            self.enter(thread, method, [Value::clone(&a), Value::clone(&b)], 0, 0, Return::Operator)?;
        } else {
            if let Some((a, b)) = ops::number::double_word(&a).zip(ops::number::double_word(&b)) {
                quick.flags.update(|width| width.max(1 + u8::from((a | b) >> 64 != 0)));
            }
            self.call_out(thread, |thread, a, b| ops::binary(thread, op, in_place, a, b))?;
        }
        Ok(self)
    }
}
