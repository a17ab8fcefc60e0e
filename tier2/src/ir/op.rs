//! The one table of operations, from which printing, checking and every pass take their facts.

use minipy_vm::Value;
use minipy_vm::heap::word;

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

impl Type {
    pub(super) const ALL: [Self; 5] = [Self::Void, Self::Obj, Self::Int, Self::Float, Self::Frame];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Constant,
    /// Depends on its arguments alone.
    Pure,
    /// Depends on its arguments alone, and may exit.
    Check,
    Read,
    Write,
    /// Gives something that is distinct each time, and can be left out if it is unused.
    Fresh,
    /// May exit and reads memory, but writes none.
    Query,
    /// A call that may exit, and writes nothing that a `Read` touches but the tables of dicts and sets.
    Update,
    /// May exit, and may move the items of a list.
    Growth,
    /// A call that may exit and may write any object, but no frame.
    Leaf,
    /// Anything at all. No value lives across it.
    Barrier,
    /// Touches no memory, but stays where it is.
    Pinned,
    /// Speaks of the interpreter's frames. The partial evaluator removes these.
    Abstract,
}

/// What an operation accepts as one of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Parameter {
    Obj,
    Int,
    Float,
    /// Anything that is not counted: not an `Obj`.
    Raw,
    Any,
    /// Any number of `Obj`s.
    Objects,
    /// One value for each variable of the loop.
    Carried,
    /// Any number of values, of any types.
    Passed,
}

/// What the immediate of an operation means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Meaning {
    Nothing,
    Number,
    /// The bits of a double.
    Double,
    /// The bits of a Python value.
    Value,
    /// The address of a bytecode instruction.
    Position,
    /// A register of the interpreter.
    Register,
    /// The address of a native function.
    Function,
    Shape,
    /// Bytes to add to an address.
    Displacement,
    // Each of the rest is the type of that name.
    Allocation,
    Cond,
    Field,
    MayBeNan,
    MayBeTagged,
    Width,
}

/// A row reads `Name(arguments) [immediate] -> result, effect`.
macro_rules! operations {
    (@meaning) => { Meaning::Nothing };
    (@meaning $meaning:ident) => { Meaning::$meaning };
    ($(
        $(#[$doc:meta])*
        $name:ident($($parameter:ident),*) $([$meaning:ident])? -> $result:ident, $effect:ident;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $name,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn result(self) -> Type {
                match self { $(Self::$name => Type::$result,)* }
            }

            pub fn effect(self) -> Effect {
                match self { $(Self::$name => Effect::$effect,)* }
            }

            pub(super) fn parameters(self) -> &'static [Parameter] {
                match self { $(Self::$name => &[$(Parameter::$parameter),*],)* }
            }

            pub(super) fn meaning(self) -> Meaning {
                match self { $(Self::$name => operations!(@meaning $($meaning)?),)* }
            }
        }
    };
}

