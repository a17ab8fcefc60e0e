//! `BufferedRWPair`: a reader and a writer as one stream.

use minipy_vm::prelude::*;

use super::classes::{BufferedReader, BufferedWriter};
use crate::modules::io::any_stream::{both, require};
use crate::modules::io::base::buffered_base;
use crate::modules::io::errors::uninitialized;
use crate::modules::io::size::BUFFER_SIZE;

#[derive(Default)]
pub struct BufferedPair {
    reader: Slot,
    writer: Slot,
}

class!(BufferedPair, "_io.BufferedRWPair", [reader, writer], base: Some(buffered_base), natives: &[BufferedPair::NATIVES],
    subclassable: true, has_dict: true);

fn forward(thread: &mut Thread, side: &Slot, method: Name, args: &[Value]) -> PyResult {
    let stream = side.get().filled().ok_or_else(uninitialized)?;
    protocol::call_method(thread, &stream, method, args)
}

#[natives]
impl BufferedPair {
    /// Make a pair that has no streams yet.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Read one raw stream and write another, each through a buffer.
    #[defaults = "buffer_size=131072"]
    fn __init__(
        &self,
        thread: &mut Thread,
        reader: &Value,
        writer: &Value,
        buffer_size: Option<i64>,
    ) -> PyResult<()> {
        require(thread, reader, intern!("readable"))?;
        require(thread, writer, intern!("writable"))?;

        let size = buffer_size.unwrap_or(BUFFER_SIZE as i64);
        let reader = protocol::call(
            thread,
            &BufferedReader::class().view(),
            &[reader.clone(), size.into()],
        )?;
        let writer = protocol::call(
            thread,
            &BufferedWriter::class().view(),
            &[writer.clone(), size.into()],
        )?;
        self.reader.set(reader);
        self.writer.set(writer);
        Ok(())
    }

    /// Read `size` bytes, or all that are left.
    fn read(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        forward(thread, &self.reader, intern!("read"), args)
    }

    /// Read at most `size` bytes, with at most one read of the raw stream.
    fn read1(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        forward(thread, &self.reader, intern!("read1"), args)
    }

    /// Fill a buffer as `read` would, and return how many bytes were read.
    fn readinto(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        forward(thread, &self.reader, intern!("readinto"), args)
    }

    /// Fill a buffer as `read1` would, and return how many bytes were read.
    fn readinto1(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        forward(thread, &self.reader, intern!("readinto1"), args)
    }

    /// Return some of the bytes that come next, without moving past them.
    fn peek(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        forward(thread, &self.reader, intern!("peek"), args)
    }

    /// Write all of the bytes, and return how many they are.
    fn write(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
        forward(thread, &self.writer, intern!("write"), args)
    }

    /// Give the writer's raw stream all that has been written.
    fn flush(&self, thread: &mut Thread) -> PyResult {
        forward(thread, &self.writer, intern!("flush"), &[])
    }

    /// Return whether the reader can be read.
    fn readable(&self, thread: &mut Thread) -> PyResult {
        forward(thread, &self.reader, intern!("readable"), &[])
    }

    /// Return whether the writer can be written.
    fn writable(&self, thread: &mut Thread) -> PyResult {
        forward(thread, &self.writer, intern!("writable"), &[])
    }

    /// Close both streams, even if one of them fails to.
    fn close(&self, thread: &mut Thread) -> PyResult {
        let writer = forward(thread, &self.writer, intern!("close"), &[]);
        let reader = forward(thread, &self.reader, intern!("close"), &[]);
        both(writer, reader)
    }

    /// Return whether either stream is a terminal.
    fn isatty(&self, thread: &mut Thread) -> PyResult {
        let answer = forward(thread, &self.writer, intern!("isatty"), &[])?;
        if !answer.is(&Value::FALSE) {
            return Ok(answer);
        }
        forward(thread, &self.reader, intern!("isatty"), &[])
    }

    /// Whether the writer has been closed.
    #[getter]
    fn closed(&self, thread: &mut Thread) -> PyResult {
        let writer = self.writer.get().filled().ok_or_else(uninitialized)?;
        protocol::get_attr(thread, &writer, intern!("closed"))
    }
}
