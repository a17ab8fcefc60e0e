//! Expressions that are valid but surely not what was meant, and so get a `SyntaxWarning`.

use crate::bytecode::{CompareOp, Constant};
use crate::tree::{Compare, Context, Expr, ExprKind};

/// The part of the expression to warn of, and the warning.
pub(super) fn suspicion<'a>(expr: Expr<'a>) -> Option<(Expr<'a>, String)> {
    let missed_comma = |culprit, problem: String| {
        Some((culprit, format!("{problem}; perhaps you missed a comma?")))
    };
    match expr.kind {
        ExprKind::Compare(comparison) => Some((expr, identity_of_literal(comparison)?)),
        ExprKind::Call(call) => match evident_type(call.func)? {
            "function" => None,
            callee => missed_comma(call.func, format!("'{callee}' object is not callable")),
        },
        ExprKind::Subscript {
            value,
            slice,
            ctx: Context::Load,
        } => match evident_type(value)? {
            "dict" => None,
            sequence @ ("str" | "bytes" | "tuple" | "list") => match evident_type(slice)? {
                "int" | "bool" => None,
                index => missed_comma(
                    value,
                    format!("{sequence} indices must be integers or slices, not {index}"),
                ),
            },
            other => missed_comma(value, format!("'{other}' object is not subscriptable")),
        },
        _ => None,
    }
}

fn identity_of_literal(comparison: &Compare) -> Option<String> {
    let mut left = comparison.left;
    for (&op, &right) in comparison.ops.iter().zip(comparison.comparators) {
        if matches!(op, CompareOp::Is | CompareOp::IsNot)
            && let Some(literal) = [left, right]
                .into_iter()
                .find(|side| has_no_fixed_identity(side))
        {
            let meant = if op == CompareOp::Is { "==" } else { "!=" };
            return Some(format!(
                "\"{}\" with '{}' literal. Did you mean \"{meant}\"?",
                op.symbol(),
                evident_type(literal)?
            ));
        }
        left = right;
    }
    None
}

fn has_no_fixed_identity(expr: Expr) -> bool {
    match expr.kind {
        ExprKind::Constant { value, .. } => !matches!(
            value,
            Constant::None | Constant::Bool(_) | Constant::Ellipsis
        ),
        ExprKind::Tuple { elts, .. } => elts.iter().all(|item| item.as_constant().is_some()),
        _ => false,
    }
}

/// The name of the value's class, if the syntax alone tells it.
fn evident_type(expr: Expr) -> Option<&'static str> {
    Some(match expr.kind {
        ExprKind::Constant { value, .. } => value.type_name(),
        ExprKind::Tuple { .. } => "tuple",
        ExprKind::List { .. } | ExprKind::ListComp { .. } => "list",
        ExprKind::Dict { .. } | ExprKind::DictComp { .. } => "dict",
        ExprKind::Set { .. } | ExprKind::SetComp { .. } => "set",
        ExprKind::GeneratorExp { .. } => "generator",
        ExprKind::Lambda { .. } => "function",
        ExprKind::JoinedStr { .. } | ExprKind::FormattedValue { .. } => "str",
        ExprKind::TemplateStr { .. } | ExprKind::Interpolation { .. } => {
            "string.templatelib.Template"
        }
        _ => return None,
    })
}
