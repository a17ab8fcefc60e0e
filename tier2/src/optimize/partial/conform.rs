//! Bringing the present state into a context: whether it fits, at what loss, and what to pass.

use minipy_compiler::bytecode::Reg;

use super::context::{Context, Form, FrameForm};
use super::generalize::Purpose;
use super::{Evaluator, Knowledge, VirtualFrame};
use crate::ir::{Cond, Ins, Op, Type, Val};
use crate::layout::EMPTY;

/// One of the values to pass.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    AsIs(Val),
    /// An unbound variable.
    Empty,
    /// The number that this operation would box to make the value.
    Unboxed(Op, Val),
    /// The number in a register of the real frame that has not been loaded.
    Loaded(Op, Reg),
}

#[derive(Default)]
pub(super) struct Plan {
    arguments: Vec<Argument>,
    /// The objects that stay virtual, by their indices in the context.
    kept: Vec<Option<Val>>,
    /// The virtual objects and floats that must be made.
    pub made: Vec<Val>,
    /// The virtual floats that a loop does not change.
    pub unchanged_floats: Vec<Val>,
    /// Something outside the context may refer to any float.
    pub shares_floats: bool,
    /// About how many nanoseconds the making takes.
    pub loss: usize,
}

impl Plan {
    /// No object is both made and kept virtual.
    pub fn is_consistent(&self) -> bool {
        !self
            .made
            .iter()
            .any(|&made| self.kept.contains(&Some(made)))
    }
}

impl Evaluator<'_> {
    /// `None` if the state does not fit. The plan may not be consistent.
    pub(super) fn plan(&self, context: &Context, purpose: Purpose) -> Option<Plan> {
        if !self.has_frames_of(context) {
            return None;
        }
        let mut planner = Planner {
            evaluator: self,
            context,
            purpose,
            plan: Plan {
                kept: vec![None; context.objects.len()],
                ..Plan::default()
            },
        };
        planner.real_frame()?;
        for (index, (frame, form)) in self.frames.iter().zip(&context.frames).enumerate() {
            planner.virtual_frame(index + 1, frame, form)?;
        }
        Some(planner.plan)
    }

    /// Gives the residual values to pass. Any guard exits to the current instruction.
    pub(super) fn conform(&mut self, plan: &Plan) -> Vec<Val> {
        // This comes first, because it shows which numbers are shared with an object.
        for &value in &plan.made {
            self.reify(value);
        }
        let arguments = plan.arguments.iter();
        arguments
            .map(|&argument| match argument {
                Argument::AsIs(value) => self.reify(value),
                Argument::Empty => self.emit_constant(Type::Obj, EMPTY),
                Argument::Unboxed(boxing, value) => self.unbox_to_pass(plan, boxing, value),
                Argument::Loaded(boxing, reg) => {
                    let value = self.invent(Knowledge::Static);
                    self.knowledge[value.index()] = self.load_real_register(value, reg);
                    self.unbox_to_pass(plan, boxing, value)
                }
            })
            .collect()
    }

    /// The residual number that this operation would box to make the value. It guards that there is one.
    pub(super) fn number_in(&mut self, value: Val, boxing: Op) -> Val {
        match self.knowledge[value.index()] {
            Knowledge::Boxed(_, number) => self.reify(number),
            _ if let Some(number) = self.number_in_dynamic(value)
                && number.boxing == boxing =>
            {
                number.raw
            }
            _ => {
                let unboxing = boxing.unboxing().expect("it boxes one word");
                self.residualize(&Ins::new(unboxing, &[value]))
            }
        }
    }

    fn unbox_to_pass(&mut self, plan: &Plan, boxing: Op, value: Val) -> Val {
        let raw = self.number_in(value, boxing);
        // Boxed again, it would be another object, and containers tell NaNs apart by identity.
        let this = Argument::Unboxed(boxing, value);
        let is_shared = !self.is_virtual_float(value)
            || plan.shares_floats
            || plan.unchanged_floats.contains(&value)
            || plan
                .arguments
                .iter()
                .filter(|&&other| other == this)
                .count()
                > 1;
        if boxing == Op::BoxFloat && is_shared {
            self.guard(Cond::FloatEq, raw, raw);
        }
        raw
    }
}

