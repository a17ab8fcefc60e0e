//! Numeric literals.

use super::{Cursor, Extras, Kind, Lexer, Scan, is_word_byte};
use crate::span::Span;

/// The keywords that valid code can have directly after a number.
const TOLERATED_KEYWORDS: [&str; 5] = ["and", "else", "for", "or", "not"];

impl Lexer<'_> {
    pub(super) fn number(&mut self, start: Cursor) -> Scan {
        let name = match (self.peek(), self.peek_at(1).to_ascii_lowercase()) {
            (b'0', b'x') => self.prefixed_number(16, "hexadecimal")?,
            (b'0', b'o') => self.prefixed_number(8, "octal")?,
            (b'0', b'b') => self.prefixed_number(2, "binary")?,
            _ => self.decimal_number(start)?,
        };
        self.check_end_of_number(name)?;
        Ok(self.token(Kind::Number, start))
    }

    fn prefixed_number(&mut self, radix: u32, name: &'static str) -> Scan<&'static str> {
        self.advance("0x".len());
        if self.peek() == b'_' {
            self.advance(1);
        }
        self.digits(radix, name)?;
        Ok(name)
    }

    /// Returns what messages call the literal.
    fn decimal_number(&mut self, start: Cursor) -> Scan<&'static str> {
        if self.peek() != b'.' {
            self.digits(10, "decimal")?;
        }
        let whole_end = self.cursor.offset;
        if self.peek() == b'.' {
            self.advance(1);
            if self.peek().is_ascii_digit() {
                self.digits(10, "decimal")?;
            }
        }
        if matches!(self.peek(), b'e' | b'E') {
            match self.peek_at(1) {
                b'+' | b'-' => self.advance(2),
                b'0'..=b'9' => self.advance(1),
                _ => return Ok("decimal"),
            }
            self.digits(10, "decimal")?;
        }
        if matches!(self.peek(), b'j' | b'J') {
            self.advance(1);
            return Ok("imaginary");
        }
        if self.cursor.offset == whole_end && self.extras != Extras::All {
            self.refuse_leading_zeros(start)?;
        }
        Ok("decimal")
    }

    fn refuse_leading_zeros(&self, start: Cursor) -> Scan<()> {
        let digits = &self.text[start.offset..self.cursor.offset];
        let zeros = digits.len() - digits.trim_start_matches(['0', '_']).len();
        if zeros == 0 || zeros == digits.len() {
            return Ok(());
        }
        let span = Span {
            end_column: start.column() + zeros as i32,
            ..Span::point(start.line, start.column())
        };
        let message = "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers";
        Err(super::Stop::Error(self.complaint_at(span, message)))
    }

    /// One or more digits, with single underscores between them.
    fn digits(&mut self, radix: u32, name: &str) -> Scan<()> {
        loop {
            let before = self.cursor.offset;
            self.skip_while(|byte| char::from(byte).is_digit(radix));
            let next = char::from(self.peek());
            if next.is_ascii_digit() {
                self.advance(1);
                return Err(self.error(format!("invalid digit '{next}' in {name} literal")));
            }
            if self.cursor.offset == before {
                return Err(self.error(format!("invalid {name} literal")));
            }
            if next != '_' {
                return Ok(());
            }
            self.advance(1);
        }
    }

    fn check_end_of_number(&mut self, name: &str) -> Scan<()> {
        let next = self.peek();
        if self.extras == Extras::All || !next.is_ascii() || !is_word_byte(next) {
            return Ok(());
        }
        let is_next = |word: &str| {
            self.rest().starts_with(word.as_bytes()) && !is_word_byte(self.peek_at(word.len()))
        };
        let is_keyword = matches!(self.rest(), [b'i', b'f' | b'n' | b's', ..])
            || TOLERATED_KEYWORDS.into_iter().any(is_next);
        let message = format!("invalid {name} literal");
        if !is_keyword {
            return Err(self.error(message));
        }
        self.warnings.push(self.complaint(message).into());
        Ok(())
    }
}
