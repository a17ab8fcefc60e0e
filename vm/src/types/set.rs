//! `set` and `frozenset`. Scripts print sets of numbers, so the table probes and grows as CPython's.

use crate::heap::{Trace, Visit, ensure_room, pool};
use crate::prelude::*;

pub struct Set(pub Guarded<SetTable>);
pub struct FrozenSet(pub Set);

class!(Set = SET, "set", [0], natives: &[crate::builtins::AnySet::NATIVES, Set::NATIVES, Generic::NATIVES], subclassable: true, weakly_referable: true, hashable: false);
class!(FrozenSet = FROZEN_SET, "frozenset", [0], natives: &[crate::builtins::AnySet::NATIVES, FrozenSet::NATIVES, Generic::NATIVES], subclassable: true, weakly_referable: true);

/// An empty key marks a slot that was never used, or with the hash `DELETED`, one that was.
type Entry = (u64, Value);
const DELETED: u64 = u64::MAX;
const MIN_SLOTS: usize = 8;

#[derive(Default)]
pub struct SetTable {
    slots: Vec<Entry>,
    length: usize,
    /// Live and deleted slots.
    filled: usize,
    /// Where `pop` goes on.
    finger: usize,
    /// A bit for each live slot among the first 64, so that walking a small set tests no empty one.
    occupied: u64,
    /// A bit for the low six bits of each hash that a slot has held. It settles most subset tests.
    hashes: u64,
}

/// The bit for a slot, or none if it has none.
#[inline(always)]
fn bit(at: usize) -> u64 {
    1u64.unbounded_shl(at.min(64) as u32)
}

impl Drop for SetTable {
    fn drop(&mut self) {
        self.take_entries(drop);
    }
}

#[inline(always)]
fn probes(hash: u64, slot_count: usize) -> impl Iterator<Item = usize> {
    let (mask, mut perturb) = (slot_count - 1, hash as usize);
    let (mut start, mut step) = (perturb & mask, 0);
    std::iter::repeat_with(move || {
        // A few neighbours are tried before each jump.
        if step == if start + 9 <= mask { 10 } else { 1 } {
            perturb >>= 5;
            (start, step) = ((start * 5 + 1 + perturb) & mask, 0);
        }
        step += 1;
        start + step - 1
    })
}

impl SetTable {
    /// The first live slot from `at` on.
    #[inline(always)]
    fn next_live(&self, at: usize) -> Option<usize> {
        match self.occupied & bit(at).wrapping_neg() {
            0 => (at.max(64)..self.slots.len()).find(|&at| !self.slots[at].1.is_empty()),
            later => Some(later.trailing_zeros() as usize),
        }
    }

    /// Visits the entries in order, and leaves no slots.
    #[inline(always)]
    fn take_entries(&mut self, mut visit: impl FnMut(Entry)) {
        let mut next = 0;
        while let Some(at) = self.next_live(next) {
            visit(std::mem::replace(&mut self.slots[at], (0, Value::EMPTY)));
            next = at + 1;
        }
        self.occupied = 0;
        // SAFETY: every slot is empty, and so has nothing to drop.
        unsafe { self.slots.set_len(0) };
        pool::recycle(std::mem::take(&mut self.slots));
    }

    #[inline(always)]
    fn place(&mut self, at: usize, entry: Entry) {
        (self.occupied, self.hashes) = (self.occupied | bit(at), self.hashes | 1 << (entry.0 % 64));
        self.filled += usize::from(std::mem::replace(&mut self.slots[at], entry).0 != DELETED);
        self.length += 1;
    }

    #[inline(always)]
    fn is_crowded_by(&self, more: usize) -> bool {
        (self.filled + more) * 5 >= (self.slots.len().max(MIN_SLOTS) - 1) * 3
    }

    #[inline]
    fn fill(&mut self, at: usize, entry: Entry) {
        self.place(at, entry);
        if self.is_crowded_by(0) {
            self.resize(self.length * if self.length > 50_000 { 2 } else { 4 });
        }
    }

    #[inline(never)]
    fn resize(&mut self, wanted: usize) {
        let count = (wanted + 1).next_power_of_two().max(MIN_SLOTS);
        let slots = pool::collect((0..count).map(|_| (0, Value::EMPTY)));
        let fresh = Self {
            slots,
            length: 0,
            filled: 0,
            finger: self.finger,
            occupied: 0,
            hashes: 0,
        };
        std::mem::replace(self, fresh).take_entries(|entry| {
            let free = probes(entry.0, count)
                .find(|&at| self.slots[at].1.is_empty())
                .expect("probing never ends");
            self.place(free, entry);
        });
    }
}

impl Trace for SetTable {
    fn trace(&self, visit: Visit) {
        self.slots.iter().for_each(|(_, key)| visit(key));
    }
}

