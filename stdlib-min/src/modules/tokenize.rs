//! `_tokenize`: the compiler's lexer, fed a line at a time.

use std::cell::RefCell;

use minipy_compiler::lexer::{Extras, Kind, LayoutFault, Lexer, Stop, Token};
use minipy_vm::prelude::*;
use minipy_vm::{codec, import};

pub fn module() -> Namespace {
    Namespace::new("_tokenize").classes([Tokenizer::class()])
}

const FILENAME: &str = "<string>";

struct Tokenizer {
    readline: Value,
    /// The text of `Scan::shown`.
    lines: Slot,
    /// That of the lines, if they are bytes.
    encoding: Option<String>,
    scan: RefCell<Scan>,
}

iterator!(Tokenizer, "_tokenize.TokenizerIter", [readline, lines], natives: &[Tokenizer::NATIVES]);

struct Scan {
    lexer: Lexer<'static>,
    extras: Extras,
    /// Whether the last line came without its newline.
    lacks_newline: bool,
    is_finished: bool,
    /// An offset in the text and its column in characters, so that a long line is counted only once.
    counted: (usize, usize),
    /// The part of the text that the last token was given as its lines, which the next may share.
    shown: std::ops::Range<usize>,
}

#[natives]
impl Tokenizer {
    /// Make an iterator over the tokens of the lines that readline gives.
    fn __new__(
        class: Subclass<Self>,
        readline: &Value,
        #[keyword] extra_tokens: bool,
        #[keyword] encoding: Option<&str>,
    ) -> Ref<Self> {
        let extras = if extra_tokens {
            Extras::All
        } else {
            Extras::None
        };
        let scan = Scan {
            lexer: Lexer::new(extras),
            extras,
            lacks_newline: false,
            is_finished: false,
            counted: (0, 0),
            shown: 0..0,
        };
        class.make(Self {
            readline: readline.clone(),
            lines: Slot::default(),
            encoding: encoding.map(String::from),
            scan: RefCell::new(scan),
        })
    }
}

impl Tokenizer {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        while !self.scan.borrow().is_finished {
            let scanned = self.scan.borrow_mut().lexer.next_token();
            let stop = match scanned {
                Ok(token) => return Ok(Some(self.scan.borrow_mut().describe(token, &self.lines))),
                Err(Stop::Starved) => {
                    let line = self.read_line(thread)?;
                    let Err(stop) = self.scan.borrow_mut().feed(line) else {
                        continue;
                    };
                    stop
                }
                Err(stop) => stop,
            };
            return Err(self.scan.borrow_mut().fail(stop));
        }
        Ok(None)
    }

    /// It is empty at the end.
    fn read_line(&self, thread: &mut Thread) -> PyResult<String> {
        let mut line = match protocol::call(thread, &self.readline, &[]) {
            Err(error) if error.is(Exc::StopIteration) => return Ok(String::new()),
            result => result?,
        };
        if let Some(encoding) = &self.encoding {
            let Some(bytes) = line.to_ref::<Bytes>() else {
                raise!(TypeError, "readline() returned a non-bytes object")
            };
            line = codec::decode(thread, &bytes.0, Some(encoding), Some("replace"))?;
        }
        let Some(text) = line.downcast::<Str>() else {
            raise!(TypeError, "readline() returned a non-string object")
        };
        Ok(text.utf8()?.into())
    }
}

impl Scan {
    fn feed(&mut self, mut line: String) -> Result<(), Stop> {
        if line.is_empty() {
            self.lexer.close();
            return Ok(());
        }
        self.lacks_newline = !line.ends_with('\n');
        if self.lacks_newline {
            line.push('\n');
        }
        self.lexer.add_line(&line)
    }

    /// Its type, text, start, end and lines.
    fn describe(&mut self, token: Token, lines: &Slot) -> Value {
        self.is_finished = token.kind == Kind::EndMarker;
        let is_trailing =
            self.is_finished || token.kind == Kind::Dedent && self.lexer.has_run_out();
        let has_extras = self.extras == Extras::All;
        let kind = if has_extras && token.kind.is_operator() {
            Kind::OtherOperator
        } else {
            token.kind
        };
        let place = |line: i32, column: i64| Value::from(Tuple::new([line.into(), column.into()]));
        let number = Value::from(u32::from(kind.number()));
        if has_extras && is_trailing {
            let end = place(token.span.line + 1, 0);
            return Tuple::new([number, "".into(), end.clone(), end, "".into()]).into();
        }

        let first_line_start = token.start as usize - token.span.column.max(0) as usize;
        let last_line_start = self.lexer.cursor().line_start;
        let mut column = -1;
        let mut end_column = -1;
        if token.span.column >= 0 {
            column = self.column(first_line_start, token.start as usize);
            end_column = self.column(last_line_start, token.end as usize);
        }
        let mut end = token.end as usize;
        if has_extras && kind == Kind::Newline {
            end += 1;
            end_column += 1;
        }
        let mut text = &self.lexer.text()[token.start as usize..end];
        if self.lacks_newline && matches!(kind, Kind::Newline | Kind::LineBreak) {
            text = "";
        }
        let text = Value::from(text);
        let lines = self.lines_from(first_line_start.min(last_line_start), lines);
        Tuple::new([
            number,
            text,
            place(token.span.line, column),
            place(token.span.end_line, end_column),
            lines,
        ])
        .into()
    }

    fn column(&mut self, line_start: usize, offset: usize) -> i64 {
        let (mut from, mut column) = self.counted;
        if !(line_start..=offset).contains(&from) || from == line_start {
            from = line_start;
            column = 0;
        }
        column += self.lexer.text()[from..offset].chars().count();
        self.counted = (offset, column);
        column as i64
    }

    /// The text from `start` to the end of what has been read.
    fn lines_from(&mut self, start: usize, kept: &Slot) -> Value {
        let text = self.lexer.text();
        let wanted = start..text.len() - usize::from(self.lacks_newline);
        if wanted != self.shown || wanted.is_empty() {
            kept.set(text[wanted.clone()].into());
            self.shown = wanted;
        }
        kept.get()
    }

    fn fail(&mut self, stop: Stop) -> PyErr {
        self.is_finished = true;
        let line = self.lexer.cursor().line;
        let (class, message, offset) = match stop {
            Stop::Error(error) => return import::syntax_error(&error, Text::new(FILENAME)),
            Stop::Layout(fault) => {
                let class = match fault {
                    LayoutFault::Tabs => Exc::TabError,
                    LayoutFault::Dedent | LayoutFault::TooDeep => Exc::IndentationError,
                    LayoutFault::Continuation => Exc::SyntaxError,
                };
                (
                    class,
                    fault.describe().1,
                    self.lexer.current_line().chars().count(),
                )
            }
            Stop::EndOfInput | Stop::Starved => (
                Exc::SyntaxError,
                "unexpected EOF in multi-line statement",
                0,
            ),
        };
        let text = self.lexer.current_line().trim_end_matches('\n');
        import::placed_error(
            class,
            message,
            [
                FILENAME.into(),
                line.into(),
                offset.into(),
                text.into(),
                Value::NONE,
                Value::NONE,
            ],
        )
    }
}
