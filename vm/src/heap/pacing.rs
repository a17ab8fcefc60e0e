//! When to collect, and how much.
//!
//! The young objects are collected after each batch of allocation, at a cost that follows the batch.
//! While that finds nothing, ever more batches are passed over. Everything is collected when the
//! heap has grown by a factor, which keeps the total cost linear.

use std::cell::Cell;

use super::collector::{Generation, Harvest};
use super::slab::SLAB_BYTES;
use super::stress::Stress;
use super::{Global, allocator, cells, quarry};
use crate::seams::layout::{Request, request};

/// CPython's threshold counts only containers, and most cells hold none.
const CELLS_PER_CONTAINER: usize = 4;
const DEFAULT_THRESHOLD: usize = 2000;
const MAX_BATCHES_PASSED_OVER: u32 = 32;

/// A young collection has paid if it frees one in this many cells.
const FRUITFUL: usize = 16;

/// While most of each batch is garbage, batches are this many times smaller, and stay in the cache.
const HASTE: usize = 4;

struct Pace {
    is_enabled: Cell<bool>,
    threshold: Cell<usize>,
    is_hasty: Cell<bool>,
    /// Since the last batch ended.
    cells: Cell<usize>,
    /// How many batches were to be passed over after the last collection, and how many still are.
    patience: Cell<u32>,
    patience_left: Cell<u32>,
}

static PACE: Global<Pace> = Global::new(Pace {
    is_enabled: Cell::new(true),
    threshold: Cell::new(DEFAULT_THRESHOLD),
    is_hasty: Cell::new(false),
    cells: Cell::new(0),
    patience: Cell::new(0),
    patience_left: Cell::new(0),
});

pub fn is_enabled() -> bool {
    PACE.is_enabled.get()
}

pub fn set_enabled(is_enabled: bool) {
    PACE.is_enabled.set(is_enabled);
}

/// About how many containers make a batch. With zero, nothing is collected unasked.
pub fn threshold() -> usize {
    PACE.threshold.get()
}

pub fn set_threshold(containers: usize) {
    PACE.threshold.set(containers);
    PACE.is_hasty.set(false);
    PACE.patience_left.set(0);
}

/// About how many containers this batch has so far.
pub fn progress() -> usize {
    cells::settle();
    PACE.cells.get().div_ceil(CELLS_PER_CONTAINER)
}

fn is_batch_complete() -> bool {
    let haste = if PACE.is_hasty.get() { HASTE } else { 1 };
    PACE.cells.get() * haste > threshold() * CELLS_PER_CONTAINER
}

pub(super) fn note_cells(count: usize) {
    PACE.cells.update(|cells| cells + count);
    if is_batch_complete() && is_enabled() {
        request(Request::COLLECT);
    }
}

pub(super) fn note_cells_returned(count: usize) {
    PACE.cells.update(|cells| cells.saturating_sub(count));
}

/// Says that a new object holds far more than its cell, in small blocks. It may take a collection
/// of everything to free.
pub fn note_bulky(bytes: usize) {
    allocator::hasten_collection_by(bytes);
}

/// Says that an object now holds something that runs out long before memory does, such as a file
/// descriptor. `held` is how many there are.
pub fn note_scarce(held: usize) {
    const STEP: usize = 64;
    static LOW_WATER: Global<Cell<usize>> = Global::new(Cell::new(0));

    LOW_WATER.update(|least| least.min(held));
    if held >= LOW_WATER.get() + STEP {
        LOW_WATER.set(held);
        PACE.patience_left.set(0);
        note_cells(threshold() * CELLS_PER_CONTAINER + 1);
    }
}

/// Asks for the collections of the stress modes, as an object joins this many others.
pub(super) fn hasten(objects: usize) {
    /// Each time that collections have walked this many objects, they wait for one more allocation.
    const WALKED_PER_ALLOCATION: usize = 100_000;
    static WALKED: Global<Cell<usize>> = Global::new(Cell::new(0));
    static WAIT: Global<Cell<usize>> = Global::new(Cell::new(0));

    if Stress::COLLECT.is_on() {
        allocator::hasten_collection_by(usize::MAX);
    } else if Stress::COLLECT_OFTEN.is_on() && WAIT.get() > 0 {
        WAIT.update(|allocations| allocations - 1);
    } else if Stress::COLLECT_OFTEN.is_on() {
        WALKED.update(|walked| walked + objects);
        WAIT.set(WALKED.get() / WALKED_PER_ALLOCATION);
        allocator::hasten_collection_by(usize::MAX);
    }
}

/// Answers [`Request::COLLECT`]. If `is_watched`, the program can tell when a batch is passed over.
pub(crate) fn due_collection(is_watched: bool) -> Option<Generation> {
    if !is_enabled() || threshold() == 0 {
        return None;
    }
    if allocator::has_outgrown_schedule() {
        return Some(Generation::All);
    }
    if !is_batch_complete() {
        return None;
    }
    if PACE.patience_left.get() == 0 || is_watched || threshold() != DEFAULT_THRESHOLD {
        return Some(Generation::Young);
    }
    PACE.patience_left.update(|batches| batches - 1);
    PACE.cells.set(0);
    cells::age();
    None
}

/// Runs a collection, and schedules the next.
pub(super) fn collecting(generation: Generation, collect: impl FnOnce() -> Harvest) -> Harvest {
    let walked = cells::count(generation);
    // The collector's own lists must not ask for another collection.
    let scheduled = allocator::schedule_collection(usize::MAX);
    if generation == Generation::All && allocator::heap_size() >= scheduled {
        // The heap has grown without wanting them.
        quarry::unmap_idle_slabs();
    }
    let harvest = collect();
    let is_fruitful = harvest.awaiting_finalizers > 0 || harvest.freed * FRUITFUL > walked;

    if is_fruitful || generation == Generation::All {
        cells::settle();
    }
    if generation == Generation::Young {
        let is_mostly_garbage = harvest.unreachable() * 2 > walked;
        PACE.is_hasty
            .set(is_mostly_garbage && threshold() == DEFAULT_THRESHOLD);
    }
    let patience = match generation {
        Generation::Young if !is_fruitful => 2 * PACE.patience.get() + 1,
        _ => 0,
    };
    PACE.patience.set(patience.min(MAX_BATCHES_PASSED_OVER));
    PACE.patience_left.set(PACE.patience.get());
    PACE.cells.set(0);

    allocator::schedule_collection(match generation {
        Generation::Young => scheduled,
        Generation::All => size_at_next_collection(walked, harvest.unreachable()),
    });
    harvest
}

/// The heap may grow by less while collecting is cheap, and while it finds garbage.
fn size_at_next_collection(walked: usize, found: usize) -> usize {
    const SMALL_HEAP: usize = 16 << 20;

    let bytes = allocator::heap_size();
    super::mapped::make_way_for(bytes);
    let walked_in_vain = walked.saturating_sub(found);
    let growth = if found > walked_in_vain / 2 {
        (bytes / 8).max(SLAB_BYTES)
    } else if found > walked_in_vain / 8 {
        bytes / 4
    } else if bytes < SMALL_HEAP {
        bytes / 2
    } else if bytes < 2 * SMALL_HEAP {
        bytes
    } else {
        2 * bytes
    };
    (bytes + growth).max(allocator::FIRST_COLLECTION)
}

/// Gives back to the system what a large drop has left unused.
pub fn tidy() {
    cells::settle();
    allocator::return_unused();
}
