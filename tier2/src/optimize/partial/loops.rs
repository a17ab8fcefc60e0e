//! The head and the end of a peeled loop. The registers that a turn writes stay out of the frame
//! from one turn to the next, and numbers stay unboxed.

use minipy_vm::interp::Frame;

use super::{BOXES, Binding, Evaluator, Register};
use crate::ir::{Ins, Op, Val};

impl Evaluator<'_> {
    /// A value that the recording does not have.
    fn invent(&mut self, binding: Binding) -> Val {
        self.bindings.push(binding);
        Val(self.bindings.len() as u32 - 1)
    }

    /// If the value is a number: the operation that boxes it, and the residual number.
    fn number(&mut self, val: Val) -> Option<(Op, Val)> {
        match self.bindings[val.index()] {
            Binding::Boxed(op, number) => Some((op, self.reify(number))),
            Binding::Dynamic(made)
                if BOXES.iter().any(|(boxing, _)| *boxing == self.out[made].op) =>
            {
                Some((self.out[made].op, self.out[made].args[0]))
            }
            _ => self.unboxed.get(&val).copied(),
        }
    }

    pub(super) fn enter_loop(&mut self) -> Binding {
        let stale = self.dirty_registers();
        let (written, kept): (Vec<_>, Vec<_>) = self
            .registers
            .clone()
            .into_iter()
            .partition(|(_, it)| it.is_written);
        let is_invariant = |value: Val| {
            kept.iter()
                .any(|(_, register)| register.value == Some(value))
        };
        let mut firsts = Vec::new();
        for (reg, register) in &written {
            if let Some(value) = register
                .value
                .filter(|&value| self.known(value).is_none() && !is_invariant(value))
            {
                let number = self.number(value).filter(|_| self.virtualize);
                firsts.push(number.map_or_else(|| self.reify(value), |(_, number)| number));
                self.carried.push((*reg, number.map(|(boxing, _)| boxing)));
            }
        }
        // What the frame still holds must not outlive the whole loop.
        let frame = self.out.real_frame();
        for (reg, register) in written {
            if stale
                .iter()
                .find(|stale| stale.0 == reg)
                .map_or(register.may_hold_pointer, |stale| stale.2)
            {
                self.write(
                    Op::StoreObj,
                    frame,
                    Frame::register_offset(reg as u16),
                    None,
                );
            }
            self.registers.insert(
                reg,
                Register {
                    value: register.value,
                    ..Register::default()
                },
            );
        }
        for ((reg, boxing), first) in self.carried.clone().into_iter().zip(firsts) {
            let op = boxing.map_or(Op::CarryObj, |op| {
                if op == Op::BoxFloat {
                    Op::CarryFloat
                } else {
                    Op::CarryInt
                }
            });
            let carry = self.out.emit(op, &[first], 0);
            let carry = self.invent(Binding::Dynamic(carry));
            let value = boxing.map_or(carry, |boxing| self.invent(Binding::Boxed(boxing, carry)));
            self.registers.insert(
                reg,
                Register {
                    value: Some(value),
                    ..Register::default()
                },
            );
        }
        Binding::Dynamic(self.out.emit(Op::Loop, &[], 0))
    }

    pub(super) fn repeat(&mut self) -> Binding {
        let mut nexts = Vec::new();
        for (reg, boxing) in self.carried.clone() {
            let value = self.registers[&reg]
                .value
                .expect("every turn leaves the same registers live");
            let unboxing = BOXES
                .iter()
                .find(|known| Some(known.0) == boxing)
                .map(|known| known.1);
            nexts.push(match (unboxing, self.number(value)) {
                (None, _) => self.reify(value),
                (_, Some((op, number))) if Some(op) == boxing => number,
                (Some(unboxing), _) => {
                    let number = self.residualize(&Ins::new(unboxing, &[value], 0));
                    let number = self.invent(number);
                    self.reify(number)
                }
            });
        }
        Binding::Dynamic(self.out.emit(Op::Repeat, &nexts, 0))
    }
}
