//! Assignments, and the targets of `for`, `with` and `del`. A target is read as an expression and then converted.

use super::Parser;
use super::cursor::Items;
use crate::bytecode::{BinaryOp, CompareOp};
use crate::lexer::Kind;
use crate::tree::{AnnAssign, Context, Expr, ExprKind, Exprs, Node, StmtKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Assigned,
    LoopVariable,
    Deleted,
}

fn augmented_operator(kind: Kind) -> Option<BinaryOp> {
    Some(match kind {
        Kind::PlusEqual => BinaryOp::Add,
        Kind::MinusEqual => BinaryOp::Sub,
        Kind::StarEqual => BinaryOp::Mul,
        Kind::AtEqual => BinaryOp::MatMul,
        Kind::SlashEqual => BinaryOp::TrueDiv,
        Kind::PercentEqual => BinaryOp::Mod,
        Kind::AmpersandEqual => BinaryOp::And,
        Kind::BarEqual => BinaryOp::Or,
        Kind::CaretEqual => BinaryOp::Xor,
        Kind::LeftShiftEqual => BinaryOp::LShift,
        Kind::RightShiftEqual => BinaryOp::RShift,
        Kind::DoubleStarEqual => BinaryOp::Pow,
        Kind::DoubleSlashEqual => BinaryOp::FloorDiv,
        _ => return None,
    })
}

/// The first part of an expression that cannot be a target.
fn invalid_part<'a>(expr: Expr<'a>, role: Role) -> Option<Expr<'a>> {
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        match expr.kind {
            ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. } => {}
            ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => {
                pending.extend(elts.iter().rev())
            }
            ExprKind::Starred { value, .. } if role != Role::Deleted => pending.push(value),
            // Read as an expression, the head of a loop is a comparison.
            ExprKind::Compare(comparison) if role == Role::LoopVariable => {
                if comparison.ops[0] == CompareOp::In {
                    pending.push(comparison.left);
                }
            }
            _ => return Some(expr),
        }
    }
    None
}

