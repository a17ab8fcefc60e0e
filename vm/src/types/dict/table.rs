//! A dict's entries, in insertion order, under an index that small dicts do without.
//!
//! ```text
//! entries  [a][deleted][b][c]        new ones go at the end
//! index    [ ][3][ ][1][4][ ][2][ ]  open addressing: one more than a position, under a tag
//! ```
//!
//! A loop that deletes and adds keys can tell when the gaps are closed, so that happens exactly
//! when it does in CPython: once two thirds of the index's slots have been used.

#![expect(unsafe_code, reason = "it owns the representation of a dict")]

use std::cell::OnceCell;

use crate::heap::{Traverse, Visit, ensure_room, pool};
use crate::prelude::*;
use crate::runtime::watch::Watch;

pub(super) struct Entry {
    pub hash: u64,
    /// Empty if the entry has been deleted.
    pub key: Value,
    pub value: Slot,
}

impl Entry {
    fn new(hash: u64, key: Value, value: Value) -> Self {
        let value = Slot::new(value);
        Self { hash, key, value }
    }

    fn deleted() -> Self {
        Self::new(protocol::NO_HASH, Value::EMPTY, Value::EMPTY)
    }

    #[inline(always)]
    pub fn is_live(&self) -> bool {
        !self.key.is_empty()
    }
}

#[derive(Default)]
pub struct DictTable {
    entries: Vec<Entry>,
    /// Deleting an entry leaves its slot [`VACATED`].
    index: Box<[u32]>,
    /// How many more entries can be added before that.
    room: usize,
    length: usize,
    /// No entry before this one is live.
    first: usize,
    watch: OnceCell<Box<Watch>>,
}

/// A slot that a search passes over, and that a new entry may take. Its position is past the end.
const VACATED: u32 = u32::MAX;
const MIN_SLOTS: usize = 8;
/// An index this small is not made: looking at each entry's hash is as quick.
const MAX_IMAGINED_SLOTS: usize = 16;

/// How many entries an index of this size serves.
fn usable(slot_count: usize) -> usize {
    slot_count * 2 / 3
}

/// The size of the smallest index that serves this many entries.
fn slots_for(count: usize) -> usize {
    (count * 3).div_ceil(2).next_power_of_two().max(MIN_SLOTS)
}

/// The slots to try, and the tag that those of this hash have. The first slot keeps consecutive
/// integers together. The stride is well mixed, because Python's hashes of integers are not.
#[inline(always)]
fn probes(hash: u64, slot_count: usize) -> (impl Iterator<Item = usize>, u32) {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let mask = slot_count - 1;
    let mixed = (hash ^ hash >> 32).wrapping_mul(GOLDEN_RATIO);
    let stride = (mixed >> (u64::BITS - slot_count.trailing_zeros())) as usize | 1;
    let places = (0usize..).map(move |step| (hash as usize).wrapping_add(step * stride) & mask);
    (places, (mixed >> 16) as u32 & !(mask as u32))
}

impl DictTable {
    pub(super) const LENGTH_OFFSET: usize = std::mem::offset_of!(Self, length);

    /// An empty table, which owns nothing, as machine code must write it.
    pub(super) fn empty_words() -> [i64; size_of::<Self>() / 8] {
        // SAFETY: a table is whole words, with no padding.
        unsafe { std::mem::transmute(Self::default()) }
    }

    pub fn with_capacity(capacity: usize) -> Self {
        let mut table = Self::default();
        if capacity > 0 {
            table.entries = pool::vector(capacity);
            table.rebuild(slots_for(capacity));
        }
        table
    }

    #[inline(always)]
    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// The deleted ones too.
    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The position of the first live entry at or after this one.
    #[inline]
    pub(super) fn next_live(&self, position: usize) -> Option<usize> {
        (position.max(self.first)..self.entries.len()).find(|&at| self.entries[at].is_live())
    }

    /// The position of the last live entry before this one.
    pub(super) fn previous_live(&self, position: usize) -> Option<usize> {
        let end = position.min(self.entries.len());
        (self.first..end).rfind(|&at| self.entries[at].is_live())
    }

    #[inline(always)]
    pub(super) fn is_watched(&self) -> bool {
        self.watch.get().is_some()
    }

    /// From now on, this is told of every change.
    pub(super) fn watch(&self) -> &Watch {
        self.watch.get_or_init(Box::default)
    }

    #[inline(always)]
    pub(crate) fn is_compiled_against(&self) -> bool {
        self.watch
            .get()
            .is_some_and(|watch| watch.is_compiled_against())
    }

