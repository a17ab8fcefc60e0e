//! The instructions as `eval_frame` runs them: decoded, and specialized to what they have seen.

use std::cell::Cell;
use std::mem::offset_of;

use minipy_compiler::bytecode::{
    BinaryOp, CellRef, CodeFlags, CompareOp, Instr, Operand, Reg, Src, UnaryOp,
};

use super::eval_frame::Op;
use super::{Frame, plan};
use crate::prelude::*;
use crate::runtime::watch::{Binding, EPOCH};
use crate::{Global, Late};

/// `a` is where the result goes, or a jump's distance, and `b` and `c` are operands. A register
/// is a byte offset from the frame. A constant is in one of `words`, at an offset from here.
#[repr(C)]
pub struct Quick {
    pub(super) op: Cell<Op>,
    pub(super) flags: Cell<u8>,
    /// Counts down to tier 2.
    pub heat: Cell<u16>,
    pub(super) a: u32,
    pub(super) b: u32,
    pub(super) c: u32,
    pub(super) words: [Cell<u64>; 2],
    /// The shape that the first word is cached for.
    pub(super) shape: Cell<u32>,
    /// Tier 2's code for running from here, or zero.
    pub entry: Cell<usize>,
    /// The instruction that this was decoded from, which the unit's code keeps.
    instr: *const Instr,
}

pub(super) const TAKE: u32 = 1;
pub(super) const CONSTANT: u32 = 2;
/// The flags of a branch that jumps when its test fails.
pub(super) const NEGATED: u8 = 1;
/// An instruction that keeps missing stops trying.
const MAX_MISSES: u8 = 200;

/// The instructions that rely on something that an invalidation may change.
static SPECIALIZED: Late<Vec<(Ref<Unit>, usize)>> = Late::new();

/// The entries that have been pushed out of the caches of polymorphic instructions.
static OVERFLOW: Global<[Cell<Evicted>; 2048]> =
    Global::new([const { Cell::new(((0, 0, 0), 0)) }; 2048]);
/// The instruction, the shape and operation, and the epoch; then the cached word.
type Evicted = ((usize, u64, u64), u64);

pub(crate) fn reset_instructions() {
    for (unit, index) in SPECIALIZED.take() {
        let quick = &unit.instructions()[index];
        quick.op.set(
            if matches!(unit.code.body().instrs[index], Instr::Call { .. }) {
                Op::Call
            } else {
                Op::Adaptive
            },
        );
        quick.flags.set(0);
    }
}

impl Quick {
    pub const ENTRY_OFFSET: usize = offset_of!(Self, entry);
    /// Where an instruction that a frame returns to keeps the offset of its result's register.
    pub const RESULT_OFFSET: usize = offset_of!(Self, a);
    /// Where `YieldFrom` keeps that of its iterator.
    pub const ITERATOR_OFFSET: usize = offset_of!(Self, b);

    #[inline(always)]
    pub(super) fn instr(&self) -> &Instr {
        // SAFETY: the unit that has this instruction keeps its code.
        unsafe { &*self.instr }
    }

    /// For arithmetic: how many words its integers have been seen to need, if more than a tagged one.
    pub fn width_seen(&self) -> u8 {
        self.flags.get()
    }

    pub(super) fn translate(thread: &Thread, unit: &Unit) -> Box<[Self]> {
        let heat = thread.tier2.map_or(u16::MAX, |tier2| tier2.threshold());
        let instrs = unit.code.body().instrs.iter().enumerate();
        instrs
            .map(|(index, instr)| Self {
                heat: Cell::new(heat),
                ..Self::decode(unit, index, instr)
            })
            .collect()
    }

