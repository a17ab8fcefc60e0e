//! Python's code object, and the home of its inline caches and its traces.
//!
//! Nearly all code runs with one dict of globals, whose entries its caches and traces then point at. Code
//! that is given a second one *roams*: it looks names up, so that all namespaces share its traces.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use minipy_compiler::bytecode::{Code, CodeFlags, Constant, Outline, Place, Reg};

use super::{Frame, Quick};
use crate::heap::{Anchor, Global, Link};
use crate::prelude::*;
use crate::runtime::assumption::{Assumption, Change, Dependent};

/// All that the quickest kind of call needs to know of the code.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    pub ip: *const Quick,
    /// The plain arity. No call has this many arguments if there is none, or until the code has run.
    pub arity: u32,
    pub frame_size: u32,
}

impl Entrance {
    const CLOSED: Self = Self {
        ip: std::ptr::null(),
        arity: u32::MAX,
        frame_size: 0,
    };
}

/// The addresses of the globals and the builtins that code runs with. They are only compared.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Home(u64, u64);

impl Home {
    const UNSETTLED: Self = Self(0, 0);
    const ROAMING: Self = Self(0, 1);
}

/// What calls need to know of the [`Code`]. Copying it here spares them a cache miss.
#[derive(Clone, Copy)]
pub(super) struct Essentials {
    pub flags: CodeFlags,
    pub positional: u16,
    pub positional_only: u16,
    pub keyword_only: u16,
    register_count: Reg,
}

impl Essentials {
    /// The parameters that a keyword can give.
    pub fn nameable(self) -> Range<usize> {
        self.positional_only.into()..usize::from(self.positional) + usize::from(self.keyword_only)
    }
}

/// What every call reads comes first, so that it shares a cache line.
#[repr(C)]
pub struct Unit {
    pub(super) entrance: Cell<Entrance>,
    pub(super) essentials: Essentials,
    /// The argument count that can be moved straight into a frame on the stack, if any can.
    pub(super) plain_arity: Option<u16>,
    /// The argument count that can be moved straight into a generator's frame, if any can.
    pub generator_arity: Option<u16>,
    /// Zero until the code has been prepared to run.
    local_count: Cell<Reg>,
    /// It has run with a namespace besides its globals, as a class's body does.
    has_had_namespace: Cell<bool>,
    /// It stands for native code, so tracebacks and `sys._getframe` pass over its frames.
    pub is_hidden: bool,
    /// Unlike its address, no other code ever has this.
    pub(super) serial_number: u64,
    /// These are made when the code first runs.
    instructions: OnceCell<Box<[Quick]>>,
    parameter_names: OnceCell<Box<[OwnedName]>>,
    names: OnceCell<Box<[OwnedName]>>,
    constants: OnceCell<Box<[Value]>>,

    anchor: Anchor<Unit>,
    pub code: Rc<Code>,
    pub filename: Ref<Str>,
    home: Cell<Home>,
    /// It lives, keeps its home, and stays the code of its functions.
    pub unchanged: Assumption,
    /// What tier 2 keeps for as long as the code lives.
    pub notes: Slot,
    /// A dict of this code's copies of the loops that call it, once it has one.
    pub(super) callback_loops: Slot,
    /// The events that tools of `sys.monitoring` want from this code in particular.
    pub(super) local_events: Cell<u32>,
    outline: OnceCell<Box<Outline>>,
}

class!(Unit = CODE, "code", [filename, notes, constants, names, parameter_names, callback_loops], natives: &[Unit::NATIVES], weakly_referable: true);

impl Unit {
    pub const SUSPENDS: CodeFlags = CodeFlags::SUSPENDS;

    /// How the file names of hidden code start.
    pub const HIDDEN: &str = "<built-in ";

