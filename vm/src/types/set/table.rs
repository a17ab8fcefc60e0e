//! A set's slots. Scripts print sets of numbers, so the table probes and grows as CPython's does.

use crate::heap::{ensure_room, pool};
use crate::prelude::*;
use crate::runtime::shapes;

/// Stands for the hash of a key whose comparisons a program may see, so that none is skipped.
const ANY_HASH: u64 = u64::MAX;

#[derive(Clone)]
pub(super) struct Entry {
    pub hash: u64,
    /// Empty in a slot that is unused or deleted.
    pub key: Value,
}

traverse!(Entry, [key]);

impl Entry {
    const fn vacant(hash: u64) -> Self {
        let key = Value::EMPTY;
        Self { hash, key }
    }

    /// A search ends at a slot that has never been used.
    #[inline(always)]
    pub fn is_unused(&self) -> bool {
        self.hash == 0 && self.key.is_empty()
    }

    #[inline(always)]
    pub fn is_deleted(&self) -> bool {
        self.hash == protocol::NO_HASH
    }
}

/// Where a search ends.
pub(super) enum Place {
    Found(usize),
    /// The slot that the key would take.
    Vacant(usize),
}

const MIN_SLOTS: usize = 8;
/// How many slots the word `occupied` has a bit for.
const SUMMARIZED_SLOTS: usize = u64::BITS as usize;

#[derive(Default)]
pub struct SetTable {
    slots: Vec<Entry>,
    length: usize,
    /// Live and deleted slots.
    filled: usize,
    /// Where `pop` goes on.
    finger: usize,
    /// A bit for each live slot among the first few, so that walking a small set tests no empty one.
    occupied: u64,
    /// A bit for the low six bits of each hash that a slot has held. It settles most subset tests.
    hashes: u64,
    /// Some key has been an object, with a count to give back.
    has_held_objects: bool,
}

traverse!(SetTable, [slots]);

/// The bit for a slot, or none if it has none.
#[inline(always)]
fn slot_bit(at: usize) -> u64 {
    1u64.unbounded_shl(at.min(SUMMARIZED_SLOTS) as u32)
}

#[inline(always)]
fn hash_bit(hash: u64) -> u64 {
    1 << (hash % u64::from(u64::BITS))
}

/// A bit for each live one of these few slots. A branch on each would go either way by chance.
#[inline(always)]
fn live_bits(slots: &[Entry]) -> u64 {
    let bit = |slot: &Entry| u64::from(!slot.key.is_empty());
    slots
        .iter()
        .rev()
        .fold(0, |bits, slot| bits << 1 | bit(slot))
}

/// Shows `visit` each live slot in order.
#[inline(always)]
fn for_each_live(slots: &mut [Entry], occupied: u64, mut visit: impl FnMut(&mut Entry)) {
    for (number, group) in slots.chunks_mut(SUMMARIZED_SLOTS).enumerate() {
        let mut live = if number == 0 {
            occupied
        } else {
            live_bits(group)
        };
        while live != 0 {
            visit(&mut group[live.trailing_zeros() as usize]);
            live &= live - 1;
        }
    }
}

#[inline(always)]
fn unused_slots(count: usize) -> Vec<Entry> {
    pool::collect((0..count).map(|_| Entry::vacant(0)))
}

/// A few neighbours are tried before each jump, which brings in more bits of the hash.
#[inline(always)]
pub(super) fn probes(hash: u64, slot_count: usize) -> impl Iterator<Item = usize> {
    const NEIGHBOURS: usize = 9;
    let mask = slot_count - 1;
    let mut perturbation = hash as usize;
    let mut start = perturbation & mask;
    let last_from = move |start: usize| {
        start
            + if start + NEIGHBOURS <= mask {
                NEIGHBOURS
            } else {
                0
            }
    };
    let mut next = start;
    let mut last = last_from(start);
    std::iter::repeat_with(move || {
        if next > last {
            perturbation >>= 5;
            start = (start * 5 + 1).wrapping_add(perturbation) & mask;
            next = start;
            last = last_from(start);
        }
        next += 1;
        next - 1
    })
}

#[inline(always)]
fn first_empty(slots: &[Entry], hash: u64) -> usize {
    let first = hash as usize & (slots.len() - 1);
    if slots[first].key.is_empty() {
        return first;
    }
    let found = probes(hash, slots.len()).find(|&at| slots[at].key.is_empty());
    found.expect("probing never ends")
}

