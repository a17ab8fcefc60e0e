//! The bytes of a `bytearray` or an `array`.
//!
//! ```text
//! vector  [skipped……][the bytes……………][spare]
//! ```
//!
//! Deleting from the front only moves the start. The gap is closed once it is larger than what is left.

#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::ops::Range as Span;
use std::rc::Rc;

use super::Extent;
use super::copying::copy_over;
use super::items::{scatter, span_of};
use crate::prelude::*;

/// Bytes that can change. While there is a [`Lease`] of them, their number cannot.
#[derive(Default)]
pub struct Storage {
    pub(super) contents: Guarded<Contents>,
    /// Each lease has a count of this.
    leases: OnceCell<Rc<()>>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub vector: Vec<u8>,
    pub skipped: usize,
}

/// It does not keep the storage alive, so the two may die in either order.
pub struct Lease(#[expect(dead_code, reason = "it is only counted")] Rc<()>);

impl Lease {
    /// `None` if the object's bytes cannot change anyway.
    #[inline]
    pub fn new(source: &Value) -> Option<Self> {
        let leases = Storage::of(source)?.leases.get_or_init(Rc::default);
        Some(Self(leases.clone()))
    }
}

impl Contents {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        &self.vector[self.skipped..]
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.vector[self.skipped..]
    }

    fn close_gap(&mut self) {
        self.vector.drain(..std::mem::take(&mut self.skipped));
    }

    /// Puts any number of bytes in place of a span.
    fn replace(&mut self, span: Span<usize>, new: &[u8]) -> PyResult<()> {
        let old_length = self.bytes().len();
        let end = span.start + new.len();
        if new.len() >= span.len() {
            let growth = new.len() - span.len();
            self.vector.try_reserve(growth)?;
            self.vector.extend_from_slice(&new[span.len()..]);
            if span.end < old_length {
                self.bytes_mut().copy_within(span.end..old_length, end);
            }
        } else if span.start == 0 {
            self.skipped += span.len() - new.len();
            self.give_back_room();
        } else {
            self.bytes_mut().copy_within(span.end.., end);
            self.vector.truncate(self.vector.len() - (span.end - end));
            self.give_back_room();
        }
        self.bytes_mut()[span.start..end].copy_from_slice(new);
        Ok(())
    }

    fn give_back_room(&mut self) {
        /// A vector up to this size is kept for the next bytes.
        const SMALL: usize = 1 << 16;

        let length = self.bytes().len();
        if self.skipped > length {
            self.close_gap();
        }
        if self.vector.capacity() > SMALL.max(8 * length) {
            self.vector.shrink_to(SMALL.max(2 * length));
        }
    }

    fn remove_items(&mut self, range: &Range, size: usize) {
        let first = range.at(0).min(range.at(range.length() - 1)) as usize;
        let stride = range.step.unsigned_abs() as usize;
        let bytes = self.bytes_mut();
        let mut kept = first * size;
        for number in 0..range.length() {
            let removed = first + number * stride;
            let is_last = number + 1 == range.length();
            let end = if is_last {
                bytes.len()
            } else {
                (removed + stride) * size
            };
            let stretch = (removed + 1) * size..end;
            bytes.copy_within(stretch.clone(), kept);
            kept += stretch.len();
        }
        self.vector.truncate(self.skipped + kept);
    }
}

impl Storage {
    #[inline]
    pub fn new(vector: Vec<u8>) -> Self {
        Self {
            contents: Guarded::new(Contents { vector, skipped: 0 }),
            leases: OnceCell::new(),
        }
    }

    #[inline]
    pub fn of(value: &Value) -> Option<&Self> {
        match value.downcast::<ByteArray>() {
            Some(array) => Some(&array.0),
            None => Some(&value.downcast::<Array>()?.storage),
        }
    }

