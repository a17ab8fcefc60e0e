//! The way on from an exit: bringing tier 1's frames up to date, or starting a side trace.

use std::cell::Cell;

use minipy_compiler::bytecode::Reg;
use minipy_vm::Value;
use minipy_vm::interp::{Frame, State};
use smallvec::SmallVec;

use crate::helpers;
use crate::ir::{
    ALLOWANCE_REGISTER, Allocation, Call, Callee, Exit, Field, Op, Rebuilder, Snapshot, Trace, Type,
};

/// What is kept of an exit of a lowered trace.
#[derive(Clone)]
pub struct Continuation {
    snapshot: Snapshot,
    /// The numbers of the values that come with a count.
    owned: SmallVec<[u8; 16]>,
}

impl Continuation {
    /// The exit passes no more values than [`TRANSFER`](crate::TRANSFER) has room for.
    pub fn of(exit: &Exit) -> Self {
        let numbered = (0..=u8::MAX).zip(&exit.owned);
        Self {
            snapshot: exit.snapshot.clone(),
            owned: numbered
                .filter_map(|(number, is_owned)| is_owned.then_some(number))
                .collect(),
        }
    }

    /// The address of the bytecode instruction to go on at, or zero if the frame already says.
    pub fn position(&self) -> usize {
        self.snapshot.position
    }

    /// The start of a trace from here. It takes over the exit's counts.
    pub fn prefix(&self) -> Trace {
        let mut prefix = self
            .snapshot
            .code(|number| self.owned.contains(&(number as u8)));

        // The rest are passed only to be released.
        let used = prefix.code.iter().filter(|ins| ins.op.is_input()).count();
        for &number in &self.owned {
            if usize::from(number) >= used {
                prefix.emit_with(Op::InputOwned, &[], usize::from(number));
            }
        }
        prefix
    }

    /// Makes all that was virtual, and releases the exit's counts.
    ///
    /// # Safety
    /// These are the exit's values, from a run that has just stopped on the thread at this address. Any
    /// callers that were waiting for its trace have been restored.
    pub unsafe fn restore(&self, thread: usize, values: &[Cell<u64>]) {
        let mut restorer = Restorer {
            thread,
            values,
            frame: 0,
            held: SmallVec::new(),
        };
        restorer.frame = restorer.read(thread, Field::THREAD_FRAME);
        for &number in &self.owned {
            restorer.hold(values[usize::from(number)].get());
        }
        self.snapshot.replay(&mut restorer);
        if self.position() != 0 {
            restorer.write(restorer.frame, Field::FRAME_IP, self.position());
        }
    }
}

#[derive(Clone, Copy)]
struct Word {
    bits: u64,
    of: Type,
}

/// It exists only within [`Continuation::restore`], and is given the addresses of that thread, of its
/// frames, and of the objects that it has made.
struct Restorer<'a> {
    thread: usize,
    values: &'a [Cell<u64>],
    /// The innermost so far.
    frame: usize,
    /// Counts to release at the end, when nothing is borrowed from them any more.
    held: SmallVec<[Value; 16]>,
}

impl Restorer<'_> {
    fn read<T>(&self, base: usize, field: Field) -> T {
        // SAFETY: see the type. Each caller names a field that its base has, with that field's type.
        unsafe { ((base + field.offset() as usize) as *const T).read() }
    }

    fn write<T>(&self, base: usize, field: Field, value: T) {
        // SAFETY: see the type. Each caller names a field that its base has, with that field's type.
        unsafe { ((base + field.offset() as usize) as *mut T).write(value) }
    }

    /// Takes over a count of a value.
    fn hold(&mut self, bits: u64) -> Word {
        // SAFETY: callers pass only values whose counts they have been given.
        let value = unsafe { Value::from_bits(bits) };
        if value.header().is_some() {
            self.held.push(value);
        }
        Word {
            bits,
            of: Type::Obj,
        }
    }

    /// Stores a word where there is nothing to release.
    fn initialize(&self, base: usize, field: Field, word: Word) {
        if word.of == Type::Obj {
            // SAFETY: the trace keeps its constants and what its exit passes alive, and `held` the rest.
            let value = unsafe { Value::view(word.bits) };
            self.write(base, field, Value::clone(&value));
        } else {
            self.write(base, field, word.bits);
        }
    }

    fn function_frame(&self, function: Word, register_count: Reg) -> usize {
        let frame: usize = self.read(self.thread, Field::THREAD_TOP);
        let top = frame + Frame::register_offset(register_count);
        self.write(self.thread, Field::THREAD_TOP, top);
        self.initialize(frame, Field::FRAME_FUNCTION, function);
        let registers = (0..register_count).map(Field::register);
        for field in Field::FRAME_SLOTS.into_iter().chain(registers) {
            self.write(frame, field, Value::EMPTY);
        }
        frame
    }

    fn generator_frame(&mut self, function: Word, source: Reg) -> usize {
        // SAFETY: the trace has guarded that it is a generator function.
        let generator = unsafe { helpers::new_generator(function.bits, self.thread) };
        self.write(self.frame, Field::register(source), generator);
        self.read(generator as usize, Field::GENERATOR_FRAME)
    }
}

impl Rebuilder for Restorer<'_> {
    type Value = Word;

    fn constant(&mut self, of: Type, bits: i64) -> Word {
        let bits = bits.cast_unsigned();
        Word { bits, of }
    }

    fn input(&mut self, of: Type, number: usize) -> Word {
        let bits = self.values[number].get();
        Word { bits, of }
    }

    fn boxed(&mut self, boxing: Op, words: &[Word]) -> Word {
        let high = words.get(1).map_or(0, |high| high.bits);
        self.hold(helpers::boxed(boxing, words[0].bits, high))
    }

    fn object(&mut self, allocation: Allocation) -> Word {
        let bits = helpers::new_object(allocation);
        match allocation.op().result() {
            Type::Obj => self.hold(bits),
            of => Word { bits, of },
        }
    }

    fn fill(&mut self, object: Word, field: Field, value: Word) {
        self.initialize(object.bits as usize, field, value);
    }

    fn push_frame(&mut self, call: Call, function: Word) {
        let frame = match call.callee {
            Callee::Function(_) => self.function_frame(function, call.register_count),
            Callee::Generator(source) => self.generator_frame(function, source),
        };
        let caller = std::mem::replace(&mut self.frame, frame);
        let caller_depth: u32 = self.read(caller, Field::FRAME_DEPTH);
        if !call.is_native() {
            self.write(caller, Field::FRAME_IP, call.position);
        }
        self.write(frame, Field::FRAME_PREVIOUS, caller);
        self.write(frame, Field::FRAME_DEPTH, caller_depth + 1);
        self.write(frame, Field::FRAME_RETURNS, call.returns());
        self.write(frame, Field::FRAME_STATE, State::Running);
        self.write(self.thread, Field::THREAD_FRAME, frame);
    }

    fn set_register(&mut self, reg: Reg, value: Word) {
        if reg != ALLOWANCE_REGISTER {
            self.initialize(self.frame, Field::register(reg), value);
        }
    }

    fn overwrite_register(&mut self, reg: Reg, value: Option<Word>) {
        self.hold(self.read(self.frame, Field::register(reg)));
        match value {
            Some(value) => self.set_register(reg, value),
            None => self.write(self.frame, Field::register(reg), Value::EMPTY),
        }
    }
}
