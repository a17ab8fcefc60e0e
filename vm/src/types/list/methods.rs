//! The methods of `list`.

#![forbid(unsafe_code)]

use super::sort;
use crate::heap::{ensure_room, pool};
use crate::prelude::*;
use crate::types::sequence;

#[natives]
impl List {
    /// A sequence that can change.
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::payload(Vec::new()))
    }

    #[leaf]
    #[defaults = "iterable=()"]
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[name = "iterable"] items: Option<&Value>,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<()> {
        keywords.refuse_unless_overridden(thread, this.own_class(), intern!("__new__"))?;
        if !this.items(thread).is_empty() {
            thread.leave_leaf()?;
            this.clear(thread);
        }
        match items {
            Some(items) => Self::extend(thread, this, items),
            None => Ok(()),
        }
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        protocol::container_repr(thread, &this.view(), ["[", "]"], |thread| {
            let mut text = TextBuf::with_capacity(64);
            let mut position = 0;
            while let Some(item) = this.item(thread, position) {
                if position > 0 {
                    text.push_text(", ");
                }
                protocol::push_repr(thread, &mut text, &item)?;
                position += 1;
            }
            Ok(text)
        })
    }

    #[leaf]
    pub fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        if let Some(slice) = key.exact::<Slice>() {
            return self.set_slice(thread, slice, value);
        }
        let position = self.assigned_position(thread, key)?;
        self.replace(thread, position, value.clone());
        Ok(())
    }

    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        let Some(slice) = key.exact::<Slice>() else {
            let position = self.assigned_position(thread, key)?;
            self.edit(thread, |items| items.remove(position));
            return Ok(());
        };
        let range = slice.bounds(thread)?.within(self.items(thread).len());
        self.edit(thread, |items| {
            if let Some(span) = range.span() {
                items.drain(span);
                return;
            }
            for index in range.indices() {
                items[index] = Value::EMPTY;
            }
            items.retain(|item| !item.is_empty());
        });
        Ok(())
    }

    #[leaf]
    fn __reversed__(thread: &Thread, this: &Obj<Self>) -> Value {
        Reversed::over_list(thread, this)
    }

    #[leaf]
    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, items: &Value) -> PyResult {
        Self::extend(thread, this, items)?;
        Ok(this.into())
    }

    fn __imul__(thread: &mut Thread, this: &Obj<Self>, times: &Value) -> PyResult {
        let Some(times) = sequence::repetitions(thread, times)? else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let repeated = sequence::repeat_items(this.items(thread), times)?;
        this.edit(thread, |items| *items = repeated);
        Ok(this.into())
    }

    /// Add an item at the end of the list.
    #[leaf]
    #[id(ListAppend)]
    fn append(&self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        self.push(thread, object.clone())
    }

    /// Remove every item.
    #[leaf]
    fn clear(&self, thread: &mut Thread) {
        drop(self.edit(thread, std::mem::take));
    }

    /// Return a new list of the same items.
    #[leaf]
    fn copy(&self, thread: &Thread) -> PyResult {
        ensure_room(size_of_val(self.items(thread)))?;
        Ok(Self::copying(self.items(thread)))
    }

    /// Turn the order of the items around, in place.
    #[leaf]
    fn reverse(&self, thread: &mut Thread) {
        self.0.get_mut(thread).reverse();
    }

    /// Return how many items equal the value.
    #[leaf]
    fn count(thread: &mut Thread, this: &Obj<Self>, value: &Value) -> PyResult<usize> {
        sequence::count(thread, &this.view(), value)
    }

    /// Return the position of the first item that equals the value, or raise ValueError.
    #[leaf]
    #[defaults = "start=0, stop=9223372036854775807"]
    fn index(
        thread: &mut Thread,
        this: &Obj<Self>,
        value: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        sequence::index(thread, &this.view(), value, start, stop)
    }

    /// Add each item of an iterable at the end of the list.
    #[leaf]
    pub fn extend(thread: &mut Thread, this: &Obj<Self>, iterable: &Value) -> PyResult<()> {
        let itself = iterable.is(&this.view()).then(|| this.copy(thread));
        let itself = itself.transpose()?;
        let iterable = itself.as_ref().unwrap_or(iterable);
        if let Some(count) = protocol::plain_items(thread, iterable).map(<[_]>::len) {
            // Taking the items out for a moment lets the other list's be read.
            let mut items = this.edit(thread, std::mem::take);
            let outcome = pool::reserve(&mut items, count).map_err(PyErr::from);
            if outcome.is_ok() {
                items
                    .extend_from_slice(protocol::plain_items(thread, iterable).unwrap_or_default());
            }
            this.edit(thread, |own| *own = items);
            return outcome;
        }
        if let Some(more) = sequence::all_items(thread, iterable)? {
            return this.append_all(thread, more);
        }
        let length = this.items(thread).len();
        let outcome = protocol::extend_list(thread, this, iterable);
        if outcome.is_err() && thread.in_leaf {
            // The interpreter will make the call again.
            this.edit(thread, |items| items.truncate(length));
        }
        outcome
    }

    /// Put an item before the one at the index.
    #[leaf]
    fn insert(&self, thread: &mut Thread, index: i64, item: &Value) -> PyResult<()> {
        self.edit(thread, |items| {
            items.try_reserve(1)?;
            items.insert(sequence::clamp_position(index, items.len()), item.clone());
            Ok(())
        })
    }

    /// Remove the item at the index, or the last one, and return it.
    #[leaf]
    #[inline]
    #[id(ListPop)]
    #[defaults = "index=-1"]
    fn pop(&self, thread: &mut Thread, index: Option<i64>) -> PyResult {
        self.edit(thread, |items| {
            match protocol::position(index.unwrap_or(-1), items.len()) {
                Some(position) => Ok(items.remove(position)),
                None if items.is_empty() => raise!(IndexError, "pop from empty list"),
                None => raise!(IndexError, "pop index out of range"),
            }
        })
    }

    /// Remove the first item that equals the value, or raise ValueError.
    #[leaf]
    fn remove(thread: &mut Thread, this: &Obj<Self>, value: &Value) -> PyResult<()> {
        let Some(position) = sequence::search(thread, &this.view(), value, 0..usize::MAX)? else {
            raise!(ValueError, "list.remove(x): x not in list")
        };
        // The comparison may have shortened the list.
        if position < this.items(thread).len() {
            this.edit(thread, |items| items.remove(position));
        }
        Ok(())
    }

    /// Put the items in ascending order, in place. Equal items keep their order.
    #[leaf]
    #[defaults = "reverse=False"]
    fn sort(
        &self,
        thread: &mut Thread,
        #[keyword] key: Maybe<&Value>,
        #[keyword] reverse: Option<bool>,
    ) -> PyResult<()> {
        // Meanwhile the list looks empty, and anything that is put in it shows.
        let mut items = self.edit(thread, std::mem::take);
        let outcome = sort(thread, &mut items, key, reverse.unwrap_or(false));
        let intruders = self.edit(thread, |own| std::mem::replace(own, items));
        outcome?;
        if intruders.capacity() > 0 {
            raise!(ValueError, "list modified during sort");
        }
        Ok(())
    }
}

