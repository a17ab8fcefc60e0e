//! Lines: their indentation, their comments, and where they end or are joined.

use super::{Cursor, END, Extras, Kind, LayoutFault, Lexer, Scan, Stop, Token};
use crate::span::Span;

const MAX_INDENTS: usize = 99;
const TAB_SIZE: usize = 8;

/// Indentation is measured with wide and with narrow tabs, and must mean the same with both.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Width {
    wide: usize,
    narrow: usize,
}

#[derive(Default)]
pub(super) struct Layout {
    is_measured: bool,
    /// The line has at most a comment.
    is_blank: bool,
    indents: Vec<Width>,
    pending_dedents: usize,
}

impl Lexer<'_> {
    /// Ends every block, as the end of an interactive statement does.
    pub(crate) fn imply_dedents(&mut self) {
        self.layout.pending_dedents = self.layout.indents.len();
        self.layout.indents.clear();
    }

    /// Goes on to the line that starts at the cursor, if there is one.
    pub(super) fn enter_line(&mut self) -> Scan<()> {
        if !self.rest().is_empty() {
            self.cursor.line += 1;
            self.cursor.line_start = self.cursor.offset;
        } else if self.is_closed {
            self.has_run_out = true;
        } else {
            return Err(Stop::Starved);
        }
        Ok(())
    }

    /// The next `Indent` or `Dedent`, if one is due.
    pub(super) fn indentation(&mut self) -> Scan<Option<Token>> {
        if !self.layout.is_measured {
            self.enter_line()?;
            let width = self.measure()?;
            self.layout.is_measured = true;
            self.layout.is_blank = matches!(self.peek(), b'#' | b'\n' | b'\r');
            if !self.layout.is_blank && self.brackets.is_empty() && self.change_indent(width)? {
                let start = Cursor {
                    offset: self.cursor.line_start,
                    ..self.cursor
                };
                return Ok(Some(self.invisible_token(Kind::Indent, start)));
            }
            self.checkpoint = self.cursor;
        }
        if self.layout.pending_dedents == 0 {
            return Ok(None);
        }
        self.layout.pending_dedents -= 1;
        Ok(Some(self.invisible_token(Kind::Dedent, self.cursor)))
    }

    fn measure(&mut self) -> Scan<Width> {
        let mut width = Width::default();
        // What follows a backslash does not count, unless nothing came before it.
        let mut before_backslash = 0;
        loop {
            match self.peek() {
                b' ' => {
                    width = Width {
                        wide: width.wide + 1,
                        narrow: width.narrow + 1,
                    }
                }
                b'\t' => {
                    width = Width {
                        wide: (width.wide + 1).next_multiple_of(TAB_SIZE),
                        narrow: width.narrow + 1,
                    }
                }
                b'\x0C' => width = Width::default(),
                b'\\' => {
                    if before_backslash == 0 {
                        before_backslash = width.wide;
                    }
                    self.join_lines()?;
                    continue;
                }
                _ if before_backslash == 0 => return Ok(width),
                _ => {
                    return Ok(Width {
                        wide: before_backslash,
                        narrow: before_backslash,
                    });
                }
            }
            self.advance(1);
        }
    }

    /// Returns whether a block starts.
    fn change_indent(&mut self, width: Width) -> Scan<bool> {
        let indents = &mut self.layout.indents;
        let innermost = indents.last().copied().unwrap_or_default();
        if width.wide > innermost.wide {
            if indents.len() == MAX_INDENTS {
                return Err(Stop::Layout(LayoutFault::TooDeep));
            }
            if width.narrow <= innermost.narrow {
                return Err(Stop::Layout(LayoutFault::Tabs));
            }
            indents.push(width);
            return Ok(true);
        }
        while indents.pop_if(|indent| indent.wide > width.wide).is_some() {
            self.layout.pending_dedents += 1;
        }
        match indents.last().copied().unwrap_or_default() {
            outer if outer == width => Ok(false),
            outer if outer.wide == width.wide => Err(Stop::Layout(LayoutFault::Tabs)),
            _ => Err(Stop::Layout(LayoutFault::Dedent)),
        }
    }

    /// Passes a backslash and the newline after it.
    pub(super) fn join_lines(&mut self) -> Scan<()> {
        self.advance(1);
        if self.peek() == b'\r' {
            self.advance(1);
        }
        if self.peek() != b'\n' {
            return Err(Stop::Layout(LayoutFault::Continuation));
        }
        self.advance(1);
        self.enter_line()?;
        if self.peek() == END {
            Err(Stop::EndOfInput)
        } else {
            Ok(())
        }
    }

    /// Passes a comment, and gives a token for it if that is wanted.
    pub(super) fn comment(&mut self) -> Option<Token> {
        let mut start = self.cursor;
        self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'));
        match self.extras {
            Extras::None => return None,
            Extras::All => return Some(self.token(Kind::Comment, start)),
            Extras::TypeComments => {}
        }
        let comment =
            self.text[start.offset + 1..self.cursor.offset].trim_start_matches([' ', '\t']);
        let declared = comment
            .strip_prefix("type:")?
            .trim_start_matches([' ', '\t']);
        if let Some(tag) = declared.strip_prefix("ignore")
            && !tag.starts_with(|c: char| c.is_ascii_alphanumeric() || !c.is_ascii())
        {
            self.type_ignores.push((self.cursor.line, tag.into()));
            return None;
        }
        start.offset = self.cursor.offset - declared.len();
        self.layout.is_blank = false;
        Some(self.token(Kind::TypeComment, start))
    }

    /// Passes a newline, and gives a token for it if that is wanted.
    pub(super) fn end_of_line(&mut self, start: Cursor) -> Option<Token> {
        self.advance(1);
        self.layout.is_measured = false;
        if !self.layout.is_blank && self.brackets.is_empty() {
            let mut token = self.token(Kind::Newline, start);
            token.end -= 1;
            return Some(token);
        }
        (self.extras == Extras::All).then(|| self.token(Kind::LineBreak, start))
    }

    pub(super) fn end_marker(&mut self) -> Scan {
        self.has_run_out = true;
        if !self.brackets.is_empty() {
            return Err(Stop::EndOfInput);
        }
        Ok(self.invisible_token(Kind::EndMarker, self.cursor))
    }

    /// Such a token has columns of -1 for the parser.
    fn invisible_token(&self, kind: Kind, start: Cursor) -> Token {
        if self.extras == Extras::All {
            return self.token(kind, start);
        }
        Token {
            span: Span::point(self.cursor.line, -1),
            ..self.token(kind, self.cursor)
        }
    }
}
