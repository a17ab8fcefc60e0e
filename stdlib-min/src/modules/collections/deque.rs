//! `collections.deque`.

use std::cell::Cell;
use std::collections::VecDeque;

use minipy_vm::heap::ensure_room;
use minipy_vm::prelude::*;

use super::deque_iterators::{Backward, Forward};
use super::deque_operators::Operators;

#[derive(Default)]
pub struct Deque {
    items: Guarded<VecDeque<Value>>,
    limit: Cell<Option<usize>>,
    /// Counts the changes to the order, so that loops notice them.
    version: Cell<usize>,
}

class!(Deque, "collections.deque", [items], natives: &[Deque::NATIVES, Operators::NATIVES, Subscriptable::NATIVES], matches_as: MatchesAs::Sequence, subclassable: true, hashable: false);

pub const MUTATED: &str = "deque mutated during iteration";

#[derive(Clone, Copy)]
enum End {
    Left,
    Right,
}

impl Deque {
    pub fn items<'a>(&'a self, thread: &'a Thread) -> &'a VecDeque<Value> {
        self.items.get(thread)
    }

    pub fn version(&self) -> usize {
        self.version.get()
    }

    #[inline]
    fn edit<'a>(&'a self, thread: &'a mut Thread) -> &'a mut VecDeque<Value> {
        self.version.update(|version| version + 1);
        self.items.get_mut(thread)
    }

