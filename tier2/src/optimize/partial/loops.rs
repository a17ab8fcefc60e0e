//! The head and the end of a peeled loop. The registers that a turn writes stay out of the frame
//! from one turn to the next, and numbers stay unboxed.

use minipy_compiler::bytecode::Reg;

use super::{Evaluator, Knowledge, LoopVariable, Number, Register, Virtualize};
use crate::ir::{Cond, Field, Ins, Op, Val};

impl Evaluator<'_> {
    pub(super) fn enter_loop(&mut self, head: Val) -> Knowledge {
        // The first turn is over, so a guard here exits to the `At` that starts the next.
        self.move_to(self.source.code[head.index() + 1].imm);
        self.loop_variables = self.choose_loop_variables();
        let firsts = self.values_to_carry();
        self.empty_written_registers();

        for (variable, first) in self.loop_variables.clone().into_iter().zip(firsts) {
            let value = self.carry(variable, first);
            self.hold_outside_frame(variable.reg, Some(value));
        }
        Knowledge::Dynamic(self.out.emit(Op::Loop, &[]))
    }

    pub(super) fn repeat(&mut self) -> Knowledge {
        let nexts = self.values_to_carry();
        Knowledge::Dynamic(self.out.emit(Op::Repeat, &nexts))
    }

    /// The registers that a turn leaves with something that may differ from turn to turn.
    fn choose_loop_variables(&self) -> Vec<LoopVariable> {
        let mut variables = Vec::new();
        for (&reg, register) in &self.registers {
            if let Some(value) = register.value
                && register.is_written
                && !self.is_invariant(value)
            {
                let boxing = match self.virtualize {
                    Virtualize::Everything => self.boxing_of(value),
                    Virtualize::FramesOnly => None,
                };
                variables.push(LoopVariable { reg, boxing });
            }
        }
        variables
    }

    fn is_invariant(&self, value: Val) -> bool {
        let always_holds_it =
            |register: &Register| !register.is_written && register.value == Some(value);
        self.known(value).is_some() || self.registers.values().any(always_holds_it)
    }

    /// The residual value of each variable, as a turn ends.
    fn values_to_carry(&mut self) -> Vec<Val> {
        let variables = self.loop_variables.clone();
        // Objects come first, because making one shows which numbers it shares with other variables.
        for variable in &variables {
            let value = self.value_of(variable.reg);
            if variable.boxing.is_none() && self.known(value).is_none() {
                self.reify(value);
            }
        }

        let mut carried = Vec::new();
        for variable in variables {
            let value = self.value_of(variable.reg);
            carried.push(match variable.boxing {
                Some(boxing) => self.unbox_to_carry(value, boxing),
                None => self.reify(value),
            });
        }
        carried
    }

    fn value_of(&self, reg: Reg) -> Val {
        let register = &self.registers[&reg];
        register
            .value
            .expect("every turn leaves the same registers live")
    }

    /// Gives the residual number.
    fn unbox_to_carry(&mut self, value: Val, boxing: Op) -> Val {
        let raw = match self.number_in(value) {
            Some(number) if number.boxing == boxing => number.raw,
            _ => {
                let unboxing = boxing.unboxing().expect("it boxes one word");
                self.residualize(&Ins::new(unboxing, &[value]))
            }
        };
        // Boxed again, it would be another object, and containers tell NaNs apart by identity.
        if boxing == Op::BoxFloat && self.may_be_shared(value) {
            self.guard(Cond::FloatEq, raw, raw);
        }
        raw
    }

    /// Whether anything but one register may refer to the value.
    fn may_be_shared(&self, value: Val) -> bool {
        let is_virtual = matches!(self.knowledge[value.index()], Knowledge::Boxed(..));
        let registers = self.registers.values();
        let holders = registers.filter(|register| register.value == Some(value));
        !is_virtual || holders.count() > 1
    }

    fn boxing_of(&self, value: Val) -> Option<Op> {
        match self.knowledge[value.index()] {
            Knowledge::Boxed(boxing, _) => Some(boxing),
            _ => Some(self.number_in_dynamic(value)?.boxing),
        }
    }

    fn number_in(&mut self, value: Val) -> Option<Number> {
        match self.knowledge[value.index()] {
            Knowledge::Boxed(boxing, number) => Some(Number {
                boxing,
                raw: self.reify(number),
            }),
            _ => self.number_in_dynamic(value),
        }
    }

    /// The number that the trace has boxed to make this value, or has unboxed from it.
    fn number_in_dynamic(&self, value: Val) -> Option<Number> {
        if let Knowledge::Dynamic(residual) = self.knowledge[value.index()]
            && let made = &self.out[residual]
            && made.op.unboxing().is_some()
        {
            return Some(Number {
                boxing: made.op,
                raw: made.args[0],
            });
        }
        self.unboxed.get(&value).copied()
    }

    /// What the frame still holds in the registers that the loop writes must not outlive the whole loop.
    fn empty_written_registers(&mut self) {
        let stale = self.stale_registers();
        let frame = self.out.real_frame();
        for (reg, register) in self.registers.clone() {
            if !register.is_written {
                continue;
            }
            let needs_release = match stale.iter().find(|stale| stale.reg == reg) {
                Some(stale) => stale.needs_release,
                None => register.may_hold_pointer,
            };
            if needs_release {
                self.write_out(Op::StoreObj, frame, Field::register(reg), None);
            }
            self.hold_outside_frame(reg, register.value);
        }
    }

    /// The register's memory holds nothing that counts.
    fn hold_outside_frame(&mut self, reg: Reg, value: Option<Val>) {
        let register = Register {
            value,
            ..Register::default()
        };
        self.registers.insert(reg, register);
    }

    /// Declares a variable of the loop, and gives what its register holds as each turn starts.
    fn carry(&mut self, variable: LoopVariable, first: Val) -> Val {
        let op = match variable.boxing {
            None => Op::CarryObj,
            Some(Op::BoxFloat) => Op::CarryFloat,
            Some(_) => Op::CarryInt,
        };
        let carry = self.out.emit(op, &[first]);
        let carry = self.invent(Knowledge::Dynamic(carry));
        match variable.boxing {
            Some(boxing) => self.invent(Knowledge::Boxed(boxing, carry)),
            None => carry,
        }
    }

    /// A value that the recording does not have.
    fn invent(&mut self, knowledge: Knowledge) -> Val {
        self.knowledge.push(knowledge);
        Val::at(self.knowledge.len() - 1)
    }
}
