//! Operands, results and jumps.

use super::operand::{Kind, Operand};
use super::{Cursor, Fast, Leave, rarely};
use crate::heap::View;
use crate::interp::{Frame, Quick};
use crate::prelude::*;
use crate::runtime::poll;

impl Cursor {
    #[inline(always)]
    pub(super) fn current(thread: &Thread) -> Self {
        let frame = thread.running_frame();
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
        // SAFETY: the decoder and the caches compute only such addresses, and a cache is revoked
        // before one of its own goes stale.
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

    /// Reads without taking a count. A handler uses the view only while the slot still holds the value.
    #[inline(always)]
    pub(super) fn view(slot: &'static Slot) -> View<'static> {
        // SAFETY: every handler keeps to that, and takes a count before it runs Python code.
        unsafe { slot.peek() }
    }

    #[inline(always)]
    pub(super) fn slot(&self, operand: Operand) -> &'static Slot {
        let base = if operand.is_constant() {
            self.ip as usize
        } else {
            self.frame.address()
        };
        Self::slot_at(base + operand.offset())
    }

    #[inline(always)]
    pub(super) fn peek(&self, operand: impl Into<Operand>) -> View<'static> {
        Self::view(self.slot(operand.into()))
    }

    /// For an operand that is known to be a register's offset, with no tag.
    #[inline(always)]
    pub(super) fn peek_register(&self, offset: u32) -> View<'static> {
        Self::view(self.register(offset))
    }

    #[inline(always)]
    pub(super) fn fetch(&self, operand: impl Into<Operand>) -> Value {
        let operand = operand.into();
        if operand.is_taken() {
            self.slot(operand.as_taken()).take()
        } else {
            self.slot(operand).get()
        }
    }

    /// A dead temporary may go on holding anything but a pointer, so numbers need no such care.
    #[inline(always)]
    pub(super) fn consume(&self, operand: impl Into<Operand>) {
        let operand = operand.into();
        if operand.is_taken() {
            self.slot(operand.as_taken()).clear();
        }
    }

    /// As [`Self::consume`], and tells whether that destroyed an object.
    #[inline(always)]
    pub(super) fn consume_noting_death(&self, operand: Operand) -> bool {
        operand.is_taken() && self.slot(operand.as_taken()).set_noting_death(Value::EMPTY)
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
            if let Err(reason) = handler(&mut at, thread) {
                at.save_unless_ended(reason);
                return Err(reason);
            }
            if poll::has_finalizers_to_run() {
                at.save_unless_ended(Leave::Poll);
                return rarely(Leave::Poll);
            }
            Ok(at)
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
    pub(super) fn proceed(&mut self) -> Fast {
        self.next();
        Ok(())
    }

    /// For the instructions that may drop the last reference to something, and have no result.
    #[inline(always)]
    pub(super) fn proceed_releasing(&mut self) -> Fast {
        self.next();
        Self::poll()
    }

    /// Goes on in this frame, from where it was.
    #[inline(always)]
    pub(super) fn return_to(&mut self, thread: &mut Thread, frame: Frame) {
        thread.frame = Some(frame);
        self.frame = frame;
        self.ip = frame.ip.get();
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
        if dst.kind == Kind::Dead {
            self.register(dst.bits).fill(result);
            return self.proceed();
        }
        let has_destroyed = self.register(dst.bits).set_noting_death(result);
        self.next();
        Self::poll_if(has_destroyed)
    }

    /// As [`Self::finish_in`], for a result that was read from `source`.
    #[inline(always)]
    pub(super) fn finish_from(&mut self, dst: Operand, source: Operand, result: Value) -> Fast {
        let has_destroyed = self.consume_noting_death(source);
        self.finish_in(dst, result)?;
        Self::poll_if(has_destroyed)
    }

    /// For the instructions that commonly drop the last reference to something.
    #[inline(always)]
    pub(super) fn finish_releasing(&mut self, result: Value) -> Fast {
        self.register(self.quick().a).set(result);
        self.proceed_releasing()
    }

    /// A finalizer runs before the instruction after the one that ended its object.
    #[inline(always)]
    pub(super) fn poll_if(has_destroyed: bool) -> Fast {
        if has_destroyed { Self::poll() } else { Ok(()) }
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
        let method =
            protocol::python_method(thread, &self.peek(self.quick().b), name).ok_or(Leave::Step)?;
        self.check_room(thread, &method, count)?;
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
