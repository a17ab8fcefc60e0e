//! Simple statements, conditionals, loops and imports.

use ruff_python_ast::{self as ast, Expr, Stmt};

use super::builder::{Catch, Label};
use super::unwind::BlockKind;
use super::{Generator, Result};
use crate::Mode;
use crate::bytecode::{Constant, Instr, Intrinsic, Reg, Src};
use crate::scope::Scopes;

impl<'a> Generator<'a> {
    pub(super) fn statements(&mut self, body: &'a [Stmt]) -> Result {
        for statement in body {
            let mark = self.code.top;
            self.at(statement);
            self.statement(statement)?;
            (self.code.top, self.code.is_silent) = (mark, true);
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Stmt) -> Result {
        if matches!(
            statement,
            Stmt::Pass(_) | Stmt::Try(_) | Stmt::Break(_) | Stmt::Continue(_)
        ) {
            self.code.pass();
        }
        match statement {
            Stmt::Expr(expression) => self.expression_statement(&expression.value),
            Stmt::Assign(assignment) => self.assignment(&assignment.targets, &assignment.value),
            Stmt::AugAssign(assignment) => self.augmented_assignment(assignment),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::Delete(deletion) => deletion
                .targets
                .iter()
                .try_for_each(|target| self.delete(target)),
            Stmt::If(conditional) => self.if_statement(conditional),
            Stmt::While(repetition) => self.while_statement(repetition),
            Stmt::For(repetition) => self.for_statement(repetition),
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_loop(statement),
            Stmt::Return(exit) => self.return_statement(exit),
            Stmt::Raise(raise) => {
                let base = self.code.top;
                let count = self.push_all(
                    raise
                        .exc
                        .as_deref()
                        .into_iter()
                        .chain(raise.cause.as_deref()),
                )?;
                self.emit(Instr::Raise {
                    base,
                    count: count as u8,
                });
                Ok(())
            }
            Stmt::Assert(assertion) => self.assertion(assertion),
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::With(with) => self.with_statement(with, &with.items),
            Stmt::Match(matching) => self.match_statement(matching),
            Stmt::FunctionDef(def) => self.function_definition(def),
            Stmt::ClassDef(def) => self.class_definition(def),
            Stmt::TypeAlias(alias) => self.type_alias(alias),
            Stmt::Import(import) => {
                import.names.iter().for_each(|alias| self.import(alias));
                Ok(())
            }
            Stmt::ImportFrom(import) => {
                self.import_from(import);
                Ok(())
            }
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) => Ok(()),
            Stmt::IpyEscapeCommand(_) => self.fail(statement, "invalid syntax"),
        }
    }

    fn expression_statement(&mut self, value: &'a Expr) -> Result {
        if self.options.mode == Mode::Single && self.scope == Scopes::MODULE {
            let base = self.push(value)?;
            self.intrinsic_effect(Intrinsic::Display, base);
        } else if let Expr::Yield(yielded) = value {
            let src = self.optional_operand(yielded.value.as_deref())?;
            self.emit(Instr::Yield { dst: None, src });
            self.emit(Instr::Resume);
        } else if self.fold(value).is_none() {
            let reg = self.push(value)?;
            self.emit(Instr::Clear { reg });
        } else {
            self.code.pass();
        }
        Ok(())
    }

    fn assertion(&mut self, assertion: &'a ast::StmtAssert) -> Result {
        if assertion
            .test
            .as_tuple_expr()
            .is_some_and(|tuple| !tuple.is_empty())
        {
            self.warn(
                assertion,
                "assertion is always true, perhaps remove parentheses?".into(),
            );
        }
        if self.options.optimize == 0 {
            let (base, holds) = (self.code.top, self.code.label());
            self.branch(&assertion.test, true, holds)?;
            self.intrinsic(Intrinsic::AssertionError, base);
            if let Some(message) = &assertion.msg {
                self.push(message)?;
                self.call_window(base, false);
            }
            self.at(&*assertion.test);
            self.emit(Instr::Raise { base, count: 1 });
            self.code.place(holds);
        }
        Ok(())
    }

    fn if_statement(&mut self, conditional: &'a ast::StmtIf) -> Result {
        let done = self.code.label();
        let others = conditional
            .elif_else_clauses
            .iter()
            .map(|clause| (clause.test.as_ref(), &clause.body));
        for (test, body) in
            std::iter::once((Some(&*conditional.test), &conditional.body)).chain(others)
        {
            let next = self.code.label();
            test.map(|test| self.branch(test, false, next))
                .transpose()?;
            self.statements(body)?;
            self.code.jump(done);
            self.code.place(next);
        }
        self.code.place(done);
        Ok(())
    }

    fn while_statement(&mut self, repetition: &'a ast::StmtWhile) -> Result {
        let (head, exhausted) = (self.code.here(), self.code.label());
        self.branch(&repetition.test, false, exhausted)?;
        self.loop_body(head, None, exhausted, &repetition.body, &repetition.orelse)
    }