    #[inline]
    pub fn get<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        self.contents.get(thread).bytes()
    }

    #[inline]
    pub fn get_mut<'a>(&'a self, thread: &'a mut Thread) -> &'a mut [u8] {
        self.contents.get_mut(thread).bytes_mut()
    }

    #[inline]
    pub fn is_leased(&self) -> bool {
        self.leases
            .get()
            .is_some_and(|leases| Rc::strong_count(leases) > 1)
    }

    #[inline]
    pub fn check_resizable(&self) -> PyResult<()> {
        if self.is_leased() {
            raise!(
                BufferError,
                "Existing exports of data: object cannot be re-sized"
            );
        }
        Ok(())
    }

    /// All of the bytes as a vector. After a deletion from the front, that takes moving them.
    #[inline]
    pub fn resizable<'a>(&'a self, thread: &'a mut Thread) -> PyResult<&'a mut Vec<u8>> {
        self.check_resizable()?;
        let contents = self.contents.get_mut(thread);
        if contents.skipped > 0 {
            contents.close_gap();
        }
        Ok(&mut contents.vector)
    }

    #[inline]
    pub(crate) fn append(&self, thread: &mut Thread, more: &[u8]) -> PyResult<()> {
        self.check_resizable()?;
        let vector = &mut self.contents.get_mut(thread).vector;
        vector.try_reserve(more.len())?;
        vector.extend_from_slice(more);
        Ok(())
    }

    #[inline]
    pub(crate) fn remove(&self, thread: &mut Thread, span: Span<usize>) -> PyResult<()> {
        self.check_resizable()?;
        let contents = self.contents.get_mut(thread);
        if span.start > 0 && span.end == contents.bytes().len() {
            contents.vector.truncate(contents.skipped + span.start);
            return Ok(());
        }
        contents.replace(span, &[])
    }

    /// Replaces the items that `bounds` selects, each `size` bytes long. No items deletes them.
    pub(crate) fn splice(
        &self,
        thread: &mut Thread,
        bounds: Bounds,
        size: usize,
        new: &[u8],
        kind: &str,
    ) -> PyResult<()> {
        self.splice_contents(self.contents.get_mut(thread), bounds, size, new, kind)
    }

    /// As [`Self::splice`], with the bytes of any object, even this one.
    pub(crate) fn splice_from(
        &self,
        thread: &mut Thread,
        bounds: Bounds,
        size: usize,
        source: &Extent,
        kind: &str,
    ) -> PyResult<()> {
        if source.is_in(self) {
            let copy = copy_bytes(source.bytes(thread))?;
            return self.splice(thread, bounds, size, &copy, kind);
        }
        self.set_aside(thread, |thread, contents| {
            self.splice_contents(contents, bounds, size, source.bytes(thread), kind)
        })
    }

    /// Overwrites as many bytes as the source has, which may be among these.
    pub(crate) fn overwrite(&self, thread: &mut Thread, start: usize, source: &Extent) {
        if source.is_in(self) {
            return self.get_mut(thread).copy_within(source.span.clone(), start);
        }
        self.set_aside(thread, |thread, contents| {
            let new = source.bytes(thread);
            copy_over(&mut contents.bytes_mut()[start..][..new.len()], new);
        });
    }

    /// Takes the contents out for a moment, so that they can change while another object's are read.
    #[inline]
    fn set_aside<R>(
        &self,
        thread: &mut Thread,
        change: impl FnOnce(&Thread, &mut Contents) -> R,
    ) -> R {
        let mut contents = std::mem::take(self.contents.get_mut(thread));
        let result = change(thread, &mut contents);
        *self.contents.get_mut(thread) = contents;
        result
    }

    fn splice_contents(
        &self,
        contents: &mut Contents,
        bounds: Bounds,
        size: usize,
        new: &[u8],
        kind: &str,
    ) -> PyResult<()> {
        let range = bounds.within(contents.bytes().len() >> size.ilog2());
        let count = range.length();
        let new_count = new.len() >> size.ilog2();
        if range.step == 1 && count == new_count {
            copy_over(&mut contents.bytes_mut()[span_of(&range, size)], new);
        } else if count == new_count {
            scatter(contents.bytes_mut(), range, size, new);
        } else if range.step == 1 {
            self.check_resizable()?;
            contents.replace(span_of(&range, size), new)?;
        } else if new.is_empty() {
            self.check_resizable()?;
            contents.remove_items(&range, size);
        } else {
            raise!(
                ValueError,
                "attempt to assign {kind} of size {new_count} to extended slice of size {count}"
            );
        }
        Ok(())
    }
}