impl<'a> Parser<'a> {
    pub(super) fn assignment_or_expression(&mut self) -> Option<StmtKind<'a>> {
        let start = self.next;
        let first = self.attempt(Self::assigned_value);
        if let Some(first) = first
            && let Some(assignment) = self.attempt(|parser| parser.assignment(start, first))
        {
            return Some(assignment);
        }
        self.suspect_from(start, Self::explain_assignment);
        Some(StmtKind::Expr { value: first? })
    }

    /// The rest of an assignment, whose first expression began at token `start`.
    fn assignment(&mut self, start: usize, first: Expr<'a>) -> Option<StmtKind<'a>> {
        match self.peek() {
            Kind::Equal => self.plain_assignment(first),
            Kind::Colon => {
                let target = self.single_target(first)?;
                let annotation = self.after(Kind::Colon, Self::expression)?;
                let value = self.after(Kind::Equal, Self::assigned_value);
                let simple = target.as_name().is_some() && self.tokens[start].kind == Kind::Name;
                self.require_version(
                    6,
                    if simple {
                        "Variable annotation syntax is"
                    } else {
                        "Variable annotations syntax is"
                    },
                )?;
                Some(StmtKind::AnnAssign(self.arena.node(AnnAssign {
                    target,
                    annotation,
                    value,
                    simple,
                })))
            }
            operator => {
                let op = augmented_operator(operator)?;
                let target = self.single_target(first)?;
                let value = self.after(operator, Self::assigned_value)?;
                Some(StmtKind::AugAssign { target, op, value })
            }
        }
    }

    fn plain_assignment(&mut self, first: Expr<'a>) -> Option<StmtKind<'a>> {
        let mut targets = Items::new();
        let mut value = first;
        while self.skip(Kind::Equal) {
            targets.push(self.converted(value, Context::Store)?);
            value = self.assigned_value()?;
        }
        Some(StmtKind::Assign {
            targets: self.arena.list(&targets),
            value,
            type_comment: self.type_comment(),
        })
    }

    fn single_target(&mut self, expr: Expr<'a>) -> Option<Expr<'a>> {
        if expr.is_starred() || expr.elements().is_some() {
            return None;
        }
        self.converted(expr, Context::Store)
    }

    /// The expression as a target, if it can be one.
    fn converted(&mut self, expr: Expr<'a>, ctx: Context) -> Option<Expr<'a>> {
        self.check_stack()?;
        let kind = match expr.kind {
            ExprKind::Name { id, .. } => ExprKind::Name { id, ctx },
            ExprKind::Attribute { value, attr, .. } => ExprKind::Attribute { value, attr, ctx },
            ExprKind::Subscript { value, slice, .. } => ExprKind::Subscript { value, slice, ctx },
            ExprKind::Starred { value, .. } if ctx == Context::Store => ExprKind::Starred {
                value: self.converted(value, ctx)?,
                ctx,
            },
            ExprKind::List { elts, .. } => ExprKind::List {
                elts: self.all_converted(elts, ctx)?,
                ctx,
            },
            ExprKind::Tuple { elts, .. } => ExprKind::Tuple {
                elts: self.all_converted(elts, ctx)?,
                ctx,
            },
            _ => return None,
        };
        Some(self.arena.node(Node {
            kind,
            span: expr.span,
        }))
    }

    fn all_converted(&mut self, exprs: &[Expr<'a>], ctx: Context) -> Option<Exprs<'a>> {
        let targets: Items<_> = exprs
            .iter()
            .map(|expr| self.converted(expr, ctx))
            .collect::<Option<_>>()?;
        Some(self.arena.list(&targets))
    }

    pub(super) fn target(&mut self) -> Option<Expr<'a>> {
        let expr = if self.at(Kind::Star) {
            self.starred(Self::primary)?
        } else {
            self.primary()?
        };
        self.converted(expr, Context::Store)
    }

    /// What comes between `for` and the iterable.
    pub(super) fn loop_target(&mut self) -> Option<Expr<'a>> {
        let start = self.next;
        if let Some(targets) = self.tuple_or_item(Self::target)
            && self.skip(Kind::In)
        {
            return self.converted(targets, Context::Store);
        }
        self.suspect_from(start, |parser| {
            let head = parser.star_expressions()?;
            parser.refuse_target(head, Role::LoopVariable)
        });
        None
    }

    pub(super) fn deletion(&mut self) -> Option<StmtKind<'a>> {
        self.take();
        let start = self.next;
        let target = |parser: &mut Self| {
            let expr = parser.primary()?;
            parser.converted(expr, Context::Del)
        };
        if let Some(first) = target(self) {
            let targets = self.rest_of_items(first, target);
            if self.at_any(&[Kind::Semicolon, Kind::Newline]) {
                return Some(StmtKind::Delete { targets });
            }
        }
        self.suspect_from(start, |parser| {
            let targets = parser.star_expressions()?;
            parser.refuse_target(targets, Role::Deleted)
        });
        None
    }

    pub(super) fn refuse_target(&mut self, expr: Expr<'a>, role: Role) -> Option<()> {
        let culprit = invalid_part(expr, role)?;
        let verb = if role == Role::Deleted {
            "delete"
        } else {
            "assign to"
        };
        self.mistake(
            culprit.span,
            format!("cannot {verb} {}", culprit.describe()),
        )
    }

    fn explain_assignment(&mut self) -> Option<()> {
        self.suspect(Self::explain_annotated_target);
        self.suspect(|parser| {
            loop {
                let is_yield = parser.at(Kind::Yield);
                let target = parser.assigned_value()?;
                parser.eat(Kind::Equal)?;
                if is_yield {
                    return parser
                        .mistake(target.span, "assignment to yield expression not possible");
                }
                parser.refuse_target(target, Role::Assigned);
            }
        });
        let target = self.star_expressions()?;
        let operator = self.peek();
        augmented_operator(operator)?;
        self.after(operator, Self::assigned_value)?;
        self.mistake(
            target.span,
            format!(
                "'{}' is an illegal expression for augmented assignment",
                target.describe()
            ),
        )
    }

    fn explain_annotated_target(&mut self) -> Option<()> {
        let first = self.display_item()?;
        let is_tuple = self.skip(Kind::Comma);
        while is_tuple && let Some(next) = self.attempt(Self::display_item) {
            self.rest_of_items(next, Self::display_item);
        }
        self.after(Kind::Colon, Self::expression)?;
        let message = match first.elements() {
            _ if is_tuple => "only single target (not tuple) can be annotated".into(),
            Some(_) => format!(
                "only single target (not {}) can be annotated",
                first.describe()
            ),
            None if first.is_starred() => return None,
            None => "illegal target for annotation".into(),
        };
        self.mistake(first.span, message)
    }
}
