//! Sequences of statements, conditionals, and the statements too small for a file of their own.

use super::{Flavor, Generator};
use crate::bytecode::{Instr, Intrinsic};
use crate::error::Result;
use crate::scope::Scopes;
use crate::tree::{Block, Expr, ExprKind, Node, Stmt, StmtKind};

impl<'a> Generator<'a, '_> {
    pub(super) fn statements(&mut self, body: Block<'a>) -> Result {
        self.settings.stack.check()?;
        for statement in body {
            let mark = self.code.top;
            let open_reads = self.code.open_reads.len();
            self.at(statement.span);
            self.statement(statement)?;
            self.code.top = mark;
            self.code.open_reads.truncate(open_reads);
            self.code.is_silent = true;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result {
        let span = statement.span;
        match statement.kind {
            StmtKind::Expr { value } => self.expression_statement(value)?,
            StmtKind::Assign { targets, value, .. } => self.assignment(targets, value)?,
            StmtKind::AugAssign { target, op, value } => {
                self.augmented_assignment(span, target, op, value)?
            }
            StmtKind::AnnAssign(assignment) => self.annotated_assignment(assignment)?,
            StmtKind::Delete { targets } => self.delete_all(targets)?,
            StmtKind::If { test, body, orelse } => self.if_statement(test, body, orelse)?,
            StmtKind::While { test, body, orelse } => self.while_statement(test, body, orelse)?,
            StmtKind::For(repetition) => self.for_statement(repetition, Flavor::Plain)?,
            StmtKind::AsyncFor(repetition) => self.for_statement(repetition, Flavor::Async)?,
            StmtKind::Break | StmtKind::Continue => self.leave_loop(statement)?,
            StmtKind::Return { value } => self.return_statement(span, value)?,
            StmtKind::Raise { exc, cause } => {
                let base = self.code.top;
                let count = self.push_all(exc.into_iter().chain(cause))?;
                self.emit(Instr::Raise {
                    base,
                    count: count as u8,
                });
            }
            StmtKind::Assert { test, msg } => self.assertion(test, msg)?,
            StmtKind::Try(attempt) => self.try_statement(attempt, Self::except_clauses)?,
            StmtKind::TryStar(attempt) => self.try_statement(attempt, Self::group_clauses)?,
            StmtKind::With(with) => self.with_statement(with.items, with.body, Flavor::Plain)?,
            StmtKind::AsyncWith(with) => {
                self.with_statement(with.items, with.body, Flavor::Async)?
            }
            StmtKind::Match { subject, cases } => self.match_statement(subject, cases)?,
            StmtKind::FunctionDef(def) | StmtKind::AsyncFunctionDef(def) => {
                self.function_definition(span, def)?
            }
            StmtKind::ClassDef(def) => self.class_definition(span, def)?,
            StmtKind::TypeAlias(alias) => self.type_alias(span, alias)?,
            StmtKind::Import { names } => {
                for alias in names {
                    self.import(alias);
                }
            }
            StmtKind::ImportFrom {
                module,
                names,
                level,
            } => self.import_from(module.unwrap_or_default(), names, level.unwrap_or(0)),
            StmtKind::Pass => self.code.pass(),
            StmtKind::Global { .. } | StmtKind::Nonlocal { .. } => {}
        }
        Ok(())
    }

    fn expression_statement(&mut self, value: Expr<'a>) -> Result {
        if self.settings.is_interactive && self.scope == Scopes::MODULE {
            let base = self.push(value)?;
            self.intrinsic_effect(Intrinsic::Display, base);
        } else if let ExprKind::Yield { value: yielded } = value.kind {
            let src = self.yielded(value.span, yielded)?;
            self.suspend(src, None);
        } else if self.fold(value).is_some() {
            self.code.pass();
        } else {
            self.discard(value)?;
        }
        Ok(())
    }

    fn assertion(&mut self, test: Expr<'a>, message: Option<Expr<'a>>) -> Result {
        if self.settings.optimize > 0 {
            return Ok(());
        }
        let holds = self.code.label();
        self.branch(test, true, holds)?;
        let base = self.intrinsic(Intrinsic::AssertionError, self.code.top);
        if let Some(message) = message {
            self.push(message)?;
            self.call_window(base);
        }
        self.at(test.span);
        self.emit(Instr::Raise { base, count: 1 });
        self.code.place(holds);
        Ok(())
    }

    fn if_statement(
        &mut self,
        mut test: Expr<'a>,
        mut body: Block<'a>,
        mut orelse: Block<'a>,
    ) -> Result {
        let done = self.code.label();
        loop {
            let next = self.code.label();
            self.branch(test, false, next)?;
            self.statements(body)?;
            self.code.jump(done);
            self.code.place(next);
            let [
                Node {
                    kind:
                        StmtKind::If {
                            test: elif,
                            body: then,
                            orelse: rest,
                        },
                    ..
                },
            ] = *orelse
            else {
                break;
            };
            test = elif;
            body = then;
            orelse = rest;
        }
        self.statements(orelse)?;
        self.code.place(done);
        Ok(())
    }
}
