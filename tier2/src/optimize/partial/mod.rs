//! The partial evaluator.
//!
//! Most of what the interpreter does is bookkeeping whose outcome is known once the path is: which
//! register holds which value, which frames exist, what is in an object that was just made. This
//! pass runs the trace over abstract values and does that bookkeeping itself. Each value is
//! *static* (a constant), *virtual* (a box or an object that has not been made) or *dynamic*, and
//! only work on dynamic values is left in the residual trace. Something virtual is reified when an
//! instruction needs its address; a guard only notes how to reify it, in case it fails.

mod frames;
mod loops;
mod resume;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use minipy_vm::Value;

use crate::ir::{Cond, Effect, Ins, Op, Origin, Trace, Type, Val};

const BOXES: [(Op, Op); 4] = [
    (Op::BoxUnsigned, Op::UnboxUnsigned),
    (Op::BoxInt, Op::UnboxInt),
    (Op::BoxFloat, Op::UnboxFloat),
    (Op::BoxBool, Op::UnboxBool),
];

/// What is known of a value of the recording.
#[derive(Clone)]
enum Binding {
    /// This value of the residual trace.
    Dynamic(Val),
    Static,
    /// The same as an earlier value.
    Alias(Val),
    /// A number that has not been boxed.
    Boxed(Op, Val),
    /// The same for the two words of a `BoxWide`.
    Wide(Val, Val),
    Object {
        header: i64,
        /// By offset: the immediate of the last store, and what it stored.
        fields: BTreeMap<i32, (i64, Val)>,
    },
}

/// A register of the real frame that the trace has touched.
#[derive(Clone, Copy, Default)]
struct Register {
    /// What it should hold. `None` is a dead temporary.
    value: Option<Val>,
    /// What was loaded from it, and is still there.
    loaded: Option<Val>,
    may_hold_pointer: bool,
    is_written: bool,
}

struct VirtualFrame {
    /// The `PushFrame` that made it.
    push: Val,
    registers: BTreeMap<i64, Val>,
}

struct Evaluator<'a> {
    source: &'a Trace,
    out: Trace,
    virtualize: bool,
    bindings: Vec<Binding>,
    /// The values that a guard has unboxed: how to box each again, and its residual number.
    unboxed: HashMap<Val, (Op, Val)>,
    /// The registers that the loop carries, with the operation that boxes each, if it is a number.
    carried: Vec<(i64, Option<Op>)>,
    registers: BTreeMap<i64, Register>,
    frames: Vec<VirtualFrame>,
    /// The current bytecode instruction, and its exit once a guard has needed one.
    position: (i64, Option<u32>),
}

pub fn partially_evaluate(source: &Trace, virtualize: bool) -> Trace {
    let (out, unboxed, carried, registers, frames, position) = Default::default();
    let bindings = vec![Binding::Static; source.code.len()];
    let mut evaluator = Evaluator {
        source,
        out,
        virtualize,
        bindings,
        unboxed,
        carried,
        registers,
        frames,
        position,
    };
    for (index, ins) in (0..).zip(&source.code) {
        if ins.op == Op::At {
            let Trace { code, origins, .. } = &mut evaluator.out;
            origins.push(Origin {
                start: code.len() as u32,
                at: origins.len() as u32,
            });
        }
        evaluator.bindings[index as usize] = evaluator.evaluate(Val(index), ins);
    }
    evaluator.out
}

