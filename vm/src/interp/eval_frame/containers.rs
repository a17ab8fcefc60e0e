//! Building, indexing, unpacking and iterating.

use minipy_compiler::bytecode::{Instr, Reg};

use super::operand::Operands;
use super::{Cursor, Fast, Leave, or_step, rarely};
use crate::heap::pool;
use crate::interp::quick::MAX_INLINE_TARGETS;
use crate::interp::{Frame, Return};
use crate::prelude::*;
use crate::runtime::Traits;

/// Whether the object's class is built in, or inherits the method that this trait is about.
#[inline(always)]
fn is_native(thread: &Thread, object: &Value, inherited: Traits) -> bool {
    object.class().is_built_in || object.class().has(thread, inherited)
}

impl Cursor {
    #[inline(always)]
    pub(super) fn build_list(&mut self, _: &mut Thread) -> Fast {
        self.finish(pool::collect(self.take_window()).into())
    }

    #[inline(always)]
    pub(super) fn build_dict(&mut self, thread: &mut Thread) -> Fast {
        self.build_from_window(|items| Dict::of_pairs(thread, items))
    }

    #[inline(always)]
    pub(super) fn build_string(&mut self, _: &mut Thread) -> Fast {
        self.build_from_window(Str::concatenate)
    }

    #[inline(always)]
    fn build_from_window(&mut self, build: impl FnOnce(&[Value]) -> PyResult) -> Fast {
        self.frame.ip.set(self.ip);
        let built = build(self.window(self.quick().b, self.quick().c));
        self.take_window().for_each(drop);
        self.finish_releasing(built.map_err(Leave::raise)?)
    }

    /// A field of an f-string that is a string already.
    #[inline(always)]
    pub(super) fn format(&mut self) -> Fast {
        if !self.peek(self.quick().b).is_exactly::<Str>() {
            return Err(Leave::Step);
        }
        self.finish(self.fetch(self.quick().b))
    }

    #[inline(always)]
    pub(super) fn build_slice(&mut self, _: &mut Thread) -> Fast {
        let &Instr::BuildSlice {
            start, stop, step, ..
        } = self.quick().instr()
        else {
            return Err(Leave::Step);
        };
        self.finish(self.frame.build_slice([start, stop, step]))
    }

    #[inline(always)]
    pub(super) fn get_iter(&mut self, thread: &mut Thread) -> Fast {
        self.frame.ip.set(self.ip);
        let iterator = protocol::iter(thread, &self.fetch(self.quick().b));
        self.finish(iterator.map_err(Leave::raise)?)
    }

    #[inline(always)]
    pub(super) fn load_item(&mut self, thread: &mut Thread, [dst, object, key]: Operands) -> Fast {
        let sequence = self.peek(object);
        let index = self.peek(key).small_int();
        match index.and_then(|index| protocol::plain_item(thread, &sequence, index)) {
            Some(item) => self.finish_from(dst, object, item),
            None => self.aside(thread, Self::load_other_item),
        }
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
        let position = or_step(protocol::position(index, list.length()))?;
        drop(list.replace(thread, position, self.fetch(value)));
        self.consume(object);
        self.proceed_releasing()
    }

    #[inline(always)]
    pub(super) fn build_tuple(&mut self, _: &mut Thread) -> Fast {
        self.finish(Tuple::new(self.take_window()).into())
    }

    #[inline(always)]
    pub(super) fn unpack(&mut self, thread: &Thread) -> Fast {
        let quick = self.quick();
        let frame = self.frame;
        let source = self.slot(quick.b.into()).get();
        let items = or_step(protocol::iterated_items(thread, &source))?;
        if items.len() != quick.c as usize {
            return rarely(Leave::Step);
        }
        self.consume(quick.b);
        let assign = |target, item: &Value| {
            let offset = Frame::register_offset(target) as u32;
            self.register(offset).set(item.clone());
        };
        if quick.c <= MAX_INLINE_TARGETS.into() {
            let mut targets = quick.words[1].get();
            for item in items {
                assign(targets as Reg, item);
                targets >>= Reg::BITS;
            }
        } else {
            let targets = &frame.unit().code.body().unpack_targets[quick.a as usize..];
            for (item, &target) in items.iter().zip(targets) {
                assign(target, item);
            }
        }
        drop(source);
        self.proceed_releasing()
    }

    #[inline(always)]
    pub(super) fn dict_insert(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let dict = or_step(self.register(quick.a).to_ref::<Dict>())?;
        self.frame.ip.set(self.ip);
        let inserted = dict.set(thread, &self.fetch(quick.b), self.fetch(quick.c));
        inserted.map_err(Leave::raise)?;
        self.proceed_releasing()
    }

    #[inline(always)]
    pub(super) fn list_append(&mut self, thread: &mut Thread) -> Fast {
        let list = self.peek_register(self.quick().a);
        let list = or_step(list.exact::<List>())?;
        if let Err(error) = list.push(thread, self.fetch(self.quick().b)) {
            self.frame.ip.set(self.ip);
            return Err(Leave::raise(error));
        }
        self.proceed()
    }

    #[inline(always)]
    pub(super) fn for_iter(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let iterator = self.peek_register(quick.b);
        let item = if let Some(range) = iterator.exact::<RangeIterator>() {
            range.step(thread)
        } else if let Some(list) = iterator.exact::<ListIterator>() {
            list.step(thread)
        } else if let Some(tuple) = iterator.exact::<TupleIterator>() {
            tuple.step(thread)
        } else if let Some(generator) = iterator.exact::<Generator>() {
            let frame = generator.frame();
            return self.resume(thread, frame.is_ready().then_some(frame), Return::Iterate);
        } else {
            self.frame.ip.set(self.ip);
            let step = iterator.class().next.ok_or(Leave::Step)?;
            step(&iterator, thread)
        };
        if let Some(item) = item.map_err(Leave::raise)? {
            return self.finish(item);
        }
        self.register(quick.b).clear();
        self.jump(quick.c);
        Self::poll()
    }

    #[inline(always)]
    fn load_other_item(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        if is_native(thread, &self.peek(quick.b), Traits::READS_AS_CONTAINER) {
            return self.call_out(thread, protocol::get_item);
        }
        let method = self.special(thread, intern!("__getitem__"), 2)?;
        let args = [self.fetch(quick.b), self.fetch(quick.c)];
        self.enter_with(thread, method, args, Return::Store)
    }

    #[inline(always)]
    fn store_other_item(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        if is_native(thread, &self.peek(quick.b), Traits::WRITES_AS_CONTAINER) {
            self.frame.ip.set(self.ip);
            let value = Some(self.fetch(quick.a));
            let stored =
                protocol::set_item(thread, &self.fetch(quick.b), &self.fetch(quick.c), value);
            stored.map_err(Leave::raise)?;
            return self.proceed_releasing();
        }
        let method = self.special(thread, intern!("__setitem__"), 3)?;
        let args = [
            self.fetch(quick.b),
            self.fetch(quick.c),
            self.fetch(quick.a),
        ];
        self.enter_with(thread, method, args, Return::Discard)
    }
}
