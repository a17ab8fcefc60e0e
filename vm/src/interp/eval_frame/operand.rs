//! Operands, and what a variant of an operation knows of them without looking.

use crate::interp::quick::{CONSTANT, TAKE};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::interp) enum Kind {
    Any,
    /// A register that stays live.
    Kept,
    /// A temporary that the instruction consumes.
    Taken,
    /// Either of those.
    Register,
    Constant,
    /// A temporary for the result. It holds no pointer once the operands are consumed.
    Dead,
    Zero,
}

impl Kind {
    /// `temporaries` is the offset of the frame's first one.
    #[inline(always)]
    pub fn admits(self, bits: u32, temporaries: u32) -> bool {
        match self {
            Self::Any => true,
            Self::Kept => bits & (TAKE | CONSTANT) == 0,
            Self::Taken => bits & TAKE != 0,
            Self::Register => bits & CONSTANT == 0,
            Self::Constant => bits & CONSTANT != 0,
            Self::Dead => bits >= temporaries,
            Self::Zero => bits == 0,
        }
    }
}

/// The kind is a constant in each arm of the loop, so the tests on it cost nothing.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub bits: u32,
    pub kind: Kind,
}

/// An instruction's `a`, `b` and `c`.
pub(super) type Operands = [Operand; 3];

impl Operand {
    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.kind == Kind::Constant || self.kind == Kind::Any && self.bits & CONSTANT != 0
    }

    #[inline(always)]
    pub fn is_taken(self) -> bool {
        self.kind == Kind::Taken
            || matches!(self.kind, Kind::Any | Kind::Register) && self.bits & TAKE != 0
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.kind == Kind::Zero || self.bits == 0
    }

    /// The same operand, now known to be a temporary that is consumed.
    #[inline(always)]
    pub fn as_taken(self) -> Self {
        Self {
            kind: Kind::Taken,
            ..self
        }
    }

    /// From the instruction for a constant, and else from the frame.
    #[inline(always)]
    pub fn offset(self) -> usize {
        match self.kind {
            Kind::Kept | Kind::Dead | Kind::Zero => self.bits as usize,
            Kind::Taken => self.bits as usize - TAKE as usize,
            Kind::Constant => self.bits as usize - CONSTANT as usize,
            Kind::Any | Kind::Register => (self.bits & !(TAKE | CONSTANT)) as usize,
        }
    }
}

impl From<u32> for Operand {
    #[inline(always)]
    fn from(bits: u32) -> Self {
        Self {
            bits,
            kind: Kind::Any,
        }
    }
}
