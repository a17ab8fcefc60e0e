//! Looking in dicts and sets, for integers, strings, objects that hash by identity, and tuples of those.
//!
//! The trace computes the hash, probes for the first entry that has it, and guards that the entry's key
//! is the one sought. All that is done with a tuple's items, so a tuple that is only a key is never made.

use minipy_vm::interp::plan;
use minipy_vm::prelude::*;
use minipy_vm::protocol::{ADDRESS_ROTATION, MODULUS, OWN_RESIDUE, xxhash};
use minipy_vm::runtime::shapes;

use super::Recorder;
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val};

/// A key of more tuples and items than this is left to the table.
const MAX_KEY_PARTS: usize = 8;

/// What a search comes to this time, and is guarded to come to every time.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    At(Val),
    Missing,
}

impl Entry {
    pub fn address(self) -> Option<Val> {
        match self {
            Self::At(address) => Some(address),
            Self::Missing => None,
        }
    }
}

/// A key whose type is guarded.
enum Key {
    Int(Traced<i64>),
    Text(Traced),
    Identity(Traced),
    Tuple(Vec<Key>),
}

impl Recorder<'_> {
    /// Does the search of this method of `dict`, unless the object's class has another in its place.
    pub(super) fn find_in_dict(
        &mut self,
        dict: &Traced,
        method: Name,
        key: &Traced,
    ) -> Option<Entry> {
        let dict_now = dict.now.downcast::<Dict>()?;
        let is_plain = dict.now.is_exactly::<Dict>()
            || plan::keeps_method::<Dict>(self.thread, &dict.now, method);
        if !is_plain || !dict_now.can_be_probed(self.thread) {
            return None;
        }
        self.guard_shape(dict)?;
        let watch = self.trace.load(Op::LoadInt, dict.val, Field::DICT_WATCH);
        self.expect_int(watch, 0);
        self.find(Op::ProbeDict, dict, key, |thread, hash| {
            dict_now.first_with_hash(thread, hash).cloned()
        })
    }

    pub(super) fn find_in_set(&mut self, set: &Traced, key: &Traced) -> Option<Entry> {
        let set_now = set.now.plain_set()?;
        self.guard_shape(set)?;
        self.find(Op::ProbeSet, set, key, |thread, hash| {
            set_now.first_with_hash(thread, hash).cloned()
        })
    }

    pub(super) fn value_of_entry(&mut self, dict: &Traced, entry: Val) -> Val {
        self.trace
            .emit_with(Op::LoadEntry, &[entry, dict.val], Field::ENTRY_VALUE)
    }

    fn find(
        &mut self,
        probe: Op,
        table: &Traced,
        sought: &Traced,
        probe_now: impl FnOnce(&Thread, u64) -> Option<Value>,
    ) -> Option<Entry> {
        let key = self.key(sought, &mut 0)?;
        let hash_now = protocol::hash(self.thread, &sought.now).ok()?;
        let found_now = probe_now(self.thread, hash_now);

        let hash = self.hash(&key);
        let entry = self.trace.emit(probe, &[table.val, hash]);
        self.guard_truth(entry, found_now.is_some());
        let Some(now) = found_now else {
            return Some(Entry::Missing);
        };
        let val = self
            .trace
            .emit_with(Op::LoadEntry, &[entry, table.val], Field::ENTRY_KEY);
        self.guard_same_key(&key, &Traced { val, now })?;
        Some(Entry::At(entry))
    }

    /// `parts` counts those of the whole key so far.
    fn key(&mut self, value: &Traced, parts: &mut usize) -> Option<Key> {
        *parts += 1;
        if *parts > MAX_KEY_PARTS {
            return None;
        }
        if let Some(int) = self.integer(value) {
            // With the bias, one unsigned comparison tests both ends.
            let biased = Traced {
                val: self.trace.emit_by(Op::Add, int.val, OWN_RESIDUE),
                now: int.now + OWN_RESIDUE,
            };
            self.guard_below(biased, 2 * OWN_RESIDUE)?;
            return Some(Key::Int(int));
        }
        if let Some(tuple) = value.now.exact::<Tuple>() {
            if tuple.len() >= MAX_KEY_PARTS {
                return None;
            }
            let items = self.tuple_items(value)?;
            let items = items.iter().map(|item| self.key(item, parts));
            return Some(Key::Tuple(items.collect::<Option<_>>()?));
        }
        if self.guard_exact::<Str>(value).is_some() {
            return Some(Key::Text(value.clone()));
        }
        let is_core = value.now.shape_id() < shapes::FIRST_UNFIXED;
        if is_core || !plan::hashes_by_identity(self.thread, &value.now) {
            return None;
        }
        self.guard_shape(value)?;
        Some(Key::Identity(value.clone()))
    }

    /// What `protocol::hash` would give. Nothing hashes to -1.
    fn hash(&mut self, key: &Key) -> Val {
        let no_hash = self.trace.int(-1);
        match key {
            Key::Int(int) => {
                let is_taken = self
                    .trace
                    .emit_with(Op::Compare, &[int.val, no_hash], Cond::Eq);
                self.trace.emit(Op::Sub, &[int.val, is_taken])
            }
            Key::Text(text) => self.trace.emit(Op::HashText, &[text.val]),
            Key::Identity(object) => {
                let address = self.trace.emit(Op::Bits, &[object.val]);
                let rotation = u64::BITS - ADDRESS_ROTATION;
                let rotated = self.trace.emit_by(Op::RotateLeft, address, rotation.into());
                self.trace.emit_by(Op::And, rotated, MODULUS.cast_signed())
            }
            Key::Tuple(items) => {
                let hash = self.hash_items(items);
                self.guard_not(Cond::Eq, hash, no_hash);
                hash
            }
        }
    }

    fn hash_items(&mut self, items: &[Key]) -> Val {
        let mut state = self.trace.int(xxhash::SEED.cast_signed());
        for item in items {
            let hash = self.hash(item);
            let trace = &mut self.trace;
            let lane = trace.emit_by(Op::Mul, hash, xxhash::PRIME_2.cast_signed());
            let sum = trace.emit(Op::Add, &[lane, state]);
            let rotated = trace.emit_by(Op::RotateLeft, sum, xxhash::ROTATION.into());
            state = trace.emit_by(Op::Mul, rotated, xxhash::PRIME_1.cast_signed());
        }
        let length = items.len() as u64 ^ xxhash::LENGTH_MASK;
        self.trace.emit_by(Op::Add, state, length.cast_signed())
    }

    /// `None` if what was found is another key with the same hash, or an equal one of another type.
    fn guard_same_key(&mut self, key: &Key, found: &Traced) -> Option<()> {
        match key {
            Key::Int(int) => {
                let found = self.integer(found).filter(|found| found.now == int.now)?;
                self.guard(Cond::Eq, found.val, int.val);
            }
            Key::Identity(object) | Key::Text(object) if object.now.is(&found.now) => {
                self.guard(Cond::Eq, found.val, object.val);
            }
            Key::Identity(_) => return None,
            Key::Text(text) => {
                let found_now = self.guard_exact::<Str>(found)?;
                if !found_now.equals(text.now.exact::<Str>()?) {
                    return None;
                }
                let is_equal = self.are_equal(found.val, text.val);
                self.guard_truth(is_equal, true);
            }
            Key::Tuple(items) => {
                if found.now.exact::<Tuple>()?.len() != items.len() {
                    return None;
                }
                for (item, found) in items.iter().zip(self.tuple_items(found)?) {
                    self.guard_same_key(item, &found)?;
                }
            }
        }
        Some(())
    }
}
