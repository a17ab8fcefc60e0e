//! Making tuples, lists, sets, dicts, slices and functions.

use minipy_compiler::bytecode::{FunctionParts, Reg, Src};
use minipy_vm::prelude::*;
use minipy_vm::runtime::{ShapeId, shapes};

use super::Recorder;
use super::helper::{Helper, exactly, helper};
use super::values::{MAX_ITEMS, vals};
use crate::helpers::MAX_LEAF_ARGUMENTS;
use crate::ir::{Allocation, Field, Op, Val};

/// A longer list is made by a call.
pub(super) const MAX_VIRTUAL_ITEMS: usize = 8;

impl Recorder<'_> {
    pub(super) fn build_tuple(&mut self, base: Reg, count: u16) -> Option<Val> {
        if usize::from(count) > MAX_ITEMS {
            return None;
        }
        let items = self.window(base, count);
        Some(self.tuple(&vals(&items)))
    }

    /// There are at most [`MAX_ITEMS`].
    pub(super) fn tuple(&mut self, items: &[Val]) -> Val {
        if items.is_empty() {
            return self.trace.constant(Tuple::new([]).as_value());
        }
        self.tuple_of_shape(shapes::TUPLE, items)
    }

    pub(super) fn tuple_of_shape(&mut self, shape: ShapeId, items: &[Val]) -> Val {
        let mut fields = vec![
            (Field::TUPLE_LENGTH, self.trace.int(items.len() as i64)),
            (Field::TUPLE_HASH, self.trace.int(0)),
        ];
        for (index, &item) in items.iter().enumerate() {
            fields.push((Field::tuple_item(index), item));
        }
        self.allocate(shape, &fields)
    }

    pub(super) fn build_list(&mut self, base: Reg, count: u16) -> Option<Val> {
        if count == 0 {
            return Some(self.empty_list());
        }
        if usize::from(count) > MAX_VIRTUAL_ITEMS {
            return self.build_with(helper!(build_list), base, count);
        }
        let items = self.window(base, count);
        Some(self.list(&vals(&items)))
    }

    /// There is at least one item.
    pub(super) fn list(&mut self, items: &[Val]) -> Val {
        let room = self
            .trace
            .emit_with(Op::NewItems, &[], Allocation::items(items.len()));
        for (index, &item) in items.iter().enumerate() {
            self.trace.initialize(room, Field::list_item(index), item);
        }
        self.list_of(room, items.len(), items.len())
    }

    pub(super) fn empty_list(&mut self) -> Val {
        // As in an empty `Vec`, the pointer is only aligned.
        let dangling = self.trace.address(align_of::<Value>());
        self.list_of(dangling, 0, 0)
    }

    pub(super) fn list_of(&mut self, items: Val, length: usize, capacity: usize) -> Val {
        let fields = [
            (Field::LIST_ITEMS, items),
            (Field::LIST_LENGTH, self.trace.int(length as i64)),
            (Field::LIST_CAPACITY, self.trace.int(capacity as i64)),
        ];
        self.allocate(shapes::LIST, &fields)
    }

    pub(super) fn build_set(&mut self, base: Reg, count: u16) -> Option<Val> {
        self.build_with(helper!(build_set), base, count)
    }

    pub(super) fn build_with(&mut self, helper: Helper, base: Reg, count: u16) -> Option<Val> {
        if usize::from(count) > MAX_LEAF_ARGUMENTS {
            return None;
        }
        let parts = self.window(base, count);
        Some(self.call_helper(Op::CallQuery, helper, &vals(&parts)))
    }

    pub(super) fn build_dict(&mut self, base: Reg, count: u16) -> Option<Val> {
        let pairs = self.window(base, 2 * count);
        self.dict(&vals(&pairs))
    }

    /// From keys and values in turn.
    pub(super) fn dict(&mut self, pairs: &[Val]) -> Option<Val> {
        if pairs.len() > MAX_LEAF_ARGUMENTS {
            return None;
        }
        if !pairs.is_empty() {
            return Some(self.query(helper!(build_dict), pairs));
        }
        let mut fields = Vec::new();
        for (index, word) in Dict::empty_words().into_iter().enumerate() {
            fields.push((Field::payload_word(index), self.trace.int(word)));
        }
        Some(self.allocate(shapes::DICT, &fields))
    }

    pub(super) fn build_slice(&mut self, start: Src, stop: Src, step: Src) -> Val {
        let fields = [
            (Field::SLICE_START, self.read(start).val),
            (Field::SLICE_STOP, self.read(stop).val),
            (Field::SLICE_STEP, self.read(step).val),
        ];
        self.allocate(shapes::SLICE, &fields)
    }

    pub(super) fn make_function(&mut self, code: u32, base: Reg, parts: FunctionParts) -> Val {
        /// In the order of the instruction's window.
        const PARTS: [(FunctionParts, Field); 4] = [
            (FunctionParts::DEFAULTS, Field::FUNCTION_DEFAULTS),
            (FunctionParts::KW_DEFAULTS, Field::FUNCTION_KEYWORD_DEFAULTS),
            (FunctionParts::ANNOTATE, Field::FUNCTION_ANNOTATE),
            (FunctionParts::CLOSURE, Field::FUNCTION_CLOSURE),
        ];
        /// Those of the payload, and one for a dict of attributes.
        const WORDS: usize = size_of::<Function>() / size_of::<Value>() + 1;

        let unit = self.frame.unit().constant(code);
        // The new function will have whatever globals this one has.
        if self.frame.unit().is_roaming() {
            exactly::<Unit>(unit).roam();
        }
        let unit = self.trace.constant(unit);
        let mut fields = vec![(Field::FUNCTION_UNIT, unit)];
        let mut next = base;
        for (part, field) in PARTS {
            if parts.contains(part) {
                fields.push((field, self.register(next).val));
                next += 1;
            } else {
                fields.push((field, self.trace.constant(&Value::NONE)));
            }
        }

        let maker = self.trace.emit(Op::Function, &[]);
        for field in [Field::FUNCTION_GLOBALS, Field::FUNCTION_BUILTINS] {
            fields.push((field, self.trace.load(Op::LoadFixed, maker, field)));
        }
        // The name, the docstring and the rest are empty until they are asked for.
        let empty = self.empty();
        for index in fields.len()..WORDS {
            fields.push((Field::payload_word(index), empty));
        }
        self.allocate(shapes::FUNCTION, &fields)
    }
}

fn build_list(_: &mut Thread, items: &[Value]) -> Value {
    List::cloning(items.iter())
}

fn build_set(thread: &mut Thread, items: &[Value]) -> PyResult {
    Set::of_items(thread, items)
}

fn build_dict(thread: &mut Thread, pairs: &[Value]) -> PyResult {
    Dict::of_pairs(thread, pairs)
}
