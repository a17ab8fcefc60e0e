//! `_csv_rows`: reading and writing one row, under `_csv`.

use std::cell::Cell;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_csv").classes([Format::class(), error_class()])
}

derived_class!(error_class, "_csv.Error", Exc::Exception.class());

const ALL: i64 = 1;
const NON_NUMERIC: i64 = 2;
const NONE: i64 = 3;
const STRINGS: i64 = 4;
const NOT_NULL: i64 = 5;

struct Format {
    delimiter: Option<CodePoint>,
    quote: Option<CodePoint>,
    escape: Option<CodePoint>,
    terminator: TextBuf,
    doubles_quotes: bool,
    skips_space: bool,
    is_strict: bool,
    quoting: i64,
    lines_read: Cell<usize>,
}

class!(Format, "_csv.Format", [], natives: &[Format::NATIVES]);

#[derive(Clone, Copy, PartialEq)]
enum Place {
    RowStart,
    FieldStart,
    Field,
    Escape,
    AfterEscapedEnding,
    Quoted,
    QuotedEscape,
    AfterQuote,
    Ending,
}

struct Row<'a> {
    format: &'a Format,
    fields: Vec<Value>,
    field: TextBuf,
    is_quoted: bool,
}

impl Row<'_> {
    fn end_field(&mut self, thread: &mut Thread, next: Place) -> PyResult<Place> {
        let (text, is_quoted) = (
            std::mem::take(&mut self.field),
            std::mem::take(&mut self.is_quoted),
        );
        self.fields.push(match self.format.quoting {
            STRINGS | NOT_NULL if !is_quoted && text.is_empty() => Value::NONE,
            STRINGS | NON_NUMERIC if !is_quoted && !text.is_empty() => {
                protocol::call(thread, &Float::class().view(), &[text.into()])?
            }
            _ => text.into(),
        });
        Ok(next)
    }

    /// `None` is the end of a line.
    fn advance(
        &mut self,
        thread: &mut Thread,
        place: Place,
        c: Option<CodePoint>,
    ) -> PyResult<Place> {
        use Place::*;
        let (format, is) = (self.format, |special: Option<CodePoint>| {
            c.is_some() && c == special
        });
        let (is_ending, is_quote) = (
            c.is_some_and(|c| c == '\n' || c == '\r'),
            is(format.quote) && format.quoting != NONE,
        );
        let next = match place {
            RowStart | Ending if c.is_none() => return Ok(RowStart),
            RowStart | Ending if is_ending => return Ok(Ending),
            Ending => {
                return Err(PyErr::of(
                    error_class(),
                    "new-line character seen in unquoted field - do you need to open the file with newline=''?",
                ));
            }
            Escape if is_ending => AfterEscapedEnding,
            Escape => Field,
            QuotedEscape => Quoted,
            AfterEscapedEnding | Quoted if c.is_none() => return Ok(place),
            Quoted if is(format.escape) => return Ok(QuotedEscape),
            Quoted if is_quote => {
                return Ok(if format.doubles_quotes {
                    AfterQuote
                } else {
                    Field
                });
            }
            Quoted => Quoted,
            AfterQuote if is_quote => Quoted,
            _ if c.is_none() || is_ending => {
                return self.end_field(thread, if is_ending { Ending } else { RowStart });
            }
            RowStart | FieldStart if is_quote => {
                return Ok(Quoted).inspect(|_| self.is_quoted = true);
            }
            _ if place != AfterQuote && is(format.escape) => return Ok(Escape),
            RowStart | FieldStart if c == Some(' '.into()) && format.skips_space => {
                return Ok(FieldStart);
            }
            _ if is(format.delimiter) => return self.end_field(thread, FieldStart),
            AfterQuote if format.is_strict => {
                return Err(PyErr::of(
                    error_class(),
                    text!(
                        "'{}' expected after '{}'",
                        TextBuf::from_iter(format.delimiter),
                        TextBuf::from_iter(format.quote)
                    ),
                ));
            }
            AfterEscapedEnding => place,
            _ => Field,
        };
        self.field.push(c.unwrap_or('\n'.into()));
        Ok(next)
    }
}

