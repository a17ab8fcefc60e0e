//! `memoryview`.

mod indexing;
mod methods;
mod window;

use std::cell::Cell;

pub(crate) use window::{Shape, Window};

use super::buffer::own_bytes;
use crate::prelude::*;

pub struct MemoryView {
    /// Empty once it has been released.
    source: Slot,
    /// Keeps the source's length from changing.
    lease: Cell<Option<Lease>>,
    pub(crate) window: Window,
    /// How many of its own methods are running Python code, during which it cannot be released.
    pins: Cell<usize>,
    hash: Cell<Option<i64>>,
}

class!(MemoryView, "memoryview", [source], matches_as: MatchesAs::Sequence,
    natives: &[MemoryView::NATIVES, indexing::Indexing::NATIVES, Subscriptable::NATIVES]);

impl MemoryView {
    /// `inspect.BufferFlags.FULL_RO`.
    const ANY_BUFFER: i32 = 0x11C;

    pub fn of(thread: &mut Thread, object: &Value) -> PyResult<Ref<Self>> {
        if let Some(view) = object.downcast::<Self>() {
            return view.through(view.window.clone());
        }
        let Some(bytes) = own_bytes(thread, object) else {
            return Self::lent_by(thread, object);
        };
        let format = object
            .downcast::<Array>()
            .map_or(Packed::BYTE, |array| array.format);
        let window = Window {
            start: 0,
            stride: format.size as isize,
            shape: Shape::from_buf([format.count(bytes)]),
            format,
            is_read_only: match object.downcast::<Foreign>() {
                Some(foreign) => !foreign.is_writable(),
                None => Storage::of(object).is_none(),
            },
        };
        Ok(Self::over(object.clone(), window))
    }

    fn lent_by(thread: &mut Thread, object: &Value) -> PyResult<Ref<Self>> {
        let flags = [Self::ANY_BUFFER.into()];
        let Some(lent) = protocol::call_special(thread, object, intern!("__buffer__"), &flags)?
        else {
            raise!(
                TypeError,
                "memoryview: a bytes-like object is required, not '{}'",
                object.type_name()
            );
        };
        match lent.downcast::<Self>() {
            Some(view) => view.through(view.window.clone()),
            None => raise!(TypeError, "__buffer__ returned non-memoryview object"),
        }
    }

    #[inline]
    fn over(source: Value, window: Window) -> Ref<Self> {
        Ref::new(Self {
            lease: Cell::new(Lease::new(&source)),
            source: Slot::new(source),
            window,
            pins: Cell::new(0),
            hash: Cell::new(None),
        })
    }

    /// Another view of the same source.
    fn through(&self, window: Window) -> PyResult<Ref<Self>> {
        Ok(Self::over(self.open()?, window))
    }

    pub fn is_released(&self) -> bool {
        self.source.is_empty()
    }

    /// The source.
    #[inline]
    pub(crate) fn open(&self) -> PyResult {
        match self.source.filled() {
            Some(source) => Ok(source),
            None => raise!(
                ValueError,
                "operation forbidden on released memoryview object"
            ),
        }
    }

    #[inline]
    fn open_window(&self) -> PyResult<&Window> {
        self.open()?;
        Ok(&self.window)
    }

    pub fn release(&self, _thread: &mut Thread) {
        self.lease.set(None);
        self.source.clear();
    }

    fn pinned<R>(&self, work: impl FnOnce() -> R) -> R {
        self.pins.update(|count| count + 1);
        let result = work();
        self.pins.update(|count| count - 1);
        result
    }

    /// All of the source's bytes.
    #[expect(
        unsafe_code,
        reason = "the borrow is of the source, which only a slot holds"
    )]
    #[inline]
    fn backing<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a [u8]> {
        let source = self.open()?;
        let bytes = own_bytes(thread, &source).unwrap_or_default();
        // SAFETY: the view keeps its source until it is released, which needs the thread exclusively.
        Ok(unsafe { &*std::ptr::from_ref(bytes) })
    }

    /// Its bytes and their format, if it is open, and has one dimension and no gaps.
    #[inline]
    pub(super) fn flat_items<'a>(&'a self, thread: &'a Thread) -> Option<(&'a [u8], Packed)> {
        if self.window.shape.len() != 1 || self.is_released() {
            return None;
        }
        let bytes = &self.backing(thread).ok()?[self.window.span()?];
        Some((bytes, self.window.format))
    }

    /// The bytes that it shows, in order.
    pub(super) fn contents<'a>(&'a self, thread: &'a Thread) -> PyResult<Data<'a>> {
        let bytes = self.backing(thread)?;
        Ok(match self.window.span() {
            Some(span) => bytes[span].into(),
            None => self.window.gather(bytes).into(),
        })
    }
}
