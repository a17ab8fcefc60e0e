//! `BufferedReader`, `BufferedWriter` and `BufferedRandom`, which has the methods of both.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::stream::{Buffered, BufferedState};
use super::transfer::Patience;
use crate::modules::io::any_stream::{
    both, copy_into, invoke, is_abandoned, labelled, require, room_in, warn_unclosed,
};
use crate::modules::io::base::{IoBase, buffered_base};
use crate::modules::io::errors::{cannot_pickle, unsupported};
use crate::modules::io::size::{Size, UNLIMITED, limit, line_length};

#[derive(Default)]
pub struct BufferedReader(Slot, BufferedState);
#[derive(Default)]
pub struct BufferedWriter(Slot, BufferedState);
#[derive(Default)]
pub struct BufferedRandom(Slot, BufferedState);

class!(BufferedReader, "_io.BufferedReader", [0], base: Some(buffered_base), subclassable: true, has_dict: true,
    natives: &[BufferedReader::NATIVES, AnyBuffered::NATIVES, Reading::NATIVES]);
class!(BufferedWriter, "_io.BufferedWriter", [0], base: Some(buffered_base), subclassable: true, has_dict: true,
    natives: &[BufferedWriter::NATIVES, AnyBuffered::NATIVES, Writing::NATIVES]);
class!(BufferedRandom, "_io.BufferedRandom", [0], base: Some(buffered_base), subclassable: true, has_dict: true,
    natives: &[BufferedRandom::NATIVES, AnyBuffered::NATIVES, Reading::NATIVES, Writing::NATIVES]);

impl<'a> Buffered<'a> {
    #[inline]
    pub fn of(object: &'a Value) -> Option<Self> {
        let (raw, state) = if let Some(reader) = object.downcast::<BufferedReader>() {
            (&reader.0, &reader.1)
        } else if let Some(writer) = object.downcast::<BufferedWriter>() {
            (&writer.0, &writer.1)
        } else {
            let random = object.downcast::<BufferedRandom>()?;
            (&random.0, &random.1)
        };
        Some(Self { object, raw, state })
    }

    pub fn can_write(self) -> bool {
        self.object.downcast::<BufferedReader>().is_none()
    }
}

impl<'a> FromArg<'a> for Buffered<'a> {
    #[inline]
    fn from_arg(_thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        let Some(stream) = Self::of(value) else {
            let kind = value.type_name();
            raise!(
                TypeError,
                "{function}() needs a buffered stream, not '{kind}'"
            )
        };
        Ok(stream)
    }
}

#[natives]
impl BufferedReader {
    /// Make a reader that has no raw stream yet.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Read a raw stream through a buffer.
    #[named]
    #[defaults = "buffer_size=131072"]
    fn __init__(
        thread: &mut Thread,
        this: Buffered,
        raw: &Value,
        buffer_size: Option<i64>,
    ) -> PyResult<()> {
        this.initialize(thread, raw, buffer_size, &[intern!("readable")])
    }

    /// Flush the raw stream.
    fn flush(thread: &mut Thread, this: Buffered) -> PyResult {
        invoke(thread, &this.raw()?, intern!("flush"))
    }
}

#[natives]
impl BufferedWriter {
    /// Make a writer that has no raw stream yet.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Write to a raw stream through a buffer.
    #[named]
    #[defaults = "buffer_size=131072"]
    fn __init__(
        thread: &mut Thread,
        this: Buffered,
        raw: &Value,
        buffer_size: Option<i64>,
    ) -> PyResult<()> {
        this.initialize(thread, raw, buffer_size, &[intern!("writable")])
    }
}

#[natives]
impl BufferedRandom {
    /// Make a stream that has no raw stream yet.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Read, write and seek a raw stream through a buffer.
    #[named]
    #[defaults = "buffer_size=131072"]
    fn __init__(
        thread: &mut Thread,
        this: Buffered,
        raw: &Value,
        buffer_size: Option<i64>,
    ) -> PyResult<()> {
        let abilities = [
            intern!("seekable"),
            intern!("readable"),
            intern!("writable"),
        ];
        this.initialize(thread, raw, buffer_size, &abilities)
    }
}

struct AnyBuffered;

