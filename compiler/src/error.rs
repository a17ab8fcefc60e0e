//! What the compiler says about bad source and bad trees.

use crate::span::Span;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<CompileError>>;

/// The Python class that reports the problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Indentation,
    Tab,
    /// The source is a valid start of a statement: see `CompileFlags::ALLOW_INCOMPLETE_INPUT`.
    IncompleteInput,
    /// The source nests too deeply.
    Recursion,
    /// A tree breaks a rule of the grammar.
    Value,
    /// A tree has a field of the wrong type, or lacks one.
    Type,
}

/// What found the problem. CPython's stages each fill in a `SyntaxError` in their own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Lexer,
    Parser,
    Analysis,
    Codegen,
}

/// The fields have the meanings of a `SyntaxError`'s, so offsets count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    pub kind: ErrorKind,
    pub stage: Stage,
    pub message: String,
    pub line: i32,
    pub offset: i32,
    pub end_line: i32,
    pub end_offset: i32,
    /// The line of source, which stages after the parser do not have.
    pub text: Option<String>,
}

impl CompileError {
    pub(crate) fn syntax(stage: Stage, span: Span, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            kind: ErrorKind::Syntax,
            stage,
            message: message.into(),
            line: span.line,
            offset: span.column.saturating_add(1),
            end_line: span.end_line,
            end_offset: span.end_column.saturating_add(1),
            text: None,
        })
    }

    pub(crate) fn unplaced(kind: ErrorKind, message: impl Into<String>) -> Box<Self> {
        let mut error = Self::syntax(Stage::Analysis, Span::default(), message);
        error.kind = kind;
        error
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    /// Whether it is a `DeprecationWarning`, and not a `SyntaxWarning`.
    pub is_deprecation: bool,
    /// What is raised in its place where warnings are errors. It also has the warning's line.
    pub as_error: Box<CompileError>,
}

impl From<Box<CompileError>> for Warning {
    fn from(as_error: Box<CompileError>) -> Self {
        Self {
            message: as_error.message.clone(),
            is_deprecation: false,
            as_error,
        }
    }
}
