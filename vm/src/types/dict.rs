//! `dict`: entries in insertion order, under an index that small dicts do without.

use std::cell::OnceCell;

use hashbrown::HashTable;

use crate::memory::{Trace, Visit};
use crate::prelude::*;
use crate::watch::{Binding, Watch};

pub struct Dict(pub Guarded<DictTable>);

class!(Dict = DICT, "dict", [0], natives: &[Dict::NATIVES, Generic::NATIVES], subclassable: true, hashable: false);

/// A deleted entry has an empty key.
struct Entry {
    hash: u64,
    key: Value,
    value: Slot,
}

#[derive(Default)]
pub struct DictTable {
    entries: Vec<Entry>,
    index: HashTable<u32>,
    length: usize,
    /// No entry before this one is live.
    first: usize,
    watch: OnceCell<Box<Watch>>,
}

const UNINDEXED: usize = 8;

/// Python's hashes of integers are far from uniform.
#[inline(always)]
fn spread(hash: u64) -> u64 {
    let product = u128::from(hash) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

impl DictTable {
    #[inline(always)]
    fn find(&self, hash: u64, mut matches: impl FnMut(usize, &Value) -> bool) -> Option<usize> {
        let mut test = |at: usize| self.entries[at].hash == hash && matches(at, &self.entries[at].key);
        match self.entries.len() {
            count @ ..=UNINDEXED => (0..count).find(|&at| test(at)),
            _ => self.index.find(spread(hash), |&at| test(at as usize)).map(|&at| at as usize),
        }
    }

    #[inline]
    fn find_str(&self, name: &Obj<Str>) -> Option<usize> {
        self.find(name.hash(), |_, key| key.downcast::<Str>().is_some_and(|key| key.is(name) || key.equals(name)))
    }

    #[inline]
    fn put(&mut self, found: Option<usize>, hash: u64, key: &Value, value: Value) {
        let Some(at) = found else { return self.push(hash, key.clone(), value) };
        if let Some(watch) = self.watch.get().filter(|_| self.entries[at].value.bits() != value.bits()) {
            watch.reassigning(hash);
        }
        self.entries[at].value.set(value);
    }

    fn push(&mut self, hash: u64, key: Value, value: Value) {
        let is_full = self.entries.len() == self.entries.capacity();
        if let Some(watch) = self.watch.get() {
            if is_full { watch.moving() } else { watch.adding_or_removing(hash) }
        }
        if is_full && self.length < self.entries.len() / 2 {
            self.entries.retain(|entry| !entry.key.is_empty());
            self.index.clear();
            self.first = 0;
        }
        self.entries.push(Entry { hash, key, value: Slot::new(value) });
        self.length += 1;
        let Self { entries, index, .. } = self;
        if entries.len() > UNINDEXED {
            let unindexed = if index.is_empty() { 0 } else { entries.len() - 1 };
            for at in (unindexed..entries.len()).filter(|&at| !entries[at].key.is_empty()) {
                index.insert_unique(spread(entries[at].hash), at as u32, |&at| spread(entries[at as usize].hash));
            }
        }
    }

    fn remove(&mut self, at: usize) -> (Value, Value) {
        let hash = std::mem::replace(&mut self.entries[at].hash, u64::MAX);
        self.watch.get().into_iter().for_each(|watch| watch.adding_or_removing(hash));
        self.index.find_entry(spread(hash), |&other| other as usize == at).ok().map(|entry| entry.remove());
        let removed = (std::mem::replace(&mut self.entries[at].key, Value::EMPTY), self.entries[at].value.take());
        self.length -= 1;
        while self.entries.pop_if(|last| last.key.is_empty()).is_some() {}
        if self.entries.len() <= UNINDEXED {
            self.index = HashTable::new();
        }
        self.first = (self.first..self.entries.len()).find(|&at| !self.entries[at].key.is_empty()).unwrap_or(0);
        removed
    }

    pub fn set_str(&mut self, name: &Obj<Str>, value: Value) {
        self.put(self.find_str(name), name.hash(), &name.view(), value);
    }
}

impl Drop for DictTable {
    fn drop(&mut self) {
        self.watch.get().into_iter().for_each(|watch| watch.moving());
    }
}

impl Trace for DictTable {
    fn trace(&self, visit: Visit) {
        for entry in &self.entries {
            visit(&entry.key);
            entry.value.trace(visit);
        }
    }
}

impl Dict {
    pub const LENGTH_OFFSET: usize = 8 + std::mem::offset_of!(DictTable, length);

    pub fn new() -> Ref<Self> {
        Self::from_table(DictTable::default())
    }

    /// From keys and values in turn.
    pub fn of_pairs(thread: &mut Thread, items: &[Value]) -> PyResult {
        let dict = Self::new();
        items.chunks_exact(2).try_for_each(|pair| dict.set(thread, &pair[0], pair[1].clone())).map(|()| dict.into())
    }

    /// Constants hash and compare without running Python code.
    pub fn of_constants(items: impl IntoIterator<Item = (Value, Value)>) -> Ref<Self> {
        let mut table = DictTable::default();
        for (key, value) in items {
            let hash = ops::plain_hash(&key).expect("constants are hashable");
            table.put(table.find(hash, |_, other| ops::plainly_equal(other, &key) == Some(true)), hash, &key, value);
        }
        Self::from_table(table)
    }

    pub fn from_table(table: DictTable) -> Ref<Self> {
        Ref::new(Self(Guarded::new(table)))
    }

    pub fn length(&self, thread: &Thread) -> usize {
        self.0.get(thread).length
    }

    /// Returns the key's hash and its entry.
    #[inline(always)]
    fn locate(&self, thread: &mut Thread, key: &Value) -> PyResult<(u64, Option<usize>)> {
        let (hash, mut is_sure) = (ops::hash_key(thread, key, "dict key")?, true);
        let found = self.0.get(thread).find(hash, |_, candidate| {
            ops::plainly_equal(candidate, key).unwrap_or_else(|| std::mem::take(&mut is_sure))
        });
        if is_sure { Ok((hash, found)) } else { self.locate_by_asking(thread, hash, key) }
    }

    #[inline(never)]
    fn locate_by_asking(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<(u64, Option<usize>)> {
        // `__eq__` may change the dict, so it is asked between searches, not during one.
        let mut unequal: Vec<Value> = Vec::new();
        loop {
            let mut undecided = None;
            let found = self.0.get(thread).find(hash, |_, candidate| {
                ops::plainly_equal(candidate, key).unwrap_or_else(|| {
                    undecided =
                        Some(candidate.clone()).filter(|candidate| !unequal.iter().any(|known| known.is(candidate)));
                    undecided.is_some()
                })
            });
            match undecided {
                None => return Ok((hash, found)),
                Some(candidate) if !ops::equal(thread, &candidate, key)? => unequal.push(candidate),
                Some(equal) => return Ok((hash, self.0.get(thread).find(hash, |_, candidate| candidate.is(&equal)))),
            }
        }
    }

    pub fn get(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        Ok(self.locate(thread, key)?.1.map(|at| self.0.get(thread).entries[at].value.get()))
    }

    pub fn set(&self, thread: &mut Thread, key: &Value, value: Value) -> PyResult<()> {
        let (hash, found) = self.locate(thread, key)?;
        if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        self.0.get_mut(thread).put(found, hash, key, value);
        Ok(())
    }

    /// The key's value, which `default` becomes if it has none.
    pub fn get_or_insert(&self, thread: &mut Thread, key: &Value, default: Value) -> PyResult {
        let (hash, found) = self.locate(thread, key)?;
        if let Some(at) = found {
            return Ok(self.0.get(thread).entries[at].value.get());
        } else if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        self.0.get_mut(thread).push(hash, key.clone(), default.clone());
        Ok(default)
    }

    pub fn remove(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        if self.0.get(thread).watch.get().is_some() {
            thread.leave_leaf()?;
        }
        Ok(self.locate(thread, key)?.1.map(|at| self.0.get_mut(thread).remove(at).1))
    }

    pub fn remove_first(&self, thread: &mut Thread) -> Option<(Value, Value)> {
        let table = self.0.get_mut(thread);
        (table.length > 0).then(|| table.remove(table.first))
    }

    pub fn remove_last(&self, thread: &mut Thread) -> Option<(Value, Value)> {
        let table = self.0.get_mut(thread);
        table.entries.len().checked_sub(1).map(|last| table.remove(last))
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
    pub fn next_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        let table = self.0.get(thread);
        let at = ((*position).max(table.first)..table.entries.len()).find(|&at| !table.entries[at].key.is_empty())?;
        *position = at + 1;
        Some((table.entries[at].key.clone(), table.entries[at].value.get()))
    }

    /// The last item before `position`, which moves to it.
    pub fn previous_item(&self, thread: &Thread, position: &mut usize) -> Option<(Value, Value)> {
        let entries = &self.0.get(thread).entries;
        *position = entries[..entries.len().min(*position)].iter().rposition(|entry| !entry.key.is_empty())?;
        Some((entries[*position].key.clone(), entries[*position].value.get()))
    }

    pub fn snapshot(&self, thread: &Thread) -> Vec<(Value, Value)> {
        let mut position = 0;
        std::iter::from_fn(|| self.next_item(thread, &mut position)).collect()
    }

    pub fn duplicate(&self, thread: &Thread) -> Ref<Self> {
        let (mut copy, table) = (DictTable::default(), self.0.get(thread));
        copy.entries.reserve_exact(table.length);
        let live = table.entries.iter().filter(|entry| !entry.key.is_empty());
        live.for_each(|entry| copy.push(entry.hash, entry.key.clone(), entry.value.get()));
        Self::from_table(copy)
    }

    /// Looks `name` up for a cache, which must not use the answer after an invalidation.
    pub fn watch(&self, thread: &Thread, name: Name) -> Binding {
        let table = self.0.get(thread);
        // SAFETY: the watch invalidates before the entry moves or dies.
        let slot = table.find_str(name).map(|at| unsafe { &*std::ptr::from_ref(&table.entries[at].value) });
        table.watch.get_or_init(Box::default).assume(name.hash(), slot)
    }
}