impl Value {
    /// A `set` or a `frozenset` that is not of a subclass.
    #[inline(always)]
    pub fn plain_set(&self) -> Option<&Set> {
        self.exact::<Set>()
            .map(|set| &**set)
            .or_else(|| Some(&self.exact::<FrozenSet>()?.0))
    }

    #[inline]
    pub fn as_set(&self) -> Option<&Set> {
        self.plain_set()
            .or_else(|| self.downcast::<Set>().map(|set| &**set))
            .or_else(|| Some(&self.downcast::<FrozenSet>()?.0))
    }
}

impl Set {
    pub const LENGTH_OFFSET: usize = 8 + std::mem::offset_of!(SetTable, length);

    pub fn empty() -> Self {
        Self(Guarded::default())
    }

    pub fn of_items(thread: &mut Thread, items: &[Value]) -> PyResult {
        let set = Ref::new(Self::empty());
        items
            .iter()
            .try_for_each(|item| set.insert(thread, item))
            .map(|()| set.into())
    }

    /// Constants hash and compare without running Python code.
    pub(crate) fn of_constants(keys: impl Iterator<Item = Value>) -> Self {
        let mut table = SetTable::default();
        table.resize(0);
        for key in keys {
            let hash = protocol::plain_hash(&key).expect("constants are hashable");
            let is_place = |&at: &usize| {
                table.slots[at].1.is_empty()
                    || protocol::plainly_equal(&table.slots[at].1, &key) == Some(true)
            };
            let at = probes(hash, table.slots.len())
                .find(is_place)
                .expect("probing never ends");
            if table.slots[at].1.is_empty() {
                table.fill(at, (hash, key));
            }
        }
        Self(Guarded::new(table))
    }

    pub fn length(&self, thread: &Thread) -> usize {
        self.0.get(thread).length
    }

    /// The key's slot, or else the one that it would take.
    #[inline(always)]
    fn locate(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
    ) -> PyResult<Result<usize, usize>> {
        // Most searches end at the first slot.
        let slots = &self.0.get(thread).slots;
        let at = hash as usize & slots.len().wrapping_sub(1);
        match slots.get(at) {
            Some((0, unused)) if unused.is_empty() => Ok(Err(at)),
            Some((_, candidate)) if candidate.is(key) => Ok(Ok(at)),
            _ => self.probe(thread, hash, key),
        }
    }

