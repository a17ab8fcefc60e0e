//! The trace recorder. It looks at each instruction's operands, writes down what the instruction
//! does with such operands, and then has tier 1 run it. It leaves all cleverness to the passes.
//!
//! An instruction is recorded inline if there is a rule for its operands, else as a leaf call of
//! its full definition, and if that turns out to run Python code or to raise, as a tier-1 step.

mod buffers;
mod calls;
mod containers;
mod frames;
mod handlers;
mod iteration;
mod natives;
mod numbers;
mod objects;
mod slices;
mod strings;
mod wide;

use minipy_compiler::bytecode::{Instr, Operand, Reg, Src, UnaryOp};
use minipy_vm::interp::{self, Flow, Frame, Quick, Return, plan};

use minipy_vm::prelude::*;
use minipy_vm::runtime::profiling::Chore;
use minipy_vm::runtime::watch::EPOCH;

use crate::ir::{Cond, Op, Trace, Val};
use crate::observer::OBSERVER;
use crate::params::{MAX_RECEIVERS, MAX_TRACE_LENGTH, MAX_VERSIONS};

pub(crate) struct Recording {
    pub trace: Trace,
    pub kept: Vec<Value>,
    /// In bytecode instructions.
    pub length: usize,
    pub ends_in_native: bool,
    /// The instruction that it was cut short at, for being a join.
    pub join: Option<usize>,
}

impl Recording {
    /// Goes on with the trace of whichever instruction is next.
    pub fn dispatching(mut trace: Trace) -> Self {
        let frame = trace.real_frame();
        let next = trace.emit(Op::LoadInt, &[frame], Frame::IP_OFFSET);
        trace.emit(Op::Jump, &[next], 0);
        Self {
            trace,
            kept: Vec::new(),
            length: 0,
            ends_in_native: false,
            join: None,
        }
    }
}

/// A value in the trace, and what it is this time.
#[derive(Clone)]
struct Traced {
    val: Val,
    now: Value,
}

/// What is left to record once tier 1 has run the instruction.
enum Then {
    /// Nothing, as long as the same frame is still running.
    Continue,
    /// Nothing; the instruction enters or leaves a frame.
    Switch,
    /// The instruction jumps if this word's being non-zero equals the flag.
    Branch(Val, bool),
    /// The item that a leaf call got from an iterator, or the empty value.
    Iterate(Val),
    /// The trace is complete.
    End,
    /// The same, and it hands a value back to native code.
    Leave,
}

pub(crate) struct Recorder<'t> {
    thread: &'t mut Thread,
    frame: Frame,
    trace: Trace,
    kept: Vec<Value>,
    /// How many of the innermost frames are virtual.
    inlined: usize,
    /// For each generator that a loop in this trace has resumed, whether it has gone round a loop since.
    resumed: Vec<bool>,
    /// The current instruction has been specialized too often, and is to guard on nothing.
    is_general: bool,
}

fn address(quick: &Quick) -> usize {
    std::ptr::from_ref(quick) as usize
}

impl<'t> Recorder<'t> {
    pub fn new(thread: &'t mut Thread, trace: Trace, inlined: usize) -> Self {
        Self {
            frame: thread.frame().expect("a frame is running"),
            thread,
            trace,
            kept: Vec::new(),
            inlined,
            resumed: Vec::new(),
            is_general: false,
        }
    }

    /// Runs and records instructions. There is no recording if an assumption broke meanwhile.
    /// `version` counts the traces that have been tried for the first instruction. With `shortest`, it
    /// stops at the first join after that many.
    pub fn record(
        mut self,
        version: u32,
        shortest: Option<usize>,
    ) -> (Option<Recording>, PyResult<Flow>) {
        let (epoch, mut length, mut join) = (EPOCH.get(), 0, None);
        let is_dispatch = matches!(self.frame.instr(), Instr::LoadMethod { .. });
        self.is_general = version
            >= if is_dispatch {
                MAX_RECEIVERS
            } else {
                MAX_VERSIONS
            };
        let outcome = loop {
            let (instr, position) = (self.frame.instr(), address(self.frame.quick()));
            length += 1;
            let (outcome, is_complete) = self.instruction(instr, position);
            if is_complete || EPOCH.get() != epoch {
                break outcome;
            }
            self.is_general = false;
            let has_jumped = instr.target().is_some()
                && address(self.frame.quick()) != position + size_of::<Quick>();
            let is_loop = matches!(instr, Instr::Loop { .. });
            // A generator usually goes round its loop once on the way to its next `yield`.
            let is_back_edge = is_loop
                && self
                    .resumed
                    .last_mut()
                    .is_none_or(|has_looped| std::mem::replace(has_looped, true));
            if has_jumped && !is_loop && shortest.is_some_and(|shortest| length >= shortest) {
                join = Some(address(self.frame.quick()));
            }
            if is_back_edge
                || length == MAX_TRACE_LENGTH
                || join.is_some()
                || self.is_deep_in_recursion()
            {
                let next = self.trace.emit(Op::Int, &[], address(self.frame.quick()));
                self.trace.emit(Op::Sync, &[], address(self.frame.quick()));
                self.trace.emit(Op::Jump, &[next], 0);
                self.kept.push(self.frame.unit().into());
                break outcome;
            }
        };
        let ends_in_native = !matches!(outcome, Ok(Flow::Continue));
        (
            (EPOCH.get() == epoch).then_some(Recording {
                trace: self.trace,
                kept: self.kept,
                length,
                ends_in_native,
                join,
            }),
            outcome,
        )
    }

