//! Where slabs come from: they are cut from larger blocks.
//!
//! mimalloc aligns a block by padding it, and touches a page of the padding. For each slab alone, that
//! would be a quarter more memory.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ptr::NonNull;

use super::slab::SLAB_BYTES;
use super::{Late, allocator, mapped};

/// With the padding, these fill one of mimalloc's sizes.
const SLABS_PER_BLOCK: u8 = 15;
const ALL_IDLE: u16 = (1 << SLABS_PER_BLOCK) - 1;
const BLOCK: Layout =
    match Layout::from_size_align(SLABS_PER_BLOCK as usize * SLAB_BYTES, SLAB_BYTES) {
        Ok(layout) => layout,
        Err(_) => unreachable!(),
    };

/// A smaller program would notice the pages of a block that it never uses.
const LEAST_HEAP_TO_MAP_AHEAD: usize = 2 << 20;

/// Each block that has idle slabs, and a bit for each of those. Taking from the lowest lets the others empty.
static IDLE: Late<BTreeMap<NonNull<u8>, u16>> = Late::new();

/// Gives room for a slab, and its number in its block.
pub(super) fn take() -> (NonNull<u8>, u8) {
    let mut blocks = IDLE.borrow_mut();
    let mut lowest = match blocks.first_entry() {
        Some(lowest) => lowest,
        None => blocks.entry(new_block()).insert_entry(ALL_IDLE),
    };
    let block = *lowest.key();
    let number = lowest.get().trailing_zeros() as u8;
    *lowest.get_mut() &= !(1 << number);
    if *lowest.get() == 0 {
        lowest.remove();
    }
    allocator::count(SLAB_BYTES);
    (slab_in(block, number), number)
}

fn new_block() -> NonNull<u8> {
    let block = allocator::allocate_uncounted(BLOCK);
    if allocator::heap_size() >= LEAST_HEAP_TO_MAP_AHEAD {
        mapped::map_ahead(block, BLOCK.size());
    }
    block
}

fn slab_in(block: NonNull<u8>, number: u8) -> NonNull<u8> {
    // SAFETY: callers pass the number of one of the block's slabs.
    unsafe { block.add(usize::from(number) * SLAB_BYTES) }
}

/// # Safety
/// These are what [`take`] gave, and the room is not used again.
pub(super) unsafe fn give_back(slab: NonNull<u8>, number: u8) {
    allocator::discount(SLAB_BYTES);
    // SAFETY: that many slabs come before it in its block.
    let block = unsafe { slab.sub(usize::from(number) * SLAB_BYTES) };
    let mut blocks = IDLE.borrow_mut();
    let idle = blocks.entry(block).or_default();
    *idle |= 1 << number;
    if *idle == ALL_IDLE {
        blocks.remove(&block);
        // SAFETY: `new_block` made it, and none of its slabs is in use.
        unsafe { allocator::free_uncounted(block, BLOCK) };
    }
}

/// An idle slab can serve nothing but cells until its whole block is idle, so its pages go back to the system.
pub(super) fn unmap_idle_slabs() {
    for (&block, &idle) in IDLE.borrow().iter() {
        let mut rest = idle;
        while rest != 0 {
            let first = rest.trailing_zeros();
            let count = (rest >> first).trailing_ones();
            // SAFETY: nothing reads an idle slab before it has been written anew.
            unsafe { mapped::discard(slab_in(block, first as u8), count as usize * SLAB_BYTES) };
            rest &= u16::MAX << (first + count);
        }
    }
}
