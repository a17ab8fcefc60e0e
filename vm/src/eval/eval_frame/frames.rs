//! Entering and leaving frames.

use super::{Cursor, Fast, Leave};
use crate::eval::calls::may_fold;
use crate::eval::quick::Op;
use crate::eval::{Frame, Return, State};
use crate::object::shapes;
use crate::prelude::*;

impl Cursor {
    #[inline(always)]
    pub(super) fn await_coroutine(&mut self) -> Fast {
        let awaited = self.peek(self.quick().b);
        let is_new = awaited.downcast::<Generator>().is_some_and(|awaited| awaited.0.state.get() == State::Created);
        if awaited.shape_id() == shapes::COROUTINE && is_new {
            self.finish(self.fetch(self.quick().b))
        } else {
            Err(Leave::Step)
        }
    }

    #[inline(always)]
    pub(super) fn delegate(&mut self, thread: &mut Thread) -> Fast {
        let inner = self.register(self.quick().b).peek().downcast::<Generator>().map(|generator| generator.0);
        self.resume(
            thread,
            inner.filter(|inner| inner.state.get() == State::Created && thread.sent.peek().is_none()),
            Return::Delegate,
        )
    }

    #[inline(always)]
    pub(super) fn resume(&mut self, thread: &mut Thread, generator: Option<Frame>, returns: Return) -> Fast {
        self.frame.ip.set(self.ip);
        generator.ok_or(Leave::Step)?.link(thread, returns).map_err(Leave::Raise)?;
        *self = Self::current(thread);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish_delegate(&mut self, thread: &mut Thread) -> Fast {
        let caller = self
            .frame
            .caller()
            .filter(|_| self.frame.returns.get() == Return::Delegate && self.frame.object.peek().is_empty())
            .ok_or(Leave::Step)?;
        let result = self.fetch(self.quick().b);
        for local in 0..self.quick().c {
            self.register(Frame::register_offset(local as u16) as u32).set(Value::EMPTY);
        }
        self.frame.state.set(State::Finished);
        thread.frame = Some(caller);
        *self = Self { frame: caller, ip: caller.ip.get() };
        self.register(self.quick().b).set(Value::EMPTY);
        self.finish_releasing(result)
    }

    #[inline(always)]
    pub(super) fn yield_value(&mut self, thread: &mut Thread) -> Fast {
        if self.frame.absorb(thread, &self.peek(self.quick().b)) {
            self.consume(self.quick().b);
            self.next();
            return Ok(());
        }
        let returns = Some(self.frame.returns.get())
            .filter(|returns| matches!(returns, Return::Iterate | Return::Entry))
            .ok_or(Leave::Step)?;
        let item = self.fetch(self.quick().b);
        self.frame.ip.set(self.ip.wrapping_add(1));
        self.frame.state.set(State::Suspended);
        thread.frame = self.frame.caller();
        if returns == Return::Entry {
            return Err(Leave::Exit(item));
        }
        *self = Self::current(thread);
        self.finish(item)
    }

    #[inline(always)]
    pub(super) fn call(&mut self, thread: &mut Thread) -> Fast {
        let (quick, callee) = (self.quick(), self.register(self.quick().b));
        let (mut first, mut count) = (quick.b + 8, (quick.c >> 1) + (quick.c & 1));
        if quick.c & 1 != 0 && self.register(first).peek().is_empty() {
            (first, count) = (first + 8, count - 1);
        }
        self.frame.ip.set(self.ip);
        let (view, slots) = (callee.peek(), std::ptr::from_ref(self.register(first)));
        // SAFETY: that many temporaries hold the arguments, and nothing changes them during a call.
        let args = unsafe { std::slice::from_raw_parts(slots.cast::<Value>(), count as usize) };
        let function = if view.exact::<Native>().is_some() { None } else { view.downcast::<Function>() };
        let Some(function) = function.filter(|function| function.unit.generator_arity != Some(count as u16)) else {
            let result = match (function, view.exact::<Native>()) {
                (Some(function), _) => Ok(Generator::start(thread, function, args)),
                _ if may_fold(args) && self.start_fold(thread, &view, args, first)? => {
                    *self = Self::current(thread);
                    return Ok(());
                }
                (_, Some(native)) => (native.def.call)(thread, Args::new(args)),
                _ if ops::runs_natively(&view) => ops::call(thread, &view, args),
                _ => return Err(Leave::Miss),
            };
            for index in 0..count {
                self.register(first + 8 * index).set(Value::EMPTY);
            }
            callee.set(Value::EMPTY);
            return self.finish_releasing(result.map_err(Leave::Raise)?);
        };
        Self::check_room(thread, self.frame, function, count)?;
        let function = callee.take().into_ref().ok_or(Leave::Step)?;
        self.enter(thread, function, [], first, count, Return::Store)
    }

    #[inline(always)]
    pub(super) fn start_fold(
        self,
        thread: &mut Thread,
        callee: &Value,
        args: &[Value],
        offset: u32,
    ) -> Result<bool, Leave> {
        let first = (offset as usize - Frame::register_offset(0)) / 8;
        crate::eval::fold::start(thread, callee, Args::new(args), first as u16).map_err(Leave::Raise)
    }

    #[inline(always)]
    pub(super) fn construct(&mut self, thread: &mut Thread) -> Fast {
        let (quick, callee, init) = (self.quick(), self.register(self.quick().b), self.cached_value(1));
        let class = callee.peek();
        let Some((class, init)) =
            class.downcast::<Class>().filter(|_| class.is(&self.cached_value(0))).zip(init.downcast())
        else {
            return self.call(thread);
        };
        Self::check_room(thread, self.frame, init, (quick.c >> 1) + 1)?;
        let instance: Value = Ref::of_class(class, Object).into();
        callee.set(instance.clone());
        self.frame.ip.set(self.ip);
        self.enter(thread, init.to_ref(), [instance], quick.b + 8, quick.c >> 1, Return::Init)
    }

    #[inline(always)]
    pub(super) fn check_room(thread: &Thread, caller: Frame, function: &Obj<Function>, count: u32) -> Fast {
        let fits = function.unit.plain_arity == Some(count as u16)
            && thread.top + Frame::register_offset(function.unit.register_count()) <= thread.limit
            && (caller.depth.get() as usize) < thread.recursion_limit;
        if fits { Ok(()) } else { Err(Leave::Step) }
    }

    /// Moves the arguments into a new frame, after `check_room`.
    #[inline(always)]
    pub(super) fn enter<const N: usize>(
        &mut self,
        thread: &mut Thread,
        function: Ref<Function>,
        leading: [Value; N],
        first: u32,
        count: u32,
        returns: Return,
    ) -> Fast {
        let (ip, registers, address) =
            (function.unit.first_instruction(thread), function.unit.register_count(), thread.top);
        thread.top += Frame::register_offset(registers);
        let (parameters, skipped) = ((address + Frame::register_offset(0)) as *mut Value, N);
        // SAFETY: `check_room` found room for the frame, whose parameters are these arguments.
        let frame = unsafe {
            parameters.cast::<[Value; N]>().write(leading);
            for index in 0..count {
                parameters.add(skipped + index as usize).write_volatile(self.register(first + 8 * index).take());
            }
            Frame::write(address, function, ip, skipped + count as usize, registers.into())
        };
        frame.previous.set(thread.frame.replace(frame));
        frame.depth.set(self.frame.depth.get() + 1);
        frame.returns.set(returns);
        *self = Self { frame, ip };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn return_value(&mut self, thread: &mut Thread) -> Fast {
        let (quick, returns) = (self.quick(), self.frame.returns.get());
        let is_simple = match returns {
            Return::Store | Return::Entry | Return::Discard => true,
            Return::Init => self.peek(quick.b).is_none(),
            Return::Operator => !self.peek(quick.b).is(&Value::NOT_IMPLEMENTED),
            _ => false,
        };
        if !is_simple || !self.frame.object.peek().is_empty() {
            return Err(Leave::Step);
        }
        let (result, caller) = (self.fetch(quick.b), self.frame.caller());
        // No temporary is live at a return, so only the locals need releasing.
        self.frame.pop(thread, quick.c as usize);
        thread.frame = caller;
        let Some(caller) = caller.filter(|_| returns != Return::Entry) else { return Err(Leave::Exit(result)) };
        *self = Self { frame: caller, ip: caller.ip.get() };
        match returns {
            Return::Init => self.finish_releasing(self.init_result()),
            Return::Discard => self.branch(false),
            Return::Operator => {
                self.consume(self.quick().b);
                self.consume(self.quick().c);
                self.finish_releasing(result)
            }
            _ => self.finish_releasing(result),
        }
    }

    #[inline(always)]
    pub(super) fn init_result(&self) -> Value {
        match self.quick().op.get() {
            Op::Call | Op::Construct => self.register(self.quick().b).take(),
            _ => crate::eval::calls::take_instance(self.frame),
        }
    }
}