    /// Also tells whether the trace is complete.
    fn instruction(&mut self, instr: Instr, position: usize) -> (PyResult<Flow>, bool) {
        self.trace.emit(Op::At, &[], position);
        let (start, inlined, frame, unit) = (
            self.trace.code.len(),
            self.inlined,
            self.frame,
            self.frame.unit().to_ref(),
        );
        if self
            .kept
            .last()
            .is_none_or(|last| !last.is(unit.as_value()))
        {
            self.kept.push(unit.to_value());
        }
        OBSERVER
            .get()
            .inspect(|observer| observer.recording(frame, self.is_general));
        let plan = Chore::Compiling.doing(|| self.translate(instr));
        let (reentries, raises, index) = (self.thread.reentries, self.thread.raises, frame.index());
        let outcome = interp::step(self.thread);
        let running = self
            .thread
            .frame()
            .filter(|_| matches!(outcome, Ok(Flow::Continue)));
        let is_quiet =
            running.is_some() && (self.thread.reentries, self.thread.raises) == (reentries, raises);
        self.frame = running.unwrap_or(frame);
        if let Some((observer, catcher)) = OBSERVER
            .get()
            .zip(running)
            .filter(|_| self.thread.raises != raises)
        {
            observer.raised(position, catcher);
        }
        let jumped = || self.frame.index() != index + 1;
        let is_as_planned = |then: &Then| match then {
            Then::Leave => matches!(outcome, Ok(Flow::Exit(_))),
            Then::Switch | Then::End => is_quiet,
            _ => is_quiet && self.frame == frame,
        };
        match plan.filter(is_as_planned) {
            Some(Then::Continue | Then::Switch) => {}
            Some(Then::End | Then::Leave) => return (outcome, true),
            Some(Then::Branch(condition, when)) => self.finish_branch(
                instr,
                condition,
                jumped() == when,
                instr.target() != Some(index as u32 + 1),
            ),
            Some(Then::Iterate(item)) => self.finish_iteration(instr, item, jumped(), position),
            None => {
                self.trace.code.truncate(start);
                self.inlined = inlined;
                return (
                    outcome,
                    self.record_step(position, running.filter(|&running| running == frame)),
                );
            }
        }
        (outcome, false)
    }

    /// A trace follows a step only within the same frame. Returns whether it is complete.
    fn record_step(&mut self, position: usize, same_frame: Option<Frame>) -> bool {
        self.sync(position);
        let next = self.trace.emit(Op::Step, &[], 0);
        let Some(frame) = same_frame else {
            return self.trace.emit(Op::Jump, &[next], 0) > next;
        };
        self.trace.emit(Op::At, &[], 0);
        self.expect_int(next, address(frame.quick()) as i64);
        false
    }

    fn sync(&mut self, position: usize) {
        self.trace.emit(Op::Sync, &[], position);
        self.inlined = 0;
    }

    fn finish_branch(&mut self, instr: Instr, condition: Val, holds: bool, matters: bool) {
        let zero = self.trace.int(0);
        if matters {
            self.guard(Cond::Eq, condition, zero, !holds);
        }
        self.consume(instr);
    }

