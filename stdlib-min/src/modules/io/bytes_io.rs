//! `BytesIO`.

use std::cell::Cell;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::any_stream::{append, room_in};
use super::base::{IoBase, buffered_base};
use super::errors::closed_file;
use super::pickling::{restore_attributes, restored_position, saved_attributes, state_items};
use super::size::{Size, limit, line_length};

pub struct BytesIo {
    /// Exact `bytes`, which may be shared, until the stream is changed. Then a `bytearray`.
    contents: Guarded<Value>,
    /// It may be past the end.
    position: Cell<usize>,
    is_closed: Cell<bool>,
}

class!(BytesIo, "_io.BytesIO", [contents], base: Some(buffered_base), natives: &[BytesIo::NATIVES], subclassable: true, has_dict: true,
    needs_finalizer: |stream| !stream.class().is_built_in);

impl BytesIo {
    #[inline]
    fn check_open(&self) -> PyResult<()> {
        if self.is_closed.get() {
            return Err(closed_file());
        }
        Ok(())
    }

    #[inline]
    fn bytes<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        match as_bytes(thread, self.contents.get(thread)) {
            Ok(Data::Borrowed(bytes)) => bytes,
            _ => unreachable!("the contents are bytes or a bytearray"),
        }
    }

    /// The contents, which are the stream's alone from now on.
    #[inline]
    fn own_contents(&self, thread: &mut Thread) -> PyResult<Ref<ByteArray>> {
        if let Some(array) = self.contents.get(thread).to_ref() {
            return Ok(array);
        }
        let vector = Bytes::take_vector(self.contents.get_mut(thread))?;
        let array = Ref::new(ByteArray(Storage::new(vector)));
        *self.contents.get_mut(thread) = array.to_value();
        Ok(array)
    }

    fn check_no_views(&self, thread: &Thread) -> PyResult<()> {
        Storage::of(self.contents.get(thread)).map_or(Ok(()), Storage::check_resizable)
    }

    #[inline]
    fn rest<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a [u8]> {
        let position = self.tell()?;
        Ok(self.bytes(thread).get(position..).unwrap_or_default())
    }

    #[inline]
    fn take(&self, thread: &Thread, most: usize) -> PyResult {
        let rest = self.rest(thread)?;
        let part = &rest[..rest.len().min(most)];
        let contents = self.contents.get(thread);
        let taken = match contents.exact::<Bytes>() {
            Some(whole) if whole.0.len() == part.len() => contents.clone(),
            _ => copy_bytes(part)?.into(),
        };
        self.position.update(|position| position + part.len());
        Ok(taken)
    }

    #[inline]
    fn line_size(&self, thread: &Thread, limit: usize) -> PyResult<usize> {
        let rest = self.rest(thread)?;
        Ok(line_length(rest, limit).unwrap_or(rest.len()))
    }
}

