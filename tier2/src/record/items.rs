//! Subscripts and lengths, for every kind of container.

use minipy_compiler::bytecode::{Instr, Src};
use minipy_vm::interp::{Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use super::helper::{exactly, helper, instance_of};
use super::sequences::{Sequence, SequenceKind};
use super::tables::Entry;
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Cond, Field, Op, Val};

impl Recorder<'_> {
    /// The length of a built-in container.
    pub(super) fn length(&mut self, value: &Traced) -> Option<Val> {
        let field = match value.now.shape_id() {
            shapes::STR => return self.string_length(value),
            shapes::SET | shapes::FROZEN_SET => Field::SET_LENGTH,
            _ if plan::measures_as::<Dict>(self.thread, &value.now) => Field::DICT_LENGTH,
            _ if let Some(sequence) = self.sequence(value) => return Some(sequence.length),
            _ => return Some(self.buffer(value)?.length.val),
        };
        self.guard_shape(value)?;
        Some(self.trace.load(Op::LoadVolatile, value.val, field))
    }

    /// Guards that the key is an index within this length, and gives its position from the start.
    pub(super) fn position_within(&mut self, key: &Traced, length: Traced<usize>) -> Option<Val> {
        protocol::position(
            key.now.small_int().or(key.now.as_bool().map(i64::from))?,
            length.now,
        )?;
        self.may_specialize()?;
        let index = self.boolean(key).or_else(|| self.integer(key))?;
        let mut position = index.val;
        if index.now < 0 {
            let zero = self.trace.int(0);
            self.guard(Cond::Lt, index.val, zero);
            position = self.trace.emit(Op::Add, &[length.val, index.val]);
        }
        self.guard(Cond::Below, position, length.val);
        Some(position)
    }

    fn position_in_sequence(&mut self, object: &Traced, key: &Traced) -> Option<(Sequence, Val)> {
        if key.now.small_int().is_some()
            && let Some(list) = self.guard_exact::<List>(object)
        {
            self.prefer_doubles(object.val, &list);
        }
        let sequence = self.sequence(object)?;
        let length = Traced {
            val: sequence.length,
            now: protocol::item_count(&object.now)?,
        };
        Some((sequence, self.position_within(key, length)?))
    }

    pub(super) fn load_item(&mut self, instr: Instr, object: Src, key: Src) -> Option<Then> {
        let object = self.read(object);
        let key = self.read(key);
        let name = intern!("__getitem__");
        if protocol::python_method(self.thread, &object.now, name).is_some() {
            return self.inline_special(Some(instr), name, &[&object, &key], Return::Store);
        }
        if let Some(entry) = self.attempt(|this| this.find_in_dict(&object, name, &key)?.address())
        {
            let value = self.value_of_entry(&object, entry);
            return self.finish(instr, value);
        }
        if let Some(then) = self.attempt(|this| this.raise_for_subscript(instr, &object, &key)) {
            return Some(then);
        }
        if let Some((dict, missing)) = plan::missing(self.thread, &object.now)
            && self.guard_shape(&object).is_some()
        {
            let found_now = self
                .thread
                .as_leaf(|thread| dict.get(thread, &key.now))
                .ok()?;
            let found = self.query(helper!(value_if_any), &[object.val, key.val]);
            self.guard_emptiness(found, found_now.is_none());
            return match found_now {
                Some(_) => self.finish(instr, found),
                None => {
                    self.inline_method(Some(instr), &missing, &[object.val, key.val], Return::Store)
                }
            };
        }

        let item = self.load_item_natively(object, key);
        self.finish(instr, item)
    }

    fn load_item_natively(&mut self, object: Traced, key: Traced) -> Val {
        if let Some(item) = self.attempt(|this| this.load_item_inline(&object, &key)) {
            return item;
        }
        let operands = [object.val, key.val];
        // The full definition tries a plain dict before any method.
        if self.guard_exact::<Dict>(&object).is_some() {
            return self.query(helper!(get_item), &operands);
        }
        match self.call_native_special(intern!("__getitem__"), &[object, key]) {
            Some(item) => item,
            // It may add a key to a `defaultdict`.
            None => self.update(helper!(get_item), &operands),
        }
    }

    fn load_item_inline(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        if key.now.exact::<Slice>().is_some() {
            self.load_slice(object, key)
        } else if object.now.exact::<Str>().is_some() {
            self.load_character(object, key)
        } else {
            self.load_indexed(object, key)
        }
    }

    /// An item of a list, a tuple or a buffer.
    pub(super) fn load_indexed(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        match self.position_in_sequence(object, key) {
            Some((sequence, index)) => Some(self.item(sequence, index)),
            None => self.load_packed(object, key),
        }
    }

    pub(super) fn store_item(
        &mut self,
        instr: Instr,
        object: Src,
        key: Src,
        value: Src,
    ) -> Option<Then> {
        let object = self.read(object);
        let key = self.read(key);
        let value = self.read(value);
        let name = intern!("__setitem__");
        if protocol::python_method(self.thread, &object.now, name).is_some() {
            return self.inline_special(
                Some(instr),
                name,
                &[&object, &key, &value],
                Return::Discard,
            );
        }
        self.store_item_natively(&object, &key, &value);
        self.consume(instr);
        Some(Then::Continue)
    }

    pub(super) fn store_item_natively(&mut self, object: &Traced, key: &Traced, value: &Traced) {
        if self
            .attempt(|this| this.store_item_inline(object, key, value))
            .is_some()
        {
            return;
        }
        let operands = [object.val, key.val, value.val];
        if self.guard_exact::<Dict>(object).is_some() {
            self.update(helper!(set_item), &operands);
            return;
        }
        let args = [object.clone(), key.clone(), value.clone()];
        if self
            .call_native_special(intern!("__setitem__"), &args)
            .is_none()
        {
            self.mutate(helper!(set_item), &operands);
        }
    }

    fn store_item_inline(&mut self, object: &Traced, key: &Traced, value: &Traced) -> Option<()> {
        if object.now.is_a::<Dict>() {
            let entry = self.find_in_dict(object, intern!("__setitem__"), key)?;
            let args = [entry.address()?, object.val, value.val];
            self.trace
                .emit_with(Op::StoreEntry, &args, Field::ENTRY_VALUE);
            return Some(());
        }
        if self.guard_exact::<List>(object).is_none() {
            return self.store_packed(object, key, value);
        }
        if key.now.exact::<Slice>().is_some() {
            return self.store_slice(object, key, value);
        }
        let (sequence, index) = self.position_in_sequence(object, key)?;
        if sequence.kind == SequenceKind::Doubles {
            return self.store_double(object.val, index, value);
        }
        self.set_list_item(object.val, index, value.val);
        Some(())
    }

    pub(super) fn delete_item(&mut self, object: Src, key: Src) {
        let operands = [self.read(object).val, self.read(key).val];
        self.mutate(helper!(delete_item), &operands);
    }

    /// `dict.get(key, default)`.
    pub(super) fn dict_get(&mut self, dict: &Traced, key: &Traced, default: Val) -> Option<Val> {
        if let Some(entry) = self.attempt(|this| this.find_in_dict(dict, intern!("get"), key)) {
            return Some(match entry {
                Entry::At(entry) => self.value_of_entry(dict, entry),
                Entry::Missing => default,
            });
        }
        self.guard_exact::<Dict>(dict)?;
        Some(self.query(helper!(dict_get), &[dict.val, key.val, default]))
    }

    /// `set` is known to be a set, or a frozen one that is still being built.
    pub(super) fn add_to_set(&mut self, set: Val, item: Val) {
        self.update(helper!(add_to_set), &[set, item]);
    }
}

fn get_item(thread: &mut Thread, [object, key]: &[Value; 2]) -> PyResult {
    protocol::get_item(thread, object, key)
}

fn set_item(thread: &mut Thread, [object, key, value]: &[Value; 3]) -> PyResult<()> {
    protocol::set_item(thread, object, key, Some(value.clone()))
}

fn delete_item(thread: &mut Thread, [object, key]: &[Value; 2]) -> PyResult<()> {
    protocol::set_item(thread, object, key, None)
}

/// Gives the empty value if the key is missing.
fn value_if_any(thread: &mut Thread, [dict, key]: &[Value; 2]) -> PyResult {
    let found = instance_of::<Dict>(dict).get(thread, key)?;
    Ok(found.unwrap_or(Value::EMPTY))
}

fn dict_get(thread: &mut Thread, [dict, key, default]: &[Value; 3]) -> PyResult {
    let found = exactly::<Dict>(dict).get(thread, key)?;
    Ok(found.unwrap_or_else(|| default.clone()))
}

fn add_to_set(thread: &mut Thread, [set, item]: &[Value; 2]) -> PyResult<()> {
    let set = set.as_set().expect("it is known to be a set");
    set.insert(thread, item)
}
