//! Adding the items of a mapping, or of an iterable of pairs, to a dict.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::runtime::Traits;

/// What to do about a key that the dict already has.
#[derive(Clone, Copy, PartialEq)]
pub enum OnClash {
    Replace,
    Stop,
}

impl Dict {
    /// `update` with one argument.
    pub fn merge(&self, thread: &mut Thread, other: &Value) -> PyResult<()> {
        let is_built_in_iterator = other.class().is_built_in && other.class().next.is_some();
        if is_built_in_iterator
            && let Some(zip) = other.downcast::<Zip>().filter(|zip| !zip.is_strict.get())
            && let [keys, values] = zip.iterators.items()
        {
            return self.merge_zipped(thread, keys, values);
        }
        let has_no_keys = is_built_in_iterator || protocol::plain_items(thread, other).is_some();
        if other.is_exactly::<Self>()
            || !has_no_keys && protocol::find_attr(thread, other, intern!("keys"))?.is_some()
        {
            self.merge_mapping(thread, other, OnClash::Replace)?;
            return Ok(());
        }
        let mut number = 0;
        protocol::for_each(thread, other, |thread, pair| {
            self.merge_pair(thread, &pair, number)?;
            number += 1;
            Ok(())
        })
    }

    /// Adds the items of anything with `keys` and `__getitem__`. Gives the key that it stopped at.
    pub fn merge_mapping(
        &self,
        thread: &mut Thread,
        mapping: &Value,
        on_clash: OnClash,
    ) -> PyResult<Option<Value>> {
        if let Some(other) = Self::iterating_plainly(thread, mapping) {
            return self.merge_dict(thread, other, on_clash);
        }
        for key in keys_of(thread, mapping)? {
            if on_clash == OnClash::Stop && self.contains(thread, &key)? {
                return Ok(Some(key));
            }
            let value = protocol::get_item(thread, mapping, &key)?;
            self.set(thread, &key, value)?;
        }
        Ok(None)
    }

    /// The dict, unless its class has its own `__iter__`. CPython reads the others directly.
    pub(super) fn iterating_plainly<'a>(
        thread: &Thread,
        mapping: &'a Value,
    ) -> Option<&'a Obj<Self>> {
        if let Some(exact) = mapping.exact() {
            return Some(exact);
        }
        let dict = mapping.downcast()?;
        let is_plain = mapping.class().has(thread, Traits::ITERATES_AS_CONTAINER);
        is_plain.then_some(dict)
    }

    fn merge_dict(
        &self,
        thread: &mut Thread,
        other: &Self,
        on_clash: OnClash,
    ) -> PyResult<Option<Value>> {
        let count = other.length(thread);
        if count == 0 || std::ptr::eq(self, other) {
            return Ok(None);
        }
        if self.length(thread) == 0 && !self.0.get(thread).is_watched() {
            crate::heap::ensure_room(2 * size_of_val(other.0.get(thread).entries()))?;
            *self.0.get_mut(thread) = other.0.get(thread).duplicate();
            return Ok(None);
        }
        self.table_to_change(thread)?.expect(count)?;

        let extent = |thread: &Thread| other.0.get(thread).entries().len();
        let extent_before = extent(thread);
        let mut position = 0;
        while let Some(item) = other.next_hashed(thread, &mut position) {
            if on_clash == OnClash::Stop && self.locate(thread, item.hash, &item.key)?.is_some() {
                return Ok(Some(item.key));
            }
            self.set_hashed(thread, item.hash, &item.key, item.value)?;
            if extent(thread) != extent_before {
                raise!(RuntimeError, "dict mutated during update");
            }
        }
        Ok(None)
    }

    /// Takes the pairs from the two iterators of a `zip`, without making their tuples.
    fn merge_zipped(&self, thread: &mut Thread, keys: &Value, values: &Value) -> PyResult<()> {
        thread.leave_leaf()?;
        protocol::find_in_rest(thread, keys, |thread, key| {
            let Some(value) = protocol::next(thread, values)? else {
                return Ok(true);
            };
            self.set(thread, &key, value)?;
            Ok(false)
        })?;
        Ok(())
    }

    fn merge_pair(&self, thread: &mut Thread, pair: &Value, number: usize) -> PyResult<()> {
        if let Some([key, value]) = pair.exact::<Tuple>().map(|pair| pair.items()) {
            return self.set(thread, key, value.clone());
        }
        thread.leave_leaf()?;
        let items = if protocol::is_iterable(thread, pair) {
            protocol::collect_sequence(thread, pair)
        } else {
            Err(Exc::TypeError.error("object is not iterable"))
        };
        match items {
            Ok(items) => match &items[..] {
                [key, value] => self.set(thread, key, value.clone()),
                _ => raise!(
                    ValueError,
                    "dictionary update sequence element #{number} has length {}; 2 is required",
                    items.len()
                ),
            },
            Err(error) if error.is(Exc::TypeError) => Err(error.with_note(
                thread,
                text!("Cannot convert dictionary update sequence element #{number} to a sequence"),
            )),
            Err(error) => Err(error),
        }
    }
}

fn keys_of(thread: &mut Thread, mapping: &Value) -> PyResult<Vec<Value>> {
    let keys = protocol::call_method(thread, mapping, intern!("keys"), &[])?;
    if !protocol::is_iterable(thread, &keys) {
        raise!(
            TypeError,
            "{}.keys() returned a non-iterable (type {})",
            mapping.type_name(),
            keys.type_name()
        );
    }
    protocol::collect_sequence(thread, &keys)
}
