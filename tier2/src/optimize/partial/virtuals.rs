//! The operations that are done now, because they make or concern something virtual.

use std::collections::BTreeMap;

use minipy_vm::Value;
use minipy_vm::runtime::ShapeId;

use super::{Evaluator, Knowledge, VirtualObject, Virtualize};
use crate::ir::{Cond, Ins, Op, Val};

impl Evaluator<'_> {
    /// `None` if the instruction must be left in the trace.
    pub(super) fn virtual_operation(&mut self, ins: &Ins) -> Option<Knowledge> {
        if self.virtualize == Virtualize::FramesOnly {
            return None;
        }
        match ins.op {
            Op::BoxInt | Op::BoxUnsigned | Op::BoxFloat | Op::BoxBool => {
                Some(Knowledge::Boxed(ins.op, self.arg(ins, 0)))
            }
            Op::BoxWide => Some(Knowledge::Wide {
                low: self.arg(ins, 0),
                high: self.arg(ins, 1),
            }),
            Op::New => Some(Knowledge::Object(VirtualObject {
                allocation: ins.allocation(),
                fields: BTreeMap::new(),
            })),
            Op::UnboxInt | Op::UnboxUnsigned | Op::UnboxLow | Op::UnboxHigh => {
                self.unbox_integer(ins.op, self.arg(ins, 0))
            }
            Op::UnboxFloat | Op::UnboxBool => match self.knowledge[self.arg(ins, 0).index()] {
                Knowledge::Boxed(boxing, number) if boxing.unboxing() == Some(ins.op) => {
                    Some(Knowledge::Alias(number))
                }
                _ => None,
            },
            Op::GuardNot if ins.cond() == Cond::Eq => {
                let passes = self.are_surely_distinct(self.arg(ins, 0), self.arg(ins, 1));
                passes.then_some(Knowledge::Static)
            }
            _ if ins.args.is_empty() => None,
            _ => self.object_operation(ins),
        }
    }

    /// What has not been made is not `None`, nor any other singleton that is no bool.
    fn are_surely_distinct(&self, subject: Val, other: Val) -> bool {
        let is_virtual = matches!(
            self.knowledge[subject.index()],
            Knowledge::Boxed(..) | Knowledge::Wide { .. } | Knowledge::Object(_)
        );
        let singletons = [Value::NONE, Value::EMPTY, Value::NOT_IMPLEMENTED];
        let is_other =
            |singleton: &Value| self.known(other) == Some(singleton.bits().cast_signed());
        is_virtual && singletons.iter().any(is_other)
    }

    /// A guard, a load or a store whose first argument is a virtual object.
    fn object_operation(&mut self, ins: &Ins) -> Option<Knowledge> {
        let subject = self.arg(ins, 0);
        let operand = ins.args.get(1).map(|&arg| self.original(arg));
        let known_operand = operand.and_then(|operand| self.known(operand));
        let Knowledge::Object(object) = &mut self.knowledge[subject.index()] else {
            return None;
        };

        match ins.op {
            Op::GuardShape | Op::GuardLastingShape => {
                let passes = ins.has_immediate(object.allocation.shape);
                passes.then_some(Knowledge::Static)
            }
            Op::LoadObj | Op::LoadInt | Op::LoadFixed | Op::LoadFixedInt | Op::LoadVolatile => {
                object.load(ins.field().offset())
            }
            Op::LoadItem => {
                let from_first = known_operand?.checked_mul(size_of::<Value>() as i64)?;
                object.load(from_first.checked_add(ins.imm)?.try_into().ok()?)
            }
            Op::StoreObj | Op::InitObj | Op::InitRaw | Op::Store => {
                let field = ins.field();
                object.fields.insert(field.offset(), (field, operand?));
                Some(Knowledge::Static)
            }
            // The only narrow field that is ever stored is the shape.
            Op::Store32 => {
                object.allocation.shape = known_operand? as ShapeId;
                Some(Knowledge::Static)
            }
            _ => None,
        }
    }

    /// A virtual integer is signed, unsigned or wide. It can be taken in another of those forms,
    /// under a guard that it fits.
    fn unbox_integer(&mut self, unboxing: Op, val: Val) -> Option<Knowledge> {
        let (low, high, is_signed) = match self.knowledge[val.index()] {
            Knowledge::Boxed(Op::BoxInt, word) => (word, None, true),
            Knowledge::Boxed(Op::BoxUnsigned, word) => (word, None, false),
            Knowledge::Wide { low, high } => (low, Some(high), false),
            _ => return None,
        };
        let zero = self.out.int(0);
        if unboxing == Op::UnboxHigh {
            return Some(high.map_or(Knowledge::Dynamic(zero), Knowledge::Alias));
        }

        if let Some(high) = high
            && unboxing != Op::UnboxLow
        {
            let high = self.reify(high);
            self.guard(Cond::Eq, zero, high);
        }
        // A word means the same with and without a sign only if its top bit is clear.
        let wants_signed = unboxing == Op::UnboxInt;
        if is_signed != wants_signed {
            let low = self.reify(low);
            self.guard(Cond::Le, zero, low);
        }
        Some(Knowledge::Alias(low))
    }
}

impl VirtualObject {
    fn load(&self, offset: i32) -> Option<Knowledge> {
        let &(_, value) = self.fields.get(&offset)?;
        Some(Knowledge::Alias(value))
    }
}
