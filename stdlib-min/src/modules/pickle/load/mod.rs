//! Bytes to objects. The bytes may be anything at all: the machine never recurses, and takes memory only
//! for data that has arrived. What it is told to import and call is another matter.

mod atoms;
mod containers;
mod input;
mod memo;
mod objects;
mod stack;
mod unpickler;

pub use input::Input;
use minipy_vm::prelude::*;
pub use unpickler::Unpickler;

use super::cannot_unpickle;
use super::format::{HIGHEST_PROTOCOL, op};
use memo::Memo;
use stack::Stack;

pub struct Options {
    /// Protocols 0 to 2 may have Python 2's names for the library.
    fixes_imports: bool,
    /// How to decode Python 2's strings.
    encoding: String,
    errors: String,
    /// An iterator over the buffers that were kept out of the pickle.
    buffers: Option<Value>,
}

traverse!(Options, [buffers]);

impl Options {
    pub fn new(
        thread: &mut Thread,
        fix_imports: Option<bool>,
        encoding: Option<&str>,
        errors: Option<&str>,
        buffers: Option<&Value>,
    ) -> PyResult<Self> {
        Ok(Self {
            fixes_imports: fix_imports.unwrap_or(true),
            encoding: encoding.unwrap_or("ASCII").into(),
            errors: errors.unwrap_or("strict").into(),
            buffers: buffers
                .map(|buffers| protocol::iter(thread, buffers))
                .transpose()?,
        })
    }
}

/// The state of one call of `load`.
struct Machine<'a> {
    input: &'a mut Input,
    options: &'a Options,
    memo: &'a Memo,
    /// The object whose methods find classes and persistent objects.
    unpickler: Option<&'a Obj<Unpickler>>,
    stack: Stack,
    protocol: u8,
}

pub fn once(thread: &mut Thread, mut input: Input, options: &Options) -> PyResult {
    Machine::new(&mut input, options, &Memo::default(), None).run(thread)
}

impl<'a> Machine<'a> {
    fn new(
        input: &'a mut Input,
        options: &'a Options,
        memo: &'a Memo,
        unpickler: Option<&'a Obj<Unpickler>>,
    ) -> Self {
        Self {
            input,
            options,
            memo,
            unpickler,
            stack: Stack::default(),
            protocol: 0,
        }
    }

    fn run(mut self, thread: &mut Thread) -> PyResult {
        loop {
            match self.input.opcode(thread)? {
                op::STOP => break,
                opcode => self.step(thread, opcode)?,
            }
        }
        self.input.finish(thread)?;
        self.stack.pop()
    }

    /// Runs an opcode. Those that only push a value are left to [`Self::value`].
    #[inline(always)]
    fn step(&mut self, thread: &mut Thread, opcode: u8) -> PyResult<()> {
        match opcode {
            op::PROTO => self.set_protocol(thread),
            op::FRAME => {
                let size = self.size::<8>(thread, "FRAME length")?;
                self.input.enter_frame(thread, size)
            }
            op::MARK => self.stack.mark(),
            op::POP => self.stack.discard(),
            op::POP_MARK => self.stack.take_marked().map(drop),

            op::MEMOIZE => self.remember(thread, self.memo.0.get(thread).count()),
            op::BINPUT => self
                .size::<1>(thread, "BINPUT")
                .and_then(|number| self.remember(thread, number)),
            op::LONG_BINPUT => self
                .size::<4>(thread, "LONG_BINPUT")
                .and_then(|number| self.remember(thread, number)),
            op::PUT => match self.decimal_index(thread)?.try_into() {
                Ok(number) => self.remember(thread, number),
                Err(_) => raise!(ValueError, "negative PUT argument"),
            },

            op::APPEND => self.append(thread, self.stack.start_of(1)?),
            op::APPENDS => self
                .stack
                .take_mark()
                .and_then(|start| self.append(thread, start)),
            op::SETITEM => self.set_items(thread, self.stack.start_of(2)?),
            op::SETITEMS => self
                .stack
                .take_mark()
                .and_then(|start| self.set_items(thread, start)),
            op::ADDITEMS => self.add_items(thread),
            op::BUILD => self.build(thread),
            _ => {
                let value = self.value(thread, opcode)?;
                self.stack.push(value)
            }
        }
    }

