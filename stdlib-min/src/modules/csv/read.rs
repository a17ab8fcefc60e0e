//! Splitting lines into fields.

use std::cell::Cell;

use minipy_vm::heap::pool;
use minipy_vm::prelude::*;

use super::dialect::{Dialect, Quoting, fail, is_line_break};
use super::registry::FIELD_LIMIT;

pub struct Reader {
    lines: Value,
    dialect: Ref<Dialect>,
    lines_read: Cell<usize>,
    rows_read: Cell<usize>,
}

iterator!(Reader, "_csv.reader", [lines, dialect], natives: &[Reader::NATIVES], subclassable: true);

#[natives]
impl Reader {
    /// How many lines have been read.
    #[getter]
    fn line_num(&self) -> usize {
        self.lines_read.get()
    }

    #[getter]
    fn dialect(&self) -> Ref<Dialect> {
        self.dialect.clone()
    }
}

impl Reader {
    pub fn new(lines: Value, dialect: Ref<Dialect>) -> Ref<Self> {
        Ref::new(Self {
            lines,
            dialect,
            lines_read: Cell::new(0),
            rows_read: Cell::new(0),
        })
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        let rows_before = self.rows_read.get();
        let mut row = Row::new(&self.dialect, FIELD_LIMIT.get());
        loop {
            let Some(line) = protocol::next(thread, &self.lines)? else {
                if row.field.is_empty() && row.place != Place::Quoted {
                    return Ok(None);
                }
                row.end_input(thread)?;
                break;
            };
            let Some(line) = line.downcast::<Str>() else {
                return fail(format!(
                    "iterator should return strings, not {} (the file should be opened in text mode)",
                    line.type_name()
                ));
            };
            if self.rows_read.get() != rows_before {
                return fail("iterator has already advanced the reader");
            }

            self.lines_read.update(|count| count + 1);
            row.read_line(thread, line)?;
            row.place = row.after_line(thread)?;
            if row.place == Place::RowStart {
                break;
            }
        }
        self.rows_read.update(|count| count + 1);
        Ok(Some(row.fields.into()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    RowStart,
    FieldStart,
    Field,
    AfterEscape,
    /// In a field that goes on over the end of a line.
    AfterEscapedBreak,
    Quoted,
    AfterQuotedEscape,
    /// A quote has either ended the field, or is the first of two.
    AfterQuote,
    /// Among the line breaks that end the row.
    RowEnd,
}

/// A row, as far as it has been read.
struct Row<'a> {
    dialect: &'a Dialect,
    limit: i64,
    place: Place,
    fields: Vec<Value>,
    field: TextBuf,
    /// Of the field, in characters.
    length: i64,
    is_quoted: bool,
}

impl<'a> Row<'a> {
    fn new(dialect: &'a Dialect, limit: i64) -> Self {
        Self {
            dialect,
            limit,
            place: Place::RowStart,
            fields: pool::vector(4),
            field: TextBuf::new(),
            length: 0,
            is_quoted: false,
        }
    }

    fn read_line(&mut self, thread: &mut Thread, line: &Str) -> PyResult<()> {
        let mut at = 0;
        loop {
            while let Some((field, size)) = self.simple_field(line, at) {
                pool::push(&mut self.fields, field);
                at += size;
                let is_last = !line[at..].starts_with(self.dialect.delimiter);
                if is_last {
                    self.place = Place::RowEnd;
                } else {
                    self.place = Place::FieldStart;
                    at += 1;
                }
            }
            let Some(character) = line[at..].first() else {
                return Ok(());
            };
            self.place = self.after_character(thread, character)?;
            at += character.size();
        }
    }

    /// A whole field that starts here and is just a part of the line, and its size with any quotes.
    #[inline]
    fn simple_field(&self, line: &Str, start: usize) -> Option<(Value, usize)> {
        let dialect = self.dialect;
        let is_usual = dialect.escape.is_none()
            && !dialect.skips_space
            && matches!(dialect.quoting, Quoting::Minimal | Quoting::All);
        if !is_usual || !matches!(self.place, Place::RowStart | Place::FieldStart) {
            return None;
        }
        let delimiter = dialect.delimiter.to_ascii()?;
        let quote = dialect.quote?.to_ascii()?;
        let ends_field = |&byte: &u8| byte == delimiter || byte == b'\n' || byte == b'\r';

        let rest = &line.as_bytes()[start..];
        let (text, size) = match rest {
            [] | [b'\n' | b'\r', ..] => return None,
            [first, inside @ ..] if *first == quote => {
                let length = inside.iter().position(|&byte| byte == quote)?;
                (start + 1..start + 1 + length, length + 2)
            }
            _ => {
                let size = rest.iter().position(ends_field).unwrap_or(rest.len());
                (start..start + size, size)
            }
        };
        let is_whole = rest.get(size).is_none_or(ends_field) && text.len() as i64 <= self.limit;
        is_whole.then(|| (line.part(text), size))
    }

    #[inline]
    fn after_character(&mut self, thread: &mut Thread, character: CodePoint) -> PyResult<Place> {
        let dialect = self.dialect;
        let is_break = is_line_break(character);
        let is_escape = dialect.escape == Some(character);
        let is_quote = dialect.quote == Some(character) && dialect.quoting != Quoting::Never;

        match self.place {
            Place::RowStart | Place::RowEnd if is_break => Ok(Place::RowEnd),
            Place::RowEnd => fail(
                "new-line character seen in unquoted field - \
                 do you need to open the file with newline=''?",
            ),

            Place::AfterEscape if is_break => self.keep(character, Place::AfterEscapedBreak),
            Place::AfterEscape => self.keep(character, Place::Field),

            Place::Quoted if is_escape => Ok(Place::AfterQuotedEscape),
            Place::Quoted if is_quote && dialect.doubles_quotes => Ok(Place::AfterQuote),
            Place::Quoted if is_quote => Ok(Place::Field),
            Place::Quoted | Place::AfterQuotedEscape => self.keep(character, Place::Quoted),
            Place::AfterQuote if is_quote => self.keep(character, Place::Quoted),

            Place::RowStart | Place::FieldStart if is_quote => {
                self.is_quoted = true;
                Ok(Place::Quoted)
            }
            _ if is_break => self.end_field(thread, Place::RowEnd),
            place if is_escape && place != Place::AfterQuote => Ok(Place::AfterEscape),
            Place::RowStart | Place::FieldStart if character == ' ' && dialect.skips_space => {
                Ok(Place::FieldStart)
            }
            _ if character == dialect.delimiter => self.end_field(thread, Place::FieldStart),
            Place::AfterQuote if dialect.is_strict => {
                let quote = dialect.quote.unwrap_or_default();
                fail(text!("'{}' expected after '{quote}'", dialect.delimiter))
            }
            Place::AfterEscapedBreak => self.keep(character, Place::AfterEscapedBreak),
            _ => self.keep(character, Place::Field),
        }
    }

    fn after_line(&mut self, thread: &mut Thread) -> PyResult<Place> {
        match self.place {
            Place::RowStart | Place::RowEnd => Ok(Place::RowStart),
            Place::AfterEscapedBreak | Place::Quoted => Ok(self.place),
            Place::AfterEscape => self.keep('\n'.into(), Place::Field),
            Place::AfterQuotedEscape => self.keep('\n'.into(), Place::Quoted),
            Place::FieldStart | Place::Field | Place::AfterQuote => {
                self.end_field(thread, Place::RowStart)
            }
        }
    }

    fn end_input(&mut self, thread: &mut Thread) -> PyResult<()> {
        if self.dialect.is_strict {
            return fail("unexpected end of data");
        }
        self.place = self.end_field(thread, Place::RowStart)?;
        Ok(())
    }

    /// Adds a character to the field, and passes on the place that follows.
    #[inline]
    fn keep(&mut self, character: CodePoint, next: Place) -> PyResult<Place> {
        if self.length >= self.limit {
            return fail(format!("field larger than field limit ({})", self.limit));
        }
        self.field.push(character);
        self.length += 1;
        Ok(next)
    }

    /// Adds the field to the row, and passes on the place that follows.
    fn end_field(&mut self, thread: &mut Thread, next: Place) -> PyResult<Place> {
        let quoting = self.dialect.quoting;
        let mut value = Value::from(&*self.field);
        if !self.is_quoted {
            if self.field.is_empty() && quoting.has_null() {
                value = Value::NONE;
            } else if !self.field.is_empty()
                && matches!(quoting, Quoting::Strings | Quoting::NonNumeric)
            {
                value = protocol::call(thread, &Float::class().view(), &[value])?;
            }
        }
        pool::push(&mut self.fields, value);

        self.field.clear();
        self.length = 0;
        self.is_quoted = false;
        Ok(next)
    }
}