impl List {
    pub(crate) fn append_all(&self, thread: &mut Thread, mut more: Vec<Value>) -> PyResult<()> {
        self.edit(thread, |items| {
            if items.is_empty() && items.capacity() < more.len() {
                std::mem::swap(items, &mut more);
            } else {
                items.try_reserve(more.len())?;
                items.append(&mut more);
            }
            Ok(())
        })
    }

    #[inline(always)]
    pub fn set_slice(&self, thread: &mut Thread, slice: &Slice, value: &Value) -> PyResult<()> {
        let bounds = slice.bounds(thread)?;
        if let Some(source) = value.exact::<List>()
            && !std::ptr::eq::<Self>(&**source, self)
            && let Some(span) = bounds.within(self.items(thread).len()).span()
            && span.len() == source.items(thread).len()
        {
            self.copy_from(thread, span.start, source);
            return Ok(());
        }
        self.splice(thread, bounds, value)
    }

    fn splice(&self, thread: &mut Thread, bounds: Bounds, value: &Value) -> PyResult<()> {
        if !protocol::is_iterable(thread, value) {
            raise!(TypeError, "must assign iterable to extended slice");
        }
        let new = match value.downcast::<Self>() {
            Some(list) if std::ptr::eq::<Self>(&**list, self) => self.items(thread).to_vec(),
            _ => protocol::collect_sequence(thread, value)?,
        };
        let range = bounds.within(self.items(thread).len());
        if range.length() == new.len() {
            let items = self.0.get_mut(thread);
            for (index, item) in range.indices().zip(new) {
                items[index] = item;
            }
            return Ok(());
        }
        let Some(span) = range.span() else {
            raise!(
                ValueError,
                "attempt to assign sequence of size {} to extended slice of size {}",
                new.len(),
                range.length()
            );
        };
        self.edit(thread, |items| {
            items.try_reserve(new.len().saturating_sub(span.len()))?;
            items.splice(span, new);
            Ok(())
        })
    }

    fn assigned_position(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        let index = sequence::item_index(thread, "list", key)?;
        match protocol::position(index, self.length()) {
            Some(position) => Ok(position),
            None => raise!(IndexError, "list assignment index out of range"),
        }
    }
}
