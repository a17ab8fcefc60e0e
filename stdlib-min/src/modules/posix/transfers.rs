//! Reading, writing and copying through descriptors.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::buffer::spare_capacity;
use rustix::io::{Errno, ReadWriteFlags};
use rustix::pipe::SpliceFlags;

use crate::support::sequences;
use crate::syscall::files::{self, Position};
use crate::syscall::{self, Fd, Readable, Writable};

pub struct Transfers;

#[natives]
impl Transfers {
    /// Read and return up to length bytes. The result is empty at the end of the file.
    fn read(thread: &mut Thread, fd: Fd, length: i64) -> PyResult<Vec<u8>> {
        fd.read(thread, length.try_into().map_err(|_| Errno::INVAL)?)
    }

    /// Read into a buffer, and return the number of bytes read.
    fn readinto(thread: &mut Thread, fd: Fd, buffer: Writable) -> PyResult<usize> {
        fd.read_into(thread, &buffer)
    }

    /// Write some of the data, and return the number of bytes written.
    fn write(thread: &mut Thread, fd: Fd, data: Readable) -> PyResult<usize> {
        fd.write(thread, &data)
    }

    /// Read and return up to length bytes at an offset, leaving the position alone.
    fn pread(thread: &mut Thread, fd: Fd, length: i64, offset: i64) -> PyResult<Vec<u8>> {
        let mut bytes = syscall::with_room_for(length.try_into().map_err(|_| Errno::INVAL)?)?;
        syscall::call(thread, || {
            rustix::io::pread(fd, spare_capacity(&mut bytes), offset as u64)
        })?;
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// Write at an offset, leaving the position alone, and return the number of bytes written.
    fn pwrite(thread: &mut Thread, fd: Fd, data: Readable, offset: i64) -> PyResult<usize> {
        let data = data.span();
        syscall::call(thread, || files::write_at(fd, data, offset))
    }

    /// Read into several buffers in turn, and return the number of bytes read.
    fn readv(thread: &mut Thread, fd: Fd, buffers: &Value) -> PyResult<usize> {
        read_scattered(thread, fd, buffers, Position::Current, "readv")
    }

    /// Read at an offset into several buffers in turn, and return the number of bytes read.
    #[defaults = "flags=0"]
    fn preadv(
        thread: &mut Thread,
        fd: Fd,
        buffers: &Value,
        offset: i64,
        flags: Option<i32>,
    ) -> PyResult<usize> {
        read_scattered(thread, fd, buffers, position(offset, flags), "preadv")
    }

    /// Write several buffers in turn, and return the number of bytes written.
    fn writev(thread: &mut Thread, fd: Fd, buffers: &Value) -> PyResult<usize> {
        write_gathered(thread, fd, buffers, Position::Current, "writev")
    }

    /// Write several buffers in turn at an offset, and return the number of bytes written.
    #[defaults = "flags=0"]
    fn pwritev(
        thread: &mut Thread,
        fd: Fd,
        buffers: &Value,
        offset: i64,
        flags: Option<i32>,
    ) -> PyResult<usize> {
        write_gathered(thread, fd, buffers, position(offset, flags), "pwritev")
    }

    /// Copy up to count bytes from in_fd to out_fd, and return how many were copied.
    #[named]
    fn sendfile(
        thread: &mut Thread,
        out_fd: Fd,
        in_fd: Fd,
        offset: &Value,
        count: i64,
    ) -> PyResult<usize> {
        let offset = offset
            .given()
            .map(|offset| i64::from_arg(thread, offset, "sendfile"));
        let mut offset = unsigned(offset.transpose()?);
        syscall::call(thread, || {
            rustix::fs::sendfile(out_fd, in_fd, offset.as_mut(), count as usize)
        })
    }

    /// Copy up to count bytes from one file to another, and return how many were copied.
    #[named]
    fn copy_file_range(
        thread: &mut Thread,
        src: Fd,
        dst: Fd,
        count: i64,
        offset_src: Maybe<i64>,
        offset_dst: Maybe<i64>,
    ) -> PyResult<usize> {
        let count = byte_count(count)?;
        let mut from = unsigned(offset_src);
        let mut to = unsigned(offset_dst);
        syscall::call(thread, || {
            rustix::fs::copy_file_range(src, from.as_mut(), dst, to.as_mut(), count)
        })
    }

    /// Move up to count bytes to or from a pipe, and return how many were moved.
    #[named]
    #[defaults = "flags=0"]
    fn splice(
        thread: &mut Thread,
        src: Fd,
        dst: Fd,
        count: i64,
        offset_src: Maybe<i64>,
        offset_dst: Maybe<i64>,
        flags: Option<i32>,
    ) -> PyResult<usize> {
        let count = byte_count(count)?;
        let mut from = unsigned(offset_src);
        let mut to = unsigned(offset_dst);
        let flags = SpliceFlags::from_bits_retain(flags.unwrap_or(0) as u32);
        syscall::call(thread, || {
            rustix::pipe::splice(src, from.as_mut(), dst, to.as_mut(), count, flags)
        })
    }
}

/// The kernel takes the same bits as signed again, and refuses a negative offset.
fn unsigned(offset: Option<i64>) -> Option<u64> {
    offset.map(i64::cast_unsigned)
}

fn byte_count(count: i64) -> PyResult<usize> {
    count
        .try_into()
        .map_err(|_| Exc::ValueError.error("negative value for 'count' parameter"))
}

fn position(offset: i64, flags: Option<i32>) -> Position {
    let flags = ReadWriteFlags::from_bits_retain(flags.unwrap_or(0) as u32);
    Position::At { offset, flags }
}

fn pin_all<T: for<'a> FromArg<'a>>(
    thread: &mut Thread,
    sequence: &Value,
    function: &str,
) -> PyResult<Vec<T>> {
    if !sequences::is_sequence(thread, sequence) {
        raise!(TypeError, "{function}() arg 2 must be a sequence");
    }
    let count = protocol::length(thread, sequence)?;
    // `rustix` would quietly leave out the rest.
    if count > libc::UIO_MAXIOV as usize {
        return Err(Errno::INVAL.into());
    }

    let mut pinned = Vec::new();
    for index in 0..count {
        let item = protocol::get_item(thread, sequence, &index.into())?;
        pinned.push(T::from_arg(thread, &item, function)?);
    }
    Ok(pinned)
}

fn read_scattered(
    thread: &mut Thread,
    fd: Fd,
    buffers: &Value,
    position: Position,
    function: &str,
) -> PyResult<usize> {
    let buffers: Vec<Writable> = pin_all(thread, buffers, function)?;
    let rooms: Vec<_> = buffers.iter().map(Writable::room).collect();
    syscall::call(thread, || files::read_scattered(fd, &rooms, position))
}

fn write_gathered(
    thread: &mut Thread,
    fd: Fd,
    buffers: &Value,
    position: Position,
    function: &str,
) -> PyResult<usize> {
    let buffers: Vec<Readable> = pin_all(thread, buffers, function)?;
    let spans: Vec<_> = buffers.iter().map(Readable::span).collect();
    syscall::call(thread, || files::write_gathered(fd, &spans, position))
}
