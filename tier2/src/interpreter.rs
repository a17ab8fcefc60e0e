//! A back end that interprets traces. It tells a fault of the optimizer from one of the machine code.

use std::cell::{Cell, RefCell};
use std::mem::transmute;
use std::rc::Rc;

use hashbrown::HashMap;
use minipy_vm::interp::Quick;
use minipy_vm::runtime::poll;
use minipy_vm::{Thread, Value};

use crate::backend::{Backend, Entry, ExitLink, MachineCode, Stop, TRANSFER};
use crate::helpers::{self, Leaf};
use crate::ir::{Ins, Op, Outcome, Trace, Width, compute, inspect};
use crate::pending;

/// Past this many traces it is full, as the machine's code memory can be.
const MAX_PROGRAMS: usize = 1 << 16;

struct Program {
    trace: Trace,
    links: Vec<*const ExitLink>,
    /// How often its `Countdown` has passed.
    passes: Cell<i64>,
}

#[derive(Default)]
pub struct Interpreter {
    /// An entry is a program's address.
    programs: RefCell<HashMap<usize, Rc<Program>>>,
}

impl Backend for Interpreter {
    fn compile(
        &self,
        trace: &Trace,
        links: &[*const ExitLink],
        _parent: Option<&ExitLink>,
    ) -> Option<Entry> {
        if self.is_full() {
            return None;
        }
        let program = Rc::new(Program {
            trace: trace.clone(),
            links: links.into(),
            passes: Cell::new(0),
        });
        let address = Rc::as_ptr(&program).addr();
        self.programs.borrow_mut().insert(address, program);
        Entry::new(address)
    }

    fn publish(&self) -> bool {
        true
    }

    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop {
        // SAFETY: the caller's promise.
        unsafe { self.run_to_return(entry.get(), thread) }.expect_err("nothing has called it")
    }

    fn is_full(&self) -> bool {
        self.programs.borrow().len() == MAX_PROGRAMS
    }

    // A run reads the link itself.
    fn unlink(&self, _exit: &ExitLink) {}

    unsafe fn free(&self, entry: Entry, _links: &[*const ExitLink]) {
        self.programs.borrow_mut().remove(&entry.get());
    }

    fn last_code(&self) -> MachineCode {
        MachineCode::default()
    }

    fn disassemble_last(&self) -> String {
        String::new()
    }
}

enum End {
    Exit(usize),
    Jump(*const Quick),
    Enter(usize),
    Return(i64),
    Stop(Stop),
}

impl Interpreter {
    /// Runs traces until one returns a value, or the run stops.
    ///
    /// # Safety
    /// The trace at `entry` is sound for the state of this thread.
    unsafe fn run_to_return(&self, mut entry: usize, thread: usize) -> Result<i64, Stop> {
        loop {
            // It may be freed during one of its own steps.
            let program = self.programs.borrow()[&entry].clone();
            // SAFETY: a trace that gets as far as an exit or a jump has not been freed, nor have those.
            let (next, stop) = unsafe {
                match self.execute(&program, thread) {
                    End::Exit(exit) => (
                        (*program.links[exit]).get(),
                        Stop(program.links[exit].addr()),
                    ),
                    End::Jump(instruction) => ((*instruction).entry.get(), Stop::NO_TRACE),
                    End::Enter(version) => (version, Stop::NO_TRACE),
                    End::Return(result) => return Ok(result),
                    End::Stop(stop) => return Err(stop),
                }
            };
            if next == 0 {
                return Err(stop);
            }
            entry = next;
        }
    }

