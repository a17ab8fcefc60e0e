//! The scopes of functions and classes, and of their annotations and type parameters.

use super::statements::declaring_word;
use super::{Collector, check_assignable, fail};
use crate::error::Result;
use crate::scope::table::{
    Annotated, NAMESPACE_CELL, NodeId, Private, REACHED_ANNOTATIONS, ScopeKind, Scopes,
    TYPE_PARAMS, Title, Usage,
};
use crate::span::Span;
use crate::tree::{
    AnnAssign, ClassDef, Expr, ExprKind, FunctionDef, Keyword, Parameters, Stmt, StmtKind,
    TypeAlias, TypeParam, TypeParamKind,
};

const ANNOTATE: &str = "__annotate__";
const ANNOTATION: &str = "an annotation";
pub(super) const GENERIC: &str = "the definition of a generic";
pub(super) const TYPE_ALIAS: &str = "a type alias";

pub(super) fn check_keywords(keywords: &[Keyword]) -> Result {
    keywords
        .iter()
        .try_for_each(|keyword| check_assignable(keyword.arg.unwrap_or_default(), keyword.span))
}

impl<'a> Collector<'a, '_> {
    pub(super) fn function(&mut self, statement: &Stmt, def: &'a FunctionDef<'a>) -> Result {
        self.bind(def.name, statement.span)?;
        self.defaults(def.args)?;
        self.expressions(def.decorator_list)?;
        let title = Title::new(def.name, statement.span);
        self.generic(
            def,
            title,
            def.type_params,
            |this| {
                this.note(".defaults", Usage::PARAMETER);
                this.note(".kwdefaults", Usage::PARAMETER);
            },
            |this| {
                this.function_annotations(def, statement.span)?;
                let scope = this.open_for(def, ScopeKind::Function, title);
                this.scopes[scope].is_annotated = def.annotations().next().is_some();
                this.scopes[scope].is_async =
                    matches!(statement.kind, StmtKind::AsyncFunctionDef(_));
                this.within(scope, "", |this| {
                    this.parameters(def.args)?;
                    this.block(def.body)
                })
            },
        )
    }

    pub(super) fn lambda(
        &mut self,
        lambda: Expr<'a>,
        parameters: &Parameters<'a>,
        body: Expr<'a>,
    ) -> Result {
        self.defaults(parameters)?;
        let scope = self.open_for(lambda, ScopeKind::Lambda, Title::new("lambda", lambda.span));
        self.within(scope, "", |this| {
            this.parameters(parameters)?;
            this.expression(body)
        })
    }

    fn defaults(&mut self, parameters: &Parameters<'a>) -> Result {
        parameters
            .all_defaults()
            .try_for_each(|default| self.expression(default))
    }

    fn parameters(&mut self, parameters: &Parameters<'a>) -> Result {
        for parameter in parameters.all() {
            check_assignable(parameter.arg, parameter.span)?;
            if self
                .note(parameter.arg, Usage::PARAMETER)
                .contains(Usage::PARAMETER)
            {
                return fail(
                    parameter.span,
                    format!(
                        "duplicate argument '{}' in function definition",
                        parameter.arg
                    ),
                );
            }
        }
        Ok(())
    }

    pub(super) fn class(&mut self, def: &'a ClassDef<'a>, span: Span) -> Result {
        self.bind(def.name, span)?;
        self.expressions(def.decorator_list)?;
        let private = |only| {
            Some(Private {
                class: def.name,
                only,
            })
        };
        let title = Title::new(def.name, span);
        self.generic(
            def,
            title,
            def.type_params,
            |this| this.scope().private = private(Some(def.type_params)),
            |this| {
                this.expressions(def.bases)?;
                check_keywords(def.keywords)?;
                this.expressions(def.keywords.iter().map(|keyword| &keyword.value))?;
                let scope = this.open_for(def, ScopeKind::Class, title);
                this.scopes[scope].private = private(None);
                this.within(scope, "", |this| {
                    if !def.type_params.is_empty() {
                        this.note(TYPE_PARAMS, Usage::READ);
                        this.note("__type_params__", Usage::BOUND);
                    }
                    this.block(def.body)
                })
            },
        )
    }

    pub(super) fn type_alias(&mut self, alias: &'a TypeAlias<'a>) -> Result {
        self.expression(alias.name)?;
        let title = Title::new(alias.name.as_name().unwrap_or_default(), alias.name.span);
        self.generic(
            alias,
            title,
            alias.type_params,
            |_| {},
            |this| this.lazy_value(title, alias.value, TYPE_ALIAS),
        )
    }

    /// Visits a definition inside the scope of its type parameters, if it has any. `prepare` runs first in that scope.
    fn generic<T>(
        &mut self,
        node: &T,
        title: Title<'a>,
        params: &'a [TypeParam<'a>],
        prepare: impl FnOnce(&mut Self),
        visit: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if params.is_empty() {
            return visit(self);
        }
        let scope = self.open_for(node, ScopeKind::TypeParams, title);
        self.within(scope, GENERIC, |this| {
            prepare(this);
            this.note(TYPE_PARAMS, Usage::BOUND);
            for param in params {
                this.type_param(param)?;
            }
            visit(this)
        })
    }

    fn type_param(&mut self, param: &TypeParam<'a>) -> Result {
        let name = param.name();
        check_assignable(name, param.span)?;
        if name == NAMESPACE_CELL {
            return fail(
                param.span,
                format!("reserved name '{name}' cannot be used for type parameter"),
            );
        }
        if self
            .note(name, Usage::BOUND | Usage::TYPE_PARAM)
            .contains(Usage::TYPE_PARAM)
        {
            return fail(param.span, format!("duplicate type parameter '{name}'"));
        }
        let title = Title::new(name, param.span);
        if let Some(bound) = param.bound() {
            self.lazy_value(
                title,
                bound,
                if bound.is_tuple() {
                    "a TypeVar constraint"
                } else {
                    "a TypeVar bound"
                },
            )?;
        }
        let Some(default) = param.default() else {
            return Ok(());
        };
        self.lazy_value(
            title,
            default,
            match param.kind {
                TypeParamKind::TypeVar { .. } => "a TypeVar default",
                TypeParamKind::ParamSpec { .. } => "a ParamSpec default",
                TypeParamKind::TypeVarTuple { .. } => "a TypeVarTuple default",
            },
        )
    }

    fn lazy_value(
        &mut self,
        title: Title<'a>,
        value: Expr<'a>,
        scope_name: &'static str,
    ) -> Result {
        let scope = self.open_for(value, ScopeKind::LazyValue, title);
        self.in_type_alias = scope_name == TYPE_ALIAS;
        self.scopes[scope].is_alias = self.in_type_alias;
        self.within(scope, scope_name, |this| this.expression(value))
    }

    fn function_annotations(&mut self, def: &'a FunctionDef<'a>, span: Span) -> Result {
        if def.annotations().next().is_none() {
            return Ok(());
        }
        let scope = self.open_for(def, ScopeKind::Annotations, Title::new(ANNOTATE, span));
        for (_, annotation) in def.annotations() {
            if self.scopes.annotations_are_text() {
                self.unevaluated(annotation)?;
            } else {
                self.within(scope, ANNOTATION, |this| this.expression(annotation))?;
            }
        }
        Ok(())
    }

    fn unevaluated(&mut self, annotation: Expr<'a>) -> Result {
        let scope = self.open(
            ScopeKind::Annotations,
            Title::new(ANNOTATE, annotation.span),
        );
        self.scopes[scope].is_unevaluated = true;
        self.within(scope, ANNOTATION, |this| this.expression(annotation))
    }

    pub(super) fn annotated_assignment(
        &mut self,
        assignment: &'a AnnAssign<'a>,
        span: Span,
    ) -> Result {
        match assignment.target.kind {
            ExprKind::Name { id, .. } if assignment.simple => {
                let before = self.note(id, Usage::ANNOTATED);
                if before.intersects(Usage::GLOBAL | Usage::NONLOCAL)
                    && self.current != Scopes::MODULE
                {
                    return fail(
                        span,
                        format!("annotated name '{id}' can't be {}", declaring_word(before)),
                    );
                }
                self.bind(id, assignment.target.span)?;
            }
            ExprKind::Name { .. } if assignment.value.is_none() => {}
            _ => self.expression(assignment.target)?,
        }
        match assignment.target.as_name() {
            Some(name) if assignment.simple && !self.kind().is_function() => {
                self.variable_annotation(name, assignment)?
            }
            _ => self.unevaluated(assignment.annotation)?,
        }
        self.expressions(&assignment.value)
    }

    /// An annotation that a class or a module keeps.
    fn variable_annotation(&mut self, name: &'a str, assignment: &'a AnnAssign<'a>) -> Result {
        let annotation = assignment.annotation;
        // A module can be looked at before it has run to its end.
        let is_conditional = self.place.is_conditional || self.current == Scopes::MODULE;
        let name = self.scopes.mangle(self.current, name);
        self.scope().annotated.insert(
            NodeId::of(assignment),
            Annotated {
                name,
                annotation,
                is_conditional,
            },
        );
        if self.scopes.annotations_are_text() {
            return self.unevaluated(annotation);
        }

        let scope = match self.scope().annotations {
            Some(scope) => scope,
            None => self.open(
                ScopeKind::Annotations,
                Title::new(ANNOTATE, annotation.span),
            ),
        };
        self.scope().annotations = Some(scope);
        if is_conditional {
            self.note_in(scope, REACHED_ANNOTATIONS, Usage::READ);
        }
        self.within(scope, ANNOTATION, |this| this.expression(annotation))
    }
}
