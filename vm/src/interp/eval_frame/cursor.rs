//! Operands, results and jumps.

use super::operand::{Kind, Operand};
use super::{Cursor, Fast, Leave, rarely};
use crate::heap::View;
use crate::interp::{Quick, plan};
use crate::prelude::*;
use crate::runtime::poll;

impl Cursor {
    #[inline(always)]
    pub(super) fn current(thread: &Thread) -> Self {
        let frame = thread.frame.expect("a frame is running");
        Self {
            frame,
            ip: frame.ip.get(),
        }
    }

    #[inline(always)]
    pub(super) fn quick(&self) -> &'static Quick {
        // SAFETY: `ip` is in the running frame's instructions, which end with a jump or a return.
        unsafe { &*self.ip }
    }

    /// `address` is that of a register, a constant, an attribute word or a watched entry.
    #[inline(always)]
    pub(super) fn slot_at(address: usize) -> &'static Slot {
        // SAFETY: `Quick::decode` and `Quick::fill_cache` compute only such addresses, and an
        // invalidation resets the caches before any of them goes stale.
        unsafe { &*(address as *const Slot) }
    }

    #[inline(always)]
    pub(super) fn register(&self, offset: u32) -> &'static Slot {
        Self::slot_at(self.frame.address() + offset as usize)
    }

    #[inline(always)]
    pub(super) fn cached_slot(&self, entry: usize) -> &'static Slot {
        Self::slot_at(self.quick().words[entry].get() as usize)
    }

    #[inline(always)]
    pub(super) fn cached_value(&self, entry: usize) -> View {
        Self::slot_at(self.quick().words[entry].as_ptr() as usize).peek()
    }

    #[inline(always)]
    pub(super) fn slot(&self, operand: Operand) -> &'static Slot {
        Self::slot_at(
            if operand.is_constant() {
                self.ip as usize
            } else {
                self.frame.address()
            } + operand.offset(),
        )
    }

    #[inline(always)]
    pub(super) fn peek(&self, operand: impl Into<Operand>) -> View {
        self.slot(operand.into()).peek()
    }

    #[inline(always)]
    pub(super) fn fetch(&self, operand: impl Into<Operand>) -> Value {
        let operand = operand.into();
        if operand.is_taken() {
            self.slot(Operand {
                kind: Kind::Taken,
                ..operand
            })
            .take()
        } else {
            self.slot(operand).get()
        }
    }

    /// A dead temporary may go on holding anything but a pointer, so numbers need no such care.
    #[inline(always)]
    pub(super) fn consume(&self, operand: impl Into<Operand>) {
        let operand = operand.into();
        if operand.is_taken() {
            self.slot(Operand {
                kind: Kind::Taken,
                ..operand
            })
            .set(Value::EMPTY);
        }
    }

    /// Runs a handler in a function of its own, which takes and gives the cursor in registers.
    #[inline(always)]
    pub(super) fn aside(
        &mut self,
        thread: &mut Thread,
        handler: impl Fn(&mut Self, &mut Thread) -> Fast,
    ) -> Fast {
        #[inline(never)]
        fn apart(
            mut at: Cursor,
            thread: &mut Thread,
            handler: impl Fn(&mut Cursor, &mut Thread) -> Fast,
        ) -> Result<Cursor, Leave> {
            handler(&mut at, thread)
                .map(|()| at)
                .inspect_err(|&reason| at.save_unless_ended(reason))
        }
        match apart(*self, thread, handler) {
            Ok(moved) => {
                *self = moved;
                Ok(())
            }
            Err(Leave::Exit) => Err(Leave::Exit),
            Err(reason) => {
                *self = Self::current(thread);
                rarely(reason)
            }
        }
    }

    #[inline(always)]
    pub(super) fn save_unless_ended(self, reason: Leave) {
        if reason != Leave::Exit {
            self.frame.ip.set(self.ip);
        }
    }

    #[inline(always)]
    pub(super) fn repeat(&mut self) -> Fast {
        self.jump(self.quick().a);
        self.warm()
    }

    #[inline(always)]
    pub(super) fn next(&mut self) {
        self.ip = self.ip.wrapping_add(1);
    }

    #[inline(always)]
    pub(super) fn jump(&mut self, distance: u32) {
        self.ip = self.ip.wrapping_byte_offset(distance as i32 as isize);
    }

    #[inline(always)]
    pub(super) fn branch(&mut self, taken: bool) -> Fast {
        if taken {
            self.jump(self.quick().a)
        } else {
            self.next()
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, result: Value) -> Fast {
        self.finish_in(self.quick().a.into(), result)
    }

    #[inline(always)]
    pub(super) fn finish_in(&mut self, dst: Operand, result: Value) -> Fast {
        match dst.kind {
            Kind::Dead => self.register(dst.bits).fill(result),
            _ => self.register(dst.bits).set(result),
        }
        self.next();
        Ok(())
    }

    /// For an instruction that releases nothing but what its destination held.
    #[inline(always)]
    pub(super) fn overwrite(&mut self, dst: Operand, value: Value) -> Fast {
        if dst.kind == Kind::Dead {
            return self.finish_in(dst, value);
        }
        let has_destroyed = self.register(dst.bits).set_noting_death(value);
        self.next();
        if has_destroyed { Self::poll() } else { Ok(()) }
    }

    /// For the instructions that commonly drop the last reference to something.
    #[inline(always)]
    pub(super) fn finish_releasing(&mut self, result: Value) -> Fast {
        self.finish(result).and_then(|()| Self::poll())
    }

    #[inline(always)]
    pub(super) fn poll() -> Fast {
        if poll::is_pending() {
            rarely(Leave::Poll)
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    pub(super) fn warm(&self) -> Fast {
        Self::poll()?;
        let quick = self.quick();
        if quick.entry.get() != 0 || quick.heat.get() == 0 {
            return rarely(Leave::Hot);
        }
        quick.heat.update(|heat| heat - 1);
        Ok(())
    }

    /// Runs an operation that may run Python code.
    #[inline(always)]
    pub(super) fn calling<R>(
        self,
        operation: impl FnOnce(&mut Thread, &Value) -> PyResult<R>,
        thread: &mut Thread,
        operand: Value,
    ) -> Result<R, Leave> {
        self.frame.ip.set(self.ip);
        operation(thread, &operand).map_err(Leave::raise)
    }

    /// Consumes the `c` temporaries from `b` on.
    #[inline(always)]
    pub(super) fn take_window(self) -> impl ExactSizeIterator<Item = Value> {
        let first = self.quick().b;
        (0..self.quick().c).map(move |index| self.register(first + 8 * index).take())
    }

    /// The Python function that is this special method of an operand, if it can be entered with `count` arguments.
    #[inline(always)]
    pub(super) fn special(
        self,
        thread: &Thread,
        name: Name,
        count: u32,
    ) -> Result<Ref<Function>, Leave> {
        let method = plan::special(thread, &self.peek(self.quick().b), name).ok_or(Leave::Step)?;
        Self::check_room(thread, self.frame, &method, count)?;
        self.frame.ip.set(self.ip);
        Ok(method)
    }

    /// An operation that may run Python code, on two operands.
    #[inline(always)]
    pub(super) fn call_out(
        &mut self,
        thread: &mut Thread,
        operation: impl FnOnce(&mut Thread, &Value, &Value) -> PyResult,
    ) -> Fast {
        self.frame.ip.set(self.ip);
        let result = operation(
            thread,
            &self.fetch(self.quick().b),
            &self.fetch(self.quick().c),
        );
        self.finish(result.map_err(Leave::raise)?)
    }
}
