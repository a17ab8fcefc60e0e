//! Unary and binary operators, and the functions of numbers.

use minipy_compiler::bytecode::{Instr, Src};
use minipy_vm::interp::Return;
use minipy_vm::prelude::*;
use minipy_vm::protocol::UnaryOp;
use minipy_vm::protocol::number::machine_ints;

use super::helper::helper_for;
use super::numbers::{Number, is_number};
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Cond, Op, Val};

/// A function of the C library. Its errors all show as a result that is not finite.
#[derive(Clone, Copy)]
pub(super) struct FloatFunction {
    name: &'static str,
    /// A function of one argument ignores the second.
    call: extern "C" fn(f64, f64) -> f64,
}

macro_rules! float_functions {
    ($($constant:ident = $name:ident($x:ident, $y:pat) $body:block)*) => {
        impl FloatFunction {$(
            pub const $constant: Self = {
                extern "C" fn $name($x: f64, $y: f64) -> f64 $body
                Self { name: stringify!($name), call: $name }
            };
        )*}
    };
}

float_functions! {
    POW = pow(x, y) { x.powf(y) }
    SIN = sin(x, _) { x.sin() }
    COS = cos(x, _) { x.cos() }
    EXP = exp(x, _) { x.exp() }
}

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
        if let Some(method) = protocol::leading_operator(self.thread, op, in_place, &a.now, &b.now)
        {
            let names = protocol::operator_names(op);
            return self.inline_operator(
                method,
                &[names.forward, names.reflected, names.in_place],
                [&a, &b],
                Return::Operator,
            );
        }

        let is_concatenation = op == BinaryOp::Add && a.now.exact::<Str>().is_some();
        let inline = if is_concatenation && in_place {
            // Only a step can grow a string where it is.
            Some(self.append_to_string(&a, &b)?)
        } else if is_concatenation {
            self.attempt(|this| this.concatenation(&a, &b))
        } else {
            self.attempt(|this| this.wide_arithmetic(op, &a, &b))
                .or_else(|| self.attempt(|this| this.arithmetic(op, &a, &b)))
        };
        let result = inline.or_else(|| self.general_binary(op, in_place, &[a.val, b.val]))?;
        self.finish(instr, result)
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
        if gives_bool || !is_number(a) || !is_number(b) {
            return None;
        }

        let result = match (self.number(a)?, self.number(b)?) {
            (Number::Int(a), Number::Int(b)) if op != BinaryOp::TrueDiv => {
                self.integer_arithmetic(op, a, b)?
            }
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
        Some(self.box_number(result))
    }

    fn integer_arithmetic(&mut self, op: BinaryOp, a: Traced<i64>, b: Traced<i64>) -> Option<Val> {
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
            BinaryOp::Pow if b.now == 2 => {
                self.expect_int(b.val, 2);
                (Op::IntMul, a.val)
            }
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
            BinaryOp::Pow => return self.finite_call(FloatFunction::POW, a, b),
            _ => return None,
        };
        Some(self.trace.emit(op, &[a.val, b.val]))
    }

    fn finite_call(
        &mut self,
        function: FloatFunction,
        x: Traced<f64>,
        y: Traced<f64>,
    ) -> Option<Val> {
        let FloatFunction { name, call } = function;
        let result = Traced {
            val: self.call_function(Op::CallFloat, name, call as usize, &[x.val, y.val]),
            now: call(x.now, y.now),
        };
        self.guard_between(result, f64::NEG_INFINITY, f64::INFINITY)?;
        Some(result.val)
    }

    /// `math.sin(x)` and its like.
    pub(super) fn math_function(&mut self, function: FloatFunction, x: &Traced) -> Option<Val> {
        let x = self.number(x)?;
        let x = self.convert_to_float(x);
        let result = self.finite_call(function, x, x)?;
        Some(self.box_number(result))
    }

    pub(super) fn sqrt(&mut self, x: &Traced) -> Option<Val> {
        let x = self.number(x)?;
        let x = self.convert_to_float(x);
        if x.now < 0.0 || x.now.is_nan() {
            return None;
        }
        let zero = self.trace.float(0.0);
        self.guard(Cond::FloatLe, zero, x.val);
        let root = self.trace.emit(Op::Sqrt, &[x.val]);
        Some(self.box_number(root))
    }

    /// `abs(x)`, for the sign that `x` has now. A bool, a float's zeros and NaN are left to the native.
    pub(super) fn abs(&mut self, x: &Traced) -> Option<Val> {
        if x.now.as_bool().is_some() {
            return None;
        }
        let number = self.number(x)?;
        let is_negative = match number {
            Number::Int(int) => {
                let zero = self.trace.int(0);
                self.guard_outcome(Cond::Le, zero, int.val, int.now >= 0);
                int.now < 0
            }
            Number::Float(float) if float.now > 0.0 => {
                let zero = self.trace.float(0.0);
                self.guard(Cond::FloatLt, zero, float.val);
                false
            }
            Number::Float(float) => {
                self.guard_between(float, f64::NEG_INFINITY, 0.0)?;
                true
            }
        };
        Some(if is_negative {
            self.negate(number)
        } else {
            x.val
        })
    }

    pub(super) fn divmod(&mut self, a: &Traced, b: &Traced) -> Option<Val> {
        let a = self.integer(a)?;
        let b = self.integer(b)?;
        let quotient = self.integer_arithmetic(BinaryOp::FloorDiv, a, b)?;
        let remainder = self.integer_arithmetic(BinaryOp::Mod, a, b)?;
        let parts = [self.box_number(quotient), self.box_number(remainder)];
        Some(self.tuple(&parts))
    }
}

#[inline(always)]
fn unary(thread: &mut Thread, [operand]: &[Value; 1], op: UnaryOp) -> PyResult {
    protocol::unary(thread, op, operand)
}

#[inline(always)]
fn binary(thread: &mut Thread, [a, b]: &[Value; 2], op: BinaryOp) -> PyResult {
    protocol::binary(thread, op, false, a, b)
}

#[inline(always)]
fn binary_in_place(thread: &mut Thread, [a, b]: &[Value; 2], op: BinaryOp) -> PyResult {
    protocol::binary(thread, op, true, a, b)
}
