//! A timer on each thread's processor time, and the signal handler that notes what it interrupted.
//!
//! The handler allocates nothing and follows no Python frame's links, which may be half written. It
//! notes addresses, and asks for a poll, at which they are given meaning. A thread that waits is
//! not interrupted, since its timer stands still.

mod native_stack;

use std::cell::Cell;
use std::ffi::c_int;
use std::io;
use std::ops::{ControlFlow, Range};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};
use std::time::Duration;

use minipy_vm::Thread;
use minipy_vm::runtime::poll::{self, Request};
use minipy_vm::runtime::profiling::{self, Chore};
use minipy_vm::runtime::retreat;

/// The kernel looks at such timers only on its own ticks, and says how many periods have passed.
pub const PERIOD: Duration = Duration::from_millis(1);
/// Samples between two polls. There are more only during one native call, where they are all alike.
const CAPACITY: usize = 16;
/// Native frames that are searched for the Python code that called them.
const MAX_DEPTH: usize = 64;
/// The DWARF numbers of the registers that survive a call: `rbx`, `rbp` and `r12` to `r15`.
const PRESERVED: [c_int; 6] = [3, 6, 12, 13, 14, 15];

/// The outermost native functions that were working for Python code, by their addresses.
pub type Workers = [usize; 10];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    MachineCode,
    Interpreter,
    #[default]
    Native,
    Collector,
    Compiler,
    Parser,
}

impl Activity {
    pub const COUNT: usize = Self::Parser as usize + 1;
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub periods: u32,
    pub activity: Activity,
    /// The machine code that was running, or had called what was.
    pub in_trace: Option<usize>,
    /// The bytecode instruction that the running frame last had written to it.
    pub last_instruction: usize,
    /// The interpreter keeps its true instruction in one of these.
    pub registers: [usize; PRESERVED.len()],
    pub workers: Workers,
}

impl Sample {
    fn of(activity: Activity) -> Self {
        Self {
            activity,
            ..Self::default()
        }
    }
}

struct Timer {
    id: libc::timer_t,
    thread: *const Thread,
    samples: [Cell<Sample>; CAPACITY],
    count: Cell<usize>,
}

thread_local! {
    /// Null whenever the handler must keep out.
    static TIMER: Cell<*const Timer> = const { Cell::new(null()) };
}

static MACHINE_CODE: OnceLock<Range<usize>> = OnceLock::new();

/// Programs use `SIGPROF` themselves, and count real-time signals from the other end.
fn signal() -> c_int {
    libc::SIGRTMAX() - 1
}

fn check(status: c_int) -> io::Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

pub fn install(machine_code: Range<usize>) -> io::Result<()> {
    MACHINE_CODE.get_or_init(|| machine_code);
    // SAFETY: an all-zero `sigaction` is valid.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    action.sa_sigaction = handle as *const () as usize;
    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
    // SAFETY: `handle` has the signature that `SA_SIGINFO` asks for.
    check(unsafe { libc::sigaction(signal(), &action, null_mut()) })
}

/// `thread` is the caller's, and stays where it is until [`stop`].
pub fn start(thread: &Thread) -> io::Result<()> {
    let period = libc::timespec {
        tv_sec: 0,
        tv_nsec: PERIOD.subsec_nanos().into(),
    };
    let schedule = libc::itimerspec {
        it_interval: period,
        it_value: period,
    };
    let mut id = null_mut();
    // SAFETY: an all-zero `sigevent` is valid, and the calls keep none of the pointers.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = libc::gettid();
        event.sigev_signo = signal();
        check(libc::timer_create(
            libc::CLOCK_THREAD_CPUTIME_ID,
            &mut event,
            &mut id,
        ))?;
        check(libc::timer_settime(id, 0, &schedule, null_mut()))?;
    }

    put_back(Box::new(Timer {
        id,
        thread,
        samples: Default::default(),
        count: Cell::new(0),
    }));
    Ok(())
}

