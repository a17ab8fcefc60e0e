//! A way out of a signal handler that has faulted, back to the code that it interrupted.

#![expect(unsafe_code, reason = "it edits the state that a signal has saved")]

use std::cell::Cell;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use libc::{REG_RIP, REG_RSP, ucontext_t};

thread_local! {
    /// That of the handler to retreat from, or null.
    static CONTEXT: Cell<*const ucontext_t> = const { Cell::new(std::ptr::null()) };
}

/// Does some work of a signal handler. If that faults, the handler returns at once.
///
/// # Safety
/// The kernel passed `context` to the handler, which can be abandoned at any point of this work.
pub unsafe fn on_fault<R>(context: &ucontext_t, work: impl FnOnce() -> R) -> R {
    CONTEXT.set(context);
    compiler_fence(SeqCst);
    let result = work();
    compiler_fence(SeqCst);
    CONTEXT.take();
    result
}

/// Has a fault resume as the return from the handler that it was in, and tells whether it was in one.
pub(super) fn take(fault: &mut ucontext_t) -> bool {
    let handler = CONTEXT.take();
    if handler.is_null() {
        return false;
    }
    // SAFETY: the kernel puts a handler's return address just below its context.
    let return_address = unsafe { handler.cast::<i64>().sub(1).read() };
    fault.uc_mcontext.gregs[REG_RSP as usize] = handler.addr() as i64;
    fault.uc_mcontext.gregs[REG_RIP as usize] = return_address;
    true
}

#[cfg(test)]
mod tests {
    use std::ffi::c_int;
    use std::sync::atomic::AtomicUsize;

    use super::*;

    static STEPS: AtomicUsize = AtomicUsize::new(0);

    extern "C" fn handle(_: c_int, _: *mut libc::siginfo_t, context: &ucontext_t) {
        STEPS.fetch_add(1, SeqCst);
        // SAFETY: the read faults before it gives anything, and nothing here needs dropping.
        unsafe { on_fault(context, || std::arch::asm!("mov {}, [8]", out(reg) _)) };
        STEPS.fetch_add(100, SeqCst);
    }

    #[test]
    fn a_handler_that_faults_is_abandoned_and_can_run_again() {
        crate::runtime::crash::catch(libc::SIGSEGV);
        // SAFETY: an all-zero `sigaction` is valid, and the handler has the signature that it asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(libc::SIGUSR1, &action, std::ptr::null_mut());
            libc::raise(libc::SIGUSR1);
            libc::raise(libc::SIGUSR1);
        }
        assert_eq!(STEPS.load(SeqCst), 2);
    }
}