impl SetTable {
    pub(super) const LENGTH_OFFSET: usize = std::mem::offset_of!(Self, length);

    #[inline(always)]
    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// There are none until the first key is added.
    #[inline(always)]
    pub(super) fn slots(&self) -> &[Entry] {
        &self.slots
    }

    /// The first live slot from `at` on.
    #[inline(always)]
    pub(super) fn next_live(&self, at: usize) -> Option<usize> {
        let from_here = self.occupied & slot_bit(at).wrapping_neg();
        if from_here != 0 {
            return Some(from_here.trailing_zeros() as usize);
        }
        let at = at.max(SUMMARIZED_SLOTS);
        let (groups, last) = self.slots.get(at..)?.as_chunks::<4>();
        for (number, group) in groups.iter().enumerate() {
            if let live @ 1.. = live_bits(group) {
                return Some(at + number * group.len() + live.trailing_zeros() as usize);
            }
        }
        let in_last = last.iter().position(|slot| !slot.key.is_empty())?;
        Some(self.slots.len() - last.len() + in_last)
    }

    /// `None` if the search comes to a comparison that may run Python code.
    #[inline(never)]
    pub(super) fn probe_plainly(&self, hash: u64, key: &Value) -> Option<Place> {
        if self.slots.is_empty() {
            return Some(Place::Vacant(Self::first_place(hash)));
        }
        let mut reusable = None;
        for at in probes(hash, self.slots.len()) {
            let slot = &self.slots[at];
            if slot.key.is_empty() {
                if slot.is_unused() {
                    return Some(Place::Vacant(reusable.unwrap_or(at)));
                }
                reusable = Some(at);
            } else if slot.hash == hash && protocol::plainly_equal(&slot.key, key)? {
                return Some(Place::Found(at));
            }
        }
        None
    }

    /// `false` only if no key has this hash.
    #[inline(always)]
    pub(super) fn may_have(&self, hash: u64) -> bool {
        self.hashes & hash_bit(hash) != 0
    }

    /// `true` only if some key's hash is that of no key in `other`.
    #[inline(always)]
    pub(super) fn surely_exceeds(&self, other: &Self) -> bool {
        let is_exact = self.filled == self.length && self.hashes != ANY_HASH;
        is_exact && self.hashes & !other.hashes != 0
    }

    #[inline(always)]
    fn place(&mut self, at: usize, entry: Entry) {
        // Once all the bits are set, the key need not be looked at.
        let is_summarized = self.hashes != ANY_HASH && shapes::is_scalar(entry.key.shape_id());
        self.hashes |= if is_summarized {
            hash_bit(entry.hash)
        } else {
            ANY_HASH
        };
        self.has_held_objects |= entry.key.header().is_some();
        self.occupied |= slot_bit(at);
        self.length += 1;
        let vacant = std::mem::replace(&mut self.slots[at], entry);
        self.filled += usize::from(!vacant.is_deleted());
        // A vacant slot has no key to release.
        std::mem::forget(vacant);
    }

    /// For a key that is not there, in a table that has no deleted slots.
    #[inline(always)]
    fn place_anywhere(&mut self, entry: Entry) {
        self.place(first_empty(&self.slots, entry.hash), entry);
    }

    /// Adds a key at the vacant slot that a search for it has found.
    #[inline(always)]
    pub(super) fn add(&mut self, at: usize, hash: u64, key: Value) -> PyResult<()> {
        if self.slots.is_empty() {
            self.slots = unused_slots(MIN_SLOTS);
        } else if self.is_crowded_by(1) {
            ensure_room(4 * size_of_val(&self.slots[..]))?;
        }
        self.place(at, Entry { hash, key });
        if self.is_crowded_by(0) {
            self.resize(self.roomy_size());
        }
        Ok(())
    }

    /// Where a key goes in a table that has no slots yet.
    #[inline(always)]
    pub(super) fn first_place(hash: u64) -> usize {
        hash as usize % MIN_SLOTS
    }

    pub(super) fn take(&mut self, at: usize) -> Value {
        self.length -= 1;
        self.occupied &= !slot_bit(at);
        std::mem::replace(&mut self.slots[at], Entry::vacant(protocol::NO_HASH)).key
    }

    pub(super) fn take_any(&mut self) -> Option<Value> {
        if self.length == 0 {
            return None;
        }
        let after_finger = self.next_live(self.finger % self.slots.len());
        let at = after_finger.or_else(|| self.next_live(0))?;
        self.finger = at + 1;
        Some(self.take(at))
    }

