//! Names, numbers, and what is in brackets: groups, displays and comprehensions.

use dashu_int::IBig;

use super::Parser;
use super::cursor::Items;
use crate::bytecode::Constant;
use crate::lexer::Kind;
use crate::span::Span;
use crate::tree::{Clause, Context, Expr, ExprKind, Exprs};

/// A key and its value, or a mapping to unpack.
type Entry<'a> = (Option<Expr<'a>>, Expr<'a>);

impl<'a> Parser<'a> {
    pub(super) fn atom(&mut self) -> Option<Expr<'a>> {
        let value = match self.peek() {
            Kind::Name => return self.name_expression(Context::Load),
            Kind::Number => return self.number(),
            Kind::String | Kind::FStringStart | Kind::TStringStart => return self.strings(),
            Kind::LeftParen => return self.bracketed(Self::parenthesized),
            Kind::LeftBracket => return self.bracketed(Self::list),
            Kind::LeftBrace => return self.bracketed(Self::dict_or_set),
            Kind::None => Constant::None,
            Kind::True => Constant::Bool(true),
            Kind::False => Constant::Bool(false),
            Kind::Ellipsis => Constant::Ellipsis,
            _ => return None,
        };
        let span = self.take().span;
        Some(self.constant(span, value))
    }

    fn constant(&self, start: Span, value: Constant) -> Expr<'a> {
        self.node(
            start,
            ExprKind::Constant {
                value: self.arena.constant(value),
                kind: None,
            },
        )
    }

    pub(super) fn number(&mut self) -> Option<Expr<'a>> {
        let token = self.eat(Kind::Number)?;
        let written = self.text_of(token);
        if let Ok(small) = written.parse::<u64>() {
            return Some(self.constant(token.span, Constant::Int(small.into())));
        }
        if written.contains('_') {
            self.require_version(6, "Underscores in numeric literals are")?;
        }

        let digits = written.replace('_', "").to_ascii_lowercase();
        let is_decimal = !digits.contains(['x', 'o', 'b']);
        let float = |digits: &str| digits.parse().expect("the lexer checked the digits");
        let value = if let Some(imaginary) = digits.strip_suffix('j') {
            Constant::Complex(0.0, float(imaginary))
        } else if is_decimal && digits.contains(['.', 'e']) {
            Constant::Float(float(&digits))
        } else {
            if is_decimal {
                self.check_digit_count(token.span, digits.len())?;
            }
            let (int, _radix) =
                IBig::from_str_with_radix_prefix(&digits).expect("the lexer checked the digits");
            Constant::Int(int)
        };
        Some(self.constant(token.span, value))
    }

    fn check_digit_count(&mut self, span: Span, count: usize) -> Option<()> {
        let limit = self.options.max_int_digits;
        if limit == 0 || count <= limit {
            return Some(());
        }
        let message = format!(
            "Exceeds the limit ({limit} digits) for integer string conversion: value has {count} digits; \
             use sys.set_int_max_str_digits() to increase the limit - \
             Consider hexadecimal for huge integer literals to avoid decimal conversion limits."
        );
        self.fail(Span::point(span.line, -1), message)
    }

    /// Takes an opening bracket, and then what `inside` matches, which includes the closing one.
    fn bracketed(&mut self, inside: fn(&mut Self, Span) -> Option<Expr<'a>>) -> Option<Expr<'a>> {
        self.check_stack()?;
        let opening = self.next;
        let start = self.take().span;
        let expr = inside(self, start);
        if expr.is_none() {
            self.suspect_from(opening, Self::explain_brackets);
        }
        expr
    }

    fn parenthesized(&mut self, start: Span) -> Option<Expr<'a>> {
        if self.skip(Kind::RightParen) {
            return Some(self.node(
                start,
                ExprKind::Tuple {
                    elts: &[],
                    ctx: Context::Load,
                },
            ));
        }
        if self.at(Kind::Yield) {
            let yielded = self.yield_expression()?;
            self.eat(Kind::RightParen)?;
            return Some(yielded);
        }
        let first = self.display_item()?;
        let kind = if self.at(Kind::Comma) {
            ExprKind::Tuple {
                elts: self.rest_of_items(first, Self::display_item),
                ctx: Context::Load,
            }
        } else if first.is_starred() {
            return None;
        } else if self.skip(Kind::RightParen) {
            return Some(first);
        } else {
            ExprKind::GeneratorExp {
                elt: first,
                generators: self.clauses()?,
            }
        };
        self.eat(Kind::RightParen)?;
        Some(self.node(start, kind))
    }

    fn list(&mut self, start: Span) -> Option<Expr<'a>> {
        let ctx = Context::Load;
        let kind = match self.attempt(Self::display_item) {
            None => ExprKind::List { elts: &[], ctx },
            Some(elt) if self.at_clause_for(elt) => ExprKind::ListComp {
                elt,
                generators: self.clauses()?,
            },
            Some(first) => ExprKind::List {
                elts: self.rest_of_items(first, Self::display_item),
                ctx,
            },
        };
        self.eat(Kind::RightBracket)?;
        Some(self.node(start, kind))
    }

    fn dict_or_set(&mut self, start: Span) -> Option<Expr<'a>> {
        let kind = match self.peek() {
            Kind::RightBrace => ExprKind::Dict {
                keys: &[],
                values: &[],
            },
            Kind::DoubleStar => {
                let first = self.entry()?;
                self.rest_of_dict(first)
            }
            _ => self.after_first_item()?,
        };
        self.eat(Kind::RightBrace)?;
        Some(self.node(start, kind))
    }

    /// Only what follows the first item in braces tells a set from a dict.
    fn after_first_item(&mut self) -> Option<ExprKind<'a>> {
        let can_be_key = !self.at(Kind::Star) && !self.at_name_before(Kind::ColonEqual);
        let first = self.display_item()?;
        if can_be_key && self.at(Kind::Colon) {
            let value = self.value_of_key()?;
            if self.at_clause_for(value) {
                return Some(ExprKind::DictComp {
                    key: first,
                    value,
                    generators: self.clauses()?,
                });
            }
            Some(self.rest_of_dict((Some(first), value)))
        } else if self.at_clause_for(first) {
            Some(ExprKind::SetComp {
                elt: first,
                generators: self.clauses()?,
            })
        } else {
            Some(ExprKind::Set {
                elts: self.rest_of_items(first, Self::display_item),
            })
        }
    }

    fn rest_of_dict(&mut self, first: Entry<'a>) -> ExprKind<'a> {
        let entries = self.continued(first, Kind::Comma, Self::entry);
        self.skip(Kind::Comma);
        let (keys, values): (Items<_>, Items<_>) = entries.into_iter().unzip();
        ExprKind::Dict {
            keys: self.arena.list(&keys),
            values: self.arena.list(&values),
        }
    }

    fn entry(&mut self) -> Option<Entry<'a>> {
        if self.skip(Kind::DoubleStar) {
            return Some((None, self.bitwise_or()?));
        }
        let key = self.expression()?;
        if !self.at(Kind::Colon) {
            let span = Span {
                column: key.span.end_column - 1,
                end_column: -1,
                ..key.span
            };
            return self.mistake(span, "':' expected after dictionary key");
        }
        Some((Some(key), self.value_of_key()?))
    }

    fn value_of_key(&mut self) -> Option<Expr<'a>> {
        let colon = self.eat(Kind::Colon)?;
        if self.at_any(&[Kind::RightBrace, Kind::Comma]) {
            return self.mistake(
                colon.span,
                "expression expected after dictionary key and ':'",
            );
        }
        self.suspect(|parser| {
            let starred = parser.starred(Self::bitwise_or)?;
            parser.mistake_from(
                starred.span,
                "cannot use a starred expression in a dictionary value",
            )
        });
        self.expression()
    }

    /// Whether a comprehension of this element goes on here.
    pub(super) fn at_clause_for(&mut self, element: Expr<'a>) -> bool {
        !element.is_starred() && self.at_any(&[Kind::For, Kind::Async])
    }

    pub(super) fn clauses(&mut self) -> Option<&'a [Clause<'a>]> {
        let mut clauses = vec![self.clause()?];
        while let Some(clause) = self.attempt(Self::clause) {
            clauses.push(clause);
        }
        Some(self.arena.list(&clauses))
    }

    fn clause(&mut self) -> Option<Clause<'a>> {
        let is_async = self.skip(Kind::Async);
        self.eat(Kind::For)?;
        self.suspect(|parser| {
            parser.tuple_or_item(Self::bitwise_or)?;
            if parser.at(Kind::In) {
                return None;
            }
            parser.mistake_at_furthest("'in' expected after for-loop variables")
        });
        let target = self.loop_target()?;
        let iter = self.disjunction()?;
        let ifs = self.conditions();
        if is_async {
            self.require_version(6, "Async comprehensions are")?;
        }
        Some(Clause {
            target,
            iter,
            ifs,
            is_async,
        })
    }

    fn conditions(&mut self) -> Exprs<'a> {
        let mut conditions = Items::new();
        while let Some(condition) = self.after(Kind::If, Self::disjunction) {
            conditions.push(condition);
        }
        self.arena.list(&conditions)
    }
}
