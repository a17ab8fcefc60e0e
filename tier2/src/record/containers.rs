//! Building, indexing, unpacking and iterating.

use minipy_compiler::bytecode::{Conversion, Instr, Reg};
use minipy_vm::builtins::Enumerate;
use minipy_vm::eval::{Quick, Return, plan};
use minipy_vm::object::shapes;
use minipy_vm::prelude::*;

use super::objects::FIRST_FIELD;
use super::{MAX_FIELDS, Recorder, Then, Traced};
use crate::helpers::leaf;
use crate::ir::{Cond, Op, Val};

const SECOND_FIELD: usize = FIRST_FIELD + 8;
const THIRD_FIELD: usize = FIRST_FIELD + 16;

/// A list or a tuple whose shape is known.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub object: Val,
    pub length: Val,
    is_list: bool,
}

impl Recorder<'_> {
    pub(super) fn container_instruction(&mut self, instr: Instr) -> Option<Then> {
        let result = match instr {
            Instr::BuildTuple { base, count, .. } if usize::from(count) < MAX_FIELDS => {
                let items: Vec<_> = self.window(base, count).iter().map(|item| item.val).collect();
                self.tuple(&items)
            }
            Instr::BuildSlice { start, stop, step, .. } => {
                let parts = [start, stop, step].map(|part| self.read(part).val);
                self.allocate(shapes::SLICE, &parts)
            }
            Instr::BuildList { base, count, .. } => {
                self.build(base, count, leaf!(|_, items| Ok(items.to_vec().into())))
            }
            Instr::BuildString { base, count, .. } => {
                self.build(base, count, leaf!(|_, pieces| Ok(Str::concatenate(pieces))))
            }
            Instr::BuildSet { base, count, .. } => {
                self.build(base, count, leaf!(|thread, items| Set::of_items(thread, items)))
            }
            Instr::BuildDict { base, count, .. } => {
                self.build(base, 2 * count, leaf!(|thread, items| Dict::of_pairs(thread, items)))
            }
            Instr::Format { src, conversion: Conversion::None, spec, .. } => {
                let (value, spec) = (
                    self.read(src),
                    spec.map(|spec| self.read(spec)).unwrap_or_else(|| self.constant(intern!("").into())),
                );
                let helper =
                    leaf!(|thread, [value, spec]| ops::format(thread, value, spec.downcast().unwrap_or(intern!("")))
                        .map(Value::from));
                self.call_helper(Op::CallQuery, helper, &[&value, &spec])
            }
            Instr::ListAppend { list, src } => {
                let (list, item) = (self.slot(list), self.read(src));
                self.append(&list, &item)?
            }
            Instr::SetAdd { set, src } => {
                let helper = leaf!(|thread, [set, item]| set
                    .as_set()
                    .map(|set| set.insert(thread, item))
                    .transpose()
                    .map(Value::from));
                let (set, item) = (self.slot(set), self.read(src));
                self.call_helper(Op::CallLeaf, helper, &[&set, &item])
            }
            Instr::LoadItem { object, key, .. } => {
                let (object, key) = (self.read(object), self.read(key));
                if let Some(method) = plan::special(self.thread, &object.now, intern!("__getitem__")) {
                    plan::constant(self.thread, object.now.class(), intern!("__getitem__"))
                        .and(self.guard_shape(&object))?;
                    return self.inline_method(Some(instr), method, vec![object.val, key.val], Return::Store);
                }
                match self.position(&object, &key) {
                    Some((sequence, index)) => self.item(sequence, index),
                    None => self.call_helper(
                        Op::CallQuery,
                        leaf!(|thread, [object, key]| ops::get_item(thread, object, key)),
                        &[&object, &key],
                    ),
                }
            }
            Instr::StoreItem { object, key, src } => {
                let [object, key, value] = [object, key, src].map(|src| self.read(src));
                if let Some(method) = plan::special(self.thread, &object.now, intern!("__setitem__")) {
                    plan::constant(self.thread, object.now.class(), intern!("__setitem__"))
                        .and(self.guard_shape(&object))?;
                    return self.inline_method(
                        Some(instr),
                        method,
                        vec![object.val, key.val, value.val],
                        Return::Discard,
                    );
                }
                self.store_item(&object, &key, &value)
            }
            Instr::DictInsert { dict, key, src } => {
                let (dict, key, value) = (self.slot(dict), self.read(key), self.read(src));
                self.store_item(&dict, &key, &value)
            }
            Instr::DeleteItem { object, key } => {
                let (object, key) = (self.read(object), self.read(key));
                self.call_helper(
                    Op::CallLeaf,
                    leaf!(|thread, [object, key]| ops::set_item(thread, object, key, None).map(Value::from)),
                    &[&object, &key],
                )
            }
            Instr::Unpack { src, targets, count, star: None } => {
                let source = self.read(src);
                let sequence = self.sequence(&source)?;
                self.expect_int(sequence.length, count.into());
                self.consume(instr);
                let frame = self.frame;
                for (index, &target) in
                    (0..count.into()).zip(&frame.unit().code.body().unpack_targets[targets as usize..])
                {
                    let index = self.trace.int(index);
                    let item = self.item(sequence, index);
                    self.write(target, item);
                }
                return Some(Then::Continue);
            }
            Instr::GetIter { src, .. } | Instr::GetYieldFromIter { src, .. } => {
                let iterable = self.read(src);
                self.iterator(&iterable).unwrap_or_else(|| {
                    self.call_helper(
                        Op::CallQuery,
                        leaf!(|thread, [iterable]| ops::iter(thread, iterable)),
                        &[&iterable],
                    )
                })
            }
            Instr::GetAwaitable { src, .. } => {
                let awaited = Some(self.read(src)).filter(|awaited| awaited.now.shape_id() == shapes::COROUTINE)?;
                self.guard_shape(&awaited).map(|()| awaited.val)?
            }
            _ => return None,
        };
        self.finish(instr, Some(result))
    }

    fn build(&mut self, base: Reg, count: u16, helper: usize) -> Val {
        let items = self.window(base, count);
        self.call_helper(Op::CallQuery, helper, &items.iter().collect::<Vec<_>>())
    }

    fn tuple(&mut self, items: &[Val]) -> Val {
        let length = self.trace.int(items.len() as i64);
        self.allocate(shapes::TUPLE, &[&[length], items].concat())
    }

    pub(super) fn sequence(&mut self, value: &Traced) -> Option<Sequence> {
        (ops::plain_items(self.thread, &value.now).is_some() || plan::reads_as_list(self.thread, &value.now))
            .then(|| self.guard_shape(value))??;
        Some(self.known_sequence(value.val, value.now.downcast::<List>().is_some()))
    }

    fn known_sequence(&mut self, object: Val, is_list: bool) -> Sequence {
        let (op, offset) =
            if is_list { (Op::LoadInt, List::LENGTH_OFFSET) } else { (Op::LoadFixedInt, Tuple::LENGTH_OFFSET) };
        Sequence { object, length: self.trace.emit(op, &[object], offset), is_list }
    }

    /// Guards that the key is an index within a list or a tuple.
    fn position(&mut self, object: &Traced, key: &Traced) -> Option<(Sequence, Val)> {
        ops::position(key.now.small_int()?, ops::items(self.thread, &object.now)?.len())?;
        let (sequence, (mut index, now)) = (self.sequence(object)?, self.integer(key)?);
        if now < 0 {
            let zero = self.trace.int(0);
            self.guard(Cond::Lt, index, zero, true);
            index = self.trace.emit(Op::Add, &[sequence.length, index], 0);
        }
        self.guard(Cond::Below, index, sequence.length, true);
        Some((sequence, index))
    }

    fn item(&mut self, Sequence { object, is_list, .. }: Sequence, index: Val) -> Val {
        match self.trace.known(index) {
            Some(index) if !is_list => {
                self.trace.emit(Op::LoadFixed, &[object], Tuple::ITEMS_OFFSET + 8 * index as usize)
            }
            _ if !is_list => self.trace.emit(Op::LoadItem, &[object, index, object], Tuple::ITEMS_OFFSET),
            _ => {
                let items = self.trace.emit(Op::LoadInt, &[object], List::ITEMS_OFFSET);
                self.trace.emit(Op::LoadItem, &[items, index, object], 0)
            }
        }
    }

    fn store_item(&mut self, object: &Traced, key: &Traced, value: &Traced) -> Val {
        let Some((_, index)) = object.now.exact::<List>().and_then(|_| self.position(object, key)) else {
            let helper =
                leaf!(|thread, [object, key, value]| ops::set_item(thread, object, key, Some(value.clone()))
                    .map(Value::from));
            return self.call_helper(Op::CallLeaf, helper, &[object, key, value]);
        };
        let items = self.trace.emit(Op::LoadInt, &[object.val], List::ITEMS_OFFSET);
        self.trace.emit(Op::StoreItem, &[items, index, object.val, value.val], 0)
    }

    pub(super) fn append(&mut self, list: &Traced, item: &Traced) -> Option<Val> {
        self.guard_shape(list)?;
        let has_room = list.now.downcast::<List>()?.edit(self.thread, |items| items.len() < items.capacity());
        if !has_room {
            let helper = leaf!(|thread, [list, item]| Ok(list
                .downcast::<List>()
                .map(|list| list.edit(thread, |items| items.push(item.clone())))
                .into()));
            return Some(self.call_helper(Op::CallLeaf, helper, &[list, item]));
        }
        let [items, length, capacity] = [List::ITEMS_OFFSET, List::LENGTH_OFFSET, List::CAPACITY_OFFSET]
            .map(|offset| self.trace.emit(Op::LoadInt, &[list.val], offset));
        self.guard(Cond::Below, length, capacity, true);
        self.trace.emit(Op::InitItem, &[items, length, list.val, item.val], 0);
        self.advance(list.val, List::LENGTH_OFFSET, length, 1);
        Some(self.trace.constant(&Value::NONE))
    }

    fn advance(&mut self, object: Val, offset: usize, current: Val, step: i64) {
        let step = self.trace.int(step);
        let next = self.trace.emit(Op::Add, &[current, step], 0);
        self.trace.emit(Op::Store, &[object, next], offset);
    }

    fn iterator(&mut self, iterable: &Traced) -> Option<Val> {
        if let Some(sequence) = self.sequence(iterable) {
            let start = self.trace.int(0);
            return Some(self.allocate(
                if sequence.is_list { shapes::LIST_ITERATOR } else { shapes::TUPLE_ITERATOR },
                &[iterable.val, start],
            ));
        } else if iterable.now.class().next.is_some() {
            return self.guard_shape(iterable).map(|()| iterable.val);
        }
        let range = iterable
            .now
            .exact::<Range>()
            .filter(|range| range.step == 1 && range.stop.checked_sub(range.start).is_some())?;
        self.guard_shape(iterable)?;
        let [start, stop, step] = [FIRST_FIELD, SECOND_FIELD, THIRD_FIELD]
            .map(|offset| self.trace.emit(Op::LoadFixedInt, &[iterable.val], offset));
        self.expect_int(step, 1);
        self.guard(Cond::Le, start, stop, range.start <= range.stop);
        let remaining =
            if range.start <= range.stop { self.trace.emit(Op::IntSub, &[stop, start], 0) } else { self.trace.int(0) };
        Some(self.allocate(shapes::RANGE_ITERATOR, &[start, remaining, step]))
    }

    pub(super) fn for_iter(&mut self, dst: Reg, iter: Reg) -> Option<Then> {
        let iterator = self.slot(iter);
        if iterator.now.exact::<Generator>().is_some() {
            return self.resume(&iterator, Return::Iterate);
        }
        match self.next_item(&iterator) {
            Some(Some(item)) => self.write(dst, item),
            Some(None) => self.kill(iter),
            None => {
                let helper = leaf!(|thread, [iterator]| Ok(ops::next(thread, iterator)?.unwrap_or(Value::EMPTY)));
                return Some(Then::Iterate(self.call_helper(Op::CallLeaf, helper, &[&iterator])));
            }
        }
        Some(Then::Continue)
    }

    /// The inner `None` is the end. Every guard comes before the iterator is changed.
    fn next_item(&mut self, iterator: &Traced) -> Option<Option<Val>> {
        let object = iterator.val;
        if let Some(enumerate) = iterator.now.downcast::<Enumerate>() {
            self.guard_shape(iterator)?;
            let inner =
                Traced { val: self.trace.emit(Op::LoadFixed, &[object], FIRST_FIELD), now: enumerate.0.clone() };
            let (count, one) = (self.trace.emit(Op::LoadInt, &[object], SECOND_FIELD), self.trace.int(1));
            let following = self.trace.emit(Op::IntAdd, &[count, one], 0);
            let item = inner.now.downcast::<Enumerate>().is_none().then(|| self.next_item(&inner))??;
            return Some(item.map(|item| {
                self.trace.emit(Op::Store, &[object, following], SECOND_FIELD);
                let count = self.trace.emit(Op::BoxInt, &[count], 0);
                self.tuple(&[count, item])
            }));
        } else if let Some(range) = self.guard_exact::<RangeIterator>(iterator) {
            let (remaining, zero) = (self.trace.emit(Op::LoadInt, &[object], SECOND_FIELD), self.trace.int(0));
            self.guard(Cond::Eq, remaining, zero, range.remaining.get() == 0);
            return Some((range.remaining.get() != 0).then(|| {
                let (current, step) = (
                    self.trace.emit(Op::LoadInt, &[object], FIRST_FIELD),
                    self.trace.emit(Op::LoadFixedInt, &[object], THIRD_FIELD),
                );
                let next = self.trace.emit(Op::Add, &[current, step], 0);
                self.trace.emit(Op::Store, &[object, next], FIRST_FIELD);
                self.advance(object, SECOND_FIELD, remaining, -1);
                self.trace.emit(Op::BoxInt, &[current], 0)
            }));
        }
        let (has_item, is_list) = match self.guard_exact::<ListIterator>(iterator) {
            Some(list) => (list.1.get() < list.0.items(self.thread).len() as i64, true),
            None => self
                .guard_exact::<TupleIterator>(iterator)
                .map(|tuple| (tuple.1.get() < tuple.0.len() as i64, false))?,
        };
        let (source, index) = (
            self.trace.emit(Op::LoadFixed, &[object], FIRST_FIELD),
            self.trace.emit(Op::LoadInt, &[object], SECOND_FIELD),
        );
        let sequence = self.known_sequence(source, is_list);
        self.guard(Cond::Below, index, sequence.length, has_item);
        let (from, step) = if has_item { (index, 1) } else { (self.trace.int(i64::MAX), 0) };
        self.advance(object, SECOND_FIELD, from, step);
        Some(has_item.then(|| self.item(sequence, index)))
    }

    pub(super) fn finish_iteration(&mut self, instr: Instr, item: Val, is_exhausted: bool, position: usize) {
        let Instr::ForIter { dst, iter, .. } = instr else { unreachable!("only `ForIter` iterates") };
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
