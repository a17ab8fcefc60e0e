//! Source text, and the lines and columns of its offsets.

use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::bytecode::Position;
use crate::{ErrorKind, SyntaxError};

pub struct Source<'a> {
    pub text: &'a str,
    line_starts: Vec<u32>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends_line = |at: usize| {
            bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
        };
        let later_starts = (0..bytes.len())
            .filter(|&at| ends_line(at))
            .map(|at| at as u32 + 1);
        Self {
            text,
            line_starts: std::iter::once(0).chain(later_starts).collect(),
        }
    }

    pub fn line(&self, offset: TextSize) -> u32 {
        self.line_starts
            .partition_point(|&start| start <= offset.to_u32()) as u32
    }

    pub fn position(&self, range: TextRange) -> Position {
        let (line, end_line) = (self.line(range.start()), self.line(range.end()));
        let column =
            |offset: TextSize, line: u32| offset.to_u32() - self.line_starts[line as usize - 1];
        Position {
            line,
            end_line,
            column: column(range.start(), line),
            end_column: column(range.end(), end_line),
        }
    }

    pub fn slice(&self, node: impl Ranged) -> &'a str {
        &self.text[node.range()]
    }

    pub fn error(&self, node: impl Ranged, message: impl Into<String>) -> SyntaxError {
        self.error_of(ErrorKind::Syntax, node, message)
    }

    pub fn error_of(
        &self,
        kind: ErrorKind,
        node: impl Ranged,
        message: impl Into<String>,
    ) -> SyntaxError {
        SyntaxError {
            kind,
            message: message.into(),
            position: self.position(node.range()),
        }
    }
}
