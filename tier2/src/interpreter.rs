//! A back end that interprets traces. It tells a fault of the optimizer from one of the machine
//! code, and it runs the exits that are too rare to compile.

use std::cell::RefCell;

use minipy_vm::interp::Quick;
use minipy_vm::protocol::number::double_word;
use minipy_vm::{Thread, Value};

use crate::helpers::{self, Leaf};
use crate::ir::{Cond, Ins, Op, Trace};
use crate::{Backend, Entry, ExitLink, Stop, TRANSFER};

struct Program {
    trace: Trace,
    links: Vec<*const ExitLink>,
}

#[derive(Default)]
#[expect(clippy::vec_box, reason = "an entry is a program's address")]
pub struct Interpreter(RefCell<Vec<Box<Program>>>);

const MAX_PROGRAMS: usize = 1 << 16;

impl Backend for Interpreter {
    fn compile(
        &self,
        trace: &Trace,
        links: &[*const ExitLink],
        _parent: Option<&ExitLink>,
    ) -> Option<Entry> {
        let mut programs = self.0.borrow_mut();
        programs.push(Box::new(Program {
            trace: trace.clone(),
            links: links.into(),
        }));
        Entry::new(&raw const **programs.last().filter(|_| programs.len() < MAX_PROGRAMS)? as usize)
    }

    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop {
        let mut entry = entry.get();
        loop {
            // SAFETY: entries are programs, which the caller keeps from being cleared, with their links.
            let (link, stop) = unsafe {
                let program = &*(entry as *const Program);
                match execute(&program.trace, thread) {
                    End::Exit(exit) => (&*program.links[exit], Stop(program.links[exit] as usize)),
                    End::Jump(instruction) => (&(*instruction).entry, Stop::NO_TRACE),
                    End::Step => return Stop::STEP,
                }
            };
            entry = link.get();
            if entry == 0 {
                return stop;
            }
        }
    }

    unsafe fn clear(&self) {
        self.0.take();
    }

    fn last_code(&self) -> crate::MachineCode {
        crate::MachineCode::default()
    }

    fn disassemble_last(&self) -> String {
        String::new()
    }
}

pub(crate) enum End {
    Exit(usize),
    Jump(*const Quick),
    Step,
}

