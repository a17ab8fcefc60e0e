//! What several passes ask of nodes.

use super::convert::Node;
use super::nodes::*;
use crate::bytecode::Constant;
use crate::error::Result;

pub(crate) fn docstring<'a>(body: Block<'a>) -> Option<&'a Constant> {
    let StmtKind::Expr { value } = body.first()?.kind else {
        return None;
    };
    value.as_constant().filter(|constant| constant.is_string())
}

impl<'a> Node<ExprKind<'a>> {
    pub(crate) fn as_name(&self) -> Option<&'a str> {
        match self.kind {
            ExprKind::Name { id, .. } => Some(id),
            _ => None,
        }
    }

    pub(crate) fn as_constant(&self) -> Option<&'a Constant> {
        match self.kind {
            ExprKind::Constant { value, .. } => Some(value),
            _ => None,
        }
    }

    /// What follows the `*`.
    pub(crate) fn as_starred(&self) -> Option<Expr<'a>> {
        match self.kind {
            ExprKind::Starred { value, .. } => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_starred(&self) -> bool {
        self.as_starred().is_some()
    }

    pub(crate) fn is_tuple(&self) -> bool {
        matches!(self.kind, ExprKind::Tuple { .. })
    }

    /// The items of a tuple or a list.
    pub(crate) fn elements(&self) -> Option<Exprs<'a>> {
        match self.kind {
            ExprKind::Tuple { elts, .. } | ExprKind::List { elts, .. } => Some(elts),
            _ => None,
        }
    }

    /// What error messages call this kind of expression.
    pub(crate) fn describe(&self) -> &'static str {
        match self.kind {
            ExprKind::Attribute { .. } => "attribute",
            ExprKind::Subscript { .. } => "subscript",
            ExprKind::Starred { .. } => "starred",
            ExprKind::Name { .. } => "name",
            ExprKind::List { .. } => "list",
            ExprKind::Tuple { .. } => "tuple",
            ExprKind::Lambda { .. } => "lambda",
            ExprKind::Call(_) => "function call",
            ExprKind::BoolOp { .. }
            | ExprKind::BinOp { .. }
            | ExprKind::UnaryOp { .. }
            | ExprKind::Slice { .. } => "expression",
            ExprKind::GeneratorExp { .. } => "generator expression",
            ExprKind::Yield { .. } | ExprKind::YieldFrom { .. } => "yield expression",
            ExprKind::Await { .. } => "await expression",
            ExprKind::ListComp { .. } => "list comprehension",
            ExprKind::SetComp { .. } => "set comprehension",
            ExprKind::DictComp { .. } => "dict comprehension",
            ExprKind::Dict { .. } => "dict literal",
            ExprKind::Set { .. } => "set display",
            ExprKind::JoinedStr { .. } | ExprKind::FormattedValue { .. } => "f-string expression",
            ExprKind::TemplateStr { .. } | ExprKind::Interpolation { .. } => "t-string expression",
            ExprKind::Constant { value, .. } => match value {
                Constant::None => "None",
                Constant::Bool(true) => "True",
                Constant::Bool(false) => "False",
                Constant::Ellipsis => "ellipsis",
                _ => "literal",
            },
            ExprKind::Compare(_) => "comparison",
            ExprKind::IfExp { .. } => "conditional expression",
            ExprKind::NamedExpr { .. } => "named expression",
        }
    }

    /// Visits the operands. Lambdas, comprehensions and `:=` also bind names, and are left to the caller.
    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(Expr<'a>) -> Result) -> Result {
        match self.kind {
            ExprKind::BoolOp { values, .. }
            | ExprKind::JoinedStr { values }
            | ExprKind::TemplateStr { values }
            | ExprKind::Set { elts: values }
            | ExprKind::List { elts: values, .. }
            | ExprKind::Tuple { elts: values, .. } => values.iter().copied().try_for_each(visit),
            ExprKind::UnaryOp { operand: value, .. }
            | ExprKind::Await { value }
            | ExprKind::YieldFrom { value }
            | ExprKind::Attribute { value, .. }
            | ExprKind::Starred { value, .. } => visit(value),
            ExprKind::Yield { value } => value.into_iter().try_for_each(visit),
            ExprKind::BinOp { left, right, .. } => [left, right].into_iter().try_for_each(visit),
            ExprKind::Subscript { value, slice, .. } => {
                [value, slice].into_iter().try_for_each(visit)
            }
            ExprKind::IfExp { test, body, orelse } => {
                [test, body, orelse].into_iter().try_for_each(visit)
            }
            ExprKind::Slice { lower, upper, step } => [lower, upper, step]
                .into_iter()
                .flatten()
                .try_for_each(visit),
            ExprKind::Dict { keys, values } => keys
                .iter()
                .flatten()
                .chain(values)
                .copied()
                .try_for_each(visit),
            ExprKind::FormattedValue {
                value, format_spec, ..
            }
            | ExprKind::Interpolation {
                value, format_spec, ..
            } => {
                visit(value)?;
                format_spec.into_iter().try_for_each(visit)
            }
            ExprKind::Compare(comparison) => {
                visit(comparison.left)?;
                comparison.comparators.iter().copied().try_for_each(visit)
            }
            ExprKind::Call(call) => {
                visit(call.func)?;
                let named = call.keywords.iter().map(|keyword| keyword.value);
                call.args.iter().copied().chain(named).try_for_each(visit)
            }
            ExprKind::Constant { .. }
            | ExprKind::Name { .. }
            | ExprKind::NamedExpr { .. }
            | ExprKind::Lambda { .. }
            | ExprKind::ListComp { .. }
            | ExprKind::SetComp { .. }
            | ExprKind::DictComp { .. }
            | ExprKind::GeneratorExp { .. } => Ok(()),
        }
    }
}

