//! Checks that a tree which a program made has the shape of one that the parser could have made.

use super::nodes::*;
use crate::bytecode::{BinaryOp, Constant, Conversion, UnaryOp};
use crate::error::{CompileError, ErrorKind, Result};
use crate::span::Span;
use crate::stack::StackBudget;

pub(super) fn validate(root: &Root) -> Result {
    let validator = Validator {
        stack: StackBudget::new(),
    };
    match *root {
        Root::Module { body, .. } | Root::Interactive { body } => validator.block(body),
        Root::Expression { body } => validator.load(body),
        Root::FunctionType { argtypes, returns } => {
            validator.load_all(argtypes)?;
            validator.load(returns)
        }
    }
}

fn refuse(kind: ErrorKind, message: impl Into<String>) -> Result {
    Err(CompileError::unplaced(kind, message))
}

fn require(holds: bool, message: &str) -> Result {
    if holds {
        Ok(())
    } else {
        refuse(ErrorKind::Value, message)
    }
}

fn require_some<T>(items: &[T], field: &str, class: &str) -> Result {
    if items.is_empty() {
        refuse(ErrorKind::Value, format!("empty {field} on {class}"))
    } else {
        Ok(())
    }
}

fn check_name(name: &str) -> Result {
    match name {
        "None" | "True" | "False" => refuse(
            ErrorKind::Value,
            format!("identifier field can't represent '{name}' constant"),
        ),
        _ => Ok(()),
    }
}

fn check_span(span: Span) -> Result {
    let Span {
        line,
        column,
        end_line,
        end_column,
    } = span;
    let message = if line > end_line {
        format!("AST node line range ({line}, {end_line}) is not valid")
    } else if line < 0 && end_line != line || column < 0 && end_column != column {
        format!(
            "AST node column range ({column}, {end_column}) for line range ({line}, {end_line}) is not valid"
        )
    } else if line == end_line && column > end_column {
        format!("line {line}, column {column}-{end_column} is not a valid range")
    } else {
        return Ok(());
    };
    refuse(ErrorKind::Value, message)
}

fn check_conversion(code: i32) -> Result {
    match Conversion::from_code(code) {
        Some(_) => Ok(()),
        None => refuse(
            ErrorKind::Value,
            format!("Unrecognized conversion character {code}"),
        ),
    }
}

struct Validator {
    stack: StackBudget,
}

