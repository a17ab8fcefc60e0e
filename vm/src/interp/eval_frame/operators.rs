//! Arithmetic, comparison and truth.

use minipy_compiler::bytecode::Instr;

use super::operand::Operands;
use super::{Cursor, Fast, Leave, or_step};
use crate::heap::word;
use crate::interp::Return;
use crate::interp::execute::concatenate;
use crate::interp::quick::NEGATED;
use crate::prelude::*;
use crate::protocol::Turn;
use crate::protocol::number::double_word;

impl Cursor {
    #[inline(always)]
    fn branch_on(&mut self, holds: bool) -> Fast {
        self.branch(holds != (self.quick().flags.get() == NEGATED))
    }

    #[inline(always)]
    pub(super) fn jump_if(&mut self, thread: &mut Thread, [_, test, _]: Operands) -> Fast {
        let value = self.peek(test);
        if value.is(&Value::TRUE) {
            self.branch_on(true)
        } else if value.is(&Value::FALSE) || value.is_none() {
            self.branch_on(false)
        } else if let Some(int) = value.small_int() {
            self.branch_on(int != 0)
        } else {
            self.aside(thread, Self::jump_if_object)
        }
    }

    #[inline(always)]
    fn jump_if_object(&mut self, thread: &mut Thread) -> Fast {
        let test = self.quick().b;
        let truth = match protocol::plain_truth(thread, &self.peek(test)) {
            Some(truth) => truth,
            None => self.calling(protocol::truth, thread, Value::clone(&self.peek(test)))?,
        };
        self.consume(test);
        self.branch_on(truth)
    }

    /// The Python method that the comparison starts with, if there is one.
    #[inline(always)]
    fn comparison_method(&self, thread: &Thread, op: CompareOp) -> Option<Ref<Function>> {
        protocol::leading_comparison(
            thread,
            op,
            &self.peek(self.quick().b),
            &self.peek(self.quick().c),
        )
    }

    /// The operands stay where they are, in case the method declines.
    #[inline(always)]
    fn enter_operator(
        &mut self,
        thread: &mut Thread,
        method: Ref<Function>,
        returns: Return,
    ) -> Fast {
        self.check_room(thread, &method, 2)?;
        let quick = self.quick();
        let turn = returns.turn().unwrap_or(Turn::Forward);
        let operands = turn.arguments([quick.b, quick.c]);
        let args = operands.map(|operand| Value::clone(&self.peek(operand)));
        self.frame.ip.set(self.ip);
        self.enter_with(thread, method, args, returns)
    }

    #[inline(always)]
    pub(super) fn compare(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let &Instr::Compare { op, .. } = quick.instr() else {
            return Err(Leave::Step);
        };
        if let Some(answer) = protocol::plainly_holds(op, &self.peek(quick.b), &self.peek(quick.c))
        {
            self.consume(quick.b);
            self.consume(quick.c);
            return self.finish(answer.into());
        }
        if let Some(method) = self.comparison_method(thread, op) {
            return self.enter_operator(thread, method, Return::Comparison);
        }
        self.call_out(thread, |thread, a, b| protocol::compare(thread, op, a, b))
    }

    #[inline(always)]
    pub(super) fn jump_if_in(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let item = self.fetch(quick.b);
        let is_in = self.calling(
            |thread, container| protocol::contains(thread, container, &item),
            thread,
            self.fetch(quick.c),
        )?;
        self.branch_on(is_in)
    }

    #[inline(always)]
    fn jump_if_holds(&mut self, thread: &mut Thread, jumps_on: CompareOp) -> Fast {
        let quick = self.quick();
        // What is plainly ordered is totally ordered, so the opposite comparison serves.
        if let Some(holds) =
            protocol::plainly_holds(jumps_on, &self.peek(quick.b), &self.peek(quick.c))
        {
            self.consume(quick.b);
            self.consume(quick.c);
            return self.branch(holds);
        }
        let &Instr::JumpIfCompare { op, when, .. } = quick.instr() else {
            return Err(Leave::Step);
        };
        if let Some(method) = self.comparison_method(thread, op) {
            return self.enter_operator(thread, method, Return::Comparison);
        }
        self.frame.ip.set(self.ip);
        let holds = protocol::holds(thread, op, &self.fetch(quick.b), &self.fetch(quick.c))
            .map_err(Leave::raise)?;
        self.branch(holds == when)
    }

