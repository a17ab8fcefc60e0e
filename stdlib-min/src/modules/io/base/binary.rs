//! `_RawIOBase` and `_BufferedIOBase`.

use minipy_vm::prelude::*;

use crate::modules::io::any_stream::{copy_into, invoke, read_until_end, room_in};
use crate::modules::io::errors::unsupported;
use crate::modules::io::size::BUFFER_SIZE;

pub struct RawBase;

#[natives]
impl RawBase {
    /// Read at most `size` bytes with one call of `readinto`, or all that are left.
    #[defaults = "size=-1"]
    fn read(thread: &mut Thread, this: &Value, size: Option<i64>) -> PyResult {
        let Some(size @ 0..) = size else {
            return invoke(thread, this, intern!("readall"));
        };
        let room = Value::from(Ref::new(ByteArray(Storage::new(zeroed(size as usize)?))));
        let args = std::slice::from_ref(&room);
        let count = protocol::call_method(thread, this, intern!("readinto"), args)?;
        if count.is_none() {
            return Ok(count);
        }

        let count = protocol::index(thread, &count)?;
        let filled = as_bytes(thread, &room)?;
        let Some(data) = filled.get(..count as usize) else {
            let size = filled.len();
            raise!(
                ValueError,
                "readinto returned {count} outside buffer size {size}"
            )
        };
        Ok(data.into())
    }

    /// Read to the end of the stream.
    fn readall(thread: &mut Thread, this: &Value) -> PyResult<Option<Vec<u8>>> {
        read_until_end(thread, this, &[BUFFER_SIZE.into()])
    }

    /// Read into a buffer, and return how many bytes were read.
    fn readinto(_this: &Value, _args: &[Value]) -> PyResult<()> {
        Err(Exc::NotImplementedError.with_args([]))
    }

    /// Write some of the bytes, and return how many.
    fn write(_this: &Value, _args: &[Value]) -> PyResult<()> {
        Err(Exc::NotImplementedError.with_args([]))
    }
}

pub struct BufferedBase;

fn fill_by(thread: &mut Thread, stream: &Value, method: Name, target: &Value) -> PyResult<usize> {
    let room = room_in(thread, target)?;
    let data = protocol::call_method(thread, stream, method, &[room.into()])?;
    let Some(data) = data.downcast::<Bytes>() else {
        raise!(TypeError, "read() should return bytes")
    };
    let count = data.0.len();
    if count > room {
        raise!(
            ValueError,
            "read() returned too much data: {room} bytes requested, {count} returned"
        );
    }
    copy_into(thread, target, &data.0)
}

#[natives]
impl BufferedBase {
    /// Read `size` bytes, or all that are left.
    #[defaults = "size=-1"]
    fn read(_this: &Value, _size: Option<i32>) -> PyResult<()> {
        Err(unsupported("read"))
    }

    /// Read at most `size` bytes, with at most one read of the raw stream.
    #[defaults = "size=-1"]
    fn read1(_this: &Value, _size: Option<i32>) -> PyResult<()> {
        Err(unsupported("read1"))
    }

    /// Fill a buffer as `read` would, and return how many bytes were read.
    fn readinto(thread: &mut Thread, this: &Value, buffer: &Value) -> PyResult<usize> {
        fill_by(thread, this, intern!("read"), buffer)
    }

    /// Fill a buffer as `read1` would, and return how many bytes were read.
    fn readinto1(thread: &mut Thread, this: &Value, buffer: &Value) -> PyResult<usize> {
        fill_by(thread, this, intern!("read1"), buffer)
    }

    /// Write all of the bytes, and return how many they are.
    fn write(_this: &Value, _data: Data) -> PyResult<()> {
        Err(unsupported("write"))
    }

    /// Give up the raw stream, and return it.
    fn detach(_this: &Value) -> PyResult<()> {
        Err(unsupported("detach"))
    }
}
