//! Signals. The native handler only notes one; the main thread runs Python's at its next poll.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;

use crate::Late;
use crate::prelude::*;
use crate::runtime::poll::{self, Request};

/// Bit `n - 1` is signal `n`.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// Where each signal's number is written as it arrives, or -1.
pub static WAKEUP_FD: AtomicI32 = AtomicI32::new(-1);
static HANDLERS: Late<HashMap<i32, Value>> = Late::new();

/// Acts as if the signal, from 1 to 64, had arrived.
pub extern "C" fn note(signal: i32) {
    PENDING.fetch_or(1 << (signal - 1), Relaxed);
    poll::request(Request::SIGNAL);
    let wakeup = WAKEUP_FD.load(Relaxed);
    if wakeup >= 0 {
        // SAFETY: `write` is async-signal-safe, and the interrupted code gets its `errno` back.
        unsafe {
            let saved = *libc::__errno_location();
            libc::write(wakeup, [signal as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = saved;
        }
    }
}

/// A callable, or the number of `SIG_DFL` or `SIG_IGN`.
pub fn handler(signal: i32) -> Value {
    HANDLERS.borrow().get(&signal).cloned().unwrap_or_else(|| {
        // SAFETY: an all-zero `sigaction` is valid, and the call only fills it in.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action
        };
        usize::from(action.sa_sigaction == libc::SIG_IGN).into()
    })
}

pub fn set_handler(signal: i32, handler: Value) -> std::io::Result<()> {
    // SAFETY: `note` is async-signal-safe, and an all-zero `sigaction` is valid. Without
    // `SA_RESTART`, a blocked call returns, so that the signal is seen.
    let status = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = match handler.as_i64() {
            Some(0) => libc::SIG_DFL,
            Some(_) => libc::SIG_IGN,
            None => note as *const () as usize,
        };
        libc::sigaction(signal, &action, std::ptr::null_mut())
    };
    if status != 0 {
        return Err(std::io::Error::last_os_error());
    }
    HANDLERS.borrow_mut().insert(signal, handler);
    Ok(())
}

pub(crate) fn forget_handlers() {
    drop(HANDLERS.take());
}

pub(crate) fn run_handlers(thread: &mut Thread) -> PyResult<()> {
    while let pending @ 1.. = PENDING.load(Relaxed) {
        let signal = pending.trailing_zeros() as i32 + 1;
        if PENDING
            .fetch_and(!(1 << (signal - 1)), Relaxed)
            .count_ones()
            > 1
        {
            poll::request(Request::SIGNAL);
        }
        let (handler, frame) = (
            handler(signal),
            thread.visible_frames().next().map(FrameObject::of),
        );
        if handler.as_i64().is_none() {
            protocol::call(thread, &handler, &[i64::from(signal).into(), frame.into()])?;
        }
    }
    Ok(())
}

/// Ends the process by SIGINT, which tells a shell that the user stopped it.
pub fn die_of_interrupt() {
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::raise(libc::SIGINT);
    }
}
