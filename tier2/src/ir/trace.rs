//! Instructions, exits and traces.

use minipy_compiler::bytecode::Reg;
use minipy_vm::Value;
use smallvec::SmallVec;

use super::field::Field;
use super::immediate::{Allocation, Cond, Immediate, Width};
use super::op::{Effect, Op, Type};
use super::snapshot::Snapshot;

/// The result of the instruction at this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Val(pub u32);

impl Val {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ins {
    pub op: Op,
    pub args: SmallVec<[Val; 4]>,
    /// The table of operations says what it means.
    pub imm: i64,
    /// An index into [`Trace::exits`], once the partial evaluator has run.
    pub exit: Option<u32>,
}

impl Ins {
    pub fn new(op: Op, args: &[Val]) -> Self {
        Self::with(op, args, 0i64)
    }

    pub fn with(op: Op, args: &[Val], imm: impl Immediate) -> Self {
        Self {
            op,
            args: SmallVec::from_slice(args),
            imm: imm.into_bits(),
            exit: None,
        }
    }

    /// A copy that works on other values.
    #[inline]
    pub fn renaming(&self, mut rename: impl FnMut(Val) -> Val) -> Self {
        let mut args = SmallVec::from_slice(&self.args);
        for arg in &mut args {
            *arg = rename(*arg);
        }
        Self { args, ..*self }
    }

    /// What a store writes, or the object that owns what a load reads.
    pub fn last_arg(&self) -> Val {
        self.args[self.args.len() - 1]
    }

    pub fn field(&self) -> Field {
        Field::from_bits(self.imm)
    }

    pub fn cond(&self) -> Cond {
        Cond::ALL[self.imm as usize]
    }

    pub fn allocation(&self) -> Allocation {
        Allocation::from_bits(self.imm)
    }

    pub fn width(&self) -> Width {
        Width::from_bits(self.imm)
    }

    pub fn register(&self) -> Reg {
        self.imm as Reg
    }

    pub fn has_immediate(&self, imm: impl Immediate) -> bool {
        self.imm == imm.into_bits()
    }
}

/// The way back to the interpreter from a failed guard.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub values: Vec<Val>,
    /// In a lowered trace, which of the values come with a count.
    pub owned: Vec<bool>,
    /// How to re-create what was virtual, given the values as inputs.
    pub snapshot: Snapshot,
}

impl Exit {
    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub fn position(&self) -> usize {
        self.snapshot.position
    }
}

/// The code from `start` on stands for the bytecode instruction of the recording's `At` number `at`.
/// In the second turn of a peeled loop the numbers go on rising.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub start: u32,
    pub at: u32,
}

/// The memory that a load or a store touches. Two of different classes never alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AliasClass {
    /// A field of a frame or of the thread, which no leaf call writes.
    Frame(Field),
    Heap(Field),
    Item,
    Packed,
    /// Which keys the dicts and sets have, and where.
    Keys,
    /// The values of dicts.
    Values,
}

