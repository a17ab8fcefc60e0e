//! Taking the next item from an iterator.

use minipy_compiler::bytecode::{Instr, Reg};
use minipy_vm::interp::Return;
use minipy_vm::prelude::*;

use super::helper::{helper, instance_of};
use super::iterators::MAX_ZIPPED;
use super::sequences::SequenceKind;
use super::values::Traced;
use super::{Recorder, Then, position_after};
use crate::ir::{Cond, Field, Op, Val};

/// The index of a list's or a tuple's iterator once it has ended, however the list may grow.
const EXHAUSTED: i64 = i64::MAX;

/// What an iterator gives this time, and is guarded to give every time.
pub(super) enum Next {
    Item(Val),
    End,
}

/// The stores that advance some iterators. They wait until every guard of the instruction has passed.
#[derive(Default)]
struct Advances(Vec<(Val, Field, Val)>);

impl Advances {
    fn add(&mut self, iterator: &Traced, field: Field, word: Val) {
        self.0.push((iterator.val, field, word));
    }
}

impl Recorder<'_> {
    pub(super) fn for_iter(&mut self, dst: Reg, iter: Reg) -> Option<Then> {
        let iterator = self.register(iter);
        if iterator.now.exact::<Generator>().is_some() {
            self.resume(&iterator, Return::Iterate, None)?;
            return Some(Then::Switch);
        }
        let name = intern!("__next__");
        if protocol::python_method(self.thread, &iterator.now, name).is_some() {
            return self.inline_special(None, name, &[&iterator], Return::Store);
        }

        if self.ends_and_lives_on(&iterator.now) {
            return None;
        }

        let next = self
            .attempt(|this| this.next_dict_item(&iterator))
            .or_else(|| self.attempt(|this| this.step_known(&iterator)));
        match next {
            Some(Next::Item(item)) => self.write(dst, item),
            Some(Next::End) => self.kill(iter),
            None => return Some(Then::Iterate(self.step_natively(&iterator))),
        }
        Some(Then::Continue)
    }

    /// Whether the iterator is at the end of a sequence and outlives the loop. It must then let go of
    /// the sequence, which only a step can do.
    fn ends_and_lives_on(&self, iterator: &Value) -> bool {
        /// The register's, and the recorder's.
        const OWN_REFERENCES: u32 = 2;

        let thread = &*self.thread;
        let is_at_end = if let Some(it) = iterator.exact::<ListIterator>() {
            it.index.get() >= it.list.get(thread).length() as i64
        } else if let Some(it) = iterator.exact::<TupleIterator>() {
            it.index.get() >= it.tuple.get(thread).len() as i64
        } else {
            false
        };
        // A generator expression has it as its argument too, and ends with it.
        let first_name = self.frame.unit().parameter_names().first();
        let is_argument = first_name.is_some_and(|name| name.as_bytes() == b".0")
            && self.frame.register(0).get().is(iterator);
        is_at_end && iterator.reference_count() > Some(OWN_REFERENCES + u32::from(is_argument))
    }

    /// Gives the item, or the empty value at the end.
    fn step_natively(&mut self, iterator: &Traced) -> Val {
        let changes_only_itself =
            iterator.now.class().layout.step_effects == Effects::ChangesReceiver;
        if changes_only_itself && self.guard_shape(iterator).is_some() {
            self.update(helper!(next), &[iterator.val])
        } else {
            self.mutate(helper!(next), &[iterator.val])
        }
    }

    /// Completes a `ForIter` at `position` whose call has given the empty value this time.
    pub(super) fn finish_exhausted(&mut self, instr: Instr, item: Val, position: usize) {
        let Instr::ForIter { dst, iter, .. } = instr else {
            unreachable!("only `ForIter` iterates")
        };
        let previous = if self.is_local(dst) {
            Some(self.register(dst).val)
        } else {
            None
        };

        // An item cannot be put back, so the exit for one leads to the loop's body, with the item.
        self.write(dst, item);
        self.trace.emit_with(Op::At, &[], position_after(position));
        self.expect(item, &Value::EMPTY);

        match previous {
            Some(previous) => self.write(dst, previous),
            None => self.kill(dst),
        }
        self.kill(iter);
    }

    /// Takes the key and the value apart, so that their tuple can stay virtual. Not for the end.
    fn next_dict_item(&mut self, iterator: &Traced) -> Option<Next> {
        let items = iterator.now.downcast::<DictIterator>()?;
        if !items.gives_items() || items.__length_hint__(self.thread) == 0 {
            return None;
        }
        self.guard_shape(iterator)?;
        let key = self.update(helper!(next_key), &[iterator.val]);
        self.guard_filled(key);
        let value = self.query(helper!(last_value), &[iterator.val]);
        Some(Next::Item(self.tuple(&[key, value])))
    }

    /// Steps an iterator whose insides are known: an `enumerate` of a `zip` of simple ones, or any
    /// part of that.
    pub(super) fn step_known(&mut self, iterator: &Traced) -> Option<Next> {
        let mut advances = Advances::default();
        let next = match iterator.now.downcast::<Enumerate>() {
            Some(enumerate) => self.next_enumerated(iterator, enumerate, &mut advances)?,
            None => self.next_zipped_or_simple(iterator, &mut advances)?,
        };
        for (iterator, field, word) in advances.0 {
            self.trace.store(Op::Store, iterator, field, word);
        }
        Some(next)
    }

    /// A subclass may step in its own way.
    fn guard_built_in(&mut self, iterator: &Traced) -> Option<()> {
        if !iterator.now.class().is_built_in {
            return None;
        }
        self.guard_shape(iterator)
    }

    fn next_enumerated(
        &mut self,
        iterator: &Traced,
        now: &Enumerate,
        advances: &mut Advances,
    ) -> Option<Next> {
        self.guard_built_in(iterator)?;
        let source = self.fixed_field(iterator, Field::ENUMERATE_SOURCE, &now.iterator);
        let count = self
            .trace
            .load(Op::LoadInt, iterator.val, Field::ENUMERATE_COUNT);
        let following = self.trace.emit_by(Op::IntAdd, count, 1);

        let Next::Item(item) = self.next_zipped_or_simple(&source, advances)? else {
            return Some(Next::End);
        };
        advances.add(iterator, Field::ENUMERATE_COUNT, following);
        let count = self.box_number(count);
        Some(Next::Item(self.tuple(&[count, item])))
    }

    fn next_zipped_or_simple(
        &mut self,
        iterator: &Traced,
        advances: &mut Advances,
    ) -> Option<Next> {
        match iterator.now.downcast::<Zip>() {
            Some(zip) => self.next_zipped(iterator, zip, advances),
            None => self.next_simple(iterator, advances),
        }
    }

    fn next_zipped(
        &mut self,
        iterator: &Traced,
        now: &Zip,
        advances: &mut Advances,
    ) -> Option<Next> {
        let Zip {
            iterators: sources_now,
            is_strict: is_strict_now,
        } = now;
        if !(1..=MAX_ZIPPED).contains(&sources_now.len()) {
            return None;
        }
        self.guard_built_in(iterator)?;
        let sources = self.fixed_field(iterator, Field::ZIP_SOURCES, sources_now.as_value());
        let sources = self.tuple_items(&sources)?;

        let mut items = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            // Since the advances wait, one iterator given twice would give the same item twice.
            for earlier in &sources[..index] {
                if earlier.now.is(&source.now) {
                    return None;
                }
                self.guard_not(Cond::Eq, earlier.val, source.val);
            }
            match self.next_simple(source, advances)? {
                Next::Item(item) => items.push(item),
                // Only at its end does a strict one differ.
                Next::End if is_strict_now.get() => return None,
                Next::End => {
                    let is_strict = self
                        .trace
                        .load(Op::Load8, iterator.val, Field::ZIP_IS_STRICT);
                    self.expect_int(is_strict, 0);
                    return Some(Next::End);
                }
            }
        }
        Some(Next::Item(self.tuple(&items)))
    }

    fn next_simple(&mut self, iterator: &Traced, advances: &mut Advances) -> Option<Next> {
        if let Some(range) = self.guard_exact::<RangeIterator>(iterator) {
            Some(self.next_in_range(iterator, &range, advances))
        } else if let Some(now) = self.guard_exact::<ListIterator>(iterator) {
            let list = now.list.get(self.thread).clone();
            let has_item = now.index.get() < list.length() as i64;
            let kind = SequenceKind::of_list(&list);
            Some(self.next_in_sequence(iterator, kind, has_item, advances))
        } else if let Some(now) = self.guard_exact::<TupleIterator>(iterator) {
            let has_item = now.index.get() < now.tuple.get(self.thread).len() as i64;
            Some(self.next_in_sequence(iterator, SequenceKind::Tuple, has_item, advances))
        } else if let Some(characters) = iterator.now.downcast::<Characters>() {
            self.next_character(iterator, characters, advances)
        } else {
            self.next_by_index(iterator, Indexer::of(&iterator.now)?, advances)
        }
    }

    fn next_in_range(
        &mut self,
        iterator: &Traced,
        now: &RangeIterator,
        advances: &mut Advances,
    ) -> Next {
        let has_item = now.remaining.get() != 0;
        let remaining = self
            .trace
            .load(Op::LoadInt, iterator.val, Field::RANGE_ITERATOR_REMAINING);
        self.guard_truth(remaining, has_item);
        if !has_item {
            return Next::End;
        }

        let current = self
            .trace
            .load(Op::LoadInt, iterator.val, Field::RANGE_ITERATOR_NEXT);
        let step = self
            .trace
            .load(Op::LoadFixedInt, iterator.val, Field::RANGE_ITERATOR_STEP);
        let following = self.trace.emit(Op::Add, &[current, step]);
        let fewer = self.trace.emit_by(Op::Sub, remaining, 1);
        advances.add(iterator, Field::RANGE_ITERATOR_NEXT, following);
        advances.add(iterator, Field::RANGE_ITERATOR_REMAINING, fewer);
        Next::Item(self.box_number(current))
    }

    fn next_in_sequence(
        &mut self,
        iterator: &Traced,
        kind: SequenceKind,
        has_item: bool,
        advances: &mut Advances,
    ) -> Next {
        let (source_field, index_field) = match kind {
            SequenceKind::List | SequenceKind::Doubles => {
                (Field::LIST_ITERATOR_LIST, Field::LIST_ITERATOR_INDEX)
            }
            SequenceKind::Tuple => (Field::TUPLE_ITERATOR_TUPLE, Field::TUPLE_ITERATOR_INDEX),
        };
        let source = self.trace.load(Op::LoadFixed, iterator.val, source_field);
        let index = self.trace.load(Op::LoadInt, iterator.val, index_field);
        let sequence = self.known_sequence(kind, source);
        self.guard_outcome(Cond::Below, index, sequence.length, has_item);
        if !has_item {
            advances.add(iterator, index_field, self.trace.int(EXHAUSTED));
            return Next::End;
        }
        advances.add(iterator, index_field, self.trace.emit_by(Op::Add, index, 1));
        Next::Item(self.item(sequence, index))
    }

    /// In a narrow string, the iterator's byte offset is an index.
    fn next_character(
        &mut self,
        iterator: &Traced,
        now: &Characters,
        advances: &mut Advances,
    ) -> Option<Next> {
        let Characters {
            text: text_now,
            offset: offset_now,
        } = now;
        self.guard_shape(iterator)?;
        let text_now = text_now.get(self.thread).to_value();
        let text = self.fixed_field(iterator, Field::STR_ITERATOR_TEXT, &text_now);
        let length = self.narrow_length(&text)?;
        let index = self
            .trace
            .load(Op::LoadInt, iterator.val, Field::STR_ITERATOR_OFFSET);
        let has_item = offset_now.get() < length.now;
        self.guard_outcome(Cond::Below, index, length.val, has_item);
        if !has_item {
            return Some(Next::End);
        }

        let following = self.trace.emit_by(Op::Add, index, 1);
        advances.add(iterator, Field::STR_ITERATOR_OFFSET, following);
        Some(Next::Item(self.character_at(text.val, index)))
    }

    /// For `reversed`, and for the iterators of buffers. Not for the end.
    fn next_by_index(
        &mut self,
        iterator: &Traced,
        now: &Indexer,
        advances: &mut Advances,
    ) -> Option<Next> {
        let sequence_now = now.sequence.get().filled()?;
        if now.index.get() < 0 {
            return None;
        }
        self.guard_built_in(iterator)?;
        let sequence = Traced {
            val: self
                .trace
                .load(Op::LoadObj, iterator.val, Field::INDEXER_SEQUENCE),
            now: sequence_now,
        };

        let index = self
            .trace
            .load(Op::LoadInt, iterator.val, Field::INDEXER_INDEX);
        let step = self
            .trace
            .load(Op::LoadFixedInt, iterator.val, Field::INDEXER_STEP);
        let following = self.trace.emit(Op::Add, &[index, step]);
        advances.add(iterator, Field::INDEXER_INDEX, following);
        let key = Traced {
            val: self.box_number(index),
            now: now.index.get().into(),
        };
        Some(Next::Item(self.load_indexed(&sequence, &key)?))
    }
}

/// Gives the empty value at the end.
fn next(thread: &mut Thread, [iterator]: &[Value; 1]) -> PyResult {
    Ok(protocol::next(thread, iterator)?.unwrap_or(Value::EMPTY))
}

/// Gives the empty value at the end. An iterator of keys or of values has the same shape, and gives
/// that too, without advancing.
fn next_key(thread: &mut Thread, [iterator]: &[Value; 1]) -> PyResult {
    let iterator = instance_of::<DictIterator>(iterator);
    if !iterator.gives_items() {
        return Ok(Value::EMPTY);
    }
    Ok(iterator.next_key(thread)?.unwrap_or(Value::EMPTY))
}

fn last_value(thread: &mut Thread, [iterator]: &[Value; 1]) -> Option<Value> {
    instance_of::<DictIterator>(iterator).last_value(thread)
}
