//! Calls. A call of a Python function is followed into its frame, which stays virtual.

use std::mem::offset_of;

use minipy_compiler::bytecode::{CodeFlags, Instr, Reg};
use minipy_vm::interp::{Fold, Frame, Return, plan};
use minipy_vm::prelude::*;

use super::objects::{FIRST_FIELD, SECOND_FIELD};
use super::{MAX_FIELDS, MAX_ITEMS, Recorder, Then, Traced, address};
use crate::helpers::{MAX_LEAF_ARGUMENTS, leaf};
use crate::ir::{Cond, Op, Val};
use crate::params::{MAX_INLINED_FRAMES, MAX_INLINED_REGISTERS};

impl Recorder<'_> {
    pub(super) fn call(&mut self, instr: Instr) -> Option<Then> {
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
        let mut args = self.window(base, 1 + u16::from(method) + argc);
        let callee = args.remove(0);
        if method {
            let empty = self.trace.constant(&Value::EMPTY);
            self.guard(Cond::Eq, args[0].val, empty, args[0].now.is_empty());
            args.retain(|arg| !arg.now.is_empty());
        }
        let names = keywords.map(|names| self.frame.unit().constant(names).clone());
        if let Some(entered) =
            self.attempt(|this| this.call_into_argument(instr, &callee, &args, names.as_ref()))
        {
            return Some(entered);
        }
        let (callee, mut args) = self.unbind(callee, args);
        if callee
            .now
            .downcast::<Function>()
            .is_some_and(|function| !function.unit.code.flags.intersects(Unit::SUSPENDS))
        {
            return self.enter(instr, &callee, &args, names.as_ref());
        } else if let Some(function) = callee.now.exact::<Function>()
            && names.is_none()
            && function.unit.generator_arity == Some(args.len() as u16)
            && args.len() < MAX_LEAF_ARGUMENTS
            && self.guard_code(&callee).is_some()
        {
            let helper = leaf!(|thread, [function, args @ ..]| Ok(function
                .exact()
                .map(|function| Generator::start(thread, function, args))
                .into()));
            let generator = self.call_helper(
                Op::CallQuery,
                helper,
                &[&callee].into_iter().chain(&args).collect::<Vec<_>>(),
            );
            return self.finish(instr, Some(generator));
        } else if let Some(new) =
            plan::allocator(self.thread, &callee.now).filter(|_| !self.is_general)
        {
            self.guard_identity(&callee);
            let function = self.constant(new.to_value());
            args.insert(0, callee);
            let args = self.bind(&function, &new, &args, names.as_ref())?;
            self.check_room(&new)?;
            return self.push_frame(function.val, &new, &args, Return::New);
        } else if let Some((class, init)) = plan::constructor(self.thread, &callee.now) {
            let shape = self.unmade_shape(class)?;
            (!self.is_general && shape.capacity <= MAX_FIELDS)
                .then(|| self.guard_identity(&callee))?;
            let (function, empty) = (
                self.constant(init.to_value()),
                self.trace.constant(&Value::EMPTY),
            );
            let instance = self.allocate(shape.id, &vec![empty; shape.capacity]);
            args.insert(
                0,
                Traced {
                    val: instance,
                    now: Value::NONE,
                },
            );
            let args = self.bind(&function, &init, &args, names.as_ref())?;
            self.check_room(&init)?;
            self.consume(instr);
            self.write(base, instance);
            return self.push_frame(function.val, &init, &args, Return::Init);
        }
        self.call_other(instr, &callee, &args, names)
    }

    fn call_other(
        &mut self,
        instr: Instr,
        callee: &Traced,
        args: &[Traced],
        names: Option<Value>,
    ) -> Option<Then> {
        let known = names
            .is_none()
            .then(|| self.known_native(callee, args))
            .flatten();
        let result = known.or_else(|| self.call_leaf(callee, args, names))?;
        self.finish(instr, Some(result))
    }

    /// The calls of natives in whose place tier 1 runs an argument's Python code.
    fn call_into_argument(
        &mut self,
        instr: Instr,
        callee: &Traced,
        args: &[Traced],
        names: Option<&Value>,
    ) -> Option<Then> {
        let Instr::Call {
            base, argc, method, ..
        } = instr
        else {
            return None;
        };
        let values: Vec<_> = args.iter().map(|arg| arg.now.clone()).collect();
        (!self.is_general).then_some(())?;
        if let Some((kind, index)) = Fold::of_call(
            &callee.now,
            Args {
                values: &values,
                names: names.and_then(Value::exact),
            },
        ) {
            self.guard_identity(callee);
            let end = base + 1 + u16::from(method) + argc;
            return self.start_fold(kind, &args[index], end - (args.len() - index) as Reg);
        }
        names.is_none().then_some(())?;
        if let Some(sent) = plan::resumption(&callee.now, &values) {
            self.guard_identity(callee);
            return self
                .resume(&args[0], Return::Send, sent.map(|index| &args[index]))
                .map(|_| Then::Switch);
        }
        plan::length_method(self.thread, &callee.now, &values)
            .map(|_| self.guard_identity(callee))?;
        self.inline_special(Some(instr), intern!("__len__"), &[&args[0]], Return::Length)
    }

    /// Enters a special method of the first argument, if that is in Python.
    pub(super) fn inline_special(
        &mut self,
        consumer: Option<Instr>,
        name: Name,
        args: &[&Traced],
        returns: Return,
    ) -> Option<Then> {
        let method = plan::special(self.thread, &args[0].now, name)?;
        plan::constant(self.thread, args[0].now.class(), name).and(self.guard_shape(args[0]))?;
        self.inline_method(
            consumer,
            method,
            args.iter().map(|arg| arg.val).collect(),
            returns,
        )
    }

    /// Moves the receiver of a bound method among the arguments.
    fn unbind(&mut self, callee: Traced, mut args: Vec<Traced>) -> (Traced, Vec<Traced>) {
        if let Some(method) = plan::call_method(self.thread, &callee.now)
            .filter(|_| self.guard_shape(&callee).is_some())
        {
            args.insert(0, callee);
            return (self.constant(method.into()), args);
        }
        let Some(bound) = callee
            .now
            .downcast::<Method>()
            .filter(|_| self.guard_shape(&callee).is_some())
        else {
            return (callee, args);
        };
        args.insert(0, self.fixed_field(&callee, SECOND_FIELD, &bound.receiver));
        (
            self.fixed_field(&callee, FIRST_FIELD, &bound.function),
            args,
        )
    }

    fn guard_code(&mut self, callee: &Traced) -> Option<Ref<Function>> {
        let function = callee
            .now
            .to_ref::<Function>()
            .filter(|_| self.guard_shape(callee).is_some())?;
        let unit = self.fixed_field(callee, FIRST_FIELD, function.unit.as_value());
        self.guard_identity(&unit);
        Some(function)
    }

    fn enter(
        &mut self,
        instr: Instr,
        callee: &Traced,
        args: &[Traced],
        names: Option<&Value>,
    ) -> Option<Then> {
        let function = self
            .guard_code(callee)
            .filter(|function| !function.unit.code.flags.intersects(Unit::SUSPENDS))?;
        let args = self.bind(callee, &function, args, names)?;
        self.check_room(&function)?;
        self.consume(instr);
        self.push_frame(callee.val, &function, &args, Return::Store)
    }

    /// `callee(*sequence, **dict)`, for one length and one set of names.
    pub(super) fn call_star(
        &mut self,
        instr: Instr,
        base: Reg,
        has_keywords: bool,
    ) -> Option<Then> {
        let (callee, positional) = (self.slot(base), self.slot(base + 1));
        let mut args = self
            .tuple_items(&positional)
            .or_else(|| self.list_items(&positional))
            .filter(|args| args.len() < MAX_ITEMS)?;
        let keywords = has_keywords.then(|| self.slot(base + 2));
        let names = keywords.map_or(Some(None), |keywords| {
            self.spread_keywords(&keywords, &mut args)
        })?;
        let (callee, args) = self.unbind(callee, args);
        if callee.now.downcast::<Function>().is_some() {
            return self.enter(instr, &callee, &args, names.as_ref());
        }
        self.call_other(instr, &callee, &args, names)
    }

    /// Adds a dict's values to the arguments, and gives their names if there are any.
    fn spread_keywords(
        &mut self,
        keywords: &Traced,
        args: &mut Vec<Traced>,
    ) -> Option<Option<Value>> {
        let (names, values): (Vec<_>, Vec<_>) = self
            .guard_exact::<Dict>(keywords)?
            .snapshot(self.thread)
            .into_iter()
            .unzip();
        if names.is_empty() {
            return self
                .length(keywords)
                .map(|count| self.expect_int(count, 0))
                .map(|()| None);
        }
        (names.len() < MAX_ITEMS && names.iter().all(|name| name.exact::<Str>().is_some()))
            .then_some(())?;
        let names = self.constant(Tuple::new(names).into());
        self.kept.push(names.now.clone());
        let helper = leaf!(|thread, [dict, names]| {
            match dict
                .exact::<Dict>()
                .zip(names.exact::<Tuple>())
                .and_then(|(dict, names)| dict.values_named(thread, names))
            {
                Some(values) => Ok(values.into()),
                None => thread.leave_leaf().map(Value::from),
            }
        });
        let values = Traced {
            val: self.call_helper(Op::CallQuery, helper, &[keywords, &names]),
            now: Tuple::new(values).into(),
        };
        args.extend(self.tuple_items(&values)?);
        Some(Some(names.now))
    }

    fn call_leaf(&mut self, callee: &Traced, args: &[Traced], names: Option<Value>) -> Option<Val> {
        let names = self.constant(names.into());
        let helper = leaf!(|thread, [callee, names, values @ ..]| protocol::call_with(
            thread,
            callee,
            Args {
                values,
                names: names.exact()
            }
        ));
        let args: Vec<_> = [callee, &names].into_iter().chain(args).collect();
        (args.len() <= MAX_LEAF_ARGUMENTS).then(|| self.call_helper(Op::CallLeaf, helper, &args))
    }

    /// The parameters' values in order, from positional and keyword arguments and defaults.
    /// Any mismatch that this lets through makes tier 1 raise, and the instruction is then recorded as a step.
    fn bind(
        &mut self,
        callee: &Traced,
        function: &Function,
        args: &[Traced],
        names: Option<&Value>,
    ) -> Option<Vec<Val>> {
        let (code, names) = (
            &function.unit.code,
            names
                .and_then(Value::exact::<Tuple>)
                .map_or(&[][..], |names| names.items()),
        );
        let ((positional, named), count) = (
            args.split_at(args.len() - names.len()),
            usize::from(code.arg_count),
        );
        let mut keywords: Vec<_> = names.iter().zip(named).collect();
        let mut bound: Vec<_> = positional.iter().map(|arg| arg.val).collect();
        let surplus = bound.split_off(count.min(bound.len()));
        for index in bound.len()..count + usize::from(code.keyword_only_count) {
            let name = Str::intern(&code.body().locals[index].name);
            let is_ours = |(given, _): &(&Value, _)| {
                index >= code.positional_only_count.into()
                    && *protocol::plain_str(given) == *name.as_text()
            };
            bound.push(match keywords.iter().position(is_ours) {
                Some(position) => keywords.remove(position).1.val,
                None if index < count => {
                    let val = self.trace.emit(
                        Op::LoadObj,
                        &[callee.val],
                        FIRST_FIELD + offset_of!(Function, defaults),
                    );
                    let defaults = Traced {
                        val,
                        now: function.defaults.get(),
                    };
                    self.tuple_items(&defaults)?
                        .iter()
                        .nth_back(count - 1 - index)?
                        .val
                }
                None => {
                    let defaults = self.trace.emit(
                        Op::LoadObj,
                        &[callee.val],
                        FIRST_FIELD + offset_of!(Function, keyword_defaults),
                    );
                    let args = [defaults, self.trace.constant(&name.view())];
                    self.trace.emit(
                        Op::CallQuery,
                        &args,
                        leaf!(|thread, [dict, name]| protocol::get_item(thread, dict, name)),
                    )
                }
            });
        }
        if code.flags.contains(CodeFlags::VAR_ARGS) {
            bound.push((surplus.len() <= MAX_ITEMS).then(|| self.tuple(&surplus))?);
        }
        if code.flags.contains(CodeFlags::VAR_KEYWORDS) {
            let pairs: Vec<_> = keywords
                .iter()
                .flat_map(|(name, arg)| [self.trace.constant(name), arg.val])
                .collect();
            bound.push(self.dict(&pairs)?);
        }
        Some(bound)
    }

    /// Guards against the recursion limit, for one more frame. Gives the depth that makes.
    pub(super) fn check_depth(&mut self) -> Val {
        let (frame, added) = (
            self.trace.real_frame(),
            self.trace.int(self.inlined as i64 + 1),
        );
        let depth = self.trace.emit(Op::Load32, &[frame], Frame::DEPTH_OFFSET);
        let (depth, limit) = (
            self.trace.emit(Op::Add, &[depth, added], 0),
            self.trace
                .thread_field(Op::LoadInt, Thread::RECURSION_LIMIT_OFFSET),
        );
        self.guard(Cond::Le, depth, limit, true);
        depth
    }

    /// One guard covers the room for as many frames as can be inlined.
    fn check_room(&mut self, function: &Function) -> Option<()> {
        (function.unit.register_count() <= MAX_INLINED_REGISTERS).then(|| self.check_depth())?;
        let (top, limit) = (
            self.trace.thread_field(Op::LoadFrame, Thread::TOP_OFFSET),
            self.trace.thread_field(Op::LoadInt, Thread::LIMIT_OFFSET),
        );
        let most = self.trace.emit(
            Op::Int,
            &[],
            (MAX_INLINED_FRAMES + 1) * Frame::register_offset(MAX_INLINED_REGISTERS),
        );
        let end = self.trace.emit(Op::Offset, &[top, most], 0);
        self.guard(Cond::Below, end, limit, true);
        Some(())
    }

    /// Enters a special method or a property. `consumer` has its operands consumed first.
    pub(super) fn inline_method(
        &mut self,
        consumer: Option<Instr>,
        method: Ref<Function>,
        args: Vec<Val>,
        returns: Return,
    ) -> Option<Then> {
        (usize::from(method.unit.code.arg_count) == args.len())
            .then(|| self.check_room(&method))??;
        consumer.into_iter().for_each(|instr| self.consume(instr));
        let function = self.trace.constant(method.as_value());
        self.push_frame(function, &method, &args, returns)
    }

    fn push_frame(
        &mut self,
        callee: Val,
        function: &Function,
        args: &[Val],
        returns: Return,
    ) -> Option<Then> {
        let (count, returns) = (
            self.trace.int(function.unit.register_count().into()),
            self.trace.int(returns as i64),
        );
        self.trace.emit(
            Op::PushFrame,
            &[callee, count, returns],
            address(self.frame.quick()),
        );
        args.iter()
            .enumerate()
            .for_each(|(reg, &arg)| _ = self.trace.emit(Op::StoreLocal, &[arg], reg));
        self.inlined += 1;
        Some(Then::Switch)
    }

    /// Whether a frame that has just been entered should be left to its own trace.
    pub(super) fn is_deep_in_recursion(&self) -> bool {
        let callers =
            std::iter::successors(self.frame.caller(), |frame| frame.caller()).take(self.inlined);
        let repeats = callers
            .filter(|caller| caller.unit().is(self.frame.unit()))
            .count();
        self.frame.index() == 0 && (self.inlined >= MAX_INLINED_FRAMES || repeats >= 2)
    }
}
