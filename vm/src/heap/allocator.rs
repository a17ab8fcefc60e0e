//! The global allocator: mimalloc, behind a few spare blocks, with a count of large blocks and a plan for running out.
//!
//! Rust ends the process when an ordinary allocation fails. So code that may ask for much does it
//! with `try_reserve` or after [`ensure_room`], and a small request that fails is met from a reserve,
//! after which the next poll raises `MemoryError`.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

use super::stress::Stress;
use super::{ledger, quarry, spares};
use crate::seams::layout::{PyResult, Request, request};

pub struct Allocator;

/// Slabs are among the blocks that are counted, so that growth can ask for a collection.
const COUNTED_BLOCK: usize = 1 << 10;
pub(super) const FIRST_COLLECTION: usize = 4 << 20;
static COUNTED_BYTES: AtomicUsize = AtomicUsize::new(0);
static NEXT_COLLECTION: AtomicUsize = AtomicUsize::new(FIRST_COLLECTION);

/// It is never written, so it takes only address space. A small program does without.
static RESERVE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
const RESERVE_LAYOUT: Layout = Layout::new::<[u8; 32 << 20]>();
/// A spent reserve is not taken back from the handler of the `MemoryError` until the heap has shrunk.
static MAKE_RESERVE_BELOW: AtomicUsize = AtomicUsize::new(usize::MAX);
/// A request has failed, and no `MemoryError` has been made of that yet.
pub(crate) static HAS_REFUSED: AtomicBool = AtomicBool::new(false);

/// The most that the heap has held since memory last went back to the system.
static HIGH_WATER: AtomicUsize = AtomicUsize::new(0);

/// A dropped block of this size was probably a container's, and many cells have died with it.
const LARGE_BLOCK: usize = 256 << 10;
/// The bytes of such blocks so far, and how many there must be to tidy again. The wait doubles, as a
/// program that keeps dropping them will want the memory again.
static DROPPED_BYTES: AtomicUsize = AtomicUsize::new(0);
static NEXT_TIDYING: AtomicUsize = AtomicUsize::new(4 << 20);
const MAX_BYTES_BETWEEN_TIDYINGS: usize = 256 << 20;

// SAFETY: the loader calls what is in this section before `main`, and this allocates nothing.
#[unsafe(link_section = ".init_array")]
#[used]
static FIT_AT_LOAD: extern "C" fn() = fit_under_low_limit;

/// mimalloc reserves 128 MiB or more for its first block, which a low `ulimit` cannot spare.
extern "C" fn fit_under_low_limit() {
    const LEAST_ARENA: usize = 32 << 20;

    if super::share_of_address_space(LEAST_ARENA) < LEAST_ARENA {
        let kibibytes = (LEAST_ARENA >> 10) as _;
        mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, kibibytes);
    }
}

/// The bytes in counted blocks.
pub fn heap_size() -> usize {
    COUNTED_BYTES.load(Relaxed)
}

/// Sets the size at which everything is to be collected, and gives the one that it replaces.
pub(super) fn schedule_collection(size: usize) -> usize {
    NEXT_COLLECTION.swap(size, Relaxed)
}

pub(super) fn has_outgrown_schedule() -> bool {
    heap_size() >= NEXT_COLLECTION.load(Relaxed)
}

pub(super) fn hasten_collection_by(bytes: usize) {
    schedule_collection(NEXT_COLLECTION.load(Relaxed).saturating_sub(bytes));
    if has_outgrown_schedule() {
        request(Request::COLLECT);
    }
}

/// Whether the heap is below half of its high water, and by at least this much.
fn has_shrunk_by(bytes: usize) -> bool {
    HIGH_WATER.load(Relaxed) > heap_size() + heap_size().max(bytes)
}

pub(super) fn return_unused() {
    if has_shrunk_by(16 << 20) {
        HIGH_WATER.store(heap_size(), Relaxed);
        quarry::unmap_idle_slabs();
        mimalloc::collect(true);
    }
}

