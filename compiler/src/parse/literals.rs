//! Malformed numbers and strings, in the words of CPython's tokenizer.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{
    InterpolatedStringErrorType as Field, LexicalErrorType as Lexical, ParseError,
    ParseErrorType as Parse,
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::SyntaxError;
use crate::source::Source;

pub(super) fn recognize(
    source: &Source,
    tokens: &[Token],
    errors: &[ParseError],
    first: &ParseError,
) -> Option<SyntaxError> {
    let at = first.location;
    let before = &tokens[..tokens.partition_point(|token| token.start() <= at.start())];
    let string = || {
        before.iter().rfind(|token| {
            matches!(
                token.kind(),
                TokenKind::FStringStart | TokenKind::TStringStart
            )
        })
    };
    // An apostrophe in a string upsets the parser before the tokenizer finds the quote that is left over.
    let is_unclosed = |error: &&ParseError| {
        error.error == Parse::Lexical(Lexical::UnclosedStringError)
            && source.line(error.location.start()) == source.line(at.start())
    };
    if let Some(unclosed) = errors.iter().find(is_unclosed) {
        return Some(unterminated(source, unclosed.location, "string"));
    }
    match &first.error {
        Parse::Lexical(Lexical::FStringError(
            Field::UnterminatedString | Field::UnterminatedTripleQuotedString,
        )) => Some(unterminated(
            source,
            string()?.range().cover(at),
            "f-string",
        )),
        Parse::Lexical(
            Lexical::UnicodeError | Lexical::MissingUnicodeLbrace | Lexical::MissingUnicodeRbrace,
        ) => bad_escape(source, before.last()?, at.start()),
        Parse::Lexical(Lexical::InvalidByteLiteral) => Some(source.error(
            before.last()?,
            "bytes can only contain ASCII literal characters",
        )),
        _ => before
            .iter()
            .rev()
            .take(2)
            .find_map(|token| bad_number(source, token.start())),
    }
}

fn unterminated(source: &Source, at: TextRange, kind: &str) -> SyntaxError {
    let text = source.slice(at).trim_start_matches(char::is_alphabetic);
    let is_triple = text.starts_with("'''") || text.starts_with("\"\"\"");
    let has_escaped_quote = text
        .chars()
        .next()
        .is_some_and(|quote| text.contains(&format!("\\{quote}")));
    let (triple, hint) = match (is_triple, has_escaped_quote) {
        (true, _) => ("triple-quoted ", ""),
        (false, true) => ("", "; perhaps you escaped the end quote?"),
        (false, false) => ("", ""),
    };
    let last_line = source.line(at.end() - TextSize::new(1));
    let message =
        format!("unterminated {triple}{kind} literal (detected at line {last_line}){hint}");
    source.error(TextRange::empty(at.start()), message)
}

/// The escape is the last that starts before `offset`.
fn bad_escape(source: &Source, string: &Token, offset: TextSize) -> Option<SyntaxError> {
    let quoted = source.slice(string).trim_start_matches(char::is_alphabetic);
    let body = if string.kind() == TokenKind::String {
        quoted.trim_start_matches(['"', '\''])
    } else {
        source.slice(string)
    };
    let start = body
        .get(..usize::from(offset).checked_sub(usize::from(string.end()) - body.len())?)?
        .rfind('\\')?;
    let (letter, rest) = body[start + 1..].split_at_checked(1)?;
    let digits = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
    let (length, problem) = match (
        letter,
        rest.strip_prefix('{').and_then(|name| name.find('}')),
    ) {
        ("N", Some(length)) => (length + 2, "unknown Unicode character name"),
        ("N", None) => (0, "malformed \\N character escape"),
        ("U", _) if digits >= 8 => (8, "illegal Unicode character"),
        ("U", _) => (digits, "truncated \\UXXXXXXXX escape"),
        ("u", _) => (digits, "truncated \\uXXXX escape"),
        _ => (digits, "truncated \\xXX escape"),
    };
    let place = format!("position {start}-{}", start + 1 + length);
    Some(source.error(
        string,
        format!("(unicode error) 'unicodeescape' codec can't decode bytes in {place}: {problem}"),
    ))
}

/// If a number starts here and runs into a letter or a digit that it cannot have.
fn bad_number(source: &Source, start: TextSize) -> Option<SyntaxError> {
    let text = Some(&source.text[start.to_usize()..])
        .filter(|text| text.starts_with(|c: char| c.is_ascii_digit()))?;
    let (name, radix, prefix) = match text.get(..2).map(str::to_ascii_lowercase).as_deref() {
        Some("0x") => ("hexadecimal", 16, 2),
        Some("0o") => ("octal", 8, 2),
        Some("0b") => ("binary", 2, 2),
        _ => ("decimal", 10, 0),
    };
    let rest = text[prefix..]
        .trim_start_matches(|c: char| c.is_digit(radix) || c == '_' || c == '.' && radix == 10);
    let (number, next) = (
        &text[..text.len() - rest.len()],
        rest.chars().next().unwrap_or(' '),
    );
    let at = |offset: usize| TextRange::empty(start + TextSize::new(offset as u32));
    let is_continued =
        radix == 10 && "eEjJ".contains(next) && !rest[1..].starts_with(char::is_alphabetic)
            || ["and", "else", "for", "if", "in", "is", "not", "or"]
                .iter()
                .any(|keyword| rest.starts_with(keyword));
    if next.is_ascii_digit() {
        Some(source.error(
            at(number.len()),
            format!("invalid digit '{next}' in {name} literal"),
        ))
    } else if number.len() == prefix
        || number.ends_with('_')
        || next.is_ascii_alphabetic() && !is_continued
    {
        Some(source.error(at(number.len() - 1), format!("invalid {name} literal")))
    } else {
        None
    }
}
