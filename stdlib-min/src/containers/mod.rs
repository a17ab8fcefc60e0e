//! Containers, and the tools that work on them.

pub mod bisect;
mod default_dict;
mod deque;
pub mod functools;
pub mod heapq;
pub mod itertools;
mod lru_cache;
pub mod operator;
mod ordered_dict;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_collections")
        .functions(Collections::NATIVES)
        .classes([
            deque::Deque::class(),
            deque::DequeIterator::class(),
            default_dict::class(),
            ordered_dict::class(),
            TupleField::class(),
        ])
}

struct Collections;

#[natives]
impl Collections {
    fn _count_elements(thread: &mut Thread, counts: &Value, items: &Value) -> PyResult<()> {
        let is_inherited = |name| {
            counts
                .class()
                .lookup(thread, name)
                .is_some_and(|method| protocol::is_native_of(&method, Dict::class()))
        };
        let plain = counts
            .downcast::<Dict>()
            .filter(|_| is_inherited(intern!("get")) && is_inherited(intern!("__setitem__")));
        protocol::for_each(thread, items, |thread, item| {
            if plain.map_or(Ok(false), |dict| dict.increment(thread, &item))? {
                return Ok(());
            }
            let before = match plain {
                Some(dict) => dict.get(thread, &item)?.unwrap_or(0.into()),
                None => protocol::call_method(
                    thread,
                    counts,
                    intern!("get"),
                    &[item.clone(), 0.into()],
                )?,
            };
            let after = protocol::binary(thread, BinaryOp::Add, false, &before, &1.into())?;
            match plain {
                Some(dict) => dict.set(thread, &item, after),
                None => protocol::set_item(thread, counts, &item, Some(after)),
            }
        })
    }
}
