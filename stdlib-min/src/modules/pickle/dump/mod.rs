//! Objects to bytes. They are those that CPython's `_pickle` writes, opcode for opcode.

mod atoms;
mod containers;
mod globals;
mod memo;
mod output;
mod pickler;
mod reduction;

use minipy_vm::prelude::*;
pub use pickler::Pickler;

use super::buffer::PickleBuffer;
use super::cannot_pickle;
use super::format::{HIGHEST_PROTOCOL, op};
use memo::Memo;
use output::Output;

/// About what CPython's stack holds.
const MAX_DEPTH: usize = 50_000;

#[derive(Clone)]
pub struct Options {
    protocol: u8,
    /// Protocols 0 to 2 get Python 2's names for the library.
    fixes_imports: bool,
    /// Decides which `PickleBuffer`s stay out of the pickle.
    buffer_callback: Option<Value>,
}

traverse!(Options, [buffer_callback]);

impl Options {
    pub fn new(
        protocol: Option<i64>,
        fix_imports: Option<bool>,
        buffer_callback: Option<&Value>,
    ) -> PyResult<Self> {
        let protocol = match protocol {
            None | Some(..0) => HIGHEST_PROTOCOL,
            Some(given) if given <= HIGHEST_PROTOCOL.into() => given as u8,
            Some(_) => raise!(ValueError, "pickle protocol must be <= {HIGHEST_PROTOCOL}"),
        };
        if buffer_callback.is_some() && protocol < 5 {
            raise!(ValueError, "buffer_callback needs protocol >= 5");
        }
        Ok(Self {
            protocol,
            fixes_imports: fix_imports.unwrap_or(true) && protocol < 3,
            buffer_callback: buffer_callback.cloned(),
        })
    }
}

/// What a `Pickler` may add.
#[derive(Default)]
struct Hooks {
    persistent_id: Option<Value>,
    reducer_override: Option<Value>,
    dispatch_table: Option<Value>,
    /// Nothing is memoized, so shared objects are written again.
    is_fast: bool,
}

/// The state of one call of `dump`.
struct Writer<'a> {
    protocol: u8,
    options: &'a Options,
    hooks: Hooks,
    memo: &'a Memo,
    output: Output,
    depth: usize,
    /// In fast mode, the bits of the containers that are being written.
    open_containers: hashbrown::HashSet<u64>,
}

pub fn to_bytes(thread: &mut Thread, object: &Value, options: &Options) -> PyResult<Vec<u8>> {
    Writer::new(options, &Memo::default(), None).dump(thread, object)
}

pub fn to_file(
    thread: &mut Thread,
    object: &Value,
    file: &Value,
    options: &Options,
) -> PyResult<()> {
    let write = write_method(thread, file)?;
    Writer::new(options, &Memo::default(), Some(write)).dump(thread, object)?;
    Ok(())
}

fn write_method(thread: &mut Thread, file: &Value) -> PyResult {
    match protocol::find_attr(thread, file, intern!("write"))? {
        Some(write) => Ok(write),
        None => raise!(TypeError, "file must have a 'write' attribute"),
    }
}

/// Says where in the data an error was met.
#[cold]
fn noted(thread: &mut Thread, error: PyErr, owner: &Value, part: impl std::fmt::Display) -> PyErr {
    let class = protocol::qualified_type_name(thread, owner);
    error.with_note(thread, text!("when serializing {class} {part}"))
}

impl<'a> Writer<'a> {
    fn new(options: &'a Options, memo: &'a Memo, write: Option<Value>) -> Self {
        Self {
            protocol: options.protocol,
            options,
            hooks: Hooks::default(),
            memo,
            output: Output::new(write),
            depth: 0,
            open_containers: Default::default(),
        }
    }

    fn dump(mut self, thread: &mut Thread, object: &Value) -> PyResult<Vec<u8>> {
        if self.protocol >= 2 {
            self.output.op_with(op::PROTO, [self.protocol]);
        }
        if self.protocol >= 4 {
            self.output.start_frame();
        }
        self.save(thread, object)?;
        self.output.op(op::STOP);
        self.output.finish(thread)
    }

    fn is_binary(&self) -> bool {
        self.protocol > 0
    }

