//! A compiled function, class body or module.

use std::rc::Rc;

use dashu_int::IBig;
use serde::{Deserialize, Serialize};

use super::encoding::{shared_text, shared_texts};
use super::{Access, Edge, Instr, Lazy, Lines, Reg};

bitflags::bitflags! {
    /// `co_flags`, with CPython's values.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct CodeFlags: u32 {
        const OPTIMIZED = 0x1;
        const NEW_LOCALS = 0x2;
        const VAR_ARGS = 0x4;
        const VAR_KEYWORDS = 0x8;
        const NESTED = 0x10;
        const GENERATOR = 0x20;
        const COROUTINE = 0x80;
        const ITERABLE_COROUTINE = 0x100;
        const ASYNC_GENERATOR = 0x200;
        const FUTURE_BARRY_AS_BDFL = 0x40_0000;
        const FUTURE_ANNOTATIONS = 0x100_0000;
        /// [`Code::doc`] is present.
        const HAS_DOCSTRING = 0x400_0000;
        const METHOD = 0x800_0000;
    }
}

impl CodeFlags {
    /// Calling code that has one of these gives a generator of some kind.
    pub const SUSPENDS: Self = Self::GENERATOR
        .union(Self::COROUTINE)
        .union(Self::ASYNC_GENERATOR);
}

/// What making a function needs. The rest is in the [`Body`], which stored code loads on first use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Code {
    #[serde(deserialize_with = "shared_text")]
    pub name: Rc<str>,
    #[serde(deserialize_with = "shared_text")]
    pub qualname: Rc<str>,
    pub first_line: u32,
    pub flags: CodeFlags,
    /// Positional parameters, the positional-only ones included.
    pub arg_count: u16,
    pub positional_only_count: u16,
    pub keyword_only_count: u16,
    /// The body's, repeated so that making a function does not load that.
    pub register_count: u16,
    /// How many levels of code are nested in its constants.
    pub height: u16,
    /// A function's docstring.
    pub doc: Option<Lazy<Constant>>,
    /// For a class body, the mangled names that its methods store on `self`, in the order of their
    /// first stores, with those of `__init__` first.
    pub self_attributes: Rc<[Rc<str>]>,
    pub body: Rc<Lazy<Body>>,
}

impl Code {
    pub fn body(&self) -> &Body {
        self.body.get()
    }

    /// How many of the first registers a call fills.
    pub fn parameter_count(&self) -> u16 {
        let collectors = self.flags & (CodeFlags::VAR_ARGS | CodeFlags::VAR_KEYWORDS);
        self.arg_count + self.keyword_only_count + collectors.bits().count_ones() as u16
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Body {
    pub instrs: Vec<Instr>,
    pub constants: Vec<Constant>,
    #[serde(deserialize_with = "shared_texts")]
    pub names: Vec<Rc<str>>,
    /// The first registers: positional, keyword-only, `*` and `**` parameters, then other locals.
    pub locals: Vec<Local>,
    pub free_names: Vec<Rc<str>>,
    /// Locals and temporaries together.
    pub register_count: u16,
    pub unpack_targets: Vec<Reg>,
    /// Sorted and disjoint.
    pub handlers: Vec<Handler>,
    pub positions: Lazy<Vec<Position>>,
    pub lines: Lazy<Lines>,
    /// In the order of their uses.
    pub late_reads: Lazy<Vec<LateRead>>,
}

impl Body {
    pub fn is_temporary(&self, reg: Reg) -> bool {
        usize::from(reg) >= self.locals.len()
    }

    /// The [`Code::height`] of code with this body.
    pub(crate) fn height(&self) -> u16 {
        let heights = self.constants.iter().map(|constant| match constant {
            Constant::Code(nested) => nested.height + 1,
            _ => 0,
        });
        heights.max().unwrap_or(0)
    }

    /// Visits the instruction's accesses in the order they happen, on the way along `edge`.
    pub fn accesses(&self, instr: Instr, edge: Edge, visit: impl FnMut(Access)) {
        instr.accesses(&self.unpack_targets, edge, visit);
    }

    /// The source range of the instruction at `index`.
    pub fn position(&self, index: usize) -> Position {
        self.positions.get()[index]
    }

    pub fn handler(&self, index: u32) -> Option<&Handler> {
        let candidate = self
            .handlers
            .partition_point(|handler| handler.end <= index);
        self.handlers
            .get(candidate)
            .filter(|handler| handler.start <= index)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    #[serde(deserialize_with = "shared_text")]
    pub name: Rc<str>,
    /// The register holds a cell once `MakeCell` has run.
    pub is_cell: bool,
    /// The variable of an inlined comprehension, bound only while that runs.
    pub is_hidden: bool,
}

/// Where an exception raised by instructions `start..end` goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// Unwinding clears this temporary and all above it, then writes the exception here.
    pub exception: Reg,
}

/// A local that an instruction reads from its register, although the source evaluates it earlier.
///
/// In `t + f()`, `t` is not copied, since no code in between can assign to it. Only a write through
/// `f_locals` can, and that looks here for the instructions that must still see the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LateRead {
    pub local: Reg,
    /// The first instruction that runs after the source has evaluated it.
    pub since: u32,
    pub used_by: u32,
}

/// Lines count from 1, and columns are UTF-8 offsets from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub end_line: u32,
    pub column: u32,
    pub end_column: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(IBig),
    Float(f64),
    Complex(f64, f64),
    Str(#[serde(deserialize_with = "shared_text")] Rc<str>),
    /// A string with lone surrogates, as code points.
    CodePoints(Rc<[u32]>),
    Bytes(Rc<[u8]>),
    Tuple(Rc<[Constant]>),
    FrozenSet(Rc<[Constant]>),
    Slice(Rc<[Constant; 3]>),
    Code(Rc<Code>),
}

impl Constant {
    /// A string, given as code points that may be lone surrogates.
    pub fn from_code_points(points: &[u32]) -> Self {
        let text: Option<String> = points.iter().map(|&point| char::from_u32(point)).collect();
        match text {
            Some(text) => Self::Str(text.into()),
            None => Self::CodePoints(points.into()),
        }
    }

    /// The code points, if this is a string.
    pub fn code_points(&self) -> Option<Vec<u32>> {
        match self {
            Self::Str(text) => Some(text.chars().map(u32::from).collect()),
            Self::CodePoints(points) => Some(points.to_vec()),
            _ => None,
        }
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::Str(_) | Self::CodePoints(_))
    }

    /// The name of its Python class.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Ellipsis => "ellipsis",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Complex(..) => "complex",
            Self::Str(_) | Self::CodePoints(_) => "str",
            Self::Bytes(_) => "bytes",
            Self::Tuple(_) => "tuple",
            Self::FrozenSet(_) => "frozenset",
            Self::Slice(_) => "slice",
            Self::Code(_) => "code",
        }
    }
}
