//! Literals, and the constant expressions that are cheap and safe to evaluate now.

use dashu_int::IBig;
use ruff_python_ast::{self as ast, Expr, Number, Operator};

use super::Generator;
use crate::bytecode::Constant;

/// Folding is tried at every level of an expression, so an unbounded depth would be quadratic.
const MAX_DEPTH: u32 = 8;
const MAX_SHIFT: usize = 128;

impl Generator<'_> {
    pub(super) fn fold(&self, expr: &Expr) -> Option<Constant> {
        self.fold_within(expr, MAX_DEPTH)
    }

    pub(super) fn fold_all(&self, items: &[Expr]) -> Option<std::rc::Rc<[Constant]>> {
        items.iter().map(|item| self.fold(item)).collect()
    }

    fn fold_within(&self, expr: &Expr, depth: u32) -> Option<Constant> {
        let inner = |expr| self.fold_within(expr, depth.checked_sub(1)?);
        Some(match expr {
            Expr::NoneLiteral(_) => Constant::None,
            Expr::EllipsisLiteral(_) => Constant::Ellipsis,
            Expr::BooleanLiteral(literal) => Constant::Bool(literal.value),
            Expr::Name(name) if name.id == "__debug__" => {
                Constant::Bool(self.options.optimize == 0)
            }
            Expr::NumberLiteral(literal) => match &literal.value {
                Number::Int(int) => Constant::Int(self.integer(int, literal)),
                Number::Float(float) => Constant::Float(*float),
                Number::Complex { real, imag } => Constant::Complex(*real, *imag),
            },
            Expr::StringLiteral(literal) => self.string(literal),
            Expr::BytesLiteral(literal) => Constant::Bytes(literal.value.bytes().collect()),
            Expr::Tuple(tuple) => {
                Constant::Tuple(tuple.elts.iter().map(inner).collect::<Option<_>>()?)
            }
            Expr::Slice(slice) => {
                let [start, stop, step] = [&slice.lower, &slice.upper, &slice.step]
                    .map(|part| part.as_deref().map_or(Some(Constant::None), inner));
                Constant::Slice([start?, stop?, step?].into())
            }
            Expr::UnaryOp(unary) => match (unary.op, inner(&unary.operand)?) {
                (ast::UnaryOp::USub, Constant::Int(int)) => Constant::Int(-int),
                (ast::UnaryOp::USub, Constant::Float(float)) => Constant::Float(-float),
                (ast::UnaryOp::USub, Constant::Complex(real, imag)) => {
                    Constant::Complex(-real, -imag)
                }
                (ast::UnaryOp::Invert, Constant::Int(int)) => Constant::Int(!int),
                _ => return None,
            },
            Expr::BinOp(binary) => match (inner(&binary.left)?, inner(&binary.right)?) {
                (Constant::Int(a), Constant::Int(b)) => {
                    Constant::Int(fold_integers(binary.op, a, b)?)
                }
                (Constant::Float(a), Constant::Float(b)) => {
                    Constant::Float(fold_floats(binary.op, a, b)?)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn integer(&self, int: &ast::Int, literal: &ast::ExprNumberLiteral) -> IBig {
        int.as_u64().map_or_else(
            || {
                let digits = self.source.slice(literal).to_ascii_lowercase();
                IBig::from_str_with_radix_prefix(&digits)
                    .expect("the lexer checked the digits")
                    .0
            },
            IBig::from,
        )
    }
}

fn fold_integers(op: Operator, a: IBig, b: IBig) -> Option<IBig> {
    let small = || {
        usize::try_from(&b)
            .ok()
            .filter(|&count| count <= MAX_SHIFT && i64::try_from(&a).is_ok())
    };
    Some(match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::LShift => &a << small()?,
        Operator::Pow => a.pow(small()?),
        _ => return None,
    })
}

fn fold_floats(op: Operator, a: f64, b: f64) -> Option<f64> {
    let result = match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div => a / b,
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