#[natives]
impl AnyBuffered {
    /// Flush the stream and close the raw one, even if flushing fails.
    fn close(thread: &mut Thread, this: Buffered) -> PyResult {
        // Another thread may be in the middle of closing it.
        drop(this.lock(thread)?);
        if this.is_closed(thread)? {
            return Ok(Value::NONE);
        }
        if is_abandoned(thread, this.object) {
            Self::_dealloc_warn(thread, this, this.object);
        }
        let mut flushed = invoke(thread, this.object, intern!("flush")).map(drop);

        let mut transfer = this.lock(thread)?;
        if flushed.is_ok() {
            // Other threads may have written while this one waited.
            flushed = transfer.write_back(thread);
        }
        let closed = invoke(thread, &transfer.raw.0, intern!("close"));
        transfer.window = Default::default();
        both(flushed, closed)
    }

    /// Flush the stream, give up the raw one, and return that.
    fn detach(thread: &mut Thread, this: Buffered) -> PyResult {
        this.raw()?;
        invoke(thread, this.object, intern!("flush"))?;
        drop(this.lock(thread)?);
        this.detach()
    }

    /// Move to `target` from the start, the present position or the end, as `whence` is 0, 1 or 2.
    #[defaults = "whence=0"]
    fn seek(
        thread: &mut Thread,
        this: Buffered,
        target: i64,
        whence: Option<i32>,
    ) -> PyResult<i64> {
        let raw = this.raw()?;
        let whence = whence.unwrap_or(libc::SEEK_SET);
        if !(libc::SEEK_SET..=libc::SEEK_HOLE).contains(&whence) {
            raise!(ValueError, "whence value {whence} unsupported");
        }
        let mut transfer = this.lock_for(thread, "seek of")?;
        require(thread, &raw, intern!("seekable"))?;
        transfer.seek(thread, target, whence)
    }

    /// Return the present position.
    fn tell(thread: &mut Thread, this: Buffered) -> PyResult {
        // The raw stream itself is asking, perhaps to report its progress.
        if this.state.lock.is_held_by_caller() {
            return invoke(thread, &this.raw()?, intern!("tell"));
        }
        Ok(this.lock(thread)?.tell(thread)?.into())
    }

    /// Cut the stream off at `size`, or at the present position.
    fn truncate(thread: &mut Thread, this: Buffered, size: Option<&Value>) -> PyResult {
        let mut transfer = this.lock_for(thread, "truncate of")?;
        if !this.can_write() {
            return Err(unsupported("truncate"));
        }
        transfer.flush(thread)?;
        transfer.window.raw_position = None;
        protocol::call_method(
            thread,
            &transfer.raw.0,
            intern!("truncate"),
            &[size.cloned().into()],
        )
    }

    /// Return whether the raw stream's position can be changed.
    fn seekable(thread: &mut Thread, this: Buffered) -> PyResult {
        invoke(thread, &this.raw()?, intern!("seekable"))
    }

    /// Return the raw stream's file descriptor.
    fn fileno(thread: &mut Thread, this: Buffered) -> PyResult {
        invoke(thread, &this.raw()?, intern!("fileno"))
    }

    /// Return whether the raw stream is a terminal.
    fn isatty(thread: &mut Thread, this: Buffered) -> PyResult {
        invoke(thread, &this.raw()?, intern!("isatty"))
    }

    /// Warn that `source`, a stream over this one, was never closed.
    fn _dealloc_warn(thread: &mut Thread, this: Buffered, source: &Value) {
        if let Ok(raw) = this.raw() {
            warn_unclosed(thread, &raw, source);
        }
    }

    /// The raw stream.
    #[getter]
    fn raw(this: Buffered) -> Option<Value> {
        this.raw.get().filled()
    }

    /// Whether the raw stream has been closed.
    #[getter]
    fn closed(thread: &mut Thread, this: Buffered) -> PyResult {
        protocol::get_attr(thread, &this.raw()?, intern!("closed"))
    }

    /// The raw stream's name.
    #[getter]
    fn name(thread: &mut Thread, this: Buffered) -> PyResult {
        protocol::get_attr(thread, &this.raw()?, intern!("name"))
    }

    /// The raw stream's mode.
    #[getter]
    fn mode(thread: &mut Thread, this: Buffered) -> PyResult {
        protocol::get_attr(thread, &this.raw()?, intern!("mode"))
    }

    /// Return the size of the object and its buffer, in bytes.
    fn __sizeof__(this: Buffered) -> usize {
        size_of::<Obj<BufferedReader>>() + this.state.window.borrow().bytes.capacity()
    }

    /// Refuse to be pickled.
    fn __getstate__(this: &Value) -> PyResult<()> {
        Err(cannot_pickle(this))
    }

    /// Describe the stream.
    fn __repr__(thread: &mut Thread, this: &Value) -> PyResult<TextBuf> {
        let name = labelled(thread, this, intern!("name"))?;
        Ok(text!("<{}{name}>", this.type_name()))
    }
}

