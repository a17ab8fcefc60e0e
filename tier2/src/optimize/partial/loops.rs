//! The head and the end of a peeled loop. What a turn writes stays out of the frame from one turn to
//! the next: numbers stay unboxed, and objects and frames virtual.

use super::context::Context;
use super::generalize::Purpose;
use super::{Evaluator, Register};
use crate::ir::{Ins, Op, Val};

pub(super) struct LoopHead {
    context: Context,
    /// Each turn takes these for virtual, so none may make them.
    unchanged_floats: Vec<Val>,
}

impl Evaluator<'_> {
    pub(super) fn enter_loop(&mut self, head: Val) -> Option<()> {
        // The first turn is over, so a guard here exits to the `At` that starts the next.
        self.move_to(self.source.code[head.index() + 1].imm as usize);
        let (context, plan) = self.generalize(Purpose::Loop)?;
        let mut firsts = self.conform(&plan).into_iter();
        self.empty_written_registers();

        self.adopt(&context, |this, of| {
            let first = firsts.next().expect("there is one for each open form");
            this.emit(Ins::new(Op::carry_of(of), &[first]))
        });
        self.emit(Ins::new(Op::Loop, &[]));
        // A later pass keeps what the loop does not write, once it can see all of that.
        if let Some(specializer) = &mut self.specializer {
            specializer.forget_memory();
        }

        let mut unchanged_floats = plan.unchanged_floats;
        unchanged_floats.retain(|&float| self.is_virtual_float(float));
        self.loop_head = Some(LoopHead {
            context,
            unchanged_floats,
        });
        Some(())
    }

    /// `None` if the second turn does not end as the first did.
    pub(super) fn repeat(&mut self) -> Option<()> {
        let head = self.loop_head.take()?;
        let plan = self.plan(&head.context, Purpose::Loop)?;
        let nexts = self.conform(&plan);
        self.emit(Ins::new(Op::Repeat, &nexts));

        let mut floats = head.unchanged_floats.into_iter();
        (plan.is_consistent() && floats.all(|float| self.is_virtual_float(float))).then_some(())
    }

    /// What the frame still holds in the registers that the loop writes must not outlive the whole loop.
    fn empty_written_registers(&mut self) {
        for (reg, register) in self.registers.clone() {
            if register.is_written {
                self.empty_register(reg);
                let outside_frame = Register {
                    value: register.value,
                    ..Register::default()
                };
                self.registers.insert(reg, outside_frame);
            }
        }
    }
}
