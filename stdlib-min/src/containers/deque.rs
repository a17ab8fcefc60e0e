//! `collections.deque`.

use std::cell::Cell;
use std::collections::VecDeque;

use minipy_vm::prelude::*;

#[derive(Default)]
pub struct Deque {
    items: Guarded<VecDeque<Value>>,
    limit: Cell<Option<usize>>,
    /// Counts the changes, so that iterators notice them.
    version: Cell<usize>,
}

pub struct DequeIterator {
    deque: Ref<Deque>,
    done: Cell<usize>,
    version: usize,
    is_reversed: bool,
}

class!(Deque, "collections.deque", [items], natives: &[Deque::NATIVES, Generic::NATIVES], subclassable: true, hashable: false);
iterator!(DequeIterator, "collections._deque_iterator", [deque], natives: &[DequeIterator::NATIVES], step_effects: Effects::ChangesReceiver);

impl DequeIterator {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.done.get() != usize::MAX && self.deque.version.get() != self.version {
            raise!(RuntimeError, "deque mutated during iteration");
        }
        let mut items = self.deque.items.get(thread).iter();
        let item = if self.is_reversed {
            items.nth_back(self.done.get())
        } else {
            items.nth(self.done.get())
        };
        self.done
            .update(|done| if item.is_some() { done + 1 } else { usize::MAX });
        Ok(item.cloned())
    }
}

#[natives]
impl DequeIterator {
    fn __new__(
        _class: &Value,
        deque: &Obj<Deque>,
        done: Option<i64>,
        is_reversed: Option<bool>,
    ) -> Ref<Self> {
        let (done, is_reversed) = (
            Cell::new(done.unwrap_or(0) as usize),
            is_reversed.unwrap_or(false),
        );
        Ref::new(Self {
            deque: deque.to_ref(),
            done,
            version: deque.version.get(),
            is_reversed,
        })
    }

    fn __length_hint__(&self, thread: &Thread) -> usize {
        if self.deque.version.get() == self.version {
            self.deque.__len__(thread).saturating_sub(self.done.get())
        } else {
            0
        }
    }

    fn __reduce__(&self) -> Value {
        (
            Self::class(),
            (self.deque.clone(), self.done.get(), self.is_reversed),
        )
            .into()
    }
}

impl Deque {
    #[inline]
    fn edit<'a>(&'a self, thread: &'a mut Thread) -> &'a mut VecDeque<Value> {
        self.version.update(|version| version + 1);
        self.items.get_mut(thread)
    }

    fn position(&self, thread: &Thread, index: i64) -> PyResult<usize> {
        protocol::position(index, self.__len__(thread))
            .ok_or_else(|| Exc::IndexError.error("deque index out of range"))
    }

    fn as_list(&self, thread: &Thread) -> Value {
        self.items
            .get(thread)
            .iter()
            .cloned()
            .collect::<Vec<_>>()
            .into()
    }
    fn is_overfull(&self, items: &VecDeque<Value>) -> bool {
        self.limit.get().is_some_and(|limit| items.len() > limit)
    }

    fn search(
        &self,
        thread: &mut Thread,
        item: &Value,
        range: std::ops::Range<usize>,
    ) -> PyResult<Option<usize>> {
        let version = self.version.get();
        for index in range.start..range.end.min(self.__len__(thread)) {
            let is_found = protocol::equal(thread, &self.items.get(thread)[index].clone(), item)?;
            if self.version.get() != version {
                raise!(RuntimeError, "deque mutated during iteration");
            } else if is_found {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        other
            .downcast::<Self>()
            .map_or(Ok(Value::NOT_IMPLEMENTED), |other| {
                protocol::compare(thread, op, &self.as_list(thread), &other.as_list(thread))
            })
    }
}

#[natives(leaf(changes_receiver))]
impl Deque {
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named] iterable: Option<&Value>,
        #[named] maxlen: Maybe<i64>,
    ) -> PyResult<()> {
        self.limit.set(
            maxlen
                .map(usize::try_from)
                .transpose()
                .map_err(|_| Exc::ValueError.error("maxlen must be non-negative"))?,
        );
        self.clear(thread);
        iterable.map_or(Ok(()), |items| {
            protocol::for_each(thread, items, |thread, item| self.append(thread, &item))
        })
    }

    #[leaf]
    fn append(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let items = self.edit(thread);
        items.try_reserve(1)?;
        items.push_back(item.clone());
        self.is_overfull(items).then(|| items.pop_front());
        Ok(())
    }

    #[leaf]
    fn appendleft(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let items = self.edit(thread);
        items.try_reserve(1)?;
        items.push_front(item.clone());
        self.is_overfull(items).then(|| items.pop_back());
        Ok(())
    }

