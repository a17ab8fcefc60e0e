//! The operations that are done now, because they make or concern something virtual.

use std::collections::BTreeMap;

use minipy_vm::Value;
use minipy_vm::runtime::ShapeId;

use super::{Evaluator, Knowledge, VirtualObject};
use crate::ir::{Allocation, Cond, Field, Ins, Op, Type, Val};

impl Evaluator<'_> {
    /// `None` if the instruction must be left in the trace.
    pub(super) fn virtual_operation(&mut self, ins: &Ins) -> Option<Knowledge> {
        if !self.virtualizes {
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
            Op::New | Op::NewItems => Some(Knowledge::Object(VirtualObject {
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
            Op::Compare if ins.cond() == Cond::Eq => {
                let is_false = self.are_surely_distinct(self.arg(ins, 0), self.arg(ins, 1));
                is_false.then(|| Knowledge::Dynamic(self.emit_constant(Type::Int, 0i64)))
            }
            _ if ins.args.is_empty() => None,
            _ => self.object_operation(ins),
        }
    }

    /// An object that has not been made is no other. Nor is a box `None`, or any singleton but a bool.
    fn are_surely_distinct(&self, subject: Val, other: Val) -> bool {
        let singletons = [Value::NONE, Value::EMPTY, Value::NOT_IMPLEMENTED];
        let is_other =
            |singleton: &Value| self.known(other) == Some(singleton.bits().cast_signed());
        match self.knowledge[subject.index()] {
            Knowledge::Object(_) => subject != other,
            Knowledge::Boxed(..) | Knowledge::Wide { .. } => singletons.iter().any(is_other),
            _ => false,
        }
    }

    /// A guard, a load or a store whose first argument is a virtual object.
    fn object_operation(&mut self, ins: &Ins) -> Option<Knowledge> {
        let subject = self.arg(ins, 0);
        let object = self.virtual_object(subject)?;
        let known_operand = || self.known(self.original(*ins.args.get(1)?));
        let item = || {
            let from_first = known_operand()?.checked_mul(size_of::<Value>() as i64)?;
            let offset = from_first.checked_add(ins.imm)?.try_into().ok()?;
            object.fields.get(&offset)
        };

        let field = match ins.op {
            Op::GuardShape | Op::GuardLastingShape => {
                let passes = ins.has_immediate(object.allocation.shape);
                return passes.then_some(Knowledge::Static);
            }
            Op::LoadObj
            | Op::LoadInt
            | Op::LoadFloat
            | Op::LoadFixed
            | Op::LoadFixedInt
            | Op::LoadVolatile => return object.get(ins.field()).map(Knowledge::Alias),
            Op::Load8 => {
                let word = self.known(object.get(ins.field())?)?;
                return Some(Knowledge::Dynamic(
                    self.emit_constant(Type::Int, word & 0xFF),
                ));
            }
            Op::LoadItem => return Some(Knowledge::Alias(item()?.1.value)),
            // The only narrow field that is ever stored is the shape.
            Op::Store32 => {
                let shape = known_operand()? as ShapeId;
                self.virtual_object_mut(subject).allocation.shape = shape;
                return Some(Knowledge::Static);
            }
            Op::StoreObj | Op::InitObj | Op::InitRaw | Op::Store => ins.field(),
            Op::StoreItem | Op::InitItem if object.allocation.is_items() => {
                let index = usize::try_from(known_operand()?).ok()?;
                (index < object.allocation.capacity()).then(|| Field::list_item(index))?
            }
            Op::MakeRoom => return self.make_room(subject),
            _ => return None,
        };
        self.set_field(subject, field, self.original(ins.last_arg()));
        Some(Knowledge::Static)
    }

    /// A list with no room is given as much as it would first grow to. It grows no further while virtual.
    fn make_room(&mut self, list: Val) -> Option<Knowledge> {
        const FIRST_CAPACITY: usize = 4;

        let object = self.virtual_object(list)?;
        let length = self.known(object.get(Field::LIST_LENGTH)?)?;
        let capacity = self.known(object.get(Field::LIST_CAPACITY)?)?;
        if capacity > 0 {
            return (length < capacity).then_some(Knowledge::Static);
        }

        let items = Knowledge::Object(VirtualObject {
            allocation: Allocation::items(FIRST_CAPACITY),
            fields: BTreeMap::new(),
        });
        let capacity = Knowledge::Dynamic(self.emit_constant(Type::Int, FIRST_CAPACITY));
        for (field, knowledge) in [(Field::LIST_ITEMS, items), (Field::LIST_CAPACITY, capacity)] {
            let value = self.invent(knowledge);
            self.set_field(list, field, value);
        }
        Some(Knowledge::Static)
    }

    fn set_field(&mut self, object: Val, field: Field, value: Val) {
        let held = self.holding(value);
        let fields = &mut self.virtual_object_mut(object).fields;
        let old = fields.insert(field.offset(), (field, held));
        self.let_go(old.map(|(_, old)| old.value));
    }

    fn virtual_object_mut(&mut self, val: Val) -> &mut VirtualObject {
        match &mut self.knowledge[val.index()] {
            Knowledge::Object(object) => object,
            _ => unreachable!("the caller has seen that it is one"),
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
        let zero = self.emit_constant(Type::Int, 0i64);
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
    pub fn get(&self, field: Field) -> Option<Val> {
        let (_, held) = self.fields.get(&field.offset())?;
        Some(held.value)
    }
}
