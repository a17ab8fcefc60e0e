//! Runs of adjacent string literals, f-strings and t-strings.

use super::cursor::Items;
use super::escapes::{Alphabet, unescape};
use super::{Parser, Pass};
use crate::bytecode::{Constant, Conversion};
use crate::error::{ErrorKind, Warning};
use crate::lexer::{Kind, Token};
use crate::span::Span;
use crate::tree::{Expr, ExprKind, Exprs, Node, Remark};

/// The conversion of a field that has none.
const UNCONVERTED: i32 = -1;

/// What the start of an interpolated string says about its parts.
#[derive(Clone, Copy)]
struct Style {
    letter: char,
    is_raw: bool,
    /// Within a format spec, even a t-string's fields are formatted at once.
    is_in_spec: bool,
}

fn is_bytes(part: &Expr) -> bool {
    matches!(part.as_constant(), Some(Constant::Bytes(_)))
}

fn is_empty_text(part: &Expr) -> bool {
    matches!(part.as_constant(), Some(Constant::Str(text)) if text.is_empty())
}

impl<'a> Parser<'a> {
    pub(super) fn strings(&mut self) -> Option<Expr<'a>> {
        let start = self.here();
        let is_template = self.at(Kind::TStringStart);
        let kinds: &[Kind] = if is_template {
            &[Kind::TStringStart]
        } else {
            &[Kind::String, Kind::FStringStart]
        };
        let mut parts = Items::new();
        let mut is_interpolated = false;
        let mut last = start;
        while self.at_any(kinds) {
            last = self.here();
            is_interpolated |= !self.at(Kind::String);
            self.string_literal(&mut parts)?;
        }
        self.suspect(|parser| {
            parser.string_literal(&mut Items::new())?;
            parser.mistake(
                parser.span_from(last),
                "cannot mix t-string literals with string or bytes literals",
            )
        });

