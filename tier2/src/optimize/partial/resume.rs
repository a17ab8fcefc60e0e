//! Exits: the code that re-creates what is virtual, should a guard fail.

use std::rc::Rc;

use hashbrown::HashMap;

use super::{Binding, Evaluator};
use crate::ir::{Exit, Ins, Op, Trace, Type, Val};

impl Evaluator<'_> {
    pub(super) fn exit(&mut self) -> u32 {
        if let Some(exit) = self.position.1 {
            return exit;
        }
        let mut writer = ResumeWriter {
            evaluator: self,
            code: Trace::default(),
            values: Vec::new(),
            written: HashMap::new(),
        };
        writer.write_state();
        let exit = Exit {
            values: writer.values,
            owned: Vec::new(),
            resume: Rc::new(writer.code),
        };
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
            Binding::Dynamic(known) if evaluator.out.known(*known).is_some() => {
                evaluator.out[*known].clone()
            }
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
            Binding::Wide(low, high) => {
                Ins::new(Op::BoxWide, &[self.value(*low), self.value(*high)], 0)
            }
            Binding::Object { header, .. } => Ins::new(Op::New, &[], *header),
        };
        let made = self.code.push(ins);
        self.written.insert(val, made);
        if let Binding::Object { fields, .. } = binding {
            for &(offset, field) in fields.values() {
                let field = self.value(field);
                let op = if self.code[field].op.result() == Type::Obj {
                    Op::InitObj
                } else {
                    Op::Store
                };
                self.code.emit(op, &[made, field], offset as usize);
            }
        }
        made
    }
}
