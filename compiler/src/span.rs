//! Where a token or a node lies in the source.

use crate::bytecode::Position;

/// Lines count from 1, and columns are UTF-8 offsets from 0. A tree that a program made may say anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub line: i32,
    pub column: i32,
    pub end_line: i32,
    pub end_column: i32,
}

impl Span {
    pub(crate) fn point(line: i32, column: i32) -> Self {
        Self {
            line,
            column,
            end_line: line,
            end_column: column,
        }
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Self) -> Self {
        Self {
            end_line: last.end_line,
            end_column: last.end_column,
            ..self
        }
    }
}

impl From<Span> for Position {
    fn from(span: Span) -> Self {
        let natural = |number: i32| number.max(0) as u32;
        Self {
            line: natural(span.line),
            end_line: natural(span.end_line),
            column: natural(span.column),
            end_column: natural(span.end_column),
        }
    }
}
