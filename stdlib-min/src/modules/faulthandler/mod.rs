//! `faulthandler`: writing the Python stacks, on request or when a signal kills the process.

use std::cell::{Cell, OnceCell};

use minipy_vm::interp::ActiveFrame;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{crash, lock};
use minipy_vm::{FromArg, Global, NativeDef, import};

use crate::support::c_types::warn_if_bool_descriptor;
use crate::syscall::Fd;

const MOST_FRAMES: usize = 100;
const MOST_NAME_CHARACTERS: usize = 500;

#[derive(Clone, Copy)]
enum Threads {
    Current,
    Others,
    All,
}

impl Threads {
    fn from_argument(all_threads: Option<bool>) -> Self {
        match all_threads {
            Some(false) => Self::Current,
            _ => Self::All,
        }
    }
}

/// What `enable` has asked for.
#[derive(Clone, Copy)]
struct FatalReport {
    fd: Fd,
    threads: Threads,
    wants_c_stack: bool,
}

static FATAL_REPORT: Global<Cell<Option<FatalReport>>> = Global::new(Cell::new(None));

pub fn module() -> Namespace {
    const IN_PYTHON: &[NativeDef] = in_python!("watchdog", "Watchdog",
        Plain: register unregister dump_traceback_later cancel_dump_traceback_later);
    Namespace::new("faulthandler")
        .functions(FaultHandler::NATIVES)
        .functions(IN_PYTHON)
}

struct FaultHandler;

#[natives]
impl FaultHandler {
    /// Have the Python stacks written to a file, by default sys.stderr, if a signal kills the process.
    #[named]
    fn enable(
        thread: &mut Thread,
        file: Maybe<&Value>,
        all_threads: Option<bool>,
        c_stack: Option<bool>,
    ) -> PyResult<()> {
        let file = given_or_stderr(thread, file)?;
        FATAL_REPORT.set(Some(FatalReport {
            fd: descriptor_of(thread, &file)?,
            threads: Threads::from_argument(all_threads),
            wants_c_stack: c_stack.unwrap_or(true),
        }));
        keep_open(file);
        crash::set_witness(report_fatal_signal);
        Ok(())
    }

    /// Undo enable, and return whether it had been called.
    fn disable() -> bool {
        keep_open(Value::NONE);
        FATAL_REPORT.take().is_some()
    }

    /// Return whether enable has been called.
    fn is_enabled() -> bool {
        FATAL_REPORT.get().is_some()
    }

    /// Write the Python stacks to a file, by default sys.stderr.
    #[named]
    fn dump_traceback(
        thread: &mut Thread,
        file: Maybe<&Value>,
        all_threads: Option<bool>,
    ) -> PyResult<()> {
        let file = given_or_stderr(thread, file)?;
        let fd = descriptor_of(thread, &file)?;
        write_all(fd, &stacks(thread, Threads::from_argument(all_threads)));
        Ok(())
    }

    /// Return a file, by default sys.stderr, and its descriptor.
    fn _destination(thread: &mut Thread, file: Maybe<&Value>) -> PyResult<(Value, Fd)> {
        let file = given_or_stderr(thread, file)?;
        let fd = descriptor_of(thread, &file)?;
        Ok((file, fd))
    }

    /// Write a heading, and then the stack of each other thread.
    fn _dump_others(thread: &Thread, fd: Fd, heading: &str) {
        write_all(fd, &format!("{heading}{}", stacks(thread, Threads::Others)));
    }
}

fn keep_open(file: Value) {
    static KEEPER: Global<OnceCell<&Obj<CellObject>>> = Global::new(OnceCell::new());
    let keeper = KEEPER.get_or_init(|| Ref::new(CellObject(Slot::default())).leak());
    keeper.0.set(file);
}

fn given_or_stderr(thread: &Thread, file: Option<&Value>) -> PyResult {
    if let Some(file) = file {
        return Ok(file.clone());
    }
    match import::sys_attribute(thread, intern!("stderr")) {
        Some(file) if file.is_none() => raise!(RuntimeError, "sys.stderr is None"),
        Some(file) => Ok(file),
        None => raise!(RuntimeError, "lost sys.stderr"),
    }
}