    fn for_statement(&mut self, repetition: &'a ast::StmtFor) -> Result {
        let iter = self.iterator(&repetition.iter, repetition.is_async)?;
        let (head, exhausted) = (self.code.here(), self.code.label());
        self.next_item(
            iter,
            &repetition.target,
            &repetition.iter,
            repetition.is_async,
            exhausted,
        )?;
        self.loop_body(
            head,
            Some(iter),
            exhausted,
            &repetition.body,
            &repetition.orelse,
        )
    }

    /// A loop has one back edge, which `continue` jumps to, so that it has one counter and one trace.
    fn loop_body(
        &mut self,
        head: Label,
        iter: Option<Reg>,
        exhausted: Label,
        body: &'a [Stmt],
        orelse: &'a [Stmt],
    ) -> Result {
        let (next, done, position) = (self.code.label(), self.code.label(), self.code.position);
        self.in_block(BlockKind::Loop { next, done, iter }, None, |this| {
            this.statements(body)
        })?;
        self.code.place(next);
        self.code.position = position;
        self.emit(Instr::Loop { target: head });
        self.code.place(exhausted);
        self.code.top = iter.unwrap_or(self.code.top);
        self.statements(orelse)?;
        self.code.place(done);
        Ok(())
    }

    pub(super) fn iterator(&mut self, iterable: &'a Expr, is_async: bool) -> Result<Reg> {
        let (mark, position) = (self.code.top, self.code.position);
        self.at(iterable);
        if is_async {
            self.push(iterable)?;
            self.intrinsic(Intrinsic::AsyncIter, mark);
        } else {
            let src = self.iterable(iterable)?;
            self.produce(mark, None, |dst| Instr::GetIter { dst, src });
        }
        self.code.position = position;
        Ok(mark)
    }

    /// Assigns the next item of the top temporary, or consumes that and jumps to `exhausted`.
    pub(super) fn next_item(
        &mut self,
        iter: Reg,
        target: &'a Expr,
        iterable: &Expr,
        is_async: bool,
        exhausted: Label,
    ) -> Result {
        let local = self.local_target(target).filter(|_| !is_async);
        self.at(iterable);
        if is_async {
            self.next_async_item(iter, exhausted);
        } else {
            self.produce(iter + 1, local, |dst| Instr::ForIter {
                dst,
                iter,
                target: exhausted,
            });
        }
        if local.is_none() {
            self.assign(target, Src::take(iter + 1))?;
        }
        self.code.top = iter + 1;
        Ok(())
    }

    fn next_async_item(&mut self, iter: Reg, exhausted: Label) {
        let (raised, other, got) = (self.code.label(), self.code.label(), self.code.label());
        let item = self.code.push(Src::read(iter));
        let outer = self.code.catch.replace(Catch {
            label: raised,
            exception: item,
        });
        self.intrinsic(Intrinsic::AsyncNext, item);
        self.emit(Instr::YieldFrom {
            dst: item,
            iter: item,
        });
        self.code.catch = outer;
        self.code.jump(got);

        self.code.place(raised);
        let class = Src::take(self.intrinsic(Intrinsic::StopAsyncIteration, item + 1));
        self.emit(Instr::JumpUnlessMatches {
            exception: item,
            class,
            target: other,
        });
        self.emit(Instr::Clear { reg: item });
        self.emit(Instr::Clear { reg: iter });
        self.code.jump(exhausted);
        self.code.place(other);
        self.emit(Instr::Reraise {
            src: Src::take(item),
        });
        self.code.place(got);
        self.code.top = item + 1;
    }

    fn import_module(&mut self, name: &str, from: Constant, level: u32) -> Reg {
        let base = self.code.push_constant(Constant::Str(name.into()));
        self.code.push_constant(from);
        self.code.push_constant(Constant::Int(level.into()));
        self.intrinsic(Intrinsic::ImportName, base)
    }

    fn import(&mut self, alias: &ast::Alias) {
        let module = self.import_module(&alias.name, Constant::None, 0);
        let mut parts = alias.name.split('.');
        let package = parts.next().unwrap_or_default();
        for part in parts.filter(|_| alias.asname.is_some()) {
            self.code.push_constant(Constant::Str(part.into()));
            self.intrinsic(Intrinsic::ImportFrom, module);
        }
        self.pop_to_name(alias.asname.as_deref().unwrap_or(package));
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let names = import
            .names
            .iter()
            .map(|alias| Constant::Str(alias.name.as_str().into()))
            .collect();
        let module = self.import_module(
            import.module.as_deref().unwrap_or_default(),
            Constant::Tuple(names),
            import.level,
        );
        for alias in &import.names {
            let base = self.code.push(Src::read(module));
            if alias.name.as_str() == "*" {
                self.intrinsic_effect(Intrinsic::ImportStar, base);
            } else {
                self.code
                    .push_constant(Constant::Str(self.mangle(&alias.name)));
                self.intrinsic(Intrinsic::ImportFrom, base);
                self.pop_to_name(alias.asname.as_ref().unwrap_or(&alias.name));
            }
        }
        self.emit(Instr::Clear { reg: module });
    }
}