impl Evaluator<'_> {
    fn arg(&self, ins: &Ins, index: usize) -> Val {
        self.original(ins.args[index])
    }

    fn original(&self, val: Val) -> Val {
        if let Binding::Alias(original) = self.bindings[val.index()] {
            original
        } else {
            val
        }
    }

    fn known(&self, val: Val) -> Option<i64> {
        matches!(self.bindings[val.index()], Binding::Static).then(|| self.source.known(val))?
    }

    fn is_virtual(&self, val: Val) -> bool {
        matches!(
            self.bindings[val.index()],
            Binding::Boxed(..) | Binding::Wide(..) | Binding::Object { .. }
        )
    }

    fn evaluate(&mut self, val: Val, ins: &Ins) -> Binding {
        match ins.op.effect() {
            Effect::Constant => Binding::Static,
            Effect::Abstract => self.frame_operation(val, ins),
            _ if ins.op == Op::Loop => self.enter_loop(),
            _ if ins.op == Op::Repeat => self.repeat(),
            _ => self
                .virtual_operation(ins)
                .unwrap_or_else(|| self.residualize(ins)),
        }
    }

    /// Does the operation now, if it makes or concerns something virtual.
    fn virtual_operation(&mut self, ins: &Ins) -> Option<Binding> {
        match ins.op {
            _ if !self.virtualize => return None,
            Op::BoxInt | Op::BoxUnsigned | Op::BoxFloat | Op::BoxBool => {
                return Some(Binding::Boxed(ins.op, self.arg(ins, 0)));
            }
            Op::BoxWide => return Some(Binding::Wide(self.arg(ins, 0), self.arg(ins, 1))),
            Op::UnboxInt | Op::UnboxUnsigned | Op::UnboxLow | Op::UnboxHigh => {
                return self.unbox_integer(ins.op, self.arg(ins, 0));
            }
            Op::New => {
                return Some(Binding::Object {
                    header: ins.imm,
                    fields: BTreeMap::new(),
                });
            }
            // What has not been made is not `None`, nor any other singleton that is no bool.
            Op::GuardNot if Cond::of(ins.imm) == Cond::Eq && self.is_virtual(self.arg(ins, 0)) => {
                let singletons = [Value::NONE, Value::EMPTY, Value::NOT_IMPLEMENTED]
                    .map(|value| Some(value.bits() as i64));
                return singletons
                    .contains(&self.known(self.arg(ins, 1)))
                    .then_some(Binding::Static);
            }
            _ => {}
        }
        let (subject, operand) = (
            ins.args.first().map(|_| self.arg(ins, 0))?,
            ins.args.get(1).map(|_| self.arg(ins, 1)),
        );
        let known_operand = operand.and_then(|operand| self.known(operand));
        match (ins.op, &mut self.bindings[subject.index()]) {
            (Op::UnboxFloat, Binding::Boxed(Op::BoxFloat, number))
            | (Op::UnboxBool, Binding::Boxed(Op::BoxBool, number)) => Some(Binding::Alias(*number)),
            (Op::GuardShape, Binding::Object { header, .. }) => {
                (*header as u32 == ins.imm as u32).then_some(Binding::Static)
            }
            (
                Op::LoadObj | Op::LoadInt | Op::LoadFixed | Op::LoadFixedInt | Op::LoadVolatile,
                Binding::Object { fields, .. },
            ) => fields
                .get(&ins.offset())
                .map(|field| Binding::Alias(field.1)),
            (Op::LoadItem, Binding::Object { fields, .. }) => {
                let offset = i32::try_from(known_operand?)
                    .ok()?
                    .checked_mul(8)?
                    .checked_add(ins.offset())?;
                fields.get(&offset).map(|field| Binding::Alias(field.1))
            }
            (Op::StoreObj | Op::InitObj | Op::Store, Binding::Object { fields, .. }) => {
                fields.insert(ins.offset(), (ins.imm, operand?));
                Some(Binding::Static)
            }
            // The only narrow field is the shape.
            (Op::Store32, Binding::Object { header, .. }) => {
                *header = *header >> 32 << 32 | known_operand?;
                Some(Binding::Static)
            }
            _ => None,
        }
    }

    /// A virtual integer can be taken in another of the three forms, under a guard that it fits.
    fn unbox_integer(&mut self, op: Op, val: Val) -> Option<Binding> {
        let (low, high, is_signed) = match self.bindings[val.index()] {
            Binding::Boxed(boxing @ (Op::BoxInt | Op::BoxUnsigned), word) => {
                (word, None, boxing == Op::BoxInt)
            }
            Binding::Wide(low, high) => (low, Some(high), false),
            _ => return None,
        };
        let zero = self.out.int(0);
        if op == Op::UnboxHigh {
            return Some(high.map_or(Binding::Dynamic(zero), Binding::Alias));
        }
        let must_vanish = high
            .filter(|_| op != Op::UnboxLow)
            .map(|high| (Cond::Eq, high));
        for (cond, word) in must_vanish
            .into_iter()
            .chain((is_signed != (op == Op::UnboxInt)).then_some((Cond::Le, low)))
        {
            let (args, exit) = ([zero, self.reify(word)], Some(self.exit()));
            self.out.push(Ins {
                exit,
                ..Ins::new(Op::Guard, &args, cond as i64)
            });
        }
        Some(Binding::Alias(low))
    }

    fn residualize(&mut self, ins: &Ins) -> Binding {
        let residual = ins.renaming(|arg| self.reify(self.original(arg)));
        let exit = ins.op.may_exit().then(|| self.exit());
        let result = self.out.push(Ins { exit, ..residual });
        if let Some(&(boxing, _)) = BOXES.iter().find(|(_, unboxing)| *unboxing == ins.op) {
            self.unboxed.insert(self.arg(ins, 0), (boxing, result));
        }
        Binding::Dynamic(result)
    }

    /// The value in the residual trace, making it there if it was virtual.
    fn reify(&mut self, val: Val) -> Val {
        let (made, fields) =
            match std::mem::replace(&mut self.bindings[val.index()], Binding::Static) {
                Binding::Static => return self.out.push(self.source[val].clone()),
                Binding::Alias(_) => unreachable!("`arg` looks through aliases"),
                Binding::Dynamic(known) => (known, BTreeMap::new()),
                Binding::Boxed(op, number) => {
                    let number = self.reify(number);
                    self.position.1 = None;
                    (self.out.emit(op, &[number], 0), BTreeMap::new())
                }
                Binding::Wide(low, high) => {
                    let words = [self.reify(low), self.reify(high)];
                    self.position.1 = None;
                    (self.out.emit(Op::BoxWide, &words, 0), BTreeMap::new())
                }
                Binding::Object { header, fields } => {
                    // An exit that was noted while the object was virtual would make a second one.
                    self.position.1 = None;
                    (self.out.push(Ins::new(Op::New, &[], header)), fields)
                }
            };
        self.bindings[val.index()] = Binding::Dynamic(made);
        for (offset, field) in fields.into_values() {
            let field = self.reify(field);
            let op = if self.out[field].op.result() == Type::Obj {
                Op::InitObj
            } else {
                Op::Store
            };
            self.out.emit(op, &[made, field], offset as usize);
        }
        made
    }
}