#[cold]
fn note_large_drop(size: usize) {
    let dropped = DROPPED_BYTES.fetch_add(size, Relaxed) + size;
    if dropped >= NEXT_TIDYING.load(Relaxed) {
        NEXT_TIDYING.store(dropped + dropped.min(MAX_BYTES_BETWEEN_TIDYINGS), Relaxed);
        request(Request::TIDY);
    } else if has_shrunk_by(64 << 20) {
        request(Request::TIDY);
    }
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
fn insist(size: usize, attempt: impl Fn() -> *mut u8) -> *mut u8 {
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
    }
    block
}

/// As [`insist`], and counts the block.
#[inline(never)]
fn obtain(size: usize, attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let block = insist(size, attempt);
    if !block.is_null() && size >= COUNTED_BLOCK {
        count(size);
    }
    block
}

/// For a caller that will [`count`] only the parts of the block that it uses.
pub(super) fn allocate_uncounted(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero.
    let block = insist(layout.size(), || unsafe { underlying!(alloc(layout)) });
    NonNull::new(block).unwrap_or_else(|| handle_alloc_error(layout))
}

/// # Safety
/// [`allocate_uncounted`] gave it for this layout, and it is not used again.
pub(super) unsafe fn free_uncounted(block: NonNull<u8>, layout: Layout) {
    // SAFETY: the caller's promise.
    unsafe { underlying!(dealloc(block.as_ptr(), layout)) }
}

pub(super) fn count(size: usize) {
    let before = COUNTED_BYTES.fetch_add(size, Relaxed);
    if before + size > HIGH_WATER.load(Relaxed) {
        HIGH_WATER.store(before + size, Relaxed);
    }
    if before > NEXT_COLLECTION.load(Relaxed) {
        request(Request::COLLECT);
    }
    if (FIRST_COLLECTION..MAKE_RESERVE_BELOW.load(Relaxed)).contains(&(before + size)) {
        make_reserve(before + size);
    }
}

#[inline(always)]
pub(super) fn discount(size: usize) {
    if size >= COUNTED_BLOCK {
        COUNTED_BYTES.fetch_sub(size, Relaxed);
    }
}

/// # Safety
/// As for [`GlobalAlloc::alloc`].
#[inline(never)]
unsafe fn allocate(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's promise.
    let attempt = move || unsafe { underlying!(alloc(spares::rounded(layout))) };
    let small = if layout.size() < COUNTED_BLOCK {
        attempt()
    } else {
        null_mut()
    };
    let block = if small.is_null() {
        obtain(layout.size(), attempt)
    } else {
        small
    };
    if ledger::is_open() {
        ledger::note_allocation(block.addr(), layout.size());
    }
    block
}

/// # Safety
/// As for [`GlobalAlloc::dealloc`].
#[inline(never)]
unsafe fn free(block: *mut u8, layout: Layout) {
    if ledger::is_open() {
        ledger::note_release(block.addr());
    }
    discount(layout.size());
    if layout.size() >= LARGE_BLOCK {
        note_large_drop(layout.size());
    }
    // SAFETY: the caller's promise.
    unsafe { underlying!(dealloc(block, spares::rounded(layout))) }
}

/// # Safety
/// As for [`GlobalAlloc::realloc`], and neither size can be a spare's.
#[inline(never)]
unsafe fn resize(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    discount(layout.size());
    // SAFETY: the caller's promise, and an attempt that fails leaves the block as it was.
    let moved = obtain(size, move || unsafe {
        underlying!(realloc(block, layout, size))
    });
    if moved.is_null() && layout.size() >= COUNTED_BLOCK {
        COUNTED_BYTES.fetch_add(layout.size(), Relaxed);
    }
    if ledger::is_open() && !moved.is_null() {
        ledger::note_release(block.addr());
        ledger::note_allocation(moved.addr(), size);
    }
    moved
}

// SAFETY: every block is that of one allocator, which is chosen before `main`. A spare has at least the
// size and the alignment of each layout that it serves.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match spares::take(layout) {
            Some(spare) => spare.as_ptr(),
            // SAFETY: the caller keeps `GlobalAlloc`'s contract.
            None => unsafe { allocate(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps `GlobalAlloc`'s contract.
        unsafe { spares::keep(block, layout).unwrap_or_else(|| free(block, layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps `GlobalAlloc`'s contract, and the two blocks are apart.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if !spares::admit(layout) && !spares::admit(wanted) {
                return resize(block, layout, size);
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
