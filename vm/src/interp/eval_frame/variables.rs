//! Cells, globals and attributes.

use super::operand::{Kind, Operand, Operands};
use super::{Cursor, Fast, Leave, or_step, rarely};
use crate::heap::View;
use crate::interp::Return;
use crate::prelude::*;

impl Cursor {
    #[inline(always)]
    pub(super) fn check_bound(&mut self) -> Fast {
        if self.peek(self.quick().b).is_empty() {
            Err(Leave::Step)
        } else {
            self.branch(false)
        }
    }

    #[inline(always)]
    pub(super) fn store_cell(&mut self) -> Fast {
        self.register(self.quick().c)
            .peek()
            .exact::<CellObject>()
            .ok_or(Leave::Step)?
            .0
            .set(self.fetch(self.quick().b));
        self.next();
        Self::poll()
    }

    #[inline(always)]
    pub(super) fn load_property(&mut self, thread: &mut Thread) -> Fast {
        let getter = Self::cached_function(self.probe(self.quick().b.into())?.1)
            .to_ref::<Function>()
            .ok_or(Leave::Step)?;
        Self::check_room(thread, self.frame, &getter, 1)?;
        self.frame.ip.set(self.ip);
        self.enter(
            thread,
            getter,
            [self.fetch(self.quick().b)],
            0,
            0,
            Return::Store,
        )
    }

    #[inline(always)]
    pub(super) fn load_free(&mut self) -> Fast {
        let cell = self
            .frame
            .function
            .closure
            .exact::<Tuple>()
            .and_then(|cells| cells.get(self.quick().b as usize)?.exact::<CellObject>());
        self.finish(
            cell.and_then(|cell| cell.0.get().filled())
                .ok_or(Leave::Step)?,
        )
    }

    #[inline(always)]
    pub(super) fn load_cell(&mut self) -> Fast {
        self.finish(
            self.register(self.quick().b)
                .peek()
                .exact::<CellObject>()
                .and_then(|cell| cell.0.get().filled())
                .ok_or(Leave::Step)?,
        )
    }

    #[inline(always)]
    pub(super) fn store_global(&mut self) -> Fast {
        self.cached_slot(0).set(self.fetch(self.quick().b));
        self.next();
        Self::poll()
    }

    /// The object, and the cache's word for its shape.
    #[inline(always)]
    pub(super) fn probe(&self, object: Operand) -> Result<(View, u64), Leave> {
        let (object, quick) = (self.peek(object), self.quick());
        if object
            .header()
            .is_some_and(|header| header.shape.get() == quick.shape.get())
        {
            return Ok((object, quick.words[0].get()));
        }
        std::hint::cold_path();
        quick
            .recall(object.shape_id())
            .map_or_else(|| rarely(Leave::Miss), |word| Ok((object, word)))
    }

    #[inline(always)]
    pub(super) fn cached_function(word: u64) -> Value {
        // SAFETY: a class keeps the function until the invalidation that resets the cache.
        unsafe {
            std::hint::assert_unchecked(word & crate::heap::word::POINTER_MASK == 0);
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
        self.finish_attribute(
            operands,
            Self::slot_at(self.probe(operands[1])?.1 as usize).get(),
        )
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
        self.finish_in(
            Operand {
                kind: Kind::Dead,
                ..dst
            },
            method,
        )
    }

    #[inline(always)]
    pub(super) fn load_super(&mut self) -> Fast {
        let quick = self.quick();
        let (callee, class, object) = (
            self.register(quick.b),
            self.register(quick.b + 8),
            self.register(quick.b + 16),
        );
        let method = quick
            .recall(object.peek().shape_id())
            .filter(|_| callee.bits() ^ class.bits() == quick.words[1].get())
            .ok_or(Leave::Miss)?;
        class.set(object.take());
        self.finish(Self::cached_function(method))
    }

    #[inline(always)]
    pub(super) fn store_field(&mut self, [value, owner, _]: Operands) -> Fast {
        let (object, word) = self.probe(owner)?;
        or_step(object.header())?.shape.set((word >> 32) as u32);
        Self::slot_at(object.bits() as usize + word as u32 as usize).set(self.fetch(value));
        self.consume(owner);
        self.next();
        Self::poll()
    }
}
