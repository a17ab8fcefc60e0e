//! The arguments of calls and of class definitions.

use super::Parser;
use super::cursor::Items;
use super::mistakes::MEANT_COMPARISON;
use crate::lexer::Kind;
use crate::span::Span;
use crate::tree::{Call, Clause, Expr, ExprKind, Keyword};

#[derive(Default)]
pub(super) struct Arguments<'a> {
    pub positional: Items<Expr<'a>>,
    pub keywords: Items<Keyword<'a>>,
}

impl Arguments<'_> {
    fn len(&self) -> usize {
        self.positional.len() + self.keywords.len()
    }

    /// Only keywords can follow a `**`.
    fn unpacks_mapping(&self) -> bool {
        self.keywords.iter().any(|keyword| keyword.arg.is_none())
    }
}

fn end_of_clauses(clauses: &[Clause]) -> Span {
    let last = clauses.last().expect("there is a clause");
    last.ifs.last().unwrap_or(&last.iter).span
}

impl<'a> Parser<'a> {
    pub(super) fn call(&mut self, func: Expr<'a>) -> Option<ExprKind<'a>> {
        let opening = self.next;
        self.suspect(Self::explain_unpacking_in_comprehension);
        let start = self.eat(Kind::LeftParen)?.span;
        let mut arguments = self.argument_list();
        if let ([elt], []) = (&mut arguments.positional[..], &arguments.keywords[..])
            && self.at_clause_for(elt)
            && let Some(generator) = self.attempt(|parser| parser.rest_of_generator(start, elt))
        {
            *elt = generator;
        } else {
            self.end_of_arguments(opening, &arguments)?;
        }
        let call = Call {
            func,
            args: self.arena.list(&arguments.positional),
            keywords: self.arena.list(&arguments.keywords),
        };
        Some(ExprKind::Call(self.arena.node(call)))
    }

    fn rest_of_generator(&mut self, start: Span, elt: Expr<'a>) -> Option<Expr<'a>> {
        let generators = self.clauses()?;
        self.eat(Kind::RightParen)?;
        Some(self.node(start, ExprKind::GeneratorExp { elt, generators }))
    }

    pub(super) fn class_arguments(&mut self) -> Option<Arguments<'a>> {
        let opening = self.next;
        self.eat(Kind::LeftParen)?;
        let arguments = self.argument_list();
        self.end_of_arguments(opening, &arguments)?;
        Some(arguments)
    }

    fn end_of_arguments(&mut self, opening: usize, arguments: &Arguments) -> Option<()> {
        if arguments.len() > 0 {
            self.skip(Kind::Comma);
        }
        if self.skip(Kind::RightParen) {
            return Some(());
        }
        self.suspect_from(opening + 1, Self::explain_arguments);
        None
    }

    /// As many arguments as are in a valid order, without a trailing comma.
    fn argument_list(&mut self) -> Arguments<'a> {
        let mut arguments = Arguments::default();
        if !self.at(Kind::RightParen)
            && self
                .attempt(|parser| parser.argument(&mut arguments))
                .is_some()
        {
            while self
                .after(Kind::Comma, |parser| parser.argument(&mut arguments))
                .is_some()
            {}
        }
        arguments
    }

    fn argument(&mut self, arguments: &mut Arguments<'a>) -> Option<()> {
        if self.at(Kind::Star) && !arguments.unpacks_mapping() {
            arguments.positional.push(self.starred_argument()?);
            return Some(());
        }
        if arguments.keywords.is_empty()
            && !self.at_name_before(Kind::Equal)
            && let Some(value) = self.attempt(Self::positional_argument)
        {
            arguments.positional.push(value);
            return Some(());
        }
        self.suspect(Self::explain_keyword);
        let start = self.here();
        let arg = if self.skip(Kind::DoubleStar) {
            None
        } else {
            let name = self.name()?;
            self.eat(Kind::Equal)?;
            Some(name)
        };
        let value = self.expression()?;
        arguments.keywords.push(Keyword {
            arg,
            value,
            span: self.span_from(start),
        });
        Some(())
    }

    fn positional_argument(&mut self) -> Option<Expr<'a>> {
        let value = self.walrus_or_expression()?;
        if self.at(Kind::Equal) {
            None
        } else {
            Some(value)
        }
    }

    pub(super) fn starred_argument(&mut self) -> Option<Expr<'a>> {
        if !self.at(Kind::Star) {
            return None;
        }
        let Some(starred) = self.starred(Self::expression) else {
            return self.mistake_at_furthest("Invalid star expression");
        };
        self.suspect(|parser| {
            let value = parser.after(Kind::Equal, Self::expression)?;
            parser.mistake(
                starred.span.to(value.span),
                "cannot assign to iterable argument unpacking",
            )
        });
        Some(starred)
    }

    fn explain_keyword(&mut self) -> Option<()> {
        let start = self.here();
        if self.at_any(&[Kind::True, Kind::False, Kind::None]) && self.peek_at(1) == Kind::Equal {
            let constant = self.take();
            let span = start.to(self.here());
            return self.mistake(span, format!("cannot assign to {}", self.text_of(constant)));
        }
        if self.at_name_before(Kind::Equal) {
            self.take();
            let span = start.to(self.take().span);
            if self.at_any(&[Kind::Comma, Kind::RightParen]) {
                return self.mistake(span, "expected argument value expression");
            }
            self.expression()?;
            self.clauses()?;
            return self.mistake(span, MEANT_COMPARISON);
        }
        if self.skip(Kind::DoubleStar) {
            self.expression()?;
            let value = self.after(Kind::Equal, Self::expression)?;
            return self.mistake(
                start.to(value.span),
                "cannot assign to keyword argument unpacking",
            );
        }
        let target = self.expression()?;
        let equal = self.eat(Kind::Equal)?;
        self.mistake(
            target.span.to(equal.span),
            "expression cannot contain assignment, perhaps you meant \"==\"?",
        )
    }

    fn explain_arguments(&mut self) -> Option<()> {
        let arguments = self.argument_list();
        if arguments.len() == 0 {
            return None;
        }
        if let Some(clauses) = self.attempt(Self::clauses) {
            let is_among_others = arguments.positional.len() > 1
                || arguments.keywords.is_empty() && self.skip(Kind::Comma);
            let element = arguments.positional.last().filter(|_| is_among_others)?;
            if arguments.positional.len() == 1 {
                self.argument_list();
            }
            return self.unparenthesized_generator(element, clauses);
        }

        let comma = self.eat(Kind::Comma)?;
        if arguments.unpacks_mapping()
            && self.sees(|parser| parser.separated(Kind::Comma, Self::starred_argument))
        {
            return self.mistake_from(
                comma.span,
                "iterable argument unpacking follows keyword argument unpacking",
            );
        }
        self.suspect(|parser| {
            let element = parser.expression()?;
            let clauses = parser.clauses()?;
            parser.unparenthesized_generator(element, clauses)
        });
        if self.argument_list().len() == 0 {
            return None;
        }
        let unpacking = if arguments.unpacks_mapping() {
            " unpacking"
        } else {
            ""
        };
        self.mistake_at_furthest(format!(
            "positional argument follows keyword argument{unpacking}"
        ))
    }

    fn unparenthesized_generator(&mut self, element: Expr, clauses: &[Clause]) -> Option<()> {
        self.mistake(
            element.span.to(end_of_clauses(clauses)),
            "Generator expression must be parenthesized",
        )
    }
}
