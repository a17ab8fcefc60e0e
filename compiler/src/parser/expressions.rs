//! Expressions, from the loosest operators down to attributes and subscripts.

use super::cursor::Items;
use super::{Memo, Parser};
use crate::bytecode::{BinaryOp, CompareOp, UnaryOp};
use crate::lexer::Kind;
use crate::options::CompileFlags;
use crate::tree::{BoolOp, Compare, Context, Expr, ExprKind};

/// The precedence of `+` and `-`.
const SUM: u8 = 5;

/// The operator and its precedence. `**` is not among these, since it binds tighter than a sign.
fn binary_operator(kind: Kind) -> Option<(BinaryOp, u8)> {
    Some(match kind {
        Kind::Bar => (BinaryOp::Or, 1),
        Kind::Caret => (BinaryOp::Xor, 2),
        Kind::Ampersand => (BinaryOp::And, 3),
        Kind::LeftShift => (BinaryOp::LShift, 4),
        Kind::RightShift => (BinaryOp::RShift, 4),
        Kind::Plus => (BinaryOp::Add, SUM),
        Kind::Minus => (BinaryOp::Sub, SUM),
        Kind::Star => (BinaryOp::Mul, 6),
        Kind::Slash => (BinaryOp::TrueDiv, 6),
        Kind::DoubleSlash => (BinaryOp::FloorDiv, 6),
        Kind::Percent => (BinaryOp::Mod, 6),
        Kind::At => (BinaryOp::MatMul, 6),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// What can stand on the right of `=`.
    pub(super) fn assigned_value(&mut self) -> Option<Expr<'a>> {
        if self.at(Kind::Yield) {
            self.yield_expression()
        } else {
            self.star_expressions()
        }
    }

    pub(super) fn yield_expression(&mut self) -> Option<Expr<'a>> {
        let start = self.eat(Kind::Yield)?.span;
        let kind = match self.after(Kind::From, Self::expression) {
            Some(value) => ExprKind::YieldFrom { value },
            None => ExprKind::Yield {
                value: self.attempt(Self::star_expressions),
            },
        };
        Some(self.node(start, kind))
    }

    pub(super) fn star_expressions(&mut self) -> Option<Expr<'a>> {
        self.tuple_or_item(Self::star_expression)
    }

    pub(super) fn star_expression(&mut self) -> Option<Expr<'a>> {
        if self.at(Kind::Star) {
            self.starred(Self::bitwise_or)
        } else {
            self.expression()
        }
    }

    /// An item of a tuple, a list or a set.
    pub(super) fn display_item(&mut self) -> Option<Expr<'a>> {
        if self.at(Kind::Star) {
            self.starred(Self::bitwise_or)
        } else {
            self.named_expression()
        }
    }

    pub(super) fn starred(
        &mut self,
        operand: fn(&mut Self) -> Option<Expr<'a>>,
    ) -> Option<Expr<'a>> {
        let start = self.eat(Kind::Star)?.span;
        let value = operand(self)?;
        Some(self.node(
            start,
            ExprKind::Starred {
                value,
                ctx: Context::Load,
            },
        ))
    }

    pub(super) fn named_expression(&mut self) -> Option<Expr<'a>> {
        if !self.at_name_before(Kind::ColonEqual) {
            self.suspect(Self::explain_named_expression);
        }
        self.walrus_or_expression()
    }

    pub(super) fn walrus_or_expression(&mut self) -> Option<Expr<'a>> {
        if !self.at_name_before(Kind::ColonEqual) {
            let expr = self.expression()?;
            return if self.at(Kind::ColonEqual) {
                None
            } else {
                Some(expr)
            };
        }
        let target = self.name_expression(Context::Store)?;
        self.eat(Kind::ColonEqual)?;
        let value = self.expression()?;
        self.require_version(8, "Assignment expressions are")?;
        Some(self.node(target.span, ExprKind::NamedExpr { target, value }))
    }

    pub(super) fn expression(&mut self) -> Option<Expr<'a>> {
        self.check_stack()?;
        self.remembered(Memo::Expression, |parser| {
            parser.suspect(Self::explain_expression);
            parser.conditional()
        })
    }

    pub(super) fn conditional(&mut self) -> Option<Expr<'a>> {
        if self.at(Kind::Lambda) {
            return self.lambda();
        }
        let start = self.here();
        let body = self.disjunction()?;
        let whole = self.after(Kind::If, |parser| {
            let test = parser.disjunction()?;
            parser.eat(Kind::Else)?;
            let orelse = parser.expression()?;
            Some(parser.node(start, ExprKind::IfExp { test, body, orelse }))
        });
        whole.or(Some(body))
    }

    pub(super) fn disjunction(&mut self) -> Option<Expr<'a>> {
        self.boolean_chain(Kind::Or, BoolOp::Or, |parser| {
            parser.boolean_chain(Kind::And, BoolOp::And, Self::inversion)
        })
    }

    fn boolean_chain(
        &mut self,
        keyword: Kind,
        op: BoolOp,
        operand: impl Fn(&mut Self) -> Option<Expr<'a>>,
    ) -> Option<Expr<'a>> {
        let start = self.here();
        let first = operand(self)?;
        if !self.at(keyword) {
            return Some(first);
        }
        match self.continued(first, keyword, operand)[..] {
            [only] => Some(only),
            ref values => Some(self.node(
                start,
                ExprKind::BoolOp {
                    op,
                    values: self.arena.list(values),
                },
            )),
        }
    }

    fn inversion(&mut self) -> Option<Expr<'a>> {
        let Some(keyword) = self.eat(Kind::Not) else {
            return self.comparison();
        };
        self.check_stack()?;
        let operand = self.inversion()?;
        Some(self.node(
            keyword.span,
            ExprKind::UnaryOp {
                op: UnaryOp::Not,
                operand,
            },
        ))
    }

    fn comparison(&mut self) -> Option<Expr<'a>> {
        let start = self.here();
        let left = self.bitwise_or()?;
        let mut ops = Items::new();
        let mut comparators = Items::new();
        while let Some((op, right)) =
            self.attempt(|parser| Some((parser.comparison_operator()?, parser.bitwise_or()?)))
        {
            ops.push(op);
            comparators.push(right);
        }
        if ops.is_empty() {
            return Some(left);
        }
        let comparison = Compare {
            left,
            ops: self.arena.list(&ops),
            comparators: self.arena.list(&comparators),
        };
        Some(self.node(start, ExprKind::Compare(self.arena.node(comparison))))
    }

    fn comparison_operator(&mut self) -> Option<CompareOp> {
        let op = match self.peek() {
            Kind::Less => CompareOp::Lt,
            Kind::LessEqual => CompareOp::Le,
            Kind::EqualEqual => CompareOp::Eq,
            Kind::Greater => CompareOp::Gt,
            Kind::GreaterEqual => CompareOp::Ge,
            Kind::In => CompareOp::In,
            Kind::NotEqual => return self.inequality(),
            Kind::Not if self.peek_at(1) == Kind::In => CompareOp::NotIn,
            Kind::Is if self.peek_at(1) == Kind::Not => CompareOp::IsNot,
            Kind::Is => CompareOp::Is,
            _ => return None,
        };
        self.take();
        if matches!(op, CompareOp::NotIn | CompareOp::IsNot) {
            self.take();
        }
        Some(op)
    }

    fn inequality(&mut self) -> Option<CompareOp> {
        let token = self.take();
        let has_barry = self
            .options
            .flags
            .contains(CompileFlags::FUTURE_BARRY_AS_BDFL);
        match self.text_of(token) {
            "!=" if has_barry => {
                self.fail(token.span, "with Barry as BDFL, use '<>' instead of '!='")
            }
            "<>" if !has_barry => self.mistake(
                token.span,
                "invalid syntax.  Maybe you meant '!=' instead of '<>'?",
            ),
            _ => Some(CompareOp::Ne),
        }
    }

    pub(super) fn bitwise_or(&mut self) -> Option<Expr<'a>> {
        self.binary(0)
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Option<Expr<'a>> {
        let start = self.here();
        let mut left = self.factor()?;
        while let Some((op, precedence)) = binary_operator(self.peek())
            && precedence > floor
        {
            let operator = self.peek();
            let right = self.after(operator, |parser| {
                if precedence >= SUM {
                    parser.suspect(Self::explain_not_after_operator);
                }
                parser.binary(precedence)
            });
            let Some(right) = right else { break };
            if op == BinaryOp::MatMul {
                self.require_version(5, "The '@' operator is")?;
            }
            left = self.node(start, ExprKind::BinOp { left, op, right });
        }
        Some(left)
    }

    fn explain_not_after_operator(&mut self) -> Option<()> {
        let keyword = self.eat(Kind::Not)?;
        let operand = self.inversion()?;
        self.mistake(
            keyword.span.to(operand.span),
            "'not' after an operator must be parenthesized",
        )
    }

    fn factor(&mut self) -> Option<Expr<'a>> {
        let op = match self.peek() {
            Kind::Plus => UnaryOp::Pos,
            Kind::Minus => UnaryOp::Neg,
            Kind::Tilde => UnaryOp::Invert,
            _ => return self.power(),
        };
        let start = self.take().span;
        self.check_stack()?;
        self.suspect(Self::explain_not_after_operator);
        let operand = self.factor()?;
        Some(self.node(start, ExprKind::UnaryOp { op, operand }))
    }

    fn power(&mut self) -> Option<Expr<'a>> {
        let start = self.here();
        let is_awaited = self.skip(Kind::Await);
        let mut left = self.primary()?;
        if is_awaited {
            self.require_version(5, "Await expressions are")?;
            left = self.node(start, ExprKind::Await { value: left });
        }
        let exponent = self.after(Kind::DoubleStar, |parser| {
            parser.check_stack()?;
            parser.factor()
        });
        match exponent {
            Some(right) => Some(self.node(
                start,
                ExprKind::BinOp {
                    left,
                    op: BinaryOp::Pow,
                    right,
                },
            )),
            None => Some(left),
        }
    }

    /// An atom with its attributes, calls and subscripts.
    pub(super) fn primary(&mut self) -> Option<Expr<'a>> {
        self.remembered(Memo::Primary, |parser| {
            let start = parser.here();
            let mut value = parser.atom()?;
            while let Some(kind) = parser.attempt(|parser| parser.trailer(value)) {
                value = parser.node(start, kind);
            }
            Some(value)
        })
    }

    fn trailer(&mut self, value: Expr<'a>) -> Option<ExprKind<'a>> {
        let ctx = Context::Load;
        match self.peek() {
            Kind::Dot => Some(ExprKind::Attribute {
                value,
                attr: self.after(Kind::Dot, Self::name)?,
                ctx,
            }),
            Kind::LeftParen => self.call(value),
            Kind::LeftBracket => {
                self.take();
                let slice = self.slices()?;
                self.eat(Kind::RightBracket)?;
                Some(ExprKind::Subscript { value, slice, ctx })
            }
            _ => None,
        }
    }

    fn slices(&mut self) -> Option<Expr<'a>> {
        let slices = self.tuple_or_item(Self::slice)?;
        if !slices.is_starred() {
            return Some(slices);
        }
        Some(self.node(
            slices.span,
            ExprKind::Tuple {
                elts: self.arena.list(&[slices]),
                ctx: Context::Load,
            },
        ))
    }

    fn slice(&mut self) -> Option<Expr<'a>> {
        let start = self.here();
        let lower = match self.peek() {
            Kind::Star => return self.starred_argument(),
            Kind::Name if self.peek_at(1) == Kind::ColonEqual => return self.named_expression(),
            Kind::Colon => None,
            _ => Some(self.named_expression()?),
        };
        if !self.skip(Kind::Colon) {
            return lower;
        }
        let upper = self.attempt(Self::expression);
        let step = if self.skip(Kind::Colon) {
            self.attempt(Self::expression)
        } else {
            None
        };
        Some(self.node(start, ExprKind::Slice { lower, upper, step }))
    }
}