    /// Runs one trace.
    ///
    /// # Safety
    /// The trace is lowered, and is sound for the state of this thread.
    unsafe fn execute(&self, program: &Program, thread: usize) -> End {
        let trace = &program.trace;
        // There is a value for each instruction so far, so their number is also the next one's index.
        let mut values: Vec<i64> = Vec::with_capacity(trace.code.len());
        let mut args = Vec::new();
        loop {
            let ins = &trace.code[values.len()];
            args.clear();
            args.extend(ins.args.iter().map(|arg| values[arg.index()]));

            let outcome = match ins.op {
                Op::Jump => return End::Jump(args[0] as *const Quick),
                Op::Return => return End::Return(args[0]),
                Op::Enter => return End::Enter(program.pass_inputs(ins, &args)),
                Op::Leave | Op::GiveUp => Outcome::Exits,
                Op::Repeat => {
                    values.truncate(trace.loop_head().expect("the trace is well formed"));
                    for (carry, &next) in trace.carries().zip(&args) {
                        values[carry.index()] = next;
                    }
                    continue;
                }
                Op::Countdown => {
                    program.passes.update(|passes| passes + 1);
                    Outcome::exit_unless(program.passes.get() <= ins.imm)
                }
                Op::Call => {
                    let pop = program.wait(ins, &values);
                    // SAFETY: the caller's promise.
                    match unsafe { self.run_to_return(program.pass_inputs(ins, &args), thread) } {
                        Ok(result) => {
                            pop();
                            Outcome::Gives(result)
                        }
                        Err(stop) => return End::Stop(stop),
                    }
                }
                // SAFETY: the caller's promise.
                _ => unsafe { perform(ins, &args, thread) },
            };
            match outcome {
                Outcome::Gives(value) => values.push(value),
                Outcome::Exits => return leave(trace, ins, &values),
            }
        }
    }
}

impl Program {
    /// Gives the entry of the version that the instruction goes to.
    fn pass_inputs(&self, ins: &Ins, args: &[i64]) -> usize {
        for (cell, arg) in TRANSFER.iter().zip(args) {
            cell.set(arg.cast_unsigned());
        }
        match ins.imm as usize {
            0 => std::ptr::from_ref(self).addr(),
            entry => entry,
        }
    }

    /// Pushes the record of a call, and gives what pops it.
    fn wait(&self, call: &Ins, values: &[i64]) -> impl FnOnce() + use<> {
        let exit = call.exit.expect("the trace is well formed") as usize;
        let passed = self.trace.exits[exit].values.iter();
        let passed: Vec<_> = passed.map(|val| values[val.index()]).collect();
        pending::push(self.links[exit], &passed)
    }
}

fn leave(trace: &Trace, ins: &Ins, values: &[i64]) -> End {
    let Some(exit) = ins.exit else {
        return End::Stop(Stop::STEP);
    };
    for (cell, val) in TRANSFER.iter().zip(&trace.exits[exit as usize].values) {
        cell.set(values[val.index()].cast_unsigned());
    }
    End::Exit(exit as usize)
}

/// # Safety
/// As for [`Interpreter::execute`].
unsafe fn perform(ins: &Ins, args: &[i64], thread: usize) -> Outcome {
    let a = args.first().copied().unwrap_or(0);
    let b = args.get(1).copied().unwrap_or(0);
    if let Some(outcome) = compute(ins, a, b) {
        return outcome;
    }

    let word = |index: usize| args[index].cast_unsigned();
    let float = |index: usize| f64::from_bits(word(index));
    Outcome::Gives(match ins.op {
        Op::Const | Op::Int | Op::Float => ins.imm,
        Op::Thread => thread as i64,
        Op::Input | Op::InputOwned | Op::InputInt | Op::InputFloat => {
            TRANSFER[ins.imm as usize].get().cast_signed()
        }
        Op::CarryObj | Op::CarryInt | Op::CarryFloat | Op::Loop => a,
        Op::Poll => return Outcome::exit_unless(!poll::is_pending()),
        Op::BoxInt | Op::BoxUnsigned | Op::BoxWide | Op::BoxFloat | Op::BoxBool => {
            helpers::boxed(ins.op, word(0), b.cast_unsigned()).cast_signed()
        }
        Op::New | Op::NewItems => helpers::new_object(ins.allocation()).cast_signed(),
        // SAFETY: the caller's promise.
        Op::NewGenerator => unsafe { helpers::new_generator(word(0), thread) }.cast_signed(),
        Op::WideMod => {
            let dividend = u128::from(word(1)) << u64::BITS | u128::from(word(0));
            (dividend % u128::from(word(2))) as i64
        }
        Op::MulAdd => return Outcome::of_float(float(0).mul_add(float(1), float(2))),
        Op::MulSub => return Outcome::of_float(float(0).mul_add(float(1), -float(2))),
        Op::MakeRoom | Op::ProbeDict | Op::ProbeSet => {
            let helper = helpers::of_container(ins.op);
            // SAFETY: the caller's promise.
            match unsafe { helper(word(0), b.cast_unsigned(), thread as *mut Thread) } {
                0 if ins.op == Op::MakeRoom => return Outcome::Exits,
                result => result as i64,
            }
        }
        Op::Equal | Op::CallFloat | Op::CallQuery | Op::CallUpdate | Op::CallLeaf | Op::Step => {
            // SAFETY: the caller's promise.
            return unsafe { call(ins, args, thread as *mut Thread) };
        }
        // SAFETY: the caller's promise.
        _ => match unsafe { inspect(ins, a) } {
            Some(outcome) => return outcome,
            // SAFETY: the caller's promise.
            None => unsafe { access_memory(ins, args) },
        },
    })
}

