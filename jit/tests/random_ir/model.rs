//! What recorded IR means, said directly: safe values, wide arithmetic, and no code of tier 2's.

use std::cell::Cell;
use std::fmt::Write;

use minipy_tier2::helpers::Leaf;
use minipy_tier2::ir::{Cond, Ins, Op, Trace};
use minipy_vm::interp::Frame;
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::double_word;

pub const REGISTERS: usize = 48;

/// Laid out as a real one is, for compiled code to work on.
#[repr(C)]
pub struct TestFrame {
    pub header: [Cell<usize>; Frame::register_offset(0) / 8],
    pub registers: [Slot; REGISTERS],
}

#[derive(Clone)]
enum Datum {
    Word(i64),
    Object(Value),
}

impl TestFrame {
    pub fn has_ended(&self) -> bool {
        self.registers[0].get().small_int() == Some(crate::generate::TURNS)
    }

    /// Runs one bytecode instruction. One whose guard fails does nothing.
    pub fn run(&self, thread: &mut Thread, instruction: &Trace) -> Option<()> {
        let mut data = Vec::<Datum>::new();
        for ins in &instruction.code {
            let (mut words, mut objects) = (Vec::new(), Vec::new());
            for arg in &ins.args {
                match data[arg.index()].clone() {
                    Datum::Word(word) => words.push(word),
                    Datum::Object(object) => objects.push(object),
                }
            }
            data.push(
                match objects.is_empty() && ins.op.result() != minipy_tier2::ir::Type::Obj {
                    true => Datum::Word(calculate(ins, &words)?),
                    false => self.manipulate(thread, ins, &words, &objects)?,
                },
            );
        }
        Some(())
    }

    fn manipulate(
        &self,
        thread: &mut Thread,
        ins: &Ins,
        words: &[i64],
        objects: &[Value],
    ) -> Option<Datum> {
        let (cell, list) = (
            || objects[0].exact::<CellObject>().unwrap(),
            || objects[0].exact::<List>().unwrap(),
        );
        let made = match ins.op {
            Op::Const => Value::NONE,
            Op::LoadSlot => self.registers[ins.imm as usize].get(),
            Op::BoxInt => words[0].into(),
            Op::BoxUnsigned => (words[0] as u64).into(),
            Op::BoxWide => (u128::from(words[1] as u64) << 64 | u128::from(words[0] as u64)).into(),
            Op::BoxFloat => f64::from_bits(words[0] as u64).into(),
            Op::BoxBool => (words[0] != 0).into(),
            Op::New => new_cell(Value::NONE),
            Op::LoadObj => cell().0.get(),
            Op::LoadItem => list().items(thread)[words[1] as usize].clone(),
            Op::StoreLocal => self.registers[ins.imm as usize].replace(objects[0].clone()),
            Op::StoreObj | Op::InitObj => cell().0.replace(objects[1].clone()),
            Op::StoreItem => list().edit(thread, |items| {
                std::mem::replace(&mut items[words[1] as usize], objects[1].clone())
            }),
            // SAFETY: the generator calls only its own leaves, with what they take.
            Op::CallLeaf | Op::CallQuery => unsafe {
                let result = std::mem::transmute::<i64, Leaf>(ins.imm)(
                    thread,
                    objects.as_ptr(),
                    objects.len(),
                );
                (result != 0).then(|| Value::from_bits(result))?
            },
            _ => return inspect(ins, objects).map(Datum::Word),
        };
        Some(Datum::Object(made))
    }

    /// Everything that the registers reach, with the identities and counts of the mutable objects.
    pub fn describe(&self, thread: &mut Thread) -> String {
        minipy_vm::heap::collect(thread);
        let (mut text, mut seen) = (String::new(), Vec::new());
        for (number, register) in self.registers.iter().enumerate() {
            _ = write!(text, "\nr{number} =");
            let mut pending = vec![register.get()];
            while let Some(value) = pending.pop() {
                let contents = match value.exact::<CellObject>() {
                    Some(cell) => Some(vec![cell.0.get()]),
                    None => value
                        .exact::<List>()
                        .map(|list| list.items(thread).to_vec()),
                };
                _ = match (contents, seen.iter().position(|&bits| bits == value.bits())) {
                    (_, Some(identity)) => write!(text, " #{identity}"),
                    (Some(contents), _) => {
                        seen.push(value.bits());
                        pending.extend(contents);
                        write!(
                            text,
                            " #{}(count {:?}):",
                            seen.len() - 1,
                            value.reference_count()
                        )
                    }
                    _ if let Some(float) = value.exact_float() => write!(text, " {float:?}"),
                    _ => write!(text, " {}", protocol::repr(thread, &value).ok().unwrap()),
                };
            }
        }
        text
    }
}