    #[inline(never)]
    fn probe(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<Result<usize, usize>> {
        'restart: loop {
            if self.0.get(thread).slots.is_empty() {
                self.0.get_mut(thread).resize(0);
            }
            let (slot_count, mut reusable) = (self.0.get(thread).slots.len(), None);
            for at in probes(hash, slot_count) {
                match &self.0.get(thread).slots[at] {
                    (0, unused) if unused.is_empty() => return Ok(Err(reusable.unwrap_or(at))),
                    (_, candidate) if candidate.is(key) => return Ok(Ok(at)),
                    (DELETED, _) => reusable = Some(at),
                    (other, candidate) if *other == hash => {
                        let candidate = candidate.clone();
                        let is_equal = protocol::equal(thread, &candidate, key)?;
                        let slots = &self.0.get(thread).slots;
                        let is_taken = |at: usize| slots[at].0 != DELETED;
                        if slots.len() != slot_count
                            || !slots[at].1.is(&candidate)
                            || reusable.is_some_and(is_taken)
                        {
                            continue 'restart;
                        } else if is_equal {
                            return Ok(Ok(at));
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// The key's slot. A set is looked for as the frozen set that equals it.
    #[inline]
    fn find(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<usize>> {
        match protocol::hash_key(thread, key, "set element") {
            Ok(hash) => Ok(self.locate(thread, hash, key)?.ok()),
            Err(_) if key.downcast::<Self>().is_some() => {
                let frozen = protocol::call(
                    thread,
                    &FrozenSet::class().view(),
                    std::slice::from_ref(key),
                )?;
                self.find(thread, &frozen)
            }
            Err(error) => Err(error),
        }
    }

    pub fn contains(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(thread, key)?.is_some())
    }

    /// Visits each key, with its hash, for as long as `visit` says so. Tells whether that was all of them.
    #[inline(always)]
    fn all(
        &self,
        thread: &mut Thread,
        mut visit: impl FnMut(&mut Thread, u64, &Value) -> PyResult<bool>,
    ) -> PyResult<bool> {
        let mut next = 0;
        while let Some(at) = self.0.get(thread).next_live(next) {
            let (hash, key) = self.0.get(thread).slots[at].clone();
            if !visit(thread, hash, &key)? {
                return Ok(false);
            }
            next = at + 1;
        }
        Ok(true)
    }

    /// The comparisons, which test for subsets.
    #[inline]
    pub fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Self) -> PyResult<bool> {
        let order = Some(self.length(thread).cmp(&other.length(thread)));
        let (part, whole) = if matches!(op, CompareOp::Gt | CompareOp::Ge) {
            (other, self)
        } else {
            (self, other)
        };
        let table = part.0.get(thread);
        let has_stranger =
            table.filled == table.length && table.hashes & !whole.0.get(thread).hashes != 0;
        let holds = !has_stranger
            && protocol::satisfies(
                if op == CompareOp::Ne {
                    CompareOp::Eq
                } else {
                    op
                },
                order,
            )
            && part.all(thread, |thread, hash, key| {
                Ok(whole.locate(thread, hash, key)?.is_ok())
            })?;
        Ok(holds != (op == CompareOp::Ne))
    }

    /// Adds those keys of `source` whose presence in `other` is `wanted`.
    pub fn select(
        &self,
        thread: &mut Thread,
        source: &Self,
        other: &Self,
        wanted: bool,
    ) -> PyResult<()> {
        let consider = |thread: &mut Thread, hash, key: &Value| {
            let may_be_there = other.0.get(thread).hashes & 1u64 << (hash % 64u64) != 0;
            if (may_be_there && other.locate(thread, hash, key)?.is_ok()) == wanted {
                self.insert_hashed(thread, hash, key)?;
            }
            Ok(true)
        };
        source.all(thread, consider).map(drop)
    }

    /// Removes the keys of another set.
    pub fn subtract(&self, thread: &mut Thread, other: &Self) -> PyResult<()> {
        other.all(thread, |thread, hash, key| {
            Ok(self
                .locate(thread, hash, key)?
                .map(|at| self.take(thread, at)))
            .map(|_| true)
        })?;
        let table = self.0.get_mut(thread);
        if table.filled - table.length > table.slots.len().saturating_sub(1) / 4 {
            table.resize(table.length * if table.length > 50_000 { 2 } else { 4 });
        }
        Ok(())
    }

    /// Each key after its hash.
    pub(crate) fn entries<'a>(
        &'a self,
        thread: &'a Thread,
    ) -> impl Iterator<Item = &'a (u64, Value)> {
        let table = self.0.get(thread);
        std::iter::successors(table.next_live(0), |&at| table.next_live(at + 1))
            .map(|at| &table.slots[at])
    }

    #[inline]
    pub fn insert(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        protocol::hash_key(thread, key, "set element")
            .and_then(|hash| self.insert_hashed(thread, hash, key))
    }

    #[inline]
    fn insert_hashed(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<()> {
        if let Err(at) = self.locate(thread, hash, key)? {
            let table = self.0.get_mut(thread);
            if table.is_crowded_by(1) {
                ensure_room(2 * size_of_val(&table.slots[..]))?;
            }
            table.fill(at, (hash, key.clone()));
        }
        Ok(())
    }

    pub fn delete(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self
            .find(thread, key)?
            .map(|at| self.take(thread, at))
            .is_some())
    }

    fn take(&self, thread: &mut Thread, at: usize) -> Value {
        let table = self.0.get_mut(thread);
        table.length -= 1;
        table.occupied &= !bit(at);
        std::mem::replace(&mut table.slots[at], (DELETED, Value::EMPTY)).1
    }

    pub fn take_any(&self, thread: &mut Thread) -> Option<Value> {
        let table = self.0.get_mut(thread);
        let count = table.slots.len();
        let at = (0..count)
            .map(|step| (table.finger + step) & (count - 1))
            .find(|&at| !table.slots[at].1.is_empty())?;
        table.finger = at + 1;
        Some(self.take(thread, at))
    }

    pub fn next_key(&self, thread: &Thread, position: &mut usize) -> Option<Value> {
        let table = self.0.get(thread);
        *position = table.next_live(*position)? + 1;
        Some(table.slots[*position - 1].1.clone())
    }

    pub fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        let other = items.as_set().map(|other| other.0.get(thread));
        let count = other
            .map(|other| other.length)
            .or(items.exact::<Dict>().map(|dict| dict.length(thread)))
            .unwrap_or(0);
        let table = self.0.get_mut(thread);
        if table.is_crowded_by(count) {
            table.resize((table.length + count) * 2);
        }
        let (is_fresh, slot_count) = (table.filled == 0, table.slots.len().max(MIN_SLOTS));
        match items.as_set().map(|other| (other, other.0.get(thread))) {
            Some((_, other))
                if is_fresh && other.filled == count && other.slots.len() == slot_count =>
            {
                let copy = SetTable {
                    slots: pool::collect(other.slots.iter().cloned()),
                    finger: 0,
                    ..*other
                };
                *self.0.get_mut(thread) = copy;
            }
            Some((other, _)) => {
                _ = other.all(thread, |thread, hash, key| {
                    self.insert_hashed(thread, hash, key).map(|()| true)
                })?
            }
            None => protocol::for_each(thread, items, |thread, item| self.insert(thread, &item))?,
        }
        Ok(())
    }
}