struct Reading;

fn read_into(
    thread: &mut Thread,
    stream: Buffered,
    target: &Value,
    patience: Patience,
) -> PyResult<Option<usize>> {
    let room = room_in(thread, target)?;
    let data = stream
        .lock_for(thread, "readinto of")?
        .read_into(thread, room, patience)?;
    data.map(|data| copy_into(thread, target, &data))
        .transpose()
}

#[natives]
impl Reading {
    /// Read `size` bytes, or all that are left. Return None if that would block at once.
    #[leaf]
    #[defaults = "size=-1"]
    fn read(thread: &mut Thread, this: Buffered, size: Maybe<Size>) -> PyResult {
        if let Some(Size(..-1)) = size {
            raise!(ValueError, "read length must be non-negative or -1");
        }
        let count = limit(size);
        {
            let mut window = this.state.window.borrow_mut();
            if (1..=window.unread().len()).contains(&count) {
                return Ok(window.take(count).into());
            }
        }

        let mut transfer = this.lock_for(thread, "read of")?;
        match count {
            UNLIMITED => transfer.read_all(thread),
            _ => Ok(transfer.read(thread, count)?.into()),
        }
    }

    /// Read at most `size` bytes, with at most one read of the raw stream.
    #[defaults = "size=-1"]
    fn read1(thread: &mut Thread, this: Buffered, size: Option<i64>) -> PyResult<Vec<u8>> {
        let mut transfer = this.lock_for(thread, "read of")?;
        match size {
            Some(0) => Ok(Vec::new()),
            Some(size @ 1..) => transfer.read_once(thread, size as usize),
            _ => transfer.read_once(thread, this.size()),
        }
    }

    /// Fill a buffer as `read` would, and return how many bytes were read.
    fn readinto(thread: &mut Thread, this: Buffered, buffer: &Value) -> PyResult<Option<usize>> {
        read_into(thread, this, buffer, Patience::UntilEnd)
    }

    /// Fill a buffer with at most one read of the raw stream, and return how many bytes were read.
    fn readinto1(thread: &mut Thread, this: Buffered, buffer: &Value) -> PyResult<Option<usize>> {
        read_into(thread, this, buffer, Patience::OneRead)
    }

    /// Read one line with its ending, or at most `size` bytes of it.
    #[leaf]
    #[defaults = "size=-1"]
    fn readline(thread: &mut Thread, this: Buffered, size: Maybe<Size>) -> PyResult<Vec<u8>> {
        let limit = limit(size);
        {
            let mut window = this.state.window.borrow_mut();
            if let Some(length @ 1..) = line_length(window.unread(), limit) {
                return Ok(window.take(length).to_vec());
            }
        }
        this.lock_for(thread, "readline of")?
            .read_line(thread, limit)
    }

    /// Read the next line.
    #[leaf]
    fn __next__(thread: &mut Thread, this: Buffered) -> PyResult {
        if !this.object.class().is_built_in {
            thread.leave_leaf()?;
            return IoBase::__next__(thread, this.object);
        }
        let line = Self::readline(thread, this, None)?;
        if line.is_empty() {
            return Err(Exc::StopIteration.with_args([]));
        }
        Ok(line.into())
    }

    /// Return some of the bytes that come next, without moving past them.
    #[defaults = "size=0"]
    fn peek(thread: &mut Thread, this: Buffered, _size: Option<i64>) -> PyResult<Vec<u8>> {
        this.lock_for(thread, "peek of")?.peek(thread)
    }

    /// Return whether the raw stream can be read.
    fn readable(thread: &mut Thread, this: Buffered) -> PyResult {
        invoke(thread, &this.raw()?, intern!("readable"))
    }
}

struct Writing;

#[natives]
impl Writing {
    /// Write all of the bytes, and return how many they are.
    #[leaf]
    fn write(thread: &mut Thread, this: Buffered, data: Data) -> PyResult<usize> {
        if !this.write_to_window(&data) {
            this.write_in_turn(thread, &data)?;
        }
        Ok(data.len())
    }

    /// Give the raw stream all that has been written.
    fn flush(thread: &mut Thread, this: Buffered) -> PyResult<()> {
        this.lock_for(thread, "flush of")?.flush(thread)
    }

    /// Return whether the raw stream can be written.
    fn writable(thread: &mut Thread, this: Buffered) -> PyResult {
        invoke(thread, &this.raw()?, intern!("writable"))
    }
}
