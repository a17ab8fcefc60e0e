//! Conditions, comparisons and the expressions that branch.

use super::builder::Label;
use super::{Generator, fold};
use crate::bytecode::{CompareOp, Constant, Instr, Operand, Reg, Src, UnaryOp};
use crate::error::Result;
use crate::tree::{BoolOp, Compare, Expr, ExprKind, Exprs};

/// An operator of a comparison, with its right side.
type Link<'a> = (CompareOp, Expr<'a>);

/// All links but the last, and the last.
fn links<'a>(comparison: &Compare<'a>) -> (impl Iterator<Item = Link<'a>> + use<'a>, Link<'a>) {
    let mut links = comparison
        .ops
        .iter()
        .copied()
        .zip(comparison.comparators.iter().copied());
    let last = links.next_back().expect("a comparison has an operator");
    (links, last)
}

impl<'a> Generator<'a, '_> {
    /// Jumps if the truth of `test` equals `when`, without making the value where that is possible.
    pub(super) fn branch(&mut self, test: Expr<'a>, when: bool, target: Label) -> Result {
        let mark = self.code.top;
        self.inside(test.span, |this| {
            if let Some(truth) = this.fold(test).as_ref().and_then(fold::truth) {
                this.code.pass();
                if truth == when {
                    this.code.jump(target);
                }
                return Ok(());
            }
            match test.kind {
                ExprKind::UnaryOp {
                    op: UnaryOp::Not,
                    operand,
                } => this.branch(operand, !when, target),
                ExprKind::BoolOp { op, values } => this.branch_on_chain(op, values, when, target),
                ExprKind::Compare(comparison) => {
                    this.branch_on_comparison(comparison, when, target)
                }
                _ => {
                    let src = this.operand(test)?;
                    this.emit(Instr::JumpIf { when, src, target });
                    Ok(())
                }
            }
        })?;
        self.code.top = mark;
        Ok(())
    }

    fn branch_on_chain(
        &mut self,
        op: BoolOp,
        values: Exprs<'a>,
        when: bool,
        target: Label,
    ) -> Result {
        let decisive = op == BoolOp::Or;
        let after = self.code.label();
        let decided = if decisive == when { target } else { after };
        let (last, others) = values.split_last().expect("an operator has operands");
        for value in others {
            self.branch(value, decisive, decided)?;
        }
        self.branch(last, when, target)?;
        self.code.place(after);
        Ok(())
    }

    fn branch_on_comparison(
        &mut self,
        comparison: &Compare<'a>,
        when: bool,
        target: Label,
    ) -> Result {
        let after = self.code.label();
        let failed = if when { after } else { target };
        let (inner, last) = links(comparison);
        let mut lhs = self.operand(comparison.left)?;
        for (op, right) in inner {
            let rhs = self.operand(right)?;
            if let Operand::Take(shared) = rhs.operand() {
                let holds = self.code.label();
                self.jump_if(lhs, op, Src::read(shared), holds);
                self.clear(shared);
                self.code.jump(failed);
                self.code.place(holds);
            } else {
                self.jump_unless(lhs, op, rhs, failed);
            }
            lhs = rhs;
        }
        let (op, rhs) = self.last_link(last)?;
        self.emit(Instr::JumpIfCompare {
            op,
            when,
            lhs,
            rhs,
            target,
        });
        self.code.place(after);
        Ok(())
    }

    pub(super) fn comparison(
        &mut self,
        comparison: &Compare<'a>,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let mark = self.code.top;
        let (inner, last) = links(comparison);
        if comparison.ops.len() == 1 {
            let lhs = self.operand(comparison.left)?;
            let (op, rhs) = self.last_link(last)?;
            return Ok(self.produce(mark, local, |dst| Instr::Compare { op, dst, lhs, rhs }));
        }
        // `dst` holds the left side and then each result; `shared` holds the operand between two.
        let dst = self.push(comparison.left)?;
        let shared = dst + 1;
        let compare = |this: &mut Self, (op, right)| -> Result {
            this.push(right)?;
            this.emit(Instr::Compare {
                op,
                dst,
                lhs: Src::take(dst),
                rhs: Src::read(shared),
            });
            this.code.top = shared;
            Ok(())
        };
        let done = self.code.label();
        for link in inner {
            compare(self, link)?;
            self.emit(Instr::JumpIf {
                when: false,
                src: Src::read(dst),
                target: done,
            });
            self.clear(dst);
            self.emit(Instr::Move {
                dst,
                src: Src::take(shared),
            });
        }
        compare(self, last)?;
        self.code.place(done);
        self.clear(shared);
        Ok(dst)
    }

    fn last_link(&mut self, (op, right): Link<'a>) -> Result<(CompareOp, Src)> {
        match op {
            CompareOp::In | CompareOp::NotIn => Ok((op, self.iterable(right)?)),
            _ => Ok((op, self.operand(right)?)),
        }
    }

    /// A display that is only searched or iterated may as well be a constant.
    pub(super) fn iterable(&mut self, expr: Expr<'a>) -> Result<Src> {
        let constant = match expr.kind {
            ExprKind::List { elts, .. } => self.fold_all(elts).map(Constant::Tuple),
            ExprKind::Set { elts } => self.fold_all(elts).map(Constant::FrozenSet),
            _ => None,
        };
        match constant {
            Some(constant) => Ok(self.code.constant(constant)),
            None => self.operand(expr),
        }
    }

    pub(super) fn boolean_chain(&mut self, op: BoolOp, values: Exprs<'a>) -> Result<Reg> {
        let done = self.code.label();
        let (last, others) = values.split_last().expect("an operator has operands");
        for value in others {
            let reg = self.push(value)?;
            self.emit(Instr::JumpIf {
                when: op == BoolOp::Or,
                src: Src::read(reg),
                target: done,
            });
            self.clear(reg);
            self.code.top = reg;
        }
        let reg = self.push(last)?;
        self.code.place(done);
        Ok(reg)
    }

    pub(super) fn conditional(
        &mut self,
        test: Expr<'a>,
        body: Expr<'a>,
        orelse: Expr<'a>,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let mark = self.code.top;
        let otherwise = self.code.label();
        let done = self.code.label();
        self.branch(test, false, otherwise)?;
        self.evaluate(body, local)?;
        self.code.jump(done);
        self.code.place(otherwise);
        self.code.top = mark;
        let dst = self.evaluate(orelse, local)?;
        self.code.place(done);
        Ok(dst)
    }
}
