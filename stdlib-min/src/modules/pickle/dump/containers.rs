//! Writing tuples, lists, dicts and sets, and the items of objects that act like them.
//!
//! A mutable container is made empty and memoized before its items are added, which lets them refer to it.

use minipy_vm::prelude::*;

use super::{Writer, noted};
use crate::modules::pickle::format::op;

/// How many items the reader's stack takes before they go into their container.
const BATCH: usize = 1000;

/// What an iterator's items are to their owner.
#[derive(Clone, Copy)]
pub enum Items {
    Appended,
    KeysAndValues,
}

impl Items {
    /// The opcodes that add one, and all since the mark.
    fn ops(self) -> [u8; 2] {
        match self {
            Self::Appended => [op::APPEND, op::APPENDS],
            Self::KeysAndValues => [op::SETITEM, op::SETITEMS],
        }
    }
}

impl Writer<'_> {
    /// Without a memo nothing ends a cycle, so fast mode looks for one.
    #[inline]
    fn inside(
        &mut self,
        container: &Value,
        write: impl FnOnce(&mut Self) -> PyResult<()>,
    ) -> PyResult<()> {
        if !self.hooks.is_fast {
            return write(self);
        }
        let bits = container.bits();
        if !self.open_containers.insert(bits) {
            let class = container.type_name();
            raise!(
                ValueError,
                "fast mode: can't pickle cyclic objects including object type {class} at {bits:#x}"
            );
        }
        write(self)?;
        self.open_containers.remove(&bits);
        Ok(())
    }

    #[inline]
    fn save_item(
        &mut self,
        thread: &mut Thread,
        item: &Value,
        owner: &Value,
        index: usize,
    ) -> PyResult<()> {
        self.save(thread, item)
            .map_err(|error| noted(thread, error, owner, format_args!("item {index}")))
    }

    #[inline]
    fn save_entry(
        &mut self,
        thread: &mut Thread,
        key: &Value,
        value: &Value,
        owner: &Value,
    ) -> PyResult<()> {
        self.save(thread, key)?;
        self.save(thread, value)
            .map_err(|error| match protocol::repr(thread, key) {
                Ok(key) => noted(thread, error, owner, format_args!("item {}", key.as_text())),
                Err(second) => second.after::<()>(Err(error)),
            })
    }

    fn start_empty(&mut self, binary: u8, from_mark: u8) {
        if self.is_binary() {
            self.output.op(binary);
        } else {
            self.output.op_with(op::MARK, [from_mark]);
        }
    }

    pub(super) fn save_tuple(&mut self, thread: &mut Thread, tuple: &Obj<Tuple>) -> PyResult<()> {
        if tuple.is_empty() {
            self.start_empty(op::EMPTY_TUPLE, op::TUPLE);
            return Ok(());
        }
        let object = tuple.view();
        let short_forms = [op::TUPLE1, op::TUPLE2, op::TUPLE3];
        let short_form = short_forms
            .get(tuple.len() - 1)
            .filter(|_| self.protocol >= 2);
        if short_form.is_none() {
            self.output.op(op::MARK);
        }
        for (index, item) in tuple.iter().enumerate() {
            self.save_item(thread, item, &object, index)?;
        }

        if !self.is_memoized(thread, &object) {
            self.output.op(short_form.copied().unwrap_or(op::TUPLE));
            return self.memoize(thread, &object);
        }

        // It is inside one of its items, and so has just been made. These copies of them are dropped.
        match short_form {
            Some(_) => self.output.raw(&vec![op::POP; tuple.len()])?,
            None if self.is_binary() => self.output.op(op::POP_MARK),
            None => self.output.raw(&vec![op::POP; tuple.len() + 1])?,
        }
        self.recall(thread, &object)?;
        Ok(())
    }

    pub(super) fn save_list(&mut self, thread: &mut Thread, list: &Obj<List>) -> PyResult<()> {
        let object = list.view();
        self.start_empty(op::EMPTY_LIST, op::LIST);
        self.memoize(thread, &object)?;
        self.inside(&object, |writer| {
            if writer.is_binary() && list.item(thread, 1).is_some() {
                return writer.save_list_in_batches(thread, list);
            }
            let mut index = 0;
            while let Some(item) = list.item(thread, index) {
                writer.save_item(thread, &item, &object, index)?;
                writer.output.op(op::APPEND);
                index += 1;
            }
            Ok(())
        })
    }

    fn save_list_in_batches(&mut self, thread: &mut Thread, list: &Obj<List>) -> PyResult<()> {
        self.output.op(op::MARK);
        let mut index = 0;
        while let Some(item) = list.item(thread, index) {
            if index > 0 && index % BATCH == 0 {
                self.output.op_with(op::APPENDS, [op::MARK]);
            }
            self.save_item(thread, &item, &list.view(), index)?;
            index += 1;
        }
        self.output.op(op::APPENDS);
        Ok(())
    }

    pub(super) fn save_dict(&mut self, thread: &mut Thread, dict: &Obj<Dict>) -> PyResult<()> {
        let object = dict.view();
        self.start_empty(op::EMPTY_DICT, op::DICT);
        self.memoize(thread, &object)?;
        self.inside(&object, |writer| writer.save_dict_entries(thread, dict))
    }

    fn save_dict_entries(&mut self, thread: &mut Thread, dict: &Obj<Dict>) -> PyResult<()> {
        let length = dict.length(thread);
        let is_batched = self.is_binary() && length > 1;
        if is_batched {
            self.output.op(op::MARK);
        }

        let mut position = 0;
        for index in 0..length {
            let Some((key, value)) = dict.next_item(thread, &mut position) else {
                raise!(RuntimeError, "dictionary keys changed during iteration")
            };
            if is_batched && index > 0 && index % BATCH == 0 {
                self.output.op_with(op::SETITEMS, [op::MARK]);
            }
            self.save_entry(thread, &key, &value, &dict.view())?;
            if !is_batched {
                self.output.op(op::SETITEM);
            }
            if dict.length(thread) != length {
                raise!(RuntimeError, "dictionary changed size during iteration");
            }
        }

        if is_batched {
            self.output.op(op::SETITEMS);
            // CPython learns that a full batch was the last only from an empty one.
            if length.is_multiple_of(BATCH) {
                self.output.op_with(op::MARK, [op::SETITEMS]);
            }
        }
        Ok(())
    }

    /// Before protocol 4, a set is a call of its class on a list.
    fn save_set_as_call(&mut self, thread: &mut Thread, set: &Value) -> PyResult<()> {
        let members = protocol::collect(thread, set)?;
        self.save_call(thread, set, set.class().into(), [members.into()])
    }

    pub(super) fn save_set(&mut self, thread: &mut Thread, set: &Obj<Set>) -> PyResult<()> {
        let object = set.view();
        if self.protocol < 4 {
            return self.save_set_as_call(thread, &object);
        }
        self.output.op(op::EMPTY_SET);
        self.memoize(thread, &object)?;
        let length = set.length(thread);
        if length == 0 {
            return Ok(());
        }

        self.output.op(op::MARK);
        let mut position = 0;
        let mut written = 0usize;
        while let Some(member) = set.next_key(thread, &mut position) {
            self.save_part(thread, &member, &object, "element")?;
            if set.length(thread) != length {
                raise!(RuntimeError, "set changed size during iteration");
            }
            written += 1;
            if written.is_multiple_of(BATCH) {
                self.output.op_with(op::ADDITEMS, [op::MARK]);
            }
        }
        self.output.op(op::ADDITEMS);
        Ok(())
    }

    pub(super) fn save_frozen_set(
        &mut self,
        thread: &mut Thread,
        set: &Obj<FrozenSet>,
    ) -> PyResult<()> {
        let object = set.view();
        if self.protocol < 4 {
            return self.save_set_as_call(thread, &object);
        }
        self.output.op(op::MARK);
        let mut position = 0;
        while let Some(member) = set.set.next_key(thread, &mut position) {
            self.save_part(thread, &member, &object, "element")?;
        }

        if self.is_memoized(thread, &object) {
            // It is inside one of its members, and so has just been made.
            self.output.op(op::POP_MARK);
            self.recall(thread, &object)?;
            return Ok(());
        }
        self.output.op(op::FROZENSET);
        self.memoize(thread, &object)
    }

    /// Adds an iterator's items to the object on top of the reader's stack.
    pub(super) fn save_items(
        &mut self,
        thread: &mut Thread,
        iterator: &Value,
        items: Items,
        owner: &Value,
    ) -> PyResult<()> {
        let [add_one, add_batch] = items.ops();
        let mut index = 0;
        while let Some(first) = protocol::next(thread, iterator)? {
            let mut upcoming = match self.is_binary() {
                true => protocol::next(thread, iterator)?,
                false => None,
            };
            let is_batch = upcoming.is_some();
            if is_batch {
                self.output.op(op::MARK);
            }
            self.save_iterated(thread, &first, items, owner, index)?;
            index += 1;

            while let Some(item) = upcoming.take() {
                self.save_iterated(thread, &item, items, owner, index)?;
                index += 1;
                if index % BATCH != 0 {
                    upcoming = protocol::next(thread, iterator)?;
                }
            }
            self.output.op(if is_batch { add_batch } else { add_one });
            if self.is_binary() && index % BATCH != 0 {
                break;
            }
        }
        Ok(())
    }

    fn save_iterated(
        &mut self,
        thread: &mut Thread,
        item: &Value,
        items: Items,
        owner: &Value,
        index: usize,
    ) -> PyResult<()> {
        match (items, item.downcast::<Tuple>().map(|pair| pair.items())) {
            (Items::Appended, _) => self.save_item(thread, item, owner, index),
            (Items::KeysAndValues, Some([key, value])) => {
                self.save_entry(thread, key, value, owner)
            }
            (Items::KeysAndValues, _) => {
                raise!(TypeError, "dict items iterator must return 2-tuples")
            }
        }
    }
}
