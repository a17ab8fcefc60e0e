//! The specializer: removes what earlier instructions have already computed or proved.
//!
//! Each instruction is folded, then looked up among those before it. A guard that is found has
//! passed already. A load that is found, or that follows a store, reads nothing new.

use hashbrown::HashMap;
use minipy_vm::heap::word;
use minipy_vm::runtime::{Shape, shapes};

use super::{Copier, range};
use crate::interpreter::{compute, inspect};
use crate::ir::{Cond, Effect, Ins, Op, Place, Trace, Type, Val};

struct Specializer<'a> {
    copy: Copier<'a>,
    computed: HashMap<Ins, Val>,
    /// What memory is known to hold, by place, base and index.
    memory: Vec<(Place, Val, Option<Val>, Val)>,
}

const SHAPE: Place = Place::Heap(word::SHAPE_OFFSET as i64);

/// Whether an object of this shape keeps it.
fn is_lasting(shape: i64) -> bool {
    let class = Shape::by_id(shape as u32).class();
    class.is_built_in && !class.has_dict
}

pub fn specialize(source: &Trace) -> Trace {
    let mut specializer = Specializer {
        copy: Copier::new(source),
        computed: HashMap::new(),
        memory: Vec::new(),
    };
    for (index, ins) in source.code.iter().enumerate() {
        if ins.op == Op::Loop {
            specializer.forget_writes(&source.code[index..]);
        }
        let val = specializer.simplify(specializer.copy.translate(ins));
        specializer.copy.renamed.push(val);
    }
    specializer.copy.out
}

