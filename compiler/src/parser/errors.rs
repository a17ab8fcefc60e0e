//! Raising syntax errors, with the places and the text that CPython gives them.

use super::{Parser, Pass};
use crate::error::{CompileError, ErrorKind, Result, Stage};
use crate::lexer::{Kind, LayoutFault, Stop, Token};
use crate::options::{CompileFlags, Mode};
use crate::span::Span;

pub(super) fn check_text(text: &str) -> Result {
    if i32::try_from(text.len()).is_err() {
        return Err(CompileError::unplaced(
            ErrorKind::Syntax,
            "source code is too long",
        ));
    }
    let Some((before, _)) = text.split_once('\0') else {
        return Ok(());
    };
    let line = before.split('\n').count() as i32;
    let mut error = CompileError::syntax(
        Stage::Lexer,
        Span::point(line, -1),
        "source code cannot contain null bytes",
    );
    error.text = before.rsplit('\n').next().map(String::from);
    Err(error)
}

/// The offset in characters for a column in bytes, which may be just past the line.
fn character_offset(line: &str, column: i32) -> i32 {
    let Ok(column) = usize::try_from(column) else {
        return column + 1;
    };
    let characters = line
        .char_indices()
        .take_while(|&(index, _)| index <= column)
        .count();
    characters as i32 + i32::from(column >= line.len())
}

