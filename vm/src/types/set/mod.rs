//! `set` and `frozenset`.

mod algebra;
mod iterator;
mod methods;
mod table;

use std::cell::Cell;

pub(crate) use iterator::SetIterator;
pub use table::SetTable;

use self::methods::SetMethods;
use self::table::{Place, probes};
use crate::heap::Header;
use crate::prelude::*;

pub struct Set(Guarded<SetTable>);

/// Its set comes first, so that machine code finds the length of both kinds in one place.
#[repr(C)]
pub struct FrozenSet {
    pub set: Set,
    /// Zero until computed.
    cached_hash: Cell<u64>,
}

class!(Set = SET, "set", [0], natives: &[SetMethods::NATIVES, Set::NATIVES, Subscriptable::NATIVES],
    subclassable: true, weakly_referable: true, hashable: false);
class!(FrozenSet = FROZEN_SET, "frozenset", [set],
    natives: &[SetMethods::NATIVES, FrozenSet::NATIVES, Subscriptable::NATIVES],
    subclassable: true, weakly_referable: true);

impl Value {
    /// A `set` or a `frozenset` that is not of a subclass.
    #[inline(always)]
    pub fn plain_set(&self) -> Option<&Set> {
        match self.exact::<Set>() {
            Some(set) => Some(set),
            None => Some(&self.exact::<FrozenSet>()?.set),
        }
    }

    /// A `set` or a `frozenset`, whatever its class.
    #[inline]
    pub fn as_set(&self) -> Option<&Set> {
        if let Some(plain) = self.plain_set() {
            Some(plain)
        } else if let Some(set) = self.downcast::<Set>() {
            Some(set)
        } else {
            Some(&self.downcast::<FrozenSet>()?.set)
        }
    }
}

impl FrozenSet {
    pub fn new(set: Set) -> Self {
        let cached_hash = Cell::new(0);
        Self { set, cached_hash }
    }

    /// Constants hash and compare without running Python code.
    pub(crate) fn of_constants(keys: impl Iterator<Item = Value>) -> Self {
        let mut table = SetTable::default();
        for key in keys {
            let hash = protocol::constant_hash(&key);
            let slots = table.slots();
            let is_place = |&at: &usize| {
                slots[at].key.is_empty()
                    || protocol::plainly_equal(&slots[at].key, &key) == Some(true)
            };
            let at = match slots.len() {
                0 => SetTable::first_place(hash),
                count => probes(hash, count)
                    .find(is_place)
                    .expect("probing never ends"),
            };
            if slots.get(at).is_none_or(|slot| slot.key.is_empty()) {
                // If memory is this short, the next poll says so.
                drop(table.add(at, hash, key));
            }
        }
        let cached_hash = Cell::new(hash_of_table(&table));
        Self {
            set: Set(Guarded::new(table)),
            cached_hash,
        }
    }

    #[inline]
    pub(crate) fn hash(&self, thread: &Thread) -> u64 {
        if self.cached_hash.get() == 0 {
            self.cached_hash.set(self.set.hash_of_contents(thread));
        }
        self.cached_hash.get()
    }

    /// The hash of one that `of_constants` made.
    pub(crate) fn constant_hash(&self) -> u64 {
        self.cached_hash.get()
    }
}

/// CPython's: each key's hash is scrambled, so that their XOR is well spread.
fn hash_of_table(table: &SetTable) -> u64 {
    const STAND_IN: u64 = 590_923_713;
    let mut hash = (table.length() as u64 + 1).wrapping_mul(1_927_868_237);
    let slots = table.slots().iter();
    for slot in slots.filter(|slot| !slot.key.is_empty()) {
        hash ^= (slot.hash ^ 89_869_747 ^ slot.hash << 16).wrapping_mul(3_644_798_167);
    }
    hash ^= hash >> 11 ^ hash >> 25;
    hash = hash.wrapping_mul(69_069).wrapping_add(907_133_923);
    if hash == protocol::NO_HASH {
        STAND_IN
    } else {
        hash
    }
}

