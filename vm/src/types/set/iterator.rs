//! Iterating over a set.

use std::cell::Cell;

use crate::prelude::*;

pub(crate) struct SetIterator {
    /// Empty once it is exhausted.
    set: Slot,
    position: Cell<usize>,
    /// The length that the set must keep.
    length: Cell<usize>,
    remaining: Cell<usize>,
}

iterator!(SetIterator, "set_iterator", [set], natives: &[SetIterator::NATIVES],
    step_effects: Effects::ChangesReceiver);

/// No set has this length, so an iterator that has failed fails again.
const BROKEN: usize = usize::MAX;

impl SetIterator {
    pub fn over(set: Value, length: usize) -> Ref<Self> {
        Ref::new(Self {
            set: Slot::new(set),
            position: Cell::new(0),
            length: Cell::new(length),
            remaining: Cell::new(length),
        })
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let set = self.set.get();
        let Some(set) = set.as_set() else {
            return Ok(None);
        };
        if set.length(thread) != self.length.get() {
            self.length.set(BROKEN);
            raise!(RuntimeError, "Set changed size during iteration");
        }
        let mut position = self.position.get();
        let key = set.next_key(thread, &mut position);
        if key.is_none() {
            self.set.clear();
        }
        self.position.set(position);
        self.remaining
            .update(|remaining| remaining.saturating_sub(1));
        Ok(key)
    }
}

#[natives]
impl SetIterator {
    fn __length_hint__(&self, thread: &Thread) -> usize {
        match self.set.get().as_set() {
            Some(set) if set.length(thread) == self.length.get() => self.remaining.get(),
            _ => 0,
        }
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        let copy = Self::over(self.set.get(), self.length.get());
        copy.position.set(self.position.get());
        let rest = protocol::collect(thread, copy.as_value())?;
        Ok((builtin(thread, "iter"), (rest,)).into())
    }
}
