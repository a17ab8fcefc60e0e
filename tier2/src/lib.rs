//! Tier 2: records what hot code does, optimizes the recording, and has a [`Backend`] run it.
//!
//! ```text
//! hot loop, function or exit → record → peel → partially evaluate → specialize → insert counts → back end
//! ```
//!
//! A trace is straight-line code. It leaves by a failed guard, which may lead to a side trace, or
//! by jumping to the trace of another instruction, which for a loop is itself. This crate never
//! sees a machine register.

mod backend;
pub mod helpers;
mod interpreter;
pub mod ir;
pub mod observer;
pub mod optimize;
mod params;
mod record;
mod runtime;

pub use backend::{Backend, Entry, ExitLink, MachineCode, Stop, TRANSFER};
pub use interpreter::Interpreter;
pub use params::{Params, Passes, Stages, parse_list};
pub use runtime::install;

/// What a back end must know of how values and objects are laid out.
pub mod layout {
    pub use minipy_vm::heap::word::*;

    pub const FALSE: u64 = minipy_vm::Value::FALSE.into_bits();
    /// `True` is `False` with this bit set.
    pub const TRUTH_BIT: u32 = 3;
    pub const BOXED_FLOAT: u32 = minipy_vm::runtime::shapes::FLOAT;
    /// Where a bytecode instruction keeps the entry of its trace.
    pub const ENTRY_OFFSET: i32 = minipy_vm::interp::Quick::ENTRY_OFFSET as i32;

    /// The address of the 32-bit word that `Poll` tests.
    pub fn poll_word() -> usize {
        minipy_vm::runtime::poll::POLL_WORD.as_ptr() as usize
    }

    /// The address of the head of the free list for cells of this size.
    pub fn free_list(size: usize) -> usize {
        minipy_vm::heap::cells::free_list(size).as_ptr() as usize
    }
}
