//! The partial evaluator.
//!
//! Most of what the interpreter does is bookkeeping whose outcome is known once the path is: which
//! register holds which value, which frames exist, what is in an object that was just made. This
//! pass runs the trace over abstract values and does that bookkeeping itself. Each value is
//! *static* (a constant), *virtual* (a box or an object that has not been made) or *dynamic*, and
//! only work on dynamic values is left in the residual trace. Something virtual is reified when an
//! instruction needs its address; a guard only notes how to reify it, in case it fails.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::HashMap;
use minipy_vm::eval::{Frame, State};
use minipy_vm::{Thread, Value};

use crate::ir::{Cond, Effect, Exit, Ins, Op, Trace, Type, Val};

/// What is known of a value of the recording.
#[derive(Clone)]
enum Binding {
    /// This value of the residual trace.
    Dynamic(Val),
    Static,
    /// The same as an earlier value.
    Alias(Val),
    /// A number that has not been boxed.
    Boxed(Op, Val),
    Object {
        header: i64,
        fields: BTreeMap<i64, Val>,
    },
}

/// A register of the real frame that the trace has touched.
#[derive(Clone, Copy, Default)]
struct Register {
    /// What it should hold. `None` is a dead temporary.
    value: Option<Val>,
    /// What was loaded from it, and is still there.
    loaded: Option<Val>,
    may_hold_pointer: bool,
}

struct VirtualFrame {
    /// The `PushFrame` that made it.
    push: Val,
    registers: BTreeMap<i64, Val>,
}

struct Evaluator<'a> {
    source: &'a Trace,
    out: Trace,
    virtualize: bool,
    bindings: Vec<Binding>,
    /// Whether each value is known to be no pointer.
    is_immediate: Vec<bool>,
    registers: BTreeMap<i64, Register>,
    frames: Vec<VirtualFrame>,
    /// The current bytecode instruction, and its exit once a guard has needed one.
    position: (i64, Option<u32>),
}

pub fn partially_evaluate(source: &Trace, virtualize: bool) -> Trace {
    let (out, bindings, registers, frames, position) = Default::default();
    let mut evaluator = Evaluator {
        source,
        out,
        virtualize,
        bindings,
        is_immediate: vec![false; source.code.len()],
        registers,
        frames,
        position,
    };
    for (index, ins) in (0..).zip(&source.code) {
        let binding = evaluator.evaluate(Val(index), ins);
        evaluator.bindings.push(binding);
    }
    evaluator.out
}

