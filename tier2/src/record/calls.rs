//! Calls. A call of a Python function is followed into its frame, which stays virtual.

use minipy_compiler::bytecode::{Instr, Reg};
use minipy_vm::interp::{Fold, Return, plan};
use minipy_vm::prelude::*;

use super::arguments::Arguments;
use super::folds::FreshGenerator;
use super::helper::{exactly, helper};
use super::values::{MAX_ITEMS, Traced, vals};
use super::{Recorder, Then, position_after};
use crate::helpers::MAX_LEAF_ARGUMENTS;
use crate::ir::{Field, Val};

/// Whether calling the function only makes a generator or a coroutine.
fn suspends(function: &Function) -> bool {
    function.unit.code.flags.intersects(Unit::SUSPENDS)
}

impl Recorder<'_> {
    /// The callee of a `Call`, its arguments, and the temporary that the first of those is in.
    pub(super) fn operands_of_call(&mut self, instr: Instr) -> Option<(Traced, Arguments, Reg)> {
        let Instr::Call {
            base,
            argc,
            method,
            keywords,
            ..
        } = instr
        else {
            return None;
        };
        let count = u16::from(method) + argc;
        let callee = self.register(base);
        let mut args = Arguments {
            values: self.window(base + 1, count),
            names: keywords.map(|names| self.frame.unit().constant(names).clone()),
        };
        if method {
            // `LoadMethod` leaves the empty value where there is no receiver.
            let lacks_receiver = args.values[0].now.is_empty();
            self.guard_emptiness(args.values[0].val, lacks_receiver);
            if lacks_receiver {
                args.values.remove(0);
            }
        }

        let first = base + 1 + count - args.values.len() as Reg;
        Some((callee, args, first))
    }

    pub(super) fn call(&mut self, instr: Instr, base: Reg) -> Option<Then> {
        if let Some(then) = self.attempt(|this| this.inline_generator(instr)) {
            return Some(then);
        }
        let (callee, mut args, first) = self.operands_of_call(instr)?;
        if let Some(then) =
            self.attempt(|this| this.call_into_argument(instr, &callee, &args, first))
        {
            return Some(then);
        }

        let callee = self.unbind(callee, &mut args);
        if let Some(function) = callee.now.downcast::<Function>() {
            if !suspends(function) {
                return self.enter_function(instr, &callee, &args);
            }
            if let Some(generator) = self.start_generator(instr, &callee, &args) {
                return self.finish(instr, generator);
            }
        } else if let Some(new) = plan::allocator(self.thread, &callee.now)
            && !self.is_general
        {
            return self.enter_new(callee, &new, args);
        } else if let Some((class, init)) = plan::constructor(self.thread, &callee.now) {
            let instance = self.allocate_instance(self.unfinalized_shape(class)?)?;
            return self.enter_init(instr, base, &callee, instance, &init, args);
        } else if let Some((class, init)) = plan::exception_constructor(self.thread, &callee.now) {
            let positional = Some(args.positional()).filter(|it| it.len() <= MAX_ITEMS)?;
            let positional = self.tuple(&vals(positional));
            let instance = self.allocate_exception(class, positional)?;
            return self.enter_init(instr, base, &callee, instance, &init, args);
        }
        self.call_native_code(instr, &callee, &args)
    }

    /// `callee(*sequence, **dict)`, for one length and one set of names.
    pub(super) fn call_star(
        &mut self,
        instr: Instr,
        base: Reg,
        has_keywords: bool,
    ) -> Option<Then> {
        let callee = self.register(base);
        let sequence = self.register(base + 1);
        let mut args = self.spread_positional(&sequence)?;
        if has_keywords {
            let dict = self.register(base + 2);
            self.spread_keywords(&dict, &mut args)?;
        }

        let callee = self.unbind(callee, &mut args);
        match callee.now.downcast::<Function>() {
            Some(function) if suspends(function) => None,
            Some(_) => self.enter_function(instr, &callee, &args),
            None => self.call_native_code(instr, &callee, &args),
        }
    }

    /// The calls of natives in whose place tier 1 runs an argument's Python code. The arguments are
    /// in the temporaries from `first` on.
    fn call_into_argument(
        &mut self,
        instr: Instr,
        callee: &Traced,
        args: &Arguments,
        first: Reg,
    ) -> Option<Then> {
        self.may_specialize()?;
        if let Some((kind, index)) = args.with_values(|args| Fold::of_call(&callee.now, args)) {
            self.guard_identity(callee);
            return self.start_fold(kind, &args.values[index], first + index as Reg);
        }
        if args.names.is_some() {
            return None;
        }
        let values: Vec<_> = args.values.iter().map(|arg| arg.now.clone()).collect();
        if let Some(sent) = plan::resumption(&callee.now, &values) {
            self.guard_identity(callee);
            let sent = sent.map(|index| &args.values[index]);
            self.resume(&args.values[0], Return::Send, sent)?;
            return Some(Then::Switch);
        }
        plan::length_method(self.thread, &callee.now, &values)?;
        self.guard_identity(callee);
        self.inline_special(
            Some(instr),
            intern!("__len__"),
            &[&args.values[0]],
            Return::Length,
        )
    }

    /// Gives the function behind a bound method or a callable object, and puts its receiver
    /// among the arguments.
    fn unbind(&mut self, callee: Traced, args: &mut Arguments) -> Traced {
        if let Some(method) = plan::call_method(self.thread, &callee.now)
            && self.guard_shape(&callee).is_some()
        {
            args.values.insert(0, callee);
            return self.constant(method.into());
        }
        if let Some(bound) = callee.now.downcast::<Method>()
            && self.guard_shape(&callee).is_some()
        {
            let receiver = self.fixed_field(&callee, Field::METHOD_RECEIVER, &bound.receiver);
            args.values.insert(0, receiver);
            return self.fixed_field(&callee, Field::METHOD_FUNCTION, &bound.function);
        }
        callee
    }

    /// All the closures of one function pass.
    fn guard_code(&mut self, callee: &Traced) -> Option<Ref<Function>> {
        let function = callee.now.to_ref::<Function>()?;
        let may_vary = self.is_cautious || self.unpredictable.contains(&callee.now.bits());
        if may_vary && !self.is_constant(callee) {
            return None;
        }
        self.guard_shape(callee)?;
        let unit = self.fixed_field(callee, Field::FUNCTION_UNIT, function.unit.as_value());
        self.guard_identity(&unit);
        Some(function)
    }

    fn enter_function(&mut self, instr: Instr, callee: &Traced, args: &Arguments) -> Option<Then> {
        let function = self.guard_code(callee)?;
        let parameters = self.bind(callee.val, &function, args)?;
        self.check_room(&function)?;
        self.consume(instr);
        self.push_frame(callee.val, &function, &parameters, Return::Store)
    }

    /// Calls a class that has a `__new__` in Python.
    fn enter_new(
        &mut self,
        class: Traced,
        new: &Ref<Function>,
        mut args: Arguments,
    ) -> Option<Then> {
        self.guard_identity(&class);
        args.values.insert(0, class);
        let callee = self.trace.constant(new.as_value());
        let parameters = self.bind(callee, new, &args)?;
        self.check_room(new)?;
        self.push_frame(callee, new, &parameters, Return::New)
    }

    /// Calls a class. Its blank instance waits in temporary `base` while its `__init__` runs.
    fn enter_init(
        &mut self,
        instr: Instr,
        base: Reg,
        callee: &Traced,
        instance: Val,
        init: &Ref<Function>,
        mut args: Arguments,
    ) -> Option<Then> {
        self.may_specialize().filter(|()| !self.is_cautious)?;
        self.guard_identity(callee);
        // Tier 1 has yet to make it, and binding does not look at it.
        let receiver = Traced {
            val: instance,
            now: Value::NONE,
        };
        args.values.insert(0, receiver);

        let function = self.trace.constant(init.as_value());
        let parameters = self.bind(function, init, &args)?;
        self.check_room(init)?;
        self.consume(instr);
        self.write(base, instance);
        self.push_frame(function, init, &parameters, Return::Init)
    }

    /// Calls a generator function whose arguments are exactly its parameters.
    fn start_generator(&mut self, instr: Instr, callee: &Traced, args: &Arguments) -> Option<Val> {
        let count = args.values.len();
        let arity = callee.now.exact::<Function>()?.unit.generator_arity?;
        if args.names.is_some() || usize::from(arity) != count || count >= MAX_LEAF_ARGUMENTS {
            return None;
        }
        self.guard_code(callee)?;
        self.fresh_generator = Some(FreshGenerator {
            call: instr,
            next: position_after(self.position()),
            guards_end: self.trace.code.len(),
            callee: callee.clone(),
            arguments: vals(&args.values),
        });
        let operands = [vec![callee.val], vals(&args.values)].concat();
        Some(self.query(helper!(start_generator), &operands))
    }

    fn call_native_code(
        &mut self,
        instr: Instr,
        callee: &Traced,
        args: &Arguments,
    ) -> Option<Then> {
        if args.names.is_none()
            && let Some(result) = self
                .call_known(callee, &args.values)
                .or_else(|| self.attempt(|this| this.call_exception_class(callee, &args.values)))
                .or_else(|| self.attempt(|this| this.call_native_object(callee, &args.values)))
        {
            return self.finish(instr, result);
        }

        let names = self
            .trace
            .constant(args.names.as_ref().unwrap_or(&Value::NONE));
        let operands = [vec![callee.val, names], vals(&args.values)].concat();
        if operands.len() > MAX_LEAF_ARGUMENTS {
            return None;
        }
        let result = self.mutate(helper!(call), &operands);
        self.finish(instr, result)
    }

    /// Calls an object such as an `itemgetter`, whose class has a native `__call__`.
    fn call_native_object(&mut self, callee: &Traced, args: &[Traced]) -> Option<Val> {
        if !protocol::is_native_object(&callee.now) {
            return None;
        }
        let args = [std::slice::from_ref(callee), args].concat();
        self.call_native_special(intern!("__call__"), &args)
    }

    /// Enters a special method of the first argument, if that is in Python. `consumer` has its
    /// operands consumed first.
    pub(super) fn inline_special(
        &mut self,
        consumer: Option<Instr>,
        name: Name,
        args: &[&Traced],
        returns: Return,
    ) -> Option<Then> {
        let receiver = args[0];
        let method = protocol::python_method(self.thread, &receiver.now, name)?;
        plan::constant(self.thread, receiver.now.class(), name)?;
        self.guard_shape(receiver)?;
        let args: Vec<_> = args.iter().map(|arg| arg.val).collect();
        self.inline_method(consumer, &method, &args, returns)
    }

    /// With both shapes known, the same method leads for as long as the class keeps these names as
    /// they are. The receiver comes first. The operands stay where they are, in case it declines.
    pub(super) fn inline_operator(
        &mut self,
        method: Ref<Function>,
        names: &[Name],
        [a, b]: [&Traced; 2],
        returns: Return,
    ) -> Option<Then> {
        for name in names {
            plan::constant(self.thread, a.now.class(), name)?;
        }
        self.guard_shape(a)?;
        self.guard_shape(b)?;
        self.inline_method(None, &method, &[a.val, b.val], returns)
    }

    /// Enters a special method or a property. `consumer` has its operands consumed first.
    pub(super) fn inline_method(
        &mut self,
        consumer: Option<Instr>,
        method: &Ref<Function>,
        args: &[Val],
        returns: Return,
    ) -> Option<Then> {
        if usize::from(method.unit.code.arg_count) != args.len() {
            return None;
        }
        self.check_room(method)?;
        if let Some(instr) = consumer {
            self.consume(instr);
        }
        let callee = self.trace.constant(method.as_value());
        self.push_frame(callee, method, args, returns)
    }
}

fn start_generator(thread: &mut Thread, operands: &[Value]) -> Value {
    Generator::start(thread, exactly(&operands[0]), &operands[1..])
}

fn call(thread: &mut Thread, operands: &[Value]) -> PyResult {
    let [callee, names, values @ ..] = operands else {
        unreachable!("the recorder passes a callee and its names")
    };
    let names = names.exact();
    protocol::call_with(thread, callee, Args { values, names })
}
