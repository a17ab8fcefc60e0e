//! String literals. An f-string or a t-string is many tokens, in which text and code take turns.

use super::{Cursor, END, Kind, Lexer, Scan, Stop};

const MAX_NESTED_STRINGS: usize = 149;
const MAX_NESTED_FIELDS: usize = 3;
const INCOMPATIBLE_PREFIXES: [[char; 2]; 7] = [
    ['u', 'b'],
    ['u', 'r'],
    ['u', 'f'],
    ['u', 't'],
    ['b', 'f'],
    ['b', 't'],
    ['f', 't'],
];

/// An f-string or a t-string that is open.
#[derive(Clone, Copy)]
pub(super) struct Interpolated {
    start: Cursor,
    quote: &'static str,
    letter: char,
    is_raw: bool,
    pub is_in_text: bool,
    is_in_format_spec: bool,
    /// The open brackets inside it, and how many of those began replacement fields.
    pub brackets: usize,
    pub fields: usize,
}

impl Interpolated {
    /// The kinds of its first, its inner and its last tokens.
    fn kinds(self) -> [Kind; 3] {
        match self.letter {
            't' => [Kind::TStringStart, Kind::TStringMiddle, Kind::TStringEnd],
            _ => [Kind::FStringStart, Kind::FStringMiddle, Kind::FStringEnd],
        }
    }
}

fn has_letter(prefix: &str, letter: char) -> bool {
    prefix.contains([letter, letter.to_ascii_uppercase()])
}

/// Whether the word has only the letters of string prefixes, each at most once.
pub(super) fn is_prefix(word: &str) -> bool {
    "bfrtu"
        .chars()
        .filter(|&letter| has_letter(word, letter))
        .count()
        == word.len()
}

