//! `BytesIO`.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::{buffered_base, check_open, limit};

pub struct BytesIo {
    contents: Ref<ByteArray>,
    position: Cell<usize>,
    is_closed: Cell<bool>,
}

class!(BytesIo, "_io.BytesIO", [], base: Some(buffered_base), subclassable: true, has_dict: true,
    natives: &[BytesIo::NATIVES, in_python!("streams", "BytesIO", Plain: __getstate__ __setstate__)]);

#[natives]
impl BytesIo {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            contents: Ref::new(ByteArray::default()),
            position: Cell::new(0),
            is_closed: Cell::new(false),
        })
    }

    fn __init__(&self, thread: &mut Thread, #[named] initial_bytes: Maybe<Data>) -> PyResult<()> {
        *self.contents.0.resizable(thread)? = initial_bytes.unwrap_or_default().into();
        self.position.set(0);
        Ok(())
    }

    #[leaf]
    fn read(&self, thread: &Thread, size: Maybe<i64>) -> PyResult<Vec<u8>> {
        let rest = self
            .contents
            .0
            .get(thread)
            .get(self.tell()?..)
            .unwrap_or_default();
        let part = &rest[..rest.len().min(limit(size))];
        self.position.update(|position| position + part.len());
        Ok(part.into())
    }

    fn readline(&self, thread: &Thread, size: Maybe<i64>) -> PyResult<Vec<u8>> {
        let end = memchr::memchr(
            b'\n',
            self.contents
                .0
                .get(thread)
                .get(self.tell()?..)
                .unwrap_or_default(),
        );
        self.read(
            thread,
            end.map(|at| limit(size).min(at + 1) as i64).or(size),
        )
    }

    #[leaf]
    fn write(&self, thread: &mut Thread, data: Data) -> PyResult<usize> {
        let (span, bytes) = (
            self.tell()?..self.tell()?.saturating_add(data.len()),
            self.contents.0.resizable(thread)?,
        );
        if !data.is_empty() {
            bytes.try_reserve(span.end.saturating_sub(bytes.len()))?;
            bytes.resize(bytes.len().max(span.end), 0);
            self.position.set(span.end);
            bytes[span].copy_from_slice(&data);
        }
        Ok(data.len())
    }

    fn seek(&self, thread: &Thread, offset: i64, whence: Option<i32>) -> PyResult<usize> {
        let base = match (whence.unwrap_or(0), self.tell()?) {
            (0, _) if offset < 0 => raise!(ValueError, "negative seek value {offset}"),
            (0, _) => 0,
            (1, here) => here,
            (2, _) => self.contents.0.get(thread).len(),
            (whence, _) => raise!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        self.position.set(
            (base as i64)
                .checked_add(offset)
                .ok_or_else(|| Exc::OverflowError.error("new position too large"))?
                .max(0) as usize,
        );
        self.tell()
    }

    fn truncate(&self, thread: &mut Thread, size: Maybe<i64>) -> PyResult<i64> {
        match size.unwrap_or(self.tell()? as i64) {
            size @ 0.. => self
                .contents
                .0
                .resizable(thread)
                .map(|bytes| bytes.truncate(size as usize))
                .map(|()| size),
            size => raise!(ValueError, "negative size value {size}"),
        }
    }

    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        *self.contents.0.resizable(thread)? = Vec::new();
        self.is_closed.set(true);
        Ok(())
    }

    fn __del__(_this: &Value) {}
    fn read1(&self, thread: &Thread, size: Maybe<i64>) -> PyResult<Vec<u8>> {
        self.read(thread, size)
    }
    fn getvalue(&self, thread: &Thread) -> PyResult<Vec<u8>> {
        self.tell().map(|_| self.contents.0.get(thread).into())
    }
    fn getbuffer(&self, thread: &mut Thread) -> PyResult<Ref<MemoryView>> {
        self.tell()
            .and_then(|_| MemoryView::of(thread, self.contents.as_value()))
    }
    #[leaf]
    fn tell(&self) -> PyResult<usize> {
        self.flush().map(|()| self.position.get())
    }
    fn flush(&self) -> PyResult<()> {
        check_open(self.closed())
    }
    fn readable(&self) -> PyResult<bool> {
        self.flush().map(|()| true)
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
}