    /// `None` asks for a step.
    fn translate(&mut self, instr: Instr) -> Option<Then> {
        let result = match instr {
            Instr::Jump { .. } => None,
            Instr::Resume if self.inlined > 0 => None,
            Instr::Resume | Instr::Loop { .. } => {
                self.trace.emit(Op::Poll, &[], 0);
                None
            }
            Instr::Move { src, .. } => Some(self.read(src).val),
            Instr::Clear { reg } => {
                let empty = self.trace.constant(&Value::EMPTY);
                if self.is_local(reg) {
                    self.write(reg, empty)
                } else {
                    self.kill(reg)
                }
                None
            }
            Instr::CheckBound { reg } => {
                let value = self.slot(reg).val;
                self.guard_filled(value);
                None
            }
            Instr::Unary {
                op: UnaryOp::Not,
                src,
                ..
            }
            | Instr::JumpIf { src, .. }
                if let Some((_, returns)) =
                    plan::truth_method(self.thread, &self.frame.read(src)) =>
            {
                let (object, name) = (
                    self.read(src),
                    if returns == Return::Truth {
                        intern!("__bool__")
                    } else {
                        intern!("__len__")
                    },
                );
                plan::constant(self.thread, object.now.class(), intern!("__bool__"))?;
                return self.inline_special(Some(instr), name, &[&object], returns);
            }
            Instr::Unary { op, src, .. }
                if let Some(name) = plan::unary_name(op)
                    && plan::special(self.thread, &self.frame.read(src), name).is_some() =>
            {
                let object = self.read(src);
                return self.inline_special(Some(instr), name, &[&object], Return::Store);
            }
            Instr::Compare {
                op: CompareOp::In | CompareOp::NotIn,
                lhs,
                rhs,
                ..
            }
            | Instr::JumpIfCompare {
                op: CompareOp::In | CompareOp::NotIn,
                lhs,
                rhs,
                ..
            } if plan::special(self.thread, &self.frame.read(rhs), intern!("__contains__"))
                .is_some() =>
            {
                let (item, container) = (self.read(lhs), self.read(rhs));
                return self.inline_special(
                    Some(instr),
                    intern!("__contains__"),
                    &[&container, &item],
                    Return::Truth,
                );
            }
            Instr::EnterExcept { .. }
            | Instr::LeaveExcept { .. }
            | Instr::JumpUnlessMatches { .. } => {
                return self.handler_instruction(instr);
            }
            Instr::Unary { op, src, .. } => Some(self.unary(op, src)),
            Instr::Binary {
                op,
                in_place,
                lhs,
                rhs,
                ..
            } => return self.binary(instr, op, in_place, lhs, rhs),
            Instr::Compare { op, lhs, rhs, .. } | Instr::JumpIfCompare { op, lhs, rhs, .. }
                if let Some(method) = protocol::leading_comparison(
                    self.thread,
                    op,
                    &self.frame.read(lhs),
                    &self.frame.read(rhs),
                ) =>
            {
                return self.inline_operator(
                    method,
                    &protocol::comparison_names(op),
                    [lhs, rhs],
                    Return::Comparison,
                );
            }
            Instr::Compare { op, lhs, rhs, .. } => Some(self.compare_value(op, lhs, rhs)),
            Instr::JumpIfCompare {
                op, when, lhs, rhs, ..
            } => {
                return Some(Then::Branch(self.compare_truth(op, lhs, rhs), when));
            }
            Instr::JumpIf { when, src, .. } => return Some(Then::Branch(self.truth(src), when)),
            Instr::Call { .. } => return self.call(instr),
            Instr::CallStar { base, keywords, .. } => return self.call_star(instr, base, keywords),
            Instr::Return { src } => return self.return_value(src),
            Instr::Yield { dst, src } => return self.yield_value(dst, src),
            Instr::YieldFrom { iter, .. } => return self.delegate(iter),
            Instr::ForIter { dst, iter, .. } => return self.for_iter(dst, iter),
            _ => {
                return self
                    .object_instruction(instr)
                    .or_else(|| self.container_instruction(instr));
            }
        };
        self.finish(instr, result)
    }

    /// Takes back what a rule has emitted, if it turns out not to apply.
    fn attempt<R>(&mut self, rule: impl FnOnce(&mut Self) -> Option<R>) -> Option<R> {
        let start = self.trace.code.len();
        rule(self).or_else(|| {
            self.trace.code.truncate(start);
            None
        })
    }

    /// Whether the value probably came from a constant, so that a guard on its identity is free.
    fn is_constant(&self, value: &Traced) -> bool {
        self.trace
            .code
            .iter()
            .any(|ins| ins.op == Op::Const && ins.imm as u64 == value.now.bits())
    }

    fn with_constant(&mut self, op: Op, a: Val, b: i64) -> Val {
        let b = self.trace.int(b);
        self.trace.emit(op, &[a, b], 0)
    }

    fn fixed_field(&mut self, object: &Traced, offset: usize, now: &Value) -> Traced {
        Traced {
            val: self.trace.emit(Op::LoadFixed, &[object.val], offset),
            now: now.clone(),
        }
    }

