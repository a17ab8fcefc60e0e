//! A record of each block and cell that is allocated, for `tracemalloc`.
//!
//! While it is open the free lists stay empty, so every cell comes and goes by a slow path that reports here.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use super::cells;
use super::stress::Stress;

#[derive(Clone, Copy)]
pub struct Entry {
    pub size: usize,
    /// What [`set_origin`] was last given.
    pub origin: u32,
}

#[derive(Default)]
pub struct Ledger {
    /// By address.
    pub entries: HashMap<usize, Entry>,
    pub total: usize,
    pub peak: usize,
}

/// A thread allocates without the global lock too.
static LEDGER: Mutex<Option<Ledger>> = Mutex::new(None);
static ORIGIN: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static IS_OFF_THE_RECORD: Cell<bool> = const { Cell::new(false) };
}

#[inline(always)]
pub fn is_open() -> bool {
    Stress::LEDGER.is_on()
}

pub(crate) fn open() {
    cells::settle();
    Stress::LEDGER.switch_on();
}

pub(crate) fn close() {
    Stress::LEDGER.switch_off();
    with(std::mem::take);
}

pub(crate) fn set_origin(origin: u32) {
    ORIGIN.store(origin, Relaxed);
}

/// What this thread allocates and frees meanwhile is not recorded.
pub fn off_the_record<R>(action: impl FnOnce() -> R) -> R {
    let outer = IS_OFF_THE_RECORD.replace(true);
    let result = action();
    IS_OFF_THE_RECORD.set(outer);
    result
}

/// `action` must not call this again.
pub fn with<R>(action: impl FnOnce(&mut Ledger) -> R) -> R {
    off_the_record(|| {
        let mut ledger = LEDGER.lock().unwrap_or_else(PoisonError::into_inner);
        action(ledger.get_or_insert_default())
    })
}

#[cold]
pub(super) fn note_allocation(address: usize, size: usize) {
    if address == 0 || IS_OFF_THE_RECORD.get() {
        return;
    }
    let origin = ORIGIN.load(Relaxed);
    with(|ledger| {
        let stale = ledger.entries.insert(address, Entry { size, origin });
        ledger.total -= stale.map_or(0, |entry| entry.size);
        ledger.total += size;
        ledger.peak = ledger.peak.max(ledger.total);
    });
}

#[cold]
pub(super) fn note_release(address: usize) {
    if IS_OFF_THE_RECORD.get() {
        return;
    }
    with(|ledger| {
        let entry = ledger.entries.remove(&address);
        ledger.total -= entry.map_or(0, |entry| entry.size);
    });
}
