//! The balance of counts in a lowered trace.
//!
//! The ledger follows the counts that the trace holds. Some operations give one, and so does `Retain`.
//! `Release` uses one up, as does storing a value or carrying it into a turn of the loop. An exit must
//! own exactly what is held, a turn must end holding what the loop began with, and nothing may be
//! held where the trace ends or may stop. A value that is known to be no pointer needs no counts.

use minipy_vm::heap::word::POINTER_MASK;

use super::{Check, require};
use crate::ir::op::{Op, Type};
use crate::ir::trace::{Exit, Ins, Trace, Val};

pub(super) struct Ledger<'a> {
    trace: &'a Trace,
    /// A value is here once for each count.
    held: Vec<Val>,
    /// What was held at the head of the loop, apart from its variables.
    held_by_loop: Vec<Val>,
    is_tagged: Vec<bool>,
}

impl<'a> Ledger<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        Self {
            trace,
            held: Vec::new(),
            held_by_loop: Vec::new(),
            is_tagged: vec![false; trace.code.len()],
        }
    }

    pub fn instruction(&mut self, val: Val, ins: &Ins) -> Check {
        for used in self.trace.uses(ins) {
            require(self.is_alive(used), "uses a value whose last count is gone")?;
        }
        if ins.op == Op::Call {
            self.hand_over(ins)?;
        }
        if let Some(exit) = self.trace.exit_of(ins) {
            self.check_exit(exit)?;
        }

        match ins.op {
            Op::Const => self.is_tagged[val.index()] = ins.imm as u64 & POINTER_MASK != 0,
            Op::BoxBool => self.is_tagged[val.index()] = true,
            Op::UnboxInt | Op::UnboxBool => self.note_tagged(ins.args[0]),
            Op::Retain => self.gain(ins.args[0]),
            Op::Release | Op::InitObj | Op::InitItem | Op::CarryObj => {
                self.spend(ins.last_arg())?
            }
            Op::Loop => {
                self.held_by_loop = self.held.clone();
                self.held_by_loop
                    .retain(|&held| !self.trace[held].op.is_carry());
            }
            Op::Repeat => self.check_turn(ins)?,
            Op::Enter | Op::Return => {
                self.hand_over(ins)?;
                require(self.held.is_empty(), "leaks a count")?;
            }
            Op::Step | Op::Jump => require(self.held.is_empty(), "leaks a count")?,
            _ => {}
        }
        if ins.op.gives_count() {
            self.gain(val);
        }
        Ok(())
    }

    /// A value that came without a count is borrowed. Whether its lender lives is not checked.
    fn is_alive(&self, val: Val) -> bool {
        !self.trace[val].op.gives_count() || self.is_tagged[val.index()] || self.held.contains(&val)
    }

    fn note_tagged(&mut self, val: Val) {
        self.is_tagged[val.index()] = true;
        self.held.retain(|&held| held != val);
        self.held_by_loop.retain(|&held| held != val);
    }

    fn gain(&mut self, val: Val) {
        if !self.is_tagged[val.index()] {
            self.held.push(val);
        }
    }

    fn spend(&mut self, val: Val) -> Check {
        if self.is_tagged[val.index()] {
            return Ok(());
        }
        let position = self.held.iter().position(|&held| held == val);
        self.held
            .swap_remove(position.ok_or("gives up a count that it does not hold")?);
        Ok(())
    }

    fn check_exit(&self, exit: &Exit) -> Check {
        let mut owned = Vec::new();
        for (&val, &is_owned) in exit.values.iter().zip(&exit.owned) {
            if is_owned && !self.is_tagged[val.index()] {
                owned.push(val);
            }
        }
        require(
            self.holds_exactly(owned),
            "has an exit that does not own what is held",
        )
    }

    /// Uses up a count of each argument that is an object.
    fn hand_over(&mut self, ins: &Ins) -> Check {
        for &arg in &ins.args {
            if self.trace.type_of(arg) == Type::Obj {
                self.spend(arg)?;
            }
        }
        Ok(())
    }

    fn check_turn(&mut self, repeat: &Ins) -> Check {
        self.hand_over(repeat)?;
        require(
            self.holds_exactly(self.held_by_loop.clone()),
            "ends a turn with other counts than it began with",
        )
    }

    fn holds_exactly(&self, mut expected: Vec<Val>) -> bool {
        let mut held = self.held.clone();
        held.sort_unstable();
        expected.sort_unstable();
        held == expected
    }
}
