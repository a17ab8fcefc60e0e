//! What a back end must know of how values and objects are laid out.

pub use minipy_vm::heap::word::*;
use minipy_vm::types::{ArrayFields, Dict, List, Set, Str, TableLayout};

pub const EMPTY: u64 = minipy_vm::Value::EMPTY.into_bits();
pub const FALSE: u64 = minipy_vm::Value::FALSE.into_bits();
/// `True` is `False` with this bit set.
pub const TRUTH_BIT: u32 = 3;
/// The shape of a float that does not fit in a value's word.
pub const BOXED_FLOAT: u32 = minipy_vm::runtime::shapes::FLOAT;
/// Where a bytecode instruction keeps the entry of its trace.
pub const ENTRY_OFFSET: i32 = minipy_vm::interp::Quick::ENTRY_OFFSET as i32;

pub const LIST_LENGTH_OFFSET: i32 = List::LENGTH_OFFSET as i32;
pub const LIST_CAPACITY_OFFSET: i32 = List::CAPACITY_OFFSET as i32;
/// Where a string keeps its hash, which is zero until it is computed.
pub const TEXT_HASH_OFFSET: i32 = Str::HASH_OFFSET as i32;

/// A dict's entries, and its index. That is empty, or else its 32-bit slots are a power of two. The
/// bits of a slot that could number them hold one more than an entry's position, or zero.
pub fn dict() -> (TableLayout, ArrayFields) {
    (Dict::layout(), Dict::index_layout())
}

/// A set's entries are none or a power of two. One that was never used has the empty key and hash 0.
pub fn set() -> TableLayout {
    Set::layout()
}

/// The address of the 32-bit word that `Poll` tests.
pub fn poll_word() -> usize {
    minipy_vm::runtime::poll::POLL_WORD.as_ptr().addr()
}

/// The address of the head of the free list for cells of this size.
pub fn free_list(size: usize) -> usize {
    minipy_vm::heap::cells::free_list_address(size)
}

pub use minipy_vm::heap::share_of_address_space;
