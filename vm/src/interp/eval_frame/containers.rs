//! Building, indexing, unpacking and iterating.

use minipy_compiler::bytecode::Instr;

use super::operand::Operands;
use super::{Cursor, Fast, Leave, or_step};
use crate::interp::{Frame, Return};
use crate::prelude::*;

impl Cursor {
    #[inline(always)]
    pub(super) fn build_list(&mut self, _: &mut Thread) -> Fast {
        self.finish(crate::heap::pool::collect(self.take_window()).into())
    }

    #[inline(always)]
    pub(super) fn build_slice(&mut self, _: &mut Thread) -> Fast {
        let &Instr::BuildSlice {
            start, stop, step, ..
        } = self.quick().instr()
        else {
            return Err(Leave::Step);
        };
        let (start, stop, step) = (
            self.frame.fetch(start),
            self.frame.fetch(stop),
            self.frame.fetch(step),
        );
        self.finish(Ref::new(Slice { start, stop, step }).into())
    }

    #[inline(always)]
    pub(super) fn get_iter(&mut self, thread: &mut Thread) -> Fast {
        self.frame.ip.set(self.ip);
        let iterator = protocol::iter(thread, &self.fetch(self.quick().b));
        self.finish(iterator.map_err(Leave::raise)?)
    }

    #[inline(always)]
    pub(super) fn load_item(&mut self, thread: &mut Thread, [dst, object, key]: Operands) -> Fast {
        let (sequence, index) = (self.peek(object), self.peek(key).small_int());
        let Some((items, index)) = protocol::plain_items(thread, &sequence).zip(index) else {
            return self.aside(thread, Self::load_other_item);
        };
        let item = items[or_step(protocol::position(index, items.len()))?].clone();
        self.consume(object);
        self.finish_in(dst, item)
    }

    #[inline(always)]
    pub(super) fn store_item(
        &mut self,
        thread: &mut Thread,
        [value, object, key]: Operands,
    ) -> Fast {
        let sequence = self.peek(object);
        let Some((list, index)) = sequence.exact::<List>().zip(self.peek(key).small_int()) else {
            return self.aside(thread, Self::store_other_item);
        };
        let position = or_step(protocol::position(index, list.items(thread).len()))?;
        drop(list.replace(thread, position, self.fetch(value)));
        self.consume(object);
        self.next();
        Self::poll()
    }

    #[inline(always)]
    pub(super) fn build_tuple(&mut self, _: &mut Thread) -> Fast {
        self.finish(Tuple::new(self.take_window()).into())
    }

    #[inline(always)]
    pub(super) fn unpack(&mut self, thread: &Thread) -> Fast {
        let quick = self.quick();
        protocol::plain_items(thread, &self.peek(quick.b))
            .filter(|items| items.len() == quick.c as usize)
            .ok_or(Leave::Step)?;
        let (source, targets) = (
            self.fetch(quick.b),
            &self.frame.unit().code.body().unpack_targets[quick.a as usize..],
        );
        for (item, &target) in protocol::plain_items(thread, &source)
            .unwrap_or_default()
            .iter()
            .zip(targets)
        {
            self.register(Frame::register_offset(target) as u32)
                .set(item.clone());
        }
        self.next();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn list_append(&mut self, thread: &mut Thread) -> Fast {
        let list = self.register(self.quick().a).peek();
        let (list, item) = (
            list.exact::<List>().ok_or(Leave::Step)?,
            self.fetch(self.quick().b),
        );
        list.push(thread, item).map_err(|error| {
            self.frame.ip.set(self.ip);
            Leave::raise(error)
        })?;
        self.next();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn for_iter(&mut self, thread: &mut Thread) -> Fast {
        let (quick, iterator) = (self.quick(), self.register(self.quick().b).peek());
        let item = if let Some(range) = iterator.exact::<RangeIterator>() {
            range.step(thread)
        } else if let Some(list) = iterator.exact::<ListIterator>() {
            list.step(thread)
        } else {
            self.frame.ip.set(self.ip);
            match (iterator.exact::<Generator>(), iterator.class().next) {
                (Some(generator), _) => {
                    return self.resume(
                        thread,
                        Some(generator.0).filter(|frame| frame.is_ready()),
                        Return::Iterate,
                    );
                }
                (None, step) => step.ok_or(Leave::Step)?(&iterator, thread),
            }
        };
        match item.map_err(Leave::raise)? {
            Some(item) => self.finish(item),
            None => {
                self.register(quick.b).set(Value::EMPTY);
                self.jump(quick.c);
                Ok(())
            }
        }
    }

    #[inline(always)]
    fn load_other_item(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        if self.peek(quick.b).class().is_built_in {
            return self.call_out(thread, protocol::get_item);
        }
        let method = self.special(thread, intern!("__getitem__"), 2)?;
        self.enter(
            thread,
            method,
            [self.fetch(quick.b), self.fetch(quick.c)],
            0,
            0,
            Return::Store,
        )
    }

    #[inline(always)]
    fn store_other_item(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        if self.peek(quick.b).class().is_built_in {
            self.frame.ip.set(self.ip);
            protocol::set_item(
                thread,
                &self.fetch(quick.b),
                &self.fetch(quick.c),
                Some(self.fetch(quick.a)),
            )
            .map_err(Leave::raise)?;
            self.next();
            return Self::poll();
        }
        let method = self.special(thread, intern!("__setitem__"), 3)?;
        let args = [
            self.fetch(quick.b),
            self.fetch(quick.c),
            self.fetch(quick.a),
        ];
        self.enter(thread, method, args, 0, 0, Return::Discard)
    }
}
