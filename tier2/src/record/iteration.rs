//! Making iterators, and stepping those whose insides are known.

use minipy_compiler::bytecode::{Instr, Reg};
use minipy_vm::builtins::{Characters, DictIterator, Enumerate, Reversed, Zip, indexer};
use minipy_vm::interp::{Quick, Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::objects::{FIRST_FIELD, SECOND_FIELD, THIRD_FIELD};
use super::{Recorder, Then, Traced};
use crate::helpers::leaf;
use crate::ir::{Cond, Op, Region, Val};

/// The stores that advance some iterators: the object, the offset and the word. They wait until every
/// guard of the instruction has passed.
type Advances = Vec<(Val, usize, Val)>;

const MAX_ZIPPED: usize = 4;

impl Recorder<'_> {
    pub(super) fn get_iter(&mut self, iterable: &Traced) -> Val {
        self.iterator(iterable).unwrap_or_else(|| {
            self.call_helper(
                Op::CallQuery,
                leaf!(|thread, [iterable]| protocol::iter(thread, iterable)),
                &[iterable],
            )
        })
    }

    pub(super) fn iterator(&mut self, iterable: &Traced) -> Option<Val> {
        let start = self.trace.int(0);
        let shape = match self.sequence(iterable) {
            Some(sequence) if sequence.is_list => shapes::LIST_ITERATOR,
            Some(_) => shapes::TUPLE_ITERATOR,
            None if self.guard_exact::<Str>(iterable).is_some() => {
                Characters::class().instance_shape().id
            }
            None if iterable.now.class().next.is_some() => {
                return self.guard_shape(iterable).map(|()| iterable.val);
            }
            None => {
                return self
                    .range_parts(iterable)
                    .map(|parts| self.allocate(shapes::RANGE_ITERATOR, &parts));
            }
        };
        Some(self.allocate(shape, &[iterable.val, start]))
    }

    /// A range's start, length and step.
    fn range_parts(&mut self, value: &Traced) -> Option<[Val; 3]> {
        let is_modest = |range: &Ref<Range>| {
            [range.start, range.stop, range.step]
                .iter()
                .all(|&it| it.unsigned_abs() < 1 << 61)
        };
        let range = self.guard_exact::<Range>(value).filter(is_modest)?;
        let [start, stop, step] = [FIRST_FIELD, SECOND_FIELD, THIRD_FIELD]
            .map(|offset| self.trace.emit(Op::LoadFixedInt, &[value.val], offset));
        let (zero, one) = (self.trace.int(0), self.trace.int(1));
        self.guard(Cond::Lt, zero, step, range.step > 0);
        let (low, high) = if range.step > 0 {
            (start, stop)
        } else {
            (stop, start)
        };
        let stride = if range.step > 0 {
            step
        } else {
            self.trace.emit(Op::IntSub, &[zero, step], 0)
        };
        let is_backward = if range.step > 0 {
            range.stop < range.start
        } else {
            range.start < range.stop
        };
        self.guard(Cond::Le, low, high, !is_backward);
        let mut length = if is_backward {
            zero
        } else {
            self.trace.emit(Op::IntSub, &[high, low], 0)
        };
        if range.step.abs() == 1 {
            self.expect_int(stride, 1);
        } else {
            let last = self.trace.emit(Op::Sub, &[length, one], 0);
            let steps = self.trace.emit(Op::FloorDiv, &[last, stride], 0);
            length = self.trace.emit(Op::Add, &[steps, one], 0);
        }
        Some([start, length, step])
    }

    /// The calls that make an iterator from others.
    pub(super) fn construct_iterator(
        &mut self,
        class: &Obj<Class>,
        args: &[Traced],
    ) -> Option<Val> {
        let zero = self.trace.int(0);
        let (class, fields) = match args {
            [iterable, start @ ..] if class.is(Enumerate::class()) && start.len() <= 1 => {
                let start = start
                    .first()
                    .map_or(Some(zero), |start| Some(self.integer(start)?.0))?;
                (
                    Enumerate::class(),
                    vec![
                        self.get_iter(iterable),
                        start,
                        self.trace.constant(&Value::EMPTY),
                    ],
                )
            }
            [_, ..] if class.is(Zip::class()) && args.len() <= MAX_ZIPPED => {
                let iterators: Vec<_> = args
                    .iter()
                    .map(|iterable| self.get_iter(iterable))
                    .collect();
                (Zip::class(), vec![self.tuple(&iterators), zero])
            }
            [range] if class.is(Reversed::class()) => {
                let ([start, length, step], one) = (self.range_parts(range)?, self.trace.int(1));
                let steps = self.trace.emit(Op::Sub, &[length, one], 0);
                let distance = self.trace.emit(Op::Mul, &[steps, step], 0);
                let (last, back) = (
                    self.trace.emit(Op::Add, &[start, distance], 0),
                    self.trace.emit(Op::IntSub, &[zero, step], 0),
                );
                (RangeIterator::class(), vec![last, length, back])
            }
            _ => return None,
        };
        Some(self.allocate(class.instance_shape().id, &fields))
    }

    pub(super) fn for_iter(&mut self, dst: Reg, iter: Reg) -> Option<Then> {
        let iterator = self.slot(iter);
        if iterator.now.exact::<Generator>().is_some() {
            return self
                .resume(&iterator, Return::Iterate, None)
                .map(|_| Then::Switch);
        } else if plan::special(self.thread, &iterator.now, intern!("__next__")).is_some() {
            return self.inline_special(None, intern!("__next__"), &[&iterator], Return::Store);
        } else if let Some(item) = self.attempt(|this| this.next_dict_item(&iterator)) {
            self.write(dst, item);
            return Some(Then::Continue);
        }
        let Some(item) = self.attempt(|this| this.step_known(&iterator)) else {
            let is_opaque = iterator.now.class().layout.step_effects == Effects::ChangesReceiver;
            let op = if is_opaque && self.guard_shape(&iterator).is_some() {
                Op::CallQuery
            } else {
                Op::CallLeaf
            };
            let helper = leaf!(|thread, [iterator]| Ok(
                protocol::next(thread, iterator)?.unwrap_or(Value::EMPTY)
            ));
            return Some(Then::Iterate(self.call_helper(op, helper, &[&iterator])));
        };
        match item {
            Some(item) => self.write(dst, item),
            None => self.kill(iter),
        }
        Some(Then::Continue)
    }

    /// Takes the key and the value apart, so that their tuple can stay virtual. Not for the end.
    fn next_dict_item(&mut self, iterator: &Traced) -> Option<Val> {
        let items = iterator
            .now
            .downcast::<DictIterator>()
            .filter(|items| items.gives_items())?;
        (items.__length_hint__(self.thread) > 0).then(|| self.guard_shape(iterator))??;
        let next_key = leaf!(|thread, [iterator]| match iterator
            .downcast::<DictIterator>()
            .filter(|it| it.gives_items())
        {
            Some(items) => Ok(items.next_key(thread)?.unwrap_or(Value::EMPTY)),
            None => Ok(Value::EMPTY),
        });
        let last_value = leaf!(|thread, [iterator]| Ok(iterator
            .downcast::<DictIterator>()
            .and_then(|it| it.last_value(thread))
            .into()));
        let key = self.call_helper(Op::CallQuery, next_key, &[iterator]);
        self.guard_filled(key);
        let value = self.call_helper(Op::CallQuery, last_value, &[iterator]);
        Some(self.tuple(&[key, value]))
    }

    /// The inner `None` is the end.
    pub(super) fn step_known(&mut self, iterator: &Traced) -> Option<Option<Val>> {
        let mut advances = Advances::new();
        let item = self.next_item(iterator, &mut advances)?;
        for (object, offset, word) in advances {
            self.trace
                .emit(Op::Store, &[object, word], Region::Iterator.at(offset));
        }
        Some(item)
    }

    fn next_item(&mut self, iterator: &Traced, advances: &mut Advances) -> Option<Option<Val>> {
        let Some(enumerate) = iterator.now.downcast::<Enumerate>() else {
            return self.next_zipped(iterator, advances);
        };
        iterator
            .now
            .class()
            .is_built_in
            .then(|| self.guard_shape(iterator))??;
        let inner = self.fixed_field(iterator, FIRST_FIELD, &enumerate.0);
        let (count, one) = (self.progress(iterator, SECOND_FIELD), self.trace.int(1));
        let following = self.trace.emit(Op::IntAdd, &[count, one], 0);
        Some(self.next_zipped(&inner, advances)?.map(|item| {
            advances.push((iterator.val, SECOND_FIELD, following));
            let count = self.trace.emit(Op::BoxInt, &[count], 0);
            self.tuple(&[count, item])
        }))
    }

    fn next_zipped(&mut self, iterator: &Traced, advances: &mut Advances) -> Option<Option<Val>> {
        let Some(zip) = iterator.now.downcast::<Zip>() else {
            return self.next_indexed(iterator, advances);
        };
        let is_simple = iterator.now.class().is_built_in
            && !zip.1.get()
            && (1..=MAX_ZIPPED).contains(&zip.0.len());
        is_simple.then(|| self.guard_shape(iterator))??;
        let is_strict = self.trace.emit(
            Op::Load8,
            &[iterator.val],
            Region::Iterator.at(SECOND_FIELD),
        );
        self.expect_int(is_strict, 0);
        let sources = self.fixed_field(iterator, FIRST_FIELD, zip.0.as_value());
        let (sources, mut items) = (self.tuple_items(&sources)?, Vec::new());
        for (index, source) in sources.iter().enumerate() {
            for earlier in &sources[..index] {
                (!earlier.now.is(&source.now))
                    .then(|| self.guard(Cond::Eq, earlier.val, source.val, false))?;
            }
            let Some(item) = self.next_indexed(source, advances)? else {
                return Some(None);
            };
            items.push(item);
        }
        Some(Some(self.tuple(&items)))
    }

    fn progress(&mut self, iterator: &Traced, offset: usize) -> Val {
        self.trace
            .emit(Op::LoadInt, &[iterator.val], Region::Iterator.at(offset))
    }

    fn next_indexed(&mut self, iterator: &Traced, advances: &mut Advances) -> Option<Option<Val>> {
        let (object, one) = (iterator.val, self.trace.int(1));
        if let Some(range) = self.guard_exact::<RangeIterator>(iterator) {
            let (remaining, zero) = (self.progress(iterator, SECOND_FIELD), self.trace.int(0));
            self.guard(Cond::Eq, remaining, zero, range.remaining.get() == 0);
            return Some((range.remaining.get() != 0).then(|| {
                let current = self.progress(iterator, FIRST_FIELD);
                let step = self.trace.emit(Op::LoadFixedInt, &[object], THIRD_FIELD);
                advances.push((
                    object,
                    FIRST_FIELD,
                    self.trace.emit(Op::Add, &[current, step], 0),
                ));
                advances.push((
                    object,
                    SECOND_FIELD,
                    self.trace.emit(Op::Sub, &[remaining, one], 0),
                ));
                self.trace.emit(Op::BoxInt, &[current], 0)
            }));
        } else if let Some(indexer) = indexer(&iterator.now)
            .filter(|it| it.index.get() >= 0 && iterator.now.class().is_built_in)
        {
            let now = indexer
                .sequence
                .get()
                .filled()
                .filter(|_| self.guard_shape(iterator).is_some())?;
            let sequence = Traced {
                val: self
                    .trace
                    .emit(Op::LoadObj, &[object], Region::Iterator.at(FIRST_FIELD)),
                now,
            };
            let (index, step) = (
                self.progress(iterator, SECOND_FIELD),
                self.trace.emit(Op::LoadFixedInt, &[object], THIRD_FIELD),
            );
            advances.push((
                object,
                SECOND_FIELD,
                self.trace.emit(Op::Add, &[index, step], 0),
            ));
            let key = Traced {
                val: self.trace.emit(Op::BoxInt, &[index], 0),
                now: indexer.index.get().into(),
            };
            return self.load_indexed(&sequence, &key).map(Some);
        } else if let Some(characters) = iterator
            .now
            .downcast::<Characters>()
            .filter(|own| own.0.is_narrow())
        {
            self.guard_shape(iterator)?;
            let text = self.fixed_field(iterator, FIRST_FIELD, characters.0.as_value());
            let (length, index) = (
                self.narrow_length(&text)?,
                self.progress(iterator, SECOND_FIELD),
            );
            let has_item = characters.1.get() < characters.0.length();
            self.guard(Cond::Below, index, length, has_item);
            return Some(has_item.then(|| {
                advances.push((
                    object,
                    SECOND_FIELD,
                    self.trace.emit(Op::Add, &[index, one], 0),
                ));
                self.character_at(text.val, index)
            }));
        }
        let (has_item, is_list) = match self.guard_exact::<ListIterator>(iterator) {
            Some(list) => (list.1.get() < list.0.items(self.thread).len() as i64, true),
            None => self
                .guard_exact::<TupleIterator>(iterator)
                .map(|own| (own.1.get() < own.0.len() as i64, false))?,
        };
        let (source, index) = (
            self.trace.emit(Op::LoadFixed, &[object], FIRST_FIELD),
            self.progress(iterator, SECOND_FIELD),
        );
        let sequence = self.known_sequence(source, is_list);
        self.guard(Cond::Below, index, sequence.length, has_item);
        let next = if has_item {
            self.trace.emit(Op::Add, &[index, one], 0)
        } else {
            self.trace.int(i64::MAX)
        };
        advances.push((object, SECOND_FIELD, next));
        Some(has_item.then(|| self.item(sequence, index)))
    }

    pub(super) fn finish_iteration(
        &mut self,
        instr: Instr,
        item: Val,
        is_exhausted: bool,
        position: usize,
    ) {
        let Instr::ForIter { dst, iter, .. } = instr else {
            unreachable!("only `ForIter` iterates")
        };
        if !is_exhausted {
            self.guard_filled(item);
            return self.write(dst, item);
        }
        // An item cannot be put back, so the exit for one leads to the loop's body, with the item.
        let previous = self.is_local(dst).then(|| self.slot(dst).val);
        self.write(dst, item);
        self.trace.emit(Op::At, &[], position + size_of::<Quick>());
        let empty = self.trace.constant(&Value::EMPTY);
        self.guard(Cond::Eq, item, empty, true);
        match previous {
            Some(previous) => self.write(dst, previous),
            None => self.kill(dst),
        }
        self.kill(iter);
    }
}
