//! The IR: a flat array of SSA instructions, each of which is named by its index.

mod op;
mod packed;
mod text;
mod verify;

use std::rc::Rc;

pub use op::{Cond, Effect, Op, Type};
pub use packed::PackedTrace;
use smallvec::SmallVec;
pub use verify::verify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Val(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ins {
    pub op: Op,
    pub args: SmallVec<[Val; 4]>,
    pub imm: i64,
    /// An index into [`Trace::exits`], once the partial evaluator has run.
    pub exit: Option<u32>,
}

/// The way back to the interpreter from a failed guard.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub values: Vec<Val>,
    /// Which of the values come with a count.
    pub owned: Vec<bool>,
    /// Recorded-level code that, given the values as inputs, re-creates what was virtual. Run
    /// alone it restores the interpreter's state; a side trace starts with it.
    pub resume: Rc<Trace>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub code: Vec<Ins>,
    pub exits: Vec<Exit>,
    /// In order. A recording has none, since it has its `At`s.
    pub origins: Vec<Origin>,
}

/// The code from `start` on stands for the bytecode instruction of the recording's `At` number `at`.
/// In the second turn of a peeled loop the numbers go on rising.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub start: u32,
    pub at: u32,
}

impl Ins {
    pub fn new(op: Op, args: &[Val], imm: i64) -> Self {
        Self {
            op,
            args: SmallVec::from_slice(args),
            imm,
            exit: None,
        }
    }

    /// The same instruction on other values.
    #[inline]
    pub fn renaming(&self, mut rename: impl FnMut(Val) -> Val) -> Self {
        let mut args = SmallVec::from_slice(&self.args);
        args.iter_mut().for_each(|arg| *arg = rename(*arg));
        Self { args, ..*self }
    }

    /// That of a load or a store, without its region.
    pub fn offset(&self) -> i32 {
        self.imm as i32
    }
}

impl Exit {
    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub fn position(&self) -> usize {
        self.resume.code.last().map_or(0, |at| at.imm as usize)
    }

    /// The start of a trace from this exit of a lowered trace. It takes over the exit's counts.
    pub fn continuation(&self) -> Trace {
        let mut prefix = Trace::clone(&self.resume);
        let mut unclaimed = self.owned.clone();
        for input in prefix.code.iter_mut().filter(|ins| ins.op == Op::Input) {
            if std::mem::take(&mut unclaimed[input.imm as usize]) {
                input.op = Op::InputOwned;
            }
        }
        // The rest are passed only to be released.
        let rest = (0..).zip(unclaimed).filter(|(_, is_owned)| *is_owned);
        prefix
            .code
            .extend(rest.map(|(index, _)| Ins::new(Op::InputOwned, &[], index)));
        prefix
    }
}

impl std::ops::Index<Val> for Trace {
    type Output = Ins;

    fn index(&self, val: Val) -> &Ins {
        &self.code[val.0 as usize]
    }
}

impl Val {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Trace {
    pub fn push(&mut self, ins: Ins) -> Val {
        self.code.push(ins);
        Val(self.code.len() as u32 - 1)
    }

    pub fn emit(&mut self, op: Op, args: &[Val], imm: usize) -> Val {
        self.push(Ins::new(op, args, imm as i64))
    }

    pub fn int(&mut self, int: i64) -> Val {
        self.push(Ins::new(Op::Int, &[], int))
    }

    pub fn constant(&mut self, value: &minipy_vm::Value) -> Val {
        self.emit(Op::Const, &[], value.bits() as usize)
    }

    pub fn thread_field(&mut self, op: Op, offset: usize) -> Val {
        let thread = self.emit(Op::Thread, &[], 0);
        self.emit(op, &[thread], offset)
    }

    pub fn set_thread_field(&mut self, offset: usize, value: Val) {
        let thread = self.emit(Op::Thread, &[], 0);
        self.emit(Op::Store, &[thread, value], offset);
    }

    /// The innermost frame that really exists.
    pub fn real_frame(&mut self) -> Val {
        self.thread_field(Op::LoadFrame, minipy_vm::Thread::FRAME_OFFSET)
    }

    /// The bits of a constant.
    pub fn known(&self, val: Val) -> Option<i64> {
        (self[val].op.effect() == Effect::Constant).then(|| self[val].imm)
    }

    /// What an instruction needs: its arguments, and the values of its exit.
    pub fn uses<'a>(&'a self, ins: &'a Ins) -> impl Iterator<Item = Val> + 'a {
        ins.args
            .iter()
            .chain(
                ins.exit
                    .iter()
                    .flat_map(|&exit| &self.exits[exit as usize].values),
            )
            .copied()
    }

    pub fn loop_head(&self) -> Option<usize> {
        self.code.last().filter(|last| last.op == Op::Repeat)?;
        self.code.iter().position(|ins| ins.op == Op::Loop)
    }

    /// The variables of the loop, in the order of `Repeat`'s arguments.
    pub fn carries(&self) -> impl Iterator<Item = Val> {
        (0..)
            .zip(&self.code)
            .filter(|(_, ins)| ins.op.is_carry())
            .map(|(index, _)| Val(index))
    }

    /// For each value, the index of the last instruction that needs it, or its own. One that every
    /// turn of the loop needs has an index past the end.
    pub fn last_uses(&self) -> Vec<usize> {
        let mut last: Vec<usize> = (0..self.code.len()).collect();
        self.code
            .iter()
            .enumerate()
            .for_each(|(index, ins)| self.uses(ins).for_each(|val| last[val.index()] = index));
        let head = self.loop_head().unwrap_or(0);
        for (ins, last) in self.code[..head].iter().zip(&mut last) {
            if ins.op.is_carry() {
                // Even one that nothing reads has a new value in each turn, which must be released.
                *last = head.max(*last);
            } else if *last > head {
                *last = self.code.len();
            }
        }
        last
    }

    /// The memory that a load or a store touches. Two with different places never alias.
    pub fn place(&self, ins: &Ins) -> Place {
        match ins.op {
            Op::LoadItem | Op::StoreItem | Op::InitItem => Place::Item,
            Op::LoadPacked | Op::LoadDouble | Op::StorePacked => Place::Packed,
            _ if self[ins.args[0]].op.result() == Type::Frame => Place::Frame(ins.imm),
            _ => Place::Heap(ins.imm),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// An offset in a frame or in the thread, which no leaf call writes.
    Frame(i64),
    Heap(i64),
    Item,
    Packed,
}

/// Tells apart fields that have the same offset. All loads of a field must name the same region, as
/// must all stores but those that first fill an object in.
#[derive(Clone, Copy)]
pub enum Region {
    Iterator,
    List,
    Buffer,
    /// That of one attribute's name or of one global variable, by its address.
    Named(usize),
}

impl Region {
    /// The immediate of a load or a store.
    pub const fn at(self, offset: usize) -> usize {
        let number = match self {
            Self::Iterator => 1,
            Self::List => 2,
            Self::Buffer => 3,
            Self::Named(address) => address as u32 >> 1 | 1 << 30,
        };
        (number as usize) << 32 | offset
    }
}