    #[inline(always)]
    fn push(&self, thread: &mut Thread, end: End, item: Value) -> PyResult<()> {
        let items = self.edit(thread);
        if self.limit.get() == Some(0) {
            return Ok(());
        }
        if items.len() == items.capacity() {
            items.try_reserve(1)?;
        }
        match end {
            End::Left => items.push_front(item),
            End::Right => items.push_back(item),
        }

        if self.limit.get().is_some_and(|limit| items.len() > limit) {
            match end {
                End::Left => items.pop_back(),
                End::Right => items.pop_front(),
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&self, thread: &mut Thread, end: End) -> PyResult {
        let items = self.items.get_mut(thread);
        let taken = match end {
            End::Left => items.pop_front(),
            End::Right => items.pop_back(),
        };
        let Some(item) = taken else {
            raise!(IndexError, "pop from an empty deque")
        };
        self.version.update(|version| version + 1);
        Ok(item)
    }

    fn copy_items(&self, thread: &Thread) -> PyResult<VecDeque<Value>> {
        let (front, back) = self.items(thread).as_slices();
        ensure_room(size_of_val(front) + size_of_val(back))?;
        Ok([front, back].concat().into())
    }

    fn push_all(this: &Obj<Self>, thread: &mut Thread, end: End, source: &Value) -> PyResult<()> {
        /// A longer container is not worth copying to stay a leaf.
        const SHORT: usize = 256;

        let is_short = protocol::plain_length(thread, source).is_some_and(|count| count <= SHORT);
        let is_plain_deque = source.is_a::<Self>() && source.class().is_built_in;
        if is_short || is_plain_deque || source.is(&this.view()) {
            // Nothing can watch a built-in container being read, and so nothing fails halfway.
            let more = match source.downcast::<Self>().filter(|_| is_plain_deque) {
                Some(other) => other.copy_items(thread)?.into(),
                None => protocol::collect(thread, source)?,
            };
            if this.limit.get().is_none() {
                this.items.get_mut(thread).try_reserve(more.len())?;
            }
            for item in more {
                this.push(thread, end, item)?;
            }
            return Ok(());
        }

        thread.leave_leaf()?;
        protocol::for_each(thread, source, |thread, item| this.push(thread, end, item))
    }

    #[inline]
    fn position(&self, thread: &mut Thread, index: &Value) -> PyResult<usize> {
        let index = match index.small_int() {
            Some(index) => index,
            None => unusual_index(thread, index)?,
        };
        let Some(position) = protocol::position(index, self.__len__(thread)) else {
            raise!(IndexError, "deque index out of range")
        };
        Ok(position)
    }

    /// Whether the item in a place equals `wanted`. The comparison may change the deque.
    #[inline]
    fn matches(&self, thread: &mut Thread, place: usize, wanted: &Value) -> PyResult<bool> {
        let item = self.items(thread)[place].clone();
        protocol::equal(thread, &item, wanted)
    }

    fn search(
        &self,
        thread: &mut Thread,
        wanted: &Value,
        places: std::ops::Range<usize>,
    ) -> PyResult<Option<usize>> {
        let version = self.version();
        let items = self
            .items(thread)
            .range(places.start.min(places.end)..places.end);
        let is_other = |item: &&Value| protocol::plainly_equal(item, wanted) == Some(false);
        let skipped = items.take_while(is_other).count();
        for place in places.skip(skipped) {
            if self.matches(thread, place, wanted)? {
                return Ok(Some(place));
            }
            if self.version() != version {
                raise!(RuntimeError, "{MUTATED}");
            }
        }
        Ok(None)
    }

    pub fn repeat(&self, thread: &mut Thread, times: i64) -> PyResult<()> {
        let length = self.__len__(thread);
        if length == 0 || times == 1 {
            return Ok(());
        }
        if times < 1 {
            self.clear(thread);
            return Ok(());
        }

        // Rounds that the limit would push out again are left out.
        let most = self.maxlen().map_or(usize::MAX, |it| it.div_ceil(length));
        let added = length.saturating_mul((times as usize).min(most) - 1);
        let items = self.edit(thread);
        items.try_reserve(added)?;
        for place in 0..added {
            items.push_back(items[place].clone());
        }

        if let Some(limit) = self.maxlen() {
            items.drain(..items.len().saturating_sub(limit));
        }
        Ok(())
    }
}

#[cold]
fn unusual_index(thread: &mut Thread, index: &Value) -> PyResult<i64> {
    if !protocol::has_index(thread, index) {
        let found = index.type_name();
        raise!(TypeError, "sequence index must be integer, not '{found}'");
    }
    protocol::clamped_index(thread, index)
}

#[natives(leaf(changes_receiver))]
impl Deque {
    /// Make a sequence that is quick to change at both ends.
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Fill it from the iterable, keeping at most maxlen items.
    #[named]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        iterable: Option<&Value>,
        maxlen: Maybe<&Value>,
    ) -> PyResult<()> {
        let limit = match maxlen {
            None => None,
            Some(given) if given.as_int().is_none() => raise!(TypeError, "an integer is required"),
            Some(given) => match protocol::index(thread, given)? {
                ..0 => raise!(ValueError, "maxlen must be non-negative"),
                limit => Some(limit as usize),
            },
        };
        this.limit.set(limit);
        this.clear(thread);

        let Some(iterable) = iterable else {
            return Ok(());
        };
        if let Some(items) = protocol::plain_items(thread, iterable) {
            let kept = &items[items.len().saturating_sub(limit.unwrap_or(usize::MAX))..];
            ensure_room(size_of_val(kept))?;
            *this.edit(thread) = kept.to_vec().into();
            return Ok(());
        }
        protocol::for_each(thread, iterable, |thread, item| {
            this.push(thread, End::Right, item)
        })
    }

    /// The most items that it keeps, or None.
    #[getter]
    fn maxlen(&self) -> Option<usize> {
        self.limit.get()
    }

    /// Add the item on the right.
    #[leaf]
    fn append(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.push(thread, End::Right, item.clone())
    }

    /// Add the item on the left.
    #[leaf]
    fn appendleft(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        self.push(thread, End::Left, item.clone())
    }

    /// Remove and return the rightmost item.
    #[leaf]
    fn pop(&self, thread: &mut Thread) -> PyResult {
        self.take(thread, End::Right)
    }

    /// Remove and return the leftmost item.
    #[leaf]
    fn popleft(&self, thread: &mut Thread) -> PyResult {
        self.take(thread, End::Left)
    }

    /// Add each item on the right.
    #[leaf]
    pub fn extend(thread: &mut Thread, this: &Obj<Self>, iterable: &Value) -> PyResult<()> {
        Self::push_all(this, thread, End::Right, iterable)
    }

    /// Add each item on the left, which reverses their order.
    #[leaf]
    fn extendleft(thread: &mut Thread, this: &Obj<Self>, iterable: &Value) -> PyResult<()> {
        Self::push_all(this, thread, End::Left, iterable)
    }

    /// Add the item before the index.
    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        let length = self.__len__(thread);
        if self.maxlen() == Some(length) {
            raise!(IndexError, "deque already at its maximum size");
        }
        let place = Bounds::gap_at(index).within(length).start as usize;
        let items = self.edit(thread);
        items.try_reserve(1)?;
        items.insert(place, item.clone());
        Ok(())
    }

    /// Remove the first item that equals the value.
    fn remove(&self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let version = self.version();
        for place in 0..self.__len__(thread) {
            let is_found = self.matches(thread, place, value)?;
            if self.version() != version {
                raise!(IndexError, "{MUTATED}");
            }
            if is_found {
                self.edit(thread).remove(place);
                return Ok(());
            }
        }
        raise!(ValueError, "deque.remove(x): x not in deque")
    }