    #[inline]
    fn save(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        self.output.between_objects(thread)?;
        if self.hooks.persistent_id.is_some() && self.save_persistent_id(thread, object)? {
            return Ok(());
        }
        self.save_itself(thread, object)
    }

    /// As `save`, for a part of `owner`.
    #[inline]
    fn save_part(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        owner: &Value,
        part: impl std::fmt::Display,
    ) -> PyResult<()> {
        self.save(thread, object)
            .map_err(|error| noted(thread, error, owner, part))
    }

    /// Tells whether the object has such an id.
    fn save_persistent_id(&mut self, thread: &mut Thread, object: &Value) -> PyResult<bool> {
        let hook = self.hooks.persistent_id.clone().unwrap_or_default();
        let id = protocol::call(thread, &hook, std::slice::from_ref(object))?;
        if id.is_none() {
            return Ok(false);
        }

        if self.is_binary() {
            self.save_itself(thread, &id)?;
            self.output.op(op::BINPERSID);
        } else {
            let text = protocol::str(thread, &id)?;
            if !text.is_ascii() {
                cannot_pickle!("persistent IDs in protocol 0 must be ASCII strings");
            }
            self.output.line(op::PERSID, text.as_bytes())?;
        }
        Ok(true)
    }

    fn save_itself(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if self.save_number_or_constant(thread, object)? || self.recall(thread, object)? {
            return Ok(());
        }
        if let Some(text) = object.exact::<Str>() {
            return self.save_str(thread, text);
        }

        if self.depth == MAX_DEPTH || thread.check_stack().is_err() {
            raise!(
                RecursionError,
                "maximum recursion depth exceeded while pickling an object"
            );
        }
        self.depth += 1;
        self.save_compound(thread, object)?;
        self.depth -= 1;
        Ok(())
    }

    fn save_compound(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if let Some(dict) = object.exact::<Dict>() {
            self.save_dict(thread, dict)
        } else if let Some(list) = object.exact::<List>() {
            self.save_list(thread, list)
        } else if let Some(tuple) = object.exact::<Tuple>() {
            self.save_tuple(thread, tuple)
        } else if let Some(bytes) = object.exact::<Bytes>() {
            self.save_bytes(thread, bytes)
        } else if let Some(set) = object.exact::<Set>() {
            self.save_set(thread, set)
        } else if let Some(set) = object.exact::<FrozenSet>() {
            self.save_frozen_set(thread, set)
        } else if object.class().is(ByteArray::class()) {
            self.save_byte_array(thread, object)
        } else if let Some(buffer) = object.downcast::<PickleBuffer>() {
            self.save_buffer(thread, buffer)
        } else {
            self.save_object(thread, object)
        }
    }

    /// Has the reader remember the object that it has just made.
    #[inline]
    fn memoize(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if self.hooks.is_fast {
            return Ok(());
        }
        let number = self.memo.0.get_mut(thread).add(object)?;
        if self.protocol >= 4 {
            self.output.op(op::MEMOIZE);
            return Ok(());
        }
        self.write_memo_op([op::PUT, op::BINPUT, op::LONG_BINPUT], number)
    }

    fn is_memoized(&self, thread: &Thread, object: &Value) -> bool {
        self.memo.0.get(thread).number_of(object).is_some()
    }

    /// Refers to the object if it has been written before, and tells whether it has.
    #[inline]
    fn recall(&mut self, thread: &Thread, object: &Value) -> PyResult<bool> {
        let Some(number) = self.memo.0.get(thread).number_of(object) else {
            return Ok(false);
        };
        self.write_memo_op([op::GET, op::BINGET, op::LONG_BINGET], number)?;
        Ok(true)
    }

    fn write_memo_op(&mut self, [text, short, long]: [u8; 3], number: usize) -> PyResult<()> {
        if !self.is_binary() {
            self.output
                .line(text, itoa::Buffer::new().format(number).as_bytes())?;
        } else if let Ok(number) = u8::try_from(number) {
            self.output.op_with(short, [number]);
        } else if let Ok(number) = u32::try_from(number) {
            self.output.op_with(long, number.to_le_bytes());
        } else {
            cannot_pickle!("memo id too large for LONG_BINPUT");
        }
        Ok(())
    }
}
