//! The iterators that give another's items in groups.

use std::cell::Cell;

use minipy_vm::heap::pool;
use minipy_vm::prelude::*;

use super::{Next, call_on, calling_back, next_or_close};
use crate::support::interrupts;

pub struct Pairwise {
    source: Slot,
    previous: Slot,
}

iterator!(Pairwise, "itertools.pairwise", [source, previous], natives: &[Pairwise::NATIVES], subclassable: true);

impl Pairwise {
    fn step(&self, thread: &mut Thread) -> Next {
        thread.leave_leaf()?;
        let pair = self.next_pair(thread);
        if !matches!(pair, Ok(Some(_))) {
            self.previous.set(Value::EMPTY);
        }
        pair
    }

    fn next_pair(&self, thread: &mut Thread) -> Next {
        let mut first = self.previous.get();
        if first.is_empty() {
            let Some(item) = next_or_close(thread, &self.source)? else {
                return Ok(None);
            };
            self.previous.set(item.clone());
            first = item;
        }

        let Some(second) = next_or_close(thread, &self.source)? else {
            return Ok(None);
        };
        self.previous.set(second.clone());
        Ok(Some((first, second).into()))
    }
}

#[natives]
impl Pairwise {
    /// Give each item paired with the next.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self {
            source: Slot::new(protocol::iter(thread, iterable)?),
            previous: Slot::default(),
        }))
    }
}

pub struct Batched {
    source: Slot,
    size: usize,
    is_strict: bool,
}

iterator!(Batched, "itertools.batched", [source], natives: &[Batched::NATIVES], subclassable: true);

impl Batched {
    fn step(&self, thread: &mut Thread) -> Next {
        let Some(source) = self.source.get().filled() else {
            return Ok(None);
        };
        thread.leave_leaf()?;

        let batch = self.next_batch(thread, &source);
        if !matches!(batch, Ok(Some(_))) {
            self.source.set(Value::EMPTY);
        }
        batch
    }

    fn next_batch(&self, thread: &mut Thread, source: &Value) -> Next {
        let mut batch = pool::vector(self.size.min(32));
        while batch.len() < self.size
            && let Some(item) = protocol::next(thread, source)?
        {
            batch.try_reserve(1)?;
            batch.push(item);
            interrupts::allow(thread)?;
        }

        if batch.is_empty() {
            return Ok(None);
        }
        if self.is_strict && batch.len() < self.size {
            raise!(ValueError, "batched(): incomplete batch");
        }
        Ok(Some(Tuple::new(batch).into()))
    }
}

#[natives]
impl Batched {
    /// Give tuples of n items. The last may be shorter, unless strict is true.
    #[defaults = "strict=False"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] iterable: &Value,
        #[named] n: i64,
        #[keyword] strict: Option<bool>,
    ) -> PyResult<Ref<Self>> {
        if n < 1 {
            raise!(ValueError, "n must be at least one");
        }
        Ok(class.make(Self {
            source: Slot::new(protocol::iter(thread, iterable)?),
            size: n as usize,
            is_strict: strict.unwrap_or(false),
        }))
    }
}

/// What a `groupby` shares with its groups.
struct Runs {
    source: Value,
    /// `None` makes each item its own key.
    key_function: Value,
    /// An item that has been read and not given out, and its key. Both are empty if there is none.
    ahead_item: Slot,
    ahead_key: Slot,
    /// The key of the latest group.
    group_key: Slot,
    /// Counts the steps. Only the group that the last one gave can still give items.
    steps: Cell<u64>,
}

class!(
    Runs,
    "itertools._runs",
    [source, key_function, ahead_item, ahead_key, group_key]
);

impl Runs {
    /// Tells whether there was another item.
    #[inline]
    fn read_ahead(&self, thread: &mut Thread) -> PyResult<bool> {
        let Some(item) = protocol::next(thread, &self.source)? else {
            return Ok(false);
        };
        let key = match self.key_function.given() {
            Some(function) => call_on(thread, function, &item)?,
            None => item.clone(),
        };
        self.ahead_key.set(key);
        self.ahead_item.set(item);
        Ok(true)
    }

    /// Skips what is left of the latest group, and gives the next one's key.
    fn next_key(&self, thread: &mut Thread) -> Next {
        loop {
            if let Some(key) = self.ahead_key.get().filled() {
                let latest = self.group_key.get();
                if latest.is_empty() || !protocol::equal(thread, &latest, &key)? {
                    // The comparison may have moved on.
                    return Ok(self.ahead_key.get().filled().or(Some(key)));
                }
            }
            if !self.read_ahead(thread)? {
                return Ok(None);
            }
            interrupts::allow(thread)?;
        }
    }
}

pub struct GroupBy {
    runs: Ref<Runs>,
}

iterator!(GroupBy, "itertools.groupby", [runs], natives: &[GroupBy::NATIVES], subclassable: true);

impl GroupBy {
    fn step(&self, thread: &mut Thread) -> Next {
        let runs = &self.runs;
        calling_back(thread, |thread| {
            runs.steps.update(|count| count + 1);
            let Some(key) = runs.next_key(thread)? else {
                return Ok(None);
            };

            runs.steps.update(|count| count + 1);
            runs.group_key.set(key.clone());
            let group = Ref::new(Grouper {
                runs: runs.clone(),
                key: key.clone(),
                step: runs.steps.get(),
            });
            Ok(Some((key, group).into()))
        })
    }
}

#[natives]
impl GroupBy {
    /// Give each run of items that have equal keys, as the key and an iterator.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        key: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let runs = Ref::new(Runs {
            source: protocol::iter(thread, iterable)?,
            key_function: key.cloned().into(),
            ahead_item: Slot::default(),
            ahead_key: Slot::default(),
            group_key: Slot::default(),
            steps: Cell::new(0),
        });
        Ok(class.make(Self { runs }))
    }
}

/// One group of a [`GroupBy`].
pub struct Grouper {
    runs: Ref<Runs>,
    key: Value,
    step: u64,
}

iterator!(Grouper, "itertools._grouper", [runs, key]);

impl Grouper {
    fn step(&self, thread: &mut Thread) -> Next {
        let runs = &self.runs;
        if runs.steps.get() != self.step {
            return Ok(None);
        }
        calling_back(thread, |thread| {
            if runs.ahead_item.get().is_empty() && !runs.read_ahead(thread)? {
                return Ok(None);
            }
            if !protocol::equal(thread, &self.key, &runs.ahead_key.get())? {
                return Ok(None);
            }
            runs.ahead_key.set(Value::EMPTY);
            Ok(runs.ahead_item.take().filled())
        })
    }
}