    pub fn new(code: Rc<Code>, filename: Ref<Str>) -> Ref<Self> {
        static MADE: Global<Cell<u64>> = Global::new(Cell::new(0));

        MADE.update(|count| count + 1);
        let is_all_positional = code.arg_count == code.parameter_count();
        let arity = is_all_positional.then_some(code.arg_count);
        let suspends = code.flags.intersects(Self::SUSPENDS);
        Ref::new(Self {
            serial_number: MADE.get(),
            anchor: Anchor::default(),
            home: Cell::new(Home::UNSETTLED),
            has_had_namespace: Cell::new(false),
            unchanged: Assumption::new(),
            notes: Slot::default(),
            parameter_names: OnceCell::new(),
            is_hidden: filename.starts_with(Self::HIDDEN),
            local_events: Cell::new(0),
            plain_arity: arity.filter(|_| !suspends),
            generator_arity: arity.filter(|_| suspends),
            essentials: Essentials {
                flags: code.flags,
                positional: code.arg_count,
                positional_only: code.positional_only_count,
                keyword_only: code.keyword_only_count,
                register_count: code.register_count,
            },
            local_count: Cell::new(0),
            entrance: Cell::new(Entrance::CLOSED),
            callback_loops: Slot::default(),
            constants: OnceCell::new(),
            names: OnceCell::new(),
            instructions: OnceCell::new(),
            outline: OnceCell::new(),
            code,
            filename,
        })
    }

    #[inline(always)]
    pub fn flags(&self) -> CodeFlags {
        self.essentials.flags
    }

    /// Whether its variables are in registers, and not in a namespace.
    pub fn is_function(&self) -> bool {
        self.essentials.flags.contains(CodeFlags::OPTIMIZED)
    }

    /// Whether calling it gives a generator of some kind.
    #[inline(always)]
    pub fn suspends(&self) -> bool {
        self.essentials.flags.intersects(Self::SUSPENDS)
    }

    /// Whether a call with its parameters in order runs it on the frame stack.
    pub fn is_plain(&self) -> bool {
        self.plain_arity.is_some()
    }

    pub fn has_run(&self) -> bool {
        self.instructions.get().is_some()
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

    /// What the offsets that Python sees refer to.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.code).into())
    }

    /// The `f_lasti` of a frame at this instruction.
    pub fn offset_of(&self, index: usize) -> usize {
        let last = self.code.body().instrs.len() - 1;
        self.outline()
            .offset_of(Place::Instruction(index.min(last)))
    }

    #[inline(always)]
    pub fn register_count(&self) -> Reg {
        self.essentials.register_count
    }

    /// The variables come before the temporaries. Ask only of code that has been prepared to run.
    #[inline(always)]
    pub(super) fn local_count(&self) -> Reg {
        self.local_count.get()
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
        let instructions = self.instructions.get_or_init(|| self.prepare(thread));
        instructions.as_ptr()
    }

    #[cold]
    fn prepare(&self, thread: &Thread) -> Box<[Quick]> {
        self.local_count.set(self.code.body().locals.len() as Reg);
        let instructions = Quick::translate(thread, self);
        self.entrance.set(Entrance {
            ip: instructions.as_ptr(),
            arity: self.plain_arity.map_or(u32::MAX, u32::from),
            frame_size: Frame::register_offset(self.register_count()) as u32,
        });
        instructions
    }

    #[inline(always)]
    pub fn constant(&self, index: u32) -> &Value {
        let constants = self.constants.get_or_init(|| {
            let constants = self.code.body().constants.iter();
            constants.map(|constant| self.realize(constant)).collect()
        });
        &constants[index as usize]
    }

