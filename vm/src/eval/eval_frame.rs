//! The interpreter loop, and its fast paths. Each either does the whole instruction or, before
//! any effect, gives up and leaves it to [`step`].

use minipy_compiler::bytecode::{BinaryOp, Instr};

use super::calls::may_fold;
use super::quick::{CONSTANT, EQUAL, GREATER, LESS, Op, TAKE};
use super::{Flow, Frame, Quick, Return, State, plan, step, unwind};
use crate::object::{View, shapes};
use crate::prelude::*;
use crate::{poll, word};

/// Runs the thread's current frame, and all that it calls, until that frame returns or yields.
#[inline(never)]
pub(crate) fn eval_frame(thread: &mut Thread) -> PyResult {
    thread.check_stack().or_else(|error| unwind(thread, error, true))?;
    let mut at = Cursor::current(thread);
    loop {
        if let Err(reason) = at.run(thread) {
            if let Leave::Exit(result) = reason {
                return Ok(result);
            }
            at.frame.ip.set(at.ip);
            if let Flow::Exit(result) = leave(thread, reason)? {
                return Ok(result);
            }
            at = Cursor::current(thread);
        }
    }
}

/// As [`step`], by the fast path if there is one.
pub fn step_quickly(thread: &mut Thread) -> PyResult<Flow> {
    let mut at = Cursor::current(thread);
    let outcome = if matches!(at.quick().op.get(), Op::Resume | Op::Loop) { Err(Leave::Step) } else { at.run(thread) };
    if !matches!(outcome, Err(Leave::Exit(_))) {
        at.frame.ip.set(at.ip);
    }
    outcome.map_or_else(|reason| leave(thread, reason), |()| Ok(Flow::Continue))
}

/// Why a fast path stopped.
enum Leave {
    Step,
    /// As `Step`, but a cache may help next time.
    Miss,
    Hot,
    Poll,
    Raise(PyErr),
    /// The frame that native code entered has ended or yielded.
    Exit(Value),
}

type Fast = Result<(), Leave>;

#[inline(never)]
fn leave(thread: &mut Thread, reason: Leave) -> PyResult<Flow> {
    let frame = || thread.frame.expect("a frame is running");
    match reason {
        Leave::Exit(result) => Ok(Flow::Exit(result)),
        Leave::Step => step(thread),
        Leave::Miss => {
            Quick::specialize(thread, frame());
            step(thread)
        }
        Leave::Hot => match thread.tier2 {
            Some(tier2) => tier2.enter(thread),
            None => Ok(Flow::Continue).inspect(|_| frame().quick().heat.set(u16::MAX)),
        },
        Leave::Poll => poll::service(thread).or_else(|error| unwind(thread, error, true)).map(|()| Flow::Continue),
        Leave::Raise(error) => unwind(thread, error, true).map(|()| Flow::Continue),
    }
}

/// The two pointers that the loop keeps in registers.
/// A closure that is not inlined must not borrow it, or it would live in memory.
#[derive(Clone, Copy)]
struct Cursor {
    frame: Frame,
    ip: *const Quick,
}

#[inline(never)]
fn holds(thread: &mut Thread, op: CompareOp, a: Value, b: Value) -> PyResult<bool> {
    ops::holds(thread, op, &a, &b)
}

#[inline(never)]
fn compare(thread: &mut Thread, op: CompareOp, a: &Value, b: &Value) -> PyResult {
    ops::plainly_holds(op, a, b).map_or_else(|| ops::compare(thread, op, a, b), |answer| Ok(answer.into()))
}

impl Cursor {
    /// Strings are left to `step`, which may grow them in place.
    #[inline(never)]
    fn other_arithmetic(mut self, thread: &mut Thread) -> Result<Self, Leave> {
        let Instr::Binary { op, in_place, .. } = *self.frame.instr_in_place() else { return Err(Leave::Step) };
        let (quick, a, b) = (self.quick(), self.peek(self.quick().b), self.peek(self.quick().c));
        if let Some(method) = ops::leading_operator(thread, op, in_place, &a, &b) {
            Self::check_room(thread, self.frame, &method, 2)?;
            self.enter(thread, method, [Value::clone(&a), Value::clone(&b)], 0, 0, Return::Operator)?;
        } else if a.exact::<Str>().is_some() {
            return Err(Leave::Step);
        } else {
            if let Some((a, b)) = ops::number::double_word(&a).zip(ops::number::double_word(&b)) {
                quick.flags.update(|width| width.max(1 + u8::from((a | b) >> 64 != 0)));
            }
            self.call_out(thread, |thread, a, b| ops::binary(thread, op, in_place, a, b))?;
        }
        Ok(self)
    }

