//! An expression as text, which is what an annotation is under `from __future__ import annotations`.

use super::nodes::*;
use crate::bytecode::{BinaryOp, Constant, Conversion, UnaryOp};
use crate::error::Result;
use crate::stack::StackBudget;

/// How tightly an expression binds, from loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Tuple,
    Test,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Term,
    Factor,
    Power,
    Await,
    Atom,
}

pub(crate) fn unparse(expr: Expr) -> Result<String> {
    Unparser {
        stack: StackBudget::new(),
    }
    .test(expr)
}

/// An operator's level, and those that its left and right operands must have.
fn levels(op: BinaryOp) -> [Level; 3] {
    let (own, tighter) = match op {
        BinaryOp::Pow => return [Level::Power, Level::Await, Level::Power],
        BinaryOp::Or => (Level::BitOr, Level::BitXor),
        BinaryOp::Xor => (Level::BitXor, Level::BitAnd),
        BinaryOp::And => (Level::BitAnd, Level::Shift),
        BinaryOp::LShift | BinaryOp::RShift => (Level::Shift, Level::Sum),
        BinaryOp::Add | BinaryOp::Sub => (Level::Sum, Level::Term),
        _ => (Level::Term, Level::Factor),
    };
    [own, own, tighter]
}

struct Unparser {
    stack: StackBudget,
}

impl Unparser {
    fn test(&self, expr: Expr) -> Result<String> {
        self.at_least(Level::Test, expr)
    }

    fn at_least(&self, wanted: Level, expr: Expr) -> Result<String> {
        self.stack.check()?;
        let (level, text) = self.operation(expr)?;
        Ok(if level < wanted {
            format!("({text})")
        } else {
            text
        })
    }

    fn all(&self, level: Level, exprs: &[Expr]) -> Result<Vec<String>> {
        exprs
            .iter()
            .map(|expr| self.at_least(level, expr))
            .collect()
    }

    fn listed(&self, exprs: &[Expr]) -> Result<String> {
        Ok(self.all(Level::Test, exprs)?.join(", "))
    }

    fn operation(&self, expr: Expr) -> Result<(Level, String)> {
        Ok(match expr.kind {
            ExprKind::BoolOp {
                op: BoolOp::And,
                values,
            } => (Level::And, self.all(Level::Not, values)?.join(" and ")),
            ExprKind::BoolOp {
                op: BoolOp::Or,
                values,
            } => (Level::Or, self.all(Level::And, values)?.join(" or ")),
            ExprKind::BinOp { left, op, right } => {
                let [own, of_left, of_right] = levels(op);
                let left = self.at_least(of_left, left)?;
                let right = self.at_least(of_right, right)?;
                (own, format!("{left} {} {right}", op.symbol()))
            }
            ExprKind::UnaryOp { op, operand } => {
                let (level, symbol) = match op {
                    UnaryOp::Not => (Level::Not, "not "),
                    UnaryOp::Neg => (Level::Factor, "-"),
                    UnaryOp::Pos => (Level::Factor, "+"),
                    UnaryOp::Invert => (Level::Factor, "~"),
                };
                (level, format!("{symbol}{}", self.at_least(level, operand)?))
            }
            ExprKind::Lambda { args, body } => {
                let space = if args.posonlyargs.is_empty() && args.args.is_empty() {
                    ""
                } else {
                    " "
                };
                (
                    Level::Test,
                    format!(
                        "lambda{space}{}: {}",
                        self.parameters(args)?,
                        self.test(body)?
                    ),
                )
            }
            ExprKind::IfExp { test, body, orelse } => {
                let body = self.at_least(Level::Or, body)?;
                let test = self.at_least(Level::Or, test)?;
                (
                    Level::Test,
                    format!("{body} if {test} else {}", self.test(orelse)?),
                )
            }
            ExprKind::Compare(comparison) => {
                let mut text = self.at_least(Level::BitOr, comparison.left)?;
                for (op, right) in comparison.ops.iter().zip(comparison.comparators) {
                    text += &format!(" {} {}", op.symbol(), self.at_least(Level::BitOr, right)?);
                }
                (Level::Comparison, text)
            }
            ExprKind::Await { value } => (
                Level::Await,
                format!("await {}", self.at_least(Level::Atom, value)?),
            ),
            ExprKind::NamedExpr { target, value } => (
                Level::Tuple,
                self.all(Level::Atom, &[target, value])?.join(" := "),
            ),
            ExprKind::Tuple { elts: [only], .. } => {
                (Level::Tuple, format!("{},", self.test(only)?))
            }
            ExprKind::Tuple { elts, .. } if !elts.is_empty() => (Level::Tuple, self.listed(elts)?),
            _ => (Level::Atom, self.atom(expr)?),
        })
    }

