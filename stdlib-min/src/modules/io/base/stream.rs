//! `_IOBase`.

use minipy_vm::prelude::*;
use minipy_vm::runtime::report;

use crate::modules::io::any_stream::{append, check_open, invoke, is_closed, require};
use crate::modules::io::errors::{call_uninterrupted, closed_file, unsupported};
use crate::modules::io::size::{Size, limit, line_length};

pub struct IoBase;

/// What `method` returned, which must be bytes.
fn returned_bytes<'a>(result: &'a Value, method: &str) -> PyResult<&'a [u8]> {
    let Some(bytes) = result.downcast::<Bytes>() else {
        let kind = result.type_name();
        raise!(
            OSError,
            "{method}() should have returned a bytes object, not '{kind}'"
        )
    };
    Ok(&bytes.0)
}

/// How much of a line can be read at once, going by what `peek` shows.
fn peek_line(thread: &mut Thread, stream: &Value, limit: usize) -> PyResult<usize> {
    let ahead = call_uninterrupted(thread, stream, intern!("peek"), &[1.into()])?;
    let ahead = returned_bytes(&ahead, "peek")?;
    Ok(line_length(ahead, limit).unwrap_or(ahead.len()).max(1))
}

#[natives]
impl IoBase {
    /// Whether the stream has been closed.
    #[getter]
    fn closed(thread: &Thread, this: &Value) -> bool {
        this.own_attribute(thread, intern!("__IOBase_closed"))
            .is_some()
    }

    /// Flush and close the stream. Closing it again does nothing.
    pub fn close(thread: &mut Thread, this: &Value) -> PyResult<()> {
        if Self::closed(thread, this) {
            return Ok(());
        }
        let flushed = invoke(thread, this, intern!("flush"));
        protocol::default_set_attr(thread, this, intern!("__IOBase_closed"), Some(Value::TRUE))?;
        flushed.map(drop)
    }

    /// Write out whatever the stream is holding back.
    fn flush(thread: &Thread, this: &Value) -> PyResult<()> {
        if Self::closed(thread, this) {
            return Err(closed_file());
        }
        Ok(())
    }

    /// Close the stream if the program has not.
    pub fn __del__(thread: &mut Thread, this: &Value) {
        // A stream that cannot tell was never initialized, or has been detached.
        if is_closed(thread, this).unwrap_or(true) {
            return;
        }
        // A subclass may refuse the attribute, which costs only the warning.
        protocol::set_attr(thread, this, intern!("_finalizing"), Some(Value::TRUE)).ok();

        if let Err(error) = invoke(thread, this, intern!("close")) {
            report::unraisable_about(
                thread,
                "Exception ignored while finalizing file",
                this,
                error,
            );
        }
    }

    /// Return the stream, which must be open.
    fn __enter__(thread: &mut Thread, this: &Value) -> PyResult {
        check_open(thread, this)?;
        Ok(this.clone())
    }

    /// Close the stream.
    fn __exit__(thread: &mut Thread, this: &Value, _details: &[Value]) -> PyResult {
        invoke(thread, this, intern!("close"))
    }

    /// Return the stream, which is an iterator over its lines.
    fn __iter__(thread: &mut Thread, this: &Value) -> PyResult {
        Self::__enter__(thread, this)
    }

    /// Read the next line.
    pub fn __next__(thread: &mut Thread, this: &Value) -> PyResult {
        let line = invoke(thread, this, intern!("readline"))?;
        if protocol::length(thread, &line)? == 0 {
            return Err(Exc::StopIteration.with_args([]));
        }
        Ok(line)
    }

    /// Read one line with its ending, or at most `size` bytes of it.
    #[defaults = "size=-1"]
    fn readline(thread: &mut Thread, this: &Value, size: Maybe<Size>) -> PyResult<Vec<u8>> {
        let limit = limit(size);
        let can_peek = protocol::find_attr(thread, this, intern!("peek"))?.is_some();

        let mut line = Vec::new();
        while line.len() < limit && !line.ends_with(b"\n") {
            let count = if can_peek {
                peek_line(thread, this, limit - line.len())?
            } else {
                1
            };
            let part = call_uninterrupted(thread, this, intern!("read"), &[count.into()])?;
            let part = returned_bytes(&part, "read")?;
            if part.is_empty() {
                break;
            }
            append(&mut line, part)?;
        }
        Ok(line)
    }

    /// Read a list of the lines, stopping once their total size is over `hint`.
    #[defaults = "hint=-1"]
    fn readlines(thread: &mut Thread, this: &Value, hint: Maybe<Size>) -> PyResult<Vec<Value>> {
        let Some(Size(hint @ 1..)) = hint else {
            return protocol::collect(thread, this);
        };
        let mut lines = Vec::new();
        let mut total = 0;
        protocol::find(thread, this, |thread, line| {
            total += protocol::length(thread, &line)?;
            lines.push(line);
            Ok(total > hint as usize)
        })?;
        Ok(lines)
    }

    /// Write each of the lines, adding no endings.
    fn writelines(thread: &mut Thread, this: &Value, lines: &Value) -> PyResult<()> {
        check_open(thread, this)?;
        protocol::for_each(thread, lines, |thread, line| {
            call_uninterrupted(thread, this, intern!("write"), &[line]).map(drop)
        })
    }

    /// Move to `offset` from the start, the present position or the end, as `whence` is 0, 1 or 2.
    #[defaults = "whence=0"]
    fn seek(_this: &Value, _offset: i32, _whence: Option<i32>) -> PyResult<()> {
        Err(unsupported("seek"))
    }

    /// Return the present position.
    fn tell(thread: &mut Thread, this: &Value) -> PyResult {
        let args = [0.into(), libc::SEEK_CUR.into()];
        protocol::call_method(thread, this, intern!("seek"), &args)
    }

    /// Cut the stream off at `size`, or at the present position.
    fn truncate(_this: &Value, _size: Option<&Value>) -> PyResult<()> {
        Err(unsupported("truncate"))
    }

    /// Return the file descriptor under the stream.
    fn fileno(_this: &Value) -> PyResult<()> {
        Err(unsupported("fileno"))
    }

    /// Return whether the stream is a terminal.
    fn isatty(thread: &mut Thread, this: &Value) -> PyResult<bool> {
        check_open(thread, this)?;
        Ok(false)
    }

    /// Return whether the stream can be read.
    fn readable(_this: &Value) -> bool {
        false
    }

    /// Return whether the stream can be written.
    fn writable(_this: &Value) -> bool {
        false
    }

    /// Return whether the stream's position can be changed.
    fn seekable(_this: &Value) -> bool {
        false
    }

    /// Raise ValueError if the stream is closed.
    #[name = "_checkClosed"]
    fn check_closed(thread: &mut Thread, this: &Value) -> PyResult<()> {
        check_open(thread, this)
    }

    /// Raise UnsupportedOperation unless the stream can be read.
    #[name = "_checkReadable"]
    fn check_readable(thread: &mut Thread, this: &Value) -> PyResult<bool> {
        require(thread, this, intern!("readable"))?;
        Ok(true)
    }

    /// Raise UnsupportedOperation unless the stream can be written.
    #[name = "_checkWritable"]
    fn check_writable(thread: &mut Thread, this: &Value) -> PyResult<bool> {
        require(thread, this, intern!("writable"))?;
        Ok(true)
    }

    /// Raise UnsupportedOperation unless the stream's position can be changed.
    #[name = "_checkSeekable"]
    fn check_seekable(thread: &mut Thread, this: &Value) -> PyResult<bool> {
        require(thread, this, intern!("seekable"))?;
        Ok(true)
    }
}
