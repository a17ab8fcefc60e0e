//! Union, intersection, the differences and the subset tests.
//!
//! Which side is walked, and what is copied first, decides the order of the result and which of two
//! equal keys it has. So each choice here is the one that CPython makes.

#![forbid(unsafe_code)]

use super::HashedKeys;
use crate::prelude::*;

/// The first occurrence of each item of long `bytes`, or of a long ASCII string.
fn distinct_bytes(thread: &Thread, source: &Value) -> Option<Vec<Value>> {
    const LONG: usize = 64;

    let text = source.exact::<Str>().filter(|text| text.is_narrow());
    let bytes = match text {
        Some(text) => text.as_bytes(),
        None => {
            packed_items(thread, source)
                .filter(|it| it.1 == Packed::BYTE)?
                .0
        }
    };
    if bytes.len() < LONG {
        return None;
    }
    let mut is_seen = [false; 256];
    let is_new = |&byte: &u8| !std::mem::replace(&mut is_seen[usize::from(byte)], true);
    let item = |byte: u8| match text {
        Some(_) => Str::of_char(byte),
        None => u32::from(byte).into(),
    };
    Some(bytes.iter().copied().filter(is_new).map(item).collect())
}

impl Set {
    fn own_keys(&self) -> HashedKeys<'_> {
        HashedKeys::Set(self)
    }

    fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    pub(super) fn duplicate(&self, thread: &mut Thread) -> PyResult<Self> {
        let copy = Self::empty();
        copy.merge(thread, self)?;
        Ok(copy)
    }

    /// Adds the items of any iterable.
    pub fn extend(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        match HashedKeys::of(items) {
            Some(HashedKeys::Set(other)) => self.merge(thread, other),
            Some(keys) => {
                let count = keys.length(thread);
                self.0.get_mut(thread).expect(count)?;
                self.insert_all(thread, keys)
            }
            None if let Some(distinct) = distinct_bytes(thread, items) => distinct
                .iter()
                .try_for_each(|item| self.insert(thread, item)),
            None => protocol::for_each(thread, items, |thread, item| self.insert(thread, &item)),
        }
    }

    fn merge(&self, thread: &mut Thread, other: &Self) -> PyResult<()> {
        let count = other.length(thread);
        if count == 0 || self.is_same(other) {
            return Ok(());
        }
        self.0.get_mut(thread).expect(count)?;
        if !self.0.get(thread).is_fresh() {
            return self.insert_all(thread, other.own_keys());
        }
        *self.0.get_mut(thread) = self.0.get(thread).filled_from(other.0.get(thread));
        Ok(())
    }

    fn insert_all(&self, thread: &mut Thread, keys: HashedKeys) -> PyResult<()> {
        keys.for_each(thread, |thread, hash, key| {
            self.insert_hashed(thread, hash, key)
        })
    }

    /// The keys that any iterable has too.
    pub(crate) fn intersection(&self, thread: &mut Thread, items: &Value) -> PyResult<Self> {
        if let Some(other) = items.as_set() {
            return self.common_with(thread, other);
        }
        let common = Self::empty();
        protocol::find(thread, items, |thread, item| {
            let hash = protocol::hash(thread, &item)?;
            if !self.contains_hashed(thread, hash, &item)? {
                return Ok(false);
            }
            common.insert_hashed(thread, hash, &item)?;
            // Once it has every key, the rest of the iterable cannot matter.
            Ok(common.length(thread) >= self.length(thread))
        })?;
        Ok(common)
    }

    fn common_with(&self, thread: &mut Thread, other: &Self) -> PyResult<Self> {
        if self.is_same(other) {
            return self.duplicate(thread);
        }
        let (walked, searched) = self.smaller_first(thread, other);
        let common = Self::empty();
        walked.own_keys().for_each(thread, |thread, hash, key| {
            if searched.contains_hashed(thread, hash, key)? {
                common.insert_hashed(thread, hash, key)?;
            }
            Ok(())
        })?;
        Ok(common)
    }

    /// Of two of one size, `other` counts as the smaller.
    fn smaller_first<'a>(&'a self, thread: &Thread, other: &'a Self) -> (&'a Self, &'a Self) {
        if other.length(thread) > self.length(thread) {
            (self, other)
        } else {
            (other, self)
        }
    }

    /// The keys that any iterable lacks.
    pub(super) fn difference(&self, thread: &mut Thread, items: &Value) -> PyResult<Self> {
        match HashedKeys::of(items) {
            Some(other) if self.length(thread) / 4 <= other.length(thread) => {
                let rest = Self::empty();
                self.own_keys().for_each(thread, |thread, hash, key| {
                    if !other.contains(thread, hash, key)? {
                        rest.insert_hashed(thread, hash, key)?;
                    }
                    Ok(())
                })?;
                Ok(rest)
            }
            // Taking a few keys from a copy is quicker than adding the many others.
            _ => {
                let rest = self.duplicate(thread)?;
                rest.subtract(thread, items)?;
                Ok(rest)
            }
        }
    }

    /// Removes the items of any iterable.
    pub fn subtract(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        let discard = |thread: &mut Thread, hash, key: &Value| {
            self.delete_hashed(thread, hash, key)?;
            Ok(())
        };
        match items.as_set() {
            Some(other) if self.is_same(other) => self.remove_all(thread),
            Some(other) if other.length(thread) / 8 > self.length(thread) => {
                let common = self.common_with(thread, other)?;
                common.own_keys().for_each(thread, discard)?;
            }
            Some(other) => other.own_keys().for_each(thread, discard)?,
            None => protocol::for_each(thread, items, |thread, item| {
                let hash = Self::hash_key(thread, &item)?;
                discard(thread, hash, &item)
            })?,
        }
        self.0.get_mut(thread).tidy();
        Ok(())
    }

    /// Removes those items of any iterable that are here, and adds the others.
    pub(crate) fn toggle(&self, thread: &mut Thread, items: &Value) -> PyResult<()> {
        match HashedKeys::of(items) {
            Some(HashedKeys::Set(other)) if self.is_same(other) => {
                self.remove_all(thread);
                Ok(())
            }
            Some(keys) => self.toggle_all(thread, keys),
            None => {
                let distinct = Self::empty();
                distinct.extend(thread, items)?;
                self.toggle_all(thread, distinct.own_keys())
            }
        }
    }

    fn toggle_all(&self, thread: &mut Thread, keys: HashedKeys) -> PyResult<()> {
        keys.for_each(thread, |thread, hash, key| {
            if !self.delete_hashed(thread, hash, key)? {
                self.insert_hashed(thread, hash, key)?;
            }
            Ok(())
        })
    }

    pub(super) fn symmetric_difference(
        &self,
        thread: &mut Thread,
        items: &Value,
    ) -> PyResult<Self> {
        let unshared = Self::empty();
        unshared.extend(thread, items)?;
        unshared.toggle_all(thread, self.own_keys())?;
        Ok(unshared)
    }

    #[inline]
    pub(super) fn is_within(&self, thread: &mut Thread, whole: &Self) -> PyResult<bool> {
        let own = self.0.get(thread);
        let others = whole.0.get(thread);
        if own.length() > others.length() || own.surely_exceeds(others) {
            return Ok(false);
        }
        let has_stranger = self.own_keys().find(thread, |thread, hash, key| {
            Ok(!whole.contains_hashed(thread, hash, key)?)
        })?;
        Ok(!has_stranger)
    }

    /// Whether any item of an iterable is here, or with `sought` false, whether any is not.
    pub(super) fn finds_among(
        &self,
        thread: &mut Thread,
        items: &Value,
        sought: bool,
    ) -> PyResult<bool> {
        protocol::find(thread, items, |thread, item| {
            let hash = Self::hash_key(thread, &item)?;
            Ok(self.contains_hashed(thread, hash, &item)? == sought)
        })
    }

    pub(super) fn overlaps(&self, thread: &mut Thread, items: &Value) -> PyResult<bool> {
        match items.as_set() {
            Some(other) if self.is_same(other) => Ok(self.length(thread) > 0),
            Some(other) if items.class().is_built_in => {
                let (walked, searched) = self.smaller_first(thread, other);
                walked.own_keys().find(thread, |thread, hash, key| {
                    searched.contains_hashed(thread, hash, key)
                })
            }
            _ => self.finds_among(thread, items, true),
        }
    }

    /// The six comparisons, which test for subsets.
    #[inline]
    pub fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Self) -> PyResult<bool> {
        let by_length = self.length(thread).cmp(&other.length(thread));
        Ok(match op {
            CompareOp::Le => self.is_within(thread, other)?,
            CompareOp::Ge => other.is_within(thread, self)?,
            CompareOp::Lt => by_length.is_lt() && self.is_within(thread, other)?,
            CompareOp::Gt => by_length.is_gt() && other.is_within(thread, self)?,
            CompareOp::Ne => by_length.is_ne() || !self.is_within(thread, other)?,
            _ => by_length.is_eq() && self.is_within(thread, other)?,
        })
    }

    /// The operators between two sets of any class. The result is frozen if the left one is.
    pub(crate) fn binary(
        thread: &mut Thread,
        op: BinaryOp,
        a: &Value,
        b: &Value,
    ) -> PyResult<Option<Value>> {
        let (Some(left), Some(right)) = (a.as_set(), b.as_set()) else {
            return Ok(None);
        };
        let result = match op {
            BinaryOp::Or => {
                let union = left.duplicate(thread)?;
                if !left.is_same(right) {
                    union.merge(thread, right)?;
                }
                union
            }
            BinaryOp::And => left.common_with(thread, right)?,
            BinaryOp::Sub => left.difference(thread, b)?,
            BinaryOp::Xor => left.symmetric_difference(thread, b)?,
            _ => return Ok(None),
        };
        Ok(Some(result.into_kind_of(a)))
    }

    /// A `frozenset` if `like` is one, and else a `set`.
    pub(super) fn into_kind_of(self, like: &Value) -> Value {
        if !like.is_exactly::<Self>() && like.is_a::<FrozenSet>() {
            Ref::new(FrozenSet::new(self)).into()
        } else {
            Ref::new(self).into()
        }
    }
}