    pub(super) fn revoke_assumptions(&mut self) {
        self.watch.take();
    }

    fn note_moving(&self) {
        if let Some(watch) = self.watch.get() {
            watch.moving();
        }
    }

    /// The position of the first entry with this hash whose key `matches`.
    #[inline(always)]
    pub(super) fn find(&self, hash: u64, mut matches: impl FnMut(&Value) -> bool) -> Option<usize> {
        let mut is_sought = |entry: &Entry| entry.hash == hash && matches(&entry.key);
        if self.index.is_empty() {
            return self.entries.iter().position(is_sought);
        }
        let (places, tag) = probes(hash, self.index.len());
        for place in places {
            let slot = self.index[place];
            if slot == 0 {
                break;
            }
            // With another tag, this is past the end.
            let at = ((slot ^ tag) as usize).wrapping_sub(1);
            if self.entries.get(at).is_some_and(&mut is_sought) {
                return Some(at);
            }
        }
        None
    }

    #[inline]
    pub(super) fn find_str(&self, name: &Obj<Str>) -> Option<usize> {
        self.find(name.hash(), |key| {
            key.is(&name.view()) || key.downcast::<Str>().is_some_and(|key| key.equals(name))
        })
    }

    pub fn set_str(&mut self, name: &Obj<Str>, value: Value) {
        match self.find_str(name) {
            Some(at) => self.replace(at, value),
            None => self.push(name.hash(), name.into(), value),
        }
    }

    #[inline(always)]
    pub(super) fn replace(&mut self, at: usize, value: Value) {
        let entry = &self.entries[at];
        if let Some(watch) = self.watch.get()
            && !entry.value.holds(&value)
        {
            watch.reassigning(&entry.key, entry.hash, &entry.value.get(), &value);
        }
        entry.value.set(value);
    }

    /// Either the entries or the index may be about to double.
    #[inline(always)]
    pub(super) fn ensure_room_to_push(&self) -> PyResult<()> {
        if self.entries.len() == self.entries.capacity() || self.room == 0 {
            ensure_room(2 * size_of_val(&self.entries[..]))?;
        }
        Ok(())
    }

    /// Makes room at once for this many more keys, if that is more than the whole index serves.
    pub(super) fn expect(&mut self, more: usize) -> PyResult<()> {
        if more > self.entries.len() + self.room {
            self.note_moving();
            self.entries.try_reserve(more)?;
            self.close_gaps();
            self.rebuild(slots_for(self.length + more));
        }
        Ok(())
    }

    /// Adds a key that is not there yet.
    pub(super) fn push(&mut self, hash: u64, key: Value, value: Value) {
        if self.room == 0 {
            self.grow();
        }
        if let Some(watch) = self.watch.get() {
            if self.entries.len() == self.entries.capacity() {
                watch.moving();
            }
            watch.adding_or_removing(&key, hash);
        }
        pool::push(&mut self.entries, Entry::new(hash, key, value));
        self.admit(self.entries.len() - 1);
    }

    /// Adds a key before all others. Making room for many at once keeps that cheap.
    pub(super) fn push_front(&mut self, hash: u64, key: Value, value: Value) {
        if let Some(watch) = self.watch.get() {
            watch.moving();
            watch.adding_or_removing(&key, hash);
        }
        if self.first == 0 || self.room == 0 {
            self.close_gaps();
            self.first = self.length / 2 + 1;
            let gap = std::iter::repeat_with(Entry::deleted).take(self.first);
            self.entries.splice(..0, gap);
            self.rebuild(slots_for(self.entries.len() + self.first));
        }
        self.first -= 1;
        self.entries[self.first] = Entry::new(hash, key, value);
        self.admit(self.first);
    }

    #[inline]
    fn admit(&mut self, at: usize) {
        self.length += 1;
        self.room -= 1;
        if !self.index.is_empty() {
            self.link(at);
        }
    }

    #[inline]
    fn link(&mut self, at: usize) {
        let (mut places, tag) = probes(self.entries[at].hash, self.index.len());
        let free = places.find(|&place| matches!(self.index[place], 0 | VACATED));
        self.index[free.expect("probing never ends")] = tag | (at as u32 + 1);
    }

    /// Without this, a key that is added and deleted again and again would lengthen its own search.
    #[inline]
    fn unlink(&mut self, at: usize, hash: u64) {
        let (mut places, tag) = probes(hash, self.index.len());
        let linked = places.find(|&place| self.index[place] == tag | (at as u32 + 1));
        self.index[linked.expect("probing never ends")] = VACATED;
    }

