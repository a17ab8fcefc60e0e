//! Making containers from what is on the stack, and adding to them.

use minipy_vm::prelude::*;

use super::Machine;
use crate::modules::pickle::cannot_unpickle;
use crate::support::interrupts;

impl Machine<'_> {
    #[inline]
    pub(super) fn short_tuple(&mut self, length: usize) -> PyResult {
        let start = self.stack.start_of(length)?;
        Ok(Tuple::new(self.stack.take_from(start)).into())
    }

    pub(super) fn dict(&mut self, thread: &mut Thread) -> PyResult {
        let items = self.stack.take_marked()?;
        if items.len() % 2 == 1 {
            cannot_unpickle!("odd number of items for DICT");
        }
        Dict::of_pairs(thread, items.as_slice())
    }

    pub(super) fn frozen_set(&mut self, thread: &mut Thread) -> PyResult {
        let members = Tuple::new(self.stack.take_marked()?);
        protocol::call(thread, &FrozenSet::class().view(), &[members.into()])
    }

    /// Appends the values from `start` on to the one below them.
    pub(super) fn append(&mut self, thread: &mut Thread, start: usize) -> PyResult<()> {
        let target = self.stack.below(start)?;
        let items = self.stack.take_from(start);
        if items.len() == 0 {
            return Ok(());
        }
        if let Some(list) = target.exact::<List>() {
            for item in items {
                list.push(thread, item)?;
            }
        } else if let Some(extend) = protocol::find_attr(thread, &target, intern!("extend"))? {
            protocol::call(thread, &extend, &[Vec::from_iter(items).into()])?;
        } else {
            let append = protocol::get_attr(thread, &target, intern!("append"))?;
            for item in items {
                protocol::call(thread, &append, &[item])?;
            }
        }
        interrupts::allow(thread)
    }

    /// Stores the keys and values from `start` on in the value below them.
    pub(super) fn set_items(&mut self, thread: &mut Thread, start: usize) -> PyResult<()> {
        let target = self.stack.below(start)?;
        let mut items = self.stack.take_from(start);
        if items.len() % 2 == 1 {
            cannot_unpickle!("odd number of items for SETITEMS");
        }
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            match target.exact::<Dict>() {
                Some(dict) => dict.set(thread, &key, value)?,
                None => protocol::set_item(thread, &target, &key, Some(value))?,
            }
        }
        interrupts::allow(thread)
    }

    pub(super) fn add_items(&mut self, thread: &mut Thread) -> PyResult<()> {
        let start = self.stack.take_mark()?;
        let target = self.stack.below(start)?;
        for member in self.stack.take_from(start) {
            match target.exact::<Set>() {
                Some(set) => set.insert(thread, &member)?,
                None => drop(protocol::call_method(
                    thread,
                    &target,
                    intern!("add"),
                    &[member],
                )?),
            }
        }
        interrupts::allow(thread)
    }
}