impl Specializer<'_> {
    fn constant(&mut self, result: Type, bits: i64) -> Val {
        let op = match result {
            Type::Obj => Op::Const,
            Type::Float => Op::Float,
            _ => Op::Int,
        };
        self.simplify(Ins::new(op, &[], bits))
    }

    /// What is known at the head of a loop must hold after its body too.
    fn forget_writes(&mut self, body: &[Ins]) {
        let source = self.copy.source;
        let is_from_body =
            |val: Val| source[val].op == Op::New && val.index() >= self.copy.renamed.len();
        for ins in body {
            match ins.op.effect() {
                Effect::Leaf => self
                    .memory
                    .retain(|known| matches!(known.0, Place::Frame(_))),
                Effect::Write if !is_from_body(ins.args[0]) => {
                    self.memory.retain(|known| known.0 != source.place(ins))
                }
                _ => {}
            }
        }
    }

    fn simplify(&mut self, ins: Ins) -> Val {
        if let Some(folded) = self
            .fold_constants(&ins)
            .or_else(|| self.fold_identities(&ins))
        {
            return folded;
        }
        match ins.op.effect() {
            _ if ins.op == Op::GuardShape => self.guard_shape(ins),
            Effect::Constant | Effect::Pure | Effect::Check => {
                let key = Ins {
                    exit: None,
                    ..ins.clone()
                };
                *self
                    .computed
                    .entry(key)
                    .or_insert_with(|| self.copy.emit(ins))
            }
            Effect::Read => self.load(ins),
            Effect::Write => self.store(ins),
            _ if ins.op == Op::New => {
                let shape = self.constant(Type::Int, (ins.imm as u32).into());
                let object = self.copy.emit(ins);
                self.memory.push((SHAPE, object, None, shape));
                object
            }
            effect => {
                self.memory.retain(|(place, ..)| {
                    effect != Effect::Barrier
                        && (effect != Effect::Leaf || matches!(place, Place::Frame(_)))
                });
                if effect == Effect::Barrier {
                    self.computed.clear();
                }
                self.copy.emit(ins)
            }
        }
    }

    fn fold_constants(&mut self, ins: &Ins) -> Option<Val> {
        let out = &self.copy.out;
        let (a, b) = (
            out.known(*ins.args.first()?)?,
            ins.args.get(1).map_or(Some(0), |&arg| out.known(arg))?,
        );
        let result = match ins.op {
            Op::BoxInt => word::tag_int(a)? as i64,
            Op::BoxFloat => word::tag_double(f64::from_bits(a as u64))? as i64,
            Op::BoxBool => minipy_vm::Value::from(a != 0).bits() as i64,
            // A function's shape is only ever guarded to know that it is one.
            Op::GuardShape if !is_lasting(ins.imm) && ins.imm != shapes::FUNCTION.into() => {
                return None;
            }
            Op::Offset => return None,
            // SAFETY: a constant outlives its trace, and its guards passed when it was recorded.
            op => compute(op, ins.imm, a, b).or_else(|| unsafe { inspect(op, ins.imm, a) })??,
        };
        Some(self.constant(ins.op.result(), result))
    }

    fn fold_identities(&mut self, ins: &Ins) -> Option<Val> {
        let out = &self.copy.out;
        let (first, known) = (
            *ins.args.first()?,
            ins.args.get(1).and_then(|&arg| out.known(arg)),
        );
        let inner = &out[first];
        let rewrite = |this: &mut Self, op, int| {
            let int = this.constant(Type::Int, int);
            Some(this.simplify(Ins::new(op, &[first, int], 0)))
        };
        match (ins.op, inner.op, known) {
            (Op::UnboxInt, Op::BoxInt, _)
            | (Op::UnboxUnsigned, Op::BoxUnsigned, _)
            | (Op::UnboxFloat, Op::BoxFloat, _)
            | (Op::UnboxBool, Op::BoxBool, _) => Some(inner.args[0]),
            (Op::BoxInt, Op::UnboxInt, _) | (Op::BoxBool, Op::UnboxBool, _) => Some(inner.args[0]),
            (Op::IntAdd | Op::IntSub | Op::Add | Op::Or | Op::Xor, _, Some(0))
            | (Op::IntMul, _, Some(1)) => Some(first),
            // Python's `//` and `%` round toward minus infinity, as shifting and masking do.
            (Op::FloorDiv, _, Some(divisor)) if divisor.count_ones() == 1 => {
                rewrite(self, Op::ShiftRight, divisor.trailing_zeros().into())
            }
            (Op::FloorMod, _, Some(divisor)) if divisor.count_ones() == 1 => {
                rewrite(self, Op::And, divisor - 1)
            }

            (Op::IntAdd | Op::IntSub | Op::IntMul, ..)
                if range::of_operation(out, ins).is_some() =>
            {
                let op = match ins.op {
                    Op::IntAdd => Op::Add,
                    Op::IntSub => Op::Sub,
                    _ => Op::Mul,
                };
                Some(self.simplify(Ins::new(op, &ins.args, 0)))
            }
            (Op::Guard, ..) if range::proves(out, Cond::of(ins.imm), first, ins.args[1]) => {
                Some(first)
            }
            // Testing the outcome of a comparison is making that comparison.
            (Op::Guard | Op::GuardNot, Op::Compare, Some(0)) if Cond::of(ins.imm) == Cond::Eq => {
                let op = if ins.op == Op::Guard {
                    Op::GuardNot
                } else {
                    Op::Guard
                };
                Some(self.simplify(Ins {
                    op,
                    exit: ins.exit,
                    ..inner.clone()
                }))
            }
            _ => None,
        }
    }

    fn recall(&self, place: Place, base: Val, index: Option<Val>) -> Option<Val> {
        self.memory
            .iter()
            .rev()
            .find(|known| (known.0, known.1, known.2) == (place, base, index))
            .map(|known| known.3)
    }

    fn guard_shape(&mut self, ins: Ins) -> Val {
        let (object, shape) = (ins.args[0], self.constant(Type::Int, ins.imm));

        if self.recall(SHAPE, object, None) == Some(shape) {
            return shape;
        } else if is_lasting(ins.imm) {
            return *self
                .computed
                .entry(Ins {
                    exit: None,
                    ..ins.clone()
                })
                .or_insert_with(|| self.copy.emit(ins));
        }
        self.memory.push((SHAPE, object, None, shape));
        self.copy.emit(ins)
    }

    fn load(&mut self, ins: Ins) -> Val {
        let (place, base, index) = (
            self.copy.out.place(&ins),
            ins.args[0],
            ins.args.get(1).copied(),
        );
        self.recall(place, base, index)
            .filter(|&known| self.copy.out[known].op.result() == ins.op.result())
            .unwrap_or_else(|| {
                let loaded = self.copy.emit(ins);
                self.memory.push((place, base, index, loaded));
                loaded
            })
    }

    fn store(&mut self, ins: Ins) -> Val {
        let out = &self.copy.out;
        let (place, base, value) = (out.place(&ins), ins.args[0], ins.args[ins.args.len() - 1]);
        let index = matches!(place, Place::Item | Place::Packed).then(|| ins.args[1]);
        let is_elsewhere = |other: Option<Val>| {
            other
                .zip(index)
                .is_some_and(|(a, b)| a != b && out.known(a).and(out.known(b)).is_some())
        };
        // Nothing that is known can be in an object that is only now being filled in.
        let is_new = out[base].op == Op::New && ins.op == Op::InitObj;
        self.memory
            .retain(|known| known.0 != place || is_elsewhere(known.2) || is_new && known.1 != base);
        self.memory.push((place, base, index, value));
        self.copy.emit(ins)
    }
}