impl Format {
    fn write_field(&self, line: &mut TextBuf, text: &Text, mut is_quoted: bool) -> PyResult<()> {
        let start = line.len();
        for c in text.code_points() {
            let (is_quote, is_escape) = (Some(c) == self.quote, Some(c) == self.escape);
            if is_quote
                || is_escape
                || Some(c) == self.delimiter
                || c == '\n'
                || c == '\r'
                || self.terminator.contains(c)
            {
                if self.quoting == NONE
                    || is_quote && !self.doubles_quotes
                    || is_escape && !is_quote
                {
                    line.push(self.escape.ok_or_else(|| {
                        PyErr::of(error_class(), "need to escape, but no escapechar set")
                    })?);
                } else {
                    line.extend(is_quote.then_some(c));
                    is_quoted = true;
                }
            }
            line.push(c);
        }
        if let Some(quote) = self.quote.filter(|_| is_quoted) {
            let field = line[start..].to_owned();
            line.truncate(start);
            line.push(quote);
            line.push_text(field);
            line.push(quote);
        }
        Ok(())
    }
}

#[natives]
impl Format {
    fn __new__(thread: &mut Thread, class: Subclass<Self>, dialect: &Value) -> PyResult<Ref<Self>> {
        let names = [
            "delimiter",
            "quotechar",
            "escapechar",
            "lineterminator",
            "doublequote",
            "skipinitialspace",
            "strict",
            "quoting",
        ];
        let options = names
            .into_iter()
            .map(|name| protocol::get_attr(thread, dialect, Str::intern(name)))
            .collect::<PyResult<Vec<_>>>()?;
        let [delimiter, quote, escape] =
            [0, 1, 2].map(|index| options[index].downcast::<Str>()?.code_points().next());
        let [doubles_quotes, skips_space, is_strict] =
            [4, 5, 6].map(|index| options[index].is(&Value::TRUE));
        let (terminator, quoting) = (
            protocol::plain_str(&options[3]),
            protocol::index(thread, &options[7])?,
        );
        Ok(class.make(Self {
            delimiter,
            quote,
            escape,
            terminator,
            doubles_quotes,
            skips_space,
            is_strict,
            quoting,
            lines_read: Cell::new(0),
        }))
    }

    #[getter]
    fn line_num(&self) -> usize {
        self.lines_read.get()
    }

    fn read(&self, thread: &mut Thread, lines: &Value, limit: i64) -> PyResult<Vec<Value>> {
        let (mut row, mut place) = (
            Row {
                format: self,
                fields: Vec::new(),
                field: TextBuf::new(),
                is_quoted: false,
            },
            Place::RowStart,
        );
        while let Some(line) = protocol::next(thread, lines)? {
            let Some(line) = line.downcast::<Str>() else {
                return Err(PyErr::of(
                    error_class(),
                    format!(
                        "iterator should return strings, not {} (the file should be opened in text mode)",
                        line.type_name()
                    ),
                ));
            };
            self.lines_read.update(|count| count + 1);
            for c in line.code_points().map(Some).chain([None]) {
                place = row.advance(thread, place, c)?;
                if row.field.len() as i64 > limit && row.field.count_characters() as i64 > limit {
                    return Err(PyErr::of(
                        error_class(),
                        format!("field larger than field limit ({limit})"),
                    ));
                }
            }
            if place == Place::RowStart {
                return Ok(row.fields);
            }
        }
        match row.field.is_empty() && place != Place::Quoted {
            true => Err(Exc::StopIteration.with_args([])),
            false if self.is_strict => Err(PyErr::of(error_class(), "unexpected end of data")),
            false => row.end_field(thread, place).map(|_| row.fields),
        }
    }

    fn line(&self, thread: &mut Thread, row: &Value) -> PyResult<TextBuf> {
        if !protocol::is_iterable(thread, row) {
            return Err(PyErr::of(
                error_class(),
                format!("iterable expected, not {}", row.type_name()),
            ));
        }
        let (fields, mut line) = (protocol::collect(thread, row)?, TextBuf::new());
        for (index, field) in fields.iter().enumerate() {
            let text = field.to_ref().map_or_else(
                || protocol::str(thread, field.given().unwrap_or(&"".into())),
                Ok,
            )?;
            let is_number = protocol::has_index(thread, field)
                || field.class().lookup(thread, intern!("__float__")).is_some()
                || field.downcast::<Complex>().is_some();
            let is_quoted = match self.quoting {
                ALL => true,
                NON_NUMERIC => !is_number,
                STRINGS => field.downcast::<Str>().is_some(),
                NOT_NULL => !field.is_none(),
                _ => false,
            };
            let would_vanish = text.is_empty()
                && (fields.len() == 1 || self.delimiter == Some(' '.into()) && self.skips_space);
            if would_vanish && (self.quoting == NONE || field.is_none() && self.quoting >= STRINGS)
            {
                return Err(PyErr::of(
                    error_class(),
                    "single empty field record must be quoted",
                ));
            }
            line.extend(self.delimiter.filter(|_| index > 0));
            self.write_field(&mut line, &text, is_quoted || would_vanish)?;
        }
        line.push_text(&self.terminator);
        Ok(line)
    }
}
