//! Comparison and truth. A *truth* here is a word that is zero for false.

use minipy_compiler::bytecode::{Instr, Src};
use minipy_vm::interp::{Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::helper::{helper, helper_for};
use super::numbers::{Number, is_number};
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Cond, Op, Type, Val};

/// Longer tuples are compared by a call.
const MAX_COMPARED_ITEMS: usize = 4;

impl Recorder<'_> {
    /// `Compare` or `JumpIfCompare`.
    pub(super) fn comparison(
        &mut self,
        instr: Instr,
        op: CompareOp,
        lhs: Src,
        rhs: Src,
    ) -> Option<Then> {
        let a = self.read(lhs);
        let b = self.read(rhs);
        let contains = intern!("__contains__");
        if matches!(op, CompareOp::In | CompareOp::NotIn)
            && protocol::python_method(self.thread, &b.now, contains).is_some()
        {
            return self.inline_special(Some(instr), contains, &[&b, &a], Return::Truth);
        }
        if let Some(method) = protocol::leading_comparison(self.thread, op, &a.now, &b.now) {
            let names = [op, protocol::reflection(op)].map(protocol::comparison_name);
            return self.inline_operator(method, &names, [&a, &b], Return::Comparison);
        }

        if let Instr::JumpIfCompare { when, .. } = instr {
            return Some(Then::Branch {
                condition: self.comparison_truth(op, &a, &b)?,
                jumps_if: when,
            });
        }
        let result = self.comparison_value(op, &a, &b)?;
        self.finish(instr, result)
    }

    fn comparison_value(&mut self, op: CompareOp, a: &Traced, b: &Traced) -> Option<Val> {
        if let Some(truth) = self.plain_comparison(op, a, b) {
            return Some(self.box_bool(truth));
        }
        let helper = helper_for!(op, compare, CompareOp::{Lt, Le, Eq, Ne, Gt, Ge, In, NotIn})?;
        Some(self.query(helper, &[a.val, b.val]))
    }

    fn comparison_truth(&mut self, op: CompareOp, a: &Traced, b: &Traced) -> Option<Val> {
        if let Some(truth) = self.plain_comparison(op, a, b) {
            return Some(truth);
        }
        let helper = helper_for!(op, holds, CompareOp::{Lt, Le, Eq, Ne, Gt, Ge, In, NotIn})?;
        let truth = self.query(helper, &[a.val, b.val]);
        Some(self.trace.emit(Op::UnboxBool, &[truth]))
    }

    /// 1 or 0, for the comparisons that need no call.
    pub(super) fn plain_comparison(
        &mut self,
        op: CompareOp,
        a: &Traced,
        b: &Traced,
    ) -> Option<Val> {
        let [x, y] = self.comparable_words(op, a, b)?;
        let [equal, less, at_most] = match self.trace.type_of(x) {
            Type::Float => [Cond::FloatEq, Cond::FloatLt, Cond::FloatLe],
            _ => [Cond::Eq, Cond::Lt, Cond::Le],
        };
        let (cond, args) = match op {
            CompareOp::Lt => (less, [x, y]),
            CompareOp::Le => (at_most, [x, y]),
            CompareOp::Gt => (less, [y, x]),
            CompareOp::Ge => (at_most, [y, x]),
            _ => (equal, [x, y]),
        };

        let outcome = self.trace.emit_with(Op::Compare, &args, cond);
        Some(match op {
            CompareOp::Ne | CompareOp::IsNot | CompareOp::NotIn => self.is_zero(outcome),
            _ => outcome,
        })
    }

    /// Two words or doubles that are related as the operands are. For `is` and `in`, they are
    /// equal if it holds.
    fn comparable_words(&mut self, op: CompareOp, a: &Traced, b: &Traced) -> Option<[Val; 2]> {
        match op {
            CompareOp::Is | CompareOp::IsNot => Some([a.val, b.val]),
            CompareOp::In | CompareOp::NotIn => Some([self.membership(a, b)?, self.trace.int(1)]),
            CompareOp::Eq | CompareOp::Ne if self.is_equality_identity(a, b) => {
                self.guard_shape(a)?;
                self.guard_shape(b)?;
                Some([a.val, b.val])
            }
            CompareOp::Eq | CompareOp::Ne if a.now.is_exactly::<Tuple>() => {
                let is_equal = self.attempt(|this| this.tuples_are_equal(a, b))?;
                Some([is_equal, self.trace.int(1)])
            }
            _ if is_number(a) && is_number(b) => match (self.number(a)?, self.number(b)?) {
                (Number::Int(a), Number::Int(b)) => Some([a.val, b.val]),
                // Python compares an integer with a float without rounding it.
                (a, b) => Some([self.convert_exactly(a)?.val, self.convert_exactly(b)?.val]),
            },
            _ => self.comparable_strings(op, a, b),
        }
    }

    fn is_equality_identity(&self, a: &Traced, b: &Traced) -> bool {
        // Nothing built in but itself is equal to `None`.
        let is_core_and_none = b.now.is_none() && a.now.shape_id() < shapes::FIRST_UNFIXED;
        is_core_and_none
            || (plan::equals_by_identity(self.thread, &a.now)
                && plan::equals_by_identity(self.thread, &b.now))
    }

    /// 1 or 0, for two short tuples of integers.
    fn tuples_are_equal(&mut self, a: &Traced, b: &Traced) -> Option<Val> {
        let length = a.now.exact::<Tuple>()?.len();
        if length > MAX_COMPARED_ITEMS || b.now.exact::<Tuple>()?.len() != length {
            return None;
        }
        let mut differences = self.trace.int(0);
        for (a, b) in self.tuple_items(a)?.iter().zip(self.tuple_items(b)?) {
            let words = [self.integer(a)?.val, self.integer(&b)?.val];
            let difference = self.trace.emit(Op::Xor, &words);
            differences = self.trace.emit(Op::Or, &[difference, differences]);
        }
        Some(self.is_zero(differences))
    }

    pub(super) fn jump_if(&mut self, instr: Instr, src: Src, jumps_if: bool) -> Option<Then> {
        let value = self.read(src);
        if let Some((_, returns)) = plan::truth_method(self.thread, &value.now) {
            return self.inline_truth_method(instr, &value, returns);
        }
        Some(Then::Branch {
            condition: self.truth(&value),
            jumps_if,
        })
    }

    pub(super) fn logical_not(&mut self, instr: Instr, value: &Traced) -> Option<Then> {
        if let Some((_, returns)) = plan::truth_method(self.thread, &value.now) {
            return self.inline_truth_method(instr, value, returns);
        }
        let truth = self.truth(value);
        let negation = self.is_zero(truth);
        let result = self.box_bool(negation);
        self.finish(instr, result)
    }

    fn inline_truth_method(
        &mut self,
        instr: Instr,
        value: &Traced,
        returns: Return,
    ) -> Option<Then> {
        // `__len__` decides only for as long as there is no `__bool__`.
        plan::constant(self.thread, value.now.class(), intern!("__bool__"))?;
        let name = match returns {
            Return::Truth => intern!("__bool__"),
            _ => intern!("__len__"),
        };
        self.inline_special(Some(instr), name, &[value], returns)
    }

    fn truth(&mut self, value: &Traced) -> Val {
        if let Some(truth) = self.plain_truth(value) {
            return truth;
        }
        let truth = self.query(helper!(truth), &[value.val]);
        self.trace.emit(Op::UnboxBool, &[truth])
    }

    /// The truth of a value, if that needs no call.
    pub(super) fn plain_truth(&mut self, value: &Traced) -> Option<Val> {
        match self.number(value) {
            Some(Number::Int(int)) => return Some(int.val),
            Some(Number::Float(float)) => {
                let args = [float.val, self.trace.float(0.0)];
                let is_zero = self.trace.emit_with(Op::Compare, &args, Cond::FloatEq);
                return Some(self.is_zero(is_zero));
            }
            None => {}
        }
        let class = value.now.class();
        let lacks = |name| matches!(plan::constant(self.thread, class, name), Some(None));
        let is_none = value.now.is_none();
        if is_none || (lacks(intern!("__bool__")) && lacks(intern!("__len__"))) {
            self.guard_shape(value)?;
            return Some(self.trace.int((!is_none).into()));
        }
        self.length(value)
    }
}

#[inline(always)]
fn compare(thread: &mut Thread, [a, b]: &[Value; 2], op: CompareOp) -> PyResult {
    protocol::compare(thread, op, a, b)
}

#[inline(always)]
fn holds(thread: &mut Thread, [a, b]: &[Value; 2], op: CompareOp) -> PyResult<bool> {
    protocol::holds(thread, op, a, b)
}

fn truth(thread: &mut Thread, [value]: &[Value; 1]) -> PyResult<bool> {
    protocol::truth(thread, value)
}