    fn atom(&self, expr: Expr) -> Result<String> {
        Ok(match expr.kind {
            ExprKind::Name { id, .. } => id.into(),
            // No literal is infinite, but this one overflows to infinity.
            ExprKind::Constant {
                value: value @ (Constant::Float(_) | Constant::Complex(..)),
                ..
            } => value.to_string().replace("inf", "1e309"),
            ExprKind::Constant { value, kind } => {
                format!("{}{value}", kind.map_or("", |kind| kind.0))
            }
            ExprKind::List { elts, .. } => format!("[{}]", self.listed(elts)?),
            ExprKind::Set { elts: [] } => "{*()}".into(),
            ExprKind::Set { elts } => format!("{{{}}}", self.listed(elts)?),
            ExprKind::Dict { keys, values } => {
                let entries = keys
                    .iter()
                    .zip(values)
                    .map(|(&key, value)| self.entry(key, value));
                format!("{{{}}}", entries.collect::<Result<Vec<_>>>()?.join(", "))
            }
            ExprKind::ListComp { elt, generators } => {
                format!("[{}{}]", self.test(elt)?, self.clauses(generators)?)
            }
            ExprKind::SetComp { elt, generators } => {
                format!("{{{}{}}}", self.test(elt)?, self.clauses(generators)?)
            }
            ExprKind::GeneratorExp { elt, generators } => {
                format!("({}{})", self.test(elt)?, self.clauses(generators)?)
            }
            ExprKind::DictComp {
                key,
                value,
                generators,
            } => format!(
                "{{{}{}}}",
                self.entry(Some(key), value)?,
                self.clauses(generators)?
            ),
            ExprKind::Yield { value: None } => "(yield)".into(),
            ExprKind::Yield { value: Some(value) } => format!("(yield {})", self.test(value)?),
            ExprKind::YieldFrom { value } => format!("(yield from {})", self.test(value)?),
            ExprKind::Call(call) => {
                self.at_least(Level::Atom, call.func)? + &self.arguments(call)?
            }
            ExprKind::Attribute { value, attr, .. } => {
                // After an integer, a period would make a float.
                let space = if matches!(value.as_constant(), Some(Constant::Int(_))) {
                    " "
                } else {
                    ""
                };
                format!("{}{space}.{attr}", self.at_least(Level::Atom, value)?)
            }
            ExprKind::Subscript { value, slice, .. } => format!(
                "{}[{}]",
                self.at_least(Level::Atom, value)?,
                self.at_least(Level::Tuple, slice)?
            ),
            ExprKind::Starred { value, .. } => format!("*{}", self.at_least(Level::BitOr, value)?),
            ExprKind::Slice { lower, upper, step } => {
                let mut text = format!(
                    "{}:{}",
                    self.listed(lower.as_slice())?,
                    self.listed(upper.as_slice())?
                );
                if let Some(step) = step {
                    text += &format!(":{}", self.test(step)?);
                }
                text
            }
            ExprKind::JoinedStr { .. } => {
                format!("f{}", Constant::Str(self.string_part(expr)?.into()))
            }
            ExprKind::TemplateStr { .. } => {
                format!("t{}", Constant::Str(self.string_part(expr)?.into()))
            }
            ExprKind::FormattedValue { .. } | ExprKind::Interpolation { .. } => {
                self.string_part(expr)?
            }
            // Of the operations, only the empty tuple is an atom.
            _ => "()".into(),
        })
    }

