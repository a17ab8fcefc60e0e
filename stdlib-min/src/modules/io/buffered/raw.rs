//! The raw stream under a buffer. A plain `FileIO` is called directly, and any other by name.

use minipy_vm::prelude::*;
use minipy_vm::runtime::signals;

use crate::modules::io::any_stream::{append, invoke, unless_overridden};
use crate::modules::io::errors::call_uninterrupted;
use crate::modules::io::file::FileIo;

pub struct Raw(pub Value);

/// How a series of writes ended.
#[derive(PartialEq, Eq)]
pub enum Flow {
    Finished,
    Blocked,
}

/// The count that a method of the raw stream returned, or `None` if it would have blocked.
fn checked_count(
    thread: &mut Thread,
    count: &Value,
    method: &str,
    most: usize,
) -> PyResult<Option<usize>> {
    if count.is_none() {
        return Ok(None);
    }
    let count = protocol::index(thread, count)?;
    if count as usize > most {
        raise!(
            OSError,
            "raw {method}() returned invalid length {count} (should have been between 0 and {most})"
        );
    }
    Ok(Some(count as usize))
}

fn checked_position(thread: &mut Thread, position: &Value) -> PyResult<i64> {
    match protocol::index(thread, position)? {
        position @ 0.. => Ok(position),
        position => raise!(OSError, "Raw stream returned invalid position {position}"),
    }
}

impl Raw {
    /// Appends at most `most` bytes with one read, and tells how many. `None` if that would block.
    pub fn read(
        &self,
        thread: &mut Thread,
        bytes: &mut Vec<u8>,
        most: usize,
    ) -> PyResult<Option<usize>> {
        if let Some(file) = unless_overridden::<FileIo>(thread, &self.0, intern!("readinto")) {
            return file.read_onto(thread, bytes, most);
        }

        let room = Ref::new(ByteArray(Storage::new(zeroed(most)?)));
        let view = MemoryView::of(thread, room.as_value())?;
        let count = call_uninterrupted(thread, &self.0, intern!("readinto"), &[view.into()])?;
        if !count.is_none()
            && let Err(error) = protocol::index(thread, &count)
        {
            return Err(Exc::OSError.error("raw readinto() failed").caused_by(error));
        }
        let count = checked_count(thread, &count, "readinto", most)?;

        let filled = room.0.get(thread);
        append(bytes, &filled[..filled.len().min(count.unwrap_or(0))])?;
        Ok(count.map(|count| count.min(filled.len())))
    }

    /// Writes `data`, from which it drops what has been taken, until at most `may_keep` bytes are left.
    pub fn write(&self, thread: &mut Thread, data: &mut &[u8], may_keep: usize) -> PyResult<Flow> {
        let mut view = None;
        while data.len() > may_keep {
            let count = match unless_overridden::<FileIo>(thread, &self.0, intern!("write")) {
                Some(file) => file.write_bytes(thread, data)?,
                None => self.write_by_name(thread, data, &mut view)?,
            };
            let Some(count) = count else {
                return Ok(Flow::Blocked);
            };
            *data = &data[count..];

            // A signal may be what cut the write short, and the next one may block for good.
            if !data.is_empty() {
                signals::run_handlers(thread)?;
            }
        }
        Ok(Flow::Finished)
    }

    /// `view` keeps the one copy that is made, for the writes of what is left of `data`.
    fn write_by_name(
        &self,
        thread: &mut Thread,
        data: &[u8],
        view: &mut Option<Value>,
    ) -> PyResult<Option<usize>> {
        let whole = match view {
            Some(whole) => whole,
            None => view.insert(MemoryView::of(thread, &data.into())?.into()),
        };
        let tail = Slice {
            start: (-(data.len() as i64)).into(),
            stop: Value::NONE,
            step: Value::NONE,
        };
        let rest = protocol::get_item(thread, whole, &Ref::new(tail).into())?;
        let count = call_uninterrupted(thread, &self.0, intern!("write"), &[rest])?;
        checked_count(thread, &count, "write", data.len())
    }

    pub fn seek(&self, thread: &mut Thread, offset: i64, whence: i32) -> PyResult<i64> {
        let args = [offset.into(), whence.into()];
        let position = protocol::call_method(thread, &self.0, intern!("seek"), &args)?;
        checked_position(thread, &position)
    }

    pub fn tell(&self, thread: &mut Thread) -> PyResult<i64> {
        let position = invoke(thread, &self.0, intern!("tell"))?;
        checked_position(thread, &position)
    }
}
