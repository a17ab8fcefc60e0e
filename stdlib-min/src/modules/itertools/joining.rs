//! The iterators that draw on several others.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::{Next, next_or_close};
use crate::support::interrupts;

pub struct Chain {
    /// An iterator of iterables. Empty once it has ended or failed.
    outer: Slot,
    /// An iterator over the present one, or empty.
    inner: Slot,
}

iterator!(Chain, "itertools.chain", [outer, inner], natives: &[Chain::NATIVES, Subscriptable::NATIVES], subclassable: true);

impl Chain {
    fn over(thread: &mut Thread, iterables: &Value) -> PyResult<Self> {
        Ok(Self {
            outer: Slot::new(protocol::iter(thread, iterables)?),
            inner: Slot::default(),
        })
    }

    #[inline(always)]
    fn step(&self, thread: &mut Thread) -> Next {
        while !self.outer.is_empty() {
            let mut inner = self.inner.get();
            if inner.is_empty() {
                let Some(opened) = self.open_next(thread)? else {
                    break;
                };
                self.inner.set(opened.clone());
                inner = opened;
            }

            if let Some(item) = protocol::next(thread, &inner)? {
                return Ok(Some(item));
            }
            self.inner.set(Value::EMPTY);
        }
        Ok(None)
    }

    /// An iterator over the next iterable.
    fn open_next(&self, thread: &mut Thread) -> Next {
        thread.leave_leaf()?;
        interrupts::allow(thread)?;
        let Some(iterable) = next_or_close(thread, &self.outer)? else {
            return Ok(None);
        };

        let opened = protocol::iter(thread, &iterable);
        if opened.is_err() {
            self.outer.set(Value::EMPTY);
        }
        protocol::unless_stopped(opened.map(Some))
    }
}

#[natives]
impl Chain {
    /// Give the items of each iterable in turn.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterables: &[Value],
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        let iterables = Tuple::new(iterables.iter().cloned());
        Ok(class.make(Self::over(thread, iterables.as_value())?))
    }

    /// Chain the iterables that another iterable gives.
    #[classmethod]
    fn from_iterable(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self::over(thread, iterable)?))
    }
}

pub struct ZipLongest {
    /// Those that have ended are empty.
    sources: Vec<Slot>,
    /// How many have not, or zero after a failure.
    active: Cell<usize>,
    fill: Value,
}

iterator!(ZipLongest, "itertools.zip_longest", [sources, fill], natives: &[ZipLongest::NATIVES], subclassable: true);

impl ZipLongest {
    fn step(&self, thread: &mut Thread) -> Next {
        if self.active.get() == 0 {
            return Ok(None);
        }
        thread.leave_leaf()?;

        let row = self.next_row(thread);
        if !matches!(row, Ok(Some(_))) {
            self.active.set(0);
        }
        row
    }

    fn next_row(&self, thread: &mut Thread) -> Next {
        let mut row = smallvec::SmallVec::<[Value; 4]>::new();
        for source in &self.sources {
            if let Some(iterator) = source.get().filled() {
                if let Some(item) = protocol::next(thread, &iterator)? {
                    row.push(item);
                    continue;
                }

                source.set(Value::EMPTY);
                self.active.update(|count| count.saturating_sub(1));
                if self.active.get() == 0 {
                    return Ok(None);
                }
            }
            row.push(self.fill.clone());
        }
        Ok(Some(Tuple::new(row.iter_mut().map(std::mem::take)).into()))
    }
}

#[natives]
impl ZipLongest {
    /// Zip the iterables until the longest ends, with fillvalue for what the others lack.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterables: &[Value],
        #[keyword] fillvalue: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let mut sources = Vec::with_capacity(iterables.len());
        for iterable in iterables {
            sources.push(Slot::new(protocol::iter(thread, iterable)?));
        }
        Ok(class.make(Self {
            sources,
            active: Cell::new(iterables.len()),
            fill: fillvalue.cloned().into(),
        }))
    }
}
