//! The partial evaluator.
//!
//! Most of what the interpreter does is bookkeeping whose outcome is known once the path is: which
//! register holds which value, which frames exist, what is in an object that was just made. This
//! pass runs the trace over abstract values and does that bookkeeping itself. Each value is
//! *static* (a constant), *virtual* (a box or an object that has not been made) or *dynamic*, and
//! only work on dynamic values is left in the residual trace. Something virtual is reified when an
//! instruction needs its address; a guard only notes how to reify it, in case it fails.
//!
//! What is left goes through the specializer as it is written. So this pass sees what that has
//! folded, and takes no snapshot for a guard that it has removed.
//!
//! A `Val` here names a value of the recording, unless it is said to be residual.

mod calls;
mod conform;
mod context;
mod deaths;
mod frames;
mod generalize;
mod loops;
mod snapshots;
mod versions;
mod virtuals;

use std::collections::BTreeMap;

pub use calls::ResultRegister;
pub use context::{Context, Sightings};
use hashbrown::HashMap;
use minipy_compiler::bytecode::Reg;
pub use versions::{Destination, Prospect, Version, wanted_version};

use super::specialize::Specializer;
use crate::ir::{
    Allocation, Call, Cond, Effect, Field, Immediate, Ins, Op, Origin, Trace, Type, Val,
};
use crate::params::Passes;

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

/// What a field or a register of something virtual holds.
#[derive(Clone, Copy)]
struct Held {
    value: Val,
    /// By the trace's own instructions, and not by those that re-create the state that it starts in.
    is_written: bool,
}

struct VirtualObject {
    allocation: Allocation,
    /// By offset: the field that the last store named, and what it stored.
    fields: BTreeMap<i32, (Field, Held)>,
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
    /// As in [`Held`].
    is_written: bool,
}

struct VirtualFrame {
    call: Call,
    function: Held,
    /// Those that are not empty.
    registers: BTreeMap<Reg, Held>,
}

struct Evaluator<'a> {
    source: &'a Trace,
    out: Trace,
    /// Boxes and objects are not made at once, as they are for finding a fault.
    virtualizes: bool,
    specializer: Option<Specializer>,
    knowledge: Vec<Knowledge>,
    /// The residual values that a guard has unboxed.
    unboxed: HashMap<Val, Number>,
    registers: BTreeMap<Reg, Register>,
    /// Innermost last.
    frames: Vec<VirtualFrame>,
    /// The address of the current bytecode instruction.
    position: usize,
    /// The exit that its guards share, once one has needed it.
    exit: Option<u32>,
    /// Since the last `Settle`, something has let go of what may be an object.
    has_let_go: bool,
    snapshot_room: snapshots::Room,
    loop_head: Option<loops::LoopHead>,
}

/// `None` if the trace is a loop whose turns do not end alike. With a destination, it ends in a `Sync`
/// and a jump to that, in whose place it may enter a version.
pub fn partially_evaluate(
    source: &Trace,
    skip: Passes,
    destination: Option<&Destination>,
) -> Option<Trace> {
    let mut evaluator = Evaluator::new(source, skip);
    let last_sync = source.code.iter().rposition(|ins| ins.op == Op::Sync);
    for (val, ins) in source.instructions() {
        if let Some(destination) = destination
            && last_sync == Some(val.index())
            && evaluator.try_version(destination)
        {
            break;
        }
        match ins.op {
            Op::Sync if evaluator.is_called() => {
                evaluator.move_to(ins.imm as usize);
                evaluator.emit(Ins::new(Op::GiveUp, &[]));
                break;
            }
            Op::Loop => evaluator.enter_loop(val)?,
            Op::Repeat => evaluator.repeat()?,
            _ => evaluator.evaluate(val, ins),
        }
    }
    Some(evaluator.out)
}

impl<'a> Evaluator<'a> {
    fn new(source: &'a Trace, skip: Passes) -> Self {
        Self {
            source,
            out: Trace::with_capacity(source.code.len() / 2),
            virtualizes: !skip.contains(Passes::VIRTUALIZE),
            specializer: (!skip.contains(Passes::SPECIALIZE))
                .then(|| Specializer::with_capacity(source.code.len() / 4)),
            knowledge: source.code.iter().map(|_| Knowledge::Static).collect(),
            unboxed: HashMap::new(),
            registers: BTreeMap::new(),
            frames: Vec::new(),
            position: 0,
            exit: None,
            has_let_go: true,
            snapshot_room: snapshots::Room::default(),
            loop_head: None,
        }
    }

    fn evaluate(&mut self, val: Val, ins: &Ins) {
        self.knowledge[val.index()] = match ins.op.effect() {
            Effect::Constant => return,
            Effect::Query if ins.op == Op::Settle => return self.settle(),
            Effect::Abstract if ins.op == Op::At => return self.start_instruction(ins),
            Effect::Abstract => self.frame_operation(val, ins),
            _ => match self.virtual_operation(ins) {
                Some(known) => known,
                None => Knowledge::Dynamic(self.residualize(ins)),
            },
        };
    }

    fn start_instruction(&mut self, at: &Ins) {
        self.out.origins.push(Origin {
            start: self.out.code.len() as u32,
            at: self.out.origins.len() as u32,
        });
        self.move_to(at.imm as usize);
    }

    fn move_to(&mut self, position: usize) {
        self.position = position;
        self.exit = None;
    }