#[natives]
impl BytesIo {
    /// Make an empty stream.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            contents: Guarded::new(Vec::<u8>::new().into()),
            position: Cell::new(0),
            is_closed: Cell::new(false),
        })
    }

    /// Start a stream of bytes in memory.
    #[defaults = "initial_bytes=b''"]
    fn __init__(&self, thread: &mut Thread, #[named] initial_bytes: Maybe<&Value>) -> PyResult<()> {
        let contents = match initial_bytes {
            Some(bytes) if bytes.is_exactly::<Bytes>() => bytes.clone(),
            Some(other) => Data::from_arg(thread, other, "BytesIO")?
                .into_owned()
                .into(),
            None => Ref::new(ByteArray::default()).into(),
        };
        self.check_no_views(thread)?;
        *self.contents.get_mut(thread) = contents;
        self.position.set(0);
        Ok(())
    }

    /// Read `size` bytes, or all that are left.
    #[leaf]
    #[defaults = "size=-1"]
    fn read(&self, thread: &Thread, size: Maybe<Size>) -> PyResult {
        self.take(thread, limit(size))
    }

    /// Read as `read` does.
    #[defaults = "size=-1"]
    fn read1(&self, thread: &Thread, size: Maybe<Size>) -> PyResult {
        self.read(thread, size)
    }

    /// Fill a buffer, and return how many bytes were read.
    fn readinto(&self, thread: &mut Thread, buffer: &Value) -> PyResult<usize> {
        // A `__buffer__` method may change the stream, so it is called before anything is measured.
        let buffer = &if has_buffer(thread, buffer) {
            buffer_of(thread, buffer)?
        } else {
            buffer.clone()
        };
        let room = room_in(thread, buffer)?;
        let count = self.rest(thread)?.len().min(room);
        if count > 0 {
            let mut part = Extent::of(thread, self.contents.get(thread))?;
            part.span = self.position.get()..self.position.get() + count;
            part.copy_into(thread, buffer)?;
            self.position.set(part.span.end);
        }
        Ok(count)
    }

    /// Read one line with its ending, or at most `size` bytes of it.
    #[leaf]
    #[defaults = "size=-1"]
    fn readline(&self, thread: &Thread, size: Maybe<Size>) -> PyResult {
        self.take(thread, self.line_size(thread, limit(size))?)
    }

    /// Read a list of the lines, stopping once their total size reaches `hint`.
    fn readlines(&self, thread: &Thread, hint: Maybe<&Value>) -> PyResult<Vec<Value>> {
        self.check_open()?;
        let mut wanted = usize::MAX;
        if let Some(hint) = hint {
            let Some(hint) = hint.as_i64() else {
                raise!(
                    TypeError,
                    "integer argument expected, got '{}'",
                    hint.type_name()
                )
            };
            if hint > 0 {
                wanted = hint as usize;
            }
        }

        let mut lines = Vec::new();
        while wanted > 0 && !self.rest(thread)?.is_empty() {
            let size = self.line_size(thread, usize::MAX)?;
            wanted = wanted.saturating_sub(size);
            lines.push(self.take(thread, size)?);
        }
        Ok(lines)
    }

    /// Return the stream, which is an iterator over its lines.
    fn __iter__(this: &Obj<Self>) -> Value {
        this.into()
    }

    /// Read the next line.
    #[leaf]
    fn __next__(&self, thread: &Thread) -> PyResult {
        if self.rest(thread)?.is_empty() {
            return Err(Exc::StopIteration.with_args([]));
        }
        self.readline(thread, None)
    }

    /// Write the bytes, and return how many they are.
    #[leaf]
    fn write(&self, thread: &mut Thread, data: Data) -> PyResult<usize> {
        let start = self.tell()?;
        let end = start.saturating_add(data.len());
        let contents = self.own_contents(thread)?;
        let bytes = contents.0.resizable(thread)?;
        if data.is_empty() {
            return Ok(0);
        }

        if let Some(old) = bytes.get_mut(start..end) {
            old.copy_from_slice(&data);
        } else {
            bytes.try_reserve(end - bytes.len())?;
            bytes.resize(start, 0);
            append(bytes, &data)?;
        }
        self.position.set(end);
        Ok(data.len())
    }

    /// Write each of the lines, adding no endings.
    fn writelines(&self, thread: &mut Thread, lines: &Value) -> PyResult<()> {
        self.check_open()?;
        protocol::for_each(thread, lines, |thread, line| {
            let data = Data::from_arg(thread, &line, "writelines")?;
            self.write(thread, data).map(drop)
        })
    }

    /// Move to `offset` from the start, the present position or the end, as `whence` is 0, 1 or 2.
    #[leaf]
    #[defaults = "whence=0"]
    fn seek(&self, thread: &Thread, offset: i64, whence: Option<i32>) -> PyResult<usize> {
        let here = self.tell()?;
        let origin = match whence.unwrap_or(libc::SEEK_SET) {
            libc::SEEK_SET if offset < 0 => raise!(ValueError, "negative seek value {offset}"),
            libc::SEEK_SET => 0,
            libc::SEEK_CUR => here,
            libc::SEEK_END => self.bytes(thread).len(),
            whence => raise!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        let Some(position) = offset.checked_add(origin as i64) else {
            raise!(OverflowError, "new position too large")
        };
        self.position.set(position.max(0) as usize);
        self.tell()
    }

    /// Return the present position.
    #[leaf]
    fn tell(&self) -> PyResult<usize> {
        self.check_open()?;
        Ok(self.position.get())
    }

    /// Cut the stream off at `size`, or at the present position.
    fn truncate(&self, thread: &mut Thread, size: Maybe<Size>) -> PyResult<i64> {
        let here = self.tell()?;
        let Size(size) = size.unwrap_or(Size(here as i64));
        let contents = self.own_contents(thread)?;
        let bytes = contents.0.resizable(thread)?;
        if size < 0 {
            raise!(ValueError, "negative size value {size}");
        }
        bytes.truncate(size as usize);
        Ok(size)
    }

    /// Return all of the bytes, wherever the position is.
    fn getvalue(&self, thread: &mut Thread) -> PyResult {
        self.check_open()?;
        if let Some(array) = self.contents.get(thread).to_ref::<ByteArray>() {
            if array.0.is_leased() {
                return Ok(copy_bytes(array.0.get(thread))?.into());
            }
            let vector = std::mem::take(array.0.resizable(thread)?);
            *self.contents.get_mut(thread) = vector.into();
        }
        Ok(self.contents.get(thread).clone())
    }

    /// Return a view through which the bytes can be read and changed.
    fn getbuffer(&self, thread: &mut Thread) -> PyResult<Ref<MemoryView>> {
        self.check_open()?;
        let contents = self.own_contents(thread)?;
        MemoryView::of(thread, contents.as_value())
    }

    /// Close the stream, and free its bytes.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        self.check_no_views(thread)?;
        *self.contents.get_mut(thread) = Vec::<u8>::new().into();
        self.is_closed.set(true);
        Ok(())
    }

    /// Close a stream of a subclass, whose `close` may have work to do.
    fn __del__(thread: &mut Thread, this: &Obj<Self>) {
        let has_views = this.check_no_views(thread).is_err();
        if !this.own_class().is_built_in && !has_views {
            IoBase::__del__(thread, &this.view());
        }
    }

    /// Do nothing, as nothing is held back.
    fn flush(&self) -> PyResult<()> {
        self.check_open()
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
    pub fn closed(&self) -> bool {
        self.is_closed.get()
    }

    /// Return the size of the object and its bytes.
    fn __sizeof__(&self, thread: &Thread) -> usize {
        size_of::<Obj<Self>>() + self.bytes(thread).len()
    }

    /// Return the bytes, the position and the attributes, for pickling.
    fn __getstate__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<(Value, usize, Value)> {
        Ok((
            this.getvalue(thread)?,
            this.tell()?,
            saved_attributes(thread, &this.view()),
        ))
    }

    /// Restore what `__getstate__` returned.
    fn __setstate__(thread: &mut Thread, this: &Obj<Self>, state: &Value) -> PyResult<()> {
        let [contents, position, attributes] = state_items(&this.view(), state)?;
        this.check_open()?;
        this.__init__(thread, Some(contents))?;
        this.position.set(restored_position(thread, position)?);
        restore_attributes(thread, &this.view(), attributes)
    }
}