    #[inline(always)]
    pub(super) fn negate(&mut self) -> Fast {
        let operand = self.peek(self.quick().b);
        if let Some(int) = operand.small_int() {
            return self.finish((-int).into());
        }
        let float = or_step(word::untag_double(operand.bits()))?;
        self.finish((-float).into())
    }

    /// `op` is the instruction's, or its opposite if it jumps on failure. No NaN is a single word.
    #[inline(always)]
    pub(super) fn jump_if_ordered(
        &mut self,
        thread: &mut Thread,
        op: CompareOp,
        [_, lhs, rhs]: Operands,
    ) -> Fast {
        let a = self.peek(lhs).bits();
        let b = self.peek(rhs).bits();
        if a & b & word::INT_TAG != 0 {
            self.branch(protocol::relates(op, a as i64, b as i64))
        } else if let (Some(a), Some(b)) = (word::untag_double(a), word::untag_double(b)) {
            self.branch(protocol::relates(op, a, b))
        } else {
            self.aside(thread, move |at, thread| at.jump_if_holds(thread, op))
        }
    }

    #[inline(always)]
    pub(super) fn jump_if_is(&mut self, [_, lhs, rhs]: Operands) -> Fast {
        let is_same = self.peek(lhs).is(&self.peek(rhs));
        let has_destroyed = self.consume_noting_death(lhs) | self.consume_noting_death(rhs);
        self.branch_on(is_same)?;
        Self::poll_if(has_destroyed)
    }

    #[inline(always)]
    pub(super) fn arithmetic(
        &mut self,
        thread: &mut Thread,
        op: BinaryOp,
        [dst, lhs, rhs]: Operands,
    ) -> Fast {
        match protocol::inline_arithmetic(op, &self.peek(lhs), &self.peek(rhs)) {
            Some(result) => self.finish_in(dst, result),
            None => {
                std::hint::cold_path();
                self.aside(thread, Self::other_arithmetic)
            }
        }
    }

    #[inline(always)]
    pub(super) fn not(&mut self, thread: &Thread) -> Fast {
        let truth = or_step(protocol::plain_truth(thread, &self.peek(self.quick().b)))?;
        let quick = self.quick();
        self.finish_from(quick.a.into(), quick.b.into(), (!truth).into())
    }

    #[inline(always)]
    fn other_arithmetic(&mut self, thread: &mut Thread) -> Fast {
        let &Instr::Binary {
            op,
            in_place,
            dst,
            lhs,
            rhs,
        } = self.quick().instr()
        else {
            return Err(Leave::Step);
        };
        let quick = self.quick();
        let a = self.peek(quick.b);
        let b = self.peek(quick.c);
        self.frame.ip.set(self.ip);
        if op == BinaryOp::Add && a.is_exactly::<Str>() && b.is_exactly::<Str>() {
            let sum = concatenate(self.frame, dst, [lhs, rhs]);
            return self.finish(sum.map_err(Leave::raise)?);
        }
        if let Some((method, turn)) = protocol::leading_operator(thread, op, in_place, &a, &b) {
            return self.enter_operator(thread, method, turn.into());
        }
        if let (Some(a), Some(b)) = (double_word(&a), double_word(&b)) {
            let words = if (a | b) >> 64 == 0 { 1 } else { 2 };
            quick.flags.update(|width| width.max(words));
        }
        self.call_out(thread, |thread, a, b| {
            protocol::binary(thread, op, in_place, a, b)
        })
    }
}
