//! The iterators that walk a sequence by position: over any object, backward, and over a string.

use std::cell::Cell;

use super::Position;
use crate::prelude::*;

/// Iterates by `__getitem__`, in either direction.
#[repr(C)]
pub struct Indexer {
    /// Empty once it is exhausted.
    pub sequence: Slot,
    pub index: Cell<i64>,
    pub step: i64,
}

iterator!(Indexer, "iterator", [sequence], natives: &[Position::NATIVES]);

impl Indexer {
    /// An iterator over the sequence.
    pub fn over(sequence: Value) -> Value {
        Ref::new(Self::forward(sequence)).into()
    }

    pub fn forward(sequence: Value) -> Self {
        Self {
            sequence: Slot::new(sequence),
            index: Cell::new(0),
            step: 1,
        }
    }

    fn backward(sequence: Value, length: usize) -> Self {
        Self {
            sequence: Slot::new(sequence),
            index: Cell::new(length as i64 - 1),
            step: -1,
        }
    }

    /// The state of an `iterator` or of a `reversed`.
    pub fn of(iterator: &Value) -> Option<&Self> {
        match iterator.downcast::<Self>() {
            Some(forward) => Some(forward),
            None => Some(&iterator.downcast::<Reversed>()?.0),
        }
    }

    /// As [`Self::of`], for any iterator that keeps one.
    pub(super) fn inside(iterator: &Value) -> Option<&Self> {
        Self::of(iterator).or_else(|| Some(&iterator.downcast::<ReversedStorage>()?.0))
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.step_by(thread, |thread, sequence, index| {
            if let Some(items) = protocol::plain_items(thread, sequence) {
                return Ok(items.get(index as usize).cloned());
            }
            if let Some(text) = sequence.exact::<Str>() {
                let is_inside = (index as usize) < text.length();
                return Ok(is_inside.then(|| text.char_at(index as usize).into()));
            }
            if let Some((bytes, format)) = packed_items(thread, sequence) {
                return format.item(bytes, index as usize);
            }
            let item = protocol::get_item(thread, sequence, &index.into());
            protocol::unless_stopped(item.catch(Exc::IndexError))
        })
    }

    #[inline(always)]
    fn step_by(
        &self,
        thread: &mut Thread,
        item_at: impl FnOnce(&mut Thread, &Value, i64) -> PyResult<Option<Value>>,
    ) -> PyResult<Option<Value>> {
        let index = self.index.get();
        let Some(after) = index.checked_add(self.step) else {
            raise!(OverflowError, "iter index too large")
        };
        let Some(sequence) = self.sequence.filled().filter(|_| index >= 0) else {
            self.sequence.clear();
            return Ok(None);
        };
        let item = item_at(thread, &sequence, index)?;
        match item {
            Some(_) => self.index.set(after),
            None => self.sequence.clear(),
        }
        Ok(item)
    }
}

#[repr(transparent)]
pub struct Reversed(Indexer);

iterator!(Reversed, "reversed", [0], natives: &[Reversed::NATIVES, Position::NATIVES], subclassable: true);

#[natives]
impl Reversed {
    /// Iterate over a sequence from its end.
    #[leaf]
    fn __new__(thread: &mut Thread, class: Subclass<Self>, sequence: &Value) -> PyResult {
        match sequence.class().lookup(thread, intern!("__reversed__")) {
            Some(method) if !method.is_none() => protocol::call_found(
                thread,
                intern!("__reversed__"),
                method,
                sequence,
                Args::new(&[]),
            ),
            None if sequence.class().defines(thread, intern!("__getitem__")) => {
                let length = protocol::length(thread, sequence)?;
                let indexer = Indexer::backward(sequence.clone(), length);
                Ok(class.make(Self(indexer)).into())
            }
            _ => {
                let class = sequence.type_name();
                raise!(TypeError, "'{class}' object is not reversible")
            }
        }
    }
}

impl Reversed {
    pub(crate) fn over_list(thread: &Thread, list: &Obj<List>) -> Value {
        let indexer = Indexer::backward(list.into(), list.items(thread).len());
        if list.view().is_exactly::<List>() {
            Ref::new(Self(indexer)).into()
        } else {
            Ref::new(ReversedStorage(indexer)).into()
        }
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.0.step(thread)
    }
}

/// Goes backward over an instance of a subclass of `list`, without asking its `__getitem__`.
struct ReversedStorage(Indexer);

iterator!(ReversedStorage, "list_reverseiterator", [0], natives: &[Position::NATIVES]);

impl ReversedStorage {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.0.step_by(thread, |thread, list, index| {
            let items = protocol::items(thread, list).unwrap_or_default();
            Ok(items.get(index as usize).cloned())
        })
    }
}

#[repr(C)]
pub struct Characters {
    /// See [`super::let_go`].
    pub text: Guarded<Ref<Str>>,
    /// In bytes.
    pub offset: Cell<usize>,
}

iterator!(Characters, "str_ascii_iterator", [text], natives: &[Position::NATIVES]);

impl Characters {
    pub(super) fn over(text: Ref<Str>) -> Ref<Self> {
        let offset = Cell::new(0);
        let text = Guarded::new(text);
        Ref::new(Self { text, offset })
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let rest = self.text.get(thread).as_bytes().get(self.offset.get()..);
        let Some((next, size)) = rest.and_then(CodePoint::first_in) else {
            self.offset.set(super::EXHAUSTED as usize);
            super::let_go(thread, &self.text, || intern!("").to_ref());
            return Ok(None);
        };
        self.offset.update(|offset| offset + size);
        Ok(Some(Str::of_char(next)))
    }
}
