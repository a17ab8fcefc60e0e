//! `itertools`.
//!
//! A step may run Python code that advances the same iterator. So state lives in cells, and no borrow
//! is held across a callback.
//!
//! Compiled code calls a step as a leaf, and has the interpreter call it again if that fails. A step that
//! would lose an item that way begins with `leave_leaf`.

mod combinatoric;
mod endless;
mod filtering;
mod grouping;
mod joining;
mod mapping;
mod tee;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("itertools")
        .functions(tee::Functions::NATIVES)
        .classes([
            combinatoric::Combinations::class(),
            combinatoric::Multisets::class(),
            combinatoric::Permutations::class(),
            combinatoric::Product::class(),
            endless::Count::class(),
            endless::Cycle::class(),
            endless::Repeat::class(),
            filtering::Compress::class(),
            filtering::DropWhile::class(),
            filtering::FilterFalse::class(),
            filtering::ISlice::class(),
            filtering::TakeWhile::class(),
            grouping::Batched::class(),
            grouping::GroupBy::class(),
            grouping::Grouper::class(),
            grouping::Pairwise::class(),
            joining::Chain::class(),
            joining::ZipLongest::class(),
            mapping::Accumulate::class(),
            mapping::StarMap::class(),
            tee::Tee::class(),
        ])
}

/// The outcome of a step. `None` is the end.
type Next = PyResult<Option<Value>>;

/// The next item of the iterator in `source`, which is let go once it has ended or failed.
#[inline(always)]
fn next_or_close(thread: &mut Thread, source: &Slot) -> Next {
    let Some(iterator) = source.get().filled() else {
        return Ok(None);
    };

    let next = protocol::next(thread, &iterator);
    match next {
        Ok(Some(_)) => return next,
        Ok(None) => {}
        // The failure of a leaf is not final.
        Err(_) => thread.leave_leaf()?,
    }
    source.set(Value::EMPTY);
    next
}

/// Runs a step that calls back. A `StopIteration` from the callback is the end.
#[inline]
fn calling_back(thread: &mut Thread, step: impl FnOnce(&mut Thread) -> Next) -> Next {
    thread.leave_leaf()?;
    protocol::unless_stopped(step(thread))
}

#[inline]
fn call_on(thread: &mut Thread, function: &Value, item: &Value) -> PyResult {
    protocol::call(thread, function, std::slice::from_ref(item))
}
