//! `dict`.

mod table;

pub use table::DictTable;

use crate::prelude::*;
use crate::runtime::watch::{Binding, Watch};

pub struct Dict(pub Guarded<DictTable>);

class!(Dict = DICT, "dict", [0], natives: &[Dict::NATIVES, Generic::NATIVES], subclassable: true, hashable: false);

impl Dict {
    pub const LENGTH_OFFSET: usize = 8 + std::mem::offset_of!(DictTable, length);

    /// The payload of an empty dict, which owns nothing.
    pub fn empty_words() -> [i64; size_of::<Self>() / 8] {
        // SAFETY: a table is whole words, with no padding.
        unsafe { std::mem::transmute(DictTable::default()) }
    }

    /// The values, if the keys are exactly these strings in this order.
    pub fn values_named(&self, thread: &Thread, names: &[Value]) -> Option<Ref<Tuple>> {
        let entries = &self.0.get(thread).entries;
        let is_named = |(entry, name): (&table::Entry, _)| {
            !entry.key.is_empty() && protocol::plainly_equal(&entry.key, name) == Some(true)
        };
        (entries.len() == names.len() && entries.iter().zip(names).all(is_named))
            .then(|| Tuple::new(entries.iter().map(|entry| entry.value.get())))
    }

    pub fn new() -> Ref<Self> {
        Self::from_table(DictTable::default())
    }

    /// From keys and values in turn.
    pub fn of_pairs(thread: &mut Thread, items: &[Value]) -> PyResult {
        let dict = Self::from_table(DictTable::with_capacity(items.len() / 2));
        items
            .chunks_exact(2)
            .try_for_each(|pair| dict.set(thread, &pair[0], pair[1].clone()))
            .map(|()| dict.into())
    }

    /// Constants hash and compare without running Python code.
    pub fn of_constants(items: impl IntoIterator<Item = (Value, Value)>) -> Ref<Self> {
        let mut table = DictTable::default();
        for (key, value) in items {
            let hash = protocol::plain_hash(&key).expect("constants are hashable");
            table.put(
                table.find(hash, |other| {
                    protocol::plainly_equal(other, &key) == Some(true)
                }),
                hash,
                &key,
                value,
            );
        }
        Self::from_table(table)
    }

    pub fn from_table(table: DictTable) -> Ref<Self> {
        Ref::new(Self(Guarded::new(table)))
    }

    pub fn length(&self, thread: &Thread) -> usize {
        self.0.get(thread).length
    }

    /// Whether it is empty, with nothing assumed of it.
    pub(crate) fn is_untouched(&self, thread: &Thread) -> bool {
        self.length(thread) == 0 && self.0.get(thread).watch.get().is_none()
    }

    /// Returns the key's hash and its entry.
    #[inline(always)]
    fn locate(&self, thread: &mut Thread, key: &Value) -> PyResult<(u64, Option<usize>)> {
        let (hash, mut is_sure) = (protocol::hash_key(thread, key, "dict key")?, true);
        let found = self.0.get(thread).find(hash, |candidate| {
            protocol::plainly_equal(candidate, key).unwrap_or_else(|| std::mem::take(&mut is_sure))
        });
        if is_sure {
            Ok((hash, found))
        } else {
            self.locate_by_asking(thread, hash, key)
        }
    }

    #[inline(never)]
    fn locate_by_asking(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
    ) -> PyResult<(u64, Option<usize>)> {
        // `__eq__` may change the dict, so it is asked between searches, not during one.
        let mut unequal: Vec<Value> = Vec::new();
        loop {
            let mut undecided = None;
            let found = self.0.get(thread).find(hash, |candidate| {
                protocol::plainly_equal(candidate, key).unwrap_or_else(|| {
                    undecided = Some(candidate.clone())
                        .filter(|candidate| !unequal.iter().any(|known| known.is(candidate)));
                    undecided.is_some()
                })
            });
            match undecided {
                None => return Ok((hash, found)),
                Some(candidate) if !protocol::equal(thread, &candidate, key)? => {
                    unequal.push(candidate)
                }
                Some(equal) => {
                    return Ok((
                        hash,
                        self.0
                            .get(thread)
                            .find(hash, |candidate| candidate.is(&equal)),
                    ));
                }
            }
        }
    }

    #[inline]
    pub fn get(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        Ok(self
            .locate(thread, key)?
            .1
            .map(|at| self.0.get(thread).entries[at].value.get()))
    }

    pub fn set(&self, thread: &mut Thread, key: &Value, value: Value) -> PyResult<()> {
        let (hash, found) = self.locate(thread, key)?;
        if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        if found.is_none() {
            self.0.get(thread).ensure_room_to_push()?;
        }
        self.0.get_mut(thread).put(found, hash, key, value);
        Ok(())
    }

    /// As [`Self::get`], for a key whose hash is known.
    pub fn get_hashed(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
    ) -> PyResult<Option<Value>> {
        let (_, found) = self.locate_by_asking(thread, hash, key)?;
        Ok(found.map(|at| self.0.get(thread).entries[at].value.get()))
    }

