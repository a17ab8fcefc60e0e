//! Running the main program, and the prompt that may follow it.

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use minipy_compiler::bytecode;
use minipy_explain::Session;
use minipy_vm::codec::from_os;
use minipy_vm::interp::Unit;
use minipy_vm::prelude::*;
use minipy_vm::{import, runtime::report};

use crate::cli::{Invocation, Program};
use crate::environment::absolute;
use crate::{USAGE_ERROR, editor, fail, venv};

pub fn run(
    thread: &mut Thread,
    invocation: &Invocation,
    globals: &Obj<Dict>,
    session: Option<&Session>,
) -> PyResult<()> {
    if let Some(prefix) = invocation
        .variable("VIRTUAL_ENV")
        .filter(|_| !invocation.has("S"))
    {
        venv::activate(thread, &absolute(&prefix))?;
    }
    // Only `importlib` can look inside an archive.
    if invocation
        .variable("PYTHONPATH")
        .is_some_and(|listed| listed.split(':').any(|entry| absolute(entry).is_file()))
    {
        import::internal(thread, "importing", &[])?;
    }
    if matches!(invocation.program, Program::Stdin)
        && (invocation.has("i") || io::stdin().is_terminal())
    {
        return interact(thread, true);
    }
    let outcome = run_main(thread, invocation, globals, session);
    if !invocation.has("i") {
        return outcome;
    }
    outcome.unwrap_or_else(|error| report::uncaught(thread, &error));
    interact(thread, false)
}

fn interact(thread: &mut Thread, is_fresh: bool) -> PyResult<()> {
    import::call_internal(thread, "repl", &["start"], Args::new(&[is_fresh.into()]))?;
    match io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
    {
        true => editor::converse(thread),
        false => import::call_internal(thread, "repl", &["converse"], Args::new(&[])).map(drop),
    }
}

fn run_main(
    thread: &mut Thread,
    invocation: &Invocation,
    globals: &Obj<Dict>,
    session: Option<&Session>,
) -> PyResult<()> {
    let (filename, source) = match &invocation.program {
        Program::Module(name) => {
            return import::call_in(thread, "runpy", "_run_module_as_main", &[(**name).into()])
                .map(drop);
        }
        Program::Command(command) => ("<string>".into(), Ok(command.clone().into_bytes())),
        Program::File(name) => match std::fs::read(absolute(name)) {
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                return run_application(thread, invocation, &absolute(name));
            }
            Ok(bytes) if is_archive(&bytes) => {
                return run_application(thread, invocation, &absolute(name));
            }
            source => (from_os(absolute(name).as_os_str()), source),
        },
        Program::Stdin => {
            let mut source = Vec::new();
            (
                "<stdin>".into(),
                io::stdin().read_to_end(&mut source).map(|_| source),
            )
        }
    };
    let source = source.unwrap_or_else(|error| {
        let number = error.raw_os_error().unwrap_or_default();
        fail(
            USAGE_ERROR,
            format!(
                "minipy: can't open file '{filename}': [Errno {number}] {}",
                report::describe_errno(number)
            ),
        )
    });
    let text = import::decode_source(thread, &source, &filename)?;
    let code = import::compile(thread, &text, &filename, import::default_options())?;
    if invocation.disassemble {
        return Ok(io::stdout().write_all(bytecode::disassemble(&code).as_bytes())?);
    }
    session.inspect(|session| session.loaded(&filename.to_str_lossy(), &text, &code));
    if matches!(invocation.program, Program::Command(_)) {
        let unit = Unit::new(thread, code.clone(), Str::new(&*filename), globals.to_ref());
        keep_for_tracebacks(thread, unit.into(), text.into())?;
    } else {
        globals.set_str(thread, intern!("__file__"), (*filename).into());
    }
    import::run_code(thread, code, &filename, globals.to_ref(), None).map(drop)
}

/// `linecache` takes the command from `sys` when it is imported, which most commands never cause.
fn keep_for_tracebacks(thread: &mut Thread, code: Value, text: Value) -> PyResult<()> {
    if import::loaded(thread, intern!("linecache")).is_some() {
        return import::call_in(
            thread,
            "linecache",
            "_register_code",
            &[code, text, "<string>".into()],
        )
        .map(drop);
    }
    let sys = import::import_module(thread, "sys")?;
    protocol::set_attr(
        thread,
        &sys,
        intern!("_command"),
        Some(Tuple::new([code, text]).into()),
    )
}

/// A zip file is known by the record near its end. No source has a null byte.
fn is_archive(bytes: &[u8]) -> bool {
    bytes.contains(&0)
        && bytes
            .windows(4)
            .rev()
            .take(1 << 17)
            .any(|window| window == b"PK\x05\x06")
}

/// Runs the `__main__.py` of a folder or a zip file, which takes the place of the script's folder in `sys.path`.
fn run_application(thread: &mut Thread, invocation: &Invocation, location: &Path) -> PyResult<()> {
    let path = Value::from(import::sys_attribute(thread, intern!("path")));
    if !invocation.has("PI") {
        protocol::call_method(thread, &path, intern!("pop"), &[0.into()])?;
    }
    protocol::call_method(
        thread,
        &path,
        intern!("insert"),
        &[0.into(), from_os(location.as_os_str()).into()],
    )?;
    import::call_in(
        thread,
        "runpy",
        "_run_module_as_main",
        &["__main__".into(), false.into()],
    )
    .map(drop)
}