    #[leaf]
    fn pop(&self, thread: &mut Thread) -> PyResult {
        self.edit(thread)
            .pop_back()
            .ok_or_else(|| Exc::IndexError.error("pop from an empty deque"))
    }
    #[leaf]
    fn popleft(&self, thread: &mut Thread) -> PyResult {
        self.edit(thread)
            .pop_front()
            .ok_or_else(|| Exc::IndexError.error("pop from an empty deque"))
    }
    #[leaf]
    fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        protocol::collect(thread, items)?
            .iter()
            .try_for_each(|item| self.append(thread, item))
    }
    #[leaf]
    fn extendleft(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        protocol::collect(thread, items)?
            .iter()
            .try_for_each(|item| self.appendleft(thread, item))
    }
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        self.edit(thread).clear()
    }
    #[leaf]
    fn reverse(&self, thread: &mut Thread) {
        self.edit(thread).make_contiguous().reverse()
    }
    #[leaf]
    fn __len__(&self, thread: &Thread) -> usize {
        self.items.get(thread).len()
    }
    #[leaf]
    fn __getitem__(&self, thread: &Thread, index: i64) -> PyResult {
        Ok(self.items.get(thread)[self.position(thread, index)?].clone())
    }
    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        self.position(thread, index)
            .map(|position| self.items.get_mut(thread)[position] = item.clone())
    }
    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, index: i64) -> PyResult<()> {
        self.position(thread, index)
            .map(|position| drop(self.edit(thread).remove(position)))
    }
    #[leaf]
    fn __iter__(this: &Obj<Self>) -> Ref<DequeIterator> {
        DequeIterator::__new__(&Value::NONE, this, None, None)
    }
    #[leaf]
    fn __reversed__(this: &Obj<Self>) -> Ref<DequeIterator> {
        DequeIterator::__new__(&Value::NONE, this, None, Some(true))
    }
    #[leaf]
    fn __contains__(&self, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        Ok(self.search(thread, item, 0..usize::MAX)?.is_some())
    }
    #[getter]
    fn maxlen(&self) -> Option<usize> {
        self.limit.get()
    }
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Eq, other)
    }
    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Lt, other)
    }
    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, CompareOp::Le, other)
    }
    fn __copy__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        Self::copy(thread, this)
    }
    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, items: &Value) -> PyResult {
        this.extend(thread, items).map(|()| this.into())
    }
    fn __rmul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        Self::__mul__(thread, this, times)
    }

    fn copy(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        protocol::call(
            thread,
            &this.view().class().view(),
            &[this.into(), this.maxlen().into()][..1 + usize::from(this.maxlen().is_some())],
        )
    }

    fn __add__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        if other.downcast::<Self>().is_none() {
            raise!(
                TypeError,
                "can only concatenate deque (not \"{}\") to deque",
                other.type_name()
            );
        }
        Self::copy(thread, this)
            .and_then(|copy| protocol::binary(thread, BinaryOp::Add, true, &copy, other))
    }

    fn __mul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        Self::copy(thread, this)
            .and_then(|copy| protocol::binary(thread, BinaryOp::Mul, true, &copy, &times.into()))
    }

    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: i64) -> PyResult {
        let items = protocol::binary(
            thread,
            BinaryOp::Mul,
            false,
            &this.as_list(thread),
            &times
                .min(this.maxlen().map_or(times, |limit| limit as i64))
                .into(),
        )?;
        this.clear(thread);
        Self::__iadd__(thread, this, &items)
    }

    fn count(&self, thread: &mut Thread, item: &Value) -> PyResult<usize> {
        let (mut count, mut from) = (0, 0);
        while let Some(found) = self.search(thread, item, from..usize::MAX)? {
            (count, from) = (count + 1, found + 1);
        }
        Ok(count)
    }

    fn index(
        &self,
        thread: &mut Thread,
        item: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        let [start, stop] = [start, stop].map(|bound| {
            bound
                .map(|bound| protocol::clamped_index(thread, bound))
                .transpose()
        });
        let range = Bounds(start?, stop?, 1).within(self.__len__(thread));
        self.search(thread, item, range.start as usize..range.stop as usize)?
            .ok_or_else(|| Exc::ValueError.error("deque.index(x): x not in deque"))
    }

    fn remove(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let Some(index) = self.search(thread, item, 0..usize::MAX)? else {
            raise!(ValueError, "deque.remove(x): x not in deque")
        };
        self.__delitem__(thread, index as i64)
    }

    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        let length = self.__len__(thread);
        if self.maxlen() == Some(length) {
            raise!(IndexError, "deque already at its maximum size");
        }
        self.edit(thread).insert(
            Bounds(Some(index), None, 1).within(length).start as usize,
            item.clone(),
        );
        Ok(())
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Tuple>> {
        let args = this.maxlen().map_or(Tuple::new([]).into(), |limit| {
            (Tuple::new([]), limit).into()
        });
        Ok(Tuple::new([
            this.view().class().into(),
            args,
            protocol::call_method(thread, &this.view(), intern!("__getstate__"), &[])?,
            protocol::iter(thread, &this.view())?,
        ]))
    }

    #[leaf]
    fn rotate(&self, thread: &mut Thread, steps: Option<i64>) {
        let items = self.edit(thread);
        items.rotate_right(steps.unwrap_or(1).rem_euclid(items.len().max(1) as i64) as usize);
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let (limit, items) = (
            this.limit
                .get()
                .map(|limit| format!(", maxlen={limit}"))
                .unwrap_or_default(),
            protocol::collect(thread, &this.view())?,
        );
        let listed = protocol::container_repr(thread, &this.view(), ["[", "]"], |thread| {
            protocol::join_reprs(thread, &items)
        })?;
        Ok(if listed == "[...]" {
            listed
        } else {
            text!("{}({listed}{limit})", this.view().class().name())
        })
    }
}