    #[inline(never)]
    fn grow(&mut self) {
        self.close_gaps();
        self.rebuild((3 * self.length).next_power_of_two().max(MIN_SLOTS));
    }

    fn close_gaps(&mut self) {
        if self.length < self.entries.len() {
            self.note_moving();
            self.entries.retain(Entry::is_live);
        }
        self.first = 0;
    }

    fn rebuild(&mut self, slot_count: usize) {
        self.room = usable(slot_count) - self.entries.len();
        if slot_count <= MAX_IMAGINED_SLOTS {
            self.index = Box::default();
            return;
        }
        self.index = vec![0; slot_count].into();
        for at in self.first..self.entries.len() {
            if self.entries[at].is_live() {
                self.link(at);
            }
        }
    }

    /// Gives the entry's key and value.
    pub(super) fn remove(&mut self, at: usize) -> (Value, Value) {
        let entry = std::mem::replace(&mut self.entries[at], Entry::deleted());
        if let Some(watch) = self.watch.get() {
            watch.adding_or_removing(&entry.key, entry.hash);
        }
        if !self.index.is_empty() {
            self.unlink(at, entry.hash);
        }
        self.length -= 1;
        if at == self.first {
            self.first = self.next_live(at).unwrap_or(self.entries.len());
        }
        (entry.key, entry.value.take())
    }

    /// Also forgets the deleted entries after it, so that doing this again is as quick.
    pub(super) fn remove_last(&mut self) -> Option<(Value, Value)> {
        let last = self.previous_live(self.entries.len())?;
        let item = self.remove(last);
        self.entries.truncate(last);
        self.first = self.first.min(last);
        Some(item)
    }

    pub(crate) fn duplicate(&self) -> Self {
        let mut copy = Self::default();
        if self.length == 0 {
            return copy;
        }
        copy.length = self.length;
        let copied = |entry: &Entry| Entry::new(entry.hash, entry.key.clone(), entry.value.get());
        if self.length == self.entries.len() {
            copy.entries = pool::collect(self.entries.iter().map(copied));
            // The positions are the same, so the index serves as it is.
            copy.index = self.index.clone();
            copy.room = self.room;
        } else {
            copy.entries = pool::vector(self.length);
            let live = self.entries.iter().filter(|entry| entry.is_live());
            copy.entries.extend(live.map(copied));
            copy.rebuild(slots_for(self.length));
        }
        copy
    }
}

/// What compiled code needs in order to look for a key by itself. It tries the first slot of the
/// index, or each entry if there is no index, and leaves the rest to [`Self::first_with_hash`].
impl Dict {
    const TABLE_OFFSET: usize = size_of::<crate::heap::Header>();
    /// Of a word that is zero if the entries may be read and replaced with nobody told.
    pub const WATCH_OFFSET: usize = Self::TABLE_OFFSET + std::mem::offset_of!(DictTable, watch);
    /// In an entry.
    pub const KEY_OFFSET: usize = std::mem::offset_of!(Entry, key);
    /// In an entry.
    pub const VALUE_OFFSET: usize = std::mem::offset_of!(Entry, value);

    pub fn layout() -> TableLayout {
        let entries = Self::TABLE_OFFSET + std::mem::offset_of!(DictTable, entries);
        TableLayout {
            entries: ArrayFields::of_vector(Entry::deleted(), entries),
            entry_size: size_of::<Entry>(),
            hash: std::mem::offset_of!(Entry, hash),
            key: Self::KEY_OFFSET,
        }
    }

    pub fn index_layout() -> ArrayFields {
        let index = Self::TABLE_OFFSET + std::mem::offset_of!(DictTable, index);
        ArrayFields::of_boxed_slice(0u32, index)
    }

    pub fn can_be_probed(&self, thread: &Thread) -> bool {
        !self.0.get(thread).is_watched()
    }

    /// The key of the first entry with this hash, in its place.
    #[inline]
    pub fn first_with_hash<'a>(&'a self, thread: &'a Thread, hash: u64) -> Option<&'a Value> {
        let table = self.0.get(thread);
        Some(&table.entries[table.find(hash, |_| true)?].key)
    }
}

impl Drop for DictTable {
    fn drop(&mut self) {
        self.revoke_assumptions();
    }
}

// SAFETY: the table owns each entry's key and value.
unsafe impl Traverse for DictTable {
    fn traverse(&self, visit: Visit) {
        for entry in &self.entries {
            entry.key.traverse(visit);
            entry.value.traverse(visit);
        }
    }
}
