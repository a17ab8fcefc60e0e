//! Snapshots: what an exit must rebuild, in a few bytes for each register.
//!
//! A snapshot lists the real frame's stale registers, and then each virtual frame with its own. A
//! value follows its place, and the parts of a value follow it:
//!
//! ```text
//! Register(r0) Boxed(BoxFloat) Input(Float)     Frame(…) Constant(…) Register(r1) Again(0)
//! ```
//!
//! One reader serves both uses. Its [`Rebuilder`] either makes the real frames and objects, or writes
//! the start of a side trace, in which they stay virtual.

use std::rc::Rc;

use minipy_compiler::bytecode::Reg;
use minipy_vm::interp::Return;
use smallvec::SmallVec;

use super::field::Field;
use super::immediate::Allocation;
use super::op::{Op, Type};
use super::part::Part;
use super::trace::{Ins, Trace, Val};

/// How a virtual frame was entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Call {
    /// The address of the caller's instruction, or zero if the caller is on the pending stack.
    pub position: usize,
    pub register_count: Reg,
    pub callee: Callee,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// A plain function, with its [`Return`].
    Function(u8),
    /// A generator under a fold. Once it is made, it belongs in this temporary of the caller.
    Generator(Reg),
}

impl Call {
    /// `push` is a `PushFrame` or a `PushGenerator`.
    pub fn of(trace: &Trace, push: &Ins) -> Self {
        let detail = trace[push.args[2]].imm;
        Self {
            position: push.imm as usize,
            register_count: trace[push.args[1]].imm as Reg,
            callee: match push.op {
                Op::PushFrame => Callee::Function(detail as u8),
                _ => Callee::Generator(detail as Reg),
            },
        }
    }

    /// Whether compiled code has called it, and is waiting for a `Return`.
    pub fn is_native(self) -> bool {
        self.position == 0
    }

    pub fn returns(self) -> u8 {
        match self.callee {
            Callee::Function(returns) => returns,
            Callee::Generator(_) => Return::Fold as u8,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub position: usize,
    parts: Rc<[u8]>,
}

/// What a snapshot is read into.
pub(crate) trait Rebuilder {
    type Value: Copy;

    fn constant(&mut self, of: Type, bits: i64) -> Self::Value;
    fn input(&mut self, of: Type, number: usize) -> Self::Value;
    fn boxed(&mut self, boxing: Op, words: &[Self::Value]) -> Self::Value;
    fn object(&mut self, allocation: Allocation) -> Self::Value;
    fn fill(&mut self, object: Self::Value, field: Field, value: Self::Value);
    fn push_frame(&mut self, call: Call, function: Self::Value);
    fn set_register(&mut self, reg: Reg, value: Self::Value);
    /// Releases what the register held. `None` leaves it dead.
    fn overwrite_register(&mut self, reg: Reg, value: Option<Self::Value>);
}

impl Snapshot {
    /// `buffer` is only room to work in.
    pub(crate) fn new(position: usize, parts: &[Part], buffer: &mut Vec<u8>) -> Self {
        buffer.clear();
        for part in parts {
            part.write(buffer);
        }
        Self {
            position,
            parts: buffer.as_slice().into(),
        }
    }

    pub(crate) fn replay<R: Rebuilder>(&self, rebuilder: &mut R) {
        let mut reader = Reader {
            rest: &self.parts,
            rebuilder,
            values: SmallVec::new(),
            inputs: 0,
        };
        while !reader.rest.is_empty() {
            reader.place();
        }
    }

    /// Recorded-level code that re-creates what was virtual. `is_owned` tells which inputs come with a count.
    pub fn code(&self, is_owned: impl Fn(usize) -> bool) -> Trace {
        let mut writer = CodeWriter {
            trace: Trace::default(),
            is_owned,
        };
        self.replay(&mut writer);
        writer.trace
    }
}

struct Reader<'a, R: Rebuilder> {
    rest: &'a [u8],
    rebuilder: &'a mut R,
    /// A box has none until its words have been read.
    values: SmallVec<[Option<R::Value>; 32]>,
    inputs: usize,
}

impl<R: Rebuilder> Reader<'_, R> {
    #[inline(always)]
    fn part(&mut self) -> Part {
        Part::read(&mut self.rest)
    }

