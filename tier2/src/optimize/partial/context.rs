//! Contexts: what is virtual where code is entered from more than one place.
//!
//! The head of a peeled loop has one, and so has a version. It gives a [`Form`] for each place that is
//! not in memory. Whoever goes there passes one value for each form that leaves something open, in the
//! order in which a snapshot would list them.

use std::collections::BTreeMap;

use minipy_compiler::bytecode::Reg;

use super::{Evaluator, Held, Knowledge, VirtualFrame, VirtualObject};
use crate::ir::{Allocation, Call, Field, Op, Type, Val};

/// What a register or a field holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Whatever is passed. It is not virtual.
    Any(Type),
    /// What this operation would make of the number that is passed.
    Number(Op),
    Constant(Type, i64),
    /// The virtual object that has this index in the context.
    Object(usize),
    /// In a loop, the value that it held in the turn before.
    Same(Val),
}

pub(super) struct ObjectForm {
    pub allocation: Allocation,
    /// By rising offset.
    pub fields: Vec<(Field, Form)>,
}

pub(super) struct FrameForm {
    pub call: Call,
    pub function: Form,
    /// The others are empty.
    pub registers: BTreeMap<Reg, Form>,
}

#[derive(Default)]
pub struct Context {
    /// Those of the real frame that are held outside it.
    pub(super) registers: BTreeMap<Reg, Form>,
    pub(super) frames: Vec<FrameForm>,
    pub(super) objects: Vec<ObjectForm>,
}

/// For each register of the real frame and then of each virtual one: what boxes the number that the
/// recorder last saw there, if it saw one.
#[derive(Clone, Default)]
pub struct Sightings(pub Vec<Vec<Option<Op>>>);

impl Sightings {
    pub(super) fn of(&self, frame: usize, reg: Reg) -> Option<Op> {
        *self.0.get(frame)?.get(usize::from(reg))?
    }
}

impl Context {
    /// About how many nanoseconds it would take to write all this out, and to read it back.
    pub(super) fn worth(&self) -> usize {
        const FRAME: usize = 10;
        const OBJECT: usize = 8;
        const FLOAT: usize = 3;

        let numbers = self.registers.values().map(|form| match form {
            Form::Number(Op::BoxFloat) => FLOAT,
            _ => 1,
        });
        FRAME * self.frames.len() + OBJECT * self.objects.len() + numbers.sum::<usize>()
    }
}

impl Evaluator<'_> {
    /// Whether its virtual frames were entered by the same calls as those that there are now.
    pub(super) fn has_frames_of(&self, context: &Context) -> bool {
        let calls = context.frames.iter().map(|frame| frame.call);
        calls.eq(self.frames.iter().map(|frame| frame.call))
    }

    /// Takes on the state that the context describes. `receive` gives the residual for each passed value.
    pub(super) fn adopt(&mut self, context: &Context, receive: impl FnMut(&mut Self, Type) -> Val) {
        let mut adopter = Adopter {
            evaluator: self,
            context,
            objects: vec![None; context.objects.len()],
            receive,
        };
        for (&reg, &form) in &context.registers {
            let value = adopter.held(form).value;
            adopter.evaluator.registers.entry(reg).or_default().value = Some(value);
        }
        let frames = context.frames.iter().map(|frame| adopter.frame(frame));
        self.frames = frames.collect();
        self.exit = None;
    }
}

struct Adopter<'e, 'a, F> {
    evaluator: &'e mut Evaluator<'a>,
    context: &'e Context,
    /// What stands for each of the context's.
    objects: Vec<Option<Val>>,
    receive: F,
}

impl<'a, F: FnMut(&mut Evaluator<'a>, Type) -> Val> Adopter<'_, 'a, F> {
    fn frame(&mut self, frame: &FrameForm) -> VirtualFrame {
        let function = self.held(frame.function);
        let registers = frame.registers.iter();
        VirtualFrame {
            call: frame.call,
            function,
            registers: registers
                .map(|(&reg, &form)| (reg, self.held(form)))
                .collect(),
        }
    }

    fn held(&mut self, form: Form) -> Held {
        let value = match form {
            Form::Any(of) => self.passed(of),
            Form::Number(boxing) => {
                let number = self.passed(boxing.boxed_type());
                self.evaluator.invent(Knowledge::Boxed(boxing, number))
            }
            Form::Constant(of, bits) => {
                let constant = self.evaluator.emit_constant(of, bits);
                self.evaluator.invent(Knowledge::Dynamic(constant))
            }
            Form::Object(index) => self.objects[index].unwrap_or_else(|| self.object(index)),
            Form::Same(value) => value,
        };
        self.evaluator.holding(value)
    }

    fn passed(&mut self, of: Type) -> Val {
        let residual = (self.receive)(self.evaluator, of);
        self.evaluator.invent(Knowledge::Dynamic(residual))
    }

    fn object(&mut self, index: usize) -> Val {
        // Its fields may lead back to it.
        let val = self.evaluator.invent(Knowledge::Static);
        self.objects[index] = Some(val);

        let object = &self.context.objects[index];
        let mut fields = BTreeMap::new();
        for &(field, form) in &object.fields {
            fields.insert(field.offset(), (field, self.held(form)));
        }
        self.evaluator.knowledge[val.index()] = Knowledge::Object(VirtualObject {
            allocation: object.allocation,
            fields,
        });
        val
    }
}
