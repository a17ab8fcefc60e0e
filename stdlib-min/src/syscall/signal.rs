//! Sets of signals, masks, waiting for signals, and the timers that send them.

use std::time::Duration;

use minipy_vm::prelude::*;
use minipy_vm::runtime::{lock, signals};
use rustix::io::{Errno, Result};

use super::{checked, copy_string, status};

#[derive(Clone, Copy)]
pub struct SignalSet(pub(super) libc::sigset_t);

impl SignalSet {
    pub fn empty() -> Self {
        // SAFETY: a set is an array of bits.
        Self(unsafe { std::mem::zeroed() })
    }

    /// All but those that the C library keeps for its threads.
    pub fn full() -> Self {
        let mut set = Self::empty();
        // SAFETY: the call only fills in the set.
        unsafe { libc::sigfillset(&mut set.0) };
        set
    }

    /// A number that no program may use is left out.
    pub fn insert(&mut self, signal: i32) {
        // SAFETY: the call checks the number, and changes only the set.
        unsafe { libc::sigaddset(&mut self.0, signal) };
    }

    pub fn members(&self) -> impl Iterator<Item = i32> {
        // SAFETY: the call only reads the set.
        (1..=signals::LAST).filter(|&signal| unsafe { libc::sigismember(&self.0, signal) } == 1)
    }
}

/// Changes which signals this thread blocks, and gives those that it blocked before.
pub fn change_mask(how: i32, signals: &SignalSet) -> Result<SignalSet> {
    let mut before = SignalSet::empty();
    // SAFETY: the call reads one set and fills in the other.
    status(unsafe { libc::pthread_sigmask(how, &signals.0, &mut before.0) })?;
    Ok(before)
}

pub fn pending() -> Result<SignalSet> {
    let mut set = SignalSet::empty();
    // SAFETY: the call only fills in the set.
    checked(unsafe { libc::sigpending(&mut set.0) })?;
    Ok(set)
}

/// What the kernel tells of a signal, or of a child's change of state.
pub struct SignalInfo {
    pub signal: i32,
    pub code: i32,
    pub errno: i32,
    pub pid: i32,
    pub uid: u32,
    pub status: i32,
    pub band: i64,
}

impl SignalInfo {
    /// `call` gives -1 on failure.
    pub(super) fn filled_by(call: impl FnOnce(&mut libc::siginfo_t) -> i32) -> Result<Self> {
        // SAFETY: all zeros is a valid `siginfo_t`.
        let mut info: libc::siginfo_t = unsafe { std::mem::zeroed() };
        checked(call(&mut info))?;
        // SAFETY: the union is all initialized, and any bits are valid for these fields.
        unsafe {
            Ok(Self {
                signal: info.si_signo,
                code: info.si_code,
                errno: info.si_errno,
                pid: info.si_pid(),
                uid: info.si_uid(),
                status: info.si_status(),
                // `si_band` is a long that shares its place with `si_addr`.
                band: info.si_addr().addr() as i64,
            })
        }
    }
}

/// Takes one of these signals once it is pending. Gives `EAGAIN` if time runs out.
pub fn wait_for(signals: &SignalSet, timeout: Option<Duration>) -> Result<SignalInfo> {
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs() as i64,
        tv_nsec: timeout.subsec_nanos().into(),
    });
    let timeout = timeout
        .as_ref()
        .map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: the call reads the set and any timeout, and fills in the details.
    SignalInfo::filled_by(|info| unsafe { libc::sigtimedwait(&signals.0, info, timeout) })
}

pub fn send_to_thread(_thread: &Thread, id: u64, signal: i32) -> Result<()> {
    if !lock::is_running(id) {
        return Err(Errno::SRCH);
    }
    // SAFETY: the thread is running, and cannot end while we hold the global lock.
    status(unsafe { libc::pthread_kill(id, signal) })
}

pub fn describe(signal: i32) -> Option<Vec<u8>> {
    // SAFETY: the call gives a string, which lasts until this thread calls it again.
    unsafe { copy_string(libc::strsignal(signal)) }
}

fn action(signal: i32) -> Result<libc::sigaction> {
    // SAFETY: all zeros is a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut action = std::mem::zeroed();
        checked(libc::sigaction(signal, std::ptr::null(), &mut action))?;
        Ok(action)
    }
}

/// Sets whether the kernel itself restarts the calls that this signal interrupts.
pub fn set_restarting(signal: i32, restarts: bool) -> Result<()> {
    let mut action = action(signal)?;
    action.sa_flags &= !libc::SA_RESTART;
    if restarts {
        action.sa_flags |= libc::SA_RESTART;
    }
    // SAFETY: the handler is the one that is already installed.
    checked(unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) }).map(drop)
}

pub(super) fn restore_default(signal: i32) {
    // SAFETY: the call touches no memory of ours.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// Gives each signal that has a handler its default action, as running a program would.
pub(super) fn drop_handlers() {
    for signal in 1..=signals::LAST {
        if let Ok(action) = action(signal)
            && !matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN)
        {
            restore_default(signal);
        }
    }
}

const STOPPED_TIMER: libc::itimerval = {
    let zero = libc::timeval {
        tv_sec: 0,
        tv_usec: 0,
    };
    libc::itimerval {
        it_interval: zero,
        it_value: zero,
    }
};

pub fn timer(which: i32) -> Result<libc::itimerval> {
    let mut timer = STOPPED_TIMER;
    // SAFETY: the call only fills in the timer.
    checked(unsafe { libc::getitimer(which, &mut timer) })?;
    Ok(timer)
}

/// Gives the timer as it was.
pub fn set_timer(which: i32, timer: &libc::itimerval) -> Result<libc::itimerval> {
    let mut before = STOPPED_TIMER;
    // SAFETY: the call reads one timer and fills in the other.
    checked(unsafe { libc::setitimer(which, timer, &mut before) })?;
    Ok(before)
}
