//! The partial evaluator.
//!
//! Most of what the interpreter does is bookkeeping whose outcome is known once the path is: which
//! register holds which value, which frames exist, what is in an object that was just made. This
//! pass runs the trace over abstract values and does that bookkeeping itself. Each value is
//! *static* (a constant), *virtual* (a box or an object that has not been made) or *dynamic*, and
//! only work on dynamic values is left in the residual trace. Something virtual is reified when an
//! instruction needs its address; a guard only notes how to reify it, in case it fails.
//!
//! A `Val` here names a value of the recording, unless it is said to be residual.

mod frames;
mod loops;
mod resume;
mod virtuals;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use minipy_compiler::bytecode::Reg;

use crate::ir::{Allocation, Cond, Effect, Field, Ins, Op, Origin, Trace, Val};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Virtualize {
    Everything,
    /// Boxes and objects are made at once. This is for finding a fault.
    FramesOnly,
}

/// What is known of a value of the recording.
enum Knowledge {
    /// It is this residual value.
    Dynamic(Val),
    /// It is a constant, or its instruction has no result.
    Static,
    /// It is this earlier value.
    Alias(Val),
    /// This operation would box this number.
    Boxed(Op, Val),
    /// `BoxWide` would box these words.
    Wide {
        low: Val,
        high: Val,
    },
    Object(VirtualObject),
}

struct VirtualObject {
    allocation: Allocation,
    /// By offset: the field that the last store named, and what it stored.
    fields: BTreeMap<i32, (Field, Val)>,
}

/// The residual number inside a value, and the operation that would box it again.
#[derive(Clone, Copy)]
struct Number {
    boxing: Op,
    raw: Val,
}

/// A register of the real frame that the trace has touched.
#[derive(Clone, Copy, Default)]
struct Register {
    /// What it should hold. `None` is a dead temporary.
    value: Option<Val>,
    /// What was loaded from its memory, and is still there.
    loaded: Option<Val>,
    /// Its memory may, and so may need releasing.
    may_hold_pointer: bool,
    is_written: bool,
}

struct VirtualFrame {
    /// The `PushFrame` that made it.
    push: Val,
    registers: BTreeMap<Reg, Val>,
}

/// A register that stays out of the frame from one turn of the loop to the next.
#[derive(Clone, Copy)]
struct LoopVariable {
    reg: Reg,
    /// If it is carried as a raw number, what boxes that.
    boxing: Option<Op>,
}

struct Evaluator<'a> {
    source: &'a Trace,
    out: Trace,
    virtualize: Virtualize,
    knowledge: Vec<Knowledge>,
    /// The dynamic values that a guard has unboxed.
    unboxed: HashMap<Val, Number>,
    loop_variables: Vec<LoopVariable>,
    registers: BTreeMap<Reg, Register>,
    /// Innermost last.
    frames: Vec<VirtualFrame>,
    /// The address of the current bytecode instruction.
    position: i64,
    /// The exit that its guards share, once one has needed it.
    exit: Option<u32>,
}

pub fn partially_evaluate(source: &Trace, virtualize: Virtualize) -> Trace {
    let mut evaluator = Evaluator {
        source,
        out: Trace::default(),
        virtualize,
        knowledge: source.code.iter().map(|_| Knowledge::Static).collect(),
        unboxed: HashMap::new(),
        loop_variables: Vec::new(),
        registers: BTreeMap::new(),
        frames: Vec::new(),
        position: 0,
        exit: None,
    };
    for (val, ins) in source.instructions() {
        evaluator.knowledge[val.index()] = evaluator.evaluate(val, ins);
    }
    evaluator.out
}

impl Evaluator<'_> {
    fn evaluate(&mut self, val: Val, ins: &Ins) -> Knowledge {
        match ins.op {
            Op::At => {
                self.out.origins.push(Origin {
                    start: self.out.code.len() as u32,
                    at: self.out.origins.len() as u32,
                });
                self.move_to(ins.imm);
                Knowledge::Static
            }
            Op::Loop => self.enter_loop(val),
            Op::Repeat => self.repeat(),
            op if op.effect() == Effect::Constant => Knowledge::Static,
            op if op.effect() == Effect::Abstract => self.frame_operation(val, ins),
            _ => match self.virtual_operation(ins) {
                Some(known) => known,
                None => Knowledge::Dynamic(self.residualize(ins)),
            },
        }
    }

    fn move_to(&mut self, position: i64) {
        self.position = position;
        self.exit = None;
    }

    /// An argument, seen through any alias.
    fn arg(&self, ins: &Ins, index: usize) -> Val {
        self.original(ins.args[index])
    }

    fn original(&self, val: Val) -> Val {
        match self.knowledge[val.index()] {
            Knowledge::Alias(original) => original,
            _ => val,
        }
    }

    /// The bits of a constant.
    fn known(&self, val: Val) -> Option<i64> {
        match self.knowledge[val.index()] {
            Knowledge::Static => self.source.known(val),
            _ => None,
        }
    }

    /// Leaves the instruction to be done when the trace runs. Gives its residual value.
    fn residualize(&mut self, ins: &Ins) -> Val {
        let mut residual = ins.renaming(|arg| self.reify(self.original(arg)));
        if ins.op.may_exit() {
            residual.exit = Some(self.exit());
        }
        let raw = self.out.push(residual);
        if let Some(boxing) = ins.op.boxing() {
            self.unboxed
                .insert(self.arg(ins, 0), Number { boxing, raw });
        }
        raw
    }

    /// Writes a guard of this pass's own, on residual values.
    fn guard(&mut self, cond: Cond, a: Val, b: Val) {
        let mut guard = Ins::with(Op::Guard, &[a, b], cond);
        guard.exit = Some(self.exit());
        self.out.push(guard);
    }

    /// The residual value, which is made now if it was virtual.
    fn reify(&mut self, val: Val) -> Val {
        match self.knowledge[val.index()] {
            Knowledge::Dynamic(residual) => return residual,
            Knowledge::Static => return self.out.push(self.source[val].clone()),
            _ => {}
        }
        // An exit that was noted while the value was virtual would make a second one.
        self.exit = None;

        let was = std::mem::replace(&mut self.knowledge[val.index()], Knowledge::Static);
        let made = match &was {
            &Knowledge::Boxed(boxing, number) => {
                let number = self.reify(number);
                self.out.emit(boxing, &[number])
            }
            &Knowledge::Wide { low, high } => {
                let words = [self.reify(low), self.reify(high)];
                self.out.emit(Op::BoxWide, &words)
            }
            Knowledge::Object(object) => self.out.emit_with(Op::New, &[], object.allocation),
            _ => unreachable!("`arg` looks through aliases"),
        };

        // The object is known to be made before its fields are, since they may lead back to it.
        self.knowledge[val.index()] = Knowledge::Dynamic(made);
        if let Knowledge::Object(object) = was {
            for (field, value) in object.fields.into_values() {
                let value = self.reify(value);
                self.out.initialize(made, field, value);
            }
        }
        made
    }
}