impl Evaluator<'_> {
    fn arg(&self, ins: &Ins, index: usize) -> Val {
        let val = ins.args[index];
        if let Binding::Alias(original) = self.bindings[val.index()] { original } else { val }
    }

    fn is_virtual(&self, val: Val) -> bool {
        matches!(self.bindings[val.index()], Binding::Boxed(..) | Binding::Object { .. })
    }

    fn evaluate(&mut self, val: Val, ins: &Ins) -> Binding {
        match ins.op.effect() {
            Effect::Constant => Binding::Static,
            Effect::Abstract => self.frame_operation(val, ins),
            _ => self.virtual_operation(ins).unwrap_or_else(|| self.residualize(ins)),
        }
    }

    fn frame_operation(&mut self, val: Val, ins: &Ins) -> Binding {
        let stored = ins.args.first().map(|_| self.arg(ins, 0));
        match (ins.op, self.frames.last_mut()) {
            (Op::At, _) => self.position = (ins.imm, None),
            (Op::LoadSlot, Some(frame)) => {
                let known = frame.registers.get(&ins.imm);
                return known.map_or_else(
                    || Binding::Dynamic(self.out.constant(&Value::EMPTY)),
                    |&known| Binding::Alias(known),
                );
            }
            (Op::LoadSlot, None) => {
                if let Some(known) = self.registers.get(&ins.imm).and_then(|register| register.value) {
                    return Binding::Alias(known);
                }
                self.registers
                    .insert(ins.imm, Register { value: Some(val), loaded: Some(val), may_hold_pointer: true });
                let frame = self.out.real_frame();
                return Binding::Dynamic(self.out.emit(Op::LoadObj, &[frame], Frame::register_offset(ins.imm as u16)));
            }
            (Op::StoreLocal | Op::StoreTemp | Op::KillTemp, Some(frame)) => {
                frame.registers.remove(&ins.imm);
                frame.registers.extend(stored.map(|stored| (ins.imm, stored)));
            }
            (Op::StoreLocal | Op::StoreTemp | Op::KillTemp, None) => {
                let untouched = Register { may_hold_pointer: ins.op != Op::StoreTemp, ..Register::default() };
                self.registers.entry(ins.imm).or_insert(untouched).value = stored;
            }
            (Op::Function, Some(frame)) => {
                let push = &self.source[frame.push];
                return Binding::Alias(self.arg(push, 0));
            }
            (Op::Function, None) => {
                let frame = self.out.real_frame();
                return Binding::Dynamic(self.out.emit(Op::LoadObj, &[frame], Frame::FUNCTION_OFFSET));
            }
            (Op::PushFrame, _) => self.frames.push(VirtualFrame { push: val, registers: BTreeMap::new() }),
            (Op::PopFrame, _) => drop(self.frames.pop()),
            (Op::Sync, _) => self.sync(ins.imm),
            (Op::Discard, _) => {
                (0..ins.imm).for_each(|local| {
                    _ = self
                        .registers
                        .entry(local)
                        .or_insert(Register { may_hold_pointer: true, ..Register::default() })
                });
                self.registers.values_mut().for_each(|register| register.value = None);
                self.sync(0);
            }
            _ => unreachable!("{:?} is not abstract", ins.op),
        }
        Binding::Static
    }

    /// Does the operation now, if it makes or concerns something virtual.
    fn virtual_operation(&mut self, ins: &Ins) -> Option<Binding> {
        match ins.op {
            _ if !self.virtualize => return None,
            Op::BoxInt | Op::BoxFloat | Op::BoxBool => return Some(Binding::Boxed(ins.op, self.arg(ins, 0))),
            Op::New => return Some(Binding::Object { header: ins.imm, fields: BTreeMap::new() }),
            // What has not been made is not `None`, nor any other singleton that is no bool.
            Op::GuardNot if Cond::of(ins.imm) == Cond::Eq && self.is_virtual(self.arg(ins, 0)) => {
                let singletons =
                    [Value::NONE, Value::EMPTY, Value::NOT_IMPLEMENTED].map(|value| Some(value.bits() as i64));
                return singletons.contains(&self.source.known(self.arg(ins, 1))).then_some(Binding::Static);
            }
            _ => {}
        }
        let (subject, operand) =
            (ins.args.first().map(|_| self.arg(ins, 0))?, ins.args.get(1).map(|_| self.arg(ins, 1)));
        let known_operand = operand.and_then(|operand| self.source.known(operand));
        match (ins.op, &mut self.bindings[subject.index()]) {
            (Op::UnboxInt, Binding::Boxed(Op::BoxInt, number))
            | (Op::UnboxFloat, Binding::Boxed(Op::BoxFloat, number))
            | (Op::UnboxBool, Binding::Boxed(Op::BoxBool, number)) => Some(Binding::Alias(*number)),
            (Op::GuardShape, Binding::Object { header, .. }) => {
                (*header as u32 == ins.imm as u32).then_some(Binding::Static)
            }
            (Op::LoadObj | Op::LoadInt | Op::LoadFixed | Op::LoadFixedInt, Binding::Object { fields, .. }) => {
                fields.get(&ins.imm).copied().map(Binding::Alias)
            }
            (Op::LoadItem, Binding::Object { fields, .. }) => {
                fields.get(&(ins.imm + 8 * known_operand?)).copied().map(Binding::Alias)
            }
            (Op::StoreObj | Op::InitObj | Op::Store, Binding::Object { fields, .. }) => {
                fields.insert(ins.imm, operand?);
                Some(Binding::Static)
            }
            // The only narrow field is the shape.
            (Op::Store32, Binding::Object { header, .. }) => {
                *header = *header >> 32 << 32 | known_operand?;
                Some(Binding::Static)
            }
            _ => None,
        }
    }

    fn residualize(&mut self, ins: &Ins) -> Binding {
        if matches!(ins.op, Op::UnboxInt | Op::UnboxBool) {
            let unboxed = self.arg(ins, 0);
            self.is_immediate[unboxed.index()] = true;
        }
        let args = (0..ins.args.len()).map(|index| self.reify(self.arg(ins, index))).collect();
        let exit = ins.op.may_exit().then(|| self.exit());
        Binding::Dynamic(self.out.push(Ins { args, exit, ..*ins }))
    }

    /// The value in the residual trace, making it there if it was virtual.
    fn reify(&mut self, val: Val) -> Val {
        let (made, fields) = match std::mem::replace(&mut self.bindings[val.index()], Binding::Static) {
            Binding::Static => return self.out.push(self.source[val].clone()),
            Binding::Alias(_) => unreachable!("`arg` looks through aliases"),
            Binding::Dynamic(known) => (known, BTreeMap::new()),
            Binding::Boxed(op, number) => {
                let number = self.reify(number);
                self.position.1 = None;
                (self.out.emit(op, &[number], 0), BTreeMap::new())
            }
            Binding::Object { header, fields } => {
                // An exit that was noted while the object was virtual would make a second one.
                self.position.1 = None;
                (self.out.push(Ins::new(Op::New, &[], header)), fields)
            }
        };
        self.bindings[val.index()] = Binding::Dynamic(made);
        for (offset, field) in fields {
            let field = self.reify(field);
            let op = if self.out[field].op.result() == Type::Obj { Op::InitObj } else { Op::Store };
            self.out.emit(op, &[made, field], offset as usize);
        }
        made
    }

    /// The registers of the real frame whose memory is out of date, and whether it needs releasing.
    fn dirty_registers(&self) -> Vec<(i64, Option<Val>, bool)> {
        let is_owner = |register: &Register| {
            register.may_hold_pointer && !register.loaded.is_some_and(|loaded| self.is_immediate[loaded.index()])
        };
        let all = self
            .registers
            .iter()
            .filter(|(_, register)| register.value.map_or(is_owner(register), |value| Some(value) != register.loaded));
        all.map(|(&reg, register)| (reg, register.value, is_owner(register))).collect()
    }

    fn sync(&mut self, position: i64) {
        let mut frame = self.out.real_frame();
        for (reg, value, is_owner) in self.dirty_registers() {
            self.write(
                if is_owner { Op::StoreObj } else { Op::InitObj },
                frame,
                Frame::register_offset(reg as u16),
                value,
            );
        }
        self.registers.clear();
        for inlined in std::mem::take(&mut self.frames) {
            frame = self.build_frame(frame, &inlined);
        }
        if position != 0 {
            self.write_int(Op::Store, frame, Frame::IP_OFFSET, position);
        }
    }

    fn write(&mut self, op: Op, frame: Val, offset: usize, value: Option<Val>) {
        let value = match value {
            Some(value) => self.reify(value),
            None => self.out.constant(&Value::EMPTY),
        };
        self.out.emit(op, &[frame, value], offset);
    }

    fn write_int(&mut self, op: Op, frame: Val, offset: usize, int: i64) {
        let int = self.out.int(int);
        self.out.emit(op, &[frame, int], offset);
    }

    fn build_frame(&mut self, caller: Val, inlined: &VirtualFrame) -> Val {
        let push = &self.source[inlined.push];
        let [count, returns] = [1, 2].map(|index| self.source[push.args[index]].imm);
        self.write_int(Op::Store, caller, Frame::IP_OFFSET, push.imm);
        let frame = self.out.thread_field(Op::LoadFrame, Thread::TOP_OFFSET);
        let (size, one) = (self.out.int(Frame::register_offset(count as u16) as i64), self.out.int(1));
        let (top, depth) =
            (self.out.emit(Op::Offset, &[frame, size], 0), self.out.emit(Op::Load32, &[caller], Frame::DEPTH_OFFSET));
        let depth = self.out.emit(Op::Add, &[depth, one], 0);
        self.out.set_thread_field(Thread::TOP_OFFSET, top);
        self.out.set_thread_field(Thread::FRAME_OFFSET, frame);
        self.out.emit(Op::Store, &[frame, caller], Frame::PREVIOUS_OFFSET);
        self.out.emit(Op::Store32, &[frame, depth], Frame::DEPTH_OFFSET);
        self.write_int(Op::Store8, frame, Frame::RETURNS_OFFSET, returns);
        self.write_int(Op::Store8, frame, Frame::STATE_OFFSET, State::Running as i64);
        self.write(Op::InitObj, frame, Frame::FUNCTION_OFFSET, Some(self.arg(push, 0)));
        [Frame::NAMESPACE_OFFSET, Frame::HANDLED_OFFSET, Frame::OBJECT_OFFSET]
            .into_iter()
            .for_each(|offset| self.write(Op::InitObj, frame, offset, None));
        (0..count).for_each(|reg| {
            self.write(Op::InitObj, frame, Frame::register_offset(reg as u16), inlined.registers.get(&reg).copied())
        });
        frame
    }

    fn exit(&mut self) -> u32 {
        if let Some(exit) = self.position.1 {
            return exit;
        }
        let mut writer =
            ResumeWriter { evaluator: self, code: Trace::default(), values: Vec::new(), written: HashMap::new() };
        writer.write_state();
        let exit = Exit { values: writer.values, owned: Vec::new(), resume: Rc::new(writer.code) };
        self.out.exits.push(exit);
        *self.position.1.insert(self.out.exits.len() as u32 - 1)
    }
}

