//! The last words of a process that cannot go on: after a panic, a fault of the processor, or a
//! failed allocation that nothing could turn into an exception.
//!
//! The runtime may be in any state, so each step may fail in its turn. That only brings the process
//! back here, for the step after it.

#![expect(
    unsafe_code,
    reason = "it handles signals and reads frames after a fault"
)]

use std::ffi::c_int;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::heap::HAS_REFUSED;
use crate::runtime::{Thread, lock, retreat, stream};
use crate::seams::library::import;
use crate::seams::representations::Str;

const FAULTS: [(c_int, &str); 4] = [
    (libc::SIGSEGV, "segmentation fault"),
    (libc::SIGBUS, "bus error"),
    (libc::SIGILL, "illegal instruction"),
    (libc::SIGFPE, "arithmetic fault"),
];
const SHOWN_FRAMES: usize = 100;
/// A step may wait for a lock that the failed code holds.
const SECONDS_TO_REPORT: u32 = 5;

/// The stack that signal handlers start on is tiny, and there may be no memory for a new one.
#[repr(align(16))]
struct ReportingStack(#[expect(dead_code, reason = "only the processor reads it")] [u8; 256 << 10]);

static mut REPORTING_STACK: ReportingStack = ReportingStack([0; _]);

enum Cause {
    /// What went wrong in minipy itself, and the signal to die of.
    Bug(String, c_int),
    OutOfMemory,
    /// The program asked for this signal, with `os.kill` or `os.abort`.
    Requested(c_int),
}

type Step = fn(&mut Thread, &Cause);

/// The first cause. Any later one comes of trying to report it.
static CAUSE: OnceLock<Cause> = OnceLock::new();
static WITNESS: OnceLock<fn(&Thread, c_int)> = OnceLock::new();

/// Has this function told of the signal that the process is about to die of. It must run no Python code.
pub fn set_witness(witness: fn(&Thread, c_int)) {
    WITNESS.get_or_init(|| witness);
}

pub(crate) fn install_handlers() {
    std::panic::set_hook(Box::new(|panic| {
        end(|| Cause::Bug(panic.to_string(), libc::SIGABRT))
    }));
    for (signal, _) in FAULTS {
        catch(signal);
    }
    catch(libc::SIGABRT);
}

pub(super) fn catch(signal: c_int) {
    // SAFETY: an all-zero `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let is_from_kernel = info.si_code > 0;
    if is_from_kernel && retreat::take(context) {
        return;
    }
    let fault = FAULTS.iter().find(|&&(number, _)| number == signal);
    match fault {
        Some(&(_, name)) if is_from_kernel => end(|| Cause::Bug(name.into(), signal)),
        // Rust aborts when an allocation fails, and when a panic meets another.
        None if CAUSE.get().is_some() || HAS_REFUSED.load(Relaxed) => end(|| Cause::OutOfMemory),
        _ => end(|| Cause::Requested(signal)),
    }
}

impl Cause {
    /// Without one, the status is that of an uncaught exception.
    fn signal(&self) -> Option<c_int> {
        match *self {
            Self::Bug(_, signal) | Self::Requested(signal) => Some(signal),
            Self::OutOfMemory => None,
        }
    }

    fn steps(&self) -> &'static [Step] {
        match self {
            Self::Bug(..) => &[flush_output, tell_witness, print_stack],
            Self::OutOfMemory => &[flush_output, print_stack],
            Self::Requested(_) => &[tell_witness],
        }
    }

    fn explain(&self) {
        match self {
            Self::Bug(what, _) => {
                say(format_args!("minipy: internal error: {what}"));
                say(format_args!(
                    "This is a bug in minipy. To rule out the JIT, run again with `minipy --tier2=off ...`."
                ));
            }
            Self::OutOfMemory => say(format_args!("MemoryError")),
            Self::Requested(_) => {}
        }
    }
}

/// Unlike `eprintln!`, it does not panic if the line cannot be written.
fn say(line: std::fmt::Arguments) {
    writeln!(std::io::stderr(), "{line}").ok();
}

fn end(cause: impl FnOnce() -> Cause) -> ! {
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(SECONDS_TO_REPORT);
    }
    // SAFETY: the stack is aligned, and any earlier use of it is never returned to. A panic does not
    // unwind, but comes back here.
    let signal = unsafe {
        let stack = (&raw mut REPORTING_STACK).cast();
        psm::on_stack(stack, size_of::<ReportingStack>(), || {
            report(CAUSE.get_or_init(cause))
        })
    };
    die(signal)
}

/// Takes the steps that have not been tried yet, and gives the signal to die of.
fn report(cause: &Cause) -> Option<c_int> {
    static NEXT_STEP: AtomicUsize = AtomicUsize::new(0);

    while let Some(step) = cause.steps().get(NEXT_STEP.fetch_add(1, Relaxed)) {
        if let Some(mut thread) = lock::current() {
            // SAFETY: the code that had borrowed the thread never goes on.
            step(unsafe { thread.as_mut() }, cause);
        }
    }
    cause.explain();
    cause.signal()
}

fn flush_output(thread: &mut Thread, _cause: &Cause) {
    // This is another stack, and whatever was running will not go on.
    thread.native_limit = 0;
    thread.in_leaf = false;
    thread.tier2 = None;

    for name in ["__stdout__", "stdout", "__stderr__", "stderr"].map(Str::intern) {
        // No Python code is trusted to run.
        if let Some(file) = import::sys_attribute(thread, name)
            && file.class().is_built_in
            && file.class().module == "_io"
        {
            stream::flush(thread, name).ok();
        }
    }
}

fn tell_witness(thread: &mut Thread, cause: &Cause) {
    if let (Some(witness), Some(signal)) = (WITNESS.get(), cause.signal()) {
        witness(thread, signal);
    }
}

/// Compiled code writes its position out only now and then, so the last line may be an earlier one.
fn print_stack(thread: &mut Thread, _cause: &Cause) {
    say(format_args!("Python stack (most recent call first):"));
    for frame in thread.visible_frames().take(SHOWN_FRAMES) {
        let unit = frame.unit();
        let line = unit.line(frame.index());
        say(format_args!(
            "  File \"{}\", line {line}, in {}",
            unit.filename, unit.code.name
        ));
    }
}

fn die(signal: Option<c_int>) -> ! {
    // SAFETY: none of these calls touches memory.
    unsafe {
        if let Some(signal) = signal {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
        libc::_exit(1)
    }
}