    /// Runs an opcode that makes a value, from its argument or from what it takes off the stack.
    #[inline(always)]
    fn value(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        Ok(match opcode {
            op::DUP => self.stack.top()?.clone(),
            op::BINGET => self
                .size::<1>(thread, "BINGET")
                .and_then(|number| self.recall(thread, number as i64))?,
            op::LONG_BINGET => self
                .size::<4>(thread, "LONG_BINGET")
                .and_then(|number| self.recall(thread, number as i64))?,
            op::GET => self
                .decimal_index(thread)
                .and_then(|number| self.recall(thread, number))?,

            op::NONE => Value::NONE,
            op::NEWTRUE => Value::TRUE,
            op::NEWFALSE => Value::FALSE,
            op::BININT1 => self.size::<1>(thread, "BININT1")?.into(),
            op::BININT2 => self.size::<2>(thread, "BININT2")?.into(),
            op::BININT => i32::from_le_bytes(self.input.array(thread)?).into(),
            op::INT | op::LONG => self.decimal(thread, opcode)?,
            op::LONG1 | op::LONG4 => self.long(thread, opcode)?,
            op::BINFLOAT => f64::from_be_bytes(self.input.array(thread)?).into(),
            op::FLOAT => self.text_float(thread)?,

            op::SHORT_BINUNICODE => self.text::<1>(thread)?,
            op::BINUNICODE => self.text::<4>(thread)?,
            op::BINUNICODE8 => self.text::<8>(thread)?,
            op::UNICODE => self.escaped_text(thread)?,
            op::STRING | op::BINSTRING | op::SHORT_BINSTRING => {
                self.python2_string(thread, opcode)?
            }
            op::SHORT_BINBYTES => self.bytes::<1>(thread)?,
            op::BINBYTES => self.bytes::<4>(thread)?,
            op::BINBYTES8 => self.bytes::<8>(thread)?,
            op::BYTEARRAY8 => self.byte_array(thread)?,
            op::NEXT_BUFFER => self.next_buffer(thread)?,
            op::READONLY_BUFFER => self.read_only_buffer(thread)?,

            op::EMPTY_TUPLE => Tuple::empty().into(),
            op::TUPLE1 => self.short_tuple(1)?,
            op::TUPLE2 => self.short_tuple(2)?,
            op::TUPLE3 => self.short_tuple(3)?,
            op::TUPLE => Tuple::new(self.stack.take_marked()?).into(),
            op::EMPTY_LIST => Vec::<Value>::new().into(),
            op::LIST => Vec::from_iter(self.stack.take_marked()?).into(),
            op::EMPTY_DICT => Dict::new().into(),
            op::DICT => self.dict(thread)?,
            op::EMPTY_SET => Ref::new(Set::empty()).into(),
            op::FROZENSET => self.frozen_set(thread)?,

            op::GLOBAL => self.global(thread)?,
            op::STACK_GLOBAL => self.stack_global(thread)?,
            op::EXT1 | op::EXT2 | op::EXT4 => self.extension(thread, opcode)?,
            op::PERSID | op::BINPERSID => self.persistent_object(thread, opcode)?,
            op::REDUCE => self.reduce(thread)?,
            op::NEWOBJ | op::NEWOBJ_EX => self.new_object(thread, opcode)?,
            op::INST | op::OBJ => self.python2_instance(thread, opcode)?,

            b' '..=b'~' if !b"'\\".contains(&opcode) => {
                cannot_unpickle!("invalid load key, '{}'.", opcode as char)
            }
            _ => cannot_unpickle!("invalid load key, '\\x{opcode:02x}'."),
        })
    }

    fn set_protocol(&mut self, thread: &mut Thread) -> PyResult<()> {
        let [protocol] = self.input.array(thread)?;
        if protocol > HIGHEST_PROTOCOL {
            raise!(ValueError, "unsupported pickle protocol: {protocol}");
        }
        self.protocol = protocol;
        if let Some(unpickler) = self.unpickler {
            unpickler.protocol.set(protocol);
        }
        Ok(())
    }

    /// Reads an unsigned number of `N` bytes.
    #[inline(always)]
    fn size<const N: usize>(&mut self, thread: &mut Thread, subject: &str) -> PyResult<usize> {
        let mut bytes = [0; size_of::<usize>()];
        bytes[..N].copy_from_slice(self.input.bytes(thread, N)?);
        let Ok(size) = isize::from_le_bytes(bytes).try_into() else {
            raise!(
                OverflowError,
                "{subject} exceeds system's maximum size of {} bytes",
                isize::MAX
            )
        };
        Ok(size)
    }

    #[inline(always)]
    fn remember(&mut self, thread: &mut Thread, number: usize) -> PyResult<()> {
        let object = self.stack.top()?.clone();
        self.memo.0.get_mut(thread).set(number, object)
    }

    #[inline(always)]
    fn recall(&self, thread: &Thread, number: i64) -> PyResult {
        match self.memo.0.get(thread).get(number as usize) {
            Some(object) => Ok(object.clone()),
            None => cannot_unpickle!("Memo value not found at index {number}"),
        }
    }
}