    /// What comes before the first `At` re-creates the state that the trace starts in.
    fn has_begun(&self) -> bool {
        !self.out.origins.is_empty()
    }

    fn holding(&self, value: Val) -> Held {
        Held {
            value,
            is_written: self.has_begun(),
        }
    }

    /// A value that the recording does not have.
    fn invent(&mut self, knowledge: Knowledge) -> Val {
        self.knowledge.push(knowledge);
        Val::at(self.knowledge.len() - 1)
    }
}

/// What is known.
impl Evaluator<'_> {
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
            Knowledge::Dynamic(residual) => self.out.known(residual),
            _ => None,
        }
    }

    fn type_of(&self, val: Val) -> Type {
        match &self.knowledge[val.index()] {
            &Knowledge::Dynamic(residual) => self.out.type_of(residual),
            Knowledge::Static | Knowledge::Alias(_) => self.source.type_of(val),
            Knowledge::Boxed(..) | Knowledge::Wide { .. } => Type::Obj,
            Knowledge::Object(object) => object.allocation.op().result(),
        }
    }

    fn virtual_object(&self, val: Val) -> Option<&VirtualObject> {
        match &self.knowledge[val.index()] {
            Knowledge::Object(object) => Some(object),
            _ => None,
        }
    }

    fn is_virtual_float(&self, val: Val) -> bool {
        matches!(
            self.knowledge[val.index()],
            Knowledge::Boxed(Op::BoxFloat, _)
        )
    }

    /// The number that the trace has boxed to make this value, or has unboxed from it.
    fn number_in_dynamic(&self, val: Val) -> Option<Number> {
        let Knowledge::Dynamic(residual) = self.knowledge[val.index()] else {
            return None;
        };
        let made = &self.out[residual];
        match made.op.unboxing() {
            Some(_) => Some(Number {
                boxing: made.op,
                raw: made.args[0],
            }),
            None => self.unboxed.get(&residual).copied(),
        }
    }

    /// What would box the value's number, if it is known to be one.
    fn boxing_of(&self, val: Val) -> Option<Op> {
        match self.knowledge[val.index()] {
            Knowledge::Boxed(boxing, _) => Some(boxing),
            _ if self.type_of(val) != Type::Obj => None,
            _ if let Some(bits) = self.known(val) => Op::boxing_of_word(bits.cast_unsigned()),
            _ => Some(self.number_in_dynamic(val)?.boxing),
        }
    }
}

/// Writing the residual trace. All values here are residual.
impl Evaluator<'_> {
    fn emit(&mut self, ins: Ins) -> Val {
        self.has_let_go |= ins.op.may_release();
        let result = match &mut self.specializer {
            Some(specializer) => specializer.simplify(&mut self.out, ins),
            None => self.out.push(ins),
        };
        if self.out.awaits_exit() {
            let exit = self.exit();
            self.out.give_exit(exit);
        }
        result
    }

    fn emit_constant(&mut self, of: Type, bits: impl Immediate) -> Val {
        self.emit(Ins::with(Op::constant_of(of), &[], bits))
    }

    fn load(&mut self, op: Op, base: Val, field: Field) -> Val {
        self.emit(Ins::with(op, &[base], field))
    }

    fn store(&mut self, op: Op, base: Val, field: Field, value: Val) {
        self.emit(Ins::with(op, &[base, value], field));
    }

    fn guard(&mut self, cond: Cond, a: Val, b: Val) {
        self.emit(Ins::with(Op::Guard, &[a, b], cond));
    }
}

/// From the recording's values to residual ones.
impl Evaluator<'_> {
    /// Leaves the instruction to be done when the trace runs. Gives its residual value.
    fn residualize(&mut self, ins: &Ins) -> Val {
        let residual = ins.renaming(|arg| self.reify(self.original(arg)));
        let subject = residual.args.first().copied();
        let raw = self.emit(residual);
        if let Some(boxing) = ins.op.boxing()
            && let Some(subject) = subject
            && self.out[raw].op == ins.op
        {
            self.unboxed.insert(subject, Number { boxing, raw });
        }
        raw
    }

    /// The residual value, which is made now if it was virtual.
    fn reify(&mut self, val: Val) -> Val {
        match self.knowledge[val.index()] {
            Knowledge::Dynamic(residual) => return residual,
            Knowledge::Static => {
                let constant = &self.source[val];
                return self.emit(Ins::with(constant.op, &[], constant.imm));
            }
            _ => {}
        }
        // An exit that was noted while the value was virtual would make a second one.
        self.exit = None;

        let was = std::mem::replace(&mut self.knowledge[val.index()], Knowledge::Static);
        let making = match &was {
            &Knowledge::Boxed(boxing, number) => Ins::new(boxing, &[self.reify(number)]),
            &Knowledge::Wide { low, high } => {
                Ins::new(Op::BoxWide, &[self.reify(low), self.reify(high)])
            }
            Knowledge::Object(object) => Ins::with(object.allocation.op(), &[], object.allocation),
            _ => unreachable!("`arg` looks through aliases"),
        };
        let made = self.emit(making);

        // The object is known to be made before its fields are, since they may lead back to it.
        self.knowledge[val.index()] = Knowledge::Dynamic(made);
        if let Knowledge::Object(object) = was {
            for (field, held) in object.fields.into_values() {
                let value = self.reify(held.value);
                let op = Op::initializing(self.out.type_of(value));
                self.store(op, made, field, value);
            }
        }
        made
    }
}
