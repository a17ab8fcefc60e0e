//! Tokens to a syntax tree, by recursive descent.
//!
//! A rule gives `None` if it does not match, and [`Parser::attempt`] then goes back. Valid source is
//! read once. Source that fails is read again in [`Pass::Explaining`], where rules also try the common
//! mistakes. If they find none, the last token that the first pass looked at is "invalid syntax".
//! That is how CPython decides what to say and where, so a rule must look no further ahead than it needs to.

mod arguments;
mod atoms;
mod compound;
mod cursor;
mod definitions;
mod errors;
mod escapes;
mod expressions;
mod imports;
mod mistakes;
mod patterns;
mod statements;
mod strings;
mod targets;

pub use escapes::character_named;
use hashbrown::HashMap;

use crate::error::{CompileError, Result, Warning};
use crate::lexer::{Extras, Kind, Lexer, Token};
use crate::options::{CompileFlags, Mode, Options};
use crate::stack::StackBudget;
use crate::tree::{Arena, Expr, Remark, Root, Stmt, StmtKind, TypeIgnore};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    First,
    Explaining,
    /// Within the second pass, finds where something ends without looking for mistakes in it.
    Measuring,
}

/// The rules whose results the second pass keeps, since it tries them many times at one place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memo {
    Expression,
    Primary,
}

struct Parser<'a> {
    arena: &'a Arena,
    text: &'a str,
    options: Options,
    lexer: Lexer<'a>,
    /// Those that have been looked at so far.
    tokens: Vec<Token>,
    next: usize,
    pass: Pass,
    /// A rule and where it started, to its result and where that ended.
    memos: HashMap<(Memo, usize), (Option<Expr<'a>>, usize)>,
    /// Once there is one, no rule matches.
    error: Option<Box<CompileError>>,
    /// Whether the error is the lexer's.
    has_lexer_stopped: bool,
    /// An interactive statement that lacks its last newline is given one.
    may_imply_newline: bool,
    /// The offset before which strings have had their warnings.
    warned_up_to: u32,
    stack: StackBudget,
}

/// The warnings are added even if there is an error.
pub fn parse<'a>(
    arena: &'a Arena,
    text: &'a str,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Root<'a>> {
    let text = with_plain_newlines(arena, text, options.mode);
    errors::check_text(text)?;
    let extras = if options.flags.contains(CompileFlags::TYPE_COMMENTS) {
        Extras::TypeComments
    } else {
        Extras::None
    };
    let mut parser = Parser {
        arena,
        text,
        options: *options,
        lexer: Lexer::of_text(text, extras),
        tokens: Vec::new(),
        next: 0,
        pass: Pass::First,
        memos: HashMap::new(),
        error: None,
        has_lexer_stopped: false,
        may_imply_newline: false,
        warned_up_to: 0,
        stack: StackBudget::new(),
    };
    let outcome = match parser.root() {
        Some(root) if parser.error.is_none() => parser.check_single_statement().map(|()| root),
        _ => Err(parser.explain_failure()),
    };
    warnings.append(&mut parser.lexer.warnings);
    outcome
}

/// A module's text also gets a final newline.
fn with_plain_newlines<'a>(arena: &'a Arena, mut text: &'a str, mode: Mode) -> &'a str {
    if text.contains('\r') {
        text = arena.text(&text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    if mode == Mode::Exec && !text.is_empty() && !text.ends_with('\n') {
        text = arena.text(&format!("{text}\n"));
    }
    text
}

impl<'a> Parser<'a> {
    fn root(&mut self) -> Option<Root<'a>> {
        match self.options.mode {
            Mode::Exec => self.module(),
            Mode::Single => self.interactive(),
            Mode::Eval => {
                let body = self.tuple_or_item(Self::expression)?;
                self.end_of_expression()?;
                Some(Root::Expression { body })
            }
            Mode::FunctionType => self.function_type(),
        }
    }

    fn module(&mut self) -> Option<Root<'a>> {
        let body = self.statements_until(Kind::EndMarker)?;
        let ignores = self
            .lexer
            .type_ignores
            .iter()
            .map(|(lineno, tag)| TypeIgnore {
                lineno: *lineno,
                tag: Remark(self.arena.text(tag)),
            });
        Some(Root::Module {
            body,
            type_ignores: self.arena.list(&ignores.collect::<Vec<_>>()),
        })
    }

    fn interactive(&mut self) -> Option<Root<'a>> {
        let mut body = Vec::new();
        if let Some(statement) = self.attempt(Self::compound_statement) {
            self.eat(Kind::Newline)?;
            body.push(statement);
        } else if let Some(newline) = self.eat(Kind::Newline) {
            body.push(Stmt {
                kind: StmtKind::Pass,
                span: newline.span,
            });
        } else {
            self.simple_statements(&mut body)?;
        }
        Some(Root::Interactive {
            body: self.arena.list(&body),
        })
    }

    /// `(int, *str, **bytes) -> bool`
    fn function_type(&mut self) -> Option<Root<'a>> {
        self.eat(Kind::LeftParen)?;
        let mut types = Vec::new();
        let mut last_stars = 0;
        while !self.skip(Kind::RightParen) {
            if !types.is_empty() {
                self.eat(Kind::Comma)?;
            }
            let stars = match self.peek() {
                Kind::Star => 1,
                Kind::DoubleStar => 2,
                _ => 0,
            };
            if last_stars > 0 && stars <= last_stars {
                return None;
            }
            if stars > 0 {
                self.take();
            }
            last_stars = stars;
            types.push(self.expression()?);
        }
        self.eat(Kind::Arrow)?;
        let returns = self.expression()?;
        self.end_of_expression()?;
        Some(Root::FunctionType {
            argtypes: self.arena.list(&types),
            returns,
        })
    }

    fn end_of_expression(&mut self) -> Option<Token> {
        while self.skip(Kind::Newline) {}
        self.eat(Kind::EndMarker)
    }
}
