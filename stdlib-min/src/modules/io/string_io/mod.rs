//! `StringIO`.

mod contents;

use std::cell::Cell;

use contents::Contents;
use minipy_vm::prelude::*;

use super::base::{IoBase, text_base};
use super::errors::uninitialized;
use super::newline::{Newline, SeenEndings};
use super::pickling::{restore_attributes, restored_position, saved_attributes, state_items};
use super::size::{Size, limit};

#[derive(Default)]
pub struct StringIo {
    contents: Guarded<Contents>,
    /// In characters. It may be past the end.
    position: Cell<usize>,
    newline: Cell<Newline>,
    seen: SeenEndings,
    phase: Cell<Phase>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Uninitialized,
    Open,
    Closed,
}

class!(StringIo, "_io.StringIO", [], base: Some(text_base), natives: &[StringIo::NATIVES], subclassable: true, has_dict: true);

fn text_or_none<'a>(value: &'a Value, parameter: &str) -> PyResult<Option<&'a Obj<Str>>> {
    let text = value.downcast();
    if text.is_none() && !value.is_none() {
        raise!(
            TypeError,
            "{parameter} must be str or None, not {}",
            value.type_name()
        );
    }
    Ok(text)
}

impl StringIo {
    #[inline]
    fn check_open(&self) -> PyResult<()> {
        match self.phase.get() {
            Phase::Open => Ok(()),
            Phase::Closed => raise!(ValueError, "I/O operation on closed file"),
            Phase::Uninitialized => Err(uninitialized()),
        }
    }

    #[inline]
    fn take(&self, thread: &mut Thread, most: usize, newline: Option<Newline>) -> PyResult {
        let start = self.tell()?;
        let (text, length) = self.contents.get_mut(thread).read(start, most, newline)?;
        self.position.set(start + length);
        Ok(text)
    }

    #[inline]
    fn put(&self, thread: &mut Thread, text: &Str) -> PyResult<()> {
        let newline = self.newline.get();
        let translated = match newline.replacement() {
            Some(ending) => Some(text.replace('\n', ending)),
            None => self.seen.admit(text, newline),
        };
        let (text, length) = match &translated {
            Some(translated) => (&**translated, translated.count_characters()),
            None => (text.as_text(), text.length()),
        };

        if length > 0 {
            let start = self.position.get();
            self.contents.get_mut(thread).write(start, text, length)?;
            self.position.set(start + length);
        }
        Ok(())
    }
}

#[natives]
impl StringIo {
    /// Make a stream that is not yet ready for use.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Start a stream of text in memory.
    #[named]
    #[defaults = "initial_value='', newline='\\n'"]
    fn __init__(
        thread: &mut Thread,
        this: &Self,
        initial_value: Option<&Value>,
        newline: Option<&Value>,
    ) -> PyResult<()> {
        let newline = match newline {
            None => Newline::Lf,
            Some(given) => {
                match Newline::parse(text_or_none(given, "newline")?.map(|text| text.as_text())) {
                    Some(newline) => newline,
                    None => raise!(
                        ValueError,
                        "illegal newline value: {}",
                        protocol::repr(thread, given)?
                    ),
                }
            }
        };
        let initial = match initial_value {
            Some(value) => text_or_none(value, "initial_value")?,
            None => None,
        };

        *this.contents.get_mut(thread) = Contents::default();
        this.newline.set(newline);
        this.seen.clear();
        this.position.set(0);
        if let Some(initial) = initial {
            this.put(thread, initial)?;
            this.position.set(0);
        }
        this.phase.set(Phase::Open);
        Ok(())
    }

    /// Write the text, and return its length.
    #[leaf]
    fn write(&self, thread: &mut Thread, text: &Value) -> PyResult<usize> {
        let Some(text) = text.downcast::<Str>() else {
            raise!(
                TypeError,
                "string argument expected, got '{}'",
                text.type_name()
            )
        };
        self.check_open()?;
        self.put(thread, text)?;
        Ok(text.length())
    }

    /// Read `size` characters, or all that are left.
    #[leaf]
    #[defaults = "size=-1"]
    fn read(&self, thread: &mut Thread, size: Maybe<Size>) -> PyResult {
        self.take(thread, limit(size), None)
    }

    /// Read one line with its ending, or at most `size` characters of it.
    #[leaf]
    #[defaults = "size=-1"]
    fn readline(&self, thread: &mut Thread, size: Maybe<Size>) -> PyResult {
        self.take(thread, limit(size), Some(self.newline.get()))
    }

