//! Moving bytes between a window and its raw stream.
//!
//! The raw stream gets the calls that it would get from CPython, since programs can see them.

use std::cell::RefCell;

use minipy_vm::prelude::*;

use super::lock::StreamLock;
use super::raw::{Flow, Raw};
use super::window::Window;
use crate::modules::io::any_stream::{append, read_until_end};
use crate::modules::io::errors::write_would_block;
use crate::modules::io::size::line_length;

/// A buffered stream that is locked.
///
/// It takes the window away, and leaves one with no bytes and no room. So the fast paths need not look
/// at the lock, and the child of a `fork` never finds a window that is half changed.
pub struct Transfer<'a> {
    pub window: Window,
    pub raw: Raw,
    home: &'a RefCell<Window>,
    lock: &'a StreamLock,
}

/// When `read_into` stops short of filling its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    UntilEnd,
    OneRead,
}

impl Drop for Transfer<'_> {
    fn drop(&mut self) {
        self.home.replace(std::mem::take(&mut self.window));
        self.lock.release();
    }
}

/// What a read gives when the raw stream would block: the bytes so far, if there are any.
fn unless_empty(data: Vec<u8>) -> Option<Vec<u8>> {
    Some(data).filter(|data| !data.is_empty())
}

impl<'a> Transfer<'a> {
    /// The caller has acquired the lock.
    pub fn new(lock: &'a StreamLock, home: &'a RefCell<Window>, raw: Raw, capacity: usize) -> Self {
        let window = Window {
            capacity,
            ..home.take()
        };
        Self {
            window,
            raw,
            home,
            lock,
        }
    }

    fn note_raw_advance(&mut self, count: usize) {
        if let Some(position) = &mut self.window.raw_position {
            *position = position.saturating_add(count as i64);
        }
    }

    /// Moves the raw stream to an index of the window.
    fn move_raw_to(&mut self, thread: &mut Thread, index: usize) -> PyResult<()> {
        let distance = index as i64 - self.window.raw_at as i64;
        if distance != 0 {
            self.window.raw_position = Some(self.raw.seek(thread, distance, libc::SEEK_CUR)?);
            self.window.raw_at = index;
        }
        Ok(())
    }

    /// Gives the raw stream the dirty bytes.
    pub fn write_back(&mut self, thread: &mut Thread) -> PyResult<()> {
        let dirty = self.window.dirty.clone();
        if dirty.is_empty() {
            return Ok(());
        }
        self.move_raw_to(thread, dirty.start)?;

        let mut rest = &self.window.bytes[dirty.clone()];
        let flow = self.raw.write(thread, &mut rest, 0);
        self.window.raw_at = dirty.end - rest.len();
        self.window.dirty.start = self.window.raw_at;
        // A file that is open for appending may now be anywhere.
        self.window.raw_position = None;

        if flow? == Flow::Blocked {
            return Err(write_would_block(thread, 0));
        }
        Ok(())
    }

    /// Empties the window, and leaves the raw stream at the program's position.
    pub fn flush(&mut self, thread: &mut Thread) -> PyResult<()> {
        self.write_back(thread)?;
        self.move_raw_to(thread, self.window.cursor)?;
        self.window.clear();
        Ok(())
    }

    /// Reads once, past the window, which must be empty.
    fn read_directly(
        &mut self,
        thread: &mut Thread,
        data: &mut Vec<u8>,
        most: usize,
    ) -> PyResult<Option<usize>> {
        let count = self.raw.read(thread, data, most)?;
        self.note_raw_advance(count.unwrap_or(0));
        Ok(count)
    }

    /// Reads once onto the end of the window, where the raw stream must be.
    fn extend(&mut self, thread: &mut Thread) -> PyResult<Option<usize>> {
        let room = self.window.capacity - self.window.bytes.len();
        let count = self.raw.read(thread, &mut self.window.bytes, room)?;
        self.window.raw_at = self.window.bytes.len();
        self.note_raw_advance(count.unwrap_or(0));
        Ok(count)
    }

    /// Replaces a window that has been read to its end.
    fn refill(&mut self, thread: &mut Thread) -> PyResult<Option<usize>> {
        self.flush(thread)?;
        self.extend(thread)
    }

    /// Reads `count` bytes, unless the stream ends or would block. `None` if it would block at once.
    pub fn read(&mut self, thread: &mut Thread, count: usize) -> PyResult<Option<Vec<u8>>> {
        let mut data = Vec::new();
        data.try_reserve_exact(count)?;
        data.extend_from_slice(self.window.take(count));
        if data.len() < count {
            self.flush(thread)?;
        }

        while data.len() < count {
            let missing = count - data.len();
            let whole_windows = missing - missing % self.window.capacity;
            let progress = if whole_windows > 0 {
                self.read_directly(thread, &mut data, whole_windows)?
            } else {
                let progress = self.extend(thread)?;
                data.extend_from_slice(self.window.take(missing));
                progress
            };
            match progress {
                None if data.is_empty() => return Ok(None),
                None | Some(0) => break,
                Some(_) => {}
            }
        }
        data.shrink_to_fit();
        Ok(Some(data))
    }

