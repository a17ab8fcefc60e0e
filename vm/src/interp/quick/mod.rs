//! The instructions as `eval_frame` runs them: decoded, and specialized to what they have seen.

pub(super) mod access;
mod cache;
mod decode;
mod keywords;

use std::cell::Cell;
use std::mem::offset_of;

pub(crate) use access::forget_accesses;
pub(super) use keywords::KeywordPlaces;
use minipy_compiler::bytecode::Instr;

use super::Frame;
use super::eval_frame::Op;
use crate::prelude::*;

/// `a` is where the result goes, or a jump's distance, and `b` and `c` are operands. A register
/// is a byte offset from the frame. A constant is in one of `words`, at an offset from here.
#[repr(C)]
pub struct Quick {
    pub(super) op: Cell<Op>,
    pub(super) flags: Cell<u8>,
    /// Counts down to tier 2.
    pub heat: Cell<u16>,
    pub(super) a: u32,
    pub(super) b: u32,
    pub(super) c: u32,
    pub(super) words: [Cell<u64>; 2],
    /// That of the shape which the first word is cached for. With several, a bit for each one seen.
    /// For a call, the serial number of the code which the second word is cached for.
    pub(super) tag: Cell<u64>,
    /// Tier 2's code for running from here, or zero.
    pub entry: Cell<usize>,
    /// The instruction that this was decoded from, which the unit's code keeps.
    instr: *const Instr,
}

/// The tags of an operand.
pub(super) const TAKE: u32 = 1;
pub(super) const CONSTANT: u32 = 2;
/// The flags of a branch that jumps when its test fails.
pub(super) const NEGATED: u8 = 1;
/// The flags of a call whose first temporary after the callee is for a receiver.
pub(super) const OF_METHOD: u8 = 1;
/// The targets that `Unpack` can keep in its second word.
pub(super) const MAX_INLINE_TARGETS: u16 = 4;

impl Quick {
    pub const ENTRY_OFFSET: usize = offset_of!(Self, entry);
    /// Where an instruction that a frame returns to keeps the offset of its result's register.
    pub const RESULT_OFFSET: usize = offset_of!(Self, a);
    /// Where `YieldFrom` keeps that of its iterator.
    pub const ITERATOR_OFFSET: usize = offset_of!(Self, b);

    #[inline(always)]
    #[expect(unsafe_code, reason = "an instruction points into its own unit")]
    pub(super) fn instr(&self) -> &Instr {
        // SAFETY: the unit that has this instruction keeps its code.
        unsafe { &*self.instr }
    }

    /// In a large program, a function's instructions have left the cache since its last call. Asked for
    /// together, the first few arrive in the time of one.
    #[inline(always)]
    pub(super) fn prefetch_after(first: *const Self) {
        const CACHE_LINE: usize = 64;
        for line in 1..=4 {
            crate::heap::prefetch(first.addr() + line * CACHE_LINE);
        }
    }

    /// For a call: the names of its last arguments.
    #[inline(always)]
    #[expect(unsafe_code, reason = "an instruction points into its own unit")]
    pub(super) fn keyword_names(&self) -> Option<&Obj<Tuple>> {
        if self.op.get() != Op::CallNamed {
            return None;
        }
        // SAFETY: the decoder has put a constant there, which the unit keeps.
        let names = unsafe { &*self.words[0].as_ptr().cast::<Value>() };
        names.exact()
    }

    /// For arithmetic: how many words its integers have been seen to need, if more than a tagged one.
    pub fn width_seen(&self) -> u8 {
        self.flags.get()
    }

    /// Takes the variant of the operation that suits its operands.
    #[inline]
    fn become_variant(&self, op: Op, unit: &Unit) {
        let offset = Frame::register_offset(unit.local_count()) as u32;
        self.op.set(op.fitted(self, offset));
    }
}
