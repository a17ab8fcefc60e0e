//! Conditions, comparisons and the expressions that branch.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr};

use super::builder::Label;
use super::{Generator, Result, fold};
use crate::bytecode::{CompareOp, Constant, Instr, Operand, Reg, Src};

impl<'a> Generator<'a> {
    /// Jumps if the truth of `test` equals `when`, without making the value where that is possible.
    pub(super) fn branch(&mut self, test: &'a Expr, when: bool, target: Label) -> Result {
        let (mark, position) = (self.code.top, self.code.position);
        self.at(test);
        match (test, self.fold(test).as_ref().and_then(fold::truth)) {
            (_, Some(truth)) => {
                self.code.pass();
                if truth == when {
                    self.code.jump(target);
                }
            }
            (Expr::UnaryOp(unary), _) if unary.op == ast::UnaryOp::Not => {
                self.branch(&unary.operand, !when, target)?
            }
            (Expr::BoolOp(chain), _) => {
                let decisive = chain.op == BoolOp::Or;
                let after = self.code.label();
                let (last, others) = chain.values.split_last().expect("an operator has operands");
                for value in others {
                    self.branch(
                        value,
                        decisive,
                        if decisive == when { target } else { after },
                    )?;
                }
                self.branch(last, when, target)?;
                self.code.place(after);
            }
            (Expr::Compare(comparison), _) => {
                self.branch_on_comparison(comparison, when, target)?
            }
            _ => {
                let src = self.operand(test)?;
                self.emit(Instr::JumpIf { when, src, target });
            }
        }
        (self.code.top, self.code.position) = (mark, position);
        Ok(())
    }

    fn branch_on_comparison(
        &mut self,
        comparison: &'a ast::ExprCompare,
        when: bool,
        target: Label,
    ) -> Result {
        let after = self.code.label();
        let failed = if when { after } else { target };
        let mut lhs = self.operand(&comparison.left)?;
        for (index, &op) in comparison.ops.iter().enumerate() {
            let (op, rhs) = (compare_op(op), self.right_side(comparison, index)?);
            if index + 1 == comparison.ops.len() {
                self.emit(Instr::JumpIfCompare {
                    op,
                    when,
                    lhs,
                    rhs,
                    target,
                });
            } else if let Operand::Take(reg) = rhs.operand() {
                let held = self.code.label();
                self.emit(Instr::JumpIfCompare {
                    op,
                    when: true,
                    lhs,
                    rhs: Src::read(reg),
                    target: held,
                });
                self.emit(Instr::Clear { reg });
                self.code.jump(failed);
                self.code.place(held);
            } else {
                self.emit(Instr::JumpIfCompare {
                    op,
                    when: false,
                    lhs,
                    rhs,
                    target: failed,
                });
            }
            lhs = rhs;
        }
        self.code.place(after);
        Ok(())
    }

    pub(super) fn comparison(
        &mut self,
        comparison: &'a ast::ExprCompare,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let mark = self.code.top;
        if let [op] = *comparison.ops {
            let (op, lhs, rhs) = (
                compare_op(op),
                self.operand(&comparison.left)?,
                self.right_side(comparison, 0)?,
            );
            return Ok(self.produce(mark, local, |dst| Instr::Compare { op, dst, lhs, rhs }));
        }
        // `mark` holds the left side and then each result; `shared` holds the operand between two.
        let done = self.code.label();
        let dst = self.push(&comparison.left)?;
        for (&op, right) in comparison.ops.iter().zip(&comparison.comparators) {
            let shared = self.push(right)?;
            self.emit(Instr::Compare {
                op: compare_op(op),
                dst,
                lhs: Src::take(dst),
                rhs: Src::read(shared),
            });
            if !std::ptr::eq(right, &comparison.comparators[comparison.ops.len() - 1]) {
                self.emit(Instr::JumpIf {
                    when: false,
                    src: Src::read(dst),
                    target: done,
                });
                self.emit(Instr::Clear { reg: dst });
                self.emit(Instr::Move {
                    dst,
                    src: Src::take(shared),
                });
            }
            self.code.top = shared;
        }
        self.code.place(done);
        self.emit(Instr::Clear { reg: dst + 1 });
        Ok(self.deliver(dst, local))
    }

