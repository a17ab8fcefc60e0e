//! From the compiler's instructions to those that `eval_frame` runs.

use std::cell::Cell;
use std::mem::offset_of;

use minipy_compiler::bytecode::{CellRef, Conversion, Instr, Operand, Reg, Src, UnaryOp};

use super::cache::UNFILLED;
use super::{CONSTANT, MAX_INLINE_TARGETS, NEGATED, OF_METHOD, Quick, TAKE};
use crate::interp::Frame;
use crate::interp::eval_frame::Op;
use crate::prelude::*;

impl Quick {
    pub(in crate::interp) fn translate(thread: &Thread, unit: &Unit) -> Box<[Self]> {
        let heat = thread.tier2.map_or(u16::MAX, |tier2| tier2.threshold());
        let decode = |(index, instr): (usize, &Instr)| {
            let decoder = Decoder {
                unit,
                index,
                words: Default::default(),
                flags: Cell::new(0),
            };
            let (op, [a, b, c]) = decoder.decode(*instr);
            let quick = Self {
                op: Cell::new(op),
                flags: decoder.flags,
                heat: Cell::new(heat),
                a,
                b,
                c,
                words: decoder.words,
                tag: Cell::new(UNFILLED),
                entry: Cell::new(0),
                instr,
            };
            quick.become_variant(op, unit);
            quick
        };
        let instrs = &unit.code.body().instrs;
        instrs.iter().enumerate().map(decode).collect()
    }
}

/// For one instruction.
struct Decoder<'a> {
    unit: &'a Unit,
    index: usize,
    words: [Cell<u64>; 2],
    flags: Cell<u8>,
}

fn register(reg: Reg) -> u32 {
    Frame::register_offset(reg) as u32
}

fn is_constant(src: Src) -> bool {
    matches!(src.operand(), Operand::Const(_))
}