        if parts.iter().any(is_bytes) && (is_interpolated || !parts.iter().all(is_bytes)) {
            return self.fail(self.furthest(), "cannot mix bytes and nonbytes literals");
        }
        if !is_interpolated {
            return Some(self.concatenated(&parts));
        }
        let values = self.merged(&parts);
        if !is_template {
            return Some(self.node(start, ExprKind::JoinedStr { values }));
        }
        self.require_version(14, "t-strings are")?;
        Some(self.node(start, ExprKind::TemplateStr { values }))
    }

    /// Adds the parts of one literal.
    fn string_literal(&mut self, parts: &mut Items<Expr<'a>>) -> Option<()> {
        let (letter, end) = match self.peek() {
            Kind::String => {
                parts.push(self.plain_string()?);
                return Some(());
            }
            Kind::FStringStart => ('f', Kind::FStringEnd),
            Kind::TStringStart => ('t', Kind::TStringEnd),
            _ => return None,
        };
        let opening = self.take();
        let is_raw = self.text_of(opening).contains(['r', 'R']);
        self.interpolated_parts(
            Style {
                letter,
                is_raw,
                is_in_spec: false,
            },
            parts,
        )?;
        self.eat(end)?;
        Some(())
    }

    fn plain_string(&mut self) -> Option<Expr<'a>> {
        let token = self.take();
        let written = self.text_of(token);
        let quoted = written.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let prefix = &written[..written.len() - quoted.len()];
        let quote_length = if quoted.starts_with("'''") || quoted.starts_with("\"\"\"") {
            3
        } else {
            1
        };
        let body = prefix.len() + quote_length..written.len() - quote_length;

        let alphabet = if prefix.contains(['b', 'B']) {
            Alphabet::Bytes
        } else {
            Alphabet::Text
        };
        if alphabet == Alphabet::Bytes && !written.is_ascii() {
            return self.fail(
                token.span,
                "bytes can only contain ASCII literal characters",
            );
        }
        let value = if prefix.contains(['r', 'R']) {
            literal_value(&written[body], alphabet)
        } else {
            self.unescaped(token, body, alphabet)?
        };
        let kind = (prefix == "u").then_some(Remark("u"));
        Some(self.node(
            token.span,
            ExprKind::Constant {
                value: self.arena.constant(value),
                kind,
            },
        ))
    }

    /// The value of the text at `body` within the token.
    fn unescaped(
        &mut self,
        token: Token,
        body: std::ops::Range<usize>,
        alphabet: Alphabet,
    ) -> Option<Constant> {
        let written = &self.text_of(token)[body.clone()];
        if !written.contains('\\') {
            return Some(literal_value(written, alphabet));
        }
        let mut unescaped = match unescape(written, alphabet) {
            Ok(unescaped) => unescaped,
            Err(message) => return self.fail(token.span, message),
        };
        // The text of an f-string can end with the backslash of a `\{`.
        let backslashes = written.len() - written.trim_end_matches('\\').len();
        if backslashes % 2 == 1 {
            let brace = self
                .text
                .get(token.end as usize..=token.end as usize)
                .unwrap_or_default();
            unescaped
                .first_invalid
                .get_or_insert((written.len() - 1, brace.into()));
        }
        if let Some((offset, escape)) = unescaped.first_invalid {
            self.warn_of_escape(token, body.start + offset, &escape);
        }
        Some(match alphabet {
            Alphabet::Text => Constant::from_code_points(&unescaped.points),
            Alphabet::Bytes => {
                Constant::Bytes(unescaped.points.iter().map(|&point| point as u8).collect())
            }
        })
    }

    fn warn_of_escape(&mut self, token: Token, offset: usize, escape: &str) {
        let before = &self.text_of(token)[..offset];
        let line = token.span.line + before.matches('\n').count() as i32;
        let column = match before.rsplit_once('\n') {
            Some((_, last)) => last.len() as i32,
            None => token.span.column + offset as i32,
        };
        let span = Span {
            end_column: column + 1,
            ..Span::point(line, column)
        };

        let octal = if escape.len() > 1 { "octal " } else { "" };
        let problem = format!("\"\\{escape}\" is an invalid {octal}escape sequence.");
        let advice = format!("Did you mean \"\\\\{escape}\"? A raw string is also an option.");
        let warning = Warning {
            message: format!("{problem} Such sequences will not work in the future. {advice}"),
            is_deprecation: self
                .options
                .feature_version
                .is_some_and(|version| version < 12),
            as_error: self.error_at(ErrorKind::Syntax, span, format!("{problem} {advice}")),
        };
        // A rule that goes back may read a string twice.
        if self.pass == Pass::First && token.start >= self.warned_up_to {
            self.warned_up_to = token.end;
            self.lexer.warnings.push(warning);
        }
    }

    fn interpolated_parts(&mut self, style: Style, parts: &mut Items<Expr<'a>>) -> Option<()> {
        self.check_stack()?;
        loop {
            match self.peek() {
                Kind::LeftBrace => self.field(style, parts)?,
                Kind::FStringMiddle | Kind::TStringMiddle => {
                    let token = self.take();
                    let written = self.text_of(token);
                    let value = if style.is_raw {
                        Constant::Str(written.into())
                    } else {
                        self.unescaped(token, 0..written.len(), Alphabet::Text)?
                    };
                    let part = self.text_part(token.span, value);
                    if !is_empty_text(&part) {
                        parts.push(part);
                    }
                }
                _ => return Some(()),
            }
        }
    }

    fn text_part(&self, span: Span, value: Constant) -> Expr<'a> {
        self.arena.node(Node {
            kind: ExprKind::Constant {
                value: self.arena.constant(value),
                kind: None,
            },
            span,
        })
    }

    /// Adds a replacement field, after its own text if it ends with `=`.
    fn field(&mut self, style: Style, parts: &mut Items<Expr<'a>>) -> Option<()> {
        let opening = self.next;
        let start = self.take().span;
        let value = self.field_value(style)?;
        let is_shown = self.skip(Kind::Equal);
        if !self.at_any(&[Kind::Exclamation, Kind::Colon, Kind::RightBrace]) {
            let equal = if is_shown { "" } else { "'=', or " };
            return self.field_mistake(style, &format!("expecting {equal}'!', or ':', or '}}'"));
        }
        let after_code = self.next;
        let mut conversion = self.conversion(style)?;
        let format_spec = if self.at(Kind::Colon) {
            Some(self.format_spec(style)?)
        } else {
            None
        };
        if !self.skip(Kind::RightBrace) {
            let expected = if format_spec.is_some() {
                "expecting '}', or format specs"
            } else {
                "expecting ':' or '}'"
            };
            return self.field_mistake(style, expected);
        }

        if is_shown {
            let end = self.tokens[after_code].span;
            let span = Span {
                line: start.line,
                column: start.end_column,
                end_line: end.line,
                end_column: end.column,
            };
            parts.push(self.text_part(
                span,
                Constant::Str(self.code_between(opening, after_code).into()),
            ));
            if conversion == UNCONVERTED && format_spec.is_none() {
                conversion = b'r'.into();
            }
        }
        let kind = if style.letter == 't' && !style.is_in_spec {
            let code = self.code_between(opening, after_code - usize::from(is_shown));
            ExprKind::Interpolation {
                value,
                str: self.arena.constant(Constant::Str(code.into())),
                conversion,
                format_spec,
            }
        } else {
            ExprKind::FormattedValue {
                value,
                conversion,
                format_spec,
            }
        };
        parts.push(self.node(start, kind));
        Some(())
    }

    fn field_value(&mut self, style: Style) -> Option<Expr<'a>> {
        if self.at_any(&[
            Kind::Equal,
            Kind::Exclamation,
            Kind::Colon,
            Kind::RightBrace,
        ]) {
            let next = self.text_of(self.tokens[self.next]);
            return self
                .field_mistake(style, &format!("valid expression required before '{next}'"));
        }
        self.attempt(Self::assigned_value)
            .or_else(|| self.field_mistake(style, "expecting a valid expression after '{'"))
    }

    fn field_mistake<T>(&mut self, style: Style, problem: &str) -> Option<T> {
        self.mistake_at_next(format!("{}-string: {problem}", style.letter))
    }

    fn conversion(&mut self, style: Style) -> Option<i32> {
        let Some(mark) = self.eat(Kind::Exclamation) else {
            return Some(UNCONVERTED);
        };
        match self.peek() {
            Kind::Name => {}
            Kind::Colon | Kind::RightBrace => {
                return self.field_mistake(style, "missing conversion character");
            }
            _ => return self.field_mistake(style, "invalid conversion character"),
        }
        let name = self.name()?;
        let token = self.previous();
        let letter = style.letter;
        if token.start != mark.end {
            return self.fail(
                mark.span.to(token.span),
                format!(
                    "{letter}-string: conversion type must come right after the exclamation mark"
                ),
            );
        }
        match *name.as_bytes() {
            [code] if Conversion::from_code(code.into()).is_some() => Some(code.into()),
            _ => self.fail(token.span, format!("{letter}-string: invalid conversion character '{name}': expected 's', 'r', or 'a'")),
        }
    }

    fn format_spec(&mut self, style: Style) -> Option<Expr<'a>> {
        let start = self.take().span;
        let mut parts = Items::new();
        self.interpolated_parts(
            Style {
                is_in_spec: true,
                ..style
            },
            &mut parts,
        )?;
        Some(self.node(
            start,
            ExprKind::JoinedStr {
                values: self.merged(&parts),
            },
        ))
    }

    /// The source between two tokens, without its comments.
    fn code_between(&self, first: usize, last: usize) -> String {
        let mut code = String::new();
        for (index, pair) in self.tokens[first..=last].windows(2).enumerate() {
            if index > 0 {
                code += self.text_of(pair[0]);
            }
            let gap = &self.text[pair[0].end as usize..pair[1].start as usize];
            let lines: Vec<_> = gap
                .split('\n')
                .map(|line| line.split('#').next().unwrap_or_default())
                .collect();
            code += &lines.join("\n");
        }
        code
    }

    /// The parts, with neighbouring text joined and empty text dropped.
    fn merged(&self, parts: &[Expr<'a>]) -> Exprs<'a> {
        let runs = parts.chunk_by(|a, b| a.as_constant().is_some() && b.as_constant().is_some());
        let merged: Items<_> = runs
            .map(|run| self.concatenated(run))
            .filter(|part| !is_empty_text(part))
            .collect();
        self.arena.list(&merged)
    }

    /// Joins a run of constants that are all text or all bytes.
    fn concatenated(&self, run: &[Expr<'a>]) -> Expr<'a> {
        let ([first, .., last], ExprKind::Constant { kind, .. }) = (run, run[0].kind) else {
            return run[0];
        };
        let mut points = Vec::new();
        let mut bytes = Vec::new();
        for constant in run.iter().filter_map(|part| part.as_constant()) {
            match constant {
                Constant::Bytes(more) => bytes.extend_from_slice(more),
                text => points.extend(text.code_points().unwrap_or_default()),
            }
        }
        let value = if is_bytes(first) {
            Constant::Bytes(bytes.into())
        } else {
            Constant::from_code_points(&points)
        };
        self.arena.node(Node {
            kind: ExprKind::Constant {
                value: self.arena.constant(value),
                kind,
            },
            span: first.span.to(last.span),
        })
    }
}

fn literal_value(written: &str, alphabet: Alphabet) -> Constant {
    match alphabet {
        Alphabet::Text => Constant::Str(written.into()),
        Alphabet::Bytes => Constant::Bytes(written.as_bytes().into()),
    }
}
