//! The methods of `TextIOWrapper`.

use minipy_vm::codec::check_names;
use minipy_vm::prelude::*;

use super::position::Cookie;
use super::reading::Ending;
use super::state::{Phase, TextFile};
use crate::modules::io::any_stream::{
    ask, both, invoke, is_abandoned, is_closed, labelled, warn_unclosed,
};
use crate::modules::io::buffered::Buffered;
use crate::modules::io::default_encoding;
use crate::modules::io::errors::{cannot_pickle, unsupported};
use crate::modules::io::file::FileIo;
use crate::modules::io::newline::Newline;
use crate::modules::io::size::{Size, UNLIMITED, limit};

const CHUNK_SIZE: usize = 8192;

fn parse_newline(argument: Option<&Text>) -> PyResult<Newline> {
    let Some(newline) = Newline::parse(argument) else {
        let argument = argument.unwrap_or_default();
        if argument.contains('\0') {
            raise!(ValueError, "embedded null character");
        }
        raise!(ValueError, "illegal newline value: {argument}")
    };
    Ok(newline)
}

/// The `FileIO` that is open exactly as long as the buffer is.
fn plain_file_under(buffer: &Value) -> Option<Ref<FileIo>> {
    if !buffer.class().is_built_in {
        return None;
    }
    match Buffered::of(buffer) {
        Some(buffered) => buffered.plain_file(),
        None => buffer.to_ref(),
    }
}

impl TextFile {
    fn seekable_buffer(&self, thread: &mut Thread) -> PyResult {
        let buffer = self.open_buffer(thread)?;
        if !self.is_seekable.get() {
            return Err(unsupported("underlying stream is not seekable"));
        }
        Ok(buffer)
    }

    fn go_to_end(&self, thread: &mut Thread, buffer: &Value) -> PyResult {
        self.forget_input();
        if let Some(decoder) = self.decoder() {
            decoder.reset(thread)?;
        }
        let args = [0.into(), libc::SEEK_END.into()];
        let position = protocol::call_method(thread, buffer, intern!("seek"), &args)?;
        self.restart_encoder(thread, position.as_i64() == Some(0))?;
        Ok(position)
    }
}

#[natives(leaf(io))]
impl TextFile {
    /// Make a text file that has no binary stream yet.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Read and write text in a binary stream.
    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    fn __init__(
        thread: &mut Thread,
        this: &Self,
        buffer: &Value,
        encoding: Maybe<&str>,
        errors: Maybe<&str>,
        newline: Maybe<&str>,
        line_buffering: Option<bool>,
        write_through: Option<bool>,
    ) -> PyResult<()> {
        this.phase.set(Phase::Uninitialized);
        for slot in [&this.buffer, &this.file, &this.encoder, &this.decoder] {
            slot.take();
        }
        this.native_encoder.take();
        this.unwritten.get_mut(thread).clear();
        this.forget_input();

        check_names(thread, encoding.filter(|&name| name != "locale"), errors)?;
        if encoding.is_none() {
            default_encoding::warn(thread, 1)?;
        }
        this.newline.set(parse_newline(newline.map(Text::new))?);
        this.chunk_size.set(CHUNK_SIZE);
        this.is_line_buffered.set(line_buffering.unwrap_or(false));
        this.writes_through.set(write_through.unwrap_or(false));

        this.is_seekable
            .set(ask(thread, buffer, intern!("seekable"))?);
        this.is_telling.set(this.is_seekable.get());
        this.has_read1
            .set(protocol::find_attr(thread, buffer, intern!("read1"))?.is_some());
        this.set_codec(
            thread,
            buffer,
            encoding.unwrap_or("locale"),
            errors.unwrap_or("strict"),
        )?;

        this.buffer.set(buffer.clone());
        this.file.set(plain_file_under(buffer).into());
        this.phase.set(Phase::Ready);
        Ok(())
    }

    /// Flush the file, and change the settings that are given.
    fn reconfigure(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[keyword] encoding: Maybe<&str>,
        #[keyword] errors: Maybe<&str>,
        #[keyword] newline: Option<&Value>,
        #[keyword] line_buffering: Maybe<i64>,
        #[keyword] write_through: Maybe<i64>,
    ) -> PyResult<()> {
        if let Some(other) = newline
            .and_then(Value::given)
            .filter(|it| it.downcast::<Str>().is_none())
        {
            let kind = other.type_name();
            raise!(
                TypeError,
                "reconfigure() argument 'newline' must be str or None, not {kind}"
            );
        }
        let changes_codec = encoding.is_some() || errors.is_some() || newline.is_some();
        if changes_codec && !this.decoded.get().is_empty() {
            return Err(unsupported(
                "It is not possible to set the encoding or newline of stream after the first read",
            ));
        }
        let newline = match newline {
            Some(newline) => parse_newline(newline.downcast::<Str>().map(|text| text.as_text()))?,
            None => this.newline.get(),
        };
        invoke(thread, &this.view(), intern!("flush"))?;

        if changes_codec {
            let old_encoding = protocol::plain_str(&this.encoding.get());
            let old_errors = protocol::plain_str(&this.errors.get());
            let errors = match errors {
                Some(errors) => errors,
                None if encoding.is_some() => "strict",
                None => old_errors.utf8()?,
            };
            let encoding = encoding.unwrap_or(old_encoding.utf8()?);
            let buffer = this.attached_buffer()?;

            let old_newline = this.newline.replace(newline);
            if let Err(error) = this.set_codec(thread, &buffer, encoding, errors) {
                this.newline.set(old_newline);
                return Err(error);
            }
        }
        if let Some(flag) = line_buffering {
            this.is_line_buffered.set(flag != 0);
        }
        if let Some(flag) = write_through {
            this.writes_through.set(flag != 0);
        }
        Ok(())
    }

