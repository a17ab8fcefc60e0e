//! A dict's entries, in insertion order, under an index that small dicts do without.

use std::cell::OnceCell;

use crate::heap::{Trace, Visit, ensure_room, pool};
use crate::prelude::*;
use crate::runtime::watch::Watch;

/// A deleted entry has an empty key, and a hash that nothing has.
pub(super) struct Entry {
    pub hash: u64,
    pub key: Value,
    pub value: Slot,
}

#[derive(Default)]
pub struct DictTable {
    pub(super) entries: Vec<Entry>,
    /// Open addressing. A slot is zero, or has one more than an entry's position in its low bits
    /// and some of the hash in the rest. Deleting an entry leaves its slot until the next rebuild.
    index: Box<[u32]>,
    /// How many more slots can be used before that.
    room: usize,
    pub(super) length: usize,
    /// No entry before this one is live.
    pub(super) first: usize,
    pub(super) watch: OnceCell<Box<Watch>>,
}

const UNINDEXED: usize = 8;

impl Entry {
    fn deleted() -> Self {
        Self {
            hash: u64::MAX,
            key: Value::EMPTY,
            value: Slot::default(),
        }
    }
}

/// The slots to try, and the bits that those of this hash have. The first slot keeps consecutive
/// integers together. The stride is well mixed, because Python's hashes of integers are not.
#[inline(always)]
fn probes(hash: u64, slot_count: usize) -> (impl Iterator<Item = usize>, u32) {
    let (mixed, mask) = (
        (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15),
        slot_count - 1,
    );
    let stride = (mixed >> (64 - slot_count.trailing_zeros())) as usize | 1;
    (
        (0usize..).map(move |step| (hash as usize).wrapping_add(step * stride) & mask),
        (mixed >> 16) as u32 & !(mask as u32),
    )
}

impl DictTable {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut table = Self::default();
        table.entries = pool::vector(capacity);
        table
    }

    #[inline(always)]
    pub(super) fn find(&self, hash: u64, mut matches: impl FnMut(&Value) -> bool) -> Option<usize> {
        let mut test = |entry: &Entry| entry.hash == hash && matches(&entry.key);
        if self.index.is_empty() {
            return self.entries.iter().position(test);
        }
        let (places, tag) = probes(hash, self.index.len());
        for place in places {
            let slot = self.index[place];
            let at = ((slot ^ tag) as usize).wrapping_sub(1);
            if slot == 0 {
                break;
            } else if self.entries.get(at).is_some_and(&mut test) {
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

    #[inline(always)]
    pub(super) fn put(&mut self, found: Option<usize>, hash: u64, key: &Value, value: Value) {
        let Some(at) = found else {
            return self.push(hash, key.clone(), value);
        };
        if let Some(watch) = self
            .watch
            .get()
            .filter(|_| self.entries[at].value.bits() != value.bits())
        {
            watch.reassigning(hash);
        }
        self.entries[at].value.set(value);
    }

    /// Either the entries or the index may be about to double.
    #[inline(always)]
    pub(super) fn ensure_room_to_push(&self) -> PyResult<()> {
        let is_full = self.entries.len() == self.entries.capacity() || self.room == 0;
        if is_full {
            ensure_room(2 * size_of_val(&self.entries[..]))
        } else {
            Ok(())
        }
    }

    pub(super) fn push(&mut self, hash: u64, key: Value, value: Value) {
        let is_full = self.entries.len() == self.entries.capacity();
        if let Some(watch) = self.watch.get() {
            if is_full {
                watch.moving()
            } else {
                watch.adding_or_removing(hash)
            }
        }
        if is_full && self.length < self.entries.len() / 2 {
            self.entries.retain(|entry| !entry.key.is_empty());
            self.first = 0;
            self.rebuild();
        }
        pool::push(
            &mut self.entries,
            Entry {
                hash,
                key,
                value: Slot::new(value),
            },
        );
        self.length += 1;
        self.link(self.entries.len() - 1);
    }

    /// Adds an entry before all others. Making room for many at once keeps that cheap.
    pub(super) fn push_front(&mut self, hash: u64, key: Value, value: Value) {
        self.watch
            .get()
            .into_iter()
            .for_each(|watch| watch.moving());
        if self.first == 0 {
            self.entries.retain(|entry| !entry.key.is_empty());
            self.first = self.length / 2 + 1;
            self.entries
                .splice(..0, std::iter::repeat_with(Entry::deleted).take(self.first));
            self.rebuild();
        }
        self.first -= 1;
        self.entries[self.first] = Entry {
            hash,
            key,
            value: Slot::new(value),
        };
        self.length += 1;
        self.link(self.first);
    }

    #[inline]
    fn link(&mut self, at: usize) {
        if self.room > 0 {
            self.room -= 1;
            let (mut places, tag) = probes(self.entries[at].hash, self.index.len());
            let free = places
                .find(|&place| self.index[place] == 0)
                .expect("probing never ends");
            self.index[free] = tag | (at as u32 + 1);
        } else if self.entries.len() > UNINDEXED || !self.index.is_empty() {
            self.rebuild();
        }
    }

    #[inline(never)]
    fn rebuild(&mut self) {
        let count = self.entries.len();
        self.index = vec![
            0;
            if count > UNINDEXED {
                (count * 2).next_power_of_two()
            } else {
                0
            }
        ]
        .into();
        self.room = (self.index.len() / 3 * 2).saturating_sub(count - self.length);
        if self.room > 0 {
            for at in self.first..count {
                if !self.entries[at].key.is_empty() {
                    self.link(at);
                }
            }
        }
    }

    pub(super) fn remove(&mut self, at: usize) -> (Value, Value) {
        let Entry { hash, key, value } = std::mem::replace(&mut self.entries[at], Entry::deleted());
        self.watch
            .get()
            .into_iter()
            .for_each(|watch| watch.adding_or_removing(hash));
        self.length -= 1;
        while self.entries.pop_if(|last| last.key.is_empty()).is_some() {}
        self.first = (self.first..self.entries.len())
            .find(|&at| !self.entries[at].key.is_empty())
            .unwrap_or(0);
        (key, value.take())
    }

    pub(crate) fn duplicate(&self) -> Self {
        let live = self.entries.iter().filter(|entry| !entry.key.is_empty());
        let mut copy = Self::with_capacity(self.length);
        copy.entries.extend(live.map(|it| Entry {
            hash: it.hash,
            key: it.key.clone(),
            value: Slot::new(it.value.get()),
        }));
        copy.length = self.length;
        copy.rebuild();
        copy
    }

    pub fn set_str(&mut self, name: &Obj<Str>, value: Value) {
        self.put(self.find_str(name), name.hash(), &name.view(), value);
    }
}

impl Drop for DictTable {
    fn drop(&mut self) {
        self.watch
            .get()
            .into_iter()
            .for_each(|watch| watch.moving());
        pool::recycle(std::mem::take(&mut self.entries));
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
