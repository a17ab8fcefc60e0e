//! Arithmetic, comparison and truth.

use minipy_compiler::bytecode::{Instr, Src};
use minipy_vm::interp::{Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::protocol::UnaryOp;
use minipy_vm::protocol::number::{MAX_EXACT, machine_ints};
use minipy_vm::runtime::shapes;

use super::{Recorder, Then, Traced};
use crate::helpers::leaf;
use crate::ir::{Cond, Op, Val};

/// An unboxed number, and what it is this time.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Int(Val, i64),
    Float(Val, f64),
}

extern "C" fn power(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

/// A leaf for each operator, so that none has to be decoded.
macro_rules! per_operator {
    ($op:expr, $kind:ident, [$($name:ident)*], |$thread:ident, $known:ident, $a:ident, $b:ident| $body:expr) => {
        match $op {
            $($kind::$name => leaf!(|$thread, [$a, $b]| {
                let $known = $kind::$name;
                $body
            }),)*
        }
    };
}

impl Recorder<'_> {
    /// Unboxes an `int` that fits a word, a `bool` or a `float`.
    pub(super) fn number(&mut self, value: &Traced) -> Option<Number> {
        // The partial evaluator can index a virtual tuple only by a constant that it sees as one.
        if let Some(int) = value
            .now
            .small_int()
            .filter(|_| !self.is_general && self.trace.known(value.val).is_some())
        {
            return Some(Number::Int(self.trace.int(int), int));
        }
        let mut unbox = |op| self.trace.emit(op, &[value.val], 0);
        match (
            value.now.small_int(),
            value.now.as_bool(),
            value.now.exact_float(),
        ) {
            _ if self.is_general => None,
            (Some(int), ..) => Some(Number::Int(unbox(Op::UnboxInt), int)),
            (_, Some(bool), _) => Some(Number::Int(unbox(Op::UnboxBool), bool.into())),
            (.., float) => float.map(|float| Number::Float(unbox(Op::UnboxFloat), float)),
        }
    }

    pub(super) fn integer(&mut self, value: &Traced) -> Option<(Val, i64)> {
        value.now.small_int()?;
        if let Number::Int(val, now) = self.number(value)? {
            Some((val, now))
        } else {
            None
        }
    }

    pub(super) fn as_float(&mut self, number: Number) -> (Val, f64) {
        match number {
            Number::Int(val, now) => (self.trace.emit(Op::ToFloat, &[val], 0), now as f64),
            Number::Float(val, now) => (val, now),
        }
    }

    /// For operations whose result would change if the integer were rounded first.
    fn as_exact_float(&mut self, number: Number) -> Option<(Val, f64)> {
        if let Number::Int(val, now) = number {
            let bias = self.trace.int(MAX_EXACT);
            let biased = self.trace.emit(Op::Add, &[val, bias], 0);
            self.guard_below(biased, now + MAX_EXACT, 2 * MAX_EXACT)?;
        }
        Some(self.as_float(number))
    }

    pub(super) fn float(&mut self, float: f64) -> Val {
        self.trace.emit(Op::Float, &[], float.to_bits() as usize)
    }

    pub(super) fn guard_below(&mut self, val: Val, now: i64, limit: i64) -> Option<()> {
        let bound = (0..limit).contains(&now).then(|| self.trace.int(limit))?;
        self.guard(Cond::Below, val, bound, true);
        Some(())
    }

    /// Guards that `low < val < high`, which a NaN is not.
    pub(super) fn guard_between(
        &mut self,
        (val, now): (Val, f64),
        low: f64,
        high: f64,
    ) -> Option<()> {
        let (low, high) = (low < now && now < high).then(|| (self.float(low), self.float(high)))?;
        self.guard(Cond::FloatLt, low, val, true);
        self.guard(Cond::FloatLt, val, high, true);
        Some(())
    }

    pub(super) fn unary(&mut self, op: UnaryOp, src: Src) -> Val {
        if op == UnaryOp::Not {
            let (truth, zero) = (self.truth(src), self.trace.int(0));
            let negation = self
                .trace
                .emit(Op::Compare, &[truth, zero], Cond::Eq as usize);
            return self.trace.emit(Op::BoxBool, &[negation], 0);
        }
        let value = self.read(src);
        match (op, self.number(&value)) {
            (UnaryOp::Neg, Some(number)) => self.negate(number),
            (UnaryOp::Invert, Some(Number::Int(int, _))) => {
                let ones = self.trace.int(-1);
                self.boxed(Op::Xor, int, ones)
            }
            (UnaryOp::Neg, _) => self.call_helper(
                Op::CallQuery,
                leaf!(|thread, [a]| protocol::unary(thread, UnaryOp::Neg, a)),
                &[&value],
            ),
            (UnaryOp::Pos, _) => self.call_helper(
                Op::CallQuery,
                leaf!(|thread, [a]| protocol::unary(thread, UnaryOp::Pos, a)),
                &[&value],
            ),
            _ => self.call_helper(
                Op::CallQuery,
                leaf!(|thread, [a]| protocol::unary(thread, UnaryOp::Invert, a)),
                &[&value],
            ),
        }
    }

    pub(super) fn negate(&mut self, number: Number) -> Val {
        let (op, zero, val) = match number {
            Number::Int(val, _) => (Op::IntSub, self.trace.int(0), val),
            // Subtracting from minus zero negates both zeros too.
            Number::Float(val, _) => (Op::FloatSub, self.float(-0.0), val),
        };
        self.boxed(op, zero, val)
    }

    fn boxed(&mut self, op: Op, a: Val, b: Val) -> Val {
        let result = self.trace.emit(op, &[a, b], 0);
        self.trace.emit(
            if op.result() == crate::ir::Type::Int {
                Op::BoxInt
            } else {
                Op::BoxFloat
            },
            &[result],
            0,
        )
    }

    pub(super) fn binary(
        &mut self,
        instr: Instr,
        op: BinaryOp,
        in_place: bool,
        lhs: Src,
        rhs: Src,
    ) -> Option<Then> {
        let (a, b) = (self.read(lhs), self.read(rhs));
        if let Some(method) = protocol::leading_operator(self.thread, op, in_place, &a.now, &b.now)
        {
            return self.inline_operator(
                method,
                &protocol::operator_names(op),
                [lhs, rhs],
                Return::Operator,
            );
        } else if op == BinaryOp::Add && a.now.exact::<Str>().is_some() {
            let sum = self.attempt(|this| this.concatenation(&a, &b, in_place));
            if sum.is_some() || in_place {
                return self.finish(instr, Some(sum?));
            }
        }
        let inline = self.attempt(|this| this.wide_arithmetic(op, &a, &b));
        let result = inline.or_else(|| self.attempt(|this| this.arithmetic(op, &a, &b))).unwrap_or_else(|| {

            let (call, helper) = match in_place {
                true => (Op::CallLeaf, per_operator!(op, BinaryOp, [Add Sub Mul MatMul TrueDiv FloorDiv Mod Pow LShift RShift And Or Xor], |thread, op, a, b| protocol::binary(thread, op, true, a, b))),
                false => (Op::CallQuery, per_operator!(op, BinaryOp, [Add Sub Mul MatMul TrueDiv FloorDiv Mod Pow LShift RShift And Or Xor], |thread, op, a, b| protocol::binary(thread, op, false, a, b))),
            };
            self.call_helper(call, helper, &[&a, &b])
        });
        self.finish(instr, Some(result))
    }

    /// With both shapes known, the same method leads for as long as the class keeps these names as they are.
    pub(super) fn inline_operator(
        &mut self,
        method: Ref<Function>,
        names: &[Name],
        operands: [Src; 2],
        returns: Return,
    ) -> Option<Then> {
        let [a, b] = operands.map(|src| self.read(src));
        let is_stable = names
            .iter()
            .all(|name| plan::constant(self.thread, a.now.class(), name).is_some());
        self.guard_shape(&a)
            .and(self.guard_shape(&b))
            .filter(|()| is_stable)?;
        self.inline_method(None, method, vec![a.val, b.val], returns)
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: &Traced, b: &Traced) -> Option<Val> {
        let is_simple =
            |value: &Traced| value.now.header().is_none() || value.now.exact_float().is_some();
        let gives_bool = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
            && a.now.as_bool().and(b.now.as_bool()).is_some();
        (is_simple(a) && is_simple(b) && !gives_bool).then_some(())?;
        match (self.number(a)?, self.number(b)?) {
            (Number::Int(x, a), Number::Int(y, b)) if op != BinaryOp::TrueDiv => {
                self.integer_arithmetic(op, (x, a), (y, b))
            }
            (a @ Number::Int(..), b @ Number::Int(..)) => self
                .as_exact_float(a)
                .zip(self.as_exact_float(b))
                .and_then(|(a, b)| self.float_arithmetic(op, a, b)),
            (a, b) => {
                let (a, b) = (self.as_float(a), self.as_float(b));
                self.float_arithmetic(op, a, b)
            }
        }
    }

    fn integer_arithmetic(
        &mut self,
        op: BinaryOp,
        (x, a): (Val, i64),
        (y, b): (Val, i64),
    ) -> Option<Val> {
        machine_ints(op, a, b)?;
        let (op, y) = match op {
            BinaryOp::Add => (Op::IntAdd, y),
            BinaryOp::Sub => (Op::IntSub, y),
            BinaryOp::Mul => (Op::IntMul, y),
            BinaryOp::And => (Op::And, y),
            BinaryOp::Or => (Op::Or, y),
            BinaryOp::Xor => (Op::Xor, y),
            BinaryOp::FloorDiv | BinaryOp::Mod if b > 0 => {
                let zero = self.trace.int(0);
                self.guard(Cond::Lt, zero, y, true);
                (
                    if op == BinaryOp::Mod {
                        Op::FloorMod
                    } else {
                        Op::FloorDiv
                    },
                    y,
                )
            }
            BinaryOp::RShift => self.guard_below(y, b, 64).map(|()| (Op::ShiftRight, y))?,
            BinaryOp::LShift => {
                let one = self.guard_below(y, b, 63).map(|()| self.trace.int(1))?;
                (Op::IntMul, self.trace.emit(Op::ShiftLeft, &[one, y], 0))
            }
            BinaryOp::Pow if b == 2 => {
                self.expect_int(y, 2);
                (Op::IntMul, x)
            }
            _ => return None,
        };
        Some(self.boxed(op, x, y))
    }

    fn float_arithmetic(
        &mut self,
        op: BinaryOp,
        (x, a): (Val, f64),
        (y, b): (Val, f64),
    ) -> Option<Val> {
        let op = match op {
            BinaryOp::Add => Op::FloatAdd,
            BinaryOp::Sub => Op::FloatSub,
            BinaryOp::Mul => Op::FloatMul,
            BinaryOp::TrueDiv if b != 0.0 => {
                let zero = self.float(0.0);
                self.guard(Cond::FloatEq, y, zero, false);
                Op::FloatDiv
            }
            // Every error of `**` shows as a result that is not finite.
            BinaryOp::Pow => return self.finite_call(power, [x, y], power(a, b)),
            _ => return None,
        };
        Some(self.boxed(op, x, y))
    }

    pub(super) fn finite_call(
        &mut self,
        function: extern "C" fn(f64, f64) -> f64,
        args: [Val; 2],
        now: f64,
    ) -> Option<Val> {
        let result = self.trace.emit(Op::CallFloat, &args, function as usize);
        self.guard_between((result, now), f64::NEG_INFINITY, f64::INFINITY)?;
        Some(self.trace.emit(Op::BoxFloat, &[result], 0))
    }

    /// 1 or 0, for identity and for numbers.
    pub(super) fn plain_comparison(
        &mut self,
        op: CompareOp,
        a: &Traced,
        b: &Traced,
    ) -> Option<Val> {
        let is_number = |value: &Traced| {
            value.now.small_int().is_some()
                || value.now.as_bool().is_some()
                || value.now.exact_float().is_some()
        };
        let (x, y, [eq, lt, le]) = match op {
            CompareOp::Is | CompareOp::IsNot => (a.val, b.val, [Cond::Eq; 3]),
            CompareOp::Eq | CompareOp::Ne
                if [a, b]
                    .iter()
                    .all(|value| plan::equals_by_identity(self.thread, &value.now)) =>
            {
                self.guard_shape(a)
                    .and(self.guard_shape(b))
                    .map(|()| (a.val, b.val, [Cond::Eq; 3]))?
            }
            CompareOp::In | CompareOp::NotIn => {
                let is_in = self.attempt(|this| this.character_in(a, b));
                (
                    is_in.or_else(|| self.attempt(|this| this.string_in(a, b)))?,
                    self.trace.int(1),
                    [Cond::Eq; 3],
                )
            }
            _ if let Some((x, y)) = self.comparable_strings(op, a, b) => {
                (x, y, [Cond::Eq, Cond::Lt, Cond::Le])
            }
            // Nothing built in but itself is equal to `None`.
            CompareOp::Eq | CompareOp::Ne
                if b.now.is_none() && a.now.shape_id() < shapes::FIRST_UNFIXED =>
            {
                self.guard_shape(a)
                    .and(self.guard_shape(b))
                    .map(|()| (a.val, b.val, [Cond::Eq; 3]))?
            }
            _ if !is_number(a) || !is_number(b) => return None,
            _ => match (self.number(a)?, self.number(b)?) {
                (Number::Int(x, _), Number::Int(y, _)) => (x, y, [Cond::Eq, Cond::Lt, Cond::Le]),
                (a, b) => (
                    self.as_exact_float(a)?.0,
                    self.as_exact_float(b)?.0,
                    [Cond::FloatEq, Cond::FloatLt, Cond::FloatLe],
                ),
            },
        };
        let (cond, args) = match op {
            CompareOp::Lt => (lt, [x, y]),
            CompareOp::Le => (le, [x, y]),
            CompareOp::Gt => (lt, [y, x]),
            CompareOp::Ge => (le, [y, x]),
            _ => (eq, [x, y]),
        };
        let result = self.trace.emit(Op::Compare, &args, cond as usize);
        let zero = self.trace.int(0);
        Some(
            if matches!(op, CompareOp::Ne | CompareOp::IsNot | CompareOp::NotIn) {
                self.trace
                    .emit(Op::Compare, &[result, zero], Cond::Eq as usize)
            } else {
                result
            },
        )
    }

    pub(super) fn compare_value(&mut self, op: CompareOp, lhs: Src, rhs: Src) -> Val {
        let (a, b) = (self.read(lhs), self.read(rhs));
        match self.plain_comparison(op, &a, &b) {
            Some(truth) => self.trace.emit(Op::BoxBool, &[truth], 0),
            None => self.call_helper(Op::CallQuery, per_operator!(op, CompareOp, [Lt Le Eq Ne Gt Ge Is IsNot In NotIn], |thread, op, a, b| protocol::compare(thread, op, a, b)), &[&a, &b]),
        }
    }

    pub(super) fn compare_truth(&mut self, op: CompareOp, lhs: Src, rhs: Src) -> Val {
        let (a, b) = (self.read(lhs), self.read(rhs));
        self.plain_comparison(op, &a, &b).unwrap_or_else(|| {
            let helper = per_operator!(op, CompareOp, [Lt Le Eq Ne Gt Ge Is IsNot In NotIn], |thread, op, a, b| protocol::holds(thread, op, a, b).map(Value::from));
            let truth = self.call_helper(Op::CallQuery, helper, &[&a, &b]);
            self.trace.emit(Op::UnboxBool, &[truth], 0)
        })
    }

    /// A word that is zero if the value is false.
    pub(super) fn truth(&mut self, src: Src) -> Val {
        let value = self.read(src);
        self.plain_truth(&value).unwrap_or_else(|| {
            let truth = self.call_helper(
                Op::CallQuery,
                leaf!(|thread, [a]| protocol::truth(thread, a).map(Value::from)),
                &[&value],
            );
            self.trace.emit(Op::UnboxBool, &[truth], 0)
        })
    }

    pub(super) fn plain_truth(&mut self, value: &Traced) -> Option<Val> {
        if let Some(Number::Int(int, _)) = self.number(value) {
            return Some(int);
        }
        let lacks = |name| {
            matches!(
                plan::constant(self.thread, value.now.class(), name),
                Some(None)
            )
        };
        if value.now.is_none() || lacks(intern!("__bool__")) && lacks(intern!("__len__")) {
            return self
                .guard_shape(value)
                .map(|()| self.trace.int((!value.now.is_none()).into()));
        }
        self.length(value)
    }
}