    /// Read the next line.
    #[leaf]
    fn __next__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let position = this.tell()?;
        if !this.own_class().is_built_in {
            thread.leave_leaf()?;
            return IoBase::__next__(thread, &this.view());
        }
        if position >= this.contents.get(thread).length() {
            return Err(Exc::StopIteration.with_args([]));
        }
        this.readline(thread, None)
    }

    /// Move to the character at `offset`, or with `seek(0, 2)` to the end.
    #[defaults = "whence=0"]
    fn seek(&self, thread: &Thread, offset: i64, whence: Option<i32>) -> PyResult<usize> {
        let here = self.tell()?;
        let position = match whence.unwrap_or(libc::SEEK_SET) {
            libc::SEEK_SET if offset < 0 => raise!(ValueError, "Negative seek position {offset}"),
            libc::SEEK_SET => offset as usize,
            libc::SEEK_CUR | libc::SEEK_END if offset != 0 => {
                raise!(OSError, "Can't do nonzero cur-relative seeks")
            }
            libc::SEEK_CUR => here,
            libc::SEEK_END => self.contents.get(thread).length(),
            whence => raise!(ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        self.position.set(position);
        Ok(position)
    }

    /// Return the present position, in characters.
    #[leaf]
    fn tell(&self) -> PyResult<usize> {
        self.check_open()?;
        Ok(self.position.get())
    }

    /// Cut the stream off at `size` characters, or at the present position.
    fn truncate(&self, thread: &mut Thread, size: Maybe<Size>) -> PyResult<i64> {
        let here = self.tell()?;
        let Size(size) = size.unwrap_or(Size(here as i64));
        if size < 0 {
            raise!(ValueError, "Negative size value {size}");
        }
        self.contents.get_mut(thread).truncate(size as usize)?;
        Ok(size)
    }

    /// Return all of the text, wherever the position is.
    fn getvalue(&self, thread: &Thread) -> PyResult {
        self.check_open()?;
        Ok(self.contents.get(thread).to_value())
    }

    /// Close the stream, and free its text.
    fn close(&self, thread: &mut Thread) {
        *self.contents.get_mut(thread) = Contents::default();
        self.phase.set(Phase::Closed);
    }

    /// Close a stream of a subclass, whose `close` may have work to do.
    fn __del__(thread: &mut Thread, this: &Value) {
        if !this.class().is_built_in {
            IoBase::__del__(thread, this);
        }
    }

    /// Return True.
    fn readable(&self) -> PyResult<bool> {
        self.check_open()?;
        Ok(true)
    }

    /// Return True.
    fn writable(&self) -> PyResult<bool> {
        self.readable()
    }

    /// Return True.
    fn seekable(&self) -> PyResult<bool> {
        self.readable()
    }

    /// Whether the stream has been closed.
    #[getter]
    fn closed(&self) -> PyResult<bool> {
        match self.phase.get() {
            Phase::Uninitialized => Err(uninitialized()),
            phase => Ok(phase == Phase::Closed),
        }
    }

    /// False, as nothing is held back.
    #[getter]
    fn line_buffering(&self) -> PyResult<bool> {
        self.check_open()?;
        Ok(false)
    }

    /// The line endings that have been written so far.
    #[getter]
    fn newlines(&self) -> PyResult {
        self.check_open()?;
        Ok(self.seen.to_value())
    }

    /// Return the text, the newline setting, the position and the attributes, for pickling.
    fn __getstate__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new([
            this.getvalue(thread)?,
            this.newline.get().argument().into(),
            this.tell()?.into(),
            saved_attributes(thread, &this.view()),
        ]))
    }

    /// Restore what `__getstate__` returned.
    fn __setstate__(thread: &mut Thread, this: &Obj<Self>, state: &Value) -> PyResult<()> {
        if this.phase.get() == Phase::Closed {
            this.check_open()?;
        }
        let [text, newline, position, attributes] = state_items(&this.view(), state)?;
        Self::__init__(thread, this, Some(text), Some(newline))?;

        // The text was translated when it was first written, and must not be again.
        if let Some(text) = text.downcast::<Str>() {
            let contents = this.contents.get_mut(thread);
            *contents = Contents::default();
            contents.write(0, text, text.length())?;
        }
        this.position.set(restored_position(thread, position)?);
        restore_attributes(thread, &this.view(), attributes)
    }
}
