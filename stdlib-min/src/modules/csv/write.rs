//! Joining fields into lines.

use minipy_vm::prelude::*;

use super::dialect::{Dialect, Quoting, fail, is_line_break};

pub struct Writer {
    /// The file's method.
    pub write: Value,
    pub dialect: Ref<Dialect>,
}

class!(Writer, "_csv.writer", [write, dialect], natives: &[Writer::NATIVES], subclassable: true);

#[natives]
impl Writer {
    /// Write one row, and return what the file's write method returns.
    fn writerow(&self, thread: &mut Thread, row: &Value) -> PyResult {
        let line = self.line(thread, row)?;
        protocol::call(thread, &self.write, &[line.into()])
    }

    /// Write each row of an iterable.
    fn writerows(&self, thread: &mut Thread, rows: &Value) -> PyResult<()> {
        protocol::for_each(thread, rows, |thread, row| {
            self.writerow(thread, &row).map(drop)
        })
    }

    #[getter]
    fn dialect(&self) -> Ref<Dialect> {
        self.dialect.clone()
    }
}

impl Writer {
    /// The line for an iterable of fields, with its terminator.
    fn line(&self, thread: &mut Thread, row: &Value) -> PyResult<TextBuf> {
        let fields = match protocol::iter(thread, row) {
            Err(error) if error.is(Exc::TypeError) => {
                return fail(format!("iterable expected, not {}", row.type_name()));
            }
            fields => fields?,
        };

        let dialect = &self.dialect;
        let mut line = TextBuf::with_capacity(128);
        let mut last = None;
        while let Some(field) = protocol::next(thread, &fields)? {
            if last.is_some() {
                line.push(dialect.delimiter);
            }
            dialect.write_value(thread, &mut line, &field)?;
            last = Some(field);
        }

        // A blank line is read as a row of no fields.
        if let Some(only) = last.filter(|_| line.is_empty()) {
            if !dialect.may_quote_empty(&only) {
                return fail("single empty field record must be quoted");
            }
            dialect.write_quoted(&mut line, Text::EMPTY)?;
        }
        line.push_text(&dialect.terminator);
        Ok(line)
    }
}

fn is_number(thread: &Thread, value: &Value) -> bool {
    let has = |method| value.class().lookup(thread, method).is_some();
    protocol::has_index(thread, value)
        || has(intern!("__float__"))
        || has(intern!("__int__"))
        || value.downcast::<Complex>().is_some()
}

/// What the writing of a character takes.
#[derive(PartialEq, Eq)]
enum Need {
    Nothing,
    Quotes,
    Escape,
}

impl Dialect {
    fn write_value(&self, thread: &mut Thread, line: &mut TextBuf, field: &Value) -> PyResult<()> {
        let mut is_quoted = match self.quoting {
            Quoting::Minimal | Quoting::Never => false,
            Quoting::All => true,
            Quoting::NonNumeric => !is_number(thread, field),
            Quoting::Strings => field.downcast::<Str>().is_some(),
            Quoting::NotNull => !field.is_none(),
        };
        let text = match field.to_ref::<Str>() {
            Some(text) => text,
            None if field.is_none() => intern!("").to_ref(),
            None => protocol::str(thread, field)?,
        };

        if text.is_empty() && self.delimiter == ' ' && self.skips_space {
            if !self.may_quote_empty(field) {
                return fail(
                    "empty field must be quoted if delimiter is a space and skipinitialspace is true",
                );
            }
            is_quoted = true;
        }

        let is_plain = text.code_points().all(|it| self.need(it) == Need::Nothing);
        if is_quoted || !is_plain && text.code_points().any(|it| self.need(it) == Need::Quotes) {
            self.write_quoted(line, &text)
        } else if is_plain {
            line.push_text(text);
            Ok(())
        } else {
            self.write_escaped(line, &text)
        }
    }

    /// Whether quotes around this empty field are allowed, and leave its meaning as it is.
    fn may_quote_empty(&self, field: &Value) -> bool {
        self.quoting != Quoting::Never && !(field.is_none() && self.quoting.has_null())
    }

    #[inline]
    fn need(&self, character: CodePoint) -> Need {
        let is_quote = self.quote == Some(character);
        let is_escape = self.escape == Some(character);
        let is_special = is_quote
            || is_escape
            || character == self.delimiter
            || is_line_break(character)
            || self.terminator.code_points().any(|it| it == character);

        if !is_special {
            Need::Nothing
        } else if self.quoting == Quoting::Never || is_escape || is_quote && !self.doubles_quotes {
            Need::Escape
        } else {
            Need::Quotes
        }
    }

    fn write_quoted(&self, line: &mut TextBuf, text: &Text) -> PyResult<()> {
        line.extend(self.quote);
        self.write_escaped(line, text)?;
        line.extend(self.quote);
        Ok(())
    }

    fn write_escaped(&self, line: &mut TextBuf, text: &Text) -> PyResult<()> {
        for character in text.code_points() {
            match (self.need(character), self.escape) {
                (Need::Escape, Some(escape)) => line.push(escape),
                (Need::Escape, None) => return fail("need to escape, but no escapechar set"),
                (Need::Quotes, _) if self.quote == Some(character) => line.push(character),
                _ => {}
            }
            line.push(character);
        }
        Ok(())
    }
}
