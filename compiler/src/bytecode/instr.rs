//! The instruction set.
//!
//! A frame is an array of registers: first the locals, then the temporaries. Each register owns
//! its value. The compiler keeps these rules, on which the interpreter and the optimizer rely:
//!
//! 1. A temporary is *live* from the instruction that writes it to the one that consumes it, by
//!    [`Operand::Take`], as part of a `base..` window, or by `Clear`. A dead one is never read.
//! 2. An instruction writes only to a temporary that is dead, or that it consumes itself. A local
//!    may be the `dst` of any instruction; results are written last, after all operands are read.
//! 3. All paths agree on which temporaries are live, and none is at a `Return`, besides its operand.
//! 4. A local is read only where it is surely bound, or directly after `CheckBound`.
//! 5. The only backward jump is `Loop`. The first instruction is `Resume`, as is each one that
//!    follows a `Yield`.
//!
//! An instruction that raises may leave its operands unconsumed; unwinding clears them.

use serde::{Deserialize, Serialize};

use super::{BinaryOp, CompareOp, Intrinsic, UnaryOp};

/// An index into a frame's registers.
pub type Reg = u16;

/// Where an instruction reads a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    /// A local, or a temporary that stays live.
    Read(Reg),
    /// A temporary that this instruction consumes.
    Take(Reg),
    /// An index into [`Body::constants`](super::Body::constants).
    Const(u32),
}

/// An [`Operand`] packed into four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Src(pub u32);

impl Src {
    pub const fn read(reg: Reg) -> Self {
        Self((reg as u32) << 2)
    }

    pub const fn take(reg: Reg) -> Self {
        Self((reg as u32) << 2 | 1)
    }

    pub const fn constant(index: u32) -> Self {
        Self(index << 2 | 2)
    }

    #[inline(always)]
    pub const fn operand(self) -> Operand {
        match self.0 & 3 {
            0 => Operand::Read((self.0 >> 2) as Reg),
            1 => Operand::Take((self.0 >> 2) as Reg),
            _ => Operand::Const(self.0 >> 2),
        }
    }
}

/// Where a closure cell is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CellRef {
    /// In a local, put there by `MakeCell`.
    Local(Reg),
    /// At this index of the running function's closure. Free variables have no register.
    Free(u16),
}

/// The `!s`, `!r` or `!a` of a replacement field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Conversion {
    None,
    Str,
    Repr,
    Ascii,
}

/// The methods that `with` looks up on the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Special {
    Enter,
    Exit,
    AsyncEnter,
    AsyncExit,
}

bitflags::bitflags! {
    /// Which values `MakeFunction` finds in its window, in this order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct FunctionParts: u8 {
        /// A tuple.
        const DEFAULTS = 1;
        /// A dict.
        const KW_DEFAULTS = 2;
        /// The `__annotate__` function.
        const ANNOTATE = 4;
        /// A tuple of cells.
        const CLOSURE = 8;
    }
}

