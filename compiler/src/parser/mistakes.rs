//! The mistakes in expressions that the second pass looks for. No rule here ever matches.

use super::{Parser, Pass};
use crate::lexer::Kind;
use crate::tree::{Expr, ExprKind};

pub(super) const MEANT_COMPARISON: &str =
    "invalid syntax. Maybe you meant '==' or ':=' instead of '='?";

/// Whether it names what was a statement in Python 2.
fn is_old_statement(expr: Expr) -> bool {
    matches!(expr.as_name(), Some("print" | "exec"))
}

impl<'a> Parser<'a> {
    pub(super) fn explain_expression(&mut self) -> Option<()> {
        self.suspect(Self::explain_words_between_strings);
        self.suspect(Self::explain_missing_comma);
        self.suspect(Self::explain_conditional);
        self.suspect(Self::explain_statement_before_if);
        self.suspect(Self::explain_lambda_in_string);
        self.explain_old_statement()
    }

    fn measured_expression(&mut self) -> Option<Expr<'a>> {
        let pass = std::mem::replace(&mut self.pass, Pass::Measuring);
        let expr = self.attempt(Self::conditional);
        self.pass = pass;
        expr
    }

    fn explain_words_between_strings(&mut self) -> Option<()> {
        self.eat(Kind::String)?;
        let mut words = Vec::new();
        while !self.at(Kind::String) {
            words.push(self.measured_expression()?.span);
        }
        let span = words.first()?.to(*words.last()?);
        self.mistake(
            span,
            "invalid syntax. Is this intended to be part of the string?",
        )
    }

    fn explain_missing_comma(&mut self) -> Option<()> {
        let is_soft_keyword = ["_", "case", "match", "type"]
            .iter()
            .any(|word| self.at_word(word));
        if is_soft_keyword || self.at_name_before(Kind::String) {
            return None;
        }
        let first = self.disjunction()?;
        let second = self.measured_expression()?;
        if is_old_statement(first) || self.previous().depth == 0 {
            return None;
        }
        self.mistake(
            first.span.to(second.span),
            "invalid syntax. Perhaps you forgot a comma?",
        )
    }

    fn explain_conditional(&mut self) -> Option<()> {
        let body = self.disjunction()?;
        let test = self.after(Kind::If, Self::disjunction)?;
        if !self.at_any(&[Kind::Else, Kind::Colon]) {
            return self.mistake(
                body.span.to(test.span),
                "expected 'else' after 'if' expression",
            );
        }
        self.eat(Kind::Else)?;
        if self.sees(Self::expression) {
            return None;
        }
        self.mistake_at_next("expected expression after 'else', but statement is given")
    }

    pub(super) fn explain_statement_before_if(&mut self) -> Option<()> {
        if !self.at_any(&[Kind::Pass, Kind::Break, Kind::Continue]) {
            return None;
        }
        let statement = self.take();
        self.after(Kind::If, Self::disjunction)?;
        self.after(Kind::Else, Self::simple_statement)?;
        self.mistake(
            statement.span,
            "expected expression before 'if', but statement is given",
        )
    }

    fn explain_lambda_in_string(&mut self) -> Option<()> {
        let keyword = self.eat(Kind::Lambda)?;
        self.parameters(Kind::Colon)?;
        let colon = self.eat(Kind::Colon)?;
        let letter = match self.peek() {
            Kind::FStringMiddle => 'f',
            Kind::TStringMiddle => 't',
            _ => return None,
        };
        self.mistake(
            keyword.span.to(colon.span),
            format!("{letter}-string: lambda expressions are not allowed without parentheses"),
        )
    }

    fn explain_old_statement(&mut self) -> Option<()> {
        let start = self.here();
        let name = self.name()?;
        if self.at(Kind::LeftParen) {
            return None;
        }
        let operands = self.star_expressions()?;
        if !matches!(name, "print" | "exec") {
            return None;
        }
        self.mistake(
            start.to(operands.span),
            format!("Missing parentheses in call to '{name}'. Did you mean {name}(...)?"),
        )
    }

    pub(super) fn explain_named_expression(&mut self) -> Option<()> {
        self.suspect(|parser| {
            let target = parser.expression()?;
            parser.after(Kind::ColonEqual, Self::expression)?;
            parser.mistake(
                target.span,
                format!(
                    "cannot use assignment expressions with {}",
                    target.describe()
                ),
            )
        });
        let is_name = self.at_name_before(Kind::Equal);
        if self.at_any(&[Kind::True, Kind::False, Kind::None]) || self.sees(Self::sequence_display)
        {
            return None;
        }
        let target = self.bitwise_or()?;
        let value = self.after(Kind::Equal, Self::bitwise_or)?;
        if self.at_any(&[Kind::Equal, Kind::ColonEqual]) {
            return None;
        }
        if is_name {
            return self.mistake(target.span.to(value.span), MEANT_COMPARISON);
        }
        self.mistake(
            target.span,
            format!(
                "cannot assign to {} here. Maybe you meant '==' instead of '='?",
                target.describe()
            ),
        )
    }

    /// A list, a tuple or a generator expression, in its own brackets only.
    fn sequence_display(&mut self) -> Option<Expr<'a>> {
        if !self.at_any(&[Kind::LeftParen, Kind::LeftBracket]) {
            return None;
        }
        let start = self.here();
        let atom = self.atom()?;
        let is_sequence =
            atom.elements().is_some() || matches!(atom.kind, ExprKind::GeneratorExp { .. });
        (is_sequence && atom.span == self.span_from(start)).then_some(atom)
    }

    pub(super) fn explain_brackets(&mut self) -> Option<()> {
        self.suspect(Self::explain_unpacking_in_group);
        self.suspect(Self::explain_unpacking_in_comprehension);
        match self.take().kind {
            Kind::LeftParen => None,
            Kind::LeftBrace if self.at(Kind::DoubleStar) => {
                let stars = self.take();
                self.bitwise_or()?;
                self.clauses()?;
                self.eat(Kind::RightBrace)?;
                self.mistake(
                    stars.span,
                    "dict unpacking cannot be used in dict comprehension",
                )
            }
            _ => self.explain_bare_tuple_in_comprehension(),
        }
    }

    fn explain_unpacking_in_group(&mut self) -> Option<()> {
        self.eat(Kind::LeftParen)?;
        let (span, stars) = match self.eat(Kind::DoubleStar) {
            Some(stars) => {
                self.expression()?;
                (stars.span, "double starred")
            }
            None => (self.starred_argument()?.span, "starred"),
        };
        self.eat(Kind::RightParen)?;
        self.mistake(span, format!("cannot use {stars} expression here"))
    }

    pub(super) fn explain_unpacking_in_comprehension(&mut self) -> Option<()> {
        self.take();
        let starred = self.starred_argument()?;
        self.clauses()?;
        self.mistake(
            starred.span,
            "iterable unpacking cannot be used in comprehension",
        )
    }

    fn explain_bare_tuple_in_comprehension(&mut self) -> Option<()> {
        let first = self.display_item()?;
        let end = match self.rest_of_items(first, Self::display_item) {
            [_, .., last] => last.span,
            _ if self.previous().kind == Kind::Comma => self.previous().span,
            _ => return None,
        };
        self.clauses()?;
        self.mistake(
            first.span.to(end),
            "did you forget parentheses around the comprehension target?",
        )
    }
}
