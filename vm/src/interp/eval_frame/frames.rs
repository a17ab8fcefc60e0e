//! Calls and returns.

use minipy_compiler::bytecode::Instr;

use super::operand::{Kind, Operands};
use super::{Cursor, Fast, Leave, Op, rarely};
use crate::NativeId;
use crate::interp::calls::{self, may_fold};
use crate::interp::quick::OF_METHOD;
use crate::interp::{Frame, Quick, Return, plan};
use crate::prelude::*;
use crate::runtime::shapes;

impl Cursor {
    /// The offset of the first argument, which may be a receiver, and their number.
    #[inline(always)]
    fn arguments(&self, is_method: bool) -> (u32, u32) {
        let first = self.quick().b + 8;
        let count = self.quick().c;
        if is_method && self.register(first).is_empty() {
            (first + 8, count - 1)
        } else {
            (first, count)
        }
    }

    #[inline(always)]
    pub(super) fn window(&self, first: u32, count: u32) -> &'static [Value] {
        let start = std::ptr::from_ref(self.register(first)).cast();
        // SAFETY: that many temporaries hold the arguments, and nothing changes them during a call.
        unsafe { std::slice::from_raw_parts(start, count as usize) }
    }

    #[inline(always)]
    pub(super) fn call(&mut self, thread: &mut Thread, is_method: bool, may_go_on: bool) -> Fast {
        let register = self.register(self.quick().b);
        let callee = Self::view(register);
        let (first, count) = self.arguments(is_method);
        self.frame.ip.set(self.ip);
        if let Some(function) = callee.exact::<Function>()
            && self.frame.can_push(thread, function, count as usize)
        {
            register.fill(Value::EMPTY);
            // SAFETY: the temporary has given up its count.
            let function = unsafe { function.assume_owned() };
            self.enter(thread, function, [], first, count, Return::Store)?;
            // A function starts with a `Resume`, which is cheaper to run here than to dispatch.
            if may_go_on {
                self.warm()?;
                self.next();
            }
            return Ok(());
        }
        let args = self.window(first, count);
        match callee.exact::<Native>() {
            Some(native)
                if !(native.def.id.is_some_and(NativeId::takes_generators) && may_fold(args)) =>
            {
                self.finish_call(first, count, (native.def.call)(thread, Args::new(args)))
            }
            _ => self.aside(thread, Self::call_other),
        }
    }

    #[inline(always)]
    fn clear_call(&self, first: u32, count: u32) {
        for index in 0..count {
            self.register(first + 8 * index).clear();
        }
        self.register(self.quick().b).clear();
    }

    #[inline(always)]
    fn finish_call(&mut self, first: u32, count: u32, result: PyResult) -> Fast {
        self.clear_call(first, count);
        match result {
            Ok(result) => self.finish_releasing(result),
            Err(error) => rarely(Leave::raise(error)),
        }
    }

    #[inline(always)]
    fn call_other(&mut self, thread: &mut Thread) -> Fast {
        let callee = self.peek_register(self.quick().b);
        let (first, count) = self.arguments(self.quick().op.get() == Op::CallMethod);
        let args = self.window(first, count);
        match callee.downcast::<Function>() {
            Some(function) if function.unit.generator_arity == Some(count as u16) => {
                self.finish_call(first, count, Ok(Generator::start(thread, function, args)))
            }
            Some(function) => self.call_with_defaults(thread, function, first, count),
            None if let Some(method) = callee.exact::<Method>()
                && let Some(function) = method.function.exact::<Function>()
                && self.frame.can_push(thread, function, count as usize + 1) =>
            {
                let function = function.to_ref();
                let receiver = method.receiver.clone();
                self.register(self.quick().b).clear();
                self.enter(thread, function, [receiver], first, count, Return::Store)
            }
            None if let [only] = args
                && callee.is(&Class::class().view()) =>
            {
                self.finish_call(first, count, Ok(only.class().into()))
            }
            None if may_fold(args) => self.call_generally(thread),
            None if shapes::is_bound_native(callee.shape_id())
                && let Some(method) = callee.downcast::<Method>() =>
            {
                let call = |args: Args| protocol::call_with(thread, &method.function, args);
                let result = Args::new(args).with_first(&method.receiver, call);
                self.finish_call(first, count, result)
            }
            None if callee
                .exact::<Class>()
                .is_some_and(|class| class.is_built_in)
                || protocol::is_native_object(&callee) =>
            {
                self.finish_call(first, count, protocol::call(thread, &callee, args))
            }
            None if let Some((class, init)) = plan::constructor(thread, &callee)
                && self.frame.can_push(thread, &init, count as usize + 1) =>
            {
                let instance = Value::from(Ref::of_class(class, Object));
                self.register(self.quick().b).set(instance.clone());
                self.enter(thread, init, [instance], first, count, Return::Init)
            }
            _ => self.call_generally(thread),
        }
    }

    #[inline(always)]
    fn call_with_defaults(
        &mut self,
        thread: &mut Thread,
        function: &Obj<Function>,
        first: u32,
        count: u32,
    ) -> Fast {
        let arity = function.unit.essentials.positional;
        if let Some(defaults) = function.defaults.to_ref::<Tuple>()
            && let Some(missing) = usize::from(arity).checked_sub(count as usize)
            && let Some(unused) = defaults.len().checked_sub(missing)
            && self.frame.can_push(thread, function, arity.into())
        {
            let function = function.to_ref();
            self.register(self.quick().b).clear();
            self.enter(thread, function, [], first, count, Return::Store)?;
            for (reg, default) in (count as u16..arity).zip(&defaults.items()[unused..]) {
                let offset = Frame::register_offset(reg) as u32;
                self.register(offset).fill(default.clone());
            }
            return Ok(());
        }
        self.call_binding(thread, function, first, count)
    }

    #[inline(always)]
    pub(super) fn call_named(&mut self, thread: &mut Thread) -> Fast {
        let callee = self.peek_register(self.quick().b);
        let Some(function) = callee.exact::<Function>() else {
            return self.call_generally(thread);
        };
        let (first, count) = self.arguments(self.quick().flags.get() == OF_METHOD);
        self.frame.ip.set(self.ip);
        self.call_binding(thread, function, first, count)
    }

    /// For arguments that are not just the function's parameters in order.
    #[inline(always)]
    fn call_binding(
        &mut self,
        thread: &mut Thread,
        function: &Obj<Function>,
        first: u32,
        count: u32,
    ) -> Fast {
        let args = Args {
            values: self.window(first, count),
            names: self.quick().keyword_names(),
        };
        let places = args
            .names
            .map(|names| self.quick().keyword_places(names, &function.unit));
        let started = calls::start_binding(
            thread,
            function,
            args,
            places.unwrap_or_default(),
            Return::Store,
        );
        if let Some(result) = started.transpose() {
            return self.finish_call(first, count, result);
        }
        self.clear_call(first, count);
        *self = Self::current(thread);
        Ok(())
    }

    #[inline]
    fn call_generally(&mut self, thread: &mut Thread) -> Fast {
        self.frame.ip.set(self.ip);
        calls::call(thread, self.frame).map_err(Leave::raise)?;
        *self = Self::current(thread);
        Self::poll()
    }

    #[inline(always)]
    pub(super) fn call_star(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let [dst, base] = [quick.a, quick.b].map(Frame::register_at_offset);
        self.frame.ip.set(self.ip);
        calls::call_star(thread, self.frame, dst, base, quick.c != 0).map_err(Leave::raise)?;
        *self = Self::current(thread);
        Self::poll()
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
    pub(super) fn check_room(self, thread: &Thread, function: &Function, count: u32) -> Fast {
        if self.frame.can_push(thread, function, count as usize) {
            Ok(())
        } else {
            Err(Leave::Step)
        }
    }

    /// As [`Self::enter`], with no arguments in temporaries.
    #[inline(always)]
    pub(super) fn enter_with<const N: usize>(
        &mut self,
        thread: &mut Thread,
        function: Ref<Function>,
        args: [Value; N],
        returns: Return,
    ) -> Fast {
        self.enter(thread, function, args, 0, 0, returns)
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
        let ip = function.unit.entrance.get().ip;
        Quick::prefetch_after(ip);
        let at = *self;
        let rest = (0..count).map(|index| at.register(first + 8 * index).take());
        // SAFETY: `check_room` found room for the frame, whose parameters are these arguments.
        let frame = unsafe { self.frame.push(thread, function, leading, rest, returns) };
        *self = Self { frame, ip };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn return_value(
        &mut self,
        thread: &mut Thread,
        [_, result, locals]: Operands,
    ) -> Fast {
        let is_usual = self.frame.returns.get() == Return::Store && self.frame.object.is_empty();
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
        self.return_to(thread, caller);
        self.finish_releasing(result)
    }

    #[inline(always)]
    fn return_otherwise(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let returns = self.frame.returns.get();
        let is_simple = match returns {
            Return::Entry | Return::Store | Return::Discard => true,
            Return::Init => self.peek(quick.b).is_none(),
            _ if returns.turn().is_some() => !self.peek(quick.b).is_not_implemented(),
            Return::Comparison => self.peek(quick.b).as_bool().is_some(),
            _ => false,
        };
        if !is_simple {
            return rarely(Leave::Step);
        }
        let result = self.fetch(quick.b);
        if !self.frame.object.is_empty() {
            self.frame.ip.set(self.ip);
            FrameObject::outlive(self.frame);
        }
        let caller = self.frame.caller();
        self.frame.namespace.clear();
        self.frame.pop(thread, quick.c as usize);
        thread.frame = caller;
        let Some(caller) = caller.filter(|_| returns != Return::Entry) else {
            return Err(Leave::exit(thread, result));
        };
        self.return_to(thread, caller);
        match returns {
            Return::Init => self.finish_releasing(self.register(self.quick().b).take()),
            Return::Discard => {
                drop(result);
                self.proceed_releasing()
            }
            Return::Store => self.finish_releasing(result),
            _ => {
                self.consume(self.quick().b);
                self.consume(self.quick().c);
                match *self.quick().instr() {
                    Instr::JumpIfCompare { when, .. } => self.branch(result.is(&when.into())),
                    _ => self.finish_releasing(result),
                }
            }
        }
    }
}