    fn place(&mut self) {
        match self.part() {
            Part::Register(reg) => {
                let value = self.value();
                self.rebuilder.set_register(reg, value);
            }
            Part::Overwritten(reg) => {
                let value = self.value();
                self.rebuilder.overwrite_register(reg, Some(value));
            }
            Part::Dead(reg) => self.rebuilder.overwrite_register(reg, None),
            Part::Frame(call) => {
                let function = self.value();
                self.rebuilder.push_frame(call, function);
            }
            _ => unreachable!("a value follows its place"),
        }
    }

    fn value(&mut self) -> R::Value {
        match self.part() {
            Part::Constant(of, bits) => self.rebuilder.constant(of, bits),
            Part::Again(number) => self.values[number].expect("a box holds only words"),
            Part::Input(of) => {
                let input = self.rebuilder.input(of, self.inputs);
                self.inputs += 1;
                self.values.push(Some(input));
                input
            }
            Part::Boxed(boxing) => self.boxed(boxing),
            Part::Object(allocation, field_count) => self.object(allocation, field_count),
            _ => unreachable!("a place has a value"),
        }
    }

    fn boxed(&mut self, boxing: Op) -> R::Value {
        let number = self.values.len();
        self.values.push(None);
        let low = self.value();
        let boxed = if boxing == Op::BoxWide {
            let high = self.value();
            self.rebuilder.boxed(boxing, &[low, high])
        } else {
            self.rebuilder.boxed(boxing, &[low])
        };
        self.values[number] = Some(boxed);
        boxed
    }

    fn object(&mut self, allocation: Allocation, field_count: usize) -> R::Value {
        let object = self.rebuilder.object(allocation);
        // Its fields may lead back to it.
        self.values.push(Some(object));
        for _ in 0..field_count {
            let Part::Field(field) = self.part() else {
                unreachable!("an object's fields follow it")
            };
            let value = self.value();
            self.rebuilder.fill(object, field, value);
        }
        object
    }
}

struct CodeWriter<F> {
    trace: Trace,
    is_owned: F,
}

impl<F: Fn(usize) -> bool> Rebuilder for CodeWriter<F> {
    type Value = Val;

    fn constant(&mut self, of: Type, bits: i64) -> Val {
        self.trace.emit_with(Op::constant_of(of), &[], bits)
    }

    fn input(&mut self, of: Type, number: usize) -> Val {
        let op = match of {
            Type::Obj if (self.is_owned)(number) => Op::InputOwned,
            _ => Op::input_of(of),
        };
        self.trace.emit_with(op, &[], number)
    }

    fn boxed(&mut self, boxing: Op, words: &[Val]) -> Val {
        self.trace.emit(boxing, words)
    }

    fn object(&mut self, allocation: Allocation) -> Val {
        self.trace.emit_with(allocation.op(), &[], allocation)
    }

    fn fill(&mut self, object: Val, field: Field, value: Val) {
        self.trace.initialize(object, field, value);
    }

    fn push_frame(&mut self, call: Call, function: Val) {
        let (op, detail) = match call.callee {
            Callee::Function(returns) => (Op::PushFrame, returns.into()),
            Callee::Generator(source) => (Op::PushGenerator, source.into()),
        };
        let register_count = self.trace.int(call.register_count.into());
        let detail = self.trace.int(detail);
        self.trace
            .emit_with(op, &[function, register_count, detail], call.position);
    }

    fn set_register(&mut self, reg: Reg, value: Val) {
        self.trace.emit_with(Op::StoreTemp, &[value], reg);
    }

    fn overwrite_register(&mut self, reg: Reg, value: Option<Val>) {
        match value {
            Some(value) => self.trace.emit_with(Op::StoreLocal, &[value], reg),
            None => self.trace.emit_with(Op::KillTemp, &[], reg),
        };
    }
}
