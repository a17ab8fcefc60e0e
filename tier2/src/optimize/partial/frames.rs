//! Registers and frames, which stay abstract until a `Sync` writes them out.

use std::collections::BTreeMap;

use minipy_vm::interp::{Frame, State};
use minipy_vm::{Thread, Value};

use super::{Binding, Evaluator, Register, VirtualFrame};
use crate::ir::{Ins, Op, Val};

impl Evaluator<'_> {
    pub(super) fn frame_operation(&mut self, val: Val, ins: &Ins) -> Binding {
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
                if let Some(known) = self
                    .registers
                    .get(&ins.imm)
                    .and_then(|register| register.value)
                {
                    return Binding::Alias(known);
                }
                self.registers.insert(
                    ins.imm,
                    Register {
                        value: Some(val),
                        loaded: Some(val),
                        may_hold_pointer: true,
                        is_written: false,
                    },
                );
                let frame = self.out.real_frame();
                return Binding::Dynamic(self.out.emit(
                    Op::LoadObj,
                    &[frame],
                    Frame::register_offset(ins.imm as u16),
                ));
            }
            (Op::StoreLocal | Op::StoreTemp | Op::KillTemp, Some(frame)) => {
                frame.registers.remove(&ins.imm);
                frame
                    .registers
                    .extend(stored.map(|stored| (ins.imm, stored)));
            }
            (Op::StoreLocal | Op::StoreTemp | Op::KillTemp, None) => {
                let untouched = Register {
                    may_hold_pointer: ins.op != Op::StoreTemp,
                    ..Register::default()
                };
                let register = self.registers.entry(ins.imm).or_insert(untouched);
                (register.value, register.is_written) = (stored, true);
            }
            (Op::Function, Some(frame)) => {
                let push = &self.source[frame.push];
                return Binding::Alias(self.arg(push, 0));
            }
            (Op::Function, None) => {
                let frame = self.out.real_frame();
                return Binding::Dynamic(self.out.emit(
                    Op::LoadObj,
                    &[frame],
                    Frame::FUNCTION_OFFSET,
                ));
            }
            (Op::PushFrame, _) => self.frames.push(VirtualFrame {
                push: val,
                registers: BTreeMap::new(),
            }),
            (Op::PopFrame, _) => drop(self.frames.pop()),
            (Op::Sync, _) => self.sync(ins.imm),
            (Op::Discard, _) => {
                (0..ins.imm).for_each(|local| {
                    _ = self.registers.entry(local).or_insert(Register {
                        may_hold_pointer: true,
                        ..Register::default()
                    })
                });
                self.registers
                    .values_mut()
                    .for_each(|register| register.value = None);
                self.sync(0);
            }
            _ => unreachable!("{:?} is not abstract", ins.op),
        }
        Binding::Static
    }

    /// The registers of the real frame whose memory is out of date, and whether it needs releasing.
    pub(super) fn dirty_registers(&self) -> Vec<(i64, Option<Val>, bool)> {
        let is_owner = |register: &Register| {
            let number = register.loaded.and_then(|loaded| self.unboxed.get(&loaded));
            register.may_hold_pointer && !matches!(number, Some((Op::BoxInt | Op::BoxBool, _)))
        };
        let all = self.registers.iter().filter(|(_, register)| {
            register
                .value
                .map_or(is_owner(register), |value| Some(value) != register.loaded)
        });
        all.map(|(&reg, register)| (reg, register.value, is_owner(register)))
            .collect()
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

    pub(super) fn write(&mut self, op: Op, frame: Val, offset: usize, value: Option<Val>) {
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
        let (size, one) = (
            self.out.int(Frame::register_offset(count as u16) as i64),
            self.out.int(1),
        );
        let (top, depth) = (
            self.out.emit(Op::Offset, &[frame, size], 0),
            self.out.emit(Op::Load32, &[caller], Frame::DEPTH_OFFSET),
        );
        let depth = self.out.emit(Op::Add, &[depth, one], 0);
        self.out.set_thread_field(Thread::TOP_OFFSET, top);
        self.out.set_thread_field(Thread::FRAME_OFFSET, frame);
        self.out
            .emit(Op::Store, &[frame, caller], Frame::PREVIOUS_OFFSET);
        self.out
            .emit(Op::Store32, &[frame, depth], Frame::DEPTH_OFFSET);
        self.write_int(Op::Store8, frame, Frame::RETURNS_OFFSET, returns);
        self.write_int(
            Op::Store8,
            frame,
            Frame::STATE_OFFSET,
            State::Running as i64,
        );
        self.write(
            Op::InitObj,
            frame,
            Frame::FUNCTION_OFFSET,
            Some(self.arg(push, 0)),
        );
        [
            Frame::NAMESPACE_OFFSET,
            Frame::HANDLED_OFFSET,
            Frame::OBJECT_OFFSET,
        ]
        .into_iter()
        .for_each(|offset| self.write(Op::InitObj, frame, offset, None));
        (0..count).for_each(|reg| {
            self.write(
                Op::InitObj,
                frame,
                Frame::register_offset(reg as u16),
                inlined.registers.get(&reg).copied(),
            )
        });
        frame
    }
}