struct Planner<'a> {
    evaluator: &'a Evaluator<'a>,
    context: &'a Context,
    purpose: Purpose<'a>,
    plan: Plan,
}

impl Planner<'_> {
    fn real_frame(&mut self) -> Option<()> {
        let registers = &self.evaluator.registers;
        for (&reg, &form) in &self.context.registers {
            let sighting = self.purpose.sighting(0, reg);
            match (registers.get(&reg), form) {
                (Some(register), _) => self.value(register.value?, form, sighting)?,
                (None, Form::Number(boxing)) if sighting == Some(boxing) => {
                    self.plan.arguments.push(Argument::Loaded(boxing, reg));
                }
                (None, _) => return None,
            }
        }

        // The others are to be written out.
        for (reg, register) in registers {
            if let Some(value) = register.value
                && !self.context.registers.contains_key(reg)
            {
                self.make(value);
            }
        }
        Some(())
    }

    fn virtual_frame(
        &mut self,
        index: usize,
        frame: &VirtualFrame,
        form: &FrameForm,
    ) -> Option<()> {
        if !frame
            .registers
            .keys()
            .all(|reg| form.registers.contains_key(reg))
        {
            return None;
        }
        self.value(frame.function.value, form.function, None)?;
        for (&reg, &form) in &form.registers {
            match (frame.registers.get(&reg), form) {
                (Some(held), _) => {
                    self.value(held.value, form, self.purpose.sighting(index, reg))?
                }
                (None, Form::Any(_)) => self.plan.arguments.push(Argument::Empty),
                (None, _) => return None,
            }
        }
        Some(())
    }

    fn value(&mut self, value: Val, form: Form, sighting: Option<Op>) -> Option<()> {
        let evaluator = self.evaluator;
        let constant = |value| Some((evaluator.type_of(value), evaluator.known(value)?));
        let fits = match form {
            Form::Object(index) => return self.object(value, index),
            Form::Constant(of, bits) => constant(value) == Some((of, bits)),
            Form::Same(same) => {
                if evaluator.is_virtual_float(value) {
                    self.plan.unchanged_floats.push(value);
                } else {
                    self.make(value);
                }
                value == same || (constant(value).is_some() && constant(value) == constant(same))
            }
            Form::Any(of) => {
                self.make(value);
                self.plan.arguments.push(Argument::AsIs(value));
                // The items of a list are made only with the list, which owns them.
                let is_items = of != Type::Obj && evaluator.virtual_object(value).is_some();
                evaluator.type_of(value) == of && !is_items
            }
            Form::Number(boxing) => {
                self.plan.arguments.push(Argument::Unboxed(boxing, value));
                let is_likely = match self.purpose {
                    // Its second turn was never seen, and is taken to be like the first.
                    Purpose::Loop => evaluator.is_plain(value),
                    Purpose::Version { .. } => sighting == Some(boxing) && evaluator.is_real(value),
                };
                evaluator.boxing_of(value) == Some(boxing) || is_likely
            }
        };
        fits.then_some(())
    }

    fn object(&mut self, value: Val, index: usize) -> Option<()> {
        if let Some(kept) = self.plan.kept[index] {
            return (kept == value).then_some(());
        }
        let object = self.evaluator.virtual_object(value)?;
        let form = &self.context.objects[index];
        let offsets = form.fields.iter().map(|(field, _)| field.offset());
        if object.allocation != form.allocation
            || !offsets.eq(object.fields.keys().copied())
            || self.plan.kept.contains(&Some(value))
        {
            return None;
        }

        self.plan.kept[index] = Some(value);
        for (&(_, held), &(_, form)) in object.fields.values().zip(&form.fields) {
            self.value(held.value, form, None)?;
        }
        Some(())
    }

    /// Notes that the value is to be made, with all that it leads to.
    fn make(&mut self, value: Val) {
        const OBJECT: usize = 8;
        const FLOAT: usize = 1;

        if self.plan.made.contains(&value) {
            return;
        }
        if let Some(object) = self.evaluator.virtual_object(value) {
            self.plan.made.push(value);
            self.plan.loss += OBJECT;
            for (_, held) in object.fields.values() {
                self.make(held.value);
            }
        } else if self.evaluator.is_virtual_float(value) {
            self.plan.made.push(value);
            self.plan.loss += FLOAT;
        }
    }
}