impl Set {
    pub const LENGTH_OFFSET: usize = size_of::<Header>() + SetTable::LENGTH_OFFSET;

    pub fn empty() -> Self {
        Self(Guarded::default())
    }

    pub fn of_items(thread: &mut Thread, items: &[Value]) -> PyResult {
        let set = Ref::new(Self::empty());
        for item in items {
            set.insert(thread, item)?;
        }
        Ok(set.into())
    }

    #[inline]
    pub fn length(&self, thread: &Thread) -> usize {
        self.0.get(thread).length()
    }

    #[inline(always)]
    fn locate(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
        is_adding: bool,
    ) -> PyResult<Place> {
        // Most searches end at the first slot.
        let slots = self.0.get(thread).slots();
        let at = hash as usize & slots.len().wrapping_sub(1);
        match slots.get(at) {
            Some(slot) if slot.is_unused() => Ok(Place::Vacant(at)),
            Some(slot) if slot.key.is(key) && slot.hash == hash => Ok(Place::Found(at)),
            _ => match self.0.get(thread).probe_plainly(hash, key) {
                Some(place) => Ok(place),
                None => self.probe(thread, hash, key, is_adding),
            },
        }
    }

    /// `__eq__` may change the set, and then the search starts again. With `is_adding`, a match ends it
    /// even so, and the place that it gives may be stale.
    #[cold]
    #[inline(never)]
    fn probe(
        &self,
        thread: &mut Thread,
        hash: u64,
        key: &Value,
        is_adding: bool,
    ) -> PyResult<Place> {
        'search: loop {
            let slot_count = self.0.get(thread).slots().len();
            if slot_count == 0 {
                return Ok(Place::Vacant(SetTable::first_place(hash)));
            }
            let mut reusable = None;
            for at in probes(hash, slot_count) {
                let slot = &self.0.get(thread).slots()[at];
                if slot.is_unused() {
                    return Ok(Place::Vacant(reusable.unwrap_or(at)));
                }
                if slot.is_deleted() {
                    reusable = Some(at);
                }
                if slot.hash != hash {
                    continue;
                }
                let candidate = slot.key.clone();
                let is_equal = protocol::equal(thread, &candidate, key)?;
                let slots = self.0.get(thread).slots();
                if is_equal && is_adding {
                    return Ok(Place::Found(at));
                }
                if slots.len() != slot_count || !slots[at].key.is(&candidate) {
                    continue 'search;
                }
                if is_equal {
                    return Ok(Place::Found(at));
                }
                reusable = reusable.filter(|&at: &usize| slots[at].is_deleted());
            }
        }
    }

    #[inline(always)]
    fn hash_key(thread: &mut Thread, key: &Value) -> PyResult<u64> {
        protocol::hash_key(thread, key, "set element")
    }

    /// As [`Self::hash_key`], but a set is looked for as the frozen set that equals it.
    #[inline(always)]
    fn hash_sought(thread: &mut Thread, key: &Value) -> PyResult<u64> {
        Self::hash_key(thread, key).or_else(|error| match key.downcast::<Self>() {
            Some(set) if error.is(Exc::TypeError) => Ok(set.hash_of_contents(thread)),
            _ => Err(error),
        })
    }

    fn hash_of_contents(&self, thread: &Thread) -> u64 {
        hash_of_table(self.0.get(thread))
    }

    pub fn contains(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Self::hash_sought(thread, key)?;
        self.contains_hashed(thread, hash, key)
    }

    #[inline(always)]
    fn contains_hashed(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<bool> {
        Ok(self.0.get(thread).may_have(hash)
            && matches!(self.locate(thread, hash, key, false)?, Place::Found(_)))
    }

    #[inline]
    pub fn insert(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        let hash = Self::hash_key(thread, key)?;
        self.insert_hashed(thread, hash, key)
    }

    #[inline(always)]
    fn insert_hashed(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<()> {
        match self.locate(thread, hash, key, true)? {
            Place::Found(_) => Ok(()),
            Place::Vacant(at) => self.0.get_mut(thread).add(at, hash, key.clone()),
        }
    }

    /// Tells whether the key was there.
    pub fn delete(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        let hash = Self::hash_sought(thread, key)?;
        self.delete_hashed(thread, hash, key)
    }

    #[inline]
    fn delete_hashed(&self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<bool> {
        let Place::Found(at) = self.locate(thread, hash, key, false)? else {
            return Ok(false);
        };
        self.0.get_mut(thread).take(at);
        Ok(true)
    }

    pub fn take_any(&self, thread: &mut Thread) -> Option<Value> {
        self.0.get_mut(thread).take_any()
    }

    fn remove_all(&self, thread: &mut Thread) {
        *self.0.get_mut(thread) = SetTable::default();
    }

    /// The first key at or after `position`, which moves past it, and that key's hash.
    #[inline(always)]
    fn next_hashed(&self, thread: &Thread, position: &mut usize) -> Option<(u64, Value)> {
        let table = self.0.get(thread);
        let at = table.next_live(*position)?;
        *position = at + 1;
        let slot = &table.slots()[at];
        Some((slot.hash, slot.key.clone()))
    }

    /// The first key at or after `position`, which moves past it.
    pub fn next_key(&self, thread: &Thread, position: &mut usize) -> Option<Value> {
        let (_, key) = self.next_hashed(thread, position)?;
        Some(key)
    }

    pub(crate) fn keys<'a>(&'a self, thread: &'a Thread) -> impl Iterator<Item = &'a Value> {
        let table = self.0.get(thread);
        let keys = table.slots().iter().map(|slot| &slot.key);
        keys.filter(|key| !key.is_empty())
    }
}

/// The keys of a set or a dict, whose hashes are known and so are not asked for again.
#[derive(Clone, Copy)]
pub(crate) enum HashedKeys<'a> {
    Set(&'a Set),
    Dict(&'a Dict),
}

impl<'a> HashedKeys<'a> {
    /// Those of a set of any class, or of a dict that is not of a subclass.
    fn of(value: &'a Value) -> Option<Self> {
        match value.as_set() {
            Some(set) => Some(Self::Set(set)),
            None => Some(Self::Dict(value.exact::<Dict>()?)),
        }
    }

    /// Those of a set or a dict that is not of a subclass.
    pub fn of_plain(value: &'a Value) -> Option<Self> {
        Self::of(value).filter(|_| value.class().is_built_in)
    }

    fn length(self, thread: &Thread) -> usize {
        match self {
            Self::Set(set) => set.length(thread),
            Self::Dict(dict) => dict.length(thread),
        }
    }

    #[inline(always)]
    fn contains(self, thread: &mut Thread, hash: u64, key: &Value) -> PyResult<bool> {
        match self {
            Self::Set(set) => set.contains_hashed(thread, hash, key),
            Self::Dict(dict) => Ok(dict.get_hashed(thread, hash, key)?.is_some()),
        }
    }

    /// Whether any key passes the test, which may change the container.
    #[inline(always)]
    fn find(
        self,
        thread: &mut Thread,
        mut test: impl FnMut(&mut Thread, u64, &Value) -> PyResult<bool>,
    ) -> PyResult<bool> {
        let mut position = 0;
        loop {
            let next = match self {
                Self::Set(set) => set.next_hashed(thread, &mut position),
                Self::Dict(dict) => {
                    let item = dict.next_hashed(thread, &mut position);
                    item.map(|item| (item.hash, item.key))
                }
            };
            let Some((hash, key)) = next else {
                return Ok(false);
            };
            if test(thread, hash, &key)? {
                return Ok(true);
            }
        }
    }

    #[inline(always)]
    pub fn for_each(
        self,
        thread: &mut Thread,
        mut visit: impl FnMut(&mut Thread, u64, &Value) -> PyResult<()>,
    ) -> PyResult<()> {
        self.find(thread, |thread, hash, key| {
            visit(thread, hash, key)?;
            Ok(false)
        })?;
        Ok(())
    }
}
