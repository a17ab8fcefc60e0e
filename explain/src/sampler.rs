//! A timer on each thread's processor time, and the signal handler that notes what it interrupted.
//!
//! The handler allocates nothing and follows no Python frame's links, which may be half written. It
//! notes addresses, and asks for a poll, at which they are given meaning. A thread that waits is
//! not interrupted, since its timer stands still.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::ops::{ControlFlow, Range};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};
use std::time::Duration;

use minipy_vm::Thread;
use minipy_vm::runtime::poll::{self, Request};
use minipy_vm::runtime::profiling::{self, Chore};

/// The kernel looks at such timers only on its own ticks, and says how many periods have passed.
pub const PERIOD: Duration = Duration::from_millis(1);
/// Samples between two polls. There are more only during one native call, where they are all alike.
const CAPACITY: usize = 16;
/// Native frames that are searched for the Python code that called them.
const MAX_DEPTH: usize = 64;
/// The DWARF numbers of the registers that survive a call: `rbx`, `rbp` and `r12` to `r15`.
const PRESERVED: [c_int; 6] = [3, 6, 12, 13, 14, 15];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Activity {
    MachineCode,
    Interpreter,
    #[default]
    Native,
    Collector,
    Compiler,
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
    // SAFETY: an all-zero `sigaction` is valid, and `handle` has the signature that `SA_SIGINFO` asks for.
    check(unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (
            handle as *const () as usize,
            libc::SA_SIGINFO | libc::SA_RESTART,
        );
        libc::sigaction(signal(), &action, null_mut())
    })
}

/// `thread` is the caller's, and stays where it is until [`stop`].
pub fn start(thread: &Thread) -> io::Result<()> {
    let (mut id, period) = (
        null_mut(),
        libc::timespec {
            tv_sec: 0,
            tv_nsec: PERIOD.subsec_nanos().into(),
        },
    );
    // SAFETY: an all-zero `sigevent` is valid, and the calls keep none of the pointers.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal());
        event.sigev_notify_thread_id = libc::gettid();
        check(libc::timer_create(
            libc::CLOCK_THREAD_CPUTIME_ID,
            &mut event,
            &mut id,
        ))?;
        check(libc::timer_settime(
            id,
            0,
            &libc::itimerspec {
                it_interval: period,
                it_value: period,
            },
            null_mut(),
        ))?;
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
    let samples = timer.samples[..timer.count.take()]
        .iter()
        .map(Cell::get)
        .collect();
    put_back(timer);
    samples
}

fn take_out() -> Option<Box<Timer>> {
    let timer = TIMER.replace(null());
    compiler_fence(SeqCst);
    // SAFETY: it came from `put_back`, and the handler can no longer reach it.
    (!timer.is_null()).then(|| unsafe { Box::from_raw(timer.cast_mut()) })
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
    // SAFETY: the timer exists, and so by `start`'s contract does its thread.
    let (overrun, thread) = unsafe { (libc::timer_getoverrun(timer.id), &*timer.thread) };
    let (periods, count) = (overrun.max(0) as u32 + 1, timer.count.get());
    if count == CAPACITY {
        timer.samples[count - 1].update(|last| Sample {
            periods: last.periods + periods,
            ..last
        });
    } else {
        let sample = match Chore::in_progress() {
            Some(Chore::Collecting) => Sample {
                activity: Activity::Collector,
                ..Sample::default()
            },
            Some(Chore::Compiling) => Sample {
                activity: Activity::Compiler,
                ..Sample::default()
            },
            None => inspect(context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize),
        };
        timer.samples[count].set(Sample {
            periods,
            last_instruction: profiling::last_instruction(thread),
            ..sample
        });
        timer.count.set(count + 1);
    }
    poll::request(Request::SAMPLE);
}

/// Walks out from the interrupted function, to the trace or the interpreter loop that it works for.
fn inspect(interrupted: usize) -> Sample {
    let is_machine_code = |address| {
        MACHINE_CODE
            .get()
            .is_some_and(|range| range.contains(&address))
    };
    if is_machine_code(interrupted) {
        return Sample {
            activity: Activity::MachineCode,
            in_trace: Some(interrupted),
            ..Sample::default()
        };
    }
    let (mut sample, mut depth) = (Sample::default(), 0);
    let interpreter @ [eval_frame, ..] = profiling::interpreter_functions();
    walk_stack(&mut |frame| {
        depth += 1;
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
        }
        if frame.function() == eval_frame || depth == MAX_DEPTH {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    sample
}

/// The unwinder's view of one native frame.
#[repr(transparent)]
struct NativeFrame(*mut c_void);

type Visit<'a> = &'a mut dyn FnMut(&NativeFrame) -> ControlFlow<()>;

// The unwinder that the standard library links. A `NativeFrame` exists only while its walk is at it.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(NativeFrame, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, number: c_int) -> usize;
}

fn walk_stack(mut visit: Visit) {
    extern "C" fn step(frame: NativeFrame, state: *mut c_void) -> c_int {
        // SAFETY: `state` is the `visit` below, which outlives the walk.
        unsafe { (*state.cast::<Visit>())(&frame) }
            .is_break()
            .into()
    }
    // SAFETY: `step` takes `state` for what it is.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

impl NativeFrame {
    fn address(&self) -> usize {
        // SAFETY: the walk is at this frame.
        unsafe { _Unwind_GetIP(self.0) }
    }

    fn function(&self) -> usize {
        // SAFETY: the walk is at this frame.
        unsafe { _Unwind_GetRegionStart(self.0) }
    }

    fn register(&self, number: c_int) -> usize {
        // SAFETY: the walk is at this frame, and has passed the signal's, which saves every register.
        unsafe { _Unwind_GetGR(self.0, number) }
    }
}