    /// Remove all items.
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        if self.__len__(thread) > 0 {
            self.edit(thread).clear();
        }
    }

    /// Reverse the items in place.
    #[leaf]
    fn reverse(&self, thread: &mut Thread) {
        self.edit(thread).make_contiguous().reverse();
    }

    /// Move n items from the right end to the left, or the other way if n is negative.
    #[leaf]
    #[defaults = "n=1"]
    fn rotate(&self, thread: &mut Thread, n: Option<i64>) {
        let length = self.__len__(thread) as i64;
        if length > 1 {
            let steps = n.unwrap_or(1).rem_euclid(length);
            self.edit(thread).rotate_right(steps as usize);
        }
    }

    /// Return how many items equal the value.
    fn count(&self, thread: &mut Thread, value: &Value) -> PyResult<usize> {
        let version = self.version();
        let mut count = 0;
        for place in 0..self.__len__(thread) {
            count += usize::from(self.matches(thread, place, value)?);
            if self.version() != version {
                raise!(RuntimeError, "{MUTATED}");
            }
        }
        Ok(count)
    }

    /// Return the index of the first item that equals the value.
    fn index(
        &self,
        thread: &mut Thread,
        value: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        let mut bound = |given: Option<&Value>| {
            let index = given.map(|given| protocol::clamped_index(thread, given));
            index.transpose()
        };
        let bounds = Bounds {
            start: bound(start)?,
            stop: bound(stop)?,
            step: 1,
        };
        let range = bounds.within(self.__len__(thread));

        let places = range.start as usize..range.stop as usize;
        let Some(place) = self.search(thread, value, places)? else {
            raise!(ValueError, "deque.index(x): x not in deque")
        };
        Ok(place)
    }

    /// Return a shallow copy.
    pub fn copy(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Self>> {
        let class = this.own_class();
        if class.is_built_in {
            return Ok(Ref::new(Self {
                items: Guarded::new(this.copy_items(thread)?),
                limit: this.limit.clone(),
                version: Cell::new(0),
            }));
        }
        let mut arguments = vec![this.to_value()];
        arguments.extend(this.maxlen().map(Value::from));

        let copy = protocol::call(thread, &class.view(), &arguments)?;
        let Some(copy) = copy.to_ref() else {
            let (name, found) = (class.name(), copy.type_name());
            raise!(TypeError, "{name}() must return a deque, not {found}")
        };
        Ok(copy)
    }

    /// Return a shallow copy.
    fn __copy__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Self>> {
        Self::copy(thread, this)
    }

    /// Return len(self).
    #[leaf]
    fn __len__(&self, thread: &Thread) -> usize {
        self.items(thread).len()
    }

    /// Return self[index].
    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, index: &Value) -> PyResult {
        let position = self.position(thread, index)?;
        Ok(self.items(thread)[position].clone())
    }

    /// Set self[index].
    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, index: &Value, item: &Value) -> PyResult<()> {
        let position = self.position(thread, index)?;
        self.items.get_mut(thread)[position] = item.clone();
        Ok(())
    }

    /// Delete self[index].
    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, index: &Value) -> PyResult<()> {
        let position = self.position(thread, index)?;
        self.edit(thread).remove(position);
        Ok(())
    }

    /// Return whether an item equals the value.
    #[leaf]
    fn __contains__(&self, thread: &mut Thread, value: &Value) -> PyResult<bool> {
        let places = 0..self.__len__(thread);
        Ok(self.search(thread, value, places)?.is_some())
    }

    /// Return iter(self).
    #[leaf]
    fn __iter__(thread: &Thread, this: &Obj<Self>) -> Ref<Forward> {
        Forward::over(thread, this, 0)
    }

    /// Return reversed(self).
    #[leaf]
    fn __reversed__(thread: &Thread, this: &Obj<Self>) -> Ref<Backward> {
        Backward::over(thread, this, 0)
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Tuple>> {
        let arguments = match this.maxlen() {
            Some(limit) => (Tuple::new([]), limit).into(),
            None => Tuple::new([]).into(),
        };
        Ok(Tuple::new([
            this.own_class().into(),
            arguments,
            protocol::call_method(thread, &this.view(), intern!("__getstate__"), &[])?,
            protocol::iter(thread, &this.view())?,
        ]))
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let mut is_inside_itself = true;
        let listed = protocol::container_repr(thread, &this.view(), ["[", "]"], |thread| {
            is_inside_itself = false;
            let items = protocol::collect(thread, &this.view())?;
            protocol::join_reprs(thread, &items)
        })?;

        let name = this.own_class().name();
        Ok(match this.maxlen() {
            _ if is_inside_itself => listed,
            Some(limit) => text!("{name}({listed}, maxlen={limit})"),
            None => text!("{name}({listed})"),
        })
    }
}
