//! The iterators that give some of another's items.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::{Next, call_on, calling_back, next_or_close};
use crate::support::interrupts;

fn passes(thread: &mut Thread, test: &Value, item: &Value) -> PyResult<bool> {
    let verdict = call_on(thread, test, item)?;
    protocol::truth(thread, &verdict)
}

/// The next item that `is_wanted` accepts.
#[inline]
fn seek(
    thread: &mut Thread,
    source: &Value,
    is_wanted: impl Fn(&mut Thread, &Value) -> PyResult<bool>,
) -> Next {
    calling_back(thread, |thread| {
        while let Some(item) = protocol::next(thread, source)? {
            if is_wanted(thread, &item)? {
                return Ok(Some(item));
            }
            interrupts::allow(thread)?;
        }
        Ok(None)
    })
}

pub struct Compress {
    source: Value,
    selectors: Value,
}

iterator!(Compress, "itertools.compress", [source, selectors], natives: &[Compress::NATIVES], subclassable: true);

impl Compress {
    fn step(&self, thread: &mut Thread) -> Next {
        calling_back(thread, |thread| {
            while let Some(item) = protocol::next(thread, &self.source)?
                && let Some(selector) = protocol::next(thread, &self.selectors)?
            {
                if protocol::truth(thread, &selector)? {
                    return Ok(Some(item));
                }
                interrupts::allow(thread)?;
            }
            Ok(None)
        })
    }
}

#[natives]
impl Compress {
    /// Give the items of data whose selectors are true.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        data: &Value,
        selectors: &Value,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self {
            source: protocol::iter(thread, data)?,
            selectors: protocol::iter(thread, selectors)?,
        }))
    }
}

pub struct FilterFalse {
    test: Value,
    source: Value,
}

iterator!(FilterFalse, "itertools.filterfalse", [test, source], natives: &[FilterFalse::NATIVES], subclassable: true);

impl FilterFalse {
    fn step(&self, thread: &mut Thread) -> Next {
        seek(thread, &self.source, |thread, item| {
            let is_true = match self.test.given() {
                Some(test) => passes(thread, test, item)?,
                None => protocol::truth(thread, item)?,
            };
            Ok(!is_true)
        })
    }
}

#[natives]
impl FilterFalse {
    /// Give the items for which the function is false, or the false items if it is None.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        function: &Value,
        iterable: &Value,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self {
            test: function.clone(),
            source: protocol::iter(thread, iterable)?,
        }))
    }
}

pub struct DropWhile {
    test: Value,
    source: Value,
    has_started: Cell<bool>,
}

iterator!(DropWhile, "itertools.dropwhile", [test, source], natives: &[DropWhile::NATIVES], subclassable: true);

impl DropWhile {
    fn step(&self, thread: &mut Thread) -> Next {
        seek(thread, &self.source, |thread, item| {
            let is_wanted = self.has_started.get() || !passes(thread, &self.test, item)?;
            if is_wanted {
                self.has_started.set(true);
            }
            Ok(is_wanted)
        })
    }
}

#[natives]
impl DropWhile {
    /// Give the items from the first for which the predicate is false.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        predicate: &Value,
        iterable: &Value,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self {
            test: predicate.clone(),
            source: protocol::iter(thread, iterable)?,
            has_started: Cell::new(false),
        }))
    }
}

pub struct TakeWhile {
    test: Value,
    // It is kept after the end. Letting go of a generator would run its `finally` sooner than CPython does.
    source: Value,
    has_ended: Cell<bool>,
}

iterator!(TakeWhile, "itertools.takewhile", [test, source], natives: &[TakeWhile::NATIVES], subclassable: true);

impl TakeWhile {
    fn step(&self, thread: &mut Thread) -> Next {
        if self.has_ended.get() {
            return Ok(None);
        }
        calling_back(thread, |thread| {
            let Some(item) = protocol::next(thread, &self.source)? else {
                return Ok(None);
            };
            if passes(thread, &self.test, &item)? {
                return Ok(Some(item));
            }
            self.has_ended.set(true);
            Ok(None)
        })
    }
}

#[natives]
impl TakeWhile {
    /// Give the items before the first for which the predicate is false.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        predicate: &Value,
        iterable: &Value,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        Ok(class.make(Self {
            test: predicate.clone(),
            source: protocol::iter(thread, iterable)?,
            has_ended: Cell::new(false),
        }))
    }
}

pub struct ISlice {
    source: Slot,
    /// How many items have been taken from the source.
    taken: Cell<i64>,
    /// The position of the next one to give.
    wanted: Cell<i64>,
    stop: i64,
    stride: i64,
}

iterator!(ISlice, "itertools.islice", [source], natives: &[ISlice::NATIVES], subclassable: true);

impl ISlice {
    #[inline(always)]
    fn step(&self, thread: &mut Thread) -> Next {
        while self.taken.get() < self.wanted.get() {
            if next_or_close(thread, &self.source)?.is_none() {
                return Ok(None);
            }
            self.taken.update(|taken| taken + 1);
            interrupts::allow(thread)?;
        }
        if self.taken.get() >= self.stop {
            self.source.set(Value::EMPTY);
            return Ok(None);
        }

        let item = next_or_close(thread, &self.source)?;
        self.taken.update(|taken| taken + 1);
        self.wanted
            .update(|wanted| wanted.saturating_add(self.stride).min(self.stop));
        Ok(item)
    }
}

/// Stands for any bound that is not an index, since `islice` has one complaint for all that are bad.
const INVALID: i64 = -1;

fn bound(thread: &mut Thread, given: Option<&Value>, default: i64) -> i64 {
    match given.and_then(Value::given) {
        Some(given) => protocol::index(thread, given).unwrap_or(INVALID),
        None => default,
    }
}

#[natives]
impl ISlice {
    /// Give the items that a slice would select: islice(iterable, [start,] stop[, step]).
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: &Value,
        first: &Value,
        second: Option<&Value>,
        step: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        const RULE: &str = "for islice() must be None or an integer: 0 <= x <= sys.maxsize.";
        keywords.refuse_unless_initialized(thread, class.0)?;
        let (start, stop) = match second {
            Some(second) => (Some(first), second),
            None => (None, first),
        };

        let start = bound(thread, start, 0);
        let stop = bound(thread, Some(stop), i64::MAX);
        if stop == INVALID {
            raise!(ValueError, "Stop argument {RULE}");
        }
        if start < 0 || stop < 0 {
            raise!(ValueError, "Indices {RULE}");
        }
        let stride = bound(thread, step, 1);
        if stride < 1 {
            raise!(
                ValueError,
                "Step for islice() must be a positive integer or None."
            );
        }

        Ok(class.make(Self {
            source: Slot::new(protocol::iter(thread, iterable)?),
            taken: Cell::new(0),
            wanted: Cell::new(start),
            stop,
            stride,
        }))
    }
}
