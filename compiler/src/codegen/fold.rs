//! The constant expressions that are cheap and safe to evaluate now.

use std::rc::Rc;

use dashu_int::IBig;

use super::Generator;
use crate::bytecode::{BinaryOp, Constant, UnaryOp};
use crate::tree::{Expr, ExprKind, Exprs};

/// Folding is tried at every level of an expression, so an unbounded depth would be quadratic.
/// This also bounds the recursion.
const MAX_DEPTH: u32 = 8;
const MAX_SHIFT: usize = 128;

impl Generator<'_, '_> {
    pub(super) fn fold(&self, expr: Expr) -> Option<Constant> {
        self.fold_within(expr, MAX_DEPTH)
    }

    pub(super) fn fold_all(&self, items: Exprs) -> Option<Rc<[Constant]>> {
        items.iter().map(|item| self.fold(item)).collect()
    }

    fn fold_within(&self, expr: Expr, depth: u32) -> Option<Constant> {
        let inner = |expr| self.fold_within(expr, depth.checked_sub(1)?);
        Some(match expr.kind {
            ExprKind::Constant { value, .. } => value.clone(),
            ExprKind::Name {
                id: "__debug__", ..
            } => Constant::Bool(self.settings.optimize == 0),
            ExprKind::Tuple { elts, .. } => {
                Constant::Tuple(elts.iter().copied().map(inner).collect::<Option<_>>()?)
            }
            ExprKind::Slice { lower, upper, step } => {
                let part = |part: Option<_>| part.map_or(Some(Constant::None), inner);
                Constant::Slice([part(lower)?, part(upper)?, part(step)?].into())
            }
            ExprKind::UnaryOp { op, operand } => match (op, inner(operand)?) {
                (UnaryOp::Neg, Constant::Int(int)) => Constant::Int(-int),
                (UnaryOp::Neg, Constant::Float(float)) => Constant::Float(-float),
                (UnaryOp::Neg, Constant::Complex(real, imaginary)) => {
                    Constant::Complex(-real, -imaginary)
                }
                (UnaryOp::Invert, Constant::Int(int)) => Constant::Int(!int),
                _ => return None,
            },
            ExprKind::BinOp { left, op, right } => match (inner(left)?, inner(right)?) {
                (Constant::Int(a), Constant::Int(b)) => Constant::Int(fold_integers(op, a, b)?),
                (Constant::Float(a), Constant::Float(b)) => Constant::Float(fold_floats(op, a, b)?),
                (Constant::Int(a), Constant::Complex(real, imaginary)) => {
                    fold_complex(op, i32::try_from(a).ok()?.into(), real, imaginary)?
                }
                (Constant::Float(a), Constant::Complex(real, imaginary)) => {
                    fold_complex(op, a, real, imaginary)?
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// A real number plus or minus a complex one, which is how a complex literal is written.
fn fold_complex(op: BinaryOp, left: f64, real: f64, imaginary: f64) -> Option<Constant> {
    let imaginary = match op {
        BinaryOp::Add => imaginary,
        BinaryOp::Sub => -imaginary,
        _ => return None,
    };
    Some(Constant::Complex(fold_floats(op, left, real)?, imaginary))
}

fn fold_integers(op: BinaryOp, a: IBig, b: IBig) -> Option<IBig> {
    let small = || {
        usize::try_from(&b)
            .ok()
            .filter(|&count| count <= MAX_SHIFT && i64::try_from(&a).is_ok())
    };
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::LShift => &a << small()?,
        BinaryOp::Pow => a.pow(small()?),
        _ => return None,
    })
}

fn fold_floats(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::TrueDiv => a / b,
        _ => return None,
    };
    result.is_finite().then_some(result)
}

/// The truth of a constant, where that is plain.
pub(super) fn truth(constant: &Constant) -> Option<bool> {
    match constant {
        Constant::None => Some(false),
        Constant::Bool(value) => Some(*value),
        Constant::Int(int) => Some(!int.is_zero()),
        _ => None,
    }
}
