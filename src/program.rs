//! Running the main program, and the prompt that may follow it.

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use minipy_compiler::bytecode;
use minipy_explain::Session;
use minipy_vm::codec::from_os;
use minipy_vm::import;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{report, stream};

use crate::invocation::{Invocation, Program, absolute};
use crate::status::{USAGE_ERROR, fail};
use crate::{editor, venv};

pub fn run(
    thread: &mut Thread,
    invocation: &Invocation,
    globals: &Obj<Dict>,
    session: Option<&Session>,
) -> PyResult<()> {
    venv::activate(thread, invocation)?;

    // It applies the options as it loads, and complains of those that are wrong.
    if !invocation.settings.warning_options.is_empty() {
        import::import_module(thread, "warnings")?;
    }

    if invocation.extra_option("faulthandler").is_some()
        || invocation.variable("PYTHONFAULTHANDLER").is_some()
    {
        import::call_in(thread, "faulthandler", "enable", &[])?;
    }

    if let Some(frames) = traced_frames(invocation) {
        let frames = protocol::call(thread, &Int::class().into(), &[frames.into()])?;
        import::call_in(thread, "_tracemalloc", "start", &[frames])?;
    }

    let wants_prompt = invocation.has('i');
    if matches!(invocation.program, Program::Stdin) && (wants_prompt || io::stdin().is_terminal()) {
        call_repl(thread, "greet")?;
        return interact(thread);
    }

    let main = Main {
        invocation,
        globals,
        session,
    };
    let outcome = main.run(thread);
    if !wants_prompt {
        return outcome;
    }
    if let Err(error) = outcome {
        report::uncaught(thread, &error)?;
    }
    interact(thread)
}

/// How many frames `tracemalloc` is to keep, if it is to start with the program.
fn traced_frames(invocation: &Invocation) -> Option<TextBuf> {
    let chosen = match invocation.extra_option("tracemalloc") {
        Some(value) if value.is_empty() => "1".into(),
        Some(value) => value.to_owned(),
        None => invocation.variable("PYTHONTRACEMALLOC")?,
    };
    (chosen.as_bytes() != b"0").then_some(chosen)
}

fn call_repl(thread: &mut Thread, function: &str) -> PyResult<()> {
    import::call_internal(thread, "repl", &[function], Args::new(&[])).map(drop)
}

fn interact(thread: &mut Thread) -> PyResult<()> {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    if io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb {
        editor::converse(thread)
    } else {
        call_repl(thread, "converse")
    }
}

/// The module `__main__`, before it has run.
struct Main<'a> {
    invocation: &'a Invocation,
    globals: &'a Obj<Dict>,
    session: Option<&'a Session>,
}