impl<'a> Node<PatternKind<'a>> {
    pub(crate) fn is_star(&self) -> bool {
        matches!(self.kind, PatternKind::MatchStar { .. })
    }

    /// The name that this pattern itself binds.
    pub(crate) fn captured_name(&self) -> Option<&'a str> {
        match self.kind {
            PatternKind::MatchAs { name, .. } | PatternKind::MatchStar { name } => name,
            PatternKind::MatchMapping(mapping) => mapping.rest,
            _ => None,
        }
    }

    pub(crate) fn subpatterns(&self) -> Vec<Pattern<'a>> {
        match self.kind {
            PatternKind::MatchSequence { patterns } | PatternKind::MatchOr { patterns } => {
                patterns.to_vec()
            }
            PatternKind::MatchMapping(mapping) => mapping.patterns.to_vec(),
            PatternKind::MatchClass(class) => [class.patterns, class.kwd_patterns].concat(),
            PatternKind::MatchAs { pattern, .. } => pattern.into_iter().collect(),
            PatternKind::MatchValue { .. }
            | PatternKind::MatchSingleton { .. }
            | PatternKind::MatchStar { .. } => Vec::new(),
        }
    }
}

impl<'a> Node<TypeParamKind<'a>> {
    pub(crate) fn name(&self) -> &'a str {
        let (TypeParamKind::TypeVar { name, .. }
        | TypeParamKind::ParamSpec { name, .. }
        | TypeParamKind::TypeVarTuple { name, .. }) = self.kind;
        name
    }

    pub(crate) fn bound(&self) -> Option<Expr<'a>> {
        match self.kind {
            TypeParamKind::TypeVar { bound, .. } => bound,
            _ => None,
        }
    }

    pub(crate) fn default(&self) -> Option<Expr<'a>> {
        let (TypeParamKind::TypeVar { default_value, .. }
        | TypeParamKind::ParamSpec { default_value, .. }
        | TypeParamKind::TypeVarTuple { default_value, .. }) = self.kind;
        default_value
    }
}

impl<'a> Parameters<'a> {
    /// In the order of their registers.
    pub(crate) fn all(&self) -> impl Iterator<Item = &'a Parameter<'a>> + use<'a> {
        let named = self
            .posonlyargs
            .iter()
            .chain(self.args)
            .chain(self.kwonlyargs);
        named.chain(self.vararg).chain(self.kwarg)
    }

    pub(crate) fn all_defaults(&self) -> impl Iterator<Item = Expr<'a>> + use<'a> {
        self.defaults
            .iter()
            .chain(self.kw_defaults.iter().flatten())
            .copied()
    }
}

impl<'a> FunctionDef<'a> {
    /// The annotated names, in the order of `__annotations__`.
    pub(crate) fn annotations(&self) -> impl Iterator<Item = (&'a str, Expr<'a>)> + use<'a> {
        let parameters = self.args;
        let positional = parameters
            .args
            .iter()
            .chain(parameters.posonlyargs)
            .chain(parameters.vararg);
        let all = positional
            .chain(parameters.kwonlyargs)
            .chain(parameters.kwarg);
        let annotated = all.filter_map(|parameter| Some((parameter.arg, parameter.annotation?)));
        annotated.chain(self.returns.map(|returns| ("return", returns)))
    }
}

impl<'a> Alias<'a> {
    /// `import a.b` binds `a`.
    pub(crate) fn bound_name(&self) -> &'a str {
        let written = self.asname.unwrap_or(self.name);
        written.split('.').next().unwrap_or(written)
    }
}
