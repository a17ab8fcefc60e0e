//! Registers and frames, which stay abstract until a `Sync` writes them out.

use std::collections::BTreeMap;

use minipy_compiler::bytecode::Reg;
use minipy_vm::interp::{Frame, State};

use super::{Evaluator, Knowledge, Register, VirtualFrame};
use crate::ir::{ALLOWANCE_REGISTER, Call, Callee, Field, Immediate, Ins, Op, Type, Val};
use crate::layout::EMPTY;

/// A register of the real frame whose memory is out of date.
pub(super) struct StaleRegister {
    pub reg: Reg,
    /// What it should hold. `None` is a dead temporary.
    pub value: Option<Val>,
    /// What its memory holds now may be an object.
    pub needs_release: bool,
}

impl Evaluator<'_> {
    pub(super) fn frame_operation(&mut self, val: Val, ins: &Ins) -> Knowledge {
        match ins.op {
            Op::LoadSlot => return self.load_register(val, ins.register()),
            Op::Function => return self.running_function(),
            Op::StoreLocal => self.set_register(ins.register(), Some(self.arg(ins, 0)), true),
            Op::StoreTemp => self.set_register(ins.register(), Some(self.arg(ins, 0)), false),
            Op::KillTemp => self.set_register(ins.register(), None, true),
            Op::PushFrame | Op::PushGenerator => self.frames.push(VirtualFrame {
                call: Call::of(self.source, ins),
                function: self.holding(self.arg(ins, 0)),
                registers: BTreeMap::new(),
            }),
            Op::PopFrame => {
                self.frames.pop();
                self.has_let_go = true;
            }
            Op::Sync => self.sync(ins.imm),
            Op::Discard => self.discard(ins.imm as Reg),
            op => unreachable!("{op:?} is not about frames"),
        }
        Knowledge::Static
    }

    fn load_register(&mut self, load: Val, reg: Reg) -> Knowledge {
        if let Some(frame) = self.frames.last() {
            return match frame.registers.get(&reg) {
                Some(held) => Knowledge::Alias(held.value),
                None => Knowledge::Dynamic(self.emit_constant(Type::Obj, EMPTY)),
            };
        }
        match self.registers.get(&reg).and_then(|register| register.value) {
            Some(value) => Knowledge::Alias(value),
            None => self.load_real_register(load, reg),
        }
    }

    /// `load` is to stand for what the register's memory holds.
    pub(super) fn load_real_register(&mut self, load: Val, reg: Reg) -> Knowledge {
        let register = Register {
            value: Some(load),
            loaded: Some(load),
            may_hold_pointer: true,
            is_written: false,
        };
        self.registers.insert(reg, register);
        let frame = self.real_frame();
        Knowledge::Dynamic(self.load(Op::LoadObj, frame, Field::register(reg)))
    }

    /// `None` leaves it dead.
    pub(super) fn set_register(&mut self, reg: Reg, value: Option<Val>, may_be_live: bool) {
        let is_written = self.has_begun();
        let held = value
            .filter(|&value| self.known(value) != Some(EMPTY.cast_signed()))
            .map(|value| self.holding(value));
        if let Some(frame) = self.frames.last_mut() {
            let old = match held {
                Some(held) => frame.registers.insert(reg, held),
                None => frame.registers.remove(&reg),
            };
            return self.let_go(old.map(|old| old.value));
        }

        let untouched = Register {
            may_hold_pointer: may_be_live,
            ..Register::default()
        };
        let register = self.registers.entry(reg).or_insert(untouched);
        let old = std::mem::replace(&mut register.value, value);
        register.is_written = is_written;
        self.let_go(old);
    }

    fn running_function(&mut self) -> Knowledge {
        if let Some(frame) = self.frames.last() {
            return Knowledge::Alias(frame.function.value);
        }
        let frame = self.real_frame();
        Knowledge::Dynamic(self.load(Op::LoadObj, frame, Field::FRAME_FUNCTION))
    }

    /// Empties the real frame. Its temporaries are dead already, but for those that the trace knows of.
    fn discard(&mut self, locals: Reg) {
        let untouched = Register {
            may_hold_pointer: true,
            ..Register::default()
        };
        for reg in 0..locals {
            self.registers.entry(reg).or_insert(untouched);
        }
        for register in self.registers.values_mut() {
            register.value = None;
        }
        self.write_registers_out();
    }

    pub(super) fn stale_registers(&self) -> impl Iterator<Item = StaleRegister> {
        self.registers.iter().filter_map(|(&reg, register)| {
            if register.value.is_some() && register.value == register.loaded {
                return None;
            }
            // A dead temporary may go on holding anything that is not counted.
            let needs_release = self.needs_release(register);
            (register.value.is_some() || needs_release).then_some(StaleRegister {
                reg,
                value: register.value,
                needs_release,
            })
        })
    }

    fn needs_release(&self, register: &Register) -> bool {
        let was_found_tagged = |loaded: Val| match self.knowledge[loaded.index()] {
            Knowledge::Dynamic(residual) => self
                .unboxed
                .get(&residual)
                .is_some_and(|number| matches!(number.boxing, Op::BoxInt | Op::BoxBool)),
            _ => false,
        };
        register.may_hold_pointer && !register.loaded.is_some_and(was_found_tagged)
    }
}

