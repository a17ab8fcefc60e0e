//! The methods of `list`.

use super::Sequence;
use super::sequence::{self, item_index};
use super::sort::sort;
use crate::prelude::*;

#[natives]
impl List {
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::payload(Vec::new()))
    }

    #[leaf]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        items: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        keywords.refuse_unless_overridden(thread, this.view().class(), intern!("__new__"))?;
        let items = items
            .map(|items| protocol::collect(thread, items))
            .transpose()?;
        this.edit(thread, |own| *own = items.unwrap_or_default());
        Ok(())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        protocol::container_repr(thread, &this.view(), ["[", "]"], |thread| {
            protocol::join_reprs(thread, &this.copy(thread))
        })
    }

    #[leaf]
    pub fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let Some(slice) = key.exact::<Slice>() else {
            let position = self.assigned_position(thread, key)?;
            self.edit(thread, |items| items[position] = value.clone());
            return Ok(());
        };
        self.set_slice(thread, slice, value)
    }

    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        let Some(slice) = key.exact::<Slice>() else {
            return self
                .assigned_position(thread, key)
                .map(|position| drop(self.edit(thread, |items| items.remove(position))));
        };
        let range = slice.bounds(thread)?.within(self.items(thread).len());
        self.edit(thread, |items| {
            if range.step == 1 {
                return drop(
                    items.drain(range.start as usize..range.stop.max(range.start) as usize),
                );
            }
            range
                .indices()
                .for_each(|index| items[index] = Value::EMPTY);
            items.retain(|item| !item.is_empty());
        });
        Ok(())
    }

    #[leaf]
    fn __reversed__(thread: &Thread, this: &Obj<Self>) -> Value {
        Ref::new(super::resumable::Reversed::over(
            &this.view(),
            this.items(thread).len(),
        ))
        .into()
    }

    #[leaf]
    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, items: &Value) -> PyResult {
        this.extend(thread, items).map(|()| this.into())
    }

    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: &Value) -> PyResult {
        let repeated = Sequence::binary(thread, BinaryOp::Mul, &this.view(), times)?;
        super::or_decline(Ok(repeated
            .and_then(|repeated| repeated.to_ref::<Self>())
            .map(|repeated| {
                let items = repeated.edit(thread, std::mem::take);
                this.edit(thread, |own| *own = items);
                this
            })))
    }

    /// Add an item at the end of the list.
    #[leaf]
    #[id(ListAppend)]
    fn append(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.push(thread, item.clone())
    }
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        self.edit(thread, Vec::clear)
    }
    #[leaf]
    fn copy(&self, thread: &Thread) -> Vec<Value> {
        self.items(thread).to_vec()
    }
    #[leaf]
    fn reverse(&self, thread: &mut Thread) {
        self.edit(thread, |items| items.reverse())
    }
    #[leaf]
    fn count(thread: &mut Thread, this: &Value, item: &Value) -> PyResult<usize> {
        sequence::count(thread, this, item)
    }
    #[leaf]
    fn index(
        thread: &mut Thread,
        this: &Value,
        item: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        sequence::index(thread, this, item, start, stop)
    }

    #[leaf]
    #[id(ListExtend)]
    pub fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        let mut more = protocol::collect(thread, items)?;
        if self.edit(thread, |items| items.capacity() == 0) {
            self.edit(thread, |items| std::mem::swap(items, &mut more));
        } else {
            self.edit(thread, |items| {
                items
                    .try_reserve(more.len())
                    .map(|()| items.append(&mut more))
            })?;
        }
        crate::heap::pool::recycle(more);
        Ok(())
    }

    #[leaf]
    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) {
        self.edit(thread, |items| {
            items.insert(
                Bounds(Some(index), None, 1).within(items.len()).start as usize,
                item.clone(),
            )
        });
    }

    #[leaf]
    #[inline]
    #[id(ListPop)]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult {
        self.edit(thread, |items| {
            match protocol::position(index.unwrap_or(-1), items.len()) {
                Some(position) => Ok(items.remove(position)),
                None if items.is_empty() => raise!(IndexError, "pop from empty list"),
                None => raise!(IndexError, "pop index out of range"),
            }
        })
    }

    #[leaf]
    fn remove(thread: &mut Thread, this: &Obj<Self>, item: &Value) -> PyResult<()> {
        let Some(position) = sequence::search(thread, &this.view(), item, 0..usize::MAX)? else {
            raise!(ValueError, "list.remove(x): x not in list")
        };
        this.edit(thread, |items| {
            drop((position < items.len()).then(|| items.remove(position)))
        });
        Ok(())
    }

    #[leaf]
    fn sort(
        &self,
        thread: &mut Thread,
        #[keyword] key: Option<&Value>,
        #[keyword] reverse: Option<bool>,
    ) -> PyResult<()> {
        key.map(|_| thread.leave_leaf()).transpose()?;
        let mut items = self.edit(thread, std::mem::take);
        let outcome = sort(thread, &mut items, key, reverse);
        let intruders = self.edit(thread, |own| std::mem::replace(own, items));
        outcome.and_then(|()| {
            if intruders.capacity() == 0 {
                Ok(())
            } else {
                Err(Exc::ValueError.error("list modified during sort"))
            }
        })
    }
}

impl List {
    #[inline(always)]
    pub fn set_slice(&self, thread: &mut Thread, slice: &Slice, value: &Value) -> PyResult<()> {
        if protocol::plain_items(thread, value).is_none() && !protocol::is_iterable(thread, value) {
            raise!(TypeError, "must assign iterable to extended slice");
        }
        let bounds = slice.bounds(thread)?;
        if let Some(source) = value
            .exact::<List>()
            .filter(|source| !std::ptr::eq::<Self>(&***source, self))
        {
            let range = bounds.within(self.items(thread).len());
            if range.step == 1 && range.length() == source.items(thread).len() {
                self.copy_from(thread, range.start as usize, source);
                return Ok(());
            }
        }
        self.splice(thread, bounds, value)
    }

    fn splice(&self, thread: &mut Thread, bounds: Bounds, value: &Value) -> PyResult<()> {
        let new = protocol::collect(thread, value)?;
        let range = bounds.within(self.items(thread).len());
        if range.length() == new.len() {
            self.edit(thread, |items| {
                range
                    .indices()
                    .zip(new)
                    .for_each(|(index, item)| items[index] = item)
            });
        } else if range.step == 1 {
            let replaced = range.start as usize..range.stop.max(range.start) as usize;
            let more = new.len().saturating_sub(replaced.len());
            self.edit(thread, |items| {
                items
                    .try_reserve(more)
                    .map(|()| drop(items.splice(replaced, new)))
            })?;
        } else {
            raise!(
                ValueError,
                "attempt to assign sequence of size {} to extended slice of size {}",
                new.len(),
                range.length()
            );
        }
        Ok(())
    }

    fn assigned_position(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        protocol::position(item_index(thread, "list", key)?, self.items(thread).len())
            .ok_or_else(|| Exc::IndexError.error("list assignment index out of range"))
    }
}