/// Writes the code that would bring an evaluator to its present state.
struct ResumeWriter<'a> {
    evaluator: &'a Evaluator<'a>,
    code: Trace,
    values: Vec<Val>,
    written: HashMap<Val, Val>,
}

impl ResumeWriter<'_> {
    fn write_state(&mut self) {
        let evaluator = self.evaluator;
        for (reg, value, is_owner) in evaluator.dirty_registers() {
            let value = value.map(|value| self.value(value));
            let op = if value.is_none() {
                Op::KillTemp
            } else if is_owner {
                Op::StoreLocal
            } else {
                Op::StoreTemp
            };
            self.code.emit(op, value.as_slice(), reg as usize);
        }
        for frame in &evaluator.frames {
            let push = &evaluator.source[frame.push];
            let args = [0, 1, 2].map(|index| self.value(evaluator.arg(push, index)));
            self.code.push(Ins::new(Op::PushFrame, &args, push.imm));
            for (&reg, &value) in &frame.registers {
                let value = self.value(value);
                self.code.emit(Op::StoreTemp, &[value], reg as usize);
            }
        }
        self.code.push(Ins::new(Op::At, &[], evaluator.position.0));
    }

    fn value(&mut self, val: Val) -> Val {
        if let Some(&written) = self.written.get(&val) {
            return written;
        }
        let (evaluator, binding) = (self.evaluator, &self.evaluator.bindings[val.index()]);
        let ins = match binding {
            Binding::Static | Binding::Alias(_) => evaluator.source[val].clone(),
            Binding::Dynamic(known) if evaluator.out.known(*known).is_some() => evaluator.out[*known].clone(),
            Binding::Dynamic(known) => {
                self.values.push(*known);
                let op = match evaluator.out[*known].op.result() {
                    Type::Obj => Op::Input,
                    Type::Float => Op::InputFloat,
                    _ => Op::InputInt,
                };
                Ins::new(op, &[], self.values.len() as i64 - 1)
            }
            Binding::Boxed(op, number) => Ins::new(*op, &[self.value(*number)], 0),
            Binding::Object { header, .. } => Ins::new(Op::New, &[], *header),
        };
        let made = self.code.push(ins);
        self.written.insert(val, made);
        if let Binding::Object { fields, .. } = binding {
            for (&offset, &field) in fields {
                let field = self.value(field);
                let op = if self.code[field].op.result() == Type::Obj { Op::InitObj } else { Op::Store };
                self.code.emit(op, &[made, field], offset as usize);
            }
        }
        made
    }
}
