//! The patterns of `case` clauses.

use super::Parser;
use super::cursor::Items;
use crate::bytecode::{BinaryOp, Constant, UnaryOp};
use crate::lexer::Kind;
use crate::tree::{
    Context, Expr, ExprKind, MatchClass, MatchMapping, Pattern, PatternKind, Patterns,
};

/// After one of these, a name is not a whole pattern.
const CONTINUES_NAME: [Kind; 3] = [Kind::Dot, Kind::LeftParen, Kind::Equal];

fn is_imaginary(number: Expr) -> bool {
    matches!(number.as_constant(), Some(Constant::Complex(..)))
}

impl<'a> Parser<'a> {
    pub(super) fn case_pattern(&mut self) -> Option<Pattern<'a>> {
        let start = self.here();
        let first = self.sequence_item()?;
        if !self.at(Kind::Comma) {
            return (!first.is_star()).then_some(first);
        }
        let patterns = self.rest_of_items(first, Self::sequence_item);
        Some(self.node(start, PatternKind::MatchSequence { patterns }))
    }

    fn sequence_item(&mut self) -> Option<Pattern<'a>> {
        let Some(star) = self.eat(Kind::Star) else {
            return self.pattern();
        };
        let name = if self.skip_wildcard() {
            None
        } else {
            Some(self.capture_name()?)
        };
        Some(self.node(star.span, PatternKind::MatchStar { name }))
    }

    fn skip_wildcard(&mut self) -> bool {
        self.at_word("_") && self.skip(Kind::Name)
    }

    fn capture_name(&mut self) -> Option<&'a str> {
        if self.at_word("_") {
            return None;
        }
        let name = self.name()?;
        (!self.at_any(&CONTINUES_NAME)).then_some(name)
    }

    fn pattern(&mut self) -> Option<Pattern<'a>> {
        self.check_stack()?;
        let start = self.here();
        let pattern = match self.separated(Kind::Bar, Self::closed_pattern)?[..] {
            [only] => only,
            ref patterns => self.node(
                start,
                PatternKind::MatchOr {
                    patterns: self.arena.list(patterns),
                },
            ),
        };
        if !self.skip(Kind::As) {
            return Some(pattern);
        }
        let Some(name) = self.attempt(Self::capture_name) else {
            self.suspect(Self::explain_pattern_target);
            return None;
        };
        Some(self.node(
            start,
            PatternKind::MatchAs {
                pattern: Some(pattern),
                name: Some(name),
            },
        ))
    }

    fn explain_pattern_target(&mut self) -> Option<()> {
        if self.at_word("_") {
            return self.mistake_at_next("cannot use '_' as a target");
        }
        let target = self.expression()?;
        self.mistake(
            target.span,
            format!("cannot use {} as pattern target", target.describe()),
        )
    }

    fn closed_pattern(&mut self) -> Option<Pattern<'a>> {
        let start = self.here();
        let kind = match self.peek() {
            Kind::None | Kind::True | Kind::False => PatternKind::MatchSingleton {
                value: self.atom()?.as_constant()?,
            },
            Kind::Name if self.skip_wildcard() => PatternKind::MatchAs {
                pattern: None,
                name: None,
            },
            Kind::Name => self.named_pattern()?,
            Kind::LeftBrace => self.mapping_pattern()?,
            Kind::LeftBracket => PatternKind::MatchSequence {
                patterns: self.sequence_items(Kind::RightBracket)?,
            },
            Kind::LeftParen => match self.sequence_items(Kind::RightParen)? {
                [only] if self.tokens[self.next - 2].kind != Kind::Comma => {
                    return (!only.is_star()).then_some(only);
                }
                patterns => PatternKind::MatchSequence { patterns },
            },
            _ => PatternKind::MatchValue {
                value: self.literal()?,
            },
        };
        Some(self.node(start, kind))
    }

    fn sequence_items(&mut self, closing: Kind) -> Option<Patterns<'a>> {
        self.take();
        let patterns = match self.attempt(Self::sequence_item) {
            Some(first) => self.rest_of_items(first, Self::sequence_item),
            None => &[],
        };
        self.eat(closing)?;
        Some(patterns)
    }

    fn literal(&mut self) -> Option<Expr<'a>> {
        if self.at_any(&[Kind::String, Kind::FStringStart, Kind::TStringStart]) {
            return self.strings();
        }
        let start = self.here();
        let is_negative = self.skip(Kind::Minus);
        let number = self.number()?;
        let left = if is_negative {
            self.node(
                start,
                ExprKind::UnaryOp {
                    op: UnaryOp::Neg,
                    operand: number,
                },
            )
        } else {
            number
        };
        let op = match self.peek() {
            Kind::Plus => BinaryOp::Add,
            Kind::Minus => BinaryOp::Sub,
            _ => return Some(left),
        };
        if is_imaginary(number) {
            return self.fail(number.span, "real number required in complex literal");
        }
        self.take();
        let right = self.number()?;
        if !is_imaginary(right) {
            return self.fail(right.span, "imaginary number required in complex literal");
        }
        Some(self.node(start, ExprKind::BinOp { left, op, right }))
    }

    fn dotted_value(&mut self) -> Option<Expr<'a>> {
        let mut value = self.name_expression(Context::Load)?;
        while self.skip(Kind::Dot) {
            let attr = self.name()?;
            value = self.node(
                value.span,
                ExprKind::Attribute {
                    value,
                    attr,
                    ctx: Context::Load,
                },
            );
        }
        Some(value)
    }

    /// A capture, a dotted value or a class.
    fn named_pattern(&mut self) -> Option<PatternKind<'a>> {
        let value = self.dotted_value()?;
        match (self.peek(), value.as_name()) {
            (Kind::LeftParen, _) => self.class_pattern(value),
            (Kind::Equal, _) => None,
            (_, Some(name)) => Some(PatternKind::MatchAs {
                pattern: None,
                name: Some(name),
            }),
            (_, None) => Some(PatternKind::MatchValue { value }),
        }
    }

    fn class_pattern(&mut self, cls: Expr<'a>) -> Option<PatternKind<'a>> {
        self.take();
        let mut patterns = Items::new();
        let mut kwd_attrs = Items::new();
        let mut kwd_patterns = Items::new();
        while !self.skip(Kind::RightParen) {
            if self.at_name_before(Kind::Equal) {
                kwd_attrs.push(self.name()?);
                kwd_patterns.push(self.after(Kind::Equal, Self::pattern)?);
            } else if kwd_attrs.is_empty() {
                patterns.push(self.pattern()?);
            } else {
                self.suspect(|parser| {
                    let late = parser.separated(Kind::Comma, Self::pattern)?;
                    parser.mistake(
                        late.first()?.span.to(late.last()?.span),
                        "positional patterns follow keyword patterns",
                    )
                });
                return None;
            }
            if !self.at(Kind::RightParen) {
                self.eat(Kind::Comma)?;
            }
        }
        let class = MatchClass {
            cls,
            patterns: self.arena.list(&patterns),
            kwd_attrs: self.arena.list(&kwd_attrs),
            kwd_patterns: self.arena.list(&kwd_patterns),
        };
        Some(PatternKind::MatchClass(self.arena.node(class)))
    }

    fn mapping_pattern(&mut self) -> Option<PatternKind<'a>> {
        self.take();
        let mut keys = Items::new();
        let mut patterns = Items::new();
        let mut rest = None;
        while rest.is_none() && !self.at(Kind::RightBrace) {
            if self.skip(Kind::DoubleStar) {
                rest = Some(self.capture_name()?);
            } else {
                keys.push(self.mapping_key()?);
                patterns.push(self.after(Kind::Colon, Self::pattern)?);
            }
            if !self.at(Kind::RightBrace) {
                self.eat(Kind::Comma)?;
            }
        }
        self.eat(Kind::RightBrace)?;
        let mapping = MatchMapping {
            keys: self.arena.list(&keys),
            patterns: self.arena.list(&patterns),
            rest,
        };
        Some(PatternKind::MatchMapping(self.arena.node(mapping)))
    }

    fn mapping_key(&mut self) -> Option<Expr<'a>> {
        match self.peek() {
            Kind::None | Kind::True | Kind::False => self.atom(),
            Kind::Name => self.dotted_value().filter(|key| key.as_name().is_none()),
            _ => self.literal(),
        }
    }
}
