//! The `minipy` command: wires the crates together and runs a program.

mod cli;
mod editor;
mod ending;
mod environment;
mod program;
mod venv;

use std::io::Write;
use std::process::exit;

use cli::{Invocation, Request, Tier2Mode};
use minipy_explain::Session;
use minipy_tier2::Backend;
use minipy_vm::codec::from_os;
use minipy_vm::heap::stress::Stress;
use minipy_vm::prelude::*;
use minipy_vm::{heap, import};

#[global_allocator]
static ALLOCATOR: heap::Allocator = heap::Allocator;

const USAGE_ERROR: i32 = 2;

fn main() {
    match Stress::validate().and_then(|()| {
        cli::parse(
            std::env::args_os()
                .skip(1)
                .map(|argument| from_os(&argument).to_string()),
        )
    }) {
        // A reader such as `head` may have gone.
        Ok(Request::Help) => _ = writeln!(std::io::stdout(), "{}\n{}", cli::USAGE, cli::OPTIONS),
        Ok(Request::Version) => {
            _ = writeln!(
                std::io::stdout(),
                "Python 3.14 (minipy {})",
                env!("CARGO_PKG_VERSION")
            )
        }
        Ok(Request::Run(invocation)) => start(*invocation),
        Err(message) => fail(
            USAGE_ERROR,
            format!(
                "{message}\n{}\nTry `minipy -h' for more information.",
                cli::USAGE
            ),
        ),
    }
}

fn fail(status: i32, message: String) -> ! {
    eprintln!("{message}");
    exit(status)
}

fn start(mut invocation: Invocation) -> ! {
    environment::read(&mut invocation)
        .unwrap_or_else(|message| fail(1, format!("minipy: {message}")));
    let is_observed = invocation.explain.is_some() || invocation.perf_map;
    let mut jit = (invocation.tier2 == Tier2Mode::On)
        .then(minipy_jit::X86Backend::new)
        .flatten();
    jit.iter_mut()
        .for_each(|jit| jit.spares_addresses = is_observed);
    let session = is_observed.then(|| {
        let machine_code = jit.as_ref().map(|jit| jit.addresses()).unwrap_or_default();
        Session::start(
            invocation.explain.clone(),
            invocation.perf_map,
            machine_code,
        )
        .unwrap_or_else(|error| fail(USAGE_ERROR, format!("minipy: {error}")))
    });
    let backend: Option<Box<dyn Backend>> = match invocation.tier2 {
        Tier2Mode::Interp => Some(Box::new(minipy_tier2::Interpreter::default())),
        _ => jit.map(|jit| Box::new(jit) as _),
    };
    let Err(error) = minipy_vm::run::<std::convert::Infallible>(|thread| {
        exit(run(thread, &invocation, backend, session))
    });
    fail(
        1,
        format!("minipy: cannot reserve the frame stack: {error}"),
    )
}

/// Returns the exit status.
fn run(
    thread: &mut Thread,
    invocation: &Invocation,
    backend: Option<Box<dyn Backend>>,
    session: Option<&Session>,
) -> i32 {
    backend
        .into_iter()
        .for_each(|backend| minipy_tier2::install(thread, backend, invocation.params));
    let installed = minipy_stdlib::install(thread, &invocation.settings);
    let globals = import::add_module(thread, "__main__", None);
    globals.set_str(
        thread,
        intern!("__builtins__"),
        import::loaded(thread, intern!("builtins")).into(),
    );
    let outcome = installed.and_then(|()| program::run(thread, invocation, &globals, session));
    let status = ending::finish(thread, outcome, &globals, session);
    drop(globals);
    ending::audited(thread, status)
}