    fn decode(unit: &Unit, index: usize, source: &Instr) -> Self {
        let instr = *source;
        let words = [Cell::new(0), Cell::new(0)];
        let reg = |reg: Reg| Frame::register_offset(reg) as u32;
        let src = |src: Src, word: usize| match src.operand() {
            Operand::Read(read) => reg(read),
            Operand::Take(taken) => reg(taken) | TAKE,
            Operand::Const(index) => {
                words[word].set(unit.constant(index).bits());
                (offset_of!(Self, words) + 8 * word) as u32 | CONSTANT
            }
        };
        let is_constant = |src: Src| matches!(src.operand(), Operand::Const(_));
        let distance =
            |target: u32| ((target as isize - index as isize) * size_of::<Self>() as isize) as u32;
        let dst = instr.dst().map_or(0, reg);
        let (op, flags, a, b, c) = match instr {
            Instr::Resume => (Op::Resume, 0, 0, 0, 0),
            Instr::Move { src: from, .. } => (Op::Move, 0, dst, src(from, 0), 0),
            Instr::Clear { reg: cleared } => (Op::Clear, 0, reg(cleared), 0, 0),
            Instr::Jump { target } => (Op::Jump, 0, distance(target), 0, 0),
            Instr::Loop { target } => (Op::Loop, 0, distance(target), 0, 0),
            Instr::JumpIf {
                when,
                src: test,
                target,
            } => (
                Op::JumpIf,
                if when { 0 } else { NEGATED },
                distance(target),
                src(test, 0),
                0,
            ),
            Instr::JumpIfCompare {
                op,
                when,
                lhs,
                rhs,
                target,
            } => {
                let (op, is_negated) = match (op, when) {
                    (CompareOp::Lt, true) | (CompareOp::Ge, false) => (Op::JumpIfLt, false),
                    (CompareOp::Le, true) | (CompareOp::Gt, false) => (Op::JumpIfLe, false),
                    (CompareOp::Eq, true) | (CompareOp::Ne, false) => (Op::JumpIfEq, false),
                    (CompareOp::Ne, true) | (CompareOp::Eq, false) => (Op::JumpIfNe, false),
                    (CompareOp::Gt, true) | (CompareOp::Le, false) => (Op::JumpIfGt, false),
                    (CompareOp::Ge, true) | (CompareOp::Lt, false) => (Op::JumpIfGe, false),
                    (CompareOp::Is | CompareOp::IsNot, _) => {
                        (Op::JumpIfIs, when != (op == CompareOp::Is))
                    }
                    (CompareOp::In | CompareOp::NotIn, _) => {
                        (Op::JumpIfIn, when != (op == CompareOp::In))
                    }
                };
                (
                    op,
                    if is_negated { NEGATED } else { 0 },
                    distance(target),
                    src(lhs, 0),
                    src(rhs, 1),
                )
            }
            Instr::LoadCell {
                cell: CellRef::Free(index),
                ..
            } => (Op::LoadFree, 0, dst, index.into(), 0),
            Instr::LoadCell {
                cell: CellRef::Local(cell),
                ..
            } => (Op::LoadCell, 0, dst, reg(cell), 0),
            Instr::Unary {
                op: UnaryOp::Not,
                src: operand,
                ..
            } => (Op::Not, 0, dst, src(operand, 0), 0),
            Instr::Unary {
                op: UnaryOp::Neg,
                src: operand,
                ..
            } => (Op::Neg, 0, dst, src(operand, 0), 0),
            Instr::CheckBound { reg: local } => (Op::CheckBound, 0, 0, reg(local), 0),
            Instr::StoreCell {
                cell: CellRef::Local(cell),
                src: value,
            } => (Op::StoreCell, 0, 0, src(value, 0), reg(cell)),
            Instr::Compare { lhs, rhs, .. } => (Op::Compare, 0, dst, src(lhs, 0), src(rhs, 1)),
            Instr::BuildList { base, count, .. } => {
                (Op::BuildList, 0, dst, reg(base), count.into())
            }
            Instr::BuildSlice { .. } => (Op::BuildSlice, 0, dst, 0, 0),
            Instr::GetIter { src: iterable, .. } => (Op::GetIter, 0, dst, src(iterable, 0), 0),
            Instr::Binary { op, lhs, rhs, .. } => (binary(op), 0, dst, src(lhs, 0), src(rhs, 1)),
            Instr::LoadItem { object, key, .. } => {
                (Op::LoadItem, 0, dst, src(object, 0), src(key, 1))
            }
            Instr::StoreItem {
                object,
                key,
                src: value,
            } if !is_constant(object) => {
                (Op::StoreItem, 0, src(value, 0), src(object, 0), src(key, 1))
            }
            Instr::BuildTuple { base, count, .. } => {
                (Op::BuildTuple, 0, dst, reg(base), count.into())
            }
            Instr::Unpack {
                src: from,
                targets,
                count,
                star: None,
            } => (Op::Unpack, 0, targets, src(from, 0), count.into()),
            Instr::ListAppend { list, src: item } => {
                (Op::ListAppend, 0, reg(list), src(item, 0), 0)
            }
            Instr::ForIter { iter, target, .. } => {
                (Op::ForIter, 0, dst, reg(iter), distance(target))
            }
            Instr::Call {
                base,
                keywords: Some(_),
                ..
            } => (Op::CallNamed, 0, dst, reg(base), 0),
            Instr::Call {
                base,
                argc,
                method: false,
                ..
            } => (Op::Call, 0, dst, reg(base), argc.into()),
            Instr::Call { base, argc, .. } => {
                (Op::CallMethod, 0, dst, reg(base), u32::from(argc) + 1)
            }
            Instr::MakeFunction { .. } => (Op::MakeFunction, 0, dst, 0, 0),
            Instr::Return { src: result } => (
                if unit.code.flags.intersects(Unit::SUSPENDS) {
                    Op::Finish
                } else {
                    Op::Return
                },
                0,
                0,
                src(result, 0),
                unit.code.body().locals.len() as u32,
            ),
            Instr::GetAwaitable { src: awaited, .. } => (Op::Await, 0, dst, src(awaited, 0), 0),
            Instr::YieldFrom { iter, .. } => (Op::YieldFrom, 0, dst, reg(iter), 0),
            Instr::Yield {
                dst: None,
                src: item,
            } => (Op::Yield, 0, 0, src(item, 0), 0),
            Instr::LoadGlobal { .. } | Instr::LoadName { .. } => (Op::Adaptive, 0, dst, 0, 0),
            Instr::StoreGlobal { src: value, .. } | Instr::StoreName { src: value, .. } => {
                (Op::Adaptive, 0, 0, src(value, 1), 0)
            }
            Instr::LoadAttr { object, .. } if !is_constant(object) => {
                (Op::Adaptive, 0, dst, src(object, 0), 0)
            }
            Instr::LoadMethod { object, .. } if !is_constant(object) => {
                (Op::Adaptive, 0, dst, src(object, 0), 1)
            }
            Instr::LoadSuper {
                base, method: true, ..
            } => (Op::Adaptive, 0, dst, reg(base), 0),
            Instr::StoreAttr {
                object, src: value, ..
            } if !is_constant(object) => (Op::Adaptive, 0, src(value, 1), src(object, 0), 0),
            _ => (Op::Generic, 0, dst, 0, 0),
        };
        let (heat, shape, entry) = Default::default();
        let quick = Self {
            op: Cell::new(op),
            flags: Cell::new(flags),
            heat,
            a,
            b,
            c,
            words,
            shape,
            entry,
            instr: source,
        };
        quick.become_variant(op, unit);
        quick
    }

