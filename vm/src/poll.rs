//! Work that waits for a safe point. Each loop, in every tier, tests one word.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::memory::{self, release::FINALIZER_QUEUE};
use crate::types::Generator;
use crate::{Exc, PyResult, Thread, intern, ops, report};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Request: u32 {
        const INTERRUPT = 1;
        const FINALIZE = 2;
        const COLLECT = 4;
    }
}

pub static POLL_WORD: AtomicU32 = AtomicU32::new(0);

pub fn request(what: Request) {
    POLL_WORD.fetch_or(what.bits(), Relaxed);
}

#[inline(always)]
pub fn is_pending() -> bool {
    POLL_WORD.load(Relaxed) != 0
}

#[cold]
pub fn service(thread: &mut Thread) -> PyResult<()> {
    if thread.in_leaf {
        return if POLL_WORD.load(Relaxed) & Request::INTERRUPT.bits() == 0 { Ok(()) } else { thread.leave_leaf() };
    }
    let requests = Request::from_bits_retain(POLL_WORD.swap(0, Relaxed));
    if requests.contains(Request::COLLECT) && memory::is_collector_enabled() {
        memory::collect(thread);
    }
    run_finalizers(thread);
    if requests.contains(Request::INTERRUPT) { Err(Exc::KeyboardInterrupt.with_args([])) } else { Ok(()) }
}

pub fn run_finalizers(thread: &mut Thread) {
    // A finalizer polls too. Leaving the queue to the outermost call keeps them in order.
    if std::mem::replace(&mut thread.is_finalizing, true) {
        return;
    }
    while let Some(object) = { FINALIZER_QUEUE.borrow_mut().pop_front() } {
        let outcome = match object.downcast::<Generator>() {
            Some(generator) => Generator::close(generator, thread).map(Some),
            None if let Some(reference) = object.downcast::<memory::WeakRef>() => {
                ops::call(thread, &reference.callback.replace(crate::Value::NONE), std::slice::from_ref(&object))
                    .map(Some)
            }
            None => ops::call_special(thread, &object, intern!("__del__"), &[]),
        };
        if let Err(error) = outcome {
            report::unraisable(thread, &object, error);
        }
    }
    thread.is_finalizing = false;
}

pub(crate) fn catch_interrupts() {
    extern "C" fn on_interrupt(_signal: libc::c_int) {
        request(Request::INTERRUPT);
    }
    // SAFETY: the handler only sets an atomic, and an all-zero `sigaction` is valid. Without
    // `SA_RESTART`, a blocked read or sleep returns so that the interrupt is seen.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_interrupt as *const () as usize;
        libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
    }
}

/// Ends the process by SIGINT, which tells a shell that the user stopped it.
pub fn die_of_interrupt() {
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::raise(libc::SIGINT);
    }
}

/// Runs the finalizers of a module's own variables as the program ends. Nothing is freed, because
/// the process is about to end and finalizers may still use any of it.
pub fn finalize_namespace(thread: &mut Thread, namespace: &crate::types::Dict) {
    for (_, value) in namespace.snapshot(thread) {
        if let Some(header) = value.header().filter(|header| header.shape().may_finalize.get()) {
            // SAFETY: the value keeps the object alive.
            unsafe { memory::release::queue_finalizer(header.into(), header.shape()) };
        }
    }
    run_finalizers(thread);
}
