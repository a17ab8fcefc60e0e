//! The parser's errors, in CPython's words.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Mod};
use ruff_python_parser::{LexicalErrorType as Lexical, ParseError, ParseErrorType as Parse};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{ErrorKind, SyntaxError};

/// Whether this indentation is deeper than the line before it only if a tab is narrow, or only if it is wide.
fn depends_on_tab_size(source: &Source, at: TextRange) -> bool {
    let lines = source.text[..at.start().to_usize()].lines();
    let before = lines
        .rev()
        .find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .unwrap_or_default();
    let width = |line: &str, tab: usize| {
        let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
        blanks.fold(0, |column, byte| {
            if byte == b'\t' {
                column / tab * tab + tab
            } else {
                column + 1
            }
        })
    };
    let is_deeper = |tab| width(&source.text[at.start().to_usize()..], tab) > width(before, tab);
    is_deeper(1) != is_deeper(8)
}

pub(super) fn translate(
    source: &Source,
    tokens: &[Token],
    tree: &Mod,
    error: &ParseError,
) -> SyntaxError {
    let at = error.location;
    let end = TextRange::empty(TextSize::of(
        source.text.strip_suffix('\n').unwrap_or(source.text),
    ));
    let culprit = || find_expression(tree, at).map_or("expression", describe);
    let before = &tokens[..tokens.partition_point(|token| token.start() < at.start())];
    let message = match &error.error {
        Parse::UnexpectedIndentation if depends_on_tab_size(source, at) => {
            return source.error_of(
                ErrorKind::Tab,
                at,
                "inconsistent use of tabs and spaces in indentation",
            );
        }
        Parse::UnexpectedIndentation => {
            let last_blank =
                TextRange::empty(at.end().checked_sub(TextSize::new(1)).unwrap_or_default());
            return source.error_of(ErrorKind::Indentation, last_blank, "unexpected indent");
        }
        Parse::Lexical(Lexical::IndentationError) if source.slice(at).contains('\t') => {
            return source.error_of(
                ErrorKind::Tab,
                at,
                "inconsistent use of tabs and spaces in indentation",
            );
        }
        Parse::Lexical(Lexical::IndentationError) => {
            let line_end = source.text[at.end().to_usize()..]
                .find(['\n', '\r'])
                .unwrap_or(0);
            let at = TextRange::empty(at.end() + TextSize::new(line_end as u32));
            return source.error_of(
                ErrorKind::Indentation,
                at,
                "unindent does not match any outer indentation level",
            );
        }
        Parse::OtherError(message) if message.starts_with("Expected an indented block") => {
            let is_last = tokens[before.len()..]
                .iter()
                .all(|token| source.slice(token).trim().is_empty() || token.kind().is_trivia());
            return missing_block(source, before, message, if is_last { end } else { at });
        }
        Parse::Lexical(Lexical::UnrecognizedToken { tok }) if !tok.is_ascii() => {
            format!("invalid character '{tok}' (U+{:04X})", u32::from(*tok))
        }
        Parse::Lexical(Lexical::LineContinuationError) => {
            return source.error(
                TextRange::empty(at.end()),
                "unexpected character after line continuation character",
            );
        }
        Parse::Lexical(Lexical::Eof) => return source.error(end, "unexpected EOF while parsing"),
        Parse::Lexical(Lexical::OtherError(message))
            if message.starts_with("Invalid decimal integer") =>
        {
            let zeros = source
                .slice(at)
                .bytes()
                .take_while(|&digit| digit == b'0')
                .count();
            let problem = "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers";
            return source.error(
                TextRange::at(at.start(), TextSize::new(zeros as u32)),
                problem,
            );
        }
        Parse::ExpectedToken {
            expected: TokenKind::Colon,
            found: TokenKind::Newline,
        } => "expected ':'".into(),
        Parse::OtherError(message) if message.starts_with("Bytes literal cannot be mixed") => {
            "cannot mix bytes and nonbytes literals".into()
        }
        Parse::InvalidAssignmentTarget => match culprit() {
            name @ ("None" | "True" | "False" | "comparison") => format!("cannot assign to {name}"),
            name if !is_only_target(before, &tokens[before.len()..], at) => {
                format!("cannot assign to {name}")
            }
            name => format!("cannot assign to {name} here. Maybe you meant '==' instead of '='?"),
        },
        Parse::InvalidAugmentedAssignmentTarget => {
            format!(
                "'{}' is an illegal expression for augmented assignment",
                culprit()
            )
        }
        Parse::InvalidNamedAssignmentTarget => {
            format!("cannot use assignment expressions with {}", culprit())
        }
        Parse::InvalidDeleteTarget => format!("cannot delete {}", culprit()),
        Parse::OtherError(message) if message.starts_with("Expected `except` or `finally`") => {
            return source.error(
                if at.start() > end.start() { end } else { at },
                "expected 'except' or 'finally' block",
            );
        }
        Parse::InvalidStarredExpressionUsage
            if before
                .last()
                .is_some_and(|last| last.kind().as_binary_operator().is_some()) =>
        {
            return source.error(TextRange::empty(at.start()), "invalid syntax");
        }
        // CPython notices only at the end of the call.
        late @ (Parse::PositionalAfterKeywordArgument | Parse::PositionalAfterKeywordUnpacking)
            if let Some((message, end)) =
                fixed_message(late).zip(closing_bracket(&tokens[before.len()..])) =>
        {
            return source.error(end, message);
        }
        other if let Some(message) = fixed_message(other) => message.into(),
        _ if let Some(mistake) = super::mistakes::recognize(source, tokens, tree, at.start()) => {
            return mistake;
        }
        Parse::FStringError(inner) | Parse::Lexical(Lexical::FStringError(inner)) => {
            format!("f-string: {inner}").replace('`', "'")
        }
        Parse::TStringError(inner) | Parse::Lexical(Lexical::TStringError(inner)) => {
            format!("t-string: {inner}").replace('`', "'")
        }
        _ => "invalid syntax".into(),
    };
    source.error(at, message)
}

