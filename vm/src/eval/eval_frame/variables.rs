//! Cells, globals and attributes.

use super::{Cursor, Fast, Leave};
use crate::eval::Return;
use crate::object::View;
use crate::prelude::*;

impl Cursor {
    #[inline(always)]
    pub(super) fn check_bound(&mut self) -> Fast {
        if self.peek(self.quick().b).is_empty() { Err(Leave::Step) } else { self.branch(false) }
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
        let getter = Self::cached_function(self.probe()?.1).to_ref::<Function>().ok_or(Leave::Step)?;
        Self::check_room(thread, self.frame, &getter, 1)?;
        self.frame.ip.set(self.ip);
        self.enter(thread, getter, [self.fetch(self.quick().b)], 0, 0, Return::Store)
    }

    #[inline(always)]
    pub(super) fn load_free(&mut self) -> Fast {
        let cell = self
            .frame
            .function
            .closure
            .exact::<Tuple>()
            .and_then(|cells| cells.get(self.quick().b as usize)?.exact::<CellObject>());
        self.finish(cell.and_then(|cell| cell.0.get().filled()).ok_or(Leave::Step)?)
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
    pub(super) fn probe(&self) -> Result<(View, u64), Leave> {
        let object = self.peek(self.quick().b);
        let word = self.quick().recall(object.shape_id()).ok_or(Leave::Miss)?;
        Ok((object, word))
    }

    #[inline(always)]
    pub(super) fn cached_function(word: u64) -> Value {
        // SAFETY: a class keeps the function until the invalidation that resets the cache.
        Value::clone(&*unsafe { Value::view(word) })
    }

    /// `LoadMethod` of an attribute that is not a method leaves no receiver.
    #[inline(always)]
    pub(super) fn finish_attribute(&mut self, value: Value) -> Fast {
        let quick = self.quick();
        self.consume(quick.b);
        if quick.c != 0 {
            self.register(quick.a + 8).set(Value::EMPTY);
        }
        self.finish(value)
    }

    #[inline(always)]
    pub(super) fn load_field(&mut self) -> Fast {
        let (object, offset) = self.probe()?;
        let value = Self::slot_at((object.bits() + offset) as usize).get();
        self.finish_attribute(value.filled().ok_or(Leave::Step)?)
    }

    #[inline(always)]
    pub(super) fn load_shared(&mut self) -> Fast {
        self.finish_attribute(Self::slot_at(self.probe()?.1 as usize).get())
    }

    /// Checks that the object is the one module or class that the cache is for.
    #[inline(always)]
    pub(super) fn owner(&self) -> Fast {
        if self.peek(self.quick().b).is(&self.cached_value(1)) { Ok(()) } else { Err(Leave::Miss) }
    }

    #[inline(always)]
    pub(super) fn load_own(&mut self) -> Fast {
        self.owner()?;
        self.finish_attribute(self.cached_slot(0).get())
    }

    #[inline(always)]
    pub(super) fn load_static_method(&mut self) -> Fast {
        self.owner()?;
        self.finish_attribute(Value::clone(&self.cached_value(0)))
    }

    #[inline(always)]
    pub(super) fn load_class_method(&mut self) -> Fast {
        self.owner()?;
        self.finish_method(self.quick().words[0].get())
    }

    #[inline(always)]
    pub(super) fn load_method(&mut self) -> Fast {
        self.finish_method(self.probe()?.1)
    }

    #[inline(always)]
    pub(super) fn finish_method(&mut self, function: u64) -> Fast {
        let method = Self::cached_function(function);
        self.register(self.quick().a + 8).set(self.fetch(self.quick().b));
        self.finish(method)
    }

    #[inline(always)]
    pub(super) fn load_super(&mut self) -> Fast {
        let quick = self.quick();
        let (callee, class, object) = (self.register(quick.b), self.register(quick.b + 8), self.register(quick.b + 16));
        let method = quick
            .recall(object.peek().shape_id())
            .filter(|_| callee.bits() ^ class.bits() == quick.words[1].get())
            .ok_or(Leave::Miss)?;
        class.set(object.take());
        self.finish(Self::cached_function(method))
    }

    #[inline(always)]
    pub(super) fn store_field(&mut self) -> Fast {
        let (quick, (object, word)) = (self.quick(), self.probe()?);
        object.header().ok_or(Leave::Step)?.shape.set((word >> 32) as u32);
        Self::slot_at(object.bits() as usize + word as u32 as usize).set(self.fetch(quick.a));
        self.consume(quick.b);
        self.next();
        Self::poll()
    }
}
