//! The global allocator: mimalloc, with a count of large blocks and a plan for running out.
//!
//! Rust ends the process when an ordinary allocation fails. So code that may ask for much does it
//! with `try_reserve` or after [`ensure_room`], and a small request that fails is met from a reserve,
//! after which the next poll raises `MemoryError`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

use super::cells::{self, SLAB_BYTES};
use super::stress::Stress;
use crate::seams::layout::{PyResult, Request, request};

pub struct Allocator;

/// Slabs are among the blocks that are counted, so that growth can ask for a collection.
const COUNTED_BLOCK: usize = 1 << 10;
const FIRST_COLLECTION: usize = 4 << 20;
static COUNTED_BYTES: AtomicUsize = AtomicUsize::new(0);
static NEXT_COLLECTION: AtomicUsize = AtomicUsize::new(FIRST_COLLECTION);

/// It is never written, so it takes only address space. A small program does without.
static RESERVE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
const RESERVE_LAYOUT: Layout = Layout::new::<[u8; 32 << 20]>();
/// A spent reserve is not taken back from the handler of the `MemoryError` until the heap has shrunk.
static MAKE_RESERVE_BELOW: AtomicUsize = AtomicUsize::new(usize::MAX);
/// A request has failed, and no `MemoryError` has been made of that yet.
pub(crate) static HAS_REFUSED: AtomicBool = AtomicBool::new(false);

/// Runs a collection, which gives the number of cells that it freed, and schedules the next.
///
/// Waiting for the heap to grow by a factor keeps the total cost of collecting linear.
/// The factor is smaller while that is cheap, and while collections find garbage.
pub(super) fn pacing(collect: impl FnOnce() -> usize) -> usize {
    const SMALL_HEAP: usize = 16 << 20;
    // The collector's own lists must not ask for another collection.
    NEXT_COLLECTION.store(usize::MAX, Relaxed);
    super::mapped::make_way_for(COUNTED_BYTES.load(Relaxed));
    let freed = collect();

    let bytes = COUNTED_BYTES.load(Relaxed);
    let walked_in_vain = cells::count().saturating_sub(freed);
    let growth = if freed > walked_in_vain / 2 {
        SLAB_BYTES
    } else if freed > walked_in_vain / 8 {
        bytes / 4
    } else if bytes < SMALL_HEAP {
        bytes / 2
    } else if bytes < 2 * SMALL_HEAP {
        bytes
    } else {
        2 * bytes
    };
    NEXT_COLLECTION.store((bytes + growth).max(FIRST_COLLECTION), Relaxed);
    freed
}

/// Calls a method of the allocator that is underneath.
macro_rules! underlying {
    ($($call:tt)*) => { if Stress::MALLOC.is_on() { System.$($call)* } else { MiMalloc.$($call)* } };
}

/// The kernel would promise mimalloc such a block, and kill the process once it was used.
fn exceeds_machine(size: usize) -> bool {
    const ANY_MACHINE_HAS: usize = 256 << 20;
    if size < ANY_MACHINE_HAS {
        return false;
    }
    let machine = rustix::system::sysinfo();
    size as u64 > (machine.totalram + machine.totalswap) * u64::from(machine.mem_unit)
}

#[cold]
fn make_reserve(heap: usize) {
    // SAFETY: the size is not zero.
    let block = unsafe { underlying!(alloc(RESERVE_LAYOUT)) };
    RESERVE.store(block, Relaxed);
    MAKE_RESERVE_BELOW.store(if block.is_null() { heap / 2 } else { 0 }, Relaxed);
}

/// Tells whether there was one.
fn spend_reserve() -> bool {
    let reserve = RESERVE.swap(null_mut(), Relaxed);
    if reserve.is_null() {
        return false;
    }
    // SAFETY: `make_reserve` made it, and the swap has made it ours alone.
    unsafe { underlying!(dealloc(reserve, RESERVE_LAYOUT)) };
    let heap = COUNTED_BYTES.load(Relaxed);
    MAKE_RESERVE_BELOW.store(heap.saturating_sub(RESERVE_LAYOUT.size()), Relaxed);
    request(Request::MEMORY_ERROR);
    true
}

/// Call before making something of about this many bytes by a way that cannot fail.
#[inline]
pub fn ensure_room(bytes: usize) -> PyResult<()> {
    #[cold]
    fn probe(bytes: usize) -> PyResult<()> {
        // Otherwise the optimizer would take a block that is never used for granted.
        Ok(std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes)?)
    }
    if bytes <= RESERVE_LAYOUT.size() / 4 {
        Ok(())
    } else {
        probe(bytes)
    }
}

/// Gets a block of this size from `attempt`, which gives null if it fails.
#[inline(never)]
fn obtain(size: usize, attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let mut block = if exceeds_machine(size) {
        null_mut()
    } else {
        attempt()
    };
    if block.is_null() && size <= RESERVE_LAYOUT.size() / 2 && spend_reserve() {
        block = attempt();
    }
    if block.is_null() {
        HAS_REFUSED.store(true, Relaxed);
    } else if size >= COUNTED_BLOCK {
        let before = COUNTED_BYTES.fetch_add(size, Relaxed);
        if before > NEXT_COLLECTION.load(Relaxed) {
            request(Request::COLLECT);
        }
        if (FIRST_COLLECTION..MAKE_RESERVE_BELOW.load(Relaxed)).contains(&(before + size)) {
            make_reserve(before + size);
        }
    }
    block
}

#[inline(always)]
fn discount(size: usize) {
    if size >= COUNTED_BLOCK {
        COUNTED_BYTES.fetch_sub(size, Relaxed);
    }
}

// SAFETY: every block is that of one allocator, which is chosen before `main`.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps `GlobalAlloc`'s contract.
        let attempt = move || unsafe { underlying!(alloc(layout)) };
        let small = if layout.size() < COUNTED_BLOCK {
            attempt()
        } else {
            null_mut()
        };
        if small.is_null() {
            obtain(layout.size(), attempt)
        } else {
            small
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        discount(layout.size());
        // SAFETY: the caller keeps `GlobalAlloc`'s contract.
        unsafe { underlying!(dealloc(block, layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        discount(layout.size());
        // SAFETY: the caller keeps `GlobalAlloc`'s contract, and an attempt that fails leaves the block as it was.
        let moved = obtain(size, move || unsafe {
            underlying!(realloc(block, layout, size))
        });
        if moved.is_null() && layout.size() >= COUNTED_BLOCK {
            COUNTED_BYTES.fetch_add(layout.size(), Relaxed);
        }
        moved
    }
}
