//! The part of a stream that is in memory.
//!
//! ```text
//!            dirty
//!          ┌───────┐
//! bytes [············unread·····]   room   ] capacity
//!                   ↑ cursor    ↑ raw_at
//! ```
//!
//! One window serves reading and writing, so a program can seek, read and overwrite within it
//! without a system call.

use std::ops::Range;

#[derive(Default)]
pub struct Window {
    /// A stretch of the stream, as the program sees it.
    pub bytes: Vec<u8>,
    /// The most that `bytes` may hold. It is zero if the stream is closed or locked.
    pub capacity: usize,
    /// The program's position.
    pub cursor: usize,
    /// The bytes that the raw stream has yet to be given.
    pub dirty: Range<usize>,
    /// The raw stream's position, counted from the start of `bytes`.
    pub raw_at: usize,
    /// The raw stream's position, counted from its own start, if that is known.
    pub raw_position: Option<i64>,
}

impl Window {
    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.cursor..]
    }

    /// Reads up to `most` of the unread bytes.
    #[inline]
    pub fn take(&mut self, most: usize) -> &[u8] {
        let start = self.cursor;
        self.cursor += most.min(self.unread().len());
        &self.bytes[start..self.cursor]
    }

    #[inline]
    pub fn room(&self) -> usize {
        self.capacity - self.cursor
    }

    /// Whether writing this many bytes needs no call of the raw stream.
    #[inline]
    pub fn accepts(&self, count: usize) -> bool {
        count <= self.room() && count < self.capacity
    }

    /// Writes at the cursor. There must be room.
    #[inline]
    pub fn put(&mut self, data: &[u8]) {
        let start = self.cursor;
        let end = start + data.len();
        if let Some(old) = self.bytes.get_mut(start..end) {
            old.copy_from_slice(data);
        } else {
            self.bytes.truncate(start);
            self.bytes.extend_from_slice(data);
        }
        self.cursor = end;

        if self.dirty.is_empty() {
            self.dirty = start..end;
        } else {
            self.dirty = self.dirty.start.min(start)..self.dirty.end.max(end);
        }
    }

    /// How far the raw stream is past the program's position.
    pub fn raw_lead(&self) -> i64 {
        self.raw_at as i64 - self.cursor as i64
    }

    /// Makes room by forgetting what the raw stream, the cursor and the dirty bytes have all passed.
    pub fn compact(&mut self) {
        let passed = self.dirty.start.min(self.cursor).min(self.raw_at);
        self.bytes.drain(..passed);
        self.cursor -= passed;
        self.raw_at -= passed;
        self.dirty = self.dirty.start - passed..self.dirty.end - passed;
    }

    /// Starts afresh at the raw stream's position.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.cursor = 0;
        self.raw_at = 0;
        self.dirty = 0..0;
    }
}
