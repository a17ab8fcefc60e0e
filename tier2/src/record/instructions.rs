//! Which rule records each bytecode instruction. One that has none becomes a step.

use minipy_compiler::bytecode::{Instr, Intrinsic, Reg};
use minipy_vm::interp::intrinsics;
use minipy_vm::prelude::*;

use super::helper::helper_for;
use super::values::vals;
use super::{Recorder, Then};
use crate::helpers::running_frame;
use crate::ir::{ALLOWANCE_REGISTER, Op, Val};

impl Recorder<'_> {
    /// `None` asks for a step.
    pub(super) fn translate(&mut self, instr: Instr) -> Option<Then> {
        if self.must_step || self.frame.unit().register_count() > ALLOWANCE_REGISTER {
            return None;
        }
        match instr {
            // Control within a frame.
            Instr::Jump { .. } => Some(Then::Continue),
            Instr::Resume if self.inlined > 0 && !self.is_in_called_frame() => Some(Then::Continue),
            Instr::Resume | Instr::Loop { .. } => {
                self.trace.emit(Op::Poll, &[]);
                Some(Then::Continue)
            }
            Instr::JumpIf { when, src, .. } => self.jump_if(instr, src, when),
            Instr::JumpIfCompare { op, lhs, rhs, .. } | Instr::Compare { op, lhs, rhs, .. } => {
                self.comparison(instr, op, lhs, rhs)
            }
            Instr::ForIter { dst, iter, .. } => self.for_iter(dst, iter),
            Instr::EnterExcept { exception, .. } => self.enter_except(instr, exception),
            Instr::LeaveExcept { saved } => self.leave_except(instr, saved),
            Instr::JumpUnlessMatches {
                exception, class, ..
            } => self.match_exception(exception, class),

            // Control between frames.
            Instr::Call { base, .. } => self.call(instr, base),
            Instr::CallStar { base, keywords, .. } => self.call_star(instr, base, keywords),
            Instr::Raise { base, count: 1 } => self.raise(instr, base),
            Instr::Return { src } => self.return_value(src),
            Instr::Yield { dst, src } => self.yield_value(dst, src),
            Instr::YieldFrom { iter, .. } => self.delegate(iter),

            // What may enter a special method, or has more than one result.
            Instr::Unary { op, src, .. } => self.unary(instr, op, src),
            Instr::Binary {
                op,
                in_place,
                lhs,
                rhs,
                ..
            } => self.binary(instr, op, in_place, lhs, rhs),
            Instr::LoadAttr { object, name, .. } | Instr::LoadMethod { object, name, .. } => {
                self.load_attribute(instr, object, &self.name(name))
            }
            Instr::LoadSuper {
                dst,
                base,
                name,
                method: true,
                ..
            } => self.load_super_method(instr, dst, base, &self.name(name)),
            Instr::LoadSpecial { dst, object, which } => {
                self.load_special(instr, dst, object, which)
            }
            Instr::LoadItem { object, key, .. } => self.load_item(instr, object, key),
            Instr::StoreItem { object, key, src } => self.store_item(instr, object, key, src),
            Instr::Unpack { .. } => self.unpack(instr),

            _ if let Some(result) = self.expression(instr) => self.finish(instr, result),
            _ => {
                self.statement(instr)?;
                self.consume(instr);
                Some(Then::Continue)
            }
        }
    }

    fn name(&self, index: u32) -> OwnedName {
        self.frame.unit().name(index).to_owned()
    }

    /// The instructions that come to one value.
    fn expression(&mut self, instr: Instr) -> Option<Val> {
        match instr {
            Instr::Move { src, .. } => Some(self.read(src).val),
            Instr::LoadName { .. } if self.may_have_namespace() => None,
            Instr::LoadGlobal { name, .. } | Instr::LoadName { name, .. } => {
                Some(self.load_global(&self.name(name)))
            }
            Instr::MakeCell { reg } => Some(self.make_cell(reg)),
            Instr::LoadClosure { cell, .. } => Some(self.cell(cell)),
            Instr::LoadCell { cell, .. } => Some(self.load_cell(cell)),
            Instr::MakeFunction {
                code, base, parts, ..
            } => Some(self.make_function(code, base, parts)),
            Instr::BuildTuple { base, count, .. } => self.build_tuple(base, count),
            Instr::BuildList { base, count, .. } => self.build_list(base, count),
            Instr::BuildSet { base, count, .. } => self.build_set(base, count),
            Instr::BuildDict { base, count, .. } => self.build_dict(base, count),
            Instr::BuildString { base, count, .. } => self.build_string(base, count),
            Instr::BuildSlice {
                start, stop, step, ..
            } => Some(self.build_slice(start, stop, step)),
            Instr::Format {
                src,
                conversion,
                spec,
                ..
            } => self.format(src, conversion, spec),
            Instr::GetIter { src, .. } | Instr::GetYieldFromIter { src, .. } => {
                let iterable = self.read(src);
                Some(self.get_iter(&iterable))
            }
            Instr::GetAwaitable { src, .. } => self.get_awaitable(src),
            Instr::Intrinsic {
                op, base, count, ..
            } => self.intrinsic(op, base, count),
            _ => None,
        }
    }

    /// The instructions that have only an effect.
    fn statement(&mut self, instr: Instr) -> Option<()> {
        match instr {
            Instr::Clear { reg } => self.clear(reg),
            Instr::CheckBound { reg } => {
                let value = self.register(reg);
                self.guard_filled(value.val);
            }
            Instr::StoreName { .. } if self.may_have_namespace() => return None,
            Instr::StoreGlobal { name, src } | Instr::StoreName { name, src } => {
                self.store_global(&self.name(name), src)?;
            }
            Instr::StoreCell { cell, src } => self.store_cell(cell, src),
            Instr::StoreAttr { object, name, src } => {
                self.store_attribute(object, &self.name(name), src);
            }
            Instr::DeleteItem { object, key } => self.delete_item(object, key),
            Instr::ListAppend { list, src } => {
                let list = self.register(list);
                let item = self.read(src);
                self.append(&list, item.val)?;
            }
            Instr::SetAdd { set, src } => {
                let set = self.register(set);
                let item = self.read(src);
                self.add_to_set(set.val, item.val);
            }
            Instr::DictInsert { dict, key, src } => {
                let dict = self.register(dict);
                let key = self.read(key);
                let value = self.read(src);
                self.store_item_natively(&dict, &key, &value);
            }
            _ => return None,
        }
        Some(())
    }

    /// Those that do not look at the frame, and that fail before any effect.
    fn intrinsic(&mut self, op: Intrinsic, base: Reg, count: u16) -> Option<Val> {
        let helper = helper_for!(op, intrinsic, Intrinsic::{
            ListExtend, ListToTuple, DictUpdate, MergeKeywords, TracebackOf, TypeOf,
            IsSequence, SequenceLength, MatchKeys, MatchClass
        })?;
        let args = self.window(base, count);
        if op == Intrinsic::MergeKeywords {
            // Into an empty dict, no name can clash halfway.
            let dict = &args[0];
            if protocol::plain_length(self.thread, &dict.now) != Some(0) {
                return None;
            }
            let length = self.length(dict)?;
            self.expect_int(length, 0);
        }

        let call = match op {
            Intrinsic::ListExtend | Intrinsic::ListToTuple => Op::CallLeaf,
            Intrinsic::DictUpdate | Intrinsic::MergeKeywords => Op::CallUpdate,
            _ => Op::CallQuery,
        };
        Some(self.call_helper(call, helper, &vals(&args)))
    }
}

#[inline(always)]
fn intrinsic(thread: &mut Thread, args: &[Value], op: Intrinsic) -> PyResult {
    let frame = running_frame(thread);
    intrinsics::run(thread, frame, op, args)
}
