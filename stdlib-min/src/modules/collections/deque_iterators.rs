//! Loops over a deque. Any change to its order is an error, so a count of the items left is all the state.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::deque::{Deque, MUTATED};

struct Progress {
    remaining: Cell<usize>,
    /// The deque's, when the loop began.
    version: usize,
}

impl Progress {
    fn new(thread: &Thread, deque: &Deque, skipped: usize) -> Self {
        Self {
            remaining: Cell::new(deque.items(thread).len().saturating_sub(skipped)),
            version: deque.version(),
        }
    }

    /// Counts off an item, and gives how many there were with it.
    #[inline]
    fn advance(&self, thread: &mut Thread, deque: &Deque) -> PyResult<Option<usize>> {
        if deque.version() != self.version {
            thread.leave_leaf()?;
            self.remaining.set(0);
            raise!(RuntimeError, "{MUTATED}");
        }

        let remaining = self.remaining.get();
        if remaining == 0 {
            return Ok(None);
        }
        self.remaining.set(remaining - 1);
        Ok(Some(remaining))
    }

    /// The arguments that make an iterator which has come as far.
    fn arguments(&self, thread: &Thread, deque: &Ref<Deque>) -> Value {
        let length = deque.items(thread).len();
        (deque.clone(), length.saturating_sub(self.remaining.get())).into()
    }
}

fn count_of(skipped: Option<i64>) -> usize {
    skipped.unwrap_or(0).max(0) as usize
}

pub struct Forward {
    deque: Ref<Deque>,
    progress: Progress,
}

iterator!(Forward, "collections._deque_iterator", [deque], natives: &[Forward::NATIVES], step_effects: Effects::ChangesReceiver);

impl Forward {
    pub fn over(thread: &Thread, deque: &Obj<Deque>, skipped: usize) -> Ref<Self> {
        Ref::new(Self {
            deque: deque.to_ref(),
            progress: Progress::new(thread, deque, skipped),
        })
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let remaining = self.progress.advance(thread, &self.deque)?;
        let items = self.deque.items(thread);
        Ok(remaining.map(|remaining| items[items.len() - remaining].clone()))
    }
}

#[natives]
impl Forward {
    /// Loop over a deque after skipping some items, from its left end unless told otherwise.
    fn __new__(
        thread: &Thread,
        _class: &Value,
        deque: &Obj<Deque>,
        skipped: Option<i64>,
        is_reversed: Option<bool>,
    ) -> Value {
        if is_reversed == Some(true) {
            Backward::over(thread, deque, count_of(skipped)).into()
        } else {
            Self::over(thread, deque, count_of(skipped)).into()
        }
    }

    /// Return how many items are left.
    fn __length_hint__(&self) -> usize {
        self.progress.remaining.get()
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self, thread: &Thread) -> Value {
        (Self::class(), self.progress.arguments(thread, &self.deque)).into()
    }
}

pub struct Backward {
    deque: Ref<Deque>,
    progress: Progress,
}

iterator!(Backward, "collections._deque_reverse_iterator", [deque], natives: &[Backward::NATIVES], step_effects: Effects::ChangesReceiver);

impl Backward {
    pub fn over(thread: &Thread, deque: &Obj<Deque>, skipped: usize) -> Ref<Self> {
        Ref::new(Self {
            deque: deque.to_ref(),
            progress: Progress::new(thread, deque, skipped),
        })
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        // In this direction, CPython lets the deque change during the last turn of a loop.
        if self.progress.remaining.get() == 0 {
            return Ok(None);
        }
        let remaining = self.progress.advance(thread, &self.deque)?;
        Ok(remaining.map(|remaining| self.deque.items(thread)[remaining - 1].clone()))
    }
}

#[natives]
impl Backward {
    /// Loop over a deque from its right end, after skipping some items.
    fn __new__(
        thread: &Thread,
        _class: &Value,
        deque: &Obj<Deque>,
        skipped: Option<i64>,
    ) -> Ref<Self> {
        Self::over(thread, deque, count_of(skipped))
    }

    /// Return how many items are left.
    fn __length_hint__(&self) -> usize {
        self.progress.remaining.get()
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self, thread: &Thread) -> Value {
        (Self::class(), self.progress.arguments(thread, &self.deque)).into()
    }
}
