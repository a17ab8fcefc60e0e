//! What the compiler says about bad source.

use crate::bytecode::Position;

/// The Python class that reports the problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Indentation,
    Tab,
    /// The source is a valid start of a statement: see `CompileFlags::ALLOW_INCOMPLETE_INPUT`.
    IncompleteInput,
    /// The source nests too deeply: a `RecursionError`.
    Recursion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub message: String,
    pub position: Position,
}

/// A `SyntaxWarning`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    pub position: Position,
}
