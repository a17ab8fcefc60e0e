//! Calls and returns.

use minipy_compiler::bytecode::Instr;

use super::operand::{Kind, Operands};
use super::{Cursor, Fast, Leave, or_step, rarely};
use crate::interp::bind::has_room;
use crate::interp::calls::{self, may_fold};
use crate::interp::{Frame, Return};
use crate::prelude::*;

impl Cursor {
    /// The offset of the first argument, which may be a receiver, and their number.
    #[inline(always)]
    fn arguments(&self, is_method: bool) -> (u32, u32) {
        let (first, count) = (self.quick().b + 8, self.quick().c);
        if is_method && self.register(first).peek().is_empty() {
            (first + 8, count - 1)
        } else {
            (first, count)
        }
    }

    #[inline(always)]
    fn window(&self, first: u32, count: u32) -> &'static [Value] {
        // SAFETY: that many temporaries hold the arguments, and nothing changes them during a call.
        unsafe {
            std::slice::from_raw_parts(
                std::ptr::from_ref(self.register(first)).cast(),
                count as usize,
            )
        }
    }

    #[inline(always)]
    pub(super) fn call(&mut self, thread: &mut Thread, is_method: bool, may_go_on: bool) -> Fast {
        let (callee, (first, count)) = (self.register(self.quick().b), self.arguments(is_method));
        let (view, args) = (callee.peek(), self.window(first, count));
        self.frame.ip.set(self.ip);
        if let Some(function) = view.exact::<Function>()
            && has_room(thread, self.frame, function, count as usize)
        {
            callee.fill(Value::EMPTY);
            // SAFETY: the temporary has given up its count.
            let function = unsafe { function.assume_owned() };
            self.enter(thread, function, [], first, count, Return::Store)?;
            // A function starts with a `Resume`, which is cheaper to run here than to dispatch.
            return if may_go_on {
                self.warm().map(|()| self.next())
            } else {
                Ok(())
            };
        }
        match view.exact::<Native>().filter(|_| !may_fold(args)) {
            Some(native) => {
                self.finish_call(first, count, (native.def.call)(thread, Args::new(args)))
            }
            None => self.aside(thread, Self::call_other),
        }
    }

    #[inline(always)]
    fn finish_call(&mut self, first: u32, count: u32, result: PyResult) -> Fast {
        (0..count).for_each(|index| self.register(first + 8 * index).set(Value::EMPTY));
        self.register(self.quick().b).set(Value::EMPTY);
        match result {
            Ok(result) => self.finish_releasing(result),
            Err(error) => rarely(Leave::raise(error)),
        }
    }

    #[inline(always)]
    fn call_other(&mut self, thread: &mut Thread) -> Fast {
        let (callee, (first, count)) = (
            self.register(self.quick().b).peek(),
            self.arguments(self.quick().op.get() == super::Op::CallMethod),
        );
        let args = self.window(first, count);
        match callee.downcast::<Function>() {
            Some(function) if function.unit.generator_arity == Some(count as u16) => {
                self.finish_call(first, count, Ok(Generator::start(thread, function, args)))
            }
            None if protocol::runs_natively(&callee) && !may_fold(args) => {
                self.finish_call(first, count, protocol::call(thread, &callee, args))
            }
            None if callee.downcast::<Class>().is_some()
                && self.quick().may_specialize()
                && !may_fold(args) =>
            {
                Err(Leave::Miss)
            }
            _ => self.call_generally(thread),
        }
    }

    #[inline]
    pub(super) fn call_generally(&mut self, thread: &mut Thread) -> Fast {
        self.frame.ip.set(self.ip);
        calls::call(thread, self.frame).map_err(Leave::raise)?;
        *self = Self::current(thread);
        Self::poll()
    }

    #[inline(always)]
    pub(super) fn construct(&mut self, thread: &mut Thread) -> Fast {
        let (quick, callee, init) = (
            self.quick(),
            self.register(self.quick().b),
            self.cached_value(1),
        );
        let class = callee.peek();
        self.frame.ip.set(self.ip);
        let Some((class, init)) = class
            .downcast::<Class>()
            .filter(|_| class.is(&self.cached_value(0)))
            .zip(init.downcast())
        else {
            return self.call_other(thread);
        };
        Self::check_room(thread, self.frame, init, quick.c + 1)?;
        let instance: Value = Ref::of_class(class, Object).into();
        callee.set(instance.clone());
        self.enter(
            thread,
            init.to_ref(),
            [instance],
            quick.b + 8,
            quick.c,
            Return::Init,
        )
    }

    #[inline(always)]
    pub(super) fn make_function(&mut self, _: &mut Thread) -> Fast {
        let &Instr::MakeFunction {
            code, base, parts, ..
        } = self.quick().instr()
        else {
            return Err(Leave::Step);
        };
        self.finish(calls::make_function(self.frame, code, base, parts))
    }

    #[inline(always)]
    pub(super) fn check_room(
        thread: &Thread,
        caller: Frame,
        function: &Obj<Function>,
        count: u32,
    ) -> Fast {
        if has_room(thread, caller, function, count as usize) {
            Ok(())
        } else {
            Err(Leave::Step)
        }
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
        let (ip, at) = (function.unit.entrance.get().ip, *self);
        let rest = (0..count).map(|index| at.register(first + 8 * index).take());
        // SAFETY: `check_room` found room for the frame, whose parameters are these arguments.
        let frame = unsafe { Frame::push(thread, self.frame, function, leading, rest, returns) };
        *self = Self { frame, ip };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn return_value(
        &mut self,
        thread: &mut Thread,
        [_, result, locals]: Operands,
    ) -> Fast {
        let is_usual =
            self.frame.returns.get() == Return::Store && self.frame.object.peek().is_empty();
        let Some(caller) = self.frame.caller().filter(|_| is_usual) else {
            return self.aside(thread, Self::return_otherwise);
        };
        let result = if result.kind == Kind::Kept {
            self.slot(result).take()
        } else {
            self.fetch(result)
        };
        // No temporary is live at a return, so only the locals need releasing.
        self.frame.pop(thread, locals.bits as usize);
        thread.frame = Some(caller);
        *self = Self {
            frame: caller,
            ip: caller.ip.get(),
        };
        self.finish_releasing(result)
    }

    #[inline(always)]
    fn return_otherwise(&mut self, thread: &mut Thread) -> Fast {
        let (quick, returns) = (self.quick(), self.frame.returns.get());
        let is_simple = match returns {
            Return::Entry | Return::Discard => true,
            Return::Init => self.peek(quick.b).is_none(),
            Return::Operator => !self.peek(quick.b).is(&Value::NOT_IMPLEMENTED),
            _ => false,
        };
        or_step((is_simple && self.frame.object.peek().is_empty()).then_some(()))?;
        let (result, caller) = (self.fetch(quick.b), self.frame.caller());
        self.frame.namespace.take();
        self.frame.pop(thread, quick.c as usize);
        thread.frame = caller;
        let Some(caller) = caller.filter(|_| returns != Return::Entry) else {
            return Err(Leave::exit(thread, result));
        };
        *self = Self {
            frame: caller,
            ip: caller.ip.get(),
        };
        match returns {
            Return::Init => self.finish_releasing(self.register(self.quick().b).take()),
            Return::Discard => self.branch(false),
            _ => {
                self.consume(self.quick().b);
                self.consume(self.quick().c);
                self.finish_releasing(result)
            }
        }
    }
}