/// One instruction. `name` indexes `Body::names`, `target` indexes `Body::instrs`, and `base`
/// starts a window of consecutive temporaries that the instruction consumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum Instr {
    /// A place where a frame starts or continues running. Tier 2 counts and enters here.
    Resume,
    Move { dst: Reg, src: Src },
    /// Releases a temporary, or unbinds a local, bound or not.
    Clear { reg: Reg },
    /// Raises `UnboundLocalError` unless the local is bound.
    CheckBound { reg: Reg },

    LoadGlobal { dst: Reg, name: u32 },
    StoreGlobal { name: u32, src: Src },
    DeleteGlobal { name: u32 },
    /// Looks in the frame's namespace (module, class or `exec`), then globals, then builtins.
    LoadName { dst: Reg, name: u32 },
    StoreName { name: u32, src: Src },
    DeleteName { name: u32 },

    /// Replaces a local's value, or its absence, by a new cell that holds it.
    MakeCell { reg: Reg },
    LoadCell { dst: Reg, cell: CellRef },
    StoreCell { cell: CellRef, src: Src },
    DeleteCell { cell: CellRef },
    /// Loads the cell itself.
    LoadClosure { dst: Reg, cell: CellRef },

    Unary { op: UnaryOp, dst: Reg, src: Src },
    Binary { op: BinaryOp, in_place: bool, dst: Reg, lhs: Src, rhs: Src },
    Compare { op: CompareOp, dst: Reg, lhs: Src, rhs: Src },

    Jump { target: u32 },
    /// The back edge of a loop. Signals are handled, and tier 2 counts and enters, here.
    Loop { target: u32 },
    /// Jumps if the truth of `src` equals `when`. A taken operand is consumed on both paths.
    JumpIf { when: bool, src: Src, target: u32 },
    JumpIfCompare { op: CompareOp, when: bool, lhs: Src, rhs: Src, target: u32 },

    LoadAttr { dst: Reg, object: Src, name: u32 },
    StoreAttr { object: Src, name: u32, src: Src },
    DeleteAttr { object: Src, name: u32 },
    /// Writes a callable to temporary `dst`, and its receiver or "no value" to `dst + 1`.
    LoadMethod { dst: Reg, object: Src, name: u32 },
    /// As `LoadMethod`, but looks only at the type.
    LoadSpecial { dst: Reg, object: Src, which: Special },
    /// `super().name`. The window holds the global `super`, the class and `self`. `explicit` says
    /// that the source passed those two. With `method`, writes two temporaries as `LoadMethod` does.
    LoadSuper { dst: Reg, base: Reg, name: u32, method: bool, explicit: bool },

    LoadItem { dst: Reg, object: Src, key: Src },
    StoreItem { object: Src, key: Src, src: Src },
    DeleteItem { object: Src, key: Src },

    /// The window holds the callable, with `method` the receiver that `LoadMethod` left, and then
    /// `argc` arguments. `keywords` is a constant tuple that names the last of them.
    Call { dst: Reg, base: Reg, argc: u16, method: bool, keywords: Option<u32> },
    /// The window holds the callable, an iterable of arguments and, with `keywords`, a fresh dict.
    CallStar { dst: Reg, base: Reg, keywords: bool },
    /// `code` indexes the constants.
    MakeFunction { dst: Reg, code: u32, base: Reg, parts: FunctionParts },
    Return { src: Src },

    BuildTuple { dst: Reg, base: Reg, count: u16 },
    BuildList { dst: Reg, base: Reg, count: u16 },
    BuildSet { dst: Reg, base: Reg, count: u16 },
    /// The window holds `count` pairs of key and value.
    BuildDict { dst: Reg, base: Reg, count: u16 },
    BuildSlice { dst: Reg, start: Src, stop: Src, step: Src },
    /// Joins a window of strings.
    BuildString { dst: Reg, base: Reg, count: u16 },
    Format { dst: Reg, src: Src, conversion: Conversion, spec: Option<Src> },
    ListAppend { list: Reg, src: Src },
    SetAdd { set: Reg, src: Src },
    DictInsert { dict: Reg, key: Src, src: Src },
    /// Unpacks into the `count` registers at `Body::unpack_targets[targets..]`, from left to right.
    /// The one at position `star` gets a list of the surplus.
    Unpack { src: Src, targets: u32, count: u16, star: Option<u16> },

    GetIter { dst: Reg, src: Src },
    /// Writes the next item to `dst`; or consumes temporary `iter`, leaves `dst` alone and jumps.
    ForIter { dst: Reg, iter: Reg, target: u32 },
    /// Suspends the frame. The value sent back goes to `dst`, or is dropped. Calling a generator or
    /// coroutine function runs no instruction: it only binds the arguments.
    Yield { dst: Option<Reg>, src: Src },
    /// The iterator that `yield from src` delegates to.
    GetYieldFromIter { dst: Reg, src: Src },
    /// The iterator that `await src` delegates to. `origin` words the error in an `async with`.
    GetAwaitable { dst: Reg, src: Src, origin: Option<Special> },
    /// Passes values between this frame's resumer and temporary `iter` until that finishes, then
    /// consumes it and writes its result.
    YieldFrom { dst: Reg, iter: Reg },

    /// `raise`, `raise exception` or `raise exception from cause`: a window of `count` values.
    Raise { base: Reg, count: u8 },
    /// Continues unwinding with a caught exception, adding no traceback entry and no context.
    Reraise { src: Src },
    /// Makes `exception` the one being handled, and saves the frame's previous one in `saved`.
    EnterExcept { saved: Reg, exception: Reg },
    /// Consumes `saved` and undoes `EnterExcept`. Every way out of a handler passes one.
    LeaveExcept { saved: Reg },
    JumpUnlessMatches { exception: Reg, class: Src, target: u32 },

    /// An operation too rare to deserve an instruction, on a window of `count` values.
    Intrinsic { op: Intrinsic, dst: Option<Reg>, base: Reg, count: u16 },
}

const _: () = assert!(size_of::<Instr>() <= 20);