impl Parser<'_> {
    /// The first error stands.
    pub(super) fn raise<T>(&mut self, error: Box<CompileError>) -> Option<T> {
        self.error.get_or_insert(error);
        None
    }

    pub(super) fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.raise(self.error_at(ErrorKind::Syntax, span, message))
    }

    /// An error for the second pass. In the first, the rule merely does not match.
    pub(super) fn mistake<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        if self.pass == Pass::Explaining {
            self.fail(span, message)
        } else {
            None
        }
    }

    pub(super) fn mistake_at_furthest<T>(&mut self, message: impl Into<String>) -> Option<T> {
        self.mistake(self.furthest(), message)
    }

    pub(super) fn mistake_at_next<T>(&mut self, message: impl Into<String>) -> Option<T> {
        let span = self.here();
        self.mistake(self.visible_span(span), message)
    }

    /// A mistake that reaches from `start` as far as the lexer has read.
    pub(super) fn mistake_from<T>(&mut self, start: Span, message: impl Into<String>) -> Option<T> {
        let cursor = self.lexer.cursor();
        self.mistake(
            start.to(Span::point(cursor.line, cursor.column() - 1)),
            message,
        )
    }

    /// In the second pass, runs a rule that may find a mistake. It takes nothing.
    #[inline]
    pub(super) fn suspect(&mut self, rule: impl FnOnce(&mut Self) -> Option<()>) {
        self.suspect_from(self.next, rule);
    }

    #[inline]
    pub(super) fn suspect_from(
        &mut self,
        start: usize,
        rule: impl FnOnce(&mut Self) -> Option<()>,
    ) {
        if self.pass == Pass::Explaining {
            let resume = std::mem::replace(&mut self.next, start);
            rule(self);
            self.next = resume;
        }
    }

    /// Takes a token whose absence can mean nothing else.
    pub(super) fn demand(&mut self, kind: Kind, spelling: char) -> Option<Token> {
        let span = self.here();
        self.eat(kind)
            .or_else(|| self.fail(span, format!("expected '{spelling}'")))
    }

    pub(super) fn require_version(&mut self, minor: i32, feature: &str) -> Option<()> {
        match self.options.feature_version {
            Some(version) if version < minor => self.fail(
                self.furthest(),
                format!("{feature} only supported in Python 3.{minor} and greater"),
            ),
            _ => Some(()),
        }
    }

    /// Where the last token that was looked at is.
    pub(super) fn furthest(&self) -> Span {
        self.visible_span(
            self.tokens
                .last()
                .map_or(Span::point(0, -1), |token| token.span),
        )
    }

    /// A token without columns is shown where the lexer is, and with no end.
    pub(super) fn visible_span(&self, span: Span) -> Span {
        if span.column >= 0 {
            return span;
        }
        Span {
            column: self.lexer.cursor().column() - 1,
            end_column: -2,
            ..span
        }
    }

    pub(super) fn error_at(
        &self,
        kind: ErrorKind,
        span: Span,
        message: impl Into<String>,
    ) -> Box<CompileError> {
        // Only the line that the lexer is still in has its newline.
        let text = if self.lexer.cursor().line <= span.line {
            self.lexer.current_line()
        } else {
            self.text
                .lines()
                .nth((span.line.max(1) - 1) as usize)
                .unwrap_or_default()
        };
        let mut error = CompileError::syntax(Stage::Parser, span, message);
        error.kind = kind;
        error.offset = character_offset(text, span.column);
        error.end_offset = character_offset(text, span.end_column);
        error.text = Some(text.into());
        error
    }

    pub(super) fn lexer_error(&self, stop: Stop) -> Box<CompileError> {
        let cursor = self.lexer.cursor();
        let endless = |column, end_column| Span {
            end_column,
            ..Span::point(cursor.line, column)
        };
        match stop {
            Stop::Error(error) => error,
            Stop::Layout(fault) => {
                let (kind, message) = fault.describe();
                let span = match fault {
                    LayoutFault::Dedent => endless(self.lexer.current_line().len() as i32 - 1, -2),
                    LayoutFault::Continuation => endless(
                        cursor
                            .column()
                            .min(self.lexer.current_line().len() as i32 - 1),
                        -1,
                    ),
                    LayoutFault::Tabs | LayoutFault::TooDeep => endless(0, -1),
                };
                self.error_at(kind, span, message)
            }
            Stop::EndOfInput | Stop::Starved => match self.lexer.open_bracket() {
                Some(bracket) => self.unclosed(bracket),
                None => self.error_at(
                    ErrorKind::Syntax,
                    endless(cursor.column() - 1, -2),
                    "unexpected EOF while parsing",
                ),
            },
        }
    }

    fn unclosed(&self, bracket: Token) -> Box<CompileError> {
        let span = Span {
            end_column: -1,
            ..bracket.span
        };
        self.error_at(
            ErrorKind::Syntax,
            span,
            format!("'{}' was never closed", self.text_of(bracket)),
        )
    }

    /// The error for source on which the first pass failed.
    pub(super) fn explain_failure(&mut self) -> Box<CompileError> {
        if self
            .options
            .flags
            .contains(CompileFlags::ALLOW_INCOMPLETE_INPUT)
            && self.lexer.has_run_out()
        {
            let end = Span::point(self.lexer.cursor().line, -1);
            let span = if self.has_lexer_stopped {
                self.visible_span(end)
            } else {
                self.furthest()
            };
            return self.error_at(ErrorKind::IncompleteInput, span, "incomplete input");
        }
        let culprit = self.tokens.last().copied();
        if self.error.is_none() {
            self.pass = Pass::Explaining;
            self.next = 0;
            self.root();
        }
        let error = match (self.error.take(), culprit) {
            (Some(error), _) if self.has_lexer_stopped || error.stage != Stage::Parser => {
                return error;
            }
            (Some(error), _) => error,
            (None, Some(token)) if token.kind == Kind::Indent => {
                return self.error_at(ErrorKind::Indentation, self.furthest(), "unexpected indent");
            }
            (None, Some(token)) if token.kind == Kind::Dedent => {
                return self.error_at(
                    ErrorKind::Indentation,
                    self.furthest(),
                    "unexpected unindent",
                );
            }
            (None, token) => self.error_at(
                ErrorKind::Syntax,
                token.map_or(Span::default(), |token| token.span),
                "invalid syntax",
            ),
        };
        self.later_lexer_error().unwrap_or(error)
    }

    /// A bad token further on, or a bracket that is never closed, is likelier to be the true cause.
    fn later_lexer_error(&mut self) -> Option<Box<CompileError>> {
        let stop = loop {
            match self.lexer.next_token() {
                Ok(token) if token.kind == Kind::EndMarker => return None,
                Ok(_) => {}
                Err(stop) => break stop,
            }
        };
        match (stop, self.lexer.open_bracket()) {
            _ if self.lexer.is_in_string() => None,
            (Stop::Error(error), _) => Some(error),
            (_, Some(bracket)) if self.furthest().line > bracket.span.line => {
                Some(self.unclosed(bracket))
            }
            _ => None,
        }
    }

    pub(super) fn check_single_statement(&self) -> Result {
        let is_code = |line: &str| {
            !matches!(
                line.trim_start_matches([' ', '\t', '\x0C']).bytes().next(),
                None | Some(b'#')
            )
        };
        if self.options.mode == Mode::Single
            && self.text[self.lexer.cursor().offset..].lines().any(is_code)
        {
            return Err(self.error_at(
                ErrorKind::Syntax,
                self.furthest(),
                "multiple statements found while compiling a single statement",
            ));
        }
        Ok(())
    }
}
