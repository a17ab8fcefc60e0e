//! The `minipy` command: wires the crates together and runs a program.

mod cli;
mod ending;

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::exit;
use std::sync::atomic::Ordering::Relaxed;

use cli::{Invocation, Program, Request, Tier2Mode};
use minipy_compiler::bytecode;
use minipy_vm::codec::{from_os, to_os};
use minipy_vm::prelude::*;
use minipy_vm::{import, memory, report};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

const USAGE_ERROR: i32 = 2;

fn main() {
    match cli::parse(std::env::args_os().skip(1).map(|argument| from_os(&argument))) {
        Ok(Request::Help) => println!("{}\n{}", cli::USAGE, cli::OPTIONS),
        Ok(Request::Version) => println!("Python 3.14 (minipy {})", env!("CARGO_PKG_VERSION")),
        Ok(Request::Run(mut invocation)) => {
            read_environment(&mut invocation);
            let Err(error) = minipy_vm::run::<std::convert::Infallible>(|thread| exit(run(thread, *invocation)));
            eprintln!("minipy: cannot reserve the frame stack: {error}");
            exit(1);
        }
        Err(message) => {
            eprintln!("{message}\n{}\nTry `minipy -h' for more information.", cli::USAGE);
            exit(USAGE_ERROR);
        }
    }
}

fn absolute(name: &str) -> PathBuf {
    to_os(name).ok().and_then(|name| std::path::absolute(name).ok()).unwrap_or_default()
}

/// Completes the settings with the program's folder and the `PYTHON*` variables.
fn read_environment(Invocation { program, settings, .. }: &mut Invocation) {
    let first = match program {
        Program::File(name) if absolute(name).is_dir() => Some(absolute(name)),
        Program::File(name) => absolute(name).canonicalize().ok().and_then(|file| file.parent().map(PathBuf::from)),
        Program::Module(_) => Some(absolute(".")),
        Program::Command(_) | Program::Stdin => Some(PathBuf::new()),
    };
    settings
        .path
        .extend(first.filter(|_| !settings.letters.contains(['P', 'I'])).map(|folder| from_os(folder.as_os_str())));
    let is_heeded = !settings.letters.contains(['E', 'I']);
    let variable = |name| std::env::var_os(name).filter(|_| is_heeded).map(|value| from_os(&value)).unwrap_or_default();
    settings.path.extend(
        variable("PYTHONPATH").split_terminator(':').map(|folder| {
            from_os(absolute(&format!("{folder}{}", if folder.is_empty() { "." } else { "" })).as_os_str())
        }),
    );
    settings.warning_options.splice(..0, variable("PYTHONWARNINGS").split_terminator(',').map(String::from));
    settings.letters.extend((!variable("PYTHONUNBUFFERED").is_empty()).then_some('u'));
    settings.letters.extend((!variable("PYTHONDONTWRITEBYTECODE").is_empty()).then_some('B'));
    match variable("PYTHONHASHSEED").as_str() {
        "" | "random" => {}
        seed => ops::seed_hashes(seed.parse().unwrap_or_else(|_| {
            eprintln!("minipy: PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]");
            exit(1)
        })),
    }
    import::OPTIMIZE.store(settings.letters.matches('O').count().min(2) as u8, Relaxed);
}

/// Returns the exit status.
fn run(thread: &mut Thread, invocation: Invocation) -> i32 {
    start_tier2(thread, &invocation);
    let installed = minipy_stdlib::install(thread, &invocation.settings);
    let globals = import::add_module(thread, "__main__", None);
    globals.set_str(thread, intern!("__builtins__"), import::loaded(thread, intern!("builtins")).into());
    let outcome = installed.and_then(|()| run_program(thread, &invocation, &globals));
    ending::finish(thread, outcome, &globals)
}

fn run_program(thread: &mut Thread, invocation: &Invocation, globals: &Obj<Dict>) -> PyResult<()> {
    let (filename, source) = match &invocation.program {
        Program::Module(name) => {
            return import::call_in(thread, "runpy", "_run_module_as_main", &[(**name).into()]).map(drop);
        }
        Program::File(name) if absolute(name).is_dir() => {
            return import::call_in(thread, "runpy", "_run_module_as_main", &["__main__".into(), false.into()])
                .map(drop);
        }
        Program::Command(command) => ("<string>".into(), Ok(command.clone().into_bytes())),
        Program::File(name) => (from_os(absolute(name).as_os_str()), std::fs::read(absolute(name))),
        Program::Stdin => {
            let mut source = Vec::new();
            ("<stdin>".into(), std::io::stdin().read_to_end(&mut source).map(|_| source))
        }
    };
    let source = source.unwrap_or_else(|error| {
        let number = error.raw_os_error().unwrap_or_default();
        eprintln!("minipy: can't open file '{filename}': [Errno {number}] {}", report::describe_errno(number));
        exit(USAGE_ERROR)
    });
    if !matches!(invocation.program, Program::Command(_)) {
        globals.set_str(thread, intern!("__file__"), (*filename).into());
    }
    let code = import::decode_source(thread, &source, &filename)
        .and_then(|text| import::compile(thread, &text, &filename, import::default_options()))?;
    match invocation.disassemble {
        true => Ok(std::io::stdout().write_all(bytecode::disassemble(&code).as_bytes())?),
        false => import::run_code(thread, code, &filename, globals.to_ref(), None).map(drop),
    }
}

fn start_tier2(thread: &mut Thread, invocation: &Invocation) {
    let backend: Option<Box<dyn minipy_tier2::Backend>> = match invocation.tier2 {
        Tier2Mode::Off => None,
        Tier2Mode::Interp => Some(Box::new(minipy_tier2::Interpreter::default())),
        Tier2Mode::On => minipy_jit::X86Backend::new().map(|backend| Box::new(backend) as _),
    };
    backend.into_iter().for_each(|backend| minipy_tier2::install(thread, backend, invocation.params));
}