impl AliasClass {
    /// Whether a call with this effect may write it.
    pub fn is_changed_by(self, effect: Effect) -> bool {
        match effect {
            _ if self == Self::Heap(Field::LIST_OF_DOUBLES) => true,
            Effect::Leaf => !matches!(self, Self::Frame(_)),
            Effect::Update => matches!(self, Self::Keys | Self::Values),
            Effect::Growth => matches!(self, Self::Heap(Field::LIST_ITEMS | Field::LIST_CAPACITY)),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub code: Vec<Ins>,
    pub exits: Vec<Exit>,
    /// In order. A recording has none, since it has its `At`s.
    pub origins: Vec<Origin>,
}

impl std::ops::Index<Val> for Trace {
    type Output = Ins;

    fn index(&self, val: Val) -> &Ins {
        &self.code[val.index()]
    }
}

/// Writing a trace.
impl Trace {
    pub fn with_capacity(instructions: usize) -> Self {
        Self {
            code: Vec::with_capacity(instructions),
            ..Self::default()
        }
    }

    /// Whether the last instruction may exit, and has yet to be told where to.
    pub(crate) fn awaits_exit(&self) -> bool {
        let last = self.code.last();
        last.is_some_and(|last| last.exit.is_none() && last.op.may_exit())
    }

    pub(crate) fn give_exit(&mut self, exit: u32) {
        self.code.last_mut().expect("it awaits one").exit = Some(exit);
    }

    pub fn push(&mut self, ins: Ins) -> Val {
        self.code.push(ins);
        Val::at(self.code.len() - 1)
    }

    pub fn emit(&mut self, op: Op, args: &[Val]) -> Val {
        self.push(Ins::new(op, args))
    }

    pub fn emit_with(&mut self, op: Op, args: &[Val], imm: impl Immediate) -> Val {
        self.push(Ins::with(op, args, imm))
    }

    pub fn int(&mut self, int: i64) -> Val {
        self.emit_with(Op::Int, &[], int)
    }

    pub fn address(&mut self, address: usize) -> Val {
        self.emit_with(Op::Int, &[], address)
    }

    pub fn float(&mut self, float: f64) -> Val {
        self.emit_with(Op::Float, &[], float.to_bits())
    }

    /// Something else must keep the value alive for as long as the trace.
    pub fn constant(&mut self, value: &Value) -> Val {
        self.emit_with(Op::Const, &[], value.bits())
    }

    /// An operation on two words, of which the second is a constant.
    pub fn emit_by(&mut self, op: Op, word: Val, constant: i64) -> Val {
        let constant = self.int(constant);
        self.emit(op, &[word, constant])
    }

    pub fn load(&mut self, op: Op, base: Val, field: Field) -> Val {
        self.emit_with(op, &[base], field)
    }

    pub fn store(&mut self, op: Op, base: Val, field: Field, value: Val) {
        self.emit_with(op, &[base, value], field);
    }

    pub fn store_int(&mut self, op: Op, base: Val, field: Field, int: i64) {
        let int = self.int(int);
        self.store(op, base, field, int);
    }

    /// Fills in a field of a `New`.
    pub fn initialize(&mut self, object: Val, field: Field, value: Val) {
        self.store(Op::initializing(self.type_of(value)), object, field, value);
    }

    pub fn load_from_thread(&mut self, op: Op, field: Field) -> Val {
        let thread = self.emit(Op::Thread, &[]);
        self.load(op, thread, field)
    }

    pub fn store_in_thread(&mut self, op: Op, field: Field, value: Val) {
        let thread = self.emit(Op::Thread, &[]);
        self.store(op, thread, field, value);
    }

    /// The innermost frame that really exists.
    pub fn real_frame(&mut self) -> Val {
        self.load_from_thread(Op::LoadFrame, Field::THREAD_FRAME)
    }
}

/// Reading a trace.
impl Trace {
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (Val, &Ins)> {
        let numbered = self.code.iter().enumerate();
        numbered.map(|(index, ins)| (Val::at(index), ins))
    }

    pub fn type_of(&self, val: Val) -> Type {
        self[val].op.result()
    }

    /// The bits of a constant.
    pub fn known(&self, val: Val) -> Option<i64> {
        let ins = &self[val];
        (ins.op.effect() == Effect::Constant).then_some(ins.imm)
    }

    pub fn exit_of(&self, ins: &Ins) -> Option<&Exit> {
        Some(&self.exits[ins.exit? as usize])
    }

    /// What an instruction needs: its arguments, and the values of its exit.
    pub fn uses<'a>(&'a self, ins: &'a Ins) -> impl Iterator<Item = Val> + 'a {
        let passed = self.exit_of(ins).map_or(&[][..], |exit| &exit.values);
        ins.args.iter().chain(passed).copied()
    }

    /// The index of the `Loop`.
    pub fn loop_head(&self) -> Option<usize> {
        if self.code.last()?.op != Op::Repeat {
            return None;
        }
        self.code.iter().position(|ins| ins.op == Op::Loop)
    }

    /// The variables of the loop, in the order of `Repeat`'s arguments.
    pub fn carries(&self) -> impl Iterator<Item = Val> {
        self.instructions()
            .filter(|(_, ins)| ins.op.is_carry())
            .map(|(val, _)| val)
    }

    /// For each value, the index of the last instruction that needs it, or its own. One that every
    /// turn of the loop needs has an index past the end.
    pub fn last_uses(&self) -> Vec<usize> {
        let mut last_uses: Vec<usize> = (0..self.code.len()).collect();
        for (index, ins) in self.code.iter().enumerate() {
            for val in self.uses(ins) {
                last_uses[val.index()] = index;
            }
        }

        let head = self.loop_head().unwrap_or(0);
        for (ins, last_use) in self.code[..head].iter().zip(&mut last_uses) {
            if ins.op.is_carry() {
                // Even one that nothing reads has a new value in each turn, which must be released.
                *last_use = head.max(*last_use);
            } else if *last_use > head {
                *last_use = self.code.len();
            }
        }
        last_uses
    }

    /// `ins` is a load or a store.
    pub fn alias_class(&self, ins: &Ins) -> AliasClass {
        match ins.op {
            Op::LoadItem | Op::StoreItem | Op::InitItem => AliasClass::Item,
            Op::LoadPacked | Op::LoadDouble | Op::StorePacked => AliasClass::Packed,
            Op::LoadEntry if ins.field() == Field::ENTRY_KEY => AliasClass::Keys,
            Op::ProbeDict | Op::ProbeSet => AliasClass::Keys,
            Op::LoadEntry | Op::StoreEntry => AliasClass::Values,
            _ if self.type_of(ins.args[0]) == Type::Frame => AliasClass::Frame(ins.field()),
            _ => AliasClass::Heap(ins.field()),
        }
    }
}
