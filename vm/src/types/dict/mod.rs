//! `dict`.

mod iterator;
mod mapping_proxy;
mod merge;
mod methods;
mod table;
mod views;

pub use iterator::DictIterator;
pub use mapping_proxy::MappingProxy;
pub use merge::OnClash;
pub use table::DictTable;
pub use views::Part;

use self::table::Entry;
use crate::heap::{Header, pool};
use crate::prelude::*;
use crate::runtime::watch::{Binding, Watch};

pub struct Dict(pub Guarded<DictTable>);

class!(Dict = DICT, "dict", [0], natives: &[Dict::NATIVES, Subscriptable::NATIVES],
    subclassable: true, hashable: false, matches_as: MatchesAs::Mapping);

/// A copy of one entry, which stays good whatever becomes of the dict.
pub struct HashedItem {
    pub hash: u64,
    pub key: Value,
    pub value: Value,
}

impl Dict {
    pub const LENGTH_OFFSET: usize = size_of::<Header>() + DictTable::LENGTH_OFFSET;

    /// The payload of an empty dict, which owns nothing.
    pub fn empty_words() -> [i64; size_of::<Self>() / 8] {
        DictTable::empty_words()
    }

    pub fn new() -> Ref<Self> {
        Self::from_table(DictTable::default())
    }

    pub fn from_table(table: DictTable) -> Ref<Self> {
        Ref::new(Self(Guarded::new(table)))
    }

    /// From keys and values in turn.
    pub fn of_pairs(thread: &mut Thread, items: &[Value]) -> PyResult {
        let dict = Self::from_table(DictTable::with_capacity(items.len() / 2));
        for [key, value] in items.as_chunks().0 {
            dict.set(thread, key, value.clone())?;
        }
        Ok(dict.into())
    }

    /// Constants hash and compare without running Python code.
    pub fn of_constants(items: impl IntoIterator<Item = (Value, Value)>) -> Ref<Self> {
        let mut table = DictTable::default();
        for (key, value) in items {
            let hash = protocol::constant_hash(&key);
            let is_key = |other: &Value| protocol::plainly_equal(other, &key) == Some(true);
            match table.find(hash, is_key) {
                Some(at) => table.replace(at, value),
                None => table.push(hash, key, value),
            }
        }
        Self::from_table(table)
    }

    pub fn duplicate(&self, thread: &Thread) -> Ref<Self> {
        Self::from_table(self.0.get(thread).duplicate())
    }

    #[inline]
    pub fn length(&self, thread: &Thread) -> usize {
        self.0.get(thread).length()
    }

    #[inline(always)]
    fn value_at(&self, thread: &Thread, at: usize) -> Value {
        self.0.get(thread).entries()[at].value.get()
    }

    /// The table, to be changed. Changing a namespace may revoke the trace that is running.
    #[inline(always)]
    fn table_to_change<'a>(&'a self, thread: &'a mut Thread) -> PyResult<&'a mut DictTable> {
        if self.0.get(thread).is_watched() {
            thread.leave_leaf()?;
        }
        Ok(self.0.get_mut(thread))
    }
}

/// Any keys. Hashing and comparing them may run Python code.
impl Dict {
    #[inline(always)]
    fn hash_key(thread: &mut Thread, key: &Value) -> PyResult<u64> {
        protocol::hash_key(thread, key, "dict key")
    }