fn descriptor_of(thread: &mut Thread, file: &Value) -> PyResult<Fd> {
    if file.as_int().is_some() {
        warn_if_bool_descriptor(thread, file)?;
        return match Fd::from_arg(thread, file, "faulthandler")? {
            Fd(..0) => raise!(ValueError, "file is not a valid file descriptor"),
            fd => Ok(fd),
        };
    }

    let number = protocol::call_method(thread, file, intern!("fileno"), &[])?;
    let Some(Ok(fd @ 0..)) = number.as_i64().map(i32::try_from) else {
        raise!(RuntimeError, "file.fileno() is not a valid file descriptor");
    };
    // What the file holds should come out first, but the stacks matter more.
    protocol::call_method(thread, file, intern!("flush"), &[]).ok();
    Ok(Fd(fd))
}

fn report_fatal_signal(thread: &Thread, signal: i32) {
    let Some(report) = FATAL_REPORT.get() else {
        return;
    };
    let cause = match signal {
        libc::SIGBUS => "Bus error",
        libc::SIGILL => "Illegal instruction",
        libc::SIGFPE => "Floating-point exception",
        libc::SIGABRT => "Aborted",
        _ => "Segmentation fault",
    };
    write_all(report.fd, &format!("Fatal Python error: {cause}\n\n"));
    write_all(report.fd, &stacks(thread, report.threads));
    if report.wants_c_stack {
        write_all(
            report.fd,
            "\nCurrent thread's C stack trace (most recent call first):\n",
        );
        write_all(report.fd, "  <cannot get C stack on this system>\n");
    }
}

/// It keeps the global lock and ignores errors, since the process may be dying.
fn write_all(fd: Fd, text: &str) {
    let mut rest = text.as_bytes();
    while let Ok(count @ 1..) = rustix::io::retry_on_intr(|| rustix::io::write(fd, rest)) {
        rest = &rest[count..];
    }
}

fn stacks(thread: &Thread, threads: Threads) -> String {
    if let Threads::Current = threads {
        return stack("Stack", thread.stack().next());
    }
    let mut sections = Vec::new();
    for (id, innermost) in thread.all_stack_tops() {
        let role = match threads {
            _ if id != lock::current_id() => "Thread",
            Threads::Others => continue,
            _ => "Current thread",
        };
        sections.push(stack(&format!("{role} {id:#018x}"), innermost));
    }
    // The newest thread comes first.
    sections.reverse();
    sections.join("\n")
}

fn stack(heading: &str, innermost: Option<ActiveFrame>) -> String {
    let mut frames = innermost.into_iter().flat_map(ActiveFrame::outward);
    let mut lines = vec![format!("{heading} (most recent call first):\n")];
    for frame in frames.by_ref().take(MOST_FRAMES) {
        let unit = frame.unit();
        let file = shown(&text!("{}", unit.filename));
        let function = shown(&text!("{}", unit.code.name));
        lines.push(format!(
            "  File \"{file}\", line {} in {function}\n",
            unit.line(frame.index())
        ));
    }

    if lines.len() == 1 {
        lines.push("  <no Python frame>\n".into());
    } else if frames.next().is_some() {
        lines.push("  ...\n".into());
    }
    lines.concat()
}

/// In printable ASCII, and not too long.
fn shown(name: &Text) -> String {
    let mut points = name.code_points();
    let mut text = String::new();
    for point in points.by_ref().take(MOST_NAME_CHARACTERS) {
        text += &match u32::from(point) {
            code @ 0x20..0x7f => char::from(code as u8).into(),
            code @ ..0x100 => format!("\\x{code:02x}"),
            code @ ..0x1_0000 => format!("\\u{code:04x}"),
            code => format!("\\U{code:08x}"),
        };
    }
    if points.next().is_some() {
        text += "...";
    }
    text
}
