//! Source to tokens, for the parser and for Python's `tokenize`.
//!
//! The parser gives the whole text at once. `tokenize` may read no further than it must, so it adds a
//! line whenever the lexer stops with [`Stop::Starved`], and the token is then tried again.

mod layout;
mod numbers;
mod strings;
mod token;

use std::borrow::Cow;

use strings::Interpolated;
pub use token::{Kind, Token};
use unicode_xid::UnicodeXID;

use crate::bytecode::is_printable;
use crate::error::{CompileError, ErrorKind, Stage, Warning};
use crate::span::Span;

const MAX_BRACKETS: usize = 200;
/// What looking past the text gives. Source cannot contain it.
const END: u8 = 0;

/// Why there is no next token.
#[derive(Debug)]
pub enum Stop {
    /// The lexer needs [`Lexer::add_line`] or [`Lexer::close`].
    Starved,
    /// The text ends inside brackets, or after a backslash.
    EndOfInput,
    /// A fault in the layout of lines, which each user of the lexer places in its own way.
    Layout(LayoutFault),
    Error(Box<CompileError>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutFault {
    Dedent,
    Tabs,
    TooDeep,
    Continuation,
}

impl LayoutFault {
    pub fn describe(self) -> (ErrorKind, &'static str) {
        match self {
            Self::Dedent => (
                ErrorKind::Indentation,
                "unindent does not match any outer indentation level",
            ),
            Self::Tabs => (
                ErrorKind::Tab,
                "inconsistent use of tabs and spaces in indentation",
            ),
            Self::TooDeep => (ErrorKind::Indentation, "too many levels of indentation"),
            Self::Continuation => (
                ErrorKind::Syntax,
                "unexpected character after line continuation character",
            ),
        }
    }
}

type Scan<T = Token> = Result<T, Stop>;

/// Which tokens there are besides those that the grammar needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extras {
    None,
    TypeComments,
    /// Comments and line breaks. Such users also want tokens for much that is not valid Python.
    All,
}

/// A line is counted when its first character is needed, and not when the one before it ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub offset: usize,
    pub line: i32,
    pub line_start: usize,
}

impl Cursor {
    pub fn column(self) -> i32 {
        (self.offset - self.line_start) as i32
    }
}

