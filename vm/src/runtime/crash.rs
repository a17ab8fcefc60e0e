//! The last words of a process that cannot go on: after a panic, a fault of the processor, or a
//! failed allocation that nothing could turn into an exception.
//!
//! The runtime may be in any state, so each step may fail in its turn. That only brings the process
//! back here, for the step after it.

#![expect(
    unsafe_code,
    reason = "it handles signals and reads frames after a fault"
)]

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::heap::HAS_REFUSED;
use crate::runtime::{Thread, lock, stream};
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

struct Cause {
    /// The last lines of the report.
    text: String,
    /// What the process dies of. Without one, its status is that of an uncaught exception.
    signal: Option<c_int>,
}

static CAUSE: OnceLock<Cause> = OnceLock::new();

pub(crate) fn install_handlers() {
    std::panic::set_hook(Box::new(|panic| {
        end(|| Cause::internal(&panic.to_string(), libc::SIGABRT))
    }));
    for signal in FAULTS
        .map(|fault| fault.0)
        .into_iter()
        .chain([libc::SIGABRT])
    {
        // SAFETY: an all-zero `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    let is_from_kernel = info.si_code > 0;
    match FAULTS.iter().find(|fault| fault.0 == signal) {
        Some((_, name)) if is_from_kernel => end(|| Cause::internal(name, signal)),
        None if CAUSE.get().is_some() || HAS_REFUSED.load(Relaxed) => end(|| Cause {
            text: "MemoryError".into(),
            signal: None,
        }),
        // The program asked for this, with `os.kill` or `os.abort`.
        _ => die(Some(signal)),
    }
}

impl Cause {
    fn internal(what: &str, signal: c_int) -> Self {
        let advice = "This is a bug in minipy. To rule out the JIT, run again with `minipy --tier2=off ...`.";
        Self {
            text: format!("minipy: internal error: {what}\n{advice}"),
            signal: Some(signal),
        }
    }
}

fn end(cause: impl FnOnce() -> Cause) -> ! {
    static NEXT_STEP: AtomicUsize = AtomicUsize::new(0);
    const STEPS: [fn(&mut Thread); 2] = [flush_output, print_stack];
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(SECONDS_TO_REPORT);
    }
    let report = || {
        let cause = CAUSE.get_or_init(cause);
        while let Some((mut thread, step)) =
            lock::current().zip(STEPS.get(NEXT_STEP.fetch_add(1, Relaxed)))
        {
            // SAFETY: the code that had borrowed the thread never goes on.
            step(unsafe { thread.as_mut() });
        }
        _ = writeln!(std::io::stderr(), "{}", cause.text);
        cause.signal
    };
    // SAFETY: the stack is aligned, and any earlier use of it is never returned to. A panic does not unwind, but comes back here.
    die(unsafe {
        psm::on_stack(
            (&raw mut REPORTING_STACK).cast(),
            size_of::<ReportingStack>(),
            report,
        )
    })
}

fn flush_output(thread: &mut Thread) {
    thread.native_limit = 0;
    thread.in_leaf = false;
    thread.tier2 = None;
    for name in ["__stdout__", "stdout", "__stderr__", "stderr"].map(Str::intern) {
        // No Python code is trusted to run.
        if import::sys_attribute(thread, name)
            .is_some_and(|file| file.class().is_built_in && file.class().module == "_io")
        {
            _ = stream::flush(thread, name);
        }
    }
}

/// Compiled code writes its position out only now and then, so the last line may be an earlier one.
fn print_stack(thread: &mut Thread) {
    let mut errors = std::io::stderr();
    _ = writeln!(errors, "Python stack (most recent call first):");
    for frame in thread.visible_frames().take(SHOWN_FRAMES) {
        let (unit, line) = (frame.unit(), frame.unit().line(frame.index()));
        _ = writeln!(
            errors,
            "  File \"{}\", line {line}, in {}",
            unit.filename, unit.code.name
        );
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
