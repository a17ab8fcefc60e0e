//! The passes. Each reads one trace and writes another.

mod counts;
mod partial;
mod peel;
mod range;
mod specialize;

pub use counts::insert_counts;
pub use partial::partially_evaluate;
pub use peel::peel;
pub use specialize::specialize;

use crate::Passes;
use crate::ir::{Effect, Exit, Ins, Origin, Trace, Val, verify};

/// From a recording to the residual trace.
pub fn optimize(recorded: &Trace, skip: Passes) -> Trace {
    debug_assert_eq!(verify(recorded, false), Ok(()), "{recorded}");
    let peeled = if skip.contains(Passes::PEEL) {
        None
    } else {
        peel(recorded)
    };
    let mut trace = partially_evaluate(
        peeled.as_ref().unwrap_or(recorded),
        !skip.contains(Passes::VIRTUALIZE),
    );
    if !skip.contains(Passes::SPECIALIZE) {
        trace = specialize(&trace);
    }
    let trace = remove_dead_code(&trace);
    debug_assert_eq!(verify(&trace, true), Ok(()), "{trace}");
    trace
}

pub fn remove_dead_code(trace: &Trace) -> Trace {
    let mut needed = vec![false; trace.code.len()];
    for (index, ins) in trace.code.iter().enumerate().rev() {
        needed[index] |= !matches!(
            ins.op.effect(),
            Effect::Constant | Effect::Pure | Effect::Read | Effect::Fresh
        );
        if needed[index] {
            trace.uses(ins).for_each(|val| needed[val.index()] = true);
        }
    }
    let mut copy = Copier::new(trace);
    for (ins, is_needed) in trace.code.iter().zip(needed) {
        let val = if is_needed {
            copy.emit(copy.translate(ins))
        } else {
            Val(u32::MAX)
        };
        copy.renamed.push(val);
    }
    copy.out
}

/// Builds a trace from another, whose values it renames.
struct Copier<'a> {
    source: &'a Trace,
    out: Trace,
    renamed: Vec<Val>,
    /// The source's exit that was copied last. The guards that share an exit are consecutive.
    last_exit: Option<u32>,
}

impl<'a> Copier<'a> {
    fn new(source: &'a Trace) -> Self {
        let out = Trace {
            code: Vec::with_capacity(source.code.len()),
            ..Trace::default()
        };
        Self {
            source,
            out,
            renamed: Vec::with_capacity(source.code.len()),
            last_exit: None,
        }
    }

    /// The instruction keeps the source's exit until it is emitted.
    fn translate(&self, ins: &Ins) -> Ins {
        ins.renaming(|arg| self.renamed[arg.index()])
    }

    fn exit(&self, index: u32) -> Exit {
        let exit = &self.source.exits[index as usize];
        Exit {
            values: exit
                .values
                .iter()
                .map(|val| self.renamed[val.index()])
                .collect(),
            ..exit.clone()
        }
    }

    /// What is written from now on stands for the same bytecode as the source's next instruction.
    fn follow_origins(&mut self) {
        while let Some(origin) = self.source.origins.get(self.out.origins.len())
            && origin.start as usize <= self.renamed.len()
        {
            self.out.origins.push(Origin {
                start: self.out.code.len() as u32,
                ..*origin
            });
        }
    }

    fn emit(&mut self, mut ins: Ins) -> Val {
        self.follow_origins();
        if let Some(exit) = ins.exit {
            if self.last_exit.replace(exit) != Some(exit) {
                self.out.exits.push(self.exit(exit));
            }
            ins.exit = Some(self.out.exits.len() as u32 - 1);
        }
        self.out.push(ins)
    }
}
