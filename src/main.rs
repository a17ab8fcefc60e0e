//! The `minipy` command: wires the crates together and runs a script.

mod cli;

use std::io::Write;
use std::path::Path;
use std::process::exit;

use cli::{Invocation, Request, Tier2Mode};
use minipy_compiler::{Mode, bytecode};
use minipy_vm::prelude::*;
use minipy_vm::{import, memory, poll, report, stream};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

const USAGE_ERROR: i32 = 2;
/// CPython's status when standard output cannot be flushed at the end.
const OUTPUT_LOST: i32 = 120;

fn main() {
    match cli::parse(std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned())) {
        Ok(Request::Help) => println!("{}\n  {}", cli::USAGE, cli::OPTIONS),
        Ok(Request::Version) => println!("Python 3.14 (minipy {})", env!("CARGO_PKG_VERSION")),
        Ok(Request::Run(invocation)) => {
            let Err(error) = minipy_vm::run::<std::convert::Infallible>(|thread| exit(run(thread, invocation)));
            eprintln!("minipy: cannot reserve the frame stack: {error}");
            exit(1);
        }
        Err(message) => {
            eprintln!("{message}\n{}\nTry `minipy -h' for more information.", cli::USAGE);
            exit(USAGE_ERROR);
        }
    }
}

/// Returns the exit status.
fn run(thread: &mut Thread, invocation: Invocation) -> i32 {
    let script = std::path::absolute(&invocation.argv[0]).unwrap_or_default();
    let (filename, folder, source) = match &invocation.command {
        Some(command) => ("<string>".into(), None, Ok(command.clone().into_bytes())),
        None => (script.to_string_lossy(), script.canonicalize().ok(), std::fs::read(&script)),
    };
    let source = match source {
        Ok(source) => source,
        Err(error) => {
            eprintln!("minipy: can't open file '{filename}': {}", report::describe_os_error(&error));
            return USAGE_ERROR;
        }
    };
    let mut path = vec![
        folder
            .as_deref()
            .and_then(Path::parent)
            .map(|folder| folder.to_string_lossy().into_owned())
            .unwrap_or_default(),
    ];
    path.extend(std::env::var("PYTHONPATH").iter().flat_map(|folders| folders.split_terminator(':')).map(String::from));
    minipy_stdlib::install(thread, &invocation.argv, &path);
    start_tier2(thread, &invocation);

    let globals = import::add_module(thread, "__main__", invocation.command.is_none().then_some(&filename));
    let code = import::decode_source(thread, &source, &filename)
        .and_then(|text| import::compile(thread, &text, &filename, Mode::Exec));
    let outcome = code.and_then(|code| match invocation.disassemble {
        true => Ok(std::io::stdout().write_all(bytecode::disassemble(&code).as_bytes())?),
        false => import::run_code(thread, code, &filename, globals.clone(), None).map(drop),
    });
    let was_interrupted = outcome.as_ref().is_err_and(|error| error.is(Exc::KeyboardInterrupt));
    let status = outcome.map_or_else(|error| exit_status(thread, error), |()| 0);
    poll::finalize_namespace(thread, &globals);
    let flushed = stream::flush_output();
    if was_interrupted {
        poll::die_of_interrupt();
    }
    flushed.map_or(OUTPUT_LOST, |()| status)
}

fn start_tier2(thread: &mut Thread, invocation: &Invocation) {
    let backend: Option<Box<dyn minipy_tier2::Backend>> = match invocation.tier2 {
        Tier2Mode::Off => None,
        Tier2Mode::Interp => Some(Box::new(minipy_tier2::Interpreter::default())),
        Tier2Mode::On => minipy_jit::X86Backend::new().map(|backend| Box::new(backend) as _),
    };
    backend.into_iter().for_each(|backend| minipy_tier2::install(thread, backend, invocation.params));
}

fn exit_status(thread: &mut Thread, error: PyErr) -> i32 {
    let status = error.0.carried();
    match status.as_i64() {
        _ if !error.is(Exc::SystemExit) => report::print_exception(thread, &error.0),
        Some(status) => return status as i32,
        None if status.is_none() => return 0,
        None => eprintln!("{}", ops::str(thread, &status).map(|text| text.to_string()).unwrap_or_default()),
    }
    1
}
