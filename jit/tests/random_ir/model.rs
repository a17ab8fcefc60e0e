//! What recorded IR means, said directly: safe values, wide arithmetic, and no code of tier 2's.

use std::cell::Cell;

use minipy_tier2::helpers::Leaf;
use minipy_tier2::ir::{Cond, Ins, Op, Trace, Type};
use minipy_vm::interp::Frame;
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::double_word;

pub const REGISTERS: usize = 48;
/// The register that counts the turns.
pub const TURN_COUNTER: usize = 0;
pub const TURNS: i64 = 12;

/// Laid out as a real one is, for compiled code to work on.
#[repr(C)]
pub struct TestFrame {
    pub header: [Cell<usize>; Frame::register_offset(0) / size_of::<usize>()],
    pub registers: [Slot; REGISTERS],
}

enum Datum {
    Word(i64),
    Object(Value),
}

impl TestFrame {
    pub fn has_ended(&self) -> bool {
        self.registers[TURN_COUNTER].get().small_int() == Some(TURNS)
    }

    /// Runs one bytecode instruction. One whose guard fails does nothing.
    pub fn run(&self, thread: &mut Thread, instruction: &Trace) -> Option<()> {
        let mut data = Vec::new();
        for ins in &instruction.code {
            let mut words = Vec::new();
            let mut objects = Vec::new();
            for arg in &ins.args {
                match &data[arg.index()] {
                    Datum::Word(word) => words.push(*word),
                    Datum::Object(object) => objects.push(object.clone()),
                }
            }
            data.push(if objects.is_empty() && ins.op.result() != Type::Obj {
                Datum::Word(calculate(ins, &words)?)
            } else {
                self.manipulate(thread, ins, &words, &objects)?
            });
        }
        Some(())
    }

    /// A store gives what it has overwritten, which so lives to the end of the instruction.
    fn manipulate(
        &self,
        thread: &mut Thread,
        ins: &Ins,
        words: &[i64],
        objects: &[Value],
    ) -> Option<Datum> {
        let contents = || &objects[0].exact::<CellObject>().unwrap().0;
        let list = || objects[0].exact::<List>().unwrap();
        let register = || &self.registers[usize::from(ins.register())];
        let unsigned = |index: usize| words[index].cast_unsigned();

        Some(Datum::Object(match ins.op {
            Op::Const => Value::NONE,
            Op::LoadSlot => register().get(),
            Op::BoxInt => words[0].into(),
            Op::BoxUnsigned => unsigned(0).into(),
            Op::BoxWide => (u128::from(unsigned(1)) << 64 | u128::from(unsigned(0))).into(),
            Op::BoxFloat => f64::from_bits(unsigned(0)).into(),
            Op::BoxBool => (words[0] != 0).into(),
            Op::New => new_cell(Value::NONE),
            Op::LoadObj => contents().get(),
            Op::LoadItem => list().items(thread)[words[1] as usize].clone(),
            Op::StoreLocal => register().replace(objects[0].clone()),
            Op::StoreObj | Op::InitObj => contents().replace(objects[1].clone()),
            Op::StoreItem => list().replace(thread, words[1] as usize, objects[1].clone()),
            Op::CallLeaf | Op::CallQuery => call(thread, ins, objects)?,
            _ => return inspect(ins, objects).map(Datum::Word),
        }))
    }

    /// Everything that the registers reach, with the identities and counts of the mutable objects.
    pub fn describe(&self, thread: &mut Thread) -> String {
        minipy_vm::heap::collect(thread);
        let mut seen = Vec::new();
        let mut lines = Vec::new();
        for (number, register) in self.registers.iter().enumerate() {
            let reached = describe_reached(thread, register.get(), &mut seen);
            lines.push(format!("r{number} = {reached}"));
        }
        lines.join("\n")
    }
}

/// `seen` has the words of the objects that have been given a number.
fn describe_reached(thread: &mut Thread, root: Value, seen: &mut Vec<u64>) -> String {
    let mut parts = Vec::new();
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        if let Some(identity) = seen.iter().position(|&bits| bits == value.bits()) {
            parts.push(format!("#{identity}"));
        } else if let Some(contents) = contents_of(thread, &value) {
            parts.push(format!(
                "#{}(count {:?}):",
                seen.len(),
                value.reference_count()
            ));
            seen.push(value.bits());
            pending.extend(contents);
        } else if let Some(float) = value.exact_float() {
            parts.push(format!("{float:?}"));
            // Which NaNs are one object shows in Python.
            if float.is_nan() {
                seen.push(value.bits());
            }
        } else {
            parts.push(protocol::repr(thread, &value).ok().unwrap().to_string());
        }
    }
    parts.join(" ")
}

