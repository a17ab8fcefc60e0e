//! The common mistakes that the parser reports only as an unexpected token, known by the tokens around that.

use ruff_python_ast::Mod;
use ruff_python_ast::token::{Token, TokenKind as Kind};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::messages::{describe, find_expression};
use crate::SyntaxError;
use crate::source::Source;

/// The tokens that matter to the grammar, and the one that it could not take.
struct Scene<'a> {
    source: &'a Source<'a>,
    tree: &'a Mod,
    tokens: Vec<Token>,
    at: usize,
}

type Verdict = Option<(TextRange, String)>;

pub(super) fn recognize(
    source: &Source,
    tokens: &[Token],
    tree: &Mod,
    offset: TextSize,
) -> Option<SyntaxError> {
    let tokens: Vec<_> = tokens
        .iter()
        .copied()
        .filter(|token| !token.kind().is_trivia())
        .collect();
    let at = tokens
        .iter()
        .position(|token| token.start() >= offset && token.kind() != Kind::Dedent)?;
    let scene = Scene {
        source,
        tree,
        tokens,
        at,
    };
    let rules = [
        Scene::in_statement,
        Scene::in_parameters,
        Scene::with_equals,
        Scene::in_brackets,
        Scene::in_expression,
    ];
    rules
        .iter()
        .find_map(|rule| rule(&scene))
        .map(|(range, message)| source.error(range, message))
}

pub(super) fn nesting(kind: Kind) -> isize {
    match kind {
        Kind::Lpar | Kind::Lsqb | Kind::Lbrace => 1,
        Kind::Rpar | Kind::Rsqb | Kind::Rbrace => -1,
        _ => 0,
    }
}

fn ends_statement(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Newline | Kind::Indent | Kind::Dedent | Kind::Semi | Kind::EndOfFile
    )
}

fn ends_expression(kind: Kind) -> bool {
    let is_inner = matches!(
        kind,
        Kind::And | Kind::Or | Kind::Not | Kind::In | Kind::Is | Kind::Await
    );
    matches!(
        kind,
        Kind::Comma | Kind::Colon | Kind::Equal | Kind::Exclamation
    ) || ends_statement(kind)
        || kind.as_augmented_assign_operator().is_some()
        || kind.is_non_soft_keyword() && !is_inner && !kind.is_singleton()
}

fn starts_atom(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Name | Kind::Int | Kind::Float | Kind::String | Kind::FStringStart | Kind::Lbrace
    ) || kind.is_singleton()
}

fn is_simple_statement(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Pass | Kind::Break | Kind::Continue | Kind::Return | Kind::Raise
    )
}

fn say(range: TextRange, message: impl Into<String>) -> Verdict {
    Some((range, message.into()))
}

