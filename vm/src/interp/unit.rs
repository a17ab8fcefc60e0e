//! Code linked to its globals: Python's code object, and the home of the inline caches.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use minipy_compiler::bytecode::{Code, CodeFlags, Constant, Reg};

use super::{Frame, Quick};
use crate::prelude::*;

/// All that the quickest kind of call needs to know of the code.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    pub ip: *const Quick,
    /// The plain arity. No call has this many arguments if there is none, or until the code has run.
    pub arity: u32,
    pub frame_size: u32,
}

pub struct Unit {
    pub code: Rc<Code>,
    pub filename: Ref<Str>,
    pub globals: Ref<Dict>,
    pub builtins: Ref<Dict>,
    /// It stands for native code, so tracebacks and `sys._getframe` pass over its frames.
    pub is_hidden: bool,
    /// The argument count that can be moved straight into a frame on the stack, if any can.
    pub(super) plain_arity: Option<u16>,
    /// The same for a generator's frame.
    pub generator_arity: Option<u16>,
    register_count: Reg,
    pub(super) entrance: Cell<Entrance>,
    /// A dict of this code's copies of the loops that call it, once it has one.
    pub(super) callback_loops: Slot,
    /// These are made when the code first runs.
    constants: OnceCell<Vec<Value>>,
    names: OnceCell<Vec<Name>>,
    instructions: OnceCell<Box<[Quick]>>,
}

class!(Unit = CODE, "code", [filename, globals, builtins, constants, callback_loops], natives: &[Unit::NATIVES], weakly_referable: true);

impl Unit {
    pub const SUSPENDS: CodeFlags = CodeFlags::GENERATOR
        .union(CodeFlags::COROUTINE)
        .union(CodeFlags::ASYNC_GENERATOR);

    /// How the file names of hidden code start.
    pub const HIDDEN: &str = "<built-in ";

    pub fn new(
        thread: &Thread,
        code: Rc<Code>,
        filename: Ref<Str>,
        globals: Ref<Dict>,
    ) -> Ref<Self> {
        let given = globals.get_str(thread, intern!("__builtins__"));
        let builtins = given.and_then(|given| {
            given
                .to_ref()
                .or_else(|| Some(given.downcast::<Module>()?.0.clone()))
        });
        Self::with_builtins(
            code,
            filename,
            globals,
            builtins.unwrap_or_else(|| crate::builtins::namespace().to_ref()),
        )
    }

    /// Whether its variables are in registers, and not in a namespace.
    pub fn is_function(&self) -> bool {
        self.code.flags.contains(CodeFlags::OPTIMIZED)
    }

    /// What messages call the object that a call gives, if the code suspends.
    pub fn kind(&self) -> &'static str {
        match self.code.flags & Self::SUSPENDS {
            CodeFlags::COROUTINE => "coroutine",
            CodeFlags::ASYNC_GENERATOR => "async generator",
            _ => "generator",
        }
    }

    pub fn line(&self, index: usize) -> i64 {
        let body = self.code.body();
        body.position(index.min(body.instrs.len() - 1)).line.into()
    }

    fn with_builtins(
        code: Rc<Code>,
        filename: Ref<Str>,
        globals: Ref<Dict>,
        builtins: Ref<Dict>,
    ) -> Ref<Self> {
        let is_hidden = filename.starts_with(Self::HIDDEN);
        let arity = |suspends| {
            Some(code.arg_count).filter(|&count| {
                count == code.parameter_count() && code.flags.intersects(Self::SUSPENDS) == suspends
            })
        };
        let (plain_arity, generator_arity, register_count) =
            (arity(false), arity(true), code.register_count);
        let (constants, names, instructions) = Default::default();
        Ref::new(Self {
            code,
            filename,
            globals,
            builtins,
            is_hidden,
            plain_arity,
            generator_arity,
            register_count,
            entrance: Cell::new(Entrance {
                ip: std::ptr::null(),
                arity: u32::MAX,
                frame_size: 0,
            }),
            callback_loops: Slot::default(),
            constants,
            names,
            instructions,
        })
    }

    #[inline(always)]
    pub fn register_count(&self) -> Reg {
        self.register_count
    }

    /// Whether a call with its parameters in order runs it on the frame stack.
    pub fn is_plain(&self) -> bool {
        self.plain_arity.is_some()
    }

    /// Empty until the code has been prepared to run.
    #[inline(always)]
    pub fn instructions(&self) -> &[Quick] {
        self.instructions
            .get()
            .map_or(&[], |instructions| instructions)
    }

    #[inline(always)]
    pub fn first_instruction(&self, thread: &Thread) -> *const Quick {
        self.instructions
            .get_or_init(|| self.prepare(thread))
            .as_ptr()
    }

    #[cold]
    fn prepare(&self, thread: &Thread) -> Box<[Quick]> {
        let instructions = Quick::translate(thread, self);
        self.entrance.set(Entrance {
            ip: instructions.as_ptr(),
            arity: self.plain_arity.map_or(u32::MAX, u32::from),
            frame_size: Frame::register_offset(self.register_count) as u32,
        });
        instructions
    }

    #[inline(always)]
    pub fn constant(&self, index: u32) -> &Value {
        &self.constants.get_or_init(|| {
            self.code
                .body()
                .constants
                .iter()
                .map(|constant| self.realize(constant))
                .collect()
        })[index as usize]
    }

    #[inline(always)]
    pub fn name(&self, index: u32) -> Name {
        self.names.get_or_init(|| {
            self.code
                .body()
                .names
                .iter()
                .map(|name| Str::intern(name))
                .collect()
        })[index as usize]
    }

    pub fn realize(&self, constant: &Constant) -> Value {
        match constant {
            Constant::None => Value::NONE,
            Constant::Ellipsis => Value::ELLIPSIS,
            Constant::Bool(value) => (*value).into(),
            Constant::Int(int) => int.clone().into(),
            Constant::Float(float) => (*float).into(),
            Constant::Str(text) if text.len() <= 40 => Str::intern(text).into(),
            Constant::Str(text) => (**text).into(),
            Constant::Tuple(items) => {
                Tuple::new(items.iter().map(|item| self.realize(item))).into()
            }
            Constant::FrozenSet(items) => Ref::new(FrozenSet(Set::of_constants(
                items.iter().map(|item| self.realize(item)),
            )))
            .into(),
            Constant::Slice(parts) => {
                let [start, stop, step] = parts.each_ref().map(|part| self.realize(part));
                Ref::new(Slice { start, stop, step }).into()
            }
            Constant::Code(code) => Self::with_builtins(
                code.clone(),
                self.filename.clone(),
                self.globals.clone(),
                self.builtins.clone(),
            )
            .into(),
            Constant::Complex(real, imaginary) => Complex(*real, *imaginary).into(),
            Constant::Bytes(bytes) => bytes.to_vec().into(),
            Constant::CodePoints(points) => points
                .iter()
                .filter_map(|&point| CodePoint::new(point))
                .collect::<TextBuf>()
                .into(),
        }
    }
}
