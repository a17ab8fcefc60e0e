//! The instruction set.
//!
//! A frame is an array of registers: first the locals, then the temporaries. Each register owns
//! its value. The interpreter and the optimizer rely on these rules, which the compiler keeps and
//! [`verify`](super::verify()) proves of any other code:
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

use super::parts::Part::{self, *};
use super::parts::{Access, Edge, instructions};
use super::{
    BinaryOp, CellRef, CompareOp, Conversion, FunctionParts, Intrinsic, Reg, Special, Src, UnaryOp,
};

instructions! {
    /// A place where a frame starts or continues running. Tier 2 counts and enters here.
    Resume => [];
    Move { dst: Reg, src: Src } => [Value(src)] -> dst;
    /// Releases a temporary, or unbinds a local, bound or not.
    Clear { reg: Reg } => [Empties(reg)];
    /// Raises `UnboundLocalError` unless the local is bound.
    CheckBound { reg: Reg } => [Reads(reg)];

    LoadGlobal { dst: Reg, name: u32 } => [Name(name)] -> dst;
    StoreGlobal { name: u32, src: Src } => [Name(name), Text(" = "), Value(src)];
    DeleteGlobal { name: u32 } => [Name(name)];
    /// Looks in the frame's namespace (module, class or `exec`), then globals, then builtins.
    LoadName { dst: Reg, name: u32 } => [Name(name)] -> dst;
    StoreName { name: u32, src: Src } => [Name(name), Text(" = "), Value(src)];
    DeleteName { name: u32 } => [Name(name)];

    /// Replaces a local's value, or its absence, by a new cell that holds it.
    MakeCell { reg: Reg } => [Reads(reg)] -> reg;
    LoadCell { dst: Reg, cell: CellRef } => [Cell(cell)] -> dst;
    StoreCell { cell: CellRef, src: Src } => [Cell(cell), Text(" = "), Value(src)];
    DeleteCell { cell: CellRef } => [Cell(cell)];
    /// Loads the cell itself.
    LoadClosure { dst: Reg, cell: CellRef } => [Cell(cell)] -> dst;

    Unary { op: UnaryOp, dst: Reg, src: Src } => [Detail(&op), Text(" "), Value(src)] -> dst;
    Binary { op: BinaryOp, in_place: bool, dst: Reg, lhs: Src, rhs: Src }
        => [Value(lhs), Text(" "), Text(op.symbol()), Flag(in_place, "="), Text(" "), Value(rhs)] -> dst;
    Compare { op: CompareOp, dst: Reg, lhs: Src, rhs: Src }
        => [Value(lhs), Text(" "), Text(op.symbol()), Text(" "), Value(rhs)] -> dst;

    Jump { target: u32 } => [Stops] goto target;
    /// The back edge of a loop. Signals are handled, and tier 2 counts and enters, here.
    Loop { target: u32 } => [Stops] goto target;
    /// Jumps if the truth of `src` equals `when`. A taken operand is consumed on both paths.
    JumpIf { when: bool, src: Src, target: u32 } => [Flag(!when, "not "), Value(src)] goto target;
    JumpIfCompare { op: CompareOp, when: bool, lhs: Src, rhs: Src, target: u32 }
        => [Flag(!when, "not "), Value(lhs), Text(" "), Text(op.symbol()), Text(" "), Value(rhs)] goto target;

    LoadAttr { dst: Reg, object: Src, name: u32 } => [Value(object), Text("."), Name(name)] -> dst;
    StoreAttr { object: Src, name: u32, src: Src }
        => [Value(object), Text("."), Name(name), Text(" = "), Value(src)];
    DeleteAttr { object: Src, name: u32 } => [Value(object), Text("."), Name(name)];
    /// Writes a callable to temporary `dst`, and its receiver or "no value" to `dst + 1`.
    LoadMethod { dst: Reg, object: Src, name: u32 }
        => [Value(object), Text("."), Name(name), Writes(Some(dst + 1))] -> dst;
    /// Writes two temporaries as `LoadMethod` does, but looks only at the type.
    LoadSpecial { dst: Reg, object: Src, which: Special }
        => [Value(object), Text("."), Detail(&which), Writes(Some(dst + 1))] -> dst;
    /// `super().name`. The window holds the global `super`, the class and `self`. `explicit` says
    /// that the source passed those two. With `method`, writes two temporaries as `LoadMethod` does.
    LoadSuper { dst: Reg, base: Reg, name: u32, method: bool, explicit: bool }
        => [Text("("), Window(base, 3), Text(")."), Name(name), Writes(method.then_some(dst + 1))] -> dst;

    LoadItem { dst: Reg, object: Src, key: Src } => [Value(object), Text("["), Value(key), Text("]")] -> dst;
    StoreItem { object: Src, key: Src, src: Src }
        => [Value(object), Text("["), Value(key), Text("] = "), Value(src)];
    DeleteItem { object: Src, key: Src } => [Value(object), Text("["), Value(key), Text("]")];

    /// The window holds the callable, with `method` the receiver that `LoadMethod` left, and then
    /// `argc` arguments. `keywords` is a constant tuple that names the last of them.
    Call { dst: Reg, base: Reg, argc: u16, method: bool, keywords: Option<u32> }
        => [Window(base, 1 + u16::from(method) + argc), Optional(keywords.map(Src::constant))] -> dst;
    /// The window holds the callable, an iterable of arguments and, with `keywords`, a fresh dict.
    CallStar { dst: Reg, base: Reg, keywords: bool } => [Window(base, 2 + u16::from(keywords))] -> dst;
    /// `code` indexes the constants.
    MakeFunction { dst: Reg, code: u32, base: Reg, parts: FunctionParts }
        => [Value(Src::constant(code)), Text(" "), Window(base, parts.bits().count_ones() as u16)] -> dst;
    Return { src: Src } => [Value(src), Stops];

    BuildTuple { dst: Reg, base: Reg, count: u16 } => [Window(base, count)] -> dst;
    BuildList { dst: Reg, base: Reg, count: u16 } => [Window(base, count)] -> dst;
    BuildSet { dst: Reg, base: Reg, count: u16 } => [Window(base, count)] -> dst;
    /// The window holds `count` pairs of key and value.
    BuildDict { dst: Reg, base: Reg, count: u16 } => [Window(base, 2 * count)] -> dst;
    BuildSlice { dst: Reg, start: Src, stop: Src, step: Src }
        => [Value(start), Text(":"), Value(stop), Text(":"), Value(step)] -> dst;
    /// Joins a window of strings.
    BuildString { dst: Reg, base: Reg, count: u16 } => [Window(base, count)] -> dst;
    Format { dst: Reg, src: Src, conversion: Conversion, spec: Option<Src> }
        => [Value(src), Text(conversion.symbol()), Optional(spec)] -> dst;
    ListAppend { list: Reg, src: Src } => [Reads(list), Text(", "), Value(src)];
    SetAdd { set: Reg, src: Src } => [Reads(set), Text(", "), Value(src)];
    DictInsert { dict: Reg, key: Src, src: Src } => [Reads(dict), Text("["), Value(key), Text("] = "), Value(src)];
    /// Unpacks into the `count` registers at `Body::unpack_targets[targets..]`, from left to right.
    /// The one at position `star` gets a list of the surplus.
    Unpack { src: Src, targets: u32, count: u16, star: Option<u16> } => [Value(src), WritesListed(targets, count)];

    GetIter { dst: Reg, src: Src } => [Value(src)] -> dst;
    /// Writes the next item to `dst`; or consumes temporary `iter`, leaves `dst` alone and jumps.
    ForIter { dst: Reg, iter: Reg, target: u32 } => [Reads(iter), TakesOnJump(iter)] -> dst goto target;
    /// Suspends the frame. The value sent back goes to `dst`, or is dropped. Calling a generator or
    /// coroutine function runs no instruction: it only binds the arguments.
    Yield { dst: Option<Reg>, src: Src } => [Value(src)] -> dst;
    /// The iterator that `yield from src` delegates to.
    GetYieldFromIter { dst: Reg, src: Src } => [Value(src)] -> dst;
    /// The iterator that `await src` delegates to. `origin` words the error in an `async with`.
    GetAwaitable { dst: Reg, src: Src, origin: Option<Special> } => [Value(src)] -> dst;
    /// Passes values between this frame's resumer and temporary `iter` until that finishes, then
    /// consumes it and writes its result.
    YieldFrom { dst: Reg, iter: Reg } => [Takes(iter)] -> dst;

    /// `raise`, `raise exception` or `raise exception from cause`: a window of `count` values.
    Raise { base: Reg, count: u8 } => [Window(base, count.into()), Stops];
    /// Continues unwinding with a caught exception, adding no traceback entry and no context. After
    /// code that `is_clean_up`, such as an `__exit__` call, the frame's line stays the one that raised.
    Reraise { src: Src, is_clean_up: bool } => [Value(src), Stops];
    /// Makes `exception` the one being handled, and saves the frame's previous one in `saved`.
    EnterExcept { saved: Reg, exception: Reg } => [Reads(exception)] -> saved;
    /// Consumes `saved` and undoes `EnterExcept`. Every way out of a handler passes one.
    LeaveExcept { saved: Reg } => [Takes(saved)];
    JumpUnlessMatches { exception: Reg, class: Src, target: u32 }
        => [Reads(exception), Text(", "), Value(class)] goto target;

    /// An operation too rare to deserve an instruction, on a window of `count` values.
    Intrinsic { op: Intrinsic, dst: Option<Reg>, base: Reg, count: u16 }
        => [Detail(&op), Text("("), Window(base, count), Text(")")] -> dst;
}

const _: () = assert!(size_of::<Instr>() <= 20);

impl Instr {
    pub fn target(mut self) -> Option<u32> {
        self.target_mut().copied()
    }

    pub fn falls_through(self) -> bool {
        self.with_parts(|parts| !matches!(parts.last(), Some(Stops)))
    }

    pub(crate) fn accesses(
        self,
        unpack_targets: &[Reg],
        edge: Edge,
        mut visit: impl FnMut(Access),
    ) {
        self.with_parts(|parts| {
            for part in parts {
                part.accesses(unpack_targets, edge, &mut visit);
            }
        });
        if let (Some(dst), Edge::Next) = (self.dst(), edge) {
            visit(Access::Write(dst));
        }
    }
}
