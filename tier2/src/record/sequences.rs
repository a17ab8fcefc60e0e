//! The insides of lists and tuples.

use std::cmp::Ordering;

use minipy_compiler::bytecode::Instr;
use minipy_vm::interp::plan;
use minipy_vm::prelude::*;

use super::helper::{helper, unbox_usize};
use super::values::{MAX_ITEMS, Traced};
use super::{Recorder, Then};
use crate::ir::{Cond, Field, Op, Val};

/// A tuple's item at a constant index below this is loaded as a field.
const MAX_FIELD_INDEX: i64 = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SequenceKind {
    List,
    /// A list that holds raw doubles.
    Doubles,
    Tuple,
}

impl SequenceKind {
    pub fn of_list(list: &List) -> Self {
        if list.is_raw() {
            Self::Doubles
        } else {
            Self::List
        }
    }
}

/// A list or a tuple whose shape is known.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub kind: SequenceKind,
    pub object: Val,
    pub length: Val,
}

impl Recorder<'_> {
    /// Guards a list or a tuple whose class leaves alone how it is read.
    pub(super) fn sequence(&mut self, value: &Traced) -> Option<Sequence> {
        let is_plain = protocol::plain_item_count(&value.now).is_some()
            || plan::reads_as::<List>(self.thread, &value.now)
            || plan::reads_as::<Tuple>(self.thread, &value.now);
        if !is_plain {
            return None;
        }
        self.guard_shape(value)?;
        let kind = match value.now.downcast::<List>() {
            Some(list) => SequenceKind::of_list(list),
            None => SequenceKind::Tuple,
        };
        Some(self.known_sequence(kind, value.val))
    }

    pub(super) fn known_sequence(&mut self, kind: SequenceKind, object: Val) -> Sequence {
        let length = match kind {
            SequenceKind::List | SequenceKind::Doubles => {
                self.trace.load(Op::LoadInt, object, Field::LIST_LENGTH)
            }
            SequenceKind::Tuple => self
                .trace
                .load(Op::LoadFixedInt, object, Field::TUPLE_LENGTH),
        };
        Sequence {
            kind,
            object,
            length,
        }
    }

    /// The index is known to be within the length.
    pub(super) fn item(&mut self, sequence: Sequence, index: Val) -> Val {
        let object = sequence.object;
        match (sequence.kind, self.trace.known(index)) {
            (SequenceKind::Doubles, _) => self.load_double(object, index),
            (SequenceKind::List, _) => {
                let items = self.values_of(object);
                self.trace.emit(Op::LoadItem, &[items, index, object])
            }
            (SequenceKind::Tuple, Some(index @ 0..MAX_FIELD_INDEX)) => {
                self.trace
                    .load(Op::LoadFixed, object, Field::tuple_item(index as usize))
            }
            (SequenceKind::Tuple, _) => {
                self.trace
                    .emit_with(Op::LoadItem, &[object, index, object], Tuple::ITEMS_OFFSET)
            }
        }
    }

    /// The index is known to be within the length.
    pub(super) fn set_list_item(&mut self, list: Val, index: Val, item: Val) {
        let items = self.values_of(list);
        self.trace.emit(Op::StoreItem, &[items, index, list, item]);
    }

    /// The items of a tuple, whose length is guarded.
    pub(super) fn tuple_items(&mut self, value: &Traced) -> Option<Vec<Traced>> {
        let tuple = self.guard_exact::<Tuple>(value)?;
        let sequence = self.known_sequence(SequenceKind::Tuple, value.val);
        self.expect_int(sequence.length, tuple.len() as i64);

        let mut items = Vec::new();
        for (index, now) in tuple.iter().enumerate() {
            items.push(self.fixed_field(value, Field::tuple_item(index), now));
        }
        Some(items)
    }

    /// The items of a short list, whose length is guarded.
    pub(super) fn list_items(&mut self, value: &Traced) -> Option<Vec<Traced>> {
        let list = self.guard_exact::<List>(value)?;
        if list.length() > MAX_ITEMS {
            return None;
        }
        let items_now = list.items(self.thread).to_vec();
        let sequence = self.known_sequence(SequenceKind::List, value.val);
        self.expect_int(sequence.length, items_now.len() as i64);

        let mut items = Vec::new();
        for (index, now) in (0..).zip(items_now) {
            let index = self.trace.int(index);
            let val = self.item(sequence, index);
            items.push(Traced { val, now });
        }
        Some(items)
    }

    pub(super) fn unpack(&mut self, instr: Instr) -> Option<Then> {
        let Instr::Unpack {
            src,
            targets,
            count,
            star,
        } = instr
        else {
            return None;
        };
        let source = self.read(src);
        let sequence = self.sequence(&source)?;
        let items = self.unpacked_items(sequence, count.into(), star.map(i64::from));

        self.consume(instr);
        let frame = self.frame;
        let targets = &frame.unit().code.body().unpack_targets[targets as usize..];
        for (&target, item) in targets.iter().zip(items) {
            self.write(target, item);
        }
        Some(Then::Continue)
    }

    /// The values for `count` targets, of which the one at `star` takes the surplus.
    fn unpacked_items(&mut self, sequence: Sequence, count: i64, star: Option<i64>) -> Vec<Val> {
        if star.is_some() {
            let least = self.trace.int(count - 1);
            self.guard(Cond::Le, least, sequence.length);
        } else {
            self.expect_int(sequence.length, count);
        }

        let mut items = Vec::new();
        for target in 0..count {
            items.push(match target.cmp(&star.unwrap_or(count)) {
                Ordering::Less => {
                    let index = self.trace.int(target);
                    self.item(sequence, index)
                }
                Ordering::Equal => {
                    let before = self.trace.constant(&target.into());
                    let after = self.trace.constant(&(count - 1 - target).into());
                    self.query(helper!(surplus), &[sequence.object, before, after])
                }
                Ordering::Greater => {
                    let index = self.trace.emit_by(Op::Sub, sequence.length, count - target);
                    self.item(sequence, index)
                }
            });
        }
        items
    }

    pub(super) fn append(&mut self, list: &Traced, item: Val) -> Option<()> {
        list.now.downcast::<List>()?;
        self.guard_shape(list)?;
        self.trace.emit(Op::MakeRoom, &[list.val]);
        let items = self.trace.load(Op::LoadInt, list.val, Field::LIST_ITEMS);
        let length = self.trace.load(Op::LoadInt, list.val, Field::LIST_LENGTH);
        self.trace
            .emit(Op::InitItem, &[items, length, list.val, item]);
        let longer = self.trace.emit_by(Op::Add, length, 1);
        self.trace
            .store(Op::Store, list.val, Field::LIST_LENGTH, longer);
        Some(())
    }

    /// `list.pop()`.
    pub(super) fn pop(&mut self, list: &Traced) -> Option<Val> {
        if self
            .guard_exact::<List>(list)?
            .items(self.thread)
            .is_empty()
        {
            return None;
        }
        let sequence = self.known_sequence(SequenceKind::List, list.val);
        let last = self.trace.emit_by(Op::Sub, sequence.length, 1);
        self.guard(Cond::Below, last, sequence.length);

        let item = self.item(sequence, last);
        // Overwriting the item is what releases the list's count of it.
        let empty = self.empty();
        self.set_list_item(list.val, last, empty);
        self.trace
            .store(Op::Store, list.val, Field::LIST_LENGTH, last);
        Some(item)
    }
}

/// A list of the items that are left when so many are taken from each end.
fn surplus(thread: &mut Thread, [source, before, after]: &[Value; 3]) -> Value {
    let items = protocol::items(thread, source).expect("the trace has guarded its class");
    List::cloning(items[unbox_usize(before)..items.len() - unbox_usize(after)].iter())
}
