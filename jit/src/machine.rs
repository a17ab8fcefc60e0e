//! The registers, the flags, and the native frame that all traces share.
//!
//! ```text
//! rsp → the arguments of a leaf call
//!       a word for each register, to save it across a call or at an exit
//!       the spill slots
//!       the bias of a tagged double, which is too wide to be part of an instruction
//! ```

use minipy_tier2::helpers::MAX_LEAF_ARGUMENTS;

/// A general register by its number in instructions, or an SSE register by 16 more than that.
pub type Register = u8;

pub const RAX: Register = 0;
pub const RCX: Register = 1;
pub const RBX: Register = 3;
pub const RBP: Register = 5;
pub const RSI: Register = 6;
pub const RDI: Register = 7;
pub const XMM0: Register = 16;
pub const XMM15: Register = 31;
pub const REGISTER_COUNT: usize = 32;

pub fn is_sse(register: Register) -> bool {
    register >= XMM0
}

/// The number in instructions of an SSE register.
pub fn sse(register: Register) -> u8 {
    register - XMM0
}

/// Whether a function of the System V ABI leaves the register as it found it.
pub fn survives_calls(register: Register) -> bool {
    matches!(register, RBX | RBP | 12..=15)
}

#[derive(Clone, Copy, Default)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register;
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 & (1 << register) != 0
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then_some(self.0.trailing_zeros())?;
            self.0 &= self.0 - 1;
            Some(lowest as Register)
        })
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        Self(registers.into_iter().fold(0, |bits, it| bits | 1 << it))
    }
}

/// A test of the flags, by its condition code. Flipping the lowest bit negates one.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition(u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0x0);
    pub const BELOW: Self = Self(0x2);
    pub const NOT_BELOW: Self = Self::BELOW.negated();
    pub const EQUAL: Self = Self(0x4);
    pub const NOT_EQUAL: Self = Self::EQUAL.negated();
    pub const NOT_ABOVE: Self = Self(0x6);
    pub const ABOVE: Self = Self::NOT_ABOVE.negated();
    /// After comparing doubles: one was a NaN.
    pub const UNORDERED: Self = Self(0xA);
    pub const ORDERED: Self = Self::UNORDERED.negated();
    pub const LESS: Self = Self(0xC);
    pub const NOT_LESS: Self = Self::LESS.negated();
    pub const NOT_GREATER: Self = Self(0xE);
    pub const GREATER: Self = Self::NOT_GREATER.negated();

    pub const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The opcode of a jump by a 32-bit distance.
    pub fn jump_opcode(self) -> [u8; 2] {
        [0x0F, 0x80 | self.0]
    }

    /// `setcc al`.
    pub fn set_al(self) -> [u8; 3] {
        [0x0F, 0x90 | self.0, 0xC0]
    }
}

/// Where a value is.
#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Register(Register),
    Spilled(usize),
    Constant(i64),
}

const WORD: usize = size_of::<u64>();
pub const SPILL_SLOTS: usize = 384;
const FRAME_WORDS: usize = MAX_LEAF_ARGUMENTS + REGISTER_COUNT + SPILL_SLOTS + 1;
pub const BIAS_OFFSET: i32 = (WORD * (FRAME_WORDS - 1)) as i32;

/// With the return address and six pushes, this keeps the stack aligned for calls.
pub const FRAME_SIZE: i32 = (WORD * (FRAME_WORDS.next_multiple_of(2) + 1)) as i32;

pub fn argument_offset(index: usize) -> i32 {
    (WORD * index) as i32
}

pub fn save_offset(register: Register) -> i32 {
    argument_offset(MAX_LEAF_ARGUMENTS + usize::from(register))
}

pub fn spill_offset(slot: usize) -> i32 {
    argument_offset(MAX_LEAF_ARGUMENTS + REGISTER_COUNT + slot)
}
