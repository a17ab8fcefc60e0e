//! `list`.

mod doubles;
mod methods;
mod sort;
mod storage;

use std::cell::Cell;

pub(crate) use sort::sort;

use self::storage::Items;
use super::sequence::{self, Position, SequenceMethods};
use crate::heap::{Header, ensure_room, pool};
use crate::prelude::*;

pub struct List(Items);

class!(List = LIST, "list", [0],
    natives: &[List::NATIVES, SequenceMethods::NATIVES, Comparisons::NATIVES, Subscriptable::NATIVES],
    subclassable: true, hashable: false, matches_as: MatchesAs::Sequence);

impl List {
    pub const ITEMS_OFFSET: usize = size_of::<Header>() + Items::START_OFFSET;
    pub const LENGTH_OFFSET: usize = size_of::<Header>() + Items::LENGTH_OFFSET;
    pub const CAPACITY_OFFSET: usize = size_of::<Header>() + Items::CAPACITY_OFFSET;

    #[inline]
    pub fn payload(items: Vec<Value>) -> Self {
        Self(Items::new(items))
    }

    #[inline(always)]
    pub fn cloning<'a>(items: impl ExactSizeIterator<Item = &'a Value>) -> Value {
        pool::collect(items.cloned()).into()
    }

    /// A new list of these items.
    #[inline(always)]
    pub fn copying(items: &[Value]) -> Value {
        storage::copy_of(items).into()
    }

    #[inline(always)]
    pub fn length(&self) -> usize {
        self.0.length()
    }

    #[inline(always)]
    pub fn items<'a>(&'a self, thread: &'a Thread) -> &'a [Value] {
        self.0.get(thread)
    }

    /// The item at this position, if there still is one.
    #[inline(always)]
    pub fn item(&self, thread: &Thread, position: usize) -> Option<Value> {
        if self.0.are_raw() {
            return self.item_of_raw(thread, position);
        }
        self.items(thread).get(position).cloned()
    }

    #[inline(never)]
    fn item_of_raw(&self, thread: &Thread, position: usize) -> Option<Value> {
        if !self.is_raw() {
            return self.items(thread).get(position).cloned();
        }
        self.0.doubles(thread)?.get(position).map(Value::from)
    }

    #[inline(always)]
    pub fn edit<R>(&self, thread: &mut Thread, change: impl FnOnce(&mut Vec<Value>) -> R) -> R {
        self.0.edit(thread, change)
    }

    #[inline(always)]
    pub fn push(&self, thread: &mut Thread, item: Value) -> PyResult<()> {
        self.edit(thread, |items| {
            if items.len() == items.capacity() {
                ensure_room(2 * size_of_val(&items[..]))?;
            }
            pool::push(items, item);
            Ok(())
        })
    }

    /// Sees to it that the items are values, and that there is room for one more.
    #[inline(always)]
    pub fn make_room(&self, thread: &mut Thread) -> PyResult<()> {
        const LEAST_CAPACITY: usize = 4;

        let grow = |items: &mut Vec<Value>| {
            let more = LEAST_CAPACITY.saturating_sub(items.len()).max(1);
            pool::reserve(items, more)
        };
        Ok(self.edit(thread, grow)?)
    }

    /// Makes room for as many more items as a program has hinted at, within reason.
    pub(crate) fn expect(&self, thread: &mut Thread, hint: usize) -> PyResult<()> {
        const MOST_BELIEVED: usize = 1 << 20;
        Ok(self.edit(thread, |items| items.try_reserve(hint.min(MOST_BELIEVED)))?)
    }

    #[inline(always)]
    pub fn replace(&self, thread: &mut Thread, position: usize, item: Value) -> Value {
        if let Some(doubles) = self.0.doubles(thread)
            && let Some(old) = item
                .exact_float()
                .and_then(|new| doubles.replace(position, new))
        {
            return old.into();
        }
        std::mem::replace(&mut self.0.get_mut(thread)[position], item)
    }

    /// Puts the items of another list in place of as many, from `start` on.
    #[inline]
    pub fn copy_from(&self, thread: &mut Thread, start: usize, source: &Self) {
        let (own, new) = self.0.get_with_other(thread, &source.0);
        own[start..][..new.len()].clone_from_slice(new);
    }

    pub fn to_tuple(&self, thread: &Thread) -> Ref<Tuple> {
        Tuple::new(self.items(thread).iter().cloned())
    }

    /// An item's `__eq__` may change either list, so both are looked at afresh after each.
    pub(crate) fn compare(&self, thread: &mut Thread, op: CompareOp, other: &Self) -> PyResult {
        let by_length = |thread: &Thread| self.items(thread).len().cmp(&other.items(thread).len());
        if protocol::is_equality(op) && by_length(thread).is_ne() {
            return Ok((op == CompareOp::Ne).into());
        }
        let pair = |thread: &Thread, at| self.item(thread, at).zip(other.item(thread, at));
        let mut position = protocol::plainly_equal_prefix(self.items(thread), other.items(thread));
        if let (Some(a), Some(b)) = (
            self.items(thread).get(position),
            other.items(thread).get(position),
        ) && let Some(order) = protocol::plain_order(a, b).filter(|order| order.is_ne())
        {
            return Ok(protocol::satisfies(op, Some(order)).into());
        }
        while let Some((own, others)) = pair(thread, position)
            && protocol::equal(thread, &own, &others)?
        {
            position += 1;
        }
        match pair(thread, position) {
            Some((own, others)) => protocol::first_difference(thread, op, &own, &others),
            None => Ok(protocol::satisfies(op, Some(by_length(thread))).into()),
        }
    }
}

impl From<Vec<Value>> for Value {
    #[inline]
    fn from(items: Vec<Value>) -> Self {
        Ref::new(List::payload(items)).into()
    }
}

#[repr(C)]
pub struct ListIterator {
    /// See [`sequence::let_go`].
    pub list: Guarded<Ref<List>>,
    pub index: Cell<i64>,
}

iterator!(ListIterator = LIST_ITERATOR, "list_iterator", [list], natives: &[Position::NATIVES]);

impl ListIterator {
    #[inline(always)]
    pub fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let list = self.list.get(thread);
        let item = sequence::step_through(|position| list.item(thread, position), &self.index);
        if item.is_none() {
            sequence::let_go(thread, &self.list, sequence::ended_list);
        }
        Ok(item)
    }
}