pub struct Lexer<'t> {
    text: Cow<'t, str>,
    is_closed: bool,
    extras: Extras,
    cursor: Cursor,
    /// Where to try again after starving.
    checkpoint: Cursor,
    /// How far a string had been scanned when the lexer starved in it.
    string_progress: Option<Cursor>,
    layout: layout::Layout,
    brackets: Vec<Token>,
    /// The f-strings and t-strings that are open.
    strings: Vec<Interpolated>,
    has_run_out: bool,
    pub warnings: Vec<Warning>,
    /// The line and the tag of each `# type: ignore`.
    pub(crate) type_ignores: Vec<(i32, String)>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'t> Lexer<'t> {
    /// A lexer that has no text yet.
    pub fn new(extras: Extras) -> Self {
        Self {
            text: Cow::Borrowed(""),
            is_closed: false,
            extras,
            cursor: Cursor::default(),
            checkpoint: Cursor::default(),
            string_progress: None,
            layout: layout::Layout::default(),
            brackets: Vec::new(),
            strings: Vec::new(),
            has_run_out: false,
            warnings: Vec::new(),
            type_ignores: Vec::new(),
        }
    }

    pub(crate) fn of_text(text: &'t str, extras: Extras) -> Self {
        Self {
            text: text.into(),
            is_closed: true,
            ..Self::new(extras)
        }
    }

    /// Adds a line, which must end with a newline.
    pub fn add_line(&mut self, line: &str) -> Scan<()> {
        let problem = if line.contains('\0') {
            "source code cannot contain null bytes"
        } else if i32::try_from(self.text.len() + line.len()).is_err() {
            "source code is too long"
        } else {
            self.text.to_mut().push_str(line);
            return Ok(());
        };
        Err(Stop::Error(CompileError::syntax(
            Stage::Lexer,
            Span::point(self.cursor.line + 1, -1),
            problem,
        )))
    }

    /// Says that no more lines will come.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// The line that the cursor is in, with its newline.
    pub fn current_line(&self) -> &str {
        let rest = &self.text[self.cursor.line_start..];
        rest.split_inclusive('\n').next().unwrap_or_default()
    }

    /// Whether it has looked for more text than there is.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out
    }

    pub(crate) fn open_bracket(&self) -> Option<Token> {
        self.brackets.last().copied()
    }

    pub(crate) fn is_in_string(&self) -> bool {
        !self.strings.is_empty()
    }

    pub fn next_token(&mut self) -> Scan {
        self.checkpoint = self.cursor;
        let scanned = match self.strings.last() {
            Some(&string) if string.is_in_text => self.interpolated_text(string),
            _ => self.code_token(),
        };
        if let Err(Stop::Starved) = scanned {
            self.cursor = self.checkpoint;
        }
        scanned
    }

    fn code_token(&mut self) -> Scan {
        loop {
            self.checkpoint = self.cursor;
            if let Some(token) = self.indentation()? {
                return Ok(token);
            }
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0C'));
            let start = self.cursor;
            if self.peek() == b'#'
                && let Some(token) = self.comment()
            {
                return Ok(token);
            }
            if self.peek() == b'\r' {
                self.advance(1);
            }
            match self.peek() {
                b'\n' => {
                    if let Some(token) = self.end_of_line(start) {
                        return Ok(token);
                    }
                }
                b'\\' => self.join_lines()?,
                END => return self.end_marker(),
                _ => return self.visible_token(start),
            }
        }
    }

    fn visible_token(&mut self, start: Cursor) -> Scan {
        let token = match self.peek() {
            b'0'..=b'9' => self.number(start),
            b'.' if self.peek_at(1).is_ascii_digit() => self.number(start),
            b'\'' | b'"' => self.string(start),
            byte if is_word_byte(byte) => self.word(start),
            _ => self.operator(start),
        }?;
        // All but a string might have gone on.
        self.has_run_out |= self.peek() == END && token.kind != Kind::String;
        Ok(token)
    }

    fn word(&mut self, start: Cursor) -> Scan {
        self.skip_while(is_word_byte);
        let word = &self.text[start.offset..self.cursor.offset];
        if matches!(self.peek(), b'\'' | b'"') && strings::is_prefix(word) {
            return self.string(start);
        }
        if !word.is_ascii() && self.extras != Extras::All {
            let is_allowed = |index, c: char| {
                if index == 0 {
                    c == '_' || c.is_xid_start()
                } else {
                    c.is_xid_continue()
                }
            };
            if let Some((index, c)) = word
                .char_indices()
                .find(|&(index, c)| !is_allowed(index, c))
            {
                self.cursor.offset = start.offset + index;
                return Err(self.invalid_character(c));
            }
        }
        Ok(self.token(Kind::of_word(word.as_bytes()), start))
    }

    fn invalid_character(&mut self, c: char) -> Stop {
        self.advance(c.len_utf8());
        let code = u32::from(c);
        if is_printable(c) {
            self.error(format!("invalid character '{c}' (U+{code:04X})"))
        } else {
            self.error(format!("invalid non-printable character U+{code:04X}"))
        }
    }

    fn operator(&mut self, start: Cursor) -> Scan {
        let first = self.peek();
        if first.is_ascii_control() {
            return Err(self.invalid_character(first.into()));
        }
        if first == b':' && self.starts_format_spec() {
            self.advance(1);
            return Ok(self.token(Kind::Colon, start));
        }
        let (kind, length) = Kind::of_operator(self.rest());
        self.advance(length);
        match kind {
            Kind::LeftParen | Kind::LeftBracket | Kind::LeftBrace => {
                self.open(self.token(kind, start))?
            }
            Kind::RightParen | Kind::RightBracket | Kind::RightBrace => self.shut(first.into())?,
            _ => {}
        }
        Ok(self.token(kind, start))
    }

    fn open(&mut self, bracket: Token) -> Scan<()> {
        if self.brackets.len() == MAX_BRACKETS {
            return Err(self.error("too many nested parentheses"));
        }
        self.brackets.push(bracket);
        if let Some(string) = self.strings.last_mut() {
            string.brackets += 1;
        }
        Ok(())
    }

    fn shut(&mut self, closing: char) -> Scan<()> {
        if let Some(string) = self.strings.last()
            && string.brackets == 0
            && closing == '}'
        {
            return Err(self.string_error("single '}' is not allowed"));
        }
        let opening = self.brackets.pop();
        if self.extras != Extras::All {
            let Some(opening) = opening else {
                return Err(self.error(format!("unmatched '{closing}'")));
            };
            self.check_pair(opening, closing)?;
        }
        self.shut_in_string(closing)
    }

    fn check_pair(&self, token: Token, closing: char) -> Scan<()> {
        let opening = char::from(self.text.as_bytes()[token.start as usize]);
        if matches!((opening, closing), ('(', ')') | ('[', ']') | ('{', '}')) {
            return Ok(());
        }
        if opening == '{'
            && self
                .strings
                .last()
                .is_some_and(|string| string.brackets == string.fields)
        {
            return Err(self.string_error(&format!("unmatched '{closing}'")));
        }
        let mut message = format!(
            "closing parenthesis '{closing}' does not match opening parenthesis '{opening}'"
        );
        if token.span.line != self.cursor.line {
            message += &format!(" on line {}", token.span.line);
        }
        Err(self.error(message))
    }

    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.cursor.offset..]
    }

    fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    fn peek_at(&self, distance: usize) -> u8 {
        self.text
            .as_bytes()
            .get(self.cursor.offset + distance)
            .copied()
            .unwrap_or(END)
    }

    fn advance(&mut self, length: usize) {
        self.cursor.offset += length;
    }

    fn skip_while(&mut self, is_wanted: impl Fn(u8) -> bool) {
        let length = self
            .rest()
            .iter()
            .take_while(|&&byte| is_wanted(byte))
            .count();
        self.advance(length);
    }

    /// The token from `start` to the cursor.
    fn token(&self, kind: Kind, start: Cursor) -> Token {
        Token {
            kind,
            depth: self.brackets.len() as u8,
            start: start.offset as u32,
            end: self.cursor.offset as u32,
            span: Span {
                line: start.line,
                column: start.column(),
                end_line: self.cursor.line,
                end_column: self.cursor.column(),
            },
        }
    }

    /// A complaint about the character before the cursor.
    fn complaint(&self, message: impl Into<String>) -> Box<CompileError> {
        let before = &self.text[self.cursor.line_start..self.cursor.offset];
        let column = before.chars().count() as i32 - 1;
        self.complaint_at(Span::point(self.cursor.line, column), message)
    }

    fn complaint_at(&self, span: Span, message: impl Into<String>) -> Box<CompileError> {
        let mut error = CompileError::syntax(Stage::Lexer, span, message);
        error.text = Some(self.current_line().trim_end_matches('\n').into());
        error
    }

    fn error(&self, message: impl Into<String>) -> Stop {
        Stop::Error(self.complaint(message))
    }
}
