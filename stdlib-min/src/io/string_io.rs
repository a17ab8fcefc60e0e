//! `StringIO`.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::newline::Newlines;
use super::{check_open, limit, text_base};

#[derive(Default)]
pub struct StringIo {
    contents: Guarded<Vec<char>>,
    position: Cell<usize>,
    newlines: Newlines,
    is_closed: Cell<bool>,
}

class!(StringIo, "_io.StringIO", [], base: Some(text_base), subclassable: true, has_dict: true,
    natives: &[StringIo::NATIVES, in_python!("streams", "StringIO", Plain: __getstate__ __setstate__)]);

impl StringIo {
    fn rest<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a [char]> {
        Ok(self.contents.get(thread).get(self.tell()?..).unwrap_or_default())
    }
}

#[natives]
impl StringIo {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    #[named]
    fn __init__(thread: &mut Thread, this: &Self, initial_value: Maybe<&str>, newline: Option<&Value>) -> PyResult<()> {
        let newline = newline.map_or(Ok(Some("\n")), |given| {
            given.given().map(|text| minipy_vm::FromArg::from_arg(thread, text, "StringIO")).transpose()
        })?;
        this.newlines.set(newline)?;
        this.is_closed.set(false);
        this._restore(thread, "", 0);
        this.write(thread, initial_value.unwrap_or_default()).map(|_| this.position.set(0))
    }

    /// Sets the contents, without translating their line endings.
    fn _restore(&self, thread: &mut Thread, text: &str, position: i64) {
        *self.contents.get_mut(thread) = text.chars().collect();
        self.position.set(position as usize);
    }

    #[leaf]
    fn write(&self, thread: &mut Thread, text: &str) -> PyResult<usize> {
        let (start, stored, contents) = (self.tell()?, self.newlines.incoming(text), self.contents.get_mut(thread));
        let stored = self.newlines.replacement().map(|ending| stored.replace('\n', ending).into()).unwrap_or(stored);
        let end = start.saturating_add(stored.chars().count());
        if end > start {
            contents.try_reserve(end.saturating_sub(contents.len()))?;
            contents.resize(contents.len().max(end), '\0');
            contents[start..end].iter_mut().zip(stored.chars()).for_each(|(place, c)| *place = c);
            self.position.set(end);
        }
        Ok(text.chars().count())
    }

    #[leaf]
    fn read(&self, thread: &Thread, size: Maybe<i64>) -> PyResult<String> {
        let rest = self.rest(thread)?;
        let part = &rest[..rest.len().min(limit(size))];
        self.position.update(|position| position + part.len());
        Ok(part.iter().collect())
    }

    #[leaf]
    fn readline(&self, thread: &Thread, size: Maybe<i64>) -> PyResult<String> {
        let rest = self.rest(thread)?;
        let ends_line = |&at: &usize| match (self.newlines.setting.get(), rest[at]) {
            (Some("\r\n"), c) => c == '\n' && rest[..at].ends_with(&['\r']),
            (Some("\r"), c) => c == '\r',
            (Some(""), '\r') => rest.get(at + 1) != Some(&'\n'),
            (_, c) => c == '\n',
        };
        self.read(thread, (0..rest.len().min(limit(size))).find(ends_line).map(|at| at as i64 + 1).or(size))
    }

    fn seek(&self, thread: &Thread, offset: i64, whence: Option<i32>) -> PyResult<usize> {
        self.position.set(match (whence.unwrap_or(0), offset, self.tell()?) {
            (0, 0.., _) => offset as usize,
            (0, ..) => raise!(ValueError, "Negative seek position {offset}"),
            (1, 0, here) => here,
            (2, 0, _) => self.contents.get(thread).len(),
            (1 | 2, ..) => raise!(OSError, "Can't do nonzero cur-relative seeks"),
            (whence, ..) => raise!(ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)"),
        });
        self.tell()
    }

    fn truncate(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<i64> {
        match size.unwrap_or(self.tell()? as i64) {
            size @ 0.. => Ok(size).inspect(|_| self.contents.get_mut(thread).truncate(size as usize)),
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
        self.tell().map(|_| self.contents.get(thread).iter().collect())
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
