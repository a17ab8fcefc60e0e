//! `enumerate`.

use std::cell::Cell;

use crate::prelude::*;

#[repr(C)]
pub struct Enumerate {
    pub iterator: Value,
    /// The largest word overflows at once, which keeps compiled code from using it.
    pub count: Cell<i64>,
    /// The count, once that has outgrown a word.
    pub long_count: Slot,
}

iterator!(Enumerate, "enumerate", [iterator, long_count], subclassable: true,
    natives: &[Enumerate::NATIVES, Subscriptable::NATIVES]);

#[natives]
impl Enumerate {
    /// Iterate over pairs of a count and an item.
    #[leaf]
    #[named]
    #[defaults = "start=0"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        start: Option<IBig>,
    ) -> PyResult<Ref<Self>> {
        let start = start.unwrap_or_default();
        let (count, long_count) = match i64::try_from(&start) {
            Ok(count) => (count, Slot::default()),
            Err(_) => (i64::MAX, Slot::new(start)),
        };
        Ok(class.make(Self {
            iterator: protocol::iter(thread, iterable)?,
            count: Cell::new(count),
            long_count,
        }))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        let args = (this.iterator.clone(), this.next_count());
        (this.own_class(), args).into()
    }
}

impl Enumerate {
    #[inline(always)]
    fn next_count(&self) -> Value {
        self.long_count.filled().unwrap_or(self.count.get().into())
    }

    #[inline(always)]
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(item) = protocol::next(thread, &self.iterator)? else {
            return Ok(None);
        };
        let count = self.next_count();
        match self.count.get().checked_add(1) {
            Some(after) => self.count.set(after),
            None => {
                let after = protocol::number::to_integer(thread, &count)? + IBig::ONE;
                self.long_count.set(after.into());
            }
        }
        Ok(Some((count, item).into()))
    }
}
