//! Resuming, suspending and ending generators and coroutines.

use super::{Cursor, Fast, Leave, or_step};
use crate::interp::{Frame, Return, State, fold};
use crate::prelude::*;
use crate::runtime::shapes;

impl Cursor {
    #[inline(always)]
    pub(super) fn await_coroutine(&mut self) -> Fast {
        let awaited = self.peek(self.quick().b);
        let is_new = awaited
            .downcast::<Generator>()
            .is_some_and(|awaited| awaited.0.state.get() == State::Created);
        if awaited.shape_id() == shapes::COROUTINE && is_new {
            self.finish(self.fetch(self.quick().b))
        } else {
            Err(Leave::Step)
        }
    }

    #[inline(always)]
    pub(super) fn delegate(&mut self, thread: &mut Thread) -> Fast {
        let inner = self
            .register(self.quick().b)
            .peek()
            .downcast::<Generator>()
            .map(|generator| generator.0);
        self.resume(
            thread,
            inner.filter(|inner| {
                inner.state.get() == State::Created && thread.sent.peek().is_none()
            }),
            Return::Delegate,
        )
    }

    #[inline(always)]
    pub(super) fn resume(
        &mut self,
        thread: &mut Thread,
        generator: Option<Frame>,
        returns: Return,
    ) -> Fast {
        self.frame.ip.set(self.ip);
        or_step(generator)?
            .link(thread, returns)
            .map_err(Leave::raise)?;
        *self = Self::current(thread);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish_generator(&mut self, thread: &mut Thread) -> Fast {
        let returns = self.frame.returns.get();
        let is_simple = matches!(returns, Return::Delegate | Return::Iterate | Return::Fold);
        let caller = or_step(
            self.frame
                .caller()
                .filter(|_| is_simple && self.frame.object.peek().is_empty()),
        )?;
        let (result, held) = (self.fetch(self.quick().b), self.frame.namespace.take());
        for local in 0..self.quick().c {
            self.register(Frame::register_offset(local as u16) as u32)
                .set(Value::EMPTY);
        }
        self.frame.state.set(State::Finished);
        thread.frame = Some(caller);
        *self = Self {
            frame: caller,
            ip: caller.ip.get(),
        };
        if returns == Return::Fold {
            fold::ended(thread, caller, &held).map_err(Leave::raise)?;
            self.ip = caller.ip.get();
            return Self::poll();
        }
        self.register(self.quick().b).set(Value::EMPTY);
        if returns == Return::Iterate {
            self.jump(self.quick().c);
            return Self::poll();
        }
        self.finish_releasing(result)
    }

    #[inline(always)]
    pub(super) fn yield_value(&mut self, thread: &mut Thread) -> Fast {
        let returns = self.frame.returns.get();
        if !matches!(returns, Return::Iterate | Return::Entry | Return::Send) {
            if !self.frame.absorb(thread, &self.peek(self.quick().b)) {
                return Err(Leave::Step);
            }
            self.consume(self.quick().b);
            return self.branch(false);
        }
        let item = self.fetch(self.quick().b);
        self.frame.ip.set(self.ip.wrapping_add(1));
        self.frame.state.set(State::Suspended);
        thread.frame = self.frame.caller();
        if returns == Return::Entry {
            return Err(Leave::exit(thread, item));
        }
        *self = Self::current(thread);
        if returns == Return::Send {
            (0..=self.quick().c)
                .for_each(|index| self.register(self.quick().b + 8 * index).set(Value::EMPTY));
            return self.finish_releasing(item);
        }
        self.finish(item)
    }
}
