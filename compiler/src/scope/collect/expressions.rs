//! The names that expressions use, and the scopes of comprehensions.

use super::definitions::{GENERIC, TYPE_ALIAS, check_keywords};
use super::{Collector, Place, check_assignable, fail};
use crate::error::Result;
use crate::scope::lint;
use crate::scope::table::{CLASS_CELL, ScopeKind, Scopes, Title, Usage};
use crate::span::Span;
use crate::tree::{Clause, Context, Expr, ExprKind};

impl<'a> Collector<'a, '_> {
    pub(super) fn expressions<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr<'a>>,
    ) -> Result
    where
        'a: 'e,
    {
        exprs.into_iter().try_for_each(|expr| self.expression(expr))
    }

    pub(super) fn expression(&mut self, expr: Expr<'a>) -> Result {
        self.stack.check()?;
        if let Some((culprit, message)) = lint::suspicion(expr) {
            self.warn(culprit.span, message);
        }
        match expr.kind {
            ExprKind::Name { id, ctx } => self.name(id, ctx, expr.span)?,
            ExprKind::Attribute {
                value,
                attr,
                ctx: Context::Store,
            } => {
                check_assignable(attr, expr.span)?;
                if value.as_name() == Some("self") {
                    self.self_attribute(attr);
                }
            }
            ExprKind::Call(call) => check_keywords(call.keywords)?,
            ExprKind::NamedExpr { target, value } => {
                self.refuse_in_annotation(expr)?;
                if self.in_iterable {
                    return fail(
                        expr.span,
                        "assignment expression cannot be used in a comprehension iterable expression",
                    );
                }
                self.expression(value)?;
                self.walrus(target)?;
            }
            ExprKind::Lambda { args, body } => self.lambda(expr, args, body)?,
            ExprKind::ListComp { elt, generators } | ExprKind::SetComp { elt, generators } => {
                self.comprehension(expr, ScopeKind::Comprehension, generators, &[elt])?;
            }
            ExprKind::DictComp {
                key,
                value,
                generators,
            } => self.comprehension(expr, ScopeKind::Comprehension, generators, &[value, key])?,
            ExprKind::GeneratorExp { elt, generators } => {
                self.comprehension(expr, ScopeKind::Generator, generators, &[elt])?
            }
            ExprKind::Yield { .. } | ExprKind::YieldFrom { .. } => {
                self.refuse_in_annotation(expr)?;
                if self.kind().is_comprehension() {
                    return fail(
                        expr.span,
                        format!("'yield' inside {}", self.place.scope_name),
                    );
                }
                self.scope().yields = true;
            }
            ExprKind::Await { .. } => {
                self.refuse_in_annotation(expr)?;
                if !self.allows_await() {
                    let place = if self.kind().is_function() {
                        "async function"
                    } else {
                        "function"
                    };
                    return fail(expr.span, format!("'await' outside {place}"));
                }
            }
            _ => {}
        }
        expr.for_each_operand(|operand| self.expression(operand))
    }

    fn name(&mut self, name: &'a str, context: Context, span: Span) -> Result {
        match context {
            Context::Del if name == "__debug__" => fail(span, "cannot delete __debug__"),
            Context::Store | Context::Del => self.bind(name, span),
            Context::Load => {
                self.note(name, Usage::READ);
                if name == "super" && self.kind().is_function() {
                    self.note(CLASS_CELL, Usage::READ);
                }
                Ok(())
            }
        }
    }

    fn self_attribute(&mut self, name: &'a str) {
        let class = self
            .scopes
            .enclosing(self.current)
            .find(|&id| self.scopes[id].kind == ScopeKind::Class);
        if let Some(class) = class {
            self.scopes[class].self_attributes.insert(name);
        }
    }

    fn refuse_in_annotation(&self, expr: Expr) -> Result {
        if !self.kind().is_annotation() {
            return Ok(());
        }
        fail(
            expr.span,
            format!(
                "{} cannot be used within {}",
                expr.describe(),
                self.place.scope_name
            ),
        )
    }

    fn comprehension(
        &mut self,
        node: Expr<'a>,
        kind: ScopeKind,
        clauses: &'a [Clause<'a>],
        results: &[Expr<'a>],
    ) -> Result {
        self.iterable(clauses[0].iter)?;
        let scope = self.open_for(node, kind, Title::new("genexpr", node.span));
        self.within(scope, node.describe(), |this| {
            if kind == ScopeKind::Generator {
                this.note(".0", Usage::PARAMETER);
                this.scope().yields = true;
            }
            for (index, clause) in clauses.iter().enumerate() {
                this.at(
                    Place {
                        in_target: true,
                        ..this.place
                    },
                    |this| this.expression(clause.target),
                )?;
                if index > 0 {
                    this.iterable(clause.iter)?;
                }
                this.expressions(clause.ifs)?;
                this.scope().is_async |= clause.is_async;
            }
            this.expressions(results)
        })?;
        if kind == ScopeKind::Comprehension && self.scopes[scope].is_async && !self.allows_await() {
            return fail(
                node.span,
                "asynchronous comprehension outside of an asynchronous function",
            );
        }
        Ok(())
    }

    fn iterable(&mut self, iterable: Expr<'a>) -> Result {
        let outer = std::mem::replace(&mut self.in_iterable, true);
        self.expression(iterable)?;
        self.in_iterable = outer;
        Ok(())
    }

    /// In a comprehension, `:=` binds in the function around it.
    fn walrus(&mut self, target: Expr<'a>) -> Result {
        let name = target.as_name().expect("the target of `:=` is a name");
        check_assignable(name, target.span)?;
        let mut owner = self.current;
        while self.scopes[owner].kind.is_comprehension()
            || self.scopes[owner].kind == ScopeKind::Annotations
        {
            let before = self.note_in(owner, name, Usage::READ | Usage::WALRUS);
            if before.contains(Usage::ITERATION) {
                return fail(
                    target.span,
                    format!(
                        "assignment expression cannot rebind comprehension iteration variable '{name}'"
                    ),
                );
            }
            owner = self.scopes[owner]
                .parent
                .expect("a comprehension is inside something");
        }
        let mut usage = Usage::BOUND | Usage::WALRUS;
        if owner != self.current {
            let refusal = |place: &str| {
                fail(
                    target.span,
                    format!("assignment expression within a comprehension cannot be used {place}"),
                )
            };
            match self.scopes[owner].kind {
                ScopeKind::Class => return refusal("in a class body"),
                ScopeKind::TypeParams => return refusal(&format!("within {GENERIC}")),
                ScopeKind::LazyValue if self.in_type_alias => {
                    return refusal(&format!("in {TYPE_ALIAS}"));
                }
                ScopeKind::LazyValue => return refusal("in a TypeVar bound"),
                _ if owner == Scopes::MODULE => {
                    usage = Usage::GLOBAL;
                    self.note(name, usage);
                }
                _ => {}
            }
        }
        self.note_in(owner, name, usage);
        Ok(())
    }
}
