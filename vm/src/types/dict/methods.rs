//! The methods of `dict`.

#![forbid(unsafe_code)]

use super::{DictIterator, OnClash, Part};
use crate::prelude::*;
use crate::runtime::shapes;

#[natives(leaf(changes_receiver))]
impl Dict {
    /// A mapping that keeps its keys in the order of insertion.
    #[leaf]
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Guarded::default()))
    }

    #[leaf]
    fn __init__(
        &self,
        thread: &mut Thread,
        other: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        self.update(thread, other, keywords)
    }

    #[leaf]
    fn __len__(&self, thread: &Thread) -> usize {
        self.length(thread)
    }

    #[leaf]
    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        self.contains(thread, key)
    }

    #[leaf]
    pub(crate) fn __getitem__(thread: &mut Thread, this: &Obj<Self>, key: &Value) -> PyResult {
        if let Some(found) = this.get(thread, key)? {
            return Ok(found);
        }
        let args = std::slice::from_ref(key);
        let made = protocol::call_special(thread, &this.view(), intern!("__missing__"), args)?;
        made.ok_or_else(|| protocol::key_error(key))
    }

    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        self.set(thread, key, value.clone())
    }

    #[leaf]
    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        match self.remove(thread, key)? {
            Some(_) => Ok(()),
            None => Err(protocol::key_error(key)),
        }
    }

    #[leaf]
    fn __iter__(thread: &Thread, this: &Obj<Self>) -> Ref<DictIterator> {
        DictIterator::forward(thread, this, Part::Keys)
    }

    #[leaf]
    fn __reversed__(thread: &Thread, this: &Obj<Self>) -> Ref<DictIterator> {
        DictIterator::backward(thread, this, Part::Keys)
    }

    #[leaf(reads)]
    fn __or__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        match other.downcast() {
            Some(other) => union(thread, this, other),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __ror__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        match other.downcast() {
            Some(other) => union(thread, other, this),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __ior__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        this.merge(thread, other)?;
        Ok(this.into())
    }

    #[leaf]
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        match other.downcast::<Self>() {
            Some(other) => Ok(self.equals(thread, other)?.into()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[leaf]
    fn __ne__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        match other.downcast::<Self>() {
            Some(other) => Ok((!self.equals(thread, other)?).into()),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        protocol::container_repr(thread, &this.view(), ["{", "}"], |thread| {
            let mut text = TextBuf::with_capacity(64);
            let mut position = 0;
            while let Some((key, value)) = this.next_item(thread, &mut position) {
                if !text.is_empty() {
                    text.push_text(", ");
                }
                protocol::push_repr(thread, &mut text, &key)?;
                text.push_text(": ");
                protocol::push_repr(thread, &mut text, &value)?;
            }
            Ok(text)
        })
    }

    /// Return a live, set-like view of the keys.
    #[leaf]
    fn keys(this: &Obj<Self>) -> Value {
        Part::Keys.view(Part::Keys.view_class(), this)
    }

    /// Return a live view of the values.
    #[leaf]
    fn values(this: &Obj<Self>) -> Value {
        Part::Values.view(Part::Values.view_class(), this)
    }

    /// Return a live, set-like view of the (key, value) pairs.
    #[leaf]
    fn items(this: &Obj<Self>) -> Value {
        Part::Items.view(Part::Items.view_class(), this)
    }

    /// Return a new dict of the same items.
    #[leaf]
    fn copy(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Self>> {
        let copy = Self::new();
        if this.length(thread) > 0 {
            copy.merge_mapping(thread, &this.view(), OnClash::Replace)?;
        }
        Ok(copy)
    }

    /// Remove every item.
    pub fn clear(&self, thread: &mut Thread) {
        *self.0.get_mut(thread) = DictTable::default();
    }

    /// Remove the newest item and return it as a (key, value) pair, or raise KeyError.
    fn popitem(&self, thread: &mut Thread) -> PyResult<(Value, Value)> {
        match self.remove_last(thread) {
            Some(item) => Ok(item),
            None => raise!(KeyError, "popitem(): dictionary is empty"),
        }
    }

    /// Return the key's value, or the default if it has none.
    #[leaf]
    #[name = "get"]
    #[id(DictGet)]
    fn get_or(
        &self,
        thread: &mut Thread,
        key: &Value,
        default: Option<&Value>,
    ) -> PyResult<Option<Value>> {
        Ok(self.get(thread, key)?.or_else(|| default.cloned()))
    }

    /// Remove the key and return its value. If it has none, return the default or raise KeyError.
    #[leaf]
    fn pop(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        // An empty dict does not even hash the key.
        if self.length(thread) > 0
            && let Some(value) = self.remove(thread, key)?
        {
            return Ok(value);
        }
        default.cloned().ok_or_else(|| protocol::key_error(key))
    }

    /// Return the key's value, after giving it the default if it has none.
    #[leaf]
    fn setdefault(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        self.get_or_insert(thread, key, default.cloned().into())
    }

    /// Add the items of a mapping or of an iterable of pairs, and then the keyword arguments.
    // If it fails halfway as a leaf, doing it all again comes to the same.
    #[leaf]
    fn update(
        &self,
        thread: &mut Thread,
        other: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        if let Some(other) = other {
            self.merge(thread, other)?;
        }
        for (name, value) in keywords.iter() {
            self.set(thread, &name.view(), value.clone())?;
        }
        Ok(())
    }

    /// Make a mapping of this class in which each of the keys has the one value.
    #[classmethod]
    pub fn fromkeys(
        thread: &mut Thread,
        class: &Value,
        keys: &Value,
        value: Option<&Value>,
    ) -> PyResult {
        let made = protocol::call(thread, class, &[])?;
        let value = Value::from(value.cloned());
        match made.exact::<Self>() {
            Some(dict) if let Some(keys) = HashedKeys::of_plain(keys) => {
                keys.for_each(thread, |thread, hash, key| {
                    dict.set_hashed(thread, hash, key, value.clone())
                })?;
            }
            Some(dict) => protocol::for_each(thread, keys, |thread, key| {
                dict.set(thread, &key, value.clone())
            })?,
            None => protocol::for_each(thread, keys, |thread, key| {
                protocol::set_item(thread, &made, &key, Some(value.clone()))
            })?,
        }
        Ok(made)
    }
}

fn union(thread: &mut Thread, first: &Obj<Dict>, second: &Obj<Dict>) -> PyResult {
    let union = Dict::copy(thread, first)?;
    union.merge(thread, &second.view())?;
    Ok(union.into())
}

impl Dict {
    /// Whether the other has each of these keys, or items. `None` if finding out might run Python code.
    pub(super) fn is_plainly_within(
        &self,
        thread: &Thread,
        other: &Self,
        part: Part,
    ) -> Option<bool> {
        let others = other.0.get(thread);
        for entry in self
            .0
            .get(thread)
            .entries()
            .iter()
            .filter(|it| it.is_live())
        {
            let is_key = |key: &Value| protocol::plainly_equal(key, &entry.key);
            if !shapes::is_scalar(entry.key.shape_id()) {
                return None;
            }
            let Some(at) = others.find(entry.hash, |key| is_key(key) != Some(false)) else {
                return Some(false);
            };
            let found = &others.entries()[at];
            is_key(&found.key)?;
            if part == Part::Items
                && found.value.bits() != entry.value.bits()
                && !protocol::plainly_equal(&entry.value.get(), &found.value.get())?
            {
                return Some(false);
            }
        }
        Some(true)
    }

    pub fn equals(&self, thread: &mut Thread, other: &Self) -> PyResult<bool> {
        if self.length(thread) != other.length(thread) {
            return Ok(false);
        }
        if let Some(is_within) = self.is_plainly_within(thread, other, Part::Items) {
            return Ok(is_within);
        }
        let mut position = 0;
        while let Some(item) = self.next_hashed(thread, &mut position) {
            let Some(found) = other.get_hashed(thread, item.hash, &item.key)? else {
                return Ok(false);
            };
            if !protocol::equal(thread, &item.value, &found)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
