//! The built-in functions that make, step or consume iterators.

use super::call_required;
use crate::import::embedded::Embedded;
use crate::interp::{Fold, FoldKind};
use crate::prelude::*;
use crate::types::{Calls, sort};

pub(super) struct Iteration;

#[natives]
impl Iteration {
    /// Return the number of items in a container.
    #[leaf(pure)]
    #[id(Len)]
    fn len(thread: &mut Thread, #[name = "obj"] value: &Value) -> PyResult<usize> {
        protocol::length(thread, value)
    }

    /// Return an iterator over an iterable, or over the results of a function until it gives the sentinel.
    #[leaf]
    #[id(Iter)]
    fn iter(thread: &mut Thread, source: &Value, sentinel: Option<&Value>) -> PyResult {
        let Some(sentinel) = sentinel else {
            return protocol::iter(thread, source);
        };
        if !protocol::is_callable(thread, source) {
            raise!(TypeError, "iter(v, w): v must be callable");
        }
        let calls = Calls {
            function: Slot::new(source.clone()),
            sentinel: sentinel.clone(),
        };
        Ok(Ref::new(calls).into())
    }

    /// Return the iterator's next item. At its end, return the default or raise StopIteration.
    #[leaf]
    #[id(Next)]
    fn next(thread: &mut Thread, iterator: &Value, default: Option<&Value>) -> PyResult {
        if let Some(default) = default {
            return Ok(protocol::next(thread, iterator)?.unwrap_or_else(|| default.clone()));
        }
        if let Some(generator) = iterator.exact::<Generator>() {
            return generator.send(thread, &Value::NONE);
        }
        if let Some(step) = iterator.class().next {
            return step(iterator, thread)?.ok_or_else(|| Exc::StopIteration.with_args([]));
        }
        let complaint = |class| format!("'{class}' object is not an iterator");
        call_required(thread, iterator, intern!("__next__"), &[], complaint)
    }

    /// Return an asynchronous iterator over an asynchronous iterable.
    fn aiter(thread: &mut Thread, iterable: &Value) -> PyResult {
        let complaint = |class| format!("'{class}' object is not an async iterable");
        let iterator = call_required(thread, iterable, intern!("__aiter__"), &[], complaint)?;
        if !iterator.class().defines(thread, intern!("__anext__")) {
            raise!(
                TypeError,
                "aiter() returned not an async iterator of type '{}'",
                iterator.type_name()
            );
        }
        Ok(iterator)
    }

    /// Return an awaitable for the asynchronous iterator's next item, or for the default at its end.
    fn anext(thread: &mut Thread, iterator: &Value, default: Option<&Value>) -> PyResult {
        let complaint = |class| format!("'{class}' object is not an async iterator");
        let step = call_required(thread, iterator, intern!("__anext__"), &[], complaint)?;
        match default {
            Some(default) => Embedded::NextOrDefault.call(thread, &[step, default.clone()]),
            None => Ok(step),
        }
    }

    /// Return whether every item is true.
    #[leaf]
    #[id(All)]
    fn all(thread: &mut Thread, items: &Value) -> PyResult {
        Fold::new(FoldKind::All, true).over(thread, items)
    }

    /// Return whether some item is true.
    #[leaf]
    #[id(Any)]
    fn any(thread: &mut Thread, items: &Value) -> PyResult {
        Fold::new(FoldKind::Any, false).over(thread, items)
    }

    /// Return the sum of the start, which is 0 by default, and the items.
    #[leaf(reads)]
    #[id(Sum)]
    #[defaults = "start=0"]
    fn sum(thread: &mut Thread, items: &Value, #[named] start: Option<&Value>) -> PyResult {
        let Some(start) = start else {
            return Fold::new(FoldKind::Sum, 0).over(thread, items);
        };
        if start.is_a::<Str>() {
            raise!(
                TypeError,
                "sum() can't sum strings [use ''.join(seq) instead]"
            );
        }
        if start.is_a::<Bytes>() || start.is_a::<ByteArray>() {
            let class = start.class().layout.name;
            raise!(
                TypeError,
                "sum() can't sum {class} [use b''.join(seq) instead]"
            );
        }
        Fold::summing(start.clone()).over(thread, items)
    }

    /// Return a new list of the items, in order.
    #[leaf]
    #[id(Sorted)]
    #[defaults = "reverse=False"]
    pub(super) fn sorted(
        thread: &mut Thread,
        #[name = "iterable"] items: &Value,
        #[keyword] key: Option<&Value>,
        #[keyword] reverse: Option<bool>,
    ) -> PyResult<Vec<Value>> {
        let key = key.and_then(Value::given);
        if key.is_some() {
            thread.leave_leaf()?;
        }
        let mut items = protocol::collect_list(thread, items)?;
        sort(thread, &mut items, key, reverse == Some(true))?;
        Ok(items)
    }
}
