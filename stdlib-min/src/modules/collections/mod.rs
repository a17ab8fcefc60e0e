//! `_collections`.

mod default_dict;
mod deque;
mod deque_iterators;
mod deque_operators;
mod ordered_dict;
mod ordered_iteration;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_collections")
        .functions(Counting::NATIVES)
        .classes([
            default_dict::class(),
            deque::Deque::class(),
            deque_iterators::Backward::class(),
            deque_iterators::Forward::class(),
            ordered_dict::class(),
            TupleField::class(),
        ])
}

/// The dict, if its class reads and writes as `dict` does.
fn plain_dict<'a>(thread: &Thread, mapping: &'a Value) -> Option<&'a Obj<Dict>> {
    let inherits = |name| mapping.class().inherits(thread, name, Dict::class());
    let is_plain = inherits(intern!("get")) && inherits(intern!("__setitem__"));
    mapping.downcast().filter(|_| is_plain)
}

fn plus_one(thread: &mut Thread, count: &Value) -> PyResult {
    protocol::binary(thread, BinaryOp::Add, false, count, &1.into())
}

#[inline]
fn count_in_dict(thread: &mut Thread, counts: &Dict, item: &Value) -> PyResult<()> {
    // Nothing can tell how often an object of a built-in class is looked up.
    if item.class().is_built_in && counts.increment(thread, item)? {
        return Ok(());
    }

    let hash = protocol::hash(thread, item)?;
    let count = match counts.get_hashed(thread, hash, item)? {
        Some(before) => plus_one(thread, &before)?,
        None => 1.into(),
    };
    counts.set_hashed(thread, hash, item, count)
}

struct Counting;

#[natives]
impl Counting {
    /// Add one to the mapping's count of each item.
    fn _count_elements(thread: &mut Thread, mapping: &Value, iterable: &Value) -> PyResult<()> {
        if let Some(counts) = plain_dict(thread, mapping) {
            return protocol::for_each(thread, iterable, |thread, item| {
                count_in_dict(thread, counts, &item)
            });
        }

        let items = protocol::iter(thread, iterable)?;
        let get = protocol::get_attr(thread, mapping, intern!("get"))?;
        while let Some(item) = protocol::next(thread, &items)? {
            let before = protocol::call(thread, &get, &[item.clone(), 0.into()])?;
            let count = plus_one(thread, &before)?;
            protocol::set_item(thread, mapping, &item, Some(count))?;
            crate::support::interrupts::allow(thread)?;
        }
        Ok(())
    }
}