impl Lexer<'_> {
    /// A string, or the start of an interpolated one. The cursor is after the prefix.
    pub(super) fn string(&mut self, start: Cursor) -> Scan {
        let prefix = &self.text[start.offset..self.cursor.offset];
        for [a, b] in INCOMPATIBLE_PREFIXES {
            if has_letter(prefix, a) && has_letter(prefix, b) {
                let span = self.token(Kind::Error, start).span;
                return Err(Stop::Error(self.complaint_at(
                    span,
                    format!("'{a}' and '{b}' prefixes are incompatible"),
                )));
            }
        }
        let letter = "ft".chars().find(|&letter| has_letter(prefix, letter));
        let is_raw = has_letter(prefix, 'r');
        let quote = ["'''", "\"\"\"", "'"]
            .into_iter()
            .find(|quote| self.is_at(quote))
            .unwrap_or("\"");
        self.advance(quote.len());

        let Some(letter) = letter else {
            return self.plain_string(start, quote);
        };
        if self.strings.len() == MAX_NESTED_STRINGS {
            return Err(self.error("too many nested f-strings or t-strings"));
        }
        let string = Interpolated {
            start,
            quote,
            letter,
            is_raw,
            is_in_text: true,
            is_in_format_spec: false,
            brackets: 0,
            fields: 0,
        };
        self.strings.push(string);
        let [first, ..] = string.kinds();
        Ok(self.token(first, start))
    }

    fn plain_string(&mut self, start: Cursor, quote: &str) -> Scan {
        let mut has_escaped_quote = false;
        self.resume_string()?;
        while !self.is_at(quote) {
            match self.peek() {
                END => return Err(self.unterminated_plain(start, quote, has_escaped_quote)),
                b'\n' if quote.len() == 1 => {
                    return Err(self.unterminated_plain(start, quote, has_escaped_quote));
                }
                b'\\' => {
                    self.advance(1);
                    has_escaped_quote |= self.is_at(&quote[..1]);
                    self.pass_escaped()?;
                }
                _ => self.pass_in_string()?,
            }
            self.skip_while(|byte| !matches!(byte, b'\'' | b'"' | b'\\' | b'\n'));
        }
        self.advance(quote.len());
        Ok(self.token(Kind::String, start))
    }

    fn unterminated_plain(&mut self, start: Cursor, quote: &str, has_escaped_quote: bool) -> Stop {
        if self
            .strings
            .last()
            .is_some_and(|outer| outer.quote == quote)
        {
            self.cursor = Cursor {
                offset: start.offset + 1,
                ..start
            };
            return self.string_error("expecting '}'");
        }
        let hint = if has_escaped_quote && quote.len() == 1 {
            "; perhaps you escaped the end quote?"
        } else {
            ""
        };
        self.unterminated(start, quote, "string", hint)
    }

    fn unterminated(&mut self, start: Cursor, quote: &str, name: &str, hint: &str) -> Stop {
        let last_line = self.cursor.line;
        let triple = if quote.len() > 1 {
            "triple-quoted "
        } else {
            ""
        };
        self.has_run_out = self.peek() == END;
        self.cursor = Cursor {
            offset: start.offset + 1,
            ..start
        };
        self.error(format!(
            "unterminated {triple}{name} literal (detected at line {last_line}){hint}"
        ))
    }

    /// The next token of the innermost interpolated string, outside its replacement fields' code.
    pub(super) fn interpolated_text(&mut self, string: Interpolated) -> Scan {
        let start = self.cursor;
        let [_, middle, last] = string.kinds();
        if self.peek() == b'{' && (self.peek_at(1) != b'{' || string.is_in_format_spec) {
            self.begin_field()?;
            return self.code_token();
        }
        if self.is_at(string.quote) {
            self.advance(string.quote.len());
            self.strings.pop();
            return Ok(self.token(last, start));
        }

        let mut is_in_character_name = false;
        self.resume_string()?;
        while !self.is_at(string.quote) {
            let is_doubled = self.peek() == self.peek_at(1);
            match self.peek() {
                END => return Err(self.unterminated_interpolated(string)),
                b'\n' if string.quote.len() == 1 => {
                    return Err(self.unterminated_interpolated(string));
                }
                b'}' if is_in_character_name => {
                    self.advance(1);
                    break;
                }
                b'{' if is_doubled && !string.is_in_format_spec => {
                    return Ok(self.text_with_brace(middle, start));
                }
                b'}' if is_doubled && string.fields == 0 => {
                    return Ok(self.text_with_brace(middle, start));
                }
                b'{' => {
                    self.begin_field()?;
                    self.leave_text();
                    break;
                }
                b'}' => {
                    self.leave_text();
                    break;
                }
                b'\\' if !string.is_raw && self.is_at("\\N{") => {
                    self.advance("\\N{".len());
                    is_in_character_name = true;
                }
                b'\\' => {
                    self.advance(1);
                    if !matches!(self.peek(), b'{' | b'}') {
                        self.pass_escaped()?;
                    }
                }
                _ => self.pass_in_string()?,
            }
        }
        Ok(self.token(middle, start))
    }

    /// Text that ends with `{{` or `}}`, of which only one brace belongs to it.
    fn text_with_brace(&mut self, kind: Kind, start: Cursor) -> super::Token {
        self.advance(2);
        let mut token = self.token(kind, start);
        token.end -= 1;
        token
    }

    fn unterminated_interpolated(&mut self, string: Interpolated) -> Stop {
        let name = format!("{}-string", string.letter);
        if string.is_in_format_spec && self.peek() == b'\n' {
            self.advance(1);
            return self.string_error(&format!(
                "newlines are not allowed in format specifiers for single quoted {name}s"
            ));
        }
        self.unterminated(string.start, string.quote, &name, "")
    }

    fn innermost(&mut self) -> &mut Interpolated {
        self.strings
            .last_mut()
            .expect("the cursor is in an interpolated string")
    }

    fn begin_field(&mut self) -> Scan<()> {
        let string = self.innermost();
        string.fields += 1;
        string.is_in_text = false;
        if string.fields > MAX_NESTED_FIELDS {
            return Err(self.string_error("expressions nested too deeply"));
        }
        Ok(())
    }

    fn leave_text(&mut self) {
        let string = self.innermost();
        string.is_in_text = false;
        string.is_in_format_spec = false;
    }

    /// Whether a colon here ends the code of a replacement field. If so, text follows.
    pub(super) fn starts_format_spec(&mut self) -> bool {
        match self.strings.last_mut() {
            Some(string) if string.fields > 0 && string.brackets == string.fields => {
                string.is_in_text = true;
                string.is_in_format_spec = true;
                true
            }
            _ => false,
        }
    }

    /// Notes a closing bracket, which may end a replacement field.
    pub(super) fn shut_in_string(&mut self, closing: char) -> Scan<()> {
        let Some(string) = self.strings.last_mut() else {
            return Ok(());
        };
        if string.brackets == 0 {
            return Err(self.string_error(&format!("unmatched '{closing}'")));
        }
        if closing == '}' && string.brackets == string.fields {
            string.fields -= 1;
            string.is_in_text = true;
            string.is_in_format_spec = false;
        }
        string.brackets -= 1;
        Ok(())
    }

    pub(super) fn string_error(&self, problem: &str) -> Stop {
        let letter = self.strings.last().map_or('f', |string| string.letter);
        self.error(format!("{letter}-string: {problem}"))
    }

    fn is_at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    /// Passes what a backslash escapes.
    fn pass_escaped(&mut self) -> Scan<()> {
        if self.peek() == b'\r' {
            self.advance(1);
        }
        if self.peek() == END {
            Ok(())
        } else {
            self.pass_in_string()
        }
    }

    fn pass_in_string(&mut self) -> Scan<()> {
        let byte = self.peek();
        self.advance(1);
        if byte == b'\n' {
            self.enter_line_in_string()
        } else {
            Ok(())
        }
    }

    fn enter_line_in_string(&mut self) -> Scan<()> {
        self.string_progress = Some(self.cursor);
        self.enter_line()?;
        self.string_progress = None;
        Ok(())
    }

    /// Skips what was scanned before the lexer starved, so that a long string takes linear time.
    fn resume_string(&mut self) -> Scan<()> {
        let Some(cursor) = self.string_progress else {
            return Ok(());
        };
        self.cursor = cursor;
        self.enter_line_in_string()
    }
}
