//! The errors that CPython's tokenizer finds: brackets that do not pair, and nesting limits.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{ParseError, ParseErrorType};
use ruff_text_size::{Ranged, TextRange};

use crate::source::Source;
use crate::{ErrorKind, SyntaxError};

const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;

pub(super) fn check(
    source: &Source,
    tokens: &[Token],
    parse_error: Option<&ParseError>,
) -> Option<SyntaxError> {
    let mut open: Vec<&Token> = Vec::new();
    let mut indents = 0;
    for token in tokens {
        match token.kind() {
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace if open.len() == MAX_BRACKETS => {
                return Some(source.error(token, "too many nested parentheses"));
            }
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => open.push(token),
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                if let Some(message) = mismatch(source, open.pop(), token) {
                    return Some(source.error(token, message));
                }
            }
            TokenKind::Indent if indents + 1 == MAX_INDENTS => {
                return Some(source.error_of(
                    ErrorKind::Indentation,
                    token,
                    "too many levels of indentation",
                ));
            }
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            // What follows a bad token says nothing about brackets.
            TokenKind::Unknown => match parse_error?.error {
                ParseErrorType::Lexical(ruff_python_parser::LexicalErrorType::Eof) => break,
                ParseErrorType::Lexical(_) | ParseErrorType::FStringError(_) => return None,
                _ => {}
            },
            _ => {}
        }
    }
    let unclosed = open.last()?;
    let error_start = parse_error?.location.start();
    let is_cause = source.line(error_start) > source.line(unclosed.start())
        || source.text[error_start.to_usize()..].starts_with(['\n', '\r'])
        || error_start.to_usize() == source.text.len();
    let message = format!("'{}' was never closed", source.slice(unclosed));
    is_cause.then(|| source.error(TextRange::empty(unclosed.start()), message))
}

fn mismatch(source: &Source, opening: Option<&Token>, closing: &Token) -> Option<String> {
    let close = source.slice(closing);
    let Some(opening) = opening else {
        return Some(format!("unmatched '{close}'"));
    };
    let open = source.slice(opening);
    if matches!((open, close), ("(", ")") | ("[", "]") | ("{", "}")) {
        return None;
    }
    let line = source.line(opening.start());
    let place = if line == source.line(closing.start()) {
        String::new()
    } else {
        format!(" on line {line}")
    };
    Some(format!(
        "closing parenthesis '{close}' does not match opening parenthesis '{open}'{place}"
    ))
}
