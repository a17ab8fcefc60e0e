//! What the fields of instructions hold.

use serde::{Deserialize, Serialize};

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

impl Conversion {
    /// From the letter after the `!`, or from -1 for none, as syntax trees have it.
    pub fn from_code(code: i32) -> Option<Self> {
        match u8::try_from(code) {
            Ok(b's') => Some(Self::Str),
            Ok(b'r') => Some(Self::Repr),
            Ok(b'a') => Some(Self::Ascii),
            _ if code == -1 => Some(Self::None),
            _ => None,
        }
    }

    pub const fn symbol(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Str => "!s",
            Self::Repr => "!r",
            Self::Ascii => "!a",
        }
    }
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
