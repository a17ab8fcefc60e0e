//! The one table of operations, from which printing, checking and every pass take their facts.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    /// A Python value.
    Obj,
    /// A raw word.
    Int,
    Float,
    /// The address of a frame or of the thread.
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Constant,
    /// Depends on its arguments alone.
    Pure,
    /// As `Pure`, but may exit.
    Check,
    Read,
    Write,
    /// Makes something that is distinct each time, and can be left out if it is unused.
    Fresh,
    /// A call that may exit and reads memory, but writes none.
    Query,
    /// A call that may exit and may write any object, but no frame.
    Leaf,
    /// Anything at all. No value lives across it.
    Barrier,
    /// Touches no memory, but stays where it is.
    Pinned,
    /// Speaks of the interpreter's frames. The partial evaluator removes these.
    Abstract,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($arg:tt)*) -> $result:ident, $effect:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $name,)* }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn result(self) -> Type { match self { $(Self::$name => Type::$result,)* } }

            pub fn effect(self) -> Effect { match self { $(Self::$name => Effect::$effect,)* } }

            /// The arguments' types by initial, with `_` for any. `None` is any number of objects.
            pub(super) fn signature(self) -> Option<&'static [&'static str]> {
                Some(match self { $(Self::$name => &[$(stringify!($arg)),*][..],)* }).filter(|args| *args != ["*"])
            }
        }
    };
}