    /// Reads to the end of the stream. `None` if it would block at once.
    pub fn read_all(&mut self, thread: &mut Thread) -> PyResult {
        let mut data = self.window.take(usize::MAX).to_vec();
        self.flush(thread)?;
        self.window.raw_position = None;

        let rest = match protocol::find_attr(thread, &self.raw.0, intern!("readall"))? {
            Some(method) => protocol::call(thread, &method, &[])?,
            None => read_until_end(thread, &self.raw.0, &[])?.into(),
        };
        if !rest.is_none() && rest.downcast::<Bytes>().is_none() {
            raise!(TypeError, "readall() should return bytes");
        }
        if data.is_empty() {
            return Ok(rest);
        }
        if let Some(rest) = rest.downcast::<Bytes>() {
            append(&mut data, &rest.0)?;
        }
        Ok(data.into())
    }

    /// Reads what is in the window, or else reads the raw stream once.
    pub fn read_once(&mut self, thread: &mut Thread, most: usize) -> PyResult<Vec<u8>> {
        let mut data = self.window.take(most).to_vec();
        if data.is_empty() {
            self.flush(thread)?;
            self.read_directly(thread, &mut data, most)?;
            data.shrink_to_fit();
        }
        Ok(data)
    }

    /// Reads the bytes for a target with this much room. `None` if it would block at once.
    pub fn read_into(
        &mut self,
        thread: &mut Thread,
        room: usize,
        patience: Patience,
    ) -> PyResult<Option<Vec<u8>>> {
        let mut data = self.window.take(room).to_vec();
        if data.len() < room {
            self.flush(thread)?;
        }

        while data.len() < room {
            let missing = room - data.len();
            let progress = if missing > self.window.capacity {
                self.read_directly(thread, &mut data, missing)?
            } else if patience == Patience::OneRead && !data.is_empty() {
                break;
            } else {
                let progress = self.extend(thread)?;
                append(&mut data, self.window.take(missing))?;
                progress
            };
            match progress {
                None => return Ok(unless_empty(data)),
                Some(0) => break,
                Some(_) if patience == Patience::OneRead => break,
                Some(_) => {}
            }
        }
        Ok(Some(data))
    }

    pub fn read_line(&mut self, thread: &mut Thread, limit: usize) -> PyResult<Vec<u8>> {
        let mut line = Vec::new();
        loop {
            let length = line_length(self.window.unread(), limit - line.len());
            append(&mut line, self.window.take(length.unwrap_or(usize::MAX)))?;
            if length.is_some() || matches!(self.refill(thread)?, None | Some(0)) {
                return Ok(line);
            }
        }
    }

    pub fn peek(&mut self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        if self.window.unread().is_empty() {
            self.refill(thread)?;
        }
        Ok(self.window.unread().to_vec())
    }

    /// Takes all of `data`, or raises a `BlockingIOError` that says how much it took.
    pub fn write(&mut self, thread: &mut Thread, data: &[u8]) -> PyResult<()> {
        let mut rest = data;
        if !self.window.accepts(data.len()) {
            match self.flush(thread) {
                Ok(()) => {
                    self.window.raw_position = None;
                    self.raw
                        .write(thread, &mut rest, self.window.capacity - 1)?;
                }
                Err(error) if error.is(Exc::BlockingIOError) => self.window.compact(),
                Err(error) => return Err(error),
            }
        }

        let (kept, refused) = rest.split_at(rest.len().min(self.window.room()));
        self.window.put(kept);
        if !refused.is_empty() {
            return Err(write_would_block(thread, data.len() - refused.len()));
        }
        Ok(())
    }

    pub fn tell(&mut self, thread: &mut Thread) -> PyResult<i64> {
        let position = self.raw.tell(thread)?;
        self.window.raw_position = Some(position);
        Ok(position.saturating_sub(self.window.raw_lead()).max(0))
    }

    pub fn seek(&mut self, thread: &mut Thread, offset: i64, whence: i32) -> PyResult<i64> {
        if let Some(position) = self.seek_within_window(thread, offset, whence)? {
            return Ok(position);
        }
        self.write_back(thread)?;

        let offset = match whence {
            libc::SEEK_CUR => offset.saturating_sub(self.window.raw_lead()),
            _ => offset,
        };
        let position = self.raw.seek(thread, offset, whence)?;
        self.window.clear();
        self.window.raw_position = Some(position);
        Ok(position)
    }

    /// Only moves the cursor, if the window has bytes to read and the target is among its bytes.
    fn seek_within_window(
        &mut self,
        thread: &mut Thread,
        offset: i64,
        whence: i32,
    ) -> PyResult<Option<i64>> {
        if self.window.unread().is_empty() || !matches!(whence, libc::SEEK_SET | libc::SEEK_CUR) {
            return Ok(None);
        }
        let here = match self.window.raw_position {
            Some(position) => position.saturating_sub(self.window.raw_lead()),
            None => self.tell(thread)?,
        };
        let target = match whence {
            libc::SEEK_CUR => here.saturating_add(offset),
            _ => offset,
        };

        let distance = target.saturating_sub(here) as isize;
        match self.window.cursor.checked_add_signed(distance) {
            Some(cursor) if cursor <= self.window.bytes.len() && target >= 0 => {
                self.window.cursor = cursor;
                Ok(Some(target))
            }
            _ => Ok(None),
        }
    }
}
