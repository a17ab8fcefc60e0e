//! `_tracemalloc`: how much memory each line has allocated.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use minipy_vm::heap::ledger::{self, Entry, Ledger};
use minipy_vm::interp::tracing;
use minipy_vm::prelude::*;

/// CPython's number for the memory of Python itself.
const DOMAIN: i32 = 0;

static FRAME_LIMIT: AtomicU16 = AtomicU16::new(1);

pub fn module() -> Namespace {
    Namespace::new("_tracemalloc").functions(Allocations::NATIVES)
}

/// By their numbers, each as a tuple of files with lines.
fn tracebacks() -> HashMap<u32, Value> {
    let mut tracebacks = HashMap::new();
    for (number, mut origin) in tracing::origins() {
        if origin.is_empty() {
            origin.push(("<unknown>".into(), 0));
        }
        let frames = origin.into_iter().map(Value::from);
        tracebacks.insert(number, Tuple::new(frames).into());
    }
    tracebacks
}

struct Allocations;

#[natives]
impl Allocations {
    /// Start to record allocations, each with this many frames at most.
    #[defaults = "nframe=1"]
    fn start(thread: &mut Thread, nframe: Option<i32>) -> PyResult<()> {
        let Ok(limit @ 1..) = u16::try_from(nframe.unwrap_or(1)) else {
            raise!(
                ValueError,
                "the number of frames must be in range [1; 65535]"
            )
        };
        if !ledger::is_open() {
            FRAME_LIMIT.store(limit, Relaxed);
            tracing::start_tracing_allocations(thread, limit.into());
        }
        Ok(())
    }

    /// Stop recording, and forget what was recorded.
    fn stop(thread: &mut Thread) {
        tracing::stop_tracing_allocations(thread);
    }

    /// Return whether allocations are being recorded.
    fn is_tracing() -> bool {
        ledger::is_open()
    }

    /// Forget the allocations so far.
    fn clear_traces() {
        ledger::with(|ledger| *ledger = Ledger::default());
    }

    /// Return how many frames are kept with an allocation.
    fn get_traceback_limit() -> u16 {
        FRAME_LIMIT.load(Relaxed)
    }

    /// Return the bytes of the recorded allocations that are still in use, and the most that there have been.
    fn get_traced_memory() -> (usize, usize) {
        ledger::with(|ledger| (ledger.total, ledger.peak))
    }

    /// Take the present use as the most that there has been.
    fn reset_peak() {
        ledger::with(|ledger| ledger.peak = ledger.total);
    }

    /// Return the bytes that the record itself takes.
    fn get_tracemalloc_memory() -> usize {
        ledger::with(|ledger| size_of::<Ledger>() + ledger.entries.allocation_size())
    }

    /// Return the domain, the size and the frames of each allocation that is in use.
    fn _get_traces() -> Vec<Value> {
        ledger::off_the_record(|| {
            let entries = ledger::with(|ledger| Vec::from_iter(ledger.entries.values().copied()));
            let tracebacks = tracebacks();
            let describe = |Entry { size, origin }| {
                let frames = tracebacks.get(&origin)?.clone();
                Some(Tuple::new([DOMAIN.into(), size.into(), frames, Value::NONE]).into())
            };
            entries.into_iter().filter_map(describe).collect()
        })
    }

    /// Return the frames that made an object, or None.
    fn _get_object_traceback(obj: &Value) -> Option<Value> {
        let address = obj.bits() as usize;
        let entry = ledger::with(|ledger| ledger.entries.get(&address).copied())?;
        ledger::off_the_record(|| tracebacks().remove(&entry.origin))
    }
}
