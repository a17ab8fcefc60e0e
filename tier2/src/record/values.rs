//! What every rule is written with: operands, results, guards and allocation.

use minipy_compiler::bytecode::{Access, Edge, Instr, Operand, Reg, Src};
use minipy_vm::heap::cells::{MAX_SLAB_CELL, cell_size};
use minipy_vm::heap::word::PAYLOAD_OFFSET;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{Shape, ShapeId};

use super::{Recorder, Then};
use crate::ir::names::{self, Meaning};
use crate::ir::{Allocation, Cond, Field, Op, Val};

const WORD: usize = size_of::<Value>();
/// The most words that an inline allocation can have after its header.
pub(super) const MAX_FIELDS: usize = (MAX_SLAB_CELL - PAYLOAD_OFFSET as usize) / WORD;
/// The most items that an inline allocation of a tuple can have.
pub(super) const MAX_ITEMS: usize = (MAX_SLAB_CELL - Tuple::ITEMS_OFFSET) / WORD;

/// A value in the trace, and what it is this time.
#[derive(Clone, Copy)]
pub(super) struct Traced<T = Value> {
    pub val: Val,
    pub now: T,
}

pub(super) fn vals(values: &[Traced]) -> Vec<Val> {
    values.iter().map(|value| value.val).collect()
}

/// Reading operands.
impl Recorder<'_> {
    pub(super) fn register(&mut self, reg: Reg) -> Traced {
        Traced {
            val: self.trace.emit_with(Op::LoadSlot, &[], reg),
            now: self.frame.register(reg).get(),
        }
    }

    pub(super) fn window(&mut self, base: Reg, count: u16) -> Vec<Traced> {
        (base..base + count).map(|reg| self.register(reg)).collect()
    }

    pub(super) fn read(&mut self, src: Src) -> Traced {
        match src.operand() {
            Operand::Read(reg) | Operand::Take(reg) => self.register(reg),
            Operand::Const(_) => self.constant(self.frame.read(src)),
        }
    }

    /// Something else must keep the value alive until the trace is revoked.
    pub(super) fn constant(&mut self, now: Value) -> Traced {
        Traced {
            val: self.trace.constant(&now),
            now,
        }
    }

    pub(super) fn empty(&mut self) -> Val {
        self.trace.constant(&Value::EMPTY)
    }

    /// Whether the value probably came from a constant, so that a guard on its identity is free.
    pub(super) fn is_constant(&self, value: &Traced) -> bool {
        let bits = value.now.bits();
        self.trace
            .code
            .iter()
            .any(|ins| ins.op == Op::Const && ins.has_immediate(bits))
    }

    /// A field that never changes, and that holds `now` this time.
    pub(super) fn fixed_field(&mut self, object: &Traced, field: Field, now: &Value) -> Traced {
        Traced {
            val: self.trace.load(Op::LoadFixed, object.val, field),
            now: now.clone(),
        }
    }
}

/// Writing results.
impl Recorder<'_> {
    pub(super) fn is_local(&self, reg: Reg) -> bool {
        usize::from(reg) < self.frame.unit().code.body().locals.len()
    }

    pub(super) fn write(&mut self, reg: Reg, value: Val) {
        let op = if self.is_local(reg) {
            Op::StoreLocal
        } else {
            Op::StoreTemp
        };
        self.trace.emit_with(op, &[value], reg);
    }

    pub(super) fn kill(&mut self, temporary: Reg) {
        self.trace.emit_with(Op::KillTemp, &[], temporary);
    }

    /// Kills the temporaries that the instruction takes.
    pub(super) fn consume(&mut self, instr: Instr) {
        let frame = self.frame;
        frame
            .unit()
            .code
            .body()
            .accesses(instr, Edge::Next, |access| {
                if let Access::Take(reg) = access {
                    self.kill(reg);
                }
            });
    }

    pub(super) fn consume_operand(&mut self, src: Src) {
        if let Operand::Take(reg) = src.operand() {
            self.kill(reg);
        }
    }

    /// Writes the instruction's result, if it has one.
    pub(super) fn deliver(&mut self, instr: Instr, result: Val) {
        if let Some(dst) = instr.dst() {
            self.write(dst, result);
        }
    }

    pub(super) fn finish(&mut self, instr: Instr, result: Val) -> Option<Then> {
        self.consume(instr);
        self.deliver(instr, result);
        Some(Then::Continue)
    }
}