operations! {
    Const() [Value] -> Obj, Constant;
    Int() [Number] -> Int, Constant;
    Float() [Double] -> Float, Constant;
    Thread() -> Frame, Pure;

    // The values that the parent trace's exit passes, by their place in it.
    Input() [Number] -> Obj, Fresh;
    /// An input that comes with a count.
    InputOwned() [Number] -> Obj, Pinned;
    InputInt() [Number] -> Int, Fresh;
    InputFloat() [Number] -> Float, Fresh;

    // The variables of the `Loop` that follows, each with its first value.
    CarryObj(Obj) -> Obj, Pinned;
    CarryInt(Int) -> Int, Pinned;
    CarryFloat(Float) -> Float, Pinned;
    Loop() -> Void, Pinned;
    /// Goes back to the `Loop`, with the next value of each variable.
    Repeat(Carried) -> Void, Barrier;
    /// Exits if a signal, a finalizer or another thread is waiting.
    Poll() -> Void, Query;
    /// Starts a bytecode instruction, in a program with finalizers. What is dead by now is released, and
    /// if that may be an object, this becomes a `Poll`.
    Settle() -> Void, Query;
    /// Exits every time, once it has passed this many times. A trace has one at most.
    Countdown() [Number] -> Void, Query;

    // The interpreter's state. A register is one of the innermost frame.
    /// A bytecode instruction starts. Its guards precede its effects, and exit to it.
    At() [Position] -> Void, Abstract;
    LoadSlot() [Register] -> Obj, Abstract;
    StoreLocal(Obj) [Register] -> Void, Abstract;
    /// The temporary is dead beforehand, so it holds no pointer.
    StoreTemp(Obj) [Register] -> Void, Abstract;
    KillTemp() [Register] -> Void, Abstract;
    /// The function that the innermost frame runs.
    Function() -> Obj, Abstract;
    /// Takes the function, its register count and a `Return`, and has the calling instruction.
    PushFrame(Obj, Int, Int) [Position] -> Void, Abstract;
    /// Enters a new generator under a fold. Takes its function, its register count, and the temporary
    /// that it belongs in.
    PushGenerator(Obj, Int, Int) [Position] -> Void, Abstract;
    PopFrame() -> Void, Abstract;
    /// Writes every frame out, with the innermost at this position unless that is zero.
    Sync() [Position] -> Void, Abstract;
    /// Releases the registers of the real frame, which has this many locals.
    Discard() [Number] -> Void, Abstract;

    // Between values and raw numbers.
    BoxInt(Int) -> Obj, Pure;
    /// No two are merged, because containers tell one NaN from another by identity.
    BoxFloat(Float) -> Obj, Fresh;
    BoxBool(Int) -> Obj, Pure;
    BoxUnsigned(Int) -> Obj, Pure;
    /// Takes the low and the high word of an integer that is not negative.
    BoxWide(Int, Int) -> Obj, Pure;
    /// Accepts only a tagged integer.
    UnboxInt(Obj) -> Int, Check;
    UnboxFloat(Obj) [MayBeNan] -> Float, Check;
    UnboxBool(Obj) -> Int, Check;
    UnboxUnsigned(Obj) -> Int, Check;
    /// Accepts what `BoxWide` can make. `UnboxHigh` follows it.
    UnboxLow(Obj) -> Int, Check;
    UnboxHigh(Obj) -> Int, Check;

    // Arithmetic that exits on overflow.
    IntAdd(Int, Int) -> Int, Check;
    IntSub(Int, Int) -> Int, Check;
    IntMul(Int, Int) -> Int, Check;

    // Arithmetic that wraps. The count of a shift is below 64.
    Add(Int, Int) -> Int, Pure;
    Sub(Int, Int) -> Int, Pure;
    Mul(Int, Int) -> Int, Pure;
    And(Int, Int) -> Int, Pure;
    Or(Int, Int) -> Int, Pure;
    Xor(Int, Int) -> Int, Pure;
    ShiftRight(Int, Int) -> Int, Pure;
    ShiftLeft(Int, Int) -> Int, Pure;
    ShiftRightUnsigned(Int, Int) -> Int, Pure;
    RotateLeft(Int, Int) -> Int, Pure;
    Min(Int, Int) -> Int, Pure;
    Max(Int, Int) -> Int, Pure;
    /// The high word of an unsigned product.
    MulHigh(Int, Int) -> Int, Pure;
    /// How many bits an unsigned word has, without the zeros at its top.
    BitLength(Int) -> Int, Pure;
    /// Takes a low word, a high word, and a divisor other than zero, all unsigned.
    WideMod(Int, Int, Int) -> Int, Pure;
    /// The divisor is positive.
    FloorDiv(Int, Int) -> Int, Pure;
    /// The divisor is positive.
    FloorMod(Int, Int) -> Int, Pure;
    /// A value's own word.
    Bits(Obj) -> Int, Pure;
    /// The address that is this many bytes into a frame.
    Offset(Any, Int) -> Frame, Pure;

    FloatAdd(Float, Float) -> Float, Pure;
    FloatSub(Float, Float) -> Float, Pure;
    FloatMul(Float, Float) -> Float, Pure;
    FloatDiv(Float, Float) -> Float, Pure;
    /// Flips the sign bit. No subtraction does that to a NaN.
    FloatNeg(Float) -> Float, Pure;
    FloatAbs(Float) -> Float, Pure;
    /// The first if it is less than the second, and otherwise the second.
    FloatMin(Float, Float) -> Float, Pure;
    /// The first if it is greater than the second, and otherwise the second.
    FloatMax(Float, Float) -> Float, Pure;
    /// `a * b + c`, rounded once.
    MulAdd(Float, Float, Float) -> Float, Pure;
    /// `a * b - c`, rounded once.
    MulSub(Float, Float, Float) -> Float, Pure;
    Sqrt(Float) -> Float, Pure;
    /// The C library's `pow` of the first two, which exits unless that is finite. The exponent is a
    /// constant, of size 4 at most. The other two add up to the exact power, and mostly spare the call.
    Power(Float, Float, Float, Float) -> Float, Check;
    ToFloat(Int) -> Float, Pure;
    /// Rounds toward zero. The argument is in range.
    Truncate(Float) -> Int, Pure;
    CallFloat(Float, Float) [Function] -> Float, Pure;

    /// Whether two objects are equal. If their first fields differ they are not, and if they are
    /// one object they are. Otherwise the function decides.
    Equal(Obj, Obj) [Function] -> Int, Pure;
    /// Gives 1 or 0.
    Compare(Any, Any) [Cond] -> Int, Pure;
    Guard(Any, Any) [Cond] -> Void, Check;
    GuardNot(Any, Any) [Cond] -> Void, Check;
    /// For a shape that an object may leave, by gaining an attribute or another class.
    GuardShape(Obj) [Shape] -> Void, Check;
    /// For a shape that an object keeps for life.
    GuardLastingShape(Obj) [Shape] -> Void, Check;

    /// An object with only its header. `InitObj` and `InitRaw` fill it in.
    New() [Allocation] -> Obj, Fresh;
    /// Room for the items of a list, which `InitObj` fills in.
    NewItems() [Allocation] -> Int, Fresh;
    /// A generator of this function, whose registers are all empty.
    NewGenerator(Obj) -> Obj, Fresh;
    LoadObj(Any) [Field] -> Obj, Read;
    LoadFloat(Obj) [Field] -> Float, Read;
    LoadInt(Any) [Field] -> Int, Read;
    LoadFrame(Any) [Field] -> Frame, Read;
    Load32(Any) [Field] -> Int, Read;
    Load8(Any) [Field] -> Int, Read;
    /// A field that an `Update` may change, so that no earlier load stands for it.
    LoadVolatile(Obj) [Field] -> Int, Fresh;
    /// A field that never changes.
    LoadFixed(Obj) [Field] -> Obj, Pure;
    /// A raw field that never changes.
    LoadFixedInt(Obj) [Field] -> Int, Pure;
    /// Releases what was there.
    StoreObj(Any, Obj) [Field] -> Void, Write;
    /// What was there needs no releasing.
    InitObj(Any, Obj) [Field] -> Void, Write;
    /// The first store to a raw field of a `New`.
    InitRaw(Obj, Raw) [Field] -> Void, Write;
    /// Puts the empty value in words of a new frame, of which nothing is known yet. Bit `n` stands for
    /// word `n` from this offset.
    InitEmpty(Any, Int) [Number] -> Void, Pinned;
    Store(Any, Raw) [Field] -> Void, Write;
    Store32(Any, Int) [Field] -> Void, Write;
    Store8(Any, Int) [Field] -> Void, Write;

    // These take an array, an index, and the object that owns the array. A store then takes the item.
    LoadItem(Any, Int, Obj) [Displacement] -> Obj, Read;
    /// Releases what was there.
    StoreItem(Int, Int, Obj, Obj) -> Void, Write;
    /// What was there needs no releasing.
    InitItem(Int, Int, Obj, Obj) -> Void, Write;
    LoadPacked(Int, Int, Obj) [Width] -> Int, Read;
    LoadDouble(Int, Int, Obj) [Width] -> Float, Read;
    StorePacked(Int, Int, Obj, Raw) [Width] -> Void, Write;

    /// Sees to it that the list holds values, and has room for one more. Exits if memory is short.
    MakeRoom(Obj) -> Void, Growth;

    HashText(Obj) -> Int, Pure;
    /// The address of the key of the first entry that has this hash, or zero.
    ProbeDict(Obj, Int) -> Int, Read;
    ProbeSet(Obj, Int) -> Int, Read;
    /// Takes what a probe gave, and the dict or the set.
    LoadEntry(Int, Obj) [Field] -> Obj, Read;
    /// Releases what was there.
    StoreEntry(Int, Obj, Obj) [Field] -> Void, Write;

    // Only lowered traces have these. There, `InitObj` and `InitItem` use up a count of what they store.
    Retain(Obj) [MayBeTagged] -> Void, Write;
    Release(Obj) [MayBeTagged] -> Void, Write;
    /// Loads a field that is about to be overwritten, and takes over its count.
    TakeObj(Any) [Field] -> Obj, Pinned;
    /// Loads an item that is about to be overwritten, and takes over its count.
    TakeItem(Int, Int, Obj) -> Obj, Pinned;

    // These call a `helpers::Leaf`, and exit if it fails.
    CallQuery(Objects) [Function] -> Obj, Query;
    CallUpdate(Objects) [Function] -> Obj, Update;
    CallLeaf(Objects) [Function] -> Obj, Leaf;

    /// Runs one instruction in tier 1. Gives the next one's address, or stops the run.
    Step() -> Int, Barrier;
    /// Goes on with the trace of the bytecode instruction at this address, if there is one.
    Jump(Int) -> Void, Barrier;
    /// Goes on with the version that has this entry, or with this very trace if that is zero. The
    /// arguments are its inputs, and each object comes with a count.
    Enter(Passed) [Number] -> Void, Barrier;
    /// As `Enter`, but it comes back with what the version returns. Its exit is never taken: that is
    /// the state to restore, should the run stop before then.
    Call(Passed) [Number] -> Obj, Leaf;
    /// Hands a count of the value to the last `Call`.
    Return(Obj) -> Void, Barrier;
    /// Always exits.
    Leave() -> Void, Query;
    /// Always exits, from a trace that was called and has come to something that needs real frames.
    GiveUp() -> Void, Query;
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

    pub fn ends_trace(self) -> bool {
        use Op::*;
        matches!(self, Jump | Enter | Repeat | Return | Leave | GiveUp)
    }

    pub fn pushes_frame(self) -> bool {
        matches!(self, Self::PushFrame | Self::PushGenerator)
    }

    /// Whether it gives memory that has yet to be filled in.
    pub fn allocates(self) -> bool {
        matches!(self, Self::New | Self::NewItems)
    }

    pub fn calls_leaf(self) -> bool {
        matches!(self, Self::CallQuery | Self::CallUpdate | Self::CallLeaf)
    }

    /// Whether it may run code that the trace cannot see, and then go on.
    pub fn may_call_runtime(self) -> bool {
        self.calls_leaf() || matches!(self, Self::Call | Self::MakeRoom)
    }

    /// Whether it may take a count from an object that the trace does not name.
    pub fn may_release(self) -> bool {
        use Op::*;
        matches!(
            self,
            StoreObj | StoreItem | StoreEntry | CallUpdate | CallLeaf | Call
        )
    }

    pub fn may_exit(self) -> bool {
        matches!(
            self.effect(),
            Effect::Check | Effect::Query | Effect::Update | Effect::Growth | Effect::Leaf
        )
    }

    /// Whether its result comes with a count, which the trace must release or give away.
    pub fn gives_count(self) -> bool {
        use Op::*;
        self.calls_leaf()
            || matches!(
                self,
                InputOwned | CarryObj | Call | New | NewGenerator | TakeObj | TakeItem
            )
            || matches!(self, BoxInt | BoxFloat | BoxUnsigned | BoxWide)
    }

    /// For an operation that boxes one word, the one that takes that word out again.
    pub(crate) fn unboxing(self) -> Option<Self> {
        match self {
            Self::BoxInt => Some(Self::UnboxInt),
            Self::BoxUnsigned => Some(Self::UnboxUnsigned),
            Self::BoxFloat => Some(Self::UnboxFloat),
            Self::BoxBool => Some(Self::UnboxBool),
            _ => None,
        }
    }

    /// The inverse of [`Self::unboxing`].
    pub(crate) fn boxing(self) -> Option<Self> {
        match self {
            Self::UnboxInt => Some(Self::BoxInt),
            Self::UnboxUnsigned => Some(Self::BoxUnsigned),
            Self::UnboxFloat => Some(Self::BoxFloat),
            Self::UnboxBool => Some(Self::BoxBool),
            _ => None,
        }
    }

    /// The operation that gives this word, if it is a tagged number.
    pub(crate) fn boxing_of_word(bits: u64) -> Option<Self> {
        if word::untag_int(bits).is_some() {
            Some(Self::BoxInt)
        } else if word::untag_double(bits).is_some() {
            Some(Self::BoxFloat)
        } else {
            let is_bool = bits == Value::TRUE.bits() || bits == Value::FALSE.bits();
            is_bool.then_some(Self::BoxBool)
        }
    }

    /// For an operation that boxes one word, the type of that.
    pub(crate) fn boxed_type(self) -> Type {
        match self {
            Self::BoxFloat => Type::Float,
            _ => Type::Int,
        }
    }

    /// The store that first fills a field with a value of this type.
    pub(crate) fn initializing(stored: Type) -> Self {
        match stored {
            Type::Obj => Self::InitObj,
            _ => Self::InitRaw,
        }
    }

    /// The variable of a loop that has this type.
    pub(crate) fn carry_of(carried: Type) -> Self {
        match carried {
            Type::Obj => Self::CarryObj,
            Type::Float => Self::CarryFloat,
            Type::Int | Type::Frame | Type::Void => Self::CarryInt,
        }
    }

    /// The constant that has this type.
    pub(crate) fn constant_of(result: Type) -> Self {
        match result {
            Type::Obj => Self::Const,
            Type::Float => Self::Float,
            Type::Int | Type::Frame | Type::Void => Self::Int,
        }
    }

    /// The input that receives a value of this type.
    pub(crate) fn input_of(passed: Type) -> Self {
        match passed {
            Type::Obj => Self::Input,
            Type::Float => Self::InputFloat,
            Type::Int | Type::Frame | Type::Void => Self::InputInt,
        }
    }
}
