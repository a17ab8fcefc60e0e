//! The bytes of a `bytearray` or an `array`.

#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::rc::Rc;

use crate::prelude::*;

/// Bytes that can change. While there is a [`Lease`] of them, their number cannot.
#[derive(Default)]
pub struct Storage {
    pub(super) bytes: Guarded<Vec<u8>>,
    /// Each lease has a count of this.
    leases: OnceCell<Rc<()>>,
}

/// It does not keep the storage alive, so the two may die in either order.
pub struct Lease(#[expect(dead_code, reason = "it is only counted")] Rc<()>);

impl Lease {
    /// `None` if the object's bytes cannot change anyway.
    pub fn new(source: &Value) -> Option<Self> {
        let leases = Storage::of(source)?.leases.get_or_init(Rc::default);
        Some(Self(leases.clone()))
    }
}

impl Storage {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            bytes: Guarded::new(bytes),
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
        self.bytes.get(thread)
    }

    #[inline]
    pub fn get_mut<'a>(&'a self, thread: &'a mut Thread) -> &'a mut [u8] {
        self.bytes.get_mut(thread)
    }

    #[inline]
    pub fn is_leased(&self) -> bool {
        self.leases
            .get()
            .is_some_and(|leases| Rc::strong_count(leases) > 1)
    }

    #[inline]
    pub fn resizable<'a>(&'a self, thread: &'a mut Thread) -> PyResult<&'a mut Vec<u8>> {
        if self.is_leased() {
            raise!(
                BufferError,
                "Existing exports of data: object cannot be re-sized"
            );
        }
        Ok(self.bytes.get_mut(thread))
    }

    #[inline]
    pub(crate) fn append(&self, thread: &mut Thread, more: &[u8]) -> PyResult<()> {
        let bytes = self.resizable(thread)?;
        bytes.try_reserve(more.len())?;
        bytes.extend_from_slice(more);
        Ok(())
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
        let range = bounds.within(self.get(thread).len() / size);
        let new_count = new.len() / size;
        if range.step == 1 && range.length() == new_count {
            self.get_mut(thread)[span_of(&range, size)].copy_from_slice(new);
        } else if range.length() == new_count {
            let bytes = self.get_mut(thread);
            for (index, item) in range.indices().zip(new.chunks(size)) {
                bytes[index * size..][..size].copy_from_slice(item);
            }
        } else if range.step == 1 {
            let bytes = self.resizable(thread)?;
            bytes.try_reserve(new.len())?;
            bytes.splice(span_of(&range, size), new.iter().copied());
        } else if new.is_empty() {
            remove_items(self.resizable(thread)?, &range, size);
        } else {
            let count = range.length();
            raise!(
                ValueError,
                "attempt to assign {kind} of size {new_count} to extended slice of size {count}"
            );
        }
        Ok(())
    }
}

/// The bytes of the items in a range whose step is one.
fn span_of(range: &Range, size: usize) -> std::ops::Range<usize> {
    let start = range.start as usize * size;
    start..start + range.length() * size
}

fn remove_items(bytes: &mut Vec<u8>, range: &Range, size: usize) {
    let mut is_kept = vec![true; bytes.len() / size];
    for index in range.indices() {
        is_kept[index] = false;
    }
    let mut position = 0;
    bytes.retain(|_| {
        position += 1;
        is_kept[(position - 1) / size]
    });
}

/// The items that `bounds` selects, each `size` bytes long.
pub(crate) fn select_items(bytes: &[u8], bounds: Bounds, size: usize) -> Vec<u8> {
    let range = bounds.within(bytes.len() / size);
    if range.step == 1 {
        return bytes[span_of(&range, size)].into();
    }
    let items = range.indices().map(|index| &bytes[index * size..][..size]);
    items.flatten().copied().collect()
}
