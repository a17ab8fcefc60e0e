//! What a back end must know of how values and objects are laid out.

pub use minipy_vm::heap::word::*;

pub const FALSE: u64 = minipy_vm::Value::FALSE.into_bits();
/// `True` is `False` with this bit set.
pub const TRUTH_BIT: u32 = 3;
/// The shape of a float that does not fit in a value's word.
pub const BOXED_FLOAT: u32 = minipy_vm::runtime::shapes::FLOAT;
/// Where a bytecode instruction keeps the entry of its trace.
pub const ENTRY_OFFSET: i32 = minipy_vm::interp::Quick::ENTRY_OFFSET as i32;

/// The address of the 32-bit word that `Poll` tests.
pub fn poll_word() -> usize {
    minipy_vm::runtime::poll::POLL_WORD.as_ptr().addr()
}

/// The address of the head of the free list for cells of this size.
pub fn free_list(size: usize) -> usize {
    minipy_vm::heap::cells::free_list_address(size)
}