    #[inline(always)]
    fn is_crowded_by(&self, more: usize) -> bool {
        let mask = self.slots.len().max(MIN_SLOTS) - 1;
        (self.filled + more) * 5 >= mask * 3
    }

    fn roomy_size(&self) -> usize {
        const LARGE: usize = 50_000;
        self.length * if self.length > LARGE { 2 } else { 4 }
    }

    /// Grows at once, if adding this many keys would make it.
    pub(super) fn expect(&mut self, more: usize) -> PyResult<()> {
        if self.is_crowded_by(more) {
            let wanted = 2 * (self.length + more);
            ensure_room(2 * wanted * size_of::<Entry>())?;
            self.resize(wanted);
        }
        Ok(())
    }

    /// Clears the deleted slots away, if they are many.
    pub(super) fn tidy(&mut self) {
        if self.filled - self.length > self.slots.len().saturating_sub(1) / 4 {
            self.resize(self.roomy_size());
        }
    }

    /// Whether no slot has been used since the table was made or resized.
    pub(super) fn is_fresh(&self) -> bool {
        self.filled == 0
    }

    /// A table of this size with the keys of another, which need no comparing. This one is fresh.
    pub(super) fn filled_from(&self, other: &Self) -> Self {
        let slot_count = self.slots.len().max(MIN_SLOTS);
        if other.filled == other.length && other.slots.len() == slot_count {
            return Self {
                slots: pool::collect(other.slots.iter().cloned()),
                finger: self.finger,
                ..*other
            };
        }
        let mut table = self.emptied(slot_count);
        for entry in other.slots.iter().filter(|entry| !entry.key.is_empty()) {
            table.place_anywhere(entry.clone());
        }
        table
    }

    fn emptied(&self, slot_count: usize) -> Self {
        Self {
            slots: unused_slots(slot_count),
            length: 0,
            filled: 0,
            finger: self.finger,
            occupied: 0,
            hashes: 0,
            has_held_objects: false,
        }
    }

    #[inline(never)]
    fn resize(&mut self, wanted: usize) {
        let slot_count = (wanted + 1).next_power_of_two().max(MIN_SLOTS);
        let mut slots = unused_slots(slot_count);
        let mut occupied = 0;
        let mut hashes = 0;
        for_each_live(&mut self.slots, self.occupied, |slot| {
            let to = first_empty(&slots, slot.hash);
            occupied |= slot_bit(to);
            hashes |= hash_bit(slot.hash);
            std::mem::swap(&mut slots[to], slot);
        });
        discard(std::mem::replace(&mut self.slots, slots));
        self.filled = self.length;
        self.occupied = occupied;
        if self.hashes != ANY_HASH || self.length == 0 {
            self.hashes = hashes;
        }
    }
}

/// Frees slots whose keys have no counts, without looking at each.
#[inline(always)]
fn discard(slots: Vec<Entry>) {
    slots.into_iter().for_each(std::mem::forget);
}

impl Drop for SetTable {
    #[inline]
    fn drop(&mut self) {
        if self.has_held_objects {
            for_each_live(&mut self.slots, self.occupied, |slot| {
                slot.key = Value::EMPTY
            });
        }
        discard(std::mem::take(&mut self.slots));
    }
}

/// What compiled code needs in order to look for a key by itself. It tries the first slot, and leaves
/// the rest to [`Self::first_with_hash`].
impl Set {
    pub fn layout() -> TableLayout {
        let slots = size_of::<crate::heap::Header>() + std::mem::offset_of!(SetTable, slots);
        TableLayout {
            entries: ArrayFields::of_vector(Entry::vacant(0), slots),
            entry_size: size_of::<Entry>(),
            hash: std::mem::offset_of!(Entry, hash),
            key: std::mem::offset_of!(Entry, key),
        }
    }

    /// The key of the first slot with this hash, in its place.
    #[inline]
    pub fn first_with_hash<'a>(&'a self, thread: &'a Thread, hash: u64) -> Option<&'a Value> {
        let slots = self.0.get(thread).slots();
        if slots.is_empty() {
            return None;
        }
        probes(hash, slots.len())
            .map(|at| &slots[at])
            .take_while(|slot| !slot.is_unused())
            .find(|slot| slot.hash == hash)
            .map(|slot| &slot.key)
    }
}