    /// Write the text, and return its length.
    #[leaf]
    fn write(&self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<usize> {
        let is_held_back = text.len() < CHUNK_SIZE
            && self.hold_back(thread, |encoding, bytes| {
                bytes.extend_from_slice(encoding.verbatim(text)?);
                Some(())
            });
        if !is_held_back {
            thread.leave_leaf()?;
            self.write_text(thread, text)?;
        }
        Ok(text.length())
    }

    /// Read `size` characters, or all that are left.
    #[leaf]
    #[defaults = "size=-1"]
    fn read(&self, thread: &mut Thread, size: Maybe<Size>) -> PyResult {
        let count = limit(size);
        if let Some(text) = self.decoded_characters(count) {
            return Ok(text);
        }
        thread.leave_leaf()?;
        match count {
            UNLIMITED => self.read_rest(thread),
            _ => self.read_characters(thread, count),
        }
    }

    /// Read one line with its ending, or at most `size` characters of it.
    #[leaf]
    #[defaults = "size=-1"]
    fn readline(&self, thread: &mut Thread, size: Option<i64>) -> PyResult {
        let limit = limit(size.map(Size));
        if limit == UNLIMITED
            && let Some(line) = self.decoded_line(Ending::Kept)
        {
            return Ok(line);
        }
        thread.leave_leaf()?;
        self.read_line(thread, limit)
    }

    /// Read the next line.
    #[leaf]
    fn __next__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        this.is_telling.set(false);
        let is_built_in = this.own_class().is_built_in;
        if is_built_in && let Some(line) = this.decoded_line(Ending::Kept) {
            return Ok(line);
        }

        thread.leave_leaf()?;
        this.attached_buffer()?;
        let line = if is_built_in {
            this.read_line(thread, UNLIMITED)?
        } else {
            invoke(thread, &this.view(), intern!("readline"))?
        };
        let Some(text) = line.downcast::<Str>() else {
            let kind = line.type_name();
            raise!(
                OSError,
                "readline() should have returned a str object, not '{kind}'"
            )
        };
        if text.is_empty() {
            this.snapshot.take();
            this.is_telling.set(this.is_seekable.get());
            return Err(Exc::StopIteration.with_args([]));
        }
        Ok(line)
    }

    /// Return a number that `seek` can come back to.
    fn tell(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let buffer = this.seekable_buffer(thread)?;
        if !this.is_telling.get() {
            raise!(OSError, "telling position disabled by next() call");
        }
        this.write_out(thread)?;
        invoke(thread, &this.view(), intern!("flush"))?;
        let position = invoke(thread, &buffer, intern!("tell"))?;
        this.cookie_before(thread, position)
    }

