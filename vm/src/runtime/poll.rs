//! Work that waits for a safe point. Each loop, in every tier, tests one word.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::assumption::{Change, Latch};
use super::{Exc, PyResult, Thread, collections, profiling, report, signals};
use crate::heap::release::FINALIZER_QUEUE;
use crate::heap::{self, Value, WeakRef};
use crate::seams::interpreter::Unit;
use crate::seams::library::import::is_loading_library;
use crate::seams::operations::{call, call_special};
use crate::seams::representations::{Dict, Generator};
use crate::{Global, intern};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Request: u32 {
        const SIGNAL = 1;
        const FINALIZE = 2;
        const COLLECT = 4;
        /// Another thread has waited long enough for the global lock.
        const SWITCH = 8;
        const SAMPLE = 16;
        /// Stays set while the running thread is traced.
        const TRACE = 32;
        const MEMORY_ERROR = 64;
        /// Much memory has been dropped.
        const TIDY = 128;
    }
}

pub static POLL_WORD: AtomicU32 = AtomicU32::new(0);

pub fn request(what: Request) {
    POLL_WORD.fetch_or(what.bits(), Relaxed);
}

pub(crate) fn withdraw(what: Request) {
    POLL_WORD.fetch_and(!what.bits(), Relaxed);
}

#[inline(always)]
pub fn is_pending() -> bool {
    POLL_WORD.load(Relaxed) != 0
}

#[inline(always)]
pub fn has_finalizers_to_run() -> bool {
    POLL_WORD.load(Relaxed) & Request::FINALIZE.bits() != 0
}

static HAS_FINALIZERS: Global<Latch> = Global::new(Latch::new());

/// Whether compiled code must release each object on time, and poll after that.
pub fn are_deaths_watched() -> bool {
    HAS_FINALIZERS.is_set()
}

/// Says that some object's death is to run Python code, or to close a file. What the library sets up as
/// it is imported does not count until it has run, since most programs never meet it.
pub(crate) fn watch_deaths() {
    if !is_loading_library() {
        HAS_FINALIZERS.set(Change::FirstFinalizer);
    }
}

/// Runs the finalizers that tier 1 would have run by now, and does nothing else that a poll does.
#[inline(always)]
pub fn catch_up(thread: &mut Thread) {
    if has_finalizers_to_run() {
        withdraw(Request::FINALIZE);
        run_finalizers(thread);
    }
}

/// Does whatever has been requested.
#[cold]
pub fn service(thread: &mut Thread) -> PyResult<()> {
    if thread.in_leaf {
        let urgent = Request::SIGNAL | Request::MEMORY_ERROR;
        if POLL_WORD.load(Relaxed) & urgent.bits() != 0 {
            thread.leave_leaf()?;
        }
        return Ok(());
    }

    let mut standing = Request::empty();
    standing.set(Request::TRACE, thread.is_traced);
    if POLL_WORD.load(Relaxed) == Request::TRACE.bits() && thread.is_traced {
        return Ok(());
    }
    let requests = Request::from_bits_retain(POLL_WORD.swap(standing.bits(), Relaxed));

    if requests.contains(Request::SAMPLE)
        && let Some(profiler) = profiling::PROFILER.get()
    {
        profiler.collect_samples(thread);
    }
    if requests.contains(Request::MEMORY_ERROR) {
        // A collection needs memory too.
        request(requests - Request::MEMORY_ERROR - Request::COLLECT);
        return Err(Exc::MemoryError.with_args([]));
    }
    if requests.contains(Request::COLLECT) {
        collections::collect_if_due(thread);
    }
    if requests.contains(Request::TIDY) {
        heap::pacing::tidy();
    }
    run_finalizers(thread);
    if requests.contains(Request::SWITCH) {
        // The lock is let go of, and asked for again from the back of the queue.
        thread.blocking(|| ());
    }
    if requests.contains(Request::SIGNAL) {
        signals::run_handlers(thread)?;
    }
    Ok(())
}

/// Tells whether there were any.
pub fn run_finalizers(thread: &mut Thread) -> bool {
    // A finalizer polls too. Leaving the queue to the outermost call keeps them in order.
    if FINALIZER_QUEUE.borrow().is_empty() || std::mem::replace(&mut thread.is_finalizing, true) {
        return false;
    }
    while let Some(object) = { FINALIZER_QUEUE.borrow_mut().pop_front() } {
        finalize(thread, &object);
    }
    thread.is_finalizing = false;
    true
}

fn finalize(thread: &mut Thread, object: &Value) {
    // These two have only lingered.
    if let Some(namespace) = object.exact::<Dict>() {
        return namespace.revoke_assumptions(thread);
    }
    if let Some(unit) = object.exact::<Unit>() {
        return unit.unchanged.revoke(Change::Death);
    }

    let reentries = thread.reentries;
    run_clean_up(thread, object);
    if thread.reentries != reentries {
        watch_deaths();
    }
}

fn run_clean_up(thread: &mut Thread, object: &Value) {
    if let Some(generator) = object.downcast::<Generator>() {
        Generator::finalize(thread, generator);
    } else if let Some(reference) = object.downcast::<WeakRef>() {
        let callback = reference.callback.replace(Value::NONE);
        if let Err(error) = call(thread, &callback, std::slice::from_ref(object)) {
            let complaint = "Exception ignored while calling weakref callback";
            report::unraisable_about(thread, complaint, &callback, error);
        }
    } else if let Err(error) = call_special(thread, object, intern!("__del__"), &[]) {
        let method = object.class().lookup(thread, intern!("__del__"));
        let complaint = "Exception ignored while calling deallocator";
        report::unraisable_about(thread, complaint, &method.into(), error);
    }
}
