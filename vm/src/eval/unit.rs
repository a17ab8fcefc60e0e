//! Code linked to its globals: Python's code object, and the home of the inline caches.

use std::cell::OnceCell;
use std::rc::Rc;

use minipy_compiler::bytecode::{Code, CodeFlags, Constant, Instr, Intrinsic, Reg};

use super::Quick;
use crate::prelude::*;

pub struct Unit {
    pub code: Rc<Code>,
    pub filename: Ref<Str>,
    pub globals: Ref<Dict>,
    /// The argument count that can be moved straight into a frame on the stack, if any can.
    pub(super) plain_arity: Option<u16>,
    /// The same for a generator's frame.
    pub generator_arity: Option<u16>,
    register_count: Reg,
    /// These are made when the code first runs.
    constants: OnceCell<Vec<Value>>,
    names: OnceCell<Vec<Name>>,
    instructions: OnceCell<Box<[Quick]>>,
}

class!(Unit = CODE, "code", [filename, globals, constants], natives: &[Unit::NATIVES]);

impl Unit {
    pub const SUSPENDS: CodeFlags = CodeFlags::GENERATOR.union(CodeFlags::COROUTINE).union(CodeFlags::ASYNC_GENERATOR);

    pub fn new(code: Rc<Code>, filename: Ref<Str>, globals: Ref<Dict>) -> Ref<Self> {
        let arity = |suspends| {
            Some(code.arg_count)
                .filter(|&count| count == code.parameter_count() && code.flags.intersects(Self::SUSPENDS) == suspends)
        };
        let (plain_arity, generator_arity, register_count) = (arity(false), arity(true), code.register_count);
        let (constants, names, instructions) = Default::default();
        Ref::new(Self {
            code,
            filename,
            globals,
            plain_arity,
            generator_arity,
            register_count,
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
        self.instructions.get().map_or(&[], |instructions| instructions)
    }

    #[inline(always)]
    pub fn first_instruction(&self, thread: &Thread) -> *const Quick {
        self.instructions.get_or_init(|| Quick::translate(thread, self)).as_ptr()
    }

    #[inline(always)]
    pub fn constant(&self, index: u32) -> &Value {
        &self
            .constants
            .get_or_init(|| self.code.body().constants.iter().map(|constant| self.realize(constant)).collect())
            [index as usize]
    }

    #[inline(always)]
    pub fn name(&self, index: u32) -> Name {
        self.names.get_or_init(|| self.code.body().names.iter().map(|name| Str::intern(name)).collect())[index as usize]
    }

    fn realize(&self, constant: &Constant) -> Value {
        match constant {
            Constant::None => Value::NONE,
            Constant::Ellipsis => Value::ELLIPSIS,
            Constant::Bool(value) => (*value).into(),
            Constant::Int(int) => int.clone().into(),
            Constant::Float(float) => (*float).into(),
            Constant::Str(text) if text.len() <= 40 => Str::intern(text).into(),
            Constant::Str(text) => (**text).into(),
            Constant::Tuple(items) => Tuple::new(items.iter().map(|item| self.realize(item))).into(),
            Constant::FrozenSet(items) => {
                Ref::new(FrozenSet(Set::of_constants(items.iter().map(|item| self.realize(item))))).into()
            }
            Constant::Slice(parts) => {
                let [start, stop, step] = parts.each_ref().map(|part| self.realize(part));
                Ref::new(Slice { start, stop, step }).into()
            }
            Constant::Code(code) => Self::new(code.clone(), self.filename.clone(), self.globals.clone()).into(),
            Constant::Complex(real, imaginary) => Complex(*real, *imaginary).into(),
            Constant::Bytes(bytes) => bytes.to_vec().into(),
            Constant::CodePoints(_) => unreachable!("`find_unsupported` refuses these"),
        }
    }

    /// The first thing in `code` that the compiler knows and the runtime lacks, with its line.
    pub(crate) fn find_unsupported(code: &Code) -> Option<(&'static str, u32)> {
        fn in_constant(constant: &Constant, line: u32) -> Option<(&'static str, u32)> {
            match constant {
                Constant::CodePoints(_) => Some(("lone surrogates in strings", line)),
                Constant::Tuple(items) | Constant::FrozenSet(items) => {
                    items.iter().find_map(|item| in_constant(item, line))
                }
                Constant::Slice(parts) => parts.iter().find_map(|part| in_constant(part, line)),
                Constant::Code(code) => Unit::find_unsupported(code),
                _ => None,
            }
        }
        let body = code.body();
        let in_instr = |(index, instr): (usize, &Instr)| {
            let Instr::Intrinsic { op, .. } = instr else { return None };
            let feature = match op {
                Intrinsic::SplitGroup => "except* clauses",
                Intrinsic::Template => "t-strings",
                _ => return None,
            };
            Some((feature, body.position(index).line))
        };
        body.instrs
            .iter()
            .enumerate()
            .find_map(in_instr)
            .or_else(|| body.constants.iter().find_map(|constant| in_constant(constant, code.first_line)))
    }
}

#[natives]
impl Unit {
    #[getter]
    fn co_name(&self) -> Value {
        (*self.code.name).into()
    }
    #[getter]
    fn co_qualname(&self) -> Value {
        (*self.code.qualname).into()
    }
    #[getter]
    fn co_filename(&self) -> Ref<Str> {
        self.filename.clone()
    }
    #[getter]
    fn co_firstlineno(&self) -> i64 {
        self.code.first_line.into()
    }
    #[getter]
    fn co_flags(&self) -> i64 {
        self.code.flags.bits().into()
    }
    #[getter]
    fn co_varnames(&self) -> Ref<Tuple> {
        Tuple::new(self.code.body().locals.iter().map(|local| (*local.name).into()))
    }
    #[getter]
    fn co_argcount(&self) -> i64 {
        self.code.arg_count.into()
    }
}