operations! {
    Const() -> Obj, Constant;
    Int() -> Int, Constant;
    Float() -> Float, Constant;
    Thread() -> Frame, Pure;
    /// The parent exit's value number `imm`.
    Input() -> Obj, Fresh;
    InputOwned() -> Obj, Pinned;
    InputInt() -> Int, Fresh;
    InputFloat() -> Float, Fresh;

    /// A variable of the `Loop` that follows, with its first value.
    CarryObj(O) -> Obj, Pinned;
    CarryInt(I) -> Int, Pinned;
    CarryFloat(F) -> Float, Pinned;
    Loop() -> Void, Pinned;
    /// Goes back to the `Loop`, with the next value of each variable.
    Repeat(*) -> Void, Barrier;
    /// Exits if a signal, a finalizer or another thread is waiting.
    Poll() -> Void, Query;

    /// The bytecode instruction at address `imm` starts. Its guards precede its effects, and exit to it.
    At() -> Void, Abstract;
    /// These name register `imm` of the innermost frame.
    LoadSlot() -> Obj, Abstract;
    StoreLocal(O) -> Void, Abstract;
    /// The temporary is dead beforehand, so it holds no pointer.
    StoreTemp(O) -> Void, Abstract;
    KillTemp() -> Void, Abstract;
    Function() -> Obj, Abstract;
    /// Takes the function, its register count and a `Return`. `imm` is the calling instruction.
    PushFrame(O I I) -> Void, Abstract;
    PopFrame() -> Void, Abstract;
    /// Writes every frame out, with the innermost at instruction `imm` unless that is zero.
    Sync() -> Void, Abstract;
    /// Releases the registers of the real frame, which has `imm` locals.
    Discard() -> Void, Abstract;

    BoxInt(I) -> Obj, Pure;
    BoxFloat(F) -> Obj, Pure;
    BoxBool(I) -> Obj, Pure;
    BoxUnsigned(I) -> Obj, Pure;
    /// The low and the high word of an integer that is not negative.
    BoxWide(I I) -> Obj, Pure;
    UnboxUnsigned(O) -> Int, Check;
    /// Accepts what `BoxWide` can make. `UnboxHigh` follows it.
    UnboxLow(O) -> Int, Check;
    UnboxHigh(O) -> Int, Check;
    /// Accepts only a tagged integer.
    UnboxInt(O) -> Int, Check;
    UnboxFloat(O) -> Float, Check;
    UnboxBool(O) -> Int, Check;

    /// These exit on overflow.
    IntAdd(I I) -> Int, Check;
    IntSub(I I) -> Int, Check;
    IntMul(I I) -> Int, Check;
    /// These wrap.
    Add(I I) -> Int, Pure;
    Sub(I I) -> Int, Pure;
    Mul(I I) -> Int, Pure;
    And(I I) -> Int, Pure;
    Or(I I) -> Int, Pure;
    Xor(I I) -> Int, Pure;
    /// The count is below 64.
    ShiftRight(I I) -> Int, Pure;
    ShiftLeft(I I) -> Int, Pure;
    /// These take their words as unsigned.
    ShiftRightUnsigned(I I) -> Int, Pure;
    MulHigh(I I) -> Int, Pure;
    /// A low word, a high word, and a divisor other than zero.
    WideMod(I I I) -> Int, Pure;
    /// The divisor is positive.
    FloorDiv(I I) -> Int, Pure;
    FloorMod(I I) -> Int, Pure;
    /// A value's own word.
    Bits(O) -> Int, Pure;
    Offset(_ I) -> Frame, Pure;
    FloatAdd(F F) -> Float, Pure;
    FloatSub(F F) -> Float, Pure;
    FloatMul(F F) -> Float, Pure;
    FloatDiv(F F) -> Float, Pure;
    Sqrt(F) -> Float, Pure;
    ToFloat(I) -> Float, Pure;
    /// Toward zero; the argument is in range.
    Truncate(F) -> Int, Pure;
    /// Calls the pure function of two doubles at `imm`.
    CallFloat(F F) -> Float, Pure;
    /// Whether two objects are equal. If their first fields differ they are not, and if they are
    /// one object they are. Otherwise the function at `imm` decides.
    Equal(O O) -> Int, Pure;
    /// `imm` is a [`Cond`].
    Compare(_ _) -> Int, Pure;
    Guard(_ _) -> Void, Check;
    GuardNot(_ _) -> Void, Check;
    GuardShape(O) -> Void, Check;

    /// An object whose header is `imm` bytes, shifted left by 32, and its shape. Stores fill it in.
    New() -> Obj, Fresh;
    /// These take a base, and have the offset in `imm`, perhaps within a [`Region`](super::Region).
    LoadObj(_) -> Obj, Read;
    LoadInt(_) -> Int, Read;
    LoadFrame(_) -> Frame, Read;
    Load32(_) -> Int, Read;
    Load8(_) -> Int, Read;
    /// A field that even a query may change, so that no earlier load stands for it.
    LoadVolatile(O) -> Int, Fresh;
    /// A field that never changes.
    LoadFixed(O) -> Obj, Pure;
    LoadFixedInt(O) -> Int, Pure;
    /// Releases what was there.
    StoreObj(_ O) -> Void, Write;
    /// What was there needs no releasing.
    InitObj(_ O) -> Void, Write;
    Store(_ _) -> Void, Write;
    Store32(_ I) -> Void, Write;
    Store8(_ I) -> Void, Write;
    /// These take an array, an index, and the object that owns the array.
    LoadItem(_ I O) -> Obj, Read;
    StoreItem(I I O O) -> Void, Write;
    InitItem(I I O O) -> Void, Write;
    /// The same for an array of raw numbers. `imm` is their size, negated if they have a sign.
    LoadPacked(I I O) -> Int, Read;
    LoadDouble(I I O) -> Float, Read;
    StorePacked(I I O _) -> Void, Write;
    /// With `imm` set, the value is surely a pointer.
    Retain(O) -> Void, Write;
    Release(O) -> Void, Write;

    /// Calls the [`Leaf`](crate::helpers::Leaf) at `imm`, and exits if it fails.
    CallQuery(*) -> Obj, Query;
    CallLeaf(*) -> Obj, Leaf;
    /// Runs one instruction in tier 1. Gives the next one's address, or stops the run.
    Step() -> Int, Barrier;
    /// Goes on with the trace of the bytecode instruction at this address, if there is one.
    Jump(I) -> Void, Barrier;
}

impl Op {
    pub fn is_input(self) -> bool {
        matches!(
            self,
            Self::Input | Self::InputOwned | Self::InputInt | Self::InputFloat
        )
    }

    pub fn is_carry(self) -> bool {
        matches!(self, Self::CarryObj | Self::CarryInt | Self::CarryFloat)
    }

    pub fn may_exit(self) -> bool {
        matches!(self.effect(), Effect::Check | Effect::Query | Effect::Leaf)
    }
}

/// Of a NaN, none of these holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Lt,
    Le,
    /// Unsigned `<`.
    Below,
    FloatEq,
    FloatLt,
    FloatLe,
}

impl Cond {
    pub const ALL: [Self; 7] = [
        Self::Eq,
        Self::Lt,
        Self::Le,
        Self::Below,
        Self::FloatEq,
        Self::FloatLt,
        Self::FloatLe,
    ];

    pub fn of(imm: i64) -> Self {
        Self::ALL[imm as usize]
    }

    pub fn holds(self, a: i64, b: i64) -> bool {
        let (x, y) = (f64::from_bits(a as u64), f64::from_bits(b as u64));
        match self {
            Self::Eq => a == b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Below => (a as u64) < b as u64,
            Self::FloatEq => x == y,
            Self::FloatLt => x < y,
            Self::FloatLe => x <= y,
        }
    }
}