pub fn stop() {
    if let Some(timer) = take_out() {
        // SAFETY: `start` made the timer, and nothing else deletes it.
        unsafe { libc::timer_delete(timer.id) };
    }
}

/// The calling thread's samples since the last time.
pub fn drain() -> Vec<Sample> {
    let Some(timer) = take_out() else {
        return Vec::new();
    };
    let count = timer.count.take();
    let samples = timer.samples[..count].iter().map(Cell::get).collect();
    put_back(timer);
    samples
}

/// Keeps the handler from the timer, until it is put back.
fn take_out() -> Option<Box<Timer>> {
    let timer = TIMER.replace(null());
    compiler_fence(SeqCst);
    if timer.is_null() {
        return None;
    }
    // SAFETY: it came from `put_back`, and the handler can no longer reach it.
    Some(unsafe { Box::from_raw(timer.cast_mut()) })
}

fn put_back(timer: Box<Timer>) {
    compiler_fence(SeqCst);
    TIMER.set(Box::into_raw(timer));
}

extern "C" fn handle(_signal: c_int, _info: *mut libc::siginfo_t, context: &libc::ucontext_t) {
    // SAFETY: a timer that is in place is alive, and the interrupted code is not using it.
    let Some(timer) = (unsafe { TIMER.get().as_ref() }) else {
        return;
    };
    // SAFETY: the timer exists.
    let overrun = unsafe { libc::timer_getoverrun(timer.id) };
    // SAFETY: by `start`'s contract, the thread lasts as long as its timer.
    let thread = unsafe { &*timer.thread };
    let periods = overrun.max(0) as u32 + 1;

    let count = timer.count.get();
    if count == CAPACITY {
        timer.samples[count - 1].update(|last| Sample {
            periods: last.periods + periods,
            ..last
        });
    } else {
        let interrupted = context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
        // The tables for walking the stack are wrong at a few instructions. That only loses a sample.
        // SAFETY: the walk holds no lock while it follows them, and has nothing to drop.
        let sample = unsafe { retreat::on_fault(context, || classify(interrupted)) };
        timer.samples[count].set(Sample {
            periods,
            last_instruction: profiling::last_instruction(thread),
            ..sample
        });
        timer.count.set(count + 1);
    }
    poll::request(Request::SAMPLE);
}

fn is_machine_code(address: usize) -> bool {
    MACHINE_CODE
        .get()
        .is_some_and(|range| range.contains(&address))
}

/// What the thread was doing at this native address.
fn classify(interrupted: usize) -> Sample {
    match Chore::in_progress() {
        Some(Chore::Collecting) => Sample::of(Activity::Collector),
        Some(Chore::Compiling) => Sample::of(Activity::Compiler),
        Some(Chore::Parsing) => Sample::of(Activity::Parser),
        None if is_machine_code(interrupted) => Sample {
            in_trace: Some(interrupted),
            ..Sample::of(Activity::MachineCode)
        },
        None => find_employer(interrupted),
    }
}

/// Walks out from the interrupted function, to the trace or the interpreter loop that it works for.
fn find_employer(interrupted: usize) -> Sample {
    let interpreter @ [eval_frame, ..] = minipy_vm::interp::decoder_addresses();
    let mut sample = Sample::of(Activity::Native);
    let mut depth = 0;
    native_stack::walk_stack(&mut |frame| {
        if is_machine_code(frame.address()) {
            // A return address is just past its call.
            sample.in_trace = Some(frame.address() - 1);
            return ControlFlow::Break(());
        }
        if frame.address() == interrupted && interpreter.contains(&frame.function()) {
            sample.activity = Activity::Interpreter;
        }
        if frame.function() == eval_frame {
            sample.registers = PRESERVED.map(|number| frame.register(number));
            return ControlFlow::Break(());
        }

        sample.workers.rotate_right(1);
        sample.workers[0] = frame.function();
        depth += 1;
        if depth == MAX_DEPTH {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    sample
}