    /// The position of the key's entry.
    #[inline(always)]
    fn locate(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<Option<usize>> {
        let mut is_sure = true;
        let found = self.0.get(thread).find(hash, |candidate| {
            protocol::plainly_equal(candidate, key).unwrap_or_else(|| {
                is_sure = false;
                true
            })
        });
        if is_sure {
            Ok(found)
        } else {
            self.locate_by_asking(thread, hash, key)
        }
    }

    /// `__eq__` may change the dict, so it is asked between searches, and not during one.
    #[inline(never)]
    fn locate_by_asking(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
    ) -> PyResult<Option<usize>> {
        // Keeping these alive keeps their addresses from being used again.
        let mut unequal = hashbrown::HashMap::new();
        loop {
            let table = self.0.get(thread);
            let found = table.find(hash, |candidate| {
                protocol::plainly_equal(candidate, key)
                    .unwrap_or_else(|| !unequal.contains_key(&candidate.bits()))
            });
            let Some(at) = found else {
                return Ok(None);
            };
            let candidate = table.entries()[at].key.clone();
            if !protocol::equal(thread, &candidate, key)? {
                unequal.insert(candidate.bits(), candidate);
            } else if let Some(at) = self.0.get(thread).find(hash, |other| other.is(&candidate)) {
                return Ok(Some(at));
            }
        }
    }

    #[inline]
    pub fn get(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        let hash = Self::hash_key(thread, key)?;
        self.get_hashed(thread, hash, key)
    }

    #[inline(always)]
    pub fn get_hashed(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
    ) -> PyResult<Option<Value>> {
        let found = self.locate(thread, hash, key)?;
        Ok(found.map(|at| self.value_at(thread, at)))
    }

    #[inline]
    pub fn contains(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Self::hash_key(thread, key)?;
        Ok(self.locate(thread, hash, key)?.is_some())
    }

    pub fn set(&self, thread: &mut Thread, key: &Value, value: Value) -> PyResult<()> {
        let hash = Self::hash_key(thread, key)?;
        self.set_hashed(thread, hash, key, value)
    }

    #[inline(always)]
    pub fn set_hashed(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
        value: Value,
    ) -> PyResult<()> {
        match self.locate(thread, hash, key)? {
            Some(at) => self.table_to_change(thread)?.replace(at, value),
            None => self.add(thread, hash, key, value)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&self, thread: &mut Thread, hash: u64, key: &Value, value: Value) -> PyResult<()> {
        let table = self.table_to_change(thread)?;
        table.ensure_room_to_push()?;
        table.push(hash, key.clone(), value);
        Ok(())
    }

    /// Adds one to the key's value, if that is a small integer, and tells whether it was.
    #[inline]
    pub fn increment(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Self::hash_key(thread, key)?;
        if let Some(at) = self.locate(thread, hash, key)?
            && let Some(count) = self.value_at(thread, at).small_int()
        {
            self.table_to_change(thread)?
                .replace(at, (count + 1).into());
            return Ok(true);
        }
        Ok(false)
    }

    /// The key's value, which `default` becomes if it has none.
    pub fn get_or_insert(&self, thread: &mut Thread, key: &Value, default: Value) -> PyResult {
        let hash = Self::hash_key(thread, key)?;
        if let Some(found) = self.get_hashed(thread, hash, key)? {
            return Ok(found);
        }
        self.add(thread, hash, key, default.clone())?;
        Ok(default)
    }

    /// Gives the key's value, if it had one.
    pub fn remove(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        let hash = Self::hash_key(thread, key)?;
        self.remove_hashed(thread, hash, key)
    }

    #[inline(always)]
    fn remove_hashed(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
    ) -> PyResult<Option<Value>> {
        let Some(at) = self.locate(thread, hash, key)? else {
            return Ok(None);
        };
        let (_, value) = self.table_to_change(thread)?.remove(at);
        Ok(Some(value))
    }

    /// Makes the key the last, or else the first. Gives its value, if it has one.
    pub fn move_to_end(
        &self,
        thread: &mut Thread,
        key: &Value,
        last: bool,
    ) -> PyResult<Option<Value>> {
        let hash = Self::hash_key(thread, key)?;
        let Some(at) = self.locate(thread, hash, key)? else {
            return Ok(None);
        };
        let found = self.value_at(thread, at);
        let table = self.table_to_change(thread)?;
        if last && at + 1 < table.entries().len() {
            let (key, value) = table.remove(at);
            table.push(hash, key, value);
        } else if !last && table.next_live(0) != Some(at) {
            let (key, value) = table.remove(at);
            table.push_front(hash, key, value);
        }
        Ok(Some(found))
    }
}

/// Keys that are names, which are compared by their text.
impl Dict {
    #[inline]
    pub fn get_str(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        let at = self.0.get(thread).find_str(name)?;
        Some(self.value_at(thread, at))
    }

    pub fn set_str(&self, thread: &mut Thread, name: &Obj<Str>, value: Value) {
        self.0.get_mut(thread).set_str(name, value);
    }

    pub fn remove_str(&self, thread: &mut Thread, name: &Obj<Str>) -> Option<Value> {
        let table = self.0.get_mut(thread);
        let (_, value) = table.remove(table.find_str(name)?);
        Some(value)
    }

    /// The values, if the keys are exactly these strings in this order.
    pub fn values_named(&self, thread: &Thread, names: &[Value]) -> Option<Ref<Tuple>> {
        let entries = self.0.get(thread).entries();
        let is_named = |(entry, name): (&Entry, _)| {
            entry.is_live() && protocol::plainly_equal(&entry.key, name) == Some(true)
        };
        if entries.len() != names.len() || !entries.iter().zip(names).all(is_named) {
            return None;
        }
        Some(Tuple::new(entries.iter().map(|entry| entry.value.get())))
    }

    /// Where the name's entry is, if the table has one whose key is that very object.
    pub(crate) fn position_of(&self, thread: &Thread, name: Name) -> Option<usize> {
        self.0
            .get(thread)
            .find(name.hash(), |key| key.is(&name.view()))
    }

    /// The name's value, if its entry is still at this position.
    #[inline(always)]
    pub(crate) fn get_at(&self, thread: &Thread, position: usize, name: Name) -> Option<Value> {
        let entry = self.0.get(thread).entries().get(position)?;
        entry.key.is(&name.view()).then(|| entry.value.get())
    }
}

/// As a namespace, of which things are assumed.
impl Dict {
    pub(crate) fn slot_of<'a>(&'a self, thread: &'a Thread, name: Name) -> Option<&'a Slot> {
        let table = self.0.get(thread);
        Some(&table.entries()[table.find_str(name)?].value)
    }

    pub(crate) fn watcher<'a>(&'a self, thread: &'a Thread) -> &'a Watch {
        self.0.get(thread).watch()
    }

    pub(crate) fn is_watched(&self, thread: &Thread) -> bool {
        self.0.get(thread).is_watched()
    }

    /// How the name stands, for the dependent that is asking.
    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        self.watcher(thread)
            .assume(name.hash(), self.slot_of(thread, name))
    }

    /// As [`Self::watch`], for a dependent that will write the name directly.
    pub fn watch_variable(&self, thread: &Thread, name: Name) -> Binding {
        match self.slot_of(thread, name) {
            Some(slot) => self
                .watcher(thread)
                .assume_variable(&name.view(), name.hash(), slot),
            None => Binding::Unstable,
        }
    }

    pub(crate) fn revoke_assumptions(&self, thread: &mut Thread) {
        self.0.get_mut(thread).revoke_assumptions();
    }
}

/// The items in order. A position stays safe to use whatever becomes of the dict.
impl Dict {
    /// The first item at or after `position`, which moves past it.
    #[inline]
    pub fn next_hashed(&self, thread: &Thread, position: &mut usize) -> Option<HashedItem> {
        let table = self.0.get(thread);
        let at = table.next_live(*position)?;
        *position = at + 1;
        let entry = &table.entries()[at];
        Some(HashedItem {
            hash: entry.hash,
            key: entry.key.clone(),
            value: entry.value.get(),
        })
    }