/// Writing frames out. A frame here is a residual value.
impl Evaluator<'_> {
    pub(super) fn thread(&mut self) -> Val {
        self.emit(Ins::new(Op::Thread, &[]))
    }

    pub(super) fn real_frame(&mut self) -> Val {
        let thread = self.thread();
        self.load(Op::LoadFrame, thread, Field::THREAD_FRAME)
    }

    fn store_int(&mut self, op: Op, frame: Val, field: Field, int: impl Immediate) {
        let int = self.emit_constant(Type::Int, int);
        self.store(op, frame, field, int);
    }

    pub(super) fn with_constant(&mut self, op: Op, word: Val, constant: usize) -> Val {
        let constant = self.emit_constant(Type::Int, constant);
        self.emit(Ins::new(op, &[word, constant]))
    }

    /// `None` stores the empty value.
    fn write_out(&mut self, op: Op, frame: Val, field: Field, value: Option<Val>) {
        let value = match value {
            Some(value) => self.reify(value),
            None => self.emit_constant(Type::Obj, EMPTY),
        };
        self.store(op, frame, field, value);
    }

    /// Leaves nothing that counts in the memory of a register of the real frame.
    pub(super) fn empty_register(&mut self, reg: Reg) {
        if self.needs_release(&self.registers[&reg]) {
            let frame = self.real_frame();
            self.write_out(Op::StoreObj, frame, Field::register(reg), None);
        }
    }

    /// Brings the real frame up to date, and gives it.
    pub(super) fn write_registers_out(&mut self) -> Val {
        let frame = self.real_frame();
        for stale in self.stale_registers().collect::<Vec<_>>() {
            let op = if stale.needs_release {
                Op::StoreObj
            } else {
                Op::InitObj
            };
            self.write_out(op, frame, Field::register(stale.reg), stale.value);
        }
        self.registers.clear();
        frame
    }

    fn sync(&mut self, position: i64) {
        let mut frame = self.write_registers_out();
        for inlined in std::mem::take(&mut self.frames) {
            let caller = frame;
            frame = match inlined.call.callee {
                Callee::Function(_) => self.build_function_frame(&inlined),
                Callee::Generator(source) => self.build_generator(&inlined, caller, source),
            };
            self.link(frame, caller, inlined.call);
        }
        if position != 0 {
            self.store_int(Op::Store, frame, Field::FRAME_IP, position);
        }
    }

    fn build_function_frame(&mut self, inlined: &VirtualFrame) -> Val {
        let register_count = inlined.call.register_count;
        let thread = self.thread();
        let frame = self.load(Op::LoadFrame, thread, Field::THREAD_TOP);
        let top = self.with_constant(Op::Offset, frame, Frame::register_offset(register_count));
        self.store(Op::Store, thread, Field::THREAD_TOP, top);

        // The header ends with its slots, and the registers follow.
        let first = Field::FRAME_NAMESPACE.offset() as usize;
        let word_of = |field: Field| (field.offset() as usize - first) / size_of::<u64>();
        let mut empty = (1u128 << word_of(Field::register(register_count))) - 1;
        for (&reg, held) in inlined
            .registers
            .iter()
            .filter(|(reg, _)| **reg != ALLOWANCE_REGISTER)
        {
            empty &= !(1 << word_of(Field::register(reg)));
            self.initialize_frame(frame, Field::register(reg), held.value);
        }
        self.initialize_frame(frame, Field::FRAME_FUNCTION, inlined.function.value);

        let halves = [empty as u64, (empty >> u64::BITS) as u64];
        for (offset, words) in (first..).step_by(64 * size_of::<u64>()).zip(halves) {
            if words != 0 {
                let offset = self.emit_constant(Type::Int, offset);
                self.emit(Ins::with(Op::InitEmpty, &[frame, offset], words));
            }
        }
        frame
    }

    fn build_generator(&mut self, inlined: &VirtualFrame, caller: Val, source: Reg) -> Val {
        let function = self.reify(inlined.function.value);
        let generator = self.emit(Ins::new(Op::NewGenerator, &[function]));
        let frame = self.load(Op::LoadFrame, generator, Field::GENERATOR_FRAME);
        self.store(Op::InitObj, caller, Field::register(source), generator);
        for (&reg, held) in &inlined.registers {
            self.initialize_frame(frame, Field::register(reg), held.value);
        }
        frame
    }

    /// The specializer is not told, since little is loaded from a frame that has just been written out.
    fn initialize_frame(&mut self, frame: Val, field: Field, value: Val) {
        let value = self.reify(value);
        self.out.store(Op::InitObj, frame, field, value);
    }

    /// Makes the frame the running one, as tier 1 would have.
    fn link(&mut self, frame: Val, caller: Val, call: Call) {
        self.store_int(Op::Store, caller, Field::FRAME_IP, call.position);
        let caller_depth = self.load(Op::Load32, caller, Field::FRAME_DEPTH);
        let depth = self.with_constant(Op::Add, caller_depth, 1);
        self.store(Op::Store, frame, Field::FRAME_PREVIOUS, caller);
        self.store(Op::Store32, frame, Field::FRAME_DEPTH, depth);
        self.store_int(
            Op::Store8,
            frame,
            Field::FRAME_RETURNS,
            u16::from(call.returns()),
        );
        self.store_int(Op::Store8, frame, Field::FRAME_STATE, State::Running as i64);
        let thread = self.thread();
        self.store(Op::Store, thread, Field::THREAD_FRAME, frame);
    }
}
