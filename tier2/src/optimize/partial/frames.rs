//! Registers and frames, which stay abstract until a `Sync` writes them out.

use std::collections::BTreeMap;

use minipy_compiler::bytecode::Reg;
use minipy_vm::Value;
use minipy_vm::interp::{Frame, State};

use super::{Evaluator, Knowledge, Register, VirtualFrame};
use crate::ir::{Field, Ins, Op, Val};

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
            Op::StoreLocal | Op::StoreTemp => self.store_register(ins, Some(self.arg(ins, 0))),
            Op::KillTemp => self.store_register(ins, None),
            Op::PushFrame => self.frames.push(VirtualFrame {
                push: val,
                registers: BTreeMap::new(),
            }),
            Op::PopFrame => {
                self.frames.pop();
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
                Some(&value) => Knowledge::Alias(value),
                None => Knowledge::Dynamic(self.out.constant(&Value::EMPTY)),
            };
        }
        if let Some(register) = self.registers.get(&reg)
            && let Some(value) = register.value
        {
            return Knowledge::Alias(value);
        }

        let register = Register {
            value: Some(load),
            loaded: Some(load),
            may_hold_pointer: true,
            is_written: false,
        };
        self.registers.insert(reg, register);
        let frame = self.out.real_frame();
        Knowledge::Dynamic(self.out.load(Op::LoadObj, frame, Field::register(reg)))
    }

    fn store_register(&mut self, store: &Ins, value: Option<Val>) {
        let reg = store.register();
        if let Some(frame) = self.frames.last_mut() {
            match value {
                Some(value) => frame.registers.insert(reg, value),
                None => frame.registers.remove(&reg),
            };
            return;
        }

        let untouched = Register {
            may_hold_pointer: store.op != Op::StoreTemp,
            ..Register::default()
        };
        let register = self.registers.entry(reg).or_insert(untouched);
        register.value = value;
        register.is_written = true;
    }

    fn running_function(&mut self) -> Knowledge {
        if let Some(frame) = self.frames.last() {
            return Knowledge::Alias(self.function_of(frame));
        }
        let frame = self.out.real_frame();
        Knowledge::Dynamic(self.out.load(Op::LoadObj, frame, Field::FRAME_FUNCTION))
    }

    fn function_of(&self, frame: &VirtualFrame) -> Val {
        self.arg(&self.source[frame.push], 0)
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
        self.sync(0);
    }

    pub(super) fn stale_registers(&self) -> Vec<StaleRegister> {
        let mut stale = Vec::new();
        for (&reg, register) in &self.registers {
            let needs_release = register.may_hold_pointer && !self.was_found_tagged(register);
            let is_stale = match register.value {
                Some(_) => register.value != register.loaded,
                // A dead temporary may go on holding anything that is not counted.
                None => needs_release,
            };
            if is_stale {
                stale.push(StaleRegister {
                    reg,
                    value: register.value,
                    needs_release,
                });
            }
        }
        stale
    }

    fn was_found_tagged(&self, register: &Register) -> bool {
        let number = register.loaded.and_then(|loaded| self.unboxed.get(&loaded));
        number.is_some_and(|number| matches!(number.boxing, Op::BoxInt | Op::BoxBool))
    }

    fn sync(&mut self, position: i64) {
        let mut frame = self.out.real_frame();
        for stale in self.stale_registers() {
            let op = if stale.needs_release {
                Op::StoreObj
            } else {
                Op::InitObj
            };
            self.write_out(op, frame, Field::register(stale.reg), stale.value);
        }
        self.registers.clear();

        for inlined in std::mem::take(&mut self.frames) {
            frame = self.build_frame(frame, &inlined);
        }
        if position != 0 {
            self.out
                .store_int(Op::Store, frame, Field::FRAME_IP, position);
        }
    }

    /// Stores a value in a residual frame. `None` stores the empty value.
    pub(super) fn write_out(&mut self, op: Op, frame: Val, field: Field, value: Option<Val>) {
        let value = match value {
            Some(value) => self.reify(value),
            None => self.out.constant(&Value::EMPTY),
        };
        self.out.store(op, frame, field, value);
    }

    /// Pushes a real frame above the residual `caller`, as tier 1 would have. Gives the residual frame.
    fn build_frame(&mut self, caller: Val, inlined: &VirtualFrame) -> Val {
        let push = &self.source[inlined.push];
        let register_count = self.source[push.args[1]].imm as Reg;
        let returns = self.source[push.args[2]].imm;

        let out = &mut self.out;
        out.store_int(Op::Store, caller, Field::FRAME_IP, push.imm);
        let frame = out.load_from_thread(Op::LoadFrame, Field::THREAD_TOP);
        let size = Frame::register_offset(register_count);
        let top = out.emit_by(Op::Offset, frame, size as i64);
        let caller_depth = out.load(Op::Load32, caller, Field::FRAME_DEPTH);
        let depth = out.emit_by(Op::Add, caller_depth, 1);
        out.store_in_thread(Op::Store, Field::THREAD_TOP, top);
        out.store_in_thread(Op::Store, Field::THREAD_FRAME, frame);

        out.store(Op::Store, frame, Field::FRAME_PREVIOUS, caller);
        out.store(Op::Store32, frame, Field::FRAME_DEPTH, depth);
        out.store_int(Op::Store8, frame, Field::FRAME_RETURNS, returns);
        out.store_int(Op::Store8, frame, Field::FRAME_STATE, State::Running as i64);
        let function = self.function_of(inlined);
        self.write_out(Op::InitObj, frame, Field::FRAME_FUNCTION, Some(function));
        for field in [
            Field::FRAME_NAMESPACE,
            Field::FRAME_HANDLED,
            Field::FRAME_OBJECT,
        ] {
            self.write_out(Op::InitObj, frame, field, None);
        }

        for reg in 0..register_count {
            let value = inlined.registers.get(&reg).copied();
            self.write_out(Op::InitObj, frame, Field::register(reg), value);
        }
        frame
    }
}
