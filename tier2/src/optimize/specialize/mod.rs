//! The specializer: removes what earlier instructions have already computed or proved.
//!
//! Each instruction is folded if its arguments are constants, then offered to the [`rules`], and then
//! looked up among those before it. A guard that is found has passed already. A load that is found, or
//! that follows a store, reads nothing new: see [`memory`].

mod memory;
mod ranges;
mod rules;

use hashbrown::HashMap;
use memory::Memory;
use minipy_vm::Value;
use minipy_vm::heap::word;
use minipy_vm::runtime::shapes;
use rules::Rewrite;

use super::copier::Copier;
use crate::ir::{Effect, Immediate, Ins, MayBeNan, Op, Outcome, Trace, Val, compute, inspect};

/// Stands for a guard that was removed. Nothing uses the result of a guard.
const PASSED: Val = Val(u32::MAX);

struct Specializer<'a> {
    copy: Copier<'a>,
    /// The instructions so far whose results depend on their arguments alone, without their exits.
    computed: HashMap<Ins, Val>,
    memory: Memory,
    /// No guard so far is known to fail. One may be in the second turn of a peeled loop, which was
    /// never recorded, and after it a constant need not be what the code takes it for.
    is_reachable: bool,
}

pub fn specialize(source: &Trace) -> Trace {
    let mut specializer = Specializer {
        copy: Copier::new(source),
        computed: HashMap::new(),
        memory: Memory::default(),
        is_reachable: true,
    };
    for (val, ins) in source.instructions() {
        if ins.op == Op::Loop {
            specializer.memory.forget_what_loop_writes(source, val);
        }
        let result = specializer.simplify(specializer.copy.translate(ins));
        specializer.copy.advance(result);
    }
    specializer.copy.out
}

impl Specializer<'_> {
    /// Gives the value that stands for the instruction, and emits what that takes.
    fn simplify(&mut self, ins: Ins) -> Val {
        if let Some(bits) = self.fold_constants(&ins) {
            return self.simplify(Ins::with(Op::constant_of(ins.op.result()), &[], bits));
        }
        if let Some(rewrite) = rules::apply(&self.copy.out, &ins) {
            return self.carry_out(rewrite, &ins);
        }

        match ins.op.effect() {
            _ if matches!(ins.op, Op::GuardShape | Op::GuardLastingShape) => self.guard_shape(ins),
            _ if ins.op == Op::New => self.allocate(ins),
            Effect::Constant | Effect::Pure | Effect::Check => self.emit_once(ins),
            Effect::Read => self.load(ins),
            Effect::Write => {
                self.memory.note_store(&self.copy.out, &ins);
                self.copy.emit(ins)
            }
            effect @ (Effect::Leaf | Effect::Update | Effect::Growth) => {
                self.memory.note_call(effect);
                self.copy.emit(ins)
            }
            Effect::Barrier => {
                self.memory.forget_all();
                self.computed.clear();
                self.copy.emit(ins)
            }
            Effect::Fresh | Effect::Query | Effect::Pinned | Effect::Abstract => {
                self.copy.emit(ins)
            }
        }
    }

    fn int(&mut self, int: impl Immediate) -> Val {
        self.simplify(Ins::with(Op::Int, &[], int))
    }

    /// The bits of the result, if the arguments are constants and it is the same every time.
    fn fold_constants(&mut self, ins: &Ins) -> Option<i64> {
        let out = &self.copy.out;
        let a = out.known(*ins.args.first()?)?;
        let b = match ins.args.get(1) {
            Some(&second) => out.known(second)?,
            None => 0,
        };

        let outcome = match ins.op {
            // A box that needs an object is left to be made when the trace runs.
            Op::BoxInt => return word::tag_int(a).map(u64::cast_signed),
            Op::BoxFloat => {
                return word::tag_double(f64::from_bits(a as u64)).map(u64::cast_signed);
            }
            Op::BoxBool => return Some(Value::from(a != 0).bits().cast_signed()),
            // No constant has the type of a frame.
            Op::Offset => return None,
            _ => compute(ins, a, b).or_else(|| self.inspect_constant(ins, a))?,
        };
        match outcome {
            Outcome::Exits => {
                self.is_reachable = false;
                None
            }
            // It may change later. A function's shape is only ever guarded to know that it is one.
            Outcome::Gives(_)
                if ins.op == Op::GuardShape && !ins.has_immediate(shapes::FUNCTION) =>
            {
                None
            }
            Outcome::Gives(bits) => Some(bits),
        }
    }

    fn inspect_constant(&self, ins: &Ins, bits: i64) -> Option<Outcome> {
        if !self.is_reachable {
            return None;
        }
        // SAFETY: a constant outlives its trace, and has passed each guard on it so far.
        unsafe { inspect(ins, bits) }
    }

    fn carry_out(&mut self, rewrite: Rewrite, original: &Ins) -> Val {
        match rewrite {
            Rewrite::Value(val) => val,
            Rewrite::Passes => PASSED,
            Rewrite::Instruction(mut ins) => {
                if ins.op.may_exit() {
                    ins.exit = original.exit;
                }
                self.simplify(ins)
            }
            Rewrite::ByConstant(op, word, constant) => {
                let constant = self.int(constant);
                self.simplify(Ins::new(op, &[word, constant]))
            }
            Rewrite::RefuseNanAt(unboxing) => {
                self.copy.out.code[unboxing.index()].imm = MayBeNan::No.into_bits();
                PASSED
            }
        }
    }

    fn emit_once(&mut self, ins: Ins) -> Val {
        let key = Ins {
            exit: None,
            ..ins.clone()
        };
        *self
            .computed
            .entry(key)
            .or_insert_with(|| self.copy.emit(ins))
    }

    fn allocate(&mut self, new: Ins) -> Val {
        let shape = self.int(new.allocation().shape);
        let object = self.copy.emit(new);
        self.memory.note_shape(object, shape);
        object
    }

    /// A shape that can change is known as any other field is, until something may write it.
    fn guard_shape(&mut self, guard: Ins) -> Val {
        let object = guard.args[0];
        let shape = self.int(guard.imm);
        if self.memory.shape_of(object) == Some(shape) {
            return PASSED;
        }
        if guard.op == Op::GuardLastingShape {
            return self.emit_once(guard);
        }
        self.memory.note_shape(object, shape);
        self.copy.emit(guard)
    }

    fn load(&mut self, load: Ins) -> Val {
        if let Some(known) = self.memory.recall(&self.copy.out, &load) {
            return known;
        }
        let loaded = self.copy.emit(load);
        self.memory.note_load(&self.copy.out, loaded);
        loaded
    }
}