    #[inline(never)]
    fn load_other_item(mut self, thread: &mut Thread) -> Result<Self, Leave> {
        let quick = self.quick();
        if self.peek(quick.b).class().is_built_in {
            self.call_out(thread, ops::get_item)?;
        } else {
            let method = self.special(thread, intern!("__getitem__"), 2)?;
            self.enter(thread, method, [self.fetch(quick.b), self.fetch(quick.c)], 0, 0, Return::Store)?;
        }
        Ok(self)
    }

    #[inline(never)]
    fn store_other_item(mut self, thread: &mut Thread) -> Result<Self, Leave> {
        let quick = self.quick();
        if self.peek(quick.b).class().is_built_in {
            self.frame.ip.set(self.ip);
            ops::set_item(thread, &self.fetch(quick.b), &self.fetch(quick.c), Some(self.fetch(quick.a)))
                .map_err(Leave::Raise)?;
            self.next();
        } else {
            let method = self.special(thread, intern!("__setitem__"), 3)?;
            self.enter(
                thread,
                method,
                [self.fetch(quick.b), self.fetch(quick.c), self.fetch(quick.a)],
                0,
                0,
                Return::Discard,
            )?;
        }
        Ok(self)
    }
}

macro_rules! inline_always {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

impl Cursor {
    #[inline(always)]
    fn run(&mut self, thread: &mut Thread) -> Fast {
        match self.quick().op.get() {
            Op::Generic => Err(Leave::Step),
            Op::Adaptive => Err(Leave::Miss),
            Op::Resume => self.warm().map(|()| self.next()),
            Op::Loop => {
                self.jump(self.quick().a);
                self.warm()
            }
            Op::Jump => self.branch(true),
            Op::Move => self.finish_releasing(self.fetch(self.quick().b)),
            Op::Clear => self.finish_releasing(Value::EMPTY),
            Op::JumpIf => self.jump_if(thread),
            Op::JumpIfOrdered => self.jump_if_ordered(thread),
            Op::JumpIfIs => self.jump_if_is(),
            Op::Add => self.arithmetic(thread, BinaryOp::Add),
            Op::Sub => self.arithmetic(thread, BinaryOp::Sub),
            Op::Mul => self.arithmetic(thread, BinaryOp::Mul),
            Op::Pow => self.arithmetic(thread, BinaryOp::Pow),
            Op::TrueDiv => self.arithmetic(thread, BinaryOp::TrueDiv),
            Op::FloorDiv => self.arithmetic(thread, BinaryOp::FloorDiv),
            Op::Mod => self.arithmetic(thread, BinaryOp::Mod),
            Op::And => self.arithmetic(thread, BinaryOp::And),
            Op::Or => self.arithmetic(thread, BinaryOp::Or),
            Op::Xor => self.arithmetic(thread, BinaryOp::Xor),
            Op::LShift => self.arithmetic(thread, BinaryOp::LShift),
            Op::RShift => self.arithmetic(thread, BinaryOp::RShift),
            Op::LoadFree => self.load_free(),
            Op::LoadGlobal => self.finish(self.cached_slot(0).get()),
            Op::StoreGlobal => self.store_global(),
            Op::LoadField => self.load_field(),
            Op::LoadShared => self.load_shared(),
            Op::LoadOwn => self.load_own(),
            Op::LoadMethod => self.load_method(),
            Op::LoadClassMethod => self.load_class_method(),
            Op::LoadStaticMethod => self.load_static_method(),
            Op::LoadSuper => self.load_super(),
            Op::StoreField => self.store_field(),
            Op::LoadItem => self.load_item(thread),
            Op::StoreItem => self.store_item(thread),
            Op::BuildTuple => self.build_tuple(),
            Op::Unpack => self.unpack(thread),
            Op::ListAppend => self.list_append(thread),
            Op::ForIter => self.for_iter(thread),
            Op::Call => self.call(thread),
            Op::Construct => self.construct(thread),
            Op::Return => self.return_value(thread),
            Op::LoadCell => self.load_cell(),
            Op::Not => self.not(thread),
            Op::Neg => self.negate(),
            Op::CheckBound => self.check_bound(),
            Op::StoreCell => self.store_cell(),
            Op::Compare => self.compare(thread),
            Op::JumpIfIn => self.jump_if_in(thread),
            Op::BuildList => self.build_list(),
            Op::BuildSlice => self.build_slice(),
            Op::LoadProperty => self.load_property(thread),
            Op::GetIter => self.get_iter(thread),
            Op::Await => self.await_coroutine(),
            Op::YieldFrom => self.delegate(thread),
            Op::Finish => self.finish_delegate(thread),
            Op::Yield => self.yield_value(thread),
        }
    }

    inline_always! {
    fn current(thread: &Thread) -> Self {
        let frame = thread.frame.expect("a frame is running");
        Self { frame, ip: frame.ip.get() }
    }

    fn quick(&self) -> &'static Quick {
        // SAFETY: `ip` is in the running frame's instructions, which end with a jump or a return.
        unsafe { &*self.ip }
    }

    /// `address` is that of a register, a constant, an attribute word or a watched entry.
    fn slot_at(address: usize) -> &'static Slot {
        // SAFETY: `Quick::decode` and `Quick::fill_cache` compute only such addresses, and an
        // invalidation resets the caches before any of them goes stale.
        unsafe { &*(address as *const Slot) }
    }

    fn register(&self, offset: u32) -> &'static Slot {
        Self::slot_at(self.frame.address() + offset as usize)
    }

    fn cached_slot(&self, entry: usize) -> &'static Slot {
        Self::slot_at(self.quick().words[entry].get() as usize)
    }

    fn cached_value(&self, entry: usize) -> View {
        Self::slot_at(self.quick().words[entry].as_ptr() as usize).peek()
    }

    fn peek(&self, operand: u32) -> View {
        let base = if operand & CONSTANT == 0 { self.frame.address() } else { self.ip as usize };
        Self::slot_at(base + (operand & !3) as usize).peek()
    }

    fn fetch(&self, operand: u32) -> Value {
        if operand & TAKE == 0 { Value::clone(&self.peek(operand)) } else { self.register(operand - TAKE).take() }
    }

    /// A dead temporary may go on holding anything but a pointer, so numbers need no such care.
    fn consume(&self, operand: u32) {
        if operand & TAKE != 0 {
            self.register(operand - TAKE).set(Value::EMPTY);
        }
    }

    fn next(&mut self) {
        self.ip = self.ip.wrapping_add(1);
    }

    fn jump(&mut self, distance: u32) {
        self.ip = self.ip.wrapping_byte_offset(distance as i32 as isize);
    }

    fn branch(&mut self, taken: bool) -> Fast {
        if taken { self.jump(self.quick().a) } else { self.next() }
        Ok(())
    }

    fn finish(&mut self, result: Value) -> Fast {
        self.register(self.quick().a).set(result);
        self.next();
        Ok(())
    }

    /// For the instructions that commonly drop the last reference to something.
    fn finish_releasing(&mut self, result: Value) -> Fast {
        self.finish(result).and_then(|()| Self::poll())
    }

    fn poll() -> Fast {
        if poll::is_pending() { Err(Leave::Poll) } else { Ok(()) }
    }

    fn warm(&self) -> Fast {
        Self::poll()?;
        let quick = self.quick();
        if quick.entry.get() != 0 {
            return Err(Leave::Hot);
        }
        quick.heat.set(quick.heat.get().checked_sub(1).ok_or(Leave::Hot)?);
        Ok(())
    }

    fn jump_if(&mut self, thread: &mut Thread) -> Fast {
            let quick = self.quick();
            let truth = match ops::plain_truth(thread, &self.peek(quick.b)) {
                Some(truth) => truth,
                None => self.calling(ops::truth, thread, Value::clone(&self.peek(quick.b)))?,
            };
            self.consume(quick.b);
        self.branch(u8::from(truth) == quick.flags.get())
    }

    /// Runs an operation that may run Python code.
        fn calling<R>(self, operation: impl FnOnce(&mut Thread, &Value) -> PyResult<R>, thread: &mut Thread, operand: Value) -> Result<R, Leave> {
            self.frame.ip.set(self.ip);
            operation(thread, &operand).map_err(Leave::Raise)
        }

        /// Whether an operator on this operand is sure not to start with a Python method.
        fn is_core(&self, operand: u32) -> bool {
            self.peek(operand).shape_id() < shapes::FIRST_UNFIXED
        }

        fn compare(&mut self, thread: &mut Thread) -> Fast {
            // SAFETY: it points into the code of this frame's unit.
            let (Instr::Compare { op, .. }, true) = (unsafe { &*self.quick().instr }, self.is_core(self.quick().b)) else { return Err(Leave::Step) };
            self.call_out(thread, |thread, a, b| compare(thread, *op, a, b))
        }

        fn jump_if_in(&mut self, thread: &mut Thread) -> Fast {
            let quick = self.quick();
            let item = self.fetch(quick.b);
            let is_in = self.calling(|thread, container| ops::contains(thread, container, &item), thread, self.fetch(quick.c))?;
            self.branch(quick.flags.get() & if is_in { EQUAL } else { LESS } != 0)
        }

        fn jump_if_holds(&mut self, thread: &mut Thread) -> Fast {
            let quick = self.quick();
            // SAFETY: it points into the code of this frame's unit.
            let (&Instr::JumpIfCompare { op, when, .. }, true) = (unsafe { &*quick.instr }, self.is_core(quick.b)) else { return Err(Leave::Step) };
            self.frame.ip.set(self.ip);
            let holds = holds(thread, op, self.fetch(quick.b), self.fetch(quick.c)).map_err(Leave::Raise)?;
            self.branch(holds == when)
        }

        fn negate(&mut self) -> Fast {
            let operand = self.peek(self.quick().b);
            let float = || word::untag_double(operand.bits()).map(|float| Value::from(-float));
            self.finish(operand.small_int().map(|int| Value::from(-int)).or_else(float).ok_or(Leave::Step)?)
        }

        fn check_bound(&mut self) -> Fast {
            if self.peek(self.quick().b).is_empty() { Err(Leave::Step) } else { self.branch(false) }
        }

        fn store_cell(&mut self) -> Fast {
            self.register(self.quick().c).peek().exact::<CellObject>().ok_or(Leave::Step)?.0.set(self.fetch(self.quick().b));
            self.next();
            Self::poll()
        }

        fn build_list(&mut self) -> Fast {
            self.finish(self.take_window().collect::<Vec<_>>().into())
        }

        /// Consumes the `c` temporaries from `b` on.
        fn take_window(self) -> impl ExactSizeIterator<Item = Value> {
            let first = self.quick().b;
            (0..self.quick().c).map(move |index| self.register(first + 8 * index).take())
        }

        fn build_slice(&mut self) -> Fast {
            // SAFETY: it points into the code of this frame's unit.
            let &Instr::BuildSlice { start, stop, step, .. } = (unsafe { &*self.quick().instr }) else { return Err(Leave::Step) };
            let (start, stop, step) = (self.frame.fetch(start), self.frame.fetch(stop), self.frame.fetch(step));
            self.finish(Ref::new(Slice { start, stop, step }).into())
        }

        fn load_property(&mut self, thread: &mut Thread) -> Fast {
            let getter = Self::cached_function(self.probe()?.1).to_ref::<Function>().ok_or(Leave::Step)?;
            Self::check_room(thread, self.frame, &getter, 1)?;
            self.frame.ip.set(self.ip);
            self.enter(thread, getter, [self.fetch(self.quick().b)], 0, 0, Return::Store)
        }

        /// The Python function that is this special method of an operand, if it can be entered with `count` arguments.
        fn special(self, thread: &Thread, name: Name, count: u32) -> Result<Ref<Function>, Leave> {
            let method = plan::special(thread, &self.peek(self.quick().b), name).ok_or(Leave::Step)?;
            Self::check_room(thread, self.frame, &method, count)?;
            self.frame.ip.set(self.ip);
            Ok(method)
        }

        fn jump_if_ordered(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let (lhs, rhs) = (self.peek(quick.b), self.peek(quick.c));
        let outcome = |less: bool, greater: bool| if less { LESS } else if greater { GREATER } else { EQUAL };
        let outcome = match (lhs.bits() & rhs.bits() & 1, lhs.bits() as i64, rhs.bits() as i64) {
            (1, a, b) => outcome(a < b, a > b),
            _ if let Some((a, b)) = ops::inline_floats(&lhs, &rhs) => outcome(a < b, a > b),
                _ => return self.jump_if_holds(thread),
        };
        self.branch(quick.flags.get() & outcome != 0)
    }

    fn jump_if_is(&mut self) -> Fast {
        let quick = self.quick();
        let outcome = if self.peek(quick.b).is(&self.peek(quick.c)) { EQUAL } else { LESS };
        self.consume(quick.b);
        self.consume(quick.c);
        self.branch(quick.flags.get() & outcome != 0)
    }

    fn arithmetic(&mut self, thread: &mut Thread, op: BinaryOp) -> Fast {
            let quick = self.quick();
            match ops::inline_arithmetic(op, &self.peek(quick.b), &self.peek(quick.c)) {
                Some(result) => self.finish(result),
                None => {
                    self.frame.ip.set(self.ip);
                    *self = self.other_arithmetic(thread)?;
                    Ok(())
                }
            }
    }

    fn load_free(&mut self) -> Fast {
        let cell = self.frame.function.closure.exact::<Tuple>().and_then(|cells| cells.get(self.quick().b as usize)?.exact::<CellObject>());
        self.finish(cell.and_then(|cell| cell.0.get().filled()).ok_or(Leave::Step)?)
    }

    fn load_cell(&mut self) -> Fast {
        self.finish(self.register(self.quick().b).peek().exact::<CellObject>().and_then(|cell| cell.0.get().filled()).ok_or(Leave::Step)?)
    }

    fn not(&mut self, thread: &Thread) -> Fast {
        let truth = ops::plain_truth(thread, &self.peek(self.quick().b)).ok_or(Leave::Step)?;
        self.consume(self.quick().b);
        self.finish((!truth).into())
    }

    /// An operation that may run Python code, on two operands.
    fn call_out(&mut self, thread: &mut Thread, operation: impl FnOnce(&mut Thread, &Value, &Value) -> PyResult) -> Fast {
        self.frame.ip.set(self.ip);
        let result = operation(thread, &self.fetch(self.quick().b), &self.fetch(self.quick().c));
        self.finish(result.map_err(Leave::Raise)?)
    }

    fn get_iter(&mut self, thread: &mut Thread) -> Fast {
        self.frame.ip.set(self.ip);
        let iterator = ops::iter(thread, &self.fetch(self.quick().b));
        self.finish(iterator.map_err(Leave::Raise)?)
    }

    fn await_coroutine(&mut self) -> Fast {
        let awaited = self.peek(self.quick().b);
            let is_new = awaited.downcast::<Generator>().is_some_and(|awaited| awaited.0.state.get() == State::Created);
            if awaited.shape_id() == shapes::COROUTINE && is_new { self.finish(self.fetch(self.quick().b)) } else { Err(Leave::Step) }
    }

    fn delegate(&mut self, thread: &mut Thread) -> Fast {
        let inner = self.register(self.quick().b).peek().downcast::<Generator>().map(|generator| generator.0);
        self.resume(thread, inner.filter(|inner| inner.state.get() == State::Created && thread.sent.peek().is_none()), Return::Delegate)
    }

    fn resume(&mut self, thread: &mut Thread, generator: Option<Frame>, returns: Return) -> Fast {
        self.frame.ip.set(self.ip);
        generator.ok_or(Leave::Step)?.link(thread, returns).map_err(Leave::Raise)?;
        *self = Self::current(thread);
        Ok(())
    }

    fn finish_delegate(&mut self, thread: &mut Thread) -> Fast {
        let caller = self.frame.caller().filter(|_| self.frame.returns.get() == Return::Delegate && self.frame.object.peek().is_empty()).ok_or(Leave::Step)?;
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

    fn store_global(&mut self) -> Fast {
        self.cached_slot(0).set(self.fetch(self.quick().b));
        self.next();
        Self::poll()
    }

    /// The object, and the cache's word for its shape.
    fn probe(&self) -> Result<(View, u64), Leave> {
        let object = self.peek(self.quick().b);
        let word = self.quick().recall(object.shape_id()).ok_or(Leave::Miss)?;
        Ok((object, word))
    }

    fn cached_function(word: u64) -> Value {
        // SAFETY: a class keeps the function until the invalidation that resets the cache.
        Value::clone(&*unsafe { Value::view(word) })
    }

    /// `LoadMethod` of an attribute that is not a method leaves no receiver.
    fn finish_attribute(&mut self, value: Value) -> Fast {
        let quick = self.quick();
        self.consume(quick.b);
        if quick.c != 0 {
            self.register(quick.a + 8).set(Value::EMPTY);
        }
        self.finish(value)
    }

    fn load_field(&mut self) -> Fast {
        let (object, offset) = self.probe()?;
        let value = Self::slot_at((object.bits() + offset) as usize).get();
        self.finish_attribute(value.filled().ok_or(Leave::Step)?)
    }

    fn load_shared(&mut self) -> Fast {
        self.finish_attribute(Self::slot_at(self.probe()?.1 as usize).get())
    }

    /// Checks that the object is the one module or class that the cache is for.
    fn owner(&self) -> Fast {
        if self.peek(self.quick().b).is(&self.cached_value(1)) { Ok(()) } else { Err(Leave::Miss) }
    }

    fn load_own(&mut self) -> Fast {
        self.owner()?;
        self.finish_attribute(self.cached_slot(0).get())
    }

    fn load_static_method(&mut self) -> Fast {
        self.owner()?;
        self.finish_attribute(Value::clone(&self.cached_value(0)))
    }

    fn load_class_method(&mut self) -> Fast {
        self.owner()?;
        self.finish_method(self.quick().words[0].get())
    }

    fn load_method(&mut self) -> Fast {
        self.finish_method(self.probe()?.1)
    }

    fn finish_method(&mut self, function: u64) -> Fast {
        let method = Self::cached_function(function);
        self.register(self.quick().a + 8).set(self.fetch(self.quick().b));
        self.finish(method)
    }

    fn load_super(&mut self) -> Fast {
        let quick = self.quick();
        let (callee, class, object) = (self.register(quick.b), self.register(quick.b + 8), self.register(quick.b + 16));
        let method = quick.recall(object.peek().shape_id()).filter(|_| callee.bits() ^ class.bits() == quick.words[1].get()).ok_or(Leave::Miss)?;
        class.set(object.take());
        self.finish(Self::cached_function(method))
    }

    fn store_field(&mut self) -> Fast {
        let (quick, (object, word)) = (self.quick(), self.probe()?);
        object.header().ok_or(Leave::Step)?.shape.set((word >> 32) as u32);
        Self::slot_at(object.bits() as usize + word as u32 as usize).set(self.fetch(quick.a));
        self.consume(quick.b);
        self.next();
        Self::poll()
    }

    fn load_item(&mut self, thread: &mut Thread) -> Fast {
        let (quick, object) = (self.quick(), self.peek(self.quick().b));
        let Some((items, index)) = ops::plain_items(thread, &object).zip(self.peek(quick.c).small_int()) else {
            *self = self.load_other_item(thread)?;
                return Ok(());
        };
        let item = items[ops::position(index, items.len()).ok_or(Leave::Step)?].clone();
        self.consume(quick.b);
        self.finish(item)
    }

    fn store_item(&mut self, thread: &mut Thread) -> Fast {
        let (quick, object) = (self.quick(), self.peek(self.quick().b));
        let Some((list, index)) = object.exact::<List>().zip(self.peek(quick.c).small_int()) else {
            *self = self.store_other_item(thread)?;
                return Self::poll();
        };
        let position = ops::position(index, list.items(thread).len()).ok_or(Leave::Step)?;
        let item = self.fetch(quick.a);
            drop(list.edit(thread, |items| std::mem::replace(&mut items[position], item)));
        self.consume(quick.b);
        self.next();
        Self::poll()
    }



    fn build_tuple(&mut self) -> Fast {
        self.finish(Tuple::new(self.take_window()).into())
    }

    fn unpack(&mut self, thread: &Thread) -> Fast {
        let quick = self.quick();
        ops::plain_items(thread, &self.peek(quick.b)).filter(|items| items.len() == quick.c as usize).ok_or(Leave::Step)?;
        let (source, targets) = (self.fetch(quick.b), &self.frame.unit().code.body().unpack_targets[quick.a as usize..]);
        for (item, &target) in ops::plain_items(thread, &source).unwrap_or_default().iter().zip(targets) {
            self.register(Frame::register_offset(target) as u32).set(item.clone());
        }
        self.next();
        Ok(())
    }

    fn list_append(&mut self, thread: &mut Thread) -> Fast {
        let list = self.register(self.quick().a).peek();
        let (list, item) = (list.exact::<List>().ok_or(Leave::Step)?, self.fetch(self.quick().b));
            list.edit(thread, |items| items.push(item));
        self.next();
        Ok(())
    }

    fn for_iter(&mut self, thread: &mut Thread) -> Fast {
        let (quick, iterator) = (self.quick(), self.register(self.quick().b).peek());
        let item = if let Some(range) = iterator.exact::<RangeIterator>() {
            range.step(thread)
        } else if let Some(list) = iterator.exact::<ListIterator>() {
            list.step(thread)
        } else {
            self.frame.ip.set(self.ip);
            match (iterator.exact::<Generator>(), iterator.class().next) {
                (Some(generator), _) => return self.resume(thread, Some(generator.0).filter(|frame| frame.is_ready()), Return::Iterate),
                (None, step) => step.ok_or(Leave::Step)?(&iterator, thread),
            }
        };
        match item.map_err(Leave::Raise)? {
            Some(item) => self.finish(item),
            None => {
                self.register(quick.b).set(Value::EMPTY);
                self.jump(quick.c);
                Ok(())
            }
        }
    }

    fn yield_value(&mut self, thread: &mut Thread) -> Fast {
        if self.frame.absorb(thread, &self.peek(self.quick().b)) {
            self.consume(self.quick().b);
            self.next();
            return Ok(());
        }
        let returns = Some(self.frame.returns.get()).filter(|returns| matches!(returns, Return::Iterate | Return::Entry)).ok_or(Leave::Step)?;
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

    fn call(&mut self, thread: &mut Thread) -> Fast {
        let (quick, callee) = (self.quick(), self.register(self.quick().b));
        let (mut first, mut count) = (quick.b + 8, (quick.c >> 1) + (quick.c & 1));
        if quick.c & 1 != 0 && self.register(first).peek().is_empty() {
            (first, count) = (first + 8, count - 1);
        }
        self.frame.ip.set(self.ip);
        let (view, slots) = (callee.peek(), std::ptr::from_ref(self.register(first)));
        // SAFETY: that many temporaries hold the arguments, and nothing changes them during a call.
        let args = unsafe { std::slice::from_raw_parts(slots.cast::<Value>(), count as usize) };
        let function = view.downcast::<Function>();
        let Some(function) = function.filter(|function| function.unit.generator_arity != Some(count as u16)) else {
            let result = match (function, view.exact::<Native>()) {
                (Some(function), _) => Ok(Generator::start(thread, function, args)),
                _ if may_fold(args) => return Err(Leave::Step),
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
        let function = function.to_ref();
        callee.set(Value::EMPTY);
        self.enter(thread, function, [], first, count, Return::Store)
    }

    fn construct(&mut self, thread: &mut Thread) -> Fast {
        let (quick, callee, init) = (self.quick(), self.register(self.quick().b), self.cached_value(1));
        let class = callee.peek();
        let Some((class, init)) = class.downcast::<Class>().filter(|_| class.is(&self.cached_value(0))).zip(init.downcast()) else {
            return self.call(thread);
        };
        Self::check_room(thread, self.frame, init, (quick.c >> 1) + 1)?;
        let instance: Value = Ref::of_class(class, Object).into();
        callee.set(instance.clone());
        self.frame.ip.set(self.ip);
        self.enter(thread, init.to_ref(), [instance], quick.b + 8, quick.c >> 1, Return::Init)
    }

    fn check_room(thread: &Thread, caller: Frame, function: &Obj<Function>, count: u32) -> Fast {
        let fits = function.unit.plain_arity == Some(count as u16)
            && thread.top + Frame::register_offset(function.unit.register_count()) <= thread.limit
            && (caller.depth.get() as usize) < thread.recursion_limit;
        if fits { Ok(()) } else { Err(Leave::Step) }
    }

    /// Moves the arguments into a new frame, after `check_room`.
    fn enter<const N: usize>(&mut self, thread: &mut Thread, function: Ref<Function>, leading: [Value; N], first: u32, count: u32, returns: Return) -> Fast {
        let (ip, registers, address) = (function.unit.first_instruction(thread), function.unit.register_count(), thread.top);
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

    fn return_value(&mut self, thread: &mut Thread) -> Fast {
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

    fn init_result(&self) -> Value {
        match self.quick().op.get() {
            Op::Call | Op::Construct => self.register(self.quick().b).take(),
            _ => super::calls::take_instance(self.frame),
        }
    }
    }
}