    #[inline]
    fn become_variant(&self, op: Op, unit: &Unit) {
        self.op.set(op.fitted(
            self,
            Frame::register_offset(unit.code.body().locals.len() as Reg) as u32,
        ));
    }

    pub(super) fn may_specialize(&self) -> bool {
        self.flags.get() != MAX_MISSES
    }

    /// Fits the frame's next instruction to its operands. The first execution does not count.
    #[cold]
    #[inline(never)]
    pub(super) fn specialize(thread: &Thread, frame: Frame) {
        let quick = frame.quick();
        let (before, misses) = (quick.op.get(), quick.flags.get());
        if !quick.may_specialize() {
            return;
        }
        quick.flags.set(misses + 1);
        if let Some(op) = (misses > 0)
            .then(|| quick.fill_cache(thread, frame))
            .flatten()
        {
            quick.become_variant(op, frame.unit());
            if matches!(before, Op::Adaptive | Op::Call) {
                SPECIALIZED
                    .borrow_mut()
                    .push((frame.unit().to_ref(), frame.index()));
            }
        }
    }

    #[inline(always)]
    fn overflow_entry(&self, shape: u32) -> (&'static Cell<Evicted>, (usize, u64, u64)) {
        let address = std::ptr::from_ref(self) as usize;
        (
            &OVERFLOW[(address / 8 + shape as usize * 97) % OVERFLOW.len()],
            (
                address,
                u64::from(shape) << 8 | self.op.get() as u64,
                EPOCH.get(),
            ),
        )
    }

    /// The cache's word for objects of this shape.
    #[inline(never)]
    pub(super) fn recall(&self, shape: u32) -> Option<u64> {
        if self.shape.get() == shape {
            return Some(self.words[0].get());
        }
        let (entry, key) = self.overflow_entry(shape);
        (entry.get().0 == key).then_some(entry.get().1)
    }