pub fn new_cell(contents: Value) -> Value {
    Ref::new(CellObject(Slot::new(contents))).into()
}

/// A compiled `UnboxInt` may exit on a boxed integer, which only has this do the instruction.
fn inspect(ins: &Ins, objects: &[Value]) -> Option<i64> {
    let value = &objects[0];
    let integer = || value.as_bool().is_none().then_some(value);
    match ins.op {
        Op::UnboxInt => integer()?.as_i64(),
        Op::UnboxUnsigned => u64::try_from(double_word(integer()?)?)
            .ok()
            .map(|word| word as i64),
        Op::UnboxLow => double_word(integer()?).map(|wide| wide as i64),
        Op::UnboxHigh => double_word(integer()?).map(|wide| (wide >> 64) as i64),
        Op::UnboxFloat => value.exact_float().map(|float| float.to_bits() as i64),
        Op::UnboxBool => value.as_bool().map(i64::from),
        Op::GuardShape => (i64::from(value.shape_id()) == ins.imm).then_some(0),
        Op::Guard | Op::GuardNot => (value.is(&objects[1]) == (ins.op == Op::Guard)).then_some(0),
        // The address of a list's items, which `LoadItem` does without here.
        Op::LoadInt => Some(0),
        op => unimplemented!("{op:?}"),
    }
}

fn calculate(ins: &Ins, words: &[i64]) -> Option<i64> {
    let word = |index: usize| words.get(index).copied().unwrap_or(0);
    let [a, b] = [0, 1].map(|index| i128::from(word(index)));
    let [left, right, third] = [0, 1, 2].map(|index| u128::from(word(index) as u64));
    let [x, y] = [0, 1].map(|index| f64::from_bits(word(index) as u64));
    let float = |result: f64| i128::from(result.to_bits());
    let holds = || match Cond::of(ins.imm) {
        Cond::Eq => a == b,
        Cond::Lt => a < b,
        Cond::Le => a <= b,
        Cond::Below => left < right,
        Cond::FloatEq => x == y,
        Cond::FloatLt => x < y,
        Cond::FloatLe => x <= y,
    };
    let exact = match ins.op {
        Op::At => 0,
        Op::Int | Op::Float => ins.imm.into(),
        Op::IntAdd | Op::Add => a + b,
        Op::IntSub | Op::Sub => a - b,
        Op::IntMul | Op::Mul => a * b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ShiftLeft => a << b,
        Op::ShiftRight => a >> b,
        Op::ShiftRightUnsigned => (left >> right) as i128,
        Op::MulHigh => ((left * right) >> 64) as i128,
        Op::WideMod => ((right << 64 | left) % third) as i128,
        Op::FloorDiv => a.div_euclid(b),
        Op::FloorMod => a.rem_euclid(b),
        Op::FloatAdd => float(x + y),
        Op::FloatSub => float(x - y),
        Op::FloatMul => float(x * y),
        Op::FloatDiv => float(x / y),
        Op::Sqrt => float(x.sqrt()),
        Op::CallFloat => float(angle(x, y)),
        Op::ToFloat => float(a as f64),
        Op::Truncate => x as i128,
        Op::Compare => holds().into(),
        Op::Guard | Op::GuardNot => (holds() == (ins.op == Op::Guard)).then_some(0)?,
        op => unimplemented!("{op:?}"),
    };
    if ins.op.may_exit() {
        exact.try_into().ok()
    } else {
        Some(exact as i64)
    }
}

/// What `CallFloat` calls.
pub extern "C" fn angle(y: f64, x: f64) -> f64 {
    y.atan2(x)
}
