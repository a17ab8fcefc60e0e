//! Iterating over a dict's keys, values or items.

use std::cell::{Cell, OnceCell};

use super::Part;
use super::table::Entry;
use crate::Global;
use crate::prelude::*;
use crate::runtime::ClassRef;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

pub struct DictIterator {
    /// Empty once it is exhausted.
    dict: Slot,
    part: Part,
    direction: Direction,
    position: Cell<usize>,
    /// The length that the dict must keep.
    length: Cell<usize>,
    remaining: Cell<usize>,
}

iterator!(DictIterator, "dict_keyiterator", [dict], natives: &[DictIterator::NATIVES],
    step_effects: Effects::ChangesReceiver);

/// No dict has this length, so an iterator that has failed fails again.
const BROKEN: usize = usize::MAX;

#[inline]
fn class_of(part: Part, direction: Direction) -> ClassRef {
    static CLASSES: Global<[[OnceCell<ClassRef>; 3]; 2]> =
        Global::new([const { [const { OnceCell::new() }; _] }; _]);
    CLASSES[direction as usize][part as usize].get_or_init(|| {
        let name = match (direction, part) {
            (Direction::Forward, Part::Keys) => return DictIterator::class(),
            (Direction::Forward, Part::Values) => "dict_valueiterator",
            (Direction::Forward, Part::Items) => "dict_itemiterator",
            (Direction::Backward, Part::Keys) => "dict_reversekeyiterator",
            (Direction::Backward, Part::Values) => "dict_reversevalueiterator",
            (Direction::Backward, Part::Items) => "dict_reverseitemiterator",
        };
        let layout = DictIterator::native();
        Class::sibling(name, Object::class(), layout, layout.natives, None)
    })
}

impl DictIterator {
    pub(crate) fn forward(thread: &Thread, dict: &Obj<Dict>, part: Part) -> Ref<Self> {
        Self::starting(thread, dict, part, Direction::Forward, 0)
    }

    pub(super) fn backward(thread: &Thread, dict: &Obj<Dict>, part: Part) -> Ref<Self> {
        let end = dict.0.get(thread).entries().len();
        Self::starting(thread, dict, part, Direction::Backward, end)
    }

    #[inline]
    fn starting(
        thread: &Thread,
        dict: &Obj<Dict>,
        part: Part,
        direction: Direction,
        position: usize,
    ) -> Ref<Self> {
        let iterator = Self {
            dict: Slot::new(dict),
            part,
            direction,
            position: Cell::new(position),
            length: Cell::new(dict.length(thread)),
            remaining: Cell::new(dict.length(thread)),
        };
        Ref::of_class(class_of(part, direction), iterator)
    }

    pub fn gives_items(&self) -> bool {
        self.part == Part::Items && self.direction == Direction::Forward
    }

    /// Steps over an item, and gives only its key.
    #[inline]
    pub fn next_key(&self, thread: &Thread) -> PyResult<Option<Value>> {
        self.advance(thread, |entry| entry.key.clone())
    }

    /// The value of the item that [`Self::next_key`] has just stepped over.
    #[inline]
    pub fn last_value(&self, thread: &Thread) -> Option<Value> {
        let dict = self.dict.to_ref::<Dict>()?;
        let entries = dict.0.get(thread).entries();
        entries
            .get(self.position.get().checked_sub(1)?)?
            .value
            .filled()
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.advance(thread, |entry| match self.part {
            Part::Keys => entry.key.clone(),
            Part::Values => entry.value.get(),
            Part::Items => (entry.key.clone(), entry.value.get()).into(),
        })
    }

    #[inline(always)]
    fn advance(
        &self,
        thread: &Thread,
        take: impl FnOnce(&Entry) -> Value,
    ) -> PyResult<Option<Value>> {
        let Some(dict) = self.dict.to_ref::<Dict>() else {
            return Ok(None);
        };
        if dict.length(thread) != self.length.get() {
            self.length.set(BROKEN);
            raise!(RuntimeError, "dictionary changed size during iteration");
        }
        let table = dict.0.get(thread);
        let position = self.position.get();
        let found = match self.direction {
            Direction::Forward => table.next_live(position),
            Direction::Backward if position > table.entries().len() => None,
            Direction::Backward => table.previous_live(position),
        };
        let Some(at) = found else {
            self.dict.clear();
            return Ok(None);
        };
        if self.remaining.get() == 0 && self.direction == Direction::Forward {
            if !thread.in_leaf {
                self.dict.clear();
            }
            raise!(RuntimeError, "dictionary keys changed during iteration");
        }
        self.remaining
            .update(|remaining| remaining.saturating_sub(1));
        self.position
            .set(at + usize::from(self.direction == Direction::Forward));
        Ok(Some(take(&table.entries()[at])))
    }
}

#[natives]
impl DictIterator {
    pub fn __length_hint__(&self, thread: &Thread) -> usize {
        match self.dict.to_ref::<Dict>() {
            Some(dict) if dict.length(thread) == self.length.get() => self.remaining.get(),
            _ => 0,
        }
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        let copy = Ref::new(Self {
            dict: Slot::new(self.dict.get()),
            position: self.position.clone(),
            length: self.length.clone(),
            remaining: self.remaining.clone(),
            ..*self
        });
        let rest = protocol::collect(thread, copy.as_value())?;
        Ok((builtin(thread, "iter"), (rest,)).into())
    }
}
