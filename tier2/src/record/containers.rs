//! Building, indexing and unpacking.

use std::cmp::Ordering;

use minipy_compiler::bytecode::{Conversion, Instr, Reg};
use minipy_vm::interp::{Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::{MAX_ITEMS, Recorder, Then, Traced};
use crate::helpers::{MAX_LEAF_ARGUMENTS, leaf};
use crate::ir::{Cond, Op, Region, Val};

const ITEMS: usize = Region::List.at(List::ITEMS_OFFSET);
const LENGTH: usize = Region::List.at(List::LENGTH_OFFSET);
const CAPACITY: usize = Region::List.at(List::CAPACITY_OFFSET);

/// A list or a tuple whose shape is known.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub object: Val,
    pub length: Val,
    pub is_list: bool,
}

impl Recorder<'_> {
    pub(super) fn container_instruction(&mut self, instr: Instr) -> Option<Then> {
        let result = match instr {
            Instr::BuildTuple { base, count, .. } if usize::from(count) <= MAX_ITEMS => {
                let items: Vec<_> = self
                    .window(base, count)
                    .iter()
                    .map(|item| item.val)
                    .collect();
                self.tuple(&items)
            }
            Instr::BuildSlice {
                start, stop, step, ..
            } => {
                let parts = [start, stop, step].map(|part| self.read(part).val);
                self.allocate(shapes::SLICE, &parts)
            }
            Instr::BuildList { count: 0, .. } => self.empty_list(),
            Instr::BuildList { base, count, .. } if usize::from(count) <= MAX_LEAF_ARGUMENTS => {
                self.build(
                    base,
                    count,
                    leaf!(|_, items| Ok(List::cloning(items.iter()))),
                )
            }
            Instr::BuildString { base, count, .. } if usize::from(count) <= MAX_LEAF_ARGUMENTS => {
                self.build(base, count, leaf!(|_, pieces| Str::concatenate(pieces)))
            }
            Instr::BuildSet { base, count, .. } if usize::from(count) <= MAX_LEAF_ARGUMENTS => self
                .build(
                    base,
                    count,
                    leaf!(|thread, items| Set::of_items(thread, items)),
                ),
            Instr::BuildDict { base, count, .. } => {
                let pairs: Vec<_> = self
                    .window(base, 2 * count)
                    .iter()
                    .map(|item| item.val)
                    .collect();
                self.dict(&pairs)?
            }
            Instr::Format {
                src,
                conversion: Conversion::None | Conversion::Str,
                spec: None,
                ..
            } if let Some(text) = self.attempt(|this| {
                let text = this.read(src);
                this.guard_exact::<Str>(&text).map(|_| text.val)
            }) =>
            {
                text
            }
            Instr::Format {
                src,
                conversion,
                spec,
                ..
            } => {
                let (mut value, spec) = (
                    self.read(src),
                    spec.map(|spec| self.read(spec))
                        .unwrap_or_else(|| self.constant(intern!("").into())),
                );
                let convert = match conversion {
                    Conversion::None => None,
                    Conversion::Str => Some(leaf!(
                        |thread, [value]| protocol::str(thread, value).map(Value::from)
                    )),
                    Conversion::Repr => Some(leaf!(|thread, [value]| protocol::repr(
                        thread, value
                    )
                    .map(Value::from))),
                    Conversion::Ascii => return None,
                };
                value.val = convert.map_or(value.val, |convert| {
                    self.call_helper(Op::CallQuery, convert, &[&value])
                });
                let helper = leaf!(|thread, [value, spec]| protocol::format(
                    thread,
                    value,
                    spec.downcast().unwrap_or(intern!(""))
                )
                .map(Value::from));
                self.call_helper(Op::CallQuery, helper, &[&value, &spec])
            }
            Instr::ListAppend { list, src } => {
                let (list, item) = (self.slot(list), self.read(src));
                self.append(&list, &item)?
            }
            Instr::SetAdd { set, src } => {
                let (set, item) = (self.slot(set), self.read(src));
                self.add_to_set(&set, &item)
            }
            Instr::LoadItem { object, key, .. } => {
                let (object, key) = (self.read(object), self.read(key));
                if plan::special(self.thread, &object.now, intern!("__getitem__")).is_some() {
                    return self.inline_special(
                        Some(instr),
                        intern!("__getitem__"),
                        &[&object, &key],
                        Return::Store,
                    );
                }
                if let Some((dict, method)) = plan::missing(self.thread, &object.now)
                    .filter(|_| self.guard_shape(&object).is_some())
                {
                    let is_missing = self
                        .thread
                        .as_leaf(|thread| dict.get(thread, &key.now))
                        .ok()?
                        .is_none();
                    let helper = leaf!(|thread, [dict, key]| {
                        Ok(dict
                            .downcast::<Dict>()
                            .map_or(Ok(None), |dict| dict.get(thread, key))?
                            .unwrap_or(Value::EMPTY))
                    });
                    let (found, empty) = (
                        self.call_helper(Op::CallQuery, helper, &[&object, &key]),
                        self.trace.constant(&Value::EMPTY),
                    );
                    self.guard(Cond::Eq, found, empty, is_missing);
                    return match is_missing {
                        true => self.inline_method(
                            Some(instr),
                            method,
                            vec![object.val, key.val],
                            Return::Store,
                        ),
                        false => self.finish(instr, Some(found)),
                    };
                }
                self.load_item(&object, &key)
            }
            Instr::StoreItem { object, key, src } => {
                let [object, key, value] = [object, key, src].map(|src| self.read(src));
                if plan::special(self.thread, &object.now, intern!("__setitem__")).is_some() {
                    return self.inline_special(
                        Some(instr),
                        intern!("__setitem__"),
                        &[&object, &key, &value],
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
                    leaf!(
                        |thread, [object, key]| protocol::set_item(thread, object, key, None)
                            .map(Value::from)
                    ),
                    &[&object, &key],
                )
            }
            Instr::Unpack {
                src,
                targets,
                count,
                star,
            } => {
                let source = self.read(src);
                let items = self.unpack(&source, count.into(), star.map(i64::from))?;
                self.consume(instr);
                let frame = self.frame;
                for (item, &target) in items
                    .into_iter()
                    .zip(&frame.unit().code.body().unpack_targets[targets as usize..])
                {
                    self.write(target, item);
                }
                return Some(Then::Continue);
            }
            Instr::GetIter { src, .. } | Instr::GetYieldFromIter { src, .. } => {
                let iterable = self.read(src);
                self.get_iter(&iterable)
            }
            Instr::GetAwaitable { src, .. } => {
                let awaited = Some(self.read(src))
                    .filter(|awaited| awaited.now.shape_id() == shapes::COROUTINE)?;
                self.guard_shape(&awaited).map(|()| awaited.val)?
            }
            _ => return None,
        };
        self.finish(instr, Some(result))
    }

    /// The values for `count` targets, of which the one at `star` takes the surplus.
    fn unpack(&mut self, source: &Traced, count: i64, star: Option<i64>) -> Option<Vec<Val>> {
        let (sequence, least) = (self.sequence(source)?, self.trace.int(count - 1));
        match star {
            Some(_) => self.guard(Cond::Le, least, sequence.length, true),
            None => self.expect_int(sequence.length, count),
        }
        let surplus = leaf!(|thread, [source, before, after]| {
            let (items, [before, after]) = (
                protocol::items(thread, source).unwrap_or_default(),
                [before, after].map(|count| count.small_int().unwrap_or(0) as usize),
            );
            Ok(List::cloning(items[before..items.len() - after].iter()))
        });
        let target = |target: i64| match target.cmp(&star.unwrap_or(count)) {
            Ordering::Equal => {
                let [before, after] =
                    [target, count - 1 - target].map(|count| self.constant(count.into()));
                self.call_helper(Op::CallQuery, surplus, &[source, &before, &after])
            }
            side => {
                let index = if side.is_lt() {
                    self.trace.int(target)
                } else {
                    self.with_constant(Op::Sub, sequence.length, count - target)
                };
                self.item(sequence, index)
            }
        };
        Some((0..count).map(target).collect())
    }

    fn build(&mut self, base: Reg, count: u16, helper: usize) -> Val {
        let items = self.window(base, count);
        self.call_helper(Op::CallQuery, helper, &items.iter().collect::<Vec<_>>())
    }

    pub(super) fn empty_list(&mut self) -> Val {
        let [items, zero] = [align_of::<Value>() as i64, 0].map(|word| self.trace.int(word));
        self.allocate(shapes::LIST, &[items, zero, zero])
    }

    /// From keys and values in turn.
    pub(super) fn dict(&mut self, pairs: &[Val]) -> Option<Val> {
        if pairs.is_empty() {
            let words = Dict::empty_words().map(|word| self.trace.int(word));
            return Some(self.allocate(shapes::DICT, &words));
        }
        let helper = leaf!(|thread, pairs| Dict::of_pairs(thread, pairs));
        (pairs.len() <= MAX_LEAF_ARGUMENTS).then(|| self.trace.emit(Op::CallQuery, pairs, helper))
    }

    /// The items of a short list, whose length is guarded.
    pub(super) fn list_items(&mut self, value: &Traced) -> Option<Vec<Traced>> {
        let list = self.guard_exact::<List>(value)?;
        let items = Some(list.items(self.thread))
            .filter(|items| items.len() <= MAX_ITEMS)?
            .to_vec();
        let sequence = self.known_sequence(value.val, true);
        self.expect_int(sequence.length, items.len() as i64);
        let load = |(index, now)| {
            let index = self.trace.int(index);
            Traced {
                val: self.item(sequence, index),
                now,
            }
        };
        Some((0..).zip(items).map(load).collect())
    }

    pub(super) fn tuple(&mut self, items: &[Val]) -> Val {
        if items.is_empty() {
            return self.trace.constant(Tuple::new([]).as_value());
        }
        self.tuple_of_shape(shapes::TUPLE, items)
    }

    pub(super) fn tuple_of_shape(&mut self, shape: u32, items: &[Val]) -> Val {
        let head = [self.trace.int(items.len() as i64), self.trace.int(0)];
        self.allocate(shape, &[&head, items].concat())
    }

    /// The items of a tuple, whose length is guarded.
    pub(super) fn tuple_items(&mut self, value: &Traced) -> Option<Vec<Traced>> {
        let tuple = self.guard_exact::<Tuple>(value)?;
        let length = self.known_sequence(value.val, false).length;
        self.expect_int(length, tuple.len() as i64);
        let offsets = (Tuple::ITEMS_OFFSET..).step_by(8);
        Some(
            offsets
                .zip(tuple.iter())
                .map(|(offset, now)| self.fixed_field(value, offset, now))
                .collect(),
        )
    }

    /// The length of a built-in container.
    pub(super) fn length(&mut self, value: &Traced) -> Option<Val> {
        let offset = match value.now.shape_id() {
            shapes::STR => return self.string_length(value),
            shapes::SET | shapes::FROZEN_SET => Set::LENGTH_OFFSET,
            _ if plan::measures_as::<Dict>(self.thread, &value.now) => Dict::LENGTH_OFFSET,
            _ => {
                return self
                    .sequence(value)
                    .map(|it| it.length)
                    .or_else(|| Some(self.buffer(value)?.length));
            }
        };
        self.guard_shape(value)
            .map(|()| self.trace.emit(Op::LoadVolatile, &[value.val], offset))
    }

    pub(super) fn sequence(&mut self, value: &Traced) -> Option<Sequence> {
        let is_plain = protocol::plain_items(self.thread, &value.now).is_some()
            || plan::reads_as::<List>(self.thread, &value.now)
            || plan::reads_as::<Tuple>(self.thread, &value.now);
        is_plain.then(|| self.guard_shape(value))??;
        Some(self.known_sequence(value.val, value.now.downcast::<List>().is_some()))
    }

    pub(super) fn known_sequence(&mut self, object: Val, is_list: bool) -> Sequence {
        let (op, offset) = if is_list {
            (Op::LoadInt, LENGTH)
        } else {
            (Op::LoadFixedInt, Tuple::LENGTH_OFFSET)
        };
        Sequence {
            object,
            length: self.trace.emit(op, &[object], offset),
            is_list,
        }
    }

    /// Guards that the key is an index within this length, and gives its position.
    pub(super) fn index(&mut self, key: &Traced, length: Val, length_now: usize) -> Option<Val> {
        protocol::position(key.now.small_int()?, length_now)?;
        let (mut index, now) = self.integer(key)?;
        if now < 0 {
            let zero = self.trace.int(0);
            self.guard(Cond::Lt, index, zero, true);
            index = self.trace.emit(Op::Add, &[length, index], 0);
        }
        self.guard(Cond::Below, index, length, true);
        Some(index)
    }

    fn position(&mut self, object: &Traced, key: &Traced) -> Option<(Sequence, Val)> {
        let (sequence, length) = (
            self.sequence(object)?,
            protocol::items(self.thread, &object.now)?.len(),
        );
        Some((sequence, self.index(key, sequence.length, length)?))
    }

    /// An item of a list, a tuple or a buffer.
    pub(super) fn load_indexed(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        self.position(object, key)
            .map(|(sequence, index)| self.item(sequence, index))
            .or_else(|| self.load_packed(object, key))
    }

    fn load_item(&mut self, object: &Traced, key: &Traced) -> Val {
        let inline = |this: &mut Self| match object.now.exact::<Str>() {
            _ if key.now.exact::<Slice>().is_some() => this.load_slice(object, key),
            Some(text) => {
                let length = this.narrow_length(object)?;
                this.index(key, length, text.length())
                    .map(|index| this.character_at(object.val, index))
            }
            None => this.load_indexed(object, key),
        };
        let general = leaf!(|thread, [object, key]| protocol::get_item(thread, object, key));
        self.attempt(inline)
            .or_else(|| {
                self.call_special(
                    Op::CallQuery,
                    intern!("__getitem__"),
                    general,
                    &[object, key],
                )
            })
            .unwrap_or_else(|| self.call_helper(Op::CallQuery, general, &[object, key]))
    }

    pub(super) fn item(
        &mut self,
        Sequence {
            object, is_list, ..
        }: Sequence,
        index: Val,
    ) -> Val {
        match self.trace.known(index) {
            Some(index @ 0..0x1000) if !is_list => self.trace.emit(
                Op::LoadFixed,
                &[object],
                Tuple::ITEMS_OFFSET + 8 * index as usize,
            ),
            _ if !is_list => {
                self.trace
                    .emit(Op::LoadItem, &[object, index, object], Tuple::ITEMS_OFFSET)
            }
            _ => {
                let items = self.trace.emit(Op::LoadInt, &[object], ITEMS);
                self.trace.emit(Op::LoadItem, &[items, index, object], 0)
            }
        }
    }

    fn store_item(&mut self, object: &Traced, key: &Traced, value: &Traced) -> Val {
        let inline = |this: &mut Self| match this.guard_exact::<List>(object) {
            Some(_) if key.now.exact::<Slice>().is_some() => this.store_slice(object, key, value),
            Some(_) => {
                let (index, items) = (
                    this.position(object, key)?.1,
                    this.trace.emit(Op::LoadInt, &[object.val], ITEMS),
                );
                Some(
                    this.trace
                        .emit(Op::StoreItem, &[items, index, object.val, value.val], 0),
                )
            }
            None => this.store_packed(object, key, value),
        };
        // No trace reads a dict's entries itself.
        let op = if object.now.downcast::<Dict>().is_some() {
            Op::CallQuery
        } else {
            Op::CallLeaf
        };
        let general = leaf!(|thread, [object, key, value]| {
            protocol::set_item(thread, object, key, Some(value.clone())).map(Value::from)
        });
        self.attempt(inline)
            .or_else(|| {
                self.call_special(op, intern!("__setitem__"), general, &[object, key, value])
            })
            .unwrap_or_else(|| self.call_helper(Op::CallLeaf, general, &[object, key, value]))
    }

    pub(super) fn add_to_set(&mut self, set: &Traced, item: &Traced) -> Val {
        let helper = leaf!(|thread, [set, item]| set
            .as_set()
            .map(|set| set.insert(thread, item))
            .transpose()
            .map(Value::from));
        self.call_helper(Op::CallQuery, helper, &[set, item])
    }

    /// `list.pop()`.
    pub(super) fn pop(&mut self, list: &Traced) -> Option<Val> {
        self.guard_exact::<List>(list)
            .filter(|list| !list.items(self.thread).is_empty())?;
        let (sequence, empty) = (
            self.known_sequence(list.val, true),
            self.trace.constant(&Value::EMPTY),
        );
        let last = self.with_constant(Op::Sub, sequence.length, 1);
        self.guard(Cond::Below, last, sequence.length, true);
        let (item, items) = (
            self.item(sequence, last),
            self.trace.emit(Op::LoadInt, &[list.val], ITEMS),
        );
        self.trace
            .emit(Op::StoreItem, &[items, last, list.val, empty], 0);
        self.trace.emit(Op::Store, &[list.val, last], LENGTH);
        Some(item)
    }

    pub(super) fn append(&mut self, list: &Traced, item: &Traced) -> Option<Val> {
        self.guard_shape(list)?;
        let has_room = list
            .now
            .downcast::<List>()?
            .edit(self.thread, |items| items.len() < items.capacity());
        if !has_room {
            let helper = leaf!(|thread, [list, item]| Ok(list
                .downcast::<List>()
                .map(|list| list.push(thread, item.clone()))
                .transpose()?
                .into()));
            return Some(self.call_helper(Op::CallLeaf, helper, &[list, item]));
        }
        let [items, length, capacity] = [ITEMS, LENGTH, CAPACITY]
            .map(|offset| self.trace.emit(Op::LoadInt, &[list.val], offset));
        self.guard(Cond::Below, length, capacity, true);
        self.trace
            .emit(Op::InitItem, &[items, length, list.val, item.val], 0);
        let longer = self.with_constant(Op::Add, length, 1);
        self.trace.emit(Op::Store, &[list.val, longer], LENGTH);
        Some(self.trace.constant(&Value::NONE))
    }
}