fn contents_of(thread: &Thread, value: &Value) -> Option<Vec<Value>> {
    match value.exact::<CellObject>() {
        Some(cell) => Some(vec![cell.0.get()]),
        None => Some(value.exact::<List>()?.items(thread).to_vec()),
    }
}

pub fn new_cell(contents: Value) -> Value {
    Ref::new(CellObject(Slot::new(contents))).into()
}

fn call(thread: &mut Thread, ins: &Ins, args: &[Value]) -> Option<Value> {
    // SAFETY: the generator calls only its own leaves, with what they take, and they give owned values.
    unsafe {
        let leaf = std::mem::transmute::<i64, Leaf>(ins.imm);
        match leaf(thread, args.as_ptr(), args.len()) {
            0 => None,
            bits => Some(Value::from_bits(bits)),
        }
    }
}

/// A compiled `UnboxInt` may exit on a boxed integer, which only has this do the instruction.
fn inspect(ins: &Ins, objects: &[Value]) -> Option<i64> {
    let value = &objects[0];
    let integer = || value.as_bool().is_none().then_some(value);
    let passes = |holds: bool| holds.then_some(0);
    match ins.op {
        Op::UnboxInt => integer()?.as_i64(),
        Op::UnboxUnsigned => Some(u64::try_from(double_word(integer()?)?).ok()?.cast_signed()),
        Op::UnboxLow => Some(double_word(integer()?)? as i64),
        Op::UnboxHigh => Some((double_word(integer()?)? >> 64) as i64),
        Op::UnboxFloat => Some(value.exact_float()?.to_bits().cast_signed()),
        Op::UnboxBool => value.as_bool().map(i64::from),
        Op::GuardShape | Op::GuardLastingShape => passes(ins.has_immediate(value.shape_id())),
        Op::Guard => passes(value.is(&objects[1])),
        Op::GuardNot => passes(!value.is(&objects[1])),
        // The address of a list's items, which `LoadItem` does without here.
        Op::LoadInt => Some(0),
        op => unimplemented!("{op:?}"),
    }
}

/// Works out the exact result in 128 bits, and then wraps it or fails.
fn calculate(ins: &Ins, words: &[i64]) -> Option<i64> {
    let signed = |index: usize| i128::from(words[index]);
    let unsigned = |index: usize| u128::from(words[index].cast_unsigned());
    let float = |index: usize| f64::from_bits(words[index].cast_unsigned());
    let bits = |result: f64| i128::from(result.to_bits());
    let holds = || match ins.cond() {
        Cond::Eq => signed(0) == signed(1),
        Cond::Lt => signed(0) < signed(1),
        Cond::Le => signed(0) <= signed(1),
        Cond::Below => unsigned(0) < unsigned(1),
        Cond::FloatEq => float(0) == float(1),
        Cond::FloatLt => float(0) < float(1),
        Cond::FloatLe => float(0) <= float(1),
    };

    let exact = match ins.op {
        Op::At => 0,
        Op::Int | Op::Float => ins.imm.into(),
        Op::IntAdd | Op::Add => signed(0) + signed(1),
        Op::IntSub | Op::Sub => signed(0) - signed(1),
        Op::IntMul | Op::Mul => signed(0) * signed(1),
        Op::And => signed(0) & signed(1),
        Op::Or => signed(0) | signed(1),
        Op::Xor => signed(0) ^ signed(1),
        Op::ShiftLeft => signed(0) << signed(1),
        Op::ShiftRight => signed(0) >> signed(1),
        Op::ShiftRightUnsigned => (unsigned(0) >> unsigned(1)) as i128,
        Op::BitLength => (u128::BITS - unsigned(0).leading_zeros()).into(),
        Op::MulHigh => ((unsigned(0) * unsigned(1)) >> 64) as i128,
        Op::WideMod => ((unsigned(1) << 64 | unsigned(0)) % unsigned(2)) as i128,
        Op::FloorDiv => signed(0).div_euclid(signed(1)),
        Op::FloorMod => signed(0).rem_euclid(signed(1)),
        Op::FloatAdd => bits(float(0) + float(1)),
        Op::FloatSub => bits(float(0) - float(1)),
        Op::FloatMul => bits(float(0) * float(1)),
        Op::FloatDiv => bits(float(0) / float(1)),
        Op::FloatNeg => bits(-float(0)),
        Op::Sqrt => bits(float(0).sqrt()),
        Op::CallFloat => bits(angle(float(0), float(1))),
        Op::ToFloat => bits(signed(0) as f64),
        Op::Truncate => float(0) as i128,
        Op::Compare => holds().into(),
        Op::Guard => holds().then_some(0)?,
        Op::GuardNot => (!holds()).then_some(0)?,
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