    fn is_local(&self, reg: Reg) -> bool {
        usize::from(reg) < self.frame.unit().code.body().locals.len()
    }

    fn slot(&mut self, reg: Reg) -> Traced {
        Traced {
            val: self.trace.emit(Op::LoadSlot, &[], reg.into()),
            now: self.frame.register(reg).get(),
        }
    }

    fn window(&mut self, base: Reg, count: u16) -> Vec<Traced> {
        (base..base + count).map(|reg| self.slot(reg)).collect()
    }

    fn read(&mut self, src: Src) -> Traced {
        match src.operand() {
            Operand::Read(reg) | Operand::Take(reg) => self.slot(reg),
            Operand::Const(_) => self.constant(self.frame.read(src)),
        }
    }

    /// Something else must keep the value alive until the next invalidation.
    fn constant(&mut self, now: Value) -> Traced {
        Traced {
            val: self.trace.constant(&now),
            now,
        }
    }

    fn write(&mut self, reg: Reg, value: Val) {
        self.trace.emit(
            if self.is_local(reg) {
                Op::StoreLocal
            } else {
                Op::StoreTemp
            },
            &[value],
            reg.into(),
        );
    }

    fn kill(&mut self, reg: Reg) {
        self.trace.emit(Op::KillTemp, &[], reg.into());
    }

    fn consume(&mut self, instr: Instr) {
        let frame = self.frame;
        instr.accesses(frame.unit().code.body(), false, |access| {
            if let minipy_compiler::bytecode::Access::Take(reg) = access {
                self.kill(reg);
            }
        });
    }

    fn finish(&mut self, instr: Instr, result: Option<Val>) -> Option<Then> {
        self.consume(instr);
        instr
            .dst()
            .zip(result)
            .into_iter()
            .for_each(|(dst, result)| self.write(dst, result));
        Some(Then::Continue)
    }

    fn guard(&mut self, cond: Cond, a: Val, b: Val, holds: bool) {
        self.trace.emit(
            if holds { Op::Guard } else { Op::GuardNot },
            &[a, b],
            cond as usize,
        );
    }

    fn expect_int(&mut self, val: Val, expected: i64) {
        let expected = self.trace.int(expected);
        self.guard(Cond::Eq, val, expected, true);
    }

    fn guard_filled(&mut self, value: Val) {
        let empty = self.trace.constant(&Value::EMPTY);
        self.guard(Cond::Eq, value, empty, false);
    }

    fn guard_identity(&mut self, value: &Traced) {
        let expected = self.trace.constant(&value.now);
        self.guard(Cond::Eq, value.val, expected, true);
        self.kept.push(value.now.clone());
    }

    /// Proves the value's class, and the layout of its attributes. `None` if that is not to be done.
    fn guard_shape(&mut self, value: &Traced) -> Option<()> {
        match (value.now.header(), self.is_general) {
            (_, true) => return None,
            _ if self.number(value).is_some() => {}
            (Some(_), _) if value.now.exact::<Int>().is_none() => {
                _ = self
                    .trace
                    .emit(Op::GuardShape, &[value.val], value.now.shape_id() as usize)
            }
            // An integer that is boxed now may be a virtual box in the trace.
            (Some(_), _) => return None,
            (None, _) => self.guard_identity(value),
        }
        Some(())
    }

    /// As `guard_shape`, if the value is an exact instance of a core class.
    fn guard_exact<T: Payload>(&mut self, value: &Traced) -> Option<Ref<T>> {
        let object = value.now.exact::<T>()?.to_ref();
        self.guard_shape(value).map(|()| object)
    }

    fn call_helper(&mut self, op: Op, helper: usize, args: &[&Traced]) -> Val {
        self.trace.emit(
            op,
            &args.iter().map(|arg| arg.val).collect::<Vec<_>>(),
            helper,
        )
    }

    /// A new object with these words after its header.
    fn allocate(&mut self, shape: u32, fields: &[Val]) -> Val {
        let size = minipy_vm::heap::cells::cell_size(8 + 8 * fields.len());
        let object = self.trace.emit(Op::New, &[], size << 32 | shape as usize);
        for (offset, &field) in (8..).step_by(8).zip(fields) {
            let op = if self.trace[field].op.result() == crate::ir::Type::Obj {
                Op::InitObj
            } else {
                Op::Store
            };
            self.trace.emit(op, &[object, field], offset);
        }
        object
    }
}

/// The most words that an inline allocation can have after its header.
const MAX_FIELDS: usize = minipy_vm::heap::cells::MAX_SLAB_CELL / 8 - 1;
const MAX_ITEMS: usize = MAX_FIELDS - 2;
