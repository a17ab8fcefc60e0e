//! The specializer: removes what earlier instructions have already computed or proved.
//!
//! Each instruction is folded if its arguments are constants, then offered to the [`rules`], and then
//! looked up among those before it. A guard that is found has passed already. A load that is found, or
//! that follows a store, reads nothing new: see [`memory`].

mod memory;
mod ranges;
mod rules;

use hashbrown::HashTable;
use memory::Memory;
use minipy_vm::Value;
use minipy_vm::heap::word;
use minipy_vm::runtime::shapes;
use rules::Rewrite;

use super::copier::Copier;
use crate::ir::{
    Effect, Field, Immediate, Ins, MayBeNan, Op, Outcome, Trace, Type, Val, compute, inspect,
};

/// Stands for a guard that was removed. Nothing uses the result of a guard.
const PASSED: Val = Val(u32::MAX);

/// What is known of one trace, which is written through it.
pub(super) struct Specializer {
    /// The instructions so far whose results depend on their arguments alone.
    computed: HashTable<Val>,
    memory: Memory,
    /// No guard so far is known to fail. One may be in the second turn of a peeled loop, which was
    /// never recorded, and after it a constant need not be what the code takes it for.
    is_reachable: bool,
}

/// The specializer as a pass of its own, which can see what a loop writes before it comes to that.
pub fn specialize(source: &Trace) -> Trace {
    let mut copy = Copier::new(source);
    let mut specializer = Specializer::with_capacity(source.code.len());
    for (val, ins) in source.instructions() {
        if ins.op == Op::Loop {
            specializer.memory.forget_what_loop_writes(source, val);
        }
        copy.follow_origins();
        let translated = Ins {
            exit: None,
            ..copy.translate(ins)
        };
        let result = specializer.simplify(&mut copy.out, translated);
        if let Some(exit) = ins.exit
            && copy.out.awaits_exit()
        {
            let exit = copy.copy_exit(exit);
            copy.out.give_exit(exit);
        }
        copy.advance(result);
    }
    copy.out
}

/// All that tells one computation from another. Unboxing gives the same whether or not it refuses NaN.
fn identity(ins: &Ins) -> (Op, i64, &[Val]) {
    let imm = if ins.op == Op::UnboxFloat { 0 } else { ins.imm };
    (ins.op, imm, &ins.args)
}

fn hash(ins: &Ins) -> u64 {
    const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

    let (op, imm, args) = identity(ins);
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(SPREAD).rotate_left(26);
    let start = mix((op as u64) << 56, imm.cast_unsigned());
    args.iter().fold(start, |hash, arg| mix(hash, arg.0.into()))
}

impl Specializer {
    pub fn with_capacity(computations: usize) -> Self {
        Self {
            computed: HashTable::with_capacity(computations),
            memory: Memory::default(),
            is_reachable: true,
        }
    }

    pub fn forget_memory(&mut self) {
        self.memory.forget_all();
    }

    /// Gives the value that stands for the instruction, and writes what that takes. If that may exit,
    /// it comes last, and the caller must give it its exit.
    pub fn simplify(&mut self, out: &mut Trace, ins: Ins) -> Val {
        if let Some(bits) = self.fold_constants(out, &ins) {
            return match ins.op.result() {
                Type::Void => PASSED,
                of => self.emit_once(out, Ins::with(Op::constant_of(of), &[], bits)),
            };
        }
        if let Some(rewrite) = rules::apply(out, &ins) {
            return self.carry_out(out, rewrite);
        }

        match ins.op.effect() {
            _ if matches!(ins.op, Op::GuardShape | Op::GuardLastingShape) => {
                self.guard_shape(out, ins)
            }
            _ if ins.op == Op::New => self.allocate(out, ins),
            Effect::Constant | Effect::Pure | Effect::Check => self.emit_once(out, ins),
            Effect::Read => self.load(out, ins),
            Effect::Write => self.store(out, ins),
            effect if ins.op.may_call_runtime() => {
                self.memory.note_call(effect);
                out.push(ins)
            }
            Effect::Barrier => {
                self.memory.forget_all();
                self.computed.clear();
                out.push(ins)
            }
            _ => out.push(ins),
        }
    }

