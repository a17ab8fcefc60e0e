//! `_signal`: handlers, masks and timers. The vm's `runtime::signals` delivers the signals.

use std::cell::OnceCell;
use std::time::Duration;

use minipy_vm::prelude::*;
use minipy_vm::runtime::signals::{self, DEFAULT, IGNORE, LAST, WhenFull};
use minipy_vm::{FromArg, Global};
use rustix::fs::OFlags;
use rustix::io::Errno;

use crate::support::c_types::{Mask, id_value};
use crate::support::constants::constants;
use crate::support::record_class::record_class;
use crate::support::seconds::{self, Seconds};
use crate::support::signal_set::SignalNumber;
use crate::support::{module_error, path};
use crate::syscall::signal::{self, SignalInfo, SignalSet};
use crate::syscall::{self, Deadline, Fd, numeric};

/// What `set_wakeup_fd` takes and gives for none.
const NO_WAKEUP: i32 = -1;

derived_class!(itimer_error, "signal.ItimerError", Exc::OSError.class());

record_class! { fn struct_siginfo = "signal.struct_siginfo" [si_signo si_code si_errno si_pid si_uid si_status si_band] }

pub fn module() -> Namespace {
    let numbers = constants! {
        SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGIOT SIGABRT SIGFPE SIGKILL SIGBUS SIGSEGV SIGSYS SIGPIPE
        SIGALRM SIGTERM SIGUSR1 SIGUSR2 SIGCLD = 17 SIGCHLD SIGPWR SIGIO SIGURG SIGWINCH SIGPOLL SIGSTOP
        SIGTSTP SIGCONT SIGTTIN SIGTTOU SIGVTALRM SIGPROF SIGXCPU SIGXFSZ SIGSTKFLT
        SIG_BLOCK SIG_UNBLOCK SIG_SETMASK ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF
    };
    Namespace::new("_signal")
        .functions(Signals::NATIVES)
        .classes([itimer_error(), struct_siginfo()])
        .values(numbers)
        .value("SIGRTMIN", libc::SIGRTMIN())
        .value("SIGRTMAX", libc::SIGRTMAX())
        .value("NSIG", LAST + 1)
        .value("SIG_DFL", DEFAULT)
        .value("SIG_IGN", IGNORE)
        .value("default_int_handler", default_int_handler())
}

/// It is installed before the module is imported, and must be the same object that the module has.
pub fn default_int_handler() -> Value {
    static MADE: Global<OnceCell<&Obj<Native>>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| Native::function(&Interrupt::NATIVES[0], "_signal").leak())
        .to_value()
}

struct Interrupt;

#[natives]
impl Interrupt {
    /// Raise KeyboardInterrupt. This is the handler that SIGINT starts with.
    fn default_int_handler(_signalnum: i32, _frame: &Value) -> PyResult<()> {
        Err(Exc::KeyboardInterrupt.with_args([]))
    }
}

struct Signals;

#[natives]
impl Signals {
    /// Set what a signal does, and return what it did: a function, SIG_DFL or SIG_IGN.
    fn signal(thread: &mut Thread, signalnum: &Value, handler: &Value) -> PyResult {
        if !thread.is_main {
            raise!(
                ValueError,
                "signal only works in main thread of the main interpreter"
            );
        }
        let SignalNumber(number) = SignalNumber::from_arg(thread, signalnum, "signal")?;
        let is_disposition = matches!(handler.small_int(), Some(DEFAULT | IGNORE));
        if !is_disposition && !protocol::is_callable(thread, handler) {
            raise!(
                TypeError,
                "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"
            );
        }

        // A signal that has already arrived goes to the handler that it arrived under.
        signals::run_handlers(thread)?;
        let before = signals::handler(number);
        signals::set_handler(number, handler.clone())?;
        Ok(before)
    }

    /// Return what a signal does: a function, SIG_DFL or SIG_IGN.
    fn getsignal(signalnum: SignalNumber) -> Value {
        signals::handler(signalnum.0)
    }

    /// Return the description of a signal, or None if it has none.
    fn strsignal(signalnum: SignalNumber) -> Option<Value> {
        let text =
            signal::describe(signalnum.0).filter(|text| !text.starts_with(b"Unknown signal"))?;
        Some(path::decode(&text))
    }

    /// Set whether a signal interrupts system calls, which the kernel restarts otherwise.
    fn siginterrupt(signalnum: SignalNumber, flag: i32) -> PyResult<()> {
        Ok(signal::set_restarting(signalnum.0, flag == 0)?)
    }

    /// Have each signal's number written to this descriptor as it arrives, and return the last one set.
    #[defaults = "warn_on_full_buffer=True"]
    fn set_wakeup_fd(
        thread: &Thread,
        fd: Fd,
        #[keyword] warn_on_full_buffer: Option<bool>,
    ) -> PyResult<i32> {
        if !thread.is_main {
            raise!(
                ValueError,
                "set_wakeup_fd only works in main thread of the main interpreter"
            );
        }
        if fd.0 != NO_WAKEUP && !rustix::fs::fcntl_getfl(fd)?.contains(OFlags::NONBLOCK) {
            raise!(ValueError, "the fd {} must be in non-blocking mode", fd.0);
        }
        let when_full = match warn_on_full_buffer {
            Some(false) => WhenFull::Ignore,
            _ => WhenFull::Warn,
        };
        Ok(signals::set_wakeup_fd(fd.0, when_full))
    }