    /// The first key and value at or after `position`, which moves past them.
    #[inline]
    pub fn next_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        let item = self.next_hashed(thread, position)?;
        Some((item.key, item.value))
    }

    /// The last key and value before `position`, which moves to them.
    pub fn previous_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        let table = self.0.get(thread);
        *position = table.previous_live(*position)?;
        let entry = &table.entries()[*position];
        Some((entry.key.clone(), entry.value.get()))
    }

    /// Each key, and the slot of its value.
    #[inline]
    pub(crate) fn entries<'a>(
        &'a self,
        thread: &'a Thread,
    ) -> impl Iterator<Item = (&'a Value, &'a Slot)> {
        let table = self.0.get(thread);
        let entries = &table.entries()[table.next_live(0).unwrap_or(table.entries().len())..];
        let live = entries.iter().filter(|entry| entry.is_live());
        live.map(|entry| (&entry.key, &entry.value))
    }

    pub fn remove_first(&self, thread: &mut Thread) -> Option<(Value, Value)> {
        let table = self.0.get_mut(thread);
        Some(table.remove(table.next_live(0)?))
    }

    pub fn remove_last(&self, thread: &mut Thread) -> Option<(Value, Value)> {
        self.0.get_mut(thread).remove_last()
    }

    /// A copy of the items, for where CPython works on one too.
    pub fn snapshot(&self, thread: &Thread) -> Vec<(Value, Value)> {
        let mut items = pool::vector(self.length(thread));
        let mut position = 0;
        while let Some(item) = self.next_item(thread, &mut position) {
            items.push(item);
        }
        items
    }
}
