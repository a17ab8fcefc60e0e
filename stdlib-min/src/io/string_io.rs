//! `StringIO`.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::newline::Newlines;
use super::{check_open, limit, text_base};

#[derive(Default)]
pub struct StringIo {
    contents: Guarded<Contents>,
    position: Cell<usize>,
    newlines: Newlines,
    is_closed: Cell<bool>,
}

/// Text that has only been added at the end stays UTF-8, in `tail`, until something indexes it.
#[derive(Default)]
struct Contents {
    characters: Vec<char>,
    tail: String,
    length: usize,
}

impl Contents {
    fn characters(&mut self) -> PyResult<&mut Vec<char>> {
        if !self.tail.is_empty() {
            self.characters
                .try_reserve(self.length - self.characters.len())?;
            self.characters
                .extend(std::mem::take(&mut self.tail).chars());
        }
        Ok(&mut self.characters)
    }
}

class!(StringIo, "_io.StringIO", [], base: Some(text_base), subclassable: true, has_dict: true,
    natives: &[StringIo::NATIVES, in_python!("streams", "StringIO", Plain: __getstate__ __setstate__)]);

impl StringIo {
    fn rest<'a>(&'a self, thread: &'a mut Thread) -> PyResult<&'a [char]> {
        Ok(self
            .contents
            .get_mut(thread)
            .characters()?
            .get(self.tell()?..)
            .unwrap_or_default())
    }
}

#[natives]
impl StringIo {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Self,
        initial_value: Maybe<&str>,
        newline: Option<&Value>,
    ) -> PyResult<()> {
        let newline = newline.map_or(Ok(Some("\n")), |given| {
            given
                .given()
                .map(|text| minipy_vm::FromArg::from_arg(thread, text, "StringIO"))
                .transpose()
        })?;
        this.newlines.set(newline)?;
        this.is_closed.set(false);
        this._restore(thread, "", 0);
        this.write(thread, initial_value.unwrap_or_default())
            .map(|_| this.position.set(0))
    }

    /// Sets the contents, without translating their line endings.
    fn _restore(&self, thread: &mut Thread, text: &str, position: i64) {
        *self.contents.get_mut(thread) = Contents {
            characters: Vec::new(),
            tail: text.into(),
            length: text.chars().count(),
        };
        self.position.set(position as usize);
    }

    #[leaf]
    fn write(&self, thread: &mut Thread, text: &str) -> PyResult<usize> {
        let (start, stored, contents) = (
            self.tell()?,
            self.newlines.incoming(text),
            self.contents.get_mut(thread),
        );
        let stored = self
            .newlines
            .replacement()
            .map(|ending| stored.replace('\n', ending).into())
            .unwrap_or(stored);
        let count = |text: &str| {
            if text.is_ascii() {
                text.len()
            } else {
                text.chars().count()
            }
        };
        let end = start.saturating_add(count(&stored));
        if start == contents.length {
            contents.tail.try_reserve(stored.len())?;
            contents.tail.push_str(&stored);
            contents.length = end;
        } else if end > start {
            let characters = contents.characters()?;
            characters.try_reserve(end.saturating_sub(characters.len()))?;
            characters.resize(characters.len().max(end), '\0');
            characters[start..end]
                .iter_mut()
                .zip(stored.chars())
                .for_each(|(place, c)| *place = c);
            contents.length = characters.len();
        }
        self.position.set(end);
        Ok(count(text))
    }

    #[leaf]
    fn read(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<String> {
        let rest = self.rest(thread)?;
        let part = &rest[..rest.len().min(limit(size))];
        self.position.update(|position| position + part.len());
        Ok(part.iter().collect())
    }

    #[leaf]
    fn readline(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<String> {
        let rest = self.rest(thread)?;
        let ends_line = |&at: &usize| match (self.newlines.setting.get(), rest[at]) {
            (Some("\r\n"), c) => c == '\n' && rest[..at].ends_with(&['\r']),
            (Some("\r"), c) => c == '\r',
            (Some(""), '\r') => rest.get(at + 1) != Some(&'\n'),
            (_, c) => c == '\n',
        };
        let length = (0..rest.len().min(limit(size)))
            .find(ends_line)
            .map(|at| at as i64 + 1);
        self.read(thread, length.or(size))
    }

    fn seek(&self, thread: &Thread, offset: i64, whence: Option<i32>) -> PyResult<usize> {
        self.position
            .set(match (whence.unwrap_or(0), offset, self.tell()?) {
                (0, 0.., _) => offset as usize,
                (0, ..) => raise!(ValueError, "Negative seek position {offset}"),
                (1, 0, here) => here,
                (2, 0, _) => self.contents.get(thread).length,
                (1 | 2, ..) => raise!(OSError, "Can't do nonzero cur-relative seeks"),
                (whence, ..) => {
                    raise!(ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)")
                }
            });
        self.tell()
    }

    fn truncate(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<i64> {
        match size.unwrap_or(self.tell()? as i64) {
            0 => Ok(0).inspect(|_| *self.contents.get_mut(thread) = Contents::default()),
            size @ 1.. => {
                let contents = self.contents.get_mut(thread);
                contents.characters()?.truncate(size as usize);
                contents.length = contents.characters.len();
                Ok(size)
            }
            size => raise!(ValueError, "Negative size value {size}"),
        }
    }

    fn close(&self, thread: &mut Thread) {
        self._restore(thread, "", 0);
        self.is_closed.set(true);
    }

    fn __del__(_this: &Value) {}
    fn flush(_this: &Value) {}
    fn getvalue(&self, thread: &Thread) -> PyResult<String> {
        let Contents {
            characters, tail, ..
        } = self.contents.get(thread);
        self.tell().map(|_| String::from_iter(characters) + tail)
    }
    #[leaf]
    fn tell(&self) -> PyResult<usize> {
        check_open(self.closed()).map(|()| self.position.get())
    }
    fn readable(&self) -> PyResult<bool> {
        self.tell().map(|_| true)
    }
    fn writable(&self) -> PyResult<bool> {
        self.readable()
    }
    fn seekable(&self) -> PyResult<bool> {
        self.readable()
    }
    #[getter]
    fn closed(&self) -> bool {
        self.is_closed.get()
    }
    #[getter]
    fn line_buffering(&self) -> bool {
        false
    }
    #[getter]
    fn newlines(&self) -> Value {
        self.newlines.seen()
    }
    #[getter]
    fn _newline(&self) -> Option<&'static str> {
        self.newlines.setting.get()
    }
}