    /// Send a signal to this thread.
    fn raise_signal(thread: &mut Thread, signalnum: i32) -> PyResult<()> {
        numeric::raise(signalnum)?;
        signals::run_handlers(thread)
    }

    /// Send a signal to a thread of this process.
    fn pthread_kill(thread: &mut Thread, thread_id: Mask, signalnum: i32) -> PyResult<()> {
        signal::send_to_thread(thread, thread_id.0, signalnum)?;
        signals::run_handlers(thread)
    }

    /// Send a signal to the process that a descriptor stands for.
    fn pidfd_send_signal(
        thread: &mut Thread,
        pidfd: Fd,
        signalnum: i32,
        siginfo: Maybe<&Value>,
        flags: Option<i32>,
    ) -> PyResult<()> {
        if siginfo.is_some() {
            raise!(TypeError, "siginfo must be None");
        }
        numeric::pidfd_send_signal(pidfd.0, signalnum, flags.unwrap_or(0))?;
        signals::run_handlers(thread)
    }

    /// Change which signals this thread blocks, and return those that it blocked before.
    fn pthread_sigmask(thread: &mut Thread, how: i32, mask: SignalSet) -> PyResult {
        let before = signal::change_mask(how, &mask)?;
        signals::run_handlers(thread)?;
        before.to_python(thread)
    }

    /// Return the signals that have arrived but are blocked.
    fn sigpending(thread: &mut Thread) -> PyResult {
        signal::pending()?.to_python(thread)
    }

    /// Return all the signals that a program may use.
    fn valid_signals(thread: &mut Thread) -> PyResult {
        SignalSet::full().to_python(thread)
    }

    /// Wait until a signal arrives.
    fn pause(thread: &mut Thread) -> PyResult<()> {
        thread.blocking(rustix::event::pause);
        signals::run_handlers(thread)
    }

    /// Wait for one of these signals, and return its number.
    fn sigwait(thread: &mut Thread, sigset: SignalSet) -> PyResult<i32> {
        Ok(syscall::call(thread, || signal::wait_for(&sigset, None))?.signal)
    }

    /// Wait for one of these signals, and return its struct_siginfo.
    fn sigwaitinfo(thread: &mut Thread, sigset: SignalSet) -> PyResult {
        syscall::call(thread, || signal::wait_for(&sigset, None)).map(info_value)
    }

    /// Wait up to timeout seconds for one of these signals, and return its struct_siginfo or None.
    fn sigtimedwait(
        thread: &mut Thread,
        sigset: SignalSet,
        timeout: Seconds,
    ) -> PyResult<Option<Value>> {
        let deadline = Deadline::after(Some(timeout.non_negative("timeout must be non-negative")?));
        let arrived = syscall::call_until(thread, deadline, |left| {
            match signal::wait_for(&sigset, left) {
                Err(Errno::AGAIN) => Ok(None),
                outcome => outcome.map(Some),
            }
        })?;
        Ok(arrived.map(info_value))
    }

    /// Have SIGALRM sent after this many seconds, and return those that were left of the last alarm.
    fn alarm(seconds: i32) -> u32 {
        numeric::alarm(seconds as u32)
    }

    /// Set a timer to fire after some seconds and then at an interval, and return both as they were.
    #[defaults = "interval=0.0"]
    fn setitimer(
        thread: &mut Thread,
        which: i32,
        seconds: Seconds,
        interval: Option<Seconds>,
    ) -> PyResult<(f64, f64)> {
        let timer = libc::itimerval {
            it_value: timeval(seconds.nanoseconds),
            it_interval: timeval(interval.map_or(0, |interval| interval.nanoseconds)),
        };
        timer_value(thread, signal::set_timer(which, &timer))
    }

    /// Return the seconds until a timer fires, and its interval.
    fn getitimer(thread: &mut Thread, which: i32) -> PyResult<(f64, f64)> {
        timer_value(thread, signal::timer(which))
    }
}

fn info_value(info: SignalInfo) -> Value {
    let fields = [
        info.signal.into(),
        info.code.into(),
        info.errno.into(),
        info.pid.into(),
        id_value(info.uid),
        info.status.into(),
        info.band.into(),
    ];
    Record::of(struct_siginfo(), fields)
}

/// It is rounded up, since zero would stop the timer.
fn timeval(nanoseconds: i64) -> libc::timeval {
    let time = Duration::from_micros(nanoseconds.unsigned_abs().div_ceil(1000));
    libc::timeval {
        tv_sec: time.as_secs() as i64 * nanoseconds.signum(),
        tv_usec: i64::from(time.subsec_micros()) * nanoseconds.signum(),
    }
}

fn timer_value(
    thread: &mut Thread,
    timer: rustix::io::Result<libc::itimerval>,
) -> PyResult<(f64, f64)> {
    let timer = timer.map_err(|error| module_error::from_errno(thread, itimer_error(), error))?;
    Ok((
        seconds::of_timeval(timer.it_value),
        seconds::of_timeval(timer.it_interval),
    ))
}