    fn entry(&self, key: Option<Expr>, value: Expr) -> Result<String> {
        Ok(match key {
            Some(key) => format!("{}: {}", self.test(key)?, self.test(value)?),
            None => format!("**{}", self.at_least(Level::BitOr, value)?),
        })
    }

    fn clauses(&self, clauses: &[Clause]) -> Result<String> {
        let mut text = String::new();
        for clause in clauses {
            let keyword = if clause.is_async { "async for" } else { "for" };
            let target = self.at_least(Level::Tuple, clause.target)?;
            text += &format!(
                " {keyword} {target} in {}",
                self.at_least(Level::Or, clause.iter)?
            );
            for condition in self.all(Level::Or, clause.ifs)? {
                text += &format!(" if {condition}");
            }
        }
        Ok(text)
    }

    fn arguments(&self, call: &Call) -> Result<String> {
        if let ([only], []) = (call.args, call.keywords)
            && matches!(only.kind, ExprKind::GeneratorExp { .. })
        {
            return self.test(only);
        }
        let mut items = self.all(Level::Test, call.args)?;
        for keyword in call.keywords {
            let value = self.test(keyword.value)?;
            items.push(match keyword.arg {
                Some(name) => format!("{name}={value}"),
                None => format!("**{value}"),
            });
        }
        Ok(format!("({})", items.join(", ")))
    }

    fn parameters(&self, parameters: &Parameters) -> Result<String> {
        let positional = parameters.posonlyargs.iter().chain(parameters.args);
        let mut items: Vec<String> = positional.map(|parameter| parameter.arg.into()).collect();
        for (item, default) in items.iter_mut().rev().zip(parameters.defaults.iter().rev()) {
            *item += &format!("={}", self.test(default)?);
        }
        if !parameters.posonlyargs.is_empty() {
            items.insert(parameters.posonlyargs.len(), "/".into());
        }
        match parameters.vararg {
            Some(parameter) => items.push(format!("*{}", parameter.arg)),
            None if !parameters.kwonlyargs.is_empty() => items.push("*".into()),
            None => {}
        }
        for (parameter, default) in parameters.kwonlyargs.iter().zip(parameters.kw_defaults) {
            items.push(match default {
                Some(default) => format!("{}={}", parameter.arg, self.test(default)?),
                None => parameter.arg.into(),
            });
        }
        if let Some(parameter) = parameters.kwarg {
            items.push(format!("**{}", parameter.arg));
        }
        Ok(items.join(", "))
    }

    /// What stands for this between the quotes of an interpolated string.
    fn string_part(&self, part: Expr) -> Result<String> {
        self.stack.check()?;
        match part.kind {
            ExprKind::Constant {
                value: Constant::Str(text),
                ..
            } => Ok(text.replace('{', "{{").replace('}', "}}")),
            ExprKind::JoinedStr { values } | ExprKind::TemplateStr { values } => {
                values.iter().map(|value| self.string_part(value)).collect()
            }
            ExprKind::Interpolation {
                str: Constant::Str(text),
                conversion,
                format_spec,
                ..
            } => self.field(text, conversion, format_spec),
            ExprKind::FormattedValue {
                value,
                conversion,
                format_spec,
            }
            | ExprKind::Interpolation {
                value,
                conversion,
                format_spec,
                ..
            } => self.field(&self.at_least(Level::Or, value)?, conversion, format_spec),
            _ => self.field(&self.at_least(Level::Or, part)?, -1, None),
        }
    }

    fn field(&self, code: &str, conversion: i32, format_spec: Option<Expr>) -> Result<String> {
        let space = if code.starts_with('{') { " " } else { "" };
        let conversion = Conversion::from_code(conversion).map_or("", Conversion::symbol);
        let spec = match format_spec {
            Some(spec) => format!(":{}", self.string_part(spec)?),
            None => String::new(),
        };
        Ok(format!("{{{space}{code}{conversion}{spec}}}"))
    }
}