    fn right_side(&mut self, comparison: &'a ast::ExprCompare, index: usize) -> Result<Src> {
        let (op, right) = (comparison.ops[index], &comparison.comparators[index]);
        match op {
            CmpOp::In | CmpOp::NotIn if index + 1 == comparison.ops.len() => {
                return self.iterable(right);
            }
            CmpOp::Is | CmpOp::IsNot => {
                let left = index
                    .checked_sub(1)
                    .map_or(&*comparison.left, |left| &comparison.comparators[left]);
                if let Some(kind) = [left, right]
                    .into_iter()
                    .find_map(|side| literal_type(&self.fold(side)?))
                {
                    let (written, meant) = if op == CmpOp::Is {
                        ("is", "==")
                    } else {
                        ("is not", "!=")
                    };
                    self.warn(
                        comparison,
                        format!("\"{written}\" with '{kind}' literal. Did you mean \"{meant}\"?"),
                    );
                }
            }
            _ => {}
        }
        self.operand(right)
    }

    /// A display that is only searched or iterated may as well be a constant.
    pub(super) fn iterable(&mut self, expr: &'a Expr) -> Result<Src> {
        let constant = match expr {
            Expr::List(list) => self.fold_all(&list.elts).map(Constant::Tuple),
            Expr::Set(set) => self.fold_all(&set.elts).map(Constant::FrozenSet),
            _ => None,
        };
        match constant {
            Some(constant) => Ok(self.code.constant(constant)),
            None => self.operand(expr),
        }
    }

    pub(super) fn boolean_chain(
        &mut self,
        chain: &'a ast::ExprBoolOp,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let done = self.code.label();
        let (last, others) = chain.values.split_last().expect("an operator has operands");
        for value in others {
            let reg = self.push(value)?;
            self.emit(Instr::JumpIf {
                when: chain.op == BoolOp::Or,
                src: Src::read(reg),
                target: done,
            });
            self.emit(Instr::Clear { reg });
            self.code.top = reg;
        }
        let reg = self.push(last)?;
        self.code.place(done);
        Ok(self.deliver(reg, local))
    }

    pub(super) fn conditional(
        &mut self,
        conditional: &'a ast::ExprIf,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let (mark, otherwise, done) = (self.code.top, self.code.label(), self.code.label());
        self.branch(&conditional.test, false, otherwise)?;
        self.evaluate(&conditional.body, local)?;
        self.code.jump(done);
        self.code.place(otherwise);
        self.code.top = mark;
        let dst = self.evaluate(&conditional.orelse, local)?;
        self.code.place(done);
        Ok(dst)
    }
}

/// The type of a constant whose identity a program should not rely on.
fn literal_type(constant: &Constant) -> Option<&'static str> {
    match constant {
        Constant::Int(_) => Some("int"),
        Constant::Float(_) => Some("float"),
        Constant::Str(_) => Some("str"),
        Constant::Bytes(_) => Some("bytes"),
        Constant::Tuple(_) => Some("tuple"),
        _ => None,
    }
}

fn compare_op(op: CmpOp) -> CompareOp {
    match op {
        CmpOp::Lt => CompareOp::Lt,
        CmpOp::LtE => CompareOp::Le,
        CmpOp::Eq => CompareOp::Eq,
        CmpOp::NotEq => CompareOp::Ne,
        CmpOp::Gt => CompareOp::Gt,
        CmpOp::GtE => CompareOp::Ge,
        CmpOp::Is => CompareOp::Is,
        CmpOp::IsNot => CompareOp::IsNot,
        CmpOp::In => CompareOp::In,
        CmpOp::NotIn => CompareOp::NotIn,
    }
}