    fn int(&mut self, out: &mut Trace, int: impl Immediate) -> Val {
        self.emit_once(out, Ins::with(Op::Int, &[], int))
    }

    /// The bits of the result, if the arguments are constants and it is the same every time.
    fn fold_constants(&mut self, out: &Trace, ins: &Ins) -> Option<i64> {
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
        // An iterator's source is fixed while a trace runs, but is let go of once the iterator ends.
        let sources = [
            Field::LIST_ITERATOR_LIST,
            Field::TUPLE_ITERATOR_TUPLE,
            Field::STR_ITERATOR_TEXT,
        ];
        if ins.op == Op::LoadFixed && sources.contains(&ins.field()) {
            return None;
        }
        // SAFETY: a constant outlives its trace, and has passed each guard on it so far.
        unsafe { inspect(ins, bits) }
    }

    fn carry_out(&mut self, out: &mut Trace, rewrite: Rewrite) -> Val {
        match rewrite {
            Rewrite::Value(val) => val,
            Rewrite::Passes => PASSED,
            Rewrite::Instruction(ins) => self.simplify(out, ins),
            Rewrite::ByConstant(op, word, constant) => {
                let constant = self.int(out, constant);
                self.simplify(out, Ins::new(op, &[word, constant]))
            }
            Rewrite::RefuseNanAt(unboxing) => {
                out.code[unboxing.index()].imm = MayBeNan::No.into_bits();
                PASSED
            }
        }
    }

    fn emit_once(&mut self, out: &mut Trace, ins: Ins) -> Val {
        let hashed = hash(&ins);
        let is_same = |&earlier: &Val| identity(&out[earlier]) == identity(&ins);
        let Some(&earlier) = self.computed.find(hashed, is_same) else {
            let val = out.push(ins);
            self.computed
                .insert_unique(hashed, val, |&other| hash(&out[other]));
            return val;
        };
        if ins.op == Op::UnboxFloat && ins.has_immediate(MayBeNan::No) {
            self.carry_out(out, Rewrite::RefuseNanAt(earlier));
        }
        earlier
    }

    fn allocate(&mut self, out: &mut Trace, new: Ins) -> Val {
        let shape = self.int(out, new.allocation().shape);
        let object = out.push(new);
        self.memory.note_shape(object, shape);
        object
    }

    /// A shape that can change is known as any other field is, until something may write it.
    fn guard_shape(&mut self, out: &mut Trace, guard: Ins) -> Val {
        let object = guard.args[0];
        let known = self.memory.shape_of(object);
        if known.and_then(|shape| out.known(shape)) == Some(guard.imm) {
            return PASSED;
        }
        if guard.op == Op::GuardLastingShape {
            return self.emit_once(out, guard);
        }
        let shape = self.int(out, guard.imm);
        self.memory.note_shape(object, shape);
        out.push(guard)
    }

    /// What is known to be tagged needs no releasing.
    fn store(&mut self, out: &mut Trace, mut store: Ins) -> Val {
        let old = self.memory.contents(out, &store);
        self.memory.note_store(out, &store);
        // An `InitObj` of a new object would be taken for the first store to that field.
        if old.is_some_and(|old| self.is_tagged(out, old)) && !out[store.args[0]].op.allocates() {
            store.op = match store.op {
                Op::StoreObj => Op::InitObj,
                Op::StoreItem => Op::InitItem,
                op => op,
            };
        }
        out.push(store)
    }

    fn is_tagged(&self, out: &Trace, val: Val) -> bool {
        let has_passed = |op| {
            let unboxing = Ins::new(op, &[val]);
            let is_same = |&earlier: &Val| identity(&out[earlier]) == identity(&unboxing);
            self.computed.find(hash(&unboxing), is_same).is_some()
        };
        match out[val].op {
            Op::Const => out[val].imm.cast_unsigned() & word::POINTER_MASK != 0,
            Op::BoxBool => true,
            _ => has_passed(Op::UnboxInt) || has_passed(Op::UnboxBool),
        }
    }

    fn load(&mut self, out: &mut Trace, load: Ins) -> Val {
        if let Some(known) = self.memory.recall(out, &load) {
            return known;
        }
        let loaded = out.push(load);
        self.memory.note_load(out, loaded);
        loaded
    }
}
