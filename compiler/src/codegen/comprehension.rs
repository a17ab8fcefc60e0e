//! Comprehensions, which run in the enclosing frame, and generator expressions, which do not.

use super::call::Callee;
use super::{Flavor, Generator, Header};
use crate::bytecode::{Instr, Reg, Src};
use crate::error::Result;
use crate::scope::{Binding, ScopeKind, Usage};
use crate::tree::{Clause, Expr, ExprKind};

fn flavor(clause: &Clause) -> Flavor {
    if clause.is_async {
        Flavor::Async
    } else {
        Flavor::Plain
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn comprehension(&mut self, expr: Expr<'a>, clauses: &[Clause<'a>]) -> Result<Reg> {
        let dst = self.code.temporary();
        let iter = self.iterator(clauses[0].iter, flavor(&clauses[0]))?;
        self.emit(match expr.kind {
            ExprKind::SetComp { .. } => Instr::BuildSet {
                dst,
                base: dst,
                count: 0,
            },
            ExprKind::DictComp { .. } => Instr::BuildDict {
                dst,
                base: dst,
                count: 0,
            },
            _ => Instr::BuildList {
                dst,
                base: dst,
                count: 0,
            },
        });

        let inner = self.scopes.of(expr, ScopeKind::Comprehension);
        let outer = std::mem::replace(&mut self.scope, inner);
        let variables = self.prepare_variables();
        let unbind = |this: &mut Self| {
            for &reg in &variables {
                this.clear(reg);
            }
        };
        // If this frame goes on after an exception, the variables must not outlive the comprehension.
        let outer_catch = self.code.catch;
        let catch = self.catch_at(dst);
        if outer_catch.is_some() {
            self.code.catch = Some(catch);
        }
        self.clauses(iter, clauses, &|this| this.add_result(expr, dst))?;
        self.code.catch = outer_catch;
        unbind(self);
        if outer_catch.is_some() {
            let done = self.code.label();
            self.code.jump(done);
            self.land(catch);
            unbind(self);
            self.reraise(dst);
            self.code.place(done);
        }
        self.scope = outer;
        Ok(dst)
    }

    /// Gives the comprehension's captured variables new cells. Returns the registers of all its variables.
    fn prepare_variables(&mut self) -> Vec<Reg> {
        let mut variables = Vec::new();
        for (&name, symbol) in &self.scope().symbols {
            if symbol.binding != Binding::Variable(self.scope) {
                continue;
            }
            let reg = self.registers[&(self.scope, name)];
            if symbol.usage.contains(Usage::CAPTURED) {
                self.clear(reg);
                self.emit(Instr::MakeCell { reg });
            }
            variables.push(reg);
        }
        variables
    }

    fn add_result(&mut self, comprehension: Expr<'a>, into: Reg) -> Result {
        let instr = match comprehension.kind {
            ExprKind::ListComp { elt, .. } => Instr::ListAppend {
                list: into,
                src: self.operand(elt)?,
            },
            ExprKind::SetComp { elt, .. } => Instr::SetAdd {
                set: into,
                src: self.operand(elt)?,
            },
            ExprKind::DictComp { key, value, .. } => Instr::DictInsert {
                dict: into,
                key: self.operand(key)?,
                src: self.operand(value)?,
            },
            _ => unreachable!("not a comprehension"),
        };
        self.emit(instr);
        Ok(())
    }

    pub(super) fn generator_expression(
        &mut self,
        expr: Expr<'a>,
        element: Expr<'a>,
        clauses: &[Clause<'a>],
        local: Option<Reg>,
    ) -> Result<Reg> {
        let header = Header {
            arg_count: 1,
            ..self.header_for("<genexpr>", ScopeKind::Generator, expr.span)
        };
        let base = self.function(self.scopes.of(expr, ScopeKind::Generator), header, |this| {
            let parameter = Src::read(0);
            let iter = this.code.push(parameter);
            this.clauses(iter, clauses, &|this| {
                let src = this.operand(element)?;
                this.suspend(src, None);
                Ok(())
            })?;
            this.return_none();
            Ok(())
        })?;
        self.iterator(clauses[0].iter, flavor(&clauses[0]))?;
        Ok(self.finish_call(Callee::Function(base), None, local))
    }

    /// The nested loops. `iter` is the top temporary, and belongs to the first clause.
    fn clauses(
        &mut self,
        iter: Reg,
        clauses: &[Clause<'a>],
        body: &dyn Fn(&mut Self) -> Result,
    ) -> Result {
        self.settings.stack.check()?;
        let (clause, inner) = clauses.split_first().expect("there is a clause");
        self.reserve(clause.iter.span, 1)?;
        let head = self.code.here();
        let next = self.code.label();
        let done = self.code.label();
        self.at(clause.iter.span);
        self.next_item(iter, clause.target, flavor(clause), done)?;
        for condition in clause.ifs {
            self.branch(condition, false, next)?;
        }
        match inner.first() {
            Some(first) => {
                let iter = self.iterator(first.iter, flavor(first))?;
                self.clauses(iter, inner, body)?;
            }
            None => body(self)?,
        }
        self.code.place(next);
        self.emit(Instr::Loop { target: head });
        self.code.place(done);
        self.code.top = iter;
        Ok(())
    }
}