impl Decoder<'_> {
    /// A constant goes in this one of the instruction's words.
    fn operand(&self, src: Src, word: usize) -> u32 {
        match src.operand() {
            Operand::Read(reg) => register(reg),
            Operand::Take(reg) => register(reg) | TAKE,
            Operand::Const(index) => {
                self.words[word].set(self.unit.constant(index).bits());
                (offset_of!(Quick, words) + word * size_of::<u64>()) as u32 | CONSTANT
            }
        }
    }

    fn distance(&self, target: u32) -> u32 {
        let count = target as isize - self.index as isize;
        (count * size_of::<Quick>() as isize) as u32
    }

    fn negate_if(&self, is_negated: bool) {
        self.flags.set(if is_negated { NEGATED } else { 0 });
    }

    /// A branch on an order jumps when its operation holds, so one that jumps on failure has the opposite.
    fn branch(&self, op: CompareOp, when: bool) -> Op {
        match (op, when) {
            (CompareOp::Lt, true) | (CompareOp::Ge, false) => Op::JumpIfLt,
            (CompareOp::Le, true) | (CompareOp::Gt, false) => Op::JumpIfLe,
            (CompareOp::Eq, true) | (CompareOp::Ne, false) => Op::JumpIfEq,
            (CompareOp::Ne, true) | (CompareOp::Eq, false) => Op::JumpIfNe,
            (CompareOp::Gt, true) | (CompareOp::Le, false) => Op::JumpIfGt,
            (CompareOp::Ge, true) | (CompareOp::Lt, false) => Op::JumpIfGe,
            (CompareOp::Is | CompareOp::IsNot, _) => {
                self.negate_if(when != (op == CompareOp::Is));
                Op::JumpIfIs
            }
            (CompareOp::In | CompareOp::NotIn, _) => {
                self.negate_if(when != (op == CompareOp::In));
                Op::JumpIfIn
            }
        }
    }

    /// The operation, and its `a`, `b` and `c`.
    fn decode(&self, instr: Instr) -> (Op, [u32; 3]) {
        use Instr::*;
        let first = |src| self.operand(src, 0);
        let second = |src| self.operand(src, 1);
        let dst = instr.dst().map_or(0, register);
        match instr {
            Resume => (Op::Resume, [0; 3]),
            Move { src, .. } => (Op::Move, [dst, first(src), 0]),
            Clear { reg } => (Op::Clear, [register(reg), 0, 0]),
            CheckBound { reg } => (Op::CheckBound, [0, register(reg), 0]),

            Jump { target } => (Op::Jump, [self.distance(target), 0, 0]),
            Loop { target } => (Op::Loop, [self.distance(target), 0, 0]),
            JumpIf { when, src, target } => {
                self.negate_if(!when);
                (Op::JumpIf, [self.distance(target), first(src), 0])
            }
            JumpIfCompare {
                op,
                when,
                lhs,
                rhs,
                target,
            } => {
                let operands = [self.distance(target), first(lhs), second(rhs)];
                (self.branch(op, when), operands)
            }

            LoadCell { cell, .. } => match cell {
                CellRef::Free(index) => (Op::LoadFree, [dst, index.into(), 0]),
                CellRef::Local(reg) => (Op::LoadCell, [dst, register(reg), 0]),
            },
            StoreCell {
                cell: CellRef::Local(reg),
                src,
            } => (Op::StoreCell, [0, first(src), register(reg)]),
            MakeCell { reg } => (Op::MakeCell, [register(reg), 0, 0]),
            LoadClosure {
                cell: CellRef::Local(reg),
                ..
            } => (Op::Move, [dst, register(reg), 0]),

            Unary {
                op: UnaryOp::Not,
                src,
                ..
            } => (Op::Not, [dst, first(src), 0]),
            Unary {
                op: UnaryOp::Neg,
                src,
                ..
            } => (Op::Neg, [dst, first(src), 0]),
            Binary { op, lhs, rhs, .. } => (binary(op), [dst, first(lhs), second(rhs)]),
            Compare { lhs, rhs, .. } => (Op::Compare, [dst, first(lhs), second(rhs)]),

            BuildList { base, count, .. } => (Op::BuildList, [dst, register(base), count.into()]),
            BuildTuple { base, count, .. } => (Op::BuildTuple, [dst, register(base), count.into()]),
            BuildDict { base, count, .. } => {
                (Op::BuildDict, [dst, register(base), 2 * u32::from(count)])
            }
            BuildString { base, count, .. } => {
                (Op::BuildString, [dst, register(base), count.into()])
            }
            Format {
                src,
                conversion: Conversion::None,
                spec: None,
                ..
            } => (Op::Format, [dst, first(src), 0]),
            BuildSlice { .. } => (Op::BuildSlice, [dst, 0, 0]),
            LoadItem { object, key, .. } => (Op::LoadItem, [dst, first(object), second(key)]),
            StoreItem { object, key, src } if !is_constant(object) => {
                (Op::StoreItem, [first(src), first(object), second(key)])
            }
            Unpack {
                src,
                targets,
                count,
                star: None,
            } => {
                let all = &self.unit.code.body().unpack_targets[targets as usize..];
                let inline = all[..count.min(MAX_INLINE_TARGETS).into()].iter().rev();
                let packed = inline.fold(0, |rest, &reg| rest << Reg::BITS | u64::from(reg));
                self.words[1].set(packed);
                (Op::Unpack, [targets, first(src), count.into()])
            }
            DictInsert { dict, key, src } => {
                (Op::DictInsert, [register(dict), first(key), second(src)])
            }
            ListAppend { list, src } => (Op::ListAppend, [register(list), first(src), 0]),
            GetIter { src, .. } => (Op::GetIter, [dst, first(src), 0]),
            ForIter { iter, target, .. } => {
                (Op::ForIter, [dst, register(iter), self.distance(target)])
            }

            Call {
                base,
                argc,
                method,
                keywords,
                ..
            } => {
                if let Some(names) = keywords {
                    self.words[0].set(self.unit.constant(names).bits());
                }
                self.flags.set(if method { OF_METHOD } else { 0 });
                let op = match (keywords, method) {
                    (Some(_), _) => Op::CallNamed,
                    (None, false) => Op::Call,
                    (None, true) => Op::CallMethod,
                };
                let count = u32::from(argc) + u32::from(method);
                (op, [dst, register(base), count])
            }
            CallStar { base, keywords, .. } => {
                (Op::CallStar, [dst, register(base), keywords.into()])
            }
            MakeFunction { .. } => (Op::MakeFunction, [dst, 0, 0]),
            Return { src } => {
                let op = if self.unit.suspends() {
                    Op::Finish
                } else {
                    Op::Return
                };
                (op, [0, first(src), self.unit.local_count().into()])
            }
            GetAwaitable { src, .. } => (Op::Await, [dst, first(src), 0]),
            YieldFrom { iter, .. } => (Op::YieldFrom, [dst, register(iter), 0]),
            Yield { dst: None, src } => (Op::Yield, [0, first(src), 0]),

            // These keep their first word for a cache.
            LoadGlobal { name, .. } | LoadName { name, .. } => (Op::FindGlobal, [dst, 0, name]),
            StoreGlobal { name, src } | StoreName { name, src } => {
                (Op::SetGlobal, [0, second(src), name])
            }
            LoadAttr { object, .. } => (Op::LoadFirst, [dst, second(object), 0]),
            LoadMethod { object, .. } => (Op::LoadFirst, [dst, second(object), 1]),
            StoreAttr { object, src, name } if !is_constant(object) => {
                (Op::StoreFirst, [second(src), first(object), name])
            }
            LoadSuper {
                base,
                name,
                method: true,
                ..
            } => (Op::LoadSuper, [dst, register(base), name]),
            LoadSpecial { object, .. } => (Op::LoadSpecial, [dst, first(object), 1]),
            _ => (Op::Generic, [dst, 0, 0]),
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
