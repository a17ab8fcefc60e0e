//! The names that statements bind and declare.

use super::{Collector, Place, check_assignable, fail};
use crate::error::Result;
use crate::scope::future;
use crate::scope::table::{Scopes, Usage};
use crate::span::Span;
use crate::tree::{Alias, Block, ExprKind, MatchCase, Pattern, PatternKind, Stmt, StmtKind, Try};

pub(super) fn declaring_word(usage: Usage) -> &'static str {
    if usage.contains(Usage::GLOBAL) {
        "global"
    } else {
        "nonlocal"
    }
}

impl<'a> Collector<'a, '_> {
    pub(super) fn block(&mut self, block: Block<'a>) -> Result {
        block
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    fn conditional_block(&mut self, block: Block<'a>) -> Result {
        self.at(
            Place {
                is_conditional: true,
                ..self.place
            },
            |this| this.block(block),
        )
    }

    fn loop_blocks(&mut self, body: Block<'a>, orelse: Block<'a>) -> Result {
        self.at(
            Place {
                in_finally: false,
                ..self.place
            },
            |this| this.conditional_block(body),
        )?;
        self.conditional_block(orelse)
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result {
        self.stack.check()?;
        let span = statement.span;
        match statement.kind {
            StmtKind::FunctionDef(def) | StmtKind::AsyncFunctionDef(def) => {
                self.function(statement, def)
            }
            StmtKind::ClassDef(def) => self.class(def, span),
            StmtKind::TypeAlias(alias) => self.type_alias(alias),
            StmtKind::AnnAssign(assignment) => self.annotated_assignment(assignment, span),
            StmtKind::Global { names } => self.declare(names, Usage::GLOBAL, span),
            StmtKind::Nonlocal { names } => self.declare(names, Usage::NONLOCAL, span),
            StmtKind::Expr { value } => self.expression(value),
            StmtKind::Delete { targets } => self.expressions(targets),
            StmtKind::Assign { targets, value, .. } => {
                self.expressions(targets.iter().chain([&value]))
            }
            StmtKind::AugAssign { target, value, .. } => self.expressions(&[target, value]),
            StmtKind::Raise { exc, cause } => self.expressions(exc.iter().chain(&cause)),
            StmtKind::Assert { test, msg } => {
                if let ExprKind::Tuple { elts: [_, ..], .. } = test.kind {
                    self.warn(
                        span,
                        "assertion is always true, perhaps remove parentheses?",
                    );
                }
                self.expressions([&test].into_iter().chain(&msg))
            }
            StmtKind::AsyncFor(_) if !self.allows_await() => {
                fail(span, "'async for' outside async function")
            }
            StmtKind::AsyncWith(_) if !self.allows_await() => {
                fail(span, "'async with' outside async function")
            }
            StmtKind::For(repetition) | StmtKind::AsyncFor(repetition) => {
                self.expressions(&[repetition.target, repetition.iter])?;
                self.loop_blocks(repetition.body, repetition.orelse)
            }
            StmtKind::While { test, body, orelse } => {
                self.expression(test)?;
                self.loop_blocks(body, orelse)
            }
            StmtKind::If { test, body, orelse } => {
                self.expression(test)?;
                self.conditional_block(body)?;
                self.conditional_block(orelse)
            }
            StmtKind::With(with) | StmtKind::AsyncWith(with) => {
                for item in with.items {
                    self.expression(item.context_expr)?;
                    self.expressions(&item.optional_vars)?;
                }
                self.conditional_block(with.body)
            }
            StmtKind::Match { subject, cases } => {
                self.expression(subject)?;
                cases.iter().try_for_each(|case| self.case(case))
            }
            StmtKind::Try(attempt) | StmtKind::TryStar(attempt) => self.attempt(attempt),
            StmtKind::Import { names } | StmtKind::ImportFrom { names, .. } => {
                let is_in_preamble = self
                    .future_imports
                    .as_ptr_range()
                    .contains(&std::ptr::from_ref(statement));
                if future::features(statement).is_some() && !is_in_preamble {
                    return fail(
                        span,
                        "from __future__ imports must occur at the beginning of the file",
                    );
                }
                names.iter().try_for_each(|alias| self.import(alias))
            }
            StmtKind::Return { value } => {
                self.exit("return", span)?;
                self.expressions(&value)
            }
            StmtKind::Break => self.exit("break", span),
            StmtKind::Continue => self.exit("continue", span),
            StmtKind::Pass => Ok(()),
        }
    }

    /// Leaving a `finally` clause swallows any exception.
    fn exit(&mut self, keyword: &str, span: Span) -> Result {
        if self.place.in_finally {
            self.warn(span, format!("'{keyword}' in a 'finally' block"));
        }
        Ok(())
    }

    fn attempt(&mut self, attempt: &'a Try<'a>) -> Result {
        self.conditional_block(attempt.body)?;
        for handler in attempt.handlers {
            self.expressions(&handler.r#type)?;
            if let Some(name) = handler.name {
                self.bind(name, handler.span)?;
            }
            self.conditional_block(handler.body)?;
        }
        self.conditional_block(attempt.orelse)?;
        self.at(
            Place {
                in_finally: true,
                ..self.place
            },
            |this| this.conditional_block(attempt.finalbody),
        )
    }

    fn import(&mut self, alias: &Alias<'a>) -> Result {
        match alias.bound_name() {
            "*" if self.current == Scopes::MODULE => Ok(()),
            "*" => fail(alias.span, "import * only allowed at module level"),
            name => {
                self.note(name, Usage::IMPORTED);
                check_assignable(name, alias.span)
            }
        }
    }

    fn declare(&mut self, names: &[&'a str], usage: Usage, span: Span) -> Result {
        let word = declaring_word(usage);
        for &name in names {
            let before = self.note(name, usage);
            if before.contains(Usage::PARAMETER) {
                return fail(span, format!("name '{name}' is parameter and {word}"));
            } else if before.contains(Usage::READ) {
                return fail(
                    span,
                    format!("name '{name}' is used prior to {word} declaration"),
                );
            } else if before.contains(Usage::ANNOTATED) {
                return fail(span, format!("annotated name '{name}' can't be {word}"));
            } else if before.contains(Usage::BOUND) {
                return fail(
                    span,
                    format!("name '{name}' is assigned to before {word} declaration"),
                );
            }
            if !before.intersects(Usage::GLOBAL | Usage::NONLOCAL) {
                let mangled = self.scopes.mangle(self.current, name);
                self.scope().symbols[mangled].declaration = span;
            }
            if usage == Usage::GLOBAL {
                // Under `exec` with separate locals, the top level then means the same variable.
                self.note_in(Scopes::MODULE, name, usage);
            }
        }
        Ok(())
    }

    fn case(&mut self, case: &MatchCase<'a>) -> Result {
        self.pattern(case.pattern)?;
        self.expressions(&case.guard)?;
        self.conditional_block(case.body)
    }

    fn pattern(&mut self, pattern: Pattern<'a>) -> Result {
        self.stack.check()?;
        match pattern.kind {
            PatternKind::MatchValue { value } => self.expression(value)?,
            PatternKind::MatchMapping(mapping) => self.expressions(mapping.keys)?,
            PatternKind::MatchClass(class) => {
                self.expression(class.cls)?;
                for (name, value) in class.kwd_attrs.iter().zip(class.kwd_patterns) {
                    check_assignable(name, value.span)?;
                }
            }
            _ => {}
        }
        for inner in pattern.subpatterns() {
            self.pattern(inner)?;
        }
        match pattern.captured_name() {
            Some(name) => self.bind(name, pattern.span),
            None => Ok(()),
        }
    }
}