/// # Safety
/// As for [`Interpreter::execute`].
unsafe fn call(ins: &Ins, args: &[i64], thread: *mut Thread) -> Outcome {
    let exit_on_zero = |result: i64| Outcome::or_exit((result != 0).then_some(result));
    // SAFETY: the recorder gives each operation a function of the type that it is called as here.
    unsafe {
        match ins.op {
            Op::Equal => {
                let function = transmute::<i64, extern "C" fn(i64, i64) -> i64>(ins.imm);
                Outcome::Gives(function(args[0], args[1]))
            }
            Op::CallFloat => {
                let function = transmute::<i64, extern "C" fn(f64, f64) -> f64>(ins.imm);
                let float = |index: usize| f64::from_bits(args[index].cast_unsigned());
                Outcome::of_float(function(float(0), float(1)))
            }
            Op::Step => exit_on_zero(helpers::step(thread) as i64),
            _ => {
                let leaf = transmute::<i64, Leaf>(ins.imm);
                exit_on_zero(leaf(thread, args.as_ptr().cast(), args.len()).cast_signed())
            }
        }
    }
}

/// Loads, stores and counts. What has no result gives zero.
///
/// # Safety
/// As for [`Interpreter::execute`].
unsafe fn access_memory(ins: &Ins, args: &[i64]) -> i64 {
    let field = || (args[0] + i64::from(ins.field().offset())) as *mut i64;
    let item = || ((args[0] + ins.imm) as *mut i64).wrapping_offset(args[1] as isize);
    let packed = || (args[0] as *mut u8).wrapping_add(args[1] as usize * ins.width().bytes);
    let stored = || args[args.len() - 1];

    // SAFETY: the trace's guards and counts make each address and value valid.
    unsafe {
        match ins.op {
            Op::LoadObj
            | Op::LoadFloat
            | Op::LoadInt
            | Op::LoadFrame
            | Op::LoadVolatile
            | Op::LoadEntry
            | Op::TakeObj => {
                return field().read();
            }
            Op::Load32 => return field().cast::<u32>().read().into(),
            Op::Load8 => return field().cast::<u8>().read().into(),
            Op::LoadItem | Op::TakeItem => return item().read(),
            Op::LoadPacked | Op::LoadDouble => return read_packed(packed(), ins.width()),
            Op::Store | Op::InitObj | Op::InitRaw => field().write(stored()),
            Op::InitEmpty => {
                for word in (0..i64::BITS as usize).filter(|word| ins.imm >> word & 1 != 0) {
                    ((args[0] + args[1]) as *mut Value)
                        .add(word)
                        .write(Value::EMPTY);
                }
            }
            Op::Store32 => field().cast::<u32>().write(stored() as u32),
            Op::Store8 => field().cast::<u8>().write(stored() as u8),
            Op::InitItem => item().write(stored()),
            Op::StorePacked => {
                packed().copy_from(stored().to_le_bytes().as_ptr(), ins.width().bytes)
            }
            Op::Retain => std::mem::forget(Value::clone(&Value::view(args[0].cast_unsigned()))),
            Op::Release => drop(Value::from_bits(args[0].cast_unsigned())),
            op => unreachable!("a lowered trace has no {op:?}"),
        }
    }
    0
}

/// # Safety
/// There is an item of this width at the address.
unsafe fn read_packed(address: *const u8, width: Width) -> i64 {
    let mut bytes = [0; size_of::<i64>()];
    // SAFETY: the caller's promise, and no item is wider than a word.
    unsafe { address.copy_to(bytes.as_mut_ptr(), width.bytes) };
    let bits = i64::from_le_bytes(bytes);
    if width.is_signed {
        let unused = i64::BITS - width.bits_per_item();
        bits << unused >> unused
    } else {
        bits
    }
}
