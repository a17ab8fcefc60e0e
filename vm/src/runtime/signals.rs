//! Signals. The native handler only notes one; the main thread runs Python's at its next poll.

#![expect(unsafe_code, reason = "it installs signal handlers")]

use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};

use hashbrown::HashMap;
use rustix::io::Errno;

use crate::Late;
use crate::heap::Value;
use crate::runtime::poll::{self, Request};
use crate::runtime::report;
use crate::runtime::{PyResult, Thread};
use crate::seams::operations::call;
use crate::seams::representations::FrameObject;

/// Signals are numbered from 1 to this.
pub const LAST: i32 = 64;
/// The values of `signal.SIG_DFL` and `signal.SIG_IGN`.
pub const DEFAULT: i64 = 0;
pub const IGNORE: i64 = 1;

/// Bit `n - 1` is signal `n`.
static PENDING: AtomicU64 = AtomicU64::new(0);
static HANDLERS: Late<HashMap<i32, Value>> = Late::new();

/// Where each signal's number is written as it arrives, or -1.
static WAKEUP_FD: AtomicI32 = AtomicI32::new(-1);
static WARNS_WHEN_FULL: AtomicBool = AtomicBool::new(true);
/// The `errno` of a write to it that has not been reported yet, or 0.
static WAKEUP_ERROR: AtomicI32 = AtomicI32::new(0);

/// What to do when the wakeup descriptor has no room.
#[derive(PartialEq, Eq)]
pub enum WhenFull {
    Warn,
    Ignore,
}

/// Gives the descriptor that this one replaces.
pub fn set_wakeup_fd(fd: i32, when_full: WhenFull) -> i32 {
    WARNS_WHEN_FULL.store(when_full == WhenFull::Warn, SeqCst);
    WAKEUP_FD.swap(fd, SeqCst)
}

/// Acts as if the signal, from 1 to [`LAST`], had arrived. It leaves `errno` alone, and takes no lock.
pub extern "C" fn note(signal: i32) {
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    poll::request(Request::SIGNAL);

    let wakeup = WAKEUP_FD.load(SeqCst);
    if wakeup < 0 {
        return;
    }
    // SAFETY: the number is not -1. If the program has closed it, the write only fails.
    let wakeup = unsafe { BorrowedFd::borrow_raw(wakeup) };
    if let Err(error) = rustix::io::write(wakeup, &[signal as u8])
        && (error != Errno::AGAIN || WARNS_WHEN_FULL.load(SeqCst))
    {
        WAKEUP_ERROR.store(error.raw_os_error(), SeqCst);
    }
}

/// A callable, [`DEFAULT`] or [`IGNORE`].
pub fn handler(signal: i32) -> Value {
    if let Some(handler) = HANDLERS.borrow().get(&signal) {
        return handler.clone();
    }
    // SAFETY: an all-zero `sigaction` is valid, and the call only fills it in.
    let inherited = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    };
    match inherited {
        libc::SIG_IGN => IGNORE.into(),
        _ => DEFAULT.into(),
    }
}

pub fn set_handler(signal: i32, handler: Value) -> std::io::Result<()> {
    let native = match handler.as_i64() {
        Some(DEFAULT) => libc::SIG_DFL,
        Some(IGNORE) => libc::SIG_IGN,
        _ => note as *const () as usize,
    };
    // SAFETY: `note` is async-signal-safe, and an all-zero `sigaction` is valid. Without
    // `SA_RESTART`, a blocked call returns, so that the signal is seen.
    let status = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = native;
        libc::sigaction(signal, &action, std::ptr::null_mut())
    };
    if status != 0 {
        return Err(std::io::Error::last_os_error());
    }
    HANDLERS.borrow_mut().insert(signal, handler);
    Ok(())
}

/// Makes exceptions of Ctrl-C, of a broken pipe and of a file that grows past its limit.
pub fn install_defaults(on_interrupt: Value) -> std::io::Result<()> {
    if handler(libc::SIGINT).as_i64() == Some(DEFAULT) {
        set_handler(libc::SIGINT, on_interrupt)?;
    }
    set_handler(libc::SIGPIPE, IGNORE.into())?;
    set_handler(libc::SIGXFSZ, IGNORE.into())
}

pub(crate) fn forget_handlers() {
    drop(HANDLERS.take());
}

/// The child of a `fork` does not answer the signals that were sent to its parent.
pub(super) fn forget_pending() {
    PENDING.store(0, SeqCst);
}

/// Another thread may have taken a request that only the main one can serve.
pub(super) fn renew_request() {
    if PENDING.load(SeqCst) != 0 {
        poll::request(Request::SIGNAL);
    }
}

/// Runs the handlers of the signals that have arrived, if this is the main thread.
pub fn run_handlers(thread: &mut Thread) -> PyResult<()> {
    if !thread.is_main {
        return Ok(());
    }
    while let pending @ 1.. = PENDING.load(SeqCst) {
        thread.leave_leaf()?;
        let index = pending.trailing_zeros();
        PENDING.fetch_and(!(1 << index), SeqCst);
        report_wakeup_error(thread);

        if let Err(error) = run_handler(thread, index as i32 + 1) {
            renew_request();
            return Err(error);
        }
    }
    Ok(())
}

fn run_handler(thread: &mut Thread, signal: i32) -> PyResult<()> {
    let handler = handler(signal);
    if matches!(handler.as_i64(), Some(DEFAULT | IGNORE)) {
        return Ok(());
    }
    let frame = thread.visible_frames().next().map(FrameObject::of);
    call(thread, &handler, &[signal.into(), frame.into()])?;
    Ok(())
}

fn report_wakeup_error(thread: &mut Thread) {
    let number = WAKEUP_ERROR.swap(0, SeqCst);
    if number != 0 {
        let message = "Exception ignored while trying to write to the signal wakeup fd";
        let error = Errno::from_raw_os_error(number).into();
        report::unraisable(thread, message, Value::NONE, error);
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
