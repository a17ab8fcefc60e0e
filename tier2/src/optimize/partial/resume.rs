//! Exits: the code that re-creates what is virtual, should a guard fail.

use std::rc::Rc;

use hashbrown::HashMap;

use super::{Evaluator, Knowledge, VirtualObject};
use crate::ir::{Exit, Ins, Op, Trace, Val};

impl Evaluator<'_> {
    /// The exit to the start of the current bytecode instruction.
    pub(super) fn exit(&mut self) -> u32 {
        if let Some(exit) = self.exit {
            return exit;
        }
        let exit = ResumeWriter::new(self).write_exit();
        let index = self.out.exits.len() as u32;
        self.out.exits.push(exit);
        self.exit = Some(index);
        index
    }
}

/// Writes the code that would bring an evaluator to its present state.
struct ResumeWriter<'a> {
    evaluator: &'a Evaluator<'a>,
    resume: Trace,
    /// The residual values that the code takes as inputs.
    passed: Vec<Val>,
    /// What stands in the code for each value of the recording so far.
    written: HashMap<Val, Val>,
}

impl<'a> ResumeWriter<'a> {
    fn new(evaluator: &'a Evaluator<'a>) -> Self {
        Self {
            evaluator,
            resume: Trace::default(),
            passed: Vec::new(),
            written: HashMap::new(),
        }
    }

    fn write_exit(mut self) -> Exit {
        self.write_real_frame();
        self.write_virtual_frames();
        self.resume.emit_with(Op::At, &[], self.evaluator.position);
        Exit {
            values: self.passed,
            owned: Vec::new(),
            resume: Rc::new(self.resume),
        }
    }

    fn write_real_frame(&mut self) {
        for stale in self.evaluator.stale_registers() {
            let Some(value) = stale.value else {
                self.resume.emit_with(Op::KillTemp, &[], stale.reg);
                continue;
            };
            let value = self.value(value);
            let op = if stale.needs_release {
                Op::StoreLocal
            } else {
                Op::StoreTemp
            };
            self.resume.emit_with(op, &[value], stale.reg);
        }
    }

    fn write_virtual_frames(&mut self) {
        let evaluator = self.evaluator;
        for frame in &evaluator.frames {
            let push = &evaluator.source[frame.push];
            let push = push.renaming(|arg| self.value(evaluator.original(arg)));
            self.resume.push(push);
            for (&reg, &value) in &frame.registers {
                let value = self.value(value);
                self.resume.emit_with(Op::StoreTemp, &[value], reg);
            }
        }
    }

    /// Each value is written once, so that what was one object still is.
    fn value(&mut self, val: Val) -> Val {
        if let Some(&written) = self.written.get(&val) {
            return written;
        }
        let evaluator = self.evaluator;
        let ins = match &evaluator.knowledge[val.index()] {
            Knowledge::Static | Knowledge::Alias(_) => evaluator.source[val].clone(),
            &Knowledge::Dynamic(residual) => self.input(residual),
            &Knowledge::Boxed(boxing, number) => Ins::new(boxing, &[self.value(number)]),
            &Knowledge::Wide { low, high } => {
                Ins::new(Op::BoxWide, &[self.value(low), self.value(high)])
            }
            Knowledge::Object(object) => return self.object(val, object),
        };
        let written = self.resume.push(ins);
        self.written.insert(val, written);
        written
    }

    /// A constant need not be passed.
    fn input(&mut self, residual: Val) -> Ins {
        let out = &self.evaluator.out;
        if out.known(residual).is_some() {
            return out[residual].clone();
        }
        let input = Ins::with(Op::input_of(out.type_of(residual)), &[], self.passed.len());
        self.passed.push(residual);
        input
    }

    fn object(&mut self, val: Val, object: &VirtualObject) -> Val {
        let made = self.resume.emit_with(Op::New, &[], object.allocation);
        // Its fields may lead back to it.
        self.written.insert(val, made);
        for &(field, value) in object.fields.values() {
            let value = self.value(value);
            self.resume.initialize(made, field, value);
        }
        made
    }
}
