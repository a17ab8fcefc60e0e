//! The `minipy` command: wires the crates together and runs a program.

mod cli;
mod editor;
mod ending;
mod environment;
mod invocation;
mod program;
mod status;
mod venv;

use std::convert::Infallible;
use std::io::Write;

use cli::Request;
use invocation::{Invocation, Tier2Mode};
use minipy_explain::Session;
use minipy_jit::X86Backend;
use minipy_tier2::Backend;
use minipy_vm::codec::from_os;
use minipy_vm::heap::stress::Stress;
use minipy_vm::prelude::*;
use minipy_vm::{heap, import};
use status::{FAILURE, USAGE_ERROR, fail};

#[global_allocator]
static ALLOCATOR: heap::Allocator = heap::Allocator;

fn main() {
    match read_request() {
        Ok(Request::Help) => show(&format!("{}\n{}", cli::USAGE, cli::OPTIONS)),
        Ok(Request::Version) => show(concat!(
            "Python 3.14 (minipy ",
            env!("CARGO_PKG_VERSION"),
            ")"
        )),
        Ok(Request::Run(invocation)) => start(*invocation),
        Err(message) => {
            let usage = cli::USAGE;
            fail(
                USAGE_ERROR,
                format!("{message}\n{usage}\nTry `minipy -h' for more information."),
            )
        }
    }
}

fn read_request() -> Result<Request, String> {
    Stress::validate()?;
    let arguments = std::env::args_os().skip(1);
    cli::parse(arguments.map(|argument| from_os(&argument)))
}

fn show(text: &str) {
    // A reader such as `head` may have gone.
    writeln!(std::io::stdout(), "{text}").ok();
}

fn start(mut invocation: Invocation) -> ! {
    if let Err(message) = environment::read(&mut invocation) {
        fail(FAILURE, format!("minipy: {message}"));
    }

    let mut jit = match invocation.tier2 {
        Tier2Mode::On => X86Backend::new(),
        Tier2Mode::Off | Tier2Mode::Interp => None,
    };
    let session = observe(&invocation, jit.as_mut());
    let backend: Option<Box<dyn Backend>> = match jit {
        Some(jit) => Some(Box::new(jit)),
        None if invocation.tier2 == Tier2Mode::Interp => {
            Some(Box::new(minipy_tier2::Interpreter::default()))
        }
        None => None,
    };

    let Err(error) = minipy_vm::run::<Infallible>(|thread| {
        std::process::exit(run(thread, &invocation, backend, session))
    });
    fail(
        FAILURE,
        format!("minipy: too little address space to start (see `ulimit -v` and `-d`): {error}"),
    )
}

/// Starts the session that `--explain` and `--tier2-perf-map` need.
fn observe(invocation: &Invocation, jit: Option<&mut X86Backend>) -> Option<&'static Session> {
    if invocation.explain.is_none() && !invocation.perf_map {
        return None;
    }
    let mut machine_code = Default::default();
    if let Some(jit) = jit {
        jit.spares_addresses = true;
        machine_code = jit.addresses();
    }
    match Session::start(
        invocation.explain.clone(),
        invocation.perf_map,
        machine_code,
    ) {
        Ok(session) => Some(session),
        Err(error) => fail(USAGE_ERROR, format!("minipy: {error}")),
    }
}

/// Returns the exit status.
fn run(
    thread: &mut Thread,
    invocation: &Invocation,
    backend: Option<Box<dyn Backend>>,
    session: Option<&Session>,
) -> i32 {
    if let Some(backend) = backend {
        minipy_tier2::install(thread, backend, invocation.params);
    }
    if let Err(error) = minipy_stdlib::install(thread, &invocation.settings) {
        // There may be no `sys.stderr` to show a traceback on.
        fail(
            FAILURE,
            format!(
                "minipy: cannot start: {}",
                minipy_vm::runtime::report::summary(thread, &error)
            ),
        );
    }

    let globals = import::add_module(thread, intern!("__main__"));
    let builtins = import::loaded(thread, intern!("builtins"));
    globals.set_str(thread, intern!("__builtins__"), builtins.into());

    let outcome = program::run(thread, invocation, &globals, session);
    let status = ending::finish(thread, outcome, &globals, session);
    drop(globals);
    ending::audited(thread, status)
}
