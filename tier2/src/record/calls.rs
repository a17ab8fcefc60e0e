//! Calls. A call of a Python function is followed into its frame, which stays virtual.

use minipy_compiler::bytecode::Instr;
use minipy_vm::eval::{Frame, Return, plan};
use minipy_vm::prelude::*;

use super::objects::FIRST_FIELD;
use super::{MAX_FIELDS, Recorder, Then, Traced, address};
use crate::helpers::{MAX_LEAF_ARGUMENTS, leaf};
use crate::ir::{Cond, Op, Val};
use crate::params::{MAX_INLINED_FRAMES, MAX_INLINED_REGISTERS};

impl Recorder<'_> {
    pub(super) fn call(&mut self, instr: Instr) -> Option<Then> {
        let Instr::Call { base, argc, method, keywords, .. } = instr else { return None };
        let mut args = self.window(base, 1 + u16::from(method) + argc);
        let mut callee = args.remove(0);
        if method {
            let empty = self.trace.constant(&Value::EMPTY);
            self.guard(Cond::Eq, args[0].val, empty, args[0].now.is_empty());
            args.retain(|arg| !arg.now.is_empty());
        }
        let names = keywords.map(|names| self.frame.unit().constant(names).clone());
        if let Some(bound) = callee.now.to_ref::<Method>().filter(|_| self.guard_shape(&callee).is_some()) {
            let [function, receiver] =
                [(FIRST_FIELD, &bound.function), (FIRST_FIELD + 8, &bound.receiver)].map(|(offset, now)| Traced {
                    val: self.trace.emit(Op::LoadFixed, &[callee.val], offset),
                    now: now.clone(),
                });
            callee = function;
            args.insert(0, receiver);
        }
        if let Some(function) = callee.now.to_ref::<Function>().filter(|function| function.unit.is_plain()) {
            self.guard_shape(&callee)?;
            let unit = Traced {
                val: self.trace.emit(Op::LoadFixed, &[callee.val], FIRST_FIELD),
                now: function.unit.to_value(),
            };
            self.guard_identity(&unit);
            let args = self.bind(&callee, &function, args.iter().map(|arg| arg.val).collect(), names.as_ref())?;
            self.check_room(&function)?;
            self.consume(instr);
            return self.push_frame(callee.val, &function, &args, Return::Store);
        } else if let Some(function) = callee
            .now
            .exact::<Function>()
            .filter(|function| names.is_none() && function.unit.generator_arity == Some(args.len() as u16))
            && args.len() < MAX_LEAF_ARGUMENTS
            && self.guard_shape(&callee).is_some()
        {
            let unit = Traced {
                val: self.trace.emit(Op::LoadFixed, &[callee.val], FIRST_FIELD),
                now: function.unit.to_value(),
            };
            self.guard_identity(&unit);
            let helper = leaf!(|thread, [function, args @ ..]| Ok(function
                .exact()
                .map(|function| Generator::start(thread, function, args))
                .into()));
            let generator =
                self.call_helper(Op::CallQuery, helper, &[&callee].into_iter().chain(&args).collect::<Vec<_>>());
            return self.finish(instr, Some(generator));
        } else if let Some((class, init)) = plan::constructor(self.thread, &callee.now) {
            let shape = class.instance_shape();
            // An object that is never made would never be finalized.
            plan::constant(self.thread, class, intern!("__del__")).filter(Option::is_none)?;
            (!self.is_general && init.unit.is_plain() && shape.capacity <= MAX_FIELDS)
                .then(|| self.guard_identity(&callee))?;
            let (function, empty) = (self.constant(init.to_value()), self.trace.constant(&Value::EMPTY));
            let instance = self.allocate(shape.id, &vec![empty; shape.capacity]);
            let args = self.bind(
                &function,
                &init,
                std::iter::once(instance).chain(args.iter().map(|arg| arg.val)).collect(),
                names.as_ref(),
            )?;
            self.check_room(&init)?;
            self.consume(instr);
            self.write(base, instance);
            return self.push_frame(function.val, &init, &args, Return::Init);
        }
        let result = names
            .is_none()
            .then(|| self.known_native(&callee, &args))
            .flatten()
            .or_else(|| self.call_leaf(&callee, &args, names))?;
        self.finish(instr, Some(result))
    }

    fn call_leaf(&mut self, callee: &Traced, args: &[Traced], names: Option<Value>) -> Option<Val> {
        let names = self.constant(names.into());
        let helper = leaf!(|thread, [callee, names, values @ ..]| ops::call_with(
            thread,
            callee,
            Args { values, names: names.exact() }
        ));
        let args: Vec<_> = [callee, &names].into_iter().chain(args).collect();
        (args.len() <= MAX_LEAF_ARGUMENTS).then(|| self.call_helper(Op::CallLeaf, helper, &args))
    }

    /// The parameters' values in order, from positional and keyword arguments and defaults.
    fn bind(
        &mut self,
        callee: &Traced,
        function: &Function,
        mut args: Vec<Val>,
        names: Option<&Value>,
    ) -> Option<Vec<Val>> {
        let (code, names) =
            (&function.unit.code, names.and_then(Value::exact::<Tuple>).map_or(&[][..], |names| names.items()));
        let (named, count) = (args.split_off(args.len() - names.len()), usize::from(code.arg_count));
        for index in args.len()..count {
            let is_ours = |name: &Value| ops::plain_str(name) == *code.body().locals[index].name;
            args.push(match names.iter().position(is_ours) {
                Some(position) => named[position],
                None => {
                    let val = self.trace.emit(
                        Op::LoadObj,
                        &[callee.val],
                        FIRST_FIELD + std::mem::offset_of!(Function, defaults),
                    );
                    let defaults = function.defaults.get().to_ref::<Tuple>()?;
                    self.guard_identity(&Traced { val, now: defaults.to_value() });
                    self.trace.constant(defaults.iter().nth_back(count - 1 - index)?)
                }
            });
        }
        // Any other mismatch makes tier 1 raise, and the instruction is then recorded as a step.
        (args.len() == count).then_some(args)
    }

    /// Guards against the recursion limit, for one more frame. Gives the depth that makes.
    pub(super) fn check_depth(&mut self) -> Val {
        let (frame, added) = (self.trace.real_frame(), self.trace.int(self.inlined as i64 + 1));
        let depth = self.trace.emit(Op::Load32, &[frame], Frame::DEPTH_OFFSET);
        let (depth, limit) = (
            self.trace.emit(Op::Add, &[depth, added], 0),
            self.trace.thread_field(Op::LoadInt, Thread::RECURSION_LIMIT_OFFSET),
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
        let most =
            self.trace.emit(Op::Int, &[], (MAX_INLINED_FRAMES + 1) * Frame::register_offset(MAX_INLINED_REGISTERS));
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
        (usize::from(method.unit.code.arg_count) == args.len()).then(|| self.check_room(&method))??;
        consumer.into_iter().for_each(|instr| self.consume(instr));
        let function = self.trace.constant(method.as_value());
        self.push_frame(function, &method, &args, returns)
    }

    fn push_frame(&mut self, callee: Val, function: &Function, args: &[Val], returns: Return) -> Option<Then> {
        let (count, returns) = (self.trace.int(function.unit.register_count().into()), self.trace.int(returns as i64));
        self.trace.emit(Op::PushFrame, &[callee, count, returns], address(self.frame.quick()));
        args.iter().enumerate().for_each(|(reg, &arg)| _ = self.trace.emit(Op::StoreLocal, &[arg], reg));
        self.inlined += 1;
        Some(Then::Switch)
    }

    /// Whether a frame that has just been entered should be left to its own trace.
    pub(super) fn is_deep_in_recursion(&self) -> bool {
        let callers = std::iter::successors(self.frame.caller(), |frame| frame.caller()).take(self.inlined);
        let repeats = callers.filter(|caller| caller.unit().is(self.frame.unit())).count();
        self.frame.index() == 0 && (self.inlined >= MAX_INLINED_FRAMES || repeats >= 2)
    }
}