impl Scene<'_> {
    fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::EndOfFile, Token::kind)
    }

    /// The kinds of the token before the unexpected one, of that one, and of the next.
    fn around(&self) -> [Kind; 3] {
        [self.at.wrapping_sub(1), self.at, self.at + 1].map(|index| self.kind(index))
    }

    fn span(&self, first: usize, last: usize) -> TextRange {
        self.tokens[first].range().cover(self.tokens[last].range())
    }

    /// The first of the tokens before `end` that are in the same brackets, and after any that `stops`.
    fn reach_back(&self, end: usize, stops: fn(Kind) -> bool) -> usize {
        let mut depth = 0;
        let is_outside = |token: &Token| {
            depth -= nesting(token.kind());
            depth < 0 || depth == 0 && stops(token.kind())
        };
        self.tokens[..end]
            .iter()
            .rposition(is_outside)
            .map_or(0, |index| index + 1)
    }

    /// The last token of the expression that starts at `first`.
    fn expression_end(&self, first: usize) -> usize {
        let mut depth = 0;
        let is_outside = |token: &Token| {
            depth += nesting(token.kind());
            depth < 0 || depth == 0 && ends_expression(token.kind())
        };
        first
            + self.tokens[first..]
                .iter()
                .position(is_outside)
                .unwrap_or(1)
                .max(1)
            - 1
    }

    fn expression_start(&self, end: usize) -> usize {
        self.reach_back(end, ends_expression)
            .min(end.saturating_sub(1))
    }

    fn statement_start(&self) -> usize {
        self.tokens[..self.at]
            .iter()
            .rposition(|token| ends_statement(token.kind()))
            .map_or(0, |index| index + 1)
    }

    /// The first token of the last line before that is indented as far as the unexpected token.
    fn previous_clause(&self) -> Option<Kind> {
        let column = |token: &Token| self.source.position(token.range()).column;
        let is_aligned = |token: &&Token| {
            !ends_statement(token.kind()) && column(token) == column(&self.tokens[self.at])
        };
        self.tokens[..self.at]
            .iter()
            .rfind(is_aligned)
            .map(Token::kind)
    }

    /// The innermost bracket that is open at the unexpected token.
    fn bracket(&self) -> Option<usize> {
        self.reach_back(self.at, ends_statement)
            .checked_sub(1)
            .filter(|&index| nesting(self.kind(index)) == 1)
    }

    fn in_statement(&self) -> Verdict {
        let (at, start) = (self.at, self.statement_start());
        let (here, rest) = (self.span(at, at), self.span(at, self.expression_end(at)));
        match (self.kind(start), self.around()) {
            (Kind::Else | Kind::Try | Kind::Finally, _) if at == start + 1 => {
                say(here, "expected ':'")
            }
            (Kind::Def, [Kind::Name, ..]) if at == start + 2 => say(here, "expected '('"),
            (Kind::Elif, [_, Kind::Elif, _]) if self.previous_clause() == Some(Kind::Else) => {
                say(here, "'elif' block follows an 'else' block")
            }
            (Kind::Import, [_, Kind::From, _]) => say(
                self.span(start, self.expression_end(at + 1)),
                "Did you mean to use 'from ... import ...' instead?",
            ),
            (_, [Kind::Import, Kind::Newline, _]) => {
                say(here, "Expected one or more names after 'import'")
            }
            (Kind::From, [_, Kind::Comma, Kind::Newline]) => say(
                self.span(at + 1, at + 1),
                "trailing comma not allowed without surrounding parentheses",
            ),
            (Kind::Import | Kind::From | Kind::Except, [Kind::Name, Kind::Dot, _])
                if self.kind(at - 2) == Kind::As =>
            {
                let is_import = self.kind(start) != Kind::Except;
                let problem = if is_import {
                    "attribute as import target"
                } else {
                    "except statement with attribute"
                };
                say(
                    rest.cover(self.span(at - 1, at)),
                    format!("cannot use {problem}"),
                )
            }
            (Kind::Except, [Kind::Except, ..])
                if self.kind(self.expression_end(at) + 1) == Kind::Comma =>
            {
                let name = (at..self.tokens.len()).find(|&index| self.kind(index) == Kind::As)? + 1;
                let range = self.span(at, name.min(self.tokens.len() - 1));
                say(
                    range,
                    "multiple exception types must be parenthesized when using 'as'",
                )
            }
            (Kind::Name, [Kind::Name, next, _]) if at == start + 1 && starts_atom(next) => {
                let name = Some(self.source.slice(self.tokens[start]))
                    .filter(|name| ["print", "exec"].contains(name))?;
                let end = (at..self.tokens.len())
                    .take_while(|&index| !ends_statement(self.kind(index)))
                    .last()?;
                say(
                    self.span(start, end),
                    format!("Missing parentheses in call to '{name}'. Did you mean {name}(...)?"),
                )
            }
            _ => None,
        }
    }

    fn in_parameters(&self) -> Verdict {
        let at = self.at;
        self.bracket()
            .filter(|&bracket| bracket >= 2 && self.kind(bracket - 2) == Kind::Def)?;
        match self.around() {
            [Kind::Equal, Kind::Comma | Kind::Rpar, _] => say(
                self.span(at - 1, at - 1),
                "expected default value expression",
            ),
            [Kind::Lpar | Kind::Comma, Kind::Lpar, _] => say(
                self.span(at, self.expression_end(at)),
                "Function parameters cannot be parenthesized",
            ),
            [Kind::Comma, Kind::Star, Kind::Name] if self.has_in_brackets(Kind::Star) => {
                say(self.span(at, at), "* argument may appear only once")
            }
            [Kind::Name, Kind::Name, _] => say(self.span(at, at), "invalid syntax"),
            _ => None,
        }
    }

    fn has_in_brackets(&self, kind: Kind) -> bool {
        self.bracket()
            .is_some_and(|bracket| (bracket..self.at).any(|index| self.kind(index) == kind))
    }

    fn is_in_call(&self) -> bool {
        let before = self
            .bracket()
            .filter(|&bracket| self.kind(bracket) == Kind::Lpar)
            .and_then(|it| it.checked_sub(1));
        before
            .is_some_and(|before| matches!(self.kind(before), Kind::Name | Kind::Rpar | Kind::Rsqb))
    }

    fn with_equals(&self) -> Verdict {
        let (at, end) = (self.at, self.expression_end(self.at));
        match self.around() {
            [Kind::Equal, Kind::Comma | Kind::Rpar, _] if self.is_in_call() => say(
                self.span(self.expression_start(at - 1), at - 1),
                "expected argument value expression",
            ),
            [Kind::Lpar | Kind::Comma, first, _]
                if self.is_in_call() && self.kind(end + 1) == Kind::Equal =>
            {
                match first {
                    _ if first.is_singleton() => say(
                        self.span(at, end + 1),
                        format!("cannot assign to {}", self.source.slice(self.tokens[at])),
                    ),
                    _ if first.is_non_soft_keyword() || first == Kind::Name && end == at => None,
                    _ => say(
                        self.span(at, end + 1),
                        "expression cannot contain assignment, perhaps you meant \"==\"?",
                    ),
                }
            }
            [before, Kind::Equal, after]
                if !ends_expression(before) && !ends_expression(after) && nesting(before) < 1 =>
            {
                let is_test = matches!(
                    self.kind(self.statement_start()),
                    Kind::If | Kind::Elif | Kind::While
                );
                let start = Some(self.expression_start(at))
                    .filter(|_| is_test || self.bracket().is_some())?;
                if before == Kind::Name && start + 1 == at {
                    let whole = self.span(start, self.expression_end(at + 1));
                    return say(
                        whole,
                        "invalid syntax. Maybe you meant '==' or ':=' instead of '='?",
                    );
                }
                let target = find_expression(self.tree, self.span(start, at - 1))
                    .filter(|it| !it.is_unary_op_expr())?;
                say(
                    target.range(),
                    format!(
                        "cannot assign to {} here. Maybe you meant '==' instead of '='?",
                        describe(target)
                    ),
                )
            }
            _ => None,
        }
    }

    fn in_brackets(&self) -> Verdict {
        let (at, bracket) = (self.at, self.bracket()?);
        let is_field = matches!(
            self.kind(bracket.wrapping_sub(1)),
            Kind::FStringStart | Kind::FStringMiddle
        );
        match (self.kind(bracket), self.around()) {
            (_, [Kind::Lbrace, Kind::Rbrace, _]) if is_field => say(
                self.span(at, at),
                "f-string: valid expression required before '}'",
            ),
            (Kind::Lbrace, [Kind::Colon, Kind::Comma | Kind::Rbrace, _]) => say(
                self.span(at - 1, at - 1),
                "expression expected after dictionary key and ':'",
            ),
            (Kind::Lbrace, [before, Kind::Comma | Kind::Rbrace, _])
                if self.has_in_brackets(Kind::Colon) && !ends_expression(before) =>
            {
                let last = self.source.slice(self.tokens[at - 1]).chars().next_back()?;
                say(
                    TextRange::empty(self.tokens[at - 1].end() - TextSize::of(last)),
                    "':' expected after dictionary key",
                )
            }
            (Kind::Lsqb | Kind::Lbrace, [_, Kind::For, _]) if self.has_in_brackets(Kind::Comma) => {
                say(
                    self.span(bracket + 1, at - 1),
                    "did you forget parentheses around the comprehension target?",
                )
            }
            (_, [Kind::Lsqb | Kind::Lbrace, Kind::Star, _])
                if self.kind(self.expression_end(at) + 1) == Kind::For =>
            {
                say(
                    self.span(at, self.expression_end(at)),
                    "iterable unpacking cannot be used in comprehension",
                )
            }
            (_, [Kind::Name, Kind::Name, _])
                if self.kind(self.expression_start(at).wrapping_sub(1)) == Kind::For
                    && !self.has_in_brackets(Kind::In) =>
            {
                say(self.span(at, at), "'in' expected after for-loop variables")
            }
            (_, [Kind::String, Kind::Name, Kind::String]) => None,
            (_, [before, next, _])
                if starts_atom(next)
                    && (starts_atom(before) && before != Kind::Lbrace
                        || nesting(before) < 0
                        || before == Kind::FStringEnd) =>
            {
                say(
                    self.span(self.expression_start(at), self.expression_end(at)),
                    "invalid syntax. Perhaps you forgot a comma?",
                )
            }
            _ => None,
        }
    }

    fn in_expression(&self) -> Verdict {
        let (at, start) = (self.at, self.expression_start(self.at));
        let here = self.span(at, at);
        match self.around() {
            [Kind::String, Kind::Name, _]
                if self.kind(
                    self.tokens[at..]
                        .iter()
                        .position(|it| it.kind() != Kind::Name)?
                        + at,
                ) == Kind::String =>
            {
                let last = at
                    + self.tokens[at..]
                        .iter()
                        .take_while(|it| it.kind() == Kind::Name)
                        .count()
                    - 1;
                say(
                    self.span(at, last),
                    "invalid syntax. Is this intended to be part of the string?",
                )
            }
            [Kind::Less, Kind::Greater, _] => say(
                self.span(at - 1, at),
                "invalid syntax.  Maybe you meant '!=' instead of '<>'?",
            ),
            [Kind::Else, next, _] if is_simple_statement(next) => say(
                here,
                "expected expression after 'else', but statement is given",
            ),
            [_, first, Kind::If] if is_simple_statement(first) => say(
                here,
                "expected expression before 'if', but statement is given",
            ),
            [before, Kind::Not, _] if before.as_binary_operator().is_some() => say(
                self.span(at, self.expression_end(at)),
                "'not' after an operator must be parenthesized",
            ),
            [_, next, _]
                if next != Kind::Colon
                    && start > self.statement_start() + 1
                    && self.kind(start - 1) == Kind::If =>
            {
                let is_clause = self.has_in_brackets(Kind::For);
                let whole = self.span(self.expression_start(start - 1), at - 1);
                say(whole, "expected 'else' after 'if' expression")
                    .filter(|_| !is_clause && start < at)
            }
            _ => None,
        }
    }
}