    /// As [`Self::set`], for a key whose hash is known.
    pub fn set_hashed(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
        value: Value,
    ) -> PyResult<()> {
        thread.leave_leaf()?;
        let (_, found) = self.locate_by_asking(thread, hash, key)?;
        if found.is_none() {
            self.0.get(thread).ensure_room_to_push()?;
        }
        self.0.get_mut(thread).put(found, hash, key, value);
        Ok(())
    }

    /// Adds one to the key's value, if that is a small integer, and tells whether it was.
    #[inline]
    pub fn increment(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let ((hash, found), table) = (self.locate(thread, key)?, self.0.get_mut(thread));
        let count = found.and_then(|at| table.entries[at].value.peek().small_int());
        Ok(count
            .map(|count| table.put(found, hash, key, (count + 1).into()))
            .is_some())
    }

    /// The key's value, which `default` becomes if it has none.
    pub fn get_or_insert(&self, thread: &mut Thread, key: &Value, default: Value) -> PyResult {
        let (hash, found) = self.locate(thread, key)?;
        if let Some(at) = found {
            return Ok(self.0.get(thread).entries[at].value.get());
        } else if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        self.0.get(thread).ensure_room_to_push()?;
        self.0
            .get_mut(thread)
            .push(hash, key.clone(), default.clone());
        Ok(default)
    }

    pub fn remove(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        Ok(self
            .locate(thread, key)?
            .1
            .map(|at| self.0.get_mut(thread).remove(at).1))
    }

    /// Makes the key the last, or else the first. Gives its value, if it has one.
    pub fn move_to_end(
        &self,
        thread: &mut Thread,
        key: &Value,
        last: bool,
    ) -> PyResult<Option<Value>> {
        let (hash, Some(at)) = self.locate(thread, key)? else {
            return Ok(None);
        };
        if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        let table = self.0.get_mut(thread);
        let found = table.entries[at].value.get();
        if at
            != if last {
                table.entries.len() - 1
            } else {
                table.first
            }
        {
            let (key, value) = table.remove(at);
            if last {
                table.push(hash, key, value)
            } else {
                table.push_front(hash, key, value)
            }
        }
        Ok(Some(found))
    }

    pub fn remove_first(&self, thread: &mut Thread) -> Option<(Value, Value)> {
        let table = self.0.get_mut(thread);
        (table.length > 0).then(|| table.remove(table.first))
    }

    pub fn remove_last(&self, thread: &mut Thread) -> Option<(Value, Value)> {
        let table = self.0.get_mut(thread);
        table
            .entries
            .len()
            .checked_sub(1)
            .map(|last| table.remove(last))
    }

    #[inline]
    pub fn get_str(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        let table = self.0.get(thread);
        table.find_str(name).map(|at| table.entries[at].value.get())
    }

    pub fn set_str(&self, thread: &mut Thread, name: &Obj<Str>, value: Value) {
        self.0.get_mut(thread).set_str(name, value);
    }

    pub fn remove_str(&self, thread: &mut Thread, name: &Obj<Str>) -> Option<Value> {
        let table = self.0.get_mut(thread);
        table.find_str(name).map(|at| table.remove(at).1)
    }

    /// The first item at or after `position`, which moves past it.
    #[inline]
    pub fn next_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        let table = self.0.get(thread);
        let at = ((*position).max(table.first)..table.entries.len())
            .find(|&at| !table.entries[at].key.is_empty())?;
        *position = at + 1;
        Some((table.entries[at].key.clone(), table.entries[at].value.get()))
    }

    /// The last item before `position`, which moves to it.
    pub fn previous_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        let entries = &self.0.get(thread).entries;
        *position = entries[..entries.len().min(*position)]
            .iter()
            .rposition(|entry| !entry.key.is_empty())?;
        Some((
            entries[*position].key.clone(),
            entries[*position].value.get(),
        ))
    }

    pub fn snapshot(&self, thread: &Thread) -> Vec<(Value, Value)> {
        let (mut position, mut items) = (0, crate::heap::pool::vector(self.length(thread)));
        items.extend(std::iter::from_fn(|| self.next_item(thread, &mut position)));
        items
    }

    pub fn duplicate(&self, thread: &Thread) -> Ref<Self> {
        Self::from_table(self.0.get(thread).duplicate())
    }

    /// Looks `name` up for a cache, which must not use the answer after an invalidation.
    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        let (watch, slot) = self.watched(thread, name);
        watch.assume(name.hash(), slot)
    }

    /// The same for a dict that is not expected to change, such as a built-in class's.
    pub(crate) fn watch_whole(&self, thread: &Thread, name: Name) -> Binding {
        let (watch, slot) = self.watched(thread, name);
        watch.assume_everything();
        slot.map_or(Binding::Absent, Binding::Constant)
    }

    fn watched<'a>(&'a self, thread: &'a Thread, name: Name) -> (&'a Watch, Option<&'static Slot>) {
        let table = self.0.get(thread);
        // SAFETY: the watch invalidates before the entry moves or dies.
        let slot = table
            .find_str(name)
            .map(|at| unsafe { &*std::ptr::from_ref(&table.entries[at].value) });
        (table.watch.get_or_init(Box::default), slot)
    }
}
