//! The low-level IR: what is left of a trace once Python's semantics are loads, stores and calls.
//!
//! A [`Program`] is straight-line SSA code over 64-bit words and doubles, with at most one loop.
//! It runs as an *activation*: a native call that is given a thread and a frame, may pass through
//! any number of programs by side exits and [`Op::Jump`], and returns one word.

mod backend;
pub mod word;

pub use backend::{Backend, CodeFull, CodeId, Entry, LeaveFn};

/// The result of the instruction at this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Val(pub u32);

/// An index into [`Program::exits`]. Several instructions may share an exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExitId(pub u32);

/// The address of an `extern "C"` function that takes words and doubles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callee {
    pub address: usize,
    pub name: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Double,
}

/// How memory is read or written. Narrow loads extend to a word; narrow stores truncate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    Word,
    Double,
}

/// `base + (index << shift) + offset`, with `shift` at most 3. `base` may be a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Val,
    pub index: Option<(Val, u8)>,
    pub offset: i32,
}

/// Wrapping operations on words. Shift counts are in `0..64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Sar,
    Shr,
    /// Signed, rounding toward minus infinity. The divisor is not 0, and the quotient fits.
    FloorDiv,
    /// The remainder of `FloorDiv`, under the same conditions.
    FloorMod,
}

/// Signed operations that exit on overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubleOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubleUnaryOp {
    Neg,
    Abs,
    Sqrt,
}

/// A relation between two words, or two doubles. Of a NaN, only `DoubleNe` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    /// Unsigned `<`.
    Below,
    /// `a & b == 0`.
    Disjoint,
    DoubleEq,
    DoubleNe,
    DoubleLt,
    DoubleLe,
}

#[derive(Clone, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Op {
    /// The value at this position of the parent's exit. Inputs come first, in order.
    Input(u32, Class),
    /// The activation's first argument.
    Thread,
    /// The activation's second argument.
    Frame,
    Word(u64),
    Double(f64),

    Binary(WordOp, Val, Val),
    Checked(CheckedOp, Val, Val, ExitId),
    /// `a * b` floor-modulo `modulus`, which is positive, without overflow in between.
    MulMod { a: Val, b: Val, modulus: Val },
    DoubleBinary(DoubleOp, Val, Val),
    DoubleUnary(DoubleUnaryOp, Val),
    /// From a signed word, rounding to nearest.
    ToDouble(Val),
    /// To a signed word, rounding toward zero. Gives `i64::MIN` for NaN and out of range.
    Truncate(Val),
    /// 1 if the relation holds, else 0.
    Compare(Cond, Val, Val),
    /// One of two values of the same class, by whether the word `cond` is non-zero.
    Select { cond: Val, then: Val, otherwise: Val },
    /// Exits unless whether the relation holds equals `expect`.
    Guard { cond: Cond, a: Val, b: Val, expect: bool, exit: ExitId },

    Load(Width, Address),
    Store(Width, Address, Val),
    /// Copies words to scratch memory and gives its address, valid until the next `Array`.
    Array(Vec<Val>),

    /// Tags a signed word; if it needs 64 bits, gives `slow(word)`. No `slow`: it is known to fit.
    TagInt { int: Val, slow: Option<Callee> },
    /// Untags an integer. For another word, calls `slow(word, &mut out) -> bool` and exits on false.
    UntagInt { word: Val, slow: Callee, exit: ExitId },
    /// Tags a double; if [`word::tag_double`] cannot, gives `slow(double)`.
    TagDouble { double: Val, slow: Callee },
    /// Untags a double, or loads it from an object of `boxed_shape`; otherwise exits.
    UntagDouble { word: Val, boxed_shape: u32, exit: ExitId },
    /// Exits unless the word points to an object of this shape. `pointer`: it is surely a pointer.
    GuardShape { word: Val, shape: u32, pointer: bool, exit: ExitId },
    /// Adds one to the count, if the word is a pointer.
    Retain { word: Val, pointer: bool },
    /// Subtracts one from the count, if the word is a pointer, and calls `free(word)` at zero.
    Release { word: Val, pointer: bool, free: Callee },
    /// Pops a cell from the free list whose head is at `free_list`, or else gives `refill(free_list)`.
    Allocate { free_list: usize, refill: Callee },

    /// Takes at most six words and four doubles.
    Call { callee: Callee, args: Vec<Val>, result: Option<Class> },
    /// A call of at most three words, with no result, that is rarely made: only if `cond` is non-zero.
    CallIf { cond: Val, callee: Callee, args: Vec<Val> },
    /// Runs a new activation on `frame`, from the [`Entry`] stored at address `entry`. If none is
    /// stored, the native stack pointer is below `stack_limit`, or the activation returns 0, the
    /// result is `finish(thread, frame)` instead.
    Activate { entry: Val, frame: Val, stack_limit: Val, finish: Callee },

    /// Starts the loop. The listed values, all defined above, change with each iteration; below
    /// this point each stands for its current value.
    Label(Vec<Val>),
    /// Ends the program: assigns these to the label's values, all at once, and repeats.
    Repeat(Vec<Val>),
    /// Ends the program: continues this activation at the [`Entry`] stored at address `entry`,
    /// or exits if there is none.
    Jump { entry: usize, exit: ExitId },
    /// Ends the program by exiting.
    Exit(ExitId),
    /// Ends the activation with this word.
    Return(Val),
}

/// A way out of a program. Until a side program is attached, taking it ends the activation with
/// the result of the back end's [`LeaveFn`].
#[derive(Clone, Debug, PartialEq)]
pub struct Exit {
    pub token: usize,
    /// Distinct values, none of them a constant, `Thread` or `Frame`.
    pub values: Vec<Val>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub ops: Vec<Op>,
    pub exits: Vec<Exit>,
}
