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
use crate::PyResult;
use crate::heap::stress::Stress;
use crate::runtime::poll::{self, Request};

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
    let (bytes, walked_in_vain) = (
        COUNTED_BYTES.load(Relaxed),
        cells::count().saturating_sub(freed),
    );
    let next = match freed {
        _ if freed > walked_in_vain / 2 => bytes + SLAB_BYTES,
        _ if freed > walked_in_vain / 8 => bytes + bytes / 4,
        _ if bytes < SMALL_HEAP => bytes + bytes / 2,
        _ => bytes * if bytes < 2 * SMALL_HEAP { 2 } else { 3 },
    };
    NEXT_COLLECTION.store(next.max(FIRST_COLLECTION), Relaxed);
    freed
}

/// Calls a method of the allocator that is underneath.
macro_rules! underlying {
    ($($call:tt)*) => { if Stress::MALLOC.is_on() { System.$($call)* } else { MiMalloc.$($call)* } };
}

/// The kernel would promise mimalloc such a block, and kill the process once it was used.
fn exceeds_machine(size: usize) -> bool {
    // SAFETY: an all-zero `sysinfo` is valid, and the call only fills it in.
    size >= 1 << 28
        && unsafe {
            let mut machine: libc::sysinfo = std::mem::zeroed();
            libc::sysinfo(&mut machine) == 0
                && size as u64
                    > (machine.totalram + machine.totalswap) * u64::from(machine.mem_unit)
        }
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
    if !reserve.is_null() {
        // SAFETY: `make_reserve` made it, and the swap has made it ours alone.
        unsafe { underlying!(dealloc(reserve, RESERVE_LAYOUT)) };
        MAKE_RESERVE_BELOW.store(
            COUNTED_BYTES
                .load(Relaxed)
                .saturating_sub(RESERVE_LAYOUT.size()),
            Relaxed,
        );
        poll::request(Request::MEMORY_ERROR);
    }
    !reserve.is_null()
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
            poll::request(Request::COLLECT);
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
        // SAFETY: as above.
        unsafe { underlying!(dealloc(block, layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        discount(layout.size());
        // SAFETY: as above, and an attempt that fails leaves the block as it was.
        let moved = obtain(size, move || unsafe {
            underlying!(realloc(block, layout, size))
        });
        if moved.is_null() && layout.size() >= COUNTED_BLOCK {
            COUNTED_BYTES.fetch_add(layout.size(), Relaxed);
        }
        moved
    }
}