    fn remember(&self, op: Op, shape: u32, word: u64) -> Option<Op> {
        let (entry, key) = self.overflow_entry(self.shape.get());
        entry.set((key, self.words[0].replace(word)));
        self.shape.set(shape);
        Some(op)
    }

    fn fill_cache(&self, thread: &Thread, frame: Frame) -> Option<Op> {
        let unit = frame.unit();
        let address = |slot: &Slot| std::ptr::from_ref(slot) as u64;
        let set = |op, words: &[u64]| {
            self.words
                .iter()
                .zip(words)
                .for_each(|(cell, &word)| cell.set(word));
            Some(op)
        };
        // A module's unit is made for one run, so it never sees another namespace.
        let is_global = unit.code.flags.contains(CodeFlags::OPTIMIZED) || !frame.has_namespace();
        let is_global = is_global && unit.globals.as_value().class().is_built_in;
        match frame.instr() {
            Instr::LoadGlobal { name, .. } | Instr::LoadName { name, .. } if is_global => set(
                Op::LoadGlobal,
                &[address(plan::global(thread, unit, unit.name(name)).slot()?)],
            ),
            Instr::StoreGlobal { name, .. } | Instr::StoreName { name, .. } if is_global => {
                let Binding::Variable(slot) = unit.globals.watch(thread, unit.name(name)) else {
                    return None;
                };
                set(Op::StoreGlobal, &[address(slot)])
            }
            Instr::LoadAttr { object, name, .. } | Instr::LoadMethod { object, name, .. } => {
                let (object, is_call) = (frame.read(object), self.c == 1);
                match plan::load(thread, &object, unit.name(name))
                    .filter(|_| !object.shape().in_dict)?
                {
                    plan::Load::Field { offset, .. } => {
                        self.remember(Op::LoadField, object.shape_id(), offset as u64)
                    }
                    plan::Load::Shared(slot) => {
                        self.remember(Op::LoadShared, object.shape_id(), address(slot))
                    }
                    plan::Load::Method(slot) if is_call => {
                        self.remember(Op::LoadMethod, object.shape_id(), slot.bits())
                    }
                    plan::Load::ClassMethod(function) if is_call => set(
                        Op::LoadClassMethod,
                        &[function.address() as u64, object.bits()],
                    ),
                    plan::Load::StaticMethod(function) => set(
                        Op::LoadStaticMethod,
                        &[function.address() as u64, object.bits()],
                    ),
                    plan::Load::Property(_) if !is_call => {
                        plan::constant(thread, object.class(), intern!("__getattr__"))?;
                        let getter = protocol::property_getter(thread, &object, unit.name(name))?;
                        self.remember(Op::LoadProperty, object.shape_id(), getter.address() as u64)
                    }
                    plan::Load::Own(binding) => {
                        set(Op::LoadOwn, &[address(binding.slot()?), object.bits()])
                    }
                    _ => None,
                }
            }
            Instr::StoreAttr { object, name, .. } => {
                let object = frame.read(object);
                let store = plan::store(thread, &object, unit.name(name))?;
                self.remember(
                    Op::StoreField,
                    object.shape_id(),
                    u64::from(store.shape) << 32 | store.offset as u64,
                )
            }
            Instr::Call {
                base,
                argc,
                method: false,
                ..
            } => {
                let (class, init) = plan::constructor(thread, &frame.register(base).get())?;
                (init.unit.plain_arity == Some(argc + 1)).then(|| {
                    set(
                        Op::Construct,
                        &[class.address() as u64, init.address() as u64],
                    )
                })?
            }
            Instr::LoadSuper { base, name, .. } => {
                let [callee, class, object] = frame.window(base, 3) else {
                    return None;
                };
                let method = plan::super_method(thread, callee, class, object, unit.name(name))?;
                self.words[1].set(class.bits() ^ callee.bits());
                self.remember(Op::LoadSuper, object.shape_id(), method.bits())
            }
            _ => None,
        }
    }
}

fn binary(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Mul => Op::Mul,
        BinaryOp::TrueDiv => Op::TrueDiv,
        BinaryOp::FloorDiv => Op::FloorDiv,
        BinaryOp::Mod => Op::Mod,
        BinaryOp::And => Op::And,
        BinaryOp::Or => Op::Or,
        BinaryOp::Xor => Op::Xor,
        BinaryOp::LShift => Op::LShift,
        BinaryOp::RShift => Op::RShift,
        BinaryOp::Pow => Op::Pow,
        BinaryOp::MatMul => Op::Generic,
    }
}
