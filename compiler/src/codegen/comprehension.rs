//! Comprehensions, which run in the enclosing frame, and generator expressions, which do not.

use ruff_python_ast::{self as ast, Comprehension, Expr};

use super::{Generator, Header, Result};
use crate::bytecode::{Instr, Reg, Src};
use crate::scope::{Binding, ScopeKind, Usage};

impl<'a> Generator<'a> {
    pub(super) fn comprehension(&mut self, expr: &'a Expr, local: Option<Reg>) -> Result<Reg> {
        let base = self.code.temporary();
        let (clauses, key, item, empty) = match expr {
            Expr::ListComp(list) => (
                &list.generators,
                None,
                &list.elt,
                Instr::BuildList {
                    dst: base,
                    base,
                    count: 0,
                },
            ),
            Expr::SetComp(set) => (
                &set.generators,
                None,
                &set.elt,
                Instr::BuildSet {
                    dst: base,
                    base,
                    count: 0,
                },
            ),
            Expr::DictComp(dict) => (
                &dict.generators,
                dict.key.as_deref(),
                &dict.value,
                Instr::BuildDict {
                    dst: base,
                    base,
                    count: 0,
                },
            ),
            _ => unreachable!("not a comprehension"),
        };
        let iter = self.iterator(&clauses[0].iter, clauses[0].is_async)?;
        self.emit(empty);

        let inner = self
            .scopes
            .of(expr, ScopeKind::Comprehension)
            .expect("every comprehension has a scope");
        let outer = std::mem::replace(&mut self.scope, inner);
        let owned = self.scopes[inner]
            .symbols
            .iter()
            .filter(|(_, symbol)| symbol.binding == Binding::Variable(inner));
        let variables: Vec<_> = owned
            .map(|(name, symbol)| (self.registers[&(inner, name.clone())], symbol.usage))
            .collect();
        for &(reg, _) in variables
            .iter()
            .filter(|(_, usage)| usage.contains(Usage::CAPTURED))
        {
            self.emit(Instr::Clear { reg });
            self.emit(Instr::MakeCell { reg });
        }
        self.clauses(iter, clauses, &mut |this| {
            let key = key.map(|key| this.operand(key)).transpose()?;
            let src = this.operand(item)?;
            this.emit(match (key, empty) {
                (Some(key), _) => Instr::DictInsert {
                    dict: base,
                    key,
                    src,
                },
                (None, Instr::BuildSet { .. }) => Instr::SetAdd { set: base, src },
                (None, _) => Instr::ListAppend { list: base, src },
            });
            Ok(())
        })?;
        variables
            .into_iter()
            .for_each(|(reg, _)| self.emit(Instr::Clear { reg }));
        self.scope = outer;
        Ok(self.deliver(base, local))
    }

    pub(super) fn generator_expression(
        &mut self,
        node: &'a ast::ExprGenerator,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let header = Header {
            arg_count: 1,
            ..self.header_for("<genexpr>", node)
        };
        let base = self.function(node, ScopeKind::Generator, header, |this| {
            let iter = this.code.push(Src::read(0));
            this.clauses(iter, &node.generators, &mut |this| {
                let src = this.operand(&node.elt)?;
                this.emit(Instr::Yield { dst: None, src });
                this.emit(Instr::Resume);
                Ok(())
            })?;
            this.return_none();
            Ok(())
        })?;
        self.iterator(&node.generators[0].iter, node.generators[0].is_async)?;
        self.call_with(base, false, None, None, local)
    }

    /// The nested loops. `iter` is the top temporary, and belongs to the first clause.
    fn clauses(
        &mut self,
        iter: Reg,
        clauses: &'a [Comprehension],
        body: &mut dyn FnMut(&mut Self) -> Result,
    ) -> Result {
        let (clause, inner) = clauses.split_first().expect("there is a clause");
        let (head, next, done) = (self.code.here(), self.code.label(), self.code.label());
        self.next_item(iter, &clause.target, &clause.iter, clause.is_async, done)?;
        for condition in &clause.ifs {
            self.branch(condition, false, next)?;
        }
        match inner.first() {
            Some(first) => {
                let iter = self.iterator(&first.iter, first.is_async)?;
                stacker::maybe_grow(1 << 16, 1 << 20, || self.clauses(iter, inner, body))?;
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
