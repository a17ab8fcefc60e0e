//! Resuming, suspending and ending generators and coroutines.

use super::{Cursor, Fast, Leave, or_step, rarely};
use crate::interp::{Frame, Return, State, fold};
use crate::prelude::*;
use crate::runtime::shapes;

impl Cursor {
    #[inline(always)]
    pub(super) fn await_coroutine(&mut self) -> Fast {
        let awaited = self.peek(self.quick().b);
        let is_new = or_step(awaited.downcast::<Generator>())?.state() == State::Created;
        if awaited.shape_id() != shapes::COROUTINE || !is_new {
            return Err(Leave::Step);
        }
        self.finish(self.fetch(self.quick().b))
    }

    #[inline(always)]
    pub(super) fn delegate(&mut self, thread: &mut Thread) -> Fast {
        let inner = self.peek_register(self.quick().b);
        let inner = inner.downcast::<Generator>().ok_or(Leave::Step)?;
        let is_ready = inner.state() == State::Created && thread.sent.is_none();
        self.resume(thread, is_ready.then(|| inner.frame()), Return::Delegate)
    }

    #[inline(always)]
    pub(super) fn resume(
        &mut self,
        thread: &mut Thread,
        generator: Option<Frame>,
        returns: Return,
    ) -> Fast {
        self.frame.ip.set(self.ip);
        let linked = or_step(generator)?.link(thread, returns);
        linked.map_err(Leave::raise)?;
        *self = Self::current(thread);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish_generator(&mut self, thread: &mut Thread) -> Fast {
        let returns = self.frame.returns.get();
        let is_simple = matches!(returns, Return::Delegate | Return::Iterate | Return::Fold);
        if !is_simple || !self.frame.object.is_empty() {
            return rarely(Leave::Step);
        }
        let caller = or_step(self.frame.caller())?;
        let result = self.fetch(self.quick().b);
        let held = self.frame.namespace.take();
        for local in 0..self.quick().c {
            self.register(Frame::register_offset(local as u16) as u32)
                .clear();
        }
        self.frame.state.set(State::Finished);
        self.return_to(thread, caller);

        if returns == Return::Fold {
            let fold = held.downcast().expect("the frame had one");
            fold::ended(thread, caller, fold).map_err(Leave::raise)?;
            self.ip = caller.ip.get();
            return Self::poll();
        }
        self.register(self.quick().b).clear();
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
            return self.proceed();
        }
        let item = self.fetch(self.quick().b);
        self.frame.ip.set(self.ip.wrapping_add(1));
        self.frame.suspend(thread);
        if returns == Return::Entry {
            return Err(Leave::exit(thread, item));
        }
        *self = Self::current(thread);
        if returns == Return::Send {
            for index in 0..=self.quick().c {
                self.register(self.quick().b + 8 * index).clear();
            }
            return self.finish_releasing(item);
        }
        self.finish(item)
    }
}
