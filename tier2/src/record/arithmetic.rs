//! Unary and binary operators.

use minipy_compiler::bytecode::{Instr, Operand, Src};
use minipy_vm::interp::Return;
use minipy_vm::prelude::*;
use minipy_vm::protocol::UnaryOp;
use minipy_vm::protocol::number::machine_ints;
use minipy_vm::runtime::shapes;

use super::helper::{decline, helper_for};
use super::math::FloatFunction;
use super::numbers::{Number, is_number};
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Cond, Op, Val};

impl Recorder<'_> {
    pub(super) fn unary(&mut self, instr: Instr, op: UnaryOp, src: Src) -> Option<Then> {
        let operand = self.read(src);
        let Some(name) = protocol::unary_name(op) else {
            return self.logical_not(instr, &operand);
        };
        if protocol::python_method(self.thread, &operand.now, name).is_some() {
            return self.inline_special(Some(instr), name, &[&operand], Return::Store);
        }

        let result = match (op, self.number(&operand)) {
            (UnaryOp::Neg, Some(number)) => self.negate(number),
            // With a bool this warns, and so ends up as a step.
            (UnaryOp::Invert, Some(Number::Int(int))) => {
                let inverted = self.trace.emit_by(Op::Xor, int.val, -1);
                self.box_number(inverted)
            }
            _ => {
                let helper = helper_for!(op, unary, UnaryOp::{Neg, Pos, Invert})?;
                self.query(helper, &[operand.val])
            }
        };
        self.finish(instr, result)
    }

    fn negate(&mut self, number: Number) -> Val {
        let negated = match number {
            Number::Int(int) => {
                let zero = self.trace.int(0);
                self.trace.emit(Op::IntSub, &[zero, int.val])
            }
            Number::Float(float) => self.trace.emit(Op::FloatNeg, &[float.val]),
        };
        self.box_number(negated)
    }

    pub(super) fn binary(
        &mut self,
        instr: Instr,
        op: BinaryOp,
        in_place: bool,
        lhs: Src,
        rhs: Src,
    ) -> Option<Then> {
        let a = self.read(lhs);
        let b = self.read(rhs);
        if let Some((method, turn)) =
            protocol::leading_operator(self.thread, op, in_place, &a.now, &b.now)
        {
            let names = protocol::operator_names(op);
            return self.inline_operator(
                method,
                &[names.forward, names.reflected, names.in_place],
                turn.arguments([&a, &b]),
                turn.into(),
            );
        }

        let is_concatenation = op == BinaryOp::Add && a.now.exact::<Str>().is_some();
        let is_reassigned =
            matches!(instr, Instr::Binary { dst, .. } if lhs.operand() == Operand::Read(dst));
        let inline = if is_concatenation && (in_place || is_reassigned) {
            // Only a step can grow a string where it is.
            Some(self.append_to_string(&a, &b)?)
        } else if is_concatenation {
            self.attempt(|this| this.concatenation(&a, &b))
        } else {
            self.attempt(|this| this.wide_arithmetic(op, &a, &b))
                .or_else(|| self.attempt(|this| this.arithmetic(op, &a, &b)))
        };
        let result = inline
            .or_else(|| self.long_arithmetic(op, &a, &b))
            .or_else(|| self.general_binary(op, in_place, &[a.val, b.val]))?;
        self.finish(instr, result)
    }

    /// An operator on integers of any size. Its helper declines anything else, and so needs no guards.
    fn long_arithmetic(&mut self, op: BinaryOp, a: &Traced, b: &Traced) -> Option<Val> {
        self.may_specialize()?;
        if a.now.shape_id() != shapes::INT || b.now.shape_id() != shapes::INT {
            return None;
        }
        let helper = helper_for!(op, between_ints, BinaryOp::{
            Add, Sub, Mul, FloorDiv, Mod, LShift, RShift, And, Or, Xor
        })?;
        Some(self.query(helper, &[a.val, b.val]))
    }

    fn general_binary(&mut self, op: BinaryOp, in_place: bool, operands: &[Val]) -> Option<Val> {
        macro_rules! for_operator {
            ($body:ident) => {
                helper_for!(op, $body, BinaryOp::{
                    Add, Sub, Mul, MatMul, TrueDiv, FloorDiv, Mod, Pow, LShift, RShift, And, Or, Xor
                })
            };
        }
        Some(if in_place {
            self.mutate(for_operator!(binary_in_place)?, operands)
        } else {
            self.query(for_operator!(binary)?, operands)
        })
    }

    /// An operator on numbers that fit a word or a double.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: &Traced, b: &Traced) -> Option<Val> {
        let is_bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let gives_bool = is_bitwise && a.now.as_bool().is_some() && b.now.as_bool().is_some();
        if !is_number(a) || !is_number(b) {
            return None;
        }

        let result = match (self.number(a)?, self.number(b)?) {
            (Number::Int(a), Number::Int(b)) if op != BinaryOp::TrueDiv => {
                self.integer_arithmetic(op, a, b)?
            }
            _ if op == BinaryOp::Pow => self.float_power(a, b)?,
            // Python rounds the quotient of two integers once, and so cannot round them first.
            (a @ Number::Int(_), b @ Number::Int(_)) => {
                let a = self.convert_exactly(a)?;
                let b = self.convert_exactly(b)?;
                self.float_arithmetic(op, a, b)?
            }
            (a, b) => {
                let a = self.convert_to_float(a);
                let b = self.convert_to_float(b);
                self.float_arithmetic(op, a, b)?
            }
        };
        if gives_bool {
            return Some(self.box_bool(result));
        }
        Some(self.box_number(result))
    }

    pub(super) fn integer_arithmetic(
        &mut self,
        op: BinaryOp,
        a: Traced<i64>,
        b: Traced<i64>,
    ) -> Option<Val> {
        // What overflows this time would only ever exit.
        machine_ints(op, a.now, b.now)?;

        let (op, right) = match op {
            BinaryOp::Add => (Op::IntAdd, b.val),
            BinaryOp::Sub => (Op::IntSub, b.val),
            BinaryOp::Mul => (Op::IntMul, b.val),
            BinaryOp::And => (Op::And, b.val),
            BinaryOp::Or => (Op::Or, b.val),
            BinaryOp::Xor => (Op::Xor, b.val),
            BinaryOp::FloorDiv => (Op::FloorDiv, self.guard_positive(b)?),
            BinaryOp::Mod => (Op::FloorMod, self.guard_positive(b)?),
            BinaryOp::RShift => {
                self.guard_below(b, i64::BITS.into())?;
                (Op::ShiftRight, b.val)
            }
            // A multiplication notices overflow, and a shift does not.
            BinaryOp::LShift => {
                self.guard_below(b, (i64::BITS - 1).into())?;
                let one = self.trace.int(1);
                (Op::IntMul, self.trace.emit(Op::ShiftLeft, &[one, b.val]))
            }
            BinaryOp::Pow if a.now == 2 && b.now > 2 => {
                self.expect_int(a.val, 2);
                self.guard_below(b, (i64::BITS - 1).into())?;
                let one = self.trace.int(1);
                return Some(self.trace.emit(Op::ShiftLeft, &[one, b.val]));
            }
            BinaryOp::Pow => return self.integer_power(a, b),
            _ => return None,
        };
        Some(self.trace.emit(op, &[a.val, right]))
    }

    fn guard_positive(&mut self, int: Traced<i64>) -> Option<Val> {
        if int.now <= 0 {
            return None;
        }
        let zero = self.trace.int(0);
        self.guard(Cond::Lt, zero, int.val);
        Some(int.val)
    }

    fn float_arithmetic(&mut self, op: BinaryOp, a: Traced<f64>, b: Traced<f64>) -> Option<Val> {
        let op = match op {
            BinaryOp::Add => Op::FloatAdd,
            BinaryOp::Sub => Op::FloatSub,
            BinaryOp::Mul => Op::FloatMul,
            BinaryOp::TrueDiv if b.now != 0.0 => {
                let zero = self.trace.float(0.0);
                self.guard_not(Cond::FloatEq, b.val, zero);
                Op::FloatDiv
            }
            BinaryOp::FloorDiv => return self.finite_call(FloatFunction::FLOOR_DIV, a, b),
            BinaryOp::Mod => return self.finite_call(FloatFunction::MOD, a, b),
            _ => return None,
        };
        Some(self.trace.emit(op, &[a.val, b.val]))
    }
}

#[inline(always)]
fn unary(thread: &mut Thread, [operand]: &[Value; 1], op: UnaryOp) -> PyResult {
    protocol::unary(thread, op, operand)
}

#[inline(always)]
fn between_ints(thread: &mut Thread, [a, b]: &[Value; 2], op: BinaryOp) -> PyResult {
    protocol::number::between_ints(thread, op, a, b)?.map_or_else(|| decline(thread), Ok)
}

#[inline(always)]
fn binary(thread: &mut Thread, [a, b]: &[Value; 2], op: BinaryOp) -> PyResult {
    protocol::binary(thread, op, false, a, b)
}

#[inline(always)]
fn binary_in_place(thread: &mut Thread, [a, b]: &[Value; 2], op: BinaryOp) -> PyResult {
    protocol::binary(thread, op, true, a, b)
}