impl Main<'_> {
    fn run(&self, thread: &mut Thread) -> PyResult<()> {
        match &self.invocation.program {
            Program::Module(name) => run_module(thread, &[Value::from(&**name)]),
            Program::Command(command) => self.run_source(
                thread,
                Text::new("<string>"),
                dedent(command.utf8()?).as_bytes(),
            ),
            Program::File(name) => {
                let path = absolute(name);
                match std::fs::read(&path) {
                    Err(error) if is_application(&path, &error) => {
                        self.run_application(thread, &path)
                    }
                    Ok(bytes) if is_archive(&bytes) => self.run_application(thread, &path),
                    Ok(_) if path.extension() == Some("pyc".as_ref()) => {
                        let args = [from_os(path.as_os_str()).into()];
                        import::call_internal(
                            thread,
                            "importing",
                            &["run_compiled"],
                            Args::new(&args),
                        )
                        .map(drop)
                    }
                    source => self.run_file(thread, &from_os(path.as_os_str()), source),
                }
            }
            Program::Stdin => {
                let mut source = Vec::new();
                let outcome = io::stdin().read_to_end(&mut source);
                self.run_file(thread, Text::new("<stdin>"), outcome.and(Ok(source)))
            }
        }
    }

    fn run_file(
        &self,
        thread: &mut Thread,
        filename: &Text,
        source: io::Result<Vec<u8>>,
    ) -> PyResult<()> {
        let source = source.unwrap_or_else(|error| {
            let number = error.raw_os_error().unwrap_or_default();
            let reason = report::describe_errno(number);
            fail(
                USAGE_ERROR,
                format!("minipy: can't open file '{filename}': [Errno {number}] {reason}"),
            )
        });
        self.globals
            .set_str(thread, intern!("__file__"), filename.into());
        self.globals
            .set_str(thread, intern!("__cached__"), Value::NONE);
        let outcome = self.run_source(thread, filename, &source);

        // The script's output need not wait for its threads. Any error comes back at the last flush.
        stream::flush(thread, intern!("stderr")).ok();
        stream::flush(thread, intern!("stdout")).ok();
        outcome
    }

    fn run_source(&self, thread: &mut Thread, filename: &Text, source: &[u8]) -> PyResult<()> {
        let text = import::decode_source(thread, source, filename)?;
        let code = import::compile(thread, &text, filename, import::default_options())?;
        if self.invocation.disassemble {
            return Ok(io::stdout().write_all(bytecode::disassemble(&code).as_bytes())?);
        }

        if let Some(session) = self.session {
            session.loaded(&filename.to_str_lossy(), &text, &code);
        }
        if matches!(self.invocation.program, Program::Command(_)) {
            let unit = Unit::new(code.clone(), Str::new(filename));
            keep_for_tracebacks(thread, unit.into(), text.into())?;
        }
        import::provide_specs_for(thread, source)?;
        import::run_code(thread, code, filename, self.globals.to_ref(), None).map(drop)
    }

    /// Runs the `__main__.py` of a folder or a zip file, which takes the place of the script's folder in `sys.path`.
    fn run_application(&self, thread: &mut Thread, location: &Path) -> PyResult<()> {
        let path = Value::from(import::sys_attribute(thread, intern!("path")));
        if self.invocation.has_script_folder {
            protocol::call_method(thread, &path, intern!("pop"), &[0.into()])?;
        }
        let entry = from_os(location.as_os_str()).into();
        protocol::call_method(thread, &path, intern!("insert"), &[0.into(), entry])?;

        let alters_argv = false;
        run_module(thread, &["__main__".into(), alters_argv.into()])
    }
}

/// Removes the margin that all lines of a command share, as when it is indented within a shell script.
fn dedent(command: &str) -> String {
    fn indentation(line: &str) -> &str {
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
    let is_blank = |line: &str| indentation(line) == line;

    let indentations = command
        .split('\n')
        .filter(|line| !is_blank(line))
        .map(indentation);
    let margin = indentations.reduce(|margin, other| {
        let shared = margin
            .bytes()
            .zip(other.bytes())
            .take_while(|(a, b)| a == b);
        &margin[..shared.count()]
    });
    let Some(margin) = margin.filter(|margin| !margin.is_empty()) else {
        return command.into();
    };

    let lines = command.split('\n').map(|line| {
        if is_blank(line) {
            ""
        } else {
            &line[margin.len()..]
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn run_module(thread: &mut Thread, args: &[Value]) -> PyResult<()> {
    import::call_in(thread, "runpy", "_run_module_as_main", args).map(drop)
}

/// `linecache` takes the command from `sys` when it is imported, which most commands never cause.
fn keep_for_tracebacks(thread: &mut Thread, code: Value, text: Value) -> PyResult<()> {
    if import::loaded(thread, intern!("linecache")).is_some() {
        import::call_in(
            thread,
            "linecache",
            "_register_code",
            &[code, text, "<string>".into()],
        )?;
    } else {
        import::set_sys_attribute(thread, intern!("_command"), (code, text).into());
    }
    Ok(())
}

/// Whether what cannot be read as a file is a folder, on disk or within a zip file.
fn is_application(path: &Path, error: &io::Error) -> bool {
    let is_archive_file = |file: &Path| std::fs::read(file).is_ok_and(|bytes| is_archive(&bytes));
    match error.kind() {
        io::ErrorKind::IsADirectory => true,
        io::ErrorKind::NotADirectory => path.ancestors().any(is_archive_file),
        _ => false,
    }
}

/// A zip file is known by the record near its end. No source has a null byte.
fn is_archive(bytes: &[u8]) -> bool {
    const END_RECORD: &[u8] = b"PK\x05\x06";
    /// A comment of up to 64 KiB may follow the record.
    const SEARCHED: usize = 128 << 10;

    let mut candidates = bytes.windows(END_RECORD.len()).rev().take(SEARCHED);
    bytes.contains(&0) && candidates.any(|candidate| candidate == END_RECORD)
}