    #[inline(always)]
    pub fn name(&self, index: u32) -> Name<'_> {
        let names = self.names.get_or_init(|| {
            let names = self.code.body().names.iter();
            names.map(Str::interned).collect()
        });
        &names[index as usize]
    }

    #[inline(always)]
    pub fn parameter_names(&self) -> &[OwnedName] {
        self.parameter_names.get_or_init(|| {
            let parameters = &self.code.body().locals[..self.code.parameter_count().into()];
            parameters
                .iter()
                .map(|parameter| Str::interned(&parameter.name))
                .collect()
        })
    }

    /// The parameter that a keyword gives. One that a call spells out is the very same string.
    #[inline]
    pub(super) fn parameter_for(&self, keyword: &Obj<Str>) -> Option<usize> {
        let nameable = self.essentials.nameable();
        let names = &self.parameter_names()[nameable.clone()];
        let identical = names.iter().position(|name| name.is(keyword));
        let position = identical.or_else(|| names.iter().position(|name| name.equals(keyword)))?;
        Some(nameable.start + position)
    }

    pub fn realize(&self, constant: &Constant) -> Value {
        match constant {
            Constant::Code(code) => Self::new(code.clone(), self.filename.clone()).into(),
            data => Self::realize_data(data),
        }
    }

    /// The value of a constant that is not code.
    pub fn realize_data(constant: &Constant) -> Value {
        /// A longer string is unlikely to be a name.
        const MAX_INTERNED: usize = 40;
        let realize = Self::realize_data;
        match constant {
            Constant::None => Value::NONE,
            Constant::Ellipsis => Value::ELLIPSIS,
            Constant::Bool(value) => (*value).into(),
            Constant::Int(int) => int.clone().into(),
            Constant::Float(float) => (*float).into(),
            Constant::Complex(real, imaginary) => Complex(*real, *imaginary).into(),
            Constant::Str(text) if text.len() <= MAX_INTERNED => Str::interned(text).into(),
            Constant::Str(text) => (**text).into(),
            Constant::CodePoints(points) => {
                let points = points.iter().filter_map(|&point| CodePoint::new(point));
                points.collect::<TextBuf>().into()
            }
            Constant::Bytes(bytes) => bytes.to_vec().into(),
            Constant::Tuple(items) => Tuple::new(items.iter().map(realize)).into(),
            Constant::FrozenSet(items) => {
                Ref::new(FrozenSet::of_constants(items.iter().map(realize))).into()
            }
            Constant::Slice(parts) => {
                let [start, stop, step] = parts.each_ref().map(realize);
                Ref::new(Slice { start, stop, step }).into()
            }
            Constant::Code(_) => unreachable!("code is never inside another constant"),
        }
    }
}

/// Where it runs.
impl Unit {
    /// A way to the code that does not keep it alive.
    pub fn link(this: &Obj<Self>) -> &Rc<Link<Self>> {
        this.anchor.link(this)
    }

    /// Call for each function that is given this code.
    #[inline]
    pub(crate) fn settle(&self, globals: &Obj<Dict>, builtins: &Value) {
        let home = Home(globals.address() as u64, builtins.bits());
        if self.home.get() == Home::UNSETTLED {
            self.home.set(home);
        } else if self.home.get() != home {
            self.roam();
        }
    }

    pub fn roam(&self) {
        if self.home.replace(Home::ROAMING) != Home::ROAMING {
            self.forget_globals();
            self.unchanged.revoke(Change::Namespace);
        }
    }

    pub fn is_roaming(&self) -> bool {
        self.home.get() == Home::ROAMING
    }

    pub(super) fn note_namespace(&self) {
        if !self.has_had_namespace.replace(true) {
            self.forget_globals();
            self.unchanged.revoke(Change::Namespace);
        }
    }

    pub fn has_had_namespace(&self) -> bool {
        self.has_had_namespace.get()
    }

    /// Whether every run looks for its names first in the same globals.
    pub fn has_fixed_globals(&self) -> bool {
        !self.is_roaming() && !self.has_had_namespace.get()
    }

    fn forget_globals(&self) {
        for quick in self.instructions() {
            quick.forget_global();
        }
    }

    pub(crate) fn is_compiled_against(&self) -> bool {
        self.unchanged.is_relied_on()
    }
}

/// Its instructions rely on where its globals are.
impl Dependent for Link<Unit> {
    fn revoke(&self, change: Change) {
        match (self.get(), change) {
            (Some(unit), Change::Death) => unit.roam(),
            (Some(unit), _) => unit.forget_globals(),
            (None, _) => {}
        }
    }
}
