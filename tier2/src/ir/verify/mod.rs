//! What well-formed IR means. Tests and debug builds check every trace in every form.
//!
//! - A value is defined before it is used, and does not live across a `Step`.
//! - Arguments have the types that the table of operations gives.
//! - A trace has one operation that ends it, and a `Repeat` has one `Loop` before it.
//! - Each form has only its own operations.
//! - What may exit has an exit, which passes what its code takes.
//! - In a lowered trace, every count is released or given away exactly once: see [`counts`].

mod counts;

use super::op::{Effect, Op, Parameter, Type};
use super::trace::{Exit, Ins, Trace, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Recorded,
    /// After the partial evaluator.
    Residual,
    /// After the counts pass.
    Lowered,
}

/// What is wrong with an instruction, as the end of a sentence.
type Check = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Names the first instruction that breaks a rule, and the rule.
pub fn verify(trace: &Trace, form: Form) -> Result<(), String> {
    let mut verifier = Verifier {
        trace,
        form,
        last_step: Val(0),
        is_in_loop: false,
    };
    let mut ledger = counts::Ledger::new(trace);
    for (val, ins) in trace.instructions() {
        let mut check = verifier.instruction(val, ins);
        if check.is_ok() && form == Form::Lowered {
            check = ledger.instruction(val, ins);
        }
        if let Err(problem) = check {
            return Err(format!("{:?} {problem} (instruction {})", ins.op, val.0));
        }
    }
    Ok(())
}

struct Verifier<'a> {
    trace: &'a Trace,
    form: Form,
    last_step: Val,
    is_in_loop: bool,
}

impl Verifier<'_> {
    fn instruction(&mut self, val: Val, ins: &Ins) -> Check {
        let exit_count = self.trace.exits.len();
        let has_exit_in_range = ins.exit.is_none_or(|exit| (exit as usize) < exit_count);
        require(has_exit_in_range, "has an exit that the trace lacks")?;

        self.check_uses(val, ins)?;
        require(self.is_well_typed(ins), "has the wrong arguments")?;
        require(self.belongs_in_form(ins.op), "has no place in this form")?;
        self.check_exit(ins)?;
        self.check_order(val, ins.op)?;

        match ins.op {
            Op::Step => self.last_step = val,
            Op::Loop => self.is_in_loop = true,
            _ => {}
        }
        Ok(())
    }

    fn check_uses(&self, val: Val, ins: &Ins) -> Check {
        for used in self.trace.uses(ins) {
            require(used < val, "uses a value before it is defined")?;
            let has_value = self.trace.type_of(used) != Type::Void;
            require(has_value, "uses an instruction that has no value")?;
            let survives = used >= self.last_step || self.trace.known(used).is_some();
            require(survives, "uses a value from before a step")?;
        }
        Ok(())
    }

    fn is_well_typed(&self, ins: &Ins) -> bool {
        let type_of = |val| self.trace.type_of(val);
        let mut given = ins.args.iter().copied().map(type_of);
        if matches!(ins.op, Op::Compare | Op::Guard | Op::GuardNot) {
            let wants_floats = ins.cond().is_on_floats();
            return given.len() == 2 && given.all(|given| (given == Type::Float) == wants_floats);
        }
        match ins.op.parameters() {
            [Parameter::Objects] => given.all(|given| given == Type::Obj),
            [Parameter::Passed] => true,
            [Parameter::Carried] => given.eq(self.trace.carries().map(type_of)),
            parameters => {
                given.len() == parameters.len() && parameters.iter().zip(given).all(accepts)
            }
        }
    }

    fn belongs_in_form(&self, op: Op) -> bool {
        match op {
            Op::Retain | Op::Release | Op::TakeObj | Op::TakeItem => self.form == Form::Lowered,
            Op::StoreObj | Op::StoreItem | Op::StoreEntry | Op::Settle => {
                self.form != Form::Lowered
            }
            _ if op.effect() == Effect::Abstract => self.form == Form::Recorded,
            _ => true,
        }
    }

    fn check_exit(&self, ins: &Ins) -> Check {
        let needs_exit = self.form != Form::Recorded && ins.op.may_exit();
        let Some(exit) = self.trace.exit_of(ins) else {
            return require(!needs_exit, "lacks an exit");
        };
        require(needs_exit, "has a needless exit")?;
        require(
            self.passes_inputs(exit),
            "has an exit that does not pass what its code takes",
        )?;

        let tells_ownership = exit.owned.len() == exit.values.len();
        require(
            self.form != Form::Lowered || tells_ownership,
            "has an exit that does not say what it owns",
        )
    }

    fn passes_inputs(&self, exit: &Exit) -> bool {
        let start = exit.snapshot.code(|_| false);
        let mut inputs = start.code.iter().filter(|ins| ins.op.is_input());
        inputs.all(|input| {
            let passed = exit.values.get(input.imm as usize);
            passed.is_some_and(|&passed| Op::input_of(self.trace.type_of(passed)) == input.op)
        })
    }

    fn check_order(&self, val: Val, op: Op) -> Check {
        let is_last = val.index() + 1 == self.trace.code.len();
        match op {
            _ if op.ends_trace() && !is_last => Err("is not at the end"),
            Op::Repeat => require(self.is_in_loop, "has no loop"),
            _ if op.ends_trace() => require(!self.is_in_loop, "ends a loop that never repeats"),
            _ if is_last => Err("is at the end, where a jump must be"),
            _ if op == Op::Loop || op.is_carry() => require(!self.is_in_loop, "is inside the loop"),
            _ => Ok(()),
        }
    }
}

fn accepts((parameter, given): (&Parameter, Type)) -> bool {
    match parameter {
        Parameter::Obj | Parameter::Objects => given == Type::Obj,
        Parameter::Int => given == Type::Int,
        Parameter::Float => given == Type::Float,
        Parameter::Raw => given != Type::Obj,
        Parameter::Any | Parameter::Carried | Parameter::Passed => true,
    }
}