    /// Go to the start, to a number that `tell` returned, or with `seek(0, 2)` to the end.
    #[defaults = "whence=0"]
    fn seek(
        thread: &mut Thread,
        this: &Obj<Self>,
        cookie: &Value,
        whence: Option<i32>,
    ) -> PyResult {
        let buffer = this.seekable_buffer(thread)?;
        let whence = whence.unwrap_or(libc::SEEK_SET);
        let zero = &Value::from(0);
        let target = match whence {
            libc::SEEK_SET => cookie.clone(),
            libc::SEEK_CUR | libc::SEEK_END if !protocol::equal(thread, cookie, zero)? => {
                let origin = if whence == libc::SEEK_CUR {
                    "cur"
                } else {
                    "end"
                };
                return Err(unsupported(&format!(
                    "can't do nonzero {origin}-relative seeks"
                )));
            }
            libc::SEEK_CUR => invoke(thread, &this.view(), intern!("tell"))?,
            libc::SEEK_END => {
                invoke(thread, &this.view(), intern!("flush"))?;
                return this.go_to_end(thread, &buffer);
            }
            _ => raise!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        if protocol::holds(thread, CompareOp::Lt, &target, zero)? {
            raise!(
                ValueError,
                "negative seek position {}",
                protocol::repr(thread, &target)?
            );
        }

        invoke(thread, &this.view(), intern!("flush"))?;
        let number = protocol::call(thread, &Int::class().view(), std::slice::from_ref(&target))?;
        let cookie = Cookie::parse(&number.as_int().unwrap_or_default())?;
        this.go_to(thread, &buffer, &cookie)?;
        Ok(target)
    }

    /// Cut the file off at `size` bytes, or at the binary stream's position.
    fn truncate(thread: &mut Thread, this: &Obj<Self>, size: Option<&Value>) -> PyResult {
        let buffer = this.attached_buffer()?;
        invoke(thread, &this.view(), intern!("flush"))?;
        protocol::call_method(
            thread,
            &buffer,
            intern!("truncate"),
            &[size.cloned().into()],
        )
    }

    /// Write out all that has been held back, and flush the binary stream.
    fn flush(&self, thread: &mut Thread) -> PyResult {
        let buffer = self.open_buffer(thread)?;
        self.is_telling.set(self.is_seekable.get());
        self.write_out(thread)?;
        invoke(thread, &buffer, intern!("flush"))
    }

    /// Flush the file and close the binary stream, even if flushing fails.
    fn close(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let buffer = this.attached_buffer()?;
        // Asking may run Python code, which may detach the buffer.
        if is_closed(thread, &buffer)? || this.phase.get() == Phase::Detached {
            return Ok(Value::NONE);
        }
        if is_abandoned(thread, &this.view()) {
            warn_unclosed(thread, &buffer, &this.view());
        }
        let flushed = invoke(thread, &this.view(), intern!("flush"));
        both(flushed, invoke(thread, &buffer, intern!("close")))
    }

    /// Flush the file, give up the binary stream, and return that.
    fn detach(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        this.attached_buffer()?;
        invoke(thread, &this.view(), intern!("flush"))?;
        let buffer = this.attached_buffer()?;
        this.phase.set(Phase::Detached);
        this.buffer.take();
        this.file.take();
        Ok(buffer)
    }

    /// Return whether the binary stream can be read.
    fn readable(&self, thread: &mut Thread) -> PyResult {
        invoke(thread, &self.attached_buffer()?, intern!("readable"))
    }

    /// Return whether the binary stream can be written.
    fn writable(&self, thread: &mut Thread) -> PyResult {
        invoke(thread, &self.attached_buffer()?, intern!("writable"))
    }

    /// Return whether the binary stream's position can be changed.
    fn seekable(&self, thread: &mut Thread) -> PyResult {
        invoke(thread, &self.attached_buffer()?, intern!("seekable"))
    }

    /// Return the binary stream's file descriptor.
    fn fileno(&self, thread: &mut Thread) -> PyResult {
        invoke(thread, &self.attached_buffer()?, intern!("fileno"))
    }

    /// Return whether the binary stream is a terminal.
    fn isatty(&self, thread: &mut Thread) -> PyResult {
        invoke(thread, &self.attached_buffer()?, intern!("isatty"))
    }

    /// The binary stream.
    #[getter]
    fn buffer(&self) -> Option<Value> {
        self.buffer.get().filled()
    }

    /// Whether the binary stream has been closed.
    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.attached_buffer()?, intern!("closed"))
    }

    /// The binary stream's name.
    #[getter]
    fn name(&self, thread: &mut Thread) -> PyResult {
        protocol::get_attr(thread, &self.attached_buffer()?, intern!("name"))
    }

    /// The name of the file's encoding.
    #[getter]
    fn encoding(&self) -> Option<Value> {
        self.encoding.get().filled()
    }

    /// The name of the handler of encoding errors.
    #[getter]
    fn errors(&self) -> PyResult {
        self.check_initialized()?;
        Ok(self.errors.get())
    }

    /// The line endings that have been read so far.
    #[getter]
    fn newlines(&self) -> PyResult {
        self.check_initialized()?;
        match self.decoder() {
            Some(decoder) => decoder.newlines(),
            None => Ok(Value::NONE),
        }
    }

    /// Whether the file is flushed after each line.
    #[getter]
    fn line_buffering(&self) -> bool {
        self.is_line_buffered.get()
    }

    /// Whether text goes to the binary stream as soon as it is written.
    #[getter]
    fn write_through(&self) -> bool {
        self.writes_through.get()
    }

    /// How many bytes are read, or held back from writing, at a time.
    #[getter]
    #[name = "_CHUNK_SIZE"]
    fn chunk_size(&self) -> PyResult<usize> {
        self.attached_buffer()?;
        Ok(self.chunk_size.get())
    }

    #[setter]
    #[name = "_CHUNK_SIZE"]
    fn set_chunk_size(&self, size: Option<i64>) -> PyResult<()> {
        self.attached_buffer()?;
        match size {
            Some(size @ 1..) => self.chunk_size.set(size as usize),
            Some(_) => raise!(ValueError, "a strictly positive integer is required"),
            None => raise!(AttributeError, "cannot delete attribute"),
        }
        Ok(())
    }

    /// Refuse to be pickled.
    fn __getstate__(this: &Value) -> PyResult<()> {
        Err(cannot_pickle(this))
    }

    /// Describe the file.
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        this.check_initialized()?;
        let name = labelled(thread, &this.view(), intern!("name"))?;
        let mode = labelled(thread, &this.view(), intern!("mode"))?;
        let encoding = protocol::repr(thread, &this.encoding.get())?;
        Ok(text!(
            "<{}{name}{mode} encoding={encoding}>",
            this.view().type_name()
        ))
    }
}
