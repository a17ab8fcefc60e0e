//! Building one trace from another, an instruction at a time.

use crate::ir::{Exit, Ins, Origin, Trace, Val};

/// Stands for a value that was removed. Nothing that is left refers to one.
pub(super) const REMOVED: Val = Val(u32::MAX);

pub(super) struct Copier<'a> {
    pub source: &'a Trace,
    pub out: Trace,
    /// What stands in `out` for each value of the source so far.
    renamed: Vec<Val>,
    /// The source's exit that was copied last. The guards that share an exit are consecutive.
    last_exit: Option<u32>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Trace) -> Self {
        Self {
            source,
            out: Trace::with_capacity(source.code.len()),
            renamed: Vec::with_capacity(source.code.len()),
            last_exit: None,
        }
    }

    pub fn renamed(&self, val: Val) -> Val {
        self.renamed[val.index()]
    }

    /// Moves on from the source's current instruction, for which `result` stands from now on.
    pub fn advance(&mut self, result: Val) {
        self.renamed.push(result);
    }

    /// The instruction on the new values. It keeps the source's exit until it is emitted.
    pub fn translate(&self, ins: &Ins) -> Ins {
        ins.renaming(|arg| self.renamed(arg))
    }

    pub fn translate_exit(&self, index: u32) -> Exit {
        let exit = &self.source.exits[index as usize];
        Exit {
            values: exit.values.iter().map(|&val| self.renamed(val)).collect(),
            owned: exit.owned.clone(),
            snapshot: exit.snapshot.clone(),
        }
    }

    /// What is written from now on stands for the same bytecode as the source's current instruction.
    pub fn follow_origins(&mut self) {
        while let Some(origin) = self.source.origins.get(self.out.origins.len())
            && origin.start as usize <= self.renamed.len()
        {
            self.out.origins.push(Origin {
                start: self.out.code.len() as u32,
                at: origin.at,
            });
        }
    }

    /// Gives the index in `out` of a copy of the source's exit.
    pub fn copy_exit(&mut self, exit: u32) -> u32 {
        if self.last_exit != Some(exit) {
            self.last_exit = Some(exit);
            self.out.exits.push(self.translate_exit(exit));
        }
        self.out.exits.len() as u32 - 1
    }

    /// Writes a translated instruction, with a copy of its exit.
    pub fn emit(&mut self, mut ins: Ins) -> Val {
        self.follow_origins();
        ins.exit = ins.exit.map(|exit| self.copy_exit(exit));
        self.out.push(ins)
    }

    /// Writes a translated instruction, with `exit` in place of its own.
    pub fn emit_with_exit(&mut self, mut ins: Ins, exit: Exit) -> Val {
        let is_as_last = self.last_exit == ins.exit
            && self
                .out
                .exits
                .last()
                .is_some_and(|last| last.values == exit.values && last.owned == exit.owned);
        if !is_as_last {
            self.last_exit = ins.exit;
            self.out.exits.push(exit);
        }
        ins.exit = Some(self.out.exits.len() as u32 - 1);
        self.out.push(ins)
    }
}