/// The operations on plain numbers, which the specializer also folds. `Some(None)` is an exit.
pub(crate) fn compute(op: Op, imm: i64, a: i64, b: i64) -> Option<Option<i64>> {
    let (x, y) = (f64::from_bits(a as u64), f64::from_bits(b as u64));
    let float = |result: f64| Some(result.to_bits() as i64);
    Some(match op {
        Op::IntAdd => a.checked_add(b),
        Op::IntSub => a.checked_sub(b),
        Op::IntMul => a.checked_mul(b),
        Op::Add | Op::Offset => Some(a.wrapping_add(b)),
        Op::Sub => Some(a.wrapping_sub(b)),
        Op::Mul => Some(a.wrapping_mul(b)),
        Op::Bits => Some(a),
        Op::And => Some(a & b),
        Op::Or => Some(a | b),
        Op::Xor => Some(a ^ b),
        Op::ShiftRight => Some(a.wrapping_shr(b as u32)),
        Op::ShiftLeft => Some(a.wrapping_shl(b as u32)),
        Op::ShiftRightUnsigned => Some((a as u64).wrapping_shr(b as u32) as i64),
        Op::MulHigh => Some(((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64),
        Op::FloorDiv => a.checked_div_euclid(b),
        Op::FloorMod => a.checked_rem_euclid(b),
        Op::FloatAdd => float(x + y),
        Op::FloatSub => float(x - y),
        Op::FloatMul => float(x * y),
        Op::FloatDiv => float(x / y),
        Op::Sqrt => float(x.sqrt()),
        Op::ToFloat => float(a as f64),
        Op::Truncate => Some(x as i64),
        Op::Compare => Some(Cond::of(imm).holds(a, b).into()),
        Op::Guard | Op::GuardNot => (Cond::of(imm).holds(a, b) == (op == Op::Guard)).then_some(0),
        _ => return None,
    })
}

/// The operations that inspect a value, whose bits are `a`.
///
/// # Safety
/// For those operations, `a` is a live value.
pub(crate) unsafe fn inspect(op: Op, imm: i64, a: i64) -> Option<Option<i64>> {
    // SAFETY: the caller's promise.
    let value = || unsafe { Value::view(a as u64) };
    Some(match op {
        Op::UnboxInt => value().small_int(),
        Op::UnboxUnsigned => double_word(&value())
            .and_then(|int| u64::try_from(int).ok())
            .map(|int| int as i64),
        Op::UnboxLow => double_word(&value()).map(|int| int as i64),
        Op::UnboxHigh => double_word(&value()).map(|int| (int >> 64) as i64),
        Op::UnboxFloat => value().exact_float().map(|float| float.to_bits() as i64),
        Op::UnboxBool => value().as_bool().map(i64::from),
        Op::GuardShape => {
            (value().header().is_some() && i64::from(value().shape_id()) == imm).then_some(0)
        }
        // SAFETY: the recorder guards the shape before it loads a field.
        Op::LoadFixed | Op::LoadFixedInt => Some(unsafe { *((a + imm) as *const i64) }),
        _ => return None,
    })
}

/// # Safety
/// The trace is lowered, and is sound for the state of this thread.
pub(crate) unsafe fn execute(trace: &Trace, thread: usize) -> End {
    let mut values: Vec<i64> = Vec::with_capacity(trace.code.len());
    let mut args = Vec::new();
    loop {
        let ins = &trace.code[values.len()];
        args.clear();
        args.extend(ins.args.iter().map(|arg| values[arg.index()]));
        // SAFETY: the caller's promise.
        match (unsafe { perform(ins, &args, thread) }, ins.exit) {
            _ if ins.op == Op::Jump => return End::Jump(args[0] as *const Quick),
            _ if ins.op == Op::Repeat => {
                values.truncate(
                    trace
                        .loop_head()
                        .expect("the verifier checks that there is one"),
                );
                trace
                    .carries()
                    .zip(&args)
                    .for_each(|(carry, &next)| values[carry.index()] = next);
            }
            (Some(value), _) => values.push(value),
            (None, None) => return End::Step,
            (None, Some(exit)) => {
                let passed = trace.exits[exit as usize].values.iter();
                TRANSFER
                    .iter()
                    .zip(passed)
                    .for_each(|(cell, val)| cell.set(values[val.index()] as u64));
                return End::Exit(exit as usize);
            }
        }
    }
}

/// # Safety
/// As for [`execute`].
unsafe fn perform(ins: &Ins, args: &[i64], thread: usize) -> Option<i64> {
    let [a, b] = [0, 1].map(|index| args.get(index).copied().unwrap_or(0));
    let field = a.wrapping_add(ins.offset().into()) as *mut i64;
    let item = field.wrapping_offset(b as isize);
    let size = ins.imm.unsigned_abs() as usize;
    let packed = (a as *mut u8).wrapping_add((b as usize).wrapping_mul(size));
    // SAFETY: the trace's guards and counts make each address and value valid.
    unsafe {
        if let Some(result) = compute(ins.op, ins.imm, a, b).or_else(|| inspect(ins.op, ins.imm, a))
        {
            return result;
        }
        match ins.op {
            Op::Store => field.write(b),
            Op::Store32 => field.cast::<u32>().write(b as u32),
            Op::Store8 => field.cast::<u8>().write(b as u8),
            Op::InitItem => item.write(args[3]),
            Op::StorePacked => packed.copy_from(args[3].to_le_bytes().as_ptr(), size),
            Op::Retain => std::mem::forget(Value::clone(&Value::view(a as u64))),
            Op::Release => drop(Value::from_bits(a as u64)),
            _ => {}
        }
        Some(match ins.op {
            Op::Const | Op::Int | Op::Float => ins.imm,
            Op::Thread => thread as i64,
            Op::Input | Op::InputOwned | Op::InputInt | Op::InputFloat => {
                TRANSFER[ins.imm as usize].get() as i64
            }
            Op::BoxInt => helpers::box_int(a) as i64,
            Op::BoxUnsigned | Op::BoxWide => helpers::box_wide(a as u64, b as u64) as i64,
            Op::WideMod => {
                ((u128::from(b as u64) << 64 | u128::from(a as u64)) % u128::from(args[2] as u64))
                    as i64
            }
            Op::BoxFloat => helpers::box_float(a as u64) as i64,
            Op::BoxBool => Value::from(a != 0).bits() as i64,
            Op::CarryObj | Op::CarryInt | Op::CarryFloat => a,
            Op::Poll => return (!minipy_vm::runtime::poll::is_pending()).then_some(0),
            Op::LoadObj | Op::LoadInt | Op::LoadFrame | Op::LoadVolatile => field.read(),
            Op::LoadPacked | Op::LoadDouble => {
                let (mut bytes, unused) = ([0; 8], 64 - 8 * size);
                packed.copy_to(bytes.as_mut_ptr(), size);
                let bits = i64::from_le_bytes(bytes);
                if ins.imm < 0 {
                    bits << unused >> unused
                } else {
                    bits
                }
            }
            Op::Equal => std::mem::transmute::<i64, extern "C" fn(i64, i64) -> i64>(ins.imm)(a, b),
            Op::Load32 => field.cast::<u32>().read().into(),
            Op::Load8 => field.cast::<u8>().read().into(),
            Op::LoadItem => item.read(),
            Op::New => {
                let cell = helpers::allocate((ins.imm >> 32) as usize) as *mut i64;
                cell.write(ins.imm << 32 | 1);
                cell as i64
            }
            Op::CallFloat => {
                let function = std::mem::transmute::<i64, extern "C" fn(f64, f64) -> f64>(ins.imm);
                function(f64::from_bits(a as u64), f64::from_bits(b as u64)).to_bits() as i64
            }
            Op::CallQuery | Op::CallLeaf => {
                let leaf = std::mem::transmute::<i64, Leaf>(ins.imm);
                return Some(leaf(thread as *mut Thread, args.as_ptr().cast(), args.len()) as i64)
                    .filter(|&result| result != 0);
            }
            Op::Step => {
                return Some(helpers::step(thread as *mut Thread) as i64).filter(|&next| next != 0);
            }
            _ => 0,
        })
    }
}
