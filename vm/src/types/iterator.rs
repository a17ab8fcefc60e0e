//! The iterators that the interpreter and the recorder know from the inside.

use std::cell::Cell;

use crate::prelude::*;

/// Makes a struct with a method `step(&self, &mut Thread)` a class of iterators.
#[macro_export]
macro_rules! iterator {
    ($payload:ty $(= $shape:ident)?, $name:literal, $fields:tt $($rest:tt)*) => {
        $crate::class!($payload $(= $shape)?, $name, $fields, next: Some(|this, thread| {
            this.downcast::<$payload>().expect("the class has this payload").step(thread)
        }) $($rest)*);
    };
}

/// An exhausted one has the largest index, so that it stays exhausted if the list grows.
#[repr(C)]
pub struct ListIterator(pub Ref<List>, pub Cell<i64>);
#[repr(C)]
pub struct TupleIterator(pub Ref<Tuple>, pub Cell<i64>);

#[repr(C)]
pub struct RangeIterator {
    pub next: Cell<i64>,
    pub remaining: Cell<usize>,
    pub step: i64,
}

iterator!(ListIterator = LIST_ITERATOR, "list_iterator", [0], natives: &[crate::builtins::Indexed::NATIVES]);
iterator!(TupleIterator = TUPLE_ITERATOR, "tuple_iterator", [0], natives: &[crate::builtins::Indexed::NATIVES]);
iterator!(RangeIterator = RANGE_ITERATOR, "range_iterator", [], natives: &[RangeIterator::NATIVES]);

#[inline(always)]
fn step_through(items: &[Value], index: &Cell<i64>) -> PyResult<Option<Value>> {
    let item = items.get(index.get() as usize).cloned();
    index.set(if item.is_some() {
        index.get() + 1
    } else {
        i64::MAX
    });
    Ok(item)
}

impl ListIterator {
    #[inline(always)]
    pub fn step(&self, thread: &Thread) -> PyResult<Option<Value>> {
        step_through(self.0.items(thread), &self.1)
    }
}

impl TupleIterator {
    #[inline(always)]
    pub fn step(&self, _: &Thread) -> PyResult<Option<Value>> {
        step_through(&self.0, &self.1)
    }
}

impl RangeIterator {
    pub fn over(range: &Range) -> Ref<Self> {
        Ref::new(Self {
            next: range.start.into(),
            remaining: range.length().into(),
            step: range.step,
        })
    }

    #[inline(always)]
    pub fn step(&self, _: &Thread) -> PyResult<Option<Value>> {
        let Some(remaining) = self.remaining.get().checked_sub(1) else {
            return Ok(None);
        };
        self.remaining.set(remaining);
        Ok(Some(
            self.next
                .replace(self.next.get().wrapping_add(self.step))
                .into(),
        ))
    }
}

pub(crate) struct BuiltinIterator;

#[natives]
impl BuiltinIterator {
    fn __iter__(this: &Value) -> Value {
        this.clone()
    }

    fn __next__(thread: &mut Thread, this: &Value) -> PyResult {
        let Some(step) = this.shape().class().layout.next else {
            raise!(
                TypeError,
                "'{}' object is not a built-in iterator",
                this.type_name()
            )
        };
        step(this, thread)?.ok_or_else(|| Exc::StopIteration.with_args([]))
    }
}
