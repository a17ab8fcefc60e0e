//! `zip`.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::prelude::*;
use crate::runtime::shapes;

#[repr(C)]
pub struct Zip {
    pub iterators: Ref<Tuple>,
    /// The iterators must end together.
    pub is_strict: Cell<bool>,
}

iterator!(Zip, "zip", [iterators], natives: &[Zip::NATIVES], subclassable: true);

type Row = SmallVec<[Value; 4]>;

/// A leaf call must not fail after the first iterator has advanced, so the others must be of this kind.
#[inline(always)]
fn cannot_fail(iterator: &Value) -> bool {
    shapes::is_counting_iterator(iterator.shape_id()) || iterator.is_a::<Characters>()
}

/// One item of each of two iterators that need not end together.
#[inline(always)]
pub(super) fn next_pair(
    thread: &mut Thread,
    first: &Value,
    second: &Value,
) -> PyResult<Option<[Value; 2]>> {
    if !cannot_fail(second) {
        thread.leave_leaf()?;
    }
    let Some(first) = protocol::next(thread, first)? else {
        return Ok(None);
    };
    Ok(protocol::next(thread, second)?.map(|second| [first, second]))
}

#[natives]
impl Zip {
    /// Iterate over tuples that have one item from each iterable.
    #[leaf]
    #[defaults = "strict=False"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterables: &[Value],
        #[keyword] strict: Option<bool>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self::over(thread, iterables, strict)?))
    }

    fn __reduce__(this: &Obj<Self>) -> Value {
        this.reduce(&this.view(), this.iterators.clone())
    }

    pub(super) fn __setstate__(&self, strict: bool) {
        self.is_strict.set(strict);
    }
}

impl Zip {
    pub(super) fn over(
        thread: &mut Thread,
        iterables: &[Value],
        strict: Option<bool>,
    ) -> PyResult<Self> {
        let mut iterators = Row::with_capacity(iterables.len());
        for iterable in iterables {
            iterators.push(protocol::iter(thread, iterable)?);
        }
        Ok(Self {
            iterators: Tuple::new(iterators),
            is_strict: Cell::new(strict.unwrap_or(false)),
        })
    }

    /// What `__reduce__` gives for the `zip` or the `map` that this is part of.
    pub(super) fn reduce(&self, owner: &Value, args: Ref<Tuple>) -> Value {
        if self.is_strict.get() {
            (owner.class(), args, true).into()
        } else {
            (owner.class(), args).into()
        }
    }

    #[inline(always)]
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match self.iterators.items() {
            [first, second] if !self.is_strict.get() => {
                let pair = next_pair(thread, first, second)?;
                Ok(pair.map(|[first, second]| (first, second).into()))
            }
            _ => self.next_tuple(thread),
        }
    }

    fn next_tuple(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Some(mut row) = self.next_row(thread, "zip")? else {
            return Ok(None);
        };
        Ok(Some(Tuple::new(row.iter_mut().map(std::mem::take)).into()))
    }

    /// One item of each iterator. `function` is what messages call the whole.
    #[inline(always)]
    pub(super) fn next_row(&self, thread: &mut Thread, function: &str) -> PyResult<Option<Row>> {
        if self.is_strict.get() || !self.iterators.iter().skip(1).all(cannot_fail) {
            thread.leave_leaf()?;
        }

        let mut row = Row::with_capacity(self.iterators.len());
        for iterator in self.iterators.iter() {
            let Some(item) = protocol::next(thread, iterator)? else {
                if self.is_strict.get() {
                    self.check_all_ended(thread, function, row.len())?;
                }
                return Ok(None);
            };
            row.push(item);
        }
        Ok((!row.is_empty()).then_some(row))
    }

    /// The iterator at position `ended` has no more items, and those before it had one.
    #[cold]
    fn check_all_ended(&self, thread: &mut Thread, function: &str, ended: usize) -> PyResult<()> {
        let complain = |position: usize, comparison: &str| {
            let others = match position {
                1 => "argument 1".into(),
                _ => format!("arguments 1-{position}"),
            };
            let number = position + 1;
            raise!(
                ValueError,
                "{function}() argument {number} is {comparison} than {others}"
            )
        };
        if ended > 0 {
            return complain(ended, "shorter");
        }
        for (position, iterator) in self.iterators.iter().enumerate().skip(1) {
            if protocol::next(thread, iterator)?.is_some() {
                return complain(position, "longer");
            }
        }
        Ok(())
    }
}