impl Validator {
    fn block(&self, block: Block) -> Result {
        block
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    fn body(&self, body: Block, class: &str) -> Result {
        require_some(body, "body", class)?;
        self.block(body)
    }

    fn statement(&self, statement: &Stmt) -> Result {
        self.stack.check()?;
        check_span(statement.span)?;
        match statement.kind {
            StmtKind::FunctionDef(def) => self.function(def, "FunctionDef"),
            StmtKind::AsyncFunctionDef(def) => self.function(def, "AsyncFunctionDef"),
            StmtKind::ClassDef(def) => {
                self.body(def.body, "ClassDef")?;
                self.type_params(def.type_params)?;
                self.load_all(def.bases)?;
                for keyword in def.keywords {
                    self.load(keyword.value)?;
                }
                self.load_all(def.decorator_list)
            }
            StmtKind::Return { value } => self.load_optional(value),
            StmtKind::Delete { targets } => {
                require_some(targets, "targets", "Delete")?;
                self.expressions(targets, Context::Del)
            }
            StmtKind::Assign { targets, value, .. } => {
                require_some(targets, "targets", "Assign")?;
                self.expressions(targets, Context::Store)?;
                self.load(value)
            }
            StmtKind::AugAssign { target, value, .. } => {
                self.single_target(target, "augmented")?;
                self.load(value)
            }
            StmtKind::AnnAssign(assignment) => {
                if assignment.simple && assignment.target.as_name().is_none() {
                    return refuse(ErrorKind::Type, "AnnAssign with simple non-Name target");
                }
                self.single_target(assignment.target, "annotated")?;
                self.load_optional(assignment.value)?;
                self.load(assignment.annotation)
            }
            StmtKind::TypeAlias(alias) => {
                if alias.name.as_name().is_none() {
                    return refuse(ErrorKind::Type, "TypeAlias with non-Name name");
                }
                self.expression(alias.name, Context::Store)?;
                self.type_params(alias.type_params)?;
                self.load(alias.value)
            }
            StmtKind::For(repetition) => self.for_loop(repetition, "For"),
            StmtKind::AsyncFor(repetition) => self.for_loop(repetition, "AsyncFor"),
            StmtKind::While { test, body, orelse } => self.branches(test, body, orelse, "While"),
            StmtKind::If { test, body, orelse } => self.branches(test, body, orelse, "If"),
            StmtKind::With(with) => self.with(with, "With"),
            StmtKind::AsyncWith(with) => self.with(with, "AsyncWith"),
            StmtKind::Match { subject, cases } => {
                self.load(subject)?;
                require_some(cases, "cases", "Match")?;
                for case in cases {
                    self.lone_pattern(case.pattern)?;
                    self.load_optional(case.guard)?;
                    self.body(case.body, "match_case")?;
                }
                Ok(())
            }
            StmtKind::Raise { exc, cause } => {
                require(
                    exc.is_some() || cause.is_none(),
                    "Raise with cause but no exception",
                )?;
                self.load_optional(exc)?;
                self.load_optional(cause)
            }
            StmtKind::Try(attempt) => self.attempt(attempt, "Try"),
            StmtKind::TryStar(attempt) => self.attempt(attempt, "TryStar"),
            StmtKind::Assert { test, msg } => {
                self.load(test)?;
                self.load_optional(msg)
            }
            StmtKind::Import { names } => require_some(names, "names", "Import"),
            StmtKind::ImportFrom { names, level, .. } => {
                require(level.unwrap_or(0) >= 0, "Negative ImportFrom level")?;
                require_some(names, "names", "ImportFrom")
            }
            StmtKind::Global { names } => require_some(names, "names", "Global"),
            StmtKind::Nonlocal { names } => require_some(names, "names", "Nonlocal"),
            StmtKind::Expr { value } => self.load(value),
            StmtKind::Pass | StmtKind::Break | StmtKind::Continue => Ok(()),
        }
    }

    fn single_target(&self, target: Expr, assignment: &str) -> Result {
        self.expression(target, Context::Store)?;
        if target.is_starred() || target.elements().is_some() {
            return refuse(
                ErrorKind::Value,
                format!("invalid node type for {assignment} assignment"),
            );
        }
        Ok(())
    }

    fn function(&self, def: &FunctionDef, class: &str) -> Result {
        self.body(def.body, class)?;
        self.type_params(def.type_params)?;
        self.parameters(def.args)?;
        self.load_all(def.decorator_list)?;
        self.load_optional(def.returns)
    }

    fn parameters(&self, parameters: &Parameters) -> Result {
        for parameter in parameters.all() {
            check_span(parameter.span)?;
            self.load_optional(parameter.annotation)?;
        }
        let positional = parameters.posonlyargs.len() + parameters.args.len();
        require(
            parameters.defaults.len() <= positional,
            "more positional defaults than args on arguments",
        )?;
        require(
            parameters.kw_defaults.len() == parameters.kwonlyargs.len(),
            "length of kwonlyargs is not the same as kw_defaults on arguments",
        )?;
        parameters
            .all_defaults()
            .try_for_each(|default| self.load(default))
    }

    fn type_params(&self, params: &[TypeParam]) -> Result {
        for param in params {
            check_span(param.span)?;
            check_name(param.name())?;
            self.load_optional(param.bound())?;
            self.load_optional(param.default())?;
        }
        Ok(())
    }

    fn for_loop(&self, repetition: &For, class: &str) -> Result {
        self.expression(repetition.target, Context::Store)?;
        self.branches(repetition.iter, repetition.body, repetition.orelse, class)
    }

    fn branches(&self, head: Expr, body: Block, orelse: Block, class: &str) -> Result {
        self.load(head)?;
        self.body(body, class)?;
        self.block(orelse)
    }

    fn with(&self, with: &With, class: &str) -> Result {
        require_some(with.items, "items", class)?;
        for item in with.items {
            self.load(item.context_expr)?;
            self.expressions(item.optional_vars.as_slice(), Context::Store)?;
        }
        self.body(with.body, class)
    }

    fn attempt(&self, attempt: &Try, class: &str) -> Result {
        self.body(attempt.body, class)?;
        if attempt.handlers.is_empty() {
            require(
                !attempt.finalbody.is_empty(),
                &format!("{class} has neither except handlers nor finalbody"),
            )?;
            require(
                attempt.orelse.is_empty(),
                &format!("{class} has orelse but no except handlers"),
            )?;
        }
        for handler in attempt.handlers {
            check_span(handler.span)?;
            self.load_optional(handler.r#type)?;
            self.body(handler.body, "ExceptHandler")?;
        }
        self.block(attempt.finalbody)?;
        self.block(attempt.orelse)
    }

    fn load(&self, expr: Expr) -> Result {
        self.expression(expr, Context::Load)
    }

    fn load_optional(&self, expr: Option<Expr>) -> Result {
        self.load_all(expr.as_slice())
    }

    fn load_all(&self, exprs: &[Expr]) -> Result {
        self.expressions(exprs, Context::Load)
    }

    fn expressions(&self, exprs: &[Expr], context: Context) -> Result {
        exprs
            .iter()
            .try_for_each(|expr| self.expression(expr, context))
    }

    fn expression(&self, expr: Expr, context: Context) -> Result {
        self.stack.check()?;
        check_span(expr.span)?;
        check_context(expr, context)?;
        match expr.kind {
            ExprKind::Starred { value, .. } => return self.expression(value, context),
            ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => {
                return self.expressions(elts, context);
            }
            ExprKind::BoolOp { values, .. } => {
                require(values.len() >= 2, "BoolOp with less than 2 values")?
            }
            ExprKind::Dict { keys, values } => require(
                keys.len() == values.len(),
                "Dict doesn't have the same number of keys as values",
            )?,
            ExprKind::Compare(Compare {
                ops, comparators, ..
            }) => {
                require(!comparators.is_empty(), "Compare with no comparators")?;
                require(
                    ops.len() == comparators.len(),
                    "Compare has a different number of comparators and operands",
                )?;
            }
            ExprKind::NamedExpr { target, value } => {
                if target.as_name().is_none() {
                    return refuse(ErrorKind::Type, "NamedExpr target must be a Name");
                }
                self.load(value)?;
            }
            ExprKind::Lambda { args, body } => {
                self.parameters(args)?;
                self.load(body)?;
            }
            ExprKind::ListComp { elt, generators }
            | ExprKind::SetComp { elt, generators }
            | ExprKind::GeneratorExp { elt, generators } => {
                self.comprehension(generators, &[elt])?;
            }
            ExprKind::DictComp {
                key,
                value,
                generators,
            } => self.comprehension(generators, &[key, value])?,
            ExprKind::FormattedValue { conversion, .. }
            | ExprKind::Interpolation { conversion, .. } => check_conversion(conversion)?,
            _ => {}
        }
        expr.for_each_operand(|operand| self.load(operand))
    }

    fn comprehension(&self, clauses: &[Clause], results: &[Expr]) -> Result {
        require(!clauses.is_empty(), "comprehension with no generators")?;
        for clause in clauses {
            self.expression(clause.target, Context::Store)?;
            self.load(clause.iter)?;
            self.load_all(clause.ifs)?;
        }
        self.load_all(results)
    }

    /// A pattern that is not an item of a sequence.
    fn lone_pattern(&self, pattern: Pattern) -> Result {
        require(!pattern.is_star(), "can't use MatchStar here")?;
        self.pattern(pattern)
    }

    fn pattern(&self, pattern: Pattern) -> Result {
        self.stack.check()?;
        check_span(pattern.span)?;
        if let Some(name) = pattern.captured_name() {
            require(name != "_", "can't capture name '_' in patterns")?;
            check_name(name)?;
        }
        match pattern.kind {
            PatternKind::MatchSequence { patterns } => {
                return patterns.iter().try_for_each(|item| self.pattern(item));
            }
            PatternKind::MatchValue { value } => self.pattern_value(value)?,
            PatternKind::MatchSingleton { value } => require(
                is_singleton(value),
                "MatchSingleton can only contain True, False and None",
            )?,
            PatternKind::MatchMapping(mapping) => {
                require(
                    mapping.keys.len() == mapping.patterns.len(),
                    "MatchMapping doesn't have the same number of keys as patterns",
                )?;
                for key in mapping.keys {
                    if !key.as_constant().is_some_and(is_singleton) {
                        self.pattern_value(key)?;
                    }
                }
            }
            PatternKind::MatchClass(class) => self.class_pattern(class)?,
            PatternKind::MatchAs { pattern, name } => require(
                pattern.is_none() || name.is_some(),
                "MatchAs must specify a target name if a pattern is given",
            )?,
            PatternKind::MatchOr { patterns } => {
                require(patterns.len() >= 2, "MatchOr requires at least 2 patterns")?
            }
            PatternKind::MatchStar { .. } => {}
        }
        pattern
            .subpatterns()
            .into_iter()
            .try_for_each(|inner| self.lone_pattern(inner))
    }

    fn class_pattern(&self, class: &MatchClass) -> Result {
        require(
            class.kwd_attrs.len() == class.kwd_patterns.len(),
            "MatchClass doesn't have the same number of keyword attributes as patterns",
        )?;
        self.load(class.cls)?;
        let mut first = class.cls;
        while let ExprKind::Attribute { value, .. } = first.kind {
            first = value;
        }
        require(
            first.as_name().is_some(),
            "MatchClass cls field can only contain Name or Attribute nodes.",
        )?;
        class.kwd_attrs.iter().try_for_each(|name| check_name(name))
    }

    fn pattern_value(&self, value: Expr) -> Result {
        self.load(value)?;
        let is_allowed = match value.kind {
            ExprKind::Constant { value, .. } => {
                let is_literal = value.is_string()
                    || matches!(
                        value,
                        Constant::Int(_)
                            | Constant::Float(_)
                            | Constant::Complex(..)
                            | Constant::Bytes(_)
                    );
                return require(
                    is_literal,
                    "unexpected constant inside of a literal pattern",
                );
            }
            // Code generation refuses the strings, with a syntax error.
            ExprKind::Attribute { .. }
            | ExprKind::JoinedStr { .. }
            | ExprKind::TemplateStr { .. } => true,
            ExprKind::UnaryOp {
                op: UnaryOp::Neg,
                operand,
            } => is_real(operand) || is_imaginary(operand),
            ExprKind::BinOp {
                left,
                op: BinaryOp::Add | BinaryOp::Sub,
                right,
            } => match left.kind {
                ExprKind::UnaryOp {
                    op: UnaryOp::Neg,
                    operand,
                } => is_real(operand) && is_imaginary(right),
                _ => is_real(left) && is_imaginary(right),
            },
            _ => false,
        };
        require(
            is_allowed,
            "patterns may only match literals and attribute lookups",
        )
    }
}

fn check_context(expr: Expr, wanted: Context) -> Result {
    if let Some(name) = expr.as_name() {
        check_name(name)?;
    }
    let message = match expr.kind {
        ExprKind::Attribute { ctx, .. }
        | ExprKind::Subscript { ctx, .. }
        | ExprKind::Starred { ctx, .. }
        | ExprKind::Name { ctx, .. }
        | ExprKind::List { ctx, .. }
        | ExprKind::Tuple { ctx, .. } => {
            if ctx == wanted {
                return Ok(());
            }
            format!("expression must have {wanted:?} context but has {ctx:?} instead")
        }
        _ if wanted == Context::Load => return Ok(()),
        _ => format!("expression which can't be assigned to in {wanted:?} context"),
    };
    refuse(ErrorKind::Value, message)
}

fn is_singleton(constant: &Constant) -> bool {
    matches!(constant, Constant::None | Constant::Bool(_))
}

fn is_real(expr: Expr) -> bool {
    matches!(
        expr.as_constant(),
        Some(Constant::Int(_) | Constant::Float(_))
    )
}

fn is_imaginary(expr: Expr) -> bool {
    matches!(expr.as_constant(), Some(Constant::Complex(..)))
}
