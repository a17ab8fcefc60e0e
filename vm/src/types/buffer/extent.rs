//! Naming an object's bytes without borrowing them, so that they can be copied straight into another's.

#![forbid(unsafe_code)]

use std::ops::Range;

use super::own_bytes;
use crate::prelude::*;

/// Bytes that lie together in the object that owns them. It is good until that is resized.
pub struct Extent {
    owner: Value,
    pub span: Range<usize>,
}

impl Extent {
    /// All the bytes of a bytes-like object. Those of a view with gaps are gathered first, and foreign
    /// ones are copied, since they may be another object's too.
    #[inline]
    pub fn of(thread: &Thread, value: &Value) -> PyResult<Self> {
        if let Some(bytes) = own_bytes(thread, value) {
            let span = 0..bytes.len();
            let owner = value.clone();
            return Ok(Self { owner, span });
        }
        if let Some(view) = value.downcast::<MemoryView>()
            && let Some(span) = view.window.span()
            && let owner = view.open()?
            && !owner.is_a::<Foreign>()
        {
            return Ok(Self { owner, span });
        }
        let gathered = copy_bytes(&as_bytes(thread, value)?)?;
        let span = 0..gathered.len();
        let owner = gathered.into();
        Ok(Self { owner, span })
    }

    #[inline]
    pub fn bytes<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        &own_bytes(thread, &self.owner).unwrap_or_default()[self.span.clone()]
    }

    /// Copies the bytes to the start of a bytes-like object that can be written to, and has room for them.
    pub fn copy_into(&self, thread: &mut Thread, target: &Value) -> PyResult<()> {
        with_writable(thread, target, |_| ())?;
        let place = Self::of(thread, target)?;
        if let Some(storage) = Storage::of(&place.owner) {
            storage.overwrite(thread, place.span.start, self);
            return Ok(());
        }
        let new = copy_bytes(self.bytes(thread))?;
        with_writable(thread, target, |bytes| {
            bytes[..new.len()].copy_from_slice(&new);
        })
    }

    #[inline]
    pub(super) fn is_in(&self, storage: &Storage) -> bool {
        Storage::of(&self.owner).is_some_and(|own| std::ptr::eq(own, storage))
    }
}
