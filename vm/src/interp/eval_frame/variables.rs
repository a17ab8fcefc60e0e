//! Cells, globals and attributes.

use super::operand::{Operand, Operands};
use super::{Cursor, Fast, Leave, or_step, rarely};
use crate::heap::{View, word};
use crate::interp::Return;
use crate::prelude::*;

impl Cursor {
    #[inline(always)]
    pub(super) fn check_bound(&mut self) -> Fast {
        if self.register(self.quick().b).is_empty() {
            return Err(Leave::Step);
        }
        self.proceed()
    }

    #[inline(always)]
    pub(super) fn store_cell(&mut self) -> Fast {
        let cell = self.peek_register(self.quick().c);
        let cell = or_step(cell.exact::<CellObject>())?;
        cell.0.set(self.fetch(self.quick().b));
        self.proceed_releasing()
    }

    #[inline(always)]
    pub(super) fn load_property(&mut self, thread: &mut Thread) -> Fast {
        let object = self.quick().b;
        let (_, word) = self.probe(object.into())?;
        let getter = or_step(Self::cached_function(word).to_ref::<Function>())?;
        self.check_room(thread, &getter, 1)?;
        self.frame.ip.set(self.ip);
        self.enter_with(thread, getter, [self.fetch(object)], Return::Store)
    }

    #[inline(always)]
    fn finish_with_contents(&mut self, cell: &Value) -> Fast {
        let cell = or_step(cell.exact::<CellObject>())?;
        self.finish(or_step(cell.0.filled())?)
    }

    #[inline(always)]
    pub(super) fn load_free(&mut self) -> Fast {
        let frame = self.frame;
        let cell = frame.function.cells().get(self.quick().b as usize);
        self.finish_with_contents(or_step(cell)?)
    }

    #[inline(always)]
    pub(super) fn load_cell(&mut self) -> Fast {
        self.finish_with_contents(&self.peek_register(self.quick().b))
    }

    #[inline(always)]
    pub(super) fn store_global(&mut self) -> Fast {
        self.cached_slot(0).set(self.fetch(self.quick().b));
        self.proceed_releasing()
    }

    /// The object, and the cache's word for its shape.
    #[inline(always)]
    pub(super) fn probe(&self, object: Operand) -> Result<(View<'static>, u64), Leave> {
        let object = self.peek(object);
        let quick = self.quick();
        if let Some(header) = object.header()
            && header.shape_id() == quick.shape.get()
        {
            return Ok((object, quick.words[0].get()));
        }
        std::hint::cold_path();
        match quick.recall(object.shape_id()) {
            Some(word) => Ok((object, word)),
            None => rarely(Leave::Miss),
        }
    }

    #[inline(always)]
    pub(super) fn cached_function(word: u64) -> Value {
        // SAFETY: a class keeps the function until the invalidation that resets the cache.
        unsafe {
            std::hint::assert_unchecked(word & word::POINTER_MASK == 0);
            Value::clone(&Value::view(word))
        }
    }

    /// `LoadMethod` of an attribute that is not a method leaves no receiver.
    #[inline(always)]
    pub(super) fn finish_attribute(
        &mut self,
        [dst, object, is_call]: Operands,
        value: Value,
    ) -> Fast {
        self.consume(object);
        if !is_call.is_zero() {
            self.register(dst.bits + 8).fill(Value::EMPTY);
        }
        self.finish_in(dst, value)
    }

    #[inline(always)]
    pub(super) fn load_field(&mut self, operands: Operands) -> Fast {
        let (object, offset) = self.probe(operands[1])?;
        let value = Self::slot_at((object.bits() + offset) as usize).get();
        self.finish_attribute(operands, or_step(value.filled())?)
    }

    #[inline(always)]
    pub(super) fn load_shared(&mut self, operands: Operands) -> Fast {
        let (_, address) = self.probe(operands[1])?;
        self.finish_attribute(operands, Self::slot_at(address as usize).get())
    }

    /// Checks that the object is the one module or class that the cache is for.
    #[inline(always)]
    pub(super) fn owner(&self) -> Fast {
        if self.peek(self.quick().b).is(&self.cached_value(1)) {
            Ok(())
        } else {
            rarely(Leave::Miss)
        }
    }

    #[inline(always)]
    pub(super) fn load_own(&mut self, operands: Operands) -> Fast {
        self.owner()?;
        self.finish_attribute(operands, self.cached_slot(0).get())
    }

    #[inline(always)]
    pub(super) fn load_static_method(&mut self, operands: Operands) -> Fast {
        self.owner()?;
        self.finish_attribute(operands, Value::clone(&self.cached_value(0)))
    }

    #[inline(always)]
    pub(super) fn load_class_method(&mut self, operands: Operands) -> Fast {
        self.owner()?;
        self.finish_method(operands, self.quick().words[0].get())
    }

    #[inline(always)]
    pub(super) fn load_method(&mut self, operands: Operands) -> Fast {
        self.finish_method(operands, self.probe(operands[1])?.1)
    }

    #[inline(always)]
    pub(super) fn finish_method(&mut self, [dst, object, _]: Operands, function: u64) -> Fast {
        let method = Self::cached_function(function);
        self.register(dst.bits + 8).fill(self.fetch(object));
        self.register(dst.bits).fill(method);
        self.proceed()
    }

    #[inline(always)]
    pub(super) fn load_super(&mut self) -> Fast {
        let quick = self.quick();
        let callee = self.register(quick.b);
        let class = self.register(quick.b + 8);
        let object = self.register(quick.b + 16);
        if callee.bits() ^ class.bits() != quick.words[1].get() {
            return Err(Leave::Miss);
        }
        let method = quick
            .recall(Self::view(object).shape_id())
            .ok_or(Leave::Miss)?;
        class.set(object.take());
        self.finish(Self::cached_function(method))
    }

    #[inline(always)]
    pub(super) fn store_field(&mut self, [value, owner, _]: Operands) -> Fast {
        let (object, word) = self.probe(owner)?;
        let shape = (word >> 32) as u32;
        let offset = word as u32;
        let header = or_step(object.header())?;
        // SAFETY: the plan for this object's shape gave one that has at most one more name.
        unsafe { header.set_shape_id(shape) };
        Self::slot_at(object.bits() as usize + offset as usize).set(self.fetch(value));
        self.consume(owner);
        self.proceed_releasing()
    }
}