fn closing_bracket(tokens: &[Token]) -> Option<&Token> {
    let mut depth = 0;
    tokens.iter().find(|token| {
        depth += super::mistakes::nesting(token.kind());
        depth < 0
    })
}

/// Whether the expression is followed by the statement's first `=`, which may have been meant for `==`.
fn is_only_target(before: &[Token], from: &[Token], target: TextRange) -> bool {
    let next = from.iter().find(|token| token.start() >= target.end());
    next.is_some_and(|next| next.kind() == TokenKind::Equal)
        && before
            .last()
            .is_none_or(|last| last.kind() != TokenKind::Equal)
}

fn fixed_message(error: &Parse) -> Option<&'static str> {
    Some(match error {
        Parse::InvalidAnnotatedAssignmentTarget => "illegal target for annotation",
        Parse::NonDefaultParamAfterDefaultParam => {
            "parameter without a default follows parameter with a default"
        }
        Parse::ParamAfterVarKeywordParam => "arguments cannot follow var-keyword argument",
        Parse::ExpectedKeywordParam => "named arguments must follow bare *",
        Parse::PositionalAfterKeywordArgument => "positional argument follows keyword argument",
        Parse::PositionalAfterKeywordUnpacking => {
            "positional argument follows keyword argument unpacking"
        }
        Parse::InvalidArgumentUnpackingOrder => {
            "iterable argument unpacking follows keyword argument unpacking"
        }
        Parse::IterableUnpackingInComprehension => {
            "iterable unpacking cannot be used in comprehension"
        }
        Parse::UnparenthesizedGeneratorExpression => "Generator expression must be parenthesized",
        Parse::InvalidStarredExpressionUsage => "cannot use starred expression here",
        Parse::EmptyTypeParams => "Type parameter list cannot be empty",
        _ => return None,
    })
}

/// `message` ends with the statement's name, as in "… after `if` statement".
fn missing_block(source: &Source, before: &[Token], message: &str, at: TextRange) -> SyntaxError {
    let colon = before
        .iter()
        .rposition(|token| token.kind() == TokenKind::Colon)
        .unwrap_or(0);
    let line_start = before[..colon]
        .iter()
        .rposition(|token| token.kind() == TokenKind::Newline)
        .map_or(0, |i| i + 1);
    let keyword = before[line_start..]
        .iter()
        .find(|token| !source.slice(token).trim().is_empty() && !token.kind().is_trivia());
    let line = source.line(keyword.map_or(at.start(), Ranged::start));
    let after = match message.split('`').nth(1) {
        Some("class") => "class definition".into(),
        Some(keyword) => format!("'{keyword}' statement"),
        None => "function definition".to_owned(),
    };
    source.error_of(
        ErrorKind::Indentation,
        at,
        format!("expected an indented block after {after} on line {line}"),
    )
}

pub(super) fn find_expression(tree: &Mod, range: TextRange) -> Option<&Expr> {
    struct Finder<'a>(TextRange, Option<&'a Expr>);
    impl<'a> Visitor<'a> for Finder<'a> {
        fn visit_expr(&mut self, expr: &'a Expr) {
            if expr.range() == self.0 {
                self.1 = Some(expr);
            } else if expr.range().contains_range(self.0) {
                stacker::maybe_grow(1 << 16, 1 << 20, || visitor::walk_expr(self, expr));
            }
        }
    }
    let mut finder = Finder(range, None);
    match tree {
        Mod::Module(module) => finder.visit_body(&module.body),
        Mod::Expression(expression) => finder.visit_expr(&expression.body),
    }
    finder.1
}

/// What error messages call this kind of expression.
pub(crate) fn describe(expr: &Expr) -> &'static str {
    match expr {
        Expr::Call(_) => "function call",
        Expr::Attribute(_) => "attribute",
        Expr::Subscript(_) => "subscript",
        Expr::Tuple(_) => "tuple",
        Expr::List(_) => "list",
        Expr::Lambda(_) => "lambda",
        Expr::Generator(_) => "generator expression",
        Expr::Yield(_) | Expr::YieldFrom(_) => "yield expression",
        Expr::Await(_) => "await expression",
        Expr::ListComp(_) => "list comprehension",
        Expr::SetComp(_) => "set comprehension",
        Expr::DictComp(_) => "dict comprehension",
        Expr::Dict(_) => "dict literal",
        Expr::Set(_) => "set display",
        Expr::FString(_) => "f-string expression",
        Expr::TString(_) => "t-string expression",
        Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::NumberLiteral(_) => "literal",
        Expr::BooleanLiteral(literal) if literal.value => "True",
        Expr::BooleanLiteral(_) => "False",
        Expr::NoneLiteral(_) => "None",
        Expr::EllipsisLiteral(_) => "ellipsis",
        Expr::Compare(_) => "comparison",
        Expr::If(_) => "conditional expression",
        Expr::Named(_) => "named expression",
        _ => "expression",
    }
}