/// Guards.
impl Recorder<'_> {
    pub(super) fn guard(&mut self, cond: Cond, a: Val, b: Val) {
        self.trace.emit_with(Op::Guard, &[a, b], cond);
    }

    pub(super) fn guard_not(&mut self, cond: Cond, a: Val, b: Val) {
        self.trace.emit_with(Op::GuardNot, &[a, b], cond);
    }

    /// Guards that the relation comes out as it does this time.
    pub(super) fn guard_outcome(&mut self, cond: Cond, a: Val, b: Val, holds_now: bool) {
        if holds_now {
            self.guard(cond, a, b);
        } else {
            self.guard_not(cond, a, b);
        }
    }

    /// Guards that a word is other than zero, or is zero, as it is this time.
    pub(super) fn guard_truth(&mut self, word: Val, is_true_now: bool) {
        let zero = self.trace.int(0);
        self.guard_outcome(Cond::Eq, word, zero, !is_true_now);
    }

    pub(super) fn expect_int(&mut self, word: Val, expected: i64) {
        let expected = self.trace.int(expected);
        self.guard(Cond::Eq, word, expected);
    }

    /// Guards that a value is this singleton.
    pub(super) fn expect(&mut self, value: Val, singleton: &Value) {
        let singleton = self.trace.constant(singleton);
        self.guard(Cond::Eq, value, singleton);
    }

    pub(super) fn guard_filled(&mut self, value: Val) {
        self.guard_emptiness(value, false);
    }

    pub(super) fn guard_emptiness(&mut self, value: Val, is_empty_now: bool) {
        let empty = self.empty();
        self.guard_outcome(Cond::Eq, value, empty, is_empty_now);
    }

    pub(super) fn guard_identity(&mut self, value: &Traced) {
        self.expect(value.val, &value.now);
        // Its address must not become another's. These two revoke the trace as they die.
        if let Some(class) = value.now.downcast::<Class>() {
            class.rely_on_structure();
        } else if let Some(unit) = value.now.exact::<Unit>() {
            unit.unchanged.rely();
        } else if value.now.header().is_some() {
            self.kept.push(value.now.clone());
        }
    }

    /// `None` if the instruction is to guard on nothing.
    pub(super) fn may_specialize(&self) -> Option<()> {
        (!self.is_general).then_some(())
    }

    /// Proves the value's class, and the layout of its attributes. `None` if that is not to be done.
    pub(super) fn guard_shape(&mut self, value: &Traced) -> Option<()> {
        self.may_specialize()?;
        if self.number(value).is_some() {
            return Some(());
        }
        if value.now.header().is_none() {
            self.guard_identity(value);
            return Some(());
        }
        // An integer that is an object now may be a virtual box in the trace.
        if value.now.exact::<Int>().is_some() {
            return None;
        }

        let class = value.now.class();
        if self.is_cautious && !class.is_built_in {
            return None;
        }
        let op = if class.is_built_in && !class.has_dict {
            Op::GuardLastingShape
        } else {
            Op::GuardShape
        };
        let shape = value.now.shape_id();
        rely_on_shape(shape);
        self.trace.emit_with(op, &[value.val], shape);
        Some(())
    }

    /// Guards the value's shape, if it is an exact instance of this core class.
    pub(super) fn guard_exact<T: Payload>(&mut self, value: &Traced) -> Option<Ref<T>> {
        let object = value.now.exact::<T>()?.to_ref();
        self.guard_shape(value)?;
        Some(object)
    }
}

/// Allocation.
impl Recorder<'_> {
    /// A new object. The fields are all the words after its header.
    pub(super) fn allocate(&mut self, shape: ShapeId, fields: &[(Field, Val)]) -> Val {
        let size = cell_size(PAYLOAD_OFFSET as usize + WORD * fields.len()) as u32;
        rely_on_shape(shape);
        let object = self
            .trace
            .emit_with(Op::New, &[], Allocation { shape, size });
        for &(field, value) in fields {
            self.trace.initialize(object, field, value);
        }
        object
    }

    /// A new plain object with no attributes. `None` if it has room for too many.
    pub(super) fn allocate_instance(&mut self, shape: &Shape) -> Option<Val> {
        if shape.capacity > MAX_FIELDS {
            return None;
        }
        let empty = self.empty();
        let fields: Vec<_> = (0..shape.capacity)
            .map(|index| (Field::payload_word(index), empty))
            .collect();
        Some(self.allocate(shape.id, &fields))
    }
}

/// The id may be given to another shape once its class has died.
fn rely_on_shape(shape: ShapeId) {
    let class = Shape::class_by_id(shape).expect("the recorder has just seen the shape");
    if !class.is_built_in {
        class.rely_on_structure();
    }
    names::remember(Meaning::Shape, shape.into(), || class.name());
}
